//! What changed, in sentences that link to their evidence.

use serde::Serialize;
use utoipa::ToSchema;

use super::Link;
use crate::analysis::causes::{FEWEST, Kind};
use crate::model::dimensions::{Dimension, LABEL, SIZE, TEAM};
use crate::model::{Measure, Query, Turn};
use crate::reports::changes::{BeforeAndNow, Finding, Findings};
use crate::reports::{Context, Resolved};
use crate::words;

/// Why time to merge differs from the period to compare with.
#[derive(Debug, Serialize, ToSchema)]
pub(crate) struct WhatChanged {
    #[serde(flatten)]
    pub context: Context,
    /// How time to merge moved; `null` when there is no cause.
    pub summary: Option<String>,
    /// The largest first. It is empty when the data supports no cause.
    pub causes: Vec<Cause>,
    #[serde(skip)]
    fewest_merges: i64,
}

#[derive(Debug, Serialize, ToSchema)]
pub(crate) struct Cause {
    pub text: String,
    /// `wait`, `group`, `rest` (outside the group), `mix` or `outliers`.
    pub kind: &'static str,
    /// The wait that changed.
    pub turn: Option<Turn>,
    /// The group that accounts for it.
    pub dimension: Option<&'static str>,
    pub value: Option<String>,
    /// What it adds to the mean time to merge. Except for outliers, the slowest tenth are capped.
    pub seconds: f64,
    /// The page that shows the evidence.
    pub link: Option<String>,
}

impl WhatChanged {
    /// Why no cause is named.
    pub(crate) fn silence(&self) -> &'static str {
        match self.fewest_merges < FEWEST as i64 {
            true => "These days or the period before have too few merges to compare.",
            false => {
                "No wait, repository, team, size or label stands out against the period before."
            }
        }
    }

    pub(crate) fn of(Findings { context, overall, findings }: Findings) -> Self {
        let filter = &context.filter;
        let summary = findings.first().map(|first| {
            let (what, moved) = match first.cause.kind {
                Kind::Outliers { .. } => ("mean", moved(overall.map(|it| it.mean), filter)),
                _ => typical(overall, first.cause.seconds, filter),
            };
            format!(
                "The {what} time to merge {moved}, compared with {}.",
                words::days(filter.against)
            )
        });
        Self {
            summary,
            fewest_merges: overall[0].count.min(overall[1].count),
            causes: findings
                .iter()
                .enumerate()
                .map(|(place, it)| cause(it, place == 0, filter))
                .collect(),
            context,
        }
    }
}

fn cause(
    Finding { cause, group, subject, rest }: &Finding,
    is_first: bool,
    filter: &Resolved,
) -> Cause {
    let (what, change) = typical(*subject, cause.seconds, filter);
    let wait = match cause.turn {
        Some(Turn::Reviewers) => "wait on reviewers",
        Some(Turn::Author) => "wait on the author",
        Some(Turn::Merge) => "wait for a merge after approval",
        None => "time to merge",
    };
    let named =
        group.as_ref().map(|(dimension, value)| pulls_of(dimension, value)).unwrap_or_default();
    let length = |seconds| words::maybe_duration(seconds, false, filter.clock);
    let compare = |metrics: &[&str]| {
        let query = filter.live().and_all("group", group.as_ref().map(|it| it.0.name));
        Link::page(format!("/compare{}", query.and_all("metric", metrics)))
    };
    let waits = ["time_to_merge", "on_reviewers", "on_author", "on_merge"];
    let (kind, text, link) = match cause.kind {
        Kind::Wait => ("wait", format!("The {what} {wait} {change}."), compare(&waits)),
        Kind::Inside(_) if !is_first => {
            ("group", format!("For {named}, the {what} {wait} also {change}."), compare(&waits))
        }
        Kind::Inside(_) => {
            let others = rest.map(|it| length(it.median));
            let text = format!(
                "For {named}, the {what} {wait} {change}. For all others, the median time to merge went from {} to {}.",
                others[0], others[1]
            );
            ("group", text, compare(&waits))
        }
        Kind::Outside(_) => {
            ("rest", format!("Apart from {named}, the {what} {wait} {change}."), compare(&waits))
        }
        Kind::Mix(_) => {
            let [then, now] = [0, 1].map(|it| {
                words::percent(Some(
                    subject[it].count as f64 / (subject[it].count + rest[it].count) as f64,
                ))
            });
            let seen =
                usize::from(subject[1].count >= subject[0].count.min(5) && rest[1].count > 0);
            let text = format!(
                "The mix of work shifted: {named} went from {then} to {now} of merges, and they take a median of {} against {} for the others.",
                length(subject[seen].median),
                length(rest[seen].median)
            );
            ("mix", text, compare(&["merged", "time_to_merge"]))
        }
        Kind::Outliers { period, least } => {
            let text = format!(
                "{}{} took {} or more; without them, the mean {} {}.",
                words::plural(subject[period].count, "pull request"),
                [" in the earlier period", ""][period],
                length(Some(least.into())),
                ["was", "is"][period],
                length(rest[period].mean),
            );
            let list: Query = filter.merged_in([filter.against, filter.days()][period]);
            let list =
                list.and("measure", Measure::TimeToMerge).and("min", least).and("sort", "slowest");
            ("outliers", text, Link::list(list, subject[period].count))
        }
    };
    let group = group.as_ref().filter(|_| kind != "rest");
    Cause {
        text,
        kind,
        turn: cause.turn,
        dimension: group.map(|it| it.0.name),
        value: group.map(|it| it.1.clone()),
        seconds: cause.seconds.round(),
        link: link.map(|link| link.href),
    }
}

fn pulls_of(dimension: &Dimension, value: &str) -> String {
    let name = words::clip(dimension.label_of(value), 60);
    match dimension {
        it if *it == TEAM => format!("team {name}'s pull requests"),
        it if *it == SIZE => format!("pull requests of {}", name.to_lowercase()),
        it if *it == LABEL => format!("pull requests labelled “{name}”"),
        _ => format!("pull requests in {name}"),
    }
}

/// The median and how it moved, or the mean where the median does not show the change. Most pull
/// requests never wait on their author, so that wait's median often stays at zero.
fn typical(durations: BeforeAndNow, change: f64, filter: &Resolved) -> (&'static str, String) {
    let medians = durations.map(|it| it.median);
    let [then, now] = medians.map(|it| words::maybe_duration(it, false, filter.clock));
    match then != now && (medians[1] > medians[0]) == (change > 0.0) {
        true => ("median", moved(medians, filter)),
        false => ("mean", moved(durations.map(|it| it.mean), filter)),
    }
}

fn moved(values: [Option<f64>; 2], filter: &Resolved) -> String {
    match values.map(|it| words::maybe_duration(it, false, filter.clock)) {
        [then, now] if then == now => format!("stayed at {now}"),
        [then, now] if values[1] > values[0] => format!("rose from {then} to {now}"),
        [then, now] => format!("fell from {then} to {now}"),
    }
}
