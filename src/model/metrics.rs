//! Metrics: the figures by which pull requests can be compared.
//!
//! Each is declared once, in [`ALL`]. Compare, its chart, its lists and the OpenAPI document follow.

use serde::Deserialize;

use super::dimensions::{CAME_BACK, Dimension, REVERTED, WITH_AI};
use super::{
    CheckSummary, Clock, Measure, Row, Rule, Second, Span, Turn, Window, described_by_names,
    named_enum, short_seconds,
};

named_enum! {
    /// `seconds` and `lines` are medians, but for the oldest wait, `mean` is a mean, and a `share` is from 0 to 1.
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
    /// The duration in a list of its pull requests.
    pub measure: Option<Measure>,
    pub needs_checks: bool,
}

/// Which pull requests a metric counts, and how it finds the value of one. `None` leaves that one
/// out. For a share, the value is 1 or 0.
#[derive(Debug, Clone, Copy)]
pub(crate) enum Counts {
    Opened(Reading),
    Merged(Reading),
    /// The metric's `measure`, of those merged.
    Measured,
    /// Those that were first ready for review in the window.
    Ready(Reading),
    /// Those that are open at the window's end, as they stand then.
    Open(Reading),
}

pub(crate) const KINDS: usize = 4;

type Reading = fn(&Row, &dyn Judge) -> Option<i32>;

/// What a metric may need to know of a pull request beyond its row.
pub(crate) trait Judge {
    /// The filter's.
    fn clock(&self) -> Clock;
    /// The clock and the seconds of the target that it is held to.
    fn target(&self, measure: Measure) -> Option<(Clock, i64)>;
    /// The time until the moment at which waits in its repository are judged.
    fn time_since(&self, since: Second) -> Span;
    /// 1 or 0, where its value of the dimension is `true` or `false`.
    fn flag(&self, dimension: &Dimension) -> Option<i32>;
    fn after_approval(&self) -> AfterApproval;
    /// The seconds from a moment to its shipment, unless that is its service's first.
    fn until_shipped(&self, since: Second) -> Option<i32>;
    fn is_stuck(&self) -> bool;
    /// The seconds of its present turn, unless it is a draft or dormant.
    fn present_wait(&self) -> Option<i32>;
    /// Its present turn and the seconds of it, unless it is a draft.
    fn present_turn(&self, clock: Clock) -> Option<(Turn, i32)>;
}

/// How a merged pull request's time in the stage Approved was spent, in seconds. The four add up to
/// it. Each is `null` where the source cannot tell.
#[derive(Debug, Clone, Copy, Default, serde::Serialize, utoipa::ToSchema)]
pub(crate) struct AfterApproval {
    /// Seconds in the merge queue.
    pub in_merge_queue: Option<i32>,
    /// Seconds in which its checks were not green.
    pub on_checks: Option<i32>,
    /// Seconds in which the pull request below it in its stack was open.
    pub on_parent: Option<i32>,
    /// Seconds in which only someone to merge it was lacking.
    pub on_merger: Option<i32>,
}

use Better::{Higher, Lower, Neither};
use Counts::{Measured, Merged, Open, Opened, Ready};
use MetricUnit::{Count, Lines, Mean, Seconds, Share};

