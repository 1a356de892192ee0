//! Check runs and statuses, and what analysis derives from them.

use serde::{Deserialize, Serialize};

use super::{Clocks, Maybe, Second, Time, named_enum};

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
    /// The name of its workflow, or of an app that has no workflows.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub workflow: Option<String>,
    /// Either id tells one run of a workflow from the next. Sources give one or the other.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub suite: Option<i64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub workflow_run: Option<i64>,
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
            workflow: None,
            suite: None,
            workflow_run: None,
        }
    }

    /// Whether both belong to one run of a workflow. `None` where the sources do not say.
    pub(crate) fn is_of_same_run(&self, other: &Self) -> Option<bool> {
        let ids = self.suite.zip(other.suite).or(self.workflow_run.zip(other.workflow_run));
        ids.map(|(own, other)| own == other)
    }

    /// What tells a check from others of its name. All workflows of Actions share one app.
    pub(crate) fn scope(workflow: Option<&str>, app: Option<&str>) -> Option<String> {
        let scope = workflow.or(app.filter(|app| *app != "GitHub Actions"));
        scope.filter(|name| !name.is_empty()).map(str::to_owned)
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
            first.workflow = first.workflow.take().max(later.workflow.take());
            first.suite = first.suite.max(later.suite);
            first.workflow_run = first.workflow_run.max(later.workflow_run);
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
    pub waits: CheckWaits,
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
    /// Seconds after approval, of a merged one. The first two need checks that have times.
    pub on_checks: Clocks<Maybe>,
    /// It includes any wait for a parent, which only the other pull requests can tell.
    pub on_people: Clocks<Maybe>,
    pub in_queue: Clocks<Maybe>,
    /// Of its last commit.
    pub time_to_green: Maybe,
    pub had_flaky_check: Option<bool>,
    pub queue_entries: u16,
    pub ejections: u16,
}

/// What only open and stacked pull requests have.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct CheckWaits {
    /// Since when required checks have been running on its head.
    pub running_since: Option<Second>,
    /// For a merged one that may have had a parent: the times in which it was approved, and neither
    /// checks nor the merge queue held it.
    pub idle: Vec<(Second, Second)>,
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
    /// The name of the job or the status.
    pub name: String,
    /// Its workflow or app; `null` where the source does not say.
    pub workflow: Option<String>,
    /// How its last attempt ended.
    pub conclusion: Conclusion,
    /// Seconds that the attempt which passed took.
    pub seconds: Option<i32>,
    /// Whether a merge needs it. It is `null` where nothing says, and then counts as required.
    pub required: Option<bool>,
    /// It failed, and then passed in the same run of its workflow.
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
