//! The difference between two kinds of pull request, among those that are otherwise alike.
//!
//! Each stratum, such as one size band of one repository, gives a difference of means, and these are
//! averaged by their precision. What size still explains inside a band is taken out by a common slope.

/// Several metrics are tried at once, so each interval is a 99% one.
const Z: f64 = 2.576;
/// Each kind needs this many pull requests in the strata that have both.
const FEWEST: f64 = 10.0;

/// The sums over some pull requests, each with a size `x` and an outcome `y`.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Sums {
    n: f64,
    x: f64,
    y: f64,
    xx: f64,
    xy: f64,
    yy: f64,
}

impl Sums {
    pub(crate) fn add(&mut self, x: f64, y: f64) {
        *self = self.with(Self { n: 1.0, x, y, xx: x * x, xy: x * y, yy: y * y });
    }

    fn with(self, other: Self) -> Self {
        let Self { n, x, y, xx, xy, yy } = other;
        Self {
            n: self.n + n,
            x: self.x + x,
            y: self.y + y,
            xx: self.xx + xx,
            xy: self.xy + xy,
            yy: self.yy + yy,
        }
    }

    /// `xx`, `xy` and `yy` around the means.
    fn centred(self) -> [f64; 3] {
        let Self { n, x, y, xx, xy, yy } = self;
        [xx - x * x / n, xy - x * y / n, yy - y * y / n]
    }
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Difference {
    /// The second kind's outcome less the first's, and how far that may be off.
    pub estimate: f64,
    pub margin: f64,
    /// How many of each kind had something to be compared with.
    pub matched: [usize; 2],
}

pub(crate) fn difference(strata: impl Iterator<Item = [Sums; 2]>) -> Option<Difference> {
    let strata = Vec::from_iter(strata.filter(|pair| pair.iter().all(|sums| sums.n > 0.0)));
    let matched = [0, 1].map(|kind| strata.iter().map(|pair| pair[kind].n).sum::<f64>());
    if matched.iter().any(|count| *count < FEWEST) {
        return None;
    }
    let within =
        |which: usize| strata.iter().flatten().map(|sums| sums.centred()[which]).sum::<f64>();
    let spread_of_sizes = Some(within(0)).filter(|spread| *spread > 1e-6);
    let slope = spread_of_sizes.map_or(0.0, |spread| within(1) / spread);
    let (mut weights, mut gap_y, mut gap_x, mut variance) = (0.0, 0.0, 0.0, 0.0);
    for [first, second] in strata {
        let both = first.with(second);
        let (weight, [xx, xy, yy]) = (first.n * second.n / both.n, both.centred());
        weights += weight;
        gap_y += weight * (second.y / second.n - first.y / first.n);
        gap_x += weight * (second.x / second.n - first.x / first.n);
        variance += weight * (yy - 2.0 * slope * xy + slope * slope * xx).max(0.0) / (both.n - 1.0);
    }
    let (gap_y, gap_x, variance) = (gap_y / weights, gap_x / weights, variance / weights);
    let of_slope = spread_of_sizes.map_or(0.0, |spread| gap_x * gap_x / spread);
    Some(Difference {
        estimate: gap_y - slope * gap_x,
        margin: Z * (variance * (1.0 / weights + of_slope)).sqrt(),
        matched: matched.map(|count| count as usize),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sums(sizes: std::ops::Range<i32>, outcome: impl Fn(f64) -> f64) -> Sums {
        let mut sums = Sums::default();
        sizes.map(f64::from).for_each(|size| sums.add(size, outcome(size)));
        sums
    }

    #[test]
    fn neither_the_stratum_nor_the_size_inside_it_counts_as_a_difference() {
        let strata = |effect: f64| {
            [
                [sums(5..25, |x| 2.0 * x), sums(0..10, |x| 2.0 * x + effect)],
                [sums(0..9, |x| 2.0 * x + 100.0), sums(0..3, |x| 2.0 * x + 100.0 + effect)],
                [sums(0..0, |_| 0.0), sums(0..50, |_| 999.0)],
            ]
        };
        for effect in [0.0, 3.0] {
            let found = difference(strata(effect).into_iter()).unwrap();
            assert!((found.estimate - effect).abs() < 1e-9, "{found:?}");
            assert_eq!(found.matched, [29, 13]);
        }
        assert_eq!(difference(strata(3.0).into_iter().skip(1)), None);
    }
}
