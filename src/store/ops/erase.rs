//! What `forget` deletes.

use serde_json::{Map, Value};
use sqlx::types::Json;
use sqlx::{AssertSqlSafe, FromRow, PgConnection, Result, Row};

use super::backup::{AccountEntry, SELECT_ACCOUNTS};
use crate::model::{ActorId, ItemKey};
use crate::store::items::HEADER_ACTORS;
use crate::store::repos::Repo;
use crate::store::settings::Change;
use crate::store::withdrawn;

/// A link or a pinned chart over several repositories goes on showing the others, unless its filter
/// names repositories.
const IS_ABOUT_REPO: &str = "repo_ids = ARRAY[$1] OR ($1 = ANY(repo_ids) AND query ~ '(^|&)repo=')";

/// Deletes a repository and whatever only it accounted for.
/// Gives the numbers of pull requests and of frozen links that went.
pub(crate) async fn repository(conn: &mut PgConnection, repo: &Repo) -> Result<(u64, u64)> {
    let count = sqlx::query_scalar("SELECT count(*) FROM pull_facts WHERE repo_id = $1");
    let pulls: i64 = count.bind(repo.id).fetch_one(&mut *conn).await?;
    let frozen = sqlx::query(withdrawn::statement("frozen_links", "$1 = ANY(repo_ids)"));
    let frozen_links = frozen.bind(repo.id).execute(&mut *conn).await?.rows_affected();
    sqlx::query(withdrawn::statement("board_charts", IS_ABOUT_REPO))
        .bind(repo.id)
        .execute(&mut *conn)
        .await?;
    sqlx::query(
        "UPDATE board_charts SET repo_ids = array_remove(repo_ids, $1) WHERE $1 = ANY(repo_ids)",
    )
    .bind(repo.id)
    .execute(&mut *conn)
    .await?;
    // Alerts about milestones name them as `OWNER/REPO#NUMBER`.
    sqlx::query(
        "WITH alerts AS (DELETE FROM firing_alerts WHERE lower(split_part(subject, '#', 1)) = ANY($1))
         DELETE FROM jobs WHERE lower(split_part(payload->>'subject', '#', 1)) = ANY($1)",
    ).bind(&repo.names).execute(&mut *conn).await?;

    forget_alert_reasons(conn).await?;

    // Asked of the catalogue, so that a new table cannot be overlooked.
    let tables: Vec<String> = sqlx::query_scalar(
        "SELECT attrelid::regclass::text FROM pg_attribute JOIN pg_class ON pg_class.oid = attrelid
         WHERE attname = 'repo_id' AND relkind = 'r'
           AND (relnamespace, relowner) = (SELECT relnamespace, relowner FROM pg_class WHERE oid = 'repos'::regclass)",
    )
    .fetch_all(&mut *conn)
    .await?;
    for table in tables {
        let sql = AssertSqlSafe(format!("DELETE FROM {table} WHERE repo_id = $1"));
        sqlx::query(sql).bind(repo.id).execute(&mut *conn).await?;
    }
    sqlx::query(AssertSqlSafe(format!(
        "UPDATE share_links SET revoked_at = coalesce(revoked_at, now()), query = '' WHERE {IS_ABOUT_REPO}"
    )))
    .bind(repo.id)
    .execute(&mut *conn)
    .await?;
    for name in &repo.names {
        crate::store::sync::forget(conn, &repo.host, name).await?;
    }
    sqlx::query("DELETE FROM repos WHERE id = $1").bind(repo.id).execute(&mut *conn).await?;
    orphans(conn).await?;
    Ok((pulls.unsigned_abs(), frozen_links))
}

/// Deletes the teams and accounts that no stored repository accounts for.
pub(crate) async fn orphans(conn: &mut PgConnection) -> Result<()> {
    let is_orphan = "origin <> ''
        AND origin NOT IN (SELECT lower(host || '/' || split_part(name, '/', 1)) FROM repos)";
    sqlx::raw_sql(AssertSqlSafe(format!(
        "DELETE FROM teams WHERE {is_orphan}; DELETE FROM team_history WHERE {is_orphan};
         DELETE FROM team_members WHERE {is_orphan};
         DELETE FROM actors WHERE id IN (
             SELECT id FROM actors WHERE id <> 0
             EXCEPT SELECT alias_id FROM forgotten
             EXCEPT SELECT unnest(ARRAY[actor_id, person_id]) FROM events
             EXCEPT SELECT actor_id FROM {HEADER_ACTORS})"
    )))
    .execute(conn)
    .await
    .map(drop)
}

