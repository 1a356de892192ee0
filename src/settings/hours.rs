//! Working hours, and the shifts that follow from them.

use std::ops::Range;

use chrono::{Datelike, NaiveDate, NaiveTime, TimeDelta, Weekday};
use chrono_tz::Tz;
use serde::{Deserialize, Serialize};

use super::{Day, TimeOfDay, WorkingDays, values};
use crate::model::{Time, local_time};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct WorkingHours {
    pub days: WorkingDays,
    pub start: TimeOfDay,
    /// At or before `start`, it is on the next day.
    pub end: TimeOfDay,
    #[serde(deserialize_with = "values::timezone")]
    pub timezone: Tz,
    #[serde(deserialize_with = "values::each")]
    pub holidays: Vec<Day>,
    /// Days that are worked although their day of the week is not.
    #[serde(deserialize_with = "values::each", skip_serializing_if = "Vec::is_empty")]
    pub working_dates: Vec<Day>,
}

/// The hours in which a team or a person differs from the company.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct OwnHours {
    pub days: Option<WorkingDays>,
    pub start: Option<TimeOfDay>,
    pub end: Option<TimeOfDay>,
    #[serde(deserialize_with = "values::optional_timezone")]
    pub timezone: Option<Tz>,
    #[serde(deserialize_with = "values::each")]
    pub holidays: Vec<Day>,
    #[serde(deserialize_with = "values::each", skip_serializing_if = "Vec::is_empty")]
    pub working_dates: Vec<Day>,
}

impl OwnHours {
    /// Those who name a time zone are somewhere else, so the company's dates do not apply to them.
    pub(crate) fn over(&self, company: &WorkingHours) -> WorkingHours {
        let dates = |own: &[Day], inherited: &[Day], overruled: &[Day]| {
            let applies = |day: &&Day| self.timezone.is_none() && !overruled.contains(day);
            inherited.iter().filter(applies).chain(own).copied().collect()
        };
        WorkingHours {
            days: self.days.as_ref().unwrap_or(&company.days).clone(),
            start: self.start.unwrap_or(company.start),
            end: self.end.unwrap_or(company.end),
            timezone: self.timezone.unwrap_or(company.timezone),
            holidays: dates(&self.holidays, &company.holidays, &self.working_dates),
            working_dates: dates(&self.working_dates, &company.working_dates, &self.holidays),
        }
    }
}

impl Default for WorkingHours {
    fn default() -> Self {
        use Weekday::{Fri, Mon, Thu, Tue, Wed};
        Self {
            days: WorkingDays(vec![Mon, Tue, Wed, Thu, Fri]),
            start: TimeOfDay(9 * 60),
            end: TimeOfDay(17 * 60),
            timezone: Tz::UTC,
            holidays: Vec::new(),
            working_dates: Vec::new(),
        }
    }
}

impl WorkingHours {
    pub fn minutes_a_day(&self) -> i64 {
        let minutes = self.end.0 - self.start.0;
        if minutes > 0 { minutes } else { (minutes + 24 * 60).max(1) }
    }

    /// The end that was probably meant, if this one makes a day too long to be a night shift.
    pub(crate) fn end_in_the_afternoon(&self) -> Option<TimeOfDay> {
        let is_overlong = self.end.0 < self.start.0 && self.minutes_a_day() >= 16 * 60;
        Some(TimeOfDay(self.end.0 + 12 * 60)).filter(|end| is_overlong && end.0 < 24 * 60)
    }

    pub(crate) fn is_holiday(&self, day: NaiveDate) -> bool {
        self.holidays.contains(&Day(day))
    }

    /// The hours that start on this day, if it is a working day.
    pub(crate) fn shift(&self, day: NaiveDate) -> Option<Range<Time>> {
        let is_worked =
            self.days.0.contains(&day.weekday()) || self.working_dates.contains(&Day(day));
        if self.is_holiday(day) || !is_worked {
            return None;
        }
        let opens = day.and_time(NaiveTime::MIN) + TimeDelta::minutes(self.start.0);
        let closes = opens + TimeDelta::minutes(self.minutes_a_day());
        Some(local_time(opens, self.timezone)..local_time(closes, self.timezone))
    }

    /// The shift that is under way, with the day on which it started.
    pub(crate) fn shift_at(&self, time: Time) -> Option<(NaiveDate, Range<Time>)> {
        let today = time.with_timezone(&self.timezone).date_naive();
        let days = [today, today - TimeDelta::days(1)].into_iter();
        days.filter_map(|day| Some((day, self.shift(day)?))).find(|shift| shift.1.contains(&time))
    }

    /// The same point in the next shift, for a time that is in one.
    pub(crate) fn a_working_day_after(&self, time: Time) -> Option<Time> {
        let (day, shift) = self.shift_at(time)?;
        let next = day.iter_days().skip(1).find_map(|day| self.shift(day))?;
        Some(next.start + (time - shift.start))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn at(text: &str) -> Time {
        text.parse().unwrap()
    }

    #[test]
    fn a_night_shift_belongs_to_the_day_on_which_it_starts() {
        let hours = WorkingHours {
            start: TimeOfDay(22 * 60),
            end: TimeOfDay(6 * 60),
            ..WorkingHours::default()
        };
        let (friday, _) = hours.shift_at(at("2026-03-07T05:59:00Z")).unwrap();
        assert_eq!(friday.to_string(), "2026-03-06");
        assert_eq!(hours.shift_at(at("2026-03-07T06:00:00Z")), None);
        assert_eq!(hours.shift_at(at("2026-03-09T01:00:00Z")), None);
    }

    #[test]
    fn the_next_working_day_skips_weekends_and_holidays_and_keeps_the_local_time() {
        let holidays = vec![Day("2026-03-30".parse().unwrap())];
        let hours = WorkingHours {
            timezone: chrono_tz::Europe::Berlin,
            holidays,
            ..WorkingHours::default()
        };
        assert_eq!(
            hours.a_working_day_after(at("2026-03-27T09:00:00Z")),
            Some(at("2026-03-31T08:00:00Z"))
        );
    }
}
