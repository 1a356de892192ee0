//! Reviews, comments, events and files that come in lists of their own, apart from their pull request.
//!
//! They are gathered by item until the file ends, because only a list that was read to its end
//! shows that nothing is missing from it.

use std::collections::BTreeMap;

use super::output::Output;
use crate::model::{
    Account, Body, ChangedFile, Coverage, Event, EventKind, Files, Item, ItemKind, Record, RepoRef,
    Seen, Time,
};
use crate::sources::rest::item::concerns_issues;
use crate::sources::rest::{Comment, Entry, FileEntry, Issue, Review, address, repo_or_fallback};
use crate::sources::{Context, Text, limits};

/// With more events than this in hand, they are passed on and only their coverage waits.
const HELD_EVENTS: usize = 100_000;
const HELD_ITEMS: usize = 200_000;

type Key = (RepoRef, i32);

/// What one file lists of one item.
#[derive(Default)]
struct Listed {
    is_pull: bool,
    events: Vec<Event<Account>>,
    files: Vec<ChangedFile>,
    count: usize,
    has_reviews: bool,
    has_comments: bool,
    /// When the item was opened, if it is in a whole repository's list of events.
    opened: Option<Time>,
    /// The last time in its own timeline or list of events, if the file has one.
    timeline_end: Option<Time>,
    /// That list has comments, commits or reviews, so it is the timeline.
    is_full_timeline: bool,
}

/// One array of entries that do not each say whose they are.
#[derive(Default)]
struct Reply {
    repo: Option<RepoRef>,
    /// The items that some of the entries name.
    items: BTreeMap<i32, ItemKind>,
    events: Vec<Event<Account>>,
    end: Option<Time>,
    is_full_timeline: bool,
}

pub(super) struct Loose<'a> {
    file: &'a str,
    /// Which array of the file is being read.
    pub reply: usize,
    items: BTreeMap<Key, Listed>,
    replies: BTreeMap<usize, Reply>,
    held: usize,
    unplaced: usize,
    /// The span of a whole repository's list of events.
    oldest: Option<Time>,
    newest: Option<Time>,
}

impl<'a> Loose<'a> {
    pub(super) fn new(file: &'a str) -> Self {
        let (items, replies) = Default::default();
        Self { file, reply: 0, items, replies, held: 0, unplaced: 0, oldest: None, newest: None }
    }

    pub(super) fn add_review(
        &mut self,
        review: &Review<'_>,
        context: &Context,
    ) -> Result<(), String> {
        let (key, _) = self.place(&[&review.html_url, &review.pull_request_url], context)?;
        self.add(key, true, review.event(&context.patterns))?.has_reviews = true;
        Ok(())
    }

    pub(super) fn add_comment(
        &mut self,
        comment: &Comment<'_>,
        context: &Context,
    ) -> Result<(), String> {
        let (key, kind) = self.place(&[&comment.html_url, &comment.issue_url], context)?;
        // Only the web address tells an issue from a pull request.
        if kind == ItemKind::Pull || comment.html_url.is_none() {
            let event = comment.event(&context.patterns);
            self.add(key, kind == ItemKind::Pull, [event])?.has_comments = true;
        }
        Ok(())
    }

    pub(super) fn add_line_comment(
        &mut self,
        comment: &Comment<'_>,
        context: &Context,
    ) -> Result<(), String> {
        let (key, _) = self.place(&[&comment.html_url, &comment.pull_request_url], context)?;
        self.add(key, true, [comment.line_event()]).map(drop)
    }

    pub(super) fn add_file(
        &mut self,
        entry: &FileEntry<'_>,
        context: &Context,
    ) -> Result<(), String> {
        let (key, _) = self.place(&[&entry.blob_url, &entry.contents_url], context)?;
        self.held += 1;
        self.add(key, true, None)?.files.push(entry.file());
        Ok(())
    }

