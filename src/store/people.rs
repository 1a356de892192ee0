//! Accounts, their logins, and teams.

use std::collections::{BTreeSet, HashMap, HashSet};

use sqlx::{PgConnection, Result};

use super::{code_owners, repos};
use crate::analysis::{Participants, Rules};
use crate::model::{
    Actor, ActorId, Association, BotRole, EventKind, Item, RepoId, Roster, Tenure, Time,
    handle_digest,
};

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
    let mut participants =
        participants(conn, &Vec::from_iter(items.iter().map(|(_, item)| *item))).await?;
    let ids = Vec::from_iter(BTreeSet::from_iter(items.iter().map(|(repo, _)| *repo)));
    if items.iter().any(|(_, item)| item.code.files.is_some()) {
        participants.code_owners = code_owners::compiled(conn, &ids).await?;
    }
    let slugs = Vec::from_iter(rules.teams_with_hours());
    if !slugs.is_empty() {
        let query = sqlx::query_as(
            "SELECT actor_id, slug, since, until FROM team_members JOIN actor_logins USING (login)
             WHERE slug = ANY($1) AND actor_id = ANY($2)",
        );
        let query = query.bind(slugs).bind(Vec::from_iter(participants.actors.keys().copied()));
        let rows: Vec<(ActorId, String, _, _)> = query.fetch_all(&mut *conn).await?;
        for (person, slug, since, until) in rows {
            participants.teams_with_hours.add(person, &slug, Tenure { since, until });
        }
    }
    for repo in repos::with_ids(conn, &ids).await? {
        participants.repos.insert(repo.id, rules.for_repo(&repo.names, &repo.details));
    }
    Ok(participants)
}

/// Everyone whom these items name, and the members of the teams that they ask.
pub(crate) async fn participants(conn: &mut PgConnection, items: &[&Item]) -> Result<Participants> {
    let ids: HashSet<ActorId> = items.iter().flat_map(|item| item.actors()).collect();
    let events = || items.iter().flat_map(|item| &item.events);
    let lists = items.iter().filter_map(|item| item.header.as_ref()?.requested.as_ref());
    let slugs: BTreeSet<String> = events()
        .filter(|event| event.kind == EventKind::ReviewRequested)
        .filter_map(|event| event.subject.as_deref().map(str::to_lowercase))
        .chain(lists.flat_map(|list| list.value.teams.iter().cloned()))
        .collect();
    let actors = actors(conn, &Vec::from_iter(ids)).await?;
    let strangers = events().filter(|event| event.association == Some(Association::Stranger));
    let team_members = in_any_team(conn, strangers.filter_map(|e| e.actor).collect()).await?;
    let mut bot_handles = HashSet::new();
    if events().any(|event| event.mention.is_some()) {
        let bots =
            sqlx::query_scalar::<_, String>("SELECT login FROM actors WHERE role IS NOT NULL");
        bot_handles.extend(bots.fetch_all(&mut *conn).await?.iter().map(|bot| handle_digest(bot)));
    }
    type Row = (String, Option<ActorId>, Option<Time>, Option<Time>);
    let members: Vec<Row> = sqlx::query_as(
        "SELECT slug, actor_id, since, until FROM team_members LEFT JOIN actor_logins USING (login)
         WHERE slug = ANY($1)
         UNION ALL SELECT former, actor_id, since, until
         FROM team_renames JOIN team_members USING (slug) LEFT JOIN actor_logins USING (login)
         WHERE former = ANY($1) AND former NOT IN (SELECT slug FROM team_members)",
    )
    .bind(Vec::from_iter(slugs))
    .fetch_all(conn)
    .await?;
    let (mut teams, mut roster) = (HashMap::<_, HashSet<_>>::new(), Roster::default());
    for (slug, member, since, until) in members {
        member.inspect(|member| roster.add(*member, &slug, Tenure { since, until }));
        teams.entry(slug).or_default().extend(member);
    }
    Ok(Participants { actors, teams, roster, team_members, bot_handles, ..Participants::default() })
}

async fn in_any_team(conn: &mut PgConnection, ids: HashSet<ActorId>) -> Result<HashSet<ActorId>> {
    if ids.is_empty() {
        return Ok(ids);
    }
    let query = sqlx::query_scalar(
        "SELECT actor_id FROM actor_logins
         WHERE actor_id = ANY($1) AND login IN (SELECT login FROM team_members)",
    );
    Ok(query.bind(Vec::from_iter(ids)).fetch_all(conn).await?.into_iter().collect())
}

/// Each account that has or had one of these logins, with that login.
pub(crate) async fn with_logins(
    conn: &mut PgConnection,
    logins: &[&str],
) -> Result<Vec<(ActorId, String)>> {
    if logins.is_empty() {
        return Ok(Vec::new());
    }
    sqlx::query_as("SELECT actor_id, login FROM actor_logins WHERE login = ANY($1)")
        .bind(logins)
        .fetch_all(conn)
        .await
}

/// The slugs of the teams that list one of these logins.
pub(crate) async fn teams_listing(
    conn: &mut PgConnection,
    logins: &[String],
) -> Result<Vec<String>> {
    sqlx::query_scalar("SELECT DISTINCT slug FROM team_members WHERE login = ANY($1)")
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
        "INSERT INTO actor_logins SELECT * FROM unnest($1::bigint[], $2::text[])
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

/// A stored account, with every login that it has had in lower case.
#[derive(sqlx::FromRow)]
pub(crate) struct Named {
    pub id: ActorId,
    pub login: String,
    /// `None` for a person.
    pub role: Option<BotRole>,
    pub github_id: Option<i64>,
    pub logins: Vec<String>,
}

/// The one that was seen longest ago comes first.
pub(crate) async fn all_named(conn: &mut PgConnection) -> Result<Vec<Named>> {
    let query = sqlx::query_as(
        "SELECT id, login, role, github_id, coalesce(logins, '{}') AS logins FROM actors LEFT JOIN (
             SELECT actor_id AS id, array_agg(login) AS logins FROM actor_logins GROUP BY 1
         ) held USING (id) ORDER BY seen_at, id",
    );
    query.fetch_all(conn).await
}
