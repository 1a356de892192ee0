//! GitHub's rate limit: what a query costs by the published formula, and what is left of the hour.

use chrono::{DateTime, TimeDelta, Utc};
use graphql_parser::query::{self as ast, Definition, Selection};
use serde_json::Value;

use super::execute::{Document, Selections, operation_of};

pub const POINTS_AN_HOUR: u32 = 5000;
const MOST_NODES: u64 = 500_000;

#[derive(Default)]
pub struct Meter {
    /// The hour begins with the first request after the last one ended.
    resets_at: Option<DateTime<Utc>>,
    pub used: u32,
    /// When each query was charged, its name, and its points.
    pub charges: Vec<(DateTime<Utc>, String, u32)>,
    pub refusals: usize,
}

impl Meter {
    /// Returns whether the query may run.
    pub fn charge(&mut self, now: DateTime<Utc>, operation: &str, points: u32) -> bool {
        if self.resets_at.take_if(|reset| *reset <= now).is_some() {
            self.used = 0;
        }
        self.resets_at.get_or_insert(now + TimeDelta::hours(1));
        if self.used + points > POINTS_AN_HOUR {
            (self.used, self.refusals) = (POINTS_AN_HOUR, self.refusals + 1);
            return false;
        }
        self.used += points;
        self.charges.push((now, operation.to_owned(), points));
        true
    }

    pub fn headers(&self) -> [(&'static str, String); 5] {
        headers(self.used, self.resets_at.unwrap_or_default().timestamp())
    }
}

pub fn headers(used: u32, reset: i64) -> [(&'static str, String); 5] {
    [
        ("x-ratelimit-limit", POINTS_AN_HOUR.to_string()),
        ("x-ratelimit-remaining", (POINTS_AN_HOUR - used).to_string()),
        ("x-ratelimit-used", used.to_string()),
        ("x-ratelimit-reset", reset.to_string()),
        ("x-ratelimit-resource", "graphql".to_owned()),
    ]
}

/// The requests that each connection would take if every list were full, divided by 100 and
/// rounded. No query costs less than one point.
pub fn cost(document: &Document, variables: &Value) -> u32 {
    let mut count = Count { document, variables, requests: 0, nodes: 0 };
    count.add(operation_of(document), 1);
    assert!(count.nodes <= MOST_NODES, "GitHub refuses a query for {} nodes", count.nodes);
    ((count.requests + 50) / 100).max(1).try_into().unwrap()
}

struct Count<'a> {
    document: &'a Document,
    variables: &'a Value,
    requests: u64,
    nodes: u64,
}

impl Count<'_> {
    fn add(&mut self, selections: &Selections<'static>, parents: u64) {
        for selection in &selections.items {
            match selection {
                Selection::Field(field) => {
                    let mut sizes =
                        field.arguments.iter().filter(|(name, _)| ["first", "last"].contains(name));
                    let size = sizes.next().map(|(_, size)| match size {
                        ast::Value::Variable(name) => self.variables[name].as_u64().unwrap(),
                        size => size.to_string().parse().unwrap(),
                    });
                    // A connection that is only counted has no size, and is charged all the same.
                    let is_counted = field.selection_set.items.iter().any(
                        |inner| matches!(inner, Selection::Field(inner) if inner.name == "totalCount"),
                    );
                    self.requests += if size.is_some() || is_counted { parents } else { 0 };
                    self.nodes += parents * size.unwrap_or(0);
                    self.add(&field.selection_set, parents * size.unwrap_or(1));
                }
                Selection::InlineFragment(fragment) => self.add(&fragment.selection_set, parents),
                Selection::FragmentSpread(spread) => {
                    for definition in &self.document.definitions {
                        if let Definition::Fragment(fragment) = definition
                            && fragment.name == spread.fragment_name
                        {
                            self.add(&fragment.selection_set, parents);
                        }
                    }
                }
            }
        }
    }
}

#[test]
fn the_documented_example_costs_51_points() {
    let query = "query { viewer { repositories(first: 100) { edges { node {
        issues(first: 50) { edges { node { labels(first: 60) { edges { node { id } } } } } } } } } } }";
    assert_eq!(cost(super::execute::parsed(query), &Value::Null), 51);
}
