//! A set of durations in four numbers.

use serde::Serialize;
use utoipa::ToSchema;

use crate::analysis::stats::percentile;
use crate::model::is_rough;

/// Percentiles in seconds; `null` when there are no values.
#[derive(Debug, Clone, Copy, Default, Serialize, ToSchema)]
pub struct Summary {
    pub count: i64,
    pub p50: Option<f64>,
    pub p75: Option<f64>,
    pub p90: Option<f64>,
    /// A tenth or more of the values rest on times known only to the day or minute.
    pub approximate: bool,
}

/// Durations being collected.
#[derive(Debug, Clone, Default)]
pub(super) struct Sample {
    pub values: Vec<i32>,
    rough: usize,
}

impl Sample {
    pub fn add(&mut self, seconds: impl Into<Option<i32>>, slack: i32) {
        if let Some(seconds) = seconds.into() {
            self.values.push(seconds);
            self.rough += usize::from(is_rough(seconds.into(), slack.into()));
        }
    }

    pub fn absorb(&mut self, other: Self) {
        self.values.extend(other.values);
        self.rough += other.rough;
    }

    pub fn total(&self) -> i64 {
        self.values.iter().copied().map(i64::from).sum()
    }

    pub fn summary(&mut self) -> Summary {
        Summary {
            count: self.values.len() as i64,
            p50: percentile(&mut self.values, 0.5),
            p75: percentile(&mut self.values, 0.75),
            p90: percentile(&mut self.values, 0.9),
            approximate: self.rough > 0 && self.rough * 10 >= self.values.len(),
        }
    }
}