/// Returns the accounts that have `login` now or, failing that, once had it, or that have this id
/// on GitHub. Each comes with whether it is a bot.
pub(crate) async fn accounts_matching(
    conn: &mut PgConnection,
    host: Option<&str>,
    login: &str,
    github_id: Option<i64>,
) -> Result<Vec<(AccountEntry, bool)>> {
    let query = sqlx::query(AssertSqlSafe(format!(
        "{SELECT_ACCOUNTS} WHERE host = coalesce(lower($2), host)
             AND (github_id = $3 OR id IN (SELECT actor_id FROM actor_logins WHERE login = lower($1)))
         ORDER BY lower(login) <> lower($1) FETCH FIRST ROW WITH TIES"
    )));
    let rows = query.bind(login).bind(host).bind(github_id).fetch_all(conn).await?;
    let is_bot = |row: &sqlx::postgres::PgRow| {
        row.try_get::<Option<&str>, _>("role").map(|role| role.is_some())
    };
    rows.iter().map(|row| Ok((AccountEntry::from_row(row)?, is_bot(row)?))).collect()
}

/// Those of `logins` that an account other than these has now.
pub(crate) async fn held_by_others(
    conn: &mut PgConnection,
    logins: &[String],
    accounts: &[ActorId],
) -> Result<Vec<String>> {
    let query = sqlx::query_scalar(
        "SELECT name FROM account_names WHERE name = ANY($1) AND is_present AND actor_id <> ALL($2)",
    );
    query.bind(logins).bind(accounts).fetch_all(conn).await
}

pub(crate) async fn add_forgotten(
    conn: &mut PgConnection,
    digests: &[(i64, ActorId)],
) -> Result<()> {
    let (digests, aliases): (Vec<_>, Vec<_>) = digests.iter().copied().unzip();
    sqlx::query(
        "INSERT INTO forgotten SELECT * FROM unnest($1::bigint[], $2::bigint[]) ON CONFLICT DO NOTHING",
    )
    .bind(digests)
    .bind(aliases)
    .execute(conn)
    .await
    .map(drop)
}

/// Returns the items with an `@` in a title, and the pull requests of anonymous accounts.
pub(crate) async fn items_that_may_name_the_forgotten(
    conn: &mut PgConnection,
) -> Result<Vec<ItemKey>> {
    let query = sqlx::query_as(
        "SELECT repo_id, number FROM items WHERE header#>>'{title,value}' LIKE '%@%'
             OR (header->>'author')::bigint IN (SELECT alias_id FROM forgotten)
             OR header#>'{assignees,value}' @> ANY(ARRAY(SELECT DISTINCT to_jsonb(alias_id) FROM forgotten))
         UNION SELECT repo_id, number FROM events WHERE kind = 'renamed' AND subject LIKE '%@%'",
    );
    query.fetch_all(conn).await
}

/// Puts `alias` in this login's place in each list of a team's members, on the alias's own host.
pub(crate) async fn rename_member(conn: &mut PgConnection, login: &str, alias: &str) -> Result<()> {
    let rename = r#"SET logins = ARRAY(
        SELECT DISTINCT unnest(array_replace(logins, $1, $2)) COLLATE "C" ORDER BY 1)
        WHERE $1 = ANY(logins) AND split_part(origin, '/', 1) IN (SELECT host FROM account_names WHERE login = $2)"#;
    let sql = format!("WITH earlier AS (UPDATE team_history {rename}) UPDATE teams {rename}");
    sqlx::query(AssertSqlSafe(sql)).bind(login).bind(alias).execute(conn).await.map(drop)
}

/// Signs these people out, revokes their share links, and takes them out of the records of nudges
/// and settings. What else they made passes to the admins.
pub(crate) async fn records_of(conn: &mut PgConnection, logins: &[String]) -> Result<()> {
    let statements = [
        "DELETE FROM sessions WHERE lower(login) = ANY($1)",
        "DELETE FROM lead_access WHERE login = ANY($1)",
        "UPDATE share_links SET revoked_at = coalesce(revoked_at, now()), query = '', maker = '', maker_id = 0
         WHERE lower(maker) = ANY($1)",
        "UPDATE boards SET owner = NULL, owner_id = 0, repo_ids = '{}', owner_is_admin = false
         WHERE lower(owner) = ANY($1)",
        "UPDATE frozen_links SET maker = NULL, maker_id = NULL WHERE lower(maker) = ANY($1)",
        "DELETE FROM jobs WHERE payload->>'login' = ANY($1)",
        "UPDATE settings_changes SET author = 'someone' WHERE lower(author) = ANY($1)",
        "DELETE FROM nudge_preferences WHERE login = ANY($1)",
        "DELETE FROM snoozes WHERE login = ANY($1)",
        "DELETE FROM nudges WHERE login = ANY($1)",
    ];
    for sql in statements {
        sqlx::query(sql).bind(logins).execute(&mut *conn).await?;
    }
    forget_alert_reasons(conn).await
}

