//! How long each kind of wait may last.

use std::num::NonZeroU32;

use serde::{Deserialize, Serialize};

use super::Target;
use crate::model::{Measure, Turn};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Targets {
    pub first_response: Target,
    /// How long an open pull request may wait on reviewers.
    pub review_wait: Target,
    /// How long it may wait on its author, and on a merge. Each is `review_wait` unless it is set.
    pub author_wait: Option<Target>,
    pub merge_wait: Option<Target>,
    /// An open pull request that no person has touched for this long is dormant.
    pub dormant_after: Target,
    pub time_to_merge: Option<Target>,
    /// A person with this many pending requests is overloaded.
    pub overloaded_at: NonZeroU32,
}

impl Default for Targets {
    fn default() -> Self {
        let day = Target::ONE_BUSINESS_DAY;
        let overloaded_at = const { NonZeroU32::new(5).unwrap() };
        Self {
            first_response: day,
            review_wait: day,
            author_wait: None,
            merge_wait: None,
            dormant_after: Target::THIRTY_DAYS,
            time_to_merge: None,
            overloaded_at,
        }
    }
}

impl Targets {
    pub(crate) fn of(&self, measure: Measure) -> Option<Target> {
        match measure {
            Measure::TimeToMerge => self.time_to_merge,
            Measure::FirstResponse => Some(self.first_response),
            _ => None,
        }
    }

    /// How long an open pull request may wait in this turn.
    pub(crate) fn wait_on(&self, turn: Turn) -> Target {
        match turn {
            Turn::Reviewers => self.review_wait,
            Turn::Author => self.author_wait.unwrap_or(self.review_wait),
            Turn::Merge => self.merge_wait.unwrap_or(self.review_wait),
        }
    }
}

/// The targets in which a team differs from the company.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct TeamTargets {
    pub first_response: Option<Target>,
    pub review_wait: Option<Target>,
    pub author_wait: Option<Target>,
    pub merge_wait: Option<Target>,
    pub time_to_merge: Option<Target>,
}

impl TeamTargets {
    pub(crate) fn over(&self, company: &Targets) -> Targets {
        Targets {
            first_response: self.first_response.unwrap_or(company.first_response),
            review_wait: self.review_wait.unwrap_or(company.review_wait),
            author_wait: self.author_wait.or(company.author_wait),
            merge_wait: self.merge_wait.or(company.merge_wait),
            time_to_merge: self.time_to_merge.or(company.time_to_merge),
            ..company.clone()
        }
    }
}
