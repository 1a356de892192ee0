//! How long to wait before trying again.

use std::time::Duration;

/// The wait doubles with each earlier failure, up to `longest`.
pub(crate) fn wait(first: Duration, earlier_failures: u32, longest: Duration) -> Duration {
    first.saturating_mul(2u32.saturating_pow(earlier_failures)).min(longest)
}

#[test]
fn the_wait_doubles_up_to_the_longest() {
    let minutes = |failures| wait(Duration::from_mins(1), failures, Duration::from_mins(30));
    assert_eq!([0, 1, 2, 4, 5, 500].map(|n| minutes(n).as_secs() / 60), [1, 2, 4, 16, 30, 30]);
}
