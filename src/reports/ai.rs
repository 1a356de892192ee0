//! Pull requests that AI tools had a hand in, beside the rest, and what became of AI reviews.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;
use utoipa::ToSchema;

use super::compare::{Figure, Figures, GroupFigures, MetricInfo, Tally};
use super::{Bucket, Context, View};
use crate::analysis::like_for_like::{Difference, Sums, difference};
use crate::model::dimensions::{AI, NONE, Stored, TEAM, WITH_AI};
use crate::model::metrics::{self, Metric, MetricUnit};
use crate::model::{BotRole, Deed, Filter, SizeClass, Threads, ai_name, named_enum};
use crate::query::{Focus, Result, at};
use crate::snapshot::Entry;

/// The first two describe the groups, and the others are compared like for like.
const METRICS: [&str; 9] = [
    "opened",
    "lines",
    "merge_rate",
    "time_to_merge",
    "open_to_merge",
    "rounds",
    "responses",
    "reverted",
    "unreviewed",
];
const DESCRIBING: usize = 2;

named_enum! {
    /// How the pull requests with AI stand against like ones without.
    ContrastFinding { Higher = "higher", Lower = "lower", NoClearDifference = "no_clear_difference", TooFew = "too_few", NotCompared = "not_compared" }
}

/// It shows association and not cause, and its counts are lower bounds.
#[derive(Debug, Serialize, ToSchema)]
pub(crate) struct Ai {
    #[serde(flatten)]
    pub context: Context,
    /// What each metric in the figures means.
    pub metrics: Vec<MetricInfo>,
    /// The days of each point in the figures' series.
    pub periods: Vec<Bucket>,
    /// Of those that a coding tool opened or co-wrote; `null` if neither period has one.
    #[schema(value_type = Option<BTreeMap<String, Figure>>)]
    pub with_ai: Option<Figures>,
    /// The figures of people's other pull requests; `null` if neither period has one.
    #[schema(value_type = Option<BTreeMap<String, Figure>>)]
    pub without_ai: Option<Figures>,
    /// For each metric, the difference among pull requests that are otherwise alike.
    pub like_for_like: Vec<Contrast>,
    /// Each coding tool, the most used first.
    pub tools: Vec<Tool>,
    /// Each team's `opened` and `with_ai`, the highest share first. Hidden teams are left out.
    pub teams: Vec<GroupFigures>,
    /// Each AI reviewer's threads, on the pull requests that were opened in the window.
    pub reviewers: Vec<AiReviewer>,
    /// Of those opened in the window: how many an AI reviewer reviewed.
    pub reviewed_by_ai: i64,
    /// Of those opened in the window: how many have a source that lacks reviews.
    pub reviews_unknown: i64,
    /// An agent's pull request counts even where no person owns it, so its lists take bots' too.
    #[serde(skip)]
    pub context_with_ai: Context,
}

/// Within the same repository and size band, and allowing for size inside the band.
#[derive(Debug, Serialize, ToSchema)]
pub(crate) struct Contrast {
    /// The metric's name.
    pub metric: &'static str,
    /// The plain figure with AI, in the metric's unit.
    pub with_ai: Option<f64>,
    /// The plain figure without AI, in the metric's unit.
    pub without_ai: Option<f64>,
    /// What the comparison supports.
    pub finding: ContrastFinding,
    /// For a duration, a ratio to those without AI; else a difference.
    pub estimate: Option<f64>,
    /// The lower end of a 99% interval for `estimate`; `null` where the values do not vary.
    pub low: Option<f64>,
    /// The upper end of that interval.
    pub high: Option<f64>,
    /// Pull requests with AI that had some to be compared with.
    pub matched: usize,
    /// Pull requests without AI that had some to be compared with.
    pub matched_without: usize,
}

#[derive(Debug, Default, Serialize, ToSchema)]
pub(crate) struct Tool {
    /// Its value of the dimension `ai`.
    pub name: String,
    /// Pull requests opened in the window that it had a hand in.
    pub opened: i64,
    /// Those of them that it opened itself, as an agent.
    pub as_agent: i64,
    /// Those of `opened` that were merged.
    pub merged: i64,
    /// Those that were closed without a merge.
    pub abandoned: i64,
    /// Those that are still open, drafts too.
    pub waiting: i64,
    /// People's reviews of all of them, with those of drafts and those by an agent's owner.
    pub human_reviews: i64,
}

impl Tool {
    fn add(&mut self, pull: Entry<'_>) {
        self.opened += 1;
        self.as_agent += i64::from(pull.author_is_bot);
        *match pull.end() {
            None => &mut self.waiting,
            Some(_) if pull.is_merged() => &mut self.merged,
            Some(_) => &mut self.abandoned,
        } += 1;
        self.human_reviews += pull.reviews().iter().filter(|review| !review.is_bot).count() as i64
            + i64::from(pull.owner_reviews);
    }
}

#[derive(Debug, Serialize, ToSchema)]
pub(crate) struct AiReviewer {
    /// Its value of the dimension `ai_review`.
    pub name: String,
    /// Pull requests on which it began a thread.
    pub pulls: i64,
    /// Threads that it began on the code.
    pub threads: i64,
    #[serde(flatten)]
    pub outcomes: Threads,
}

