//! Which repositories a schedule or an alert speaks of.
//!
//! Its destination was chosen for what it covered at the time. If that was nothing private, a
//! private repository that comes later is held back until an admin accepts it.

use std::collections::BTreeMap;

use chrono::TimeDelta;

use super::{Messenger, boards};
use crate::digest::Digest;
use crate::jobs::Failure;
use crate::model::dimensions::REPO;
use crate::model::{Filter, RepoId, Time, Visibility};
use crate::query::{ReadError, Scope};
use crate::settings::{Alert, Content, FilterText, Schedule, Settings};
use crate::snapshot::Snapshots;
use crate::store::coverage::{self, SenderKind, Sighting};
use crate::store::repos::Repo;
use crate::words;

/// In a repository whose data is older, a pull request may long have been merged.
pub(crate) const OLDEST_DATA: TimeDelta = TimeDelta::days(7);

/// A schedule or an alert.
#[derive(Clone, Copy)]
pub(crate) struct Sender<'a> {
    pub kind: SenderKind,
    pub name: &'a str,
    destination: &'a str,
    filter: &'a FilterText,
    board: Option<&'a str>,
}

impl<'a> From<&'a Schedule> for Sender<'a> {
    fn from(Schedule { name, destination, filter, send, board, .. }: &'a Schedule) -> Self {
        let board = board.as_deref().filter(|_| *send == Content::Board);
        Self { kind: SenderKind::Schedule, name, destination, filter, board }
    }
}

impl<'a> From<&'a Alert> for Sender<'a> {
    fn from(Alert { name, destination, filter, .. }: &'a Alert) -> Self {
        Self { kind: SenderKind::Alert, name, destination, filter, board: None }
    }
}

pub(crate) fn senders(settings: &Settings) -> impl Iterator<Item = Sender<'_>> {
    settings.schedules.iter().map(Sender::from).chain(settings.alerts.iter().map(Sender::from))
}

pub(crate) struct Coverage {
    /// The private repositories that it would cover, and that wait for an admin.
    pub held_back: Vec<Repo>,
    /// Those that were stored when this was worked out. `None` if any that comes is welcome.
    known: Option<Vec<RepoId>>,
}

impl Coverage {
    pub(crate) fn visibility(&self) -> Visibility {
        self.hiding(|_| true)
    }

    /// For one chart of a board. Its filter may leave out a repository that is held back from the
    /// others, and a filter can name only what its reader sees.
    pub(super) async fn visibility_for(
        &self,
        snapshots: &Snapshots,
        filter: &Filter,
    ) -> Visibility {
        let picked = picked(snapshots, filter).await.ok();
        self.hiding(|id| picked.as_ref().is_none_or(|picked| picked.contains_key(&id)))
    }

    fn hiding(&self, is_picked: impl Fn(RepoId) -> bool) -> Visibility {
        let Some(known) = &self.known else { return Visibility::All };
        let is_shown = |id: &RepoId| !(self.holds_back_any(&[*id]) && is_picked(*id));
        Visibility::Only(known.iter().copied().filter(is_shown).collect())
    }

    pub(crate) fn holds_back_any(&self, repos: &[RepoId]) -> bool {
        self.held_back.iter().any(|repo| repos.contains(&repo.id))
    }

    /// Says in the message that its figures are not those of the dashboard.
    pub(crate) fn mark(&self, digest: &mut Digest) {
        if !self.held_back.is_empty() {
            let count = words::plural(self.held_back.len() as i64, "repository");
            digest.scope += &format!(" · without {count} that an admin has yet to accept");
        }
    }
}

