//! A table as a picture, so that it can be pinned, shared and sent like any chart.

use super::canvas::{Canvas, Rect, Text};
use super::standalone::wrap;
use super::{Margins, Plot};
use crate::charts::{Chart, Hue};
use crate::words;

const LINE: f64 = 16.0;
const MOST_LINES: usize = 5;
/// Above and below a row's lines, together.
const PADDING: f64 = 8.0;
/// The names' part of the width.
const NAMES: f64 = 0.2;
/// The room that all columns have. `charts.css` gives a table at least this width.
const EMS: f64 = 40.0;

pub(super) fn plot(chart: &Chart, mut canvas: Canvas) -> Plot {
    let columns = Vec::from_iter(chart.drawn());
    let (width, room) = ((1.0 - NAMES) / columns.len() as f64, EMS / columns.len() as f64);
    let right = |place: usize| NAMES + width * (place + 1) as f64;
    let lines_of = |text: &str| wrap(&words::unbroken(text), room, MOST_LINES);
    let style = Text { shift: -4.0, ..Text::END };
    let write = |canvas: &mut Canvas, place: usize, top: f64, lines: &[String]| {
        for (number, line) in lines.iter().enumerate() {
            canvas.text((right(place), top + LINE * (number + 1) as f64), style, line);
        }
    };
    let height_of = |cells: &[Vec<String>]| {
        LINE * cells.iter().map(Vec::len).max().unwrap_or(0) as f64 + PADDING
    };
    let heads = Vec::from_iter(columns.iter().map(|(_, column, _)| lines_of(&column.name)));
    for (place, lines) in heads.iter().enumerate() {
        write(&mut canvas, place, 0.0, lines);
    }
    let mut top = height_of(&heads);
    for row in chart.drawn_rows() {
        let notes = row.notes.iter().take(columns.len());
        let notes = Vec::from_iter(notes.map(|(note, _)| lines_of(note)));
        let height = LINE + height_of(&notes);
        canvas.grid_line(top);
        let name = words::clip(&row.label, 22);
        canvas.text((0.0, top + LINE), Text { is_strong: true, ..Text::START }, &name);
        for (place, (index, column, _)) in columns.iter().enumerate() {
            let (value, (note, is_good)) =
                (chart.text(row, *index), row.notes.get(place).cloned().unwrap_or_default());
            let cell = Rect {
                x: right(place) - width * 0.97,
                y: top + 2.0,
                width: width * 0.97,
                height: height - 4.0,
            };
            canvas.mark(
                &format!("{}, {}: {value} {note}", row.label, column.name),
                row.cell_links.get(place).and_then(Option::as_ref),
                |canvas| {
                    canvas.target(cell);
                    is_good.inspect(|is_good| {
                        canvas.rect(cell, if *is_good { Hue::Green } else { Hue::Red }, 0.12)
                    });
                    let strong = Text { is_strong: true, ..style };
                    canvas.text((right(place), top + LINE), strong, &value);
                    notes.get(place).inspect(|lines| write(canvas, place, top + LINE, lines));
                },
            );
        }
        top += height;
    }
    let margins = Margins { class: "table", top: 0.0, right: 0.0, bottom: 0.0, left: 0.0 };
    Plot { marks: canvas.finish(), height: top, margins }
}
