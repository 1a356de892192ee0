//! A pull request or an issue: what it is now, and what happened to it.

use serde::{Deserialize, Serialize};

use super::{ActorId, Event, Moment, Time, named_enum};

named_enum! {
    /// Pull requests and issues share one run of numbers in a repository.
    ItemKind { Issue = "issue", Pull = "pull" }
}

/// One copy of an item, whole or partial. Any two copies can be merged, in any order.
#[derive(Debug, Clone, PartialEq)]
pub struct Item<A = ActorId> {
    pub kind: ItemKind,
    pub number: i32,
    /// `None` for loose events, such as a file of reviews. They count once a header arrives.
    pub header: Option<Header<A>>,
    pub events: Vec<Event<A>>,
    pub coverage: Coverage,
    /// The fingerprint of the approval patterns that bodies were read under, if any were read.
    pub patterns: Option<i64>,
}

impl<A> Item<A> {
    pub fn new(kind: ItemKind, number: i32) -> Self {
        let coverage = Coverage::default();
        Self { kind, number, header: None, events: Vec::new(), coverage, patterns: None }
    }

    pub fn map_actors<B>(self, convert: &mut impl FnMut(A) -> B) -> Item<B> {
        Item {
            kind: self.kind,
            number: self.number,
            header: self.header.map(|header| header.map_actors(convert)),
            events: self.events.into_iter().map(|event| event.map_actors(convert)).collect(),
            coverage: self.coverage,
            patterns: self.patterns,
        }
    }
}

impl Item {
    /// Every account that it names, with repeats.
    pub fn actors(&self) -> impl Iterator<Item = ActorId> {
        let in_header = self.header.iter().flat_map(|h| [Some(h.author), h.merged_by]);
        in_header.chain(self.events.iter().flat_map(|e| [e.actor, e.person])).flatten()
    }

    /// The time of the last thing known to have happened to it.
    pub fn changed_at(&self) -> Option<Time> {
        let in_header = self.header.iter().flat_map(|h| [Some(h.opened), h.closed.value, h.merged]);
        in_header.flatten().chain(self.events.iter().map(|e| e.at)).map(Moment::midpoint).max()
    }
}

/// A value that can change, with the item's `updated_at` in the copy that showed it.
/// The greater of two is the newer.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Seen<T> {
    pub at: Time,
    pub value: T,
}

impl<T> Seen<T> {
    pub fn new(at: Time, value: T) -> Self {
        Self { at, value }
    }
}

/// An item's own fields. An outer `None` means that the source does not say.
/// Its JSON form is stored, so fields may be added but not renamed.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Header<A = ActorId> {
    pub author: A,
    pub opened: Moment,
    pub title: Seen<String>,
    /// When it was last closed, or `None` while it is open. A merge closes it too.
    pub closed: Seen<Option<Moment>>,
    /// GitHub's own word. A merge bot's landing is worked out later, from the settings.
    pub merged: Option<Moment>,
    pub merged_by: Option<A>,
    pub draft: Option<Seen<bool>>,
    pub base: Option<Seen<String>>,
    pub labels: Option<Seen<Vec<String>>>,
    /// The milestone's number.
    pub milestone: Option<Seen<Option<i32>>>,
    pub size: Option<Seen<Size>>,
}

impl<A> Header<A> {
    /// An open item of which nothing else is known.
    pub fn new(author: A, opened: Moment, title: &str, updated_at: Time) -> Self {
        Self {
            author,
            opened,
            title: Seen::new(updated_at, title.trim().to_owned()),
            closed: Seen::new(updated_at, None),
            merged: None,
            merged_by: None,
            draft: None,
            base: None,
            labels: None,
            milestone: None,
            size: None,
        }
    }

    pub fn updated_at(&self) -> Time {
        self.closed.at
    }

    pub fn map_actors<B>(self, convert: &mut impl FnMut(A) -> B) -> Header<B> {
        Header {
            author: convert(self.author),
            opened: self.opened,
            title: self.title,
            closed: self.closed,
            merged: self.merged,
            merged_by: self.merged_by.map(convert),
            draft: self.draft,
            base: self.base,
            labels: self.labels,
            milestone: self.milestone,
            size: self.size,
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Size {
    pub additions: i32,
    pub deletions: i32,
}

/// For each sort of event, the time up to which every one of them is listed. Figures that
/// need more than is covered show no data.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Coverage {
    pub reviews: Option<Time>,
    pub comments: Option<Time>,
    pub requests: Option<Time>,
    /// Drafts, closes, reopenings, labels and milestones, each with its exact time.
    pub states: Option<Time>,
}

impl Coverage {
    /// A whole timeline. `through` is the item's `updated_at`, or its last event if later.
    pub fn whole(through: Time) -> Self {
        let through = Some(through);
        Self { reviews: through, comments: through, requests: through, states: through }
    }
}
