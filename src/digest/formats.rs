//! A digest as Markdown and plain text, and for Slack and Teams.

use std::sync::LazyLock;

use regex::{Captures, Regex};
use serde_json::{Value, json};

use super::{Digest, Line, Section};
use crate::words;

const LONGEST_TEXT: usize = 80;
/// Slack's limits: characters in a header and in a section, and blocks in a message.
const SLACK_HEADER: usize = 150;
const SLACK_SECTION: usize = 3000;
const SLACK_BLOCKS: usize = 50;
/// A Teams workflow accepts a card of any size, and then fails to post one of about 24 KB.
const TEAMS_BYTES: usize = 22_000;

impl Digest {
    /// Links lead to the server at `origin`, or without one to GitHub.
    pub fn markdown(&self, origin: Option<&str>) -> String {
        let mut text =
            format!("# {}\n\n{}\n", markdown_text(&self.title), markdown_text(&self.subtitle()));
        for section in &self.sections {
            text += &format!("\n## {} ({})\n\n", section.heading, section.total);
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
            text += &format!("\n{} ({})\n{body}\n", section.heading, section.total);
        }
        text + &on_server(origin, Some(&self.path))
            .map(|url| format!("\n{}: {url}\n", self.action))
            .unwrap_or_default()
    }

    /// The body for a Slack incoming webhook.
    pub fn slack(&self, origin: Option<&str>) -> Value {
        // `verbatim` stops Slack from making links and mentions out of plain words.
        let text = |text: String| json!({"type": "mrkdwn", "verbatim": true, "text": text});
        let mut blocks = vec![
            json!({"type": "header", "text": {"type": "plain_text", "text": words::clip(&self.title, SLACK_HEADER)}}),
            json!({"type": "context", "elements": [text(slack_text(&self.subtitle()))]}),
        ];
        // Screen readers and notifications read this, and no block.
        let mut spoken = format!("{}\n{}", slack_text(&self.title), slack_text(&self.subtitle()));
        for section in &self.sections {
            let plain = section.body(None, "• ", slack_text, |text, _| text.to_owned());
            spoken += &format!("\n{} ({})\n{plain}", section.heading, section.total);
            let body = section.body(origin, "• ", slack_text, |text, url| {
                format!("<{}|{text}>", url.replace('&', "&amp;"))
            });
            let mut parts = vec![format!("*{} ({})*", section.heading, section.total)];
            let length = |text: &str| text.chars().count();
            for line in body.lines().filter(|line| length(line) <= SLACK_SECTION) {
                match parts.last_mut().filter(|part| length(part) + length(line) < SLACK_SECTION) {
                    Some(part) => *part += &format!("\n{line}"),
                    None => parts.push(line.to_owned()),
                }
            }
            blocks.extend(
                parts.into_iter().map(|part| json!({"type": "section", "text": text(part)})),
            );
        }
        blocks.truncate(SLACK_BLOCKS - 1);
        blocks.extend(on_server(origin, Some(&self.path)).filter(|url| url.len() < SLACK_SECTION / 2).map(|url| {
            json!({"type": "context", "elements": [text(format!("<{}|{}>", url.replace('&', "&amp;"), self.action))]})
        }));
        json!({"text": spoken, "parse": "none", "blocks": blocks, "unfurl_links": false})
    }

    /// The body for a Teams workflow, with as many lines of each section as fit.
    pub fn teams(&self, origin: Option<&str>) -> Value {
        let mut shorter = self.clone();
        let longest = self.sections.iter().map(|section| section.lines.len()).max().unwrap_or(0);
        for most in (0..=longest).rev() {
            shorter.sections.iter_mut().for_each(|section| section.lines.truncate(most));
            let card = shorter.teams_card(origin);
            if card.to_string().len() <= TEAMS_BYTES {
                return card;
            }
        }
        // The filter is so long that a few links fill the card.
        shorter.teams_card(None)
    }

    /// Its text runs take no markup at all.
    fn teams_card(&self, origin: Option<&str>) -> Value {
        fn block(runs: Vec<Value>, spacing: &str) -> Value {
            json!({"type": "RichTextBlock", "inlines": runs, "spacing": spacing})
        }
        fn heading(text: String) -> Value {
            json!({"type": "TextBlock", "text": text, "weight": "Bolder", "wrap": true})
        }
        let run = |text: &str| json!({"type": "TextRun", "text": defuse(text)});
        let mut title = run(&self.title);
        title["weight"] = json!("Bolder");
        let mut body = vec![block(vec![title], "None"), block(vec![run(&self.subtitle())], "None")];
        for section in &self.sections {
            body.push(heading(format!("{} ({})", section.heading, section.total)));
            for line in &section.lines {
                let mut title = run(&words::clip(&line.text, LONGEST_TEXT));
                if let Some(url) = line.address(origin) {
                    title["selectAction"] = json!({"type": "Action.OpenUrl", "url": url});
                }
                body.push(block(vec![title, run(&format!(" · {}", line.detail))], "Small"));
            }
            for (text, path) in section.footer() {
                let mut text = run(&text);
                if let Some(url) = on_server(origin, path) {
                    text["selectAction"] = json!({"type": "Action.OpenUrl", "url": url});
                }
                body.push(block(vec![text], "Small"));
            }
        }
        let open = |origin| {
            let url = format!("{origin}{}", self.path);
            json!({"type": "Action.OpenUrl", "title": self.action, "url": url})
        };
        let actions = Vec::from_iter(origin.map(open));
        json!({
            "type": "message",
            "attachments": [{
                "contentType": "application/vnd.microsoft.card.adaptive",
                "content": {"type": "AdaptiveCard", "version": "1.4", "body": body, "actions": actions},
            }],
        })
    }

    pub(crate) fn subtitle(&self) -> String {
        let label = if self.is_generated { "Generated data, not real history · " } else { "" };
        format!("{label}{}", words::clip(&self.scope, 400))
    }
}

impl Section {
    fn body(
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
fn defuse(text: &str) -> String {
    let line = text.replace(char::is_control, " ");
    line.replace('@', "@\u{200b}").replace("://", ":\u{200b}//").replace("www.", "www\u{200b}.")
}

pub fn markdown_text(text: &str) -> String {
    let escape = |character: char| {
        "\\`*_[]<>&!|~$".contains(character).then_some('\\').into_iter().chain([character])
    };
    defuse(text).chars().flat_map(escape).collect()
}

/// Slack has no way to escape its own styles, so their marks become look-alikes. An underscore
/// inside a word is no mark.
pub(crate) fn slack_text(text: &str) -> String {
    static AT_AN_EDGE: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"(?-u:\b_+|_+\b)").expect("the pattern is valid"));
    let text = &AT_AN_EDGE.replace_all(text, |found: &Captures| "ˍ".repeat(found[0].len()));
    let text = defuse(text).replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
    text.replace('*', "∗").replace('`', "ˋ").replace('~', "∼")
}
