//! One row for each team, the one in most trouble first.

use askama::Template;

use super::findings::FindingsCard;
use super::notices::Notice;
use super::parts::Linked;
use super::scorecard::Score;
use super::table::{Address, Cell, Head, ListPage, Table};
use super::{Layout, Page, render};
use crate::model::dimensions::TEAM;
use crate::model::{Cursor, Paging};
use crate::reports;
use crate::reports::compare::MetricInfo;
use crate::web::request_context::RequestContext;
use crate::words::teams::{TeamWithFindings, Teams};
use crate::words::{self, Link};

const ROWS: usize = 50;

#[derive(Template)]
#[template(path = "teams.html")]
struct TeamsPage {
    layout: Layout,
    answer: String,
    about: String,
    findings: FindingsCard,
    table: Table,
}

pub(crate) async fn page(mut request: RequestContext) -> Page {
    let place = ListPage::take(&mut request, ROWS)?;
    let paging = Paging {
        cursor: place.skipped().map(Cursor::after_rows).or(place.paging.cursor.clone()),
        ..place.paging.clone()
    };
    let view = request.open_to_its_end(&request.filter).await?;
    let report = Teams::of(reports::teams::report(&view, &paging)?);
    let (list, filter) = (&report.list, &report.list.context.filter);
    let has_agreements = report.teams.iter().any(|row| row.team.agreements > 0);
    let mut heads = vec![Head::text(list.dimension.label, "")];
    heads.extend(list.metrics.iter().map(|info| match info.name {
        "stuck" | "merged" | "time_to_merge" => Head::number(info.label, "").wrapping(),
        _ => Head::number(info.label, "").optional(),
    }));
    heads.extend(has_agreements.then(|| Head::number("Agreements met", "").optional()));
    let rows = report.teams.iter().map(|team| row(&report, team, has_agreements));
    let table = Table::new("Teams", heads, rows)
        .or_saying("No pull request fits this filter.")
        .downloading("/teams", filter.live());

    let without_teams = (*list.dimension != TEAM).then(|| {
        let notice = Notice::new("There are no teams yet, so this page shows repositories. Sync reads teams from the forge, and an admin can add more.");
        if request.viewer.is_admin { notice.linking("Make teams", "/settings/teams?edit=teams#teams-form".to_owned()) } else { notice }
    });
    let hidden = (list.hidden > 0).then(|| {
        Notice::new(format!(
            "{}{}.",
            words::HIDDEN,
            words::hidden_groups(list.hidden).replacen(';', ":", 1)
        ))
    });
    render(&TeamsPage {
        layout: Layout::with_own_findings(&request, &view, "Teams")
            .noting(without_teams.into_iter().chain(hidden)),
        answer: if place.is_first() { report.headline() } else { String::new() },
        about: format!("{}, against {}.", words::days(filter.days()), words::days(filter.against)),
        findings: FindingsCard::of(
            report.teams.iter().flat_map(|row| row.findings.clone()).collect(),
            filter,
        ),
        table: Table {
            pager: place.pager(&Address::new(&request, filter), list.next.as_deref(), list.total),

            ..table
        },
    })
}

fn row(
    report: &Teams,
    TeamWithFindings { team, findings }: &TeamWithFindings,
    has_agreements: bool,
) -> Vec<Cell> {
    let (context, dimension) = (&report.list.context, report.list.dimension);
    let name = Linked::new(
        words::clip(&team.name, 80),
        Link::of_group(dimension, &team.name, &context.filter),
    )
    .classed("title");
    let worst = findings.first().map(|finding| finding.kind);
    let figure = |info: &MetricInfo| {
        let Some(figure) = team.figures.get(info.name) else { return Cell::text(words::DASH) };
        let score = Score {
            context,
            metric: info.metric,
            figure,
            picked_by: vec![(dimension.name, &team.name)],
        };
        Cell::from(score.value()).hinting(score.change_of_period())
    };
    let agreements = has_agreements.then(|| match team.agreements {
        0 => Cell::text(words::DASH),
        all => Cell::text(format!("{} of {all}", all - team.agreements_missed)).linking(
            Link::page(format!("/agreements{}", context.filter.live().with("team", &team.name))),
        ),
    });
    let first = Cell::from(name)
        .tagged(worst.map_or("", |kind| kind.as_str()), worst.map(|kind| kind.label()));
    [first].into_iter().chain(report.list.metrics.iter().map(figure)).chain(agreements).collect()
}
