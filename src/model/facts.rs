//! What analysis derives from one item's events.

use std::ops::{AddAssign, Sub};

use serde::{Deserialize, Serialize};

use super::{ActorId, ApprovalWord, Clocks, Open, Time, named_enum};

named_enum! {
    /// Which hours count: all, or only the working hours of the settings.
    Clock { Calendar = "calendar", Business = "business" }
}

named_enum! {
    /// `closed` means closed without a merge.
    PullState { Open = "open", Merged = "merged", Closed = "closed" }
}

named_enum! {
    /// What became of a pull request. A close without a merge goes by who last closed it.
    Ending {
        Open = "open",
        Merged = "merged",
        /// It has no owner, and the bot that opened it closed it.
        Superseded = "superseded",
        /// Its author or owner closed it.
        Withdrawn = "withdrawn",
        /// Another person did.
        Declined = "declined",
        /// Another bot did.
        Expired = "expired",
        Unknown = "unknown",
    }
}

named_enum! {
    /// Where a pull request stands between opening and merge.
    Stage {
        Draft = "draft",
        AwaitingReview = "awaiting_review",
        InReview = "in_review",
        Approved = "approved",
        Closed = "closed",
    }
}

impl Stage {
    pub fn label(self) -> &'static str {
        match self {
            Self::Draft => "Draft",
            Self::AwaitingReview => "Awaiting review",
            Self::InReview => "In review",
            Self::Approved => "Approved",
            Self::Closed => "Closed",
        }
    }

    /// Whether time in this stage counts towards time to merge.
    pub fn counts(self) -> bool {
        !matches!(self, Self::Draft | Self::Closed)
    }
}

named_enum! {
    /// How a review request ended.
    Outcome {
        Answered = "answered",
        Withdrawn = "withdrawn",
        Unanswered = "unanswered",
        Pending = "pending",
        /// The source lacks the reviews or comments that would tell.
        Unknown = "unknown",
    }
}

/// A duration in seconds, on both clocks.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Span {
    pub calendar: i64,
    pub business: i64,
}

impl Span {
    pub(crate) fn on(self, clock: Clock) -> i64 {
        match clock {
            Clock::Calendar => self.calendar,
            Clock::Business => self.business,
        }
    }
}

impl AddAssign for Span {
    fn add_assign(&mut self, other: Self) {
        self.calendar += other.calendar;
        self.business += other.business;
    }
}

impl Sub for Span {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self { calendar: self.calendar - other.calendar, business: self.business - other.business }
    }
}

/// Everything derived from one item. An issue has only `stays`.
#[derive(Debug, Clone)]
pub(crate) struct Facts {
    pub author: ActorId,
    pub author_is_bot: bool,
    /// The author if that is a person, else the first person assigned to a coding agent's.
    pub owner: Option<ActorId>,
    pub pull: Option<PullFacts>,
    pub reviews: Vec<ReviewFact>,
    pub comments: Vec<CommentFact>,
    pub requests: Vec<RequestFact>,
    pub stays: Vec<MilestoneMembership>,
}

/// [`super::Row`] says what its fields of the same names mean.
#[derive(Debug, Clone)]
pub(crate) struct PullFacts {
    pub state: PullState,
    pub opened_at: Time,
    pub ended_at: Option<Time>,
    pub slack: i64,
    pub lines: Option<i32>,
    pub lifetime: Option<Span>,
    pub draft: Option<Span>,
    pub closed: Option<Span>,
    /// `None` while it is open, and where the source lacks reviews or comments.
    pub review_time: Option<ReviewTime>,
    pub first_review: Option<Span>,
    pub first_response: Option<Span>,
    pub reviewed: Option<bool>,
    pub responded: Option<bool>,
    pub bot_reviewed: bool,
    pub drafts_known: bool,
    /// The source says of each review whether it approved.
    pub verdicts_known: bool,
    pub requests_known: bool,
    /// When it was first ready for review.
    pub ready_at: Option<Time>,
    pub open: Option<Open>,
    /// It had no approval that counts, but a reviewer wrote this word.
    pub uncounted_approval: Option<ApprovalWord>,
    /// It had the approvals that it needs when it ended.
    pub was_approved: bool,
    /// People's reviews and comments before its end, where the source has them all.
    pub responses: Option<i32>,
    /// The longest stretch of each turn, in the order of `Turn::ALL`.
    pub longest_turns: Clocks<[Option<i64>; 3]>,
}

/// How the time outside `draft` and `closed` was spent.
#[derive(Debug, Clone, Default)]
pub(crate) struct ReviewTime {
    pub awaiting_review: Span,
    pub in_review: Span,
    pub approved: Span,
    pub on_reviewers: Span,
    pub on_author: Span,
    pub rounds: i32,
    /// The rounds after the first that ended in a response.
    pub re_reviews: Vec<Span>,
}

#[derive(Debug, Clone)]
pub(crate) struct ReviewFact {
    pub actor: ActorId,
    pub is_bot: bool,
    pub at: Time,
    pub previous_at: Option<Time>,
    pub is_passer_by: bool,
    /// It is a passer-by's approval, which counts as load and for nothing else.
    pub is_discounted: bool,
}

#[derive(Debug, Clone)]
pub(crate) struct CommentFact {
    pub actor: ActorId,
    pub is_bot: bool,
    pub at: Time,
    pub previous_at: Option<Time>,
    pub is_instant: bool,
    pub is_command: bool,
}

/// Who was asked to review.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub(crate) enum Asked {
    Person(ActorId),
    Team(String),
}

impl Asked {
    pub(crate) fn person(&self) -> Option<ActorId> {
        match self {
            Self::Person(person) => Some(*person),
            Self::Team(_) => None,
        }
    }
}

#[derive(Debug, Clone)]
pub(crate) struct RequestFact {
    pub asked: Asked,
    pub at: Time,
    pub previous_at: Option<Time>,
    pub outcome: Outcome,
    pub response: Option<Span>,
    /// How far `response` may be off.
    pub slack: i64,
    /// The source gave no time for it, so `at` is the earliest that it can be.
    pub is_inferred: bool,
}

/// One stay of an item in a milestone.
#[derive(Debug, Clone)]
pub(crate) struct MilestoneMembership {
    pub milestone: Option<i32>,
    pub title: Option<String>,
    /// The title under which the item joined, if it left under another.
    pub joined_title: Option<String>,
    pub joined_at: Time,
    pub left_at: Option<Time>,
    /// When the item was closed, reopened, closed again, and so on. Those that say nothing about
    /// this stay are left out, except for the last close.
    pub toggles: Vec<Time>,
}

impl MilestoneMembership {
    pub(crate) fn is_member_at(&self, time: Time) -> bool {
        self.joined_at <= time && self.left_at.is_none_or(|left| time < left)
    }

    /// The close that was never undone.
    pub(crate) fn closed_at(&self) -> Option<Time> {
        self.toggles.last().copied().filter(|_| self.toggles.len() % 2 == 1)
    }

    pub(crate) fn is_closed_at(&self, time: Time) -> bool {
        self.toggles.partition_point(|toggle| *toggle <= time) % 2 == 1
    }
}

/// Whether a duration that may be off by `uncertainty` seconds should be shown with "≈".
pub(crate) fn is_rough(seconds: i64, uncertainty: i64) -> bool {
    uncertainty > 60 && uncertainty * 10 > seconds
}
