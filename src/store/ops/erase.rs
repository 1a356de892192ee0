//! What `forget` deletes.

use sqlx::{AssertSqlSafe, FromRow, PgConnection, Result, Row};

use super::backup::{AccountEntry, SELECT_ACCOUNTS};
use crate::model::ActorId;
use crate::store::items::HEADER_ACTORS;
use crate::store::repos::Repo;
use crate::store::withdrawn;

/// A link or a pinned chart over several repositories goes on showing the others, unless its filter
/// names repositories.
const IS_ABOUT_REPO: &str = "repo_ids = ARRAY[$1] OR ($1 = ANY(repo_ids) AND query ~ '(^|&)repo=')";

/// Deletes a repository and whatever only it accounted for.
/// Gives the numbers of pull requests and of frozen links that went.
pub async fn repository(conn: &mut PgConnection, repo: &Repo) -> Result<(u64, u64)> {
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
    .await?;
    Ok((pulls.unsigned_abs(), frozen_links))
}

/// Who has `login` now or, failing that, once had it; and whether each is a bot.
pub async fn accounts_called(
    conn: &mut PgConnection,
    login: &str,
) -> Result<Vec<(AccountEntry, bool)>> {
    accounts_matching(conn, None, login, None).await
}

/// The same on one host, or those with this id on GitHub.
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
        "SELECT held.login FROM actor_logins held JOIN actors ON id = actor_id
         WHERE held.login = ANY($1) AND held.login = lower(actors.login) AND id <> ALL($2)",
    );
    query.bind(logins).bind(accounts).fetch_all(conn).await
}

pub async fn add_forgotten(conn: &mut PgConnection, digests: &[(i64, ActorId)]) -> Result<()> {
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

/// Gives the teams that changed.
pub async fn leave_teams(conn: &mut PgConnection, logins: &[String]) -> Result<Vec<String>> {
    let leave = "SET logins = ARRAY(SELECT login FROM unnest(logins) login WHERE login <> ALL($1))
                 WHERE logins && $1";
    sqlx::query_scalar(AssertSqlSafe(format!(
        "WITH earlier AS (UPDATE team_history {leave}) UPDATE teams {leave} RETURNING slug"
    )))
    .bind(logins)
    .fetch_all(conn)
    .await
}

/// Signs these people out, and revokes and blanks the share links that they made or that name them.
pub async fn access_of(conn: &mut PgConnection, logins: &[String]) -> Result<()> {
    sqlx::query(AssertSqlSafe(format!(
        "WITH ended AS (DELETE FROM sessions WHERE lower(login) = ANY($1))
         UPDATE share_links
         SET revoked_at = coalesce(revoked_at, now()), query = '', maker = '', maker_id = 0
         WHERE {}",
        names_them("maker || ' ' || query")
    )))
    .bind(logins)
    .execute(conn)
    .await
    .map(drop)
}

/// A condition that one of the logins in `$1` stands in the text as a word. In a query, which is
/// percent-encoded, `@login` stands as `%40login`.
fn names_them(text: &str) -> String {
    format!("regexp_split_to_array(lower({text}), '(%[0-9a-f]{{2}}|[^a-z0-9_-])+') && $1")
}

/// Withdraws the frozen links in which one of these logins stands as a word, and counts them.
pub async fn frozen_links_naming(conn: &mut PgConnection, logins: &[String]) -> Result<u64> {
    // Values only: a login may well be spelled like one of the JSON's keys.
    let text =
        "query || jsonb_path_query_array(chart, 'strict $.** ? (@.type() == \"string\")')::text";
    // In JSON, the escape for a line break would join the word after it.
    let text = format!(r"regexp_replace({text}, '\\[nrt]', ' ', 'g')");
    let withdraw = sqlx::query(withdrawn::statement("frozen_links", &names_them(&text)));
    Ok(withdraw.bind(logins).execute(conn).await?.rows_affected())
}

/// Takes these people out of boards, and of the records of nudges and settings. What they made passes to the admins.
pub(crate) async fn boards_and_nudges_of(conn: &mut PgConnection, logins: &[String]) -> Result<()> {
    let statements = [
        withdrawn::statement("board_charts", &names_them("query")).0,
        format!("UPDATE board_charts SET note = '' WHERE {}", names_them("note")),
        format!("UPDATE boards SET name = 'Board' WHERE {}", names_them("name")),
        "UPDATE boards SET owner = NULL, owner_id = 0 WHERE lower(owner) = ANY($1)".to_owned(),
        "UPDATE frozen_links SET maker = NULL, maker_id = NULL WHERE lower(maker) = ANY($1)"
            .to_owned(),
        "DELETE FROM jobs WHERE payload->>'login' = ANY($1)".to_owned(),
        format!("DELETE FROM settings_changes WHERE {}", names_them("concat(before, ' ', after)")),
        "UPDATE settings_changes SET author = 'someone' WHERE lower(author) = ANY($1)".to_owned(),
    ];
    let own_rows = ["nudge_preferences", "snoozes", "nudges"]
        .map(|table| format!("DELETE FROM {table} WHERE login = ANY($1)"));
    for sql in statements.into_iter().chain(own_rows) {
        sqlx::query(AssertSqlSafe(sql)).bind(logins).execute(&mut *conn).await?;
    }
    Ok(())
}
