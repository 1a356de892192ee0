//! Accounts, their logins, and teams.

use std::collections::{BTreeSet, HashMap, HashSet};

use sqlx::{AssertSqlSafe, PgConnection, PgExecutor, Result};

use super::{code_owners, repos};
use crate::analysis::{Participants, Rules};
use crate::model::{
    Actor, ActorId, Association, BotRole, EventKind, Item, RepoId, Roster, Tenure, Time,
    handle_digest, without_host,
};

/// The login of a row of `actors` as pages write it: with its host, if it was first seen on another.
const SHOWN_LOGIN: &str = "CASE WHEN (id, lower(login)) IN (
    SELECT actor_id, login FROM actor_logins WHERE NOT is_first) THEN host || '/' || login ELSE login END";

pub(crate) async fn actors(
    conn: &mut PgConnection,
    ids: &[ActorId],
) -> Result<HashMap<ActorId, Actor>> {
    let query = sqlx::query_as::<_, Actor>("SELECT * FROM actors WHERE id = ANY($1)");
    Ok(query.bind(ids).fetch_all(conn).await?.into_iter().map(|a| (a.id, a)).collect())
}

pub(crate) async fn all_actors(conn: &mut PgConnection) -> Result<Vec<Actor>> {
    sqlx::query_as("SELECT * FROM actors").fetch_all(conn).await
}

/// Everyone whom these items name, the teams that they ask, and the rules of their repositories.
pub(crate) async fn participants_of(
    conn: &mut PgConnection,
    rules: &Rules,
    items: &[(RepoId, &Item)],
) -> Result<Participants> {
    let ids = Vec::from_iter(BTreeSet::from_iter(items.iter().map(|(repo, _)| *repo)));
    let repos = repos::with_ids(conn, &ids).await?;
    let hosts = BTreeSet::from_iter(repos.iter().map(|repo| repo.host.as_str()));
    let mut participants =
        participants(conn, &Vec::from_iter(items.iter().map(|(_, item)| *item)), hosts).await?;
    if items.iter().any(|(_, item)| item.code.files.is_some()) {
        participants.code_owners = code_owners::compiled(conn, &ids).await?;
    }
    let slugs = Vec::from_iter(rules.teams_with_hours());
    if !slugs.is_empty() {
        let query = sqlx::query_as(
            "SELECT actor_id, slug, since, until FROM team_accounts
             WHERE slug = ANY($1) AND actor_id = ANY($2)",
        );
        let query = query.bind(slugs).bind(Vec::from_iter(participants.actors.keys().copied()));
        let rows: Vec<(ActorId, String, _, _)> = query.fetch_all(&mut *conn).await?;
        for (person, slug, since, until) in rows {
            participants.teams_with_hours.add(person, &slug, Tenure { since, until });
        }
    }
    for repo in repos {
        participants.repos.insert(repo.id, rules.for_repo(&repo.spellings(), &repo.details));
        participants.hosts.insert(repo.id, repo.host);
    }
    Ok(participants)
}

