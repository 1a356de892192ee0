//! The standup as lines of text: for its page, as Markdown, and for Slack and Teams.

use serde_json::{Value, json};

use super::catalog::outlook_in_words;
use super::{Link, words};
use crate::reports::pulls::Pull;
use crate::reports::queue::Waiting;
use crate::reports::standup::{Few, Standup};

/// With six lines to a section, this keeps under Slack's 3,000 characters even when escaped.
const LONGEST_TEXT: usize = 80;
const MOST_LINES: usize = 6;
const SLACK_SECTION: usize = 3000;

pub struct Digest {
    pub title: String,
    pub scope: String,
    pub is_generated: bool,
    pub sections: Vec<Section>,
    /// The standup's page, from the server's root.
    path: String,
}

pub struct Section {
    pub heading: &'static str,
    pub total: usize,
    /// To all of them.
    pub link: Option<Link>,
    pub lines: Vec<Line>,
    /// What to say when there are none.
    pub none: String,
}

pub struct Line {
    pub text: String,
    pub detail: String,
    /// On this server, and on GitHub.
    pub path: String,
    pub url: Option<String>,
}

impl Digest {
    pub fn new(standup: &Standup) -> Self {
        let (filter, data) = (&standup.context.filter, &standup.context.data);
        let undated = filter.live().without(&["from", "to"]);
        let is_stale = data.fresh_at.is_some_and(|at| filter.day_of(at) < filter.from);
        let line = |pull: &Pull, detail: String| Line {
            text: pull.title.clone(),
            detail: format!(
                "{}#{} · {detail}",
                pull.repo.rsplit('/').next().unwrap_or_default(),
                pull.number
            ),
            path: format!("{}{undated}", Link::pull_path(&pull.repo, pull.number)),
            url: pull.url.clone(),
        };
        let listed = |heading, few: &Few<Pull>, dated| Section {
            heading,
            total: few.total,
            link: Link::list(filter.dated().and("dated", dated), few.total as i64),
            lines: few.pulls.iter().map(|pull| line(pull, pull.author.clone())).collect(),
            none: if is_stale {
                "The data ends before these days.".to_owned()
            } else {
                format!("Nothing was {dated}.")
            },
        };
        let waiting = |heading, few: &Few<Waiting>, query, none| {
            let detail = |row: &Waiting| {
                format!("{} on {}", words::duration(row.waited as f64, filter.clock), holder(row))
            };
            let lines = few.pulls.iter().map(|row| line(&row.pull, detail(row))).collect();
            Section {
                heading,
                total: few.total,
                link: Link::page(format!("/queue{query}")),
                lines,
                none,
            }
        };
        let overloaded = standup.overloaded.iter().take(MOST_LINES).map(|person| Line {
            text: person.login.clone(),
            detail: words::plural(person.pending, "pending request"),
            path: format!("{}{undated}", Link::person_path(&person.login)),
            url: None,
        });
        let at_risk = standup.milestones_at_risk.iter().take(MOST_LINES).map(|milestone| Line {
            text: milestone.title.clone(),
            detail: format!(
                "{} · {} open · {}",
                milestone.repo,
                milestone.open,
                outlook_in_words(milestone)
            ),
            path: format!("{}{undated}", Link::milestone_path(&milestone.repo, milestone.number)),
            url: milestone.url.clone(),
        });
        let on_time = format!("Nothing has waited on reviewers for over {}.", standup.target);
        let unmoved = "No older pull request changed hands.".to_owned();
        let sections = vec![
            listed("Merged", &standup.merged, "merged"),
            listed("Opened", &standup.opened, "opened"),
            waiting("Stuck", &standup.stuck, undated.clone().and("overdue", true), on_time),
            // No list holds just these.
            Section { link: None, ..waiting("Moved", &standup.moved, undated.clone(), unmoved) },
            Section {
                heading: "Overloaded",
                total: standup.overloaded.len(),
                link: Link::page(format!("/reviewers{}", undated.clone().and("sort", "pending"))),
                lines: overloaded.collect(),
                none: "Nobody is overloaded.".to_owned(),
            },
            Section {
                heading: "Milestones at risk",
                total: standup.milestones_at_risk.len(),
                link: Link::page(format!("/milestones{undated}")),
                lines: at_risk.collect(),
                none: "No milestone is known to be at risk.".to_owned(),
            },
        ];
        let fresh = data.fresh_at.map(|at| format!(" · data up to {}", words::moment(at, filter)));
        Self {
            title: format!("Standup, {}", filter.to.format("%A %-d %B %Y")),
            scope: format!(
                "{} · since {}{}",
                words::scope(&standup.context),
                filter.from.format("%A %-d %B"),
                fresh.unwrap_or_default()
            ),
            is_generated: data.generated,
            sections,
            path: format!("/standup{undated}"),
        }
    }

