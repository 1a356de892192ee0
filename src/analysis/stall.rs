//! Whether a run of days without a merge is more than a lull.

const DAY: i64 = 86_400;
/// A long weekend is no stall.
const FEWEST_QUIET_DAYS: i64 = 6;
/// The usual pace is that of so many days up to the last merge.
const USUAL_DAYS: i64 = 180;
const FEWEST_MERGE_DAYS: usize = 5;

/// The chance of no merge from the last one until `end`, at the usual pace. `None` where there are too
/// few to show a pace. Times are seconds since 1970.
///
/// It counts days with a merge, since people merge several pull requests at one sitting.
pub(crate) fn chance_of_lull(merges: &[i64], end: i64) -> Option<f64> {
    let last = *merges.iter().max()?;
    let mut days = Vec::from_iter(
        merges.iter().map(|at| (last - at) / DAY).filter(|days| *days <= USUAL_DAYS),
    );
    days.sort_unstable();
    days.dedup();
    let span = *days.last().filter(|_| days.len() >= FEWEST_MERGE_DAYS)?;
    let (busy_share, quiet_days) =
        ((days.len() - 1) as f64 / (span + 1) as f64, (end - last) / DAY);
    Some(if quiet_days < FEWEST_QUIET_DAYS {
        1.0
    } else {
        (1.0 - busy_share).powi(quiet_days as i32)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_lull_is_judged_by_the_share_of_days_with_a_merge() {
        let days = |days: &[i64]| Vec::from_iter(days.iter().map(|day| day * DAY));
        // Before the last, five days of ten had a merge.
        let merges = days(&[0, 0, 0, 2, 4, 6, 8, 9]);
        assert_eq!(chance_of_lull(&merges, 19 * DAY), Some(1.0 / 1024.0));
        assert_eq!(chance_of_lull(&merges, 14 * DAY), Some(1.0));
        assert_eq!(chance_of_lull(&days(&[1; 30]), 99 * DAY), None);
    }
}
