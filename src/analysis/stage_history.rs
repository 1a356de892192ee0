//! A pull request's life as stretches, each in one stage and waiting on one party.

use super::activity::{Response, is_command, writer};
use super::pushes::is_owners_commit;
use super::requests::{Request, Requests, addressee};
use super::verdicts::Verdicts;
use super::{Calendar, Participants, Timeline, drafts};
use crate::model::{Event, EventKind, Hints, Moment, Span, Stage, Time, Turn, Verdict};

/// The label by which Prow shows that an `/lgtm` stands.
const LGTM_LABEL: &str = "lgtm";

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Stretch {
    /// It lasts until the next one starts.
    pub start: Time,
    pub stage: Stage,
    /// `None` while it is closed.
    pub turn: Option<Turn>,
    pub begun_by_response: bool,
}

impl Stretch {
    fn is_like(&self, other: &Self) -> bool {
        (self.stage, self.turn) == (other.stage, other.turn)
    }
}

#[derive(Debug, Clone)]
pub(crate) struct StageHistory {
    /// Never empty; the first starts at the opening.
    pub stretches: Vec<Stretch>,
    pub first_review: Option<Moment>,
    pub first_response: Option<Moment>,
    pub(super) requests: Vec<Request>,
    /// As they stood at the end.
    pub(super) verdicts: Verdicts,
}

impl StageHistory {
    pub(crate) fn of(timeline: &Timeline, participants: &Participants) -> Self {
        Self::replay(timeline, participants, Hints::empty())
    }

    /// For whose turn it is now. A response that only agrees leaves the author nothing to answer.
    pub(super) fn of_present(timeline: &Timeline, participants: &Participants) -> Self {
        Self::replay(timeline, participants, Hints::ONLY_AGREES)
    }

    fn replay(timeline: &Timeline, participants: &Participants, needs_no_reply: Hints) -> Self {
        let opened_at = timeline.opened_at();
        let events = timeline.before_end();
        let last_reopening = events.iter().rposition(|event| event.kind == EventKind::Reopened);
        let drafts = drafts::states(timeline);
        let mut state = State {
            timeline,
            participants,
            is_closed: false,
            is_draft: false,
            has_response: false,
            owner_owes_reply: false,
            needs_no_reply,
            required_approvals: timeline.required_approvals,
            approval_changes: timeline.approval_changes(),
            verdicts: Verdicts::default(),
            requests: Requests::new(timeline),
        };
        state.set_draft(drafts[0], timeline.header.opened);
        let mut stretches = vec![state.stretch(opened_at, false)];
        let (mut first_review, mut first_response) = (None, None);
        for (index, event) in events.iter().enumerate() {
            let at =
                if event.at.midpoint() < opened_at { timeline.header.opened } else { event.at };
            state.follow_rules(at.midpoint(), &mut stretches);
            let response = Response::of(event, timeline.owner_or_author(), participants);
            if let Some(response) = response {
                first_response.get_or_insert(event.at);
                if response.is_review {
                    first_review.get_or_insert(event.at);
                }
                state.take_response(response, event, at);
            }
            if event.kind != EventKind::Closed || Some(index) < last_reopening {
                state.take(event, at);
            }
            state.set_draft(drafts[index + 1], at);
            let next = state.stretch(at.midpoint(), response.is_some());
            if stretches.last().is_some_and(|last| !last.is_like(&next)) {
                stretches.push(next);
            }
        }
        state.follow_rules(Time::MAX_UTC, &mut stretches);
        if still_needs_review(timeline) {
            let approved = stretches.iter_mut().rev().take_while(|s| s.stage == Stage::Approved);
            approved.for_each(|stretch| stretch.turn = Some(Turn::Reviewers));
            stretches.dedup_by(|next, last| last.is_like(next));
        }
        let last = stretches[stretches.len() - 1];
        if let Some(since) = timeline.conflict_since().filter(|_| last.turn == Some(Turn::Merge)) {
            let (start, turn) = (since.max(last.start), Some(Turn::Author));
            stretches.push(Stretch { start, turn, begun_by_response: false, ..last });
        }
        let (requests, verdicts) = (state.requests.finish(timeline), state.verdicts);
        Self { stretches, first_review, first_response, requests, verdicts }
    }

    pub(crate) fn current(&self) -> Stretch {
        self.stretches[self.stretches.len() - 1]
    }

    /// Each stretch that began by `end`, with the time at which it stopped.
    pub(crate) fn until(&self, end: Time) -> impl Iterator<Item = (Stretch, Time)> {
        let stops = self.stretches.iter().skip(1).map(move |next| next.start.min(end)).chain([end]);
        self.stretches.iter().copied().zip(stops).filter(move |(stretch, _)| stretch.start <= end)
    }

    /// The time up to `end` in the stages that fit.
    pub(super) fn time_in(
        &self,
        fits: impl Fn(Stage) -> bool,
        end: Time,
        calendar: &Calendar,
    ) -> Span {
        let mut total = Span::default();
        for (stretch, stop) in self.until(end).filter(|(stretch, _)| fits(stretch.stage)) {
            total += calendar.span(stretch.start, stop);
        }
        total
    }

