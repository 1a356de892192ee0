//! The queue: everyone's, one person's inbox, or what a team owes and wrote.

use askama::Template;

use super::filter_bar::Choice;
use super::notices::Notice;
use super::parts::Linked;
use super::queue_table::{Whose, table};
use super::table::{Address, ListPage, Table};
use super::{Figure, Layout, Page, render};
use crate::charts::catalog::QUEUE;
use crate::model::{Filter, Paging, Query};
use crate::reports::queue::{Listing, Picks, QueueOrder, QueueSection};
use crate::reports::{self, View};
use crate::web::request_context::RequestContext;
use crate::words;
use crate::words::Link;

const ROWS: usize = 50;
/// Rows of each section, on the page that has them all.
const ROWS_IN_SECTION: usize = 15;
const DORMANT_ROWS: usize = 5;
/// The parameters that say whose queue it is. The others pick a part of it.
const AUDIENCE: [&str; 5] = ["person", "owed_by", "with_owed", "with_own", "everyone"];

#[derive(Template)]
#[template(path = "queue.html")]
struct QueuePage {
    layout: Layout,
    meaning: String,
    everyone_href: Option<String>,
    /// What the form that picks a person must carry over.
    hidden: Vec<(String, String)>,
    tabs: Vec<Choice>,
    lists: Vec<Part>,
    figure: Figure,
}

/// One list on a page.
#[derive(Template)]
#[template(path = "parts/queue_part.html")]
pub(crate) struct Part {
    heading: &'static str,
    total: String,
    table: Table,
    more: Option<Linked>,
}

pub(crate) async fn page(mut request: RequestContext) -> Page {
    let is_everyones = request.params.flag("everyone")?;
    let mut picks = Picks::take(&mut request.params)?;
    let mut place = ListPage::take(&mut request, ROWS)?;
    let Filter { team, author, reviewer, .. } = &request.filter;
    let names_nobody = request.own.pairs().is_empty()
        && [team, author, reviewer].iter().all(|values| values.is_empty());
    let viewer = request.viewer.login.clone().filter(|_| names_nobody && is_everyones.is_none());
    if let Some(login) = &viewer {
        picks.person.push(login.clone());
        request.own = request.own.and("person", login);
    }
    picks.with_owed.get_or_insert(true);
    picks.with_own.get_or_insert(true);
    let mut view = request.open().await?;
    // It is no slip that a viewer has done nothing here yet.
    if viewer.is_none() {
        view.note_unknown_people("person", &picks.person);
    }
    let listing = Listing::read(&view, &picks)?;
    let filter = view.context.filter.clone();
    let teams = if picks.owed_by.is_empty() { &filter.team } else { &picks.owed_by };
    let owing = if picks.team_owes_too() { teams } else { &picks.owed_by };
    let whose = Whose::of(&picks.person, owing, request.viewer.login.as_deref());
    let chosen = request.own.clone().without(&AUDIENCE);
    let audience = request.own.pairs().iter().filter(|(name, _)| AUDIENCE.contains(&name.as_str()));
    let mut whole = audience.fold(filter.live(), |query, (name, value)| query.and(name, value));
    if whose == Whose::Everyone && request.viewer.login.is_some() {
        whole = whole.with("everyone", true);
    }
    let lists = if chosen.pairs().is_empty() && place.is_first() {
        sections(&view, &listing, whose, &whole)
    } else {
        if let Some(rows) = place.skipped() {
            place.paging.cursor = listing.cursor_after(&view, &picks, rows);
        }
        vec![one_list(&request, &view, &listing, whose, &picks, &place)]
    };
    // The chart obeys the filter alone, as it does at its own address.
    let charted = match whose {
        _ if picks.person.is_empty() && picks.team_owes_too() => {
            listing.report(&view, &picks, &Paging::first(0))
        }
        _ => reports::queue::report(&view, &Picks::whole(), &Paging::first(0))?,
    };
    let [figure] = Figure::all(&request, &QUEUE, &charted, &filter, ["queue"])?;
    let title = match whose {
        Whose::Everyone => "Queue".to_owned(),
        Whose::Viewer => "Your queue".to_owned(),
        Whose::Person => format!("Queue of {}", words::list(&picks.person, "and")),
        Whose::Team => format!("Queue of team {}", words::list(teams, "and")),
    };
    let ignores_team = !picks.person.is_empty() && !filter.team.is_empty() && picks.team_owes_too();
    let everyone = filter.live().without(&["team"]).and("everyone", true);
    render(&QueuePage {
        meaning: meaning(&view, whose, &picks),
        layout: Layout::undated(&request, &view, &title)
            .leading_with_finding(&view)
            .previewing(&figure)
            .noting(ignores_team.then(|| Notice::new(IGNORES_TEAM))),
        everyone_href: (whose != Whose::Everyone).then(|| format!("/queue{everyone}")),
        hidden: filter.live().pairs().to_vec(),
        tabs: tabs(&listing, whose, &whole, &chosen, picks.sort),
        lists,
        figure,
    })
}

pub(super) const IGNORES_TEAM: &str =
    "A person reviews for any team, so the team filter does not apply to them here.";

