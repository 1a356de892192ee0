//! What teams, targets and required approvals were before they were changed.
//!
//! The past is stored as a section of its own, which no file or form sets. It is brought up to date
//! in the same transaction as each change, so the settings in force hold all that figures need.

mod agreements;
mod approvals;
mod targets;
mod teams;

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

pub(crate) use self::teams::Stint;
use super::layers::Sections;
use super::{Agreement, RequiredApprovals, Settings, Targets, TeamTargets};
use crate::model::{Time, start_of_day};

/// Each field is named after the section that it dates. Its JSON form is stored.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Past {
    /// A listed member who has no stint here has always been a member.
    pub(crate) teams: Vec<Stint>,
    pub(crate) memberships: Vec<teams::Move>,
    /// The renames that `[renamed_teams]` does not declare, in lower case.
    pub(crate) renamed_teams: BTreeMap<String, String>,
    pub(crate) targets: Vec<Former<Targets>>,
    pub(crate) team_targets: BTreeMap<String, Vec<Former<TeamTargets>>>,
    /// Each lasts until the very moment of its change, which orders it among what GitHub says.
    pub(crate) required_approvals: Vec<Former<RequiredApprovals>>,
    pub(crate) agreements: Vec<Former<Agreement>>,
}

/// A value that held from the end of the one before it, or else from the beginning.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Former<T> {
    pub value: T,
    pub until: Time,
}

/// The circumstances of one change to the settings.
#[derive(Default)]
pub(crate) struct Revision {
    pub at: Time,
    /// What it changes applies from the beginning.
    pub corrects_past: bool,
    /// The old and the new names of the teams that it is known to rename.
    pub renames: Vec<(String, String)>,
    /// The slug and login of everyone who was ever in a team on GitHub.
    pub synced_members: BTreeSet<(String, String)>,
    /// The file's sections before the change, which tell a default that was set from one that was not.
    pub earlier_file: Sections,
}

impl Past {
    /// Its key among the stored sections.
    pub(crate) const SECTION: &str = "past";

    pub(crate) fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    /// Whether a change to this section applies only from its day.
    pub(crate) fn dates(section: &str) -> bool {
        ["teams", "targets", "team_targets", "required_approvals", "agreements"].contains(&section)
    }

    /// The past that follows when `before` is changed to `after`.
    pub(crate) fn following(
        mut before: Settings,
        mut after: Settings,
        revision: &Revision,
    ) -> Self {
        teams::follow_renames(&mut before, &after, revision);
        after.past = before.past.clone();
        after.use_present_team_names();
        let today = after.start_of_day_at(revision.at);
        teams::follow_lists(&before, &mut after, revision, today);
        teams::follow_moves(&before, &mut after);
        targets::follow(&before, &mut after, revision, today);
        approvals::follow(&before, &mut after, revision);
        agreements::follow(&before, &mut after, revision, today);
        after.past
    }

    /// Takes from `other` all that belongs to one section.
    pub(crate) fn take_part(&mut self, section: &str, other: &Self) {
        match section {
            "teams" => {
                self.teams.clone_from(&other.teams);
                self.renamed_teams.clone_from(&other.renamed_teams);
            }
            "memberships" => self.memberships.clone_from(&other.memberships),
            "agreements" => self.agreements.clone_from(&other.agreements),
            "targets" => self.targets.clone_from(&other.targets),
            "team_targets" => self.team_targets.clone_from(&other.team_targets),
            "required_approvals" => self.required_approvals.clone_from(&other.required_approvals),
            _ => {}
        }
    }

    /// Gives a section the past that it had before a change. A team that has its old name back
    /// stays known by the other one too.
    pub(crate) fn undo(&mut self, section: &str, earlier: &Self) {
        let renamed_teams = std::mem::take(&mut self.renamed_teams);
        self.take_part(section, earlier);
        self.renamed_teams = renamed_teams;
    }
}

impl Settings {
    /// The past in which one entry of a section has always had its present value. `name` is the
    /// entry's team or repository.
    pub(crate) fn corrected_past(&self, section: &str, name: &str) -> Past {
        let (mut past, name) = (self.past.clone(), name.to_lowercase());
        match section {
            "teams" => past.teams.retain(|stint| stint.team != name),
            "targets" => past.targets.clear(),
            "agreements" => {
                past.agreements.retain(|former| former.value.team.to_lowercase() != name)
            }
            "team_targets" => drop(past.team_targets.remove(&name)),
            "required_approvals" => approvals::correct(&mut past, &self.required_approvals, &name),
            _ => {}
        }
        past
    }

    /// Changes take effect at the start of their day, in the company's time zone.
    fn start_of_day_at(&self, time: Time) -> Time {
        let zone = self.working_hours.timezone;
        start_of_day(time.with_timezone(&zone).date_naive(), zone)
    }
}

/// Drops the former values that say nothing, because the next value is the same.
fn tidy<T: PartialEq>(formers: &mut Vec<Former<T>>, present: &T) {
    formers.reverse();
    formers.dedup_by(|earlier, later| earlier.value == later.value);
    formers.reverse();
    formers.pop_if(|last| last.value == *present);
}

#[cfg(test)]
mod tests;
