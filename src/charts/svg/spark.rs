//! A trend the size of a word.

use std::fmt::Write;

const WIDTH: f64 = 64.0;
const HEIGHT: f64 = 18.0;
const FEWEST_POINTS: usize = 3;

/// `None` for too few values to show a trend. The scale starts at zero, so noise looks like noise.
pub(crate) fn spark(values: &[Option<f64>]) -> Option<String> {
    let known = Vec::from_iter(values.iter().enumerate().filter_map(|(at, it)| Some((at, (*it)?))));
    let top = known.iter().map(|point| point.1).fold(f64::MIN_POSITIVE, f64::max);
    let mut points = String::new();
    for (at, value) in known.iter().filter(|_| known.len() >= FEWEST_POINTS) {
        let x = 1.0 + (WIDTH - 2.0) * *at as f64 / (values.len() - 1) as f64;
        // Writing to a string cannot fail.
        let _ = write!(points, "{x:.1},{:.1} ", 1.0 + (HEIGHT - 2.0) * (1.0 - value / top));
    }
    (!points.is_empty()).then(|| {
        format!(r#"<svg class="spark" width="{WIDTH}" height="{HEIGHT}" aria-hidden="true"><polyline points="{points}"/></svg>"#)
    })
}
