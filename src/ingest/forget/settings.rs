//! Reads a forgotten person's login in the settings as their anonymous one, so that their teams,
//! hours and exclusions go on applying to the same work.

use anyhow::Result;
use serde_json::{Map, Value, json};
use sqlx::PgConnection;

use super::aliases::{ALIAS_PREFIX, Aliases};
use crate::analysis::Rules;
use crate::ingest::forgotten::Forgotten;
use crate::ingest::{Writer, apply};
use crate::settings::{Past, Settings};
use crate::store::ops::erase;
use crate::store::{settings, state};

/// For the sections of a settings file, before they are stored or compared.
pub(crate) async fn read_as_aliases(
    conn: &mut PgConnection,
    sections: &mut Map<String, Value>,
) -> Result<()> {
    let aliases = Aliases::in_texts(conn, &[json!(sections).to_string()]).await?;
    if !aliases.is_empty() {
        let rules = Rules::of(state::settings(conn).await?);
        *sections = Renamer { aliases: &aliases, rules: &rules }.sections(sections);
    }
    Ok(())
}

pub(crate) async fn with_aliases(conn: &mut PgConnection, settings: &Settings) -> Result<Settings> {
    let mut sections = serde_json::from_value(json!(settings))?;
    read_as_aliases(conn, &mut sections).await?;
    Ok(serde_json::from_value(Value::Object(sections))?)
}

/// Rewrites the stored sections, the file's, and the record of changes.
pub(crate) async fn anonymise_layers(writer: &mut Writer) -> Result<()> {
    let (rules, conn) = (writer.rules.clone(), writer.conn());
    let forgotten = Forgotten::read(conn).await?;
    if forgotten.is_empty() {
        return Ok(());
    }
    let layers = settings::lock(conn).await?;
    let changes = settings::changes(&mut *conn, None, i64::MAX, i64::MAX).await?;
    let values = changes.iter().flat_map(|change| change.before.iter().chain(&change.after));
    let values = values.chain(layers.stored.values()).chain(layers.file.values());
    let pasts = changes.iter().map(|change| json!(change.past_before).to_string());
    let texts = Vec::from_iter(values.map(Value::to_string).chain(pasts));
    let aliases = Aliases::among(conn, &forgotten, &texts).await?;
    let renamer = Renamer { aliases: &aliases, rules: &rules };

    for (section, value) in renamer.sections(&layers.stored) {
        if value != layers.stored[&section] {
            settings::put(conn, &section, Some(&value)).await?;
        }
    }
    let file = renamer.sections(&layers.file);
    if file != layers.file {
        erase::rewrite_file_settings(conn, &file).await?;
    }
    for mut change in changes {
        let [before, after] = [&change.before, &change.after]
            .map(|value| value.as_ref().map(|value| renamer.section(&change.section, value)));
        let past = renamer.section(Past::SECTION, &json!(change.past_before));
        let past_before = serde_json::from_value(past)?;
        if (&before, &after, &past_before) != (&change.before, &change.after, &change.past_before) {
            (change.before, change.after, change.past_before) = (before, after, past_before);
            erase::rewrite_change(conn, &change).await?;
        }
    }
    Ok(())
}

/// Rewrites the layers and the settings in force. Nobody joins or leaves a team by that.
pub(crate) async fn anonymise_settings(writer: &mut Writer) -> Result<()> {
    anonymise_layers(writer).await?;
    let in_force = writer.rules.settings.clone();
    let settings = with_aliases(writer.conn(), &in_force).await?;
    if settings != in_force {
        apply::put_in_force(writer, &settings).await?;
    }
    let names = erase::message_names(writer.conn()).await?;
    let aliases = Aliases::in_texts(writer.conn(), &names).await?;
    for name in names.iter().filter(|name| aliases.is_spelled_in(name)) {
        erase::rename_message(writer.conn(), name, &aliases.in_prose(name)).await?;
    }
    Ok(())
}

