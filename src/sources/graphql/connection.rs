//! A list of nodes, and whether it is all of them.

use serde_json::Value;

/// A list of exactly this length that says nothing of further pages was cut by GitHub's limit.
const PAGE_LIMITS: [usize; 2] = [100, 250];

pub(crate) struct Connection<'a> {
    /// Null where GitHub failed to produce a node.
    pub nodes: Vec<&'a Value>,
    pub starts_at_first: bool,
    pub reaches_last: bool,
    /// The cursor of the next page, if there is one.
    pub next: Option<&'a str>,
}

impl<'a> Connection<'a> {
    /// Reads `{nodes}`, `{edges}` or a plain array.
    pub(crate) fn of(value: &'a Value) -> Option<Self> {
        let nodes: Vec<&Value> = match value.as_array().or(value["nodes"].as_array()) {
            Some(nodes) => nodes.iter().collect(),
            None => value["edges"].as_array()?.iter().map(|edge| &edge["node"]).collect(),
        };
        let page = &value["pageInfo"];
        let has_next =
            page["hasNextPage"].as_bool().unwrap_or_else(|| {
                match value["filteredCount"].as_u64().or(value["totalCount"].as_u64()) {
                    Some(total) => total > nodes.len() as u64,
                    None => PAGE_LIMITS.contains(&nodes.len()),
                }
            });
        Some(Self {
            nodes,
            starts_at_first: page["hasPreviousPage"] != true,
            reaches_last: !has_next,
            next: page["endCursor"].as_str().filter(|_| has_next),
        })
    }

    pub(crate) fn is_whole(&self) -> bool {
        self.starts_at_first && self.reaches_last && !self.nodes.iter().any(|node| node.is_null())
    }
}
