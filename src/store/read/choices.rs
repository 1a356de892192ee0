//! Values to offer in the filter bar.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::columns::Parts;
use super::{Reader, Result};
use crate::dimensions::{self, Dimension, Values};
use crate::model::{BadParam, named_enum};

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
        let dimension =
            dimensions::named(field.as_str()).map_err(|it| BadParam::new("field", it))?;
        self.choices_of(dimension, typed, limit).await
    }

    pub(crate) async fn choices_of(
        &mut self,
        dimension: &'static Dimension,
        typed: &str,
        limit: usize,
    ) -> Result<Vec<String>> {
        let unused = |name: &str| (name.to_owned(), 0);
        let values: Vec<(String, usize)> = match dimension.values {
            Values::Fixed(values) => values.iter().map(|(name, _)| unused(name)).collect(),
            Values::Repositories => self.visible.values().map(|repo| unused(&repo.name)).collect(),
            Values::Teams => self.teams().keys().map(|slug| unused(slug)).collect(),
            Values::Milestones => {
                let mut newest = BTreeMap::new();
                for milestone in self.milestones().await? {
                    *newest.entry(milestone.newest.title).or_default() +=
                        milestone.newest.number as usize;
                }
                newest.into_iter().collect()
            }
            Values::Text | Values::Branches | Values::Paths | Values::Owners | Values::People => {
                let groups = self.groups_in(dimension, Parts::Picked, &[]).await?;
                let (sizes, keys) = (groups.sizes(), groups.keys.into_iter());
                keys.zip(sizes)
                    .filter(|it| !it.0.is_unknown)
                    .map(|(key, uses)| (key.name, uses))
                    .collect()
            }
        };
        let typed = typed.to_lowercase();
        let ranked = values.into_iter().filter_map(|(value, uses)| {
            Some((value.to_lowercase().find(&typed)? > 0, Reverse(uses), value))
        });
        let mut ranked = Vec::from_iter(ranked);
        ranked.sort_unstable();
        Ok(ranked.into_iter().take(limit).map(|(.., value)| value).collect())
    }
}