/// Everyone whom these items name, and the members of the teams that they ask.
async fn participants(
    conn: &mut PgConnection,
    items: &[&Item],
    hosts: BTreeSet<&str>,
) -> Result<Participants> {
    let joined = joined(conn).await?;
    let main = |id: ActorId| joined.get(&id).copied().unwrap_or(id);
    let ids: HashSet<ActorId> = items.iter().flat_map(|item| item.actors()).map(main).collect();
    let events = || items.iter().flat_map(|item| &item.events);
    let lists = items.iter().filter_map(|item| item.header.as_ref()?.requested.as_ref());
    let slugs: BTreeSet<String> = events()
        .filter(|event| event.kind == EventKind::ReviewRequested)
        .filter_map(|event| event.subject.as_deref().map(str::to_lowercase))
        .chain(lists.flat_map(|list| list.value.teams.iter().cloned()))
        .collect();
    let on_hosts =
        hosts.iter().flat_map(|host| slugs.iter().map(move |slug| format!("{host}/{slug}")));
    let slugs = Vec::from_iter(on_hosts.chain(slugs.iter().cloned()));
    // A bot keeps its login, by which the built-in list knows it.
    let query = sqlx::query_as::<_, Actor>(AssertSqlSafe(format!(
        "SELECT id, host, github_id, is_app, seen_at, role,
             CASE WHEN role IS NULL THEN {SHOWN_LOGIN} ELSE login END AS login
         FROM actors WHERE id = ANY($1)"
    )));
    let actors = query.bind(Vec::from_iter(ids)).fetch_all(&mut *conn).await?;
    let actors = actors.into_iter().map(|actor| (actor.id, actor)).collect();
    let strangers = events().filter(|event| event.association == Some(Association::Stranger));
    let team_members =
        in_any_team(conn, strangers.filter_map(|e| e.actor).map(main).collect()).await?;
    let mut bot_handles = HashSet::new();
    if events().any(|event| event.mention.is_some()) {
        let bots =
            sqlx::query_scalar::<_, String>("SELECT login FROM actors WHERE role IS NOT NULL");
        bot_handles.extend(bots.fetch_all(&mut *conn).await?.iter().map(|bot| handle_digest(bot)));
    }
    type Row = (String, Option<ActorId>, Option<Time>, Option<Time>);
    let members: Vec<Row> = sqlx::query_as(
        "SELECT slug, actor_id, since, until FROM team_accounts WHERE slug = ANY($1)
         UNION ALL SELECT former, actor_id, since, until
         FROM team_renames JOIN team_accounts USING (slug)
         WHERE former = ANY($1) AND former NOT IN (SELECT slug FROM team_members)",
    )
    .bind(slugs)
    .fetch_all(conn)
    .await?;
    let (mut teams, mut roster) = (HashMap::<_, HashSet<_>>::new(), Roster::default());
    for (slug, member, since, until) in members {
        member.inspect(|member| roster.add(*member, &slug, Tenure { since, until }));
        teams.entry(slug).or_default().extend(member);
    }
    Ok(Participants {
        actors,
        teams,
        roster,
        team_members,
        bot_handles,
        joined,
        ..Participants::default()
    })
}

async fn in_any_team(conn: &mut PgConnection, ids: HashSet<ActorId>) -> Result<HashSet<ActorId>> {
    if ids.is_empty() {
        return Ok(ids);
    }
    let query = sqlx::query_scalar("SELECT actor_id FROM team_accounts WHERE actor_id = ANY($1)");
    Ok(query.bind(Vec::from_iter(ids)).fetch_all(conn).await?.into_iter().collect())
}

/// Each of a person's other accounts, with the one that it counts as.
pub(crate) async fn joined(conn: &mut PgConnection) -> Result<HashMap<ActorId, ActorId>> {
    let query = sqlx::query_as("SELECT actor_id, main_id FROM joined_accounts");
    Ok(query.fetch_all(conn).await?.into_iter().collect())
}

pub(crate) async fn set_joined(
    conn: &mut PgConnection,
    joined: &HashMap<ActorId, ActorId>,
) -> Result<()> {
    let (others, mains): (Vec<ActorId>, Vec<ActorId>) = joined.iter().unzip();
    sqlx::query("DELETE FROM joined_accounts").execute(&mut *conn).await?;
    let query =
        sqlx::query("INSERT INTO joined_accounts SELECT * FROM unnest($1::bigint[], $2::bigint[])");
    query.bind(others).bind(mains).execute(conn).await.map(drop)
}

/// The account that each of these names means in the settings: its present holder, or else an earlier one.
pub(crate) async fn holders(
    conn: &mut PgConnection,
    names: &[String],
) -> Result<HashMap<String, ActorId>> {
    let query = sqlx::query_as(
        "SELECT DISTINCT ON (wanted) wanted, actor_id FROM unnest($1::text[]) wanted JOIN account_names
             ON login = split_part(lower(wanted), '/', -1) AND lower(wanted) IN (name, host || '/' || login)
         ORDER BY wanted, is_present DESC, actor_id DESC",
    );
    Ok(query.bind(names).fetch_all(conn).await?.into_iter().collect())
}

