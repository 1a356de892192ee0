//! The teams that a viewer may know of, with their members over time.

use std::collections::{BTreeMap, HashSet};

use sqlx::{PgConnection, Result};

use crate::model::{ActorId, RepoId, Roster, Tenure, Time};
use crate::settings::Settings;
use crate::store::repos::Repo;

/// Members by slug.
pub type Teams = BTreeMap<String, Vec<ActorId>>;

#[derive(Default)]
pub(super) struct KnownTeams {
    /// As they stand at one moment.
    pub members: Teams,
    pub roster: Roster,
}

/// A stretch of membership, or a team alone.
#[derive(sqlx::FromRow)]
pub(super) struct TeamRow {
    origin: String,
    slug: String,
    actor_id: Option<ActorId>,
    #[sqlx(flatten)]
    tenure: Tenure,
}

pub(super) async fn team_rows(conn: &mut PgConnection) -> Result<Vec<TeamRow>> {
    let query = sqlx::query_as(
        "SELECT origin, slug, actor_id, since, until FROM team_members LEFT JOIN actor_logins USING (login)
         UNION SELECT origin, slug, NULL, NULL, NULL FROM teams",
    );
    query.fetch_all(conn).await
}

/// The next moment at which someone joins or leaves a team.
pub(super) fn next_change(rows: &[TeamRow], after: Time) -> Option<Time> {
    let changes = rows.iter().flat_map(|row| [row.tenure.since, row.tenure.until]).flatten();
    changes.filter(|change| *change > after).min()
}

impl KnownTeams {
    /// Those of the settings, and of the owners of these repositories.
    pub fn of(
        rows: &[TeamRow],
        settings: &Settings,
        repos: &BTreeMap<RepoId, Repo>,
        at: Time,
    ) -> Self {
        let origin = |repo: &Repo| {
            let owner = repo.name.split('/').next().unwrap_or_default();
            format!("{}/{owner}", repo.host).to_lowercase()
        };
        let origins: HashSet<String> = repos.values().map(origin).chain([String::new()]).collect();
        let mut teams = Self::default();
        teams.members.extend(settings.subteams.parents().map(|slug| (slug.to_owned(), Vec::new())));
        let is_renamed = |row: &TeamRow| {
            !settings.renamed_teams.is_empty() && settings.declared_team(&row.slug) != row.slug
        };
        for row in rows.iter().filter(|row| origins.contains(&row.origin) && !is_renamed(row)) {
            let members = teams.members.entry(row.slug.clone()).or_default();
            members.extend(row.actor_id.filter(|_| row.tenure.holds(at.timestamp())));
            row.actor_id.inspect(|person| teams.roster.add(*person, &row.slug, row.tenure));
        }
        for members in teams.members.values_mut() {
            members.sort();
            members.dedup();
        }
        teams
    }
}
