//! Review requests, from being made to how they ended.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use super::{Participants, Rules, Timeline};
use crate::model::{
    ActorId, Asked, Event, Hints, Moment, Outcome, RequestFact, Time, UNKNOWN_TEAM,
};

/// A request that began at some time.
#[derive(Debug, Clone)]
pub(super) struct Request {
    pub asked: Asked,
    pub start: Moment,
    pub outcome: Outcome,
    answered_at: Option<Moment>,
    pub is_inferred: bool,
}

/// The requests of one pull request, as its events are replayed.
#[derive(Default)]
pub(super) struct Requests {
    open: BTreeMap<Asked, Open>,
    /// The open requests to teams, which each response is tried against.
    teams: BTreeSet<String>,
    ended: Vec<Request>,
    /// Goes up with each change, to order those that share a second.
    step: usize,
    last_response: usize,
    /// How many open requests were made, or made again, after the last response.
    unseen: usize,
    last_ready: Option<(usize, Moment)>,
    draft_since: Option<(usize, Moment)>,
    /// When the source listed who is still asked.
    listed_at: Option<Time>,
}

struct Open {
    made: (usize, Moment),
    last_made: usize,
    hints: Hints,
}

impl Requests {
    pub(super) fn new(timeline: &Timeline) -> Self {
        let listed_at = timeline.header.requested.as_ref().map(|list| list.at);
        Self { listed_at, ..Self::default() }
    }

    fn next_step(&mut self) -> usize {
        self.step += 1;
        self.step
    }

    pub(super) fn set_draft(&mut self, is_draft: bool, at: Moment) {
        let change = Some((self.next_step(), at));
        match (is_draft, self.draft_since) {
            (true, None) => self.draft_since = change,
            (false, Some(_)) => (self.draft_since, self.last_ready) = (None, change),
            _ => {}
        }
    }

    /// Asking again while a request is open begins no new one.
    pub(super) fn ask(&mut self, asked: Asked, at: Moment, hints: Hints) {
        let step = self.next_step();
        if let Asked::Team(slug) = &asked {
            self.teams.insert(slug.clone());
        }
        let open = self.open.entry(asked).or_insert(Open { made: (step, at), last_made: 0, hints });
        self.unseen += usize::from(open.last_made <= self.last_response);
        open.last_made = step;
        open.hints |= hints & Hints::STILL_ASKED;
    }

    pub(super) fn withdraw(&mut self, asked: &Asked, at: Moment) {
        self.end(asked, Outcome::Withdrawn, at);
    }

    /// Ends the requests to this person and their teams, unless the source still lists them.
    pub(super) fn respond(&mut self, person: ActorId, at: Moment, participants: &Participants) {
        let is_in = |slug: &&String| participants.answers_for(slug, person, at.midpoint());
        let teams = self.teams.iter().filter(is_in).cloned().map(Asked::Team);
        let is_listed_later = Some(at.earliest) <= self.listed_at;
        for asked in Vec::from_iter(teams.chain([Asked::Person(person)])) {
            let is_listed = |open: &Open| open.hints.contains(Hints::STILL_ASKED);
            if !(is_listed_later && self.open.get(&asked).is_some_and(is_listed)) {
                self.end(&asked, Outcome::Answered, at);
            }
        }
        (self.last_response, self.unseen) = (self.next_step(), 0);
    }

    /// Whether a pending request was made, made again or begun again after the last response.
    pub(super) fn has_unseen(&self) -> bool {
        let begun_again = self.last_ready.is_some_and(|(step, _)| step > self.last_response);
        self.unseen > 0 || (begun_again && !self.open.is_empty())
    }

    pub(super) fn asks_a_team(&self) -> bool {
        !self.teams.is_empty()
    }

    fn end(&mut self, asked: &Asked, outcome: Outcome, at: Moment) {
        let Some(open) = self.open.remove(asked) else { return };
        self.unseen -= usize::from(open.last_made > self.last_response);
        if let Asked::Team(slug) = asked {
            self.teams.remove(slug);
        }
        let (step, start) =
            self.last_ready.filter(|ready| ready.0 > open.made.0).unwrap_or(open.made);
        let at = match self.draft_since {
            None => at,
            // It was pending only until the pull request became a draft.
            Some((since, paused_at)) if step < since && outcome != Outcome::Pending => paused_at,
            Some(_) => return,
        };
        self.ended.push(Request {
            asked: asked.clone(),
            start,
            outcome,
            answered_at: Some(at).filter(|_| outcome == Outcome::Answered),
            is_inferred: open.hints.contains(Hints::INFERRED) && step == open.made.0,
        });
    }

    /// Every request, once the last event before the end has been replayed.
    pub(super) fn finish(mut self, timeline: &Timeline) -> Vec<Request> {
        let header = &timeline.header;
        if let Some((merger, at)) = header.merged_by.zip(header.merged) {
            self.end(&Asked::Person(merger), Outcome::Answered, at);
        }
        let has_reviews = timeline.covers_all(timeline.coverage.reviews);
        let outcome = |open: &Open| match timeline.end() {
            _ if !has_reviews && !open.hints.contains(Hints::STILL_ASKED) => Outcome::Unknown,
            Some(_) => Outcome::Unanswered,
            None => Outcome::Pending,
        };
        let left = Vec::from_iter(self.open.iter().map(|(to, open)| (to.clone(), outcome(open))));
        left.iter().for_each(|(asked, outcome)| self.end(asked, *outcome, header.opened));
        self.ended
    }
}

pub(super) fn facts(
    requests: &[Request],
    rules: &Rules,
    participants: &Participants,
) -> Vec<RequestFact> {
    let mut last_start = HashMap::new();
    let fact = |request: &Request| {
        let (at, answer) = (request.start.midpoint(), request.answered_at);
        RequestFact {
            asked: request.asked.clone(),
            at,
            previous_at: last_start.insert(request.asked.clone(), at),
            outcome: request.outcome,
            // Without a true start there is no true response time.
            response: answer.filter(|_| !request.is_inferred).map(|answer| {
                rules.terms_of_request(&request.asked, at, participants).span(at, answer.midpoint())
            }),
            slack: (request.start.width() + answer.map_or(0, Moment::width)) / 2,
            is_inferred: request.is_inferred,
        }
    };
    requests.iter().map(fact).collect()
}

/// Whom a request, or its withdrawal, names.
pub(super) fn addressee(event: &Event) -> Asked {
    match event.person {
        Some(person) => Asked::Person(person),
        None => Asked::Team(event.subject.as_deref().unwrap_or(UNKNOWN_TEAM).to_lowercase()),
    }
}
