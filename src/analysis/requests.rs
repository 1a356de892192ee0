//! Review requests, from being made to how they ended.

use super::activity::Response;
use super::{Calendar, Cast, Timeline};
use crate::model::{ActorId, Asked, Event, EventKind, Moment, Outcome, RequestFact};

/// Stands for a requested team that was deleted, or that the token may not see.
const UNKNOWN_TEAM: &str = "unknown team";

pub fn requests(timeline: &Timeline, cast: &Cast, calendar: &Calendar) -> Vec<RequestFact> {
    let author = timeline.header.author;
    let mut book = Book { open: Vec::new(), ended: Vec::new(), calendar };
    let mut is_draft = timeline.opened_as_draft;
    for event in timeline.before_end() {
        let at = if event.at.midpoint() < timeline.opened_at() {
            timeline.header.opened
        } else {
            event.at
        };
        match event.kind {
            EventKind::ConvertedToDraft => is_draft = true,
            EventKind::ReadyForReview => {
                is_draft = false;
                book.open.iter_mut().for_each(|(_, start)| *start = start.or(Some(at)));
            }
            EventKind::ReviewRequested => {
                let asked = asked_by(event);
                let is_bot = event.person.is_some_and(|person| cast.is_bot(person));
                if !is_bot && book.open.iter().all(|(open, _)| *open != asked) {
                    book.open.push((asked, (!is_draft).then_some(at)));
                }
            }
            EventKind::ReviewRequestRemoved => {
                let asked = asked_by(event);
                book.end(|open| *open == asked, Outcome::Withdrawn, at);
            }
            _ => {
                if let Some(response) = Response::of(event, author, cast) {
                    book.end(|open| answers(response.person, open, cast), Outcome::Answered, at);
                }
            }
        }
    }
    let outcome = if !timeline.covers_all(timeline.coverage.reviews) {
        Outcome::Unknown
    } else if timeline.end().is_some() {
        Outcome::Unanswered
    } else {
        Outcome::Pending
    };
    book.end(|_| true, outcome, timeline.header.opened);
    book.ended
}

struct Book<'a> {
    /// A request made of a draft has no start until the draft is ready.
    open: Vec<(Asked, Option<Moment>)>,
    ended: Vec<RequestFact>,
    calendar: &'a Calendar,
}

impl Book<'_> {
    fn end(&mut self, which: impl Fn(&Asked) -> bool, outcome: Outcome, at: Moment) {
        for (asked, start) in self.open.extract_if(.., |(asked, _)| which(asked)) {
            let Some(start) = start else { continue };
            let slack = (start.width() + at.width()) / 2;
            let (start, at) = (start.midpoint(), at.midpoint());
            let response = (outcome == Outcome::Answered).then(|| self.calendar.span(start, at));
            let previous_at = self.ended.iter().rfind(|r| r.asked == asked).map(|r| r.at);
            self.ended.push(RequestFact {
                asked,
                at: start,
                previous_at,
                outcome,
                response,
                slack,
            });
        }
    }
}

fn asked_by(event: &Event) -> Asked {
    match event.person {
        Some(person) => Asked::Person(person),
        None => Asked::Team(event.subject.as_deref().unwrap_or(UNKNOWN_TEAM).to_lowercase()),
    }
}

fn answers(person: ActorId, asked: &Asked, cast: &Cast) -> bool {
    match asked {
        Asked::Person(asked) => *asked == person,
        Asked::Team(slug) => cast.teams.get(slug).is_none_or(|members| members.contains(&person)),
    }
}
