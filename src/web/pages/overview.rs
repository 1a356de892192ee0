//! The findings, what needs attention, the headline of each dashboard, and then teams and delivery.

use askama::Template;

use super::findings::FindingsCard;
use super::notices::Notice;
use super::parts::Linked;
use super::table::{Cell, Head, Table};
use super::{Figure, Layout, Page, render};
use crate::charts::catalog::{BOTS, MERGE, MILESTONES, REVIEWERS};
use crate::ingest::NEEDS_IMPORT;
use crate::model::dimensions::TEAM;
use crate::model::{Measure, Paging};
use crate::reports::bots::BotReport;
use crate::reports::delivery::{Delivery, Service};
use crate::reports::merge::TimeToMerge;
use crate::reports::milestones::{Milestones, PAGE, Status, Wanted};
use crate::reports::queue::{Listing, Picks, Queue, QueueSection};
use crate::reports::reviewers::Reviewers;
use crate::reports::{self, Depth, View};
use crate::web::Error;
use crate::web::request_context::RequestContext;
use crate::words;
use crate::words::Link;

const ROWS: usize = 4;

#[derive(Template)]
#[template(path = "overview.html")]
struct Overview {
    layout: Layout,
    attention: Vec<Linked>,
    findings: FindingsCard,
    answers: [Answer; 4],
    excerpts: Vec<Excerpt>,
}

#[derive(Template)]
#[template(path = "welcome.html")]
struct Welcome {
    layout: Layout,
}

struct Answer {
    question: &'static str,
    path: &'static str,
    headline: Linked,
    meaning: Linked,
    change: Linked,
    figure: Figure,
}

/// The first rows of another page.
struct Excerpt {
    title: &'static str,
    path: &'static str,
    table: Table,
}

pub(super) async fn page(request: RequestContext) -> Page {
    let mut view = request.open().await?;
    let layout = Layout::with_own_findings(&request, &view, "Overview");
    if view.context.data.repositories == 0 {
        return render(&Welcome { layout });
    }
    let layout = layout.noting(view.context.data.needs_import.then(|| Notice::new(NEEDS_IMPORT)));
    let picks = Picks::section(QueueSection::Review);
    let findings = FindingsCard::new(reports::findings::report(&view)?);
    let mut merges = reports::merge::report(&view, Depth::Headline)?;
    merges.change.time_to_merge.steady &= !findings.is_about_all(&view);
    let milestones = reports::milestones::report(&mut view, &Wanted::page(1));
    let listing = Listing::read(&view, &picks)?;
    let queue = listing.report(&view, &picks, &Paging::first(0));
    let attention = attention(&listing, &queue, &milestones);
    let reviewers = reports::reviewers::report(&view, Depth::Headline)?;
    let bots = reports::bots::report(&view, Depth::Headline)?;
    let answers = [
        merging(&request, &merges)?,
        reviewing(&request, &reviewers)?,
        automation(&request, &bots)?,
        shipping(&request, &milestones)?,
    ];
    let delivery = reports::delivery::report(&view, None)?;
    let mut excerpts = vec![
        Excerpt { title: "Teams", path: "/teams", table: teams(&view, &listing) },
        Excerpt { title: "Delivery", path: "/delivery", table: services(&delivery) },
    ];
    excerpts.retain(|excerpt| !excerpt.table.rows.is_empty());
    render(&Overview { layout, attention, findings, answers, excerpts })
}

/// The teams that have most stuck now.
fn teams(view: &View, listing: &Listing) -> Table {
    let filter = &view.context.filter;
    let row = |(team, open, stuck): (String, usize, usize)| {
        let queue = filter.live().with("team", &team).and("with_owed", false);
        let count = |count: usize, queue| {
            Cell::count(Some(count as i64))
                .linking(Link::page(format!("/queue{queue}")).filter(|_| count > 0))
        };
        let name = Linked::new(words::clip(&team, 60), Link::of_group(&TEAM, &team, filter));
        vec![
            name.classed("title").into(),
            count(open, queue.clone()),
            count(stuck, queue.and("stuck", true)),
        ]
    };
    let heads =
        vec![Head::text("Team", ""), Head::number("Open now", ""), Head::number("Stuck", "")];
    Table::new("Teams", heads, listing.by_team(view).into_iter().take(ROWS).map(row))
}

/// The services whose merged work has waited longest.
fn services(report: &Delivery) -> Table {
    let mut services = Vec::from_iter(&report.services);
    services.sort_by_key(|service| std::cmp::Reverse(service.oldest_unshipped));
    let row = |service: &Service| super::delivery::brief_row(service, &report.context.filter);
    let heads = vec![
        Head::text("Service", ""),
        Head::number("Not shipped", ""),
        Head::number("Lead time", ""),
    ];
    Table::new("Services", heads, services.into_iter().take(ROWS).map(row))
}

