//! The settings in the browser, for admins and for the leads of teams.

mod catalog;
mod change;
mod edit;
mod file;
mod form;
mod history;
mod page;
mod past;
mod reach;
mod tokens;

use axum::http::header;
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use serde_json::{Value, json};

pub(super) use self::edit::{Edit, version};
use super::access::local_path;
use super::fields::Fields;
use super::request_context::RequestContext;
use super::{Error, NO_STORE};
use crate::model::dimensions::USUAL_WORK;
use crate::settings::WorkRule;
use crate::store;
use crate::web::access::{Routes, Who};
use crate::web::confirmation::{Confirmed, Done};

pub(super) fn routes() -> Routes {
    Routes::new()
        .route(Who::Admins, "/settings", get(page::first))
        .route(Who::Admins, "/settings.toml", get(download))
        .route(Who::Admins, "/settings/history", get(history::page).post(history::undo))
        .route(Who::Admins, "/settings/file", post(file::stop_using))
        .route(Who::Admins, "/settings/tokens", get(tokens::page).post(tokens::change))
        .route(Who::Admins, "/settings/suggestion", post(take_suggestion))
        .route(Who::Readers, "/settings/team", get(page::of_team).post(change::of_team))
        .route(Who::Admins, "/settings/{page}", get(page::show).post(change::take))
}

async fn download(request: RequestContext) -> Result<Response, Error> {
    request.params.finish()?;
    let settings = store::settings::layers(request.app.db.primary())
        .await?
        .merged()
        .map_err(anyhow::Error::from)?;
    let headers = [
        (header::CONTENT_TYPE, "application/toml; charset=utf-8"),
        (header::CONTENT_DISPOSITION, "attachment; filename=\"turnaround.toml\""),
    ];
    Ok((NO_STORE, headers, settings.to_toml()?).into_response())
}

/// Adds each `value` to a section, as a button on a dashboard suggested. Twice is the same as once.
async fn take_suggestion(request: RequestContext, fields: Fields) -> Result<Confirmed, Error> {
    let (section, list) = match fields.get("action") {
        "bot" => ("bots", ""),
        "person" => ("not_bots", ""),
        "approval" => ("approval_patterns", ""),
        "project" => ("projects", ""),
        kind if USUAL_WORK.contains(&kind) => ("work", ""),
        "regular" => ("passers_by", "/exempt"),
        _ => return Err(fields.unknown_action()),
    };
    fields.required("value", 200)?;
    let add = |mut current: Value| {
        for value in fields.all("value") {
            let entry = match (section, fields.get("sign")) {
                ("work", sign) => {
                    let (kind, value) = (fields.get("action").to_owned(), vec![value.to_owned()]);
                    let (labels, title_prefixes) =
                        if sign == "label" { (value, Vec::new()) } else { (Vec::new(), value) };
                    json!(WorkRule { kind, labels, title_prefixes, ..WorkRule::default() })
                }
                _ => json!(value),
            };
            match current.pointer_mut(list) {
                Some(Value::Array(values)) if !values.contains(&entry) => values.push(entry),
                Some(Value::Object(roles)) => {
                    drop(roles.insert(value.to_owned(), json!(fields.get("role"))))
                }
                _ => {}
            }
        }
        Ok(Some(current))
    };
    let saved = Edit::new(section, None).save(&request, add).await??;
    let back = local_path(Some(fields.get("back").to_owned()));
    let next = if saved.is_applied { &back } else { "/settings/history" };
    Ok(Done::SettingChanged.then(next).undone_by(saved.change))
}
