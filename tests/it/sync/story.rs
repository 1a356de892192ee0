//! Made-up pull requests and issues, in the shape of a backup. Times are hours after `START`.

use chrono::DateTime;
use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};
use serde_json::{Value, json};

use crate::dashboard::history::stamp;

pub const REPO: &str = "acme/web";
/// 2025-01-06T00:00:00Z.
const START: i64 = 1_736_121_600;

pub fn hour(hours: i64) -> String {
    stamp(DateTime::from_timestamp(START + hours * 3600, 0).unwrap())
}

pub fn repo_id(name: &str) -> i64 {
    name.bytes().fold(7, |id, byte| (id * 131 + i64::from(byte)) % 1_000_000_007)
}

pub fn user(login: &str) -> Value {
    let kind = if login.ends_with("[bot]") { "Bot" } else { "User" };
    json!({ "login": login, "id": if login == "ghost" { 10137 } else { repo_id(login) }, "type": kind })
}

pub fn repository(name: &str) -> Value {
    json!({ "id": repo_id(name), "full_name": name, "html_url": format!("https://github.com/{name}") })
}

#[derive(Clone)]
pub struct Story {
    /// The REST pull request or issue.
    pub item: Value,
    pub events: Vec<Value>,
    pub line_comments: Vec<Value>,
    is_pull: bool,
}

impl From<Story> for Value {
    fn from(Story { mut item, events, line_comments, is_pull }: Story) -> Self {
        // GitHub names a head for every pull request.
        if is_pull && item["head"]["sha"].is_null() {
            item["head"]["sha"] = format!("{:040x}", item["number"].as_i64().unwrap()).into();
        }
        match is_pull {
            true => {
                json!({ "type": "pull", "pull": item, "events": events, "comments": line_comments })
            }
            false => json!({ "type": "issue", "issue": item, "events": events }),
        }
    }
}

impl Story {
    pub fn issue(number: i64, author: &str, at: i64) -> Self {
        let item = json!({
            "number": number,
            "html_url": format!("https://github.com/{REPO}/issues/{number}"),
            "title": format!("Change {number}"),
            "state": "open",
            "user": user(author),
            "labels": [],
            "created_at": hour(at),
            "updated_at": hour(at),
        });
        Self { item, events: Vec::new(), line_comments: Vec::new(), is_pull: false }
    }

    pub fn pull(number: i64, author: &str, at: i64) -> Self {
        Self { is_pull: true, ..Self::issue(number, author, at) }
            .set("html_url", format!("https://github.com/{REPO}/pull/{number}"))
            .set("draft", false)
            .set("base", json!({ "ref": "main" }))
            .set("head", json!({ "ref": "change" }))
            .set("additions", number % 90)
            .set("deletions", number % 7)
    }

    pub fn set(mut self, field: &str, value: impl Into<Value>) -> Self {
        self.item[field] = value.into();
        self
    }

    pub fn number(&self) -> i64 {
        self.item["number"].as_i64().unwrap()
    }

    /// Past 32 bits, as GitHub's are.
    fn next_id(&self) -> i64 {
        (5000 + self.number()) * 1_000_000 + (self.events.len() + self.line_comments.len()) as i64
    }

    pub fn event(mut self, kind: &str, actor: &str, at: i64, mut fields: Value) -> Self {
        (fields["event"], fields["id"]) = (kind.into(), self.next_id().into());
        (fields["actor"], fields["created_at"]) = (user(actor), hour(at).into());
        self.events.push(fields);
        self.set("updated_at", hour(at))
    }

    pub fn comment(self, author: &str, at: i64, body: &str) -> Self {
        self.event("commented", author, at, json!({ "user": user(author), "body": body }))
    }

    pub fn review(self, author: &str, at: i64, state: &str) -> Self {
        let submitted = (state != "PENDING").then(|| hour(at));
        let fields =
            json!({ "user": user(author), "state": state, "submitted_at": submitted, "body": "" });
        self.event("reviewed", author, at, fields)
    }

    /// A review with one comment, which opens a thread or continues the first.
    pub fn on_line(self, author: &str, at: i64, is_reply: bool) -> Self {
        let review = self.next_id();
        let mut story = self.review(author, at, "COMMENTED");
        story.line_comments.push(json!({
            "id": story.next_id(),
            "pull_request_review_id": review,
            "in_reply_to_id": story.line_comments.first().filter(|_| is_reply).map(|first| &first["id"]),
            "user": user(author),
            "created_at": hour(at),
        }));
        story
    }

    pub fn request(self, reviewer: &str, at: i64) -> Self {
        let fields = match reviewer.strip_prefix('@') {
            Some(slug) => json!({ "requested_team": { "slug": slug } }),
            None => json!({ "requested_reviewer": user(reviewer) }),
        };
        self.event("review_requested", "ann", at, fields)
    }

