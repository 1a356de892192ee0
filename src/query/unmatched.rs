//! Names in a filter that match nothing the viewer may see, and what may have been meant.

use serde::Serialize;
use utoipa::ToSchema;

use super::matcher::Matcher;
use super::{Reader, Result};
use crate::model::ActorId;
use crate::model::dimensions::{self, Dimension, MERGER, Source, UNKNOWN, Values};
use crate::snapshot::RepoFacts;

/// Each costs a look through the values, and more would not be read.
const MOST_CHECKED: usize = 50;
/// For one parameter. Each pull request may have a head branch of its own, and comparing is slow.
const MOST_COMPARED: usize = 5000;
const LEAST_LIKENESS: f64 = 0.6;

/// A name that matches nothing that is stored.
#[derive(Debug, Clone, Serialize, ToSchema)]
pub(crate) struct Unmatched {
    /// The parameter that has it. For `team`, it is a member of that team in the settings.
    pub parameter: &'static str,
    /// The name as it was given.
    pub value: String,
    /// The stored name that is most like it, if one is.
    pub suggestion: Option<String>,
    /// It was given with `not_` in front of the parameter.
    pub is_left_out: bool,
}

impl Unmatched {
    fn all<'a>(
        parameter: &'static str,
        missing: Vec<&String>,
        known: impl Iterator<Item = &'a str>,
    ) -> Vec<Self> {
        let (mut distinct, most) =
            (rustc_hash::FxHashSet::default(), MOST_COMPARED.checked_div(missing.len()));
        let known = known.filter(|name| distinct.insert(*name)).take(most.unwrap_or(0));
        let known = Vec::from_iter(known.map(str::to_owned));
        let one = |value: &String| Self {
            parameter,
            suggestion: Self::nearest(value, &known),
            value: value.clone(),
            is_left_out: false,
        };
        missing.into_iter().map(one).collect()
    }

    /// Whether the name is of something that each repository has its own of.
    pub(crate) fn belongs_to_repos(&self) -> bool {
        dimensions::named(self.parameter).is_ok_and(is_in_facts)
    }

    /// The known name that is most like this one, if one is.
    pub(crate) fn nearest(value: &str, known: &[String]) -> Option<String> {
        let value = value.to_lowercase();
        let length = value.chars().count();
        let likeness = |name: &String| {
            let own = name.chars().count();
            let share = |edits: usize| 1.0 - edits as f64 / length.max(own).max(1) as f64;
            // It takes at least as many edits as the lengths differ by.
            let may_be_alike = share(length.abs_diff(own)) >= LEAST_LIKENESS;
            if may_be_alike {
                share(strsim::osa_distance(&value, &name.to_lowercase()))
            } else {
                0.0
            }
        };
        let alike = known
            .iter()
            .map(|name| (likeness(name), name))
            .filter(|(share, _)| *share >= LEAST_LIKENESS);
        alike.max_by(|a, b| a.0.total_cmp(&b.0).then(b.1.cmp(a.1))).map(|(_, name)| name.clone())
    }
}

/// Whether only a repository's facts tell which values the dimension has.
pub(super) fn is_in_facts(dimension: &Dimension) -> bool {
    !matches!(
        dimension.values,
        Values::People | Values::Teams | Values::Repositories | Values::Fixed(_)
    )
}

impl Reader {
    pub(crate) fn unmatched_in_filter(&self) -> Result<Vec<Unmatched>> {
        let is_picked = |slug: &str| {
            self.filter.team.iter().any(|team| team.to_lowercase() == slug.to_lowercase())
        };
        let teams = self.rules.settings.teams.iter().filter(|(slug, _)| is_picked(slug));
        let dated =
            self.rules.settings.memberships.iter().filter(|membership| is_picked(&membership.team));
        let members =
            teams.flat_map(|(_, logins)| logins).chain(dated.map(|membership| &membership.person));
        let mut unmatched =
            self.unknown_people("team", &Vec::from_iter(members.take(MOST_CHECKED).cloned()));
        for criterion in self.filter.criteria() {
            let values = &criterion.values[..criterion.values.len().min(MOST_CHECKED)];
            let found = self.all_unmatched(criterion.dimension, values)?.into_iter();
            unmatched
                .extend(found.map(|one| Unmatched { is_left_out: !criterion.is_wanted, ..one }));
        }
        Ok(unmatched)
    }

    /// It does not look up repositories and teams, since a filter refuses unknown ones.
    pub(crate) fn all_unmatched(
        &self,
        dimension: &'static Dimension,
        values: &[String],
    ) -> Result<Vec<Unmatched>> {
        let stored = match (dimension.values, dimension.source) {
            (Values::People, _) => {
                let names = values.iter().filter(|name| *dimension != MERGER || *name != UNKNOWN);
                return Ok(self.unknown_people(dimension.name, &Vec::from_iter(names.cloned())));
            }
            (Values::Milestones, _) => return Ok(self.unknown_milestones(dimension.name, values)),
            (Values::Fixed(_), _) | (_, Source::Derived(_)) => return Ok(Vec::new()),
            (_, Source::Stored(stored)) => stored,
        };
        let columns =
            || self.loaded().flat_map(|repo| &repo.slices).map(|slice| slice.part.column(stored));
        let known = || columns().flat_map(|column| column.values());
        let mut missing = Vec::new();
        for value in values {
            let matcher = Matcher::new(self, &[], dimension, std::slice::from_ref(value))?;
            missing.extend((!known().any(|known| matcher.matches(known))).then_some(value));
        }
        Ok(Unmatched::all(dimension.name, missing, known().filter_map(|value| value.as_str())))
    }

    pub(crate) fn unknown_people(
        &self,
        parameter: &'static str,
        names: &[String],
    ) -> Vec<Unmatched> {
        let is_known = |holders: &[ActorId]| holders.iter().any(|id| self.knows_of(*id));
        let is_missing = |name: &&String| {
            let login = name.trim_start_matches('@').to_lowercase();
            let is_in_a_team =
                parameter == "person" && self.known_teams.listing(name, self.now).next().is_some();
            !is_in_a_team
                && ![format!("{login}[bot]"), login]
                    .iter()
                    .any(|login| is_known(self.accounts().ever_called(login)))
        };
        let known = self
            .accounts()
            .logins()
            .filter(|(_, holders)| is_known(holders))
            .map(|(login, _)| login);
        Unmatched::all(parameter, names.iter().filter(is_missing).collect(), known)
    }

    fn unknown_milestones(&self, parameter: &'static str, names: &[String]) -> Vec<Unmatched> {
        let milestones = self.loaded().flat_map(|repo| repo.milestones.iter());
        let known = milestones.flat_map(|stored| {
            stored.titles.iter().cloned().chain([format!("#{}", stored.newest.number)])
        });
        let known = Vec::from_iter(known);
        let is_missing =
            |name: &&String| !known.contains(name) && !known.contains(&format!("#{name}"));
        Unmatched::all(
            parameter,
            names.iter().filter(is_missing).collect(),
            known.iter().map(String::as_str),
        )
    }

    fn loaded(&self) -> impl Iterator<Item = &RepoFacts> {
        self.picked().chain(self.others.iter().map(|repo| &**repo))
    }

    /// A viewer of some repositories knows only of the people who acted in those.
    pub(super) fn knows_of(&self, account: ActorId) -> bool {
        self.sees_all() || self.loaded().any(|repo| repo.history().participants.contains(&account))
    }
}
