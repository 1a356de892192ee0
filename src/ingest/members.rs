//! Works out who was in which team, and when, from lists of members and the settings.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use crate::model::Tenure;
use crate::settings::{Settings, Stint, likely_renames};
use crate::store::people::StoredTeam;
use crate::store::teams::Member;

pub(super) fn members(sightings: &[StoredTeam], settings: &Settings) -> BTreeSet<Member> {
    let synced = sightings.iter().filter(|team| !team.origin.is_empty());
    let first_hosts = first_hosts(synced.clone());
    let renamed = |team: &StoredTeam| {
        let slug = match host_of(team) {
            host if host == first_hosts[team.slug.as_str()] => team.slug.clone(),
            host => format!("{host}/{}", team.slug),
        };
        StoredTeam { slug: settings.declared_team(&slug), ..team.clone() }
    };
    let mut synced = Vec::from_iter(synced.map(renamed));
    synced.sort_by_cached_key(|team| (team.origin.clone(), team.slug.clone(), team.seen_at));
    let teams = synced.chunk_by(|a, b| (&a.origin, &a.slug) == (&b.origin, &b.slug));
    let dated = settings.memberships.iter().map(|row| (row.team.to_lowercase(), row.login()));
    let dated = BTreeSet::from_iter(dated);
    let mut members = BTreeSet::from_iter(teams.flat_map(listed_members));
    members.retain(|member| !dated.contains(&(member.slug.clone(), member.login.clone())));
    members.extend(settings.stints().into_iter().map(|Stint { team, login, since, until }| {
        Member { origin: String::new(), slug: team, login, tenure: Tenure { since, until } }
    }));
    let direct = members.clone();
    for parent in settings.subteams.parents() {
        let inside = settings.subteams.inside(parent);
        let theirs = direct.iter().filter(|member| inside.contains(member.slug.as_str()));
        members.extend(theirs.map(|member| Member { slug: parent.to_owned(), ..member.clone() }));
    }
    members
}

fn host_of(team: &StoredTeam) -> &str {
    team.origin.split_once('/').map_or("", |(host, _)| host)
}

/// The host on which each slug was first seen. A team of that name elsewhere is called `HOST/SLUG`.
fn first_hosts<'a>(lists: impl Iterator<Item = &'a StoredTeam>) -> BTreeMap<&'a str, &'a str> {
    let mut lists = Vec::from_iter(lists);
    lists.sort_by_key(|team| Reverse((team.seen_at, host_of(team))));
    lists.into_iter().map(|team| (team.slug.as_str(), host_of(team))).collect()
}

/// The old and new names of the teams that seem to have been renamed.
pub(super) fn renamed_teams(
    before: &BTreeSet<Member>,
    after: &BTreeSet<Member>,
) -> Vec<(String, String)> {
    let by_team = |members: &BTreeSet<Member>| {
        let mut teams = BTreeMap::<_, BTreeSet<_>>::new();
        for member in members {
            teams.entry(member.slug.clone()).or_default().insert(member.login.clone());
        }
        teams
    };
    likely_renames(&by_team(before), &by_team(after))
}

/// Nothing tells when the people on a team's first list joined, so they always were members.
fn listed_members(lists: &[StoredTeam]) -> Vec<Member> {
    let (mut members, mut joined) = (Vec::new(), BTreeMap::new());
    let member = |login: &String, since, until| Member {
        origin: lists[0].origin.clone(),
        slug: lists[0].slug.clone(),
        login: login.clone(),
        tenure: Tenure { since, until },
    };
    for (place, list) in lists.iter().enumerate() {
        let listed = BTreeSet::from_iter(&list.logins);
        let left = joined.extract_if(.., |login, _| !listed.contains(login));
        members.extend(left.map(|(login, since)| member(login, since, Some(list.seen_at))));
        for login in listed {
            joined.entry(login).or_insert((place > 0).then_some(list.seen_at));
        }
    }
    members.extend(joined.into_iter().map(|(login, since)| member(login, since, None)));
    members
}

#[cfg(test)]
mod tests {
    use chrono::TimeDelta;

    use super::*;
    use crate::model::Time;

    #[test]
    fn lists_give_stretches_which_the_settings_override_and_parents_inherit() {
        let list = |day: i64, logins: &str| StoredTeam {
            origin: "github.com/acme".into(),
            slug: "web".into(),
            seen_at: Time::UNIX_EPOCH + TimeDelta::days(day),
            logins: logins.split(' ').map(Into::into).collect(),
        };
        let settings = "subteams = {all = ['web']}
                        memberships = [{team = 'Web', person = '@Cy', to = 1970-01-09}]";
        let lists = [list(1, "ana cy"), list(2, "bo cy"), list(3, "ana bo cy")];
        let found = members(&lists, &toml::from_str(settings).unwrap());
        let day = |time: Option<Time>| time.map(|time| time.timestamp() / 86_400);
        for slug in ["web", "all"] {
            let of_team = found.iter().filter(|member| member.slug == slug);
            let stretches = of_team
                .map(|member| (&*member.login, day(member.tenure.since), day(member.tenure.until)));
            assert_eq!(
                Vec::from_iter(stretches),
                [
                    ("cy", None, Some(9)),
                    ("ana", None, Some(2)),
                    ("ana", Some(3), None),
                    ("bo", Some(2), None),
                ]
            );
        }
    }
}
