//! Check runs and statuses, and what analysis derives from them.

use serde::{Deserialize, Serialize};

use super::{Span, Time, named_enum};

/// More are a loop in someone's CI.
const MOST_RUNS: usize = 5000;

named_enum! {
    /// How a check ended. `skipped` lets a merge through, as `passed` does.
    Conclusion {
        Pending = "pending",
        Cancelled = "cancelled",
        Failed = "failed",
        Skipped = "skipped",
        Passed = "passed",
    }
}

impl Conclusion {
    /// From a run's conclusion or a status's state, in any case.
    pub(crate) fn from_github(word: Option<&str>) -> Self {
        match word.unwrap_or_default().trim().to_ascii_lowercase().as_str() {
            "success" => Self::Passed,
            "neutral" | "skipped" => Self::Skipped,
            "failure" | "error" | "timed_out" | "startup_failure" => Self::Failed,
            "cancelled" | "stale" | "action_required" => Self::Cancelled,
            _ => Self::Pending,
        }
    }

    pub(crate) fn is_green(self) -> bool {
        self >= Self::Skipped
    }
}

/// One sighting of one attempt. Its JSON form is stored, so fields may be added but not renamed.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct CheckRun {
    pub name: String,
    /// A whole suite, which stands in only where a commit has no single runs.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_suite: bool,
    /// A status has none, since each of its states is a new one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub id: Option<i64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub completed_at: Option<Time>,
    pub conclusion: Conclusion,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub started_at: Option<Time>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub is_required: Option<bool>,
}

impl CheckRun {
    /// A status is a point in time: a start while it is pending, and else an end.
    pub(crate) fn status(name: String, state: Option<&str>, at: Option<Time>) -> Self {
        let conclusion = Conclusion::from_github(state);
        let (started_at, completed_at) =
            if conclusion == Conclusion::Pending { (at, None) } else { (None, at) };
        Self {
            name,
            is_suite: false,
            id: None,
            completed_at,
            conclusion,
            started_at,
            is_required: None,
        }
    }
}

/// Checks belong to a commit, and so to each pull request that has it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct CommitChecks {
    pub commit: String,
    pub runs: Vec<CheckRun>,
}

/// Makes one run of each set of sightings. The result does not depend on their order.
pub(crate) fn join_runs(runs: &mut Vec<CheckRun>) {
    runs.sort();
    runs.dedup_by(|later, first| {
        let identity = |run: &CheckRun| {
            let start = run.started_at.filter(|_| run.id.is_none());
            (run.is_suite, run.id, run.completed_at, run.conclusion, start)
        };
        let is_same = later.name == first.name && identity(later) == identity(first);
        if is_same {
            first.started_at = first.started_at.max(later.started_at);
            first.is_required = first.is_required.max(later.is_required);
        }
        is_same
    });
    runs.truncate(MOST_RUNS);
}

/// What one pull request's checks and its stays in the merge queue amount to.
///
/// Its parts are stored as bytes, so any change to them needs a higher `FACTS_VERSION`.
#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct CheckFacts {
    pub summary: CheckSummary,
    /// Each commit that has checks, in the order in which those began.
    pub pushes: Vec<Push>,
    /// The first and the last moment that concern its checks, the queue or its merge.
    pub during: Option<(Time, Time)>,
    /// The checks that have failed on its head, while it is open.
    pub failing: Vec<String>,
    /// Since when a failed required check is all that keeps it from a merge.
    pub blocked_since: Option<Time>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct CheckSummary {
    /// The time after approval of a merged one. The first two need checks that have times.
    pub on_checks: Option<Span>,
    pub on_merger: Option<Span>,
    pub in_queue: Option<Span>,
    /// Of its last commit.
    pub time_to_green: Option<i32>,
    pub had_flaky_check: Option<bool>,
    pub queue_entries: i32,
    pub ejections: i32,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Push {
    pub commit: String,
    /// When its first check began, in seconds since 1970.
    pub started_at: Option<i64>,
    pub time_to_green: Option<i32>,
    pub checks: Vec<Check>,
}

/// All attempts of one check on one commit.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, utoipa::ToSchema)]
pub(crate) struct Check {
    pub name: String,
    /// Of its last attempt.
    pub conclusion: Conclusion,
    /// How long the attempt that passed took.
    pub seconds: Option<i32>,
    /// `null` where neither GitHub nor the settings say. It then counts as required.
    pub required: Option<bool>,
    /// It failed, and then passed on the same commit.
    pub flaky: bool,
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sightings_of_one_run_are_joined_in_any_order() {
        let at = |seconds| Time::from_timestamp(seconds, 0);
        let run = |started_at, is_required| CheckRun {
            id: Some(7),
            started_at,
            is_required,
            ..CheckRun::status("test".into(), Some("SUCCESS"), at(9))
        };
        let pending = |seconds| CheckRun::status("test".into(), Some("pending"), at(seconds));
        let mut runs =
            vec![run(None, Some(true)), pending(1), run(at(2), None), pending(3), pending(1)];
        let mut reversed = Vec::from_iter(runs.iter().rev().cloned());
        [&mut runs, &mut reversed].into_iter().for_each(join_runs);
        assert_eq!(runs, [pending(1), pending(3), run(at(2), Some(true))]);
        assert_eq!(runs, reversed);
    }
}
