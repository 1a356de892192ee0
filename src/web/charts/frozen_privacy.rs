//! Which frozen links `hide_individuals` hides. A frozen link is the same for every reader and may
//! be older than that setting, so it is judged by what it holds and as nobody's own.

use std::collections::BTreeSet;

use serde_json::Value;

use crate::charts::catalog;
use crate::model::dimensions::{self, Values};
use crate::model::{Filter, Range, Time, Window};
use crate::reports::View;
use crate::store::state;
use crate::web::Error;
use crate::web::request_context::RequestContext;

/// These are about people even where no stored account has the logins in them any more.
const OF_PEOPLE: [&str; 4] = ["reviewer-load", "reviewer-heat-map", "who-reviews-whom", "queue"];

/// It has no view where nothing is hidden.
pub(super) struct Privacy(Option<View>);

impl Privacy {
    pub(super) async fn of(request: &RequestContext) -> Result<Self, Error> {
        let (db, visibility) = (&request.app.db, &request.viewer.visibility);
        if !state::settings(db.primary()).await?.hide_individuals {
            return Ok(Self(None));
        }
        let filter = Filter { range: Some(Range::Year), ..Filter::default() };
        Ok(Self(Some(View::open(&request.app.snapshots, visibility, &filter).await?)))
    }

    /// A board's query has a `chart` for each of its charts, and all their filters. `groups` are
    /// the texts in it that may be the names of groups.
    pub(super) fn hides(
        &self,
        (name, query, frozen_at): (&str, &str, Time),
        groups: BTreeSet<&str>,
    ) -> bool {
        let Some(view) = &self.0 else { return false };
        let then = Window { start: frozen_at, end: frozen_at };
        let pairs = url::form_urlencoded::parse(query.trim_start_matches('?').as_bytes());
        let (mut grouped_by, mut split_by) = (Vec::new(), Vec::new());
        for (parameter, value) in [("chart".into(), name.into())].into_iter().chain(pairs) {
            match (&*parameter, dimensions::named(parameter.trim_start_matches("not_"))) {
                ("chart", _) if OF_PEOPLE.contains(&&*value) => return true,
                ("chart", _) => grouped_by.extend(catalog::grouped_by(&value)),
                ("group", _) => {
                    grouped_by.pop();
                    grouped_by.extend(dimensions::named(&value));
                }
                ("split", _) => split_by.extend(dimensions::named(&value)),
                (_, Ok(dimension)) if view.hides_during(then, dimension, &value) => return true,
                _ => {}
            }
        }
        grouped_by.iter().chain(&split_by).any(|dimension| {
            let hides = |name: &&str| view.hides_during(then, dimension, name);
            match dimension.values {
                Values::People | Values::Owners => true,
                Values::Teams => groups
                    .iter()
                    .any(|name| view.reader().teams().contains_key(*name) && hides(name)),
                // A board may name a repository too, whose owner would pass for a branch's.
                _ => {
                    groups.iter().any(|name| view.reader().repo_named(name).is_err() && hides(name))
                }
            }
        })
    }
}

/// The names of the rows and columns of a frozen chart, or of all the charts of a frozen board.
pub(super) fn groups_in(chart: &Value) -> BTreeSet<&str> {
    match chart {
        Value::Array(values) => values.iter().flat_map(groups_in).collect(),
        Value::Object(fields) if fields.contains_key("rows") => {
            let names = |list: &str, field: &'static str| {
                fields[list]
                    .as_array()
                    .into_iter()
                    .flatten()
                    .filter_map(move |entry| entry[field].as_str())
            };
            names("rows", "key").chain(names("columns", "name")).collect()
        }
        Value::Object(fields) => fields.values().flat_map(groups_in).collect(),
        _ => BTreeSet::new(),
    }
}
