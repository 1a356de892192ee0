//! Sorts one commit's runs into checks. A check is a name within a workflow, and may have several attempts.

use std::collections::{BTreeMap, BTreeSet};

use crate::model::{Check, CheckRun, Conclusion, Time};

pub(super) struct Attempts {
    pub check: Check,
    /// Since when it stands as it does. `None` while it runs.
    pub ended_at: Option<Time>,
    pub running_since: Option<Time>,
}

pub(super) fn checks_of(
    runs: &[CheckRun],
    is_required: &impl Fn(&str) -> Option<bool>,
) -> Vec<Attempts> {
    let ended = runs.iter().filter(|run| run.conclusion != Conclusion::Pending);
    let ended_ids = BTreeSet::from_iter(ended.filter_map(|run| run.id));
    let mut by_name = BTreeMap::<_, Vec<_>>::new();
    runs.iter().for_each(|run| by_name.entry(&run.name).or_default().push(run));
    let mut checks = Vec::new();
    for (name, mut runs) in by_name {
        let has_run = |skipped: &CheckRun, runs: &[&CheckRun]| {
            runs.iter().any(|run| {
                run.conclusion != Conclusion::Skipped && may_share_workflow(run, skipped)
            })
        };
        let all = runs.clone();
        runs.retain(|run| run.conclusion != Conclusion::Skipped || !has_run(run, &all));
        let required = is_required(name);
        checks.extend(
            by_workflow(runs, &ended_ids).iter().map(|runs| attempts(runs, required, &ended_ids)),
        );
    }
    // A job that was cancelled for a newer run may have no successor, as when its name was never expanded.
    let last_start = runs.iter().filter_map(|run| run.started_at).max();
    checks.retain(|Attempts { check, ended_at, .. }| {
        let is_replaced =
            ended_at.is_some() && *ended_at <= last_start && check.required != Some(true);
        check.conclusion != Conclusion::Cancelled || !is_replaced
    });
    checks
}

fn may_share_workflow(a: &CheckRun, b: &CheckRun) -> bool {
    a.workflow.is_none() || b.workflow.is_none() || a.workflow == b.workflow
}

/// Splits the runs of one name. Where the workflow is unknown, those that overlap in time are separate checks.
fn by_workflow<'a>(
    mut runs: Vec<&'a CheckRun>,
    ended_ids: &BTreeSet<i64>,
) -> Vec<Vec<&'a CheckRun>> {
    runs.sort_by_key(|run| (run.started_at.or(run.completed_at), run.id));
    let overlaps = |earlier: &CheckRun, later: &CheckRun| {
        let is_running = earlier.id.is_some_and(|id| !ended_ids.contains(&id));
        let end = earlier.completed_at.or(is_running.then_some(Time::MAX_UTC));
        earlier.started_at.is_some() && later.started_at.is_some() && later.started_at < end
    };
    let mut checks: Vec<Vec<&CheckRun>> = Vec::new();
    for run in runs {
        let is_surely_its = |other: &&CheckRun| {
            (run.id.is_some() && run.id == other.id)
                || run.is_of_same_run(other) == Some(true)
                || (run.workflow.is_some() && run.workflow == other.workflow)
        };
        let is_free = |check: &Vec<&CheckRun>| {
            check.iter().all(|other| may_share_workflow(run, other) && !overlaps(other, run))
        };
        // People run again what has failed.
        let has_failed =
            |check: &Vec<&CheckRun>| check.last().is_some_and(|last| !last.conclusion.is_green());
        let place = (checks.iter().position(|check| check.iter().any(is_surely_its)))
            .or_else(|| checks.iter().position(|check| has_failed(check) && is_free(check)))
            .or_else(|| checks.iter().position(is_free));
        match place {
            Some(place) => checks[place].push(run),
            None => checks.push(vec![run]),
        }
    }
    checks
}

pub(super) fn between(start: Option<Time>, end: Option<Time>) -> Option<i32> {
    i32::try_from((end? - start?).num_seconds()).ok().filter(|seconds| *seconds >= 0)
}

