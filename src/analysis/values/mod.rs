//! The values of the dimensions that follow from one item alone.

mod code;
mod oversight;
pub(super) mod work;

use std::collections::BTreeSet;

use super::origins::Signs;
use super::{Participants, Rules, Timeline};
use crate::model::dimensions::Stored;
use crate::model::{Facts, Seen, SizeClass};

/// A pull request or an issue, with what analysis found. An issue has no `facts.pull`.
pub(super) struct Subject<'a> {
    pub timeline: &'a Timeline,
    pub facts: &'a Facts,
    pub participants: &'a Participants,
    pub rules: &'a Rules,
}

/// An item's values of one dimension, or `None` where the source cannot tell.
type Found = Option<BTreeSet<String>>;

/// In order. `None` stands for a value that the source cannot tell.
pub(super) fn of(subject: &Subject<'_>) -> Vec<(Stored, Option<String>)> {
    let mut values = Vec::new();
    for &dimension in Stored::ALL {
        match find(dimension, subject) {
            None => values.push((dimension, None)),
            // Parameters never hold NUL, so a value with one could not be picked.
            Some(found) => {
                values.extend(found.iter().map(|text| (dimension, Some(text.replace('\0', "")))))
            }
        }
    }
    values
}

fn find(dimension: Stored, subject: &Subject<'_>) -> Found {
    let Subject { timeline, facts, rules, .. } = subject;
    let branch = |branch: &Option<Seen<String>>| one(&branch.as_ref()?.value);
    match (dimension, &facts.pull) {
        (Stored::Label, _) => {
            Some(timeline.header.labels.as_ref()?.value.iter().cloned().collect())
        }
        (Stored::OpenedBy, _) => one(match (facts.author_is_bot, facts.owner) {
            (false, _) => "person",
            (true, Some(_)) => "agent",
            (true, None) => "bot",
        }),
        (_, None) => Some(BTreeSet::new()),
        (Stored::Base, _) => branch(&timeline.header.base),
        (Stored::Head, _) => branch(&timeline.header.head),
        (Stored::Size, Some(pull)) => one(SizeClass::of(pull.lines?)?.as_str()),
        (Stored::Kind, _) => one(Signs::of(timeline, rules).kind()),
        (Stored::Oversight, Some(pull)) => oversight::oversight(subject, pull),
        (Stored::Area, _) => code::area(subject),
        (Stored::CodeOwner, _) => code::code_owner(subject),
        (Stored::Path, _) => code::path(subject),
        (Stored::Ai, _) => code::ai(subject),
        (Stored::AiReview, _) => code::ai_review(subject),
        (Stored::Work, _) => work::work(subject),
        (Stored::Project, _) => work::project(subject),
    }
}

fn one(value: &str) -> Found {
    Some([value.to_owned()].into())
}
