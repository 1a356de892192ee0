//! Merges the entries of an export into the store, as copies from any other source are.

use std::collections::{BTreeMap, HashMap};

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use super::format::{Entry, ItemEntry};
use super::settings::{RestoredSettings, SettingsOutcome};
use crate::ingest::people::Sightings;
use crate::ingest::writer::CHUNK;
use crate::ingest::{
    Tally, Writer, checks_and_owners, delivery, forget, merge, merge_milestones, merge_teams, repos,
};
use crate::model::{Account, ActorId, Body, Item, ItemKey, Record, RepoId, RepoRef, Time};
use crate::settings::Settings;
use crate::store;
use crate::store::db::Db;
use crate::store::ops::backup::{self, AccountEntry, Columns, RepoEntry};
use crate::store::ops::{erase, forgotten_repos};
use crate::store::people::StoredTeam;
use crate::store::repos::StoredMilestone;

/// What a restore does only when it is asked to.
#[derive(Clone, Default)]
pub(crate) struct Choices {
    /// Takes the export's settings even where the database has its own.
    pub takes_settings: bool,
    /// A forgotten repository to bring back.
    pub admits: Option<String>,
}

pub(crate) struct Restored {
    pub tally: Tally,
    pub settings: SettingsOutcome,
    /// The names of the forgotten repositories that were left out.
    pub left_out: Vec<String>,
}

pub(super) struct Restorer {
    writer: Writer,
    choices: Choices,
    was_empty: bool,
    undecided: Option<Box<Settings>>,
    settings: RestoredSettings,
    /// The names of forgotten repositories, by the export's ids.
    left_out: HashMap<RepoId, String>,
    /// From the export's ids to this database's.
    repos: HashMap<RepoId, RepoId>,
    actors: HashMap<ActorId, ActorId>,
    /// Of people whom the export names and this database has forgotten.
    forgotten_logins: Vec<String>,
    items: BTreeMap<ItemKey, Item>,
    tally: Tally,
}

impl Restorer {
    pub(super) async fn begin(db: &Db, choices: Choices) -> Result<Self> {
        let mut writer = Writer::begin(db).await?;
        Ok(Self {
            was_empty: !store::repos::any(writer.conn()).await?,
            choices,
            undecided: None,
            settings: RestoredSettings::default(),
            left_out: HashMap::new(),
            writer,
            repos: HashMap::new(),
            actors: HashMap::from([(ActorId::GHOST, ActorId::GHOST)]),
            forgotten_logins: Vec::new(),
            items: BTreeMap::new(),
            tally: Tally::default(),
        })
    }

    pub(super) async fn add(&mut self, entry: Entry) -> Result<()> {
        // The settings can be compared only once it is known who is forgotten.
        if !matches!(entry, Entry::Repos(_) | Entry::Accounts(_) | Entry::Forgotten(_)) {
            self.decide_settings().await?;
        }
        match entry {
            Entry::Settings(settings) => {
                self.undecided = Some(settings);
                Ok(())
            }
            Entry::Repos(repos) => {
                let repos = self.without_forgotten(repos).await?;
                self.add_repos(&repos).await
            }
            Entry::Accounts(accounts) => self.add_accounts(accounts).await,
            Entry::Forgotten(digests) => {
                let known =
                    digests.iter().map(|(digest, alias)| Ok((*digest, self.actor(*alias)?)));
                let known = known.collect::<Result<Vec<_>>>()?;
                Ok(erase::add_forgotten(self.writer.conn(), &known).await?)
            }
            Entry::Teams(teams) => {
                let teams = teams.into_iter().map(|team| StoredTeam {
                    origin: team.origin,
                    slug: team.slug,
                    seen_at: team.seen_at,
                    logins: team.logins,
                });
                merge_teams(&mut self.writer, teams.collect()).await
            }
            Entry::Milestones(mut milestones) => {
                milestones.retain(|entry| !self.left_out.contains_key(&entry.repo));
                let stored = milestones.into_iter().map(|entry| {
                    let (repo_id, seen_at) = (self.repo(entry.repo)?, entry.seen_at);
                    Ok(StoredMilestone {
                        repo_id,
                        seen_at,
                        newest: entry.newest,
                        titles: entry.titles,
                    })
                });
                let stored = stored.collect::<Result<_>>()?;
                merge_milestones(&mut self.writer, stored).await
            }
            Entry::CodeOwners(repo, _) if self.left_out.contains_key(&repo) => Ok(()),
            Entry::CodeOwners(repo, rules) => {
                let repo = self.repo(repo)?;
                checks_and_owners::merge_code_owners(&mut self.writer, repo, rules).await
            }
            Entry::Checks(mut commits) => {
                commits.retain(|(repo, _)| !self.left_out.contains_key(repo));
                let known = commits.into_iter().map(|(repo, runs)| Ok((self.repo(repo)?, runs)));
                let known = known.collect::<Result<_>>()?;
                checks_and_owners::merge_checks(&mut self.writer, known).await
            }
            Entry::Delivery(repo, _) if self.left_out.contains_key(&repo) => Ok(()),
            Entry::Delivery(repo, news) => {
                let repo = self.repo(repo)?;
                delivery::merge(&mut self.writer, repo, *news).await
            }
            Entry::Item(item) if self.left_out.contains_key(&item.repo) => Ok(()),
            Entry::Item(item) => self.add_item(*item).await,
            Entry::Row { table, columns } => self.add_row(&table, columns).await,
            Entry::End { .. } => Ok(()),
        }
    }

