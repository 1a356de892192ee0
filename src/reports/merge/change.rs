//! The window against the period that it is compared with.

use serde::Serialize;
use utoipa::ToSchema;

use super::Waits;
use crate::analysis::log_rank::{LogRank, Shift};
use crate::model::{Measure, named_enum};
use crate::reports::periods::Comparable;
use crate::reports::summary::Durations;
use crate::reports::{Bucket, Summary, View};

named_enum! {
    /// It is judged on the pull requests that became ready in each period, open ones too, by a log-rank test.
    Trend {
        Faster = "faster",
        Slower = "slower",
        NoClearChange = "no_clear_change",
        TooFew = "too_few",
    }
}

#[derive(Debug, Serialize, ToSchema)]
pub(crate) struct Changes {
    /// The period to compare with.
    pub previous: Bucket,
    /// The change in time to merge.
    pub time_to_merge: Change,
    /// The change in the wait for a first review.
    pub first_review: Change,
    /// The change in the wait for a first response.
    pub first_response: Change,
}

#[derive(Debug, Serialize, ToSchema)]
pub(crate) struct Change {
    /// That wait for the merges of the period to compare with.
    pub previous: Summary,
    /// The median now over the median then.
    pub ratio: Option<f64>,
    /// The change that a test supports.
    pub trend: Trend,
    /// The data rules out a large change. Without that, `no_clear_change` means too little to tell.
    pub steady: bool,
}

impl Trend {
    /// Medians of what has ended can hide a jam, so a large slowdown stands whatever they say.
    pub(in crate::reports) fn of(shift: Shift, [before, now]: [Option<f64>; 2]) -> Self {
        match shift {
            Shift::TooFew => Self::TooFew,
            Shift::Slower { is_large } if is_large || now > before => Self::Slower,
            Shift::Faster if now.is_some() && now < before => Self::Faster,
            _ => Self::NoClearChange,
        }
    }
}

impl Changes {
    /// `now` has the window's time to merge, first review and first response.
    pub(super) fn between(view: &View, before: &Waits, now: [&Summary; 3]) -> Self {
        let comparable = Comparable::of(view);
        let change = |measure, before: &Durations, now: &Summary| {
            let shift = LogRank::from_iter(
                comparable
                    .waits(view, view.reader.merge_picking(), measure)
                    .into_iter()
                    .map(|(_, wait)| wait),
            )
            .shift();
            let previous = before.summary();
            let ratio =
                now.p50.zip(previous.p50.filter(|then| *then > 0.0)).map(|(now, then)| now / then);
            let steady =
                shift == Shift::Steady && ratio.is_some_and(|ratio| (0.75..1.33).contains(&ratio));
            Change { previous, ratio, trend: Trend::of(shift, [previous.p50, now.p50]), steady }
        };
        Self {
            previous: view.filter().against,
            time_to_merge: change(Measure::TimeToMerge, &before.to_merge, now[0]),
            first_review: change(Measure::FirstReview, &before.first_review, now[1]),
            first_response: change(Measure::FirstResponse, &before.first_response, now[2]),
        }
    }
}
