//! Requests that a source lists as pending, whether or not it has their events.

use chrono::TimeDelta;

use super::Timeline;
use super::requests::addressee;
use crate::model::{Asked, Event, EventKind, Hints, Moment, Time, UNKNOWN_TEAM};

/// The list in a review's webhook may not yet show that review.
const SETTLING: TimeDelta = TimeDelta::seconds(5);

/// Marks the listed requests as still pending, and adds those that have no event.
pub(super) fn add_listed_requests(timeline: &mut Timeline) {
    let Some(list) = timeline.header.requested.clone() else { return };
    let coverage = timeline.coverage;
    let has_requests = coverage.requests >= Some(list.at);
    let has_answers = has_requests && coverage.reviews >= Some(list.at);
    let people = list.value.people.into_iter().map(Asked::Person);
    for asked in people.chain(list.value.teams.into_iter().map(Asked::Team)) {
        let (request, cleared_at) = last_request(&timeline.events, &asked, list.at);
        let is_team = asked.person().is_none();
        match (request, cleared_at) {
            // GitHub keeps a person on the list after a comment, which here is an answer.
            (Some(place), None) if is_team || !has_answers => {
                timeline.events[place].hints |= Hints::STILL_ASKED;
            }
            (Some(_), None) => {}
            (Some(_), Some(_)) if has_requests => {}
            _ if timeline.end().is_some() || asked == Asked::Team(UNKNOWN_TEAM.into()) => {}
            (_, Some(cleared_at)) if cleared_at + SETTLING >= list.at => {}
            (_, cleared_at) => infer_request(timeline, asked, cleared_at),
        }
    }
}

/// The place of the last request to them, and when a later review or withdrawal took them off
/// GitHub's list.
fn last_request(events: &[Event], asked: &Asked, until: Time) -> (Option<usize>, Option<Time>) {
    let (mut request, mut cleared_at) = (None, None);
    for (place, event) in events.iter().enumerate().take_while(|(_, e)| e.at.earliest <= until) {
        match event.kind {
            EventKind::ReviewRequested if addressee(event) == *asked => {
                (request, cleared_at) = (Some(place), None);
            }
            EventKind::ReviewRequestRemoved if addressee(event) == *asked => {
                cleared_at = Some(event.at.midpoint());
            }
            EventKind::Reviewed if event.actor.is_some() && event.actor == asked.person() => {
                cleared_at = Some(event.at.midpoint());
            }
            _ => {}
        }
    }
    (request, cleared_at)
}

/// Most requests are made at the opening, so the earliest possible time is also the likeliest.
fn infer_request(timeline: &mut Timeline, asked: Asked, cleared_at: Option<Time>) {
    let at = cleared_at.unwrap_or(timeline.opened_at());
    let mut request = Event::new(EventKind::ReviewRequested, Moment::exact(at), None);
    request.hints = Hints::STILL_ASKED | Hints::INFERRED;
    match asked {
        Asked::Person(person) => request.person = Some(person),
        Asked::Team(slug) => request.subject = Some(slug),
    }
    let place = timeline.events.partition_point(|event| event.at.midpoint() <= at);
    timeline.events.insert(place, request);
}
