//! The settings. Those in force are stored, so every server uses the same.

mod agreements;
mod approvals;
mod check;
mod exclusions;
mod hours;
mod labels;
mod layers;
mod messages;
mod past;
mod renames;
mod services;
mod source;
mod targets;
mod teams;
mod values;
mod work;

use std::collections::BTreeMap;
use std::num::NonZeroU8;
use std::path::Path;

use serde::{Deserialize, Serialize};

pub(crate) use agreements::{Agreed, Agreement};
pub(crate) use approvals::RequiredApprovals;
pub(crate) use check::Mistake;
pub(crate) use exclusions::Exclusion;
pub(crate) use hours::{OwnHours, WorkingHours};
pub(crate) use labels::{LabelPatterns, TurnLabels};
pub(crate) use layers::{EmptyFile, Layers, SettingsFile};
pub(crate) use messages::{
    Alert, Content, Destination, DestinationKind, FilterText, Nudges, Person, Schedule, Threshold,
    Watched, query_in,
};
pub(crate) use past::{Former, Past, Revision, Stint};
pub(crate) use renames::likely_renames;
pub(crate) use services::{Hotfixes, Service};
pub(crate) use source::Source;
pub(crate) use targets::{Targets, TeamTargets};
pub(crate) use teams::{Membership, Subteams};
pub(crate) use values::{Day, Pattern, Target, TimeOfDay, WorkingDays};
pub(crate) use work::WorkRule;

use crate::model::{ApprovalPatterns, BotRole};

/// Its JSON form is stored, so fields may be added but not renamed.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    /// `owner/name` or `owner/*`, perhaps after a host, to keep in sync.
    #[serde(deserialize_with = "values::repositories")]
    pub repositories: Vec<String>,
    #[serde(deserialize_with = "values::each")]
    pub approval_patterns: Vec<Pattern>,
    pub required_approvals: RequiredApprovals,
    #[serde(deserialize_with = "values::logins")]
    pub not_bots: Vec<String>,
    pub bots: BTreeMap<String, BotRole>,
    #[serde(deserialize_with = "teams::lists")]
    pub teams: BTreeMap<String, Vec<String>>,
    /// Each earlier name, with the new one.
    pub renamed_teams: BTreeMap<String, String>,
    #[serde(deserialize_with = "values::each")]
    pub memberships: Vec<Membership>,
    pub subteams: Subteams,
    pub working_hours: WorkingHours,
    pub targets: Targets,
    #[serde(deserialize_with = "values::each")]
    pub merge_bots: Vec<MergeRule>,
    pub drafts: DraftMarks,
    pub turn_labels: TurnLabels,
    pub passers_by: PassersBy,
    pub long_lived_branches: LongLivedBranches,
    #[serde(deserialize_with = "values::each")]
    pub exclude: Vec<Exclusion>,
    #[serde(deserialize_with = "values::each")]
    pub markers: Vec<Marker>,
    pub sprints: Option<Sprints>,
    /// Each area's patterns. A file that fits none is in the area of its folder.
    pub areas: BTreeMap<String, Vec<String>>,
    pub generated_files: GeneratedFiles,
    /// In place of GitHub's word. `*` matches any text.
    pub required_checks: Vec<String>,
    #[serde(deserialize_with = "values::each")]
    pub services: Vec<Service>,
    pub hotfixes: Hotfixes,
    #[serde(deserialize_with = "values::each")]
    pub destinations: Vec<Destination>,
    #[serde(deserialize_with = "values::each")]
    pub schedules: Vec<Schedule>,
    pub nudges: Nudges,
    #[serde(deserialize_with = "values::each")]
    pub people: Vec<Person>,
    #[serde(deserialize_with = "values::each")]
    pub alerts: Vec<Alert>,
    /// By team.
    pub team_hours: BTreeMap<String, OwnHours>,
    pub team_targets: BTreeMap<String, TeamTargets>,
    #[serde(deserialize_with = "teams::lists")]
    pub team_leads: BTreeMap<String, Vec<String>>,
    #[serde(deserialize_with = "values::each")]
    pub agreements: Vec<Agreement>,
    /// They are tried in order, before the built-in ones.
    #[serde(deserialize_with = "values::each")]
    pub work: Vec<WorkRule>,
    /// How the keys of the tracker's projects begin: `PAY` for `PAY-123`.
    #[serde(deserialize_with = "values::logins")]
    pub projects: Vec<String>,
    /// Figures about a person are shown to that person alone.
    pub hide_individuals: bool,
    #[serde(skip_serializing_if = "Past::is_empty")]
    pub past: Past,
}

