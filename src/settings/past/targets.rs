//! The company's and the teams' earlier targets.

use std::collections::BTreeSet;

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::json;

use super::{Former, Revision, tidy};
use crate::model::Time;
use crate::settings::{Settings, Targets, TeamTargets};

pub(super) fn follow(before: &Settings, after: &mut Settings, revision: &Revision, today: Time) {
    let in_file = revision.earlier_file.get("targets");
    let company_set = |field: &str| {
        in_file.is_some_and(|targets| !targets[field].is_null())
            || was_set(&before.past.targets, &before.targets, field)
    };
    let is_first = |field: &str, is_set: &dyn Fn(&str) -> bool| {
        let is_borrowed = ["author_wait", "merge_wait"].contains(&field) && is_set("review_wait");
        revision.corrects_past || !(is_set(field) || is_borrowed)
    };
    let change = (&before.targets, &after.targets);
    date(&mut after.past.targets, change, today, |field| is_first(field, &company_set));

    let slugs = before.team_targets.keys().chain(after.team_targets.keys());
    for slug in BTreeSet::from_iter(slugs.map(|slug| slug.to_lowercase())) {
        let (earlier, present) = (before.own_targets(&slug), after.own_targets(&slug));
        let known = before.past.team_targets.get(&slug).map_or(&[][..], Vec::as_slice);
        let is_set = |field: &str| company_set(field) || was_set(known, &earlier, field);
        let formers = after.past.team_targets.entry(slug).or_default();
        date(formers, (&earlier, &present), today, |field| is_first(field, &is_set));
    }
    after.past.team_targets.retain(|_, formers| !formers.is_empty());
}

/// Whether the field has ever differed from the built-in default.
fn was_set<T: Serialize + Default>(formers: &[Former<T>], present: &T, field: &str) -> bool {
    let default = json!(T::default());
    let mut values = formers.iter().map(|former| &former.value).chain([present]);
    values.any(|value| json!(value)[field] != default[field])
}

/// Ends the earlier value today. A changed field that `reaches_back` has always had its new value.
fn date<T: Serialize + DeserializeOwned + PartialEq + Clone>(
    formers: &mut Vec<Former<T>>,
    (before, after): (&T, &T),
    today: Time,
    reaches_back: impl Fn(&str) -> bool,
) {
    if formers.last().is_none_or(|last| last.until < today) {
        formers.push(Former { value: before.clone(), until: today });
    }
    let (old, new) = (json!(before), json!(after));
    let changed = new.as_object().into_iter().flatten().filter(|(field, new)| old[field] != **new);
    for (field, value) in changed.filter(|(field, _)| reaches_back(field)) {
        for former in formers.iter_mut() {
            let mut fields = json!(former.value);
            fields[field] = value.clone();
            if let Ok(corrected) = serde_json::from_value(fields) {
                former.value = corrected;
            }
        }
    }
    tidy(formers, after);
}

fn value_before<T>(formers: &[Former<T>], end: Time) -> Option<&T> {
    formers.iter().find(|former| end <= former.until).map(|former| &former.value)
}

impl Settings {
    pub(crate) fn own_targets(&self, slug: &str) -> TeamTargets {
        let own = self.team_targets.iter().find(|(team, _)| team.to_lowercase() == slug);
        own.map(|(_, targets)| targets.clone()).unwrap_or_default()
    }

    /// The moments at which any target changed, in order.
    pub(crate) fn target_changes(&self) -> BTreeSet<Time> {
        let of_teams = self.past.team_targets.values().flatten().map(|former| former.until);
        self.past.targets.iter().map(|former| former.until).chain(of_teams).collect()
    }

    /// The company's targets just before this moment, and those of each team that had its own.
    pub(crate) fn targets_before(&self, end: Time) -> (Targets, Vec<(String, Targets)>) {
        let company = value_before(&self.past.targets, end).unwrap_or(&self.targets);
        let slugs = self.team_targets.keys().chain(self.past.team_targets.keys());
        let of_team = |slug: String| {
            let former = self.past.team_targets.get(&slug).and_then(|all| value_before(all, end));
            let own = former.cloned().unwrap_or_else(|| self.own_targets(&slug));
            (own != TeamTargets::default()).then(|| (slug, own.over(company)))
        };
        let slugs = BTreeSet::from_iter(slugs.map(|slug| slug.to_lowercase()));
        (company.clone(), slugs.into_iter().filter_map(of_team).collect())
    }
}
