//! What a pull request's checks amount to: time to green, flaky checks, and the waits after approval.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::ops::Range;

use super::merge_queue::stays;
use super::{Calendar, Participants, Rules, StageHistory, Timeline};
use crate::model::{
    Check, CheckFacts, CheckRun, CheckSummary, Conclusion, EventKind, Push, Span, Stage, Time, Turn,
};

/// One commit's checks, with the times that only analysis needs.
struct Commit {
    push: Push,
    started_at: Option<Time>,
    green_at: Option<Time>,
    /// When the checks that count last finished; `None` while one runs.
    settled_at: Option<Time>,
    /// For a commit on which a required check stands failed: when the first did, if that is known.
    failed_at: Option<Option<Time>>,
}

/// `None` for a pull request that has neither checks nor a stay in the merge queue. For a past
/// moment, the timeline is already cut there.
pub(crate) fn analyse<'a>(
    timeline: &Timeline,
    runs_of: impl Fn(&str) -> Option<&'a [CheckRun]>,
    (rules, participants): (&Rules, &Participants),
    as_of: Option<Time>,
) -> Option<CheckFacts> {
    let until = timeline.ended_at().into_iter().chain(as_of).min();
    let commits = BTreeSet::from_iter(timeline.commits()).into_iter();
    let runs = commits.filter_map(|commit| Some((commit, counted(runs_of(commit)?, until))));
    let runs = Vec::from_iter(runs.filter(|(_, runs)| !runs.is_empty()));
    let queue = stays(timeline, participants);
    if runs.is_empty() && queue.entries == 0 {
        return None;
    }
    let mut flagged = HashMap::new();
    for run in runs.iter().flat_map(|(_, runs)| runs) {
        run.is_required.inspect(|flag| *flagged.entry(run.name.as_str()).or_default() |= flag);
    }
    let is_required = |name: &str| match &*rules.required_checks {
        [] => (!flagged.is_empty()).then(|| flagged.get(name) == Some(&true)),
        patterns => Some(patterns.iter().any(|pattern| pattern.matches(name))),
    };
    let mut commits =
        Vec::from_iter(runs.iter().map(|(commit, runs)| Commit::of(commit, runs, &is_required)));
    commits.sort_by_key(|commit| commit.started_at);

    let history = StageHistory::of(timeline, participants);
    let head = head_of(timeline)
        .map_or(commits.last(), |head| commits.iter().find(|it| it.push.commit == head));
    let merged_at = timeline.header.merged.and(timeline.ended_at());
    let is_timed = commits.iter().any(|commit| commit.started_at.is_some());
    let mut summary = CheckSummary {
        time_to_green: head.or(commits.last()).and_then(|commit| commit.push.time_to_green),
        had_flaky_check: is_timed
            .then(|| commits.iter().flat_map(|it| &it.push.checks).any(|it| it.flaky)),
        queue_entries: queue.entries,
        ejections: queue.ejections,
        ..CheckSummary::default()
    };
    let knows_stages =
        timeline.covers_all(timeline.coverage.reviews.min(timeline.coverage.comments));
    if let Some(end) = merged_at.filter(|_| knows_stages)
        && let Some([in_queue, on_checks, on_merger]) = after_approval(
            &history,
            end,
            [&queue.times, &not_green(&commits, end)],
            rules.terms_of(timeline, participants).calendar,
        )
    {
        summary.in_queue = Some(in_queue);
        (summary.on_checks, summary.on_merger) = is_timed.then_some((on_checks, on_merger)).unzip();
    }
    let open_head = head.filter(|_| timeline.end().is_none());
    let failing = open_head.iter().flat_map(|head| &head.push.checks);
    let failing = failing.filter(|check| check.conclusion == Conclusion::Failed);
    let failed_at = open_head.and_then(|head| head.failed_at);
    let times = commits.iter().flat_map(|it| it.started_at).chain(timeline.ended_at());
    let times = Vec::from_iter(times.chain(queue.times.iter().map(|membership| membership.start)));
    Some(CheckFacts {
        summary,
        during: times.iter().copied().min().zip(times.iter().copied().max()),
        failing: failing.map(|check| check.name.clone()).collect(),
        blocked_since: failed_at
            .filter(|_| history.current().turn == Some(Turn::Merge))
            .and_then(|failed_at| failed_at.max(Some(history.turn_since()))),
        pushes: commits.into_iter().map(|commit| commit.push).collect(),
    })
}

