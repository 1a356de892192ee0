//! Requests for review, by whom they went to.

use std::cmp::Reverse;

use chrono::{DateTime, Utc};
use rustc_hash::FxHashMap;
use serde::Serialize;
use utoipa::ToSchema;

use crate::model::{Asked, Clock, RepoId, Time};
use crate::reports::summary::Sample;
use crate::reports::{Summary, View};
use crate::store::packs::facts::{Addressee, Request};
use crate::store::read::Result;

/// The counts are `null` when no source had review requests.
#[derive(Debug, Default, Clone, Serialize, ToSchema)]
pub struct Requests {
    /// Begun in the window.
    pub requests: Option<i64>,
    pub pulls_asked: Option<i64>,
    pub unanswered: Option<i64>,
    pub response_time: Summary,
    /// Now, whatever the window.
    pub pending: Option<i64>,
    pub oldest_pending: Option<DateTime<Utc>>,
    /// Its age in seconds.
    pub oldest_pending_age: Option<i64>,
}

impl Requests {
    pub(super) fn none(are_known: bool) -> Self {
        let none = are_known.then_some(0);
        Self {
            requests: none,
            pulls_asked: none,
            unanswered: none,
            pending: none,
            ..Self::default()
        }
    }
}

#[derive(Default)]
struct Tally {
    requests: i64,
    pulls: i64,
    unanswered: i64,
    responses: Sample,
}

/// The requests of the window.
pub(super) struct Tallies {
    of: FxHashMap<Asked, Tally>,
    start: i64,
    clock: Clock,
}

impl Tallies {
    pub fn new(view: &View) -> Self {
        let (start, clock) = (view.window().seconds().start, view.filter().clock);
        Self { of: FxHashMap::default(), start, clock }
    }

    pub fn add(&mut self, request: &Request<'_>) {
        let asked = match request.to {
            Addressee::Person(person) => Asked::Person(person),
            Addressee::Team(team) => Asked::Team(team.to_owned()),
        };
        let tally = self.of.entry(asked).or_default();
        tally.requests += 1;
        tally.pulls += i64::from(request.when.is_first_since(self.start));
        tally.unanswered += i64::from(request.is_unanswered);
        tally.responses.add(request.response.map(|time| *time.on(self.clock)), request.slack);
    }

    /// Sums them up, and adds what is pending now.
    pub async fn finish(
        self,
        view: &mut View,
        unasked: &Requests,
    ) -> Result<FxHashMap<Asked, Requests>> {
        let summed = |tally: Tally| Requests {
            requests: Some(tally.requests),
            pulls_asked: Some(tally.pulls),
            unanswered: Some(tally.unanswered),
            response_time: tally.responses.summary(),
            pending: Some(0),
            ..Requests::default()
        };
        let mut all =
            FxHashMap::from_iter(self.of.into_iter().map(|(to, tally)| (to, summed(tally))));
        let terms = view.reader.terms();
        for row in view.reader.pending().await? {
            let to = row.actor_id.map_or(Asked::Team(row.team.unwrap_or_default()), Asked::Person);
            let waited = |(repo, since): (&RepoId, &Time)| {
                (
                    terms.of_wait(&to, *since).span(*since, view.judged_at(*repo)).on(self.clock),
                    *since,
                )
            };
            let waits = row.repos.iter().zip(&row.oldest_by_repo).map(waited);
            let longest = waits.max_by_key(|(age, since)| (*age, Reverse(*since)));
            let (age, oldest) = longest.unwrap_or((0, row.oldest));
            let asked = all.entry(to).or_insert_with(|| unasked.clone());
            (asked.pending, asked.oldest_pending) = (Some(row.pending), Some(oldest));
            asked.oldest_pending_age = Some(age);
        }
        Ok(all)
    }
}
