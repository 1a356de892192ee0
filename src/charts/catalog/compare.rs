//! One metric for each group: over time, or before and after.

use crate::charts::{Chart, Hue, Row, Shape, Unit};
use crate::model::dimensions::{TEAM, Values};
use crate::model::metrics::{Metric, MetricUnit};
use crate::reports::compare::{Comparison, Figure, Figures, MOST_DRAWN};
use crate::reports::newcomers::Newcomers;
use crate::reports::{Bucket, Context};
use crate::words::{self, Link};

/// A group in a chart.
struct Line<'a> {
    name: String,
    figure: &'a Figure,
    hue: Hue,
    /// The parameter and the value that pick it.
    picked_by: (&'a str, &'a str),
}

fn lines(report: &Comparison) -> Vec<Line<'_>> {
    let Comparison { context, dimension, charted: metric, .. } = report;
    let groups = if report.largest.is_empty() { &report.groups } else { &report.largest };
    let groups = groups.iter().map(|group| {
        (
            words::clip(dimension.label_of(&group.key), 40),
            &group.figures,
            (dimension.name, group.key.as_str()),
        )
    });
    let ungrouped = report.ungrouped.iter().filter(|figures| figures[metric.name].count > 0);
    let ungrouped =
        ungrouped.map(|figures| (dimension.label_of_none(), figures, ("without", dimension.name)));
    let mut free = Vec::from(Hue::OF_PEERS);
    Vec::from_iter(groups.chain(ungrouped).take(MOST_DRAWN).map(|(name, figures, picked_by)| {
        let own = match picked_by {
            ("without", _) => Some(Hue::Grey),
            (_, team) => Hue::of_team(context, team).filter(|_| **dimension == TEAM),
        };
        let hue = free.remove(free.iter().position(|hue| Some(*hue) == own).unwrap_or(0));
        Line { name, figure: &figures[metric.name], hue, picked_by }
    }))
}

pub(super) fn unit(metric: &Metric) -> Unit {
    match metric.unit {
        MetricUnit::Seconds => Unit::Seconds,
        MetricUnit::Share => Unit::Share,
        MetricUnit::Mean => Unit::Number,
        MetricUnit::Count | MetricUnit::Lines => Unit::Count,
    }
}

pub(super) fn by_group(report: &Comparison) -> Chart {
    let (Comparison { context, charted: metric, .. }, lines) = (report, lines(report));
    let counts = &report.overall[metric.name].series_counts;
    let link =
        |days, place: usize| Link::list(context.filter.counted_by(metric, days), counts[place]);
    let chart = blank(
        report,
        &lines,
        (Shape::Lines, "Period"),
        &format!(" and {}{}", context.filter.by, scale(metric)),
    );
    over_time(chart, context, metric, &lines, &report.periods, link)
}

pub(super) fn before_and_after(report: &Comparison) -> Chart {
    let (Comparison { context, dimension, charted: metric, .. }, lines) = (report, lines(report));
    let (filter, has_before) = (&context.filter, report.overall[metric.name].before_count > 0);
    let row = |Line { name, figure, hue, picked_by: (parameter, value) }: &Line<'_>| {
        let text = |value| words::figure(value, metric.unit, figure.approximate, filter.clock);
        let arrow = words::teams::arrow(metric, figure, context);
        let sample =
            if figure.small_sample { format!(" (of {})", figure.count) } else { String::new() };
        let before =
            if has_before { format!("{} → ", text(figure.before)) } else { String::new() };
        Row {
            approximate: figure.approximate,
            link: Link::list(
                filter.counted_by(metric, filter.days()).with(parameter, value),
                figure.count,
            ),
            hue: (**dimension == TEAM).then_some(*hue),
            caption: Some(format!("{before}{}{sample}{arrow}", text(figure.value))),
            ..Row::new(name, name, [figure.before.filter(|_| has_before), figure.value])
        }
    };
    let thin = if has_before {
        format!(". The thin bar is {}.", words::period_before(filter))
    } else {
        ".".to_owned()
    };
    blank(report, &lines, (Shape::Pairs, dimension.label), &thin)
        .column("Before", unit(metric), Hue::Pale)
        .column(metric.label, unit(metric), Hue::Blue)
        .rows(lines.iter().map(row))
}

/// With its words. `more` ends the subtitle.
fn blank(
    report: &Comparison,
    lines: &[Line<'_>],
    (shape, heading): (Shape, &str),
    more: &str,
) -> Chart {
    let Comparison { context, dimension, charted: metric, .. } = report;
    let lines = Vec::from_iter(lines.iter().map(|line| (&line.name, line.figure)));
    let (overall, kind) = (&report.overall[metric.name], dimension.label.to_lowercase());
    let text =
        |it: &Figure| words::figure(it.value, metric.unit, it.approximate, context.filter.clock);
    let mut solid =
        Vec::from_iter(lines.iter().filter(|line| line.1.count > 0 && !line.1.small_sample));
    solid.sort_by(|a, b| a.1.value.unwrap_or_default().total_cmp(&b.1.value.unwrap_or_default()));
    let has_small = lines.iter().any(|line| line.1.count > 0 && line.1.small_sample);
    let small = if has_small { ", small samples aside" } else { "" };
    let title = match solid[..] {
        _ if overall.count == 0 => {
            format!("{}: there is no data for this period", metric.label)
        }
        _ if report.hidden > 0 && report.groups.is_empty() => words::HIDDEN.to_owned(),
        // A title that named people would rank them.
        [low, .., high] if dimension.values != Values::People && text(low.1) != text(high.1) => {
            format!(
                "{} ranges from {} ({}) to {} ({}){small}",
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
    let subtitle = format!("{} By {kind}{more}", metric.description);
    let note =
        words::plural(overall.count, "pull request") + &some + &words::hidden_groups(report.hidden);
    Chart::new(context, shape, heading, metric.anchor).saying(title, subtitle, note)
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
    let metric = report
        .metrics
        .iter()
        .find(|metric| metric.name == name)
        .unwrap_or(&report.metrics[0])
        .metric;
    let [first, returning] = [&report.first, &report.returning]
        .map(|figures| figures.as_ref().map(|figures: &Figures| &figures[name]));
    let lines = [
        ("First pull requests", "first", Hue::Blue, first),
        (
            "Others",
            "returning",
            Hue::Orange,
            returning.filter(|_| metric.unit != MetricUnit::Count),
        ),
    ];
    let line = |(name, value, hue, figure): (&str, _, _, Option<_>)| {
        Some(Line {
            name: name.to_owned(),
            figure: figure?,
            hue,
            picked_by: ("contributor", value),
        })
    };
    let lines = Vec::from_iter(lines.into_iter().filter_map(line));
    let title = first
        .filter(|first| first.count > 0)
        .map_or("There is no data on first pull requests for this period".to_owned(), title);
    let subtitle = format!("{} By {} of opening{}", metric.description, filter.by, scale(metric));
    let note = words::plural(first.map_or(0, |first| first.count), "first pull request");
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
    lines: &[Line<'_>],
    periods: &[Bucket],
    link: impl Fn(Bucket, usize) -> Option<Link>,
) -> Chart {
    let row = |(place, days): (usize, &Bucket)| Row {
        approximate: lines.iter().any(|line| line.figure.approximate),
        link: link(*days, place),
        ..Row::of_days(*days, lines.iter().map(|line| line.figure.series[place]))
    };
    let chart =
        lines.iter().fold(chart, |chart, line| chart.column(&line.name, unit(metric), line.hue));
    Chart {
        has_peers: true,
        ..chart.rows(periods.iter().enumerate().map(row)).over_time(periods, context)
    }
}
