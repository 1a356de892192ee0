//! Percentiles, and whether two samples differ.

/// Fewer pull requests than this in either period support no verdict.
pub(crate) const FEWEST: usize = 10;
/// Two-sided, at the 5% level.
pub(crate) const CRITICAL_Z: f64 = 1.96;

pub(crate) fn percentile(values: &mut [i32], share: f64) -> Option<f64> {
    percentiles(values, [share])[0]
}

/// Interpolates linearly, as `percentile_cont` does. The shares must rise, since each is looked for
/// only above the one before. Reorders the values.
pub(crate) fn percentiles<const N: usize>(
    values: &mut [i32],
    shares: [f64; N],
) -> [Option<f64>; N] {
    let mut passed = 0;
    shares.map(|share| {
        let place = share * values.len().checked_sub(1)? as f64;
        let (_, &mut below, above) = values[passed..].select_nth_unstable(place as usize - passed);
        passed = place as usize;
        let above = above.iter().copied().reduce(i32::min).unwrap_or(below);
        let value = f64::from(below) + f64::from(above - below) * place.fract();
        // To the millisecond, which drops the noise of floating point.
        Some((value * 1000.0).round() / 1000.0)
    })
}

/// The Mann-Whitney statistic as a z-score, corrected for ties: positive when `a` tends to be
/// the larger. Sorts both.
pub(crate) fn rank_sum_z(a: &mut [i32], b: &mut [i32]) -> f64 {
    a.sort_unstable();
    b.sort_unstable();
    let (count_a, count_b) = (a.len() as f64, b.len() as f64);
    let (mut rest_a, mut rest_b) = (&*a, &*b);
    let (mut wins, mut ties) = (0.0, 0.0);
    while let Some(value) = rest_a.first().into_iter().chain(rest_b.first()).min().copied() {
        let run = |values: &[i32]| values.iter().take_while(|other| **other == value).count();
        let (in_a, in_b) = (run(rest_a), run(rest_b));
        wins += in_a as f64 * (count_b - rest_b.len() as f64 + in_b as f64 / 2.0);
        let tied = (in_a + in_b) as f64;
        ties += tied.powi(3) - tied;
        (rest_a, rest_b) = (&rest_a[in_a..], &rest_b[in_b..]);
    }
    let all = count_a + count_b;
    let variance = count_a * count_b / 12.0 * (all + 1.0 - ties / (all * (all - 1.0)));
    if variance > 0.0 { (wins - count_a * count_b / 2.0) / variance.sqrt() } else { 0.0 }
}

/// An upper bound on the chance that one of so many tests gives this z-score by luck, either way.
pub(crate) fn fluke(z: f64, tests: usize) -> f64 {
    let tail = (-z * z / 2.0).exp() / (z * std::f64::consts::TAU.sqrt());
    if z > 1.0 { 2.0 * tail * tests as f64 } else { 1.0 }
}

/// `part / whole`, or `None` when there is no whole.
pub(crate) fn share(part: i64, whole: i64) -> Option<f64> {
    (whole > 0).then(|| part as f64 / whole as f64)
}
