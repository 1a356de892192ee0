//! Puts settings in force, and derives again the facts that they change.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use anyhow::Result;
use chrono::{TimeDelta, Utc};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::writer::Progress;
use super::{NEEDS_IMPORT, Writer, forget, people, teams};
use crate::analysis::Rules;
use crate::base::own_thread::on_own_thread;
use crate::jobs::{Attempt, BackgroundJob, Failure, Outcome, WallClock};
use crate::settings::{Layers, Settings, SettingsFile};
use crate::store::db::Db;
use crate::store::jobs::{JobState, NewJob};
use crate::store::{self, items, state};

/// The settings in force: the last that were applied to this database.
pub async fn settings(db: &Db) -> Result<Settings> {
    Ok(state::settings(db.primary()).await?)
}

/// Puts settings in force and derives again the facts that they change. Until that is done,
/// readers see the old settings with the old facts.
pub async fn apply_settings(db: &Db, settings: &Settings) -> Result<()> {
    if is_in_force(db, settings).await? {
        return Ok(());
    }
    let mut writer = Writer::begin(db).await?;
    put_in_force(&mut writer, settings).await?;
    writer.commit().await
}

/// It takes no lock. Without it, a server could not start during a long restore.
async fn is_in_force(db: &Db, settings: &Settings) -> Result<bool> {
    let (in_force, fingerprint) = state::read(db.primary()).await?;
    Ok(in_force == *settings && fingerprint == Some(Rules::of(in_force).fingerprint()))
}

pub(crate) async fn put_in_force(writer: &mut Writer, settings: &Settings) -> Result<()> {
    if writer.rules.settings != *settings {
        writer.mark_changed();
    }
    let before = std::mem::replace(&mut writer.rules, Rules::of(settings.clone()));
    let handles = before.differing_handles(&writer.rules);
    people::mentions_changed(writer, &handles).await?;
    if (&before.settings.services, &before.settings.hotfixes)
        != (&settings.services, &settings.hotfixes)
    {
        let repos = store::delivery::repos(writer.conn()).await?;
        writer.stale_shipments.extend(repos);
    }
    let is_upgrade = writer.facts_fingerprint != before.fingerprint();
    let fingerprint = writer.rules.fingerprint();
    state::set_settings(writer.conn(), settings, fingerprint).await?;
    people::reclassify(writer).await?;
    people::join_accounts(writer).await?;
    teams::set_teams(writer).await?;
    if writer.facts_fingerprint != fingerprint {
        writer.derive_all().await?;
    }
    if is_upgrade && items::any_read_by_an_earlier_version(writer.conn()).await? {
        tracing::warn!("{NEEDS_IMPORT}");
    }
    Ok(())
}

/// Derives the facts again if they are from an earlier release, under the settings in force.
pub(crate) async fn upgrade_facts(db: &Db) -> Result<()> {
    let (settings, fingerprint) = state::read(db.primary()).await?;
    if fingerprint.is_some_and(|stored| stored != Rules::of(settings).fingerprint()) {
        // Those that the lock finds: another process may have changed them meanwhile.
        let mut writer = Writer::begin(db).await?;
        let settings = writer.rules.settings.clone();
        put_in_force(&mut writer, &settings).await?;
        writer.commit().await?;
    }
    Ok(())
}

/// Lays the file's sections over the stored ones, and puts the result in force.
pub(crate) async fn apply_file(db: &Db, file: &SettingsFile) -> Result<()> {
    let mut file = file.clone();
    forget::read_as_aliases(&mut *db.primary().acquire().await?, &mut file.sections).await?;
    let known = store::settings::layers(db.primary()).await?;
    if (&known.source, &known.file, &known.refusal) != (&file.source, &file.sections, &None) {
        let mut transaction = db.primary().begin().await?;
        let before = store::settings::lock(&mut transaction).await?;
        store::settings::set_file(&mut transaction, &file).await?;
        store::settings::follow_change(&mut transaction, &before, false, Vec::new()).await?;
        transaction.commit().await?;
    }
    apply_layers(db, Arc::default()).await
}