/// A later run that passes again, as when a label starts a workflow, changes nothing.
fn attempts(runs: &[&CheckRun], required: Option<bool>, ended_ids: &BTreeSet<i64>) -> Attempts {
    let (pending, mut ended): (Vec<&CheckRun>, Vec<_>) =
        runs.iter().partition(|run| run.conclusion == Conclusion::Pending);
    ended.sort_by_key(|run| (run.completed_at, run.id, run.conclusion));
    let green_from =
        ended.iter().rposition(|run| !run.conclusion.is_green()).map_or(0, |at| at + 1);
    let mut check = Check {
        name: runs[0].name.clone(),
        workflow: runs.iter().find_map(|run| run.workflow.clone()),
        conclusion: Conclusion::Pending,
        seconds: None,
        required,
        flaky: false,
    };
    let Some(pass) = ended.get(green_from) else {
        let running = pending.iter().find(|run| match run.id {
            Some(id) => !ended_ids.contains(&id),
            None => ended.last().is_none_or(|last| last.completed_at < run.started_at),
        });
        let last = ended.last().filter(|_| running.is_none());
        check.conclusion = last.map_or(Conclusion::Pending, |last| last.conclusion);
        let (ended_at, running_since) =
            (last.and_then(|run| run.completed_at), running.and_then(|run| run.started_at));
        return Attempts { check, ended_at, running_since };
    };
    // A status began when it first said "pending" after the attempt before.
    let earlier_end = green_from.checked_sub(1).and_then(|at| ended[at].completed_at);
    let starts =
        pending.iter().filter_map(|run| run.started_at).filter(|at| Some(*at) >= earlier_end);
    // A new run of the workflow has new input, such as a mended title, so its pass proves no flake.
    let is_retried = |run: &&CheckRun| {
        run.conclusion == Conclusion::Failed
            && run.is_of_same_run(pass) != Some(false)
            && run.completed_at.is_some_and(|at| Some(at) <= pass.started_at.or(pass.completed_at))
    };
    check.conclusion = pass.conclusion;
    if pass.conclusion == Conclusion::Passed {
        check.seconds = between(pass.started_at.or(starts.min()), pass.completed_at);
        check.flaky = ended[..green_from].iter().any(is_retried);
    }
    Attempts { check, ended_at: pass.completed_at, running_since: None }
}

#[cfg(test)]
mod tests {
    use super::*;
    use Conclusion::*;

    /// Each run has a name, perhaps after its workflow and a slash; a suite; minutes; and a conclusion.
    fn judged(runs: &[(&str, i64, [i64; 2], &str)]) -> Vec<(Conclusion, bool)> {
        let runs = runs.iter().zip(1..).map(|((name, suite, [start, end], conclusion), id)| {
            let (workflow, name) = name
                .split_once('/')
                .map_or((None, *name), |(workflow, name)| (Some(workflow), name));
            let at = |minutes| Time::from_timestamp(minutes * 60, 0);
            CheckRun {
                id: Some(id),
                suite: Some(*suite),
                workflow: workflow.map(str::to_owned),
                started_at: at(start),
                ..CheckRun::status(name.into(), Some(conclusion), at(end))
            }
        });
        checks_of(&Vec::from_iter(runs), &|_| None)
            .iter()
            .map(|one| (one.check.conclusion, one.check.flaky))
            .collect()
    }

    #[test]
    fn checks_are_told_apart_by_workflow_or_else_by_time() {
        let (failed, passed, flaky) = ((Failed, false), (Passed, false), (Passed, true));
        for (what, runs, expected) in [
            (
                "side by side",
                &[("a", 1, [0, 5], "failure"), ("a", 2, [0, 9], "success")][..],
                &[failed, passed][..],
            ),
            ("run again", &[("a", 1, [0, 5], "failure"), ("a", 1, [6, 9], "success")], &[flaky]),
            ("a new run", &[("a", 1, [0, 5], "failure"), ("a", 2, [6, 9], "success")], &[passed]),
            (
                "two workflows",
                &[("x/a", 1, [0, 5], "failure"), ("y/a", 2, [6, 9], "success")],
                &[failed, passed],
            ),
            (
                "skipped later",
                &[("a", 1, [0, 5], "failure"), ("a", 2, [6, 6], "skipped")],
                &[failed],
            ),
            ("only skipped", &[("a", 1, [0, 0], "skipped")], &[(Skipped, false)]),
            (
                "a placeholder",
                &[("a (${{ os }})", 1, [0, 3], "cancelled"), ("a (linux)", 2, [4, 9], "success")],
                &[passed],
            ),
            (
                "cancelled for good",
                &[("a", 1, [0, 3], "cancelled"), ("b", 1, [0, 9], "success")],
                &[(Cancelled, false), passed],
            ),
            (
                "one of two is run again",
                &[
                    ("a", 1, [0, 5], "success"),
                    ("a", 2, [0, 6], "failure"),
                    ("a", 2, [7, 9], "success"),
                ],
                &[passed, flaky],
            ),
        ] {
            assert_eq!(judged(runs), expected, "{what}");
        }
    }
}
