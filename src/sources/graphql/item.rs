//! One `PullRequest`, `Issue` or `Milestone` node.

use anyhow::{Context, Result, bail};
use serde_json::Value;

use super::code::code;
use super::connection::Connection;
use super::events::{History, Reach, history};
use super::fields::{account, association, author, has, int, lenient_time, text, time};
use crate::model::{
    Account, ApprovalPatterns, Code, Coverage, EventKind, Header, Item, ItemKind, Milestone,
    Moment, Requested, Seen, Size, Time, UNKNOWN_TEAM,
};

/// Who wrote the query that a node answers.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Origin {
    /// Ours, which asks for every kind of event that is kept.
    Sync,
    /// Someone else's, which may have filtered the timeline.
    Saved,
}

/// A node lacks fields that every item needs.
#[derive(Debug, thiserror::Error)]
#[error("it has no {}", .0.join(", "))]
pub(super) struct MissingFields(Vec<&'static str>);

pub(crate) fn item(
    node: &Value,
    kind: ItemKind,
    origin: Origin,
    patterns: &ApprovalPatterns,
) -> Result<Item<Account>> {
    let number = int(node, "number").filter(|number| *number > 0);
    let number = number.with_context(|| format!("`number` is {}", node["number"]))?;
    let mut history = history(node, patterns)?;
    let last_event = history.events.iter().rfind(|event| event.kind != EventKind::Committed);
    let last_event = last_event.map(|event| event.at.latest);
    let header = header(node, kind, last_event)?;
    if origin == Origin::Saved && kind == ItemKind::Pull && !lists_commits(node) {
        distrust_filtered_timeline(node, &mut history);
    }
    let end = last_event.map_or(header.updated_at(), |at| at.max(header.updated_at()));
    let coverage = match (kind, history.states) {
        (ItemKind::Issue, Reach::All) => Coverage::whole(end),
        _ => Coverage {
            reviews: history.reviews.through(end),
            comments: history.comments.through(end),
            requests: history.requests.through(end),
            states: history.states.through(end),
        },
    };
    Ok(Item {
        code: if kind == ItemKind::Pull { code(node, &header) } else { Code::default() },
        header: Some(header),
        events: history.events,
        coverage,
        patterns: (history.read_bodies || origin == Origin::Sync).then(|| patterns.fingerprint()),
        ..Item::new(kind, number)
    })
}

/// A timeline without commits was asked for with `itemTypes`.
fn lists_commits(node: &Value) -> bool {
    let shown = |name: &str| {
        Connection::of(&node["timelineItems"])
            .is_some_and(|list| list.nodes.iter().any(|node| node["__typename"] == name))
    };
    let has_none = Connection::of(&node["commits"]).is_some_and(|list| list.nodes.is_empty());
    has_none || shown("PullRequestCommit")
}

/// The reply does not say which types were asked for, so only those that it shows count.
fn distrust_filtered_timeline(node: &Value, history: &mut History) {
    let shows = |kind| history.events.iter().any(|event| event.kind == kind);
    if !shows(EventKind::ReviewRequested) {
        history.requests = Reach::Nothing;
    }
    if !shows(EventKind::ReadyForReview) {
        history.states = Reach::Nothing;
    }
    if !shows(EventKind::Commented) && Connection::of(&node["comments"]).is_none() {
        history.comments = Reach::Nothing;
    }
}

fn header(node: &Value, kind: ItemKind, last_event: Option<Time>) -> Result<Header<Account>> {
    let state = node["state"].as_str().map(|state| state.trim().to_ascii_uppercase());
    let state = state.as_deref().or((node["closed"] == false).then_some("OPEN"));
    let opened = time(node, "createdAt")?;
    let (closed_at, merged_at) = (time(node, "closedAt")?, time(node, "mergedAt")?);
    let merged = merged_at.or(closed_at.filter(|_| state == Some("MERGED")));
    let closed = closed_at.or(merged).filter(|_| state != Some("OPEN"));
    let (title, author) = (text(&node["title"]), author(node));

    let dates_tell_state =
        has(node, "closedAt") && (kind == ItemKind::Issue || has(node, "mergedAt"));
    let checks = [
        ("createdAt", opened.is_some()),
        ("closedAt", closed.is_some() || !matches!(state, Some("CLOSED" | "MERGED"))),
        ("state", state.is_some() || dates_tell_state || merged.is_some()),
        ("title", title.is_some()),
        ("author", author.is_some()),
    ];
    let missing: Vec<_> = checks.iter().filter(|(_, ok)| !ok).map(|(name, _)| *name).collect();
    let (Some(opened), Some(title), Some(author), true) =
        (opened, title, author, missing.is_empty())
    else {
        bail!(MissingFields(missing));
    };

    let newest = [closed, last_event].into_iter().flatten().fold(opened, Time::max);
    let at = time(node, "updatedAt")?.unwrap_or(newest);
    let mut header = Header::new(author, Moment::exact(opened), &title, at);
    header.closed.value = closed.map(Moment::exact);
    header.merged = merged.map(Moment::exact);
    header.merged_by = account(&node["mergedBy"]);
    header.draft = node["isDraft"].as_bool().map(|draft| Seen::new(at, draft));
    header.base = text(&node["baseRefName"]).map(|base| Seen::new(at, base));
    header.labels = labels(node).map(|labels| Seen::new(at, labels));
    header.milestone = node.get("milestone").and_then(|milestone| {
        let number = int(milestone, "number");
        (milestone.is_null() || number.is_some()).then(|| Seen::new(at, number))
    });
    header.size = int(node, "additions")
        .zip(int(node, "deletions"))
        .map(|(additions, deletions)| Seen::new(at, Size { additions, deletions }));
    header.head = text(&node["headRefName"]).map(|head| Seen::new(at, head));
    header.from_fork = node["isCrossRepository"].as_bool();
    header.association = association(node);
    header.requested = requested(node).map(|list| Seen::new(at, list));
    header.review_required =
        node.get("reviewDecision").map(|decision| Seen::new(at, decision == "REVIEW_REQUIRED"));
    if let Some(list) = Connection::of(&node["assignees"]) {
        header.set_assignees(list.nodes.into_iter().filter_map(account));
    }
    header.set_close_reason(node["stateReason"].as_str());
    let place = int(&node["stack"], "number").zip(int(&node["stackEntry"], "position"));
    header.stack = place.map(|place| Seen::new(at, place));
    Ok(header)
}

/// `gh` prints each reviewer in place of the request, and a team's slug as `owner/slug`.
fn requested(node: &Value) -> Option<Requested<Account>> {
    let list = Connection::of(&node["reviewRequests"])?;
    let asked = list.nodes.iter().map(|node| node.get("requestedReviewer").unwrap_or(node));
    let teams = asked.clone().filter_map(|who| {
        let is_team = who["__typename"].as_str().is_some_and(|name| name.ends_with("Team"));
        let slug = text(&who["slug"]).or(is_team.then(|| UNKNOWN_TEAM.to_owned()))?;
        Some(slug.rsplit('/').next()?.to_owned())
    });
    Some(Requested::new(asked.filter_map(account), teams))
}

fn labels(node: &Value) -> Option<Vec<String>> {
    let list = Connection::of(&node["labels"])?;
    let names = list.nodes.iter().map(|label| text(&label["name"]));
    let mut names: Vec<String> = names.collect::<Option<_>>()?;
    names.sort();
    Some(names)
}

/// `None` unless the node has a number and a title.
pub(crate) fn milestone(node: &Value) -> Result<Option<Milestone>> {
    let (Some(number), Some(title)) = (int(node, "number"), text(&node["title"])) else {
        return Ok(None);
    };
    let sum = |issues: &str, pulls: &str| {
        int(&node[issues], "totalCount")?.checked_add(int(&node[pulls], "totalCount")?)
    };
    Ok(Some(Milestone {
        updated_at: time(node, "updatedAt")?,
        is_closed: node["closed"].as_bool().or(node["state"].as_str().map(|s| s == "CLOSED")),
        created_at: time(node, "createdAt")?,
        closed_at: time(node, "closedAt")?,
        due_on: lenient_time(node, "dueOn"),
        open_items: sum("openIssues", "openPulls"),
        closed_items: sum("closedIssues", "closedPulls"),
        ..Milestone::titled(number, &title)
    }))
}
