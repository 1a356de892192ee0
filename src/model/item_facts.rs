//! An item's facts in the compact form that is stored, and that snapshots hold in memory.
//!
//! The stored bytes depend on the order of the fields, so any change here needs a higher
//! `FACTS_VERSION`. A test beside `store::facts` fails until it has one.

use serde::{Deserialize, Serialize};

use super::dimensions::Stored;
use super::{
    ActorId, ApprovalWord, Asked, BotDeed, Bots, CheckFacts, CheckSummary, Clock, Deed, Ending,
    HeadChecks, Measure, MilestoneMembership, Open, Outcome, PullState, Push, Span, Stage, Time,
};

/// A time in whole seconds since 1970. Sources give no time after 2100.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct Second(u32);

impl Second {
    pub(crate) fn get(self) -> i64 {
        self.0.into()
    }

    pub(crate) fn time(self) -> Time {
        Time::from_timestamp(self.get(), 0).unwrap_or_default()
    }
}

impl From<Time> for Second {
    fn from(time: Time) -> Self {
        Self(u32::try_from(time.timestamp().max(0)).unwrap_or(u32::MAX))
    }
}

/// An `Option<i32>` in half the memory.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(from = "Option<i32>", into = "Option<i32>")]
pub(crate) struct Maybe(i32);

impl Maybe {
    pub(crate) fn get(self) -> Option<i32> {
        Some(self.0).filter(|value| *value != i32::MIN)
    }
}

impl Default for Maybe {
    fn default() -> Self {
        None.into()
    }
}

impl From<Option<i32>> for Maybe {
    fn from(value: Option<i32>) -> Self {
        Self(value.unwrap_or(i32::MIN))
    }
}

impl From<Maybe> for Option<i32> {
    fn from(value: Maybe) -> Self {
        value.get()
    }
}

/// A duration in 32 bits, which hold 68 years.
pub(crate) fn short_seconds(duration: i64) -> i32 {
    i32::try_from(duration).unwrap_or(i32::MAX)
}

/// One value for each clock.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Clocks<T> {
    calendar: T,
    business: T,
}

impl<T> Clocks<T> {
    pub(crate) fn each(mut on: impl FnMut(Clock) -> T) -> Self {
        Self { calendar: on(Clock::Calendar), business: on(Clock::Business) }
    }

    pub(crate) fn on(&self, clock: Clock) -> &T {
        match clock {
            Clock::Calendar => &self.calendar,
            Clock::Business => &self.business,
        }
    }
}