    pub(super) async fn commit(mut self) -> Result<Restored> {
        self.decide_settings().await?;
        self.flush().await?;
        if !self.left_out.is_empty() {
            erase::orphans(self.writer.conn()).await?;
        }
        let settings = self.settings.finish(&mut self.writer).await?;
        store::access::sign_in_used::record_if_restored_rows_show_it(self.writer.conn()).await?;
        store::withdrawn::enforce(self.writer.conn()).await?;
        forget::enforce(&mut self.writer, self.forgotten_logins).await?;
        self.writer.commit().await?;
        let mut left_out = Vec::from_iter(self.left_out.into_values());
        left_out.sort();
        Ok(Restored { tally: self.tally, settings, left_out })
    }

    async fn decide_settings(&mut self) -> Result<()> {
        if let Some(settings) = self.undecided.take() {
            forget::anonymise_settings(&mut self.writer).await?;
            let replaces = self.choices.takes_settings;
            self.settings =
                RestoredSettings::take(&mut self.writer, &settings, replaces, self.was_empty)
                    .await?;
        }
        Ok(())
    }

    async fn without_forgotten(&mut self, mut entries: Vec<RepoEntry>) -> Result<Vec<RepoEntry>> {
        let named = Vec::from_iter(entries.iter().map(|entry| RepoRef {
            host: entry.host.clone(),
            github_id: entry.github_id,
            name: entry.name.clone(),
        }));
        let (conn, admitted) =
            (self.writer.conn(), self.choices.admits.as_deref().unwrap_or_default());
        let forgotten = forgotten_repos::among(&mut *conn, &Vec::from_iter(&named)).await?;
        for (entry, repo) in entries.iter().zip(&named).filter(|(_, repo)| forgotten.contains(repo))
        {
            if repo.name.eq_ignore_ascii_case(admitted) {
                forgotten_repos::admit_repo(conn, repo).await?;
            } else {
                self.left_out.insert(entry.id, entry.name.clone());
            }
        }
        entries.retain(|entry| !self.left_out.contains_key(&entry.id));
        Ok(entries)
    }

    async fn add_repos(&mut self, entries: &[RepoEntry]) -> Result<()> {
        let backfilling = |entry: &RepoEntry| self.was_empty.then_some(entry.backfilling);
        let record = |entry: &RepoEntry, name: &str, seen_at| Record {
            repo: RepoRef {
                host: entry.host.clone(),
                github_id: entry.github_id,
                name: name.into(),
            },
            seen_at,
            body: Body::Repo { backfilling: backfilling(entry) },
        };
        let mut present = Vec::new();
        for entry in entries {
            let former = entry.names.iter().filter(|name| !name.eq_ignore_ascii_case(&entry.name));
            let mut names =
                Vec::from_iter(former.map(|name| record(entry, name, Time::UNIX_EPOCH)));
            let details = Body::RepoDetails(entry.details.clone());
            names.push(Record { body: details, ..record(entry, &entry.name, entry.seen_at) });
            names.push(record(entry, &entry.name, entry.seen_at));
            // Ids break ties and appear in cursors, so keep them where they are free.
            backup::skip_to_repo_id(self.writer.conn(), entry.id).await?;
            present.push(record(entry, &entry.name, entry.seen_at));
            repos::resolve(&mut self.writer, &names).await?;
        }
        let ids = repos::resolve(&mut self.writer, &present).await?;
        let pairs = entries.iter().zip(&present);
        self.repos
            .extend(pairs.filter_map(|(entry, seen)| Some((entry.id, *ids.get(&seen.repo)?))));
        Ok(())
    }

