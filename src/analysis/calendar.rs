//! The business clock.

use chrono::{Datelike, NaiveDate};

use crate::model::{Clock, Span, Time};
use crate::settings::WorkingHours;

/// From before GitHub to well after today. No working hours are counted outside.
const YEARS: std::ops::Range<i32> = 2005..2080;

/// Every working day laid out once, so that a duration costs two binary searches.
#[derive(Debug)]
pub(crate) struct Calendar {
    shifts: Vec<Shift>,
}

#[derive(Debug)]
struct Shift {
    day: NaiveDate,
    start: i64,
    end: i64,
    worked_before: i64,
}

impl Calendar {
    pub(crate) fn new(hours: &WorkingHours) -> Self {
        let first = NaiveDate::from_yo_opt(YEARS.start, 1).unwrap_or_default();
        let mut shifts = Vec::new();
        let (mut worked_before, mut last_end) = (0, i64::MIN);
        for day in first.iter_days().take_while(|day| YEARS.contains(&day.year())) {
            let Some(shift) = hours.shift(day) else { continue };
            let start = shift.start.timestamp().max(last_end);
            let end = shift.end.timestamp().max(start);
            shifts.push(Shift { day, start, end, worked_before });
            worked_before += end - start;
            last_end = end;
        }
        Self { shifts }
    }

    /// The time from `from` to `to` on both clocks; never negative.
    pub(crate) fn span(&self, from: Time, to: Time) -> Span {
        let (from, to) = (from.timestamp(), to.timestamp());
        if to <= from {
            return Span::default();
        }
        Span { calendar: to - from, business: self.worked_by(to) - self.worked_by(from) }
    }

    /// The moment at which this many seconds on the clock have passed since `from`.
    pub(crate) fn after(&self, from: Time, seconds: i64, clock: Clock) -> Time {
        let end = match clock {
            Clock::Calendar => Some(from.timestamp() + seconds),
            Clock::Business => {
                let worked = self.worked_by(from.timestamp()) + seconds;
                let begun = self.shifts.partition_point(|shift| shift.worked_before <= worked);
                let shift = self.shifts[..begun].last();
                shift.map(|shift| shift.start + worked - shift.worked_before)
            }
        };
        end.and_then(|end| Time::from_timestamp(end, 0)).unwrap_or(Time::MAX_UTC)
    }

    pub(crate) fn working_day_before(&self, day: NaiveDate) -> Option<NaiveDate> {
        let earlier = self.shifts.partition_point(|shift| shift.day < day);
        self.shifts[..earlier].last().map(|shift| shift.day)
    }

    fn worked_by(&self, time: i64) -> i64 {
        let begun = self.shifts.partition_point(|shift| shift.start <= time);
        let shift = self.shifts[..begun].last();
        shift.map_or(0, |shift| shift.worked_before + time.min(shift.end) - shift.start)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const HOUR: i64 = 3600;

    /// Nine to five in Berlin, whose clocks go forward on Sunday 29 March 2026.
    fn berlin() -> Calendar {
        Calendar::new(&WorkingHours {
            timezone: chrono_tz::Europe::Berlin,
            ..WorkingHours::default()
        })
    }

    fn at(text: &str) -> Time {
        text.parse().unwrap()
    }

    #[test]
    fn a_weekend_counts_no_business_time_even_when_the_clocks_change() {
        let span = berlin().span(at("2026-03-27T16:00:00+01:00"), at("2026-03-30T10:00:00+02:00"));
        assert_eq!((span.calendar, span.business), (65 * HOUR, 2 * HOUR));
    }

    #[test]
    fn a_target_that_starts_on_friday_evening_ends_on_monday() {
        let end = berlin().after(at("2026-03-27T19:00:00+01:00"), 4 * HOUR, Clock::Business);
        assert_eq!(end, at("2026-03-30T13:00:00+02:00"));
    }

    #[test]
    fn the_working_day_before_monday_is_friday() {
        let day = |text: &str| text.parse::<NaiveDate>().unwrap();
        assert_eq!(berlin().working_day_before(day("2026-03-30")), Some(day("2026-03-27")));
    }
}
