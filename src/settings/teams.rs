//! Dated membership of teams, and teams inside teams.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::Day;

/// A person's time in a team. It replaces whatever else lists that person in that team.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Written")]
pub struct Membership {
    pub team: String,
    pub person: String,
    pub from: Option<Day>,
    /// The last day in the team.
    pub to: Option<Day>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Written {
    team: String,
    person: String,
    from: Option<Day>,
    to: Option<Day>,
}

impl TryFrom<Written> for Membership {
    type Error = String;

    fn try_from(Written { team, person, from, to }: Written) -> Result<Self, String> {
        if team.trim().is_empty() || person.trim().is_empty() {
            return Err("a membership needs a team and a person".to_owned());
        }
        match from.zip(to).filter(|(from, to)| from.0 > to.0) {
            Some((from, to)) => Err(format!(
                "{person} would leave {team} on {}, before joining on {}",
                to.0, from.0
            )),
            None => Ok(Self { team, person, from, to }),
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
