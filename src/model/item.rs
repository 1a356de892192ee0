//! A pull request or an issue: what it is now, and what happened to it.

use serde::{Deserialize, Serialize};

use super::{Account, ActorId, Association, Code, Event, Moment, Time, named_enum};

/// Raise this when the decoders or sync's queries read something new. Sync then reads old pull
/// requests again in the background, and pages say that files need a new import.
pub(crate) const SOURCE_VERSION: i16 = 2;

/// Stands for a requested team that was deleted, or that the token may not see.
pub(crate) const UNKNOWN_TEAM: &str = "unknown team";

named_enum! {
    /// The two share one run of numbers, unless a source uses `own_issue_number`.
    ItemKind { Issue = "issue", Pull = "pull" }
}

/// One copy of an item, whole or partial. Any two copies can be merged.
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
    /// The newest `SOURCE_VERSION` under which its comments were read. The ingester sets it.
    pub source_version: i16,
    pub code: Code,
}

impl<A> Item<A> {
    pub fn new(kind: ItemKind, number: i32) -> Self {
        let coverage = Coverage::default();
        let (events, code) = Default::default();
        Self {
            kind,
            number,
            header: None,
            events,
            coverage,
            patterns: None,
            source_version: 0,
            code,
        }
    }

    pub fn map_actors<B>(self, convert: &mut impl FnMut(A) -> B) -> Item<B> {
        Item {
            kind: self.kind,
            number: self.number,
            header: self.header.map(|header| header.map_actors(convert)),
            events: self.events.into_iter().map(|event| event.map_actors(convert)).collect(),
            coverage: self.coverage,
            patterns: self.patterns,
            source_version: self.source_version,
            code: self.code,
        }
    }
}

impl Item {
    /// Every account that it names, with repeats.
    pub fn actors(&self) -> impl Iterator<Item = ActorId> {
        let in_header = self.header.iter().flat_map(|h| [Some(h.author), h.merged_by]);
        let requested = self.header.iter().flat_map(|h| &h.requested);
        let listed = requested.flat_map(|list| &list.value.people);
        let listed = listed.chain(self.header.iter().flat_map(Header::assigned)).copied();
        in_header
            .chain(self.events.iter().flat_map(|e| [e.actor, e.person]))
            .flatten()
            .chain(listed)
    }

    /// The time of the last thing known to have happened to it.
    pub fn changed_at(&self) -> Option<Time> {
        let in_header = self.header.iter().flat_map(|h| [Some(h.opened), h.closed.value, h.merged]);
        let moments = in_header.flatten().chain(self.events.iter().map(|e| e.at));
        let conflict = self.code.has_conflict.iter().filter(|seen| seen.value).map(|seen| seen.at);
        moments.map(Moment::midpoint).chain(conflict).max()
    }

    /// The time from which a past state follows from today's facts, without a replay. After a pull
    /// request has ended, comments, labels and milestones change none of its own figures.
    pub(crate) fn settled_at(&self) -> Option<Time> {
        use super::EventKind::*;
        let header = self.header.as_ref().filter(|_| self.kind == ItemKind::Pull);
        let end = header.and_then(|header| header.merged.max(header.closed.value));
        let is_undone = |end: &Moment| {
            self.events.iter().any(|e| e.kind == Reopened && e.at.latest >= end.earliest)
        };
        let Some((header, end)) = header.zip(end.filter(|end| !is_undone(end))) else {
            return self.changed_at();
        };
        let is_remark = |kind: super::EventKind| {
            kind.is_written()
                || matches!(kind, Labeled | Unlabeled | Milestoned | Demilestoned | Renamed)
        };
        let others = self.events.iter().filter(|event| !is_remark(event.kind)).map(|e| e.at);
        let ends = [header.opened, end].into_iter().chain(header.closed.value).chain(header.merged);
        others.chain(ends).map(Moment::midpoint).max()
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

/// How a copy came, which decides between two values that were seen at the same time.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Arrival {
    /// From a file or a webhook's payload, which come in any order. The greater value stays.
    Saved,
    /// The forge has just given it, so its value stays. Forges give times in whole seconds, and the
    /// known value may have been read between two changes of one second.
    Download,
}

impl Arrival {
    pub(crate) fn newer<T: Ord>(self, known: Seen<T>, news: Seen<T>) -> Seen<T> {
        if self == Self::Download && known.at == news.at { news } else { known.max(news) }
    }

