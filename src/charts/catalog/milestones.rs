//! Whether milestones will ship.

use chrono::{NaiveDate, TimeDelta};

use super::number;
use crate::charts::{Band, Chart, Hue, Row, Shape, Tick, Unit};
use crate::reports::milestones::{BurnPoint, Milestones, Progress};
use crate::reports::{Bucket, Context};
use crate::words;
use crate::words::Link;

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
        let Progress { dropped, is_partial, .. } = **milestone;
        let done = milestone.done.filter(|_| !is_partial);
        // Without a whole, a bar would claim a share.
        let bars = [milestone.delivered(), dropped, *open]
            .map(|items| number(items).filter(|_| !is_partial));
        let caption = match dropped {
            _ if is_partial => words::milestones::progress(milestone),
            0 => format!("{closed} of {}", open + closed),
            _ => format!("{} of {}, {dropped} dropped", closed - dropped, open + closed),
        };
        Row::new(
            format!("{repo} {title}"),
            label,
            [number(*closed), number(*open), done].into_iter().chain(bars),
        )
        .linking(Link::page(format!("{}{live}", Link::milestone_path(repo, *id))))
        .captioned(caption)
    };
    let unfinished = report.milestones.iter().filter(|milestone| !milestone.is_finished()).count();
    let title = match report.milestones.first() {
        None if report.is_filtered => "No milestone has an item that fits this filter".to_owned(),
        None => NONE.to_owned(),
        Some(_) if report.milestones.iter().all(|milestone| milestone.is_partial) => {
            "Only some of the milestones' items are stored".to_owned()
        }
        Some(next) if next.is_partial => {
            format!("{}: {}", words::clip(&next.title, 60), words::milestones::items(next))
        }
        Some(_) if unfinished == 0 => "No milestone has an open item".to_owned(),
        Some(next) if next.done.is_none() => {
            format!("{} has no items yet", words::clip(&next.title, 60))
        }
        Some(next) if next.is_filtered => format!(
            "In {}, {} of the items that fit are closed",
            words::clip(&next.title, 60),
            words::percent(next.done)
        ),
        Some(next) => {
            format!("{} is {}", words::clip(&next.title, 60), words::milestones::progress(next))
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
        .saying(title, "Issues and pull requests in each milestone, next due first", sample)
        .column("Closed", Unit::Count, None)
        .column("Open", Unit::Count, None)
        .column("Done", Unit::Share, None)
        .column("Delivered", Unit::Count, Hue::Green)
        .column("Dropped", Unit::Count, Hue::Grey)
        .column("Remaining", Unit::Count, Hue::Pale)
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

pub(crate) fn burn_up_of(context: &Context, milestone: &Progress) -> Chart {
    let Progress { repo, number: id, title, .. } = milestone;
    let heading = format!("{}: {}", words::clip(title, 60), words::milestones::outlook(milestone));
    let note = words::milestones::items(milestone);
    let subtitle = format!("Issues and pull requests in this milestone of {repo}");
    let mut chart = blank(context).saying(heading, subtitle, note);
    if milestone.dropped > 0 {
        chart.subtitle += "; the line for done includes what was dropped";
    }
    let Some(outlook) = &milestone.outlook else { return chart };
    let (Some(first), Some(last)) = (outlook.burn_up.first(), outlook.burn_up.last()) else {
        return chart;
    };

    // A date much further off than the history is long would squeeze the lines flat, so it stands at the edge.
    let edge = last.day + ((last.day - first.day) * 3).max(TimeDelta::days(180));
    let forecast = outlook.forecast.as_ref().filter(|_| !milestone.is_partial);
    let range = forecast.and_then(|forecast| Some((forecast.p50?, forecast.p85)));
    let due = milestone
        .due_on
        .filter(|due| *due >= first.day && (!milestone.is_finished() || *due <= edge));
    let dates = due.into_iter().chain(range.map(|(_, cautious)| cautious.unwrap_or(edge)));
    let days = (dates.fold(last.day, NaiveDate::max).min(edge) - first.day).num_days().max(1);
    let x = |day: NaiveDate| ((day - first.day).num_days() as f64 / days as f64).min(1.0);
    let short =
        |day: NaiveDate| day.format(if days > 300 { "%b %Y" } else { "%-d %b" }).to_string();
    let beyond = |day: NaiveDate| if day > edge { " →" } else { "" };
    chart.markers.extend(due.map(|due| Tick {
        x: x(due),
        text: format!("Due: {}{}", words::day(due), beyond(due)),
        link: None,
    }));
    chart.bands.extend(range.map(|(likely, cautious)| Band {
        from: x(likely),
        to: x(cautious.unwrap_or(edge)),
        text: match cautious {
            Some(to) => {
                format!("Forecast: {}{}", words::days(Bucket { from: likely, to }), beyond(to))
            }
            None => format!("Forecast: {} or later", words::day(likely)),
        },
    }));
    let noted = context
        .data
        .markers
        .iter()
        .filter(|marker| (0..=days).contains(&(marker.date - first.day).num_days()));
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
