//! Bars that lie under their labels, which leaves room for long names on a phone.

use super::canvas::{Canvas, Rect, Text};
use super::series::tip;
use super::{Margins, Plot, Size};
use crate::charts::{Chart, Row, Shape};
use crate::words;

const SHORTEST_LABEL: usize = 12;

pub(super) fn plot(chart: &Chart, size: Size, mut canvas: Canvas) -> Plot {
    let (most_rows, longest_label, letters_in_a_row): (usize, usize, usize) =
        if size == Size::Small { (4, 24, 35) } else { (usize::MAX, 32, usize::MAX) };
    let rows = &chart.drawn_rows()[..chart.drawn_rows().len().min(most_rows)];
    // A few bars grow, to stand as tall as the charts beside them.
    let row_height = match size {
        Size::Small => 36.0,
        Size::Full => (250.0 / rows.len() as f64)
            .clamp(if chart.shape == Shape::Pairs { 44.0 } else { 36.0 }, 64.0)
            .floor(),
    };
    let thickness = 9.0 + (row_height - 36.0) * 0.65;
    let is_paired = chart.shape == Shape::Pairs;
    let total = |row: &Row| {
        let values = chart.drawn().filter_map(|(index, ..)| row.values[index]);
        if is_paired { values.fold(0.0, f64::max) } else { values.sum() }
    };
    let greatest = rows.iter().map(total).fold(0.0, f64::max);
    for (place, row) in rows.iter().enumerate() {
        let top = place as f64 * row_height;
        let whole = if chart.shape == Shape::Proportions { total(row) } else { greatest };
        canvas.mark(&tip(chart, row), row.link.as_ref(), |canvas| {
            canvas.target(Rect { x: 0.0, y: top, width: 1.0, height: row_height });
            let value = || chart.drawn().next().map(|(index, ..)| chart.text(row, index));
            let caption = row.caption.clone().or_else(value).unwrap_or_default();
            let room = letters_in_a_row.saturating_sub(caption.chars().count()).max(SHORTEST_LABEL);
            let label = words::clip(&row.label, longest_label.min(room));
            canvas.text((0.0, top + 15.0), Text { is_strong: true, ..Text::START }, &label);
            canvas.text((1.0, top + 15.0), Text::END, &caption);
            let mut x = 0.0;
            for (index, _, hue) in chart.drawn() {
                let Some(value) = row.values[index].filter(|value| *value > 0.0) else { continue };
                let width = (value / whole).max(0.004);
                let bar = Rect { x, y: top + 21.0, width, height: thickness };
                match (is_paired, index) {
                    (true, 0) => canvas.rect(Rect { height: thickness * 0.4, ..bar }, hue, 1.0),
                    (true, _) => canvas.rect(
                        Rect { y: bar.y + thickness * 0.4 + 1.5, height: thickness * 0.75, ..bar },
                        row.hue.unwrap_or(hue),
                        1.0,
                    ),
                    (false, _) => canvas.rect(bar, row.hue.unwrap_or(hue), 1.0),
                }
                x += if is_paired { 0.0 } else { width };
            }
        });
    }
    let margins = Margins { class: "bars", top: 0.0, right: 0.0, bottom: 0.0, left: 0.0 };
    Plot { marks: canvas.finish(), height: rows.len() as f64 * row_height, margins }
}
