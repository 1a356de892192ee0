//! Where the time goes, and on whom it is spent waiting.

use super::merge::{note, periods};
use super::number;
use crate::analysis::stats::share;
use crate::charts::{Chart, Hue, Row, Shape, Unit};
use crate::model::{Measure, Stage, Turn};
use crate::reports::Summary;
use crate::reports::merge::{RoundCount, StageTime, TimeToMerge};
use crate::words;
use crate::words::Link;
use crate::words::headlines::{NO_MERGES, owing_to};

impl From<Turn> for Hue {
    fn from(turn: Turn) -> Self {
        match turn {
            Turn::Reviewers => Self::Orange,
            Turn::Author => Self::Blue,
            Turn::Merge => Self::Green,
        }
    }
}

impl From<Stage> for Hue {
    fn from(stage: Stage) -> Self {
        match stage {
            Stage::Draft => Self::Grey,
            Stage::AwaitingReview => Self::Orange,
            Stage::InReview => Self::Blue,
            Stage::Approved => Self::Green,
            Stage::Closed => Self::Purple,
        }
    }
}

fn nothing_known(report: &TimeToMerge) -> String {
    match report.merged {
        0 => NO_MERGES,
        merged if merged == report.reviews_unknown => {
            "The source lacks the reviews that would tell"
        }
        _ => "These pull requests were merged with no wait",
    }
    .to_owned()
}

fn longest_stage(report: &TimeToMerge) -> Option<(&'static str, &StageTime)> {
    let longest =
        report.stages.iter().filter(|time| time.total > 0).max_by_key(|time| time.total)?;
    let phrase = match longest.stage {
        Stage::Draft => "as a draft",
        Stage::AwaitingReview => "awaiting a first response",
        Stage::InReview => "in review",
        Stage::Approved => "approved but not merged",
        Stage::Closed => "closed",
    };
    Some((phrase, longest))
}

/// A bar for a share of all time, leading to the pull requests that spent any in it.
fn time_row(
    report: &TimeToMerge,
    measure: Measure,
    label: &str,
    part: Option<f64>,
    total: i64,
    each: &Summary,
) -> Row {
    let filter = &report.context.filter;
    // Draft and closed time are known even where the other stages are not, and those are left out.
    let list = filter.measured(measure).and("min_rounds", 0);
    Row {
        approximate: each.approximate,
        link: Link::list(list, each.count),
        caption: Some(match total {
            _ if part.is_none() => "unknown".to_owned(),
            0 => "none seen".to_owned(),
            _ if each.p50 == Some(0.0) => format!("{} · most have none", words::percent(part)),
            _ => format!("{} · median {}", words::percent(part), words::median(each, filter.clock)),
        }),
        ..Row::new(measure, label, [part, each.p50, part.and(number(total))])
    }
}

fn time_chart(report: &TimeToMerge, heading: &str, definition: &str) -> Chart {
    Chart::new(&report.context, Shape::Bars, heading, definition)
        .column("Of all time", Unit::Share, Hue::Blue)
        .column("Median", Unit::Seconds, None)
        .column("Total", Unit::Seconds, None)
}

pub(super) fn shares(report: &TimeToMerge) -> Chart {
    let title = longest_stage(report).map_or_else(
        || nothing_known(report),
        |(phrase, time)| {
            format!(
                "{} of the time is spent {phrase}{}",
                words::percent(time.share),
                owing_to(&time.outsized)
            )
        },
    );
    let row = |time: &StageTime| Row {
        hue: Some(time.stage.into()),
        ..time_row(
            report,
            time.stage.into(),
            time.stage.label(),
            time.share,
            time.total,
            &time.each,
        )
    };
    time_chart(report, "Stage", "stages")
        .saying(title, "Each stage's share of all the time from opening to merge", note(report))
        .rows(report.stages.iter().map(row))
        // Few pull requests are closed and reopened.
        .drawing_first(
            report.stages.len()
                - usize::from(report.stages[Stage::Closed as usize].share < Some(0.01)),
        )
}

