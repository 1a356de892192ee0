//! Reviews, comments and the other entries of a timeline.

use serde::{Deserialize, Deserializer, de};
use serde_json::value::RawValue;

use super::item::Issue;
use super::parts::{Label, User, lenient_time, writer};
use crate::model::{
    Account, ApprovalPatterns, Association, Event, EventKind, Hints, Moment, Verdict, whole_hash,
};
use crate::sources::commits::{Commit, commit_hints};
use crate::sources::scalars::{List, Whole};
use crate::sources::{Stamp, Text};

#[derive(Debug, Deserialize)]
#[serde(bound = "'de: 'a", expecting = "a review")]
pub(crate) struct Review<'a> {
    id: Whole<i64>,
    user: Option<User<'a>>,
    body: Option<Text<'a>>,
    state: Option<Text<'a>>,
    submitted_at: Option<Stamp>,
    author_association: Option<Text<'a>>,
    pub(in crate::sources) html_url: Option<Text<'a>>,
    pub(in crate::sources) pull_request_url: Option<Text<'a>>,
}

impl Review<'_> {
    /// `None` for a review that was begun and not submitted.
    pub(crate) fn event(&self, patterns: &ApprovalPatterns) -> Option<Event<Account>> {
        let at = self.submitted_at.filter(|_| !is_pending(&self.state))?.moment();
        let review = Event {
            id: Some(self.id.0),
            verdict: verdict(&self.state),
            association: association(&self.author_association),
            ..Event::new(EventKind::Reviewed, at, Some(writer(self.user.as_ref())))
        };
        Some(with_text(review, &self.body, patterns))
    }
}

/// A comment in the conversation or on a line of code.
#[derive(Debug, Deserialize)]
#[serde(bound = "'de: 'a", expecting = "a comment")]
pub(crate) struct Comment<'a> {
    id: Whole<i64>,
    user: Option<User<'a>>,
    body: Option<Text<'a>>,
    created_at: Stamp,
    pull_request_review_id: Option<Whole<i64>>,
    in_reply_to_id: Option<Whole<i64>>,
    author_association: Option<Text<'a>>,
    pub(in crate::sources) html_url: Option<Text<'a>>,
    pub(in crate::sources) issue_url: Option<Text<'a>>,
    pub(in crate::sources) pull_request_url: Option<Text<'a>>,
}

impl Comment<'_> {
    /// As a comment in the conversation.
    pub(crate) fn event(&self, patterns: &ApprovalPatterns) -> Event<Account> {
        with_text(self.written(EventKind::Commented), &self.body, patterns)
    }

    /// As a comment on a line of code.
    pub(crate) fn line_event(&self) -> Event<Account> {
        let review_id = self.pull_request_review_id.map(|id| id.0);
        let subject = self.in_reply_to_id.map(|first| first.0.to_string());
        let hints = if subject.is_none() { Hints::STARTS_THREAD } else { Hints::empty() };
        Event { review_id, subject, hints, ..self.written(EventKind::LineCommented) }
    }

    fn written(&self, kind: EventKind) -> Event<Account> {
        let author = Some(writer(self.user.as_ref()));
        Event {
            id: Some(self.id.0),
            association: association(&self.author_association),
            ..Event::new(kind, self.created_at.moment(), author)
        }
    }
}

fn with_text(
    mut event: Event<Account>,
    body: &Option<Text<'_>>,
    patterns: &ApprovalPatterns,
) -> Event<Account> {
    event.read_text(body.as_deref().unwrap_or_default(), patterns);
    event
}

pub(in crate::sources) fn association(name: &Option<Text<'_>>) -> Option<Association> {
    Association::from_github(name.as_deref()?)
}

/// Webhooks and dismissals spell states in lower case, the rest of the API in upper.
fn verdict(state: &Option<Text<'_>>) -> Option<Verdict> {
    let state = state.as_deref()?.trim();
    Verdict::ALL.iter().copied().find(|verdict| verdict.as_str().eq_ignore_ascii_case(state))
}

fn is_pending(state: &Option<Text<'_>>) -> bool {
    state.as_deref().is_some_and(|state| state.eq_ignore_ascii_case("pending"))
}

