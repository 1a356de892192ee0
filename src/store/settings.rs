//! The layers of the settings, and the record of changes to the stored one.

use chrono::Utc;
use serde::Deserialize;
use serde_json::{Value, json};
use sqlx::types::Json;
use sqlx::{PgConnection, PgExecutor, Result};

use super::db::Db;
use super::{secrets, teams};
use crate::model::Time;
use crate::settings::{Destination, Layers, Past, Revision, Settings, SettingsFile};

#[derive(sqlx::FromRow)]
pub(crate) struct Change {
    pub id: i64,
    pub at: Time,
    pub author: Option<String>,
    pub section: String,
    /// `None` where the section had its default.
    pub before: Option<Value>,
    pub after: Option<Value>,
    /// The settings' past before it. An earlier release recorded none.
    pub past_before: Option<Json<Past>>,
}

pub(crate) async fn layers(conn: impl PgExecutor<'_>) -> Result<Layers> {
    let query = sqlx::query_as(
        "SELECT (SELECT coalesce(jsonb_object_agg(section, value), '{}') FROM stored_settings), sections, source, refusal
         FROM file_settings",
    );
    let (Json(stored), Json(file), source, refusal) = query.fetch_one(conn).await?;
    Ok(Layers { stored, file, source, refusal })
}

/// Keeps other admins' changes out until the transaction ends.
pub(crate) async fn lock(conn: &mut PgConnection) -> Result<Layers> {
    sqlx::query("SELECT FROM file_settings FOR UPDATE").execute(&mut *conn).await?;
    layers(conn).await
}

/// Call it under the lock, and then [`follow_change`].
pub(crate) async fn set_file(conn: &mut PgConnection, file: &SettingsFile) -> Result<()> {
    let query = sqlx::query("UPDATE file_settings SET source = $1, sections = $2, refusal = NULL");
    query.bind(&file.source).bind(Json(&file.sections)).execute(conn).await.map(drop)
}

/// Does what follows from any change to the layers, which were `before` when the lock was taken:
/// dates the change, and drops the addresses of the destinations that it removed.
/// Gives the settings that result.
pub(crate) async fn follow_change(
    conn: &mut PgConnection,
    before: &Layers,
    corrects_past: bool,
    renames: Vec<(String, String)>,
) -> Result<Settings> {
    let merged =
        |layers: &Layers| layers.merged().map_err(|error| sqlx::Error::Decode(error.into()));
    let (earlier, mut changed) = (merged(before)?, layers(&mut *conn).await?);
    // Sections that still call a team by an old name must not pass to a new team of that name.
    let teams_now = merged(&changed)?.listed_members();
    if earlier.team_renames().keys().any(|old| teams_now.contains_key(old)) {
        for (section, value) in earlier.sections() {
            let stored = changed.stored.get_mut(&section);
            let stored = stored.filter(|stored| before.stored.get(&section) == Some(stored));
            if let Some(stored) = stored.filter(|_| !before.file.contains_key(&section)) {
                put(conn, &section, Some(&value)).await?;
                *stored = value;
            }
        }
    }
    let revision = Revision {
        at: Utc::now(),
        corrects_past,
        renames,
        synced_members: teams::synced_members(conn).await?,
        earlier_file: before.file.clone(),
    };
    put_past(conn, &Past::following(earlier, merged(&changed)?, &revision)).await?;
    for name in unused_addresses(conn, &changed).await? {
        secrets::put(conn, &name, None).await?;
    }
    merged(&layers(conn).await?)
}

pub(crate) async fn put_past(conn: &mut PgConnection, past: &Past) -> Result<()> {
    put(conn, Past::SECTION, (!past.is_empty()).then(|| json!(past)).as_ref()).await
}

/// The names of the stored webhook addresses that belong to no destination in either layer.
pub(crate) async fn unused_addresses(
    conn: &mut PgConnection,
    layers: &Layers,
) -> Result<Vec<String>> {
    let mut names = secrets::names_starting(conn, Destination::SECRET_PREFIX).await?;
    for listed in
        [&layers.stored, &layers.file].into_iter().filter_map(|layer| layer.get("destinations"))
    {
        let listed = Vec::<Destination>::deserialize(listed)
            .map_err(|error| sqlx::Error::Decode(error.into()))?;
        let in_use = Vec::from_iter(
            listed.iter().filter(|to| to.is_webhook()).map(Destination::secret_name),
        );
        names.retain(|name| !in_use.contains(name));
    }
    Ok(names)
}

pub(crate) async fn set_refusal(db: &Db, refusal: &str) -> Result<()> {
    let query = sqlx::query("UPDATE file_settings SET refusal = $1");
    query.bind(refusal.replace('\0', " ")).execute(db.primary()).await.map(drop)
}

/// `None` gives the section its default.
pub(crate) async fn put(
    conn: &mut PgConnection,
    section: &str,
    value: Option<&Value>,
) -> Result<()> {
    let sql = match value {
        Some(_) => {
            "INSERT INTO stored_settings VALUES ($1, $2) ON CONFLICT (section) DO UPDATE SET value = $2"
        }
        None => "DELETE FROM stored_settings WHERE section = $1 AND $2 IS NULL",
    };
    sqlx::query(sql).bind(section).bind(value).execute(conn).await.map(drop)
}

/// Call it under the lock, and before the change is made. Gives the change's id.
pub(crate) async fn record(
    conn: &mut PgConnection,
    author: Option<&str>,
    section: &str,
    after: Option<&Value>,
) -> Result<i64> {
    let query = sqlx::query_scalar(
        "INSERT INTO settings_changes (id, author, section, before, after, past_before)
         SELECT coalesce(max(id), 0) + 1, $1, $2, (SELECT value FROM stored_settings WHERE section = $2), $3,
             CASE WHEN $4 THEN coalesce((SELECT value FROM stored_settings WHERE section = $5), '{}') END
         FROM settings_changes RETURNING id",
    );
    let has_past = Past::dates(section) || section == "memberships";
    let query = query.bind(author).bind(section).bind(after).bind(has_past).bind(Past::SECTION);
    query.fetch_one(conn).await
}

/// The newest first, from the one with the id `from`.
pub(crate) async fn changes(
    conn: impl PgExecutor<'_>,
    section: Option<&str>,
    from: i64,
    most: i64,
) -> Result<Vec<Change>> {
    let query = sqlx::query_as(
        "SELECT * FROM settings_changes WHERE section = coalesce($1, section) AND id <= $2 ORDER BY id DESC LIMIT $3",
    );
    query.bind(section).bind(from).bind(most).fetch_all(conn).await
}
