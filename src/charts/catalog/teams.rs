//! The scorecard, the shares of a split, and an agreement against its goal.

use std::cmp::Reverse;

use super::compare::unit;
use super::number;
use crate::charts::{Chart, Hue, Row, Shape, Unit};
use crate::model::dimensions::{OTHER_WORK, USUAL_WORK, Values, WORK};
use crate::reports::agreements::{Agreements, Kept};
use crate::reports::compare::{self, Comparison, Figure, Part};
use crate::words::{self, Link, teams};

const MOST_ROWS: usize = 16;
const MOST_COLUMNS: usize = 6;

pub(super) fn scorecard(report: &Comparison) -> Chart {
    let (Comparison { context, dimension, metrics, .. }, rows) = (report, report.rows());
    let (filter, drawn) = (&context.filter, &metrics[..metrics.len().min(MOST_COLUMNS)]);
    let has_before = report.overall.values().any(|figure| figure.before_count > 0);
    let row = |row: &compare::Row<'_>| {
        let figures = || metrics.iter().map(|info| (info.metric, &row.figures[info.name]));
        let list = |metric| {
            row.picked_by
                .into_iter()
                .fold(filter.counted_by(metric, filter.days()), |list, (name, value)| {
                    list.with(name, value)
                })
        };
        let note = |(metric, figure)| {
            (
                teams::change(metric, figure, context).filter(|_| has_before).unwrap_or_default(),
                teams::has_improved(metric, figure),
            )
        };
        let values = figures()
            .map(|(_, figure)| figure.value)
            .chain(figures().map(|(_, figure)| figure.before));
        Row {
            approximate: figures().any(|(_, figure)| figure.approximate),
            cell_links: figures()
                .map(|(metric, figure)| Link::list(list(metric), figure.count))
                .collect(),
            notes: figures().map(note).collect(),
            ..Row::new(&row.name, &row.name, values)
        }
    };
    let moved = |is_better: bool| {
        let has_moved = |row: &&compare::Row<'_>| {
            drawn.iter().any(|info| {
                teams::has_improved(info.metric, &row.figures[info.name]) == Some(is_better)
            })
        };
        Vec::from_iter(
            rows.iter().filter(|row| row.is_group).filter(has_moved).map(|row| row.name.clone()),
        )
    };
    let say = |names: Vec<String>, how: &str| match names.len() {
        0 => None,
        1..=3 => Some(format!("{how} in {}", words::list(&names, "and"))),
        many => Some(format!("{how} in {many} of {}", report.groups.len())),
    };
    let moves =
        Vec::from_iter(say(moved(false), "worse").into_iter().chain(say(moved(true), "better")));
    let kind = dimension.label.to_lowercase();
    let title = match moves.is_empty() {
        _ if !has_before || dimension.values == Values::People => format!("Scorecard by {kind}"),
        true => format!("No {kind} clearly did better or worse"),
        false => format!("Some figures got {}", moves.join(", and ")),
    };
    let subtitle = format!(
        "By {kind}, against {}. Times are medians. An arrow marks a change that is unlikely to be chance.",
        words::period_before(filter)
    );
    let most = report.overall.values().map(|figure| figure.count).max().unwrap_or(0);
    let note = words::plural(most, "pull request")
        + &cut_short(rows.len())
        + &words::hidden_groups(report.hidden);
    let mut chart =
        Chart::new(context, Shape::Table, dimension.label, "metrics").saying(title, subtitle, note);
    for (place, info) in metrics.iter().enumerate() {
        chart = chart.column(
            info.label,
            unit(info.metric),
            (place < MOST_COLUMNS).then_some(Hue::Blue),
        );
    }
    let chart = metrics.iter().fold(chart, |chart, info| {
        chart.column(&format!("{} before", info.label), unit(info.metric), None)
    });
    chart.rows(rows.iter().map(row)).drawing_first(MOST_ROWS)
}

fn cut_short(rows: usize) -> String {
    if rows > MOST_ROWS { format!("; {MOST_ROWS} of {rows} rows are drawn") } else { String::new() }
}

/// The values of `split` that get a colour of their own, in order. The others share one.
struct Palette<'a> {
    report: &'a Comparison,
    named: Vec<Option<&'a str>>,
    has_rest: bool,
}