/// One entry of `issues/N/timeline` or `issues/events`. Each kind has a few of these fields.
#[derive(Debug, Deserialize)]
#[serde(bound = "'de: 'a", expecting = "an event")]
pub(in crate::sources) struct Entry<'a> {
    event: Option<Text<'a>>,
    id: Option<Whole<i64>>,
    actor: Option<User<'a>>,
    user: Option<User<'a>>,
    pub(in crate::sources) created_at: Option<Stamp>,
    submitted_at: Option<Stamp>,
    body: Option<Text<'a>>,
    state: Option<Text<'a>>,
    sha: Option<Text<'a>>,
    message: Option<Text<'a>>,
    author: Option<Signature<'a>>,
    committer: Option<Signature<'a>>,
    parents: Option<List<de::IgnoredAny>>,
    commit_id: Option<Text<'a>>,
    author_association: Option<Text<'a>>,
    rename: Option<Rename<'a>>,
    label: Option<Label<'a>>,
    milestone: Option<Titled<'a>>,
    assignee: Option<User<'a>>,
    assigner: Option<User<'a>>,
    review_requester: Option<User<'a>>,
    requested_reviewer: Option<User<'a>>,
    requested_team: Option<TeamName<'a>>,
    dismissed_review: Option<Dismissal<'a>>,
    pub(in crate::sources) comments: Option<List<Comment<'a>>>,
    pub(in crate::sources) url: Option<Text<'a>>,
    pub(in crate::sources) html_url: Option<Text<'a>>,
    /// Only in the list for a whole repository.
    pub(in crate::sources) issue: Option<Box<Issue<'a>>>,
}

#[derive(Debug, Deserialize)]
#[serde(bound = "'de: 'a")]
struct Signature<'a> {
    name: Option<Text<'a>>,
    email: Option<Text<'a>>,
    date: Option<Text<'a>>,
}

#[derive(Debug, Deserialize)]
#[serde(bound = "'de: 'a")]
struct Rename<'a> {
    from: Option<Text<'a>>,
}

#[derive(Debug, Deserialize)]
#[serde(bound = "'de: 'a")]
struct Titled<'a> {
    title: Option<Text<'a>>,
}

#[derive(Debug, Deserialize)]
#[serde(bound = "'de: 'a")]
pub(in crate::sources) struct TeamName<'a> {
    slug: Option<Text<'a>>,
    name: Option<Text<'a>>,
}

impl TeamName<'_> {
    pub(super) fn slug(&self) -> Option<&str> {
        self.slug.as_deref().or(self.name.as_deref())
    }
}

#[derive(Debug, Deserialize)]
#[serde(bound = "'de: 'a")]
struct Dismissal<'a> {
    review_id: Option<Whole<i64>>,
    state: Option<Text<'a>>,
}

/// One entry of `pulls/N/commits`.
#[derive(Deserialize)]
#[serde(bound = "'de: 'a", expecting = "a commit")]
pub(super) struct ListedCommit<'a> {
    sha: Option<Text<'a>>,
    parents: Option<List<de::IgnoredAny>>,
    commit: CommitText<'a>,
    /// The account that GitHub connects with its author. It may be an empty object.
    #[serde(default)]
    author: serde_json::Value,
}

#[derive(Deserialize)]
#[serde(bound = "'de: 'a")]
struct CommitText<'a> {
    message: Option<Text<'a>>,
    author: Option<Signature<'a>>,
    committer: Option<Signature<'a>>,
}

impl ListedCommit<'_> {
    pub(super) fn event(&self) -> Option<Event<Account>> {
        let CommitText { message, author, committer } = &self.commit;
        let account =
            User::deserialize(&self.author).ok().filter(|_| self.author["login"].is_string());
        commit(
            &self.sha,
            &self.parents,
            [author, committer],
            message,
            account.as_ref().map(User::account),
        )
    }
}

