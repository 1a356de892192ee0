//! Joins copies of one item. The result does not depend on their order or on repeats.

use std::cmp::Reverse;
use std::collections::HashMap;

use crate::model::{Coverage, Event, EventKind, Header, Item, Tone};

/// Prepares a copy as a source gave it, keeping its order where the times cannot.
pub fn intake(mut item: Item) -> Item {
    let mut listed = HashMap::with_capacity(item.events.len());
    for event in &mut item.events {
        let earlier: &mut i16 = listed.entry(event.at.midpoint()).or_default();
        event.tie = event.tie.max(*earlier);
        *earlier = earlier.saturating_add(1);
    }
    if let Some(labels) = item.header.as_mut().and_then(|header| header.labels.as_mut()) {
        labels.value.sort();
        labels.value.dedup();
    }
    tidy(item)
}

pub fn merge(mut known: Item, news: Item) -> Item {
    if news.patterns.is_some() && news.patterns != known.patterns {
        let matched = known.events.iter_mut().filter(|event| event.tone == Tone::PatternApproval);
        matched.for_each(|event| event.tone = Tone::Plain);
        known.patterns = news.patterns;
    }
    known.kind = known.kind.max(news.kind);
    known.header = match (known.header, news.header) {
        (Some(a), Some(b)) => Some(merge_headers(a, b)),
        (a, b) => a.or(b),
    };
    let (a, b) = (known.coverage, news.coverage);
    known.coverage = Coverage {
        reviews: a.reviews.max(b.reviews),
        comments: a.comments.max(b.comments),
        requests: a.requests.max(b.requests),
        states: a.states.max(b.states),
    };
    known.events.extend(news.events);
    tidy(known)
}

/// Each type's order puts the newer, more precise or better known value last.
fn merge_headers(a: Header, b: Header) -> Header {
    Header {
        author: a.author.max(b.author),
        opened: a.opened.max(b.opened),
        title: a.title.max(b.title),
        closed: a.closed.max(b.closed),
        merged: a.merged.max(b.merged),
        merged_by: a.merged_by.max(b.merged_by),
        draft: a.draft.max(b.draft),
        base: a.base.max(b.base),
        labels: a.labels.max(b.labels),
        milestone: a.milestone.max(b.milestone),
        size: a.size.max(b.size),
    }
}

/// Makes one event of each set of sightings, and puts them in order.
pub fn tidy(mut item: Item) -> Item {
    let mut sightings = std::mem::take(&mut item.events);
    sightings.sort_by_key(|event| (event.kind, Reverse((event.id, event.at, event.actor))));
    let mut events: Vec<Event> = Vec::with_capacity(sightings.len());
    for sighting in sightings {
        let mut of_its_kind = events.iter_mut().rev().take_while(|e| e.kind == sighting.kind);
        match of_its_kind.find(|event| is_same(event, &sighting)) {
            Some(event) => absorb(event, sighting),
            None => events.push(sighting),
        }
    }
    // What a saved page only guessed at gives way to a timeline that lists it all exactly.
    events.retain(|event| {
        event.at.is_exact()
            || event.kind.is_written()
            || event.kind == EventKind::Committed
            || item.coverage.states < Some(event.at.earliest)
    });
    // Only a guess has a milestone's number, and it may be gone before its exact twin arrives.
    events.iter_mut().filter(|event| event.at.is_exact()).for_each(|event| event.milestone = None);
    drop_nameless_twins(&mut events);
    events.sort_by(|a, b| {
        let key = |e: &Event| (e.at.midpoint(), e.tie, e.kind, e.id, e.at, e.person, e.actor);
        key(a).cmp(&key(b)).then_with(|| (&a.subject, a.review_id).cmp(&(&b.subject, b.review_id)))
    });
    Item { events, ..item }
}

/// A request to a team has no name if the token may not see teams, or the team was deleted since.
fn drop_nameless_twins(events: &mut Vec<Event>) {
    use EventKind::{ReviewRequestRemoved, ReviewRequested};
    let requests =
        events.iter().filter(|e| matches!(e.kind, ReviewRequested | ReviewRequestRemoved));
    let to_teams = Vec::from_iter(requests.filter(|e| e.subject.is_some()).map(|e| (e.kind, e.at)));
    events.retain(|event| {
        event.person.is_some()
            || event.subject.is_some()
            || !to_teams.iter().any(|&(kind, at)| kind == event.kind && at.contains(event.at))
    });
}

fn is_same(a: &Event, b: &Event) -> bool {
    if a.id.is_some() && b.id.is_some() {
        return a.id == b.id;
    }
    if a.kind == EventKind::Committed && a.subject.is_some() && b.subject.is_some() {
        return a.subject == b.subject;
    }
    let told_by_actor = a.kind.is_written() || a.kind == EventKind::Unknown;
    (a.at.contains(b.at) || b.at.contains(a.at))
        && (a.subject == b.subject || a.kind == EventKind::Committed)
        && a.person == b.person
        && (a.actor == b.actor || !told_by_actor)
        && a.review_id.zip(b.review_id).is_none_or(|(a, b)| a == b)
}

fn absorb(event: &mut Event, other: Event) {
    (event.at, event.tie) = (event.at, event.tie).max((other.at, other.tie));
    event.actor = event.actor.max(other.actor);
    event.id = event.id.max(other.id);
    event.review_id = event.review_id.max(other.review_id);
    event.verdict = event.verdict.max(other.verdict);
    event.tone = event.tone.max(other.tone);
    event.subject = event.subject.take().max(other.subject);
    event.milestone = event.milestone.max(other.milestone);
}
