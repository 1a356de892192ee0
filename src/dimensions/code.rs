//! The values that follow from a pull request's files, and from the AI tools that had a hand in it.

use std::collections::BTreeSet;

use super::column::{Found, Value};
use super::{NONE, Subject};
use crate::model::{EventKind, tool_of_branch};

/// Adds the values of each file, or `Unknown` where the files are.
fn of_files<'a, I: IntoIterator<Item = &'a str>>(
    subject: &Subject<'a>,
    found: &mut Found<'_>,
    values: Option<impl Fn(&'a str) -> I>,
) {
    match subject.timeline.code.known_files().zip(values) {
        _ if !subject.is_pull() => {}
        Some((files, values)) => {
            let values = BTreeSet::from_iter(files.iter().flat_map(|file| values(&file.path)));
            values.into_iter().for_each(|value| found.add(Value::text(value)));
        }
        None => found.add(Value::Unknown),
    }
}

pub(super) fn path(subject: &Subject<'_>, found: &mut Found<'_>) {
    of_files(subject, found, Some(|path| [path]));
}

pub(super) fn area(subject: &Subject<'_>, found: &mut Found<'_>) {
    of_files(subject, found, Some(|path| subject.rules.areas_of(path)));
}

pub(super) fn code_owner(subject: &Subject<'_>, found: &mut Found<'_>) {
    let owners = subject.timeline.code_owners.as_deref();
    of_files(
        subject,
        found,
        owners.map(|owners| |path| owners.of(path).iter().map(String::as_str)),
    );
}

pub(super) fn ai(subject: &Subject<'_>, found: &mut Found<'_>) {
    let Subject { timeline, participants, .. } = subject;
    let commits = || timeline.before_end().iter().filter(|it| it.kind == EventKind::Committed);
    let accounts = commits().filter_map(|commit| commit.actor).chain([timeline.header.author]);
    let by_branch = timeline.header.head.as_ref().and_then(|head| tool_of_branch(&head.value));
    let by_marks = commits().flat_map(|commit| commit.hints.signers()).chain(by_branch);
    let tools = accounts
        .filter_map(|account| participants.ai_name(account))
        .chain(by_marks.map(str::to_owned));
    add_or(subject, found, tools.collect(), Value::text(NONE));
}

pub(super) fn ai_review(subject: &Subject<'_>, found: &mut Found<'_>) {
    let Subject { timeline, participants, .. } = subject;
    let reviews = timeline.before_end().iter().filter(|it| it.kind == EventKind::Reviewed);
    let reviewers =
        reviews.filter_map(|review| review.actor).filter(|it| !timeline.is_own(*it, participants));
    let is_known = timeline.covers_all(timeline.coverage.reviews);
    let otherwise = if is_known { Value::text(NONE) } else { Value::Unknown };
    add_or(
        subject,
        found,
        reviewers.filter_map(|it| participants.ai_name(it)).collect(),
        otherwise,
    );
}

fn add_or(
    subject: &Subject<'_>,
    found: &mut Found<'_>,
    names: BTreeSet<String>,
    otherwise: Value<'_>,
) {
    if subject.is_pull() {
        names.iter().for_each(|name| found.add(Value::text(name)));
        if names.is_empty() {
            found.add(otherwise);
        }
    }
}
