//! A digest as Slack's blocks.

use std::sync::LazyLock;

use regex::{Captures, Regex};
use serde_json::{Value, json};

use super::formats::defuse;
use super::{Digest, on_server};
use crate::words;

/// Slack's documented limits: characters in a header and in a text, and blocks in a message.
const LONGEST_HEADER: usize = 150;
const LONGEST_TEXT: usize = 3000;
const MOST_BLOCKS: usize = 50;
/// Slack does not document when it answers `msg_blocks_too_long`. Users report about 13,000
/// characters for all blocks, markup included.
const MOST_BYTES: usize = 12_000;
/// Slack advises this for a message's `text`, and splits one that is longer.
const LONGEST_SPOKEN: usize = 4000;

impl Digest {
    /// The body for Slack, with as many lines of each section as fit.
    pub(crate) fn slack(&self, origin: Option<&str>) -> Value {
        let is_short = |block: &Value| {
            let text = block.get("text").unwrap_or(&block["elements"][0]);
            text["text"].as_str().is_some_and(|text| length(text) <= LONGEST_TEXT)
        };
        self.fitted(origin, Self::slack_message, |message| {
            let blocks = message["blocks"].as_array().map_or(&[][..], Vec::as_slice);
            blocks.len() <= MOST_BLOCKS
                && blocks.iter().all(is_short)
                && message["blocks"].to_string().len() <= MOST_BYTES
        })
    }

    fn slack_message(&self, origin: Option<&str>) -> Value {
        // `verbatim` stops Slack from making links and mentions out of plain words.
        let text = |text: String| json!({"type": "mrkdwn", "verbatim": true, "text": text});
        let link = |text: &str, url: &str| format!("<{}|{text}>", url.replace('&', "&amp;"));
        let title = words::clip(&self.title, LONGEST_HEADER);
        let mut blocks = vec![
            json!({"type": "header", "text": {"type": "plain_text", "text": title}}),
            json!({"type": "context", "elements": [text(slack_text(&self.subtitle()))]}),
        ];
        for section in &self.sections {
            let mut parts = vec![format!("*{}*", section.title())];
            for line in section.body(origin, "• ", slack_text, link).lines() {
                match parts.last_mut().filter(|part| length(part) + length(line) < LONGEST_TEXT) {
                    Some(part) => *part += &format!("\n{line}"),
                    None => parts.push(line.to_owned()),
                }
            }
            blocks.extend(
                parts.into_iter().map(|part| json!({"type": "section", "text": text(part)})),
            );
        }
        let open = on_server(origin, Some(&self.path)).map(|url| link(self.action, &url));
        blocks.extend(open.map(|open| json!({"type": "context", "elements": [text(open)]})));
        let spoken = self.fitted(
            None,
            |digest, _| digest.spoken(&title),
            |text| length(text) <= LONGEST_SPOKEN,
        );
        json!({"text": spoken, "parse": "none", "blocks": blocks, "unfurl_links": false})
    }

    /// Screen readers and notifications read this, and no block.
    fn spoken(&self, title: &str) -> String {
        let mut spoken = format!("{}\n{}", slack_text(title), slack_text(&self.subtitle()));
        for section in &self.sections {
            let body = section.body(None, "• ", slack_text, |text, _| text.to_owned());
            spoken += &format!("\n{}\n{body}", section.title());
        }
        spoken
    }
}

/// The stricter way to count, in which an emoji is two characters.
fn length(text: &str) -> usize {
    text.encode_utf16().count()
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