/// The names of the schedules and alerts of which something is recorded.
pub(crate) async fn message_names(conn: &mut PgConnection) -> Result<Vec<String>> {
    let query = sqlx::query_scalar(
        "SELECT name FROM message_coverage UNION SELECT alert FROM firing_alerts
         UNION SELECT alert FROM alert_checks
         UNION SELECT payload->>'name' FROM jobs WHERE payload->>'name' IS NOT NULL",
    );
    query.fetch_all(conn).await
}

/// Moves what is recorded of a schedule or an alert to its new name, unless that has its own.
pub(crate) async fn rename_message(conn: &mut PgConnection, old: &str, new: &str) -> Result<()> {
    let tables =
        [("message_coverage", "name"), ("firing_alerts", "alert"), ("alert_checks", "alert")];
    let moves = tables.map(|(table, name)| {
        format!(
            "WITH moved AS (DELETE FROM {table} WHERE {name} = $1 RETURNING *)
             INSERT INTO {table} SELECT renamed.* FROM moved, jsonb_populate_record(
                 NULL::{table}, to_jsonb(moved) || jsonb_build_object('{name}', $2::text)) renamed
             ON CONFLICT DO NOTHING"
        )
    });
    // A job's key starts with the name, and keeps a message from being sent twice.
    let jobs = "UPDATE jobs SET key = replace(key, $1, $2), payload = payload || jsonb_build_object('name', $2::text)
        WHERE payload->>'name' = $1
            AND NOT EXISTS (SELECT FROM jobs other WHERE other.key = replace(jobs.key, $1, $2))";
    for sql in moves.into_iter().chain([jobs.to_owned()]) {
        sqlx::query(AssertSqlSafe(sql)).bind(old).bind(new).execute(&mut *conn).await?;
    }
    Ok(())
}

/// A reason may quote a login or a repository, and the alert's next check gives it again.
async fn forget_alert_reasons(conn: &mut PgConnection) -> Result<()> {
    sqlx::query("DELETE FROM alert_checks WHERE reason <> ''").execute(conn).await.map(drop)
}

/// A column of text that may name a person, and what becomes of a row in which it does.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Place {
    ShareQuery,
    PinQuery,
    PinNote,
    BoardName,
    FrozenQuery,
    FrozenChart,
}

impl Place {
    fn table_and_column(self) -> (&'static str, &'static str) {
        match self {
            Self::ShareQuery => ("share_links", "query"),
            Self::PinQuery => ("board_charts", "query"),
            Self::PinNote => ("board_charts", "note"),
            Self::BoardName => ("boards", "name"),
            Self::FrozenQuery => ("frozen_links", "query"),
            Self::FrozenChart => ("frozen_links", "chart::text"),
        }
    }

    /// Returns the id and the text of each row that has one of `logins` anywhere in that text.
    pub(crate) async fn containing(
        self,
        conn: &mut PgConnection,
        logins: &[String],
    ) -> Result<Vec<(String, String)>> {
        let (table, column) = self.table_and_column();
        let query = sqlx::query_as(AssertSqlSafe(format!(
            "SELECT id, {column} FROM {table}
             WHERE EXISTS (SELECT FROM unnest($1::text[]) login WHERE strpos(lower({column}), login) > 0)"
        )));
        query.bind(logins).fetch_all(conn).await
    }

    /// Blanks or withdraws these rows, and counts them.
    pub(crate) async fn clear(self, conn: &mut PgConnection, ids: &[String]) -> Result<u64> {
        let (table, _) = self.table_and_column();
        let update = |set| AssertSqlSafe(format!("UPDATE {table} SET {set} WHERE id = ANY($1)"));
        let statement = match self {
            Self::ShareQuery => update("revoked_at = coalesce(revoked_at, now()), query = ''"),
            Self::PinNote => update("note = ''"),
            Self::BoardName => update("name = 'Board'"),
            Self::PinQuery | Self::FrozenQuery | Self::FrozenChart => {
                withdrawn::statement(table, "id = ANY($1)")
            }
        };
        Ok(sqlx::query(statement).bind(ids).execute(conn).await?.rows_affected())
    }
}

/// Writes the file's sections again, and leaves all else that is known of the file.
pub(crate) async fn rewrite_file_settings(
    conn: &mut PgConnection,
    file: &Map<String, Value>,
) -> Result<()> {
    let query = sqlx::query("UPDATE file_settings SET sections = $1");
    query.bind(Json(file)).execute(conn).await.map(drop)
}

pub(crate) async fn rewrite_change(conn: &mut PgConnection, change: &Change) -> Result<()> {
    let sql = "UPDATE settings_changes SET before = $2, after = $3, past_before = $4 WHERE id = $1";
    let query = sqlx::query(sql).bind(change.id).bind(&change.before).bind(&change.after);
    query.bind(&change.past_before).execute(conn).await.map(drop)
}
