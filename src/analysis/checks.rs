//! What a pull request's checks amount to: time to green, flaky checks, and the waits after approval.

use std::collections::{BTreeSet, HashMap};
use std::ops::Range;

use super::check_attempts::{Attempts, between, checks_of};
use super::merge_queue::stays;
use super::stacks::may_have_a_parent;
use super::{Participants, Rules, StageHistory, Timeline};
use crate::model::{
    CheckFacts, CheckRun, CheckSummary, CheckWaits, Conclusion, EventKind, Push, Span, Stage, Time,
    Turn,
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
    /// Since when a required check has been running.
    running_since: Option<Time>,
}

/// `None` for a pull request that has no checks, no stay in the merge queue and no stack. For a past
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
    let is_stacked = timeline.header.merged.is_some() && may_have_a_parent(timeline, rules);
    if runs.is_empty() && queue.entries == 0 && !is_stacked {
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

    let history = StageHistory::of_present(timeline, participants);
    let head = head_of(timeline)
        .map_or(commits.last(), |head| commits.iter().find(|commit| commit.push.commit == head));
    let merged_at = timeline.header.merged.and(timeline.ended_at());
    let is_timed = commits.iter().any(|commit| commit.started_at.is_some());
    let mut summary = CheckSummary {
        time_to_green: head.or(commits.last()).and_then(|commit| commit.push.time_to_green).into(),
        had_flaky_check: is_timed.then(|| {
            commits.iter().flat_map(|commit| &commit.push.checks).any(|check| check.flaky)
        }),
        queue_entries: queue.entries,
        ejections: queue.ejections,
        ..CheckSummary::default()
    };
    let knows_stages =
        timeline.covers_all(timeline.coverage.reviews.min(timeline.coverage.comments));
    let mut waits = CheckWaits::default();
    if let Some(end) = merged_at.filter(|_| knows_stages)
        && let Some(pieces) =
            after_approval(&history, end, [&queue.times, &not_green(&commits, end)])
    {
        let calendar = rules.terms_of(timeline, participants).calendar;
        let [in_queue, on_checks, on_people] = pieces.each_ref().map(|pieces| {
            let mut total = Span::default();
            pieces.iter().for_each(|piece| total += calendar.span(piece.start, piece.end));
            Some(total)
        });
        summary.in_queue = in_queue.into();
        summary.on_checks = on_checks.filter(|_| is_timed).into();
        summary.on_people = on_people.filter(|_| is_timed).into();
        let idle = pieces[2].iter().filter(|_| is_stacked);
        waits.idle.extend(idle.map(|piece| (piece.start.into(), piece.end.into())));
    }
    let open_head = head.filter(|_| timeline.end().is_none());
    let failing = open_head.iter().flat_map(|head| &head.push.checks);
    let failing = failing.filter(|check| check.conclusion == Conclusion::Failed);
    waits.running_since = open_head.and_then(|head| head.running_since).map(Into::into);
    let failed_at = open_head.and_then(|head| head.failed_at);
    let times = commits.iter().flat_map(|commit| commit.started_at).chain(timeline.ended_at());
    let times = Vec::from_iter(times.chain(queue.times.iter().map(|membership| membership.start)));
    Some(CheckFacts {
        summary,
        waits,
        during: times.iter().copied().min().zip(times.iter().copied().max()),
        failing: BTreeSet::from_iter(failing.map(|check| check.name.clone())).into_iter().collect(),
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
        let checks = checks_of(runs, is_required);
        let required =
            Vec::from_iter(checks.iter().filter(|one| one.check.required != Some(false)));
        let that_are =
            |conclusion| required.iter().filter(move |one| one.check.conclusion == conclusion);
        let failed_at = that_are(Conclusion::Failed).map(|one| one.ended_at).min();
        let started_at = runs.iter().filter_map(|run| run.started_at).min();
        let running_since =
            that_are(Conclusion::Pending).filter_map(|one| one.running_since.or(started_at)).min();
        // Where nothing is required, people still wait for what runs.
        let awaited = if required.is_empty() { checks.iter().collect() } else { required };
        let ends: Option<Vec<Time>> = awaited.iter().map(|one| one.ended_at).collect();
        let settled_at = ends.and_then(|ends| ends.into_iter().max());
        let green_at =
            settled_at.filter(|_| awaited.iter().all(|one| one.check.conclusion.is_green()));
        let push = Push {
            commit: commit.to_owned(),
            started_at: started_at.map(|at| at.timestamp()),
            time_to_green: between(started_at, green_at),
            checks: checks.into_iter().map(|Attempts { check, .. }| check).collect(),
        };
        Self { push, started_at, green_at, settled_at, failed_at, running_since }
    }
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
) -> Option<[Vec<Range<Time>>; 3]> {
    let approved = history.until(end).filter(|(stretch, _)| stretch.stage == Stage::Approved);
    let approved = Vec::from_iter(approved.map(|(stretch, stop)| stretch.start..stop));
    let ranges = lists.into_iter().flatten().chain(&approved);
    let edges =
        Vec::from_iter(BTreeSet::from_iter(ranges.flat_map(|range| [range.start, range.end])));
    let holds = |list: &[Range<Time>], at: Time| {
        list[..list.partition_point(|range| range.start <= at)]
            .last()
            .is_some_and(|range| at < range.end)
    };
    let mut waits: [Vec<Range<Time>>; 3] = Default::default();
    for piece in edges.windows(2).filter(|piece| holds(&approved, piece[0])) {
        let wait = lists.iter().position(|list| holds(list, piece[0])).unwrap_or(2);
        waits[wait].push(piece[0]..piece[1]);
    }
    (!approved.is_empty()).then_some(waits)
}
