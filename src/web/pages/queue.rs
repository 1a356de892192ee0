//! The queue: whose turn it is.

use askama::Template;

use super::filter_bar::Choice;
use super::parts::Linked;
use super::table::{Address, Cell, Head, Pager, Table};
use super::{Figure, Layout, Page, render};
use crate::charts::catalog::QUEUE;
use crate::charts::{Link, words};
use crate::model::{Paging, Stage, Turn};
use crate::reports;
use crate::reports::queue::{Picks, Queue, QueueOrder, Waiting};
use crate::web::ask::Ask;

const ROWS: usize = 50;

#[derive(Template)]
#[template(path = "queue.html")]
struct QueuePage<'a> {
    layout: Layout,
    report: &'a Queue,
    whose: String,
    everyone_href: String,
    /// What the form that picks a person must carry over.
    hidden: Vec<(String, String)>,
    tabs: Vec<Choice>,
    table: Table,
    figure: Figure,
}

pub async fn page(mut ask: Ask) -> Page {
    let picks = Picks::take(&mut ask.params)?;
    let paging = Paging::take(&mut ask.params, ROWS)?;
    let mut view = ask.open().await?;
    let report = reports::queue::report(&mut view, &picks, &paging).await?;
    let filter = &report.context.filter;
    let address = Address::new(&ask, filter);
    let tab = |(text, count, turn, overdue): (&str, usize, Option<Turn>, Option<bool>)| Choice {
        text: format!("{text} {}", words::count(count as i64)),
        href: address.with(|q| {
            q.without(&["waiting_on", "overdue"])
                .and_all("waiting_on", turn)
                .and_all("overdue", overdue)
        }),
        is_current: (picks.waiting_on, picks.overdue) == (turn, overdue),
    };
    let tabs = [
        ("All", report.on_reviewers + report.on_author + report.on_merge, None, None),
        ("On reviewers", report.on_reviewers, Some(Turn::Reviewers), None),
        ("Over the target", report.overdue, None, Some(true)),
        ("On the author", report.on_author, Some(Turn::Author), None),
        ("To merge", report.on_merge, Some(Turn::Merge), None),
    ];
    let pager = Pager::by_cursor(
        &address,
        paging.cursor.is_none(),
        report.next.as_deref(),
        report.pulls.len(),
        report.total,
    );
    let mut table = Table { pager, ..table(&report) };
    if let Some(wait) = table.heads.last_mut() {
        let is_longest = picks.sort == Some(QueueOrder::Longest);
        let next = if is_longest { QueueOrder::Shortest } else { QueueOrder::Longest };
        wait.href = Some(address.with(|query| query.with("sort", next)));
        wait.order = picks.sort.map(|_| if is_longest { "descending" } else { "ascending" });
    }
    // The chart is of everyone, as it is at its own address.
    let everyone = match picks.person.is_empty() {
        true => None,
        false => {
            Some(reports::queue::report(&mut view, &Picks::default(), &Paging::first(0)).await?)
        }
    };
    let charted = everyone.as_ref().unwrap_or(&report);
    let [figure] = Figure::all(&ask, &QUEUE, charted, filter, ["queue"])?;
    render(&QueuePage {
        layout: Layout::new(&ask, &mut view, "Queue").undated().previewing(&figure),
        report: &report,
        whose: words::list(&report.person, "and"),
        everyone_href: address.with(|query| query.without(&["person"])),
        hidden: filter.live().pairs().to_vec(),
        tabs: tabs.into_iter().map(tab).collect(),
        table,
        figure,
    })
}

fn waited(row: &Waiting, report: &Queue) -> Cell {
    let filter = &report.context.filter;
    let mut cell = Cell::wait(Some(row.waited), &row.pull, filter);
    cell.main.class = if row.overdue { "bad" } else { "" };
    let since =
        row.pull.waiting_since.map(|since| format!("since {}", words::day(filter.day_of(since))));
    cell.hinting(since.map(Linked::plain))
}

pub(super) fn table(report: &Queue) -> Table {
    let filter = &report.context.filter;
    let row = |row: &Waiting| {
        let turn = match (row.pull.stage, row.pull.waiting_on) {
            (Some(Stage::Draft), _) => ("", "draft"),
            (_, Some(Turn::Merge)) => ("open", "approved"),
            (_, Some(Turn::Author)) => ("", "author"),
            _ if row.overdue => ("alert", "over target"),
            _ => ("pending", "review"),
        };
        let mut on = Cell::text(words::holder(row)).tagged(turn.0, Some(turn.1));
        on.hints.extend(row.suggestions.iter().take(2).map(|suggestion| {
            let page = format!("{}{}", Link::person_path(&suggestion.login), filter.live());
            Linked::new(
                format!("Try {}: {}", suggestion.login, suggestion.reason),
                Link::page(page),
            )
            .classed("muted")
        }));
        vec![Cell::pull(&row.pull, filter), on, waited(row, report)]
    };
    let heads =
        vec![Head::text("Pull request", ""), Head::text("Waiting on", ""), Head::number("For", "")];
    let table = Table::new("Open pull requests", heads, report.pulls.iter().map(row));
    Table { is_stacked: true, ..table.or_saying("Nothing is waiting.") }
}

pub(super) fn brief_table(report: &Queue) -> Table {
    let row =
        |row: &Waiting| vec![Cell::pull(&row.pull, &report.context.filter), waited(row, report)];
    let heads = vec![Head::text("Pull request", ""), Head::number("Waiting for", "")];
    Table::new("Longest waits", heads, report.pulls.iter().map(row))
        .or_saying("Nothing is waiting on reviewers.")
}
