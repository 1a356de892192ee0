//! Requests for review, by whom they went to.

use std::cmp::Reverse;

use chrono::{DateTime, Utc};
use rustc_hash::FxHashMap;
use serde::Serialize;
use utoipa::ToSchema;

use crate::model::{Asked, Clock, Outcome, Request, Time};
use crate::reports::summary::Durations;
use crate::reports::{Summary, View};

/// The counts are `null` when no source had review requests.
#[derive(Debug, Default, Clone, Serialize, ToSchema)]
pub(crate) struct Requests {
    /// Requests to them that began in the window.
    pub requests: Option<i64>,
    /// The pull requests that those were on.
    pub pulls_asked: Option<i64>,
    /// Those requests whose pull request ended without their answer.
    pub unanswered: Option<i64>,
    /// How long they took to answer the others.
    pub response_time: Summary,
    /// Requests and assignments that wait for them now, whatever the window.
    pub pending: Option<i64>,
    /// When the oldest of those began.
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
    responses: Durations,
}

/// The requests of the window.
pub(super) struct Tallies<'a> {
    of: FxHashMap<&'a Asked, Tally>,
    start: i64,
    clock: Clock,
}

impl<'a> Tallies<'a> {
    pub(super) fn new(view: &View) -> Self {
        let (start, clock) = (view.window().seconds().start, view.filter().clock);
        Self { of: FxHashMap::default(), start, clock }
    }

    pub(super) fn add(&mut self, request: &'a Request) {
        let tally = self.of.entry(&request.asked).or_default();
        tally.requests += 1;
        tally.pulls += i64::from(request.when.is_first_since(self.start));
        tally.unanswered += i64::from(request.outcome == Outcome::Unanswered);
        tally.responses.add(request.response.on(self.clock).get(), request.slack);
    }

    /// Sums them up, and adds what is pending now.
    pub(super) fn finish(self, view: &View, unasked: &Requests) -> FxHashMap<Asked, Requests> {
        let summed = |tally: Tally| Requests {
            requests: Some(tally.requests),
            pulls_asked: Some(tally.pulls),
            unanswered: Some(tally.unanswered),
            response_time: tally.responses.summary(),
            pending: Some(0),
            ..Requests::default()
        };
        let mut all = FxHashMap::from_iter(
            self.of.into_iter().map(|(to, tally)| (to.clone(), summed(tally))),
        );
        // The data of each repository may end at another time, so each has its own oldest.
        let mut pending = FxHashMap::<_, (i64, Time)>::default();
        for (pull, request) in view.reader.pending() {
            let since = request.when.at.time();
            let (count, oldest) =
                pending.entry((&request.asked, pull.repo.id)).or_insert((0, since));
            (*count, *oldest) = (*count + 1, since.min(*oldest));
        }
        for ((to, repo), (count, since)) in pending {
            let age = view
                .reader
                .terms_of_wait(to, since)
                .span(since, view.judged_at(repo))
                .on(self.clock);
            let asked = all.entry(to.clone()).or_insert_with(|| unasked.clone());
            *asked.pending.get_or_insert(0) += count;
            if Some((age, Reverse(since)))
                > asked.oldest_pending_age.zip(asked.oldest_pending.map(Reverse))
            {
                (asked.oldest_pending_age, asked.oldest_pending) = (Some(age), Some(since));
            }
        }
        all
    }
}
