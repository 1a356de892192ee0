//! When a milestone will be done, by replaying its recent weeks in random order.

use chrono::TimeDelta;
use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};

use crate::model::{MilestoneMembership, Time};

pub(super) const RUNS: usize = 1000;
const RECENT_WEEKS: i32 = 12;
const FEWEST_WEEKS: usize = 3;
const FEWEST_FINISHED: u32 = 3;
/// A run that takes longer counts as never finishing.
pub(super) const HORIZON_WEEKS: u32 = 104;

/// What one past week did to the open items.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Week {
    pub finished: u32,
    /// Open items added or reopened, less those moved out.
    pub growth: i32,
}

/// The whole weeks before `now`, newest first. The milestone's first week is planning, not
/// growth, and is left out. An item that was attached when already closed counts for nothing.
pub(crate) fn recent_weeks(stays: &[MilestoneMembership], now: Time) -> Vec<Week> {
    let week = TimeDelta::weeks(1);
    let Some(first) = stays.iter().map(|membership| membership.joined_at).min() else {
        return Vec::new();
    };
    let is_open = |membership: &MilestoneMembership, time| {
        membership.is_member_at(time) && !membership.is_closed_at(time)
    };
    let open_at = |time| stays.iter().filter(|membership| is_open(membership, time)).count() as i32;
    let finished_in = |start: Time, end: Time| {
        let finished = |membership: &&MilestoneMembership| {
            let mut closes = membership.toggles.iter().step_by(2).copied();
            membership.is_closed_at(end)
                && closes.any(|at| {
                    start < at
                        && at <= end
                        && membership.joined_at < at
                        && membership.is_member_at(at)
                })
        };
        stays.iter().filter(finished).count() as u32
    };
    (0..RECENT_WEEKS)
        .map(|back| (now - week * (back + 1), now - week * back))
        .take_while(|(start, _)| *start >= first + week)
        .map(|(start, end)| {
            let finished = finished_in(start, end);
            Week { finished, growth: open_at(end) - open_at(start) + finished as i32 }
        })
        .collect()
}

/// The days that each simulated run took, sorted; infinite for one that never finished.
#[derive(Debug)]
pub(crate) struct Runs(Vec<f64>);

impl Runs {
    /// `None` when there is not enough history. The seed is fixed: same data, same forecast.
    pub(crate) fn simulate(weeks: &[Week], open: u32) -> Option<Self> {
        let finished: u32 = weeks.iter().map(|week| week.finished).sum();
        if weeks.len() < FEWEST_WEEKS || finished < FEWEST_FINISHED {
            return None;
        }
        let mut random = ChaCha8Rng::seed_from_u64(0);
        let mut pick = |from: &[f64]| from[random.random_range(0..from.len() as u32) as usize];
        let net = |week: &Week| f64::from(week.finished) - f64::from(week.growth);
        let weeks = Vec::from_iter(weeks.iter().map(net));
        let mut sample = weeks.clone();
        let mut run = || {
            // A few weeks say little about the pace, so each run draws its own sample of them.
            sample.fill_with(|| pick(&weeks));
            let mut left = f64::from(open);
            for elapsed in 0..HORIZON_WEEKS {
                let progress = pick(&sample);
                if progress >= left {
                    return 7.0 * (f64::from(elapsed) + left / progress);
                }
                left -= progress;
            }
            f64::INFINITY
        };
        Some(Self::of((0..RUNS).map(|_| run()).collect()))
    }

    pub(super) fn of(mut days: Vec<f64>) -> Self {
        // No run takes a negative time, and the bits of other floats sort as the floats do.
        days.sort_unstable_by_key(|days| days.to_bits());
        Self(days)
    }

    /// The days within which this share of the runs finished.
    pub(crate) fn days_for(&self, share: f64) -> Option<f64> {
        let rank = (share * self.0.len() as f64).ceil() as usize;
        self.0.get(rank.saturating_sub(1)).copied().filter(|days| days.is_finite())
    }

    pub(crate) fn share_within(&self, days: f64) -> f64 {
        self.0.partition_point(|taken| *taken <= days) as f64 / self.0.len() as f64
    }
}
