//! Which frozen links `hide_individuals` hides. A frozen link is the same for every reader and may
//! be older than that setting, so it is judged by what it holds and as nobody's own.

use std::collections::BTreeSet;

use serde_json::Value;

use crate::dimensions::{self, BASE, TEAM, Values};
use crate::model::{Filter, Range, Time};
use crate::reports::View;
use crate::store::read::Window;
use crate::store::state;
use crate::web::Error;
use crate::web::request_context::RequestContext;

const OF_PEOPLE: [&str; 4] = ["reviewer-load", "reviewer-heat-map", "who-reviews-whom", "queue"];
const OF_GROUPS: [&str; 3] = ["compare", "by-team", "by-base"];

/// It has no view where nothing is hidden.
pub struct Privacy(Option<View>);

impl Privacy {
    pub async fn of(request: &RequestContext) -> Result<Self, Error> {
        let (db, visibility) = (&request.app.db, &request.viewer.visibility);
        if !state::settings(db.primary()).await?.hide_individuals {
            return Ok(Self(None));
        }
        let filter = Filter { range: Some(Range::Year), ..Filter::default() };
        Ok(Self(Some(View::open(db, visibility, &filter).await?)))
    }

    /// A board's query has a `chart` for each of its charts, and all their filters. `groups` are
    /// the texts in it that may be the names of groups.
    pub async fn hides(
        &mut self,
        (name, query, frozen_at): (&str, &str, Time),
        groups: BTreeSet<&str>,
    ) -> Result<bool, Error> {
        let Some(view) = &mut self.0 else { return Ok(false) };
        let then = Window { start: frozen_at, end: frozen_at };
        let pairs = url::form_urlencoded::parse(query.trim_start_matches('?').as_bytes());
        let mut has_groups = false;
        for (parameter, value) in pairs.chain([("chart".into(), name.into())]) {
            let is_hidden =
                match (&*parameter, dimensions::named(parameter.trim_start_matches("not_"))) {
                    ("chart", _) => OF_PEOPLE.contains(&&*value),
                    ("group", _) => dimensions::named(&value)
                        .is_ok_and(|group| matches!(group.values, Values::People | Values::Owners)),
                    (_, Ok(dimension)) => {
                        !view.hidden_during(then, dimension, [&*value].into()).await?.is_empty()
                    }
                    (_, Err(_)) => false,
                };
            if is_hidden {
                return Ok(true);
            }
            has_groups |= parameter == "chart" && OF_GROUPS.contains(&&*value);
        }
        let teams = view.reader().teams();
        let teams = groups.iter().copied().filter(|name| teams.contains_key(*name)).collect();
        Ok(has_groups
            && !(view.hidden_during(then, &TEAM, teams).await?.is_empty()
                && view.hidden_during(then, &BASE, groups).await?.is_empty()))
    }
}

/// The names of the rows and columns of a frozen chart, or of all the charts of a frozen board.
pub fn groups_in(chart: &Value) -> BTreeSet<&str> {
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
