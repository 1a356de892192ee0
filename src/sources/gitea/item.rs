//! Decodes Gitea's pull requests, issues and milestones.

use std::collections::HashMap;

use serde_json::Value;

use crate::model::{
    Account, ApprovalPatterns, Coverage, Event, EventKind, Header, Hints, Item, ItemKind,
    Milestone, Moment, Seen, Size, Time, Verdict,
};
use crate::sources::commits::{SaidOfCode, commit_hash};
use crate::sources::forge::Result;
use crate::sources::forge::fields::{due_date, entries, int, required, text, time};

/// A title that starts with one of these makes a draft, unless the server has its own.
const DRAFT_PREFIXES: [&str; 2] = ["wip:", "[wip]"];
/// The id of every deleted account. Lower ones are the server's own, such as that of Actions.
const GHOST_ID: i64 = -1;

/// The replies about one item.
pub(super) struct Parts<'a> {
    pub node: &'a Value,
    pub timeline: &'a [Value],
    /// Those that were submitted.
    pub reviews: &'a [Value],
    pub on_lines: &'a [Value],
}

pub(super) fn account(user: &Value) -> Option<Account> {
    let (id, login) = (user["id"].as_i64()?, text(&user["login"])?);
    Some(match id {
        GHOST_ID | 0 => Account::ghost(),
        _ => Account { github_id: Some(id), login, is_app: id < GHOST_ID },
    })
}

fn writer(written: &Value) -> Option<Account> {
    Some(account(&written["user"]).unwrap_or_else(Account::ghost))
}

pub(super) fn milestone(node: &Value) -> Option<Milestone> {
    Some(Milestone {
        updated_at: time(&node["updated_at"]),
        is_closed: Some(node["state"] == "closed"),
        created_at: time(&node["created_at"]),
        closed_at: time(&node["closed_at"]),
        due_on: due_date(&node["due_on"]),
        open_items: int(node, "open_issues"),
        closed_items: int(node, "closed_issues"),
        ..Milestone::titled(int(node, "id")?, &text(&node["title"])?)
    })
}

/// `None` for a review that is pending, and for a request, which Gitea lists among the reviews.
pub(super) fn verdict(review: &Value) -> Option<Verdict> {
    match review["state"].as_str()? {
        "APPROVED" => Some(Verdict::Approved),
        "REQUEST_CHANGES" => Some(Verdict::ChangesRequested),
        "COMMENT" => Some(Verdict::Commented),
        _ => None,
    }
}

fn is_draft(title: &Value) -> bool {
    let title = title.as_str().unwrap_or_default().to_lowercase();
    DRAFT_PREFIXES.iter().any(|prefix| title.starts_with(prefix))
}