impl<'a> Palette<'a> {
    fn of(report: &'a Comparison) -> Self {
        let size = |part: &Part| part.figures[report.counted().name].count;
        let mut parts =
            Vec::from_iter(report.overall_parts.iter().filter(|part| size(part) > 0).enumerate());
        parts.sort_by_key(|(_, part)| Reverse(size(part)));
        let has_rest = parts.len() > Hue::OF_PEERS.len() - 1;
        parts.truncate(Hue::OF_PEERS.len() - 1);
        parts.sort_by_key(|(place, _)| *place);
        Self {
            report,
            named: parts.iter().map(|(_, part)| part.key.as_deref()).collect(),
            has_rest,
        }
    }

    fn name(&self, key: Option<&str>) -> String {
        let split = self.report.split.unwrap_or(&WORK);
        match key {
            Some(OTHER_WORK) if *split == WORK => "unclassified".to_owned(),
            Some(key) => words::clip(split.label_of(key), 30),
            None => split.label_of_none(),
        }
    }

    fn chart(&self, heading: &str, title: String, subtitle: &str, pulls: i64) -> Chart {
        let (report, is_work) = (self.report, self.report.split == Some(&WORK));
        let subtitle = format!(
            "{} {subtitle} It counts pull requests, and not hours.",
            report.counted().description
        );
        let mut chart = Chart::new(&report.context, Shape::Proportions, heading, "kinds-of-work")
            .saying(title, subtitle, words::plural(pulls, "pull request"));
        let mut free = Hue::OF_PEERS.into_iter().skip(if is_work { USUAL_WORK.len() } else { 0 });
        for key in &self.named {
            let usual = USUAL_WORK.iter().position(|kind| is_work && Some(*kind) == *key);
            let hue = match *key {
                None => Some(Hue::Pale),
                Some(OTHER_WORK) if is_work => Some(Hue::Pale),
                Some(_) => usual.map(|place| Hue::OF_PEERS[place]).or_else(|| free.next()),
            };
            chart = chart.column(&self.name(*key), Unit::Share, hue.unwrap_or(Hue::Grey));
        }
        let chart =
            if self.has_rest { chart.column("The rest", Unit::Share, Hue::Grey) } else { chart };
        chart.column("Pull requests", Unit::Count, None)
    }

    /// The shares are of the parts' sum, so they add up to 100% even where parts overlap.
    fn row(
        &self,
        (key, label): (String, String),
        parts: &[Part],
        pulls: i64,
        count: impl Fn(&Figure) -> i64,
    ) -> Row {
        let mut counts = vec![0; self.named.len() + usize::from(self.has_rest)];
        for part in parts {
            let place = self
                .named
                .iter()
                .position(|key| *key == part.key.as_deref())
                .unwrap_or(self.named.len());
            counts
                .get_mut(place)
                .into_iter()
                .for_each(|sum| *sum += count(&part.figures[self.report.counted().name]));
        }
        let all: i64 = counts.iter().sum();
        let shares = Vec::from_iter(
            counts.iter().map(|count| (all > 0).then(|| *count as f64 / all as f64)),
        );
        let caption = match all {
            0 => "none".to_owned(),
            _ if shares.len() > 5 => String::new(),
            _ => Vec::from_iter(shares.iter().map(|share| words::percent(*share))).join(" · "),
        };
        Row::new(
            key,
            format!("{label} ({})", words::count(pulls)),
            shares.into_iter().chain([number(pulls)]),
        )
        .captioned(caption)
    }

    /// "48% feature, and 12% unclassified".
    fn summary(&self, parts: &[Part]) -> Option<String> {
        let size = |part: &Part| part.figures[self.report.counted().name].count;
        let all: i64 = parts.iter().map(size).sum();
        let say = |part: &Part| {
            format!(
                "{} {}",
                words::percent(Some(size(part) as f64 / all as f64)),
                self.name(part.key.as_deref())
            )
        };
        let is_other = |part: &&Part| {
            self.report.split == Some(&WORK) && part.key.as_deref() == Some(OTHER_WORK)
        };
        let filled = || parts.iter().filter(|part| size(part) > 0);
        let largest = filled().filter(|part| !is_other(part)).max_by_key(|part| size(part));
        let said = Vec::from_iter(largest.into_iter().chain(filled().find(is_other)).map(say));
        (!said.is_empty()).then(|| said.join(", and "))
    }
}

const NO_DATA: &str = "There is no data for this period";

