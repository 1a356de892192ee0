//! Each agreement's trend against its goal, and its exceptions.

use askama::Template;

use super::parts::Linked;
use super::table::{Address, Cell, Head, Pager, Table};
use super::{Figure, Layout, Page, render};
use crate::charts::catalog::{AGREEMENTS, agreement_of};
use crate::charts::svg;
use crate::model::Rule;
use crate::reports::Resolved;
use crate::reports::agreements::{self, AgreementParams, Agreements, Exception, Kept, Overfull};
use crate::web::request_context::RequestContext;
use crate::words::{self, Link};

const PER_PAGE: usize = 8;
const EXCEPTIONS: usize = 5;

#[derive(Template)]
#[template(path = "agreements.html")]
struct AgreementsPage {
    layout: Layout,
    answer: String,
    /// Each with its team, its exceptions, and a link to all of those.
    shown: Vec<(Figure, Linked, Table, Option<Linked>)>,
    pager: Pager,
    can_add: bool,
    csv: String,
}

pub(crate) async fn page(mut request: RequestContext) -> Page {
    let (params, page): (AgreementParams, _) = (request.params.take()?, request.page()?);
    let view = request.open().await?;
    let report = agreements::report(&view, &params, EXCEPTIONS)?;
    let filter = &report.context.filter;
    let shown = report.agreements.iter().skip((page - 1) * PER_PAGE).take(PER_PAGE).map(|kept| {
        let figure = Figure::live(
            &request,
            agreement_of(&report, kept),
            kept.own_query(filter),
            AGREEMENTS.path,
        );
        let team = Linked::new(
            &kept.team,
            Link::of_group(&crate::model::dimensions::TEAM, &kept.team, filter),
        );
        (figure, team, exceptions(kept, filter), all_exceptions(kept, filter))
    });
    let leads = |person| !view.reader().rules.settings.teams_led_by(person).is_empty();
    render(&AgreementsPage {
        layout: Layout::new(&request, &view, "Agreements"),
        answer: words::teams::agreements(&report),
        shown: shown.collect(),
        pager: Pager::numbered(
            &Address::new(&request, filter),
            page,
            PER_PAGE,
            report.agreements.len(),
        ),
        can_add: request.viewer.is_admin || request.viewer.person.as_ref().is_some_and(leads),
        csv: format!("/agreements.csv{}", filter.live().join(&request.own)),
    })
}

fn all_exceptions(kept: &Kept, filter: &Resolved) -> Option<Linked> {
    let count = kept.count - kept.kept;
    let link = kept.list(filter, filter.days(), Some(false), count)?;
    Some(Linked::new(words::plural(count, "exception"), Some(link)))
}

fn exceptions(kept: &Kept, filter: &Resolved) -> Table {
    if kept.rule == Rule::OpenPerPerson {
        let row = |Overfull { login, days, most }: &Overfull| {
            let page = Link::page(format!(
                "{}{}",
                Link::person_path(login),
                filter.live().without(&["team"])
            ));
            vec![
                Cell::text(login).linking(page),
                Cell::count(Some(*days)),
                Cell::count(Some(*most as i64)),
            ]
        };
        let heads = vec![
            Head::text("Person", ""),
            Head::number("Days over", ""),
            Head::number("Most open", ""),
        ];
        let none = if kept.kept < kept.count {
            "Figures about individuals are hidden."
        } else {
            "Nobody was over the limit."
        };
        return Table::new("Exceptions", heads, kept.people.iter().take(EXCEPTIONS).map(row))
            .or_saying(none)
            .downloading("/agreements", kept.own_query(filter).and("table", "people"));
    }
    let row = |Exception { pull, value }: &Exception| {
        let value = words::figure(
            Some(f64::from(*value)),
            kept.rule.unit(),
            pull.is_rough(*value) && kept.rule != Rule::Lines,
            kept.clock,
        );
        vec![
            Cell::pull(pull, filter),
            Cell::text(value).tagged("open", pull.closed_at.is_none().then_some("open")),
        ]
    };
    let heads = vec![
        Head::text("Pull request", ""),
        Head::number(if kept.rule == Rule::Lines { "Lines" } else { "Waited" }, ""),
    ];
    Table::new("Exceptions", heads, kept.exceptions.iter().map(row))
        .or_saying("There are no exceptions.")
        .downloading("/pulls", kept.query(filter, filter.days(), Some(false)))
}

/// One line for each, on a team's page.
pub(super) fn table(report: &Agreements) -> Table {
    let filter = &report.context.filter;
    let row = |kept: &Kept| {
        let name = Cell::text(kept.name())
            .linking(Link::page(format!("/agreements{}", kept.own_query(filter))));
        let share = Linked::new(
            words::percent(kept.share),
            kept.list(filter, filter.days(), Some(true), kept.kept),
        );
        let share = Cell {
            spark: svg::spark(&kept.series()),
            ..share.classed(if kept.met == Some(false) { "bad" } else { "figure" }).into()
        };
        let standing = kept.met.map_or("", |is_met| if is_met { ", met" } else { ", missed" });
        vec![
            name.hinting(Linked::plain(format!(
                "goal {}{standing}",
                words::percent(Some(kept.goal))
            ))),
            share.hinting(all_exceptions(kept, filter)),
        ]
    };
    Table::new(
        "Agreements and targets",
        vec![Head::text("Rule", ""), Head::number("Kept", "")],
        report.agreements.iter().map(row),
    )
    .downloading("/agreements", filter.live())
}
