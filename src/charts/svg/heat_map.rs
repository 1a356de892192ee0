//! A grid of counts, darker for more.

use super::canvas::{Canvas, Rect, Text};
use super::series::draw_ticks;
use super::{Margins, Plot};
use crate::charts::{Chart, Hue};
use crate::words;

const ROW_HEIGHT: f64 = 22.0;
/// Past this many columns, a number no longer fits its cell.
const MOST_NUMBERED: usize = 15;
/// Ink stays readable on the darkest cell, in both themes.
const DARKEST: f64 = 0.7;

pub(super) fn plot(chart: &Chart, mut canvas: Canvas) -> Plot {
    let slot = 1.0 / chart.columns.len().max(4) as f64;
    let greatest =
        chart.rows.iter().flat_map(|row| row.values.iter().flatten()).fold(1.0, |a, b| b.max(a));
    for (place, row) in chart.rows.iter().enumerate() {
        let y = place as f64 * ROW_HEIGHT;
        let name = Text { shift: -7.0, is_strong: true, ..Text::END };
        canvas.text((0.0, y + 14.5), name, &words::clip(&row.label, 15));
        for (index, value) in row.values.iter().enumerate() {
            let cell =
                Rect { x: index as f64 * slot, y, width: slot - 0.004, height: ROW_HEIGHT - 2.0 };
            let Some(value) = value.filter(|value| *value > 0.0) else {
                canvas.rect(cell, Hue::Pale, 0.25);
                continue;
            };
            let text = chart.text(row, index);
            let tip = format!("{}\n{}: {text}", row.label, chart.columns[index].name);
            canvas.mark(&tip, row.cell_links.get(index).and_then(Option::as_ref), |canvas| {
                canvas.rect(cell, Hue::Blue, 0.1 + (DARKEST - 0.1) * value / greatest);
                if chart.columns.len() <= MOST_NUMBERED && greatest < 1000.0 {
                    let style =
                        Text { is_strong: true, is_minor: chart.columns.len() > 6, ..Text::MIDDLE };
                    canvas.text((cell.x + cell.width / 2.0, y + 14.5), style, &text);
                }
            });
        }
    }
    let height = chart.rows.len() as f64 * ROW_HEIGHT;
    let margins = if chart.ticks.is_empty() {
        for (index, column) in chart.columns.iter().enumerate() {
            canvas
                .slanted_text(((index as f64 + 0.5) * slot, -5.0), &words::clip(&column.name, 13));
        }
        Margins { class: "heat slanted", top: 84.0, right: 34.0, bottom: 0.0, left: 112.0 }
    } else {
        let mut ticks = chart.ticks.clone();
        ticks.iter_mut().for_each(|tick| tick.x *= slot * chart.columns.len() as f64);
        draw_ticks(&ticks, height + 14.0, &mut canvas);
        Margins { class: "heat", top: 4.0, right: 12.0, bottom: 22.0, left: 112.0 }
    };
    Plot { marks: canvas.finish(), height, margins }
}
