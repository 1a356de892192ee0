//! Names in a filter that match nothing the viewer may see, and what may have been meant.

use rustc_hash::FxHashSet;
use serde::Serialize;
use utoipa::ToSchema;

use super::branches::Branches;
use super::columns::Parts;
use super::matcher::Matcher;
use super::sql::Binds;
use super::{Reader, Result};
use crate::dimensions::{Dimension, Index, Value, Values};
use crate::model::Criterion;

/// Each costs a look through the facts, and more would not be read.
const MOST_CHECKED: usize = 50;
/// For one parameter. Each pull request may have a head branch of its own, and comparing is slow.
const MOST_COMPARED: usize = 5000;
const LEAST_LIKENESS: f64 = 0.6;

/// A name that matches nothing that is stored.
#[derive(Debug, Clone, Serialize, ToSchema)]
pub struct Unmatched {
    /// The parameter that has it. For `team`, it is a member of that team in the settings.
    pub parameter: &'static str,
    pub value: String,
    /// The stored name that is most like it, if one is.
    pub suggestion: Option<String>,
    /// It was given with `not_` in front of the parameter.
    pub is_left_out: bool,
}

impl Unmatched {
    fn all(parameter: &'static str, values: Vec<String>, known: &[String]) -> Vec<Self> {
        let known = &known[..known.len().min(MOST_COMPARED / values.len().max(1))];
        let one = |value: String| Self {
            parameter,
            suggestion: Self::nearest(&value, known),
            value,
            is_left_out: false,
        };
        values.into_iter().map(one).collect()
    }

    /// The known name that is most like this one, if one is.
    pub(crate) fn nearest(value: &str, known: &[String]) -> Option<String> {
        let value = value.to_lowercase();
        let likeness = |name: &String| {
            let longest = value.chars().count().max(name.chars().count()).max(1);
            1.0 - strsim::osa_distance(&value, &name.to_lowercase()) as f64 / longest as f64
        };
        let alike =
            known.iter().map(|name| (likeness(name), name)).filter(|it| it.0 >= LEAST_LIKENESS);
        alike.max_by(|a, b| a.0.total_cmp(&b.0).then(b.1.cmp(a.1))).map(|(_, name)| name.clone())
    }
}

/// A search through a dimension's values for those that a filter names.
struct Search {
    dimension: &'static Dimension,
    missing: Vec<(String, Matcher)>,
    /// It saves testing each value against each of those.
    any_missing: Matcher,
    /// Values to suggest.
    known: FxHashSet<String>,
}

impl Search {
    fn new(dimension: &'static Dimension, values: &[String]) -> Result<Self> {
        let alone = |value: &String| {
            Ok((value.clone(), Matcher::of_texts(dimension, std::slice::from_ref(value))?))
        };
        Ok(Self {
            dimension,
            missing: values.iter().map(alone).collect::<Result<_>>()?,
            any_missing: Matcher::of_texts(dimension, values)?,
            known: FxHashSet::default(),
        })
    }

    fn may_gain_from(&self, index: &Index) -> bool {
        self.missing.iter().any(|(value, _)| {
            self.known.len() < MOST_COMPARED
                || self.dimension.values != Values::Branches
                || index.may_have(Branches::sure_part(value))
        })
    }

    fn look_at(&mut self, value: &Value<'_>) {
        let Some(name) = value.as_str().filter(|_| !self.missing.is_empty()) else { return };
        if self.any_missing.matches_text(name) {
            self.missing.retain(|(_, matcher)| !matcher.matches_text(name));
            let values = Vec::from_iter(self.missing.iter().map(|(value, _)| value.clone()));
            if let Ok(narrower) = Matcher::of_texts(self.dimension, &values) {
                self.any_missing = narrower;
            }
        }
        if self.known.len() < MOST_COMPARED && !self.known.contains(name) {
            self.known.insert(name.to_owned());
        }
    }
}

impl Reader {
    pub(crate) async fn unmatched_in_filter(&mut self) -> Result<Vec<Unmatched>> {
        let filter = self.filter.clone();
        let is_picked =
            |slug: &str| filter.team.iter().any(|it| it.to_lowercase() == slug.to_lowercase());
        let teams = self.rules.settings.teams.iter().filter(|(slug, _)| is_picked(slug));
        let dated = self.rules.settings.memberships.iter().filter(|it| is_picked(&it.team));
        let members = teams.flat_map(|(_, logins)| logins).chain(dated.map(|it| &it.person));
        let members = Vec::from_iter(members.cloned());
        let mut unmatched = self.unmatched("team", &members).await?;
        for criterion in Vec::from_iter(filter.criteria()) {
            let Criterion { dimension, values, is_wanted } = criterion;
            if values.len() == 1 && self.has_match(criterion) {
                continue;
            }
            let found =
                self.all_unmatched(dimension, &values[..values.len().min(MOST_CHECKED)]).await?;
            unmatched
                .extend(found.into_iter().map(|it| Unmatched { is_left_out: !is_wanted, ..it }));
        }
        Ok(unmatched)
    }

