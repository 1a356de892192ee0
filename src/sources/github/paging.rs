//! Follows the connections inside nodes to their ends, many in one request.

use serde_json::{Value, json};

use super::reply::DAMAGED;
use super::{Error, GraphqlClient, queries};
use crate::sources::graphql::{self, Connection};

const PAGED: [&str; 9] = [
    "timelineItems",
    "reviews",
    "reviewThreads",
    "comments",
    "members",
    "files",
    "contexts",
    "checkSuites",
    "checkRuns",
];
const MOST_AT_ONCE: usize = 10;

/// A connection that has more pages.
struct Unfinished {
    /// The index of its top node, and the JSON pointer from there to the node that holds it.
    root: usize,
    holder: String,
    type_name: String,
    field: &'static str,
    id: String,
    after: String,
}

/// Extends `nodes` in place. One whose pages cannot all be had is marked as damaged.
pub(super) async fn complete(
    client: &GraphqlClient,
    owner: &str,
    nodes: &mut [Value],
) -> Result<(), Error> {
    let (mut at_once, mut inner) = (MOST_AT_ONCE, 100);
    loop {
        let mut open = Vec::new();
        for (root, node) in nodes.iter().enumerate().filter(|(_, node)| node[DAMAGED] != true) {
            find_unfinished(node, root, String::new(), &mut open);
        }
        open.truncate(at_once);
        if open.is_empty() {
            return Ok(());
        }
        let mut variables = json!({ "inner": inner });
        for (index, list) in open.iter().enumerate() {
            variables[format!("id{index}")] = list.id.as_str().into();
            variables[format!("after{index}")] = list.after.as_str().into();
        }
        let asked = Vec::from_iter(open.iter().map(|list| {
            let number = graphql::int(&nodes[list.root], "number").unwrap_or_default();
            (list.type_name.as_str(), list.field, number)
        }));
        let can_shrink = open.len() > 1 || inner > 25;
        let mut data = match client.attempt(owner, &queries::more(&asked), &variables).await? {
            Ok(reply) => reply.data,
            Err(_) if can_shrink => {
                (at_once, inner) = (open.len().div_ceil(2), (inner / 2).max(25));
                continue;
            }
            Err(_) => json!({}),
        };
        for (index, list) in open.iter().enumerate() {
            let holder = data.get_mut(format!("m{index}")).map(Value::take).unwrap_or_default();
            if append(&mut nodes[list.root], list, holder).is_none() {
                nodes[list.root][DAMAGED] = true.into();
            }
        }
    }
}

fn find_unfinished(node: &Value, root: usize, holder: String, found: &mut Vec<Unfinished>) {
    // Checks hang from commits, whose own list is not paged.
    for field in ["commits", "lastCommit"] {
        for (index, entry) in node[field]["nodes"].as_array().into_iter().flatten().enumerate() {
            let (commit, at) = (&entry["commit"], format!("{holder}/{field}/nodes/{index}/commit"));
            let rollup = format!("{at}/statusCheckRollup");
            find_unfinished(&commit["statusCheckRollup"], root, rollup, found);
            find_unfinished(commit, root, at, found);
        }
    }
    let (Some(type_name), Some(id)) = (node["__typename"].as_str(), node["id"].as_str()) else {
        return;
    };
    for field in PAGED {
        let Some(list) = Connection::of(&node[field]) else { continue };
        if let Some(after) = list.next {
            let (holder, type_name) = (holder.clone(), type_name.to_owned());
            found.push(Unfinished {
                root,
                holder,
                type_name,
                field,
                id: id.into(),
                after: after.into(),
            });
        }
        for (index, child) in
            list.nodes.iter().enumerate().filter(|(_, child)| child["id"].is_string())
        {
            find_unfinished(child, root, format!("{holder}/{field}/nodes/{index}"), found);
        }
    }
}

/// `None` unless the page is sound and leads on.
fn append(root: &mut Value, list: &Unfinished, mut holder: Value) -> Option<()> {
    let is_sound = holder[DAMAGED] != true;
    let page = holder.get_mut(list.field)?;
    let info = page.get_mut("pageInfo")?.take();
    let is_stuck = info["hasNextPage"] == true && info["endCursor"] == list.after.as_str();
    let stored = root.pointer_mut(&list.holder)?.get_mut(list.field)?;
    stored.get_mut("nodes")?.as_array_mut()?.append(page.get_mut("nodes")?.as_array_mut()?);
    stored["pageInfo"] = info;
    (is_sound && !is_stuck).then_some(())
}
