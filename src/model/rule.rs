//! What a target or an agreement limits, and whether a pull request kept the limit.

use super::metrics::{Judge, MetricUnit, time_so_far};
use super::{Clock, Measure, Row, Turn, named_enum};

named_enum! {
    /// What an agreement limits.
    Rule {
        FirstResponse = "first_response",
        ReviewWait = "review_wait",
        AuthorWait = "author_wait",
        MergeWait = "merge_wait",
        TimeToMerge = "time_to_merge",
        Lines = "lines",
        OpenPerPerson = "open_per_person",
    }
}

impl Rule {
    pub(crate) fn unit(self) -> MetricUnit {
        match self {
            Self::Lines => MetricUnit::Lines,
            Self::OpenPerPerson => MetricUnit::Count,
            _ => MetricUnit::Seconds,
        }
    }

    /// The pull request's value, and whether it is final. One that is not may still grow.
    pub(crate) fn reading(
        self,
        pull: &Row,
        clock: Clock,
        judge: &dyn Judge,
    ) -> Option<(i32, bool)> {
        let settled = |measure| Some((pull.measure(measure, clock)?, true));
        let so_far = || Some((time_so_far(pull, judge, clock)?, false));
        let longest = |turn: Turn| {
            let present = judge.present_turn(clock).filter(|(own, _)| *own == turn);
            let past = pull.times.on(clock).longest_turns[turn as usize].get();
            Some((past.max(present.map(|(_, seconds)| seconds))?, pull.end().is_some()))
        };
        match self {
            Self::FirstResponse if pull.is_unanswered => {
                pull.time_ready(clock).map(|seconds| (seconds, false)).or_else(so_far)
            }
            Self::FirstResponse => settled(Measure::FirstResponse),
            Self::TimeToMerge => settled(Measure::TimeToMerge).or_else(so_far),
            Self::ReviewWait => longest(Turn::Reviewers),
            Self::AuthorWait => longest(Turn::Author),
            Self::MergeWait => longest(Turn::Merge),
            Self::Lines => Some((pull.lines.get()?, true)),
            Self::OpenPerPerson => None,
        }
    }

    /// A value that is not final counts only once it is past the limit.
    pub(crate) fn is_kept(
        self,
        pull: &Row,
        (clock, most): (Clock, i64),
        judge: &dyn Judge,
    ) -> Option<bool> {
        let (value, is_final) = self.reading(pull, clock, judge)?;
        Some(i64::from(value) <= most).filter(|is_within| is_final || !is_within)
    }

    /// The rule of a target on first response or on time to merge.
    pub(crate) fn of_target(measure: Measure) -> Self {
        if measure == Measure::FirstResponse { Self::FirstResponse } else { Self::TimeToMerge }
    }
}