    /// Links lead to the server at `origin`, or without one to GitHub.
    pub fn markdown(&self, origin: Option<&str>) -> String {
        let mut text = format!("# {}\n\n{}\n", self.title, markdown_text(&self.subtitle()));
        for section in &self.sections {
            text += &format!("\n## {} ({})\n\n", section.heading, section.total);
            text +=
                &section.body(origin, "- ", markdown_text, |text, url| format!("[{text}]({url})"));
            text += "\n";
        }
        text
    }

    /// The body for a Slack incoming webhook.
    pub fn slack(&self, origin: Option<&str>) -> Value {
        // `verbatim` stops Slack from making links and mentions out of plain words.
        let text = |text: String| json!({"type": "mrkdwn", "verbatim": true, "text": text});
        let mut blocks = vec![
            json!({"type": "header", "text": {"type": "plain_text", "text": self.title}}),
            json!({"type": "context", "elements": [text(slack_text(&self.subtitle()))]}),
        ];
        for section in &self.sections {
            let body = section.body(origin, "• ", slack_text, |text, url| {
                format!("<{}|{text}>", url.replace('&', "&amp;"))
            });
            let mut lines = format!("*{} ({})*\n{body}", section.heading, section.total);
            while lines.chars().count() > SLACK_SECTION {
                lines.truncate(lines.rfind('\n').unwrap_or(0));
            }
            blocks.push(json!({"type": "section", "text": text(lines)}));
        }
        json!({"text": self.title, "blocks": blocks, "unfurl_links": false})
    }

    /// The body for a Teams incoming webhook. Its text runs take no markup at all.
    pub fn teams(&self, origin: Option<&str>) -> Value {
        let run = |text: &str| json!({"type": "TextRun", "text": defuse(text)});
        let block = |runs: Vec<Value>, spacing: &str| json!({"type": "RichTextBlock", "inlines": runs, "spacing": spacing});
        let heading = |text: String| json!({"type": "TextBlock", "text": text, "weight": "Bolder", "wrap": true});
        let mut body =
            vec![heading(self.title.clone()), block(vec![run(&self.subtitle())], "None")];
        for section in &self.sections {
            body.push(heading(format!("{} ({})", section.heading, section.total)));
            for line in &section.lines {
                let mut title = run(&words::clip(&line.text, LONGEST_TEXT));
                if let Some(url) = line.address(origin) {
                    title["selectAction"] = json!({"type": "Action.OpenUrl", "url": url});
                }
                body.push(block(vec![title, run(&format!(" · {}", line.detail))], "Small"));
            }
            body.extend(section.last_line().map(|text| block(vec![run(&text)], "Small")));
        }
        let open = |origin| json!({"type": "Action.OpenUrl", "title": "Open the standup", "url": format!("{origin}{}", self.path)});
        let card = json!({"type": "AdaptiveCard", "version": "1.4", "body": body, "actions": Vec::from_iter(origin.map(open))});
        json!({"type": "message", "attachments": [{"contentType": "application/vnd.microsoft.card.adaptive", "content": card}]})
    }

    fn subtitle(&self) -> String {
        let label = if self.is_generated { "Generated data, not real history · " } else { "" };
        format!("{label}{}", words::clip(&self.scope, 400))
    }
}

impl Section {
    pub fn last_line(&self) -> Option<String> {
        match self.total - self.lines.len() {
            _ if self.total == 0 => Some(self.none.clone()),
            0 => None,
            more => Some(format!("and {} more", words::count(more as i64))),
        }
    }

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
        let last = self
            .last_line()
            .map(|text| if self.total == 0 { text } else { format!("{bullet}{text}") });
        Vec::from_iter(self.lines.iter().map(line).chain(last)).join("\n")
    }
}

impl Line {
    fn address(&self, origin: Option<&str>) -> Option<String> {
        let address = origin.map(|origin| format!("{origin}{}", self.path)).or(self.url.clone())?;
        Some(
            url::Url::parse(&address)
                .ok()?
                .as_str()
                .replace('(', "%28")
                .replace(')', "%29")
                .replace('|', "%7C"),
        )
    }
}

/// Whom an open pull request waits on.
pub fn holder(row: &Waiting) -> String {
    let teams = row.teams.iter().map(|team| format!("team {team}"));
    let names = Vec::from_iter(row.people.iter().cloned().chain(teams));
    match row.pull.waiting_on {
        Some(crate::model::Turn::Merge) => "a merge".to_owned(),
        _ if names.is_empty() => "nobody".to_owned(),
        _ => words::list(&names, "and"),
    }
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

/// Slack has no way to escape its own styles, so their marks become look-alikes.
fn slack_text(text: &str) -> String {
    let text = defuse(text).replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
    text.replace('*', "∗").replace('`', "ˋ").replace('~', "∼")
}