pub(super) fn over_time(report: &TimeToMerge) -> Chart {
    let by = report.context.filter.by;
    let title = longest_stage(report).map_or_else(
        || nothing_known(report),
        |(phrase, longest)| {
            let known = report
                .series
                .iter()
                .filter(|period| period.stage_totals.iter().any(|total| *total > 0));
            let led = known.clone().filter(|p| {
                p.stage_totals.iter().max() == p.stage_totals.get(longest.stage as usize)
            });
            format!(
                "Time {phrase} was the largest part in {} of {}",
                led.count(),
                words::plural(known.count() as i64, by.as_str())
            )
        },
    );
    let chart = Chart::new(&report.context, Shape::Columns, "Period", "stages").saying(
        title,
        format!("Each stage's share of the time from opening to merge, by {by} of merge"),
        note(report),
    );
    let chart = Stage::ALL
        .iter()
        .fold(chart, |chart, stage| chart.column(stage.label(), Unit::Share, Hue::from(*stage)));
    periods(chart, report, &|period| {
        let whole = period.stage_totals.iter().sum();
        let known = |(total, all): (&i64, &StageTime)| all.share.and(share(*total, whole));
        period.stage_totals.iter().zip(&report.stages).map(known).collect()
    })
}

pub(super) fn waiting(report: &TimeToMerge) -> Chart {
    let rounds = &report.rounds;
    let waits = [
        (
            Measure::OnReviewers,
            "On reviewers",
            Hue::from(Turn::Reviewers),
            rounds.total_on_reviewers,
            &rounds.on_reviewers,
        ),
        (
            Measure::OnAuthor,
            "On the author",
            Turn::Author.into(),
            rounds.total_on_author,
            &rounds.on_author,
        ),
        (
            Measure::OnMerge,
            "On a merge",
            Turn::Merge.into(),
            rounds.total_on_merge,
            &rounds.on_merge,
        ),
    ];
    let whole = waits.iter().map(|wait| wait.3).sum();
    let outsized =
        [&rounds.outsized_on_reviewers, &rounds.outsized_on_author, &rounds.outsized_on_merge];
    let title = match waits
        .iter()
        .zip(outsized)
        .filter(|(wait, _)| wait.3 > 0)
        .max_by_key(|(wait, _)| wait.3)
    {
        Some(((_, whom, _, total, _), few)) => {
            format!(
                "{} of the wait is {}{}",
                words::percent(share(*total, whole)),
                whom.to_lowercase(),
                owing_to(few)
            )
        }
        None => nothing_known(report),
    };
    let approvals_known = report.stages[Stage::Approved as usize].share.is_some();
    let row = |(measure, label, hue, total, each)| {
        let is_known = measure != Measure::OnMerge || approvals_known;
        let (part, each) = match is_known {
            true => (share(total, whole), each),
            false => (None, &Summary::default()),
        };
        Row {
            // The released key of the last row is that of the stage.
            key: if measure == Measure::OnMerge { Measure::Approved } else { measure }.to_string(),
            hue: Some(hue),
            ..time_row(report, measure, label, part, total, each)
        }
    };
    time_chart(report, "Waiting", "turns-and-rounds")
        .saying(title, "Whose turn it was, as a share of all time to merge", note(report))
        .rows(waits.map(row))
}

pub(super) fn rounds(report: &TimeToMerge) -> Chart {
    let (filter, rounds) = (&report.context.filter, &report.rounds);
    let name =
        |count: &RoundCount| format!("{}{}", count.rounds, if count.or_more { "+" } else { "" });
    let row = |count: &RoundCount| {
        let most = Some(count.rounds).filter(|_| !count.or_more);
        let list = filter.merged().and("min_rounds", count.rounds).and_all("max_rounds", most);
        Row::new(name(count), format!("Rounds: {}", name(count)), [number(count.pulls)])
            .linking(Link::list(list, count.pulls))
    };
    let title = rounds.mean.map_or_else(
        || nothing_known(report),
        |mean| match words::decimal(mean).as_str() {
            "1" => "A pull request takes one round of review on average".to_owned(),
            mean => format!("A pull request takes {mean} rounds of review on average"),
        },
    );
    Chart::new(&report.context, Shape::Columns, "Rounds", "turns-and-rounds")
        .saying(title, "Pull requests by how many times they waited on reviewers", note(report))
        .column("Pull requests", Unit::Count, Hue::Blue)
        .rows(rounds.counts.iter().map(row))
        .spread(&Vec::from_iter(rounds.counts.iter().map(name)), 1)
}
