//! An item's connections to events, with how much of its history they cover.

use std::collections::{HashMap, HashSet};

use anyhow::Result;
use chrono::TimeDelta;
use serde_json::Value;

use super::connection::Connection;
use super::fields::{account, association, author, database_id, has, lenient_time, text, time};
use crate::model::{
    Account, ApprovalPatterns, Event, EventKind, Hints, Moment, Time, Verdict, whole_hash,
};
use crate::sources::commits::{commit_author, commit_hints};

/// How far a list accounts for every event of some sort.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Reach {
    #[default]
    Nothing,
    Until(Time),
    All,
}

impl Reach {
    pub(super) fn through(self, end: Time) -> Option<Time> {
        match self {
            Self::Nothing => None,
            Self::Until(at) => Some(at),
            Self::All => Some(end),
        }
    }

    /// For a list that breaks off after an event at `last`: others may share that second.
    fn before(last: Option<Time>) -> Self {
        last.map_or(Self::Nothing, |at| Self::Until(at - TimeDelta::seconds(1)))
    }
}

#[derive(Default)]
pub(super) struct History {
    pub events: Vec<Event<Account>>,
    pub reviews: Reach,
    pub comments: Reach,
    pub requests: Reach,
    pub states: Reach,
    pub read_bodies: bool,
}

pub(super) fn history(item: &Value, patterns: &ApprovalPatterns) -> Result<History> {
    let mut decoder = EventDecoder {
        patterns,
        history: History::default(),
        seen: HashSet::new(),
        places: HashMap::new(),
    };
    let list = |key: &str| Connection::of(&item[key]);
    let threads = list("reviewThreads").map_or(Vec::new(), |threads| threads.nodes);
    decoder.places = threads.iter().flat_map(|thread| places_in(thread)).collect();
    if let Some(reviews) = list("reviews") {
        decoder.history.reviews = decoder.written(&reviews, EventKind::Reviewed)?;
        for review in reviews.nodes.iter().filter(|review| review["state"] != "PENDING") {
            decoder.line_comments(review, database_id(review))?;
        }
    }
    if let Some(comments) = list("comments") {
        decoder.history.comments = decoder.written(&comments, EventKind::Commented)?;
    }
    if let Some(timeline) = list("timelineItems") {
        decoder.timeline(&timeline)?;
    }
    for thread in threads {
        decoder.line_comments(thread, None)?;
    }
    for commit in list("commits").iter().flat_map(|commits| &commits.nodes) {
        decoder.add(EventKind::Committed, commit)?;
    }
    decoder.history.events.sort_by_key(|event| event.at.earliest);
    Ok(decoder.history)
}

struct EventDecoder<'a> {
    patterns: &'a ApprovalPatterns,
    history: History,
    /// What was already read from another connection of the same item.
    seen: HashSet<(EventKind, String)>,
    places: HashMap<String, Place>,
}

/// The hints and the subject that a comment on code has from its place in a thread.
type Place = (Hints, Option<String>);

/// Replies to queries without database ids still have node ids.
fn comment_key(comment: &Value) -> Option<String> {
    database_id(comment).map(|id| id.to_string()).or_else(|| text(&comment["id"]))
}

fn places_in(thread: &Value) -> Vec<(String, Place)> {
    let comments = Connection::of(&thread["comments"]).filter(|list| list.starts_at_first);
    let comments = comments.map_or(Vec::new(), |list| list.nodes);
    let Some((first, replies)) = comments.split_first() else { return Vec::new() };
    let mut hints = Hints::STARTS_THREAD;
    hints.set(Hints::RESOLVED, thread["isResolved"] == true);
    hints.set(Hints::OUTDATED, thread["isOutdated"] == true);
    let subject = database_id(first).map(|id| id.to_string());
    let replies = replies.iter().map(|reply| (reply, (Hints::empty(), subject.clone())));
    let places = [(first, (hints, None))].into_iter().chain(replies);
    places.filter_map(|(comment, place)| Some((comment_key(comment)?, place))).collect()
}

