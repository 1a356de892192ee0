//! The table that a page-to-text tool makes of a page: its meta tags, then its links.

use chrono::{NaiveDate, NaiveDateTime};

use crate::model::Moment;
use crate::sources::files::page::squeezed;

pub(super) struct Row<'a> {
    /// Empty for a picture, such as an avatar.
    pub text: String,
    pub url: &'a str,
    pub line: usize,
}

/// The rows that are links. Their text may span lines and hold bars, so the URL is found first.
pub(super) fn links(text: &str, first_line: usize) -> impl Iterator<Item = Row<'_>> {
    let mut unfinished: Vec<&str> = Vec::new();
    text.lines().zip(first_line..).filter_map(move |(line, number)| {
        let line = line.trim();
        let last_cell = line.strip_suffix('|').and_then(|cells| cells.rsplit_once('|'));
        let Some((before, last)) = last_cell else {
            if line.starts_with('|') {
                unfinished.clear();
            }
            unfinished.extend([line.strip_prefix('|').unwrap_or(line), " "]);
            return None;
        };
        let pieces = std::mem::take(&mut unfinished);
        let text = match before.strip_prefix('|') {
            Some(text) => squeezed([text]),
            None => squeezed(pieces.into_iter().chain([before])),
        };
        let url = last.trim();
        let is_link = url.starts_with("https://") || url.starts_with("http://");
        is_link.then_some(Row { text, url, line: number })
    })
}

pub(super) fn ends_inside_a_row(text: &str) -> bool {
    let last = text.trim_end().lines().next_back().unwrap_or_default();
    last == "|" || last.starts_with('|') && !last.ends_with('|')
}

/// A meta tag's value. The description comes early and can hold anything, so the last counts.
pub(super) fn meta<'a>(text: &'a str, name: &str) -> Option<&'a str> {
    let head = text.split_once("#start-of-content").map_or(text, |(head, _)| head);
    head.lines().rev().find_map(|line| {
        let (key, value) = line.trim().strip_prefix('|')?.strip_suffix('|')?.split_once('|')?;
        (key.trim() == name).then(|| value.trim())
    })
}

/// Reads `Aug 18, 2026` or `August 18, 2026 22:20`.
pub(super) fn date(text: &str) -> Option<Moment> {
    match NaiveDateTime::parse_from_str(text, "%B %d, %Y %H:%M") {
        Ok(minute) => Some(Moment::minute(minute.and_utc())),
        Err(_) => NaiveDate::parse_from_str(text, "%B %d, %Y").ok().map(Moment::day),
    }
}
