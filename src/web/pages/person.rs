//! One person's load of reviewing.

use askama::Template;
use axum::extract::Path;

use super::parts::{Linked, Stat};
use super::reviewers::request_cells;
use super::table::Table;
use super::{Figure, Layout, Page, queue, render};
use crate::charts::catalog::REVIEWERS;
use crate::charts::words;
use crate::model::Paging;
use crate::reports::queue::Picks;
use crate::reports::reviewers::Reviewer;
use crate::reports::{self, Depth};
use crate::web::Error;
use crate::web::ask::{Ask, Segment};

const WAITING_SHOWN: usize = 20;

#[derive(Template)]
#[template(path = "person.html")]
struct PersonPage {
    layout: Layout,
    login: String,
    is_overloaded: bool,
    stats: Vec<Stat>,
    figures: [Figure; 2],
    waiting: Table,
    queue_href: String,
    authored_href: String,
}

/// The same page whether or not the login is known, so that it tells nothing of hidden people.
pub async fn page(path: Segment, mut ask: Ask) -> Page {
    let Path(login) = path?;
    if login.len() > 100 || login.contains(char::is_control) {
        return Err(Error::not_found("There is no such person"));
    }
    ask.filter.reviewer.clear();
    let mut view = ask.open().await?;
    let layout = Layout::new(&ask, &mut view, &login).in_section("/reviewers");
    let picks = Picks { person: vec![login.clone()], ..Picks::default() };
    let waiting = reports::queue::report(&mut view, &picks, &Paging::first(WAITING_SHOWN)).await?;
    let everyone = view.context.filter.clone();
    drop(view);
    ask.filter = everyone.asked.clone();
    ask.filter.reviewer = vec![login.clone()];
    let report = reports::reviewers::report(&mut ask.open().await?, Depth::Full).await?;
    let filter = &report.context.filter;
    let nobody = Reviewer { login: login.clone(), ..Reviewer::default() };
    let person = report.reviewers.first().unwrap_or(&nobody);
    let [asked, unanswered, response, pending, oldest] =
        request_cells(&person.asked, filter, ("reviewer", &login)).map(|cell| cell.main);
    let lines = person.lines_reviewed.map(|lines| format!(", {}", words::plural(lines, "line")));
    let stats = vec![
        Stat::new(
            "Pull requests reviewed",
            Linked::count(person.pulls_reviewed, filter.reviewed_by(&login, filter.days())),
        )
        .saying(words::plural(person.reviews, "review") + &lines.unwrap_or_default()),
        Stat::new("Asked", asked)
            .noting(Linked::new(format!("{} ended unanswered", unanswered.text), unanswered.link)),
        Stat::new("Response time", response).saying(format!(
            "median of {}",
            words::plural(person.asked.response_time.count, "answered request")
        )),
        Stat::new("Pending now", pending).noting(
            person.asked.oldest_pending.map(|_| Linked::plain(format!("oldest {}", oldest.text))),
        ),
    ];
    render(&PersonPage {
        layout,
        is_overloaded: person.overloaded,
        stats,
        figures: Figure::all(
            &ask,
            &REVIEWERS,
            &report,
            filter,
            ["reviewer-heat-map", "who-reviews-whom"],
        )?,
        waiting: queue::table(&waiting),
        queue_href: format!("/queue{}", everyone.live().and("person", &login)),
        authored_href: format!("/time-to-merge{}", everyone.live().with("author", &login)),
        login: person.login.clone(),
    })
}
