//! What a pull request is for, and the marks by which a revert finds what it undoes.

use super::Subject;
use super::column::{Found, Value};
use crate::analysis::origins::{Signs, marks};

pub(super) fn kind(subject: &Subject<'_>, found: &mut Found<'_>) {
    if subject.is_pull() {
        found.add(Value::text(Signs::of(subject.timeline, subject.rules).kind()));
    }
}

/// For a merged revert: the hashes of the marks that it names.
pub(super) fn revert_of(subject: &Subject<'_>, found: &mut Found<'_>) {
    let signs = Signs::of(subject.timeline, subject.rules);
    if let Some(at) = subject.merged_at().filter(|_| signs.kind() == "revert") {
        signs.targets().into_iter().for_each(|mark| found.add_at(Value::Number(mark.hash()), at));
    }
}

/// For a merged pull request: the hashes of its own marks.
pub(super) fn own_marks(subject: &Subject<'_>, found: &mut Found<'_>) {
    if subject.merged_at().is_some() {
        marks(subject.timeline).for_each(|mark| found.add(Value::Number(mark.hash())));
    }
}