/// Each account that has or had one of these logins on any host, with that login.
pub(crate) async fn with_logins(
    conn: &mut PgConnection,
    logins: &[&str],
) -> Result<Vec<(ActorId, String)>> {
    if logins.is_empty() {
        return Ok(Vec::new());
    }
    sqlx::query_as("SELECT actor_id, login FROM actor_logins WHERE login = ANY($1)")
        .bind(Vec::from_iter(logins.iter().copied().map(without_host)))
        .fetch_all(conn)
        .await
}

/// The slugs of the teams that list one of these logins.
pub(crate) async fn teams_listing(
    conn: &mut PgConnection,
    logins: &[String],
) -> Result<Vec<String>> {
    sqlx::query_scalar(
        "SELECT DISTINCT slug FROM team_members WHERE split_part(login, '/', -1) = ANY($1)",
    )
    .bind(logins)
    .fetch_all(conn)
    .await
}

pub(crate) async fn put_actors(conn: &mut PgConnection, actors: &[Actor]) -> Result<()> {
    if actors.is_empty() {
        return Ok(());
    }
    sqlx::query(
        "INSERT INTO actors SELECT * FROM unnest($1::bigint[], $2::text[], $3::bigint[], $4::text[],
             $5::boolean[], $6::timestamptz[], $7::text[])
         ON CONFLICT (id) DO UPDATE SET login = excluded.login, is_app = excluded.is_app,
             seen_at = excluded.seen_at, role = excluded.role",
    )
    .bind(Vec::from_iter(actors.iter().map(|actor| actor.id)))
    .bind(Vec::from_iter(actors.iter().map(|actor| actor.host.as_str())))
    .bind(Vec::from_iter(actors.iter().map(|actor| actor.github_id)))
    .bind(Vec::from_iter(actors.iter().map(|actor| actor.login.as_str())))
    .bind(Vec::from_iter(actors.iter().map(|actor| actor.is_app)))
    .bind(Vec::from_iter(actors.iter().map(|actor| actor.seen_at)))
    .bind(Vec::from_iter(actors.iter().map(|actor| actor.role.map(|role| role.as_str()))))
    .execute(conn)
    .await
    .map(drop)
}

/// Records logins, in lower case, and gives those that were new.
pub(crate) async fn add_logins(
    conn: &mut PgConnection,
    logins: Vec<(ActorId, String)>,
) -> Result<Vec<String>> {
    let (ids, logins): (Vec<_>, Vec<_>) = logins.into_iter().unzip();
    sqlx::query_scalar(
        "INSERT INTO actor_logins SELECT id, new.login, host = coalesce(
             (SELECT min(host) FROM account_names WHERE login = new.login AND is_first),
             min(host) OVER (PARTITION BY new.login))
         FROM unnest($1::bigint[], $2::text[]) AS new (id, login) JOIN actors USING (id)
         ON CONFLICT DO NOTHING RETURNING login",
    )
    .bind(ids)
    .bind(logins)
    .fetch_all(conn)
    .await
}

/// Pairs each login-only account among these logins with the account that has its id.
/// Where two have held the login, its present holder wins.
pub(crate) async fn logins_with_ids(
    conn: &mut PgConnection,
    logins: &[String],
) -> Result<Vec<(ActorId, ActorId)>> {
    sqlx::query_as(
        "SELECT DISTINCT ON (bare.id) bare.id, known.id
         FROM actor_logins a JOIN actors bare ON bare.id = a.actor_id AND bare.id < 0
         JOIN actor_logins b ON b.login = a.login
         JOIN actors known ON known.id = b.actor_id AND known.id > 0 AND known.host = bare.host
         WHERE a.login = ANY($1) ORDER BY bare.id, lower(known.login) = a.login DESC, known.id DESC",
    )
    .bind(logins)
    .fetch_all(conn)
    .await
}

