//! Lines, columns and scattered points, on two axes.

use super::canvas::{Canvas, Rect, Text};
use super::scale::Scale;
use super::{Margins, Plot, Size};
use crate::charts::{Chart, Hue, Row, Shape, Tick, Unit};

/// Up to this many points on a line each get a dot.
const MOST_DOTS: usize = 32;
/// Lone columns look odd when they are wider than this part of the plot.
const WIDEST_COLUMN: f64 = 0.09;
const LINE_HEIGHT: f64 = 14.0;
/// The part of the plot's width in which a marker's text can be clicked.
const MARKER_TARGET: f64 = 0.14;
/// Markers' texts take turns on this many lines.
const MARKER_LINES: usize = 6;
/// This many characters fit half of a phone's plot. The tooltip has the rest.
const LONGEST_MARKER: usize = 26;
const PARTIAL_OPACITY: f64 = 0.5;

pub(super) fn plot(chart: &Chart, size: Size, mut canvas: Canvas) -> Plot {
    let is_brief = size == Size::Small && chart.shape == Shape::Lines;
    let both_periods = (!chart.earlier.is_empty()).then(|| with_earlier_period(chart));
    let chart = both_periods.as_ref().unwrap_or(chart);
    let whole_periods = is_brief.then(|| without_partial_periods(chart)).flatten();
    let chart = whole_periods.as_ref().unwrap_or(chart);
    let drawn = chart.drawn().take(if is_brief { 1 } else { usize::MAX });
    // A small chart has no legend, so it has one colour.
    let colour = |hue| if size == Size::Small { Hue::Blue } else { hue };
    let series = Vec::from_iter(drawn.map(|(index, _, hue)| (index, colour(hue))));
    let height = if size == Size::Small { 112.0 } else { 220.0 };
    let unit = series.first().map_or(Unit::Count, |(index, _)| chart.columns[*index].unit);
    let values =
        |row: &Row| Vec::from_iter(series.iter().filter_map(|(index, _)| row.values[*index]));
    let scale = match chart.shape {
        Shape::Columns => Scale::new(
            unit,
            chart.clock,
            chart.rows.iter().map(|row| values(row).iter().sum()),
            height,
        ),
        _ => Scale::new(unit, chart.clock, chart.rows.iter().flat_map(values), height),
    };
    for band in &chart.bands {
        canvas.rect(
            Rect { x: band.from, y: 0.0, width: (band.to - band.from).max(0.004), height },
            Hue::Pale,
            0.4,
        );
    }
    for (y, text) in scale.labels() {
        canvas.grid_line(y);
        canvas.text((0.0, y + 4.0), Text { shift: -7.0, ..Text::END }, &text);
    }
    draw_ticks(&chart.ticks, height + 18.0, &mut canvas);
    let is_labelled = chart.shape == Shape::Lines && !is_brief && !chart.has_peers;
    if chart.shape == Shape::Lines {
        draw_lines(chart, &series, &scale, &mut canvas);
    }
    if is_labelled {
        label_lines(chart, &series, &scale, height, &mut canvas);
    }
    let slot = match chart.rows.as_slice() {
        [first, second, ..] => second.x - first.x,
        _ => 1.0,
    };
    for row in chart.rows.iter().filter(|row| !values(row).is_empty()) {
        canvas.mark(&tip(chart, row), row.link.as_ref(), |canvas| {
            match (chart.shape, series.first()) {
                (Shape::Scatter, Some((index, hue))) => {
                    canvas.dot(
                        (row.x, scale.y(row.values[*index].unwrap_or_default())),
                        4.0,
                        *hue,
                        0.55,
                    );
                }
                _ => {
                    canvas.target(Rect { x: row.x - slot / 2.0, y: 0.0, width: slot, height });
                    if chart.shape == Shape::Columns {
                        draw_column(row, &series, &scale, (slot * 0.78).min(WIDEST_COLUMN), canvas);
                    }
                }
            }
        });
    }
    for band in chart.bands.iter().filter(|_| size == Size::Full) {
        match band.from > 0.4 {
            true => canvas.note((band.to, 14.0), Text { shift: -5.0, ..Text::END }, &band.text),
            false => canvas.note((band.from, 14.0), Text { shift: 5.0, ..Text::START }, &band.text),
        }
    }
    draw_markers(chart, size, height, &mut canvas);
    let (class, right) = if is_labelled { ("axes labelled", 78.0) } else { ("axes", 12.0) };
    let margins = Margins { class, top: 10.0, right, bottom: 26.0, left: 50.0 };
    Plot { marks: canvas.finish(), height, margins }
}

