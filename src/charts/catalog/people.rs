//! The load on reviewers.

use super::number;
use crate::charts::chart::time_ticks;
use crate::charts::{Chart, Hue, Row, Shape, Unit};
use crate::model::TeamPicks;
use crate::reports::Bucket;
use crate::reports::queue::{Holder, Queue};
use crate::reports::reviewers::{HeatRow, MOST_PEOPLE, Reviewer, Reviewers};
use crate::words::Link;
use crate::words::{self, HIDDEN};

const MOST_BARS: usize = 10;

fn no_reviews(report: &Reviewers) -> &'static str {
    match report.reviews_unknown > 0 && report.distinct_pulls_reviewed == 0 {
        true => "There is no data on reviews for this period",
        false => "Nobody reviewed in this period",
    }
}

/// Here `team` picks the reviewers, and not whose pull requests they reviewed.
fn of_reviewers(report: &Reviewers, shape: Shape) -> Chart {
    let mut chart = Chart::new(&report.context, shape, "Reviewer", "reviewer-load");
    if report.context.filter.asked.team_picks != Some(TeamPicks::Authors) {
        chart.scope = chart.scope.replacen(" · team ", " · reviewers in team ", 1);
    }
    chart
}

fn note(report: &Reviewers, shown: usize) -> String {
    if report.context.data.individuals_hidden {
        return HIDDEN.to_owned();
    }
    let people = words::plural(report.active as i64, "reviewer");
    let people =
        if shown < report.active { format!("The {shown} busiest of {people}") } else { people };
    format!(
        "{people}; {} reviewed by anyone",
        words::plural(report.distinct_pulls_reviewed, "pull request")
    )
}

pub(super) fn load(report: &Reviewers) -> Chart {
    let filter = &report.context.filter;
    let shown = &report.shown()[..report.shown().len().min(MOST_BARS)];
    let row = |person: &Reviewer| {
        let values = [
            number(person.pulls_reviewed),
            person.share,
            number(person.reviews),
            person.asked.pending.and_then(number),
            person.share_of_pulls,
        ];
        Row::new(&person.login, &person.login, values)
            .linking(Link::list(
                filter.reviewed_by(&person.login, filter.days()),
                person.pulls_reviewed,
            ))
            .captioned(format!(
                "{} · {}",
                words::count(person.pulls_reviewed),
                words::percent(person.share_of_pulls)
            ))
    };
    let title = match (report.carry_half, shown) {
        (_, [only]) if report.active == 1 => format!(
            "{} reviewed {}",
            only.login,
            words::plural(only.pulls_reviewed, "pull request")
        ),
        (_, [first, ..])
            if !report.context.data.individuals_hidden && first.share_of_pulls > Some(0.5) =>
        {
            format!(
                "{} reviewed {} of the reviewed pull requests",
                first.login,
                words::percent(first.share_of_pulls)
            )
        }
        (Some(few), _) => format!(
            "{few} of {} people carry half of the reviewing",
            words::count(report.active as i64)
        ),
        (None, _) => no_reviews(report).to_owned(),
    };
    of_reviewers(report, Shape::Bars)
        .saying(
            title,
            "Pull requests that each person reviewed, and their share of all that were reviewed",
            note(report, shown.len()),
        )
        .column("Pull requests reviewed", Unit::Count, Hue::Blue)
        .column("Of all reviewing", Unit::Share, None)
        .column("Reviews", Unit::Count, None)
        .column("Pending now", Unit::Count, None)
        .column("Of reviewed pull requests", Unit::Share, None)
        .rows(report.shown().iter().map(row))
        .drawing_first(MOST_BARS)
}

pub(super) fn heat_map(report: &Reviewers) -> Chart {
    let (filter, weeks, people) =
        (&report.context.filter, &report.heat_map.weeks, &report.heat_map.rows);
    let row = |person: &HeatRow| {
        let link = |(week, pulls): (&_, &i64)| {
            Link::list(filter.reviewed_by(&person.login, *week), *pulls)
        };
        Row {
            cell_links: weeks.iter().zip(&person.pulls_reviewed).map(link).collect(),
            ..Row::new(
                &person.login,
                &person.login,
                person.pulls_reviewed.iter().copied().map(number),
            )
        }
    };
    let cells = people
        .iter()
        .flat_map(|person| person.pulls_reviewed.iter().map(|pulls| (*pulls, &person.login)));
    let by = report.heat_map.by;
    let title = match cells.filter(|cell| cell.0 > 0).max() {
        Some((pulls, _)) if report.context.data.individuals_hidden => {
            format!("Your heaviest {by} had {}", words::plural(pulls, "pull request"))
        }
        Some((pulls, login)) => format!(
            "The heaviest {by} was {login}'s, with {}",
            words::plural(pulls, "pull request")
        ),
        None if report.context.data.individuals_hidden => HIDDEN.to_owned(),
        None => no_reviews(report).to_owned(),
    };
    let (subtitle, note) =
        (format!("Pull requests reviewed each {by}"), note(report, people.len()));
    let mut chart = of_reviewers(report, Shape::HeatMap)
        .saying(title, subtitle, note)
        .rows(people.iter().map(row));
    if let Some((first, last)) = weeks.first().zip(weeks.last()) {
        let drawn = words::days(Bucket { from: first.from, to: last.to });
        chart.scope = chart.scope.replace(&words::days(filter.days()), &drawn);
    }
    let chart = weeks
        .iter()
        .fold(chart, |chart, week| chart.column(&words::days(*week), Unit::Count, Hue::Blue));
    Chart { ticks: time_ticks(weeks, by), ..chart }
}

