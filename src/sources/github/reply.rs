//! What one HTTP response amounts to. GitHub reports most trouble under status 200.

use std::time::Duration;

use reqwest::StatusCode;
use reqwest::header::HeaderMap;
use serde_json::Value;

use super::Error;
use crate::model::Time;
use crate::sources::forge::one_line;
use crate::sources::forge::pace::{date, header, requested_wait};

/// Set on every object that holds a field which GitHub failed to produce.
pub(super) const DAMAGED: &str = "$damaged";

/// Stands in place of an item that GitHub says is not there.
pub(super) const GONE: &str = "$gone";

pub(super) struct Reply {
    pub data: Value,
    /// GitHub's clock, which ours may not match.
    pub date: Time,
    /// Types and messages of the errors that came with the data.
    pub problems: Vec<(String, String)>,
    /// The name of each field that the token may not see. It is empty for an entry of a list.
    pub hidden_fields: Vec<String>,
    /// A classic token without `repo`, to which private repositories seem not to exist.
    pub sees_only_public: bool,
    /// SAML single sign-on withheld something.
    pub needs_sso: bool,
    /// Something failed that is no entry of a list, so a whole list may be missing.
    pub lacks_a_list: bool,
}

impl Reply {
    pub(super) fn problem(&self, kind: &str) -> Option<&str> {
        self.problems.iter().find(|(found, _)| found == kind).map(|(_, message)| message.as_str())
    }

    /// How many fields or entries the token may not see.
    pub(super) fn hidden(&self) -> u64 {
        self.hidden_fields.len() as u64
    }
}

pub(super) enum Outcome {
    Data(Reply),
    /// With how long to wait, if GitHub says.
    RateLimited(Option<Duration>),
    Unauthorized,
    Failed(Error),
}

pub(super) fn classify(
    status: StatusCode,
    headers: &HeaderMap,
    body: &[u8],
    token: &str,
) -> Outcome {
    let parsed: Option<Value> = serde_json::from_slice(body).ok();
    let is_json = parsed.as_ref().is_some_and(Value::is_object);
    let mut body = parsed.filter(Value::is_object).unwrap_or_default();
    let errors = body["errors"].as_array().cloned().unwrap_or_default();
    let problems: Vec<(String, String)> =
        (errors.iter().chain(body.get("message").and(Some(&body))))
            .map(|error| {
                let kind = error["type"].as_str().unwrap_or_default().to_owned();
                (kind, one_line(error["message"].as_str().unwrap_or_default(), token))
            })
            .collect();
    let says = |words: &[&str]| {
        problems.iter().any(|(kind, message)| {
            let text = format!("{kind} {message}").to_lowercase();
            words.iter().any(|word| text.contains(word))
        })
    };
    let first = problems.first().map_or_else(|| status.to_string(), |(_, text)| text.clone());
    let wait = requested_wait(headers);
    let needs_sso = headers.contains_key("x-github-sso") || says(&["saml enforcement"]);
    // Beside data, these words may be about one item.
    let is_limited = match body["data"].is_object() {
        true => says(&["rate_limit"]),
        false => says(&["rate_limit", "rate limit", "abuse"]),
    };

    let failure = match status.as_u16() {
        401 => return Outcome::Unauthorized,
        429 => return Outcome::RateLimited(wait),
        200 | 403 if is_limited => return Outcome::RateLimited(wait),
        403 if wait.is_some() => return Outcome::RateLimited(wait),
        200 | 403 if needs_sso && !body["data"].is_object() => Error::NeedsSso,
        403 => Error::Forbidden(first),
        502 | 504 => Error::TimedOut,
        500..=599 => Error::Failing(first),
        200 if !is_json => Error::Failing("its reply is not whole JSON".into()),
        200 if says(&["resource_limits_exceeded", "max_node_limit"]) => Error::TimedOut,
        200 if says(&["insufficient_scopes"]) => Error::MissingScope(first),
        200 if body["data"].is_object() => {
            let mut data = body["data"].take();
            errors.iter().for_each(|error| cut_out(&mut data, error));
            let scopes = header(headers, "x-oauth-scopes");
            let sees_only_public =
                scopes.is_some_and(|all| !all.split(',').any(|s| s.trim() == "repo"));
            let is_in_list = |error: &Value| {
                error["path"].as_array().is_some_and(|path| path.iter().any(Value::is_u64))
            };
            let field_of = |error: &Value| {
                let last = error["path"].as_array().and_then(|path| path.last()?.as_str());
                last.unwrap_or_default().to_owned()
            };
            let hidden = errors.iter().filter(|error| error["type"] == "FORBIDDEN");
            return Outcome::Data(Reply {
                hidden_fields: hidden.map(field_of).collect(),
                lacks_a_list: errors.iter().any(|error| !is_lasting(error) && !is_in_list(error)),
                data,
                date: date(headers),
                problems,
                sees_only_public,
                needs_sso,
            });
        }
        200 if says(&["forbidden"]) => Error::Forbidden(first),
        200 if says(&["timeout", "in time", "timed out"]) => Error::TimedOut,
        200 if says(&["something went wrong", "internal", "unavailable"]) => Error::Failing(first),
        _ => Error::Unexpected(first),
    };
    Outcome::Failed(failure)
}

fn is_lasting(error: &Value) -> bool {
    error["type"] == "FORBIDDEN" || error["type"] == "NOT_FOUND"
}

/// A field that failed reads as null, which elsewhere means "deleted" or "none". So it is
/// removed, and whatever holds it is marked to be read again. What the token may never see is
/// not worth reading again: a hidden team is an unknown one, and a hidden entry of a
/// timeline is a commit, the one kind that needs a permission of its own.
fn cut_out(data: &mut Value, error: &Value) {
    let path = error["path"].as_array().map_or(&[][..], Vec::as_slice);
    let is_lasting = is_lasting(error);
    let mut at = data;
    for step in path {
        if let Some(fields) = at.as_object_mut().filter(|_| !is_lasting) {
            fields.insert(DAMAGED.into(), true.into());
            if let Some(key) = step.as_str().filter(|key| fields.get(*key) == Some(&Value::Null)) {
                fields.remove(key);
            }
        }
        let next = match step {
            Value::String(key) => at.get_mut(key),
            _ => step.as_u64().and_then(|index| at.get_mut(index as usize)),
        };
        let Some(next) = next else { return };
        if is_lasting && next.is_null() && step.is_u64() && path.contains(&"timelineItems".into()) {
            *next = serde_json::json!({ "__typename": "PullRequestCommit" });
            return;
        }
        if error["type"] == "NOT_FOUND" && next.is_null() && path.len() == 2 && *step != path[0] {
            *next = serde_json::json!({ GONE: true });
        }
        at = next;
    }
}
