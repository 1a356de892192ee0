//! One person's load of reviewing.

use askama::Template;
use axum::extract::Path;

use super::notices::Notice;
use super::parts::{Linked, Stat};
use super::queue::{self, IGNORES_TEAM, Part};
use super::queue_table::Whose;
use super::reviewers::{before, last_review, merged_by, request_cells};
use super::{Figure, Layout, Page, render};
use crate::charts::catalog::REVIEWERS;
use crate::reports::queue::{Listing, Picks};
use crate::reports::reviewers::Reviewer;
use crate::reports::{self, Depth};
use crate::web::Error;
use crate::web::request_context::{RequestContext, Segment};
use crate::words;

#[derive(Template)]
#[template(path = "person.html")]
struct PersonPage {
    layout: Layout,
    login: String,
    is_overloaded: bool,
    stats: Vec<Stat>,
    figures: [Figure; 2],
    waiting: Vec<Part>,
    queue_href: String,
    authored_href: String,
}

/// The same page whether or not the login is known, so that it tells nothing of hidden people.
pub(super) async fn page(path: Segment, mut request: RequestContext) -> Page {
    let Path(login) = path?;
    if login.len() > 100 || login.contains(char::is_control) {
        return Err(Error::not_found("There is no such person"));
    }
    request.filter.reviewer.clear();
    let mut view = request.open().await?;
    let picks = Picks { person: vec![login.clone()], with_own: Some(true), ..Picks::whole() };
    view.note_unknown_people("person", &picks.person);
    let listing = Listing::read(&view, &picks)?;
    let everyone = view.context.filter.clone();
    let layout = Layout::new(&request, &view, &login)
        .in_section("/reviewers")
        .noting((!everyone.team.is_empty()).then(|| Notice::new(IGNORES_TEAM)));
    let whose = Whose::of(&picks.person, &[], request.viewer.login.as_deref());
    let theirs = everyone.live().and("person", &login);
    let waiting = queue::sections(&view, &listing, whose, &theirs);
    request.filter = everyone.asked.clone();
    request.filter.team.clear();
    request.filter.reviewer = vec![login.clone()];
    let report = reports::reviewers::report(&request.open().await?, Depth::Full)?;
    let filter = &report.context.filter;
    let account = view.reader().accounts().meant_by(&login).pop().filter(|_| view.shows(&login));
    let nobody = Reviewer {
        login: login.clone(),
        previous_pulls_reviewed: report
            .absent
            .first()
            .map_or(0, |person| person.previous_pulls_reviewed),
        last_review_at: account.and_then(|id| view.reader().last_reviews().remove(&id)),
        ..Reviewer::default()
    };
    let person = report.reviewers.first().unwrap_or(&nobody);
    let [asked, unanswered, response, pending, oldest] =
        request_cells(&person.asked, filter, ("reviewer", &login)).map(|cell| cell.main);
    let lines = person.lines_reviewed.map(|lines| format!(", {}", words::plural(lines, "line")));
    let merger = report.merges.mergers.first();
    let answered = person.asked.response_time.count;
    let stats = vec![
        Stat::new(
            "Pull requests reviewed",
            Linked::count(person.pulls_reviewed, filter.reviewed_by(&login, filter.days())),
        )
        .noting(before(&person.login, person.previous_pulls_reviewed, filter))
        .noting(person.share_of_pulls.map(|share| {
            Linked::plain(format!("{} of all that were reviewed", words::percent(Some(share))))
        }))
        .saying(words::plural(person.reviews, "review") + &lines.unwrap_or_default()),
        Stat::new("Last review", last_review(person.last_review_at, filter).main),
        Stat::new(
            "Merged by them",
            Linked::count(
                merger.map_or(0, |merger| merger.merged),
                merged_by(&login, filter, filter.days()),
            ),
        )
        .noting(
            merger.map(|merger| {
                Linked::plain(format!("{} of all merges", words::percent(merger.share)))
            }),
        ),
        Stat::new("Asked", asked)
            .noting(Linked::new(format!("{} ended unanswered", unanswered.text), unanswered.link)),
        Stat::new("Response time", response).noting((answered > 0).then(|| {
            Linked::plain(format!("median of {}", words::plural(answered, "answered request")))
        })),
        Stat::new("Pending now", pending).noting(
            person.asked.oldest_pending.map(|_| Linked::plain(format!("oldest {}", oldest.text))),
        ),
    ];
    render(&PersonPage {
        layout,
        is_overloaded: person.overloaded,
        stats,
        figures: Figure::all(
            &request,
            &REVIEWERS,
            &report,
            filter,
            ["reviewer-heat-map", "who-reviews-whom"],
        )?,
        waiting,
        queue_href: format!("/queue{theirs}"),
        authored_href: format!(
            "/time-to-merge{}",
            everyone.live().without(&["team"]).with("author", &login)
        ),
        login: person.login.clone(),
    })
}