impl Parts<'_> {
    pub(super) fn decode(
        &self,
        kind: ItemKind,
        number: i32,
        repo: &str,
        patterns: &ApprovalPatterns,
    ) -> Result<Item<Account>> {
        let (node, mut events) = (self.node, Vec::new());
        for (place, entry) in self.timeline.iter().enumerate() {
            let Some(at) = time(&entry["created_at"]) else { continue };
            let new = |kind| Event::new(kind, Moment::exact(at), account(&entry["user"]));
            match entry["type"].as_str().unwrap_or_default() {
                "pull_push" if !self.follows_change_of_base(place) => {
                    events.extend(pushes(entry, new))
                }
                "comment" if kind == ItemKind::Pull => {
                    events.push(written(EventKind::Commented, entry, at, patterns));
                }
                "review" => events
                    .extend(self.submitted_at(place).map(|review| submitted(review, at, patterns))),
                _ => events.extend(state_changes(entry, kind, new)),
            }
        }
        let is_listed = |review: &&Value| self.timeline.iter().any(|entry| is_of(entry, review));
        for review in self.reviews.iter().filter(|review| !is_listed(review)) {
            events.extend(time(&review["submitted_at"]).map(|at| submitted(review, at, patterns)));
        }
        events.extend(self.line_comments(&events));

        let last_event = events.iter().map(|event| event.at.latest).max();
        let updated_at = required(time(&node["updated_at"]), "updated_at")?;
        let header = self.header(kind, updated_at.max(last_event.unwrap_or(updated_at)))?;
        let said = SaidOfCode {
            head: node["head"]["sha"].as_str(),
            merge_commit: node["merge_commit_sha"].as_str(),
            // Gitea also says no while it is still trying, so a conflict is looked for apart.
            has_conflict: None,
            file_count: int(node, "changed_files"),
            description: node["body"].as_str(),
        };
        Ok(Item {
            code: if kind == ItemKind::Pull {
                said.code(&header, Some(repo))
            } else {
                Default::default()
            },
            coverage: Coverage::whole(header.updated_at()),
            patterns: (kind == ItemKind::Pull).then(|| patterns.fingerprint()),
            header: Some(header),
            events,
            ..Item::new(kind, number)
        })
    }

    fn header(&self, kind: ItemKind, updated_at: Time) -> Result<Header<Account>> {
        let (node, moment) = (self.node, |key: &str| time(&self.node[key]).map(Moment::exact));
        let (author, title) = (writer(node).unwrap_or_else(Account::ghost), text(&node["title"]));
        let opened = required(moment("created_at"), "created_at")?;
        let mut header = Header::new(author, opened, &title.unwrap_or_default(), updated_at);
        header.merged = moment("merged_at").filter(|_| node["merged"] == true);
        header.merged_by = header.merged.and(account(&node["merged_by"]));
        let end = header.merged.or(moment("closed_at")).unwrap_or(Moment::exact(updated_at));
        header.closed.value = (node["state"] == "closed").then_some(end);
        let labels = entries(&node["labels"]).iter().filter_map(|label| text(&label["name"]));
        header.labels = Some(Seen::new(updated_at, labels.collect()));
        header.milestone = Some(Seen::new(updated_at, int(&node["milestone"], "id")));
        header.set_assignees(entries(&node["assignees"]).iter().filter_map(account));
        if kind == ItemKind::Pull {
            // Once a branch is deleted, only its label has its name.
            let branch =
                |end: &str| text(&node[end]["label"]).map(|name| Seen::new(updated_at, name));
            (header.base, header.head) = (branch("base"), branch("head"));
            header.from_fork = Some(node["head"]["repo_id"] != node["base"]["repo_id"]);
            header.draft =
                Some(Seen::new(updated_at, node["draft"] == true || is_draft(&node["title"])));
            let size = int(node, "additions").zip(int(node, "deletions"));
            header.size = size
                .map(|(additions, deletions)| Seen::new(updated_at, Size { additions, deletions }));
        }
        Ok(header)
    }

    /// A new base makes Gitea list the commits again, as if they had been pushed.
    fn follows_change_of_base(&self, place: usize) -> bool {
        let (entry, before) = (&self.timeline[place], self.timeline[..place].last());
        before.is_some_and(|before| {
            let gap = time(&entry["created_at"]).zip(time(&before["created_at"]));
            before["type"] == "change_target_branch"
                && gap.is_some_and(|(a, b)| (a - b).num_seconds() <= 1)
        })
    }

    /// The review that this entry submitted. One that was begun through the API has an earlier entry too.
    fn submitted_at(&self, place: usize) -> Option<&Value> {
        let review = self.reviews.iter().find(|review| is_of(&self.timeline[place], review))?;
        (!self.timeline[place + 1..].iter().any(|later| is_of(later, review))).then_some(review)
    }

    /// Gitea files a reply under the review that began its thread, whoever wrote it and when.
    fn line_comments(&self, events: &[Event<Account>]) -> Vec<Event<Account>> {
        let mut comments = Vec::from_iter(self.on_lines);
        comments.sort_by_key(|comment| comment["id"].as_i64());
        let mut threads = HashMap::new();
        let decode = |comment: &Value| {
            let at = Moment::exact(time(&comment["created_at"])?);
            let mut event = Event::new(EventKind::LineCommented, at, writer(comment));
            event.id = comment["id"].as_i64();
            event.review_id = comment["pull_request_review_id"].as_i64().filter(|id| {
                events.iter().any(|review| {
                    (review.kind, review.id, &review.actor)
                        == (EventKind::Reviewed, Some(*id), &event.actor)
                        && at.earliest <= review.at.latest
                })
            });
            let place =
                ["path", "position", "original_position"].map(|key| comment[key].to_string());
            match *threads.entry(place).or_insert(event.id) {
                first if first == event.id => {
                    event.hints = Hints::STARTS_THREAD;
                    event.hints.set(Hints::RESOLVED, comment["resolver"].is_object());
                }
                first => event.subject = first.map(|id| id.to_string()),
            }
            Some(event)
        };
        comments.into_iter().filter_map(decode).collect()
    }
}

fn is_of(entry: &Value, review: &Value) -> bool {
    entry["type"] == "review" && entry["review_id"] == review["id"]
}

fn written(kind: EventKind, node: &Value, at: Time, patterns: &ApprovalPatterns) -> Event<Account> {
    let mut event =
        Event { id: node["id"].as_i64(), ..Event::new(kind, Moment::exact(at), writer(node)) };
    event.read_text(node["body"].as_str().unwrap_or_default(), patterns);
    event
}