    pub(crate) fn newer_if_any<T: Ord>(
        self,
        known: Option<Seen<T>>,
        news: Option<Seen<T>>,
    ) -> Option<Seen<T>> {
        match (known, news) {
            (Some(known), Some(news)) => Some(self.newer(known, news)),
            (known, news) => known.or(news),
        }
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
    /// The branch that it comes from.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub head: Option<Seen<String>>,
    /// That branch is in another repository.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub from_fork: Option<bool>,
    /// Of its author.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub association: Option<Association>,
    /// Who is still asked to review it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub requested: Option<Seen<Requested<A>>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub assignees: Option<Seen<Vec<A>>>,
    /// GitHub says that a review is still required.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub review_required: Option<Seen<bool>>,
    /// Set when the newest copy could not say whether it was merged: the time of the last that
    /// could.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub merge_known_until: Option<Time>,
    /// An issue was closed as not planned, or as a duplicate.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub not_planned: Option<Seen<bool>>,
    /// The number of its stack and its position there, from 1, where the forge keeps stacks.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stack: Option<Seen<(i32, i32)>>,
}

/// The people, and the teams by their slugs in lower case, who are asked to review.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Requested<A = ActorId> {
    pub people: Vec<A>,
    pub teams: Vec<String>,
}

impl<A> Requested<A> {
    /// GitHub allows fewer, and analysis goes through them at every response.
    const MOST: usize = 100;

    pub(crate) fn new(
        people: impl IntoIterator<Item = A>,
        teams: impl IntoIterator<Item = impl AsRef<str>>,
    ) -> Self {
        let teams = teams.into_iter().map(|slug| slug.as_ref().to_lowercase());
        Self {
            people: people.into_iter().take(Self::MOST).collect(),
            teams: teams.take(Self::MOST).collect(),
        }
    }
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
            head: None,
            from_fork: None,
            association: None,
            requested: None,
            assignees: None,
            review_required: None,
            merge_known_until: None,
            not_planned: None,
            stack: None,
        }
    }

    pub(crate) fn assigned(&self) -> impl Iterator<Item = &A> {
        self.assignees.iter().flat_map(|seen| &seen.value)
    }

    /// It is closed, and no copy from after the close could say whether it was merged.
    pub(crate) fn lacks_outcome(&self) -> bool {
        let known_and_closed = self.merge_known_until.zip(self.closed.value);
        self.merged.is_none() && known_and_closed.is_some_and(|(known, end)| known < end.earliest)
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
            merged_by: self.merged_by.map(&mut *convert),
            draft: self.draft,
            base: self.base,
            labels: self.labels,
            milestone: self.milestone,
            size: self.size,
            head: self.head,
            from_fork: self.from_fork,
            association: self.association,
            requested: self.requested.map(|Seen { at, value: Requested { people, teams } }| {
                let people = people.into_iter().map(&mut *convert).collect();
                Seen::new(at, Requested { people, teams })
            }),
            assignees: self
                .assignees
                .map(|Seen { at, value }| Seen::new(at, value.into_iter().map(convert).collect())),
            review_required: self.review_required,
            merge_known_until: self.merge_known_until,
            not_planned: self.not_planned,
            stack: self.stack,
        }
    }
}

impl Header<Account> {
    /// Notes who is assigned, if that matters for an item of this kind.
    pub(crate) fn set_assignees(&mut self, people: impl Iterator<Item = Account>) {
        self.assignees = Some(Seen::new(self.updated_at(), people.collect()));
    }

    /// From the reason that the source gives for an issue's close, in any case.
    pub(crate) fn set_close_reason(&mut self, reason: Option<&str>) {
        let is_dropped =
            |reason: &str| ["not_planned", "duplicate"].contains(&&*reason.to_lowercase());
        self.not_planned = reason.map(|reason| Seen::new(self.updated_at(), is_dropped(reason)));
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
