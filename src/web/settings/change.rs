//! What is posted from a page of the settings.

use axum::http::StatusCode;
use axum::response::{IntoResponse, Redirect, Response};
use serde_json::{Value, json};

use super::catalog::{Page, TEAM_PAGE};
use super::edit::{Dating, Edit, Refusal, SECRETS};
use super::form::Section;
use super::page::{CORRECT, Open, answer, page_in, secret_name};
use super::reach::Reach;
use crate::messages::deliver;
use crate::model::Query;
use crate::secrets::{SecretChange, Secrets};
use crate::settings::{Destination, Settings};
use crate::store;
use crate::web::Error;
use crate::web::fields::Fields;
use crate::web::request_context::{RequestContext, Segment};

const NOT_THEIRS: &str = "A lead may change only their own team's entries";

/// Takes a `section`, its `version`, an `action` and, but for a new entry, the `entry`'s place.
pub(super) async fn take(
    slug: Segment,
    request: RequestContext,
    fields: Fields,
) -> Result<Response, Error> {
    change(page_in(slug)?, request, fields).await
}

pub(super) async fn of_team(request: RequestContext, fields: Fields) -> Result<Response, Error> {
    change(&TEAM_PAGE, request, fields).await
}

async fn change(
    page: &'static Page,
    request: RequestContext,
    fields: Fields,
) -> Result<Response, Error> {
    let reach = Reach::of(&request).await?;
    let section = page.sections.iter().find(|section| section.key == fields.get("section"));
    let section = section.ok_or_else(|| Error::not_found("This page has no such section"))?;
    let (action, index) = (
        fields.get("action"),
        fields.get("entry").parse::<usize>().ok().or(section.noun().is_none().then_some(0)),
    );
    let corrects_past = action == CORRECT || !fields.get(CORRECT).is_empty();
    let names_another = !fields.get("name").is_empty() && !reach.has_team(fields.get("name"));
    if !reach.is_all() && (action == "reset" || (corrects_past && names_another)) {
        return Err(Error::forbidden(NOT_THEIRS));
    }
    if action == CORRECT && section.is_dated() {
        let mut edit = Edit::new(section.key, None);
        edit.dating = Dating::FromTheBeginning(fields.get("name"));
        return Ok(back_to(page, section, edit.save_past(&request).await?.change));
    }
    if !["save", "remove", "reset"].contains(&action) {
        return Err(fields.unknown_action());
    }
    let is_addition = action == "save" && index.is_none();
    let mut edit = Edit::new(section.key, Some(fields.get("version")).filter(|_| !is_addition));
    if !fields.get(CORRECT).is_empty() {
        edit.dating = Dating::FromTheBeginning(fields.get("name"));
    }
    // The version that was posted vouches that these are the entries that the admin saw.
    let layers = store::settings::layers(request.app.db.primary()).await?;
    let Settings { teams, destinations, .. } = layers.merged().map_err(anyhow::Error::from)?;
    if section.key == "teams" && action == "save" {
        let old = index.and_then(|index| teams.into_keys().nth(index));
        edit.renames.extend(old.map(|old| (old, fields.get("name").to_owned())));
    }
    let entry = (action == "save")
        .then(|| reach.admit(section, section.read(&fields)?))
        .transpose()
        .and_then(|mut entry| {
            if let Some(entry) = entry.as_mut().filter(|_| section.key == "destinations") {
                entry["id"] = json!(Destination::id_for(fields.get("name"), index, &destinations));
            }
            edit.secrets = entry
                .as_ref()
                .map(|entry| secret_changes(section, entry, &fields, &request.app.forges.secrets))
                .transpose()?
                .unwrap_or_default();
            Ok(entry)
        });
    let change = |current: Value| {
        let (mut entries, entry) = (section.entries(&current), entry?);
        if index.and_then(|index| entries.get(index)).is_some_and(|old| !reach.has(section, old)) {
            return Err(Refusal { status: StatusCode::FORBIDDEN, ..Refusal::conflict(NOT_THEIRS) });
        }
        match (entry, index) {
            _ if action == "reset" || section.key == SECRETS => return Ok(None),
            // The form was sent twice.
            (Some(entry), None) if entries.iter().any(|old| section.shows_alike(old, &entry)) => {}
            (Some(entry), None) => entries.push(entry),
            (Some(entry), Some(index)) if index < entries.len() => entries[index] = entry,
            (None, Some(index)) if index < entries.len() => drop(entries.remove(index)),
            _ => return Err(Refusal::conflict("That entry is no longer there")),
        }
        section.value(entries)
    };
    match edit.save(&request, change).await? {
        Ok(saved) => {
            // A secret that is gone cannot be brought back.
            let loses_secret =
                section.key == SECRETS || (section.key == "destinations" && action == "remove");
            Ok(back_to(page, section, saved.change.filter(|_| !loses_secret)))
        }
        Err(refusal) => {
            answer(
                &request,
                page,
                Open { section: section.key.to_owned(), index, refused: Some((fields, refusal)) },
                None,
            )
            .await
        }
    }
}

fn back_to(page: &Page, section: &Section, change: Option<i64>) -> Response {
    let query = Query::default().and("saved", section.key).and_all("change", change);
    Redirect::to(&format!("/settings/{}{query}#{}", page.slug, section.key)).into_response()
}

/// An empty field keeps its secret, unless it is named in `clear`.
fn secret_changes(
    section: &Section,
    entry: &Value,
    fields: &Fields,
    secrets: &Secrets,
) -> Result<Vec<SecretChange>, Refusal> {
    let mut changes = Vec::new();
    for field in section.fields {
        let Some(name) =
            secret_name(field, entry).filter(|name| secrets.in_environment(name).is_none())
        else {
            continue;
        };
        match fields.get(field.name) {
            "" if field.name == "webhook" && secrets.get(&name).is_none() => {
                return Err(Refusal::of_field(field.name, "This kind of destination needs it"));
            }
            "" => changes.extend(
                fields.all("clear").any(|cleared| cleared == field.name).then_some((name, None)),
            ),
            value => {
                deliver::check_secret(&name, value)
                    .map_err(|error| Refusal::of_field(field.name, error))?;
                changes.push((name, Some(value.to_owned())));
            }
        }
    }
    Ok(changes)
}
