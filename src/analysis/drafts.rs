//! When a pull request was a draft: by GitHub's flag, or by a mark in its title or labels.

use super::Timeline;
use crate::model::{Event, EventKind};

/// Whether one mark was there at the opening, and the events that put it on or took it off.
struct Mark {
    at_opening: bool,
    changes: Vec<(usize, bool)>,
}

impl Mark {
    /// Leaves out the last stretch, if the mark is still there after the first `count` events.
    fn ignore_if_left_on(&mut self, count: usize) {
        self.changes.retain(|(place, _)| *place < count);
        while self.changes.pop_if(|(_, is_on)| *is_on).is_some() {}
        self.at_opening &= !self.changes.is_empty();
    }
}

/// Whether it was a draft at the opening, and then after each event before its end.
pub(super) fn states(timeline: &Timeline) -> Vec<bool> {
    let count = timeline.before_end().len();
    let labels = timeline.draft_marks.labels.iter().map(|label| label_mark(timeline, label));
    let mut marks = Vec::from_iter(labels.chain([title_mark(timeline)]));
    if timeline.header.merged.is_some() {
        marks.iter_mut().for_each(|mark| mark.ignore_if_left_on(count));
    }
    let mut states = vec![false; count + 1];
    for Mark { at_opening, changes } in marks.into_iter().chain([github_flag(timeline)]) {
        let (mut is_on, mut changes) = (at_opening, changes.into_iter().peekable());
        for (happened, is_draft) in states.iter_mut().enumerate() {
            is_on = changes.next_if(|(place, _)| place + 1 == happened).map_or(is_on, |c| c.1);
            *is_draft |= is_on;
        }
    }
    states
}

fn changes(timeline: &Timeline, change: impl Fn(&Event) -> Option<bool>) -> Vec<(usize, bool)> {
    let events = timeline.events.iter().enumerate();
    events.filter_map(|(place, event)| Some((place, change(event)?))).collect()
}

fn github_flag(timeline: &Timeline) -> Mark {
    let changes = changes(timeline, |event| match event.kind {
        EventKind::ConvertedToDraft => Some(true),
        EventKind::ReadyForReview => Some(false),
        _ => None,
    });
    Mark { at_opening: timeline.opened_as_draft, changes }
}

fn title_mark(timeline: &Timeline) -> Mark {
    let is_marked = |title: &str| starts_with_any(title, &timeline.draft_marks.title_words);
    let mut changes = changes(timeline, |event| {
        event.subject.as_deref().filter(|_| event.kind == EventKind::Renamed).map(is_marked)
    });
    // A rename has the title before it. The title after it is the next one's, or the present one.
    let mut is_on = is_marked(&timeline.header.title.value);
    changes.iter_mut().rev().for_each(|(_, state)| std::mem::swap(state, &mut is_on));
    Mark { at_opening: is_on, changes }
}

fn label_mark(timeline: &Timeline, name: &str) -> Mark {
    let changes = changes(timeline, |event| {
        let is_it = event.subject.as_ref().is_some_and(|label| label.eq_ignore_ascii_case(name));
        let is_added = event.kind == EventKind::Labeled;
        (is_it && (is_added || event.kind == EventKind::Unlabeled)).then_some(is_added)
    });
    let labels = timeline.header.labels.as_ref();
    let has_it = labels.is_some_and(|seen| seen.value.iter().any(|l| l.eq_ignore_ascii_case(name)));
    let at_opening = changes.first().map_or(has_it, |(_, is_added)| !is_added);
    let last_change = changes.last().map(|(place, _)| timeline.events[*place].at.earliest);
    let mut mark = Mark { at_opening, changes };
    // A label that is deleted or renamed leaves its pull requests without an event.
    if !has_it && labels.is_some_and(|seen| Some(seen.at) >= last_change) {
        mark.ignore_if_left_on(usize::MAX);
    }
    mark
}

fn starts_with_any(title: &str, words: &[String]) -> bool {
    let bare = |text| str::trim_start_matches(text, |c: char| !c.is_alphanumeric());
    let title = bare(title);
    words.iter().map(|word| bare(word)).filter(|word| !word.is_empty()).any(|word| {
        title.split_at_checked(word.len()).is_some_and(|(start, rest)| {
            let runs_on =
                word.ends_with(char::is_alphanumeric) && rest.starts_with(char::is_alphanumeric);
            start.eq_ignore_ascii_case(word) && !runs_on
        })
    })
}

#[cfg(test)]
mod tests {
    use super::starts_with_any;

    #[test]
    fn a_title_word_stands_alone_at_the_start() {
        let words = ["WIP".to_owned(), "[Do not merge]".to_owned()];
        for title in ["WIP", "wip: x", "[WIP] x", "🚧 (Wip)x", "[do not merge]x"] {
            assert!(starts_with_any(title, &words), "{title}");
        }
        for title in ["Wipe the cache", "Fix WIP", "", "Wï", "Do not merge twice"] {
            assert!(!starts_with_any(title, &words), "{title}");
        }
    }
}
