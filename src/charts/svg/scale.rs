//! The upright axis.

use crate::charts::Unit;
use crate::model::Clock;
use crate::words;

const CALENDAR_HOURS: [f64; 14] = [
    1.0 / 60.0,
    5.0 / 60.0,
    0.25,
    1.0,
    3.0,
    8.0,
    24.0,
    72.0,
    168.0,
    720.0,
    2160.0,
    8760.0,
    24_000.0,
    240_000.0,
];
const BUSINESS_HOURS: [f64; 12] =
    [1.0 / 60.0, 5.0 / 60.0, 0.25, 1.0, 3.0, 8.0, 20.0, 40.0, 160.0, 500.0, 2000.0, 60_000.0];
/// The least room between two labels, in pixels.
const LABEL_GAP: f64 = 21.0;

/// Durations span minutes to years, so theirs is logarithmic. Others start at zero.
pub(super) struct Scale {
    unit: Unit,
    clock: Clock,
    height: f64,
    /// From the bottom to the top; at least two.
    steps: Vec<f64>,
}

impl Scale {
    pub(super) fn new(
        unit: Unit,
        clock: Clock,
        values: impl Iterator<Item = f64>,
        height: f64,
    ) -> Self {
        let (least, most) =
            values.fold((f64::MAX, 0.0_f64), |(least, most), v| (least.min(v), most.max(v)));
        let steps = match unit {
            Unit::Seconds => {
                let hours =
                    if clock == Clock::Business { &BUSINESS_HOURS[..] } else { &CALENDAR_HOURS };
                let all = Vec::from_iter(hours.iter().map(|hours| hours * 3600.0));
                let first = all.partition_point(|step| *step <= least).clamp(1, all.len() - 1) - 1;
                let last = all.partition_point(|step| *step < most).clamp(first + 1, all.len() - 1);
                all[first..=last].to_vec()
            }
            Unit::Count | Unit::Number => even_steps(most.max(1.0), height),
            Unit::Share => {
                let percents = even_steps((most * 100.0 - 1e-6).max(1.0), height);
                percents.into_iter().map(|percent| percent / 100.0).collect()
            }
        };
        Self { unit, clock, height, steps }
    }

    pub(super) fn y(&self, value: f64) -> f64 {
        let (bottom, top) = (self.steps[0], self.steps[self.steps.len() - 1]);
        let value = value.clamp(bottom, top);
        let part = match self.unit {
            Unit::Seconds => (value / bottom).ln() / (top / bottom).ln(),
            Unit::Count | Unit::Number | Unit::Share => value / top,
        };
        self.height * (1.0 - part)
    }

    /// The height and text of each label that has room.
    pub(super) fn labels(&self) -> Vec<(f64, String)> {
        let mut labels: Vec<(f64, String)> = Vec::new();
        for &step in &self.steps {
            if labels.last().is_none_or(|(below, _)| below - self.y(step) >= LABEL_GAP) {
                let text = match self.unit {
                    Unit::Seconds => words::duration(step, self.clock),
                    Unit::Count | Unit::Number => words::count(step as i64),
                    Unit::Share => words::percent(Some(step)),
                };
                labels.push((self.y(step), text));
            }
        }
        labels
    }
}

fn even_steps(most: f64, height: f64) -> Vec<f64> {
    let least_step = (most / (height / 44.0).floor().max(2.0)).max(1.0);
    let magnitude = 10_f64.powf(least_step.log10().floor());
    let steps = [1.0, 2.0, 2.5, 5.0].into_iter().map(|factor| factor * magnitude);
    let step = steps.filter(|step| step.fract() == 0.0).find(|step| *step >= least_step);
    let step = step.unwrap_or(10.0 * magnitude);
    (0..=(most / step).ceil() as u32).map(|index| f64::from(index) * step).collect()
}
