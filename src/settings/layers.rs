//! The two sources of the settings: the file, and what admins have stored. A section that the file
//! names is the file's as a whole.

use std::path::Path;

use anyhow::{Context, Result, anyhow, ensure};
use serde_json::{Map, Value, json};

use super::{Mistake, Past, Settings};

/// The JSON form of some sections, by their keys.
pub(crate) type Sections = Map<String, Value>;

#[derive(Clone, Default)]
pub(crate) struct SettingsFile {
    pub source: String,
    pub settings: Settings,
    /// Only those that the file names.
    pub sections: Sections,
}

/// An editor or a full disk leaves a file so, and that must not switch every setting off.
#[derive(Debug, thiserror::Error)]
#[error("{0} is empty")]
pub(crate) struct EmptyFile(String);

impl SettingsFile {
    pub(crate) fn load(path: &Path) -> Result<Self> {
        let text = crate::base::text::read(path)
            .with_context(|| format!("cannot read the settings in {}", path.display()))?;
        ensure!(!text.trim().is_empty(), EmptyFile(path.display().to_string()));
        let at = |offset: usize, cause: String| {
            let line = text.get(..offset).unwrap_or_default().matches('\n').count() + 1;
            anyhow!("{}:{line}: {}", path.display(), cause.replace('\n', " "))
        };
        let settings: Settings = toml::from_str(&text).map_err(|error| {
            at(error.span().unwrap_or_default().start, error.message().to_owned())
        })?;
        settings
            .check()
            .map_err(|mistake| at(offset_of(&mistake, &text).unwrap_or(0), mistake.to_string()))?;
        let (named, mut sections) = (toml::from_str::<toml::Table>(&text)?, settings.sections());
        ensure!(
            !named.contains_key(Past::SECTION),
            "{}: unknown field `{}`",
            path.display(),
            Past::SECTION
        );
        sections.retain(|key, _| named.contains_key(key));
        // A target that the file gives counts as set, even if it equals the default.
        if let Some(Value::Object(targets)) = sections.get_mut("targets") {
            targets.retain(|field, _| named["targets"].get(field).is_some());
        }
        Ok(Self { source: path.display().to_string(), settings, sections })
    }
}

/// Where the field stands in the file, or its entry if the field is missing.
fn offset_of(mistake: &Mistake, text: &str) -> Option<usize> {
    let document = toml::de::DeTable::parse(text).ok()?;
    let entry = document.get_ref().get(mistake.section)?.get_ref().get(mistake.index)?;
    Some(entry.get_ref().get(mistake.field).unwrap_or(entry).span().start)
}

#[derive(Clone, Default)]
pub(crate) struct Layers {
    pub stored: Sections,
    pub file: Sections,
    /// The file's path, and why its latest version was refused.
    pub source: String,
    pub refusal: Option<String>,
}

impl Layers {
    pub(crate) fn merged(&self) -> Result<Settings, serde_path_to_error::Error<serde_json::Error>> {
        let all =
            self.stored.iter().chain(&self.file).map(|(key, value)| (key.clone(), value.clone()));
        let mut settings: Settings =
            serde_path_to_error::deserialize(Value::Object(all.collect()))?;
        settings.use_present_team_names();
        Ok(settings)
    }
}

impl Settings {
    /// Those that a file or a form can set.
    pub(crate) fn sections(&self) -> Sections {
        let Value::Object(mut sections) = json!(self) else { return Sections::new() };
        sections.remove(Past::SECTION);
        sections
    }

    /// The sections that differ from their defaults.
    pub(crate) fn set_sections(&self) -> Sections {
        let (mut sections, defaults) = (self.sections(), Self::default().sections());
        sections.retain(|key, value| defaults.get(key) != Some(value));
        sections
    }

    /// As a settings file, without the sections that have their defaults.
    pub(crate) fn to_toml(&self) -> Result<String> {
        Ok(toml::to_string(&without_nulls(Value::Object(self.set_sections())))?)
    }
}

/// TOML has no null, and a field that is left out means the same.
fn without_nulls(value: Value) -> Value {
    match value {
        Value::Array(values) => values.into_iter().map(without_nulls).collect(),
        Value::Object(fields) => fields
            .into_iter()
            .filter(|(_, value)| !value.is_null())
            .map(|(key, value)| (key, without_nulls(value)))
            .collect(),
        other => other,
    }
}

#[test]
fn every_setting_survives_being_written_as_toml() {
    let example = include_str!("../../turnaround.example.toml").replace("\n# ", "\n");
    let settings: Settings = toml::from_str(&example).unwrap();
    assert!(!settings.schedules.is_empty() && settings.check().is_ok());
    assert_eq!(toml::from_str::<Settings>(&settings.to_toml().unwrap()).unwrap(), settings);
    assert_eq!(
        Layers { stored: settings.sections(), ..Layers::default() }.merged().unwrap(),
        settings
    );
}
