//! The export format: JSON lines. A [`Heading`], then each kind of [`Entry`] in the order listed.
//!
//! Facts are left out, because they follow from the rest. A later release may add fields that have
//! defaults; any other change raises [`VERSION`], and earlier versions must still be read.

use chrono::TimeDelta;
use serde::{Deserialize, Serialize};

use crate::model::{
    ActorId, Association, Code, CommitChecks, Coverage, DeliveryNews, Event, EventKind, Header,
    Hints, Item, ItemKind, Milestone, Moment, OwnerRule, RepoId, Seen, Time, Tone, Verdict,
};
use crate::settings::Settings;
use crate::store::ops::backup::{AccountEntry, Columns, RepoEntry};

/// Version 2 has files, checks, CODEOWNERS, more kinds of event and more settings than version 1.
/// Version 3 has more tables, such as that of forgotten repositories, the settings' past, and
/// commits, tags and deployments.
pub(super) const VERSION: u32 = 3;

#[derive(Serialize, Deserialize)]
pub(super) struct Heading {
    /// The format's version.
    pub turnaround_export: u32,
    #[serde(default)]
    pub written_by: String,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Entry {
    Settings(Box<Settings>),
    Repos(Vec<RepoEntry>),
    Accounts(Vec<AccountEntry>),
    /// Digests of forgotten accounts, each with its anonymous stand-in.
    Forgotten(Vec<(i64, ActorId)>),
    Teams(Vec<TeamEntry>),
    Milestones(Vec<MilestoneEntry>),
    CodeOwners(RepoId, Seen<Vec<OwnerRule>>),
    Checks(Vec<(RepoId, CommitChecks)>),
    Delivery(RepoId, Box<DeliveryNews>),
    Item(Box<ItemEntry>),
    /// A frozen link, a token or the like.
    Row {
        table: String,
        columns: Columns,
    },
    /// Counts the entries before it, so that a file that lost some is noticed.
    End {
        entries: u64,
    },
}

#[derive(Serialize, Deserialize)]
pub(super) struct TeamEntry {
    pub origin: String,
    pub slug: String,
    pub seen_at: Time,
    pub logins: Vec<String>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct MilestoneEntry {
    pub repo: RepoId,
    pub seen_at: Time,
    pub newest: Milestone,
    pub titles: Vec<String>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct ItemEntry {
    pub repo: RepoId,
    number: i32,
    kind: ItemKind,
    header: Option<Header>,
    coverage: Coverage,
    patterns: Option<i64>,
    #[serde(default)]
    source_version: i16,
    #[serde(default, skip_serializing_if = "Code::is_empty")]
    code: Code,
    events: Vec<EventEntry>,
}

impl ItemEntry {
    pub(super) fn new(repo: RepoId, item: Item) -> Self {
        let Item { kind, number, header, events, coverage, patterns, source_version, code } = item;
        let events = events.into_iter().map(EventEntry::new).collect();
        Self { repo, number, kind, header, coverage, patterns, source_version, events, code }
    }

    pub(super) fn into_item(self) -> Item {
        let Self {
            repo: _,
            number,
            kind,
            header,
            coverage,
            patterns,
            source_version,
            events,
            code,
        } = self;
        let events = events.into_iter().map(EventEntry::into_event).collect();
        Item { kind, number, header, events, coverage, patterns, source_version, code }
    }
}

#[derive(Serialize, Deserialize)]
struct EventEntry {
    kind: EventKind,
    /// It happened between `at` and `width` seconds later.
    at: Time,
    #[serde(default, skip_serializing_if = "is_default")]
    width: u32,
    #[serde(default, skip_serializing_if = "is_default")]
    tie: i16,
    #[serde(skip_serializing_if = "is_default")]
    actor: Option<ActorId>,
    #[serde(skip_serializing_if = "is_default")]
    id: Option<i64>,
    #[serde(skip_serializing_if = "is_default")]
    review_id: Option<i64>,
    #[serde(skip_serializing_if = "is_default")]
    verdict: Option<Verdict>,
    #[serde(skip_serializing_if = "is_default")]
    tone: Option<Tone>,
    #[serde(skip_serializing_if = "is_default")]
    person: Option<ActorId>,
    #[serde(skip_serializing_if = "is_default")]
    subject: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    milestone: Option<i32>,
    #[serde(skip_serializing_if = "is_default")]
    association: Option<Association>,
    #[serde(skip_serializing_if = "is_default")]
    mention: Option<i64>,
    #[serde(default, skip_serializing_if = "is_default")]
    hints: i32,
}

impl EventEntry {
    fn new(event: Event) -> Self {
        Self {
            kind: event.kind,
            at: event.at.earliest,
            width: event.at.width().try_into().unwrap_or(0),
            tie: event.tie,
            actor: event.actor,
            id: event.id,
            review_id: event.review_id,
            verdict: event.verdict,
            tone: Some(event.tone).filter(|tone| *tone != Tone::Plain),
            person: event.person,
            subject: event.subject,
            milestone: event.milestone,
            association: event.association,
            mention: event.mention,
            hints: event.hints.bits(),
        }
    }

    fn into_event(self) -> Event {
        let latest = self.at.checked_add_signed(TimeDelta::seconds(self.width.into()));
        Event {
            kind: self.kind,
            at: Moment { earliest: self.at, latest: latest.unwrap_or(self.at) },
            tie: self.tie,
            actor: self.actor,
            id: self.id,
            review_id: self.review_id,
            verdict: self.verdict,
            tone: self.tone.unwrap_or(Tone::Plain),
            person: self.person,
            subject: self.subject,
            milestone: self.milestone,
            association: self.association,
            mention: self.mention,
            hints: Hints::from_bits_retain(self.hints),
            authored_at: None,
        }
    }
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}
