//! The rows of a queue, and the names of its sections.

use super::parts::Linked;
use super::pull_code::first_names;
use super::table::{Cell, Head, Table};
use crate::charts::Link;
use crate::model::HoldReason;
use crate::reports::Resolved;
use crate::reports::queue::{Queue, QueueSection, Waiting};
use crate::words;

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
            (Elsewhere, _) => "Written by the team, waiting on others",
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
            QueueSection::Draft => "Drafts",
            QueueSection::Unanswered | QueueSection::Dormant => "Dormant",
        }
    }
}

fn waited(row: &Waiting, filter: &Resolved) -> Cell {
    let day = |time| words::day(filter.day_of(time));
    let text = Linked::plain(words::waited(row, filter.clock));
    let hint = match row.dormant {
        true => format!("untouched since {}", day(row.last_active_at)),
        false => format!("since {}", day(row.since)),
    };
    Cell::from(text.classed(if row.stuck { "bad" } else { "" })).hinting(Linked::plain(hint))
}

fn waiting_on(row: &Waiting, filter: &Resolved) -> Cell {
    let why = words::reason(row.holders.first().map(|hold| hold.reason));
    let mut cell = Cell::text(words::names(&row.holders))
        .tagged("alert", row.stuck.then_some("past target"))
        .hinting(Linked::plain(why));
    if row.holders.iter().all(|hold| hold.reason != HoldReason::Requested) && !row.asked.is_empty()
    {
        cell.hints.push(Linked::plain(format!("also asked: {}", words::names(&row.asked))));
    }
    let failing = Some(&row.pull.failing_checks).filter(|names| !names.is_empty());
    let failing = failing.map(|names| format!("failing: {}", first_names(names)));
    let says_conflict = row.holders.iter().any(|hold| hold.reason == HoldReason::Conflict);
    let conflict = (row.pull.has_conflict && !says_conflict).then(|| "has a conflict".to_owned());
    cell.hints
        .extend(failing.into_iter().chain(conflict).map(|text| Linked::plain(text).classed("bad")));
    cell.hints.extend(row.suggestions.first().map(|suggestion| {
        let page = format!("{}{}", Link::person_path(&suggestion.login), filter.live());
        let text = format!("Try {}: {}", suggestion.login, suggestion.reason);
        Linked::new(text, Link::page(page)).classed("muted")
    }));
    cell
}

pub(super) fn table(label: &'static str, rows: &[Waiting], filter: &Resolved) -> Table {
    let row = |row: &Waiting| {
        vec![Cell::pull(&row.pull, filter), waiting_on(row, filter), waited(row, filter)]
    };
    let heads =
        vec![Head::text("Pull request", ""), Head::text("Waiting on", ""), Head::number("For", "")];
    let table = Table::new(label, heads, rows.iter().map(row));
    Table { is_stacked: true, ..table.or_saying("Nothing is waiting.") }
}

pub(super) fn brief_table(report: &Queue) -> Table {
    let filter = &report.context.filter;
    let row = |row: &Waiting| vec![Cell::pull(&row.pull, filter), waited(row, filter)];
    let heads = vec![Head::text("Pull request", ""), Head::number("Waiting for", "")];
    Table::new("Longest waits", heads, report.pulls.iter().map(row)).or_saying(
        match report.on_reviewers {
            0 => "Nothing is waiting on reviewers.",
            _ => "Only dormant pull requests are waiting on reviewers.",
        },
    )
}