/// Patterns of the files whose lines do not count towards size.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct GeneratedFiles(pub Vec<String>);

impl Default for GeneratedFiles {
    fn default() -> Self {
        let patterns = "*.lock *.lockb *.lockfile package-lock.json npm-shrinkwrap.json pnpm-lock.yaml \
                        packages.lock.json Package.resolved go.sum *.min.js *.min.css *.js.map *.snap \
                        *.pb.go *_pb2.py *.generated.* __generated__/";
        Self(patterns.split(' ').map(str::to_owned).collect())
    }
}

/// A pull request from one of these to another is a promotion. `*` matches any text.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct LongLivedBranches(pub Vec<String>);

impl Default for LongLivedBranches {
    fn default() -> Self {
        let names = "main master trunk develop development dev next stable staging stage qa uat \
                     production prod release release/*";
        Self(names.split(' ').map(str::to_owned).collect())
    }
}

/// A dated note, which charts over time show.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Marker {
    pub date: Day,
    pub text: String,
    /// `owner/name` or `owner/*`. Without any, it is about all repositories.
    #[serde(default, deserialize_with = "values::repositories")]
    pub repositories: Vec<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Sprints {
    /// The first day of any one sprint.
    pub start: Day,
    pub days: NonZeroU8,
}

/// What makes a pull request a draft, besides GitHub's own flag. Case is ignored.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct DraftMarks {
    /// Words with which its title starts, after any punctuation.
    pub title_words: Vec<String>,
    pub labels: Vec<String>,
}

impl Default for DraftMarks {
    fn default() -> Self {
        let labels = vec!["wip".into(), "do-not-merge/work-in-progress".into()];
        Self { title_words: vec!["WIP".into()], labels }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct PassersBy {
    /// Whether strangers' comments and approvals in public repositories are discounted.
    pub discount: bool,
    /// Logins that are never passers-by.
    #[serde(deserialize_with = "values::logins")]
    pub exempt: Vec<String>,
}

impl Default for PassersBy {
    fn default() -> Self {
        Self { discount: true, exempt: Vec::new() }
    }
}

/// A closed pull request counts as merged when all that is given here holds.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields, remote = "Self")]
pub struct MergeRule {
    pub title_prefix: Option<String>,
    pub label: Option<String>,
    pub closed_by: Option<String>,
    #[serde(default)]
    pub closed_by_commit: bool,
}

impl<'de> Deserialize<'de> for MergeRule {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let rule = Self::deserialize(deserializer)?;
        let parts = [&rule.title_prefix, &rule.label, &rule.closed_by];
        let asks_nothing = parts.iter().all(|part| part.is_none()) && !rule.closed_by_commit;
        if asks_nothing || parts.iter().any(|part| part.as_deref() == Some("")) {
            let advice = "a merge-bot rule needs a title_prefix, a label, a closed_by or \
                          closed_by_commit = true, and none may be empty";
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
        Ok(SettingsFile::load(path)?.settings)
    }

    pub(crate) fn destination(&self, name: &str) -> Option<&Destination> {
        let all = || self.destinations.iter();
        all().find(|known| known.id() == name).or_else(|| all().find(|known| known.name == name))
    }

    /// What people call the destination with this id.
    pub(crate) fn destination_name<'a>(&'a self, id: &'a str) -> &'a str {
        self.destination(id).map_or(id, |destination| &destination.name)
    }

    /// By any of their accounts.
    pub(crate) fn person(&self, login: &str) -> Option<&Person> {
        self.people.iter().find(|person| person.logins().any(|own| own.eq_ignore_ascii_case(login)))
    }

    /// The login under which an account counts.
    pub(crate) fn main_login<'a>(&'a self, login: &'a str) -> &'a str {
        self.person(login)
            .filter(|person| !person.also.is_empty())
            .map_or(login, |person| &person.login)
    }

    pub fn approval_patterns(&self) -> ApprovalPatterns {
        ApprovalPatterns::new(self.approval_patterns.iter().map(|pattern| pattern.0.clone()))
    }
}
