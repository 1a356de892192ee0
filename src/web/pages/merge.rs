//! Time to merge.

use askama::Template;

use super::filter_bar::Choice;
use super::findings::FindingsCard;
use super::notices::{self, Notice};
use super::parts::{Linked, Stat};
use super::scorecard::Score;
use super::table::{Cell, Head, Table};
use super::{Figure, Layout, Page, render};
use crate::charts::catalog::MERGE;
use crate::model::{Measure, metrics};
use crate::reports::merge::{TargetMet, TimeToMerge, Trend};
use crate::reports::pulls::Pull;
use crate::reports::{self, Depth, Summary, View};
use crate::web::Error;
use crate::web::request_context::RequestContext;
use crate::words;
use crate::words::Link;
use crate::words::causes::WhatChanged;

#[derive(Template)]
#[template(path = "time_to_merge.html")]
struct MergePage {
    layout: Layout,
    stats: Vec<Stat>,
    answer: String,
    findings: FindingsCard,
    changed: Option<WhatChanged>,
    caveats: Vec<String>,
    approvals: Option<Notice>,
    trend: Figure,
    /// Shown alone when nothing was merged, since it counts what was opened.
    survival: Figure,
    spread: [Figure; 2],
    breakdowns: Vec<Choice>,
    breakdown: Option<Figure>,
    slowest: Table,
    all_merged: Linked,
}

/// The `slowest_by` parameter's values, each with its label. Each has a chart called `by-VALUE`.
const BREAKDOWNS: [(&str, &str); 5] = [
    ("size", "Size"),
    ("repository", "Repository"),
    ("team", "Team"),
    ("label", "Label"),
    ("base", "Base branch"),
];

pub(crate) async fn page(mut request: RequestContext) -> Page {
    let slowest_by = request.params.one_with("slowest_by", |text| {
        let names = BREAKDOWNS.map(|(name, _)| name);
        names
            .into_iter()
            .find(|name| *name == text)
            .ok_or(format!("expected one of {}", names.join(", ")))
    })?;
    let view = request.open().await?;
    let mut report = reports::merge::report(&view, Depth::Full)?;
    let findings = FindingsCard::new(reports::findings::about_work(&view)?);
    report.change.time_to_merge.steady &= !findings.is_about_all(&view);
    let filter = &report.context.filter;
    let [trend, survival] =
        Figure::all(&request, &MERGE, &report, filter, ["time-to-merge", "survival"])?;
    let mut breakdowns = Vec::new();
    for (name, label) in BREAKDOWNS {
        let [figure] = Figure::all(&request, &MERGE, &report, filter, [&*format!("by-{name}")])?;
        // One bar compares nothing.
        breakdowns.extend((figure.chart.rows.len() > 1).then_some((name, label, figure)));
    }
    let shown =
        breakdowns.iter().position(|breakdown| Some(breakdown.0) == slowest_by).unwrap_or(0);
    let choices =
        Vec::from_iter(breakdowns.iter().enumerate().map(|(index, (name, label, _))| Choice {
            text: (*label).to_owned(),
            href: format!("{}{}#breakdowns", request.path, filter.live().and("slowest_by", name)),
            is_current: index == shown,
        }));
    let row = |pull: &Pull| {
        let longest = words::longest_turn(pull).map_or("–".to_owned(), |(seconds, turn)| {
            format!(
                "{} {}",
                words::wait(Some(seconds), pull, filter.clock),
                words::whose_turn(turn)
            )
        });
        vec![
            Cell::pull(pull, filter),
            Cell::wait(pull.first_response, pull, filter),
            Cell::text(longest),
            Cell::wait(pull.time_to_merge, pull, filter),
        ]
    };
    let heads = vec![
        Head::text("Pull request", ""),
        Head::number("First response", "").optional(),
        Head::number("Longest turn", "").optional(),
        Head::number("Time to merge", ""),
    ];
    let everything = Link::list(filter.measured(Measure::TimeToMerge), report.merged);
    render(&MergePage {
        changed: what_changed(&view, &report, &findings)?,
        findings,
        answer: words::headlines::time_to_merge(&report),
        layout: Layout::with_own_findings(&request, &view, "Time to merge").previewing(&trend),
        stats: stats(&view, &report)?,
        caveats: caveats(&report),
        approvals: notices::uncounted_approvals(&request, view.reader()),
        trend,
        survival,
        spread: Figure::all(&request, &MERGE, &report, filter, ["distribution", "scatter"])?,
        breakdowns: choices,
        breakdown: breakdowns.into_iter().nth(shown).map(|breakdown| breakdown.2),
        slowest: Table::new("The slowest", heads, report.detail.slowest.iter().map(row))
            .downloading("/pulls", filter.measured(Measure::TimeToMerge)),
        all_merged: Linked::new("All of them, slowest first", everything),
    })
}