/// They come last, so that their links lie above the targets of the periods.
fn draw_markers(chart: &Chart, size: Size, height: f64, canvas: &mut Canvas) {
    for (index, marker) in chart.markers.iter().enumerate() {
        let (side, left) = match marker.x > 0.5 {
            true => (Text { shift: -5.0, ..Text::END }, marker.x - MARKER_TARGET),
            false => (Text { shift: 5.0, ..Text::START }, marker.x),
        };
        // Columns fill the bottom of the plot, and lines have the name of their earlier period on top.
        let offset = LINE_HEIGHT * (index % MARKER_LINES) as f64;
        let y = if chart.shape == Shape::Columns {
            LINE_HEIGHT + offset
        } else {
            height - 7.0 - offset
        };
        let text = crate::words::clip(&marker.text, LONGEST_MARKER);
        canvas.marker_line(marker.x, 0.0, height);
        let Some(link) = &marker.link else {
            canvas.note((marker.x, y), side, &text);
            continue;
        };
        canvas.mark(&format!("{}\nCompare before and after", marker.text), Some(link), |canvas| {
            canvas.target(Rect {
                x: left,
                y: y - LINE_HEIGHT + 3.0,
                width: MARKER_TARGET,
                height: LINE_HEIGHT,
            });
            if size == Size::Full {
                canvas.note((marker.x, y), side, &text);
            }
        });
    }
}

/// The week or month that the two periods share is whole between them, so the line stays solid there.
fn with_earlier_period(chart: &Chart) -> Chart {
    let mut rows = [&chart.earlier[..], &chart.rows].concat();
    rows.iter_mut().take(chart.earlier.len() + 1).for_each(|row| row.partial = false);
    Chart { rows, ..chart.clone() }
}

/// A small line has no room to explain a dashed end, so it leaves out what would need one.
fn without_partial_periods(chart: &Chart) -> Option<Chart> {
    let is_whole = |row: &&Row| !row.partial && row.values[0].is_some();
    (chart.rows.iter().filter(is_whole).count() >= 2).then(|| {
        let rows = chart.rows.iter().filter(|row| !row.partial).cloned().collect();
        Chart { rows, ..chart.clone() }
    })
}

pub(super) fn draw_ticks(ticks: &[Tick], y: f64, canvas: &mut Canvas) {
    for (index, tick) in ticks.iter().enumerate() {
        let is_minor = ticks.len() > 3 && index % if ticks.len() > 6 { 3 } else { 2 } != 0;
        canvas.text((tick.x, y), Text { is_minor, ..Text::MIDDLE }, &tick.text);
    }
}

/// The row's label, then each of its values on a line.
pub(super) fn tip(chart: &Chart, row: &Row) -> String {
    let is_stacked = chart.shape == Shape::Columns && chart.drawn().count() > 1;
    let shown = |index: &usize| row.values[*index].is_some_and(|value| value > 0.0 || !is_stacked);
    let line =
        |index: usize| format!("\n{}: {}", chart.columns[index].name, chart.text(row, index));
    row.label.clone() + &String::from_iter((0..row.values.len()).filter(shown).map(line))
}

