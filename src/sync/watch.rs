//! Watching open pull requests. Neither a check nor a conflict moves a pull request's time of
//! change, so they show only in its pulse.

use std::collections::BTreeMap;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::pass::{LOOK_EVERY, is_due};
use crate::model::{Record, RepoRef, Time};
use crate::sources::forge::{Pulse, Pulsed, conflict_record};
use crate::store::sync::pulls_due::Due;

/// Of a repository's open pull requests, the less recently active ones are watched only hourly.
const MOST_WATCHED: i64 = 100;
/// With no sign of activity, a repository is watched once in this many surveys.
const SURVEYS_APART: u32 = 5;
const SURVEYS_APART_WITH_WEBHOOKS: u32 = 30;
/// Webhooks are relied on for this long after the last one that reported a new check.
const WEBHOOKS_TRUSTED: Duration = Duration::from_hours(1);

/// When one repository was watched. Its JSON form is stored.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Watch {
    pub watched_at: Option<Time>,
    all_watched_at: Option<Time>,
    /// The repository's last push at that time.
    pushed_at: Option<Time>,
    /// After a push, the forge had not yet worked out every conflict.
    is_undecided: bool,
}

/// How closely to watch.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Depth {
    /// Webhooks are bringing the results. Only a new check needs reading, to learn if it is required.
    NewChecks,
    Active,
    /// Every open pull request, including those whose checks were never read.
    Whole,
}

impl Depth {
    pub(super) fn limit(self) -> Option<i64> {
        (self != Self::Whole).then_some(MOST_WATCHED)
    }
}

impl Watch {
    /// How to watch after a push or a new check. `None` if there was neither.
    pub(super) fn prompted(
        &self,
        pushed_at: Option<Time>,
        checks_heard_at: Option<Time>,
    ) -> Option<Depth> {
        if checks_heard_at > Some(self.watched_at?) {
            return Some(Depth::NewChecks);
        }
        (self.is_undecided || pushed_at != self.pushed_at).then_some(Depth::Active)
    }

    /// How to watch because time has passed. `interval` is the time between surveys.
    pub(super) fn routine(
        &self,
        checks_heard_at: Option<Time>,
        interval: Duration,
        has_spare: bool,
    ) -> Option<Depth> {
        if has_spare && is_due(self.all_watched_at, LOOK_EVERY) {
            return Some(Depth::Whole);
        }
        let has_webhooks = !is_due(checks_heard_at, WEBHOOKS_TRUSTED);
        let apart = if has_webhooks { SURVEYS_APART_WITH_WEBHOOKS } else { SURVEYS_APART };
        // Half an interval early, so that a survey that is a moment too soon still counts.
        is_due(self.watched_at, interval * apart - interval / 2).then_some(Depth::Active)
    }

    pub(super) fn note(
        &mut self,
        at: Time,
        depth: Depth,
        pushed_at: Option<Time>,
        found: &Findings,
    ) {
        self.is_undecided = found.is_undecided && pushed_at != self.pushed_at;
        (self.watched_at, self.pushed_at) = (Some(at), pushed_at);
        if depth == Depth::Whole {
            self.all_watched_at = Some(at);
        }
    }
}

/// What the pulses of one repository's pull requests showed.
#[derive(Default)]
pub(super) struct Findings {
    /// The pull requests whose checks need reading.
    pub checks: Vec<i32>,
    /// Conflicts that began or ended.
    pub conflicts: Vec<Record>,
    is_undecided: bool,
}

impl Findings {
    pub(super) fn of<'a>(
        repo: &RepoRef,
        answers: impl Iterator<Item = (&'a Due, Option<Pulsed>)>,
        known: &BTreeMap<i32, Pulse>,
        depth: Depth,
    ) -> Self {
        let mut found = Self::default();
        for (pull, answer) in answers {
            let has_changed = match (known.get(&pull.number), &answer) {
                (None, _) => depth == Depth::Whole,
                // The query for its checks may fare better, and leaves a mark if it does not.
                (Some(_), None) => true,
                (Some(known), Some(new)) if depth == Depth::NewChecks => {
                    !known.has_same_checks(&new.pulse)
                }
                (Some(known), Some(new)) => *known != new.pulse,
            };
            found.checks.extend(has_changed.then_some(pull.number));
            match answer.and_then(|answer| answer.has_conflict) {
                None => found.is_undecided = true,
                Some(has) if has == pull.has_conflict => {}
                Some(has) => found.conflicts.push(conflict_record(repo, pull.number, has)),
            }
        }
        found
    }
}
