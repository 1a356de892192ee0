//! Milestones, all together.

use askama::Template;

use super::notices::Notice;
use super::parts::Linked;
use super::pull_code::first_names;
use super::table::{ASCENDING, Address, Bar, Cell, DESCENDING, Head, Pager, Table};
use super::{Figure, Layout, Page, render};
use crate::charts::catalog::{MILESTONES, burn_up_of};
use crate::model::Query;
use crate::reports::milestones::{
    AtClose, Basis, Forecast, MilestoneOrder, PAGE, Progress, Status, Wanted,
};
use crate::reports::releases::Release;
use crate::reports::{self, Context, Resolved};
use crate::web::request_context::RequestContext;
use crate::words;
use crate::words::Link;

pub(super) const FILTERED: &str = "Only the items that fit the filter are counted, with what waits on a team \
    that it picks. A status and a forecast are those of the whole milestone.";

#[derive(Template)]
#[template(path = "milestones.html")]
struct MilestonesPage {
    layout: Layout,
    answer: String,
    table: Table,
    releases: Table,
    burn_ups: Vec<Figure>,
    progress: Figure,
}

pub(super) fn only(milestone: &Progress, query: Query) -> Query {
    query.with("repo", &milestone.repo).with("milestone", format!("#{}", milestone.number))
}

pub(super) fn burn_up(request: &RequestContext, context: &Context, milestone: &Progress) -> Figure {
    let query = only(milestone, context.filter.live());
    Figure::live(request, burn_up_of(context, milestone), query, MILESTONES.path)
}

/// Where GitHub's own counters say more than is stored, or are unknown.
pub(super) fn shortfall(milestone: &Progress, filter: &Resolved) -> Option<String> {
    if filter.as_of.is_some() || milestone.is_filtered {
        return milestone.is_partial.then(|| "It may have more items than are stored".to_owned());
    }
    match milestone.github_items {
        None => milestone.is_partial.then(|| "Nothing says how many items it has".to_owned()),
        Some(items) => (items > milestone.open + milestone.closed)
            .then(|| format!("Its forge counts {}", words::plural(items, "item"))),
    }
}

/// "3 of 4 done when it closed, 1 carried over".
pub(super) fn at_close(milestone: &Progress) -> Option<String> {
    let AtClose { done, carried_over } =
        milestone.outlook.as_ref()?.at_close.filter(|_| !milestone.is_partial)?;
    let all = done + carried_over;
    (carried_over > 0)
        .then(|| format!("{done} of {all} done when it closed, {carried_over} carried over"))
}

fn forecast_of(milestone: &Progress) -> Option<&Forecast> {
    milestone.outlook.as_ref()?.forecast.as_ref().filter(|_| !milestone.is_partial)
}

/// The 50% date, and a note with the 85% date.
pub(super) fn dates(milestone: &Progress) -> (String, Option<Linked>) {
    let or_later = |day: Option<_>| day.map_or("over 2 years".to_owned(), words::day);
    match forecast_of(milestone) {
        Some(forecast) => (
            or_later(forecast.p50),
            Some(Linked::plain(format!("85%: {}", or_later(forecast.p85)))),
        ),
        None => (
            words::DASH.to_owned(),
            (!milestone.is_finished() && !milestone.is_partial)
                .then(|| Linked::plain("not enough history")),
        ),
    }
}

fn has_own_pace(milestone: &Progress) -> bool {
    forecast_of(milestone).is_some_and(|forecast| matches!(forecast.basis, Basis::OwnPace))
}

/// Says what a forecast rests on.
pub(super) fn basis(milestone: &Progress) -> Option<Linked> {
    Some(Linked::plain(match forecast_of(milestone)?.basis {
        Basis::OwnPace => "by its own pace",
        Basis::Repository => "by the repository's history",
    }))
}

fn releases(all: &[Release], filter: &Resolved) -> Table {
    let day = |day: Option<_>| day.map_or(words::DASH.to_owned(), words::day);
    let row = |release: &Release| {
        let link =
            Link::page(format!("/milestones{}", filter.live().with("milestone", &release.title)));
        let all = release.open + release.closed;
        let items = match release.dropped {
            _ if release.is_partial => format!("{} seen", words::plural(all, "item")),
            0 => format!("{} of {all} closed", release.closed),
            dropped => format!("{} of {all} closed, {dropped} of them dropped", release.closed),
        };
        vec![
            Cell::from(Linked::new(&release.title, link).classed("title"))
                .hinting(Linked::plain(first_names(&release.repos))),
            Cell {
                progress: (!release.is_partial)
                    .then(|| Bar::of(release.closed, release.dropped, all)),
                ..Cell::default()
            }
            .hinting(Linked::plain(items)),
            Cell::text(day(release.due_on)),
            Cell::text(day(release.p50))
                .hinting(release.p85.map(|it| Linked::plain(format!("85%: {}", words::day(it))))),
        ]
    };
    let heads = vec![
        Head::text("Release", ""),
        Head::text("Progress", ""),
        Head::number("Due", ""),
        Head::number("Its last milestone", "").optional(),
    ];
    // A finished one is shown only when it is asked for by name.
    let shown = all
        .iter()
        .filter(|milestone| !milestone.is_finished || !filter.milestone.is_empty())
        .take(PAGE);
    let table = Table::new("Releases", heads, shown.map(row));
    Table {
        is_stacked: true,
        ..table.downloading("/milestones", filter.live().and("table", "releases"))
    }
}