    /// When the turn last changed hands.
    pub(crate) fn turn_since(&self) -> Time {
        let current = self.current();
        let same_turn = self.stretches.iter().rev().take_while(|s| s.turn == current.turn);
        same_turn.last().unwrap_or(&current).start
    }
}

/// GitHub's word has no history, so it holds only for an open pull request with no later review.
fn still_needs_review(timeline: &Timeline) -> bool {
    let Some(required) = timeline.header.review_required.as_ref() else { return false };
    let is_later = |e: &Event| e.kind == EventKind::Reviewed && e.at.earliest > required.at;
    required.value && timeline.end().is_none() && !timeline.events.iter().any(is_later)
}

struct State<'a> {
    timeline: &'a Timeline,
    participants: &'a Participants,
    is_closed: bool,
    is_draft: bool,
    has_response: bool,
    /// A response other than an approval came after the owner's last move.
    owner_owes_reply: bool,
    /// A response with one of these hints does not set `owner_owes_reply`.
    needs_no_reply: Hints,
    required_approvals: u32,
    /// The changes to that number that are still to come.
    approval_changes: &'a [(Time, u32)],
    verdicts: Verdicts,
    requests: Requests,
}

impl State<'_> {
    /// Takes the changes to the number of required approvals up to this time.
    fn follow_rules(&mut self, until: Time, stretches: &mut Vec<Stretch>) {
        let due = self.approval_changes.partition_point(|(at, _)| *at <= until);
        for &(at, count) in self.approval_changes.split_off(..due).unwrap_or_default() {
            self.required_approvals = count;
            let next = self.stretch(at, false);
            if stretches.last().is_some_and(|last| !last.is_like(&next)) {
                stretches.push(next);
            }
        }
    }

    fn set_draft(&mut self, is_draft: bool, at: Moment) {
        if is_draft != self.is_draft {
            self.is_draft = is_draft;
            self.owner_owes_reply &= is_draft;
            self.requests.set_draft(is_draft, at);
        }
    }

    fn take_response(&mut self, response: Response, event: &Event, at: Moment) {
        self.has_response = true;
        self.owner_owes_reply |= response.verdict != Some(Verdict::Approved)
            && !event.hints.intersects(self.needs_no_reply);
        self.requests.respond(response.person, at, self.participants);
        if let Some(verdict) = response.verdict {
            self.verdicts.give(response.person, verdict, event);
        }
    }

    fn take(&mut self, event: &Event, at: Moment) {
        use EventKind::*;
        let Self { timeline, participants, .. } = *self;
        match event.kind {
            Closed => self.is_closed = true,
            Reopened => self.is_closed = false,
            ReviewDismissed => event.review_id.into_iter().for_each(|id| self.verdicts.dismiss(id)),
            Commented | Reviewed if event.hints.contains(Hints::CANCEL_COMMAND) => {
                self.verdicts.cancel_approval(writer(event));
            }
            Unlabeled if removes_lgtm(event, participants) => self.verdicts.end_lgtm_approvals(),
            ReviewRequested => {
                let is_no_reviewer =
                    |person| participants.is_bot(person) || timeline.is_own(person, participants);
                if !event.person.is_some_and(is_no_reviewer) {
                    self.requests.ask(addressee(event), at, event.hints);
                }
            }
            ReviewRequestRemoved => self.requests.withdraw(&addressee(event), at),
            _ => {}
        }
        self.owner_owes_reply &= !is_owners_move(event, timeline, participants);
    }

    /// The turn is the first of these arms that fits.
    fn stretch(&self, start: Time, begun_by_response: bool) -> Stretch {
        let stage = match () {
            () if self.is_closed => Stage::Closed,
            () if self.is_draft => Stage::Draft,
            () if self.verdicts.amount_to_approval(self.required_approvals) => Stage::Approved,
            () if self.has_response => Stage::InReview,
            () => Stage::AwaitingReview,
        };
        let turn = match stage {
            Stage::Closed => None,
            Stage::Draft => Some(Turn::Author),
            _ if self.requests.has_unseen() => Some(Turn::Reviewers),
            Stage::Approved if self.requests.asks_a_team() => Some(Turn::Reviewers),
            Stage::Approved => Some(Turn::Merge),
            _ if self.owner_owes_reply && self.timeline.owner().is_some() => Some(Turn::Author),
            _ => Some(Turn::Reviewers),
        };
        Stretch { start, stage, turn, begun_by_response }
    }
}

fn removes_lgtm(event: &Event, participants: &Participants) -> bool {
    event.actor.is_some_and(|actor| participants.is_bot(actor))
        && event.subject.as_ref().is_some_and(|label| label.eq_ignore_ascii_case(LGTM_LABEL))
}

/// A push, a reply or a request for review, by the owner or by the agent that works for them.
pub(super) fn is_owners_move(
    event: &Event,
    timeline: &Timeline,
    participants: &Participants,
) -> bool {
    use EventKind::*;
    match event.kind {
        Committed => is_owners_commit(event, timeline, participants),
        ForcePushed | ReviewRequested | Reviewed | Commented => {
            !is_command(event)
                && event.actor.is_some_and(|actor| timeline.is_own(actor, participants))
        }
        _ => false,
    }
}
