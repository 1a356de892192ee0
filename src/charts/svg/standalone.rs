//! A chart as a file, with all the words that explain it.

use std::sync::LazyLock;

use super::canvas::{Canvas, Escaped, GRID, INK, MUTED};
use super::{Plot, Size, plot};
use crate::charts::{Chart, Hue};

const WIDTH: f64 = 640.0;
const PADDING: f64 = 24.0;
const INNER: f64 = WIDTH - 2.0 * PADDING;
const FONTS: &str = "'Noto Sans', 'Segoe UI', Helvetica, Arial, sans-serif";
const WARNING: &str = "#ad3d05";
const MOST_LINES: usize = 3;

struct Sheet {
    canvas: Canvas,
    y: f64,
}

/// Colours are attributes, which every renderer reads. A browser in dark mode replaces them with
/// those of the pages.
pub(crate) static DARK_MODE: LazyLock<String> = LazyLock::new(|| {
    let hue = |hue: Hue| hue.class_and_value().1;
    let colours = [
        ("#fff", "#181e28"),
        (INK, "#e6eaf0"),
        (MUTED, "#9ea9ba"),
        (GRID, "#2a3342"),
        (WARNING, "#ffa573"),
        (hue(Hue::Blue), "#3f8fe6"),
        (hue(Hue::Sky), "#9ad4f5"),
        (hue(Hue::Pale), "#394456"),
    ];
    let rules = colours.map(|(light, dark)| {
        format!("[fill='{light}']{{fill:{dark}}}[stroke='{light}']{{stroke:{dark}}}")
    });
    format!("@media (prefers-color-scheme:dark){{{}}}", rules.concat())
});

pub(crate) fn standalone(chart: &Chart) -> String {
    let (marks, height) = lay_out(chart);
    format!(
        r##"<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{height}" viewBox="0 0 {WIDTH} {height}" font-family="{FONTS}" font-size="12" role="img"><title>{}</title><style>{}</style><rect width="100%" height="100%" fill="#fff"/>{marks}</svg>"##,
        Escaped(&chart.title),
        *DARK_MODE,
    )
}

/// Several charts as one picture, two in a row.
pub(crate) fn sheet(charts: &[&Chart]) -> String {
    let (mut marks, mut y) = (String::new(), 0.0);
    for row in charts.chunks(2) {
        for (place, chart) in row.iter().enumerate() {
            marks += &format!(
                r#"<g transform="translate({} {y})">{}</g>"#,
                WIDTH * place as f64,
                standalone(chart)
            );
        }
        y += row.iter().map(|chart| height(chart)).fold(0.0, f64::max);
    }
    let width = WIDTH * charts.len().min(2) as f64;
    format!(
        r##"<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{y}"><rect width="100%" height="100%" fill="#fff"/>{marks}</svg>"##
    )
}

/// In pixels, with all its words.
pub(crate) fn height(chart: &Chart) -> f64 {
    lay_out(chart).1
}

fn lay_out(chart: &Chart) -> (String, f64) {
    let mut sheet = Sheet { canvas: Canvas::for_file(), y: PADDING - 6.0 };
    sheet.paragraph(&chart.title, 19.0, INK, "bold");
    sheet.y += 2.0;
    sheet.paragraph(&chart.subtitle, 13.0, MUTED, "normal");
    sheet.paragraph(&chart.scope, 13.0, MUTED, "normal");
    sheet.y += 14.0;
    sheet.legend(chart);
    if chart.is_empty() {
        sheet.y += 40.0;
        sheet.paragraph(chart.why_empty(), 14.0, MUTED, "normal");
        sheet.y += 50.0;
    } else {
        let Plot { marks, height, margins } = plot(chart, Size::Full, Canvas::for_file());
        let (x, y) = (PADDING + margins.left, sheet.y + margins.top);
        let width = INNER - margins.left - margins.right;
        sheet.canvas.raw(format_args!(
            r#"<svg x="{x}" y="{y:.1}" width="{width}" height="{height}" overflow="visible">{marks}</svg>"#
        ));
        sheet.y = y + height + margins.bottom + 8.0;
    }
    sheet.paragraph(&chart.note, 11.0, MUTED, "normal");
    let source = format!("{} · Turnaround", chart.source);
    sheet.paragraph(&source, 11.0, if chart.generated { WARNING } else { MUTED }, "normal");
    (sheet.canvas.finish(), (sheet.y + PADDING).ceil())
}

impl Sheet {
    fn paragraph(&mut self, text: &str, size: f64, fill: &str, weight: &str) {
        let room = INNER / size / if weight == "bold" { 1.07 } else { 1.0 };
        for line in wrap(text, room, MOST_LINES) {
            self.y += size * 1.4;
            let (y, line) = (self.y, Escaped(&line));
            self.canvas.raw(format_args!(
                r#"<text x="{PADDING}" y="{y:.1}" font-size="{size}" font-weight="{weight}" fill="{fill}">{line}</text>"#
            ));
        }
    }

    fn legend(&mut self, chart: &Chart) {
        let mut x = PADDING;
        for (name, hue) in chart.legend() {
            let width = 28.0 + 12.0 * ems(name);
            if x + width > WIDTH - PADDING {
                (x, self.y) = (PADDING, self.y + 18.0);
            }
            let (y, fill, name) = (self.y, hue.class_and_value().1, Escaped(name));
            self.canvas.raw(format_args!(
                r#"<g transform="translate({x:.1} {y:.1})"><rect width="10" height="10" rx="2" fill="{fill}"/><text x="14" y="9.5" fill="{MUTED}">{name}</text></g>"#
            ));
            x += width;
        }
        if x > PADDING {
            self.y += 20.0;
        }
    }
}

/// A text's rough width. The viewer's font is unknown, so this errs on the wide side.
pub(super) fn ems(text: &str) -> f64 {
    let width = |character: char| match character {
        ' ' | 'i' | 'l' | 'j' | '.' | ',' | ':' | ';' | '\'' | '·' => 0.28,
        't' | 'f' | 'r' | '-' | '/' | '(' | ')' => 0.4,
        'm' | 'w' | 'M' | 'W' | '%' | '@' | '\u{2e80}'.. => 1.0,
        'A'..='Z' => 0.7,
        _ => 0.6,
    };
    text.chars().map(width).sum()
}

/// Breaks at spaces, or anywhere in a word that is too long, and cuts off what does not fit.
pub(super) fn wrap(text: &str, room: f64, most_lines: usize) -> Vec<String> {
    let mut lines = Vec::new();
    let mut line = String::new();
    for character in text.chars() {
        line.push(character);
        if ems(&line) > room {
            if lines.len() + 1 == most_lines {
                line.pop();
                line.push('…');
                break;
            }
            let rest = line.split_off(line.rfind(' ').unwrap_or(line.len() - character.len_utf8()));
            lines.push(std::mem::replace(&mut line, rest.trim_start().to_owned()));
        }
    }
    lines.extend(Some(line).filter(|line| !line.is_empty()));
    lines
}
