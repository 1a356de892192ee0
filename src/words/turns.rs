//! Whom an open pull request waits on, and why.

use super::{SOMEONE, duration, list, wait};
use crate::model::{Blocker, Clock, HoldReason, Time, Turn};
use crate::reports::pulls::Pull;
use crate::reports::queue::{NamedHold, Waiting};

fn name(hold: &NamedHold) -> String {
    match (&hold.team, &hold.login) {
        (Some(Some(team)), _) => format!("team {team}"),
        (Some(None), _) => "a team".to_owned(),
        (None, Some(Some(login))) => format!("{login}{}", if hold.away { " (away)" } else { "" }),
        (None, _) => SOMEONE.to_owned(),
    }
}

fn listed(names: impl Iterator<Item = String>) -> String {
    Some(list(&Vec::from_iter(names), "and"))
        .filter(|text| !text.is_empty())
        .unwrap_or("nobody".to_owned())
}

/// "bo, cy and team core".
pub(crate) fn names(holders: &[NamedHold]) -> String {
    listed(holders.iter().map(name))
}

/// The same, beside a wait that began at `since`. Whoever came to hold it at another time has their own
/// wait after their name: "bo and cy (for 29 min)".
pub(crate) fn holders(holders: &[NamedHold], since: Time, clock: Clock) -> String {
    listed(holders.iter().map(|hold| match is_later(hold, since) {
        false => name(hold),
        true => format!("{} (for {})", name(hold), duration(hold.waited as f64, clock)),
    }))
}

/// Whether the holder's own wait began later by enough to read differently: a minute, and a twentieth of it.
pub(crate) fn is_later(hold: &NamedHold, since: Time) -> bool {
    (hold.since - since).num_seconds().abs() >= (hold.waited / 20).max(60)
}

/// The side that it waits on, and not the people.
pub(crate) fn whose_turn(turn: Turn) -> &'static str {
    match turn {
        Turn::Reviewers => "on reviewers",
        Turn::Author => "on its author",
        Turn::Merge => "on a merge",
    }
}

/// The turn that took most of a finished pull request's time, with its seconds.
pub(crate) fn longest_turn(pull: &Pull) -> Option<(i32, Turn)> {
    let times = &pull.stage_times;
    let turns = [
        (times.on_reviewers, Turn::Reviewers),
        (times.on_author, Turn::Author),
        (times.on_merge, Turn::Merge),
    ];
    turns.into_iter().filter_map(|(seconds, turn)| Some((seconds?, turn))).max()
}

/// Why a pull request is where it is.
pub(crate) fn why(
    holders: &[NamedHold],
    blocked_by: Option<Blocker>,
    turn: Option<Turn>,
) -> &'static str {
    match (blocked_by, holders.first(), turn) {
        (Some(Blocker::Checks), ..) => "its checks are running",
        (Some(Blocker::MergeQueue), ..) => "it is in the merge queue",
        (Some(Blocker::Parent), ..) => "the one below it in its stack is open",
        (Some(Blocker::Label), ..) => "a label blocks it",
        (None, Some(hold), _) => reason(hold.reason),
        (None, None, Some(Turn::Merge)) => "approved, and needs someone to merge",
        (None, None, _) => "needs a reviewer",
    }
}

pub(crate) fn reason(reason: HoldReason) -> &'static str {
    match reason {
        HoldReason::Requested => "asked to review",
        HoldReason::Assigned => "assigned to review",
        HoldReason::ReviewedBefore => "reviewed it before",
        HoldReason::Draft => "still a draft",
        HoldReason::ChangesRequested => "changes requested",
        HoldReason::Commented => "comments to answer",
        HoldReason::Approved => "approved, to merge",
        HoldReason::Conflict => "approved, but has a conflict",
        HoldReason::FailedCheck => "approved, but a check failed",
        HoldReason::Ejected => "ejected from the merge queue",
        HoldReason::Labelled => "a label hands it to the author",
    }
}

/// The same, said to the holder.
pub(crate) fn reason_to_holder(why: HoldReason) -> &'static str {
    match why {
        HoldReason::Requested => "you were asked to review",
        HoldReason::Assigned => "it is assigned to you",
        HoldReason::ReviewedBefore => "it has changed since your review",
        HoldReason::Approved => "approved and ready to merge",
        other => reason(other),
    }
}

/// How long a row of the queue has waited.
pub(crate) fn waited(row: &Waiting, clock: Clock) -> String {
    let text = wait(Some(row.waited), &row.pull, clock);
    if row.since_is_rough { format!("up to {text}") } else { text }
}