impl EventDecoder<'_> {
    fn written(&mut self, list: &Connection, kind: EventKind) -> Result<Reach> {
        let mut reach = if list.starts_at_first { Reach::All } else { Reach::Nothing };
        let mut last = None;
        for node in list.nodes.iter().filter(|node| node["state"] != "PENDING") {
            match self.add(kind, node)? {
                Some(at) => last = Some(at),
                None => reach = reach.min(Reach::before(last)),
            }
        }
        Ok(if list.reaches_last { reach } else { reach.min(Reach::before(last)) })
    }

    fn timeline(&mut self, list: &Connection) -> Result<()> {
        use EventKind::*;
        let start = if list.starts_at_first { Reach::All } else { Reach::Nothing };
        let (mut comments, mut requests, mut states) = (start, start, start);
        let mut last = None;
        for node in &list.nodes {
            let name = node["__typename"].as_str();
            let kind = name.and_then(kind_of);
            let at = kind.map(|kind| self.add(kind, node)).transpose()?.flatten();
            let gap = Reach::before(last);
            match (name, kind, at) {
                (None, ..) => {
                    for reach in [&mut comments, &mut requests, &mut states] {
                        *reach = gap.min(*reach);
                    }
                }
                // Neither is placed in the timeline by the time that it is given here.
                (_, None | Some(Committed | Reviewed), _) => {}
                (_, _, Some(at)) => last = Some(at),
                (_, Some(Commented), _) => comments = comments.min(gap),
                (_, Some(ReviewRequested | ReviewRequestRemoved), _) => {
                    requests = requests.min(gap);
                }
                (_, Some(ReadyForReview | ConvertedToDraft | Closed | Reopened), _)
                | (_, Some(Labeled | Unlabeled | Milestoned | Demilestoned), _) => {
                    states = states.min(gap);
                }
                _ => {}
            }
        }
        let end = if list.reaches_last { Reach::All } else { Reach::before(last) };
        self.history.comments = self.history.comments.max(comments.min(end));
        self.history.requests = requests.min(end);
        self.history.states = states.min(end);
        Ok(())
    }

    /// A comment that does not say which review it belongs to is left out: it would be taken
    /// for a review of its own.
    fn line_comments(&mut self, parent: &Value, review_id: Option<i64>) -> Result<()> {
        for node in Connection::of(&parent["comments"]).iter().flat_map(|list| &list.nodes) {
            let review = node.get("pullRequestReview");
            let review_id = review.and_then(database_id).or(review_id);
            let is_placed = review_id.is_some() || review.is_some_and(Value::is_null);
            if is_placed
                && node["state"] != "PENDING"
                && let Some(event) = self.event(EventKind::LineCommented, node)?
            {
                let place = comment_key(node).and_then(|key| self.places.get(&key));
                let (hints, subject) = place.cloned().unwrap_or_default();
                self.keep(Event { review_id, hints, subject, ..event }, node);
            }
        }
        Ok(())
    }

    /// Returns the event's time, or `None` if the node holds too little to be one.
    fn add(&mut self, kind: EventKind, node: &Value) -> Result<Option<Time>> {
        let Some(event) = self.event(kind, node)? else { return Ok(None) };
        let at = event.at.earliest;
        self.keep(event, node);
        Ok(Some(at))
    }

    fn keep(&mut self, event: Event<Account>, node: &Value) {
        let node_id = node["id"].as_str().filter(|id| !id.is_empty()).map(str::to_owned);
        let key = match event.kind {
            EventKind::Committed => event.subject.clone(),
            kind if kind.is_written() => event
                .id
                .map(|id| id.to_string())
                .or(node_id)
                .or_else(|| Some(format!("{:?} {:?} {}", event.actor, event.at, node["body"]))),
            _ => node_id,
        };
        if key.is_none_or(|key| self.seen.insert((event.kind, key))) {
            self.history.events.push(event);
        }
    }

    fn event(&mut self, kind: EventKind, node: &Value) -> Result<Option<Event<Account>>> {
        use EventKind::*;
        let node = node.get("commit").filter(|_| kind == Committed).unwrap_or(node);
        let at = match kind {
            Committed => lenient_time(node, "committedDate"),
            Reviewed => time(node, "submittedAt")?,
            _ => time(node, "createdAt")?,
        };
        let Some(at) = at else { return Ok(None) };
        let mut event = Event::new(kind, Moment::exact(at), account(&node["actor"]));
        match kind {
            Commented | LineCommented | Reviewed => {
                event.actor = author(node);
                event.id = database_id(node);
                event.association = association(node);
                if kind == Reviewed {
                    event.verdict = verdict(&node["state"]);
                }
                if let Some(body) = node["body"].as_str().filter(|_| kind != LineCommented) {
                    event.read_text(body, self.patterns);
                    self.history.read_bodies = true;
                }
            }
            ReviewRequested | ReviewRequestRemoved => {
                event.person = account(&node["requestedReviewer"]);
                event.subject = text(&node["requestedReviewer"]["slug"]);
            }
            ReviewDismissed => {
                event.review_id = database_id(&node["review"]);
                event.verdict = verdict(&node["previousReviewState"]);
            }
            Committed => {
                event.subject = text(&node["oid"]);
                event.authored_at = lenient_time(node, "authoredDate");
                let author = node["authors"].get(0).unwrap_or(&node["author"]);
                let name = author["name"].as_str();
                event.actor = commit_author(name, account(&author["user"]));
                event.hints = commit_hints(node["committer"]["email"].as_str(), is_merge(node));
                let message = node["message"].as_str().or(node["messageBody"].as_str());
                let authors =
                    Connection::of(&node["authors"]).map_or(Vec::new(), |authors| authors.nodes);
                for author in authors.into_iter().chain([author]) {
                    event.hints |= Hints::of_signers(author["email"].as_str(), "");
                }
                event.hints |= Hints::of_signers(None, message.unwrap_or_default());
            }
            RemovedFromMergeQueue => event.hints = Hints::of_removal(node["reason"].as_str()),
            Closed => {
                event.hints.set(Hints::CLOSED_BY_COMMIT, node["closer"]["__typename"] == "Commit");
                event.subject = node["closer"]["oid"].as_str().and_then(whole_hash);
            }
            Merged => {
                let commit = node.get("landed").unwrap_or(&node["commit"]);
                event.subject = commit["oid"].as_str().and_then(whole_hash);
            }
            Renamed => event.subject = text(&node["previousTitle"]),
            Labeled | Unlabeled => event.subject = text(&node["label"]["name"]),
            Milestoned | Demilestoned => event.subject = text(&node["milestoneTitle"]),
            Assigned | Unassigned => event.person = account(&node["assignee"]),
            BaseChanged => event.subject = text(&node["previousRefName"]),
            Retargeted => event.subject = text(&node["oldBase"]),
            _ => {}
        }
        let is_usable = match kind {
            Commented | LineCommented | Reviewed => event.actor.is_some(),
            ReviewRequested | ReviewRequestRemoved => has(node, "requestedReviewer"),
            Committed | Renamed | Labeled | Unlabeled | Milestoned | Demilestoned => {
                event.subject.is_some()
            }
            _ => true,
        };
        Ok(is_usable.then_some(event))
    }
}

