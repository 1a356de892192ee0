//! Pull requests that AI tools had a hand in, beside the rest, and what became of AI reviews.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use serde::Serialize;
use utoipa::ToSchema;

use super::compare::{Figure, Figures, MetricInfo, Tally};
use super::{Bucket, Context, View};
use crate::analysis::like_for_like::{Difference, Sums, difference};
use crate::model::dimensions::{AI, NONE, WITH_AI};
use crate::model::metrics::{self, Metric, MetricUnit};
use crate::model::{SizeClass, Threads, named_enum};
use crate::query::{Result, at};

/// The first two describe the groups, and the others are compared like for like.
const METRICS: [&str; 8] = [
    "opened",
    "lines",
    "merge_rate",
    "time_to_merge",
    "rounds",
    "responses",
    "reverted",
    "unreviewed",
];
const DESCRIBING: usize = 2;

named_enum! {
    /// How the pull requests with AI stand against like ones without.
    Finding { Higher = "higher", Lower = "lower", NoClearDifference = "no_clear_difference", TooFew = "too_few", NotCompared = "not_compared" }
}

/// It shows association and not cause, and its counts are lower bounds.
#[derive(Debug, Serialize, ToSchema)]
pub(crate) struct Ai {
    #[serde(flatten)]
    pub context: Context,
    pub metrics: Vec<MetricInfo>,
    pub periods: Vec<Bucket>,
    /// Of those that a coding tool opened or co-wrote; `null` if neither period has one.
    #[schema(value_type = Option<BTreeMap<String, Figure>>)]
    pub with_ai: Option<Figures>,
    #[schema(value_type = Option<BTreeMap<String, Figure>>)]
    pub without_ai: Option<Figures>,
    pub like_for_like: Vec<Contrast>,
    /// The most used first.
    pub tools: Vec<Tool>,
    /// On the pull requests that were opened in the window.
    pub reviewers: Vec<AiReviewer>,
}

/// Within the same repository and size band, and allowing for size inside the band.
#[derive(Debug, Serialize, ToSchema)]
pub(crate) struct Contrast {
    pub metric: &'static str,
    /// The plain figures of the two groups.
    pub with_ai: Option<f64>,
    pub without_ai: Option<f64>,
    pub finding: Finding,
    /// For a duration, a ratio to those without AI; else a difference.
    pub estimate: Option<f64>,
    /// A 99% interval.
    pub low: Option<f64>,
    pub high: Option<f64>,
    /// The pull requests with AI, and without, that had some to be compared with.
    pub matched: usize,
    pub matched_without: usize,
}

#[derive(Debug, Serialize, ToSchema)]
pub(crate) struct Tool {
    pub name: String,
    pub opened: i64,
}

#[derive(Debug, Serialize, ToSchema)]
pub(crate) struct AiReviewer {
    pub name: String,
    /// Those on which it began a thread.
    pub pulls: i64,
    pub threads: i64,
    #[serde(flatten)]
    pub outcomes: Threads,
}

