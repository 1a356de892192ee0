//! Which frozen links `hide_individuals` hides. A frozen link is the same for every reader and may
//! be older than that setting, so it is judged by what it holds and as nobody's own.

use std::collections::BTreeSet;

use serde_json::Value;

use crate::model::dimensions::{self, BASE, TEAM, Values};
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
        for (parameter, value) in pairs.chain([("chart".into(), name.into())]) {
            let is_hidden =
                match (&*parameter, dimensions::named(parameter.trim_start_matches("not_"))) {
                    ("chart", _) => OF_PEOPLE.contains(&&*value),
                    ("group" | "split", _) => dimensions::named(&value)
                        .is_ok_and(|group| matches!(group.values, Values::People | Values::Owners)),
                    (_, Ok(dimension)) => view.hides_during(then, dimension, &value),
                    (_, Err(_)) => false,
                };
            if is_hidden {
                return true;
            }
        }
        // Any chart's names are tried as teams, and as branches, which also finds plain logins.
        groups.iter().filter(|name| view.reader().repo_named(name).is_err()).any(|name| {
            let is_team = view.reader().teams().contains_key(*name);
            (is_team && view.hides_during(then, &TEAM, name))
                || view.hides_during(then, &BASE, name)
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
