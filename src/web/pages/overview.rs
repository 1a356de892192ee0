//! The four questions, each with a headline, its change and a small chart.

use askama::Template;

use super::notices::Notice;
use super::parts::Linked;
use super::table::Table;
use super::{Figure, Layout, Page, queue_table, render};
use crate::charts::Link;
use crate::charts::catalog::{BOTS, MERGE, MILESTONES, REVIEWERS, outlook_in_words};
use crate::ingest::NEEDS_IMPORT;
use crate::model::{Measure, Paging};
use crate::reports::bots::BotReport;
use crate::reports::merge::TimeToMerge;
use crate::reports::milestones::{Milestones, Status};
use crate::reports::queue::{Picks, QueueSection};
use crate::reports::reviewers::Reviewers;
use crate::reports::{self, Depth};
use crate::web::Error;
use crate::web::ask::Ask;
use crate::words;

const LONGEST_WAITS: usize = 4;

#[derive(Template)]
#[template(path = "overview.html")]
struct Overview {
    layout: Layout,
    answers: [Answer; 4],
    stages: Figure,
    waiting: Table,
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

pub async fn page(ask: Ask) -> Page {
    let mut view = ask.open().await?;
    let layout = Layout::new(&ask, &mut view, "Overview");
    if view.context.data.repositories == 0 {
        return render(&Welcome { layout });
    }
    let layout = layout.noting(view.context.data.needs_import.then(|| Notice::new(NEEDS_IMPORT)));
    let picks = Picks::section(QueueSection::Review);
    // Two connections share the work.
    let of_pulls = async {
        let merges = reports::merge::report(&mut view, Depth::Headline).await?;
        let milestones = reports::milestones::report(&mut view, 1).await?;
        let waiting =
            reports::queue::report(&mut view, &picks, &Paging::first(LONGEST_WAITS)).await?;
        Ok::<_, Error>((merges, milestones, waiting))
    };
    let of_activity = async {
        let mut view = ask.open().await?;
        let reviewers = reports::reviewers::report(&mut view, Depth::Headline).await?;
        Ok((reviewers, reports::bots::report(&mut view, Depth::Headline).await?))
    };
    let ((merges, milestones, waiting), (reviewers, bots)) =
        tokio::try_join!(of_pulls, of_activity)?;
    let answers = [
        merging(&ask, &merges)?,
        reviewing(&ask, &reviewers)?,
        automation(&ask, &bots)?,
        shipping(&ask, &milestones)?,
    ];
    let [stages] = Figure::all(&ask, &MERGE, &merges, &merges.context.filter, ["stages"])?;
    render(&Overview { layout, answers, stages, waiting: queue_table::brief_table(&waiting) })
}

fn merging(ask: &Ask, report: &TimeToMerge) -> Result<Answer, Error> {
    let filter = &report.context.filter;
    let [figure] = Figure::all(ask, &MERGE, report, filter, ["time-to-merge"])?;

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

fn reviewing(ask: &Ask, report: &Reviewers) -> Result<Answer, Error> {
    let filter = &report.context.filter;
    let [figure] = Figure::all(ask, &REVIEWERS, report, filter, ["reviewer-load"])?;
    let change = match (report.carry_half, report.previous_carry_half) {
        (_, None) => "No earlier period to compare".to_owned(),
        (now, Some(before)) if now == Some(before) => "The same as before".to_owned(),
        (_, Some(before)) => format!("It was {before} before"),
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

fn automation(ask: &Ask, report: &BotReport) -> Result<Answer, Error> {
    let filter = &report.context.filter;
    let [figure] = Figure::all(ask, &BOTS, report, filter, ["bot-activity"])?;
    Ok(Answer {
        question: "Bot activity",
        path: BOTS.path,
        headline: Linked::new(
            words::percent(report.share),
            Link::page(format!("/bots{}", filter.live())),
        ),
        meaning: Linked::plain("of all activity is by bots"),
        change: super::bots::change(report),
        figure: figure.small(),
    })
}

fn shipping(ask: &Ask, report: &Milestones) -> Result<Answer, Error> {
    let filter = &report.context.filter;
    let [figure] = Figure::all(ask, &MILESTONES, report, filter, ["milestone-progress"])?;
    let mut answer = Answer {
        question: "Milestones",
        path: MILESTONES.path,
        headline: Linked::plain(words::DASH),
        meaning: Linked::plain("no milestones"),
        change: Linked::plain("Nothing to compare"),
        figure: figure.small(),
    };
    if let Some((next, outlook)) =
        report.milestones.first().and_then(|m| Some((m, m.outlook.as_ref()?)))
    {
        let path = format!("{}{}", Link::milestone_path(&next.repo, next.number), filter.live());
        let class = match outlook.status {
            Status::AtRisk | Status::Overdue => "bad",
            Status::OnTrack => "good",
            _ => "",
        };
        answer.headline =
            Linked::new(format!("{} done", words::percent(next.done)), Link::page(path));
        let meaning = format!("{}: {}", words::clip(&next.title, 24), outlook_in_words(next));
        answer.meaning = Linked::plain(meaning).classed(class);
        answer.change = Linked::plain(format!(
            "{} closed, {} added in this window",
            outlook.finished, outlook.added
        ));
    }
    Ok(answer)
}
