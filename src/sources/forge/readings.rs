//! What a forge's client hands to sync.

use chrono::SubsecRound;
use serde::{Deserialize, Serialize};

use super::Error;
use crate::model::{
    Body, Code, DeliveryNews, Event, EventKind, Item, ItemKind, Moment, Record, RepoDetails,
    RepoRef, Seen, Time,
};
use crate::sources::clock;

pub(crate) struct Changes {
    pub repo: RepoRef,
    /// Its owner may have teams.
    pub is_organisation: bool,
    pub pulls: u64,
    /// Issues matter only to milestones, so without one they count as none.
    pub issues: u64,
    pub numbers: Vec<i32>,
    pub milestones: Vec<Record>,
    /// Where the next look for changes starts, by the forge's clock.
    pub next_since: Time,
    /// Whether the repository is public, and where its pages are.
    pub details: Option<Record>,
    pub counts: Counts,
    /// Changed items of which not even the number came.
    pub nameless: u64,
    /// The token may not read the repository's issues.
    pub hides_issues: bool,
}

/// No forge lists deletions, so they show only as counts that are lower than ours.
#[derive(Default)]
pub(crate) struct Counts {
    pub open_pulls: Option<usize>,
    pub milestones: Option<usize>,
    /// By milestone, for those that were updated last.
    pub open_issues: Vec<(i32, usize)>,
}

#[derive(Default)]
pub(crate) struct Batch {
    pub records: Vec<Record>,
    /// Items that came in part or not at all.
    pub damaged: Vec<i32>,
    /// The token may not see commits, teams or the like.
    pub is_redacted: bool,
    /// How many it may not see.
    pub hidden: u64,
    /// What the forge said of the damaged ones.
    pub cause: String,
    /// Set if the query failed although it was as small as can be.
    pub failure: Option<Error>,
    /// Items of which not even the number came.
    pub nameless: u64,
}

impl Batch {
    /// Takes what reading one item gave. It fails only if other items would too.
    pub(in crate::sources) fn add(
        &mut self,
        number: i32,
        read: Result<Vec<Record>, Error>,
    ) -> Result<(), Error> {
        match read {
            Ok(records) => self.records.extend(records),
            Err(error) if error.may_be_one_items() => {
                self.damaged.push(number);
                self.cause = error.text;
            }
            Err(error) => return Err(error),
        }
        Ok(())
    }
}

pub(crate) struct Page {
    pub batch: Batch,
    pub len: usize,
    pub next: Option<String>,
}

/// What one round of asking for files or checks gave.
#[derive(Default)]
pub(crate) struct Reading {
    /// How many of the numbers it asked about.
    pub asked: usize,
    pub records: Vec<Record>,
    pub failed: Vec<i32>,
    /// How the checks of each pull request stood when they were read.
    pub pulses: Vec<(i32, Pulsed)>,
    /// The token lacks the permission.
    pub is_denied: bool,
}

impl Reading {
    pub(in crate::sources) fn failed(numbers: &[i32]) -> Self {
        Self { asked: numbers.len(), failed: numbers.to_vec(), ..Self::default() }
    }

    /// Takes what reading one pull request gave. It fails only if sync cannot go on.
    pub(in crate::sources) fn add(
        &mut self,
        number: i32,
        read: Result<Vec<Record>, Error>,
    ) -> Result<(), Error> {
        self.asked += 1;
        match read {
            Ok(records) => self.records.extend(records),
            Err(error) if error.may_be_one_items() || error.trouble == super::Trouble::Denied => {
                self.failed.push(number);
                self.is_denied |= !error.may_be_one_items();
            }
            Err(error) => return Err(error),
        }
        Ok(())
    }
}

/// A cheap look at one repository, which tells whether a closer one is needed.
pub(crate) struct Glance {
    pub repo: RepoRef,
    /// When any of its branches last moved.
    pub pushed_at: Option<Time>,
    pub open_pulls: Option<i64>,
    /// The items that were updated, each with its time. `None` if it takes a closer look to tell.
    pub updated: Option<Vec<(i32, Time)>>,
    /// Whether the repository is public, and where its pages are.
    pub details: Option<Record>,
}

impl Glance {
    /// Records its name, its details, and that its history reaches `at`.
    pub(crate) fn records(&self, at: Time) -> impl Iterator<Item = Record> {
        let seen =
            Record { repo: self.repo.clone(), seen_at: at, body: Body::Repo { backfilling: None } };
        [seen].into_iter().chain(self.details.clone())
    }
}

/// A summary of the checks on a pull request's head. Its JSON form is stored.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Pulse {
    pub head: String,
    /// It changes whenever there is something that no webhook's payload has brought.
    pub count: u64,
    /// How many checks are in each state.
    pub states: String,
    /// A check that is run again with the same result changes nothing else.
    pub newest_run: Option<i64>,
}

impl Pulse {
    /// Whether both are about the same checks, whatever their states.
    pub(crate) fn has_same_checks(&self, other: &Self) -> bool {
        (&self.head, self.count) == (&other.head, other.count)
    }
}

/// What watching one open pull request gave.
pub(crate) struct Pulsed {
    pub pulse: Pulse,
    /// `None` while the forge is still working it out.
    pub has_conflict: Option<bool>,
}

/// The first reading goes no further back.
pub(crate) const MOST_DEPLOYMENTS: usize = 10_000;

pub(crate) struct Shipments {
    /// A list that the token may not read is left out.
    pub news: DeliveryNews,
    /// Where the next look for deployments starts. `None` if the token may not read them.
    pub next_since: Option<Time>,
}

/// A repository that the credentials can read.
pub(crate) struct Readable {
    pub name: String,
    pub is_private: bool,
}

pub(in crate::sources) fn record(repo: &RepoRef, body: Body) -> Record {
    Record { repo: repo.clone(), seen_at: clock::now(), body }
}

pub(in crate::sources) fn deletion_record(repo: &RepoRef, number: i32, at: Time) -> Record {
    let events = vec![Event::new(EventKind::Deleted, Moment::exact(at), None)];
    record(repo, Body::Item(Box::new(Item { events, ..Item::new(ItemKind::Issue, number) })))
}

pub(in crate::sources) fn approvals_record(repo: &RepoRef, count: Option<i32>) -> Record {
    let required_approvals = Some(Seen::new(clock::now(), count.unwrap_or(0).unsigned_abs()));
    record(repo, Body::RepoDetails(RepoDetails { required_approvals, ..RepoDetails::default() }))
}

pub(crate) fn conflict_record(repo: &RepoRef, number: i32, has_conflict: bool) -> Record {
    let has_conflict = Some(Seen::new(clock::now().trunc_subsecs(0), has_conflict));
    code_record(repo, number, Code { has_conflict, ..Code::default() })
}

pub(in crate::sources) fn code_record(repo: &RepoRef, number: i32, code: Code) -> Record {
    Record::timeless(repo, Body::Item(Box::new(Item { code, ..Item::new(ItemKind::Pull, number) })))
}