pub(super) fn due(milestone: &Progress) -> (String, Option<Linked>) {
    let is_overdue = milestone.outlook.as_ref().is_some_and(|o| o.status == Status::Overdue);
    let chance = forecast_of(milestone)
        .filter(|_| !is_overdue)
        .and_then(words::milestones::chance)
        .map(Linked::plain);
    (milestone.due_on.map_or(words::DASH.to_owned(), words::day), chance)
}

pub(crate) async fn page(mut request: RequestContext) -> Page {
    let (page, sort) = (request.page()?, request.params.one::<MilestoneOrder>("sort")?);
    let state = request.params.one("state")?;
    let mut view = request.open().await?;
    let report =
        reports::milestones::report(&mut view, &Wanted { state, sort, ..Wanted::page(page) });
    let filter = &report.context.filter;
    let row = |milestone: &Progress| {
        let link = Link::page(format!(
            "{}{}",
            Link::milestone_path(&milestone.repo, milestone.number),
            filter.live()
        ));
        let status = words::milestones::status(milestone);
        let ((likely, cautious), (due, chance)) = (dates(milestone), due(milestone));
        let items = words::milestones::items(milestone);
        vec![
            Cell::from(Linked::new(&milestone.title, link.clone()).classed("title"))
                .tagged(
                    status.map_or("", |status| status.0.as_str()),
                    status.map(|status| status.1),
                )
                .hinting(Linked::plain(&milestone.repo)),
            Cell {
                progress: (!milestone.is_partial).then(|| {
                    Bar::of(milestone.closed, milestone.dropped, milestone.open + milestone.closed)
                }),
                ..Cell::default()
            }
            .hinting(Linked::new(items, link))
            .hinting(at_close(milestone).map(Linked::plain))
            .hinting(shortfall(milestone, filter).map(Linked::plain)),
            Cell::text(due).hinting(chance),
            Cell::text(likely)
                .hinting(cautious)
                .hinting(basis(milestone).filter(|_| !has_own_pace(milestone))),
        ]
    };
    let (address, sort) = (Address::new(&request, filter), sort.map(MilestoneOrder::as_str));
    let heads = vec![
        Head::text("Milestone", "name").sorting(sort, &address, ASCENDING),
        Head::text("Progress", "done").sorting(sort, &address, DESCENDING),
        Head::number("Due", "due").sorting(sort, &address, ASCENDING),
        Head::number("Likely done", "").optional(),
    ];
    let table = Table::new("Milestones", heads, report.on_page().map(row))
        .or_saying("No milestone fits this filter.")
        .downloading("/milestones", filter.live().and_all("state", state));
    let [mut progress] =
        Figure::all(&request, &MILESTONES, &report, filter, ["milestone-progress"])?;
    progress.query = progress
        .query
        .and_all("page", Some(page).filter(|page| *page > 1))
        .and_all("sort", sort)
        .and_all("state", state);
    // Beside milestones with work left, the burn-ups of the others are only in the way.
    let is_open = |milestone: &Progress| !milestone.is_finished() && milestone.open > 0;
    let has_open = report.on_page().any(is_open);
    let burn_ups = report
        .on_page()
        .filter(|milestone| !milestone.is_partial && is_open(milestone) == has_open)
        .map(|milestone| burn_up(&request, &report.context, milestone));
    let late = reports::milestones::at_risk(&view);
    render(&MilestonesPage {
        answer: words::headlines::milestones(&report, &late),
        layout: Layout::undated(&request, &view, "Milestones")
            .leading_with_finding(&view)
            .previewing(&progress)
            .noting(report.is_filtered.then(|| Notice::new(FILTERED))),
        table: Table {
            is_stacked: true,
            pager: Pager::numbered(&address, page, PAGE, report.milestones.len()),
            ..table
        },
        releases: releases(&report.releases, filter),
        burn_ups: burn_ups.filter(|figure| !figure.chart.is_empty()).collect(),
        progress,
    })
}
