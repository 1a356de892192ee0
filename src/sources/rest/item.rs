//! Pull requests and issues.

use serde::{Deserialize, Deserializer};

use super::parts::{Label, Milestone, Repository, User, writer};
use super::timeline::{TeamName, association};
use super::{address, repo_or_fallback};
use crate::model::{
    Account, ApprovalPatterns, Body, Code, Coverage, Event, EventKind, Header, Item, ItemKind,
    Record, RepoRef, Requested, Seen, Size, Time,
};
use crate::sources::address::Address;
use crate::sources::commits::SaidOfCode;
use crate::sources::scalars::{List, Whole};
use crate::sources::{Context, Stamp, Text};

/// A pull request, in full or as a list has it.
#[derive(Debug, Deserialize)]
#[serde(bound = "'de: 'a", transparent)]
pub(crate) struct Pull<'a>(pub(in crate::sources) Fields<'a>);

/// An issue, or a pull request as the lists of issues have it.
#[derive(Debug, Deserialize)]
#[serde(bound = "'de: 'a", transparent)]
pub(crate) struct Issue<'a>(pub(in crate::sources) Fields<'a>);

#[derive(Debug, Deserialize)]
#[serde(bound = "'de: 'a", expecting = "a pull request or an issue")]
pub(in crate::sources) struct Fields<'a> {
    pub number: Whole<i32>,
    title: Text<'a>,
    html_url: Option<Text<'a>>,
    url: Option<Text<'a>>,
    user: Option<User<'a>>,
    state: Option<Text<'a>>,
    state_reason: Option<Text<'a>>,
    stack: Option<Stack>,
    pub created_at: Stamp,
    updated_at: Option<Stamp>,
    closed_at: Option<Stamp>,
    merged_at: Option<Stamp>,
    merged_by: Option<User<'a>>,
    draft: Option<bool>,
    base: Option<Base<'a>>,
    head: Option<Head<'a>>,
    author_association: Option<Text<'a>>,
    assignees: Option<List<Option<User<'a>>>>,
    requested_reviewers: Option<List<Option<User<'a>>>>,
    requested_teams: Option<List<TeamName<'a>>>,
    labels: Option<List<Label<'a>>>,
    milestone: Option<Milestone<'a>>,
    additions: Option<Whole<i32>>,
    deletions: Option<Whole<i32>>,
    /// How many there are in the conversation.
    comments: Option<Whole<i32>>,
    pull_request: Option<PullMark>,
    body: Option<Text<'a>>,
    changed_files: Option<Whole<i32>>,
    merge_commit_sha: Option<Text<'a>>,
    mergeable: Option<bool>,
}

#[derive(Debug, Deserialize)]
#[serde(bound = "'de: 'a", expecting = "a branch")]
struct Base<'a> {
    #[serde(rename = "ref")]
    name: Option<Text<'a>>,
    /// `OWNER:BRANCH`, which stays when a fork is deleted.
    label: Option<Text<'a>>,
    repo: Option<Repository<'a>>,
}

#[derive(Debug, Deserialize)]
#[serde(bound = "'de: 'a", expecting = "a branch")]
struct Head<'a> {
    #[serde(rename = "ref")]
    name: Option<Text<'a>>,
    label: Option<Text<'a>>,
    sha: Option<Text<'a>>,
    repo: Option<Identified>,
}

#[derive(Debug, Deserialize)]
struct Identified {
    id: Option<Whole<i64>>,
}

#[derive(Debug, Deserialize)]
struct Stack {
    number: Option<Whole<i32>>,
    position: Option<Whole<i32>>,
}

/// Marks an issue as a pull request.
#[derive(Debug, Deserialize)]
struct PullMark {
    /// Old lists lack the field, so they cannot say whether it was merged.
    #[serde(default, deserialize_with = "present")]
    merged_at: Option<Option<Stamp>>,
}

fn present<'de, D: Deserializer<'de>>(from: D) -> Result<Option<Option<Stamp>>, D::Error> {
    Option::deserialize(from).map(Some)
}

/// How much of the timeline comes with an item.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::sources) enum Timeline {
    Whole,
    Part,
}

