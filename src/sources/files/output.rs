//! Holds a file's records back until it has been read to its end.

use super::code_owners::Candidate;
use super::{Context, Fault, Found, Refusal, Sink, Stamp, limits};
use crate::model::{Body, Record};

/// How much is held back, by [`weight`]. A file with more is passed on in parts.
const HELD_WEIGHT: usize = 30_000;

/// A record's rough cost in memory and in writing, in events.
pub(crate) fn weight(record: &Record) -> usize {
    match &record.body {
        Body::Item(item) => {
            4 + item.events.len() + item.code.known_files().map_or(0, <[_]>::len) / 4
        }
        Body::Checks(checks) => checks.runs.len(),
        Body::CodeOwners(rules) => 1 + rules.len(),
        Body::Delivery(news) => 1 + news.commits.len() + news.deployments.len(),
        Body::Team(team) => 1 + team.members.len(),
        Body::Milestone(_) | Body::Repo { .. } | Body::RepoDetails(_) => 1,
    }
}

pub(super) struct Output<'a> {
    pub context: &'a Context,
    sink: &'a mut Sink<'a>,
    held: Vec<Record>,
    held_weight: usize,
    /// Pull requests and issues of the current file that have been passed on.
    passed_items: usize,
    notes: Vec<String>,
    /// The CODEOWNERS file that GitHub would use, of those read so far.
    pub code_owners: Option<Candidate>,
    stopped: bool,
}

impl<'a> Output<'a> {
    pub(super) fn new(context: &'a Context, sink: &'a mut Sink<'a>) -> Self {
        let (held, notes) = (Vec::new(), Vec::new());
        Self {
            context,
            sink,
            held,
            held_weight: 0,
            passed_items: 0,
            notes,
            code_owners: None,
            stopped: false,
        }
    }

    /// Whether the sink wants no more.
    pub(super) fn is_stopped(&self) -> bool {
        self.stopped
    }

    pub(super) fn send(&mut self, found: Found) {
        self.stopped = self.stopped || (self.sink)(found).is_break();
    }

    /// Takes all of these records or, if one is over a limit, none.
    pub(super) fn push(&mut self, records: Vec<Record>) -> Result<(), String> {
        records.iter().try_for_each(check)?;
        self.held_weight += records.iter().map(weight).sum::<usize>();
        self.held.extend(records);
        if self.held_weight > HELD_WEIGHT {
            self.pass_on();
        }
        Ok(())
    }

    /// Says something about the current file, once, if it loads.
    pub(super) fn note(&mut self, note: String) {
        if !self.notes.contains(&note) {
            self.notes.push(note);
        }
    }

    pub(super) fn refuse(&mut self, file: &str, fault: Fault) {
        self.send(Found::Refused(Refusal { file: file.to_owned(), fault }));
    }

    /// Ends the current file: passes on what is held, or drops it and refuses the file.
    pub(super) fn finish(&mut self, file: &str, result: Result<(), Fault>) {
        let notes = std::mem::take(&mut self.notes);
        match result {
            Ok(()) => {
                self.pass_on();
                notes.iter().for_each(|note| self.send(Found::Note(format!("{file}: {note}"))));
            }
            Err(mut fault) => {
                if self.passed_items > 0 {
                    // The start of a large file is already stored, so keep all its sound part.
                    self.pass_on();
                    let count = self.passed_items;
                    fault.cause += &format!("; the {count} items before it were loaded");
                }
                self.refuse(file, fault);
            }
        }
        self.held.clear();
        (self.held_weight, self.passed_items) = (0, 0);
    }

    fn pass_on(&mut self) {
        let records = std::mem::take(&mut self.held);
        self.held_weight = 0;
        self.passed_items += records.iter().filter(|r| matches!(r.body, Body::Item(_))).count();
        if !records.is_empty() {
            self.send(Found::Records(records));
        }
    }
}

/// The limits that hold for every format.
fn check(record: &Record) -> Result<(), String> {
    let mut longest = record.repo.name.len();
    let mut see = |name: &str| longest = longest.max(name.len());
    match &record.body {
        Body::Item(item) if item.number < 1 => return Err("numbers start at 1".to_owned()),
        Body::Item(item) if item.events.len() > limits::EVENTS => {
            return Err(limits::too_many_events());
        }
        Body::Item(item) => {
            if let Some(header) = &item.header {
                let moments = [Some(header.opened), header.closed.value, header.merged];
                for at in moments.into_iter().flatten().map(|moment| moment.earliest) {
                    Stamp::checked(at)?;
                }
                Stamp::checked(header.updated_at())?;
                see(&header.title.value);
                header.merged_by.iter().chain([&header.author]).for_each(|who| see(&who.login));
                header.base.iter().chain(&header.head).for_each(|branch| see(&branch.value));
                header.assigned().for_each(|who| see(&who.login));
                if let Some(list) = &header.requested {
                    list.value.people.iter().for_each(|who| see(&who.login));
                    list.value.teams.iter().for_each(|slug| see(slug));
                }
                header.labels.iter().flat_map(|seen| &seen.value).for_each(|label| see(label));
            }
            item.code.known_files().into_iter().flatten().for_each(|file| see(&file.path));
            for event in &item.events {
                Stamp::checked(event.at.earliest)?;
                event.actor.iter().chain(&event.person).for_each(|who| see(&who.login));
                event.subject.iter().for_each(|subject| see(subject));
            }
        }
        Body::Milestone(milestone) => see(&milestone.title),
        Body::Team(team) => {
            see(&team.slug);
            team.members.iter().for_each(|member| see(&member.login));
        }
        Body::Checks(checks) => checks.runs.iter().for_each(|run| see(&run.name)),
        Body::Repo { .. } | Body::RepoDetails(_) | Body::CodeOwners(_) | Body::Delivery(_) => {}
    }
    if longest > limits::NAME_BYTES {
        return Err(format!("over the limit of {} bytes in a title or name", limits::NAME_BYTES));
    }
    Ok(())
}
