//! What bots did besides opening, reviewing and commenting, and what came of all that they did.

use std::collections::BTreeMap;

use serde::Serialize;
use utoipa::ToSchema;

use crate::model::{BotDeed, Deed, DeedKind, Ending, Threads};

/// In the window.
#[derive(Debug, Clone, Default, Serialize, ToSchema)]
pub(crate) struct Deeds {
    /// How often it asked a person or a team to review.
    pub requests_made: i64,
    /// Those of its requests after which whoever was asked responded, before the pull request ended.
    pub requests_answered: i64,
    /// How often it added or removed a label on a pull request.
    pub labels_changed: i64,
    /// How often it closed a pull request without a merge.
    pub pulls_closed: i64,
    /// Those of its closes after which the pull request was reopened.
    pub closes_reopened: i64,
    /// Pull requests that it merged, whoever wrote them.
    pub merges_made: i64,
    /// What became of the threads that it began on the code.
    pub threads: Threads,
    /// Pull requests on which it held CI until a person allowed it.
    pub ci_holds: i64,
    /// Its requests, label changes, closes and merges together.
    pub other_actions: i64,
    /// The distinct pull requests behind each of these counts.
    #[serde(skip)]
    pub pulls: BTreeMap<DeedKind, i64>,
}

impl Deeds {
    /// `is_first` is whether it is the bot's first of its kind on that pull request in the window.
    pub(super) fn add(&mut self, done: &BotDeed, is_first: bool) {
        match done.deed {
            Deed::Requested { is_answered } => {
                self.requests_made += 1;
                self.requests_answered += i64::from(is_answered);
            }
            Deed::ChangedLabel => self.labels_changed += 1,
            Deed::Closed { was_reopened } => {
                self.pulls_closed += 1;
                self.closes_reopened += i64::from(was_reopened);
            }
            Deed::Merged => self.merges_made += 1,
            Deed::BeganThread(outcome) => self.threads.add(outcome),
            Deed::HeldCi => self.ci_holds += 1,
            Deed::LetCiRun => {}
        }
        self.other_actions =
            self.requests_made + self.labels_changed + self.pulls_closed + self.merges_made;
        done.deed
            .kind()
            .filter(|_| is_first)
            .inspect(|kind| *self.pulls.entry(*kind).or_default() += 1);
    }
}

/// How many pull requests had each outcome.
pub(crate) type Outcomes = BTreeMap<Ending, i64>;
