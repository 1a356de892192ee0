//! How long merging takes.

use super::number;
use crate::charts::{Chart, Hue, Row, Shape, Unit};
use crate::model::{Bots, Measure};
use crate::reports::Summary;
use crate::reports::merge::{Bin, Change, MergePeriod, Point, SurvivalPoint, TimeToMerge, Trend};
use crate::words;
use crate::words::Link;

use crate::words::headlines::NO_MERGES;

/// "332 merged pull requests; 12 by bots left out".
pub(super) fn note(report: &TimeToMerge) -> String {
    let whose = if report.context.filter.bots == Bots::Only { " by bots" } else { "" };
    let sample = format!("{}{whose}", words::plural(report.merged, "merged pull request"));
    match report.bots_left_out {
        0 => sample,
        left_out => format!("{sample}; {} by bots left out", words::count(left_out)),
    }
}

type Values<'a> = &'a dyn Fn(&MergePeriod) -> Vec<Option<f64>>;

/// One row for each period, each leading to its merges.
fn rows(report: &TimeToMerge, series: &[MergePeriod], values: Values<'_>) -> Vec<Row> {
    Vec::from_iter(series.iter().map(|period| Row {
        approximate: period.time_to_merge.approximate,
        link: Link::list(report.context.filter.merged_in(period.days), period.merged),
        ..Row::of_days(period.days, values(period).into_iter().chain([number(period.merged)]))
    }))
}

pub(super) fn periods(chart: Chart, report: &TimeToMerge, values: Values<'_>) -> Chart {
    let buckets = Vec::from_iter(report.series.iter().map(|period| period.days));
    chart
        .column("Merged", Unit::Count, None)
        .rows(rows(report, &report.series, values))
        .over_time(&buckets, &report.context)
}

/// With the period that its title compares with.
fn trend(chart: Chart, report: &TimeToMerge, change: &Change, values: Values<'_>) -> Chart {
    let buckets = Vec::from_iter(
        report.previous_series.iter().chain(&report.series).map(|period| period.days),
    );
    let text = format!("Before: {}", words::median(&change.previous, report.context.filter.clock));
    periods(chart, report, values).after(
        rows(report, &report.previous_series, values),
        &buckets,
        &report.context,
        text,
    )
}

/// "rose from 22 h to 2.8 d".
fn movement(report: &TimeToMerge, change: &Change, now: &Summary) -> String {
    let [before, now] =
        [&change.previous, now].map(|each| words::median(each, report.context.filter.clock));
    match change.trend {
        Trend::Faster => format!("fell from {before} to {now}"),
        Trend::Slower if change.ratio > Some(1.0) => format!("rose from {before} to {now}"),
        Trend::Slower => format!("is {now}, but many still wait"),
        Trend::NoClearChange | Trend::TooFew => format!("is {now}"),
    }
}

pub(super) fn over_time(report: &TimeToMerge) -> Chart {
    let filter = &report.context.filter;
    let change = &report.change.time_to_merge;
    let title = match report.merged {
        0 => NO_MERGES.to_owned(),
        _ => format!("Median time to merge {}", movement(report, change, &report.time_to_merge)),
    };
    let subtitle = format!(
        "Opening to merge, less time as a draft or closed; by {} of merge, log scale",
        filter.by
    );
    let chart = Chart::new(&report.context, Shape::Lines, "Period", "time-to-merge")
        .saying(title, subtitle, note(report))
        .column("Median", Unit::Seconds, Hue::Blue)
        .column("p75", Unit::Seconds, Hue::Sky)
        .column("p90", Unit::Seconds, Hue::Grey);
    trend(chart, report, change, &|p| {
        vec![p.time_to_merge.p50, p.time_to_merge.p75, p.time_to_merge.p90]
    })
}

pub(super) fn first_response(report: &TimeToMerge) -> Chart {
    let filter = &report.context.filter;
    let change = &report.change.first_response;
    let title = match report.first_response.count {
        0 if report.merged == 0 => NO_MERGES.to_owned(),
        0 if report.reviews_unknown > 0 => {
            "There is no data on responses to these merges".to_owned()
        }
        0 => "No merged pull request had a response".to_owned(),
        _ => format!(
            "The median wait for a first response {}",
            movement(report, change, &report.first_response)
        ),
    };
    let subtitle = format!(
        "Median wait for a person's first response and first review; by {} of merge, log scale",
        filter.by
    );
    let note = format!(
        "{} with a response, {} with a review",
        words::plural(report.first_response.count, "merge"),
        words::count(report.first_review.count)
    );
    let chart =
        Chart::new(&report.context, Shape::Lines, "Period", "first-review-and-first-response")
            .saying(title, subtitle, note)
            .column("Response", Unit::Seconds, Hue::Blue)
            .column("Review", Unit::Seconds, Hue::Orange);
    trend(chart, report, change, &|period| vec![period.first_response.p50, period.first_review.p50])
}