pub(super) fn shares(report: &Comparison) -> Chart {
    let (palette, metric, filter) = (Palette::of(report), report.counted(), &report.context.filter);
    let rows = Vec::from_iter(
        report.rows().into_iter().filter(|row| row.figures[metric.name].count > 0).map(|row| {
            let pulls = row.figures[metric.name].count;
            let list = row
                .picked_by
                .into_iter()
                .fold(filter.counted_by(metric, filter.days()), |list, (name, value)| {
                    list.with(name, value)
                });
            palette
                .row((row.name.clone(), words::clip(&row.name, 24)), row.parts, pulls, |figure| {
                    figure.count
                })
                .linking(Link::list(list, pulls))
        }),
    );
    let title = palette
        .summary(&report.overall_parts)
        .map_or(NO_DATA.to_owned(), |summary| format!("The work is {summary}"));
    let subtitle = format!("By {}.", report.dimension.label.to_lowercase());
    let mut chart =
        palette.chart(report.dimension.label, title, &subtitle, report.overall[metric.name].count);
    chart.note += &(cut_short(rows.len()) + &words::hidden_groups(report.hidden));
    chart.rows(rows).drawing_first(MOST_ROWS)
}

pub(super) fn shares_over_time(report: &Comparison) -> Chart {
    shares_over_time_of(report, None)
}

/// Of one group, or else of all together.
pub(crate) fn shares_over_time_of(
    report: &Comparison,
    group: Option<&compare::GroupFigures>,
) -> Chart {
    let (palette, metric, context) = (Palette::of(report), report.counted(), &report.context);
    let (whole, parts) = group
        .map_or((&report.overall, &report.overall_parts), |group| (&group.figures, &group.parts));
    let (whole, filter) = (&whole[metric.name], &context.filter);
    let rows = report
        .periods
        .iter()
        .enumerate()
        .rev()
        .filter(|(place, _)| whole.series_counts[*place] > 0)
        .map(|(place, days)| {
            let list = group.into_iter().fold(filter.counted_by(metric, *days), |list, group| {
                list.with(report.dimension.name, &group.key)
            });
            let pulls = whole.series_counts[place];
            let row = palette.row(
                (words::days(*days), words::period_name(*days, filter.by)),
                parts,
                pulls,
                |figure| figure.series_counts[place],
            );
            row.linking(Link::list(list, pulls))
        });
    let whose = group.map_or("The work is".to_owned(), |group| format!("{}:", group.key));
    let title =
        palette.summary(parts).map_or(NO_DATA.to_owned(), |summary| format!("{whose} {summary}"));
    let mut chart = palette.chart(
        "Period",
        title,
        &format!("By {}, the latest first.", filter.by),
        whole.count,
    );
    chart.note += &cut_short(rows.clone().count());
    Chart { name: "shares-over-time".to_owned(), ..chart.rows(rows).drawing_first(MOST_ROWS) }
}

pub(super) fn first_agreement(report: &Agreements) -> Chart {
    let none = || {
        Chart::new(&report.context, Shape::Lines, "Period", "agreements").saying(
            teams::agreements(report).trim_end_matches('.'),
            "The share that kept an agreement.",
            "0 pull requests".to_owned(),
        )
    };
    report.agreements.first().map_or_else(none, |kept| agreement_of(report, kept))
}

pub(crate) fn agreement_of(report: &Agreements, kept: &Kept) -> Chart {
    let (context, filter) = (&report.context, &report.context.filter);
    let rows = report.periods.iter().zip(kept.series()).zip(&kept.series_counts).map(
        |((days, share), count)| {
            Row::of_days(*days, [share, Some(kept.goal), number(*count)])
                .linking(kept.list(filter, *days, None, *count))
        },
    );
    let standing = kept.met.map_or("nothing to judge yet".to_owned(), |is_met| {
        format!(
            "{} kept it, {} the goal",
            words::percent(kept.share),
            if is_met { "which meets" } else { "short of" }
        )
    });
    let varies =
        if kept.varies { " An earlier limit or goal held for a part of the period." } else { "" };
    let subtitle = format!(
        "Team {}, by {}. The goal is {}.{varies}",
        kept.team,
        filter.by,
        words::percent(Some(kept.goal))
    );
    let chart = Chart::new(context, Shape::Lines, "Period", "agreements")
        .saying(
            format!("{}: {standing}", kept.name()),
            subtitle,
            words::plural(kept.count, kept.noun()),
        )
        .column(&kept.team, Unit::Share, Hue::Blue)
        .column("Goal", Unit::Share, Hue::Grey)
        .column("Counted", Unit::Count, None);
    Chart { name: "agreement".to_owned(), ..chart.rows(rows).over_time(&report.periods, context) }
}