/// For a server that has no settings file, which leaves what any file set in force.
pub(crate) async fn apply_stored(db: &Db) -> Result<()> {
    if !in_no_layer(db, &store::settings::layers(db.primary()).await?).await?.is_empty() {
        let mut transaction = db.primary().begin().await?;
        let layers = store::settings::lock(&mut transaction).await?;
        for (section, value) in in_no_layer(db, &layers).await? {
            store::settings::put(&mut transaction, &section, Some(&value)).await?;
        }
        transaction.commit().await?;
    }
    apply_layers(db, Arc::default()).await
}

/// The sections that an earlier release put in force without noting where they came from.
async fn in_no_layer(db: &Db, layers: &Layers) -> Result<Vec<(String, Value)>> {
    let latest = store::jobs::latest(db, ApplySettings::KIND).await?;
    // A section that a file or an admin has just reset is in no layer either.
    if !layers.source.is_empty() || latest.is_some_and(|job| job.state != JobState::Done) {
        return Ok(Vec::new());
    }
    let is_known = |key: &String| layers.stored.contains_key(key) || layers.file.contains_key(key);
    let in_force = settings(db).await?.set_sections().into_iter();
    Ok(in_force.filter(|(section, _)| !is_known(section)).collect())
}

/// An earlier release kept the addresses of removed destinations.
pub(crate) async fn drop_unused_addresses(db: &Db) -> Result<()> {
    let mut transaction = db.primary().begin().await?;
    let layers = store::settings::layers(&mut *transaction).await?;
    if !store::settings::unused_addresses(&mut transaction, &layers).await?.is_empty() {
        let layers = store::settings::lock(&mut transaction).await?;
        store::settings::follow_change(&mut transaction, &layers, false, Vec::new()).await?;
    }
    Ok(transaction.commit().await?)
}

async fn apply_layers(db: &Db, progress: Arc<Progress>) -> Result<()> {
    if is_in_force(db, &store::settings::layers(db.primary()).await?.merged()?).await? {
        return Ok(());
    }
    let mut writer = Writer::begin(db).await?;
    writer.progress = progress;
    put_layers_in_force(&mut writer).await?;
    writer.commit().await
}

/// The layers are read under the writer's lock, so the last to apply them has the newest.
pub(crate) async fn put_layers_in_force(writer: &mut Writer) -> Result<()> {
    forget::anonymise_layers(writer).await?;
    let settings = store::settings::layers(writer.conn()).await?.merged()?;
    put_in_force(writer, &settings).await
}

/// Follows each change that an admin makes. While it runs, its outcome is `DONE/ALL` in items.
#[derive(Serialize, Deserialize)]
pub(crate) struct ApplySettings {}

impl ApplySettings {
    pub(crate) fn now() -> NewJob {
        let now = Utc::now();
        Self {}.planned(now.to_rfc3339(), now, now + TimeDelta::days(1))
    }

    /// Runs those that are due, and waits for any that another task or server is running.
    pub(crate) async fn finish(db: &Db) -> sqlx::Result<()> {
        Self::work(db).await?;
        while store::jobs::latest(db, Self::KIND)
            .await?
            .is_some_and(|job| job.state == JobState::Running)
        {
            tokio::time::sleep(Duration::from_millis(200)).await;
            Self::work(db).await?;
        }
        Ok(())
    }

    /// Runs those that are due.
    pub(crate) async fn work(db: &Db) -> sqlx::Result<()> {
        while let Some(attempt) = Attempt::claim(db, &[Self::KIND], WallClock::default()).await? {
            attempt.run::<Self>(db).await?;
        }
        Ok(())
    }
}

impl BackgroundJob for ApplySettings {
    const KIND: &'static str = "apply_settings";
    type Context = Db;

    async fn run(self, db: &Db, attempt: &Attempt<'_>) -> Result<Outcome, Failure> {
        let (db, progress) = (db.clone(), Arc::<Progress>::default());
        let shared = progress.clone();
        let mut work =
            std::pin::pin!(on_own_thread(async move { apply_layers(&db, shared).await }));
        loop {
            tokio::select! {
                done = &mut work => return Ok(done.map(|()| Outcome::Done(String::new()))?),
                () = tokio::time::sleep(Duration::from_millis(500)) => {
                    attempt.report(&format!("{}/{}", progress.done.load(Relaxed), progress.all.load(Relaxed))).await?;
                }
            }
        }
    }
}
