//! Joins copies of one item. The result does not depend on their order or on repeats, except that
//! a download replaces what is no newer than itself.

use std::collections::{BTreeSet, HashMap};

use crate::model::{
    ActorId, Arrival, Coverage, Event, EventKind, Header, Item, Moment, SOURCE_VERSION, Tone,
};

/// Prepares a copy as a source gave it, keeping its order where the times cannot.
pub(crate) fn intake(mut item: Item) -> Item {
    item.source_version = SOURCE_VERSION;
    let mut listed = HashMap::with_capacity(item.events.len());
    for event in &mut item.events {
        let earlier: &mut i16 = listed.entry(event.at.midpoint()).or_default();
        event.tie = event.tie.max(*earlier);
        *earlier = earlier.saturating_add(1);
        item.code.note_authored(event.authored_at.take().filter(|at| *at < event.at.earliest));
    }
    if let Some(labels) = item.header.as_mut().and_then(|header| header.labels.as_mut()) {
        sort_and_dedup(&mut labels.value);
    }
    tidy(item)
}

pub(crate) fn merge(mut known: Item, news: Item, arrival: Arrival) -> Item {
    if news.patterns.is_some() && news.patterns != known.patterns {
        let matched = known.events.iter_mut().filter(|event| event.tone == Tone::PatternApproval);
        matched.for_each(|event| event.tone = Tone::Plain);
        known.patterns = news.patterns;
    }
    // A copy without the comments leaves them as an older version read them.
    if known.coverage.comments.is_none() || news.coverage.comments.is_some() {
        known.source_version = known.source_version.max(news.source_version);
    }
    known.kind = known.kind.max(news.kind);
    known.header = match (known.header, news.header) {
        (Some(a), Some(b)) => Some(merge_headers(a, b, arrival)),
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
    known.code.absorb(news.code, arrival);
    tidy(known)
}

/// Each type's order puts the newer, more precise or better known value last.
fn merge_headers(a: Header, b: Header, arrival: Arrival) -> Header {
    let knew_until = |copy: &Header| copy.merge_known_until.unwrap_or(copy.updated_at());
    let merge_known_until = Some(knew_until(&a).max(knew_until(&b)))
        .filter(|until| *until < a.updated_at().max(b.updated_at()));
    Header {
        author: a.author.max(b.author),
        opened: a.opened.max(b.opened),
        title: arrival.newer(a.title, b.title),
        closed: arrival.newer(a.closed, b.closed),
        merged: a.merged.max(b.merged),
        merged_by: a.merged_by.max(b.merged_by),
        draft: arrival.newer_if_any(a.draft, b.draft),
        base: arrival.newer_if_any(a.base, b.base),
        labels: arrival.newer_if_any(a.labels, b.labels),
        milestone: arrival.newer_if_any(a.milestone, b.milestone),
        size: arrival.newer_if_any(a.size, b.size),
        head: arrival.newer_if_any(a.head, b.head),
        from_fork: a.from_fork.max(b.from_fork),
        association: a.association.max(b.association),
        requested: arrival.newer_if_any(a.requested, b.requested),
        assignees: arrival.newer_if_any(a.assignees, b.assignees),
        review_required: arrival.newer_if_any(a.review_required, b.review_required),
        merge_known_until,
        not_planned: arrival.newer_if_any(a.not_planned, b.not_planned),
        stack: arrival.newer_if_any(a.stack, b.stack),
    }
}

/// Makes one event of each set of sightings, and puts them in order.
pub(crate) fn tidy(mut item: Item) -> Item {
    if let Some(list) = item.header.as_mut().and_then(|header| header.requested.as_mut()) {
        sort_and_dedup(&mut list.value.people);
        sort_and_dedup(&mut list.value.teams);
    }
    let mut events = join_by_time(join_by_key(std::mem::take(&mut item.events)));
    // What a saved page only guessed at gives way to a timeline that lists it all exactly. So does
    // a guess that may lie on either side of that timeline's end: a close that came later cannot
    // be told from a change of title that came earlier, and a false close would stay for good.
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
        let place = |e: &Event| (e.at.midpoint(), e.tie, e.kind, e.id, e.at, e.person, e.actor);
        place(a)
            .cmp(&place(b))
            .then_with(|| (&a.subject, a.review_id).cmp(&(&b.subject, b.review_id)))
    });
    Item { events, ..item }
}

fn sort_and_dedup<T: Ord>(values: &mut Vec<T>) {
    values.sort();
    values.dedup();
}

