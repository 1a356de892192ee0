//! The list of pull requests behind any figure.

use askama::Template;

use super::filter_bar::Choice;
use super::parts::Linked;
use super::table::{Address, Cell, Head, ListPage, Table};
use super::{Layout, Page, notices, render};
use crate::model::{Dated, ListFilter, Measure, PullState, Query, Sort, Stage};
use crate::reports::pulls::Pull;
use crate::reports::{self, Resolved};
use crate::web::registry::open_list;
use crate::web::request_context::RequestContext;
use crate::words;
use crate::words::Link;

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
    /// The sortable columns, for a phone, which has no room for the table's head.
    orders: Vec<Choice>,
    table: Table,
    json_href: String,
}

pub(crate) async fn page(mut request: RequestContext) -> Page {
    let list_filter: ListFilter = request.params.take()?;
    let mut place = ListPage::take(&mut request, ROWS)?;
    let view = open_list(&request, &list_filter).await?;
    if let Some(rows) = place.skipped() {
        place.paging.cursor = reports::pulls::cursor_after(&view, &list_filter, rows)?;
    }
    let report = reports::pulls::report(&view, &list_filter, &place.paging)?;
    let filter = &report.context.filter;
    let address = Address::new(&request, filter);
    let dated = list_filter.dated.unwrap_or(Dated::Active);
    let own = request.own.clone().without(ORDERING);
    let tab = |(text, pairs): (&str, &[(&str, &str)])| {
        let query =
            pairs.iter().fold(Query::default(), |query, (name, value)| query.and(name, value));
        let sorted = query
            .clone()
            .and_all("q", &list_filter.q)
            .and_all("sort", list_filter.sort)
            .and_all("sort_by", list_filter.sort_by.or(list_filter.measure));
        let href = format!("/pulls{}", filter.live().join(&sorted));
        Choice { text: text.to_owned(), href, is_current: query == own.clone().without(&["q"]) }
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
        let seconds = [("min", list_filter.min), ("max", list_filter.max)]
            .into_iter()
            .find(|bound| bound.0 == name);
        let shown = seconds
            .and_then(|bound| bound.1)
            .map_or(value.clone(), |s| words::duration(s as f64, filter.clock));
        let href = address.with(|query| query.without_value(name, value));
        Choice { text: words::chip(name, &shown), href, is_current: true }
    };
    let is_a_tab = tabs.iter().any(|tab| tab.is_current);
    // The first response and the first review have columns of their own.
    let is_shown =
        |measure: &Measure| ![Measure::FirstResponse, Measure::FirstReview].contains(measure);
    let measure = list_filter.measure.filter(is_shown);
    let has_own_wait = measure.is_some() || list_filter.counted_wait().is_some();
    let rows = report.pulls.iter().map(|pull| row(pull, filter, dated, has_own_wait));
    let heads = heads(&list_filter, measure.unwrap_or(Measure::TimeToMerge), &address);
    let orders = Vec::from_iter(heads.iter().filter_map(|head| {
        Some(Choice {
            text: head.text.to_owned(),
            href: head.href.clone()?,
            is_current: head.order.is_some(),
        })
    }));
    let table = Table::new("Pull requests", heads, rows).or_saying(match report.total {
        0 => "No pull request fits this filter.",
        _ => "The list ends before this page.",
    });
    let pager = place.pager(&address, report.next.as_deref(), report.total as usize);
    let layout = match dated {
        Dated::Any => Layout::undated(&request, &view, "Pull requests"),
        _ => Layout::new(&request, &view, "Pull requests"),
    };
    let picks_reviewers = notices::team_picks_reviewers(&report.context);
    render(&PullsPage {
        layout: layout.noting(picks_reviewers.filter(|_| list_filter.is_about_reviewers())),
        left_out: (report.bots_left_out > 0).then(|| {
            let text = format!("{} by bots left out", words::count(report.bots_left_out));
            Linked::new(text, Link::page(address.with(|query| query.with("bots", "include"))))
        }),
        heading: words::total(&report),
        meaning: match dated {
            Dated::Active => "Open at some time in this period",
            Dated::Opened => "Opened in this period",
            Dated::Merged => "Merged in this period",
            Dated::Closed => "Closed without a merge in this period",
            Dated::Reviewed => "Reviewed in this period",
            Dated::Requested => "With a review requested in this period",
            Dated::Commented => "Commented on in this period",
            Dated::BotActed => "With something done by a bot in this period",
            Dated::Any => "From any date",
        },
        chips: own
            .pairs()
            .iter()
            .filter(|(name, _)| name == "q" || (!is_a_tab && name != "dated"))
            .map(chip)
            .collect(),
        tabs,
        orders,
        table: Table { pager, is_labelled: true, ..table }
            .downloading("/pulls", filter.live().join(&request.own)),
        json_href: format!("/api/v1{}", address.with(Query::chosen)),
    })
}

fn heads(list_filter: &ListFilter, measure: Measure, address: &Address) -> Vec<Head> {
    let sort = list_filter.sort.unwrap_or(Sort::Newest);
    // Without `sort_by`, a list is sorted by the wait that it is about.
    let own = list_filter
        .counted_wait()
        .is_none()
        .then(|| list_filter.measure.unwrap_or(Measure::TimeToMerge));
    let sorted_by = list_filter.sort_by.or(own);
    let sortable = |head: Head, [down, up]: [Sort; 2], by: Option<Measure>| {
        let is_it = down != Sort::Slowest || by == sorted_by;
        let order =
            [(down, "descending"), (up, "ascending")].into_iter().find(|o| is_it && o.0 == sort);
        let next = if is_it && sort == down { up } else { down };
        let href = address
            .with(|query| query.with("sort", next).without(&["sort_by"]).and_all("sort_by", by));
        Head { href: Some(href), order: order.map(|order| order.1), ..head }
    };
    let by_wait = |label, by| sortable(Head::number(label, ""), [Sort::Slowest, Sort::Fastest], by);
    let wait = |measure: Measure| by_wait(measure.label(), Some(measure));
    let date = match list_filter.dated {
        Some(Dated::Merged) => "Merged",
        Some(Dated::Closed) => "Closed",
        _ => "Opened",
    };
    vec![
        Head::text("Pull request", ""),
        sortable(Head::number(date, ""), [Sort::Newest, Sort::Oldest], None),
        sortable(Head::number("Lines", ""), [Sort::Largest, Sort::Smallest], None),
        wait(Measure::FirstResponse),
        wait(Measure::FirstReview),
        list_filter
            .counted_wait()
            .map_or_else(|| wait(measure), |metric| by_wait(metric.label, None)),
    ]
}

fn row(pull: &Pull, filter: &Resolved, dated: Dated, has_own_wait: bool) -> Vec<Cell> {
    let date = pull
        .closed_at
        .filter(|_| matches!(dated, Dated::Merged | Dated::Closed))
        .unwrap_or(pull.opened_at);
    let state = pull.stage.map_or(pull.state.to_string(), |stage| stage.label().to_lowercase());
    let is_told = dated == Dated::Merged && pull.state == PullState::Merged;
    let measured = if has_own_wait { pull.measured } else { pull.time_to_merge };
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
