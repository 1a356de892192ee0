//! Days in a time zone, as instants and as the buckets of a chart.

use chrono::{Datelike, Months, NaiveDate, TimeDelta, Weekday};
use chrono_tz::Tz;
use serde::Serialize;
use utoipa::ToSchema;

use crate::model::{Against, BadParam, Cycle, Period, Range, Window, start_of_day};
use crate::settings::Sprints;

const MOST_BUCKETS: usize = 10_000;

/// A run of days, both ends included.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, ToSchema)]
pub(crate) struct Bucket {
    /// The first day.
    pub from: NaiveDate,
    /// The last day, which is included.
    pub to: NaiveDate,
}

impl Bucket {
    pub(crate) fn days(self) -> i64 {
        (self.to - self.from).num_days() + 1
    }

    pub(crate) fn ending(to: NaiveDate, days: i64) -> Self {
        Self { from: to - TimeDelta::days(days - 1), to }
    }

    /// As many days, just before these.
    pub(crate) fn previous(self) -> Self {
        Self::ending(self.from - TimeDelta::days(1), self.days())
    }

    /// `None` for all time.
    pub(super) fn of_range(
        range: Range,
        today: NaiveDate,
        sprints: Option<Sprints>,
    ) -> Result<Option<Self>, BadParam> {
        Ok(match range {
            Range::This(cycle) => Some(Self { from: start_of(cycle, today, sprints)?, to: today }),
            Range::Last(cycle) => Some(Self::cycle_before(cycle, today, sprints)?),
            Range::Starting(cycle, from) => {
                let months = [(Cycle::Year, 12), (Cycle::Quarter, 3)]
                    .into_iter()
                    .find(|known| known.0 == cycle);
                Some(Self {
                    from,
                    to: from + Months::new(months.map_or(1, |known| known.1)) - TimeDelta::days(1),
                })
            }
            _ => range.days().map(|days| Self::ending(today, days)),
        })
    }

    /// The period to compare these days with. `range` is the one that gave them.
    pub(super) fn against(
        self,
        against: Option<Against>,
        range: Option<Range>,
        sprints: Option<Sprints>,
    ) -> Result<Self, BadParam> {
        Ok(match (against.unwrap_or(Against::Previous), range) {
            (Against::Days(from, to), _) => Self { from, to },
            (Against::Year, _) => {
                // By the day after, so that a February is compared with a whole February.
                let (day, year) = (TimeDelta::days(1), Months::new(12));
                let from = self.from - year;
                Self { from, to: (self.to + day - year - day).max(from) }
            }
            (
                Against::Previous,
                Some(Range::This(cycle) | Range::Last(cycle) | Range::Starting(cycle, _)),
            ) => Self::cycle_before(cycle, self.from, sprints)?,
            (Against::Previous, None) => match self.whole_cycle() {
                Some(cycle) => Self::cycle_before(cycle, self.from, None)?,
                None => self.previous(),
            },
            (Against::Previous, _) => self.previous(),
        })
    }

    /// The kind of period of which these days are exactly one.
    fn whole_cycle(self) -> Option<Cycle> {
        [Cycle::Month, Cycle::Quarter, Cycle::Year].into_iter().find(|cycle| {
            Self::cycle_before(*cycle, self.to + TimeDelta::days(1), None) == Ok(self)
        })
    }

    /// The whole week, sprint, month, quarter or year before the one that holds this day.
    fn cycle_before(
        cycle: Cycle,
        day: NaiveDate,
        sprints: Option<Sprints>,
    ) -> Result<Self, BadParam> {
        let to = start_of(cycle, day, sprints)? - TimeDelta::days(1);
        Ok(Self { from: start_of(cycle, to, sprints)?, to })
    }

