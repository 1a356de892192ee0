//! Single fields. Whoever wrote the query chose them, so any may be absent.

use anyhow::{Context, Result};
use chrono::Datelike;
use serde_json::Value;

use crate::model::{Account, Association, Time};
use crate::sources::Stamp;

pub(super) fn has(node: &Value, key: &str) -> bool {
    node.get(key).is_some()
}

/// Without NUL, which Postgres cannot store.
pub(crate) fn text(value: &Value) -> Option<String> {
    value.as_str().map(|text| text.replace('\0', ""))
}

pub(crate) fn time(node: &Value, key: &str) -> Result<Option<Time>> {
    let value = &node[key];
    if value.is_null() {
        return Ok(None);
    }
    let parsed = value.as_str().and_then(|text| text.parse::<Time>().ok());
    let at = parsed
        .filter(|at| (1..=9999).contains(&at.year()))
        .with_context(|| format!("`{key}` is {value}, which is not a time"))?;
    // Some versions of `gh` print the year 1 for "never".
    Ok((at.year() > 1).then_some(at))
}

/// For dates that people or their tools set freely, where a wild one must not cost the item.
pub(super) fn lenient_time(node: &Value, key: &str) -> Option<Time> {
    Stamp::parse(node[key].as_str()?).ok().map(|stamp| stamp.0)
}

/// Also as a script that passed the file along may have rewritten it: `7.0` or `"7"`.
pub(crate) fn int(node: &Value, key: &str) -> Option<i32> {
    let number = node[key].as_f64().or_else(|| node[key].as_str()?.trim().parse().ok())?;
    (number.fract() == 0.0 && (0.0..=i32::MAX.into()).contains(&number)).then_some(number as i32)
}

/// `fullDatabaseId` is a string, because it outgrew GraphQL's integers.
pub(super) fn database_id(node: &Value) -> Option<i64> {
    let full = &node["fullDatabaseId"];
    let full = full.as_str().and_then(|text| text.parse().ok()).or(full.as_i64());
    full.or(node["databaseId"].as_i64())
}

/// `None` for a deleted account, or for one that the query did not describe.
pub(crate) fn account(node: &Value) -> Option<Account> {
    let login = text(&node["login"])?;
    let (login, is_app) = match login.strip_prefix("app/") {
        Some(app) => (app, Some(true)),
        None => {
            let typed = node["__typename"].as_str().map(|name| name == "Bot");
            (login.as_str(), typed.or(node["is_bot"].as_bool()))
        }
    };
    let id = database_id(node);
    (!login.is_empty()).then(|| match is_app {
        Some(true) => Account::app(id, login),
        Some(false) => Account::user(id, login),
        None => Account { github_id: id, ..Account::untyped(login) },
    })
}

pub(super) fn association(node: &Value) -> Option<Association> {
    Association::from_github(node["authorAssociation"].as_str()?)
}

/// Who wrote `node`: the ghost if they were deleted, `None` if the query did not ask.
pub(super) fn author(node: &Value) -> Option<Account> {
    let author = node.get("author")?;
    (author.is_null() || has(author, "login"))
        .then(|| account(author).unwrap_or_else(Account::ghost))
}
