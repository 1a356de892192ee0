//! How people's first pull requests fare.

use askama::Template;

use super::notices::FIRST_IN_THE_DATA;
use super::parts::{Linked, Stat};
use super::scorecard::Score;
use super::table::Table;
use super::{Figure, Layout, Page, queue_table, render};
use crate::charts::catalog::NEWCOMERS;
use crate::model::Turn;
use crate::model::metrics::MetricUnit;
use crate::reports::compare::{Figures, MetricInfo};
use crate::reports::newcomers::Newcomers;
use crate::web::request_context::RequestContext;
use crate::words::Link;
use crate::{reports, words};

#[derive(Template)]
#[template(path = "newcomers.html")]
struct NewcomersPage {
    layout: Layout,
    answer: String,
    stats: Vec<Stat>,
    remarks: Vec<String>,
    figures: [Figure; 2],
    total: String,
    waiting: Table,
    more: Option<Linked>,
}

pub(crate) async fn page(request: RequestContext) -> Page {
    let mut view = request.open().await?;
    let report = reports::newcomers::report(&mut view)?;
    let (filter, waiting) = (&report.context.filter, &report.waiting);
    let figures =
        Figure::all(&request, &NEWCOMERS, &report, filter, ["newcomers", "newcomers-wait"])?;
    let queue = filter.live().with("contributor", "first").and("waiting_on", Turn::Reviewers);
    let unknown = (report.unknown > 0).then(|| {
        format!(
            "For {}, it is unknown whether they are someone's first: the account was deleted, or \
             older history is still loading.",
            words::plural(report.unknown as i64, "pull request")
        )
    });
    let imported = report.is_imported.then(|| FIRST_IN_THE_DATA.to_owned());
    render(&NewcomersPage {
        answer: words::headlines::newcomers(&report),
        layout: Layout::new(&request, &view, "Newcomers").previewing(&figures[0]),
        stats: report
            .first
            .iter()
            .flat_map(|first| {
                let shown = report.metrics.iter().filter(|metric| {
                    metric.name != "turned_away" || first[metric.name].in_share > Some(0)
                });
                shown.map(|metric| stat(&report, first, metric))
            })
            .collect(),
        remarks: imported.into_iter().chain(unknown).collect(),
        figures,
        total: words::count(waiting.total as i64),
        more: (waiting.total > waiting.pulls.len()).then(|| {
            let text =
                format!("and {} more", words::count((waiting.total - waiting.pulls.len()) as i64));
            Linked::new(
                text,
                Link::page(format!("/queue{}", queue.clone().and("with_owed", false))),
            )
        }),
        waiting: queue_table::table("Waiting now", &waiting.pulls, filter)
            .downloading("/queue", queue),
    })
}

fn stat(report: &Newcomers, first: &Figures, info: &MetricInfo) -> Stat {
    let score = |figures, value| {
        let figures: &Figures = figures;
        Score {
            context: &report.context,
            metric: info.metric,
            figure: &figures[info.name],
            picked_by: vec![("contributor", value)],
        }
    };
    let others = report.returning.as_ref().map(|figures| score(figures, "returning"));
    let others = others.filter(|other| other.figure.count > 0).map(|others| {
        let value = others.value();
        let text = match info.unit {
            MetricUnit::Count => format!("beside {} others", value.text),
            _ => format!("{} for others", value.text),
        };
        Linked::new(text, value.link)
    });
    let has_before = first.values().any(|figure| figure.before_count > 0);
    let first = score(first, "first");
    let label = match info.name {
        "opened" => "First pull requests",
        "ignored" => "Not answered in time",
        _ => info.label,
    };
    // Whoever arrived earlier has had longer to come back or to get an answer.
    let change =
        first.change().filter(|_| has_before && !["came_back", "unanswered"].contains(&info.name));
    Stat::new(label, first.value().classed("")).noting(others).noting(change).noting(first.sample())
}
