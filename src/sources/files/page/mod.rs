//! What the two kinds of saved pull-request page, text and HTML, have in common.

mod link;

use std::io::Read;

use chrono::TimeDelta;

pub(super) use link::{Anchor, Place, Target};

use super::{Fault, Text, limits};
use crate::model::{
    Account, Body, Coverage, Event, EventKind, Header, Item, ItemKind, Milestone, Moment, Record,
    Seen, Size, Time,
};

/// Puts a title from the timeline before every title from a sidebar, which is the current one.
const FORMER_TITLE: TimeDelta = TimeDelta::days(120 * 365);

pub(super) fn read_text(input: &mut dyn Read) -> Result<String, Fault> {
    let mut bytes = Vec::new();
    if input.take(limits::PAGE_BYTES + 1).read_to_end(&mut bytes)? as u64 > limits::PAGE_BYTES {
        let limit = limits::size(limits::PAGE_BYTES);
        return Err(Fault::new(format!("over the limit of {limit} for one page")));
    }
    let text = Text::decode(&bytes);
    Ok(text.replace("\r\n", "\n").replace('\r', "\n"))
}

/// Text as a browser shows it, with each run of white space as one space.
pub(super) fn squeezed<'a>(pieces: impl IntoIterator<Item = &'a str>) -> String {
    String::from_iter(pieces).split_whitespace().collect::<Vec<_>>().join(" ")
}

/// What a page says of its pull request.
pub(super) struct Page {
    pub place: Place,
    pub title: String,
    pub author: Account,
    pub opened: Moment,
    pub base: Option<String>,
    pub draft: Option<bool>,
    pub size: Option<Size>,
    /// `None` if the page has no sidebar.
    pub sidebar: Option<Sidebar>,
    pub events: Vec<Event<Account>>,
    /// Each commit's hash, after how many of the events it is listed.
    pub commits: Vec<(usize, String)>,
}

#[derive(Default)]
pub(super) struct Sidebar {
    pub labels: Vec<String>,
    pub milestone: Option<Milestone>,
}

impl Page {
    /// The last time at which the page is sure to have been true.
    pub(super) fn updated_at(&self) -> Time {
        self.events.iter().map(|event| event.at.earliest).fold(self.opened.earliest, Time::max)
    }

    pub(super) fn merge(&self) -> Option<&Event<Account>> {
        self.events.iter().rfind(|event| event.kind == EventKind::Merged)
    }

    /// The merge, or the close that was never undone.
    pub(super) fn end(&self) -> Option<Moment> {
        let toggles =
            |e: &&Event<Account>| matches!(e.kind, EventKind::Closed | EventKind::Reopened);
        let close = self.events.iter().rfind(toggles).filter(|e| e.kind == EventKind::Closed);
        self.merge().or(close).map(|event| event.at)
    }

    pub(super) fn into_records(self, coverage: Coverage, patterns: Option<i64>) -> Vec<Record> {
        let updated = self.updated_at();
        let mut header = Header::new(self.author.clone(), self.opened, &self.title, updated);
        header.closed.value = self.end();
        header.merged = self.merge().map(|merge| merge.at);
        header.merged_by = self.merge().and_then(|merge| merge.actor.clone());
        header.draft = self.draft.map(|draft| Seen::new(updated, draft));
        header.size = self.size.map(|size| Seen::new(updated, size));
        header.base = self.base.map(|base| Seen::new(updated, base));

        let record = |seen_at, body| Record { repo: self.place.repo.clone(), seen_at, body };
        let former_title = |event: &Event<Account>| {
            let milestone = Milestone::titled(event.milestone?, event.subject.as_deref()?);
            Some(record(event.at.earliest - FORMER_TITLE, Body::Milestone(milestone)))
        };
        let mut records: Vec<_> = self.events.iter().filter_map(former_title).collect();
        if let Some(Sidebar { labels, milestone }) = self.sidebar {
            header.labels = Some(Seen::new(updated, labels));
            header.milestone = Some(Seen::new(updated, milestone.as_ref().map(|m| m.number)));
            records.extend(milestone.map(|milestone| record(updated, Body::Milestone(milestone))));
        }
        let events = with_commits(self.opened, self.events, self.commits);
        let item = Item::new(ItemKind::Pull, self.place.number);
        let item = Item { header: Some(header), events, coverage, patterns, ..item };
        records.push(record(updated, Body::Item(Box::new(item))));
        records
    }
}

/// A page does not date its commits, so each gets the stretch between its neighbours.
fn with_commits(
    opened: Moment,
    events: Vec<Event<Account>>,
    commits: Vec<(usize, String)>,
) -> Vec<Event<Account>> {
    let mut all = Vec::with_capacity(events.len() + commits.len());
    let mut commits = commits.into_iter().peekable();
    let mut before = opened;
    for (index, next) in events.into_iter().map(Some).chain([None]).enumerate() {
        // Replies in a thread are listed with it, out of order.
        let is_in_order = next.as_ref().is_none_or(|next| next.kind != EventKind::LineCommented);
        if is_in_order {
            let after = next.as_ref().map_or(before, |next| next.at);
            // Never exact, so that a source with the real date overrides it.
            let latest = after.latest.max(before.earliest + TimeDelta::seconds(1));
            let at = Moment { earliest: before.earliest, latest };
            while let Some((_, sha)) = commits.next_if(|(listed_after, _)| *listed_after <= index) {
                all.push(Event {
                    subject: Some(sha),
                    ..Event::new(EventKind::Committed, at, None)
                });
            }
            before = after;
        }
        all.extend(next);
    }
    all
}
