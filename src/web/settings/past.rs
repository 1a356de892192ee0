//! What a section was before its dated changes, in words.

use std::collections::{BTreeMap, BTreeSet};

use chrono::TimeDelta;
use serde::Serialize;
use serde_json::json;

use super::form::Section;
use crate::model::Time;
use crate::settings::{Former, RequiredApprovals, Settings, Stint, TeamTargets};
use crate::words;

/// An entry whose present value has not always held.
pub(super) struct Earlier {
    /// Its team or repository. The company's targets have none.
    pub name: String,
    pub details: String,
}

/// `first_read` is when a rule about approvals was first read from GitHub.
pub(super) fn earlier(
    section: &Section,
    settings: &Settings,
    first_read: Option<Time>,
) -> Vec<Earlier> {
    let past = &settings.past;
    let mut entries = BTreeMap::<&str, Vec<String>>::new();
    match section.key {
        "teams" => {
            for stint in &past.teams {
                entries.entry(&stint.team).or_default().push(stint_in_words(stint, settings));
            }
        }
        "targets" => {
            entries.insert("", targets(section, &past.targets, &settings.targets, settings));
        }
        "agreements" => {
            for Former { value, until } in &past.agreements {
                let line = format!(
                    "{}: {}, goal {}, before {}",
                    value.rule,
                    value.limit.0,
                    value.goal.0,
                    day(*until, settings)
                );
                entries.entry(&value.team).or_default().push(line);
            }
        }
        "team_targets" => {
            for (slug, formers) in &past.team_targets {
                let present: TeamTargets = settings.own_targets(slug);
                entries.insert(slug, targets(section, formers, &present, settings));
            }
        }
        "required_approvals" => {
            // The first numbers replaced the built-in default from the beginning.
            let is_default = |former: &Former<RequiredApprovals>| {
                former.value == RequiredApprovals::default()
                    && first_read.is_none_or(|read| former.until < read)
            };
            let skipped = usize::from(past.required_approvals.first().is_some_and(is_default));
            for (former, next) in
                with_next(&past.required_approvals[skipped..], &settings.required_approvals)
            {
                for name in BTreeSet::from_iter(former.value.differences(next)) {
                    let number = former.value.entry(name);
                    let number =
                        number.map_or("Not set here".to_owned(), |number| number.to_string());
                    let until = day(former.until, settings);
                    entries.entry(name).or_default().push(format!("{number} before {until}"));
                }
            }
        }
        _ => {}
    }
    entries.retain(|_, lines| !lines.is_empty());
    let entry = |(name, lines): (&str, Vec<String>)| Earlier {
        name: name.to_owned(),
        details: words::clip(&lines.join(" · "), 1000),
    };
    entries.into_iter().map(entry).collect()
}

fn day(time: Time, settings: &Settings) -> String {
    words::day(time.with_timezone(&settings.working_hours.timezone).date_naive())
}

fn stint_in_words(stint: &Stint, settings: &Settings) -> String {
    let since = stint.since.map(|since| format!(" from {}", day(since, settings)));
    let last_moment = stint.until.map(|until| until - TimeDelta::seconds(1));
    let until = last_moment.map(|last| format!(" until {}", day(last, settings)));
    format!("{}{}{}", stint.login, since.unwrap_or_default(), until.unwrap_or_default())
}

/// Each former value, with the one that replaced it.
fn with_next<'a, T>(
    formers: &'a [Former<T>],
    present: &'a T,
) -> impl Iterator<Item = (&'a Former<T>, &'a T)> {
    formers.iter().zip(formers.iter().skip(1).map(|next| &next.value).chain([present]))
}

fn targets<T: Serialize>(
    section: &Section,
    formers: &[Former<T>],
    present: &T,
    settings: &Settings,
) -> Vec<String> {
    let mut lines = Vec::new();
    for (former, next) in with_next(formers, present) {
        let (old, new) = (json!(former.value), json!(next));
        for field in section.fields.iter().filter(|field| old[field.name] != new[field.name]) {
            let value = field.texts(&old).pop().unwrap_or("not set".to_owned());
            lines.push(format!("{}: {value} before {}", field.label, day(former.until, settings)));
        }
    }
    lines
}
