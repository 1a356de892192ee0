//! The window against the period that it is compared with.

use serde::Serialize;
use utoipa::ToSchema;

use super::Waits;
use crate::analysis::stats::{percentile, rank_sum_z};
use crate::model::named_enum;
use crate::reports::summary::Sample;
use crate::reports::{Bucket, Summary};

/// Fewer pull requests than this in either period support no verdict.
pub(crate) const FEWEST: usize = 10;
/// Two-sided, at the 5% level.
pub(crate) const CRITICAL_Z: f64 = 1.96;

named_enum! {
    /// A change is called one only when a Mann-Whitney test supports it.
    Trend {
        Faster = "faster",
        Slower = "slower",
        NoClearChange = "no_clear_change",
        TooFew = "too_few",
    }
}

#[derive(Debug, Serialize, ToSchema)]
pub(crate) struct Changes {
    pub previous: Bucket,
    pub time_to_merge: Change,
    pub first_review: Change,
    pub first_response: Change,
}

#[derive(Debug, Serialize, ToSchema)]
pub(crate) struct Change {
    pub previous: Summary,
    /// The median now over the median then.
    pub ratio: Option<f64>,
    pub trend: Trend,
}

impl Changes {
    pub(super) fn between(previous: Bucket, before: Waits, now: Waits) -> Self {
        Self {
            previous,
            time_to_merge: compare(now.to_merge.values(), before.to_merge),
            first_review: compare(now.first_review.values(), before.first_review),
            first_response: compare(now.first_response.values(), before.first_response),
        }
    }
}

fn compare(mut now: Vec<i32>, before: Sample) -> Change {
    let (median, previous) = (percentile(&mut now, 0.5), before.summary());
    let trend = if now.len().min(before.count()) < FEWEST {
        Trend::TooFew
    } else {
        match rank_sum_z(&mut now, &mut before.values()) {
            z if z > CRITICAL_Z && median > previous.p50 => Trend::Slower,
            z if z < -CRITICAL_Z && median < previous.p50 => Trend::Faster,
            _ => Trend::NoClearChange,
        }
    };
    let ratio = median.zip(previous.p50.filter(|then| *then > 0.0)).map(|(now, then)| now / then);
    Change { previous, ratio, trend }
}
