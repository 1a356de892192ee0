//! Days in a time zone, as instants and as the buckets of a chart.

use std::ops::Range;

use chrono::{Datelike, Months, NaiveDate, TimeDelta, Weekday};
use chrono_tz::Tz;
use serde::Serialize;
use utoipa::ToSchema;

use crate::model::{BadParam, Period, start_of_day};
use crate::store::read::Window;

const MOST_BUCKETS: usize = 10_000;

/// A run of days, both ends included.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, ToSchema)]
pub struct Bucket {
    pub from: NaiveDate,
    pub to: NaiveDate,
}

impl Bucket {
    pub fn days(self) -> i64 {
        (self.to - self.from).num_days() + 1
    }

    pub fn ending(to: NaiveDate, days: i64) -> Self {
        Self { from: to - TimeDelta::days(days - 1), to }
    }

    /// As many days, just before these.
    pub fn previous(self) -> Self {
        Self::ending(self.from - TimeDelta::days(1), self.days())
    }

    pub fn window(self, tz: Tz) -> Window {
        Window {
            start: start_of_day(self.from, tz),
            end: start_of_day(self.to + TimeDelta::days(1), tz),
        }
    }

    /// Whether these days, which `split` gave, are all of their day, week, month or quarter.
    pub(crate) fn is_whole(self, by: Period) -> bool {
        let starts_one = |day: NaiveDate| match by {
            Period::Day => true,
            Period::Week => day.weekday() == Weekday::Mon,
            Period::Month => day.day() == 1,
            Period::Quarter => day.day() == 1 && day.month0().is_multiple_of(3),
        };
        starts_one(self.from) && starts_one(self.to + TimeDelta::days(1))
    }

    pub fn default_period(self) -> Period {
        match self.days() {
            ..=14 => Period::Day,
            15..=400 => Period::Week,
            401..=1461 => Period::Month,
            _ => Period::Quarter,
        }
    }

    /// Whole days, weeks, months or quarters; the first and the last may be cut short.
    pub fn split(self, by: Period) -> Result<Vec<Self>, BadParam> {
        let mut buckets = Vec::new();
        let mut from = self.from;
        while from <= self.to {
            if buckets.len() == MOST_BUCKETS {
                let cause =
                    format!("this window by {by} is over the limit of {MOST_BUCKETS} buckets");
                return Err(BadParam::new("by", cause));
            }
            let first_of_month = from - TimeDelta::days(from.day0().into());
            let next = match by {
                Period::Day => from + TimeDelta::days(1),
                Period::Week => {
                    from + TimeDelta::days(7 - i64::from(from.weekday().num_days_from_monday()))
                }
                Period::Month => first_of_month + Months::new(1),
                Period::Quarter => first_of_month + Months::new(3 - from.month0() % 3),
            };
            buckets.push(Self { from, to: self.to.min(next - TimeDelta::days(1)) });
            from = next;
        }
        Ok(buckets)
    }
}

/// The start of each bucket and the end of the last, in seconds since 1970.
pub(super) struct Edges(Vec<i64>);

impl Edges {
    pub fn of(buckets: &[Bucket], tz: Tz) -> Self {
        let starts = buckets.iter().map(|bucket| start_of_day(bucket.from, tz));
        let end = buckets.last().map(|last| last.window(tz).end);
        Self(starts.chain(end).map(|edge| edge.timestamp()).collect())
    }

    pub fn buckets(&self) -> usize {
        self.0.len().saturating_sub(1)
    }

    pub fn span(&self) -> Range<i64> {
        self.0.first().zip(self.0.last()).map_or(0..0, |(start, end)| *start..*end)
    }

    pub fn start_of(&self, bucket: usize) -> i64 {
        self.0[bucket]
    }

    /// For a time in the span.
    pub fn bucket_of(&self, time: i64) -> usize {
        self.0.partition_point(|edge| *edge <= time) - 1
    }
}