/// Asking for every commit's parents would cost five times the points, so sync goes by the message.
fn is_merge(commit: &Value) -> bool {
    let by_message = || commit["messageHeadline"].as_str().is_some_and(|m| m.starts_with("Merge "));
    commit["parents"]["totalCount"].as_u64().map_or_else(by_message, |parents| parents > 1)
}

fn verdict(state: &Value) -> Option<Verdict> {
    state.as_str()?.trim().to_ascii_lowercase().parse().ok()
}

fn kind_of(type_name: &str) -> Option<EventKind> {
    use EventKind::*;
    Some(match type_name {
        "PullRequestCommit" => Committed,
        "HeadRefForcePushedEvent" => ForcePushed,
        "ReadyForReviewEvent" => ReadyForReview,
        "ConvertToDraftEvent" => ConvertedToDraft,
        "ReviewRequestedEvent" => ReviewRequested,
        "ReviewRequestRemovedEvent" => ReviewRequestRemoved,
        "IssueComment" => Commented,
        "PullRequestReview" => Reviewed,
        "ReviewDismissedEvent" => ReviewDismissed,
        "LabeledEvent" => Labeled,
        "UnlabeledEvent" => Unlabeled,
        "MilestonedEvent" => Milestoned,
        "DemilestonedEvent" => Demilestoned,
        "AssignedEvent" => Assigned,
        "UnassignedEvent" => Unassigned,
        "BaseRefChangedEvent" => BaseChanged,
        "AutomaticBaseChangeSucceededEvent" => Retargeted,
        "AutoMergeEnabledEvent" | "AutoSquashEnabledEvent" | "AutoRebaseEnabledEvent" => {
            AutoMergeEnabled
        }
        "AutoMergeDisabledEvent" => AutoMergeDisabled,
        "AddedToMergeQueueEvent" => AddedToMergeQueue,
        "RemovedFromMergeQueueEvent" => RemovedFromMergeQueue,
        "MergedEvent" => Merged,
        "ClosedEvent" => Closed,
        "ReopenedEvent" => Reopened,
        "RenamedTitleEvent" => Renamed,
        _ => return None,
    })
}
