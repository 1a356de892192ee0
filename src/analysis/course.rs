//! A pull request's life as stretches, each in one stage and waiting on one party.

use super::activity::Response;
use super::{Cast, Timeline};
use crate::model::{ActorId, Event, EventKind, Moment, Stage, Time, Tone, Turn, Verdict};

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Stretch {
    /// It lasts until the next one starts.
    pub start: Time,
    pub stage: Stage,
    /// `None` while it is closed.
    pub turn: Option<Turn>,
    pub begun_by_response: bool,
}

#[derive(Debug, Clone)]
pub struct Course {
    /// Never empty; the first starts at the opening.
    pub stretches: Vec<Stretch>,
    pub first_review: Option<Moment>,
    pub first_response: Option<Moment>,
}

impl Course {
    pub fn of(timeline: &Timeline, cast: &Cast) -> Self {
        let author = timeline.header.author;
        let opened_at = timeline.opened_at();
        let events = timeline.before_end();
        let last_reopening = events.iter().rposition(|event| event.kind == EventKind::Reopened);
        let mut state = State {
            author,
            author_is_bot: cast.is_bot(author),
            is_closed: false,
            is_draft: timeline.opened_as_draft,
            has_response: false,
            author_owes_reply: false,
            verdicts: Vec::new(),
        };
        let mut course = Self {
            stretches: vec![state.stretch(opened_at, false)],
            first_review: None,
            first_response: None,
        };
        for (index, event) in events.iter().enumerate() {
            let response = Response::of(event, author, cast);
            if let Some(response) = response {
                course.first_response.get_or_insert(event.at);
                if response.is_review {
                    course.first_review.get_or_insert(event.at);
                }
                state.take_response(response, event.id);
            } else if event.kind != EventKind::Closed || Some(index) < last_reopening {
                state.take(event);
            }
            let next = state.stretch(event.at.midpoint().max(opened_at), response.is_some());
            let last = course.current();
            if (last.stage, last.turn) != (next.stage, next.turn) {
                course.stretches.push(next);
            }
        }
        course
    }

    pub fn current(&self) -> Stretch {
        self.stretches[self.stretches.len() - 1]
    }

    /// Each stretch that began by `end`, with the time at which it stopped.
    pub fn until(&self, end: Time) -> impl Iterator<Item = (Stretch, Time)> {
        let stops = self.stretches.iter().skip(1).map(move |next| next.start.min(end)).chain([end]);
        self.stretches.iter().copied().zip(stops).filter(move |(stretch, _)| stretch.start <= end)
    }

    /// When the turn last changed hands.
    pub fn turn_since(&self) -> Time {
        let current = self.current();
        let same_turn = self.stretches.iter().rev().take_while(|s| s.turn == current.turn);
        same_turn.last().unwrap_or(&current).start
    }
}

struct State {
    author: ActorId,
    author_is_bot: bool,
    is_closed: bool,
    is_draft: bool,
    has_response: bool,
    author_owes_reply: bool,
    verdicts: Vec<StandingVerdict>,
}

struct StandingVerdict {
    person: ActorId,
    review_id: Option<i64>,
    verdict: Verdict,
}

impl State {
    fn take_response(&mut self, response: Response, review_id: Option<i64>) {
        self.has_response = true;
        // A bot cannot hold the turn, so its pull requests stay with their reviewers.
        self.author_owes_reply = !self.author_is_bot;
        if let Some(verdict) = response.verdict {
            self.verdicts.retain(|standing| standing.person != response.person);
            self.verdicts.push(StandingVerdict { person: response.person, review_id, verdict });
        }
    }

    fn take(&mut self, event: &Event) {
        use EventKind::*;
        match event.kind {
            Closed => self.is_closed = true,
            Reopened => self.is_closed = false,
            ConvertedToDraft => self.is_draft = true,
            ReadyForReview => (self.is_draft, self.author_owes_reply) = (false, false),
            ReviewDismissed if event.review_id.is_some() => {
                self.verdicts.retain(|standing| standing.review_id != event.review_id);
            }
            // Sources seldom say whose a commit is, so one with no account is the author's.
            Committed if event.actor.is_none() => self.author_owes_reply = false,
            Committed | ForcePushed | ReviewRequested | Reviewed | Commented
                if event.actor == Some(self.author) && event.tone != Tone::Command =>
            {
                self.author_owes_reply = false;
            }
            _ => {}
        }
    }

    fn stretch(&self, start: Time, begun_by_response: bool) -> Stretch {
        let is_approved = !self.verdicts.is_empty()
            && self.verdicts.iter().all(|standing| standing.verdict == Verdict::Approved);
        let (stage, turn) = if self.is_closed {
            (Stage::Closed, None)
        } else if self.is_draft {
            (Stage::Draft, Some(Turn::Author))
        } else if is_approved {
            (Stage::Approved, Some(Turn::Merge))
        } else {
            let stage = if self.has_response { Stage::InReview } else { Stage::AwaitingReview };
            (stage, Some(if self.author_owes_reply { Turn::Author } else { Turn::Reviewers }))
        };
        Stretch { start, stage, turn, begun_by_response }
    }
}
