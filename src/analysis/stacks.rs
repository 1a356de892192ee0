//! What one pull request shows of being in a stack. `snapshot::Stacks` finds the others.

use super::{Rules, Timeline};
use crate::model::{Base, EventKind};

/// Each branch that it has gone into and that may be another pull request's, in order.
pub(super) fn bases(timeline: &Timeline, rules: &Rules) -> Vec<Base> {
    let former = timeline.before_end().iter().filter_map(|event| {
        let base =
            || Base { branch: event.subject.clone(), until: Some(event.at.midpoint().into()) };
        let is_told = event.kind == EventKind::BaseChanged && event.subject.is_some();
        (is_told || event.kind == EventKind::Retargeted).then(base)
    });
    let present = timeline
        .header
        .base
        .iter()
        .map(|base| Base { branch: Some(base.value.clone()), until: None });
    let may_be_a_pull =
        |base: &Base| base.branch.as_deref().is_none_or(|branch| !rules.is_long_lived(branch));
    former.chain(present).filter(may_be_a_pull).collect()
}

pub(super) fn can_be_parent(timeline: &Timeline, rules: &Rules) -> bool {
    let header = &timeline.header;
    header.from_fork != Some(true)
        && header.head.as_ref().is_some_and(|head| !rules.is_long_lived(&head.value))
}

pub(super) fn may_have_a_parent(timeline: &Timeline, rules: &Rules) -> bool {
    timeline.header.stack.is_some() || !bases(timeline, rules).is_empty()
}