    pub(crate) fn window(self, tz: Tz) -> Window {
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

    pub(crate) fn default_period(self) -> Period {
        match self.days() {
            ..=14 => Period::Day,
            15..=400 => Period::Week,
            401..=1461 => Period::Month,
            _ => Period::Quarter,
        }
    }

    /// Whole days, weeks, months or quarters; the first and the last may be cut short.
    pub(crate) fn split(self, by: Period) -> Result<Vec<Self>, BadParam> {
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

fn start_of(cycle: Cycle, day: NaiveDate, sprints: Option<Sprints>) -> Result<NaiveDate, BadParam> {
    let first_of_month = day - TimeDelta::days(day.day0().into());
    Ok(match cycle {
        Cycle::Week => day - TimeDelta::days(day.weekday().num_days_from_monday().into()),
        Cycle::Month => first_of_month,
        Cycle::Quarter => first_of_month - Months::new(day.month0() % 3),
        Cycle::Year => first_of_month - Months::new(day.month0()),
        Cycle::Sprint => {
            let unset = || {
                BadParam::new(
                    "range",
                    "the settings have no [sprints] with a start and a number of days",
                )
            };
            let Sprints { start, days } = sprints.ok_or_else(unset)?;
            day - TimeDelta::days((day - start.0).num_days().rem_euclid(days.get().into()))
        }
    })
}

/// The start of each bucket and the end of the last, in seconds since 1970.
pub(super) struct Edges(Vec<i64>);

impl Edges {
    pub(super) fn of(buckets: &[Bucket], tz: Tz) -> Self {
        let starts = buckets.iter().map(|bucket| start_of_day(bucket.from, tz));
        let end = buckets.last().map(|last| last.window(tz).end);
        Self(starts.chain(end).map(|edge| edge.timestamp()).collect())
    }

    pub(super) fn buckets(&self) -> usize {
        self.0.len().saturating_sub(1)
    }

    pub(super) fn span(&self) -> std::ops::Range<i64> {
        self.0.first().zip(self.0.last()).map_or(0..0, |(start, end)| *start..*end)
    }

    pub(super) fn start_of(&self, bucket: usize) -> i64 {
        self.0[bucket]
    }

    /// For a time in the span.
    #[inline]
    pub(super) fn bucket_of(&self, time: i64) -> usize {
        self.0.partition_point(|edge| *edge <= time) - 1
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_whole_quarter_given_as_days_is_compared_with_the_quarter_before() {
        let days =
            |from: &str, to: &str| Bucket { from: from.parse().unwrap(), to: to.parse().unwrap() };
        let before = |from, to| days(from, to).against(None, None, None).unwrap();
        assert_eq!(before("2026-07-01", "2026-09-30"), days("2026-04-01", "2026-06-30"));
        assert_eq!(before("2026-03-01", "2026-03-31"), days("2026-02-01", "2026-02-28"));
        assert_eq!(before("2026-03-02", "2026-03-31"), days("2026-01-31", "2026-03-01"));
    }

    #[test]
    fn ranges_and_the_periods_before_them() {
        let sprints = toml::from_str("start = 2024-04-03\ndays = 14").ok();
        let text = |days: Bucket| format!("{}..{}", days.from, days.to);
        for (range, against, days, before) in [
            ("7d", "previous", "2024-03-08..2024-03-14", "2024-03-01..2024-03-07"),
            ("2023-Q1", "previous", "2023-01-01..2023-03-31", "2022-10-01..2022-12-31"),
            ("2024-02", "previous", "2024-02-01..2024-02-29", "2024-01-01..2024-01-31"),
            ("2023", "previous", "2023-01-01..2023-12-31", "2022-01-01..2022-12-31"),
            ("this-week", "previous", "2024-03-11..2024-03-14", "2024-03-04..2024-03-10"),
            ("last-month", "previous", "2024-02-01..2024-02-29", "2024-01-01..2024-01-31"),
            ("last-month", "year", "2024-02-01..2024-02-29", "2023-02-01..2023-02-28"),
            ("this-quarter", "previous", "2024-01-01..2024-03-14", "2023-10-01..2023-12-31"),
            ("this-quarter", "year", "2024-01-01..2024-03-14", "2023-01-01..2023-03-14"),
            ("last-year", "previous", "2023-01-01..2023-12-31", "2022-01-01..2022-12-31"),
            ("this-sprint", "previous", "2024-03-06..2024-03-14", "2024-02-21..2024-03-05"),
            (
                "last-sprint",
                "2020-01-01..2020-01-05",
                "2024-02-21..2024-03-05",
                "2020-01-01..2020-01-05",
            ),
        ] {
            let (range, today) = (range.parse().unwrap(), "2024-03-14".parse().unwrap());
            let found = Bucket::of_range(range, today, sprints).unwrap().unwrap();
            let against = found.against(against.parse().ok(), Some(range), sprints).unwrap();
            assert_eq!([text(found), text(against)], [days, before], "{range}");
        }
    }
}
