//! The export format: JSON lines. A [`Heading`], then each kind of [`Entry`] in the order listed.
//!
//! Facts are left out, because they follow from the rest. A later release may add fields that have
//! defaults; any other change raises [`VERSION`], and earlier versions must still be read.

use chrono::TimeDelta;
use serde::{Deserialize, Serialize};

use crate::model::{
    ActorId, Coverage, Event, EventKind, Header, Item, ItemKind, Milestone, Moment, RepoId, Time,
    Tone, Verdict,
};
use crate::settings::Settings;
pub use crate::store::ops::backup::{AccountEntry, Columns, RepoEntry};

pub const VERSION: u32 = 1;

#[derive(Serialize, Deserialize)]
pub struct Heading {
    /// The format's version.
    pub turnaround_export: u32,
    #[serde(default)]
    pub written_by: String,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Entry {
    Settings(Box<Settings>),
    Repos(Vec<RepoEntry>),
    Accounts(Vec<AccountEntry>),
    /// Digests of forgotten accounts, each with its anonymous stand-in.
    Forgotten(Vec<(i64, ActorId)>),
    Teams(Vec<TeamEntry>),
    Milestones(Vec<MilestoneEntry>),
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
pub struct TeamEntry {
    pub origin: String,
    pub slug: String,
    pub seen_at: Time,
    pub logins: Vec<String>,
}

#[derive(Serialize, Deserialize)]
pub struct MilestoneEntry {
    pub repo: RepoId,
    pub seen_at: Time,
    pub newest: Milestone,
    pub titles: Vec<String>,
}

#[derive(Serialize, Deserialize)]
pub struct ItemEntry {
    pub repo: RepoId,
    number: i32,
    kind: ItemKind,
    header: Option<Header>,
    coverage: Coverage,
    patterns: Option<i64>,
    events: Vec<EventEntry>,
}

impl ItemEntry {
    pub fn new(repo: RepoId, item: Item) -> Self {
        let Item { kind, number, header, events, coverage, patterns } = item;
        let events = events.into_iter().map(EventEntry::new).collect();
        Self { repo, number, kind, header, coverage, patterns, events }
    }

    pub fn into_item(self) -> Item {
        let Self { repo: _, number, kind, header, coverage, patterns, events } = self;
        let events = events.into_iter().map(EventEntry::into_event).collect();
        Item { kind, number, header, events, coverage, patterns }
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
}

impl EventEntry {
    fn new(event: Event) -> Self {
        let Event {
            kind,
            at,
            tie,
            actor,
            id,
            review_id,
            verdict,
            tone,
            person,
            subject,
            milestone,
        } = event;
        let width = (at.latest - at.earliest).num_seconds().try_into().unwrap_or(0);
        let (at, tone) = (at.earliest, Some(tone).filter(|tone| *tone != Tone::Plain));
        Self {
            kind,
            at,
            width,
            tie,
            actor,
            id,
            review_id,
            verdict,
            tone,
            person,
            subject,
            milestone,
        }
    }

    fn into_event(self) -> Event {
        let Self {
            kind,
            at,
            width,
            tie,
            actor,
            id,
            review_id,
            verdict,
            tone,
            person,
            subject,
            milestone,
        } = self;
        let latest = at.checked_add_signed(TimeDelta::seconds(width.into())).unwrap_or(at);
        let (at, tone) = (Moment { earliest: at, latest }, tone.unwrap_or(Tone::Plain));
        Event { kind, at, tie, actor, id, review_id, verdict, tone, person, subject, milestone }
    }
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}