/// In the order of menus.
pub(crate) static ALL: &[Metric] = &[
    metric("opened", "Opened", Count, Neither, Opened(|_, _| Some(1)))
        .meaning("Pull requests opened in the window."),
    metric("merged", "Merged", Count, Neither, Merged(|_, _| Some(1)))
        .meaning("Pull requests merged in the window."),
    metric("open", "Open", Count, Neither, Open(|_, _| Some(1)))
        .meaning("Pull requests that are open at the window's end, with drafts and dormant ones."),
    metric("stuck", "Stuck", Count, Lower, Open(|_, judge| judge.is_stuck().then_some(1)))
        .meaning("Open pull requests that are past the target of their turn at the window's end."),
    metric("oldest_wait", "Oldest wait", Seconds, Lower, Open(|_, judge| judge.present_wait()))
        .meaning("The longest present turn at the window's end, of open pull requests that are neither drafts nor dormant."),
    metric(
        "merge_rate",
        "Merge rate",
        Share,
        Higher,
        Opened(|pull, _| pull.counts_as_merged().map(i32::from)),
    )
    .meaning("Of those opened in the window that have ended and were not superseded, the share that was merged."),
    wait(
        "time_to_merge",
        "Time to merge",
        Measure::TimeToMerge,
        "time-to-merge",
        Measured,
    )
    .meaning("The median time from opening to merge, less time as a draft or closed."),
    metric("wait_to_merge", "Wait to merge, with open ones", Seconds, Lower, Ready(|pull, judge| {
        pull.measure(Measure::TimeToMerge, judge.clock()).or_else(|| time_so_far(pull, judge, judge.clock()))
    }))
    .meaning("The median time to merge of those that became ready in the window. An open one counts for as long as it has waited."),
    wait("open_to_merge", "Open to merge", Measure::OpenToMerge, "time-to-merge", Measured)
        .meaning("The median time from opening to merge, with any time as a draft."),
    wait(
        "first_review",
        "First review",
        Measure::FirstReview,
        FIRST,
        Measured,
    )
    .meaning("The median wait for a first review, of those merged."),
    wait(
        "first_response",
        "First response",
        Measure::FirstResponse,
        FIRST,
        Measured,
    )
    .meaning("The median wait for a first response, of those merged."),
    wait(
        "response_wait",
        "Wait for a response",
        Measure::FirstResponse,
        FIRST,
        Opened(|pull, judge| pull.measure(Measure::FirstResponse, judge.clock())),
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
        Opened(|pull, judge| ignored(pull, judge).map(|_| pull.is_unanswered.into())),
    )
    .meaning("Of those opened in the window, the share that has had no response at all."),
    metric(
        "turned_away",
        "Turned away",
        Share,
        Neither,
        Opened(|pull, _| pull.responded.map(|_| pull.was_turned_away().into())),
    )
    .meaning("Of those opened in the window, the share closed within an hour with no response."),
    metric(
        "response_on_target",
        "Response on target",
        Share,
        Higher,
        Merged(|merge, judge| on_target(merge, Measure::FirstResponse, judge).map(i32::from)),
    )
    .meaning("Of those merged, the share with a response within the target. One that outlived the target without any is a miss."),
    metric(
        "merge_on_target",
        "Merge on target",
        Share,
        Higher,
        Merged(|merge, judge| on_target(merge, Measure::TimeToMerge, judge).map(i32::from)),
    )
    .meaning("The share that was merged within the target, if the settings have one."),
    wait(
        "on_reviewers",
        "Waiting on reviewers",
        Measure::OnReviewers,
        TURN,
        Measured,
    )
    .meaning("The median time that a merged pull request waited on reviewers."),
    wait(
        "on_author",
        "Waiting on the author",
        Measure::OnAuthor,
        TURN,
        Measured,
    )
    .meaning("The median time that a merged pull request waited on its author."),
    wait(
        "on_merge",
        "Waiting on a merge",
        Measure::OnMerge,
        TURN,
        Measured,
    )
    .meaning("The median time that a merged pull request waited for its merge once it was ready."),
    metric("rounds", "Rounds of review", Mean, Lower, Merged(|merge, _| merge.rounds.get()))
        .meaning("The mean number of rounds of review, of those merged."),
    metric(
        "responses",
        "Reviews and comments",
        Mean,
        Neither,
        Merged(|merge, _| merge.responses.get()),
    )
    .meaning("The mean number of reviews and comments that people gave, of those merged."),
    metric("lines", "Lines changed", Lines, Lower, Merged(|merge, _| merge.lines.get()))
        .meaning("The median of lines added and deleted, of those merged."),
    metric(
        "unreviewed",
        "Unreviewed",
        Share,
        Lower,
        Merged(|merge, _| merge.reviewed.map(|reviewed| (!reviewed).into())),
    )
    .meaning("The share that was merged before any person reviewed it."),
    metric("reverted", "Reverted", Share, Lower, Merged(|_, judge| judge.flag(&REVERTED)))
    .meaning("Of those merged in the window, the share that a merged revert has undone."),
    metric("with_ai", "Written with AI", Share, Neither, Opened(|_, judge| judge.flag(&WITH_AI)))
        .meaning("Of those opened in the window, the share that has a coding tool's mark. It is a lower bound."),
    metric("came_back", "Came back", Share, Higher, Opened(|_, judge| judge.flag(&CAME_BACK)))
    .meaning(
        "Of first pull requests opened in the window, the share whose owner has opened another.",
    ),
    of_checks("on_checks", "Waiting for checks", Seconds, |_, judge| judge.after_approval().on_checks)
    .meaning("The median wait for checks after approval, of those merged."),
    of_checks("in_merge_queue", "In the merge queue", Seconds, |merge, judge| {
        queued(merge).and(judge.after_approval().in_merge_queue)
    })
    .meaning("The median time in the merge queue after approval, of those merged through it."),
    of_checks("on_parent", "Waiting for a parent", Seconds, |_, judge| {
        judge.after_approval().on_parent.filter(|seconds| *seconds > 0)
    })
    .meaning("The median wait after approval for the pull request below, of stacked ones that had such a wait."),
    of_checks("on_merger", "Waiting for someone to merge", Seconds, |_, judge| judge.after_approval().on_merger)
    .meaning("The median time after approval with green checks, outside the merge queue and with no open parent."),
    of_checks("time_to_green", "Time to green", Seconds, |merge, _| checks(merge)?.time_to_green.get())
        .meaning(
            "The median time from the first check of a merged commit to its last required one.",
        ),
    of_checks("flaky", "Had a flaky check", Share, |merge, _| {
        checks(merge)?.had_flaky_check.map(i32::from)
    })
    .meaning("Of those merged, the share on which a check failed and then passed in the same run of its workflow."),
    of_checks("ejected", "Ejected from the queue", Share, |merge, _| {
        Some((queued(merge)?.ejections > 0).into())
    })
    .meaning("Of those merged through the merge queue, the share that it ejected at least once."),
    of_delivery("time_to_ship", "Time to ship", |merge, judge| judge.until_shipped(merge.ended_at))
        .meaning("The median time from merge to shipment, of those merged that have shipped."),
    of_delivery("lead_time", "Lead time", |merge, judge| judge.until_shipped(merge.begun_at))
        .meaning("The median time from first commit to shipment, of those merged that have shipped."),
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

const fn of_delivery(name: &'static str, label: &'static str, value: Reading) -> Metric {
    Metric { anchor: "delivery", ..metric(name, label, Seconds, Lower, Merged(value)) }
}

const fn of_checks(
    name: &'static str,
    label: &'static str,
    unit: MetricUnit,
    value: Reading,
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

    /// Metrics of one kind count the same pull requests. It is less than [`KINDS`].
    pub(crate) fn kind(&self) -> usize {
        match self.counts {
            Opened(_) => 0,
            Merged(_) | Measured => 1,
            Ready(_) => 2,
            Open(_) => 3,
        }
    }

    /// Whether it says how things stand at one moment.
    pub(crate) fn is_of_a_moment(&self) -> bool {
        matches!(self.counts, Open(_))
    }

    /// The wait by which its change is judged, where an open pull request may still be in that wait.
    pub(crate) fn unfinished_wait(&self) -> Option<Measure> {
        let measure =
            self.measure.or(matches!(self.counts, Ready(_)).then_some(Measure::TimeToMerge));
        measure.filter(|measure| {
            [Measure::TimeToMerge, Measure::FirstResponse, Measure::FirstReview].contains(measure)
        })
    }

    /// The time by which it puts the pull request in a window.
    #[inline]
    pub(crate) fn dates(&self, pull: &Row) -> Option<Second> {
        match self.counts {
            Opened(_) => Some(pull.opened_at),
            Merged(_) | Measured => pull.is_merged().then_some(pull.ended_at),
            Ready(_) => pull.became_ready(),
            Open(_) => None,
        }
    }

    pub(crate) fn counts_in(&self, pull: &Row, window: Window) -> bool {
        self.dates(pull).map_or(self.is_of_a_moment() && pull.open().is_some(), window.holds())
    }

    #[inline]
    pub(crate) fn value(&self, pull: &Row, judge: &dyn Judge) -> Option<i32> {
        match self.counts {
            Opened(read) | Merged(read) | Ready(read) | Open(read) => read(pull, judge),
            Measured => pull.measure(self.measure?, judge.clock()),
        }
    }
}

pub(crate) fn on_target(pull: &Row, measure: Measure, judge: &dyn Judge) -> Option<bool> {
    Rule::of_target(measure).is_kept(pull, judge.target(measure)?, judge)
}

/// An open pull request that can still get its response in time is left out, and so is one that was
/// turned away.
fn ignored(pull: &Row, judge: &dyn Judge) -> Option<i32> {
    if pull.is_unanswered && pull.open().is_none() {
        return (!pull.was_turned_away()).then_some(1);
    }
    on_target(pull, Measure::FirstResponse, judge).map(|is_met| (!is_met).into())
}

/// For an open pull request: its time to merge if it were merged now.
pub(crate) fn time_so_far(pull: &Row, judge: &dyn Judge, clock: Clock) -> Option<i32> {
    let open = pull.open()?;
    let more = open.counting_since.map_or(0, |since| judge.time_since(since).on(clock));
    Some(short_seconds(open.counted.on(clock) + more))
}

fn checks(pull: &Row) -> Option<&CheckSummary> {
    Some(&pull.checks.as_ref()?.summary)
}

fn queued(pull: &Row) -> Option<&CheckSummary> {
    checks(pull).filter(|checks| checks.queue_entries > 0)
}

/// The error lists the valid names.
pub(crate) fn named(name: &str) -> Result<&'static Metric, String> {
    ALL.iter().find(|metric| metric.name == name).ok_or_else(|| {
        format!(
            "expected one of {}",
            Vec::from_iter(ALL.iter().map(|metric| metric.name)).join(", ")
        )
    })
}

/// A metric as a parameter.
#[derive(Debug, Clone, Copy, Deserialize)]
#[serde(try_from = "String")]
pub struct MetricName(pub(crate) &'static Metric);

described_by_names!(MetricName, named, ALL);
