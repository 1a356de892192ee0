//! The values that follow from a pull request's files, and from the AI tools that had a hand in it.

use std::collections::BTreeSet;

use super::{Found, Subject, one};
use crate::model::dimensions::NONE;
use crate::model::{EventKind, Mention, tool_of_branch};

fn of_files<'a, I: IntoIterator<Item = &'a str>>(
    subject: &Subject<'a>,
    values: impl Fn(&'a str) -> I,
) -> Found {
    let files = subject.timeline.code.known_files()?.iter();
    let distinct = BTreeSet::from_iter(
        files
            .flat_map(|file| file.previous_path.iter().chain([&file.path]))
            .flat_map(|path| values(path)),
    );
    Some(distinct.into_iter().map(str::to_owned).collect())
}

pub(super) fn path(subject: &Subject<'_>) -> Found {
    of_files(subject, |path| [path])
}

pub(super) fn area(subject: &Subject<'_>) -> Found {
    of_files(subject, |path| subject.rules.areas_of(path))
}

pub(super) fn code_owner(subject: &Subject<'_>) -> Found {
    let owners = subject.timeline.code_owners.as_deref()?;
    of_files(subject, |path| owners.of(path))
}

pub(super) fn ai(subject: &Subject<'_>) -> Found {
    let Subject { timeline, participants, .. } = subject;
    let commits =
        || timeline.before_end().iter().filter(|event| event.kind == EventKind::Committed);
    let accounts = commits().filter_map(|commit| commit.actor).chain([timeline.header.author]);
    let by_branch = timeline.header.head.as_ref().and_then(|head| tool_of_branch(&head.value));
    let by_marks = commits().flat_map(|commit| commit.hints.signers()).chain(by_branch);
    let mentions = timeline.code.mentions.iter().flat_map(|mentions| &mentions.value);
    let by_description = mentions.filter_map(|mention| match mention {
        Mention::WrittenWith(tool) => Some(tool.clone()),
        _ => None,
    });
    let by_account = accounts.filter_map(|account| participants.ai_name(account));
    any_of(by_account.chain(by_description).chain(by_marks.map(str::to_owned)))
        .or_else(|| one(NONE))
}

pub(super) fn ai_review(subject: &Subject<'_>) -> Found {
    let Subject { timeline, participants, .. } = subject;
    let reviews = timeline.before_end().iter().filter(|event| event.kind == EventKind::Reviewed);
    let reviewers = reviews.filter_map(|review| review.actor);
    let others = reviewers.filter(|reviewer| !timeline.is_own(*reviewer, participants));
    let is_known = timeline.covers_all(timeline.coverage.reviews);
    any_of(others.filter_map(|reviewer| participants.ai_name(reviewer)))
        .or_else(|| one(NONE).filter(|_| is_known))
}

fn any_of(names: impl Iterator<Item = String>) -> Found {
    Some(BTreeSet::from_iter(names)).filter(|names| !names.is_empty())
}