fn meaning(view: &View, whose: Whose, picks: &Picks) -> String {
    let targets = view.terms().targets;
    let what = match whose {
        Whose::Everyone => "Open pull requests and whose turn it is",
        Whose::Viewer => {
            "What waits on you, what else you were asked to review, and whom your own wait on"
        }
        Whose::Person => {
            "What waits on them, what else they were asked to review, and whom their own wait on"
        }
        Whose::Team if picks.team_owes_too() => {
            "What the team owes on anyone's pull requests, and what it wrote"
        }
        Whose::Team => "What the team owes on anyone's pull requests",
    };
    let (target, dormant) =
        (String::from(targets.review_wait), String::from(targets.dormant_after));
    let exceptions = if view.terms_vary() { ", unless a team has its own" } else { "" };
    format!(
        "{what}. The target for a review is {target}{exceptions}. A pull request is dormant after {dormant} without activity."
    )
}

fn tabs(
    listing: &Listing,
    whose: Whose,
    whole: &Query,
    chosen: &Query,
    sort: Option<QueueOrder>,
) -> Vec<Choice> {
    let by_section =
        QueueSection::ALL.iter().filter(|section| **section < QueueSection::Unanswered);
    let by_section = by_section.map(|&section| {
        (whose.tab(section), Picks::section(section), Query::default().and("section", section))
    });
    let flagged = |name| Query::default().and(name, true);
    let dormant = Picks { dormant: Some(true), ..Picks::default() };
    let all =
        [("All", Picks::default(), Query::default()), ("Stuck", Picks::stuck(), flagged("stuck"))];
    let tabs = all.into_iter().chain(by_section).chain([("Dormant", dormant, flagged("dormant"))]);
    let tab = |(text, picks, query): (&str, Picks, Query)| {
        let (count, is_current) =
            (listing.count(&picks), query == chosen.clone().without(&["sort"]));
        (count > 0 || is_current).then(|| Choice {
            text: format!("{text} {}", words::count(count as i64)),
            href: format!(
                "/queue{}",
                whole
                    .clone()
                    .join(&query)
                    .and_all("sort", sort.filter(|_| !query.pairs().is_empty()))
            ),
            is_current,
        })
    };
    tabs.filter_map(tab).collect()
}

/// The first rows of each section that has any. `whole` is the query of the whole queue.
pub(super) fn sections(view: &View, listing: &Listing, whose: Whose, whole: &Query) -> Vec<Part> {
    let most = |section| if section < QueueSection::Draft { ROWS_IN_SECTION } else { DORMANT_ROWS };
    let lists = Vec::from_iter(QueueSection::ALL.iter().map(|&it| (Picks::section(it), most(it))));
    let lists = listing.first_few(view, &lists);
    let part = |(&section, few): (&QueueSection, &reports::pulls::Few<_>)| Part {
        heading: whose.heading(section),
        total: words::count(few.total as i64),
        table: table(whose.heading(section), &few.pulls, &view.context.filter)
            .downloading("/queue", for_csv(whole.clone().and("section", section))),
        more: (few.total > few.pulls.len()).then(|| {
            let text = format!("and {} more", words::count((few.total - few.pulls.len()) as i64));
            Linked::new(
                text,
                Link::page(format!("/queue{}", whole.clone().and("section", section))),
            )
        }),
    };
    QueueSection::ALL.iter().zip(&lists).filter(|(_, few)| few.total > 0).map(part).collect()
}

/// The page lists what a team owes, and what a person wrote, and the API must be told to.
fn for_csv(query: Query) -> Query {
    let has = |wanted: &str| query.pairs().iter().any(|(name, _)| name == wanted);
    let (with_owed, with_own) = (!has("with_owed"), has("person") && !has("with_own"));
    query
        .without(&["everyone"])
        .and_all("with_owed", with_owed.then_some(true))
        .and_all("with_own", with_own.then_some(true))
}

fn one_list(
    request: &RequestContext,
    view: &View,
    listing: &Listing,
    whose: Whose,
    picks: &Picks,
    place: &ListPage,
) -> Part {
    let report = listing.report(view, picks, &place.paging);
    let filter = &report.context.filter;
    let address = Address::new(request, filter);
    let heading = match (picks.section, picks.stuck, picks.owed) {
        (Some(section), ..) => whose.heading(section),
        (_, Some(true), _) if picks.newly_since.is_some() => "Newly past the target",
        (_, Some(true), Some(true)) => "Past the target, and owed",
        (_, Some(true), Some(false)) => "Past the target, and waiting on others",
        (_, Some(true), None) if picks.sort.is_some() => "Past the target",
        (_, Some(true), None) => "Past the target, the newest first",
        _ if picks.dormant == Some(true) && picks.newly_since.is_some() => "Newly dormant",
        _ if picks.dormant == Some(true) => "Dormant",
        _ if picks.moved_since.is_some() => "Changed hands",
        _ => "Open pull requests",
    };
    let pager = place.pager(&address, report.next.as_deref(), report.total);
    let mut table = Table { pager, ..table(heading, &report.pulls, filter) }
        .downloading("/queue", for_csv(filter.live().join(&request.own)));
    if let Some(wait) = table.heads.last_mut() {
        let is_longest = picks.sort == Some(QueueOrder::Longest);
        let next = if is_longest { QueueOrder::Shortest } else { QueueOrder::Longest };
        wait.href = Some(address.with(|query| query.with("sort", next)));
        wait.order = picks.sort.map(|_| if is_longest { "descending" } else { "ascending" });
    }
    Part { heading, total: words::count(report.total as i64), table, more: None }
}
