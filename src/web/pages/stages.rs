//! Where the time to merge goes: stages, waits and rounds of review.

use askama::Template;

use super::merge::{caveats, spread};
use super::notices::{self, Notice};
use super::parts::{Linked, Stat};
use super::{Figure, Layout, Page, render};
use crate::charts::Link;
use crate::charts::catalog::MERGE;
use crate::model::Measure;
use crate::reports::merge::TimeToMerge;
use crate::reports::{self, Depth, Summary};
use crate::web::request_context::RequestContext;
use crate::words;

#[derive(Template)]
#[template(path = "stages.html")]
struct StagesPage {
    layout: Layout,
    answer: String,
    stats: Vec<Stat>,
    caveats: Vec<String>,
    approvals: Option<Notice>,
    figures: [Figure; 6],
}

pub(super) async fn page(request: RequestContext) -> Page {
    let view = request.open().await?;
    let report = reports::merge::report(&view, Depth::Full)?;
    let names = ["stages", "stages-over-time", "waiting", "rounds", "first-response", "survival"];
    let figures = Figure::all(&request, &MERGE, &report, &report.context.filter, names)?;
    render(&StagesPage {
        layout: Layout::new(&request, &view, "Where the time goes").previewing(&figures[0]),
        answer: answer(&report),
        stats: round_stats(&report),
        caveats: caveats(&report),
        approvals: notices::uncounted_approvals(&request, view.reader()),
        figures,
    })
}

fn answer(report: &TimeToMerge) -> String {
    let rounds = &report.detail.rounds;
    let waits = [
        ("reviewers", rounds.total_on_reviewers),
        ("authors", rounds.total_on_author),
        ("a merge", rounds.total_on_merge),
    ];
    // Shares add up to the whole, which medians do not.
    let whole: i64 = waits.iter().map(|wait| wait.1).sum();
    let part = |(whom, total): &(&str, i64)| {
        format!("{} on {whom}", words::percent(Some(*total as f64 / whole as f64)))
    };
    match (report.merged, whole) {
        (0, _) => "No pull request was merged in these days.".to_owned(),
        (_, 0) => "The source lacks the reviews and comments that would show who was waited on."
            .to_owned(),
        _ => {
            let parts = Vec::from_iter(waits.iter().filter(|wait| wait.1 > 0).map(part));
            format!("Of all the time to merge, pull requests wait {}.", words::list(&parts, "and"))
        }
    }
}

fn round_stats(report: &TimeToMerge) -> Vec<Stat> {
    let (filter, rounds) = (&report.context.filter, &report.detail.rounds);
    let stat = |measure: Measure, label: &str, summary: &Summary, pulls| {
        let link = Link::list(filter.measured(measure), pulls);
        Stat::new(label, Linked::new(words::median(summary, filter.clock), link))
            .saying(spread(summary, report))
    };
    vec![
        stat(
            Measure::OnReviewers,
            "Waiting on reviewers, in all",
            &rounds.on_reviewers,
            rounds.on_reviewers.count,
        ),
        stat(
            Measure::OnAuthor,
            "Waiting on the author, in all",
            &rounds.on_author,
            rounds.on_author.count,
        ),
        stat(
            Measure::ReReview,
            "Each wait for a re-review",
            &rounds.re_review,
            rounds.pulls_re_reviewed,
        ),
    ]
}
