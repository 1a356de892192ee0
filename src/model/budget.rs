//! The points that a forge allows, and how fast they may be spent.

use chrono::TimeDelta;

use super::Time;

const WINDOW: TimeDelta = TimeDelta::hours(1);
/// Points are kept for this long past the reset, so that the last minutes do not use them all.
const MARGIN: TimeDelta = TimeDelta::minutes(5);
/// Work that can wait leaves this share of an even pace to changes.
const KEPT_FOR_CHANGES: f64 = 0.6;
/// Below this share of an even pace, changes are looked for less often.
const SLOW_BELOW: f64 = 0.5;
const MOST_SLOWDOWN: f64 = 10.0;

/// What a forge last said of a rate limit. Other programs may spend from it too.
#[derive(Debug, Clone, Copy, PartialEq, sqlx::FromRow)]
pub(crate) struct Budget {
    pub points: i32,
    pub remaining: i32,
    /// By our clock.
    pub resets_at: Time,
}

impl Budget {
    /// The points that remain, as a share of those that would remain at an even pace.
    fn headroom(&self, now: Time) -> f64 {
        if now >= self.resets_at || self.points <= 0 {
            return 1.0;
        }
        let left = (self.resets_at - now).min(WINDOW) + MARGIN;
        let even =
            f64::from(self.points) * left.as_seconds_f64() / (WINDOW + MARGIN).as_seconds_f64();
        f64::from(self.remaining) / even
    }

    /// Whether work that can wait, such as old history, may spend points now.
    pub(crate) fn has_spare(&self, now: Time) -> bool {
        self.headroom(now) > KEPT_FOR_CHANGES
    }

    /// How many times longer than usual to wait between surveys.
    pub(crate) fn slowdown(&self, now: Time) -> u32 {
        (SLOW_BELOW / self.headroom(now)).powi(2).ceil().clamp(1.0, MOST_SLOWDOWN) as u32
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn history_waits_first_and_surveys_slow_down_later() {
        let now = Time::UNIX_EPOCH;
        for (remaining, minutes_left, expected) in [
            (5000, 60, (true, 1)),
            (2900, 60, (false, 1)),
            (2900, 30, (true, 1)),
            (2000, 60, (false, 2)),
            (100, 1, (false, 6)),
            (0, 30, (false, 10)),
            (0, 0, (true, 1)),
        ] {
            let resets_at = now + TimeDelta::minutes(minutes_left);
            let budget = Budget { points: 5000, remaining, resets_at };
            assert_eq!((budget.has_spare(now), budget.slowdown(now)), expected, "{budget:?}");
        }
    }
}