pub(super) fn pairs(report: &Reviewers) -> Chart {
    let filter = &report.context.filter;
    let mut authors = Vec::from_iter(report.pairs.iter().map(|pair| &pair.author));
    authors.dedup();
    let row = |person: &Reviewer| {
        let pulls = |author: &&String| {
            let pair = report
                .pairs
                .iter()
                .find(|pair| (&pair.reviewer, &pair.author) == (&person.login, author));
            pair.map_or(0, |pair| pair.pulls_reviewed)
        };
        let reviewed = filter.reviewed_by(&person.login, filter.days());
        Row {
            cell_links: authors
                .iter()
                .map(|a| Link::list(reviewed.clone().with("author", a), pulls(a)))
                .collect(),
            ..Row::new(&person.login, &person.login, authors.iter().map(pulls).map(number))
        }
    };
    let title = report.pairs.iter().max_by_key(|pair| pair.pulls_reviewed).map_or(
        if report.context.data.individuals_hidden { HIDDEN } else { no_reviews(report) }.to_owned(),
        |pair| {
            format!(
                "Most often, {} reviews {}: {}",
                pair.reviewer,
                pair.author,
                words::plural(pair.pulls_reviewed, "pull request")
            )
        },
    );
    let people = &report.shown()
        [..report.shown().len().min(if authors.is_empty() { 0 } else { MOST_PEOPLE })];
    let chart = of_reviewers(report, Shape::HeatMap)
        .saying(
            title,
            "Who reviews whom: reviewers down the side, authors along the top",
            note(report, people.len()),
        )
        .rows(people.iter().map(row));
    authors.iter().fold(chart, |chart, author| chart.column(author, Unit::Count, Hue::Blue))
}

pub(super) fn queue(report: &Queue) -> Chart {
    let live = report.context.filter.live();
    let row = |holder: &Holder| {
        let values = [holder.to_review, holder.own, holder.overdue].map(number);
        Row::new(&holder.login, &holder.login, values)
            .linking(Link::page(format!("/queue{}", live.clone().and("person", &holder.login))))
            .captioned(match (holder.to_review, holder.own) {
                (count, 0) => format!("{count} to review"),
                (0, count) => format!("{count} of their own"),
                (to_review, own) => format!("{to_review} to review, {own} of their own"),
            })
    };
    let active = report.on_reviewers + report.on_author + report.on_merge - report.dormant;
    let noun = if report.dormant > 0 { "active pull request" } else { "open pull request" };
    let all = words::plural(active as i64, noun);
    let title = match (active, report.to_review) {
        (0, _) if report.dormant > 0 => "Every open pull request is dormant".to_owned(),
        (0, _) => "No pull request is open".to_owned(),
        (_, 1) => format!("1 of {all} waits on reviewers"),
        (_, waiting) => format!("{} of {all} wait on reviewers", words::count(waiting as i64)),
    };
    let busy =
        Vec::from_iter(report.people.iter().filter(|person| person.to_review + person.own > 0));
    let people = words::plural(busy.len() as i64, "person");
    let note = if report.context.data.individuals_hidden {
        HIDDEN.to_owned()
    } else if busy.len() > MOST_BARS {
        format!("The {MOST_BARS} with most, of {people}")
    } else {
        people
    };
    let note = match report.dormant {
        0 => note,
        dormant => format!("{note}; {} dormant left out", words::count(dormant as i64)),
    };
    let meaning = match report.context.filter.team.is_empty() {
        true => "Open pull requests that wait on each person",
        false => "Who holds what the team owes and what it wrote",
    };
    Chart::new(&report.context, Shape::Bars, "Person", "queue")
        .undated(&report.context)
        .saying(title, meaning, note)
        .column("To review", Unit::Count, Hue::Orange)
        .column("Their own", Unit::Count, Hue::Blue)
        .column("Over the target", Unit::Count, None)
        .rows(busy.into_iter().map(row))
        .drawing_first(MOST_BARS)
}
