//! Time to merge.

use askama::Template;

use super::notices::{self, Notice};
use super::parts::{Linked, Stat};
use super::table::{Cell, Head, Table};
use super::{Figure, Layout, Page, render};
use crate::charts::Link;
use crate::charts::catalog::MERGE;
use crate::charts::causes::WhatChanged;
use crate::model::Measure;
use crate::reports::merge::{TargetMet, TimeToMerge};
use crate::reports::pulls::Pull;
use crate::reports::{self, Depth, Summary};
use crate::web::ask::Ask;
use crate::words;

#[derive(Template)]
#[template(path = "time_to_merge.html")]
struct MergePage {
    layout: Layout,
    stats: Vec<Stat>,
    against: String,
    changed: WhatChanged,
    caveats: Vec<String>,
    approvals: Option<Notice>,
    trend: Figure,
    where_it_goes: [Figure; 2],
    waits: [Figure; 2],
    round_stats: Vec<Stat>,
    rounds: [Figure; 2],
    spread: [Figure; 2],
    breakdowns: Vec<Figure>,
    slowest: Table,
    all_merged: Linked,
}

pub async fn page(ask: Ask) -> Page {
    let mut view = ask.open().await?;
    let report = reports::merge::report(&mut view, Depth::Full).await?;
    let filter = &report.context.filter;
    let pair = |names| Figure::all::<_, 2>(&ask, &MERGE, &report, filter, names);
    let [trend] = Figure::all(&ask, &MERGE, &report, filter, ["time-to-merge"])?;
    let breakdowns = ["by-size", "by-repository", "by-team", "by-label", "by-base"];
    let breakdowns = Figure::all(&ask, &MERGE, &report, filter, breakdowns)?;
    let row = |pull: &Pull| {
        let waits = [pull.first_response, pull.open_to_merge, pull.time_to_merge];
        [Cell::pull(pull, filter)]
            .into_iter()
            .chain(waits.map(|wait| Cell::wait(wait, pull, filter)))
            .collect()
    };
    let heads = vec![
        Head::text("Pull request", ""),
        Head::number("First response", "").optional(),
        Head::number("Open to merge", "").optional(),
        Head::number("Time to merge", ""),
    ];
    let everything = Link::list(filter.measured(Measure::TimeToMerge), report.merged);
    let approvals = notices::uncounted_approvals(&ask, view.reader()).await?;
    let changed = WhatChanged::of(reports::changes::report(&mut view).await?);
    render(&MergePage {
        changed,
        against: words::days(filter.against),
        approvals,
        layout: Layout::new(&ask, &mut view, "Time to merge").previewing(&trend),
        stats: stats(&report),
        caveats: caveats(&report),
        trend,
        where_it_goes: pair(["stages", "stages-over-time"])?,
        waits: pair(["first-response", "survival"])?,
        round_stats: round_stats(&report),
        rounds: pair(["waiting", "rounds"])?,
        spread: pair(["distribution", "scatter"])?,
        // One bar compares nothing.
        breakdowns: breakdowns.into_iter().filter(|figure| figure.chart.rows.len() > 1).collect(),
        slowest: Table::new("The slowest", heads, report.detail.slowest.iter().map(row))
            .downloading("/pulls", filter.measured(Measure::TimeToMerge)),
        all_merged: Linked::new("All of them, slowest first", everything),
    })
}

fn spread(summary: &Summary, report: &TimeToMerge) -> String {
    let length =
        |seconds| words::maybe_duration(seconds, summary.approximate, report.context.filter.clock);
    format!("p75 {} · p90 {}", length(summary.p75), length(summary.p90))
}

fn stats(report: &TimeToMerge) -> Vec<Stat> {
    let (filter, change) = (&report.context.filter, &report.change);
    let wait = |measure: Measure, summary: &Summary, change| {
        Stat::new(measure.label(), Linked::median(summary, filter, filter.measured(measure)))
            .saying(spread(summary, report))
            .noting(Linked::change(change, filter, measure))
    };
    let some =
        |count: i64, what: &str, list| (count > 0).then(|| Linked::counted(count, what, list));
    let target = |target: &TargetMet| {
        let list = filter.measured(target.measure).with("clock", target.clock);
        let metric = if target.measure == Measure::FirstResponse {
            "response_on_target"
        } else {
            "merge_on_target"
        };
        let (met, missed, limit) = match target.varies {
            true => {
                let counted = list.and("counted_by", metric);
                (
                    counted.clone().and("in_share", true),
                    counted.and("in_share", false),
                    "each team's target",
                )
            }
            false => (
                list.clone().and("max", target.seconds),
                list.and("min", target.seconds + 1),
                &*target.target,
            ),
        };
        Stat::new(
            "On target",
            Linked::new(words::percent(target.share), Link::list(met, target.met)),
        )
        .saying(format!("{} within {limit}", target.measure.label()))
        .noting(some(target.of - target.met, "missed it", missed))
    };
    let open_to_merge =
        format!("Open to merge {}", words::median(&report.open_to_merge, filter.clock));
    let mut stats =
        vec![
            wait(Measure::TimeToMerge, &report.time_to_merge, &change.time_to_merge).noting(
                Linked::new(
                    open_to_merge,
                    Link::list(filter.measured(Measure::OpenToMerge), report.merged),
                ),
            ),
            wait(Measure::FirstResponse, &report.first_response, &change.first_response).noting(
                some(report.without_response, "had none", filter.merged().and("responded", false)),
            ),
            wait(Measure::FirstReview, &report.first_review, &change.first_review).noting(some(
                report.unreviewed,
                "merged unreviewed",
                filter.merged().and("unreviewed", true),
            )),
            Stat::new("Merged", Linked::count(report.merged, filter.merged())).noting(some(
                report.bots_left_out,
                "by bots left out",
                filter.merged().with("bots", "only"),
            )),
        ];
    stats.extend(report.detail.targets.iter().map(target));
    stats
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

fn caveats(report: &TimeToMerge) -> Vec<String> {
    let of = |count: i64| {
        format!("{} of {}", words::count(count), words::plural(report.merged, "merge"))
    };
    let caveats = [
        report
            .time_to_merge
            .approximate
            .then(|| "Times marked ≈ rest on dates known only to the day.".to_owned()),
        (report.drafts_unknown > 0).then(|| {
            format!(
                "For {}, the source cannot show drafts, so any time as a draft is counted.",
                of(report.drafts_unknown)
            )
        }),
        (report.reviews_unknown > 0).then(|| {
            format!(
                "For {}, the source lacks reviews or comments, so their stages are left out.",
                of(report.reviews_unknown)
            )
        }),
    ];
    caveats.into_iter().flatten().collect()
}
