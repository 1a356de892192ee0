//! Time to merge by group.

use super::merge::note;
use super::number;
use crate::charts::{Chart, Hue, Row, Shape, Unit};
use crate::model::{Measure, SizeClass};
use crate::reports::merge::{Group, TimeToMerge};
use crate::words;
use crate::words::Link;
use crate::words::headlines::NO_MERGES;

const MOST_BARS: usize = 8;
/// A smaller group is drawn pale, and is not named in a title while there is a larger one.
const FEW: i64 = 5;

pub(super) fn by_repository(report: &TimeToMerge) -> Chart {
    chart(report, "Repository", "repo", &report.detail.breakdowns.repo)
}

pub(super) fn by_team(report: &TimeToMerge) -> Chart {
    chart(report, "Team", "team", &report.detail.breakdowns.team)
}

pub(super) fn by_size(report: &TimeToMerge) -> Chart {
    chart(report, "Size", "size", &report.detail.breakdowns.size)
}

pub(super) fn by_label(report: &TimeToMerge) -> Chart {
    chart(report, "Label", "label", &report.detail.breakdowns.label)
}

pub(super) fn by_base(report: &TimeToMerge) -> Chart {
    chart(report, "Base branch", "base", &report.detail.breakdowns.base)
}

fn chart(report: &TimeToMerge, heading: &str, parameter: &str, all: &[Group]) -> Chart {
    let (filter, kind) = (&report.context.filter, heading.to_lowercase());
    let size_of =
        |group: &Group| group.name.parse::<SizeClass>().ok().filter(|_| parameter == "size");
    let label =
        |group: &Group| size_of(group).map_or(group.name.clone(), |size| size.label().to_owned());
    let median = |group: &Group| group.time_to_merge.p50.unwrap_or_default();
    let mut groups = Vec::from_iter(all.iter().take(MOST_BARS));
    groups.sort_by(|a, b| size_of(a).cmp(&size_of(b)).then(median(b).total_cmp(&median(a))));
    let row = |group: &Group| {
        let each = &group.time_to_merge;
        Row {
            approximate: each.approximate,
            link: Link::list(
                filter.measured(Measure::TimeToMerge).with(parameter, &group.name),
                each.count,
            ),
            hue: (each.count < FEW).then_some(Hue::Pale).or(Hue::of_team(
                &report.context,
                &group.name,
            )
            .filter(|_| parameter == "team")),
            caption: Some(format!(
                "{} · {}",
                words::median(each, filter.clock),
                words::plural(each.count, "merge")
            )),
            ..Row::new(
                &group.name,
                label(group),
                [each.p50, each.p75, each.p90, number(each.count)],
            )
        }
    };
    let hidden = report.detail.breakdowns.hidden.get(parameter).copied().unwrap_or(0);
    let rank = |group: &Group| (group.time_to_merge.count >= FEW, median(group) as i64);
    let title = match groups.iter().max_by_key(|group| rank(group)) {
        Some(slowest) => {
            let (name, median) = (
                words::clip(&label(slowest), 60),
                words::median(&slowest.time_to_merge, filter.clock),
            );
            match groups.len() {
                1 => format!("{name} merges in a median of {median}"),
                _ if groups
                    .iter()
                    .any(|group| group.time_to_merge.p50 > slowest.time_to_merge.p50) =>
                {
                    format!("Slowest by {kind}, small samples aside: {name}, at {median}")
                }
                _ => format!("Slowest by {kind}: {name}, at {median}"),
            }
        }
        None if hidden > 0 => words::HIDDEN.to_owned(),
        None if report.merged == 0 => NO_MERGES.to_owned(),
        None => format!("No merged pull request has a known {kind}"),
    };
    let largest = if all.len() > MOST_BARS {
        format!(", the {MOST_BARS} with most merges")
    } else {
        String::new()
    };
    let pale = if groups.iter().any(|group| group.time_to_merge.count < FEW) {
        format!("; pale bars rest on under {FEW}")
    } else {
        String::new()
    };
    Chart::new(&report.context, Shape::Bars, heading, "breakdowns")
        .saying(
            title,
            format!("Median time to merge by {kind}{largest}"),
            note(report) + &pale + &words::hidden_groups(hidden),
        )
        .column("Median", Unit::Seconds, Hue::Blue)
        .column("p75", Unit::Seconds, None)
        .column("p90", Unit::Seconds, None)
        .column("Merged", Unit::Count, None)
        .rows(groups.iter().copied().chain(all.iter().skip(MOST_BARS)).map(row))
        .drawing_first(MOST_BARS)
}