    /// Returns the copy of the item that the entry carries, if it has one.
    pub(super) fn add_entry(
        &mut self,
        entry: Entry<'_>,
        output: &mut Output<'_>,
    ) -> Result<Vec<Record>, String> {
        let mut events = Vec::new();
        entry.decode_into(&mut events, &output.context.patterns)?;
        let at = entry.created_at.map(|stamp| stamp.0);
        let Some(issue) = &entry.issue else {
            return self.add_unplaced(&entry, events).map(|()| Vec::new());
        };
        self.oldest = self.oldest.into_iter().chain(at).min();
        self.newest = self.newest.max(at);
        let is_pull = issue.kind() == ItemKind::Pull;
        events.retain(|event| is_pull || concerns_issues(event.kind));
        let key = (issue.0.repo(output.context)?, issue.0.number.0);
        self.add(key, is_pull, events)?.opened = Some(issue.0.created_at.0);
        listed_issue(issue, output)
    }

    fn add_unplaced(&mut self, entry: &Entry<'_>, new: Vec<Event<Account>>) -> Result<(), String> {
        // The list for a whole repository has a null `issue` where that was deleted.
        if self.oldest.is_some() {
            return Ok(());
        }
        self.unplaced += new.len().max(1);
        if self.unplaced > HELD_EVENTS {
            return Err(limits::too_many_events());
        }
        let reply = self.replies.entry(self.reply).or_default();
        // Commits and references may lie in a fork.
        let is_here = entry.kind().is_some_and(|kind| kind != EventKind::Committed);
        // An entry of comments on code has no address of its own.
        let comment = entry.comments.as_ref().and_then(|comments| comments.0.first());
        let inner = comment.and_then(|first| address(&[&first.html_url, &first.pull_request_url]));
        if let Some(place) = inner.or(address(&[&entry.html_url, &entry.url])).filter(|_| is_here) {
            reply.repo.get_or_insert_with(|| place.repo());
            reply.items.extend(place.item().map(|(kind, number)| (number, kind)));
        }
        let timed = new.iter().filter(|event| event.kind != EventKind::Committed);
        let times = timed.map(|event| event.at.latest).chain(entry.created_at.map(|at| at.0));
        reply.end = reply.end.max(times.max());
        reply.is_full_timeline |=
            entry.kind().is_some_and(|kind| kind.is_written() || kind == EventKind::Committed);
        reply.events.extend(new);
        Ok(())
    }

