//! Time that keeps its precision.

use chrono::{
    DateTime, Datelike, DurationRound, NaiveDate, NaiveDateTime, NaiveTime, SubsecRound, TimeDelta,
    TimeZone, Utc,
};
use chrono_tz::Tz;
use serde::{Deserialize, Serialize};

pub type Time = DateTime<Utc>;

/// A day written as `2026-12-25`, in a year that a pull request could have seen.
pub fn parse_day(text: &str) -> Option<NaiveDate> {
    text.parse().ok().filter(|day: &NaiveDate| (1970..=2999).contains(&day.year()))
}

pub fn start_of_day(day: NaiveDate, tz: Tz) -> Time {
    local_time(day.and_time(NaiveTime::MIN), tz)
}

/// The clock moves in whole minutes, so that a report is the same throughout one.
pub(crate) fn present() -> Time {
    let now = chrono::Utc::now();
    now.duration_trunc(TimeDelta::minutes(1)).unwrap_or(now)
}

/// A wall-clock time that the clocks skipped stands for the first one after it.
pub(crate) fn local_time(mut local: NaiveDateTime, tz: Tz) -> Time {
    loop {
        if let Some(time) = tz.from_local_datetime(&local).earliest() {
            return time.to_utc();
        }
        local += TimeDelta::minutes(15);
    }
}

/// When something happened: a range of whole seconds, both ends included.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize, utoipa::ToSchema)]
pub struct Moment {
    /// The earliest that it can have happened.
    #[schema(value_type = String, format = DateTime)]
    pub earliest: Time,
    /// The latest that it can have happened.
    #[schema(value_type = String, format = DateTime)]
    pub latest: Time,
}

impl Moment {
    pub fn exact(at: Time) -> Self {
        Self::lasting(at.trunc_subsecs(0), 1)
    }

    /// Some time in the minute that starts at `start`.
    pub fn minute(start: Time) -> Self {
        Self::lasting(start, 60)
    }

    /// Some time on a day in UTC.
    pub fn day(day: NaiveDate) -> Self {
        Self::lasting(day.and_time(NaiveTime::MIN).and_utc(), 86_400)
    }

    fn lasting(earliest: Time, seconds: i64) -> Self {
        let latest = earliest.checked_add_signed(TimeDelta::seconds(seconds - 1));
        Self { earliest, latest: latest.unwrap_or(earliest) }
    }

    /// The one time that stands for this moment in every figure.
    pub fn midpoint(self) -> Time {
        if self.is_exact() {
            return self.earliest;
        }
        self.earliest + TimeDelta::seconds(self.width() / 2)
    }

    pub fn width(self) -> i64 {
        self.latest.timestamp() - self.earliest.timestamp()
    }

    pub fn is_exact(self) -> bool {
        self.earliest == self.latest
    }

    pub fn contains(self, other: Self) -> bool {
        self.earliest <= other.earliest && other.latest <= self.latest
    }

    /// The least and the most seconds that can lie between this moment and a later one.
    pub fn bounds_until(self, later: Self) -> (i64, i64) {
        let least = later.earliest.timestamp() - self.latest.timestamp();
        let most = later.latest.timestamp() - self.earliest.timestamp();
        (least.max(0), most.max(0))
    }

    /// Tightens moments that are known to have happened in this order. A neighbour that
    /// contradicts a moment is ignored.
    pub fn narrow_in_order(moments: &mut [Self]) {
        let mut floor = Time::MIN_UTC;
        for moment in moments.iter_mut() {
            if floor <= moment.latest {
                moment.earliest = moment.earliest.max(floor);
            }
            floor = moment.earliest;
        }
        let mut ceiling = Time::MAX_UTC;
        for moment in moments.iter_mut().rev() {
            if ceiling >= moment.earliest {
                moment.latest = moment.latest.min(ceiling);
            }
            ceiling = moment.latest;
        }
    }
}

/// Orders by precision, not by time: of two sightings of one thing, the greater is kept.
impl Ord for Moment {
    fn cmp(&self, other: &Self) -> std::cmp::Ordering {
        (other.width(), other.earliest).cmp(&(self.width(), self.earliest))
    }
}

impl PartialOrd for Moment {
    fn partial_cmp(&self, other: &Self) -> Option<std::cmp::Ordering> {
        Some(self.cmp(other))
    }
}
