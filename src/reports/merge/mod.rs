//! Time to merge, and where it goes.

mod breakdowns;
mod change;
mod detail;
mod survival;
mod turns;

use serde::Serialize;
use utoipa::ToSchema;

pub(crate) use breakdowns::Group;
pub(crate) use change::{Change, Changes, Trend};
pub(crate) use detail::{Bin, Detail, Point, TargetMet};
pub(crate) use survival::SurvivalPoint;
pub(crate) use turns::{RoundCount, Rounds};

use super::outsized::Total;
use super::summary::Durations;
use super::window::Edges;
use super::{Bucket, Context, Depth, Outsized, Summary, View};
use crate::analysis::stats::share;
use crate::model::{Bots, Clock, Measure, Row, Stage};
use crate::query::Result;

/// Figures on the pull requests merged in the window.
#[derive(Debug, Serialize, ToSchema)]
pub(crate) struct TimeToMerge {
    #[serde(flatten)]
    pub context: Context,
    /// Pull requests merged in the window.
    pub merged: i64,
    /// Merged pull requests that bots opened, and that these figures leave out.
    pub bots_left_out: i64,
    /// Merges that no person had reviewed.
    pub unreviewed: i64,
    /// Merges that no person had responded to.
    pub without_response: i64,
    /// Merges whose source lacks reviews or comments, so they are in no figure that needs those.
    pub reviews_unknown: i64,
    /// Merges whose source cannot show drafts, so time as a draft counts as time to merge.
    pub drafts_unknown: i64,
    /// From opening to merge, less time as a draft or closed.
    pub time_to_merge: Summary,
    /// From opening to merge.
    pub open_to_merge: Summary,
    /// The wait for a person's first review.
    pub first_review: Summary,
    /// The wait for a person's first review or comment.
    pub first_response: Summary,
    /// The window against the period to compare with.
    pub change: Changes,
    /// The time in each stage.
    pub stages: Vec<StageTime>,
    /// Whose turn it was, and the rounds of review.
    pub rounds: Rounds,
    /// The merges of each period.
    pub series: Vec<MergePeriod>,
    /// The same for the period to compare with. It is empty if that is over twice as long as the window.
    pub previous_series: Vec<MergePeriod>,
    #[serde(flatten)]
    pub detail: Detail,
}

#[derive(Debug, Serialize, ToSchema)]
pub(crate) struct StageTime {
    /// The stage.
    pub stage: Stage,
    /// Seconds, over all pull requests whose stages are known.
    pub total: i64,
    /// Its part of the time from opening to merge, from 0 to 1; `null` where the sources cannot show this
    /// stage.
    pub share: Option<f64>,
    /// The time that each merge spent in it.
    pub each: Summary,
    /// The few pull requests that make up much of the total, where there are such.
    pub outsized: Option<Outsized>,
}

#[derive(Debug, Serialize, ToSchema)]
pub(crate) struct MergePeriod {
    #[serde(flatten)]
    pub days: Bucket,
    /// Pull requests merged in the period.
    pub merged: i64,
    /// Their time to merge.
    pub time_to_merge: Summary,
    /// Their wait for a first review.
    pub first_review: Summary,
    /// Their wait for a first response.
    pub first_response: Summary,
    /// Total seconds in each stage, in the order of the report's `stages`.
    pub stage_totals: Vec<i64>,
}

#[derive(Default, Clone)]
struct Waits {
    to_merge: Durations,
    first_review: Durations,
    first_response: Durations,
    stage_totals: [i64; 5],
}

impl Waits {
    fn add(&mut self, merge: &Row, clock: Clock) {
        self.to_merge.add(merge.measure(Measure::TimeToMerge, clock), merge.slack);
        self.first_review.add(merge.measure(Measure::FirstReview, clock), merge.slack);
        self.first_response.add(merge.measure(Measure::FirstResponse, clock), merge.slack);
        for (total, seconds) in
            self.stage_totals.iter_mut().zip(merge.stages(clock).unwrap_or_default())
        {
            *total += i64::from(seconds);
        }
    }
}

/// The waits of each period of some days.
struct Series {
    buckets: Vec<Bucket>,
    edges: Edges,
    periods: Vec<Waits>,
}

impl Series {
    fn new(buckets: Vec<Bucket>, view: &View) -> Self {
        Self {
            edges: Edges::of(&buckets, view.filter().tz),
            periods: vec![Waits::default(); buckets.len()],
            buckets,
        }
    }

    fn add(&mut self, merge: &Row, clock: Clock) {
        self.periods[self.edges.bucket_of(merge.ended_at.get())].add(merge, clock);
    }