pub(super) fn distribution(report: &TimeToMerge) -> Chart {
    let (filter, bins) = (&report.context.filter, &report.detail.distribution);
    let length = |seconds: i32| words::duration(seconds.into(), filter.clock);
    let range = |bin: &Bin| match (bin.min, bin.max) {
        (0, Some(max)) => format!("under {}", length(max + 1)),
        (min, Some(max)) => format!("{} to {}", length(min), length(max + 1)),
        (min, None) => format!("{} or more", length(min)),
    };
    let row = |bin: &Bin| {
        let list =
            filter.measured(Measure::TimeToMerge).and("min", bin.min).and_all("max", bin.max);
        Row::new(range(bin), range(bin), [number(bin.pulls)]).linking(Link::list(list, bin.pulls))
    };
    let tick = |bin: &Bin| bin.max.map_or("more".to_owned(), |max| format!("<{}", length(max + 1)));
    let title = match bins.iter().filter(|bin| bin.pulls > 0).max_by_key(|bin| bin.pulls) {
        Some(commonest) => format!("The commonest time to merge is {}", range(commonest)),
        None => NO_MERGES.to_owned(),
    };
    Chart::new(&report.context, Shape::Columns, "Time to merge", "time-to-merge")
        .saying(title, "Pull requests by their time to merge", note(report))
        .column("Pull requests", Unit::Count, Hue::Blue)
        .rows(bins.iter().map(row))
        .spread(&Vec::from_iter(bins.iter().map(tick)), 1)
}

pub(super) fn scatter(report: &TimeToMerge) -> Chart {
    let (filter, points) = (&report.context.filter, &report.detail.scatter);
    let buckets = Vec::from_iter(report.series.iter().map(|period| period.days));
    let row = |point: &Point| {
        let name = point.repo.clone() + &report.context.data.forge().reference(point.number);
        let day = filter.day_of(point.merged_at);
        let index = buckets.partition_point(|bucket| bucket.to < day);
        let within = buckets.get(index).map_or(0.0, |bucket| {
            let window = bucket.window(filter.tz);
            (point.merged_at - window.start).as_seconds_f64()
                / (window.end - window.start).as_seconds_f64()
        });
        Row {
            x: (index as f64 + within) / buckets.len() as f64,
            merged_at: Some(point.merged_at),
            approximate: report.time_to_merge.approximate,
            link: Link::page(format!(
                "{}{}",
                Link::pull_path(&point.repo, point.number),
                filter.live()
            )),
            ..Row::new(&name, format!("{name}, {}", words::day(day)), [number(point.time_to_merge)])
        }
    };
    let summary = &report.time_to_merge;
    let title = match report.merged {
        0 => NO_MERGES.to_owned(),
        1 => "One pull request was merged".to_owned(),
        2..10 => format!("Only {} pull requests were merged", report.merged),
        _ => format!(
            "Nine in ten merge within {}",
            words::maybe_duration(summary.p90, summary.approximate, filter.clock)
        ),
    };
    let sampled = (points.len() as i64) < report.merged;
    let note = if sampled {
        format!("An even sample of {} from {}", points.len(), note(report))
    } else {
        note(report)
    };
    Chart::new(&report.context, Shape::Scatter, "Pull request", "time-to-merge")
        .saying(title, "Each pull request's time to merge, by when it was merged; log scale", note)
        .column("Time to merge", Unit::Seconds, Hue::Blue)
        .over_time(&buckets, &report.context)
        .rows(points.iter().map(row))
}

pub(super) fn survival(report: &TimeToMerge) -> Chart {
    let (filter, survival) = (&report.context.filter, &report.detail.survival);
    let length = |seconds: i32| words::duration(seconds.into(), filter.clock);
    let row = |point: &SurvivalPoint| {
        let list = filter.dated().with("bots", filter.bots).and("dated", "opened");
        let list = list.and("measure", Measure::OpenToMerge).and("max", point.seconds);
        let values =
            [Some(point.merged), Some(point.open), Some(point.closed), number(point.at_risk)];
        Row::new(point.seconds, format!("After {}", length(point.seconds)), values)
            .linking(Link::list(list, point.merges.into()))
    };
    let reached = survival.merged_within.iter().rfind(|reached| reached.share <= 0.8);
    let title = match (reached, survival.curve.last()) {
        (Some(reached), _) => {
            let within = words::maybe_duration(
                number(reached.seconds),
                report.open_to_merge.approximate,
                filter.clock,
            );
            format!(
                "Of those opened, {} are merged within {within}",
                words::percent(Some(reached.share))
            )
        }
        (None, Some(last)) => {
            format!("Of those opened, only {} get merged so far", words::percent(Some(last.merged)))
        }
        (None, None) if survival.opened > 0 => {
            "It is too early to tell how soon they merge".to_owned()
        }
        (None, None) => "No pull request was opened in this period".to_owned(),
    };
    let note = format!(
        "{} opened, {} still open{}",
        words::plural(survival.opened, "pull request"),
        words::count(survival.still_open),
        if survival.still_open > 0 { "; the curve stops where too few are that old" } else { "" }
    );
    let ticks = Vec::from_iter(survival.curve.iter().map(|point| length(point.seconds)));
    Chart::new(&report.context, Shape::Lines, "Seconds since opening", "survival-curve")
        .saying(
            title,
            "What has become of them, by time since opening; those still open count too",
            note,
        )
        .column("Merged", Unit::Share, Hue::Blue)
        .column("Open", Unit::Share, Hue::Orange)
        .column("Closed", Unit::Share, Hue::Grey)
        .column("Still observed", Unit::Count, None)
        .rows(survival.curve.iter().map(row))
        .spread(&ticks, ticks.len().div_ceil(7))
}