pub(crate) fn report(view: &View) -> Result<Ai> {
    let metrics = Vec::from_iter(METRICS.into_iter().flat_map(metrics::named));
    let tally = Tally::read(view, &WITH_AI, &metrics)?;
    let [with_ai, without_ai]: [Option<Figures>; 2] = ["true", "false"].map(|value| {
        let row =
            tally.keys.iter().position(|key| key.name == value).filter(|row| !tally.is_empty(*row));
        row.map(|row| tally.figures(row))
    });
    let (periods, window, bots) = (tally.into_periods(), view.window(), view.reader.merge_bots());
    let (reader, mut tools) = (&view.reader, view.reader.groups(&AI)?);
    let (mut opened, mut threads) = (Vec::<i64>::new(), BTreeMap::<&str, (i64, Threads)>::new());
    let (mut strata, holds) = (BTreeMap::<_, [[Sums; 2]; METRICS.len()]>::new(), window.holds());
    reader.pulls(reader.merge_picking(), window).for_each(|pull| {
        let (own, lines, judge) = (tools.of(pull).to_vec(), pull.lines.get(), reader.judge(pull));
        let has_ai = own.iter().any(|tool| tools.keys[*tool].name != NONE);
        let sums = strata.entry((pull.repo.id, lines.and_then(SizeClass::of))).or_default();
        let size = f64::from(lines.unwrap_or(0)).ln_1p();
        for (metric, sums) in metrics.iter().zip(sums).skip(DESCRIBING) {
            if let Some(value) = metric
                .dates(&pull)
                .filter(|date| holds(*date))
                .and_then(|_| metric.value(&pull, &judge))
            {
                sums[usize::from(has_ai)].add(size, outcome(metric, value));
            }
        }
        if holds(pull.opened_at) {
            own.iter().for_each(|tool| *at(&mut opened, *tool) += 1);
            for (reviewer, outcomes) in pull.row.rare.iter().flat_map(|rare| &rare.ai_threads) {
                let (pulls, sum) = threads.entry(reviewer).or_default();
                *pulls += 1;
                *sum += *outcomes;
            }
        }
    });
    let like_for_like = Vec::from_iter(metrics.iter().enumerate().map(|(place, metric)| {
        let is_compared = place >= DESCRIBING;
        let found = is_compared.then(|| difference(strata.values().map(|it| it[place])));
        let plain = [&with_ai, &without_ai].map(|it| it.as_ref()?[metric.name].value);
        contrast(metric, plain, found)
    }));
    let used =
        tools.keys.into_iter().zip(opened).filter(|(key, opened)| key.name != NONE && *opened > 0);
    let mut tools = Vec::from_iter(used.map(|(key, opened)| Tool { name: key.name, opened }));
    tools.sort_by_cached_key(|tool| (Reverse(tool.opened), tool.name.clone()));
    let reviewer = |(name, (pulls, outcomes)): (&str, (_, Threads))| AiReviewer {
        name: name.to_owned(),
        pulls,
        threads: outcomes.total(),
        outcomes,
    };
    let mut reviewers = Vec::from_iter(threads.into_iter().map(reviewer));
    reviewers.sort_by_key(|reviewer| Reverse(reviewer.threads));
    Ok(Ai {
        context: view.context_with(bots),
        metrics: metrics.iter().map(MetricInfo::of).collect(),
        periods,
        with_ai,
        without_ai,
        like_for_like,
        tools,
        reviewers,
    })
}

/// Durations span minutes to months, so their logarithms are compared.
fn outcome(metric: &Metric, value: i32) -> f64 {
    if metric.unit == MetricUnit::Seconds { (f64::from(value) + 60.0).ln() } else { value.into() }
}

/// `compared` is `None` for a metric that only describes the groups.
fn contrast(
    metric: &Metric,
    [with_ai, without_ai]: [Option<f64>; 2],
    compared: Option<Option<Difference>>,
) -> Contrast {
    let found = compared.flatten();
    let bound = |side: f64| {
        let value = found.map(|it| it.estimate + side * it.margin)?;
        let value = if metric.unit == MetricUnit::Seconds { value.exp() } else { value };
        Some((value * 1e6).round() / 1e6)
    };
    let [matched_without, matched] = found.map_or([0, 0], |found| found.matched);
    let finding = match found {
        None if compared.is_none() => Finding::NotCompared,
        None => Finding::TooFew,
        Some(Difference { estimate, margin, .. }) if estimate.abs() <= margin + 1e-9 => {
            Finding::NoClearDifference
        }
        Some(Difference { estimate, .. }) if estimate > 0.0 => Finding::Higher,
        Some(_) => Finding::Lower,
    };
    Contrast {
        metric: metric.name,
        with_ai,
        without_ai,
        finding,
        estimate: bound(0.0),
        low: bound(-1.0),
        high: bound(1.0),
        matched,
        matched_without,
    }
}
