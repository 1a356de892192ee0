//! Draws charts. Places from left to right are percentages, so that a plot fits any width while
//! its text keeps its size. There is no inline style, which the pages' policy forbids.

mod badge;
mod bars;
mod canvas;
mod heat_map;
mod life;
mod scale;
mod series;
mod spark;
mod standalone;
mod table;

pub(crate) use badge::{BadgeStatus, badge};
pub(crate) use life::{life, turn_of};
pub(crate) use spark::spark;
pub(crate) use standalone::{DARK_MODE, height, sheet, standalone};

use self::canvas::Canvas;
use super::{Chart, Shape};

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Size {
    /// Beside a headline: the first series or the first few bars.
    Small,
    Full,
}

/// Room around the plot for its labels, in pixels. `charts.css` has the same for each class.
struct Margins {
    class: &'static str,
    top: f64,
    right: f64,
    bottom: f64,
    left: f64,
}

struct Plot {
    marks: String,
    height: f64,
    margins: Margins,
}

fn plot(chart: &Chart, size: Size, canvas: Canvas) -> Plot {
    match chart.shape {
        Shape::Lines | Shape::Columns | Shape::Scatter => series::plot(chart, size, canvas),
        Shape::Bars | Shape::Proportions | Shape::Pairs => bars::plot(chart, size, canvas),
        Shape::Table => table::plot(chart, canvas),
        Shape::HeatMap => heat_map::plot(chart, canvas),
    }
}

/// The plot alone, for a page, with links and tooltips.
pub(crate) fn inline(chart: &Chart, size: Size) -> String {
    in_page(plot(chart, size, Canvas::for_page()), &chart.title)
}

fn in_page(Plot { marks, height, margins }: Plot, label: &str) -> String {
    // A table scrolls where it has no room, and keys must be able to do that.
    let focus = if margins.class == "table" { r#" tabindex="0""# } else { "" };
    format!(
        r#"<div class="plot {}"{focus}><svg width="100%" height="{height}" role="group" aria-label="{}">{marks}</svg></div>"#,
        margins.class,
        canvas::Escaped(label),
    )
}
