//! Whose turn it was, and how many rounds of review that made.

use serde::Serialize;
use utoipa::ToSchema;

use crate::analysis::stats::share;
use crate::model::{Clock, Measure};
use crate::reports::outsized::Total;
use crate::reports::summary::Durations;
use crate::reports::{Outsized, Summary, View};
use crate::snapshot::Entry;

/// The last count of rounds stands for that many or more.
const MOST_ROUNDS: usize = 6;
const TURNS: [Measure; 3] = [Measure::OnReviewers, Measure::OnAuthor, Measure::OnMerge];

#[derive(Debug, Default, Serialize, ToSchema)]
pub(crate) struct Rounds {
    /// The mean number of rounds of review.
    pub mean: Option<f64>,
    /// How many merges took each number of rounds.
    pub counts: Vec<RoundCount>,
    /// Each wait for a review after the first round.
    pub re_review: Summary,
    /// Merges that had such a wait.
    pub pulls_re_reviewed: i64,
    /// The time that each merge waited on reviewers.
    pub on_reviewers: Summary,
    /// The time that each merge waited on its author.
    pub on_author: Summary,
    /// Seconds on reviewers, over all merges. Time as a draft is in no total.
    pub total_on_reviewers: i64,
    /// Seconds on authors, over all merges.
    pub total_on_author: i64,
    /// The time that each merge was approved, with no further review asked for.
    pub on_merge: Summary,
    /// Seconds on a merge, over all merges.
    pub total_on_merge: i64,
    /// The few pull requests that make up much of `total_on_reviewers`, where there are such.
    pub outsized_on_reviewers: Option<Outsized>,
    /// The same for `total_on_author`.
    pub outsized_on_author: Option<Outsized>,
    /// The same for `total_on_merge`.
    pub outsized_on_merge: Option<Outsized>,
}

#[derive(Debug, Serialize, ToSchema)]
pub(crate) struct RoundCount {
    /// A number of rounds.
    pub rounds: usize,
    /// It stands for that many or more.
    pub or_more: bool,
    /// Merges that took so many.
    pub pulls: i64,
}

#[derive(Default)]
pub(super) struct Collector {
    round_counts: [i64; MOST_ROUNDS + 1],
    all_rounds: i64,
    pulls_re_reviewed: i64,
    re_reviews: Durations,
    turns: [(Durations, Total); TURNS.len()],
}

impl Collector {
    pub(super) fn add(&mut self, merge: Entry<'_>, clock: Clock) {
        let Some(rounds) = merge.rounds.get() else { return };
        self.round_counts[(rounds as usize).min(MOST_ROUNDS)] += 1;
        self.all_rounds += i64::from(rounds);
        self.pulls_re_reviewed += i64::from(!merge.re_reviews().is_empty());
        merge
            .re_reviews()
            .iter()
            .for_each(|wait| self.re_reviews.add(*wait.on(clock), merge.slack));
        for (measure, (each, total)) in TURNS.into_iter().zip(&mut self.turns) {
            let Some(seconds) = merge.measure(measure, clock) else { continue };
            each.add(seconds, merge.slack);
            total.add(seconds, merge.key());
        }
    }

    pub(super) fn finish(self, view: &View) -> Rounds {
        let count = |(rounds, pulls)| RoundCount { rounds, or_more: rounds == MOST_ROUNDS, pulls };
        let counts = self.round_counts.into_iter().enumerate().map(count);
        let [reviewers, author, merge] = self.turns;
        Rounds {
            mean: share(self.all_rounds, self.round_counts.iter().sum()),
            counts: counts.filter(|count| count.rounds > 0 || count.pulls > 0).collect(),
            re_review: self.re_reviews.summary(),
            pulls_re_reviewed: self.pulls_re_reviewed,
            on_reviewers: reviewers.0.summary(),
            on_author: author.0.summary(),
            on_merge: merge.0.summary(),
            total_on_reviewers: reviewers.1.seconds,
            total_on_author: author.1.seconds,
            total_on_merge: merge.1.seconds,
            outsized_on_reviewers: reviewers.1.outsized(view),
            outsized_on_author: author.1.outsized(view),
            outsized_on_merge: merge.1.outsized(view),
        }
    }
}
