//! Seeded chance.

use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;

pub(super) struct Dice(ChaCha8Rng);

impl Dice {
    /// Each stream of a seed is independent of the others.
    pub(super) fn new(seed: u64, stream: u64) -> Self {
        let mut rng = ChaCha8Rng::seed_from_u64(seed);
        rng.set_stream(stream);
        Self(rng)
    }

    pub(super) fn chance(&mut self, probability: f64) -> bool {
        self.fraction() < probability
    }

    pub(super) fn fraction(&mut self) -> f64 {
        self.0.random()
    }

    /// Both ends included; `low` if they are the wrong way round.
    pub(super) fn between(&mut self, low: i64, high: i64) -> i64 {
        self.0.random_range(low..=high.max(low))
    }

    pub(super) fn index(&mut self, count: usize) -> usize {
        self.between(0, count as i64 - 1) as usize
    }

    pub(super) fn pick<T: Copy>(&mut self, options: &[T]) -> T {
        options[self.index(options.len())]
    }

    /// A log-normal factor around 1: mostly near it, now and then far above.
    pub(super) fn factor(&mut self, spread: f64) -> f64 {
        (self.0.sample::<f64, _>(StandardNormal).clamp(-3.5, 3.5) * spread).exp()
    }

    /// A heavy-tailed amount with this median, at least 1.
    pub(super) fn around(&mut self, median: i64, spread: f64) -> i64 {
        ((median as f64 * self.factor(spread)) as i64).max(1)
    }
}
