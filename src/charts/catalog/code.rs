//! Checks, areas and AI tools.

use super::number;
use crate::charts::{Chart, Hue, Row, Shape, Unit};
use crate::model::{Clock, Measure};
use crate::reports::ai::Ai;
use crate::reports::areas::{Area, Areas};
use crate::reports::checks::{Checks, GreenPeriod};
use crate::reports::compare::Figures;
use crate::reports::{Bucket, Context};
use crate::words;
use crate::words::Link;

const CHECKS: &str = "checks-and-the-merge-queue";
const MOST_AREAS: usize = 10;

pub(super) fn after_approval(report: &Checks) -> Chart {
    let (time, filter) = (&report.after_approval, &report.context.filter);
    let waits = [
        ("on_checks", "Checks", time.on_checks, Hue::Orange),
        ("in_merge_queue", "The merge queue", time.in_merge_queue, Hue::Purple),
        ("on_parent", "The one below in a stack", time.on_parent, Hue::Sky),
        ("on_merger", "Someone to merge", time.on_merger, Hue::Green),
    ];
    let whole: i64 = waits.iter().map(|wait| wait.2).sum();
    let share = |seconds: i64| (whole > 0).then(|| seconds as f64 / whole as f64);
    let row = |&(key, label, seconds, hue): &(&str, &str, i64, Hue)| {
        let mean = (time.merged > 0).then(|| seconds as f64 / time.merged as f64);
        let caption = format!(
            "{} · mean {}",
            words::percent(share(seconds)),
            words::maybe_duration(mean, false, filter.clock)
        );
        let list = Link::list(filter.merged().and("counted_by", "on_checks"), time.merged);
        Row {
            hue: Some(hue),
            ..Row::new(key, label, [share(seconds), mean]).captioned(caption).linking(list)
        }
    };
    let title = match waits.iter().max_by_key(|wait| wait.2).filter(|_| whole > 0) {
        Some((_, label, seconds, _)) => {
            format!(
                "{} of the time after approval is a wait for {}{}",
                words::percent(share(*seconds)),
                label.to_lowercase(),
                words::headlines::owing_to(&time.outsized)
            )
        }
        None => "There is no data on waits after approval for this period".to_owned(),
    };
    let subtitle = "Each wait's share of all the time from approval to merge";
    Chart::new(&report.context, Shape::Bars, "Wait", CHECKS)
        .saying(title, subtitle, words::plural(time.merged, "merged pull request"))
        .column("Share", Unit::Share, Hue::Blue)
        .column("Mean", Unit::Seconds, None)
        .rows(waits.iter().filter(|wait| wait.0 != "on_parent" || wait.2 > 0).map(row))
}

pub(super) fn time_to_green(report: &Checks) -> Chart {
    let (all, context) = (&report.time_to_green, &report.context);
    let title = match all.count {
        0 if report.pushes == 0 => "There is no data on checks for this period".to_owned(),
        0 => "No commit's checks went green in this period".to_owned(),
        _ => format!("A push goes green in a median of {}", words::median(all, Clock::Calendar)),
    };
    let subtitle = format!(
        "From a commit's first check to its last required one; by {}, log scale",
        context.filter.by
    );
    let note = format!(
        "{} of {} went green",
        words::count(all.count),
        words::plural(report.pushes, "commit")
    );
    let row = |GreenPeriod { days, time_to_green: each }: &GreenPeriod| {
        Row::of_days(*days, [each.p50, each.p90, number(each.count)]).linking(
            Link::page(format!("/checks{}", context.filter.during(*days)))
                .filter(|_| each.count > 0),
        )
    };
    let chart = Chart::new(context, Shape::Lines, "Period", CHECKS)
        .saying(title, subtitle, note)
        .column("Median", Unit::Seconds, Hue::Blue)
        .column("p90", Unit::Seconds, Hue::Grey)
        .column("Commits", Unit::Count, None)
        .rows(report.series.iter().map(row));
    // Machines work nights too.
    let periods = Vec::from_iter(report.series.iter().map(|period| period.days));
    Chart { clock: Clock::Calendar, ..chart.over_time(&periods, context) }
}

