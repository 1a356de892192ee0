//! Checks and the merge queue.

use std::cmp::Reverse;

use askama::Template;

use super::parts::{Linked, Stat};
use super::scorecard::Score;
use super::table::{Address, Arrangement, Cell, Head, Table};
use super::{Figure, Layout, Page, notices, render};
use crate::charts::catalog::CHECKS;
use crate::model::Clock;
use crate::reports::Resolved;
use crate::reports::checks::{CheckRow, Checks};
use crate::reports::compare::MetricInfo;
use crate::sources::forge::Gap;
use crate::web::request_context::RequestContext;
use crate::words::Link;
use crate::{reports, words};

const MOST_FLAKY: usize = 10;

#[derive(Template)]
#[template(path = "checks.html")]
struct ChecksPage<'a> {
    layout: Layout,
    answer: String,
    report: &'a Checks,
    stats: Vec<Stat>,
    figures: [Figure; 2],
    flaky: Table,
    slowest: Table,
}

pub(crate) async fn page(mut request: RequestContext) -> Page {
    let heads = vec![
        Head::text("Check", "name"),
        Head::number("Median", "median"),
        Head::number("90% within", "p90").optional(),
        Head::number("Commits", "commits").optional(),
        Head::number("Failed", "failed"),
    ];
    let arrangement = Arrangement::take(&mut request, &heads)?;
    let view = request.open().await?;
    let report = reports::checks::report(&view, &request.app.snapshots).await?;
    let filter = &report.context.filter;
    let figures =
        Figure::all(&request, &CHECKS, &report, filter, ["after-approval", "time-to-green"])?;
    let length = |seconds| {
        Cell::text(words::maybe_duration(seconds, false, Clock::Calendar)).valued(seconds)
    };
    let slow = |row: &CheckRow| {
        let counts = [row.commits, row.failed].map(|count| Cell::count(Some(count)));
        [name(row, filter), length(row.duration.p50), length(row.duration.p90)]
            .into_iter()
            .chain(counts)
            .collect()
    };
    let mut flaky = Vec::from_iter(report.checks.iter().filter(|row| row.flaky > 0));
    flaky.sort_by_key(|row| Reverse(row.flaky));
    let flaky = flaky.into_iter().take(MOST_FLAKY).map(|row| {
        vec![
            name(row, filter),
            Cell::count(Some(row.flaky)),
            Cell::share(Some(row.flaky as f64 / row.commits as f64)),
        ]
    });
    let flaky_heads =
        vec![Head::text("Check", ""), Head::number("Commits", ""), Head::number("Of all", "")];
    let address = Address::new(&request, filter);
    render(&ChecksPage {
        answer: words::headlines::checks(&report),
        layout: Layout::new(&request, &view, "Checks and merge queue")
            .previewing(&figures[0])
            .noting(notices::hidden_from_sync(&view, &report.hidden_in, Gap::Checks)),
        stats: report.metrics.iter().filter_map(|metric| stat(&report, metric)).collect(),
        figures,
        flaky: Table::new("Flaky checks", flaky_heads, flaky)
            .or_saying("No check failed and then passed when run again.")
            .downloading("/checks", filter.live()),
        slowest: Table::arranged(
            "The slowest checks",
            heads,
            &report.checks,
            slow,
            (&arrangement, &address),
            "slowest",
        )
        .downloading("/checks", filter.live()),
        report: &report,
    })
}

fn name(row: &CheckRow, filter: &Resolved) -> Cell {
    let tag = row.required.map(|is_required| if is_required { "required" } else { "optional" });
    let example = format!("{}{}#checks", Link::pull_path(&row.repo, row.example), filter.live());
    Cell::text(words::clip(&row.name, 100)).linking(Link::page(example)).tagged("", tag).hinting(
        Linked::plain(Vec::from_iter(row.workflow.iter().chain([&row.repo]).cloned()).join(" · ")),
    )
}

/// `None` for a figure that no pull request has, such as those of a merge queue that is not in use.
fn stat(report: &Checks, info: &MetricInfo) -> Option<Stat> {
    let figure = Some(&report.figures[info.name]).filter(|figure| figure.count > 0)?;
    let score =
        Score { context: &report.context, metric: info.metric, figure, picked_by: Vec::new() };
    let entries = format!(
        "{} of {} entries",
        words::count(report.ejections),
        words::count(report.queue_entries)
    );
    let stat = Stat::new(info.label, score.value().classed(""))
        .noting(score.change())
        .noting(score.sample());
    Some(stat.noting((info.name == "ejected").then(|| Linked::plain(entries))))
}