impl From<Option<Span>> for Clocks<Maybe> {
    fn from(span: Option<Span>) -> Self {
        Self::each(|clock| span.map(|span| short_seconds(span.on(clock))).into())
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct ItemFacts {
    pub row: Row,
    pub title: String,
    pub reviews: Vec<Act>,
    pub comments: Vec<Act>,
    pub requests: Vec<Request>,
    pub bot_deeds: Vec<BotDeed>,
    /// The rounds after the first that ended in a response.
    pub re_reviews: Vec<Clocks<i32>>,
    pub stays: Vec<Stay>,
    /// The hashes of its title and its commits, by which a revert or a backport may name it.
    pub marks: Vec<i64>,
    /// Its values of the stored dimensions, in order. `None` means that the source cannot tell.
    pub values: Vec<(Stored, Option<String>)>,
}

/// What each item has one of. An issue has only a number, an author and its first three times.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Row {
    pub number: i32,
    pub opened_at: Second,
    /// After this, only remarks, labels and milestone moves happened. `as_of` replays the item's
    /// events for any earlier moment.
    pub settled_at: Second,
    /// The last time in any of its facts.
    pub changed_at: Second,
    /// The merge, or the close that was never undone. It is zero until then.
    pub ended_at: Second,
    /// When it was first ready for review. It is zero until then.
    pub ready_at: Second,
    /// The date of its first commit, or its opening if that is earlier.
    pub begun_at: Second,
    /// The keys of the commits that may have landed it, the likelier first. Zero stands for none.
    pub landed_by: [u64; 2],
    /// `None` for an issue.
    pub ending: Option<Ending>,
    pub state: Option<PullState>,
    pub author: ActorId,
    pub author_is_bot: bool,
    /// A bot's pull request that no person owns stays under that bot.
    pub owner_or_author: ActorId,
    pub has_owner: bool,
    /// The person who merged it, or told a bot to. It is the ghost unless that is known.
    pub merger: ActorId,
    /// Whether GitHub calls the owner a member.
    pub is_member: Option<bool>,
    /// How far a duration may be off, because a source gave only days or minutes.
    pub slack: i32,
    pub lines: Maybe,
    pub rounds: Maybe,
    /// People's reviews and comments before its end, where the source has them all.
    pub responses: Maybe,
    /// The owner's reviews of their agent's work, which are no reviews in any other figure.
    pub owner_reviews: u16,
    /// By a person, and before its end.
    pub reviewed: Option<bool>,
    pub responded: Option<bool>,
    /// Nobody has responded, and the source would show it if anyone had.
    pub is_unanswered: bool,
    pub bot_reviewed: bool,
    pub drafts_known: bool,
    pub verdicts_known: bool,
    pub requests_known: bool,
    pub has_conflict: bool,
    pub is_revert: bool,
    /// Another pull request may go into its branch, which is neither a fork's nor long-lived.
    pub can_be_parent: bool,
    /// It is closed, and was not delivered. `None` where the source gives no reason for the close.
    pub is_dropped: Option<bool>,
    /// It had no approval that counts, but a reviewer wrote this word.
    pub uncounted_approval: Option<ApprovalWord>,
    pub times: Clocks<Times>,
    pub rare: Option<Box<Rare>>,
    /// They are stored apart, since they change far more often.
    #[serde(skip)]
    pub checks: Option<Box<Checked>>,
}

/// Seconds. The first responses are known while it is open too, and the rest once it has ended.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Times {
    pub first_review: Maybe,
    pub first_response: Maybe,
    pub lifetime: Maybe,
    pub draft: Maybe,
    pub closed: Maybe,
    pub awaiting_review: Maybe,
    pub approved: Maybe,
    pub on_reviewers: Maybe,
    pub on_author: Maybe,
    pub longest_re_review: Maybe,
    /// The longest stretch of each turn, in the order of `Turn::ALL`. An open one's present stretch is left out.
    pub longest_turns: [Maybe; 3],
}

/// What few items have, and so takes no room in the others' rows.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Rare {
    pub open: Option<Box<Open>>,
    /// Each branch that it has gone into and that may be another pull request's, in order.
    pub bases: Vec<Base>,
    /// Its stack's number and its position there, where the forge keeps stacks.
    pub stack: Option<(i32, i32)>,
    /// From its checks: when it was approved, and nothing but a parent or a person held it.
    #[serde(skip)]
    pub idle: Vec<(Second, Second)>,
    /// The marks that a revert or a backport names. A negative one is a number.
    pub targets: Vec<i64>,
    /// Of an open issue in a milestone.
    pub assignees: Vec<ActorId>,
    /// Each label that was added (`true`) or removed after the item settled.
    pub late_labels: Vec<(Second, String, bool)>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Base {
    /// `None` where the source says only that the forge moved it off a merged branch.
    pub branch: Option<String>,
    /// When it was moved to another.
    pub until: Option<Second>,
}

#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Checked {
    pub summary: CheckSummary,
    /// The first and the last moment that concern its checks, the merge queue or its merge.
    pub during: Option<(Second, Second)>,
    /// Only a replay keeps them. Real pull requests have hundreds of checks, so others are read when needed.
    pub pushes: Option<Box<[Push]>>,
}

/// When someone reviewed, commented or was asked.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(crate) struct When {
    pub at: Second,
    /// When they last did so on that pull request, or zero. It makes distinct counts plain counts.
    pub previous: Second,
}

impl When {
    pub(crate) fn is_first_ever(self) -> bool {
        self.previous == Second::default()
    }

