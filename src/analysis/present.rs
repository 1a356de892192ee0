//! Whose turn it is now. Labels and the merge queue outrank what the reviews say.

use super::holders::{holders, last_active_at};
use super::merge_queue::stays;
use super::stage_history::is_owners_move;
use super::{Calendar, Participants, Rules, StageHistory, Timeline};
use crate::model::{
    Asked, Association, Blocker, EventKind, Hold, HoldReason, Open, Stage, Standing, Time, Turn,
};

/// `None` once it has ended.
pub(super) fn open(
    timeline: &Timeline,
    (rules, participants): (&Rules, &Participants),
    calendar: &Calendar,
) -> Option<Open> {
    let history =
        timeline.end().is_none().then(|| StageHistory::of_present(timeline, participants))?;
    let (current, queue) = (history.current(), stays(timeline, participants));
    let (turn, is_draft) = (current.turn?, current.stage == Stage::Draft);
    let blocks = |label: &String| {
        rules.blocking_labels.fit(label)
            || (current.stage == Stage::Approved && rules.holding_labels.fit(label))
    };
    let blocked_by = match () {
        () if is_draft => None,
        () if queue.is_queued => Some(Blocker::MergeQueue),
        () => timeline.labels().any(blocks).then_some(Blocker::Label),
    };
    let last_move =
        timeline.events.iter().rfind(|event| is_owners_move(event, timeline, participants));
    let is_unanswered = |since: &Time| last_move.is_none_or(|event| event.at.midpoint() <= *since);
    let standing = |is_outside: bool| {
        let labels = timeline.labels().filter(|label| rules.author_labels.fit(label));
        let labelled = labels.map(|label| labelled_at(timeline, label));
        // Someone outside cannot take a label off, so their next move ends it.
        let labelled = labelled.filter(|at| !is_outside || at.as_ref().is_none_or(is_unanswered));
        let labelled = labelled.map(|at| at.unwrap_or(history.turn_since())).min();
        let ejected = queue.ejected_at.filter(is_unanswered).map(|at| (HoldReason::Ejected, at));
        let handed_back = ejected
            .or(labelled.filter(|_| turn != Turn::Author).map(|at| (HoldReason::Labelled, at)));
        match handed_back.filter(|_| !is_draft && blocked_by.is_none()) {
            Some((reason, since)) => {
                let hold = Hold {
                    who: Asked::Person(timeline.owner_or_author()),
                    reason,
                    since,
                    is_rough: false,
                };
                Standing { waiting_on: Turn::Author, since: since.into(), holders: vec![hold] }
            }
            None => Standing {
                waiting_on: turn,
                since: history.turn_since().into(),
                holders: holders(timeline, &history, participants, is_outside),
            },
        }
    };
    let (usual, header) = (standing(false), &timeline.header);
    let may_be_outside = timeline.is_public
        && timeline.owner() == Some(header.author)
        && header.association.is_some_and(|association| association != Association::Member);
    Some(Open {
        stage: current.stage,
        for_outsider: may_be_outside.then(|| standing(true)).filter(|other| *other != usual),
        standing: usual,
        awaits_merge: turn == Turn::Merge,
        blocked_by,
        last_active_at: last_active_at(timeline, participants).into(),
        counted: history.time_in(Stage::counts, current.start, calendar),
        counting_since: current.stage.counts().then(|| current.start.into()),
        checks: Default::default(),
    })
}

/// When the label was last put on, if the source says.
fn labelled_at(timeline: &Timeline, label: &str) -> Option<Time> {
    let mut additions = timeline.events.iter().filter(|event| event.kind == EventKind::Labeled);
    let last = additions.rfind(|event| event.subject.as_deref() == Some(label))?;
    Some(last.at.midpoint().max(timeline.opened_at()))
}
