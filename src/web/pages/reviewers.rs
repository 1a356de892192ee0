//! Reviewer load.

use askama::Template;

use super::findings::FindingsCard;
use super::notices::{self, Notice, Suggestion};
use super::parts::{Linked, Stat};
use super::table::{Address, Arrangement, Cell, Head, Table};
use super::{Figure, Layout, Page, render};
use crate::charts::catalog::REVIEWERS;
use crate::charts::svg;
use crate::model::{Query, TeamPicks, Time};
use crate::reports::reviewers::{Absent, Merger, Requests, Reviewer, Reviewers, TeamRequests};
use crate::reports::{self, Bucket, Depth, Resolved};
use crate::web::request_context::RequestContext;
use crate::words;
use crate::words::Link;

/// Someone who gave this many approvals in the window is suggested as no passer-by.
const REGULAR_APPROVALS: i64 = 5;
const MOST_REGULARS: usize = 10;

#[derive(Template)]
#[template(path = "reviewers.html")]
struct ReviewersPage {
    layout: Layout,
    answer: String,
    findings: FindingsCard,
    stats: Vec<Stat>,
    requests_unknown: i64,
    remarks: Vec<Notice>,
    figures: [Figure; 3],
    people: Table,
    mergers: Table,
    about_merges: String,
    absent: Table,
    reviewed: String,
    teams: Table,
}

fn request_heads() -> [Head; 5] {
    [
        Head::number("Asked", "asked"),
        Head::number("Unanswered", "unanswered").optional(),
        Head::number("Response time", "response").optional(),
        Head::number("Pending now", "pending"),
        Head::number("Oldest pending", "oldest").optional(),
    ]
}

/// In the order of `request_heads`. `whose` is the parameter and value that pick the requests.
pub(super) fn request_cells(asked: &Requests, filter: &Resolved, whose: (&str, &str)) -> [Cell; 5] {
    let of = |dated| filter.dated().with(whose.0, whose.1).and("dated", dated);
    let pending = || of("any").and("request", "pending").and("sort", "oldest");
    let if_any = |value: Option<f64>, list: Query, count: Option<i64>| {
        value.and(Link::list(list, count.unwrap_or(0)))
    };
    let (response, oldest) =
        (asked.response_time.p50, asked.oldest_pending_age.map(|age| age as f64));
    [
        Cell::pulls(asked.pulls_asked, of("requested")),
        Cell::pulls(asked.unanswered, of("requested").and("request", "unanswered")),
        Cell::text(words::median(&asked.response_time, filter.clock))
            .valued(response)
            .linking(if_any(response, of("requested"), asked.pulls_asked)),
        Cell::pulls(asked.pending, pending()),
        Cell::text(words::maybe_duration(oldest, false, filter.clock))
            .valued(oldest)
            .linking(if_any(oldest, pending(), asked.pending)),
    ]
}

