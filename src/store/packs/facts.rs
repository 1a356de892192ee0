//! What a report needs of each fact, in a few bytes. Times are seconds since 1970.
//!
//! The bytes are stored and depend on the order of the fields, so any change here needs a higher
//! `ANALYSIS_VERSION`. The test in `layout.rs` fails until it has one.

use serde::{Deserialize, Serialize};

use crate::model::{ActorId, Bots, Clock, PullState};

#[derive(Debug, Clone, Copy)]
pub enum Fact<'a> {
    Opening(&'a Opening),
    Merge(&'a Merge<'a>),
    Review(&'a Review),
    Comment(&'a Comment),
    Request(&'a Request<'a>),
}

impl Fact<'_> {
    pub fn at(self) -> i64 {
        match self {
            Self::Opening(Opening { at, .. }) | Self::Merge(Merge { at, .. }) => *at,
            Self::Review(Review { when, .. })
            | Self::Comment(Comment { when, .. })
            | Self::Request(Request { when, .. }) => when.at,
        }
    }

    /// The number of its pull request.
    pub(crate) fn number(self) -> i32 {
        match self {
            Self::Opening(Opening { number, .. })
            | Self::Merge(Merge { number, .. })
            | Self::Review(Review { number, .. })
            | Self::Comment(Comment { number, .. })
            | Self::Request(Request { number, .. }) => *number,
        }
    }
}

/// One value for each clock.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Clocks<T> {
    pub calendar: T,
    pub business: T,
}

impl<T> Clocks<T> {
    pub fn each(mut on: impl FnMut(Clock) -> T) -> Self {
        Self { calendar: on(Clock::Calendar), business: on(Clock::Business) }
    }

    pub fn on(&self, clock: Clock) -> &T {
        match clock {
            Clock::Calendar => &self.calendar,
            Clock::Business => &self.business,
        }
    }
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Opening {
    pub at: i64,
    #[serde(with = "actor_id")]
    pub author: ActorId,
    pub author_is_bot: bool,
    pub state: PullState,
    /// `None` while it is open.
    pub lifetime: Option<Clocks<i32>>,
    /// The owner of a coding agent's pull request.
    pub assignee: Option<ActorId>,
    pub number: i32,
    pub slack: i32,
    pub response: FirstResponse,
    pub lines: Option<i32>,
}

/// Whether a person responded to a pull request, and how long it waited.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub enum FirstResponse {
    /// The source lacks reviews or comments.
    Unknown,
    After(Clocks<i32>),
    /// Nobody has. It had waited this long at `since`, and still waits if that is set.
    None {
        waited: Clocks<i32>,
        since: Option<i64>,
    },
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Merge<'a> {
    pub at: i64,
    pub number: i32,
    #[serde(with = "actor_id")]
    pub author: ActorId,
    pub author_is_bot: bool,
    pub reviewed: Option<bool>,
    pub responded: Option<bool>,
    pub bot_reviewed: bool,
    pub drafts_known: bool,
    pub verdicts_known: bool,
    pub slack: i32,
    pub lines: Option<i32>,
    pub rounds: Option<i32>,
    pub base: Option<&'a str>,
    /// Joined by line breaks, which no label holds.
    pub labels: &'a str,
    pub times: Clocks<MergeTimes>,
    /// The owner of a coding agent's pull request.
    pub assignee: Option<ActorId>,
    /// People's reviews and comments.
    pub responses: Option<i32>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct MergeTimes {
    pub open_to_merge: i32,
    pub draft: i32,
    pub closed: i32,
    pub first_review: Option<i32>,
    pub first_response: Option<i32>,
    /// `None` where the source lacks reviews or comments.
    pub review: Option<ReviewTimes>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct ReviewTimes {
    pub awaiting_review: i32,
    pub approved: i32,
    pub on_reviewers: i32,
    pub on_author: i32,
    pub re_reviews: Vec<i32>,
}

impl MergeTimes {
    pub fn time_to_merge(&self) -> i32 {
        self.open_to_merge - self.draft - self.closed
    }

    pub(crate) fn on_merge(&self) -> Option<i32> {
        let review = self.review.as_ref()?;
        Some(self.time_to_merge() - review.on_reviewers - review.on_author)
    }

    /// In the order of `Stage::ALL`.
    pub fn stages(&self) -> Option<[i32; 5]> {
        let &ReviewTimes { awaiting_review, approved, .. } = self.review.as_ref()?;
        let in_review = self.time_to_merge() - awaiting_review - approved;
        Some([self.draft, awaiting_review, in_review, approved, self.closed])
    }
}

/// When someone reviewed, commented or was asked.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct EventTime {
    pub at: i64,
    /// Since the last such on that pull request, which makes distinct counts plain counts.
    pub(super) gap: Option<i64>,
}

impl EventTime {
    pub fn is_first_ever(self) -> bool {
        self.gap.is_none()
    }

    pub fn is_first_since(self, start: i64) -> bool {
        self.gap.is_none_or(|gap| self.at - gap < start)
    }
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Review {
    pub when: EventTime,
    #[serde(with = "actor_id")]
    pub actor: ActorId,
    pub is_bot: bool,
    #[serde(with = "actor_id")]
    pub author: ActorId,
    pub author_is_bot: bool,
    pub number: i32,
    pub lines: Option<i32>,
    /// The owner of a coding agent's pull request.
    pub assignee: Option<ActorId>,
    /// It is a passer-by's approval.
    pub is_discounted: bool,
}

macro_rules! of_a_pull_request {
    ($($fact:ty),+) => {$(
        impl $fact {
            /// A bot's pull request without an owner stays under that bot.
            pub fn owner_or_author(&self) -> ActorId {
                self.assignee.unwrap_or(self.author)
            }

            pub fn passes(&self, bots: Bots) -> bool {
                bots.admits_pull(self.author_is_bot, !self.author_is_bot || self.assignee.is_some())
            }
        }
    )+};
}
of_a_pull_request!(Opening, Merge<'_>, Review);

#[derive(Debug, Serialize, Deserialize)]
pub struct Comment {
    pub when: EventTime,
    #[serde(with = "actor_id")]
    pub actor: ActorId,
    pub is_bot: bool,
    pub is_by_author: bool,
    /// Written sooner after the opening than a person could read the change.
    pub is_instant: bool,
    pub number: i32,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Request<'a> {
    pub when: EventTime,
    #[serde(borrow)]
    pub to: Addressee<'a>,
    pub is_unanswered: bool,
    pub response: Option<Clocks<i32>>,
    pub slack: i32,
    pub number: i32,
}

#[derive(Debug, Serialize, Deserialize)]
pub enum Addressee<'a> {
    Person(#[serde(with = "actor_id")] ActorId),
    Team(&'a str),
}

/// Eight plain bytes: hashed ids would take ten as a varint, and longer to read.
mod actor_id {
    use serde::{Deserialize, Deserializer, Serialize, Serializer};

    use crate::model::ActorId;

    pub fn serialize<S: Serializer>(id: &ActorId, to: S) -> Result<S::Ok, S::Error> {
        id.0.to_le_bytes().serialize(to)
    }

    #[inline]
    pub fn deserialize<'de, D: Deserializer<'de>>(from: D) -> Result<ActorId, D::Error> {
        Ok(ActorId(i64::from_le_bytes(Deserialize::deserialize(from)?)))
    }
}

impl Merge<'_> {
    /// In seconds since 1970.
    pub(crate) fn opened_at(&self) -> i64 {
        self.at - i64::from(self.times.calendar.open_to_merge)
    }
}

/// The name that a release gave it.
pub use EventTime as Occasion;
