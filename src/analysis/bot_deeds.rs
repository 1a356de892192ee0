//! What bots did to a pull request, and what came of it.

use super::activity::{Response, writer};
use super::requests::addressee;
use super::{Participants, Timeline, threads};
use crate::model::{ActorId, Asked, BotDeed, Deed, Event, EventKind, Hints};

/// Its comments say that CI waits, but without naming the command.
const CI_GATE: &str = "copy-pr-bot[bot]";

pub(super) fn deeds(timeline: &Timeline, participants: &Participants) -> Vec<BotDeed> {
    let (mut deeds, events) = (Vec::new(), &timeline.events);
    let done = |bot, event: &Event, deed| BotDeed {
        bot,
        at: event.at.midpoint().max(timeline.opened_at()).into(),
        deed,
    };
    let bot_of = |event: &Event| event.actor.filter(|actor| participants.is_bot(*actor));
    for (place, event) in events.iter().enumerate() {
        let Some(bot) = bot_of(event) else { continue };
        let deed = match event.kind {
            EventKind::Labeled | EventKind::Unlabeled => Deed::ChangedLabel,
            EventKind::ReviewRequested => {
                Deed::Requested { is_answered: is_answered(timeline, place, participants) }
            }
            EventKind::Closed => {
                let was_reopened =
                    events[place..].iter().any(|later| later.kind == EventKind::Reopened);
                if timeline.header.merged.is_some() && !was_reopened {
                    continue;
                }
                Deed::Closed { was_reopened }
            }
            _ => continue,
        };
        deeds.push(done(bot, event, deed));
    }
    let merger = timeline.header.merged_by.filter(|merger| participants.is_bot(*merger));
    if let Some((bot, at)) = merger.zip(timeline.header.merged.and(timeline.ended_at())) {
        deeds.push(BotDeed { bot, at: at.into(), deed: Deed::Merged });
    }
    let holds_ci = |event: &Event| {
        let is_gate = |bot: ActorId| {
            event.hints.contains(Hints::ASKS_FOR_TEST_COMMAND) || participants.login(bot) == CI_GATE
        };
        event.kind == EventKind::Commented && bot_of(event).is_some_and(is_gate)
    };
    if let Some(place) = events.iter().position(holds_ci) {
        let bot = writer(&events[place]);
        let allows =
            |event: &&Event| event.hints.contains(Hints::TEST_COMMAND) && bot_of(event).is_none();
        deeds.push(done(bot, &events[place], Deed::HeldCi));
        deeds.extend(
            events[place..].iter().find(allows).map(|command| done(bot, command, Deed::LetCiRun)),
        );
    }
    deeds.extend(threads::outcomes(timeline, participants));
    deeds
}

/// Whether the person, or a member of the team, responded after the request at this place.
fn is_answered(timeline: &Timeline, place: usize, participants: &Participants) -> bool {
    let asked = addressee(&timeline.events[place]);
    timeline.before_end().iter().skip(place).any(|event| {
        Response::of(event, timeline.owner_or_author(), participants).is_some_and(|response| {
            match &asked {
                Asked::Person(person) => *person == response.person,
                Asked::Team(slug) => {
                    participants.answers_for(slug, response.person, event.at.midpoint())
                }
            }
        })
    })
}
