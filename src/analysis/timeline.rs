//! An item's events with the gaps that sources leave filled in.

use std::collections::{HashMap, HashSet};

use super::rules::is_login;
use super::stays::stays;
use super::{Cast, Rules};
use crate::model::{
    ActorId, Coverage, Event, EventKind, Header, Item, ItemKind, Moment, PullState, Seen, Time,
    Verdict,
};
use crate::settings::MergeRule;

const BORS_PREFIX: &str = "[Merged by Bors]";
const MERGED_LABEL: &str = "Merged";

#[derive(Debug, Clone)]
pub struct Timeline {
    pub kind: ItemKind,
    /// Agrees with the events on whether and when it ended, and counts a bot's landing as merged.
    pub header: Header,
    /// In order. Each review has its verdict of the time, and each line comment is either part
    /// of a review or has become one.
    pub events: Vec<Event>,
    pub coverage: Coverage,
    pub opened_as_draft: bool,
}

impl Timeline {
    /// `None` for an item of which only loose events are known.
    pub fn new(item: &Item, rules: &Rules, cast: &Cast) -> Option<Self> {
        let header = item.header.clone()?;
        let events = resolve_reviews(&item.events);
        let first_change = events.iter().find_map(|event| match event.kind {
            EventKind::ReadyForReview => Some(true),
            EventKind::ConvertedToDraft => Some(false),
            _ => None,
        });
        let is_draft = header.draft.as_ref().is_some_and(|draft| draft.value);
        let opened_as_draft = first_change.unwrap_or(is_draft);
        let mut timeline =
            Self { kind: item.kind, header, events, coverage: item.coverage, opened_as_draft };
        timeline.settle_end();
        timeline.recognise_landing(&rules.settings.merge_bots, cast);
        Some(timeline)
    }

    pub fn state(&self) -> PullState {
        match (self.header.merged, self.header.closed.value) {
            (Some(_), _) => PullState::Merged,
            (None, Some(_)) => PullState::Closed,
            (None, None) => PullState::Open,
        }
    }

    pub fn opened_at(&self) -> Time {
        self.header.opened.midpoint()
    }

    /// The merge, or the close that was never undone.
    pub fn end(&self) -> Option<Moment> {
        self.header.merged.or(self.header.closed.value)
    }

    pub fn ended_at(&self) -> Option<Time> {
        self.end().map(|end| end.midpoint().max(self.opened_at()))
    }

    /// The events up to the end. Of those in the same second all count; of those known only
    /// to the same day, the ones that the source lists first.
    pub fn before_end(&self) -> &[Event] {
        let Some(end) = self.end() else { return &self.events };
        let count = self.events.partition_point(|event| event.at.midpoint() <= end.midpoint());
        let ends_it = |event: &Event| {
            event.at == end && matches!(event.kind, EventKind::Merged | EventKind::Closed)
        };
        let listed = self.events[..count].iter().rposition(ends_it).filter(|_| !end.is_exact());
        &self.events[..listed.unwrap_or(count)]
    }

    /// Whether events covered up to `through` are all there were before the end.
    pub fn covers_all(&self, through: Option<Time>) -> bool {
        through >= Some(self.end().map_or(self.header.updated_at(), |end| end.earliest))
    }

    /// The timeline as it stood at `time`, or `None` if it was opened later.
    pub fn until(mut self, time: Time) -> Option<Self> {
        if self.opened_at() > time {
            return None;
        }
        let stay = stays(&self).into_iter().find(|stay| stay.is_member_at(time));
        let happened = |moment: &Moment| moment.midpoint() <= time;
        let later = self.events.split_off(self.events.partition_point(|e| happened(&e.at)));
        let reopened_later = later.iter().any(|event| event.kind == EventKind::Reopened);
        let closed_then = self.last_toggle().filter(|event| event.kind == EventKind::Closed);
        let closed_then = closed_then.map(|event| event.at).filter(|_| reopened_later);
        // The milestone may be known only by the title under which the item later left it.
        let joining = self.events.iter_mut().rfind(|event| event.kind == EventKind::Milestoned);
        if let Some((joining, stay)) = joining.zip(stay.as_ref().filter(|s| s.title.is_some())) {
            joining.subject.clone_from(&stay.title);
        }
        let header = &mut self.header;
        header.merged = header.merged.filter(happened);
        header.merged_by = header.merged.and(header.merged_by);
        header.closed.value = header.closed.value.filter(happened).or(closed_then);
        header.closed.at = header.closed.at.min(time);
        // A stay that is known only by its title must be left to the events.
        let milestone = stay.map_or(Some(None), |stay| stay.milestone.map(Some));
        header.milestone = milestone.map(|number| Seen::new(time, number));
        for event in later.iter().rev() {
            undo(header, event);
        }
        Some(self)
    }

