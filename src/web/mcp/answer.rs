//! Cuts a report down to what an assistant needs. Its fields keep the API's names.

use serde_json::{Value, json};

use super::tools::Tool;
use crate::model::Query;

/// What only a chart needs, and what the answer gives in a shorter way.
const OMITTED: [&str; 6] = ["series", "series_counts", "periods", "dimensions", "filter", "data"];
/// What a reader must know of the data, where it is so.
const CAVEATS: [&str; 6] = [
    "generated",
    "incomplete",
    "fresh_at",
    "repositories_behind",
    "excluded",
    "individuals_hidden",
];
/// Entries of a list inside a row. The rows themselves go by `limit`.
const MOST_IN_A_ROW: usize = 10;

/// The first name in the question that matches nothing, with its parameter.
pub(super) fn unmatched<'a>(report: &'a Value, asked: &Query) -> Option<(&'a str, &'a str)> {
    report["data"]["unmatched"].as_array()?.iter().find_map(|unmatched| {
        let (parameter, value) = (unmatched["parameter"].as_str()?, unmatched["value"].as_str()?);
        asked.pairs().iter().any(|(_, given)| given == value).then_some((parameter, value))
    })
}

pub(super) fn shortened(tool: &Tool, mut report: Value, origin: &str, page: &str) -> Value {
    let (counts, pointer) = tool.sample;
    let first_metric = report["metrics"][0]["name"].as_str().unwrap_or_default();
    let size = sum(&report, &pointer.replace("{first metric}", first_metric));
    let (filter, data) = (report["filter"].take(), report["data"].take());
    let caveats = CAVEATS.map(|name| (name, &data[name]));
    let caveats = caveats.into_iter().filter(|(_, value)| **value != false && **value != 0);
    report["about_the_data"] = Value::from_iter(caveats.map(|(name, value)| (name, value.clone())));
    report["window"] = Value::from_iter(
        ["from", "to", "against", "clock"].map(|name| (name, filter[name].clone())),
    );
    report["sample"] = json!({"size": size, "counts": counts});
    report["link"] = json!(page);
    prune(&mut report, tool.omits, origin, 0);
    report
}

/// Adds up the numbers that a pointer leads to. Anything else that is there counts as one.
fn sum(value: &Value, pointer: &str) -> i64 {
    let Some((list, rest)) = pointer.split_once("/*") else {
        return value.pointer(pointer).map_or(0, |found| found.as_i64().unwrap_or(1));
    };
    let entries = value.pointer(list).and_then(Value::as_array).into_iter().flatten();
    entries.map(|entry| sum(entry, rest)).sum()
}

fn prune(value: &mut Value, omits: &[&str], origin: &str, depth: usize) {
    match value {
        Value::Object(fields) => {
            fields.retain(|name, value| {
                // An empty list of rows is an answer. Inside a row it says nothing.
                let is_empty = value.is_null() || (depth > 0 && *value == json!([]));
                !is_empty && !OMITTED.contains(&&**name) && !omits.contains(&&**name)
            });
            let mut more = Vec::new();
            for (name, value) in &mut *fields {
                match value {
                    Value::String(path) if name == "link" => path.insert_str(0, origin),
                    Value::Array(entries) if depth > 0 && entries.len() > MOST_IN_A_ROW => {
                        more.push((format!("more_{name}"), json!(entries.len() - MOST_IN_A_ROW)));
                        entries.truncate(MOST_IN_A_ROW);
                    }
                    _ => {}
                }
                prune(value, omits, origin, depth + 1);
            }
            fields.extend(more);
        }
        Value::Array(entries) => {
            entries.iter_mut().for_each(|entry| prune(entry, omits, origin, depth))
        }
        _ => {}
    }
}
