//! Time to merge, and where it goes.

mod breakdowns;
mod change;
mod detail;
mod survival;

use serde::Serialize;
use utoipa::ToSchema;

pub use breakdowns::{Breakdowns, Group};
pub(crate) use change::{CRITICAL_Z, FEWEST};
pub use change::{Change, Changes, Trend};
pub use detail::{Bin, Detail, Point, RoundCount, Rounds, TargetMet};
pub use survival::{Reached, Survival, SurvivalPoint};

use super::summary::Sample;
use super::window::Edges;
use super::{Bucket, Context, Depth, Summary, View};
use crate::analysis::stats::share;
use crate::model::{Bots, Stage};
use crate::store::packs::Kind;
use crate::store::packs::facts::{Fact, MergeTimes};
use crate::store::read::{FactScope, Focus, Result};

/// Figures on the pull requests merged in the window.
#[derive(Debug, Serialize, ToSchema)]
pub struct TimeToMerge {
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
pub struct StageTime {
    pub stage: Stage,
    /// Seconds, over all pull requests whose stages are known.
    pub total: i64,
    /// Of the time from opening to merge; `null` where the sources cannot show this stage.
    pub share: Option<f64>,
    pub each: Summary,
}

#[derive(Debug, Serialize, ToSchema)]
pub struct MergePeriod {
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
    fn add(&mut self, times: &MergeTimes, uncertainty: i32) {
        self.to_merge.add(times.time_to_merge(), uncertainty);
        self.first_review.add(times.first_review, uncertainty);
        self.first_response.add(times.first_response, uncertainty);
        for (total, seconds) in self.stage_totals.iter_mut().zip(times.stages().unwrap_or_default())
        {
            *total += i64::from(seconds);
        }
    }
}

pub async fn report(view: &mut View, depth: Depth) -> Result<TimeToMerge> {
    let bots = view.reader.merge_bots();
    let buckets = view.filter().days().split(view.filter().by)?;
    let (edges, clock) = (Edges::of(&buckets, view.filter().tz), view.filter().clock);
    let mut before = Waits::default();
    let mut periods = vec![Waits::default(); buckets.len()];
    let (mut open_to_merge, mut in_stage) = (Sample::default(), <[Sample; 5]>::default());
    let (mut bots_left_out, mut unreviewed, mut without_response) = (0, 0, 0);
    let (mut reviews_unknown, mut drafts_unknown, mut verdicts_unknown) = (0, 0, 0);
    let mut detail = match depth {
        Depth::Full => Some(detail::Collector::new(view).await?),
        Depth::Headline => None,
    };
    let take = |place, repo, fact: Fact<'_>| {
        let is_before = place == 0;
        let merge = match (fact, &mut detail) {
            (Fact::Merge(merge), _) => merge,
            (Fact::Opening(pull), Some(detail)) if pull.passes(bots) => {
                return detail.lives.add(repo, pull, clock);
            }
            _ => return,
        };
        let (times, uncertainty) = (merge.times.on(clock), merge.slack);
        if !merge.passes(bots) {
            bots_left_out += i64::from(merge.author_is_bot && !is_before);
            return;
        }
        if is_before {
            return before.add(times, uncertainty);
        }
        periods[edges.bucket_of(merge.at)].add(times, uncertainty);
        open_to_merge.add(times.open_to_merge, uncertainty);
        for (sample, seconds) in in_stage.iter_mut().zip(times.stages().into_iter().flatten()) {
            sample.add(seconds, uncertainty);
        }
        unreviewed += i64::from(merge.reviewed == Some(false));
        without_response += i64::from(merge.responded == Some(false));
        reviews_unknown += i64::from(times.review.is_none());
        drafts_unknown += i64::from(!merge.drafts_known);
        verdicts_unknown += i64::from(!merge.verdicts_known);
        if let Some(detail) = &mut detail {
            detail.add(repo, merge, times);
        }
    };
    let mut wanted = vec![(Kind::Merges, view.window_before()), (Kind::Merges, view.window())];
    wanted.extend((depth == Depth::Full).then(|| (Kind::Openings, view.window())));
    // Bots' too, since the report says how many it leaves out.
    view.reader
        .each_fact_by_place(&wanted, FactScope::Filtered(Focus::Authors, Bots::Include), take)
        .await?;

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
    let detail = match detail {
        Some(detail) => detail.finish(view).await?,
        None => Detail::default(),
    };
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