/// The runs as they stood at `until`. Those that began after a merge held nothing up.
fn counted(runs: &[CheckRun], until: Option<Time>) -> Vec<CheckRun> {
    let is_later = |at: Option<Time>| until.is_some() && at > until;
    // GitHub makes a suite for every app, and many never run.
    let has_single_runs = runs.iter().any(|run| !run.is_suite && run.id.is_some());
    let counts = |run: &&CheckRun| {
        !run.is_suite || (!has_single_runs && run.conclusion != Conclusion::Pending)
    };
    let begun =
        runs.iter().filter(counts).filter(|run| !is_later(run.started_at.or(run.completed_at)));
    let then = |run: &CheckRun| match is_later(run.completed_at) {
        true => CheckRun { conclusion: Conclusion::Pending, completed_at: None, ..run.clone() },
        false => run.clone(),
    };
    begun.map(then).collect()
}

/// The head that a source last named, unless a commit came later.
fn head_of(timeline: &Timeline) -> Option<&str> {
    let named = timeline.code.heads.iter().map(|(commit, at)| (*at, commit));
    let last = timeline.events.iter().rfind(|event| event.kind == EventKind::Committed);
    let last = last.and_then(|event| Some((event.at.earliest, event.subject.as_ref()?)));
    let candidates = last.into_iter().chain(named.filter(|(at, _)| *at > Time::UNIX_EPOCH));
    candidates.max_by_key(|(at, _)| *at).map(|(_, commit)| commit.as_str())
}

impl Commit {
    fn of(commit: &str, runs: &[CheckRun], is_required: &impl Fn(&str) -> Option<bool>) -> Self {
        let mut by_name = BTreeMap::<_, Vec<_>>::new();
        runs.iter().for_each(|run| by_name.entry(&run.name).or_default().push(run));
        let checks = Vec::from_iter(
            by_name.into_iter().map(|(name, runs)| attempts(&runs, is_required(name))),
        );
        let required =
            Vec::from_iter(checks.iter().filter(|(check, _)| check.required != Some(false)));
        let failed = required.iter().filter(|(check, _)| check.conclusion == Conclusion::Failed);
        let failed_at = failed.map(|(_, at)| *at).min();
        // Where nothing is required, people still wait for what runs.
        let awaited = if required.is_empty() { checks.iter().collect() } else { required };
        let ends: Option<Vec<Time>> = awaited.iter().map(|(_, at)| *at).collect();
        let settled_at = ends.and_then(|ends| ends.into_iter().max());
        let green_at = settled_at.filter(|_| awaited.iter().all(|it| it.0.conclusion.is_green()));
        let started_at = runs.iter().filter_map(|run| run.started_at).min();
        let push = Push {
            commit: commit.to_owned(),
            started_at: started_at.map(|at| at.timestamp()),
            time_to_green: between(started_at, green_at),
            checks: checks.into_iter().map(|(check, _)| check).collect(),
        };
        Self { push, started_at, green_at, settled_at, failed_at }
    }
}

fn between(start: Option<Time>, end: Option<Time>) -> Option<i32> {
    i32::try_from((end? - start?).num_seconds()).ok().filter(|seconds| *seconds >= 0)
}