pub(crate) async fn delete_actors(conn: &mut PgConnection, ids: &[ActorId]) -> Result<()> {
    sqlx::query("DELETE FROM actors WHERE id = ANY($1)").bind(ids).execute(conn).await.map(drop)
}

/// The anonymous account for each digest in the `forgotten` table.
pub(crate) async fn forgotten(conn: &mut PgConnection) -> Result<HashMap<i64, ActorId>> {
    let rows = sqlx::query_as("SELECT digest, alias_id FROM forgotten").fetch_all(conn).await?;
    Ok(rows.into_iter().collect())
}

#[derive(Debug, Clone, PartialEq, sqlx::FromRow)]
pub(crate) struct StoredTeam {
    pub origin: String,
    pub slug: String,
    pub seen_at: Time,
    pub logins: Vec<String>,
}

pub(crate) async fn teams(conn: &mut PgConnection) -> Result<Vec<StoredTeam>> {
    sqlx::query_as("SELECT * FROM teams").fetch_all(conn).await
}

pub(crate) async fn put_team(conn: &mut PgConnection, team: &StoredTeam) -> Result<()> {
    sqlx::query(
        "INSERT INTO teams VALUES ($1, $2, $3, $4)
         ON CONFLICT (slug, origin) DO UPDATE SET seen_at = $3, logins = $4",
    )
    .bind(&team.origin)
    .bind(&team.slug)
    .bind(team.seen_at)
    .bind(&team.logins)
    .execute(conn)
    .await
    .map(drop)
}

pub(crate) async fn delete_team(conn: &mut PgConnection, team: &StoredTeam) -> Result<()> {
    let query = sqlx::query("DELETE FROM teams WHERE origin = $1 AND slug = $2");
    query.bind(&team.origin).bind(&team.slug).execute(conn).await.map(drop)
}

/// A stored account, with every login that it has had in lower case. A login that was first seen on
/// another host is written `HOST/LOGIN`.
#[derive(sqlx::FromRow)]
pub(crate) struct Named {
    pub id: ActorId,
    pub host: String,
    pub login: String,
    /// `None` for a person.
    pub role: Option<BotRole>,
    pub github_id: Option<i64>,
    pub logins: Vec<String>,
    /// The account that it counts as, where it is one of a person's others.
    pub main_id: Option<ActorId>,
}

/// The one that was seen longest ago comes first.
pub(crate) async fn all_named(conn: &mut PgConnection) -> Result<Vec<Named>> {
    let query = sqlx::query_as(AssertSqlSafe(format!(
        "SELECT id, host, {SHOWN_LOGIN} AS login, role, github_id, coalesce(logins, '{{}}') AS logins, main_id
         FROM actors LEFT JOIN (
             SELECT actor_id AS id, array_agg(name) AS logins FROM account_names GROUP BY 1
         ) held USING (id) LEFT JOIN joined_accounts ON actor_id = id ORDER BY seen_at, id"
    )));
    query.fetch_all(conn).await
}

/// The host on which this login was first seen.
pub(crate) async fn first_host(conn: impl PgExecutor<'_>, login: &str) -> Result<Option<String>> {
    let sql = "SELECT min(host) FROM account_names WHERE login = lower($1) AND is_first";
    sqlx::query_scalar(sql).bind(login).fetch_one(conn).await
}

/// The login and id of each account that the person with this name has on a host.
pub(crate) async fn accounts_on(
    conn: &mut PgConnection,
    name: &str,
    host: &str,
) -> Result<Vec<(String, Option<i64>)>> {
    let holder = holders(conn, &[name.to_owned()]).await?.remove(name);
    let query = sqlx::query_as(
        "SELECT login, github_id FROM actors WHERE host = $2
         AND id = ANY($1 || ARRAY(SELECT actor_id FROM joined_accounts WHERE main_id = $1))",
    );
    query.bind(holder).bind(host).fetch_all(conn).await
}
