//! Where the time to merge goes: stages, waits and rounds of review.

use askama::Template;

use super::merge::{caveats, spread};
use super::notices::{self, Notice};
use super::parts::{Linked, Stat};
use super::{Figure, Layout, Page, render};
use crate::charts::catalog::MERGE;
use crate::model::Measure;
use crate::reports::merge::TimeToMerge;
use crate::reports::{self, Depth, Summary};
use crate::web::request_context::RequestContext;
use crate::words;
use crate::words::Link;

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
    let names = ["waiting", "rounds", "first-response", "survival", "stages", "stages-over-time"];
    let figures = Figure::all(&request, &MERGE, &report, &report.context.filter, names)?;
    render(&StagesPage {
        layout: Layout::new(&request, &view, "Where the time goes").previewing(&figures[0]),
        answer: words::headlines::turns(&report),
        stats: round_stats(&report),
        caveats: caveats(&report),
        approvals: notices::uncounted_approvals(&request, view.reader()),
        figures,
    })
}

fn round_stats(report: &TimeToMerge) -> Vec<Stat> {
    let (filter, rounds) = (&report.context.filter, &report.rounds);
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