/// The causes of a change, where the trend shows one. A group can change while the total does not, so
/// that is said too, unless a finding, which counts open work, already names a group.
fn what_changed(
    view: &View,
    report: &TimeToMerge,
    findings: &FindingsCard,
) -> Result<Option<WhatChanged>, Error> {
    let trend = report.change.time_to_merge.trend;
    let has_moved = matches!(trend, Trend::Faster | Trend::Slower);
    if !has_moved && findings.findings.iter().any(|finding| finding.is_about_work()) {
        return Ok(None);
    }
    let changed = WhatChanged::of(reports::changes::report(view)?);
    let is_shown = if has_moved { changed.agrees_with(trend) } else { changed.names_a_group() };
    Ok(is_shown.then_some(changed))
}

pub(super) fn spread(summary: &Summary, report: &TimeToMerge) -> String {
    let length = |seconds| {
        words::unbroken(&words::maybe_duration(
            seconds,
            summary.approximate,
            report.context.filter.clock,
        ))
    };
    format!("75% within {} · 90% within {}", length(summary.p75), length(summary.p90))
}

fn stats(view: &View, report: &TimeToMerge) -> Result<Vec<Stat>, Error> {
    let change_of = |name| {
        let metric = metrics::named(name).map_err(anyhow::Error::msg)?;
        let figure = &reports::compare::overall(view, metric)?;
        let change =
            Score { context: &report.context, metric, figure, picked_by: Vec::new() }.change();
        Ok::<_, Error>((metric.label, change.filter(|_| figure.before_count > 0)))
    };
    let (filter, change) = (&report.context.filter, &report.change);
    let wait = |measure: Measure, summary: &Summary, change| {
        Stat::new(measure.label(), Linked::median(summary, filter, filter.measured(measure)))
            .noting(Linked::change(change, filter, measure))
            .saying(spread(summary, report))
    };
    let some =
        |count: i64, what: &str, list| (count > 0).then(|| Linked::counted(count, what, list));
    let target = |target: &TargetMet| {
        let metric = if target.measure == Measure::FirstResponse {
            "response_on_target"
        } else {
            "merge_on_target"
        };
        let (counted, (label, change)) =
            (filter.merged().and("counted_by", metric), change_of(metric)?);
        let limit = if target.varies { "its own target" } else { &target.target };
        let met = Linked::new(
            words::percent(target.share),
            Link::list(counted.clone().and("in_share", true), target.met),
        );
        let missed = some(target.of - target.met, "missed it", counted.and("in_share", false));
        Ok::<_, Error>(
            Stat::new(label, met)
                .noting(change)
                .saying(format!("{} within {limit}", target.measure.label()))
                .noting(missed),
        )
    };
    let open_to_merge = format!(
        "Open to merge {}",
        words::unbroken(&words::median(&report.open_to_merge, filter.clock))
    );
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
            Stat::new("Merged", Linked::count(report.merged, filter.merged()))
                .noting(change_of("merged")?.1)
                .noting(some(
                    report.bots_left_out,
                    "by bots left out",
                    filter.merged().with("bots", "only"),
                )),
        ];
    for met in &report.detail.targets {
        stats.push(target(met)?);
    }
    Ok(stats)
}

pub(super) fn caveats(report: &TimeToMerge) -> Vec<String> {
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