    fn last_toggle(&self) -> Option<&Event> {
        self.events.iter().rfind(|e| matches!(e.kind, EventKind::Closed | EventKind::Reopened))
    }

    /// Events may be newer or more precise than the header.
    fn settle_end(&mut self) {
        if let Some((kind, at)) = self.last_toggle().map(|event| (event.kind, event.at)) {
            let closed = &mut self.header.closed;
            let is_newer = at.earliest >= closed.at;
            if kind == EventKind::Reopened {
                closed.value = closed.value.filter(|_| !is_newer);
            } else if closed.value.map_or(at.earliest > closed.at, |known| known.contains(at)) {
                closed.value = Some(at);
            }
        }
        if let Some(merge) = self.events.iter().find(|event| event.kind == EventKind::Merged) {
            let known = self.header.merged.filter(|known| !known.contains(merge.at));
            self.header.merged = known.or(Some(merge.at));
            self.header.merged_by = self.header.merged_by.or(merge.actor);
        }
    }

    fn recognise_landing(&mut self, rules: &[MergeRule], cast: &Cast) {
        if self.kind != ItemKind::Pull || self.state() != PullState::Closed {
            return;
        }
        let close = self.last_toggle().filter(|event| event.kind == EventKind::Closed);
        let closer = close.and_then(|event| event.actor);
        let title = &self.header.title.value;
        let has_label = |name: &str| {
            let mut labels = self.header.labels.iter().flat_map(|labels| &labels.value);
            labels.any(|label| label.eq_ignore_ascii_case(name))
        };
        // People use this label too, for work that went in some other way.
        let bot_labelled = || {
            let is_bot = |actor: Option<ActorId>| actor.is_some_and(|actor| cast.is_bot(actor));
            let by_bot = |e: &Event| e.subject.as_deref() == Some(MERGED_LABEL) && is_bot(e.actor);
            closer.is_none() || is_bot(closer) || self.events.iter().any(by_bot)
        };
        let fits = |rule: &MergeRule| {
            let closed_it = |name: &str| closer.is_some_and(|id| is_login(name, cast.login(id)));
            rule.title_prefix.as_deref().is_none_or(|prefix| title.starts_with(prefix))
                && rule.label.as_deref().is_none_or(has_label)
                && rule.closed_by.as_deref().is_none_or(closed_it)
        };
        if title.starts_with(BORS_PREFIX)
            || (has_label(MERGED_LABEL) && bot_labelled())
            || rules.iter().any(fits)
        {
            self.header.merged = self.header.closed.value;
            self.header.merged_by = closer;
        }
    }
}

/// Takes one later event back out of the header.
fn undo(header: &mut Header, event: &Event) {
    match (event.kind, &event.subject, &mut header.labels) {
        (EventKind::Labeled, Some(label), Some(labels)) => labels.value.retain(|l| l != label),
        (EventKind::Unlabeled, Some(label), Some(labels)) => {
            if let Err(place) = labels.value.binary_search(label) {
                labels.value.insert(place, label.clone());
            }
        }
        (EventKind::Committed | EventKind::ForcePushed, ..) => header.size = None,
        _ => {}
    }
}

fn resolve_reviews(events: &[Event]) -> Vec<Event> {
    let of_kind = |kind: EventKind| events.iter().filter(move |event| event.kind == kind);
    let mut reviews: HashSet<i64> = of_kind(EventKind::Reviewed).filter_map(|e| e.id).collect();
    let dismissed: HashMap<i64, Verdict> = of_kind(EventKind::ReviewDismissed)
        .filter_map(|event| event.review_id.zip(event.verdict))
        .collect();
    let resolve = |event: &Event| {
        let mut event = event.clone();
        match event.kind {
            EventKind::Reviewed => {
                let before_dismissal = event.id.and_then(|id| dismissed.get(&id)).copied();
                event.verdict = event.verdict.max(before_dismissal);
            }
            EventKind::LineCommented => {
                if event.review_id.is_some_and(|review| !reviews.insert(review)) {
                    return None;
                }
                let review = Event::new(EventKind::Reviewed, event.at, event.actor);
                event = Event { id: event.review_id, ..review };
            }
            _ => {}
        }
        Some(event)
    };
    events.iter().filter_map(resolve).collect()
}
