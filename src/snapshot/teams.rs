//! The teams that a viewer may know of, with their members over time.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use crate::model::{ActorId, RepoId, Roster, Tenure, Time, Window, team_origin};
use crate::settings::Settings;
use crate::store::repos::Repo;
use crate::store::teams::TeamRow;

/// Members by slug.
pub(crate) type Teams = BTreeMap<String, Vec<ActorId>>;

#[derive(Default)]
pub(crate) struct KnownTeams {
    /// As they stand at one moment.
    pub members: Teams,
    pub roster: Roster,
    /// Each team's members by login, also those who have no stored activity.
    listed: BTreeMap<String, Vec<(String, Tenure)>>,
}

/// The next moment at which someone joins or leaves a team.
pub(super) fn next_change(rows: &[TeamRow], after: Time) -> Option<Time> {
    let changes = rows.iter().flat_map(|row| [row.tenure.since, row.tenure.until]).flatten();
    changes.filter(|change| *change > after).min()
}

impl KnownTeams {
    /// Those of the settings, and of the owners of these repositories.
    pub(crate) fn of(
        rows: &[TeamRow],
        settings: &Settings,
        repos: &BTreeMap<RepoId, Repo>,
        at: Time,
    ) -> Self {
        let origin = |repo: &Repo| team_origin(&repo.host, &repo.name);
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
            let listed = row.login.clone().map(|login| (login, row.tenure));
            teams.listed.entry(row.slug.clone()).or_default().extend(listed);
        }
        for members in teams.members.values_mut() {
            members.sort();
            members.dedup();
        }
        teams
    }

    /// The teams that list this login at this moment, whether or not it has any stored activity.
    pub(crate) fn listing<'a>(
        &'a self,
        login: &'a str,
        at: Time,
    ) -> impl Iterator<Item = &'a String> {
        let is_it = move |(known, tenure): &(String, Tenure)| {
            known.eq_ignore_ascii_case(login.trim_start_matches('@'))
                && tenure.holds(at.timestamp())
        };
        self.listed
            .iter()
            .filter(move |(_, members)| members.iter().any(is_it))
            .map(|(slug, _)| slug)
    }

    /// The logins in a team at the window's start, and after each change in it. None is empty.
    pub(crate) fn line_ups(&self, slug: &str, window: Window) -> Vec<Vec<&str>> {
        let listed = self.listed.get(slug).map_or(&[][..], Vec::as_slice);
        let changes = listed.iter().flat_map(|(_, tenure)| [tenure.since, tenure.until]).flatten();
        let changes = changes.map(|at| at.timestamp()).filter(|at| window.seconds().contains(at));
        let line_up = |at| {
            let members = listed.iter().filter(|(_, tenure)| tenure.holds(at));
            Vec::from_iter(BTreeSet::from_iter(members.map(|(login, _)| login.as_str())))
        };
        let moments = BTreeSet::from_iter(changes.chain([window.start.timestamp()]));
        moments.into_iter().map(line_up).filter(|members| !members.is_empty()).collect()
    }
}
