//! Metrics: the figures by which pull requests can be compared.
//!
//! Each is declared once, in [`ALL`]. Compare, its chart, its lists and the OpenAPI document follow.

use serde::Deserialize;

use crate::analysis::Terms;
use crate::dimensions::{CAME_BACK, Dimension, REVERTED};
use crate::model::{
    CheckSummary, Clock, Measure, PullState, Span, Time, described_by_names, named_enum,
};
use crate::settings::{Target, Targets};
use crate::store::packs::facts::{Clocks, FirstResponse, Merge, MergeTimes, Opening};
use crate::store::packs::summary::MergeSummary;

named_enum! {
    /// `seconds` and `lines` are medians, `mean` is a mean, and a `share` is from 0 to 1.
    MetricUnit { Count = "count", Seconds = "seconds", Lines = "lines", Mean = "mean", Share = "share" }
}

named_enum! {
    /// Which way is an improvement.
    Better { Higher = "higher", Lower = "lower", Neither = "neither" }
}

#[derive(Debug)]
pub(crate) struct Metric {
    pub name: &'static str,
    pub label: &'static str,
    /// Which pull requests it counts, and what it says of them.
    pub description: &'static str,
    pub unit: MetricUnit,
    pub better: Better,
    /// The heading in the definitions that explains it.
    pub anchor: &'static str,
    pub counts: Counts,
    /// For a share of the pull requests that have this dimension's value `true`.
    pub flag: Option<&'static Dimension>,
    /// The duration in a list of its pull requests.
    pub measure: Option<Measure>,
    pub needs_checks: bool,
}

