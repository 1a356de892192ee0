//! The list of pull requests behind any figure.

use askama::Template;

use super::filter_bar::Choice;
use super::parts::Linked;
use super::table::{Address, Cell, Head, Pager, Table};
use super::{Layout, Page, notices, render};
use crate::charts::Link;
use crate::model::{Dated, Measure, Narrowing, Paging, PullState, Query, Sort, Stage};
use crate::reports::pulls::Pull;
use crate::reports::{self, Resolved};
use crate::web::ask::Ask;
use crate::web::registry::open_list;
use crate::words;

const ROWS: usize = 50;
const ORDERING: &[&str] = &["sort", "sort_by", "limit"];

#[derive(Template)]
#[template(path = "pulls.html")]
struct PullsPage {
    layout: Layout,
    heading: String,
    meaning: &'static str,
    left_out: Option<Linked>,
    tabs: Vec<Choice>,
    /// Each narrowing, as a link that removes it.
    chips: Vec<Choice>,
    table: Table,
    json_href: String,
}

pub async fn page(mut ask: Ask) -> Page {
    let narrowing = Narrowing::take(&mut ask.params)?;
    let paging = Paging::take(&mut ask.params, ROWS)?;
    let mut view = open_list(&ask, &narrowing).await?;
    let report = reports::pulls::report(&mut view, &narrowing, &paging).await?;
    let filter = &report.context.filter;
    let address = Address::new(&ask, filter);
    let dated = narrowing.dated.unwrap_or(Dated::Active);
    let own = ask.own.clone().without(ORDERING);
    let tab = |(text, pairs): (&str, &[(&str, &str)])| {
        let query =
            pairs.iter().fold(Query::default(), |query, (name, value)| query.and(name, value));
        let href = format!("/pulls{}", filter.live().join(&query));
        Choice { text: text.to_owned(), href, is_current: query == own }
    };
    let tabs: [(&str, &[(&str, &str)]); 6] = [
        ("Active", &[]),
        ("Open now", &[("dated", "any"), ("state", "open")]),
        ("Opened", &[("dated", "opened")]),
        ("Merged", &[("dated", "merged")]),
        ("Merged unreviewed", &[("dated", "merged"), ("unreviewed", "true")]),
        ("Closed", &[("dated", "closed")]),
    ];
    let tabs = Vec::from_iter(tabs.into_iter().map(tab));
    let chip = |(name, value): &(String, String)| {
        let seconds = [("min", narrowing.min), ("max", narrowing.max)]
            .into_iter()
            .find(|bound| bound.0 == name);
        let shown = seconds
            .and_then(|bound| bound.1)
            .map_or(value.replace('_', " "), |s| words::duration(s as f64, filter.clock));
        let href = address.with(|query| query.without_value(name, value));
        Choice {
            text: format!("{}: {}", name.replace('_', " "), words::clip(&shown, 40)),
            href,
            is_current: true,
        }
    };
    let is_a_tab = tabs.iter().any(|tab| tab.is_current);
    let measure =
        narrowing.measure.filter(|m| ![Measure::FirstResponse, Measure::FirstReview].contains(m));
    let measure = measure.unwrap_or(Measure::TimeToMerge);
    let rows = report.pulls.iter().map(|pull| row(pull, filter, dated, measure));
    let table = Table::new("Pull requests", heads(&narrowing, measure, &address), rows)
        .or_saying("No pull request fits.");
    let pager = Pager::by_cursor(
        &address,
        paging.cursor.is_none(),
        report.next.as_deref(),
        report.pulls.len(),
        report.total as usize,
    );
    let layout = match dated {
        Dated::Any => Layout::undated(&ask, &mut view, "Pull requests"),
        _ => Layout::new(&ask, &mut view, "Pull requests"),
    };
    let picks_reviewers = notices::team_picks_reviewers(&report.context);
    render(&PullsPage {
        layout: layout.noting(picks_reviewers.filter(|_| narrowing.is_about_reviewers())),
        left_out: (report.bots_left_out > 0).then(|| {
            let text = format!("{} by bots left out", words::count(report.bots_left_out));
            Linked::new(text, Link::page(address.with(|query| query.with("bots", "include"))))
        }),
        heading: words::total(&report),
        meaning: match dated {
            Dated::Active => "Open at some time in the window",
            Dated::Opened => "Opened in the window",
            Dated::Merged => "Merged in the window",
            Dated::Closed => "Closed without a merge in the window",
            Dated::Reviewed => "Reviewed in the window",
            Dated::Requested => "With a review requested in the window",
            Dated::Commented => "Commented on in the window",
            Dated::Any => "Whatever the window",
        },
        chips: own.pairs().iter().filter(|_| !is_a_tab).map(chip).collect(),
        tabs,
        table: Table { pager, ..table }.downloading("/pulls", filter.live().join(&ask.own)),
        json_href: format!("/api/v1{}", address.with(|query| query)),
    })
}

fn heads(narrowing: &Narrowing, measure: Measure, address: &Address) -> Vec<Head> {
    let sort = narrowing.sort.unwrap_or(Sort::Newest);
    let sorted_by = narrowing.sort_by.or(narrowing.measure).unwrap_or(Measure::TimeToMerge);
    let sortable = |head: Head, [down, up]: [Sort; 2], by: Option<Measure>| {
        let is_it = by.is_none_or(|by| by == sorted_by);
        let order =
            [(down, "descending"), (up, "ascending")].into_iter().find(|o| is_it && o.0 == sort);
        let next = if is_it && sort == down { up } else { down };
        let href = address
            .with(|query| query.with("sort", next).without(&["sort_by"]).and_all("sort_by", by));
        Head { href: Some(href), order: order.map(|order| order.1), ..head }
    };
    let wait = |measure: Measure| {
        sortable(Head::number(measure.label(), ""), [Sort::Slowest, Sort::Fastest], Some(measure))
    };
    let date = match narrowing.dated {
        Some(Dated::Merged) => "Merged",
        Some(Dated::Closed) => "Closed",
        _ => "Opened",
    };
    vec![
        Head::text("Pull request", ""),
        sortable(Head::number(date, "").optional(), [Sort::Newest, Sort::Oldest], None),
        sortable(Head::number("Lines", "").optional(), [Sort::Largest, Sort::Smallest], None),
        wait(Measure::FirstResponse).optional(),
        wait(Measure::FirstReview).optional(),
        wait(measure),
    ]
}

fn row(pull: &Pull, filter: &Resolved, dated: Dated, measure: Measure) -> Vec<Cell> {
    let date = pull
        .closed_at
        .filter(|_| matches!(dated, Dated::Merged | Dated::Closed))
        .unwrap_or(pull.opened_at);
    let state = pull.stage.map_or(pull.state.to_string(), |stage| stage.label().to_lowercase());
    let is_told = dated == Dated::Merged && pull.state == PullState::Merged;
    let measured = if measure == Measure::TimeToMerge { pull.time_to_merge } else { pull.measured };
    vec![
        Cell::pull(pull, filter).tagged(
            if pull.stage == Some(Stage::Draft) { "" } else { pull.state.as_str() },
            Some(state).filter(|_| !is_told),
        ),
        Cell::text(words::day(filter.day_of(date))),
        Cell::count(pull.lines.map(i64::from)),
        Cell::wait(pull.first_response, pull, filter),
        Cell::wait(pull.first_review, pull, filter),
        Cell::wait(measured, pull, filter),
    ]
}