    fn place(
        &self,
        urls: &[&Option<Text<'_>>],
        context: &Context,
    ) -> Result<(Key, ItemKind), String> {
        let address = address(urls);
        let repo = repo_or_fallback(address.as_ref().map(|address| address.repo()), context)?;
        match address.and_then(|address| address.item()) {
            Some((kind, number)) => Ok(((repo, number), kind)),
            None => Ok(((repo, self.number_in_name()?), ItemKind::Pull)),
        }
    }

    /// The one number in the file's name, as in `timeline-12.json`, else its folder's.
    fn number_in_name(&self) -> Result<i32, String> {
        let mut path = self.file.rsplit(['/', '\\', ':']);
        let name = path.next().unwrap_or_default();
        let mut numbers = name.split(|c: char| !c.is_ascii_digit()).filter(|run| !run.is_empty());
        let number = match (numbers.next(), numbers.next()) {
            (None, _) => path.next(),
            (number, None) => number,
            _ => None,
        };
        number.and_then(|number| number.parse().ok()).ok_or_else(|| {
            "it does not say which pull request it is about: save each one's reply in a file \
             named with its number alone, such as timeline-12.json"
                .to_owned()
        })
    }

    fn add(
        &mut self,
        key: Key,
        is_pull: bool,
        events: impl IntoIterator<Item = Event<Account>>,
    ) -> Result<&mut Listed, String> {
        let listed = self.items.entry(key).or_default();
        listed.is_pull |= is_pull;
        for event in events {
            listed.count += 1;
            if listed.count > limits::EVENTS {
                return Err(limits::too_many_events());
            }
            if event.kind != EventKind::Committed {
                self.newest = self.newest.max(Some(event.at.latest));
            }
            self.held += 1;
            listed.events.push(event);
        }
        Ok(listed)
    }

    /// Keeps memory bounded in a very long list.
    pub(super) fn relieve(&mut self, output: &mut Output<'_>) -> Result<(), String> {
        if self.held > HELD_EVENTS || self.items.len() > HELD_ITEMS {
            self.pass_on(false, output)?;
        }
        if self.items.len() > HELD_ITEMS {
            self.items.clear();
            output.note(format!("too many items to vouch for: split it by {HELD_ITEMS}"));
        }
        Ok(())
    }

    /// Ends the file. It covers nothing unless `is_whole`.
    pub(super) fn finish(mut self, is_whole: bool, output: &mut Output<'_>) -> Result<(), String> {
        if self.oldest.is_none() {
            self.place_replies(output.context)?;
        }
        self.pass_on(is_whole, output)
    }

    fn place_replies(&mut self, context: &Context) -> Result<(), String> {
        let replies = std::mem::take(&mut self.replies);
        let repo = replies.values().find_map(|reply| reply.repo.clone());
        let in_file: BTreeMap<_, _> = replies.values().flat_map(|r| r.items.clone()).collect();
        for reply in replies.into_values().filter(|reply| !reply.events.is_empty()) {
            let named = if reply.items.is_empty() { &in_file } else { &reply.items };
            let (number, kind) = match named.first_key_value() {
                Some((&number, &kind)) if named.len() == 1 => (number, kind),
                Some(_) => return Err("timelines run together: save each in a file".to_owned()),
                None => (self.number_in_name()?, ItemKind::Issue),
            };
            let is_pull = kind == ItemKind::Pull || reply.events.iter().any(is_only_on_pulls);
            let mut events = reply.events;
            if !is_pull && !named.is_empty() {
                events.retain(|event| concerns_issues(event.kind));
            }
            let repo = repo_or_fallback(reply.repo.or_else(|| repo.clone()), context)?;
            let listed = self.add((repo, number), is_pull, events)?;
            listed.timeline_end = listed.timeline_end.max(reply.end);
            listed.is_full_timeline |= reply.is_full_timeline;
        }
        Ok(())
    }

    fn pass_on(&mut self, claim_coverage: bool, output: &mut Output<'_>) -> Result<(), String> {
        self.held = 0;
        for ((repo, number), listed) in &mut self.items {
            let kind = if listed.is_pull { ItemKind::Pull } else { ItemKind::Issue };
            let mut item = Item::new(kind, *number);
            item.events = std::mem::take(&mut listed.events);
            if listed.opened.is_some() {
                // That list runs newest first, and the order of events in one second matters.
                item.events.reverse();
            }
            // The list has no time of its own, so any list that has one is newer.
            let files = Some(std::mem::take(&mut listed.files)).filter(|files| !files.is_empty());
            item.code.files =
                files.map(|files| Seen::new(Time::UNIX_EPOCH, Files::new(files, false)));
            if claim_coverage {
                item.coverage = listed.coverage(self.oldest, self.newest);
            } else if item.events.is_empty() && item.code.is_empty() {
                continue;
            }
            let read_bodies = item.events.iter().any(|event| event.kind.is_written());
            item.patterns = read_bodies.then(|| output.context.patterns.fingerprint());
            let (seen_at, body) = (self.newest.unwrap_or_default(), Body::Item(Box::new(item)));
            output.push(vec![Record { repo: repo.clone(), seen_at, body }])?;
        }
        Ok(())
    }
}

impl Listed {
    /// A list was downloaded after the newest thing in it, so it is whole up to then. One that
    /// runs newest first is whole only for the items that were opened within its span.
    fn coverage(&self, oldest: Option<Time>, newest: Option<Time>) -> Coverage {
        let is_spanned = self.opened.zip(oldest).is_some_and(|(opened, oldest)| oldest <= opened);
        let states = newest.filter(|_| is_spanned).max(self.timeline_end);
        let written = self.timeline_end.filter(|_| self.is_full_timeline);
        Coverage {
            reviews: newest.filter(|_| self.has_reviews).max(written),
            comments: newest.filter(|_| self.has_comments).max(written),
            requests: states,
            states,
        }
    }
}

fn is_only_on_pulls(event: &Event<Account>) -> bool {
    use EventKind::{Assigned, Commented, Labeled, Renamed, Unlabeled};
    !concerns_issues(event.kind)
        && !matches!(event.kind, Assigned | Commented | Labeled | Unlabeled | Renamed)
}

/// The records of an issue as a list has it, without its timeline.
pub(super) fn listed_issue(
    issue: &Issue<'_>,
    output: &mut Output<'_>,
) -> Result<Vec<Record>, String> {
    if issue.0.has_foreign_milestone() {
        output.note("milestones that belong to another repository were left out".to_owned());
    }
    Ok(issue.records(&issue.0.repo(output.context)?, Vec::new(), &output.context.patterns))
}