pub(crate) async fn page(mut request: RequestContext) -> Page {
    let own_heads = [
        Head::text("Person", "name"),
        Head::number("Reviewed", "reviewed"),
        Head::number("Share", "share").optional(),
        Head::number("Last review", "last").optional(),
        Head::number("Reviews", "reviews").optional(),
        Head::number("Lines reviewed", "lines").optional(),
    ];
    let heads = Vec::from_iter(own_heads.into_iter().chain(request_heads()));
    let arrangement = Arrangement::take(&mut request, &heads)?;
    let view = request.open().await?;
    let report = reports::reviewers::report(&view, Depth::Full)?;
    let filter = &report.context.filter;
    let address = Address::new(&request, filter);
    let spark = |person: &Reviewer| {
        // A count for a part of a week would look like a fall.
        let whole = person
            .series
            .iter()
            .zip(&report.heat_map.weeks)
            .filter(|(_, days)| !report.context.is_partial(**days, report.heat_map.by));
        svg::spark(&Vec::from_iter(whole.map(|(pulls, _)| Some(*pulls as f64))))
            .filter(|_| person.pulls_reviewed > 0)
    };
    let person = |person: &Reviewer| {
        let cells = [
            name(&person.login, filter).tagged("alert", person.overloaded.then_some("overloaded")),
            Cell {
                spark: spark(person),
                ..Cell::pulls(
                    Some(person.pulls_reviewed),
                    filter.reviewed_by(&person.login, filter.days()),
                )
            }
            .hinting(
                before(&person.login, person.previous_pulls_reviewed, filter)
                    .filter(|_| report.previous_carry_half.is_some()),
            ),
            Cell::share(person.share_of_pulls),
            last_review(person.last_review_at, filter),
            Cell::count(Some(person.reviews)),
            Cell::count(person.lines_reviewed),
        ];
        cells
            .into_iter()
            .chain(request_cells(&person.asked, filter, ("reviewer", &person.login)))
            .collect()
    };
    let team = |TeamRequests { team, asked }: &TeamRequests| {
        [Cell::text(team)]
            .into_iter()
            .chain(request_cells(asked, filter, ("asked_team", team)))
            .collect()
    };
    let team_heads = [Head::text("Team", "name")].into_iter().chain(request_heads()).collect();
    let figures = Figure::all(
        &request,
        &REVIEWERS,
        &report,
        filter,
        ["reviewer-load", "reviewer-heat-map", "who-reviews-whom"],
    )?;
    let layout = Layout::new(&request, &view, "Reviewer load").previewing(&figures[0]);
    let approvals = notices::uncounted_approvals(&request, view.reader());
    let exempt = &view.reader().rules.settings.passers_by.exempt;
    render(&ReviewersPage {
        answer: words::headlines::reviewers(&report),
        layout: layout.noting(notices::team_picks_reviewers(&report.context)),
        remarks: discounted_approvals(&request, &report, exempt)
            .into_iter()
            .chain(approvals)
            .collect(),
        findings: FindingsCard::new(reports::findings::about_people(&view)),
        stats: stats(&report),
        requests_unknown: report.requests_unknown,
        figures,
        people: Table::arranged(
            "Each person",
            heads,
            &report.reviewers,
            person,
            (&arrangement, &address),
            "people",
        )
        .or_saying("Nobody reviewed or was asked in this period.")
        .downloading("/reviewers", filter.live()),
        mergers: mergers(&report),
        about_merges: match report.merges.merger_unknown {
            0 => format!("Of {}.", words::plural(report.merges.merged, "merge")),
            unknown => format!(
                "Of {}. No person is known for {} of them.",
                words::plural(report.merges.merged, "merge"),
                words::count(unknown)
            ),
        },
        absent: absent(&report),
        reviewed: words::plural(report.distinct_pulls_reviewed, "reviewed pull request"),
        teams: Table::arranged(
            "Requests to teams",
            team_heads,
            &report.teams,
            team,
            (&arrangement, &address),
            "teams",
        )
        .downloading("/reviewers", filter.live().and("table", "teams")),
    })
}

fn name(login: &str, filter: &Resolved) -> Cell {
    Cell::text(login).linking(Link::page(format!(
        "{}{}",
        Link::person_path(login),
        filter.live().without(&["reviewer"])
    )))
}

/// What they reviewed in the period to compare with.
pub(super) fn before(login: &str, pulls: i64, filter: &Resolved) -> Option<Linked> {
    Some(Linked::new(
        format!("was {}", words::count(pulls)),
        Link::list(filter.reviewed_by(login, filter.against), pulls),
    ))
}

pub(super) fn last_review(at: Option<Time>, filter: &Resolved) -> Cell {
    Cell::text(at.map_or(words::DASH.to_owned(), |at| words::day(filter.day_of(at))))
        .valued(at.map(|at| at.timestamp() as f64))
}

/// Here `team` and `reviewer` picked the people, so the list must not take them to pick pull requests.
pub(super) fn merged_by(login: &str, filter: &Resolved, days: Bucket) -> Query {
    let of_people = ["reviewer", "not_reviewer", "team", "not_team"];
    let picked_people =
        &of_people[..if filter.asked.team_picks == Some(TeamPicks::Authors) { 2 } else { 4 }];
    filter.during(days).without(picked_people).with("dated", "merged").with("merger", login)
}

