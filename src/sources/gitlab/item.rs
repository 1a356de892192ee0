//! Decodes GitLab's merge requests, issues and milestones.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

use super::client::nodes;
use super::notes::History;
use crate::model::{
    Account, ApprovalPatterns, Coverage, Event, EventKind, Header, Item, ItemKind, Milestone,
    Moment, Requested, SHARED_MILESTONES, Seen, Size, Time, own_issue_number,
};
use crate::sources::commits::SaidOfCode;
use crate::sources::forge::Result;
use crate::sources::forge::fields::{due_date, int, required, text, time};

/// REST does not say who is a bot, but the accounts of tokens have such names.
static BOT_NAME: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"^((project|group)_\d+_bot|service_account_)").expect("the pattern is valid")
});

/// The number at the end of a global id, or REST's plain one.
pub(super) fn id(node: &Value) -> Option<i64> {
    node["id"].as_i64().or_else(|| node["id"].as_str()?.rsplit('/').next()?.parse().ok())
}

pub(super) fn account(user: &Value) -> Option<Account> {
    Some(named(id(user), text(&user["username"])?, user["bot"] == true))
}

pub(super) fn named(id: Option<i64>, login: String, is_bot: bool) -> Account {
    match login.as_str() {
        // GitLab.com's stand-in for deleted accounts has the second name.
        "ghost" | "ghost1" => Account::ghost(),
        _ => Account { github_id: id, is_app: is_bot || BOT_NAME.is_match(&login), login },
    }
}

/// GitLab counts only a milestone's issues, so its counts are left out.
pub(super) fn milestone(node: &Value) -> Option<Milestone> {
    let number = match node["projectMilestone"] == false {
        true => SHARED_MILESTONES.checked_add(id(node)?.try_into().ok()?)?,
        false => int(node, "iid")?,
    };
    Some(Milestone {
        updated_at: time(&node["updatedAt"]),
        is_closed: Some(node["state"] == "closed"),
        created_at: time(&node["createdAt"]),
        due_on: due_date(&node["dueDate"]),
        ..Milestone::titled(number, &text(&node["title"])?)
    })
}

pub(super) fn issue(node: &Value) -> Result<Item<Account>> {
    let number = own_issue_number(required(int(node, "iid"), "iid")?);
    Ok(Item { header: Some(header(node, &[])?), ..Item::new(ItemKind::Issue, number) })
}

/// `notes` are all that it has.
pub(super) fn pull(
    node: &Value,
    notes: &[Value],
    repo: &str,
    patterns: &ApprovalPatterns,
) -> Result<Item<Account>> {
    let reviewers = Vec::from_iter(nodes(&node["reviewers"]));
    let mut history = History::of(notes, &reviewers, patterns);
    let mut header = header(node, &history.events)?;
    let at = header.updated_at();
    if header.closed.value.is_none() && node["reviewers"].is_object() {
        history.end_unlisted_requests(&reviewers, at);
        // A reviewer stays listed after their review, and the notes tell of most requests anyway.
        let unstarted = reviewers
            .iter()
            .filter(|one| one["mergeRequestInteraction"]["reviewState"] == "UNREVIEWED");
        let unheard_of = unstarted.filter_map(|one| account(one)).filter(|one| !history.names(one));
        header.requested = Some(Seen::new(at, Requested::new(unheard_of, [""; 0])));
    }
    let branch = |key: &str| text(&node[key]).map(|name| Seen::new(at, name));
    (header.base, header.head) = (branch("targetBranch"), branch("sourceBranch"));
    header.draft = node["draft"].as_bool().map(|is_draft| Seen::new(at, is_draft));
    header.from_fork = Some(node["sourceProjectId"] != node["targetProjectId"]);
    header.merged_by = header.merged.and(account(&node["mergeUser"]));
    let summary = &node["diffStatsSummary"];
    let size = int(summary, "additions").zip(int(summary, "deletions"));
    header.size = size.map(|(additions, deletions)| Seen::new(at, Size { additions, deletions }));
    let said = SaidOfCode {
        head: node["diffHeadSha"].as_str(),
        merge_commit: node["mergeCommitSha"].as_str(),
        has_conflict: None,
        file_count: int(summary, "fileCount"),
        description: node["description"].as_str(),
    };
    Ok(Item {
        code: said.code(&header, Some(repo)),
        header: Some(header),
        events: history.events,
        // Notes do not tell of closes, labels or milestones.
        coverage: Coverage { states: None, ..Coverage::whole(at) },
        patterns: Some(patterns.fingerprint()),
        ..Item::new(ItemKind::Pull, required(int(node, "iid"), "iid")?)
    })
}

fn header(node: &Value, events: &[Event<Account>]) -> Result<Header<Account>> {
    let opened_at = required(time(&node["createdAt"]), "createdAt")?;
    let last_event = events.iter().map(|event| event.at.latest).max();
    // A merge or a comment can be later than the time of change.
    let times = ["updatedAt", "mergedAt", "closedAt"].map(|key| time(&node[key]));
    let updated_at = times.into_iter().chain([last_event]).flatten().fold(opened_at, Time::max);
    let (author, title) =
        (account(&node["author"]).unwrap_or_else(Account::ghost), text(&node["title"]));
    let mut header =
        Header::new(author, Moment::exact(opened_at), &title.unwrap_or_default(), updated_at);
    // An old one has no time for its end, but perhaps a note.
    let end = |key: &str, kind| {
        let noted = events.iter().rfind(|event| event.kind == kind).map(|event| event.at);
        time(&node[key])
            .map(Moment::exact)
            .or(noted)
            .unwrap_or(Moment { earliest: opened_at, latest: updated_at })
    };
    header.merged = (node["state"] == "merged").then(|| end("mergedAt", EventKind::Merged));
    header.closed.value =
        header.merged.or((node["state"] == "closed").then(|| end("closedAt", EventKind::Closed)));
    let labels = nodes(&node["labels"]).filter_map(|label| text(&label["title"]));
    header.labels = node["labels"].is_object().then(|| Seen::new(updated_at, labels.collect()));
    header.milestone = node
        .get("milestone")
        .map(|one| Seen::new(updated_at, milestone(one).map(|one| one.number)));
    header.set_assignees(nodes(&node["assignees"]).filter_map(account));
    Ok(header)
}

/// From an entry of `resource_state_events`, `resource_label_events` or `resource_milestone_events`.
pub(super) fn state_event(entry: &Value) -> Option<Event<Account>> {
    use EventKind::*;
    let (label, milestone) = (text(&entry["label"]["name"]), text(&entry["milestone"]["title"]));
    let (kind, subject) = match (entry["action"].as_str(), entry["state"].as_str()) {
        (Some("add"), _) if label.is_some() => (Labeled, label),
        (Some("remove"), _) if label.is_some() => (Unlabeled, label),
        (Some("add"), _) => (Milestoned, Some(milestone?)),
        (Some("remove"), _) => (Demilestoned, Some(milestone?)),
        (None, Some("closed")) => (Closed, None),
        (None, Some("reopened" | "opened")) => (Reopened, None),
        (None, Some("merged")) => (Merged, None),
        _ => return None,
    };
    let at = Moment::exact(time(&entry["created_at"])?);
    Some(Event { subject, ..Event::new(kind, at, account(&entry["user"])) })
}
