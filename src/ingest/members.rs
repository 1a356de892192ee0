//! Works out who was in which team, and when, from lists of members and the settings.

use std::collections::{BTreeMap, BTreeSet};

use chrono::TimeDelta;

use crate::model::{Tenure, start_of_day};
use crate::settings::Settings;
use crate::store::people::StoredTeam;
use crate::store::teams::Member;

/// `sightings` are in the order of team, then time.
pub(super) fn members(sightings: &[StoredTeam], settings: &Settings) -> BTreeSet<Member> {
    let dated = Vec::from_iter(dated_members(settings));
    let overridden = BTreeSet::from_iter(dated.iter().map(|it| (&it.slug, &it.login)));
    let teams = sightings.chunk_by(|a, b| (&a.origin, &a.slug) == (&b.origin, &b.slug));
    let listed = teams.flat_map(listed_members);
    let listed = listed.filter(|it| !overridden.contains(&(&it.slug, &it.login)));
    let mut members = BTreeSet::from_iter(listed.chain(dated.iter().cloned()));
    let direct = members.clone();
    for parent in settings.subteams.parents() {
        let inside = settings.subteams.inside(parent);
        let theirs = direct.iter().filter(|member| inside.contains(member.slug.as_str()));
        members.extend(theirs.map(|member| Member { slug: parent.to_owned(), ..member.clone() }));
    }
    members
}

/// Each team that is gone, with the new team that took its place: the only one whose members are
/// mostly the same.
pub(super) fn renamed_teams<'a>(
    before: &'a BTreeSet<Member>,
    after: &'a BTreeSet<Member>,
) -> Vec<(&'a str, &'a str)> {
    let by_team = |members: &'a BTreeSet<Member>| {
        let mut teams = BTreeMap::<&str, BTreeSet<&str>>::new();
        for member in members {
            teams.entry(&member.slug).or_default().insert(&member.login);
        }
        teams
    };
    let (before, after) = (by_team(before), by_team(after));
    let successor = |(former, theirs): (&&'a str, &BTreeSet<&str>)| {
        let new = after.iter().filter(|(slug, _)| !before.contains_key(*slug));
        let mut alike =
            new.filter(|(_, it)| it.intersection(theirs).count() * 2 > it.union(theirs).count());
        let (slug, _) = alike.next()?;
        alike.next().is_none().then_some((*former, *slug))
    };
    before.iter().filter(|(slug, _)| !after.contains_key(*slug)).filter_map(successor).collect()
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

fn dated_members(settings: &Settings) -> impl Iterator<Item = Member> {
    let start = |day| start_of_day(day, settings.working_hours.timezone);
    settings.memberships.iter().map(move |membership| Member {
        origin: String::new(),
        slug: membership.team.to_lowercase(),
        login: membership.person.trim_start_matches('@').to_lowercase(),
        tenure: Tenure {
            since: membership.from.map(|day| start(day.0)),
            until: membership.to.map(|day| start(day.0 + TimeDelta::days(1))),
        },
    })
}

#[cfg(test)]
mod tests {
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
            let stretches =
                of_team.map(|it| (&*it.login, day(it.tenure.since), day(it.tenure.until)));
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