/// Returns the sections in which a login is left, as part of something that must keep its name.
pub(super) fn sections_spelling(settings: &Settings, aliases: &Aliases) -> Vec<String> {
    let (sections, defaults) = (settings.sections(), Settings::default().sections());
    let spelling = sections.into_iter().filter(|(section, value)| {
        defaults.get(section) != Some(value) && aliases.is_spelled_in(&value.to_string())
    });
    spelling.map(|(section, _)| section).collect()
}

struct Renamer<'a> {
    aliases: &'a Aliases,
    rules: &'a Rules,
}

impl Renamer<'_> {
    fn sections(&self, sections: &Map<String, Value>) -> Map<String, Value> {
        sections.iter().map(|(key, value)| (key.clone(), self.section(key, value))).collect()
    }

    fn section(&self, section: &str, value: &Value) -> Value {
        let Self { aliases, rules } = self;
        let login = |text: &str| aliases.in_login(text);
        let prose = |text: &str| aliases.in_prose(text);
        let query = |text: &str| aliases.in_query(rules, text);
        let mut value = value.clone();
        match section {
            "teams" | "team_leads" | "not_bots" => rewrite(&mut value, &login),
            Past::SECTION => {
                for dated in ["teams", "memberships"] {
                    for entry in
                        value.get_mut(dated).and_then(Value::as_array_mut).into_iter().flatten()
                    {
                        rewrite_field(entry, "login", &login);
                        entry
                            .get_mut("row")
                            .into_iter()
                            .for_each(|row| rewrite_field(row, "person", &login));
                    }
                }
            }
            "passers_by" => rewrite_field(&mut value, "exempt", &login),
            "memberships" => rewrite_field(&mut value, "person", &login),
            "merge_bots" => rewrite_field(&mut value, "closed_by", &login),
            "markers" => rewrite_field(&mut value, "text", &prose),
            "nudges" | "schedules" | "alerts" => {
                rewrite_field(&mut value, "filter", &query);
                rewrite_field(&mut value, "name", &prose);
                rewrite_field(&mut value, "lead", &login);
            }
            "bots" => {
                let roles = value.as_object_mut().into_iter();
                roles.for_each(|roles| roles.retain(|name, _| login(name) == *name));
            }
            "exclude" => {
                let exclusions = value.as_array_mut().into_iter().flatten();
                for (parameter, values) in exclusions.filter_map(Value::as_object_mut).flatten() {
                    rewrite(values, &|text| aliases.in_parameter(rules, parameter, text));
                }
            }
            "people" => {
                rewrite_field(&mut value, "login", &login);
                value.as_array_mut().into_iter().for_each(keep_only_hours_of_aliases);
            }
            _ => {}
        }
        value
    }
}

/// Nothing is sent to a forgotten person, but their hours still time their reviews.
fn keep_only_hours_of_aliases(people: &mut Vec<Value>) {
    let mut seen = std::collections::HashSet::new();
    people.retain_mut(|person| {
        let login = person["login"].as_str().unwrap_or_default().to_owned();
        if !login.starts_with(ALIAS_PREFIX) {
            return true;
        }
        (person["slack"], person["email"]) = (Value::Null, Value::Null);
        person.as_object_mut().into_iter().for_each(|fields| drop(fields.remove("also")));
        !person["hours"].is_null() && seen.insert(login)
    });
}

/// Rewrites every string in `value`.
fn rewrite(value: &mut Value, change: &dyn Fn(&str) -> String) {
    match value {
        Value::String(text) => *text = change(text),
        Value::Array(values) => values.iter_mut().for_each(|value| rewrite(value, change)),
        Value::Object(fields) => fields.values_mut().for_each(|value| rewrite(value, change)),
        _ => {}
    }
}

/// Rewrites one field of a table, or of each table in a list.
fn rewrite_field(value: &mut Value, field: &str, change: &dyn Fn(&str) -> String) {
    match value {
        Value::Array(entries) => {
            entries.iter_mut().for_each(|entry| rewrite_field(entry, field, change));
        }
        _ => value.get_mut(field).into_iter().for_each(|value| rewrite(value, change)),
    }
}
