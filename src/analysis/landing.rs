//! How a pull request landed. One that a merge bot landed and then closed, the forge calls closed.

use super::rules::is_login;
use super::{Participants, StageHistory, Timeline};
use crate::model::{ActorId, Event, EventKind, Hints, PullState, Stage, commit_key};
use crate::settings::MergeRule;

const BORS_PREFIX: &str = "[Merged by Bors]";
const MERGED_LABEL: &str = "Merged";
const GRAPHITE: &str = "graphite-app";

/// Makes the close of such a pull request its merge.
pub(super) fn recognise(timeline: &mut Timeline, rules: &[MergeRule], participants: &Participants) {
    if timeline.state() != PullState::Closed {
        return;
    }
    let header = &timeline.header;
    let close = timeline.last_toggle().filter(|event| event.kind == EventKind::Closed);
    let closer = close.and_then(|event| event.actor);
    let closed_it = |name: &str| closer.is_some_and(|id| is_login(name, participants.login(id)));
    let has_label = |name: &str| timeline.labels().any(|label| label.eq_ignore_ascii_case(name));
    // People use this label too, for work that went in some other way.
    let bot_labelled = || {
        let is_bot = |actor: Option<ActorId>| actor.is_some_and(|actor| participants.is_bot(actor));
        let by_bot = |e: &Event| e.subject.as_deref() == Some(MERGED_LABEL) && is_bot(e.actor);
        closer.is_none() || is_bot(closer) || timeline.events.iter().any(by_bot)
    };
    // Graphite's queue also closes the drafts that it opens to try a change.
    let graphite_landed = || {
        closed_it(GRAPHITE)
            && closer != Some(header.author)
            && StageHistory::of(timeline, participants).current().stage == Stage::Approved
    };
    let by_commit = close.is_some_and(|event| event.hints.contains(Hints::CLOSED_BY_COMMIT));
    let fits = |rule: &MergeRule| {
        rule.title_prefix.as_deref().is_none_or(|prefix| header.title.value.starts_with(prefix))
            && rule.label.as_deref().is_none_or(has_label)
            && rule.closed_by.as_deref().is_none_or(closed_it)
            && (by_commit || !rule.closed_by_commit)
    };
    if header.title.value.starts_with(BORS_PREFIX)
        || (has_label(MERGED_LABEL) && bot_labelled())
        || rules.iter().any(fits)
        || graphite_landed()
    {
        timeline.header.merged = timeline.header.closed.value;
        timeline.header.merged_by = closer;
    }
}

/// The keys of the commits that may have landed a merged pull request, the likelier first. The event
/// is right where an old pull request's merge commit is not, and a fast-forward has only its head.
pub(super) fn commits(timeline: &Timeline) -> [u64; 2] {
    if timeline.state() != PullState::Merged {
        return [0; 2];
    }
    let of = |kind| timeline.events.iter().rfind(|event| event.kind == kind)?.subject.as_ref();
    let by_event = of(EventKind::Merged).or_else(|| of(EventKind::Closed));
    let mut named = by_event.into_iter().chain(&timeline.code.merge_commit);
    let head =
        timeline.code.heads.iter().max_by_key(|(_, seen_at)| **seen_at).map(|(hash, _)| hash);
    [named.next().or(head), named.next()].map(|hash| hash.map_or(0, |hash| commit_key(hash)))
}
