//! A table as a picture, so that it can be pinned, shared and sent like any chart.

use super::canvas::{Canvas, Rect, Text};
use super::{Margins, Plot};
use crate::charts::{Chart, Hue};
use crate::words;

const HEAD_HEIGHT: f64 = 24.0;
const ROW_HEIGHT: f64 = 40.0;
/// The names' part of the width.
const NAMES: f64 = 0.2;
/// How many characters all columns have room for.
const CHARACTERS: usize = 84;

pub(super) fn plot(chart: &Chart, mut canvas: Canvas) -> Plot {
    let columns = Vec::from_iter(chart.drawn());
    let (width, longest) =
        ((1.0 - NAMES) / columns.len() as f64, CHARACTERS / columns.len().max(1));
    let right = |place: usize| NAMES + width * (place + 1) as f64;
    // A narrow plot leaves out every other column.
    let style =
        |place: usize| Text { is_minor: columns.len() > 2 && place.is_multiple_of(2), ..Text::END };
    for (place, (_, column, _)) in columns.iter().enumerate() {
        canvas.text((right(place), 15.0), style(place), &words::clip(&column.name, longest));
    }
    for (line, row) in chart.drawn_rows().iter().enumerate() {
        let top = HEAD_HEIGHT + line as f64 * ROW_HEIGHT;
        canvas.grid_line(top);
        canvas.text(
            (0.0, top + 17.0),
            Text { is_strong: true, ..Text::START },
            &words::clip(&row.label, 22),
        );
        for (place, (index, column, _)) in columns.iter().enumerate() {
            let (value, (note, is_good)) =
                (chart.text(row, *index), row.notes.get(place).cloned().unwrap_or_default());
            let cell = Rect {
                x: right(place) - width * 0.97,
                y: top + 2.0,
                width: width * 0.97,
                height: ROW_HEIGHT - 4.0,
            };
            canvas.mark(
                &format!("{}, {}: {value} {note}", row.label, column.name),
                row.cell_links.get(place).and_then(Option::as_ref),
                |canvas| {
                    canvas.target(cell);
                    is_good.inspect(|is_good| {
                        canvas.rect(cell, if *is_good { Hue::Green } else { Hue::Red }, 0.12)
                    });
                    let style = Text { shift: -4.0, ..style(place) };
                    canvas.text(
                        (right(place), top + 17.0),
                        Text { is_strong: true, ..style },
                        &value,
                    );
                    canvas.text((right(place), top + 33.0), style, &words::clip(&note, longest));
                },
            );
        }
    }
    let margins = Margins { class: "bars", top: 0.0, right: 0.0, bottom: 0.0, left: 0.0 };
    Plot {
        marks: canvas.finish(),
        height: HEAD_HEIGHT + chart.drawn_rows().len() as f64 * ROW_HEIGHT,
        margins,
    }
}