/// The first series is the one that matters, so it is thickest and on top.
fn draw_lines(chart: &Chart, series: &[(usize, Hue)], scale: &Scale, canvas: &mut Canvas) {
    for (rank, (index, hue)) in series.iter().enumerate().rev() {
        let rank = if chart.has_peers { 0 } else { rank };
        let point = |row: &Row| row.values[*index].map(|value| (row.x, scale.y(value)));
        let points = Vec::from_iter(chart.rows.iter().map(point));
        let width = if rank == 0 { 2.25 } else { 1.4 } * if points.len() > 80 { 0.75 } else { 1.0 };
        let pieces = |is_partial: bool| {
            let fits = move |rows: &[Row]| rows.iter().any(|row| row.partial) == is_partial;
            let pairs = points.windows(2).zip(chart.rows.windows(2));
            pairs
                .filter(move |(_, rows)| fits(rows))
                .filter_map(|(pair, _)| Some([pair[0]?, pair[1]?]))
        };
        canvas.lines(pieces(false), *hue, width);
        if pieces(true).next().is_some() {
            canvas.raw(format_args!(r#"<g stroke-dasharray="1 5" opacity="{PARTIAL_OPACITY}">"#));
            canvas.lines(pieces(true), *hue, width);
            canvas.raw(format_args!("</g>"));
        }
        for (place, point) in points.iter().enumerate() {
            let neighbours = [place.wrapping_sub(1), place + 1];
            let is_alone =
                neighbours.iter().all(|other| points.get(*other).copied().flatten().is_none());
            if let Some(point) =
                point.filter(|_| is_alone || (rank == 0 && points.len() <= MOST_DOTS))
            {
                canvas.dot(
                    point,
                    if rank == 0 { 3.0 } else { 2.25 },
                    *hue,
                    opacity(&chart.rows[place]),
                );
            }
        }
    }
}

/// Names each line at the right, level with its end, moving names apart that would touch.
fn label_lines(
    chart: &Chart,
    series: &[(usize, Hue)],
    scale: &Scale,
    height: f64,
    canvas: &mut Canvas,
) {
    let end = |&(index, hue): &(usize, Hue)| {
        Some((scale.y(chart.rows.iter().rev().find_map(|row| row.values[index])?), index, hue))
    };
    let mut ends = Vec::from_iter(series.iter().rev().filter_map(end));
    ends.sort_by(|a, b| a.0.total_cmp(&b.0));
    let mut floor = 0.0;
    for (rank, (y, index, hue)) in ends.iter().enumerate() {
        let y = y.min(height - LINE_HEIGHT * (ends.len() - 1 - rank) as f64).max(floor);
        floor = y + LINE_HEIGHT;
        canvas.raw(format_args!(r#"<g transform="translate(9)">"#));
        canvas.dot((1.0, y), 3.0, *hue, 1.0);
        let style = Text { shift: 6.0, is_strong: *index == series[0].0, ..Text::START };
        canvas.text((1.0, y + 4.0), style, &chart.columns[*index].name);
        canvas.raw(format_args!("</g>"));
    }
}

fn draw_column(row: &Row, series: &[(usize, Hue)], scale: &Scale, width: f64, canvas: &mut Canvas) {
    let mut total = 0.0;
    for run in series.chunk_by(|a, b| a.1 == b.1) {
        let value: f64 = run.iter().filter_map(|(index, _)| row.values[*index]).sum();
        if value <= 0.0 {
            continue;
        }
        let (bottom, top) = (scale.y(total), scale.y(total + value));
        total += value;
        let height = (bottom - top - 0.5).max(0.75);
        canvas.rect(
            Rect { x: row.x - width / 2.0, y: bottom - height, width, height },
            run[0].1,
            opacity(row),
        );
    }
}

fn opacity(row: &Row) -> f64 {
    if row.partial { PARTIAL_OPACITY } else { 1.0 }
}
