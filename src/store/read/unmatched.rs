//! Names in a filter that match nothing the viewer may see, and what may have been meant.

use serde::Serialize;
use utoipa::ToSchema;

use super::sql::Binds;
use super::{Reader, Result};

/// Each costs a look through the facts, and more would not be read.
const MOST_CHECKED: usize = 50;
const LEAST_LIKENESS: f64 = 0.6;

/// A name that matches nothing that is stored.
#[derive(Debug, Clone, Serialize, ToSchema)]
pub struct Unmatched {
    /// The parameter that has it. For `team`, it is a member of that team in the settings.
    pub parameter: &'static str,
    pub value: String,
    /// The stored name that is most like it, if one is.
    pub suggestion: Option<String>,
}

impl Reader {
    pub(crate) async fn unmatched_in_filter(&mut self) -> Result<Vec<Unmatched>> {
        let filter = self.filter.clone();
        let is_picked =
            |slug: &str| filter.team.iter().any(|it| it.to_lowercase() == slug.to_lowercase());
        let teams = self.rules.settings.teams.iter().filter(|(slug, _)| is_picked(slug));
        let members = Vec::from_iter(teams.flat_map(|(_, logins)| logins.iter().cloned()));
        let mut unmatched = self.unmatched("team", &members).await?;
        for (parameter, values) in filter.lists().into_iter().skip(2) {
            unmatched.extend(self.unmatched(parameter, values).await?);
        }
        Ok(unmatched)
    }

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
            "label" => "lower(name) = lower(wanted)",
            "base" => "name = wanted",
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
        let unmatched = |(value,): (String,)| Unmatched {
            parameter,
            suggestion: nearest(&value, &known),
            value,
        };
        Ok(missing.into_iter().map(unmatched).collect())
    }

    /// A query for every name that the parameter could have, in all that the viewer may see.
    fn known_names(&self, parameter: &str, binds: &mut Binds) -> String {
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
            "label" => ["pull_facts", "milestone_facts"]
                .map(|table| names("name", &format!("{table}, unnest(labels) AS name")))
                .join(" UNION ALL "),
            "base" => names("base AS name", "pull_facts"),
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

fn nearest(value: &str, known: &[String]) -> Option<String> {
    let value = value.to_lowercase();
    let likeness =
        |name: &String| strsim::normalized_damerau_levenshtein(&value, &name.to_lowercase());
    let alike = known.iter().map(|name| (likeness(name), name)).filter(|it| it.0 >= LEAST_LIKENESS);
    alike.max_by(|a, b| a.0.total_cmp(&b.0).then(b.1.cmp(a.1))).map(|(_, name)| name.clone())
}
