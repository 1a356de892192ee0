//! Who changed which section when, and undoing that.

use askama::Template;
use axum::response::{IntoResponse, Response};
use chrono::{TimeDelta, Utc};
use serde_json::Value;

use super::catalog::{self, PAGES};
use super::edit::{Dating, Edit, Refusal, SECRETS, version_of};
use super::page::{Applying, Frame};
use crate::model::BadParam;
use crate::store::settings::{self, Change};
use crate::web::confirmation::{Confirmed, Done};
use crate::web::fields::Fields;
use crate::web::pages::{Layout, render};
use crate::web::request_context::RequestContext;
use crate::web::{Error, NO_STORE};
use crate::words;

const ON_A_PAGE: usize = 30;
const MOST_DIFFERENCES: usize = 6;

#[derive(Template)]
#[template(path = "settings/history.html")]
struct HistoryPage {
    layout: Layout,
    frame: Frame,
    /// Each with whether its section is still as it left it.
    changes: Vec<(Change, bool)>,
    older: Option<i64>,
}

fn title(change: &Change) -> &str {
    catalog::section(&change.section).map_or(&change.section, |section| section.title)
}

/// It applied a present value from the beginning, and changed nothing else.
fn is_correction(change: &Change) -> bool {
    change.before == change.after && change.past_before.is_some()
}

/// Undoing a correction drops the dates of later changes, and those in the file leave no record.
fn is_recent(change: &Change) -> bool {
    Utc::now() - change.at < TimeDelta::hours(1)
}

/// What it took out and what it put in, in a few lines.
fn differences(change: &Change) -> Vec<String> {
    let Some(section) = catalog::section(&change.section).filter(|section| section.key != SECRETS)
    else {
        return change
            .after
            .iter()
            .filter_map(Value::as_array)
            .flatten()
            .filter_map(Value::as_str)
            .map(|name| format!("Changed {name}"))
            .collect();
    };
    if is_correction(change) {
        return vec!["Applied a present value from the beginning".to_owned()];
    }
    let default =
        crate::settings::Settings::default().sections().remove(section.key).unwrap_or_default();
    let lines = |value: &Option<Value>| {
        let said = |entry: &Value| {
            let fields = section
                .fields
                .iter()
                .map(|field| (field.label, field.texts(entry).join(", ").replace('\n', ", ")));
            let parts = Vec::from_iter(
                fields
                    .filter(|field| !field.1.is_empty())
                    .map(|(label, text)| format!("{label}: {text}")),
            );
            if section.noun().is_some() { vec![parts.join(" · ")] } else { parts }
        };
        Vec::from_iter(section.entries(value.as_ref().unwrap_or(&default)).iter().flat_map(said))
    };
    let (before, after) = (lines(&change.before), lines(&change.after));
    let removed =
        before.iter().filter(|line| !after.contains(line)).map(|line| format!("− {line}"));
    let added = after.iter().filter(|line| !before.contains(line)).map(|line| format!("+ {line}"));
    removed.chain(added).take(MOST_DIFFERENCES).map(|line| words::clip(&line, 300)).collect()
}

pub(super) async fn page(mut request: RequestContext) -> Result<Response, Error> {
    let from = request.params.one("start")?.unwrap_or(i64::MAX);
    request.params.finish()?;
    let db = request.app.db.primary();
    let (layers, mut changes) = (
        settings::layers(db).await?,
        settings::changes(db, None, from, ON_A_PAGE as i64 + 1).await?,
    );
    let older = changes.get(ON_A_PAGE).map(|change| change.id);
    changes.truncate(ON_A_PAGE);
    let is_current = |change: &Change| {
        change.section != SECRETS
            && layers.stored.get(&change.section) == change.after.as_ref()
            && if is_correction(change) {
                is_recent(change)
            } else {
                !layers.file.contains_key(&change.section)
            }
    };
    let changes = changes
        .into_iter()
        .map(|change| (is_current(&change), change))
        .map(|(is, change)| (change, is))
        .collect();
    let page = HistoryPage {
        layout: Layout::of_viewer(&request, "History"),
        frame: Frame::read(&request, "history", &layers).await?,
        changes,
        older,
    };
    Ok((NO_STORE, render(&page)?).into_response())
}

/// Refused if the section has been changed again since.
pub(super) async fn undo(request: RequestContext, fields: Fields) -> Result<Confirmed, Error> {
    let id =
        fields.get("change").parse().map_err(|_| BadParam::new("change", "expected a number"))?;
    let change = settings::changes(request.app.db.primary(), None, id, 1)
        .await?
        .pop()
        .filter(|change| change.id == id && change.section != SECRETS);
    let change = change.ok_or_else(|| Error::not_found("There is no such change to undo"))?;
    let version = version_of(change.after.as_ref());
    let mut edit = Edit::new(&change.section, Some(&version));
    let layers = settings::layers(request.app.db.primary()).await?;
    if let Some(earlier) = change.past_before.as_deref() {
        edit.dating = Dating::Back(earlier);
        let renames = layers.merged().map_err(anyhow::Error::from)?.past.renamed_teams.into_iter();
        let since = renames.filter(|(old, _)| {
            change.section == "teams" && !earlier.renamed_teams.contains_key(old)
        });
        edit.renames = since.map(|(old, new)| (new, old)).collect();
    }
    if !is_correction(&change) {
        edit.save(&request, |_| Ok(change.before.clone())).await??;
    } else if is_recent(&change) && layers.stored.get(&change.section) == change.after.as_ref() {
        edit.save_past(&request).await?;
    } else {
        return Err(Refusal::conflict("This correction can no longer be undone").into());
    }
    let page = catalog::page_of(&change.section).unwrap_or(&PAGES[0]);
    Ok(Done::Undone.then(&format!("/settings/{}#{}", page.slug, change.section)))
}
