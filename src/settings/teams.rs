//! Dated membership of teams, and teams inside teams.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Deserializer, Serialize};

use super::{Day, Settings, values};

pub(super) fn lists<'de, D: Deserializer<'de>>(
    from: D,
) -> Result<BTreeMap<String, Vec<String>>, D::Error> {
    #[derive(Deserialize)]
    struct Members(#[serde(deserialize_with = "values::logins")] Vec<String>);
    let written = BTreeMap::<String, Members>::deserialize(from)?;
    Ok(written.into_iter().map(|(team, members)| (team, members.0)).collect())
}

fn plain_login(login: &str) -> String {
    login.trim_start_matches('@').to_lowercase()
}

impl Settings {
    /// The lists in lower case. `Core` and `core` are one team with the members of both.
    pub(crate) fn listed_members(&self) -> BTreeMap<String, BTreeSet<String>> {
        let mut members = BTreeMap::<_, BTreeSet<_>>::new();
        for (slug, logins) in &self.teams {
            let logins = logins.iter().map(|login| plain_login(login));
            members.entry(slug.to_lowercase()).or_default().extend(logins);
        }
        members
    }
}

/// A person's time in a team. It replaces whatever else lists that person in that team.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Written")]
pub struct Membership {
    pub team: String,
    pub person: String,
    pub from: Option<Day>,
    /// The last day in the team.
    pub to: Option<Day>,
    /// Without this it is a move, which takes them out of the settings' other teams for its days.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub keeps_other_teams: bool,
}

impl Membership {
    pub(crate) fn login(&self) -> String {
        plain_login(&self.person)
    }

    /// Whether the two differ only in how their names are written.
    pub(super) fn is_like(&self, other: &Self) -> bool {
        let key = |row: &Self| (row.from, row.to, row.keeps_other_teams, row.team.to_lowercase());
        self.login() == other.login() && key(self) == key(other)
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Written {
    team: String,
    person: String,
    from: Option<Day>,
    to: Option<Day>,
    #[serde(default)]
    keeps_other_teams: bool,
}

impl TryFrom<Written> for Membership {
    type Error = String;

    fn try_from(written: Written) -> Result<Self, String> {
        let Written { team, person, from, to, keeps_other_teams } = written;
        let person = person.trim().to_owned();
        if team.trim().is_empty() || person.is_empty() {
            return Err("a membership needs a team and a person".to_owned());
        }
        match from.zip(to).filter(|(from, to)| from.0 > to.0) {
            Some((from, to)) => Err(format!(
                "{person} would leave {team} on {}, before joining on {}",
                to.0, from.0
            )),
            None => Ok(Self { team, person, from, to, keeps_other_teams }),
        }
    }
}

/// The teams directly inside each team, by slug in lower case.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "BTreeMap<String, Vec<String>>")]
pub struct Subteams(BTreeMap<String, BTreeSet<String>>);

impl TryFrom<BTreeMap<String, Vec<String>>> for Subteams {
    type Error = String;

    fn try_from(written: BTreeMap<String, Vec<String>>) -> Result<Self, String> {
        let mut subteams = Self::default();
        for (parent, children) in written {
            let children = children.iter().map(|slug| slug.to_lowercase());
            subteams.0.entry(parent.to_lowercase()).or_default().extend(children);
        }
        let contains_itself = |slug: &&str| subteams.inside(slug).contains(slug);
        let in_a_circle = subteams.parents().find(contains_itself).map(str::to_owned);
        in_a_circle.map_or(Ok(subteams), |slug| Err(format!("team {slug} would be inside itself")))
    }
}

impl Subteams {
    /// Each parent, with the teams directly inside it.
    pub(crate) fn entries(&self) -> impl Iterator<Item = (&String, &BTreeSet<String>)> {
        self.0.iter()
    }

    /// Both names are in lower case. It changes nothing if a team would then be inside itself.
    pub(super) fn rename(&mut self, old: &str, new: &str) {
        let named = |slug: &String| if slug == old { new.to_owned() } else { slug.clone() };
        let mut renamed = BTreeMap::<_, Vec<_>>::new();
        for (parent, children) in &self.0 {
            renamed.entry(named(parent)).or_default().extend(children.iter().map(named));
        }
        if let Ok(renamed) = renamed.try_into() {
            *self = renamed;
        }
    }

    pub(crate) fn parents(&self) -> impl Iterator<Item = &str> {
        self.0.keys().map(String::as_str)
    }

    /// The teams inside this one, at any depth.
    pub(crate) fn inside(&self, slug: &str) -> BTreeSet<&str> {
        let children = |slug: &str| self.0.get(slug).into_iter().flatten().map(String::as_str);
        let (mut found, mut unvisited) = (BTreeSet::new(), Vec::from_iter(children(slug)));
        while let Some(slug) = unvisited.pop() {
            if found.insert(slug) {
                unvisited.extend(children(slug));
            }
        }
        found
    }
}
