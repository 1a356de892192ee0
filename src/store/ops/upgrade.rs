//! Tells whether a database is from an earlier release, and announces its upgrade.

use anyhow::{Result, bail};
use sqlx::{Connection, PgConnection};

use crate::analysis::FACTS_VERSION;
use crate::store::db::{Address, MIGRATOR, connect_once, parse_url};

/// How far a database has been upgraded.
#[derive(Debug, Clone, Copy, PartialEq, serde::Serialize, serde::Deserialize)]
pub(crate) struct Formats {
    migrations: i64,
    facts: i32,
}

impl Formats {
    pub(crate) fn of_this_release() -> Self {
        Self { migrations: MIGRATOR.iter().count() as i64, facts: FACTS_VERSION }
    }

    /// `None` for a database that Turnaround has not used.
    async fn of(conn: &mut PgConnection) -> sqlx::Result<Option<Self>> {
        let has_tables = "SELECT to_regclass('_sqlx_migrations') IS NOT NULL AND to_regclass('state') IS NOT NULL";
        if !sqlx::query_scalar::<_, bool>(has_tables).fetch_one(&mut *conn).await? {
            return Ok(None);
        }
        // The first release has no `facts_version`, and without a fingerprint there are no facts.
        let query = sqlx::query_as::<_, (i64, Option<i32>)>(
            "SELECT count(*), (SELECT (to_jsonb(state)->>'facts_version')::int FROM state
                 WHERE to_jsonb(state)->>'facts_fingerprint' IS NOT NULL)
             FROM _sqlx_migrations",
        );
        let (migrations, facts) = query.persistent(false).fetch_one(conn).await?;
        Ok(Some(Self { migrations, facts: facts.unwrap_or(FACTS_VERSION) }))
    }

    fn is_earlier(self) -> bool {
        let ours = Self::of_this_release();
        self != ours && self.migrations <= ours.migrations && self.facts <= ours.facts
    }
}

/// Call it before migrating. It keeps other processes from doing so until `conn` is closed.
pub(crate) async fn prepare(conn: &mut PgConnection, address: &Address) -> Result<()> {
    // The sample is generated, so there is nothing in it to lose.
    if address.schema.is_some() {
        return Ok(());
    }
    let lock = sqlx::query("SELECT pg_advisory_lock(hashtextextended('turnaround upgrade', 0))");
    lock.execute(&mut *conn).await?;
    let Some(found) = Formats::of(conn).await?.filter(|found| found.is_earlier()) else {
        return Ok(());
    };
    let way_back = match &address.copier {
        Some(copier) => {
            let copy = copier.keep_copy(found).await?;
            format!("give that release --data-dir {}, which is a copy from before", copy.display())
        }
        None => "restore an export that it made".to_owned(),
    };
    tracing::warn!(
        "upgrading the database, which the earlier release will then refuse. To go back, {way_back}"
    );
    Ok(())
}

/// Fails if opening the database would change it.
pub(crate) async fn ensure_none_is_due(address: &Address) -> Result<()> {
    let mut conn = connect_once(&parse_url(&address.url, "DATABASE_URL")?, None).await?;
    let found = Formats::of(&mut conn).await?;
    conn.close().await?;
    match found {
        None => bail!("nothing is stored in this database"),
        Some(found) if found.is_earlier() => bail!(
            "the database is from an earlier release, and a dry run does not upgrade it, so nothing \
             was changed. Use that release, or upgrade first with `turnaround serve`"
        ),
        Some(_) => Ok(()),
    }
}
