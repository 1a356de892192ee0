//! Who ended a pull request, looking past the bots that only did what they were told.

use chrono::TimeDelta;

use super::{Participants, Timeline};
use crate::model::{ActorId, Ending, Event, EventKind, Hints, PullState};

/// A bot that closes later than this after a command had another reason.
const OBEYS_WITHIN: TimeDelta = TimeDelta::hours(1);

/// The person who merged it, or who last told a bot or a queue to.
pub(super) fn merger(timeline: &Timeline, participants: &Participants) -> Option<ActorId> {
    timeline.header.merged?;
    let is_person = |actor: &ActorId| !participants.is_bot(*actor);
    let last_to = |fits: &dyn Fn(&Event) -> bool| {
        timeline
            .before_end()
            .iter()
            .rev()
            .filter(|event| fits(event))
            .find_map(|event| event.actor.filter(is_person))
    };
    let orders_it = |event: &Event| {
        matches!(event.kind, EventKind::AddedToMergeQueue | EventKind::AutoMergeEnabled)
            || (event.kind.is_written() && event.hints.contains(Hints::MERGE_COMMAND))
    };
    // Prow merges by itself once `/approve` and `/lgtm` are both there.
    let completes_it =
        |event: &Event| event.hints.intersects(Hints::APPROVE_COMMAND | Hints::LGTM_COMMAND);
    let by_hand = timeline.header.merged_by.filter(is_person);
    by_hand.or_else(|| last_to(&orders_it)).or_else(|| last_to(&completes_it))
}

pub(super) fn ending(timeline: &Timeline, participants: &Participants) -> Ending {
    match timeline.state() {
        PullState::Open => Ending::Open,
        PullState::Merged => Ending::Merged,
        PullState::Closed => match closer(timeline, participants) {
            // All deleted accounts look alike.
            None | Some(ActorId::GHOST) => Ending::Unknown,
            Some(closer) if !timeline.is_own(closer, participants) => {
                match participants.is_bot(closer) {
                    true => Ending::Expired,
                    false => Ending::Declined,
                }
            }
            Some(_) if timeline.owner().is_none() => Ending::Superseded,
            Some(_) => Ending::Withdrawn,
        },
    }
}

fn closer(timeline: &Timeline, participants: &Participants) -> Option<ActorId> {
    let close = timeline.last_toggle().filter(|event| event.kind == EventKind::Closed)?;
    let commands = timeline.events.iter().filter(|event| {
        event.kind.is_written()
            && event.hints.contains(Hints::CLOSE_COMMAND)
            && (TimeDelta::zero()..=OBEYS_WITHIN)
                .contains(&(close.at.midpoint() - event.at.midpoint()))
    });
    let commander =
        commands.filter_map(|command| command.actor).rfind(|actor| !participants.is_bot(*actor));
    commander
        .filter(|_| close.actor.is_some_and(|actor| participants.is_bot(actor)))
        .or(close.actor)
}
