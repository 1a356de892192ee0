//! `turnaround.toml`. The settings in force are stored, so every server uses the same.

mod source;
mod values;

use std::collections::BTreeMap;
use std::num::NonZeroU32;
use std::path::Path;

use anyhow::{Context, anyhow};
use chrono::Weekday;
use chrono_tz::Tz;
use encoding_rs::{UTF_8, WINDOWS_1252};
use serde::{Deserialize, Serialize};

pub use source::Source;
pub use values::{Holiday, Pattern, Target, TimeOfDay, WorkingDays};

use crate::model::{ApprovalPatterns, BotRole};

/// From the environment. One that is set but empty, as compose files leave them, is unset.
pub fn variable(name: &str) -> Option<String> {
    let value = std::env::var_os(name)?.to_string_lossy().trim().to_owned();
    (!value.is_empty()).then_some(value)
}

/// Its JSON form is stored, so fields may be added but not renamed.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    /// `owner/name` or `owner/*`, to keep in sync with GitHub.
    #[serde(deserialize_with = "values::repositories")]
    pub repositories: Vec<String>,
    #[serde(deserialize_with = "values::each")]
    pub approval_patterns: Vec<Pattern>,
    pub not_bots: Vec<String>,
    pub bots: BTreeMap<String, BotRole>,
    pub teams: BTreeMap<String, Vec<String>>,
    pub working_hours: WorkingHours,
    pub targets: Targets,
    #[serde(deserialize_with = "values::each")]
    pub merge_bots: Vec<MergeRule>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct WorkingHours {
    pub days: WorkingDays,
    pub start: TimeOfDay,
    /// At or before `start`, it is on the next day.
    pub end: TimeOfDay,
    #[serde(deserialize_with = "values::timezone")]
    pub timezone: Tz,
    #[serde(deserialize_with = "values::each")]
    pub holidays: Vec<Holiday>,
}

impl Default for WorkingHours {
    fn default() -> Self {
        use Weekday::{Fri, Mon, Thu, Tue, Wed};
        Self {
            days: WorkingDays(vec![Mon, Tue, Wed, Thu, Fri]),
            start: TimeOfDay(9 * 60),
            end: TimeOfDay(17 * 60),
            timezone: Tz::UTC,
            holidays: Vec::new(),
        }
    }
}

impl WorkingHours {
    pub fn minutes_a_day(&self) -> i64 {
        let minutes = self.end.0 - self.start.0;
        if minutes > 0 { minutes } else { (minutes + 24 * 60).max(1) }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Targets {
    pub first_response: Target,
    /// How long an open pull request may wait on reviewers.
    pub review_wait: Target,
    pub time_to_merge: Option<Target>,
    /// A person with this many pending requests is overloaded.
    pub overloaded_at: NonZeroU32,
}

impl Default for Targets {
    fn default() -> Self {
        let day = Target::ONE_BUSINESS_DAY;
        let overloaded_at = const { NonZeroU32::new(5).unwrap() };
        Self { first_response: day, review_wait: day, time_to_merge: None, overloaded_at }
    }
}

/// A closed pull request counts as merged when all that is given here holds.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields, remote = "Self")]
pub struct MergeRule {
    pub title_prefix: Option<String>,
    pub label: Option<String>,
    pub closed_by: Option<String>,
}

impl<'de> Deserialize<'de> for MergeRule {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let rule = Self::deserialize(deserializer)?;
        let parts = [&rule.title_prefix, &rule.label, &rule.closed_by];
        if parts.iter().all(|part| part.is_none()) || parts.iter().any(|p| p.as_deref() == Some(""))
        {
            let advice =
                "a merge-bot rule needs a title_prefix, a label or a closed_by, none empty";
            return Err(serde::de::Error::custom(advice));
        }
        Ok(rule)
    }
}

impl Serialize for MergeRule {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        Self::serialize(self, serializer)
    }
}

impl Settings {
    /// Reads a settings file. A mistake is reported as `path:line: what is wrong`.
    pub fn load(path: &Path) -> anyhow::Result<Self> {
        let bytes = std::fs::read(path)
            .with_context(|| format!("cannot read the settings in {}", path.display()))?;
        // A byte order mark overrides either.
        let encoding = if str::from_utf8(&bytes).is_ok() { UTF_8 } else { WINDOWS_1252 };
        let (text, ..) = encoding.decode(&bytes);
        toml::from_str(&text).map_err(|error| {
            let before = error.span().and_then(|span| text.get(..span.start)).unwrap_or_default();
            let line = before.matches('\n').count() + 1;
            anyhow!("{}:{line}: {}", path.display(), error.message().replace('\n', " "))
        })
    }

    pub fn approval_patterns(&self) -> ApprovalPatterns {
        ApprovalPatterns::new(self.approval_patterns.iter().map(|pattern| pattern.0.clone()))
    }
}