impl Pull<'_> {
    /// The pull request with some of its events, and its milestone.
    pub(crate) fn records(
        &self,
        repo: &RepoRef,
        events: Vec<Event<Account>>,
        patterns: &ApprovalPatterns,
    ) -> Vec<Record> {
        self.0.records(ItemKind::Pull, repo, events, Timeline::Part, patterns)
    }

    pub(in crate::sources) fn repo(&self, context: &Context) -> Result<RepoRef, String> {
        self.0.repo(context)
    }
}

impl Issue<'_> {
    /// The issue with some of its events, and its milestone.
    pub(crate) fn records(
        &self,
        repo: &RepoRef,
        events: Vec<Event<Account>>,
        patterns: &ApprovalPatterns,
    ) -> Vec<Record> {
        self.0.records(self.kind(), repo, events, Timeline::Part, patterns)
    }

    pub(crate) fn kind(&self) -> ItemKind {
        if self.0.pull_request.is_some() { ItemKind::Pull } else { ItemKind::Issue }
    }
}

impl Fields<'_> {
    fn address(&self) -> Option<Address<'_>> {
        address(&[&self.html_url, &self.url])
    }

    pub(crate) fn repo(&self, context: &Context) -> Result<RepoRef, String> {
        let base = self.base.as_ref().and_then(|base| base.repo.as_ref());
        let by_url = self.address().map(|address| address.repo());
        let repo = repo_or_fallback(by_url.or_else(|| base?.to_ref()), context)?;
        Ok(RepoRef { github_id: base.and_then(|repo| repo.id).map(|id| id.0), ..repo })
    }

    /// Its number would mean some other milestone here.
    pub(crate) fn has_foreign_milestone(&self) -> bool {
        let theirs = self.milestone.as_ref().and_then(Milestone::address);
        theirs.is_some_and(|theirs| self.address().is_some_and(|ours| !ours.is_same_repo(&theirs)))
    }

    pub(crate) fn records(
        &self,
        kind: ItemKind,
        repo: &RepoRef,
        mut events: Vec<Event<Account>>,
        timeline: Timeline,
        patterns: &ApprovalPatterns,
    ) -> Vec<Record> {
        let header = self.header(kind);
        // A commit's date is whatever its author's clock said.
        let timed = events.iter().filter(|event| event.kind != EventKind::Committed);
        let seen_at = timed.map(|event| event.at.latest).fold(header.updated_at(), Time::max);
        if kind == ItemKind::Issue {
            events.retain(|event| concerns_issues(event.kind));
        }
        let has_no_comments = self.comments == Some(Whole(0));
        let coverage = match timeline {
            Timeline::Whole => Coverage::whole(seen_at),
            Timeline::Part => Coverage {
                comments: has_no_comments.then(|| header.updated_at()),
                ..Coverage::default()
            },
        };
        let read_bodies = timeline == Timeline::Whole || events.iter().any(|e| e.kind.is_written());
        let item = Item {
            code: if kind == ItemKind::Pull { self.code(&header, repo) } else { Code::default() },
            header: Some(header),
            events,
            coverage,
            patterns: (kind == ItemKind::Pull && read_bodies).then(|| patterns.fingerprint()),
            ..Item::new(kind, self.number.0)
        };
        let item = Record { repo: repo.clone(), seen_at, body: Body::Item(Box::new(item)) };
        let milestone = self.milestone.as_ref().filter(|_| !self.has_foreign_milestone());
        let milestone = milestone.map(|milestone| milestone.record(repo));
        let milestone = milestone.map(|copy| Record { seen_at: copy.seen_at.max(seen_at), ..copy });
        let base = self.base.as_ref().and_then(|base| base.repo.as_ref());
        let visibility = base.and_then(|base| base.visibility(repo, seen_at));
        milestone.into_iter().chain([item]).chain(visibility).collect()
    }

    fn header(&self, kind: ItemKind) -> Header<Account> {
        let merged =
            self.merged_at.or(self.pull_request.as_ref().and_then(|mark| mark.merged_at?));
        let times = [self.updated_at, self.closed_at, merged].into_iter().flatten();
        let updated = times.map(|stamp| stamp.0).fold(self.created_at.0, Time::max);
        let is = |state: &str| self.state.as_deref().is_some_and(|s| s.eq_ignore_ascii_case(state));
        let closed = match self.closed_at.or(merged) {
            _ if is("open") && merged.is_none() => None,
            None if is("closed") => Some(Stamp(updated)),
            closed => closed,
        };
        let author = writer(self.user.as_ref());
        let mut header = Header::new(author, self.created_at.moment(), &self.title, updated);
        header.closed.value = closed.map(Stamp::moment);
        header.labels = self.labels.as_ref().map(|labels| {
            let mut names: Vec<_> = labels.0.iter().map(|label| label.name.to_string()).collect();
            names.sort_unstable();
            Seen::new(updated, names)
        });
        // Backups leave out a field that is null, so an absent milestone is none.
        if !self.has_foreign_milestone() {
            let number = self.milestone.as_ref().map(|milestone| milestone.number.0);
            header.milestone = Some(Seen::new(updated, number));
        }
        if self.assignees.is_some() {
            header.set_assignees(accounts(&self.assignees));
        }
        header.set_close_reason(self.state_reason.as_deref().filter(|_| kind == ItemKind::Issue));
        if kind == ItemKind::Pull {
            let base = self.base.as_ref().and_then(|base| base.name.as_deref());
            header.merged = merged.map(Stamp::moment);
            header.merged_by = self.merged_by.as_ref().map(User::account);
            header.draft = self.draft.map(|draft| Seen::new(updated, draft));
            header.base = base.map(|name| Seen::new(updated, name.to_owned()));
            header.size = self.additions.zip(self.deletions).map(|(added, deleted)| {
                Seen::new(updated, Size { additions: added.0, deletions: deleted.0 })
            });
            let head = self.head.as_ref().and_then(|head| head.name.as_deref());
            header.head = head.map(|name| Seen::new(updated, name.to_owned()));
            let labels = self.head.as_ref().zip(self.base.as_ref()).and_then(|(head, base)| {
                head.label.as_deref()?.split_once(':').zip(base.label.as_deref()?.split_once(':'))
            });
            let by_ids = || {
                Some(
                    self.head.as_ref()?.repo.as_ref()?.id?
                        != self.base.as_ref()?.repo.as_ref()?.id?,
                )
            };
            header.from_fork =
                labels.map(|((from, _), (to, _))| !from.eq_ignore_ascii_case(to)).or_else(by_ids);
            let place = self.stack.as_ref().and_then(|stack| stack.number.zip(stack.position));
            header.stack =
                place.map(|(number, position)| Seen::new(updated, (number.0, position.0)));
            header.association = association(&self.author_association);
            header.requested = self.requested().map(|list| Seen::new(updated, list));
            let cannot_tell = self.pull_request.as_ref().is_some_and(|m| m.merged_at.is_none());
            header.merge_known_until =
                (cannot_tell && merged.is_none()).then_some(Time::UNIX_EPOCH);
        }
        header
    }

    fn code(&self, header: &Header<Account>, repo: &RepoRef) -> Code {
        let said = SaidOfCode {
            head: self.head.as_ref().and_then(|head| head.sha.as_deref()),
            merge_commit: self.merge_commit_sha.as_deref(),
            has_conflict: self.mergeable.map(|is_mergeable| !is_mergeable),
            file_count: self.changed_files.map(|count| count.0),
            description: self.body.as_deref(),
        };
        said.code(header, Some(&repo.name))
    }

    fn requested(&self) -> Option<Requested<Account>> {
        let teams = self.requested_teams.iter().flat_map(|list| &list.0).filter_map(TeamName::slug);
        (self.requested_reviewers.is_some() || self.requested_teams.is_some())
            .then(|| Requested::new(accounts(&self.requested_reviewers), teams))
    }
}

fn accounts(users: &Option<List<Option<User<'_>>>>) -> impl Iterator<Item = Account> {
    users.iter().flat_map(|list| &list.0).flatten().map(User::account)
}

/// An issue is kept only for the progress of its milestone.
pub(in crate::sources) fn concerns_issues(kind: EventKind) -> bool {
    use EventKind::{Closed, Demilestoned, Milestoned, Reopened};
    matches!(kind, Closed | Reopened | Milestoned | Demilestoned)
}