fn mergers(report: &Reviewers) -> Table {
    let filter = &report.context.filter;
    let row = |Merger { login, merged, share, previous_merged }: &Merger| {
        let before = Cell::count(Some(*previous_merged))
            .linking(Link::list(merged_by(login, filter, filter.against), *previous_merged));
        vec![
            name(login, filter),
            Cell::pulls(Some(*merged), merged_by(login, filter, filter.days())),
            Cell::share(*share),
            before,
        ]
    };
    let heads = vec![
        Head::text("Person", ""),
        Head::number("Merged", ""),
        Head::number("Share", ""),
        Head::number("Period before", ""),
    ];
    Table::first_of("Who merges", heads, &report.merges.mergers, row)
        .downloading("/reviewers", filter.live().and("table", "mergers"))
}

fn absent(report: &Reviewers) -> Table {
    let filter = &report.context.filter;
    let row = |Absent { login, previous_pulls_reviewed, last_review_at }: &Absent| {
        let before =
            Cell::pulls(Some(*previous_pulls_reviewed), filter.reviewed_by(login, filter.against));
        vec![name(login, filter), before, last_review(*last_review_at, filter)]
    };
    let heads = vec![
        Head::text("Person", ""),
        Head::number("Period before", ""),
        Head::number("Last review", ""),
    ];
    Table::first_of("No longer reviewing", heads, &report.absent, row)
        .downloading("/reviewers", filter.live().and("table", "absent"))
}

/// How many approvals were a passer-by's, and who gave so many that they may be a regular.
fn discounted_approvals(
    request: &RequestContext,
    report: &Reviewers,
    exempt: &[String],
) -> Option<Notice> {
    let count = Some(report.discounted_approvals).filter(|count| *count > 0)?;
    let text = format!(
        "{} came from passers-by, whom the forge does not connect with the repository. They count as \
         load, but approve nothing.",
        words::plural(count, "approval")
    );
    let is_regular = |person: &&Reviewer| {
        person.discounted_approvals >= REGULAR_APPROVALS && person.login != "ghost"
    };
    let mut regulars = Vec::from_iter(report.reviewers.iter().filter(is_regular));
    regulars.sort_by_key(|person| std::cmp::Reverse(person.discounted_approvals));
    regulars.truncate(MOST_REGULARS);
    if regulars.is_empty() {
        return Some(Notice::new(text));
    }
    let named = regulars
        .iter()
        .map(|regular| format!("{} gave {}", regular.login, regular.discounted_approvals));
    let named = Vec::from_iter(named).join(", ");
    let logins = Vec::from_iter(exempt.iter().chain(regulars.iter().map(|person| &person.login)));
    let text = format!(
        "{text} {named}. The settings can name regular reviewers, whose approvals then count."
    );
    let (button, fields) = (
        ("regular", "Count their approvals".to_owned()),
        Query::default().and_all("value", regulars.iter().map(|regular| &regular.login)),
    );
    Some(Notice::new(text).suggesting(Suggestion::new(
        request,
        vec![button],
        fields,
        format!("passers_by.exempt = {logins:?}"),
    )))
}

fn stats(report: &Reviewers) -> Vec<Stat> {
    let live = report.context.filter.live();
    let by = |column| Link::page(format!("/reviewers{}#people", live.clone().and("sort", column)));
    let (totals, sum) =
        (&report.totals, |count: Option<i64>| count.map_or(words::DASH.to_owned(), words::count));
    let carry =
        report.carry_half.map_or(words::DASH.to_owned(), |few| words::plural(few as i64, "person"));
    vec![
        Stat::new("Carry half of the reviewing", Linked::new(carry, by("reviewed")))
            .saying(format!("of {} who reviewed", words::count(report.active as i64))),
        Stat::new("Requests", Linked::new(sum(totals.requests), by("asked")))
            .saying(format!("{} ended unanswered", sum(totals.unanswered))),
        Stat::new("Pending now", Linked::new(sum(totals.pending), by("pending")))
            .saying("from any date"),
        Stat::new(
            "Overloaded",
            Linked::new(words::plural(totals.overloaded, "person"), by("pending")),
        )
        .saying(format!("with {} or more pending", report.overloaded_at)),
    ]
}
