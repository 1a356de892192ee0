//! A digest as Markdown and plain text, and what all its formats share.

use super::{Digest, Line, Section};
use crate::words;

pub(super) const LONGEST_TEXT: usize = 80;

impl Digest {
    /// Links lead to the server at `origin`, or without one to GitHub.
    pub(crate) fn markdown(&self, origin: Option<&str>) -> String {
        let mut text =
            format!("# {}\n\n{}\n", markdown_text(&self.title), markdown_text(&self.subtitle()));
        for section in &self.sections {
            text += &format!("\n## {}\n\n", section.title());
            text +=
                &section.body(origin, "- ", markdown_text, |text, url| format!("[{text}]({url})"));
            text += "\n";
        }
        text
    }

    /// For an email's reader that shows no HTML.
    pub(crate) fn plain(&self, origin: Option<&str>) -> String {
        let one_line = |text: &str| text.replace(char::is_control, " ");
        let mut text = format!("{}\n{}\n", one_line(&self.title), one_line(&self.subtitle()));
        for section in &self.sections {
            let body = section.body(origin, "- ", one_line, |text, url| format!("{text} <{url}>"));
            text += &format!("\n{}\n{body}\n", section.title());
        }
        text + &on_server(origin, Some(&self.path))
            .map(|url| format!("\n{}: {url}\n", self.action))
            .unwrap_or_default()
    }

    /// Renders as many lines of each section as fit. Each section counts those that it left out.
    pub(super) fn fitted<T>(
        &self,
        origin: Option<&str>,
        render: impl Fn(&Self, Option<&str>) -> T,
        fits: impl Fn(&T) -> bool,
    ) -> T {
        let with_lines = |most, origin| {
            let mut shorter = self.clone();
            shorter.sections.iter_mut().for_each(|section| section.lines.truncate(most));
            render(&shorter, origin)
        };
        let longest = self.sections.iter().map(|section| section.lines.len()).max().unwrap_or(0);
        let counts = (1..=longest.max(1)).rev();
        // Links to the server carry the filter. If a few of them fill the message, links lead to GitHub.
        let choices =
            counts.clone().map(|most| (most, origin)).chain(counts.map(|most| (most, None)));
        let fitting = choices.map(|(most, origin)| with_lines(most, origin)).find(fits);
        fitting.unwrap_or_else(|| with_lines(0, None))
    }

    pub(crate) fn subtitle(&self) -> String {
        let label = if self.is_generated { "Generated data, not real history · " } else { "" };
        format!("{label}{}", words::clip(&self.scope, 400))
    }
}

impl Section {
    pub(super) fn body(
        &self,
        origin: Option<&str>,
        bullet: &str,
        escape: fn(&str) -> String,
        link: fn(&str, &str) -> String,
    ) -> String {
        let line = |line: &Line| {
            let text = escape(&words::clip(&line.text, LONGEST_TEXT));
            let text = line.address(origin).map_or(text.clone(), |url| link(&text, &url));
            format!("{bullet}{text} · {}", escape(&line.detail))
        };
        let last = |(text, path): (String, Option<&str>)| {
            let bullet = if path.is_some() { bullet } else { "" };
            let text = on_server(origin, path).map_or(text.clone(), |url| link(&text, &url));
            format!("{bullet}{text}")
        };
        let footer = self.footer().into_iter().map(last);
        Vec::from_iter(self.lines.iter().map(line).chain(footer)).join("\n")
    }
}

impl Line {
    pub(crate) fn address(&self, origin: Option<&str>) -> Option<String> {
        on_server(origin, Some(&self.path)).or_else(|| safe_in_markup(self.url.as_ref()?))
    }
}

pub(crate) fn on_server(origin: Option<&str>, path: Option<&str>) -> Option<String> {
    safe_in_markup(&format!("{}{}", origin?, path?))
}

fn safe_in_markup(address: &str) -> Option<String> {
    let url = url::Url::parse(address).ok()?;
    Some(url.as_str().replace('(', "%28").replace(')', "%29").replace('|', "%7C"))
}

/// One line in which no mention or bare address works: a zero-width space breaks each.
pub(super) fn defuse(text: &str) -> String {
    let line = text.replace(char::is_control, " ");
    line.replace('@', "@\u{200b}").replace("://", ":\u{200b}//").replace("www.", "www\u{200b}.")
}

pub(crate) fn markdown_text(text: &str) -> String {
    let escape = |character: char| {
        "\\`*_[]<>&!|~$".contains(character).then_some('\\').into_iter().chain([character])
    };
    defuse(text).chars().flat_map(escape).collect()
}