/// One check from its attempts, and since when it stands so. A later run that passes again, as
/// when a label starts a workflow, changes nothing.
fn attempts(runs: &[&CheckRun], required: Option<bool>) -> (Check, Option<Time>) {
    let (pending, mut ended): (Vec<&CheckRun>, Vec<_>) =
        runs.iter().partition(|run| run.conclusion == Conclusion::Pending);
    ended.sort_by_key(|run| (run.completed_at, run.id, run.conclusion));
    let ended_ids = BTreeSet::from_iter(ended.iter().filter_map(|run| run.id));
    let is_running = |run: &&CheckRun| match run.id {
        Some(id) => !ended_ids.contains(&id),
        None => ended.last().is_none_or(|last| last.completed_at < run.started_at),
    };
    let green_from =
        ended.iter().rposition(|run| !run.conclusion.is_green()).map_or(0, |at| at + 1);
    let mut check = Check {
        name: runs[0].name.clone(),
        conclusion: Conclusion::Pending,
        seconds: None,
        required,
        flaky: false,
    };
    let Some(pass) = ended.get(green_from) else {
        let last = ended.last().filter(|_| !pending.iter().any(is_running));
        check.conclusion = last.map_or(Conclusion::Pending, |last| last.conclusion);
        return (check, last.and_then(|last| last.completed_at));
    };
    // A status began when it first said "pending" after the attempt before.
    let earlier_end = green_from.checked_sub(1).and_then(|at| ended[at].completed_at);
    let starts =
        pending.iter().filter_map(|run| run.started_at).filter(|at| Some(*at) >= earlier_end);
    let started_at = pass.started_at.or(starts.min());
    // Two workflows may each have a job of this name. A second attempt begins after the first ends.
    let is_retried = |run: &&CheckRun| {
        run.conclusion == Conclusion::Failed
            && run.completed_at.is_some_and(|at| Some(at) <= pass.started_at.or(pass.completed_at))
    };
    check.conclusion = pass.conclusion;
    if pass.conclusion == Conclusion::Passed {
        check.seconds = between(started_at, pass.completed_at);
        check.flaky = ended[..green_from].iter().any(is_retried);
    }
    (check, pass.completed_at)
}

/// The times in which the newest commit's checks were not green, in order. A last commit that was
/// merged with a failed check held the merge up only while its checks ran.
fn not_green(commits: &[Commit], end: Time) -> Vec<Range<Time>> {
    let next_starts = commits.iter().skip(1).map(|commit| commit.started_at).chain([None]);
    let stretch = |(commit, next): (&Commit, Option<Time>)| {
        let stop = commit.green_at.into_iter().chain(next).min().or(commit.settled_at);
        Some(commit.started_at?..stop.unwrap_or(end))
    };
    commits.iter().zip(next_starts).filter_map(stretch).collect()
}

/// Splits the time in the stage Approved by the first of these lists that holds each moment, and
/// gives the rest last. `None` if it was never approved.
fn after_approval(
    history: &StageHistory,
    end: Time,
    lists: [&[Range<Time>]; 2],
    calendar: &Calendar,
) -> Option<[Span; 3]> {
    let approved = history.until(end).filter(|(stretch, _)| stretch.stage == Stage::Approved);
    let approved = Vec::from_iter(approved.map(|(stretch, stop)| stretch.start..stop));
    let ranges = lists.into_iter().flatten().chain(&approved);
    let edges = Vec::from_iter(BTreeSet::from_iter(ranges.flat_map(|it| [it.start, it.end])));
    let holds = |list: &[Range<Time>], at: Time| {
        list[..list.partition_point(|it| it.start <= at)].last().is_some_and(|it| at < it.end)
    };
    let mut waits = [Span::default(); 3];
    for piece in edges.windows(2).filter(|piece| holds(&approved, piece[0])) {
        let wait = lists.iter().position(|list| holds(list, piece[0])).unwrap_or(2);
        waits[wait] += calendar.span(piece[0], piece[1]);
    }
    (!approved.is_empty()).then_some(waits)
}