    /// It does not look up repositories and teams, since a filter refuses unknown ones.
    pub(crate) async fn all_unmatched(
        &mut self,
        dimension: &'static Dimension,
        values: &[String],
    ) -> Result<Vec<Unmatched>> {
        let mut unmatched = Vec::new();
        for values in values.chunks(MOST_CHECKED) {
            unmatched.extend(match dimension.values {
                Values::Fixed(_) | Values::Repositories | Values::Teams => break,
                Values::People | Values::Milestones => {
                    self.unmatched(dimension.name, values).await?
                }
                Values::Text | Values::Branches | Values::Paths | Values::Owners => {
                    self.unmatched_texts(dimension, values).await?
                }
            });
        }
        Ok(unmatched)
    }

    async fn unmatched_texts(
        &mut self,
        dimension: &'static Dimension,
        values: &[String],
    ) -> Result<Vec<Unmatched>> {
        let mut search = Search::new(dimension, values)?;
        let visible = Vec::from_iter(self.visible.keys().copied());
        if self.is_indexed(dimension) {
            for index in self.indexes(dimension, &visible).await? {
                if search.may_gain_from(&index) {
                    index.values().for_each(|value| search.look_at(&value));
                }
            }
        } else {
            self.each_value(dimension, Parts::InRepos(&visible), |_, value, _| {
                search.look_at(value)
            })
            .await?;
        }
        let missing = search.missing.into_iter().map(|(value, _)| value).collect();
        Ok(Unmatched::all(dimension.name, missing, &Vec::from_iter(search.known)))
    }

    /// For people, or for the parameter `milestone`.
    pub(crate) async fn unmatched(
        &mut self,
        parameter: &'static str,
        values: &[String],
    ) -> Result<Vec<Unmatched>> {
        if values.is_empty() {
            return Ok(Vec::new());
        }
        let mut binds = Binds::default();
        let is_it = match parameter {
            "milestone" => "name IN (wanted, '#' || wanted)",
            _ => "name IN (lower(ltrim(wanted, '@')), lower(ltrim(wanted, '@')) || '[bot]')",
        };
        let sql = format!(
            "SELECT wanted FROM unnest({}) AS wanted
             WHERE NOT EXISTS (SELECT FROM ({}) known WHERE {is_it} OFFSET 0)",
            binds.add(&values[..values.len().min(MOST_CHECKED)]),
            self.known_names(parameter, &mut binds),
        );
        let missing = self.all::<(String,)>(sql, binds).await?;
        if missing.is_empty() {
            return Ok(Vec::new());
        }
        let mut binds = Binds::default();
        let names = self.known_names(parameter, &mut binds);
        let sql = format!("SELECT DISTINCT name FROM ({names}) known WHERE name IS NOT NULL");
        let known =
            Vec::from_iter(self.all::<(String,)>(sql, binds).await?.into_iter().map(|r| r.0));
        Ok(Unmatched::all(parameter, missing.into_iter().map(|row| row.0).collect(), &known))
    }

    /// A query for every name that the parameter could have, in all that the viewer may see.
    pub(super) fn known_names(&self, parameter: &str, binds: &mut Binds) -> String {
        let sees_all = self.visible.len() == self.directory.repos.len();
        let visible = match sees_all {
            true => "true".to_owned(),
            false => format!(
                "repo_id = ANY({})",
                binds.add(Vec::from_iter(self.visible.keys().copied()))
            ),
        };
        let names = |name: &str, table: &str| format!("SELECT {name} FROM {table} WHERE {visible}");
        let has_acted = |(table, columns): (&str, &str)| {
            format!("EXISTS (SELECT FROM {table} WHERE {visible} AND held.actor_id IN ({columns}))")
        };
        match parameter {
            "milestone" => names("name", "milestones, unnest(titles || ('#' || number)) AS name"),
            _ if sees_all => "SELECT login AS name FROM actor_logins".to_owned(),
            _ => {
                let parts = [
                    ("pull_facts", "author_id, owner_id"),
                    ("review_facts", "actor_id"),
                    ("request_facts", "actor_id"),
                    ("comment_facts", "actor_id"),
                ];
                let has_acted = parts.map(has_acted).join(" OR ");
                format!("SELECT login AS name FROM actor_logins held WHERE {has_acted}")
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::dimensions::{BASE, Bits, IndexBuilder, Part};
    use crate::model::RepoId;

    #[test]
    fn with_enough_to_suggest_only_repositories_that_may_have_a_missing_branch_are_searched() {
        let holding = |value: Value<'_>| {
            let (repo, mut builder) = (RepoId(1), IndexBuilder::default());
            builder.add(Part { repo, index: 0 }, &value, Bits::from_iter([1]));
            builder.finish(repo)
        };
        let mut search = Search::new(&BASE, &["*/hotfix-?", "unknown"].map(String::from)).unwrap();
        assert!(search.may_gain_from(&holding(Value::text("main"))));
        (0..MOST_COMPARED).for_each(|number| search.look_at(&Value::text(&number.to_string())));
        assert!(!search.may_gain_from(&holding(Value::text("main"))));
        for value in [Value::text("ana/hotfix-2"), Value::Unknown] {
            assert!(search.may_gain_from(&holding(value.clone())));
            search.look_at(&value);
            assert!(!search.may_gain_from(&holding(value)));
        }
    }
}