/// A filter that picks tools sets them beside people's work, which it would else leave out.
pub(crate) fn with_peoples_work(filter: &Filter) -> Filter {
    let mut wider = filter.clone();
    if let Some(tools) =
        wider.others.get_mut(AI.name).filter(|tools| tools.iter().all(|tool| tool != NONE))
    {
        tools.push(NONE.to_owned());
        wider.back = Some(filter.for_navigation());
    }
    wider
}

pub(crate) fn report(view: &View) -> Result<Ai> {
    let metrics = Vec::from_iter(METRICS.into_iter().flat_map(metrics::named));
    let picking = view.reader.picking(Focus::Authors);
    let tally = Tally::of(view, picking, &WITH_AI, &metrics)?;
    let [with_ai, without_ai] =
        ["true", "false"].map(|value| tally.row_of(value).map(|row| tally.figures(row)));
    let (periods, window, bots) = (tally.into_periods(), view.window(), view.reader.merge_bots());
    let (reader, mut tools) = (&view.reader, view.reader.groups(&AI)?);
    let (mut opened, mut threads) = (Vec::<Tool>::new(), BTreeMap::<String, (i64, Threads)>::new());
    let (mut reviewed_by_ai, mut reviews_unknown) = (0, 0);
    let (mut strata, holds) = (BTreeMap::<_, [[Sums; 2]; METRICS.len()]>::new(), window.holds());
    reader.pulls(picking, window).for_each(|pull| {
        let (own, lines, judge) = (tools.of(pull).to_vec(), pull.lines.get(), reader.judge(pull));
        let has_ai = own.iter().any(|tool| tools.keys[*tool].name != NONE);
        if !has_ai && !pull.passes(bots) {
            return;
        }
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
            own.iter().for_each(|tool| at(&mut opened, *tool).add(pull));
            reviewed_by_ai += i64::from(pull.texts(Stored::AiReview).any(|tool| tool != NONE));
            reviews_unknown += i64::from(pull.reviewed.is_none());
            let mut began = BTreeSet::new();
            for done in pull.bot_deeds() {
                let Deed::BeganThread(outcome) = done.deed else { continue };
                let bot = reader
                    .accounts()
                    .get(done.bot)
                    .filter(|bot| matches!(bot.role, Some(BotRole::AiReview | BotRole::AiCoding)));
                let Some(name) = bot.map(|bot| ai_name(bot.github_id, &bot.login)) else {
                    continue;
                };
                let (pulls, sum) = threads.entry(name.clone()).or_default();
                *pulls += i64::from(began.insert(name));
                sum.add(outcome);
            }
        }
    });
    let like_for_like = Vec::from_iter(metrics.iter().enumerate().map(|(place, metric)| {
        let is_compared = place >= DESCRIBING;
        let found = is_compared.then(|| difference(strata.values().map(|stratum| stratum[place])));
        let plain = [&with_ai, &without_ai].map(|figures| figures.as_ref()?[metric.name].value);
        contrast(metric, plain, found)
    }));
    let used = tools
        .keys
        .into_iter()
        .zip(opened)
        .filter(|(key, tool)| key.name != NONE && tool.opened > 0);
    let mut tools = Vec::from_iter(used.map(|(key, tool)| Tool { name: key.name, ..tool }));
    tools.sort_by_cached_key(|tool| (Reverse(tool.opened), tool.name.clone()));
    let reviewer = |(name, (pulls, outcomes)): (String, (_, Threads))| AiReviewer {
        name,
        pulls,
        threads: outcomes.total(),
        outcomes,
    };
    let mut reviewers = Vec::from_iter(threads.into_iter().map(reviewer));
    reviewers.sort_by_key(|reviewer| Reverse(reviewer.threads));
    Ok(Ai {
        context: view.context_with(bots),
        context_with_ai: view.context.clone(),
        reviewed_by_ai,
        reviews_unknown,
        metrics: metrics.iter().map(MetricInfo::of).collect(),
        periods,
        with_ai,
        without_ai,
        like_for_like,
        tools,
        teams: adoption(view)?,
        reviewers,
    })
}

fn adoption(view: &View) -> Result<Vec<GroupFigures>> {
    let tally = Tally::read(view, &TEAM, &super::teams::named(&["opened", "with_ai"]))?;
    let shown = tally
        .keys
        .iter()
        .enumerate()
        .filter(|(row, key)| tally.size(*row) > 0 && !view.hides(&TEAM, &key.name));
    let mut teams = Vec::from_iter(shown.map(|(row, key)| GroupFigures {
        key: key.name.clone(),
        figures: tally.figures(row),
        parts: Vec::new(),
    }));
    teams.sort_by_cached_key(|team| {
        (Reverse(team.figures["with_ai"].value.map(f64::to_bits)), team.key.clone())
    });
    Ok(teams)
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
        // Where all are alike, the data shows no spread to take an interval from.
        let value = found
            .filter(|found| side == 0.0 || found.margin > 1e-9)
            .map(|found| found.estimate + side * found.margin)?;
        let value = if metric.unit == MetricUnit::Seconds { value.exp() } else { value };
        Some((value * 1e6).round() / 1e6)
    };
    let [matched_without, matched] = found.map_or([0, 0], |found| found.matched);
    let finding = match found {
        None if compared.is_none() => ContrastFinding::NotCompared,
        None => ContrastFinding::TooFew,
        Some(Difference { estimate, margin, .. }) if estimate.abs() <= margin + 1e-9 => {
            ContrastFinding::NoClearDifference
        }
        Some(Difference { estimate, .. }) if estimate > 0.0 => ContrastFinding::Higher,
        Some(_) => ContrastFinding::Lower,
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
