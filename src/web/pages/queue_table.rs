//! The rows of a queue, and the names of its sections.

use super::parts::Linked;
use super::pull_code::first_names;
use super::table::{Cell, Head, Table};
use crate::model::{HoldReason, Query};
use crate::reports::Resolved;
use crate::reports::queue::{QueueSection, Waiting};
use crate::words;
use crate::words::Link;

/// Whom a queue is for.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Whose {
    Everyone,
    Viewer,
    Person,
    Team,
}

impl Whose {
    pub(super) fn of(people: &[String], teams: &[String], viewer: Option<&str>) -> Self {
        match people {
            [only] if viewer.is_some_and(|login| login.eq_ignore_ascii_case(only)) => Self::Viewer,
            [_, ..] => Self::Person,
            [] if teams.is_empty() => Self::Everyone,
            [] => Self::Team,
        }
    }

    pub(super) fn heading(self, section: QueueSection) -> &'static str {
        use QueueSection::*;
        match (section, self) {
            (Review, Self::Everyone) => "Waiting on reviewers",
            (Review, Self::Team) => "Reviews that the team owes",
            (Review, _) => "Review these",
            (Reply, Self::Everyone) => "Back with their authors",
            (Reply, Self::Team) => "Back with the team's authors",
            (Reply, Self::Viewer) => "Back with you",
            (Reply, Self::Person) => "Back with them",
            (Merge, _) => "Ready to merge",
            (AlsoAsked, Self::Viewer) => "You were also asked",
            (AlsoAsked, _) => "Also asked, but someone else's turn",
            (Elsewhere, Self::Viewer) => "Yours, waiting on others",
            (Elsewhere, Self::Person) => "Their own, waiting on others",
            (Elsewhere, _) => "Written by the team, waiting on others",
            (Blocked, _) => "Blocked",
            (Draft, _) => "Drafts",
            (Unanswered, _) => "Dormant, and never answered or still asking for a review",
            (Dormant, _) => "Dormant",
        }
    }

    pub(super) fn tab(self, section: QueueSection) -> &'static str {
        match section {
            QueueSection::Review => "To review",
            QueueSection::Reply if self == Self::Everyone => "With authors",
            QueueSection::Reply => "To answer",
            QueueSection::Merge => "To merge",
            QueueSection::AlsoAsked => "Also asked",
            QueueSection::Elsewhere => "With others",
            QueueSection::Blocked => "Blocked",
            QueueSection::Draft => "Drafts",
            QueueSection::Unanswered | QueueSection::Dormant => "Dormant",
        }
    }
}

/// Where most rows are past their target, a mark on each would say nothing. Then only the waits that
/// are three times the usual one get it.
fn unusual_from(rows: &[Waiting], late: usize) -> i64 {
    let mut waits = Vec::from_iter(rows.iter().map(|row| row.waited));
    waits.sort_unstable();
    if late * 2 > rows.len() && rows.len() > 2 { 3 * waits[waits.len() / 2] } else { 0 }
}

fn waited(row: &Waiting, filter: &Resolved, unusual_from: i64) -> Cell {
    let is_unusual = row.stuck && row.waited >= unusual_from;
    let tip = format!(
        "Since {}{}",
        words::day(filter.day_of(row.since)),
        if row.stuck { ", and past its target" } else { "" }
    );
    let text = Linked { tip, ..Linked::plain(words::waited(row, filter.clock)) };
    Cell::from(text)
        .tagged("alert", is_unusual.then_some(if unusual_from > 0 { "very late" } else { "late" }))
}

fn waiting_on(row: &Waiting, filter: &Resolved) -> Cell {
    let whom = words::holders(&row.holders, row.since, filter.clock);
    let why = words::why(&row.holders, row.pull.blocked_by, row.pull.waiting_on);
    let mut notes = vec![why.to_owned()];
    let failing = Some(&row.pull.failing_checks).filter(|names| !names.is_empty());
    notes.extend(failing.map(|names| format!("failing: {}", first_names(names))));
    let says_conflict = row.holders.iter().any(|hold| hold.reason == HoldReason::Conflict);
    notes.extend((row.pull.has_conflict && !says_conflict).then(|| "has a conflict".to_owned()));
    notes.extend(
        row.dormant
            .then(|| format!("untouched since {}", words::day(filter.day_of(row.last_active_at)))),
    );
    let has_others = row.holders.iter().all(|hold| hold.reason != HoldReason::Requested)
        && !row.asked.is_empty();
    notes.extend(has_others.then(|| format!("also asked: {}", words::names(&row.asked))));
    let suggestion = row.suggestions.first().map(|suggestion| {
        // The suggestion rests on all that they reviewed in the repository lately, whatever the filter.
        let theirs = Query::default()
            .and("repo", &row.pull.repo)
            .and("range", "1y")
            .returning_to(&filter.asked.for_navigation());
        let page = Link::page(format!("{}{theirs}", Link::person_path(&suggestion.login)));
        Linked {
            tip: suggestion.reason.clone(),
            ..Linked::new(format!("try {}", suggestion.login), page)
        }
    });
    let (main, notes) =
        (if row.pull.blocked_by.is_some() { "Blocked".to_owned() } else { whom }, notes.join("; "));
    Cell::from(Linked { tip: format!("{main}: {notes}"), ..Linked::plain(main) })
        .hinting(suggestion)
        .hinting(Linked::plain(notes))
}

pub(super) fn table(label: &'static str, rows: &[Waiting], filter: &Resolved) -> Table {
    let late = rows.iter().filter(|row| row.stuck).count();
    let unusual_from = unusual_from(rows, late);
    let row = |row: &Waiting| {
        let mut title = Cell::pull(&row.pull, filter);
        title.main.tip = format!(
            "{} by {}",
            row.pull.title,
            words::owner(&row.pull).unwrap_or(words::SOMEONE.to_owned())
        );
        let short = row.pull.repo.rsplit('/').next().unwrap_or_default();
        title
            .reference
            .iter_mut()
            .for_each(|name| name.text = format!("{short}{}", row.pull.reference()));
        vec![title, waiting_on(row, filter), waited(row, filter, unusual_from)]
    };
    let heads =
        vec![Head::text("Pull request", ""), Head::text("Waiting on", ""), Head::number("For", "")];
    let table = Table::new(label, heads, rows.iter().map(row));
    let caption = match unusual_from {
        0 => String::new(),
        _ if late == rows.len() => "All of these are past their target.".to_owned(),
        _ => format!("{late} of these are past their target."),
    };
    Table { is_stacked: true, caption, ..table.or_saying("Nothing is waiting.") }
}
