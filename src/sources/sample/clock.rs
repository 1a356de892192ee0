//! Working hours. Times here are seconds since 1970.

use crate::model::Time;

pub(super) const MINUTE: i64 = 60;
pub(super) const HOUR: i64 = 60 * MINUTE;
pub(super) const DAY: i64 = 24 * HOUR;
pub(super) const WEEK: i64 = 7 * DAY;
const WORKING_DAY: i64 = 9 * HOUR;
const A_MONDAY: i64 = 4 * DAY;

pub(super) fn time(at: i64) -> Time {
    Time::from_timestamp(at, 0).unwrap_or_default()
}

/// One person's working week: Monday to Friday.
#[derive(Debug, Clone, Copy)]
pub(super) struct Hours {
    /// Seconds after midnight UTC.
    pub starts: i64,
}

impl Hours {
    /// All the time that this person has worked by then.
    pub(super) fn worked_by(self, at: i64) -> i64 {
        let since = at - A_MONDAY - self.starts;
        let (weeks, day) = (since.div_euclid(WEEK), since.rem_euclid(WEEK) / DAY);
        let today = if day < 5 { since.rem_euclid(DAY).min(WORKING_DAY) } else { 0 };
        (weeks * 5 + day.min(5)) * WORKING_DAY + today
    }

    /// When they will have worked that long.
    pub(super) fn when_worked(self, worked: i64) -> i64 {
        let days = worked / WORKING_DAY;
        A_MONDAY + self.starts + days / 5 * WEEK + days % 5 * DAY + worked % WORKING_DAY
    }

    pub(super) fn after(self, at: i64, work: i64) -> i64 {
        self.when_worked(self.worked_by(at) + work)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn work_that_overruns_a_friday_ends_on_monday() {
        let at = |text: &str| text.parse::<Time>().unwrap().timestamp();
        let hours = Hours { starts: 9 * HOUR };
        assert_eq!(hours.after(at("2026-03-06T17:00:00Z"), 2 * HOUR), at("2026-03-09T10:00:00Z"));
        assert_eq!(hours.after(at("2026-03-08T12:00:00Z"), HOUR), at("2026-03-09T10:00:00Z"));
    }
}