    /// With the waits of all periods together.
    fn finish(self) -> (Vec<MergePeriod>, Waits) {
        let mut all = Waits::default();
        let period = |(days, waits): (Bucket, Waits)| {
            let period = MergePeriod {
                days,
                merged: waits.to_merge.count() as i64,
                time_to_merge: waits.to_merge.summary(),
                first_review: waits.first_review.summary(),
                first_response: waits.first_response.summary(),
                stage_totals: waits.stage_totals.to_vec(),
            };
            all.to_merge.absorb(waits.to_merge);
            all.first_review.absorb(waits.first_review);
            all.first_response.absorb(waits.first_response);
            period
        };
        (self.buckets.into_iter().zip(self.periods).map(period).collect(), all)
    }
}

pub(crate) fn report(view: &View, depth: Depth) -> Result<TimeToMerge> {
    let (filter, bots, clock) = (view.filter(), view.reader.merge_bots(), view.filter().clock);
    let mut now = Series::new(filter.days().split(filter.by)?, view);
    let earlier = (filter.against.days() <= 2 * filter.days().days())
        .then(|| filter.against.split(filter.by).ok())
        .flatten();
    let has_earlier_series = earlier.is_some();
    let mut before = Series::new(earlier.unwrap_or(vec![filter.against]), view);
    let (mut open_to_merge, mut in_stage) =
        (Durations::default(), <[(Durations, Total); 5]>::default());
    let mut turns = turns::Collector::default();
    let (mut bots_left_out, mut unreviewed, mut without_response) = (0, 0, 0);
    let (mut reviews_unknown, mut drafts_unknown, mut verdicts_unknown) = (0, 0, 0);
    let mut detail = (depth == Depth::Full).then(|| detail::Collector::new(view)).transpose()?;
    let picking = view.reader.merge_picking();
    view.reader.merged(picking, view.window_before()).for_each(|merge| before.add(&merge, clock));
    // Bots' too, since the report says how many it leaves out.
    view.reader.merged(picking.with_bots(Bots::Include), view.window()).for_each(|merge| {
        if !merge.passes(bots) {
            bots_left_out += i64::from(merge.author_is_bot);
            return;
        }
        now.add(&merge, clock);
        turns.add(merge, clock);
        open_to_merge.add(merge.measure(Measure::OpenToMerge, clock), merge.slack);
        let stages = merge.stages(clock);
        for ((each, total), seconds) in in_stage.iter_mut().zip(stages.into_iter().flatten()) {
            each.add(seconds, merge.slack);
            total.add(seconds, merge.key());
        }
        unreviewed += i64::from(merge.reviewed == Some(false));
        without_response += i64::from(merge.responded == Some(false));
        reviews_unknown += i64::from(stages.is_none());
        drafts_unknown += i64::from(!merge.drafts_known);
        verdicts_unknown += i64::from(!merge.verdicts_known);
        if let Some(detail) = &mut detail {
            detail.add(merge);
        }
    });

    // Each sample is let go as soon as it is summed up: at a million merges, they are large.
    let whole: i64 = in_stage.iter().map(|(_, total)| total.seconds).sum();
    let stage_time = |(stage, (each, total)): (&Stage, (Durations, Total))| {
        let (outsized, total) = (total.outsized(view), total.seconds);
        let unknown = match stage {
            Stage::Draft | Stage::Closed => drafts_unknown,
            Stage::Approved => verdicts_unknown,
            Stage::AwaitingReview | Stage::InReview => 0,
        };
        if total == 0 && unknown * 2 >= each.count() as i64 {
            return StageTime {
                stage: *stage,
                total,
                share: None,
                each: Summary::default(),
                outsized,
            };
        }
        StageTime {
            stage: *stage,
            total,
            share: share(total, whole),
            each: each.summary(),
            outsized,
        }
    };
    let stages = Stage::ALL.iter().zip(in_stage).map(stage_time).collect();
    let open_to_merge = { open_to_merge }.summary();
    let detail = detail.map(detail::Collector::finish).unwrap_or_default();
    let rounds = turns.finish(view);
    let ((series, all), (mut previous_series, before)) = (now.finish(), before.finish());
    previous_series.retain(|_| has_earlier_series && before.to_merge.count() > 0);
    let [time_to_merge, first_review, first_response] =
        [all.to_merge, all.first_review, all.first_response].map(|each| each.summary());
    Ok(TimeToMerge {
        context: view.context_with(bots),
        merged: time_to_merge.count,
        bots_left_out,
        unreviewed,
        without_response,
        reviews_unknown,
        drafts_unknown,
        time_to_merge,
        open_to_merge,
        first_review,
        first_response,
        stages,
        series,
        previous_series,
        rounds,
        change: Changes::between(view, &before, [&time_to_merge, &first_review, &first_response]),
        detail,
    })
}