/// What someone could act on today, each with a link to where they would.
fn attention(listing: &Listing, queue: &Queue, milestones: &Milestones) -> Vec<Linked> {
    let filter = queue.context.filter.live();
    let in_queue = |name, value: &str| {
        format!(
            "/queue{}",
            filter.clone().and("everyone", true).and("with_owed", false).and(name, value)
        )
    };
    let in_section = |section| listing.count(&Picks::section(section));
    let statuses = milestones
        .on_page()
        .filter(|milestone| milestone.open > 0)
        .filter_map(words::milestones::status);
    let late =
        statuses.filter(|(status, _)| matches!(status, Status::AtRisk | Status::Overdue)).count();
    // Only the first page of milestones has forecasts.
    let at_least = if milestones
        .milestones
        .get(PAGE)
        .is_some_and(|milestone| !milestone.is_finished() && milestone.due_on.is_some())
    {
        "At least "
    } else {
        ""
    };
    let overloaded = queue.people.iter().filter(|person| person.overloaded).count();
    let line = |count: usize, start: &str, noun, verbs, end: &str, href| {
        (count > 0).then(|| {
            Linked::new(
                format!("{start}{} {end}", words::subject(count as i64, noun, verbs)),
                Link::page(href),
            )
        })
    };
    let (is, has) = (["is", "are"], ["has", "have"]);
    let lines = [
        line(
            queue.stuck,
            "",
            "pull request",
            has,
            "waited past the target",
            in_queue("stuck", "true"),
        ),
        line(
            in_section(QueueSection::Merge),
            "",
            "pull request",
            is,
            "approved and ready to merge",
            in_queue("section", "merge"),
        ),
        line(
            overloaded,
            "",
            "reviewer",
            is,
            "overloaded",
            format!("/reviewers{}#people", filter.clone().and("sort", "pending")),
        ),
        line(late, at_least, "milestone", is, "overdue or at risk", format!("/milestones{filter}")),
        line(
            in_section(QueueSection::Unanswered),
            "",
            "dormant pull request",
            is,
            "still waiting for an answer",
            in_queue("section", "unanswered"),
        ),
    ];
    lines.into_iter().flatten().collect()
}

fn merging(request: &RequestContext, report: &TimeToMerge) -> Result<Answer, Error> {
    let filter = &report.context.filter;
    let [figure] = Figure::all(request, &MERGE, report, filter, ["time-to-merge"])?;

    let meaning = match report.bots_left_out {
        0 => format!("median of {}", words::plural(report.merged, "merge")),
        bots => format!(
            "median of {}; {} by bots left out",
            words::count(report.merged),
            words::count(bots)
        ),
    };
    Ok(Answer {
        question: "Time to merge",
        path: MERGE.path,
        headline: Linked::median(
            &report.time_to_merge,
            filter,
            filter.measured(Measure::TimeToMerge),
        ),
        meaning: Linked::plain(meaning),
        change: Linked::change(&report.change.time_to_merge, filter, Measure::TimeToMerge),
        figure: figure.small(),
    })
}

fn reviewing(request: &RequestContext, report: &Reviewers) -> Result<Answer, Error> {
    let filter = &report.context.filter;
    let [figure] = Figure::all(request, &REVIEWERS, report, filter, ["reviewer-load"])?;
    let change = match (report.carry_half, report.previous_carry_half) {
        (_, None) => "No earlier period to compare".to_owned(),
        (now, Some(before)) if now == Some(before) => {
            format!("As many as in {}", words::period_before(filter))
        }
        (_, Some(before)) => format!("It was {before} in {}", words::period_before(filter)),
    };
    let headline =
        report.carry_half.map(|few| format!("{few} of {}", words::count(report.active as i64)));
    Ok(Answer {
        question: "Reviewer load",
        path: REVIEWERS.path,
        headline: Linked::new(
            headline.unwrap_or(words::DASH.to_owned()),
            Link::page(format!("/reviewers{}", filter.live())),
        ),
        meaning: Linked::plain("reviewers carry half of the reviewing"),
        change: Linked::plain(change),
        figure: figure.small(),
    })
}

fn automation(request: &RequestContext, report: &BotReport) -> Result<Answer, Error> {
    let filter = &report.context.filter;
    let [figure] = Figure::all(request, &BOTS, report, filter, ["bot-activity"])?;
    Ok(Answer {
        question: "Bot activity",
        path: BOTS.path,
        headline: Linked::new(
            match report.context.ends_before_window() {
                Some(_) => words::DASH.to_owned(),
                None => words::count(report.human_reviews),
            },
            Link::page(format!("/bots{}", filter.live())),
        ),
        meaning: Linked::plain("reviews by people went to bots' work"),
        change: Linked::plain(format!(
            "Bots opened {} of {}",
            words::count(report.by_bots.pulls_opened),
            words::plural(report.by_everyone.pulls_opened, "pull request")
        )),
        figure: figure.small(),
    })
}

fn shipping(request: &RequestContext, report: &Milestones) -> Result<Answer, Error> {
    let filter = &report.context.filter;
    let [figure] = Figure::all(request, &MILESTONES, report, filter, ["milestone-progress"])?;
    let mut answer = Answer {
        question: "Milestones",
        path: MILESTONES.path,
        headline: Linked::plain(words::DASH),
        meaning: Linked::plain("no milestones"),
        change: Linked::plain("Nothing to compare"),
        figure: figure.small(),
    };
    if let Some(next) = report.milestones.first() {
        let path = format!("{}{}", Link::milestone_path(&next.repo, next.number), filter.live());
        let is_late =
            matches!(words::milestones::status(next), Some((Status::AtRisk | Status::Overdue, _)));
        answer.headline = Linked::new(words::milestones::progress(next), Link::page(path));
        let meaning =
            format!("{}: {}", words::clip(&next.title, 24), words::milestones::outlook(next));
        answer.meaning = Linked::plain(meaning).classed(if is_late { "bad" } else { "" });
        answer.change =
            Linked::plain(format!("In this period: {}", words::milestones::moves(next)));
    }
    Ok(answer)
}
