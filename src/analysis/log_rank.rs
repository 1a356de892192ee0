//! The log-rank test: whether waits end later in one period than in another. A wait that has not
//! ended counts for as long as it has lasted, so a jam that lets nothing finish still shows.

use super::stats::{CRITICAL_Z, FEWEST};

/// A change is large from this ratio between the rates at which waits end.
const LARGE: f64 = 1.5;

#[derive(Debug, Clone, Copy)]
pub(crate) struct Wait {
    pub seconds: i32,
    /// It is of the window, and not of the period to compare with.
    pub is_now: bool,
    /// Else it goes on, or was broken off.
    pub has_ended: bool,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Shift {
    TooFew,
    Slower {
        is_large: bool,
    },
    Faster,
    /// The data rules out a large change.
    Steady,
    Unclear,
}

/// It takes the waits one by one, the longest first, so one pass can test many groups.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct LogRank {
    /// Of each period, the waits so far.
    counts: [u32; 2],
    /// The length of the latest waits, and how many of each period ended at it.
    seconds: i32,
    ended: [u32; 2],
    /// How many more of the window's waits would have ended if nothing had changed.
    shortfall: f64,
    variance: f64,
}

impl LogRank {
    #[inline]
    pub(crate) fn add(&mut self, wait: Wait) {
        if wait.seconds != self.seconds {
            *self = Self { seconds: wait.seconds, ..self.settled() };
        }
        self.counts[usize::from(wait.is_now)] += 1;
        self.ended[usize::from(wait.is_now)] += u32::from(wait.has_ended);
    }

    /// With the latest waits counted, which had to wait for their equals.
    fn settled(mut self) -> Self {
        let [all, ended] = [self.counts, self.ended].map(|[before, now]| f64::from(before + now));
        if ended > 0.0 && all > 1.0 {
            let share = f64::from(self.counts[1]) / all;
            self.shortfall += ended * share - f64::from(self.ended[1]);
            self.variance += ended * share * (1.0 - share) * (all - ended) / (all - 1.0);
        }
        Self { ended: [0; 2], ..self }
    }

    /// The waits of the period that has fewer.
    pub(crate) fn fewest(self) -> usize {
        self.counts[0].min(self.counts[1]) as usize
    }

    pub(crate) fn count(self) -> usize {
        (self.counts[0] + self.counts[1]) as usize
    }

    /// Positive when the window's waits are longer.
    pub(crate) fn z(self) -> f64 {
        let Self { shortfall, variance, .. } = self.settled();
        if variance > 0.0 { shortfall / variance.sqrt() } else { 0.0 }
    }

    /// The logarithm of how many times more slowly the window's waits end (Peto's estimate).
    pub(crate) fn log_ratio(self) -> f64 {
        let Self { shortfall, variance, .. } = self.settled();
        if variance > 0.0 { shortfall / variance } else { 0.0 }
    }

    pub(crate) fn shift(self) -> Shift {
        let furthest = self.log_ratio().abs() + CRITICAL_Z / self.settled().variance.sqrt();
        match self.z() {
            _ if self.fewest() < FEWEST => Shift::TooFew,
            z if z > CRITICAL_Z => Shift::Slower { is_large: self.log_ratio() >= LARGE.ln() },
            z if z < -CRITICAL_Z => Shift::Faster,
            _ if furthest < LARGE.ln() => Shift::Steady,
            _ => Shift::Unclear,
        }
    }
}

impl FromIterator<Wait> for LogRank {
    fn from_iter<T: IntoIterator<Item = Wait>>(waits: T) -> Self {
        let mut test = Self::default();
        waits.into_iter().for_each(|wait| test.add(wait));
        test
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A negative length stands for a wait that goes on.
    fn test(before: impl IntoIterator<Item = i32>, now: impl IntoIterator<Item = i32>) -> LogRank {
        let wait = |is_now| {
            move |length: i32| Wait { seconds: length.abs(), is_now, has_ended: length > 0 }
        };
        let mut waits = Vec::from_iter(
            before.into_iter().map(wait(false)).chain(now.into_iter().map(wait(true))),
        );
        waits.sort_by_key(|wait| -wait.seconds);
        waits.into_iter().collect()
    }

    /// Freireich's trial of 1963, whose chi-square is 16.79.
    #[test]
    fn it_agrees_with_the_textbook_example() {
        let placebo = [1, 1, 2, 2, 3, 4, 4, 5, 5, 8, 8, 8, 8, 11, 11, 12, 12, 15, 17, 22, 23];
        let treated = [
            6, 6, 6, -6, 7, -9, 10, -10, -11, 13, 16, -17, -19, -20, 22, 23, -25, -32, -32, -34,
            -35,
        ];
        assert!((test(placebo, treated).z().powi(2) - 16.79).abs() < 0.005);
        assert_eq!(test(placebo, treated).shift(), Shift::Slower { is_large: true });
        assert_eq!(test(treated, placebo).shift(), Shift::Faster);
    }

    #[test]
    fn only_many_waits_rule_out_a_large_change() {
        assert_eq!(test(1..10, 1..10).shift(), Shift::TooFew);
        assert_eq!(test(1..20, 1..20).shift(), Shift::Unclear);
        assert_eq!(test(1..200, 1..200).shift(), Shift::Steady);
        assert_eq!(test([5; 40], [5; 40]).z(), 0.0);
    }

    #[test]
    fn waits_that_never_end_are_slower() {
        assert_eq!(test(1..20, -60..-40).shift(), Shift::Slower { is_large: true });
    }
}
