//! Decides, section by section, which of an export's settings a database takes.

use std::collections::BTreeSet;

use anyhow::{Context, Result};
use serde_json::{Map, Value, json};

use crate::ingest::{Writer, apply, forget};
use crate::settings::{Past, Settings};
use crate::store::ops::backup::{self, Columns};
use crate::store::settings;

type Sections = Map<String, Value>;

/// What became of the sections in which the export differs from the database.
#[derive(Debug, Default)]
pub(crate) struct SettingsOutcome {
    pub taken: Vec<String>,
    /// The database has its own, or has its own of something that these depend on.
    pub left: Vec<String>,
    /// The settings file at `file` sets these, so they cannot be taken.
    pub in_file: Vec<String>,
    pub file: String,
}

#[derive(Default)]
pub(super) struct RestoredSettings {
    pub outcome: SettingsOutcome,
    /// The sections that now differ from the export's. The record of their changes is not taken.
    differing: BTreeSet<String>,
    /// The sections that the file sets here, and that no admin here has ever set.
    only_in_file: BTreeSet<String>,
    changes: Vec<Columns>,
}

impl RestoredSettings {
    /// Takes each section that has never been set here and, if `replaces`, the others too. They are
    /// stored as an admin's are, even if the exporter had them in a file. `was_empty` says that
    /// the database had no history, to which a past of its own could apply.
    pub(super) async fn take(
        writer: &mut Writer,
        exported: &Settings,
        replaces: bool,
        was_empty: bool,
    ) -> Result<Self> {
        let in_force = writer.rules.settings.sections();
        let conn = writer.conn();
        let (layers, defaults) = (settings::lock(conn).await?, Settings::default().sections());
        let mut set_by_admins = backup::changed_sections(conn).await?;
        set_by_admins.extend(layers.stored.keys().cloned());
        let exported = forget::with_aliases(conn, exported).await?;
        let theirs = exported.sections();

        let mut outcome = SettingsOutcome { file: layers.source.clone(), ..Default::default() };
        let mut taken = Sections::new();
        for (section, default) in &defaults {
            let ours = &in_force[section];
            let wanted = match section.as_str() {
                "repositories" => joined(ours, &theirs[section]),
                _ => theirs[section].clone(),
            };
            if wanted == *default || wanted == *ours {
                continue;
            }
            if layers.file.contains_key(section) {
                outcome.in_file.push(section.clone());
            } else if replaces || (ours == default && !set_by_admins.contains(section)) {
                taken.insert(section.clone(), wanted);
            } else {
                outcome.left.push(section.clone());
            }
        }
        let mut merged = lay_over(&in_force, &mut taken, &mut outcome.left)?;
        outcome.left.sort();
        for (section, value) in &taken {
            if set_by_admins.contains(section) {
                // So that the settings' history can undo it.
                settings::record(conn, None, section, Some(value)).await?;
            }
            settings::put(conn, section, Some(value)).await?;
        }
        outcome.taken = taken.keys().cloned().collect();
        let now = merged.sections();
        let (differing, same): (BTreeSet<_>, _) =
            defaults.into_iter().map(|(key, _)| key).partition(|key| now[key] != theirs[key]);

        // A section can be the same and have another past, as when its file came along.
        let our_past = layers.merged()?.past;
        merged.past = our_past.clone();
        for section in &same {
            let (ours, theirs) = (part_of(&our_past, section), part_of(&exported.past, section));
            let is_unset = ours.is_empty()
                && !set_by_admins.contains(section)
                && !layers.file.contains_key(section);
            let is_news = !theirs.is_empty() && theirs != ours;
            if taken.contains_key(section) || (is_news && (is_unset || was_empty || replaces)) {
                merged.past.take_part(section, &theirs);
            } else if is_news {
                outcome.left.push(format!("the past of {section}"));
            }
        }
        if !taken.is_empty() || merged.past != our_past {
            settings::put_past(conn, &merged.past).await?;
            apply::put_in_force(writer, &merged).await?;
        }
        Ok(Self {
            outcome,
            differing,
            only_in_file: layers
                .file
                .keys()
                .filter(|key| !set_by_admins.contains(*key))
                .cloned()
                .collect(),
            changes: Vec::new(),
        })
    }

    /// A stored section is taken only to lie under the file's. Otherwise the one in force counted.
    pub(super) fn takes_stored(&self, row: &Columns) -> bool {
        self.only_in_file.contains(section_of(row))
    }

    pub(super) fn add_change(&mut self, row: Columns) {
        if !self.differing.contains(section_of(&row)) {
            self.changes.push(row);
        }
    }

    pub(super) async fn finish(mut self, writer: &mut Writer) -> Result<SettingsOutcome> {
        self.changes.sort_by_key(|row| row.get("id").and_then(Value::as_i64));
        for row in self.changes {
            backup::append_change(writer.conn(), row).await?;
        }
        let mut layers = settings::layers(writer.conn()).await?;
        layers.file.clear();
        layers.merged().context("the export's settings")?;
        Ok(self.outcome)
    }
}

fn part_of(past: &Past, section: &str) -> Past {
    let mut part = Past::default();
    part.take_part(section, past);
    part
}

fn section_of(row: &Columns) -> &str {
    row.get("section").and_then(Value::as_str).unwrap_or_default()
}

/// The repositories of both lists, so that taking the export's stops no sync.
fn joined(ours: &Value, theirs: &Value) -> Value {
    let mut all = Vec::from_iter(ours.as_array().into_iter().flatten().filter_map(Value::as_str));
    for name in theirs.as_array().into_iter().flatten().filter_map(Value::as_str) {
        if !all.iter().any(|listed| listed.eq_ignore_ascii_case(name)) {
            all.push(name);
        }
    }
    json!(all)
}

/// Lays `taken` over `ours`. A section that would then be wrong, such as a schedule without its
/// destination, moves to `left`.
fn lay_over(ours: &Sections, taken: &mut Sections, left: &mut Vec<String>) -> Result<Settings> {
    let read = |sections: Sections| serde_json::from_value::<Settings>(Value::Object(sections));
    let earlier_mistake = read(ours.clone())?.check().err();
    loop {
        let merged = read(ours.clone().into_iter().chain(taken.clone()).collect())?;
        let mistake = merged.check().err().filter(|new| Some(new) != earlier_mistake.as_ref());
        let Some(mistake) = mistake else { return Ok(merged) };
        // If the mistake is in a section of ours, that has lost its destination.
        let mut causes = [mistake.section, "destinations"].into_iter();
        match causes.find(|section| taken.remove(*section).is_some()) {
            Some(section) => left.push(section.to_owned()),
            None => return Ok(merged),
        }
    }
}