impl Messenger {
    /// Also records what the sender covers, if it has any data.
    pub(crate) async fn coverage(
        &self,
        settings: &Settings,
        sender: Sender<'_>,
    ) -> Result<Coverage, Failure> {
        let filter = sender.filter.filter();
        let board = match sender.board {
            Some(id) => Some(boards::find(&self.db, id).await?),
            None => None,
        };
        // First, so that a repository that arrives during the rest is hidden.
        let known = Vec::from_iter(picked(&self.snapshots, &Filter::default()).await?.into_keys());
        let mut repos = match &board {
            None => picked(&self.snapshots, &filter).await?,
            Some(board) => {
                let mut repos = BTreeMap::new();
                for pin in board.charts.iter() {
                    match picked(&self.snapshots, &boards::filter_of(pin, &filter)).await {
                        Ok(found) => repos.extend(found),
                        Err(ReadError::Database(error)) => return Err(error.into()),
                        // The message says that this chart cannot be drawn.
                        Err(_) => {}
                    }
                }
                repos
            }
        };
        if repos.is_empty() {
            return Ok(Coverage { held_back: Vec::new(), known: Some(known) });
        }
        repos.retain(|_, repo| !repo.is_public());
        // An admin who names a repository in the filter has accepted it.
        let is_named = !filter.repo.is_empty();
        let pinned = board.as_ref().map(|board| board.repo_ids());
        let was_pinned = |id: &RepoId| pinned.as_ref().is_none_or(|pinned| pinned.contains(id));
        let of_its_kind = senders(settings).filter(|other| other.kind == sender.kind);
        let sighting = Sighting {
            kind: sender.kind,
            name: sender.name,
            destination: sender.destination,
            present: of_its_kind.map(|other| other.name).collect(),
            covers_private: !repos.is_empty(),
            was_meant_for_private: repos.keys().any(|id| is_named || was_pinned(id)),
        };
        let allowance = coverage::observe(&self.db, &sighting).await?;
        // A board's owner must not get to see, through a schedule, what they may not read.
        let is_taken = |id| {
            allowance.takes_private && board.as_ref().is_none_or(|board| board.owner_may_see(id))
        };
        repos.retain(|id, _| !is_named && !is_taken(*id) && !allowance.accepted.contains(id));
        let takes_all = is_named || (allowance.takes_private && board.is_none());
        let mut held_back = Vec::from_iter(repos.into_values());
        held_back.sort_by(|a, b| a.name.cmp(&b.name));
        Ok(Coverage { held_back, known: (!takes_all).then_some(known) })
    }

    /// Records what each schedule and alert covers, well before its first message.
    pub(super) async fn observe_coverage(&self, settings: &Settings) -> anyhow::Result<()> {
        for sender in Vec::from_iter(senders(settings)) {
            // A faulty filter is reported by the sender's own messages.
            if let Err(failure @ Failure::Passing { .. }) = self.coverage(settings, sender).await {
                return Err(failure.into());
            }
        }
        let present = Vec::from_iter(senders(settings).map(|sender| sender.name));
        Ok(coverage::purge(&self.db, &present).await?)
    }
}

/// The repositories that the filter picks.
async fn picked(
    snapshots: &Snapshots,
    filter: &Filter,
) -> Result<BTreeMap<RepoId, Repo>, ReadError> {
    let mut by_repo = Filter {
        repo: filter.repo.clone(),
        not: filter.not.clone(),
        is_stored: true,
        ..Filter::default()
    };
    by_repo.not.retain(|dimension, _| *dimension == REPO.name);
    let scope = Scope::open(snapshots, &Visibility::All, &by_repo).await?;
    Ok(scope.repos.iter().map(|id| (*id, scope.visible[id].clone())).collect())
}

/// Whether the repository's data is too old to chase anyone about it.
pub(super) fn is_stale(scope: &Scope, repo: RepoId, now: Time) -> bool {
    !scope.is_kept_in_sync(repo) && now - scope.visible[&repo].seen_at >= OLDEST_DATA
}

/// The names of the picked repositories whose data is too old. If all are, it gives the reason
/// why nothing can be said.
pub(super) fn stale_repos(scope: &Scope, now: Time) -> Result<Vec<String>, String> {
    let stale = scope.repos.iter().filter(|id| is_stale(scope, **id, now));
    let stale = Vec::from_iter(stale.map(|id| &scope.visible[id]));
    match stale.iter().map(|repo| repo.seen_at).max() {
        Some(end) if stale.len() == scope.repos.len() => {
            Err(format!("its data ends on {}, a week or more ago", words::day(end.date_naive())))
        }
        _ => Ok(stale.iter().map(|repo| scope.repo_name(repo.id).to_owned()).collect()),
    }
}
