//! The search field's results: pull requests, people, teams, repositories, milestones and branches.

use askama::Template;
use axum::response::{IntoResponse, Redirect, Response};

use super::parts::Linked;
use super::table::{Cell, Head, Table};
use super::{Layout, render};
use crate::model::dimensions::{HEAD, REPO, TEAM};
use crate::model::{Excluded, Filter, ListFilter, Paging, Query, Search};
use crate::reports::pulls::Pull;
use crate::reports::{self, View};
use crate::web::registry::open_list;
use crate::web::request_context::RequestContext;
use crate::web::{Error, NO_STORE};
use crate::words;
use crate::words::Link;

const ROWS: usize = 20;
const MOST_OF_A_KIND: usize = 6;

#[derive(Template)]
#[template(path = "search.html")]
struct SearchPage {
    layout: Layout,
    /// A heading and its links.
    others: Vec<(&'static str, Vec<Linked>)>,
    heading: String,
    table: Table,
    more: Option<Linked>,
}

pub(crate) async fn page(mut request: RequestContext) -> Result<Response, Error> {
    let text: String = request.params.one("q")?.unwrap_or_default();
    let list_filter = ListFilter { q: Some(text.clone()), ..ListFilter::default() };
    let kept = request.filter.for_navigation();
    // A search looks everywhere. The filter is only carried on to the pages that it finds.
    request.filter =
        Filter { tz: request.filter.tz, as_of: request.filter.as_of, ..Filter::default() };
    // What the figures leave out can still be found.
    request.filter.excluded = Some(Excluded::Include);
    let view = open_list(&request, &list_filter).await?;
    let list = reports::pulls::report(&view, &list_filter, &Paging::first(ROWS))?;
    let mut others = if text.is_empty() { Vec::new() } else { others(&view, &text, &kept) };
    // Branches are as many as titles and mostly repeat them, so they are read only if no title fits.
    if list.total == 0 && !text.is_empty() {
        others.push(("Branches", branches(&view, &text, &kept)));
    }
    others.retain(|(_, links)| !links.is_empty());
    let path = |pull: &Pull| format!("{}{kept}", Link::pull_path(&pull.repo, pull.number));
    // Titles that happen to hold the number must not crowd out the pull request that has it.
    let reference = Search::parse(&text).reference.map(|reference| reference.to_string());
    let by_number = reference.map(|q| {
        let wanted = ListFilter { q: Some(q), ..ListFilter::default() };
        reports::pulls::report(&view, &wanted, &Paging::first(ROWS))
    });
    let numbered = by_number.transpose()?.map(|list| list.pulls).unwrap_or_default();
    let is_new = |pull: &&Pull| numbered.iter().all(|first| path(first) != path(pull));
    let pulls = numbered.iter().chain(list.pulls.iter().filter(is_new)).take(ROWS);
    if let ([only], [], 1) = (&*numbered, &*others, list.total) {
        return Ok((NO_STORE, Redirect::to(&path(only))).into_response());
    }
    let filter = &list.context.filter;
    let row = |pull: &Pull| {
        let cell = Cell::pull(pull, filter).linking(Link::page(path(pull)));
        let opened = Cell::text(words::day(filter.day_of(pull.opened_at)));
        vec![cell.tagged(pull.state.as_str(), Some(pull.state.as_str())), opened]
    };
    let heads = vec![Head::text("Pull request", ""), Head::number("Opened", "")];
    let whole = filter.live().and("q", &text).returning_to(&kept);
    let page = SearchPage {
        layout: Layout {
            is_generated: list.context.data.generated,
            query: kept.clone(),
            searched: text,
            ..Layout::of_viewer(&request, "Search")
        },
        others,
        heading: words::total(&list),
        table: Table::new("Pull requests", heads, pulls.map(row))
            .or_saying("No pull request has that number, or a title with those words.")
            .downloading("/pulls", whole.clone()),
        more: list.next.as_ref().map(|_| Linked::new("All of them", Link::list(whole, list.total))),
    };
    Ok((NO_STORE, render(&page)?).into_response())
}

fn others(view: &View, text: &str, kept: &Query) -> Vec<(&'static str, Vec<Linked>)> {
    let mut people = view.reader().people_called(text, MOST_OF_A_KIND);
    people.retain(|login| view.shows(login));
    let reader = view.reader();
    let link = |text: &str, path: &str, query: Query| {
        Linked::new(text, Link::page(format!("{path}{query}")))
    };
    let people = people.iter().map(|login| link(login, &Link::person_path(login), kept.clone()));
    let mut found = vec![("People", Vec::from_iter(people))];
    for (heading, dimension) in [("Teams", &TEAM), ("Repositories", &REPO)] {
        let names = reader.choices_of(dimension, text, MOST_OF_A_KIND);
        let links =
            names.iter().map(|name| link(name, "/", kept.clone().with(dimension.name, name)));
        found.push((heading, links.collect()));
    }
    let milestones = reader.milestones_called(text, MOST_OF_A_KIND);
    let milestones = milestones.iter().map(|(repo, number, title)| {
        let repo = reader.repo_name(*repo);
        link(
            &format!("{} in {repo}", words::clip(title, 60)),
            &Link::milestone_path(repo, *number),
            kept.clone(),
        )
    });
    found.push(("Milestones", milestones.collect()));
    found
}

fn branches(view: &View, text: &str, kept: &Query) -> Vec<Linked> {
    let mut names = view.reader().choices_of(&HEAD, text, MOST_OF_A_KIND);
    names.retain(|name| !view.hides(&HEAD, name));
    let link = |name: &String| {
        let query = view.context.filter.live().and(HEAD.name, name).returning_to(kept);
        Linked::new(words::clip(name, 60), Link::page(format!("/pulls{query}")))
    };
    names.iter().map(link).collect()
}