/// Which pull requests a metric counts, and how it finds the value of one. `None` leaves that one
/// out. For a share, the value is 1 or 0.
#[derive(Debug, Clone, Copy)]
pub(crate) enum Counts {
    Opened(fn(&Opening, &Judge<'_>) -> Option<i32>),
    Merged(fn(&MergeSummary, &Judge<'_>) -> Option<i32>),
    /// For what a summary lacks. It is slower to read.
    MergedInFull(fn(&Merge<'_>, &Judge<'_>) -> Option<i32>),
}

/// What a metric may need beyond the pull request.
pub(crate) struct Judge<'a> {
    /// The pull request's.
    pub terms: Terms<'a>,
    pub clock: Clock,
    /// The moment up to which waits in the pull request's repository are counted.
    pub now: Time,
    /// For a metric that needs them, where the pull request has checks or was in a merge queue.
    pub checks: Option<&'a CheckSummary>,
}

use Better::{Higher, Lower, Neither};
use Counts::{Merged, MergedInFull, Opened};
use MetricUnit::{Count, Lines, Mean, Seconds, Share};

/// In the order of menus.
pub(crate) static ALL: &[Metric] = &[
    metric("opened", "Opened", Count, Neither, Opened(|_, _| Some(1)))
        .meaning("Pull requests opened in the window."),
    metric("merged", "Merged", Count, Neither, Merged(|_, _| Some(1)))
        .meaning("Pull requests merged in the window."),
    metric(
        "merge_rate",
        "Merge rate",
        Share,
        Higher,
        Opened(|pull, _| {
            (pull.state != PullState::Open).then_some((pull.state == PullState::Merged).into())
        }),
    )
    .meaning("Of those opened in the window that have ended, the share that was merged."),
    wait(
        "time_to_merge",
        "Time to merge",
        Measure::TimeToMerge,
        "time-to-merge",
        Merged(|merge, judge| Some(merge.waits.on(judge.clock).time_to_merge)),
    )
    .meaning("The median time from opening to merge, less time as a draft or closed."),
    wait(
        "first_review",
        "First review",
        Measure::FirstReview,
        FIRST,
        Merged(|merge, judge| merge.waits.on(judge.clock).first_review),
    )
    .meaning("The median wait for a first review, of those merged."),
    wait(
        "first_response",
        "First response",
        Measure::FirstResponse,
        FIRST,
        Merged(|merge, judge| merge.waits.on(judge.clock).first_response),
    )
    .meaning("The median wait for a first response, of those merged."),
    wait(
        "response_wait",
        "Wait for a response",
        Measure::FirstResponse,
        FIRST,
        Opened(response_wait),
    )
    .meaning(
        "The median wait for a first response, of those opened in the window that have had one.",
    ),
    metric("ignored", "Ignored", Share, Lower, Opened(ignored))
        .meaning("Of those opened in the window, the share with no response within the target."),
    metric(
        "unanswered",
        "Never answered",
        Share,
        Lower,
        Opened(|pull, judge| {
            ignored(pull, judge).map(|_| matches!(pull.response, FirstResponse::None { .. }).into())
        }),
    )
    .meaning("Of those opened in the window, the share that has had no response at all."),
    metric(
        "response_on_target",
        "Response on target",
        Share,
        Higher,
        Merged(|merge, judge| {
            let target = judge.terms.targets.first_response;
            Some(judge.is_within(target, merge.waits.on(target.clock).first_response?).into())
        }),
    )
    .meaning("Of those merged after a response, the share that had it within the target."),
    metric(
        "merge_on_target",
        "Merge on target",
        Share,
        Higher,
        Merged(|merge, judge| {
            let target = judge.terms.targets.time_to_merge?;
            Some(judge.is_within(target, merge.waits.on(target.clock).time_to_merge).into())
        }),
    )
    .meaning("The share that was merged within the target, if the settings have one."),
    wait(
        "on_reviewers",
        "Waiting on reviewers",
        Measure::OnReviewers,
        TURN,
        MergedInFull(|merge, judge| Some(judge.times(merge).review.as_ref()?.on_reviewers)),
    )
    .meaning("The median time that a merged pull request waited on reviewers."),
    wait(
        "on_author",
        "Waiting on the author",
        Measure::OnAuthor,
        TURN,
        MergedInFull(|merge, judge| Some(judge.times(merge).review.as_ref()?.on_author)),
    )
    .meaning("The median time that a merged pull request waited on its author."),
    wait(
        "on_merge",
        "Waiting on a merge",
        Measure::OnMerge,
        TURN,
        MergedInFull(|merge, judge| judge.times(merge).on_merge()),
    )
    .meaning("The median time that a merged pull request waited for its merge once it was ready."),
    metric("rounds", "Rounds of review", Mean, Lower, MergedInFull(|merge, _| merge.rounds))
        .meaning("The mean number of rounds of review, of those merged."),
    metric(
        "responses",
        "Reviews and comments",
        Mean,
        Neither,
        MergedInFull(|merge, _| merge.responses),
    )
    .meaning("The mean number of reviews and comments that people gave, of those merged."),
    metric("lines", "Lines changed", Lines, Lower, Merged(|merge, _| merge.lines))
        .meaning("The median of lines added and deleted, of those merged."),
    metric(
        "unreviewed",
        "Unreviewed",
        Share,
        Lower,
        MergedInFull(|merge, _| merge.reviewed.map(|it| (!it).into())),
    )
    .meaning("The share that was merged before any person reviewed it."),
    Metric {
        flag: Some(&REVERTED),
        ..metric("reverted", "Reverted", Share, Lower, Merged(|_, _| Some(1)))
    }
    .meaning("Of those merged in the window, the share that a merged revert has undone."),
    Metric {
        flag: Some(&CAME_BACK),
        ..metric("came_back", "Came back", Share, Higher, Opened(|_, _| Some(1)))
    }
    .meaning(
        "Of first pull requests opened in the window, the share whose owner has opened another.",
    ),
    of_checks("on_checks", "Waiting for checks", Seconds, |_, judge| {
        judge.seconds(judge.checks?.on_checks?)
    })
    .meaning("The median wait for checks after approval, of those merged."),
    of_checks("in_merge_queue", "In the merge queue", Seconds, |_, judge| {
        judge.seconds(judge.checks.filter(|it| it.queue_entries > 0)?.in_queue?)
    })
    .meaning("The median time in the merge queue after approval, of those merged through it."),
    of_checks("on_merger", "Waiting for someone to merge", Seconds, |_, judge| {
        judge.seconds(judge.checks?.on_merger?)
    })
    .meaning("The median time after approval with green checks and outside the merge queue."),
    of_checks("time_to_green", "Time to green", Seconds, |_, judge| judge.checks?.time_to_green)
        .meaning(
            "The median time from the first check of a merged commit to its last required one.",
        ),
    of_checks("flaky", "Had a flaky check", Share, |_, judge| {
        judge.checks?.had_flaky_check.map(i32::from)
    })
    .meaning("Of those merged, the share on which a check failed and then passed on one commit."),
    of_checks("ejected", "Ejected from the queue", Share, |_, judge| {
        judge.checks.filter(|it| it.queue_entries > 0).map(|it| (it.ejections > 0).into())
    })
    .meaning("Of those merged through the merge queue, the share that it ejected at least once."),
];

const FIRST: &str = "first-review-and-first-response";
const TURN: &str = "turns-and-rounds";

const fn metric(
    name: &'static str,
    label: &'static str,
    unit: MetricUnit,
    better: Better,
    counts: Counts,
) -> Metric {
    Metric {
        name,
        label,
        description: "",
        unit,
        better,
        anchor: "metrics",
        counts,
        flag: None,
        measure: None,
        needs_checks: false,
    }
}

const fn wait(
    name: &'static str,
    label: &'static str,
    measure: Measure,
    anchor: &'static str,
    counts: Counts,
) -> Metric {
    Metric { anchor, measure: Some(measure), ..metric(name, label, Seconds, Lower, counts) }
}

const fn of_checks(
    name: &'static str,
    label: &'static str,
    unit: MetricUnit,
    value: fn(&MergeSummary, &Judge<'_>) -> Option<i32>,
) -> Metric {
    Metric {
        anchor: "checks-and-the-merge-queue",
        needs_checks: true,
        ..metric(name, label, unit, Lower, Merged(value))
    }
}

impl Metric {
    const fn meaning(self, description: &'static str) -> Self {
        Self { description, ..self }
    }
}

fn response_wait(pull: &Opening, judge: &Judge<'_>) -> Option<i32> {
    match pull.response {
        FirstResponse::After(wait) => Some(*wait.on(judge.clock)),
        FirstResponse::None { .. } | FirstResponse::Unknown => None,
    }
}

/// An open pull request that can still get its response in time is left out.
fn ignored(pull: &Opening, judge: &Judge<'_>) -> Option<i32> {
    let target = judge.terms.targets.first_response;
    let is_late = |wait: Clocks<i32>, more: i64| {
        !judge.is_within(target, i64::from(*wait.on(target.clock)) + more)
    };
    match pull.response {
        FirstResponse::Unknown => None,
        FirstResponse::After(wait) => Some(is_late(wait, 0).into()),
        FirstResponse::None { .. } if pull.state != PullState::Open => Some(1),
        FirstResponse::None { waited, since } => {
            let since = since.and_then(|since| Time::from_timestamp(since, 0)).unwrap_or(judge.now);
            is_late(waited, judge.terms.span(since, judge.now).on(target.clock)).then_some(1)
        }
    }
}

impl Judge<'_> {
    fn times<'m>(&self, merge: &'m Merge<'_>) -> &'m MergeTimes {
        merge.times.on(self.clock)
    }

    fn seconds(&self, span: Span) -> Option<i32> {
        span.on(self.clock).try_into().ok()
    }

    fn is_within(&self, target: Target, seconds: impl Into<i64>) -> bool {
        seconds.into() <= target.seconds(self.terms.hours)
    }
}

impl Metric {
    /// The target that the settings give it, if they give it one.
    pub(crate) fn target(&self, targets: &Targets) -> Option<Target> {
        targets.of(self.measure?)
    }
}

/// The error lists the valid names.
pub(crate) fn named(name: &str) -> Result<&'static Metric, String> {
    ALL.iter().find(|metric| metric.name == name).ok_or_else(|| {
        format!("expected one of {}", Vec::from_iter(ALL.iter().map(|it| it.name)).join(", "))
    })
}

/// A metric as a parameter.
#[derive(Debug, Clone, Copy, Deserialize)]
#[serde(try_from = "String")]
pub struct MetricName(pub(crate) &'static Metric);

described_by_names!(MetricName, named, ALL);
