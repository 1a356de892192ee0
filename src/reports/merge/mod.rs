//! Time to merge, and where it goes.

mod breakdowns;
mod change;
mod detail;
mod survival;

use serde::Serialize;
use utoipa::ToSchema;

pub(crate) use breakdowns::Group;
pub(crate) use change::{CRITICAL_Z, Change, Changes, FEWEST, Trend};
pub(crate) use detail::{Bin, Detail, Point, RoundCount, TargetMet};
pub(crate) use survival::SurvivalPoint;

use super::summary::Sample;
use super::window::Edges;
use super::{Bucket, Context, Depth, Summary, View};
use crate::analysis::stats::share;
use crate::model::{Bots, Clock, Measure, Row, Stage};
use crate::query::Result;

/// Figures on the pull requests merged in the window.
#[derive(Debug, Serialize, ToSchema)]
pub(crate) struct TimeToMerge {
    #[serde(flatten)]
    pub context: Context,
    pub merged: i64,
    /// Merged pull requests that bots opened, and that these figures leave out.
    pub bots_left_out: i64,
    /// Merged before any person reviewed.
    pub unreviewed: i64,
    /// Merged before any person responded.
    pub without_response: i64,
    /// Their source lacks reviews or comments, so they are in no figure that needs those.
    pub reviews_unknown: i64,
    /// Their source cannot show drafts, so time as a draft counts as time to merge.
    pub drafts_unknown: i64,
    pub time_to_merge: Summary,
    pub open_to_merge: Summary,
    pub first_review: Summary,
    pub first_response: Summary,
    pub change: Changes,
    pub stages: Vec<StageTime>,
    pub series: Vec<MergePeriod>,
    #[serde(flatten)]
    pub detail: Detail,
}

#[derive(Debug, Serialize, ToSchema)]
pub(crate) struct StageTime {
    pub stage: Stage,
    /// Seconds, over all pull requests whose stages are known.
    pub total: i64,
    /// Of the time from opening to merge; `null` where the sources cannot show this stage.
    pub share: Option<f64>,
    pub each: Summary,
}

#[derive(Debug, Serialize, ToSchema)]
pub(crate) struct MergePeriod {
    #[serde(flatten)]
    pub days: Bucket,
    pub merged: i64,
    pub time_to_merge: Summary,
    pub first_review: Summary,
    pub first_response: Summary,
    /// Total seconds in each stage, in the order of the report's `stages`.
    pub stage_totals: Vec<i64>,
}

#[derive(Default, Clone)]
struct Waits {
    to_merge: Sample,
    first_review: Sample,
    first_response: Sample,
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

pub(crate) fn report(view: &View, depth: Depth) -> Result<TimeToMerge> {
    let bots = view.reader.merge_bots();
    let buckets = view.filter().days().split(view.filter().by)?;
    let (edges, clock) = (Edges::of(&buckets, view.filter().tz), view.filter().clock);
    let mut before = Waits::default();
    let mut periods = vec![Waits::default(); buckets.len()];
    let (mut open_to_merge, mut in_stage) = (Sample::default(), <[Sample; 5]>::default());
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
        periods[edges.bucket_of(merge.ended_at.get())].add(&merge, clock);
        open_to_merge.add(merge.measure(Measure::OpenToMerge, clock), merge.slack);
        let stages = merge.stages(clock);
        for (sample, seconds) in in_stage.iter_mut().zip(stages.into_iter().flatten()) {
            sample.add(seconds, merge.slack);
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
    let whole: i64 = in_stage.iter().map(Sample::total).sum();
    let stage_time = |(stage, sample): (&Stage, Sample)| {
        let total = sample.total();
        let unknown = match stage {
            Stage::Draft | Stage::Closed => drafts_unknown,
            Stage::Approved => verdicts_unknown,
            Stage::AwaitingReview | Stage::InReview => 0,
        };
        if total == 0 && unknown * 2 >= sample.count() as i64 {
            return StageTime { stage: *stage, total, share: None, each: Summary::default() };
        }
        StageTime { stage: *stage, total, share: share(total, whole), each: sample.summary() }
    };
    let stages = Stage::ALL.iter().zip(in_stage).map(stage_time).collect();
    let open_to_merge = { open_to_merge }.summary();
    let detail = detail.map(detail::Collector::finish).unwrap_or_default();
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
    let series = buckets.into_iter().zip(periods).map(period).collect();
    Ok(TimeToMerge {
        context: view.context_with(bots),
        merged: all.to_merge.count() as i64,
        bots_left_out,
        unreviewed,
        without_response,
        reviews_unknown,
        drafts_unknown,
        time_to_merge: all.to_merge.summary(),
        open_to_merge,
        first_review: all.first_review.summary(),
        first_response: all.first_response.summary(),
        stages,
        series,
        change: Changes::between(view.filter().against, before, all),
        detail,
    })
}