/// What every source calls this event, if it says: a comment's or review's id, a commit's hash.
fn key(event: &Event) -> Option<(Option<i64>, Option<&str>)> {
    let has_hash = matches!(event.kind, EventKind::Committed | EventKind::Pushed);
    let hash = event.subject.as_deref().filter(|_| has_hash);
    (event.id.is_some() || hash.is_some()).then_some((event.id, hash))
}

/// What two sightings must share to be taken for one by their times.
fn likeness(event: &Event) -> (EventKind, Option<&str>, Option<ActorId>, Option<ActorId>) {
    let is_hash =
        matches!(event.kind, EventKind::Committed | EventKind::Merged | EventKind::Closed);
    let subject = event.subject.as_deref().filter(|_| !is_hash);
    let told_by_actor = event.kind.is_written() || event.kind == EventKind::Unknown;
    (event.kind, subject, event.person, event.actor.filter(|_| told_by_actor))
}

fn join_by_key(mut sightings: Vec<Event>) -> Vec<Event> {
    sightings.sort_by(|a, b| (a.kind, key(b), b.at, b.actor).cmp(&(b.kind, key(a), a.at, a.actor)));
    sightings.dedup_by(|other, event| {
        let is_same = event.kind == other.kind && key(event).is_some() && key(event) == key(other);
        if is_same {
            absorb(event, other);
        }
        is_same
    });
    sightings
}

/// Joins each sighting that has no key to a like event whose time holds its own or lies within it.
fn join_by_time(mut sightings: Vec<Event>) -> Vec<Event> {
    // Stable, so those with a key still come first, and then the more precise.
    sightings.sort_by(|a, b| likeness(a).cmp(&likeness(b)));
    let mut events: Vec<Event> = Vec::with_capacity(sightings.len());
    let mut alike = Moments::default();
    for mut sighting in sightings {
        if events.last().is_some_and(|last| likeness(last) != likeness(&sighting)) {
            alike = Moments::default();
        }
        let is_same = |&index: &usize| {
            let Event { at, review_id, .. } = events[index];
            (at.contains(sighting.at) || sighting.at.contains(at))
                && review_id.zip(sighting.review_id).is_none_or(|(a, b)| a == b)
        };
        let twin = match key(&sighting) {
            Some(_) => None,
            None => alike.near(sighting.at).filter(is_same).max(),
        };
        match twin {
            Some(index) => absorb(&mut events[index], &mut sighting),
            None => {
                alike.insert(sighting.at, events.len());
                events.push(sighting);
            }
        }
    }
    events
}

/// A request to a team has no name if the token may not see teams, or the team was deleted since.
fn drop_nameless_twins(events: &mut Vec<Event>) {
    for kind in [EventKind::ReviewRequested, EventKind::ReviewRequestRemoved] {
        let to_teams = events.iter().filter(|e| e.kind == kind && e.subject.is_some());
        let to_teams = Vec::from_iter(to_teams.map(|event| event.at));
        let mut moments = Moments::default();
        to_teams.iter().enumerate().for_each(|(index, &at)| moments.insert(at, index));
        events.retain(|event| {
            event.kind != kind
                || event.person.is_some()
                || event.subject.is_some()
                || !moments.near(event.at).any(|index| to_teams[index].contains(event.at))
        });
    }
}

/// Finds places in a list by their moments, so that no event is compared with every other.
#[derive(Default)]
struct Moments {
    by_start: BTreeSet<(i64, usize)>,
    widest: i64,
}

impl Moments {
    fn insert(&mut self, at: Moment, index: usize) {
        self.by_start.insert((at.earliest.timestamp(), index));
        self.widest = self.widest.max(at.width());
    }

    /// All that overlap `at`, and perhaps some that end before it.
    fn near(&self, at: Moment) -> impl Iterator<Item = usize> {
        let from = self.by_start.range((at.earliest.timestamp() - self.widest, 0)..);
        from.take_while(move |(start, _)| *start <= at.latest.timestamp()).map(|(_, index)| *index)
    }
}

fn absorb(event: &mut Event, other: &mut Event) {
    (event.at, event.tie) = (event.at, event.tie).max((other.at, other.tie));
    event.actor = event.actor.max(other.actor);
    event.id = event.id.max(other.id);
    event.review_id = event.review_id.max(other.review_id);
    event.verdict = event.verdict.max(other.verdict);
    event.tone = event.tone.max(other.tone);
    event.subject = event.subject.take().max(other.subject.take());
    event.milestone = event.milestone.max(other.milestone);
    event.association = event.association.max(other.association);
    event.mention = event.mention.max(other.mention);
    event.hints |= other.hints;
}