/// `dismissed` is not read, since Gitea also sets it on a review that a later one replaced.
fn submitted(review: &Value, at: Time, patterns: &ApprovalPatterns) -> Event<Account> {
    Event { verdict: verdict(review), ..written(EventKind::Reviewed, review, at, patterns) }
}

fn pushes(entry: &Value, new: impl Fn(EventKind) -> Event<Account>) -> Vec<Event<Account>> {
    let push: Value =
        serde_json::from_str(entry["body"].as_str().unwrap_or_default()).unwrap_or_default();
    if push["is_force_push"] == true {
        return vec![new(EventKind::ForcePushed)];
    }
    let commits = entries(&push["commit_ids"]).iter().filter_map(|id| commit_hash(id.as_str()?));
    commits.map(|commit| Event { subject: Some(commit), ..new(EventKind::Pushed) }).collect()
}

fn state_changes(
    entry: &Value,
    kind: ItemKind,
    new: impl Fn(EventKind) -> Event<Account>,
) -> Vec<Event<Account>> {
    use EventKind::*;
    let about = |kind, subject: &Value| Some(Event { subject: Some(text(subject)?), ..new(kind) });
    let of_person = |kind| Event { person: account(&entry["assignee"]), ..new(kind) };
    let is_removal = entry["removed_assignee"] == true;
    let events = match entry["type"].as_str().unwrap_or_default() {
        "close" => [Some(new(Closed)), None],
        "reopen" => [Some(new(Reopened)), None],
        "merge_pull" => [Some(new(Merged)), Some(new(Closed))],
        "label" => [
            about(if entry["body"] == "1" { Labeled } else { Unlabeled }, &entry["label"]["name"]),
            None,
        ],
        "milestone" => [
            about(Demilestoned, &entry["old_milestone"]["title"]),
            about(Milestoned, &entry["milestone"]["title"]),
        ],
        _ if kind == ItemKind::Issue => [None, None],
        "review_request" => {
            let request =
                of_person(if is_removal { ReviewRequestRemoved } else { ReviewRequested });
            let team = text(&entry["assignee_team"]["name"]).map(|name| name.to_lowercase());
            [Some(Event { subject: team, ..request }), None]
        }
        "dismiss_review" => {
            [Some(Event { review_id: entry["review_id"].as_i64(), ..new(ReviewDismissed) }), None]
        }
        "change_title" => {
            let flip = match (is_draft(&entry["old_title"]), is_draft(&entry["new_title"])) {
                (true, false) => Some(new(ReadyForReview)),
                (false, true) => Some(new(ConvertedToDraft)),
                _ => None,
            };
            [about(Renamed, &entry["old_title"]), flip]
        }
        "assignees" => [Some(of_person(if is_removal { Unassigned } else { Assigned })), None],
        "change_target_branch" => [about(BaseChanged, &entry["old_ref"]), None],
        "pull_scheduled_merge" => [Some(new(AutoMergeEnabled)), None],
        "pull_cancel_scheduled_merge" => [Some(new(AutoMergeDisabled)), None],
        _ => [None, None],
    };
    events.into_iter().flatten().collect()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    /// Gitea's API cannot make a reply, so no test with a real server has one.
    #[test]
    fn a_reply_is_no_part_of_the_review_under_which_gitea_files_it() {
        let at = |hour: u8| format!("2026-03-02T{hour:02}:00:00Z");
        let (ana, bo) = (json!({"id": 1, "login": "ana"}), json!({"id": 2, "login": "bo"}));
        let comment = |id: i64, user: &Value, hour| json!({"id": id, "user": user, "created_at": at(hour), "pull_request_review_id": 7, "path": "a", "position": 3});
        let parts = Parts {
            node: &json!({"user": ana, "created_at": at(1), "updated_at": at(6), "state": "open"}),
            timeline: &[json!({"type": "review", "review_id": 7, "user": bo, "created_at": at(3)})],
            // It was begun an hour before it was submitted.
            reviews: &[json!({"id": 7, "user": bo, "state": "COMMENT", "submitted_at": at(2)})],
            on_lines: &[comment(20, &bo, 2), comment(21, &ana, 4), comment(22, &bo, 5)],
        };
        let item = parts.decode(ItemKind::Pull, 1, "a/b", &ApprovalPatterns::default()).unwrap();
        assert_eq!(item.events[0].at.earliest, at(3).parse::<Time>().unwrap());
        let comments =
            item.events[1..].iter().map(|event| (event.review_id, event.subject.as_deref()));
        assert_eq!(
            Vec::from_iter(comments),
            [(Some(7), None), (None, Some("20")), (None, Some("20"))]
        );
    }
}
