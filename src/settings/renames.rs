//! Teams' earlier names. A setting that still has one means the renamed team.

use std::collections::{BTreeMap, BTreeSet};

use super::Settings;

impl Settings {
    /// The present name of a team, in lower case.
    pub(crate) fn present_team(&self, slug: &str) -> String {
        self.last_name(slug, &self.past.renamed_teams)
    }

    /// The name that `[renamed_teams]` gives a team, in lower case. Only that renames one of GitHub's.
    pub(crate) fn declared_team(&self, slug: &str) -> String {
        self.last_name(slug, &BTreeMap::new())
    }

    fn last_name(&self, slug: &str, undeclared: &BTreeMap<String, String>) -> String {
        let renames = || self.renamed_teams.iter().chain(undeclared);
        let mut name = slug.to_lowercase();
        // The bound ends a circle of renames.
        for _ in renames() {
            let Some((_, new)) = renames().find(|(old, _)| old.to_lowercase() == name) else {
                break;
            };
            if self.teams.keys().any(|team| team.to_lowercase() == name) {
                break;
            }
            name = new.to_lowercase();
        }
        name
    }

    /// Each earlier name that is no longer in use, with the present one.
    pub(crate) fn team_renames(&self) -> BTreeMap<String, String> {
        let former = self.renamed_teams.keys().chain(self.past.renamed_teams.keys());
        let renames = former.map(|old| (old.to_lowercase(), self.present_team(old)));
        renames.filter(|(old, new)| old != new).collect()
    }

    pub(super) fn use_present_team_names(&mut self) {
        for (old, new) in self.team_renames() {
            self.rename_team(&old, &new);
        }
    }

    /// Both names are in lower case. Filters in messages follow a rename when they are read.
    pub(super) fn rename_team(&mut self, old: &str, new: &str) {
        let rename = |name: &mut String| {
            if name.to_lowercase() == old {
                new.clone_into(name);
            }
        };
        rename_key(&mut self.teams, old, new);
        rename_key(&mut self.team_hours, old, new);
        rename_key(&mut self.team_targets, old, new);
        rename_key(&mut self.past.team_targets, old, new);
        rename_key(&mut self.team_leads, old, new);
        let formers = self.past.agreements.iter_mut().map(|former| &mut former.value);
        formers.chain(&mut self.agreements).map(|agreement| &mut agreement.team).for_each(rename);
        self.subteams.rename(old, new);
        self.exclude.iter_mut().flat_map(|rule| rule.teams_mut()).for_each(rename);
        self.memberships.iter_mut().map(|row| &mut row.team).for_each(rename);
        self.past.teams.iter_mut().map(|stint| &mut stint.team).for_each(rename);
        for known in &mut self.past.memberships {
            rename(&mut known.row.team);
            if known.left.remove(old) {
                known.left.insert(new.to_owned());
            }
        }
    }
}

/// An entry that already has the new name is kept.
fn rename_key<T>(entries: &mut BTreeMap<String, T>, old: &str, new: &str) {
    let renamed = entries.extract_if(.., |name, _| name.to_lowercase() == old).next();
    if !entries.keys().any(|name| name.to_lowercase() == new) {
        entries.extend(renamed.map(|(_, entry)| (new.to_owned(), entry)));
    }
}

/// Each team that is gone, with the new team that took its place: the only one whose members are
/// mostly the same.
pub(crate) fn likely_renames(
    before: &BTreeMap<String, BTreeSet<String>>,
    after: &BTreeMap<String, BTreeSet<String>>,
) -> Vec<(String, String)> {
    let successor = |(former, theirs): (&String, &BTreeSet<String>)| {
        let new = after.iter().filter(|(slug, _)| !before.contains_key(*slug));
        let mut alike = new.filter(|(_, members)| {
            members.intersection(theirs).count() * 2 > members.union(theirs).count()
        });
        let (slug, _) = alike.next()?;
        alike.next().is_none().then(|| (former.clone(), slug.clone()))
    };
    before.iter().filter(|(slug, _)| !after.contains_key(*slug)).filter_map(successor).collect()
}
