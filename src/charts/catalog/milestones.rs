//! Whether milestones will ship.

use chrono::{NaiveDate, TimeDelta};

use super::number;
use crate::charts::{Chart, Hue, Link, Row, Shape, Tick, Unit};
use crate::reports::Context;
use crate::reports::milestones::{BurnPoint, Milestones, Progress, Status};
use crate::words;

const NONE: &str = "There are no milestones";

pub(super) fn progress(report: &Milestones) -> Chart {
    let (live, shown) = (report.context.filter.live(), Vec::from_iter(report.on_page()));
    let row = |milestone: &&Progress| {
        let Progress { repo, number: id, title, open, closed, .. } = milestone;
        let short_repo = repo.rsplit('/').next().unwrap_or_default();
        let label = if report.context.data.repositories > 1 && !title.contains(short_repo) {
            format!("{short_repo} · {title}")
        } else {
            title.clone()
        };
        Row::new(format!("{repo} {title}"), label, [number(*closed), number(*open), milestone.done])
            .linking(Link::page(format!("{}{live}", Link::milestone_path(repo, *id))))
            .captioned(format!("{closed} of {}", open + closed))
    };
    let unfinished = report.milestones.iter().filter(|milestone| !milestone.is_finished()).count();
    let title = match report.milestones.first() {
        None if report.is_filtered => "No milestone has an item that fits this filter".to_owned(),
        None => NONE.to_owned(),
        Some(_) if unfinished == 0 => "Every milestone's stored items are done".to_owned(),
        Some(next) if next.done.is_none() => {
            format!("{} has no items yet", words::clip(&next.title, 60))
        }
        Some(next) if next.is_filtered => format!(
            "In {}, {} of the items that fit are done",
            words::clip(&next.title, 60),
            words::percent(next.done)
        ),
        Some(next) => {
            format!("{} is {} done", words::clip(&next.title, 60), words::percent(next.done))
        }
    };
    let all = words::plural(report.milestones.len() as i64, "milestone");
    let sample = if shown.len() < report.milestones.len() {
        format!("{} of {all}", shown.len())
    } else {
        all
    };
    Chart::new(&report.context, Shape::Proportions, "Milestone", "milestones")
        .undated(&report.context)
        .saying(
            title,
            "Issues and pull requests in each milestone, next due first",
            format!("{sample}; {unfinished} unfinished"),
        )
        .column("Closed", Unit::Count, Hue::Green)
        .column("Open", Unit::Count, Hue::Pale)
        .column("Done", Unit::Share, None)
        .rows(shown.iter().map(row))
}

/// Of the first milestone that the filter picks; one named by its number comes first.
pub(super) fn burn_up(report: &Milestones) -> Chart {
    let by_number = report
        .on_page()
        .find(|m| report.context.filter.milestone.contains(&format!("#{}", m.number)));
    match by_number.or(report.on_page().next()) {
        Some(milestone) => burn_up_of(&report.context, milestone),
        None => blank(&report.context).saying(NONE, "", String::new()),
    }
}

fn blank(context: &Context) -> Chart {
    Chart { name: "burn-up".to_owned(), ..Chart::new(context, Shape::Lines, "Day", "milestones") }
        .undated(context)
        .column("Done", Unit::Count, Hue::Green)
        .column("Scope", Unit::Count, Hue::Grey)
}

pub(crate) fn outlook_in_words(milestone: &Progress) -> String {
    let Some(outlook) = &milestone.outlook else { return String::new() };
    let forecast = outlook.forecast.as_ref();
    let due = milestone.due_on.map(words::day).unwrap_or_default();
    let carried_over = outlook.at_close.map_or(0, |then| then.carried_over);
    match (outlook.status, forecast.map(|forecast| forecast.p50)) {
        (Status::Done, _) if carried_over > 0 => {
            format!("closed with {} carried over", words::plural(carried_over as i64, "item"))
        }
        (Status::Done, _) if milestone.open > 0 => {
            format!("closed with {} open", words::plural(milestone.open, "item"))
        }
        (Status::Done, _) if milestone.is_closed.is_none() => {
            "every stored item is done".to_owned()
        }
        (Status::Done, _) => "done".to_owned(),
        (Status::Overdue, _) => format!("overdue since {due}"),
        (Status::OnTrack | Status::AtRisk, _) => {
            let chance = forecast.and_then(|forecast| forecast.chance).map(words::chance);
            format!("{} of meeting {due}", chance.unwrap_or_default())
        }
        (_, Some(Some(day))) => format!("likely done by {}", words::day(day)),
        (_, Some(None)) => "not closing in at the recent pace".to_owned(),
        (_, None) => "not enough history for a forecast".to_owned(),
    }
}

pub(crate) fn burn_up_of(context: &Context, milestone: &Progress) -> Chart {
    let Progress { repo, number: id, title, open, closed, .. } = milestone;
    let heading = format!("{}: {}", words::clip(title, 60), outlook_in_words(milestone));
    let note = format!("{closed} of {} closed", words::plural(open + closed, "item"));
    let subtitle = format!("Issues and pull requests in this milestone of {repo}");
    let mut chart = blank(context).saying(heading, subtitle, note);
    let Some(outlook) = &milestone.outlook else { return chart };
    let (Some(first), Some(last)) = (outlook.burn_up.first(), outlook.burn_up.last()) else {
        return chart;
    };

    // A date much further off than the history is long would squeeze the lines flat.
    let reach = (last.day - first.day).max(TimeDelta::days(30)) * 2;
    let forecast = outlook.forecast.as_ref();
    let dates = [
        ("Due", milestone.due_on),
        ("50%", forecast.and_then(|f| f.p50)),
        ("85%", forecast.and_then(|f| f.p85)),
    ];
    let in_reach = |(name, day): (_, Option<NaiveDate>)| {
        Some((name, day.filter(|d| (first.day..=last.day + reach).contains(d))?))
    };
    let dates = Vec::from_iter(dates.into_iter().filter_map(in_reach));
    let days = (dates.iter().map(|date| date.1).fold(last.day, NaiveDate::max) - first.day)
        .num_days()
        .max(1);
    let x = |day: NaiveDate| (day - first.day).num_days() as f64 / days as f64;
    let short =
        |day: NaiveDate| day.format(if days > 300 { "%b %Y" } else { "%-d %b" }).to_string();
    chart.markers = dates
        .iter()
        .map(|(name, day)| Tick {
            x: x(*day),
            text: format!("{name}: {}", short(*day)),
            link: None,
        })
        .collect();
    let noted = context.data.markers.iter().filter(|it| (0.0..=1.0).contains(&x(it.date)));
    chart.markers.extend(noted.map(|marker| Tick::of_marker(marker, x(marker.date), context)));
    let steps = days.min(4);
    let tick_days = (0..=steps).map(|step| first.day + TimeDelta::days(days * step / steps));
    chart.ticks = tick_days.map(|day| Tick { x: x(day), text: short(day), link: None }).collect();
    let row = |point: &BurnPoint| {
        let existed = milestone.created_at.is_none_or(|at| context.filter.day_of(at) <= point.day);
        let then = context.filter.live().with("as_of", point.day);
        Row {
            x: x(point.day),
            link: Link::page(format!("{}{then}", Link::milestone_path(repo, *id)))
                .filter(|_| existed),
            ..Row::new(point.day, words::day(point.day), [number(point.done), number(point.scope)])
        }
    };
    chart.rows(outlook.burn_up.iter().map(row))
}