/// With its repository, where there are several.
fn area_name(area: &Area, context: &Context) -> String {
    match context.data.repositories {
        1 => area.name.clone(),
        _ => format!("{} in {}", area.name, area.repo),
    }
}

pub(super) fn areas(report: &Areas) -> Chart {
    let (context, filter) = (&report.context, &report.context.filter);
    let busiest = Vec::from_iter(report.areas.iter().filter(|area| area.merged > 0));
    let row = |area: &&Area| {
        let list =
            filter.measured(Measure::TimeToMerge).with("repo", &area.repo).with("area", &area.name);
        let caption = format!(
            "{} · median {}",
            words::count(area.merged),
            words::median(&area.time_to_merge, filter.clock)
        );
        Row::new(
            format!("{}:{}", area.repo, area.name),
            area_name(area, context),
            [number(area.merged), area.time_to_merge.p50],
        )
        .captioned(caption)
        .linking(Link::list(list, area.merged))
    };
    let title = match busiest.first() {
        Some(area) => format!("The busiest area is {}", words::clip(&area_name(area, context), 60)),
        None if report.files_unknown > 0 => {
            "There is no data on the files that these merges changed".to_owned()
        }
        None => words::headlines::NO_MERGES.to_owned(),
    };
    Chart::new(context, Shape::Bars, "Area", "areas")
        .saying(
            title,
            "Merged pull requests that change each area, and their time to merge",
            format!(
                "{} of {}",
                busiest.len().min(MOST_AREAS),
                words::plural(busiest.len() as i64, "area")
            ),
        )
        .column("Merged", Unit::Count, Hue::Blue)
        .column("Median time to merge", Unit::Seconds, None)
        .rows(busiest.iter().map(row))
        .drawing_first(MOST_AREAS)
}

pub(super) fn ai_share(report: &Ai) -> Chart {
    let (context, filter) = (&report.context, &report.context.filter);
    let opened = |figures: &Option<Figures>, period: Option<usize>| {
        let figure = figures.as_ref().map(|figures| &figures["opened"]);
        figure
            .map_or(0, |figure| period.map_or(figure.count, |period| figure.series_counts[period]))
    };
    let counts = |period| {
        (
            opened(&report.with_ai, period),
            opened(&report.with_ai, period) + opened(&report.without_ai, period),
        )
    };
    let share = |(with, all): (i64, i64)| (all > 0).then(|| with as f64 / all as f64);
    let row = |(place, days): (usize, &Bucket)| {
        let (with, all) = counts(Some(place));
        let list = filter
            .during(*days)
            .with("bots", report.context_with_ai.filter.bots)
            .and("dated", "opened")
            .and("not_ai", "none");
        Row::of_days(*days, [share((with, all)), number(with), number(all)])
            .linking(Link::list(list, with))
    };
    let title = match counts(None) {
        (0, _) => "No pull request in this period has the mark of an AI tool".to_owned(),
        (with, all) if with == all => "AI tools had a hand in every pull request here".to_owned(),
        all => format!(
            "AI tools had a hand in at least {} of pull requests",
            words::percent(share(all))
        ),
    };
    let subtitle = format!(
        "The share of those opened that a coding tool opened or co-wrote, by {}",
        filter.by
    );
    Chart::new(context, Shape::Columns, "Period", "ai-tools")
        .saying(title, subtitle, words::plural(counts(None).1, "pull request"))
        .column("Share", Unit::Share, Hue::Purple)
        .column("With AI", Unit::Count, None)
        .column("Opened", Unit::Count, None)
        .rows(report.periods.iter().enumerate().map(row))
        .over_time(&report.periods, context)
}
