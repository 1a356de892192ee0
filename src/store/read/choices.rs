//! Values to offer in the filter bar.

use super::sql::Binds;
use super::{Reader, Result};
use crate::model::named_enum;

named_enum! {
    /// A parameter of the filter that takes names.
    Field {
        Repo = "repo",
        Team = "team",
        Author = "author",
        Reviewer = "reviewer",
        Label = "label",
        Base = "base",
        Milestone = "milestone",
    }
}

impl Reader {
    /// Up to `limit` values that hold `typed`: those that start with it first, then the most used.
    pub async fn choices(
        &mut self,
        field: Field,
        typed: &str,
        limit: usize,
    ) -> Result<Vec<String>> {
        let mut binds = Binds::default();
        let logins = |table, column, binds: &mut Binds| {
            format!(
                "SELECT login, uses FROM actors JOIN (
                     SELECT {column} AS id, count(*) AS uses FROM {} f GROUP BY 1) used USING (id)",
                self.facts(table, binds)
            )
        };
        let values = match field {
            Field::Repo => {
                let names = Vec::from_iter(self.visible.values().map(|repo| repo.name.as_str()));
                format!("SELECT unnest({}), 1", binds.add(names))
            }
            Field::Team => {
                format!(
                    "SELECT unnest({}), 1",
                    binds.add(Vec::from_iter(self.teams().keys().cloned()))
                )
            }
            Field::Author => logins(
                "pull_facts",
                "unnest(ARRAY[author_id, nullif(owner_id, author_id)])",
                &mut binds,
            ),
            Field::Reviewer => logins("review_facts", "actor_id", &mut binds),
            Field::Label => {
                format!("SELECT unnest(labels), 1 FROM {} p", self.facts("pull_facts", &mut binds))
            }
            Field::Base => {
                format!("SELECT base, 1 FROM {} p", self.facts("pull_facts", &mut binds))
            }
            Field::Milestone => {
                format!(
                    "SELECT newest->>'title', number FROM {} m",
                    self.picked_milestones(&mut binds)
                )
            }
        };
        let place = format!("strpos(lower(value), {})", binds.add(typed.to_lowercase()));
        let sql = format!(
            "SELECT value FROM ({values}) found (value, uses) GROUP BY value HAVING {place} > 0
             ORDER BY {place} > 1, sum(uses) DESC, value LIMIT {limit}"
        );
        Ok(self.all::<(String,)>(sql, binds).await?.into_iter().map(|row| row.0).collect())
    }
}
