//! One thing that happened to a pull request or an issue.

use super::hints::leading_mention;
use super::{ActorId, ApprovalPatterns, Association, Hints, Moment, Time, Tone, named_enum};

named_enum! {
    /// The kinds of event that are kept. Sources skip all others.
    EventKind {
        /// `subject` is the commit's hash, `at` its committer date, and `actor` its author if known.
        Committed = "committed",
        ForcePushed = "force_pushed",
        ReadyForReview = "ready_for_review",
        ConvertedToDraft = "converted_to_draft",
        /// Asks `person`, or the team named by `subject` (its slug), or with neither a deleted one.
        ReviewRequested = "review_requested",
        ReviewRequestRemoved = "review_request_removed",
        /// In the conversation; has `id` and `tone`.
        Commented = "commented",
        /// On a line of code; has `id` and, unless it is very old, `review_id`. A reply's `subject`
        /// is the id of its thread's first comment.
        LineCommented = "line_commented",
        /// A submitted review; has `id`, `verdict` and `tone`.
        Reviewed = "reviewed",
        /// Has `review_id` and, where the source says, that review's `verdict`.
        ReviewDismissed = "review_dismissed",
        /// `subject` is the label.
        Labeled = "labeled",
        Unlabeled = "unlabeled",
        /// `subject` is the milestone's title at the time, and `milestone` its number if known.
        Milestoned = "milestoned",
        Demilestoned = "demilestoned",
        /// `person` is the assignee.
        Assigned = "assigned",
        AutoMergeEnabled = "auto_merge_enabled",
        AutoMergeDisabled = "auto_merge_disabled",
        AddedToMergeQueue = "added_to_merge_queue",
        RemovedFromMergeQueue = "removed_from_merge_queue",
        /// For these two, `subject` is the hash of the commit that did it, where the source says.
        Merged = "merged",
        Closed = "closed",
        Reopened = "reopened",
        /// A saved page shows that the actor did something, but not what.
        Unknown = "unknown",
        /// `subject` is the title that it had before.
        Renamed = "renamed",
        /// From a webhook. `subject` is `BEFORE..AFTER`: the hashes of the old and the new head.
        Pushed = "pushed",
        /// `id` is the comment's, in the conversation or on a line of code.
        CommentDeleted = "comment_deleted",
        /// The issue went to another repository.
        Transferred = "transferred",
        /// GitHub no longer has the item.
        Deleted = "deleted",
        /// `person` was the assignee.
        Unassigned = "unassigned",
        /// `subject` is the branch that it went into before, where the source says.
        BaseChanged = "base_changed",
        /// The same, done by the forge because the pull request below it was merged.
        Retargeted = "retargeted",
    }
}

impl EventKind {
    /// Something a person wrote, which GitHub gives an id that all its formats share.
    pub fn is_written(self) -> bool {
        matches!(self, Self::Commented | Self::LineCommented | Self::Reviewed)
    }
}

named_enum! {
    /// What a review said. Of two sightings, the later variant is kept.
    Verdict {
        /// Dismissed since, which hides what it was.
        Dismissed = "dismissed",
        Commented = "commented",
        ChangesRequested = "changes_requested",
        Approved = "approved",
    }
}

/// Sources make `Event<Account>`; the store holds `Event<ActorId>`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Event<A = ActorId> {
    pub kind: EventKind,
    pub at: Moment,
    /// Place among the events that share this one's time. The ingester fills it in from the
    /// order in which the source lists them.
    pub tie: i16,
    /// Whoever wrote something and was then deleted is the ghost, not `None`.
    pub actor: Option<A>,
    /// GitHub's database id, for comments and reviews only.
    pub id: Option<i64>,
    pub review_id: Option<i64>,
    /// `None` on a review means that the source does not say.
    pub verdict: Option<Verdict>,
    pub tone: Tone,
    pub person: Option<A>,
    pub subject: Option<String>,
    pub milestone: Option<i32>,
    /// Of whoever wrote a comment or a review.
    pub association: Option<Association>,
    /// A digest of the login that a comment begins by mentioning.
    pub mention: Option<i64>,
    pub hints: Hints,
    /// A commit's author date. It is not stored here: the ingester moves the earliest to `Code`.
    pub authored_at: Option<Time>,
}

impl<A> Event<A> {
    pub fn new(kind: EventKind, at: Moment, actor: Option<A>) -> Self {
        Self {
            kind,
            at,
            tie: 0,
            actor,
            id: None,
            review_id: None,
            verdict: None,
            tone: Tone::Plain,
            person: None,
            subject: None,
            milestone: None,
            association: None,
            mention: None,
            hints: Hints::empty(),
            authored_at: None,
        }
    }

    /// Keeps the little that analysis needs of a comment's or a review's text.
    pub(crate) fn read_text(&mut self, body: &str, patterns: &ApprovalPatterns) {
        self.hints = Hints::of_text(body);
        self.tone = Tone::with_hints(self.hints, body, patterns);
        self.mention = leading_mention(body).filter(|_| self.kind == EventKind::Commented);
    }

    pub fn map_actors<B>(self, convert: &mut impl FnMut(A) -> B) -> Event<B> {
        Event {
            kind: self.kind,
            at: self.at,
            tie: self.tie,
            actor: self.actor.map(&mut *convert),
            id: self.id,
            review_id: self.review_id,
            verdict: self.verdict,
            tone: self.tone,
            person: self.person.map(&mut *convert),
            subject: self.subject,
            milestone: self.milestone,
            association: self.association,
            mention: self.mention,
            hints: self.hints,
            authored_at: self.authored_at,
        }
    }
}