    pub fn commit(mut self, at: i64) -> Self {
        let sha = format!("{:040x}", self.next_id());
        self.events
            .push(json!({ "event": "committed", "sha": sha, "committer": { "date": hour(at) } }));
        self.set("updated_at", hour(at))
    }

    pub fn in_milestone(self, number: i64, at: i64) -> Self {
        let title = format!("v{number}");
        let milestone = json!({
            "number": number, "title": title, "state": "open", "created_at": hour(0), "updated_at": hour(0),
        });
        self.event("milestoned", "ann", at, json!({ "milestone": { "title": title } }))
            .set("milestone", milestone)
    }

    pub fn closed(self, actor: &str, at: i64) -> Self {
        self.event("closed", actor, at, json!({})).set("state", "closed").set("closed_at", hour(at))
    }

    pub fn merged(self, actor: &str, at: i64) -> Self {
        let merged = self.event("merged", actor, at, json!({})).closed(actor, at);
        merged.set("merged_at", hour(at)).set("merged_by", user(actor))
    }
}

/// The life of one generated pull request: its state after each step.
pub fn life(number: i64, rng: &mut ChaCha8Rng) -> Vec<Story> {
    const PEOPLE: [&str; 6] = ["ann", "bob", "cat", "dan", "ghost", "codecov[bot]"];
    let mut at = number * 3;
    let mut story = Story::pull(number, PEOPLE[rng.random_range(0..6)], at).commit(at);
    let mut states = vec![story.clone()];
    for _ in 0..rng.random_range(0..10) {
        at += rng.random_range(1..9);
        let who = PEOPLE[rng.random_range(0..6)];
        let is_draft = story.item["draft"] == true;
        story = match rng.random_range(0..11) {
            0 => story.comment(who, at, ["Why?", "/lgtm", "/retest"][rng.random_range(0..3)]),
            1 => story.review(who, at, "APPROVED"),
            2 => story.review(who, at, "CHANGES_REQUESTED"),
            3 | 4 => story.on_line(who, at, rng.random_bool(0.5)),
            5 => story.request(["bob", "cat", "@core"][rng.random_range(0..3)], at),
            6 => story.commit(at),
            7 if is_draft => {
                story.event("ready_for_review", "ann", at, json!({})).set("draft", false)
            }
            7 => story.event("convert_to_draft", "ann", at, json!({})).set("draft", true),
            8 => story
                .event("labeled", "bob", at, json!({ "label": { "name": "bug" } }))
                .set("labels", json!([{ "name": "bug" }])),
            9 if story.item["milestone"].is_null() => story.in_milestone(1 + number % 2, at),
            _ => story
                .event("head_ref_force_pushed", "ann", at, json!({}))
                .set("title", format!("Take {at}")),
        };
        states.push(story.clone());
    }
    match rng.random_range(0..5) {
        0 => {}
        1 => states.push(story.closed("bob", at + 2)),
        _ => states.push(story.merged("cat", at + 2)),
    }
    states
}

/// Generated pull requests, numbered from 1.
pub fn ordinary(count: i64) -> Vec<Story> {
    let mut rng = ChaCha8Rng::seed_from_u64(1);
    (1..=count).map(|number| life(number, &mut rng).pop().unwrap()).collect()
}

/// One pull request whose every connection runs past a page, with every kind of event.
pub fn crowded(number: i64) -> Story {
    let mut story = Story::pull(number, "ann", 0).commit(0).request("@core", 1).request("bob", 1);
    for round in 0..250 {
        story = story.comment("bob", 2 + round, "More").on_line("cat", 2 + round, round % 2 == 1);
    }
    let dismissed =
        json!({ "dismissed_review": { "review_id": story.next_id(), "state": "approved" } });
    story = story.review("dan", 300, "DISMISSED").event("review_dismissed", "ann", 301, dismissed);
    let kinds = "head_ref_force_pushed convert_to_draft ready_for_review review_request_removed labeled \
        unlabeled milestoned demilestoned assigned auto_merge_enabled auto_merge_disabled \
        auto_squash_enabled auto_rebase_enabled added_to_merge_queue removed_from_merge_queue closed reopened renamed";
    for (kind, at) in kinds.split(' ').zip(302..) {
        let fields = json!({
            "label": { "name": "bug" }, "milestone": { "title": "v1" },
            "rename": { "from": "Before" }, "assignee": user("bob"), "requested_reviewer": user("bob"),
        });
        story = story.event(kind, "ann", at, fields);
    }
    story.review("dan", 330, "PENDING").merged("bob", 340)
}