    pub(crate) fn is_first_since(self, start: i64) -> bool {
        self.is_first_ever() || self.previous.get() < start
    }
}

/// A review, or a comment in the conversation.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(crate) struct Act {
    pub actor: ActorId,
    pub when: When,
    pub is_bot: bool,
    /// It is a passer-by's review.
    pub is_passer_by: bool,
    /// It is a passer-by's approval, which counts as load and for nothing else.
    pub is_discounted: bool,
    /// It is a comment written sooner after the opening than a person could read the change.
    pub is_instant: bool,
    /// It is a comment that only tells a bot what to do.
    pub is_command: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Request {
    pub asked: Asked,
    pub when: When,
    pub outcome: Outcome,
    pub response: Clocks<Maybe>,
    /// How far `response` may be off.
    pub slack: i32,
    /// The source gave no time for it, so its time is the earliest that it can be.
    pub is_inferred: bool,
    /// Nobody asked them, but they hold the pull request as its assignee. It counts only as pending.
    pub is_assignment: bool,
}

/// A [`MilestoneMembership`] in less memory.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Stay {
    pub milestone: Maybe,
    pub title: Option<Box<str>>,
    pub joined_title: Option<Box<str>>,
    pub joined_at: Second,
    pub left_at: Option<Second>,
    pub toggles: Box<[Second]>,
}

impl Stay {
    pub(crate) fn is_closed(&self) -> bool {
        self.toggles.len() % 2 == 1
    }

    pub(crate) fn membership(&self) -> MilestoneMembership {
        MilestoneMembership {
            milestone: self.milestone.get(),
            title: self.title.as_deref().map(Into::into),
            joined_title: self.joined_title.as_deref().map(Into::into),
            joined_at: self.joined_at.time(),
            left_at: self.left_at.map(Second::time),
            toggles: self.toggles.iter().map(|toggle| toggle.time()).collect(),
        }
    }
}

impl Row {
    pub(crate) fn is_pull(&self) -> bool {
        self.state.is_some()
    }

    pub(crate) fn is_merged(&self) -> bool {
        self.state == Some(PullState::Merged)
    }

    pub(crate) fn open(&self) -> Option<&Open> {
        self.rare.as_ref()?.open.as_deref()
    }

    pub(crate) fn may_be_stacked(&self) -> bool {
        self.rare.as_ref().is_some_and(|rare| !rare.bases.is_empty() || rare.stack.is_some())
    }

    pub(crate) fn end(&self) -> Option<Second> {
        matches!(self.state, Some(PullState::Merged | PullState::Closed)).then_some(self.ended_at)
    }

    pub(crate) fn owner(&self) -> Option<ActorId> {
        self.has_owner.then_some(self.owner_or_author)
    }

    /// The author, and for a coding agent's pull request its owner too.
    pub(crate) fn authors(&self) -> impl Iterator<Item = ActorId> + use<> {
        std::iter::once(self.author).chain(self.owner().filter(|owner| *owner != self.author))
    }

    pub(crate) fn passes(&self, bots: Bots) -> bool {
        bots.admits_pull(self.author_is_bot, self.has_owner)
    }

    /// The time that counts towards its time to merge, once it has ended.
    pub(crate) fn time_ready(&self, clock: Clock) -> Option<i32> {
        let times = self.times.on(clock);
        Some(times.lifetime.get()? - times.draft.get()? - times.closed.get()?)
    }

    /// When it was first ready for review.
    pub(crate) fn became_ready(&self) -> Option<Second> {
        Some(self.ready_at).filter(|at| *at != Second::default())
    }

