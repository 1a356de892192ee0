//! A set of durations in four numbers.

use serde::Serialize;
use utoipa::ToSchema;

use crate::analysis::stats::percentiles;
use crate::model::is_rough;

/// Percentiles in seconds; `null` when there are no values.
#[derive(Debug, Clone, Copy, Default, Serialize, ToSchema)]
pub(crate) struct Summary {
    /// How many durations there are.
    pub count: i64,
    /// The median, in seconds.
    pub p50: Option<f64>,
    /// The 75th percentile, in seconds.
    pub p75: Option<f64>,
    /// The 90th percentile, in seconds.
    pub p90: Option<f64>,
    /// A tenth or more of the values rest on times known only to the day or minute.
    pub approximate: bool,
}

/// A vector that doubles leaves as much again behind it, and blocks of one size do not.
const BLOCK: usize = 8192;

/// Durations being collected.
#[derive(Debug, Default, Clone)]
pub(super) struct Durations {
    filled: Vec<Vec<i32>>,
    latest: Vec<i32>,
    /// Only counted: most pull requests spend no time in some stage.
    zeros: usize,
    rough: usize,
}

impl Durations {
    #[inline]
    pub(super) fn add(&mut self, seconds: impl Into<Option<i32>>, uncertainty: i32) {
        let Some(seconds) = seconds.into() else { return };
        self.rough += usize::from(is_rough(seconds.into(), uncertainty.into()));
        if seconds == 0 {
            self.zeros += 1;
            return;
        }
        if self.latest.len() == BLOCK {
            self.filled.push(std::mem::replace(&mut self.latest, Vec::with_capacity(BLOCK)));
        }
        self.latest.push(seconds);
    }

    pub(super) fn absorb(&mut self, other: Self) {
        self.filled.extend(other.filled.into_iter().chain([other.latest]));
        self.zeros += other.zeros;
        self.rough += other.rough;
    }

    fn blocks(&self) -> impl Iterator<Item = &Vec<i32>> {
        self.filled.iter().chain([&self.latest])
    }

    pub(super) fn count(&self) -> usize {
        self.zeros + self.blocks().map(Vec::len).sum::<usize>()
    }

    fn values(&self) -> Vec<i32> {
        let mut values = Vec::with_capacity(self.count());
        values.resize(self.zeros, 0);
        self.blocks().for_each(|block| values.extend(block));
        values
    }

    pub(super) fn summary(&self) -> Summary {
        let mut values = self.values();
        let [p50, p75, p90] = percentiles(&mut values, [0.5, 0.75, 0.9]);
        Summary {
            count: values.len() as i64,
            p50,
            p75,
            p90,
            approximate: self.rough > 0 && self.rough * 10 >= values.len(),
        }
    }
}
