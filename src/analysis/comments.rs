//! Reads stored comments and reviews under the settings in force.

use std::collections::{HashMap, HashSet};

use super::activity::writer;
use super::rules::is_login;
use super::{Participants, Rules};
use crate::model::{Association, Event, EventKind, Hints, Item, Tone, Verdict};

/// Drops deleted comments, gives each dismissed review its verdict back, and makes a review of
/// each comment on code whose review the source lacks.
pub(super) fn resolve_reviews(events: &[Event]) -> Vec<Event> {
    let of_kind = |kind: EventKind| events.iter().filter(move |event| event.kind == kind);
    let mut reviews: HashSet<i64> = of_kind(EventKind::Reviewed).filter_map(|e| e.id).collect();
    let deleted: HashSet<i64> = of_kind(EventKind::CommentDeleted).filter_map(|e| e.id).collect();
    let dismissed: HashMap<i64, Verdict> = of_kind(EventKind::ReviewDismissed)
        .filter_map(|event| event.review_id.zip(event.verdict))
        .collect();
    let with_line_comments: HashSet<i64> =
        of_kind(EventKind::LineCommented).filter_map(|e| e.review_id).collect();
    let resolve = |event: &Event| {
        let mut event = event.clone();
        match event.kind {
            EventKind::CommentDeleted | EventKind::Deleted => return None,
            EventKind::Commented | EventKind::LineCommented
                if event.id.is_some_and(|id| deleted.contains(&id)) =>
            {
                return None;
            }
            EventKind::Reviewed => {
                let before_dismissal = event.id.and_then(|id| dismissed.get(&id)).copied();
                event.verdict = event.verdict.max(before_dismissal);
                if event.verdict == Some(Verdict::ChangesRequested)
                    || event.id.is_some_and(|id| with_line_comments.contains(&id))
                {
                    event.hints.remove(Hints::ONLY_AGREES);
                }
            }
            EventKind::LineCommented => {
                if event.review_id.is_some_and(|review| !reviews.insert(review)) {
                    return None;
                }
                let review = Event::new(EventKind::Reviewed, event.at, event.actor);
                event = Event { id: event.review_id, association: event.association, ..review };
            }
            _ => {}
        }
        Some(event)
    };
    events.iter().filter_map(resolve).collect()
}

/// Gives each comment the tone that it has under the present approval patterns and bots.
pub(super) fn apply_settings(
    events: &mut [Event],
    item: &Item,
    rules: &Rules,
    participants: &Participants,
) {
    let patterns_changed = item.patterns.is_some_and(|read| read != rules.patterns.fingerprint());
    // The first release kept no hints, so there the stored tone is all that is known.
    let need_text = rules.patterns.need_text();
    let hints_decide = patterns_changed && item.source_version > 0 && !need_text;
    for event in events.iter_mut().filter(|event| event.kind.is_written()) {
        if hints_decide && event.tone == Tone::PatternApproval {
            event.tone = Tone::Plain;
        }
        let fits = event.hints.phrases().any(|phrase| rules.patterns.fit(phrase));
        if fits && (patterns_changed || !need_text) {
            event.tone = event.tone.max(Tone::PatternApproval);
        }
        let calls_a_bot =
            event.mention.is_some_and(|mention| rules.mentions_a_bot(mention, participants));
        if calls_a_bot || event.hints.contains(Hints::ONLY_COMMANDS) {
            event.tone = event.tone.max(Tone::Command);
        }
    }
}

/// For a public repository, in which anyone can comment and approve.
pub(super) fn mark_passers_by(events: &mut [Event], rules: &Rules, participants: &Participants) {
    let settings = &rules.settings.passers_by;
    let mut asked = HashSet::new();
    for event in events.iter_mut().filter(|_| settings.discount) {
        if event.kind == EventKind::ReviewRequested {
            asked.extend(event.person);
        }
        let person = writer(event);
        let is_passer_by = event.association == Some(Association::Stranger)
            && !asked.contains(&person)
            && !participants.team_members.contains(&person)
            && !settings.exempt.iter().any(|name| is_login(name, participants.login(person)));
        event.hints.set(Hints::PASSER_BY, is_passer_by);
    }
}
