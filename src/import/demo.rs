//! Opens the generated sample, which has a schema of its own.

use anyhow::{Context, Result, ensure};
use chrono::Utc;
use chrono_tz::Tz;

use crate::import::import;
use crate::model::{Body, Record, RepoRef, Time, start_of_day};
use crate::settings::SettingsFile;
use crate::sources::sample::{self, Plan};
use crate::store::db::{Address, Db};
use crate::store::ops::SampleSchema;
use crate::{ingest, store};

/// Nothing real may be synced into the sample.
pub(crate) fn without_sources(mut file: SettingsFile) -> SettingsFile {
    file.sections.remove("repositories");
    file
}

/// First fills the schema under the file's settings, unless it already holds today's sample.
pub(crate) async fn open(address: &Address, file: SettingsFile) -> Result<Db> {
    // It ends at midnight, so the sample is the same whenever in the day it is made.
    let now = start_of_day(Utc::now().date_naive(), Tz::UTC);
    let schema = SampleSchema::claim(address, now.date_naive()).await?;
    let db = Db::open(schema.address()).await?;
    if !schema.is_filled() {
        tracing::info!("generating the sample");
        for (section, value) in sample::settings(now) {
            store::settings::put(&mut *db.primary().acquire().await?, section, Some(&value))
                .await?;
        }
        ingest::apply_file(&db, &without_sources(file)).await?;
        let scratch = tempfile::tempdir().context("cannot write the sample")?;
        let path = scratch.path().join("sample");
        let out = path.clone();
        tokio::task::spawn_blocking(move || sample::write(&Plan::demo(now), &out)).await??;
        let summary = import(&db, &[path], None).await?;
        ensure!(summary.refused.is_empty(), "the sample did not load:\n{summary}");
        ship(&db, now).await?;
    } else {
        ingest::upgrade_facts(&db).await?;
    }
    schema.release_filled().await?;
    Ok(db)
}

/// The first repository deploys, and the others make releases.
async fn ship(db: &Db, now: Time) -> Result<()> {
    let (mut conn, mut records) = (db.primary().acquire().await?, Vec::new());
    for repo in store::repos::all(&mut conn).await? {
        let merges = store::delivery::merges(&mut conn, repo.id).await?;
        let news = sample::delivery::shipped(&merges, repo.github_id == Some(1), now);
        let repo = RepoRef { host: repo.host, github_id: repo.github_id, name: repo.name };
        records.push(Record::timeless(&repo, Body::Delivery(Box::new(news))));
    }
    drop(conn);
    ingest::write(db, records).await.map(drop)
}

/// Leaves an older sample as it is, since a server may be showing it.
pub(crate) async fn open_existing(address: &Address) -> Result<Db> {
    match SampleSchema::filled(address).await? {
        Some(filled) => Db::open(&filled).await,
        None => open(address, SettingsFile::default()).await,
    }
}
