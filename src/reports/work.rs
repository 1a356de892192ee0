//! What the merges that no rule classifies have in common, from which rules can be made.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use super::View;
use crate::model::dimensions::{OTHER_WORK, Stored};
use crate::model::{title_prefix, tracker_keys};

const MOST_SIGNS: usize = 6;
const FEWEST_PULLS: usize = 3;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Sign {
    Label,
    TitlePrefix,
    /// The start of a tracker's keys, which the settings do not list.
    Project,
}

/// Each with the number of merges in the window that have it, the commonest first.
pub(crate) fn common_signs(view: &View) -> Vec<(Sign, String, usize)> {
    let (reader, mut counts) = (&view.reader, BTreeMap::<(Sign, String), usize>::new());
    let mut numbers = BTreeMap::<&str, BTreeSet<&str>>::new();
    for pull in reader.merged(reader.merge_picking(), view.window()) {
        let mut signs = BTreeSet::new();
        if pull.texts(Stored::Work).any(|kind| kind == OTHER_WORK) {
            signs
                .extend(pull.texts(Stored::Label).map(|label| (Sign::Label, label.to_lowercase())));
            signs.extend(title_prefix(pull.title()).map(|prefix| (Sign::TitlePrefix, prefix)));
        }
        let is_new = |project: &str| {
            !reader
                .rules
                .settings
                .projects
                .iter()
                .any(|listed| listed.eq_ignore_ascii_case(project))
        };
        for (project, number) in tracker_keys(pull.title())
            .filter(|(project, _)| *project == project.to_uppercase() && is_new(project))
        {
            numbers.entry(project).or_default().insert(number);
            signs.insert((Sign::Project, project.to_owned()));
        }
        signs.into_iter().for_each(|sign| *counts.entry(sign).or_default() += 1);
    }
    // A name such as UTF-8 comes with few numbers.
    counts.retain(|(sign, text), pulls| {
        *pulls >= FEWEST_PULLS
            && (*sign != Sign::Project || numbers[text.as_str()].len() >= FEWEST_PULLS)
    });
    let mut signs =
        Vec::from_iter(counts.into_iter().map(|((sign, text), pulls)| (sign, text, pulls)));
    signs.sort_by_key(|(.., pulls)| Reverse(*pulls));
    signs.truncate(MOST_SIGNS);
    signs
}