fn commit(
    sha: &Option<Text<'_>>,
    parents: &Option<List<de::IgnoredAny>>,
    [author, committer]: [&Option<Signature<'_>>; 2],
    message: &Option<Text<'_>>,
    account: Option<Account>,
) -> Option<Event<Account>> {
    let (author, committer) = (author.as_ref(), committer.as_ref()?);
    let commit = Commit {
        hash: sha.as_deref(),
        at: lenient_time(&committer.date)?,
        authored_at: author.and_then(|author| lenient_time(&author.date)),
        author_name: author.and_then(|author| author.name.as_deref()),
        author_email: author.and_then(|author| author.email.as_deref()),
        account,
        message: message.as_deref(),
    };
    let (mut event, is_merge) =
        (commit.event(), parents.as_ref().is_some_and(|parents| parents.0.len() > 1));
    event.hints |= commit_hints(committer.email.as_deref(), is_merge);
    Some(event)
}

fn kind_named(name: &str) -> Option<EventKind> {
    use EventKind::*;
    let name = name.trim();
    if name.bytes().any(|byte| byte.is_ascii_uppercase()) {
        return kind_named(&name.to_ascii_lowercase());
    }
    Some(match name {
        "committed" => Committed,
        "head_ref_force_pushed" => ForcePushed,
        "ready_for_review" => ReadyForReview,
        "convert_to_draft" | "converted_to_draft" => ConvertedToDraft,
        "review_requested" => ReviewRequested,
        "review_request_removed" => ReviewRequestRemoved,
        "commented" => Commented,
        "line-commented" => LineCommented,
        "reviewed" => Reviewed,
        "review_dismissed" => ReviewDismissed,
        "labeled" => Labeled,
        "unlabeled" => Unlabeled,
        "milestoned" => Milestoned,
        "demilestoned" => Demilestoned,
        "assigned" => Assigned,
        "unassigned" => Unassigned,
        "base_ref_changed" => BaseChanged,
        "automatic_base_change_succeeded" => Retargeted,
        "auto_merge_enabled" | "auto_squash_enabled" | "auto_rebase_enabled" => AutoMergeEnabled,
        "auto_merge_disabled" => AutoMergeDisabled,
        "added_to_merge_queue" => AddedToMergeQueue,
        "removed_from_merge_queue" => RemovedFromMergeQueue,
        "merged" => Merged,
        "closed" => Closed,
        "reopened" => Reopened,
        "renamed" => Renamed,
        _ => return None,
    })
}

impl Entry<'_> {
    pub(in crate::sources) fn kind(&self) -> Option<EventKind> {
        kind_named(self.event.as_deref()?)
    }

    /// Adds what this entry says to `events`: nothing, if its kind is not kept.
    pub(in crate::sources) fn decode_into(
        &self,
        events: &mut Vec<Event<Account>>,
        patterns: &ApprovalPatterns,
    ) -> Result<(), String> {
        match self.kind() {
            None => {}
            Some(EventKind::LineCommented) => {
                events.extend(self.comments.iter().flat_map(|all| &all.0).map(Comment::line_event));
            }
            Some(EventKind::Committed) => events.extend(self.commit()),
            Some(EventKind::Reviewed) if is_pending(&self.state) || self.time().is_none() => {}
            Some(kind) => {
                let undated = || format!("a `{kind}` event has no `created_at`");
                events.push(self.event(kind, self.time().ok_or_else(undated)?.moment(), patterns));
            }
        }
        Ok(())
    }

    fn time(&self) -> Option<Stamp> {
        self.submitted_at.or(self.created_at)
    }

    fn commit(&self) -> Option<Event<Account>> {
        commit(&self.sha, &self.parents, [&self.author, &self.committer], &self.message, None)
    }

    fn event(&self, kind: EventKind, at: Moment, patterns: &ApprovalPatterns) -> Event<Account> {
        use EventKind::*;
        let account = |user: &Option<User<'_>>| user.as_ref().map(User::account);
        let owned = |text: &Text<'_>| text.to_string();
        let mut event = Event::new(kind, at, account(&self.actor));
        match kind {
            Commented | Reviewed => {
                event.actor = Some(writer(self.user.as_ref().or(self.actor.as_ref())));
                event.id = self.id.map(|id| id.0);
                event.association = association(&self.author_association);
                event = with_text(event, &self.body, patterns);
                event.verdict = verdict(&self.state).filter(|_| kind == Reviewed);
            }
            ReviewRequested | ReviewRequestRemoved => {
                let team = self.requested_team.as_ref();
                event.actor = event.actor.or_else(|| account(&self.review_requester));
                event.person = account(&self.requested_reviewer);
                event.subject = team.and_then(TeamName::slug).map(str::to_owned);
            }
            ReviewDismissed => {
                let dismissal = self.dismissed_review.as_ref();
                event.review_id = dismissal.and_then(|review| review.review_id).map(|id| id.0);
                event.verdict = dismissal.and_then(|review| verdict(&review.state));
            }
            Merged | Closed => {
                event.subject = self.commit_id.as_deref().and_then(whole_hash);
                event
                    .hints
                    .set(Hints::CLOSED_BY_COMMIT, event.kind == Closed && self.commit_id.is_some());
            }
            Renamed => {
                event.subject = self.rename.as_ref().and_then(|r| r.from.as_ref()).map(owned)
            }
            Labeled | Unlabeled => event.subject = self.label.as_ref().map(|l| owned(&l.name)),
            Milestoned | Demilestoned => {
                event.subject = self.milestone.as_ref().and_then(|m| m.title.as_ref()).map(owned);
            }
            Assigned | Unassigned => {
                // The lists of events give the assignee as the actor; only the timeline does not.
                event.actor = account(&self.assigner).or(event.actor);
                event.person = account(&self.assignee);
            }
            _ => {}
        }
        event
    }
}

/// An entry that may be of a new kind, which uses a known field's name for something else.
/// It takes two passes, so it is tried only where [`Entry`] fails.
pub(in crate::sources) struct Tolerant<'a>(Option<Entry<'a>>);

impl<'de: 'a, 'a> Deserialize<'de> for Tolerant<'a> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        #[derive(Deserialize)]
        struct Named {
            event: Option<String>,
        }
        let text = <&RawValue>::deserialize(deserializer)?.get();
        let named: Option<Named> = serde_json::from_str(text).map_err(de::Error::custom)?;
        let kept = named.and_then(|named| kind_named(&named.event?));
        kept.map(|_| serde_json::from_str(text)).transpose().map(Self).map_err(de::Error::custom)
    }
}

impl<'a> From<Tolerant<'a>> for Option<Entry<'a>> {
    fn from(tolerant: Tolerant<'a>) -> Self {
        tolerant.0
    }
}
