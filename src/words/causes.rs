//! What changed, in sentences that link to their evidence.

use serde::Serialize;
use utoipa::ToSchema;

use super::Link;
use super::findings::pulls_of;
use crate::analysis::causes::Kind;
use crate::model::{Measure, Query, Turn};
use crate::reports::changes::{BeforeAndNow, Explanation, Reason};
use crate::reports::merge::Trend;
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
}

#[derive(Debug, Serialize, ToSchema)]
pub(crate) struct Cause {
    /// The cause as a sentence.
    pub text: String,
    /// `wait`, `group`, `rest` (outside the group), `mix` or `outliers`.
    pub kind: &'static str,
    /// The wait that changed.
    pub turn: Option<Turn>,
    /// The dimension of the group that accounts for it.
    pub dimension: Option<&'static str>,
    /// That group's value.
    pub value: Option<String>,
    /// The seconds that it adds to the mean time to merge. Except for outliers, the slowest tenth are
    /// capped.
    pub seconds: f64,
    /// The page that shows the evidence.
    pub link: Option<String>,
}

impl WhatChanged {
    /// It goes by merges alone, so a page shows it only beside a trend that says the same.
    pub(crate) fn agrees_with(&self, trend: Trend) -> bool {
        self.causes.first().is_some_and(|cause| {
            trend == if cause.seconds > 0.0 { Trend::Slower } else { Trend::Faster }
        })
    }

    pub(crate) fn names_a_group(&self) -> bool {
        self.causes.first().is_some_and(|cause| cause.kind == "group")
    }

    pub(crate) fn of(Explanation { context, overall, reasons, repos }: Explanation) -> Self {
        let (filter, mut causes) = (&context.filter, Vec::new());
        for reason in &reasons {
            causes.extend(cause(reason, causes.is_empty(), filter, &filter.compared(&repos)));
        }
        let summary = causes.first().map(|first| {
            let (what, values) = match first.kind {
                "outliers" => ("mean", overall.map(|each| each.mean)),
                _ => ("median", overall.map(|each| each.median)),
            };
            let which = if repos.is_some() {
                " in the repositories that have data for both periods"
            } else {
                ""
            };
            format!(
                "The {what} time to merge{which} {}, compared with {}.",
                moved(values, filter),
                words::days(filter.against)
            )
        });
        Self { summary, causes, context }
    }
}

/// `None` where the medians, which are what its link shows, do not bear it out.
fn cause(
    Reason { cause, group, subject, rest }: &Reason,
    is_first: bool,
    filter: &Resolved,
    compared: &Query,
) -> Option<Cause> {
    let change = shown_change(*subject, cause.seconds, filter);
    let wait = match cause.turn {
        Some(Turn::Reviewers) => "wait on reviewers",
        Some(Turn::Author) => "wait on the author",
        Some(Turn::Merge) => "wait for a merge after approval",
        None => "time to merge",
    };
    let named = pulls_of(group);
    let length = |seconds| words::maybe_duration(seconds, false, filter.clock);
    let compare = |metrics: &[&str]| {
        let query = compared.clone().and_all("group", group.as_ref().map(|group| group.0.name));
        Link::page(format!("/compare{}", query.and_all("metric", metrics)))
    };
    let waits = ["time_to_merge", "on_reviewers", "on_author", "on_merge"];
    let (kind, text, link) = match cause.kind {
        Kind::Wait => ("wait", format!("The median {wait} {}.", change?), compare(&waits)),
        Kind::Inside(_) if !is_first => {
            ("group", format!("For {named}, the median {wait} also {}.", change?), compare(&waits))
        }
        Kind::Inside(_) => (
            "group",
            format!("For {named}, the median {wait} {}. The others changed much less.", change?),
            compare(&waits),
        ),
        Kind::Outside(_) => {
            let (dimension, value) = group.as_ref()?;
            let others = compared
                .clone()
                .and(&dimension.not(), value)
                .and("group", "repo")
                .and_all("metric", waits);
            (
                "rest",
                format!("Apart from {named}, the median {wait} {}.", change?),
                Link::page(format!("/compare{others}")),
            )
        }
        Kind::Mix(_) => {
            let [then, now] = [0, 1].map(|period| {
                words::percent(Some(
                    subject[period].count as f64
                        / (subject[period].count + rest[period].count) as f64,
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
            let days = [filter.against, filter.days()][period];
            let list = compared
                .clone()
                .without(&["against"])
                .with("from", days.from)
                .with("to", days.to)
                .with("dated", "merged")
                .with("bots", filter.bots);
            let list =
                list.and("measure", Measure::TimeToMerge).and("min", least).and("sort", "slowest");
            ("outliers", text, Link::list(list, subject[period].count))
        }
    };
    let group = group.as_ref().filter(|_| kind != "rest");
    Some(Cause {
        text,
        kind,
        turn: cause.turn,
        dimension: group.map(|group| group.0.name),
        value: group.map(|group| group.1.clone()),
        seconds: cause.seconds.round(),
        link: link.map(|link| link.href),
    })
}

/// Most pull requests never wait on their author, so that wait's median often stays at zero.
fn shown_change(durations: BeforeAndNow, change: f64, filter: &Resolved) -> Option<String> {
    let medians = durations.map(|each| each.median);
    let [then, now] = medians.map(|median| words::maybe_duration(median, false, filter.clock));
    (then != now && (medians[1] > medians[0]) == (change > 0.0)).then(|| moved(medians, filter))
}

fn moved(values: [Option<f64>; 2], filter: &Resolved) -> String {
    match values.map(|value| words::maybe_duration(value, false, filter.clock)) {
        [then, now] if then == now => format!("stayed at {now}"),
        [then, now] if values[1] > values[0] => format!("rose from {then} to {now}"),
        [then, now] => format!("fell from {then} to {now}"),
    }
}
