//! A digest as a card for Teams.

use serde_json::{Value, json};

use super::formats::{LONGEST_TEXT, defuse};
use super::{Digest, on_server};
use crate::words;

/// A workflow accepts a card of any size, and then fails to post one of about 24 KB.
const MOST_BYTES: usize = 22_000;

impl Digest {
    /// The body for a Teams workflow, with as many lines of each section as fit.
    pub(crate) fn teams(&self, origin: Option<&str>) -> Value {
        self.fitted(origin, Self::teams_card, |card| card.to_string().len() <= MOST_BYTES)
    }

    fn teams_card(&self, origin: Option<&str>) -> Value {
        let mut title = run(&self.title);
        title["weight"] = json!("Bolder");
        let mut body = vec![block(vec![title], "None"), block(vec![run(&self.subtitle())], "None")];
        for section in &self.sections {
            let heading = section.title();
            body.push(
                json!({"type": "TextBlock", "text": heading, "weight": "Bolder", "wrap": true}),
            );
            for line in &section.lines {
                let (text, detail) =
                    (words::clip(&line.text, LONGEST_TEXT), format!(" · {}", line.detail));
                body.push(row(vec![run(&text), run(&detail)], line.address(origin)));
            }
            for (text, path) in section.footer() {
                body.push(row(vec![run(&text)], on_server(origin, path)));
            }
        }
        let open = |url| json!({"type": "Action.OpenUrl", "title": self.action, "url": url});
        json!({
            "type": "message",
            "attachments": [{
                "contentType": "application/vnd.microsoft.card.adaptive",
                "contentUrl": null,
                "content": {
                    "$schema": "http://adaptivecards.io/schemas/adaptive-card.json",
                    "type": "AdaptiveCard",
                    "version": "1.4",
                    "body": body,
                    "actions": Vec::from_iter(on_server(origin, Some(&self.path)).map(open)),
                },
            }],
        })
    }
}

/// Unlike a TextBlock, a TextRun takes no markup, so people's words go in these.
fn run(text: &str) -> Value {
    json!({"type": "TextRun", "text": defuse(text)})
}

fn block(runs: Vec<Value>, spacing: &str) -> Value {
    json!({"type": "RichTextBlock", "inlines": runs, "spacing": spacing})
}

/// The whole row is the link, because some Teams clients ignore an action on a TextRun.
fn row(mut runs: Vec<Value>, url: Option<String>) -> Value {
    let Some(url) = url else { return block(runs, "Small") };
    runs[0]["color"] = json!("Accent");
    json!({
        "type": "Container",
        "spacing": "Small",
        "selectAction": {"type": "Action.OpenUrl", "url": url},
        "items": [{"type": "RichTextBlock", "inlines": runs}],
    })
}
