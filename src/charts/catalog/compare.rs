//! One metric over time, with a line for each group.

use crate::charts::{Chart, Hue, Link, Row, Shape, Unit};
use crate::model::dimensions::Values;
use crate::model::metrics::{Metric, MetricUnit};
use crate::reports::compare::{Comparison, Figure, Figures};
use crate::reports::newcomers::Newcomers;
use crate::reports::{Bucket, Context};
use crate::words;

const HUES: [Hue; 8] =
    [Hue::Blue, Hue::Orange, Hue::Green, Hue::Purple, Hue::Sky, Hue::Red, Hue::Yellow, Hue::Grey];

pub(super) fn by_group(report: &Comparison) -> Chart {
    let Comparison { context, dimension, charted: metric, .. } = report;
    let groups = report.groups.iter();
    let groups = groups.map(|it| (words::clip(dimension.label_of(&it.key), 40), &it.figures));
    let ungrouped = report.ungrouped.iter().map(|figures| (dimension.label_of_none(), figures));
    let lines = groups.chain(ungrouped.filter(|it| it.1[metric.name].count > 0)).take(HUES.len());
    let lines = Vec::from_iter(lines.map(|(name, figures)| (name, &figures[metric.name])));
    let (overall, kind) = (&report.overall[metric.name], dimension.label.to_lowercase());
    let text =
        |it: &Figure| words::figure(it.value, metric.unit, it.approximate, context.filter.clock);
    let mut solid = Vec::from_iter(lines.iter().filter(|it| it.1.count > 0 && !it.1.small_sample));
    solid.sort_by(|a, b| a.1.value.unwrap_or_default().total_cmp(&b.1.value.unwrap_or_default()));
    let title = match solid[..] {
        _ if overall.count == 0 => {
            format!("{}: there is no data for these days", metric.label)
        }
        _ if report.hidden > 0 && report.groups.is_empty() => words::HIDDEN.to_owned(),
        // A title that named people would rank them.
        [low, .., high] if dimension.values != Values::People && text(low.1) != text(high.1) => {
            format!(
                "{} ranges from {} ({}) to {} ({})",
                metric.label,
                text(low.1),
                low.0,
                text(high.1),
                high.0
            )
        }
        _ => format!("{}: {} overall", metric.label, text(overall)),
    };
    let some = match report.total > lines.len() {
        true => {
            format!("; {} of {} groups are drawn", lines.len(), words::count(report.total as i64))
        }
        false => String::new(),
    };
    let subtitle =
        format!("{} By {kind} and {}{}", metric.description, context.filter.by, scale(metric));
    let has_small = solid.len() > 1 && lines.iter().any(|it| it.1.count > 0 && it.1.small_sample);
    let small = if has_small { "; the title leaves out groups with small samples" } else { "" };
    let note = words::plural(overall.count, "pull request")
        + &some
        + small
        + &words::hidden_groups(report.hidden);
    let link = |days, place: usize| {
        Link::list(context.filter.counted_by(metric, days), overall.series_counts[place])
    };
    let chart =
        Chart::new(context, Shape::Lines, "Period", metric.anchor).saying(title, subtitle, note);
    over_time(chart, context, metric, &lines, &report.periods, link)
}

pub(super) fn first_pulls(report: &Newcomers) -> Chart {
    let title =
        |figure: &Figure| format!("{} arrived", words::plural(figure.count, "first pull request"));
    Chart { shape: Shape::Columns, has_peers: false, ..of_newcomers(report, "opened", title) }
}

pub(super) fn first_wait(report: &Newcomers) -> Chart {
    of_newcomers(report, "response_wait", |figure| {
        let wait =
            words::maybe_duration(figure.value, figure.approximate, report.context.filter.clock);
        format!("Newcomers who get a response wait a median of {wait}")
    })
}

fn of_newcomers(report: &Newcomers, name: &str, title: impl Fn(&Figure) -> String) -> Chart {
    let (context, filter) = (&report.context, &report.context.filter);
    let metric =
        report.metrics.iter().find(|it| it.name == name).unwrap_or(&report.metrics[0]).metric;
    let [first, returning] =
        [&report.first, &report.returning].map(|it| it.as_ref().map(|it: &Figures| &it[name]));
    let lines = [
        ("First pull requests", first),
        ("Others", returning.filter(|_| metric.unit != MetricUnit::Count)),
    ];
    let lines =
        Vec::from_iter(lines.into_iter().filter_map(|(name, it)| Some((name.to_owned(), it?))));
    let title = first
        .filter(|it| it.count > 0)
        .map_or("There is no data on first pull requests for these days".to_owned(), title);
    let subtitle = format!("{} By {} of opening{}", metric.description, filter.by, scale(metric));
    let note = words::plural(first.map_or(0, |it| it.count), "first pull request");
    let link = |days, place: usize| {
        Link::list(
            filter.counted_by(metric, days).with("contributor", "first"),
            first?.series_counts[place],
        )
    };
    let chart =
        Chart::new(context, Shape::Lines, "Period", "newcomers").saying(title, subtitle, note);
    over_time(chart, context, metric, &lines, &report.periods, link)
}

fn scale(metric: &Metric) -> &'static str {
    if metric.unit == MetricUnit::Seconds { ", log scale." } else { "." }
}

fn over_time(
    chart: Chart,
    context: &Context,
    metric: &Metric,
    lines: &[(String, &Figure)],
    periods: &[Bucket],
    link: impl Fn(Bucket, usize) -> Option<Link>,
) -> Chart {
    let unit = match metric.unit {
        MetricUnit::Seconds => Unit::Seconds,
        MetricUnit::Share => Unit::Share,
        MetricUnit::Mean => Unit::Number,
        MetricUnit::Count | MetricUnit::Lines => Unit::Count,
    };
    let row = |(place, days): (usize, &Bucket)| Row {
        approximate: lines.iter().any(|(_, figure)| figure.approximate),
        link: link(*days, place),
        ..Row::of_days(*days, lines.iter().map(|(_, figure)| figure.series[place]))
    };
    let chart =
        lines.iter().zip(HUES).fold(chart, |chart, (line, hue)| chart.column(&line.0, unit, hue));
    Chart {
        has_peers: true,
        ..chart.rows(periods.iter().enumerate().map(row)).over_time(periods, context)
    }
}