    async fn add_accounts(&mut self, entries: Vec<AccountEntry>) -> Result<()> {
        let mut sightings = Sightings::new(&mut self.writer).await?;
        for AccountEntry { id, host, github_id, login, logins, is_app, seen_at } in entries {
            let account = |login: &str| Account { github_id, login: login.to_owned(), is_app };
            if sightings.alias_of(&account(&login), &host).is_some() {
                self.forgotten_logins.extend(logins.iter().cloned());
            }
            self.actors.insert(id, sightings.see(account(&login), &host, seen_at));
            for former in logins.iter().filter(|former| !former.eq_ignore_ascii_case(&login)) {
                sightings.see(account(former), &host, Time::UNIX_EPOCH);
            }
        }
        let joined = sightings.store(&mut self.writer).await?;
        if !joined.is_empty() {
            self.actors.values_mut().for_each(|id| *id = joined.get(id).copied().unwrap_or(*id));
        }
        Ok(())
    }

    async fn add_item(&mut self, entry: ItemEntry) -> Result<()> {
        let repo = self.repo(entry.repo)?;
        let item = entry.into_item();
        item.actors().try_for_each(|id| self.actor(id).map(drop))?;
        let item = merge::tidy(item.map_actors(&mut |id| self.actors[&id]));
        let key = (repo, item.number);
        // Two of the export's repositories may be one here.
        if self.items.len() >= CHUNK || self.items.contains_key(&key) {
            self.flush().await?;
        }
        self.items.insert(key, item);
        Ok(())
    }

    async fn flush(&mut self) -> Result<()> {
        self.tally += self.writer.merge_items(std::mem::take(&mut self.items)).await?;
        Ok(())
    }

    async fn add_row(&mut self, table: &str, mut columns: Columns) -> Result<()> {
        ensure!(backup::ROW_TABLES.contains(&table), "there is no table {table:?} to restore");
        match table {
            "settings_changes" => {
                self.settings.add_change(columns);
                return Ok(());
            }
            "stored_settings" if !self.settings.takes_stored(&columns) => return Ok(()),
            _ if self.is_about_forgotten_repo(table, &columns) => return Ok(()),
            _ => {}
        }
        if let Some(ids) = columns.get_mut("repo_ids").filter(|ids| !ids.is_null()) {
            let theirs: Vec<RepoId> = serde_json::from_value(ids.take())?;
            // One that is gone must not be taken for whichever has its id here.
            *ids = json!(Vec::from_iter(
                theirs.iter().map(|id| self.repos.get(id).map_or(0, |id| id.0))
            ));
        }
        if let Some(id) = columns.get_mut("repo_id") {
            *id = json!(self.repo(serde_json::from_value(id.take())?)?);
        }
        // Reports read some of these tables.
        if ["team_renames", "nudge_preferences"].contains(&table) {
            self.writer.mark_changed();
        }
        Ok(backup::insert_row(self.writer.conn(), table, &columns).await?)
    }

    /// Boards and live links over several repositories go on showing the others.
    fn is_about_forgotten_repo(&self, table: &str, columns: &Columns) -> bool {
        let column = |name| columns.get(name).unwrap_or(&Value::Null);
        // Alerts about milestones name them as `OWNER/REPO#NUMBER`.
        let subject = column("subject").as_str().and_then(|subject| subject.split_once('#'));
        let frozen = column("repo_ids").as_array().filter(|_| table == "frozen_links");
        self.left_out.iter().any(|(id, name)| {
            *column("repo_id") == id.0
                || frozen.is_some_and(|ids| ids.contains(&json!(id)))
                || subject.is_some_and(|(repo, _)| repo.eq_ignore_ascii_case(name))
        })
    }

    fn repo(&self, id: RepoId) -> Result<RepoId> {
        self.repos.get(&id).copied().with_context(|| format!("repository {} is not listed", id.0))
    }

    fn actor(&self, id: ActorId) -> Result<ActorId> {
        self.actors.get(&id).copied().with_context(|| format!("account {} is not listed", id.0))
    }
}
