//! Each area of the code, and who reviews it.

use askama::Template;

use super::parts::Linked;
use super::table::{Address, Arrangement, Cell, Head, Table};
use super::{Figure, Layout, Page, notices, render};
use crate::charts::catalog::AREAS;
use crate::model::dimensions::TEAM;
use crate::model::{Measure, Query, TeamPicks};
use crate::reports::areas::{AbsentOwner, Area};
use crate::reports::{self, Resolved, Summary};
use crate::sources::forge::Gap;
use crate::web::request_context::RequestContext;
use crate::words;
use crate::words::Link;

const MOST_CALLED_OUT: usize = 6;
const MOST_REVIEWERS: usize = 3;

#[derive(Template)]
#[template(path = "areas.html")]
struct AreasPage {
    layout: Layout,
    answer: String,
    chart: Figure,
    /// Each area that rests on one reviewer, with who that is.
    lone: Vec<(Linked, String)>,
    more_lone: usize,
    absent: Table,
    table: Table,
    files: Table,
    files_unknown: Option<Linked>,
}

pub(crate) async fn page(mut request: RequestContext) -> Page {
    let heads = vec![
        Head::text("Area", "name"),
        Head::number("Merged", "merged"),
        Head::number("First review", "first_review").optional(),
        Head::number("Time to merge", "time_to_merge"),
        Head::number("Reviewers", "reviewers").optional(),
        Head::number("Do half of the reviews", "carry_half").optional(),
    ];
    let arrangement = Arrangement::take(&mut request, &heads)?;
    let view = request.open().await?;
    let report = reports::areas::report(&view)?;
    let filter = &report.context.filter;
    let [chart] = Figure::all(&request, &AREAS, &report, filter, ["areas"])?;
    let lone = Vec::from_iter(report.areas.iter().filter_map(|area| {
        let who = area.rests_on.as_ref()?;
        let most = area
            .reviewers
            .iter()
            .find(|reviewer| reviewer.login == *who)
            .map_or("most".to_owned(), |reviewer| reviewer.pulls_reviewed.to_string());
        let who = format!(
            "{who} reviewed {most} of its {} reviewed pull requests, in {}",
            area.pulls_reviewed, area.repo
        );
        Some((name(area, filter), who))
    }));
    let absent = report.absent_owners.iter().take(MOST_CALLED_OUT).map(
        |AbsentOwner { repo, owner, pulls }| {
            let page = format!(
                "/reviewers{}",
                same_pulls(filter).with("repo", repo).with("code_owner", owner)
            );
            let name = Cell::text(owner).linking(Link::page(page)).hinting(Linked::plain(repo));
            vec![name, Cell::text(format!("none of {}", words::count(*pulls as i64)))]
        },
    );
    let unknown = format!(
        "The files of {} are unknown",
        words::plural(report.files_unknown, "merged pull request")
    );
    let address = Address::new(&request, filter);
    let file_heads =
        [Head::text("File", "")].into_iter().chain(heads.iter().skip(1).cloned()).collect();
    render(&AreasPage {
        answer: words::headlines::areas(&report),
        layout: Layout::new(&request, &view, "Areas")
            .previewing(&chart)
            .noting(notices::hidden_from_sync(&view, &report.hidden_in, Gap::Contents)),
        chart,
        more_lone: lone.len().saturating_sub(MOST_CALLED_OUT),
        lone: lone.into_iter().take(MOST_CALLED_OUT).collect(),
        absent: Table::new("Owners who never review", vec![Head::text("Owner", ""), Head::number("Reviewed", "")], absent)
            .downloading("/areas", filter.live().and("table", "owners")),
files: Table::new("The busiest files", file_heads, report.files.iter().map(|file| row(file, filter))).downloading("/areas", filter.live().and("table", "files")),
        table: Table::arranged("Each area", heads, &report.areas, |area| row(area, filter), (&arrangement, &address), "areas")
            .or_saying("No files are stored for this period. They come from sync, or from saved lists of files.")
            .downloading("/areas", filter.live()),
        files_unknown: Link::list(filter.merged().with("area", "unknown"), report.files_unknown)
            .map(|link| Linked::new(unknown, Some(link))),
    })
}

/// Has reviewer load count the pull requests that this page does.
fn same_pulls(filter: &Resolved) -> Query {
    let picks_teams = filter.asked.criteria().any(|criterion| *criterion.dimension == TEAM);
    filter
        .dated()
        .with("bots", filter.bots)
        .without(&["team_picks"])
        .and_all("team_picks", picks_teams.then_some(TeamPicks::Authors))
}

fn within(area: &Area, query: Query) -> Query {
    query.with("repo", &area.repo).with(area.dimension, &area.name)
}

fn name(area: &Area, filter: &Resolved) -> Linked {
    let page = Link::page(format!("/reviewers{}", within(area, same_pulls(filter))));
    Linked::new(words::clip(&area.name, 80), page).classed("title")
}

fn row(area: &Area, filter: &Resolved) -> Vec<Cell> {
    let wait = |measure, summary: &Summary| {
        Cell::from(Linked::median(summary, filter, within(area, filter.measured(measure))))
            .valued(summary.p50)
    };
    let busiest = area.reviewers.iter().take(MOST_REVIEWERS);
    let busiest = Vec::from_iter(
        busiest.map(|reviewer| format!("{} {}", reviewer.login, reviewer.pulls_reviewed)),
    );
    vec![
        Cell::from(name(area, filter))
            .tagged("alert", area.rests_on.as_ref().map(|_| "one reviewer"))
            .hinting(Linked::plain(&area.repo))
            .hinting(
                (!busiest.is_empty())
                    .then(|| Linked::plain(format!("Reviewed by {}", busiest.join(", ")))),
            ),
        Cell::pulls(Some(area.merged), within(area, filter.merged())),
        wait(Measure::FirstReview, &area.first_review),
        wait(Measure::TimeToMerge, &area.time_to_merge),
        Cell::count(Some(area.reviewer_count as i64)),
        Cell::count(area.carry_half.map(|people| people as i64)),
    ]
}
