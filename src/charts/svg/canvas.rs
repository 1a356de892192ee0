//! SVG elements. All text goes through [`Escaped`].

use std::fmt::{self, Display, Write};

use crate::charts::Hue;
use crate::words::Link;

pub(super) const INK: &str = "#1a2230";
pub(super) const MUTED: &str = "#586274";
pub(super) const GRID: &str = "#e2e6ec";

pub(super) struct Escaped<'a>(pub &'a str);

impl Display for Escaped<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.chars().try_for_each(|character| match character {
            '&' => f.write_str("&amp;"),
            '<' => f.write_str("&lt;"),
            '>' => f.write_str("&gt;"),
            '"' => f.write_str("&quot;"),
            '\'' => f.write_str("&#39;"),
            // XML has no way to write these.
            '\0'..='\t' | '\u{b}'..='\u{1f}' | '\u{fffe}' | '\u{ffff}' => f.write_char(' '),
            _ => f.write_char(character),
        })
    }
}

/// A place or a width, from 0 to 1.
struct Part(f64);

impl Display for Part {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}%", (self.0 * 10_000.0).round() / 100.0)
    }
}

#[derive(Clone, Copy)]
pub(super) struct Rect {
    pub x: f64,
    pub y: f64,
    pub width: f64,
    pub height: f64,
}

impl Display for Rect {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { x, y, width, height } = *self;
        write!(f, r#"x="{}" y="{y:.1}" width="{}" height="{height:.1}""#, Part(x), Part(width))
    }
}

#[derive(Clone, Copy)]
pub(super) struct Text {
    pub anchor: &'static str,
    /// Pixels to the right of its place.
    pub shift: f64,
    pub is_strong: bool,
    /// A narrow plot leaves it out.
    pub is_minor: bool,
}

impl Text {
    pub(super) const START: Self =
        Self { anchor: "start", shift: 0.0, is_strong: false, is_minor: false };
    pub(super) const MIDDLE: Self = Self { anchor: "middle", ..Self::START };
    pub(super) const END: Self = Self { anchor: "end", ..Self::START };
}

pub(super) struct Canvas {
    out: String,
    is_interactive: bool,
}

impl Canvas {
    pub(super) fn for_page() -> Self {
        Self { out: String::new(), is_interactive: true }
    }

    pub(super) fn for_file() -> Self {
        Self { out: String::new(), is_interactive: false }
    }

    pub(super) fn finish(self) -> String {
        self.out
    }

    pub(super) fn raw(&mut self, markup: fmt::Arguments<'_>) {
        // Writing to a string cannot fail.
        let _ = self.out.write_fmt(markup);
    }

    pub(super) fn rect(&mut self, rect: Rect, hue: Hue, opacity: f64) {
        let (class, value) = hue.class_and_value();
        self.raw(format_args!(r#"<rect {rect} rx="1.5" class="{class}" fill="{value}""#));
        if opacity < 1.0 {
            self.raw(format_args!(r#" fill-opacity="{opacity:.2}""#));
        }
        self.out.push_str("/>");
    }

    pub(super) fn dot(&mut self, (x, y): (f64, f64), radius: f64, hue: Hue, opacity: f64) {
        let (x, (class, value)) = (Part(x), hue.class_and_value());
        self.raw(format_args!(
            r#"<circle cx="{x}" cy="{y:.1}" r="{radius}" class="{class}" fill="{value}" fill-opacity="{opacity}"/>"#
        ));
    }

    /// Straight pieces, since a path cannot take percentages.
    pub(super) fn lines(
        &mut self,
        pieces: impl Iterator<Item = [(f64, f64); 2]>,
        hue: Hue,
        width: f64,
    ) {
        let (class, value) = hue.class_and_value();
        self.raw(format_args!(
            r#"<g class="stroke {class}" stroke="{value}" stroke-width="{width}" stroke-linecap="round">"#
        ));
        pieces.for_each(|[from, to]| self.line(from, to, ""));
        self.out.push_str("</g>");
    }

    pub(super) fn grid_line(&mut self, y: f64) {
        self.line((0.0, y), (1.0, y), &format!(r#" class="rule" stroke="{GRID}""#));
    }

    pub(super) fn marker_line(&mut self, x: f64, from: f64, to: f64) {
        self.line(
            (x, from),
            (x, to),
            &format!(r#" class="marker" stroke="{MUTED}" stroke-dasharray="3 3""#),
        );
    }

    fn line(&mut self, from: (f64, f64), to: (f64, f64), attributes: &str) {
        let (x1, y1, x2, y2) = (Part(from.0), from.1, Part(to.0), to.1);
        self.raw(format_args!(
            r#"<line x1="{x1}" y1="{y1:.1}" x2="{x2}" y2="{y2:.1}"{attributes}/>"#
        ));
    }

    pub(super) fn text(&mut self, (x, y): (f64, f64), style: Text, text: &str) {
        let Text { anchor, shift, is_strong, is_minor } = style;
        let (class, fill) = if is_strong { ("strong", INK) } else { ("faint", MUTED) };
        let (x, minor, text) = (Part(x), if is_minor { " minor" } else { "" }, Escaped(text));
        self.raw(format_args!(
            r#"<text x="{x}" y="{y:.1}" transform="translate({shift})" text-anchor="{anchor}" class="{class}{minor}" fill="{fill}">{text}</text> "#
        ));
    }

    /// Text over the plot, with a halo that keeps it legible on columns.
    pub(super) fn note(&mut self, place: (f64, f64), style: Text, text: &str) {
        self.out.push_str(
            r##"<g class="halo" stroke="#fff" stroke-width="4" stroke-linejoin="round" paint-order="stroke">"##,
        );
        self.text(place, Text { is_strong: true, ..style }, text);
        self.out.push_str("</g>");
    }

    /// Rising to the right from its place.
    pub(super) fn slanted_text(&mut self, (x, y): (f64, f64), text: &str) {
        let (x, text) = (Part(x), Escaped(text));
        self.raw(format_args!(
            r#"<svg x="{x}" y="{y:.1}" overflow="visible"><text transform="rotate(-55)" class="faint" fill="{MUTED}">{text}</text></svg>"#
        ));
    }

    /// Something to point at: on a page, it has a tooltip and perhaps a link.
    pub(super) fn mark(&mut self, tip: &str, link: Option<&Link>, draw: impl FnOnce(&mut Self)) {
        if !self.is_interactive {
            return draw(self);
        }
        match link {
            Some(Link { href, count }) => {
                self.raw(format_args!(r#"<a class="mark" href="{}""#, Escaped(href)));
                count.iter().for_each(|count| self.raw(format_args!(r#" data-count="{count}""#)));
            }
            None => self.out.push_str(r#"<g class="mark" role="img""#),
        }
        self.raw(format_args!("><title>{}</title>", Escaped(tip)));
        draw(self);
        self.out.push_str(if link.is_some() { "</a>" } else { "</g>" });
    }

    /// An unseen area that makes a mark easy to point at.
    pub(super) fn target(&mut self, rect: Rect) {
        if self.is_interactive {
            self.raw(format_args!(r#"<rect {rect} class="target" fill="none"/>"#));
        }
    }
}