    /// In seconds. Every list, figure and metric takes its durations from here.
    #[inline]
    pub(crate) fn measure(&self, measure: Measure, clock: Clock) -> Option<i32> {
        let times = self.times.on(clock);
        let ready = || self.time_ready(clock);
        match measure {
            Measure::TimeToMerge => ready().filter(|_| self.is_merged()),
            Measure::OpenToMerge => times.lifetime.get().filter(|_| self.is_merged()),
            Measure::FirstReview => times.first_review.get(),
            Measure::FirstResponse => times.first_response.get(),
            Measure::Draft => times.draft.get(),
            Measure::AwaitingReview => times.awaiting_review.get(),
            Measure::InReview => {
                Some(ready()? - times.awaiting_review.get()? - times.approved.get()?)
            }
            Measure::Approved => times.approved.get(),
            Measure::Closed => times.closed.get(),
            Measure::OnReviewers => times.on_reviewers.get(),
            Measure::OnAuthor => times.on_author.get(),
            Measure::OnMerge => Some(ready()? - times.on_reviewers.get()? - times.on_author.get()?),
            Measure::ReReview => times.longest_re_review.get(),
        }
    }

    /// In the order of [`Stage::ALL`]. `None` where the source lacks reviews or comments.
    #[inline]
    pub(crate) fn stages(&self, clock: Clock) -> Option<[i32; 5]> {
        let of = |stage: Stage| self.measure(stage.into(), clock);
        let counted = [of(Stage::AwaitingReview)?, of(Stage::InReview)?, of(Stage::Approved)?];
        Some([of(Stage::Draft)?, counted[0], counted[1], counted[2], of(Stage::Closed)?])
    }

    /// It was closed within an hour, before anyone responded. Most such are spam or mistakes.
    pub(crate) fn was_turned_away(&self) -> bool {
        self.is_unanswered
            && self.state == Some(PullState::Closed)
            && self.ended_at.get() - self.opened_at.get() <= 3600
    }

    /// For a merge rate: whether it was merged, once it has ended. One that a bot replaced with a
    /// newer one does not count.
    pub(crate) fn counts_as_merged(&self) -> Option<bool> {
        self.end().filter(|_| self.ending != Some(Ending::Superseded)).map(|_| self.is_merged())
    }

    pub(crate) fn add_checks(&mut self, checks: CheckFacts, keeps_pushes: bool) {
        let CheckFacts { summary, waits, pushes, during, failing, blocked_since } = checks;
        if let Some(rare) = &mut self.rare {
            rare.idle = waits.idle;
            if let Some(open) = &mut rare.open {
                open.checks = HeadChecks {
                    failing,
                    failed_since: blocked_since,
                    running_since: waits.running_since,
                };
            }
        }
        let during = during.map(|(first, last)| (first.into(), last.into()));
        self.changed_at = self.changed_at.max(during.unwrap_or_default().0);
        let pushes = keeps_pushes.then(|| pushes.into());
        self.checks = Some(Box::new(Checked { summary, during, pushes }));
    }
}

impl ItemFacts {
    /// The account that the forge names as having merged it, which may be a bot.
    pub(crate) fn merged_by(&self) -> Option<ActorId> {
        let by_bot = self.bot_deeds.iter().find(|done| done.deed == Deed::Merged);
        self.row.is_merged().then(|| by_bot.map_or(self.row.merger, |done| done.bot))
    }

    /// Takes out what came after a moment at which the item had already settled.
    pub(crate) fn undo_after(&mut self, moment: Second) {
        self.reviews.retain(|review| review.when.at <= moment);
        self.comments.retain(|comment| comment.when.at <= moment);
        self.requests.retain(|request| request.when.at <= moment);
        self.bot_deeds.retain(|done| done.at <= moment);
        self.stays.retain(|stay| stay.joined_at <= moment);
        for stay in &mut self.stays {
            stay.left_at.take_if(|left| *left > moment);
        }
        self.row.checks.take_if(|checks| checks.during.is_some_and(|(first, _)| first > moment));
        let changes = self.row.rare.iter().flat_map(|rare| &rare.late_labels).rev();
        for (_, label, was_added) in changes.filter(|(at, ..)| *at > moment) {
            let value = (Stored::Label, Some(label.clone()));
            self.values.retain(|other| *other != value);
            self.values.extend((!was_added).then_some(value));
        }
        self.values.sort();
    }
}
