//! Checks and the merge queue: what happens between an approval and the merge.

use std::cmp::Reverse;
use std::collections::HashMap;

use serde::Serialize;
use utoipa::ToSchema;

use super::compare::{Figure, Figures, MetricInfo, Tally};
use super::summary::Sample;
use super::window::Edges;
use super::{Bucket, Context, Summary, View};
use crate::model::dimensions::OPENED_BY;
use crate::model::{Checked, Conclusion, ItemKey, Push, RepoId, Window, metrics};
use crate::query::Result;
use crate::snapshot::Snapshots;

#[derive(Debug, Serialize, ToSchema)]
pub(crate) struct Checks {
    #[serde(flatten)]
    pub context: Context,
    pub metrics: Vec<MetricInfo>,
    /// Of the pull requests that were merged in the window.
    #[schema(value_type = BTreeMap<String, Figure>)]
    pub figures: Figures,
    pub after_approval: ApprovedTime,
    /// Commits whose first check began in the window.
    pub pushes: i64,
    /// Of those that went green, in calendar seconds.
    pub time_to_green: Summary,
    pub series: Vec<GreenPeriod>,
    /// The required ones first, each from the slowest.
    pub checks: Vec<CheckRow>,
    /// Pushes on which every check counted as required, because nothing says which are.
    pub requirements_unknown: i64,
    /// Of the pull requests that were in the merge queue during the window.
    pub queue_entries: i64,
    pub ejections: i64,
    /// The picked repositories whose checks sync's token may not read.
    pub hidden_in: Vec<String>,
}

/// Total seconds in the stage Approved, of the merges whose checks have times. The three add up to it.
#[derive(Debug, Default, Serialize, ToSchema)]
pub(crate) struct ApprovedTime {
    pub merged: i64,
    pub on_checks: i64,
    pub in_merge_queue: i64,
    pub on_merger: i64,
}

#[derive(Debug, Serialize, ToSchema)]
pub(crate) struct GreenPeriod {
    #[serde(flatten)]
    pub days: Bucket,
    pub time_to_green: Summary,
}

#[derive(Debug, Default, Serialize, ToSchema)]
pub(crate) struct CheckRow {
    pub repo: String,
    pub name: String,
    /// `null` where nothing says.
    pub required: Option<bool>,
    /// Commits on which it ran, on which it ended as failed, and on which it failed and then passed.
    pub commits: i64,
    pub failed: i64,
    pub flaky: i64,
    /// Of the attempts that passed.
    pub duration: Summary,
}

/// A snapshot holds only each pull request's summary, so single checks are read as they are counted.
pub(crate) async fn report(view: &View, snapshots: &Snapshots) -> Result<Checks> {
    let metrics = Vec::from_iter(metrics::ALL.iter().filter(|metric| metric.needs_checks));
    let tally = Tally::read(view, &OPENED_BY, &metrics)?;
    let (window, clock) = (view.window(), view.filter().clock);
    let edges = Edges::of(&tally.periods, view.filter().tz);
    let picked = view.reader.repos.iter().map(|id| &view.reader.visible[id]);
    let hidden =
        picked.filter(|repo| repo.details.hides_checks.as_ref().is_some_and(|it| it.value));
    let mut report = Checks {
        context: view.context_with(view.reader.merge_bots()),
        metrics: metrics.iter().map(MetricInfo::of).collect(),
        figures: tally.figures(tally.overall()),
        after_approval: ApprovedTime::default(),
        pushes: 0,
        time_to_green: Summary::default(),
        series: Vec::new(),
        checks: Vec::new(),
        requirements_unknown: 0,
        queue_entries: 0,
        ejections: 0,
        hidden_in: hidden.map(|repo| view.reader.repo_name(repo.id).to_owned()).collect(),
    };
    let (mut to_green, mut by_period) =
        (Sample::default(), vec![Sample::default(); edges.buckets()]);
    let mut checks: HashMap<(RepoId, String), (CheckRow, Sample)> = HashMap::new();
    let (seconds, holds, mut checked) = (window.seconds(), window.holds(), Vec::new());
    for pull in view.reader.pulls(view.reader.merge_picking(), Window::ALL_TIME) {
        let Some(Checked { summary, during: Some((first, last)), .. }) = pull.checks.as_deref()
        else {
            continue;
        };
        if last.get() < seconds.start || first.get() >= seconds.end {
            continue;
        }
        checked.push(pull);
        report.queue_entries += i64::from(summary.queue_entries);
        report.ejections += i64::from(summary.ejections);
        if let (true, Some(checks), Some(queue), Some(merger)) = (
            pull.is_merged() && holds(pull.ended_at),
            summary.on_checks,
            summary.in_queue,
            summary.on_merger,
        ) {
            let time = &mut report.after_approval;
            time.merged += 1;
            time.on_checks += checks.on(clock);
            time.in_merge_queue += queue.on(clock);
            time.on_merger += merger.on(clock);
        }
    }
    let mut add = |(repo, _): ItemKey, pushes: &[Push]| {
        for push in pushes {
            let Some(at) = push.started_at.filter(|at| edges.span().contains(at)) else { continue };
            report.pushes += 1;
            report.requirements_unknown +=
                i64::from(push.checks.iter().all(|check| check.required.is_none()));
            to_green.add(push.time_to_green, 0);
            by_period[edges.bucket_of(at)].add(push.time_to_green, 0);
            for check in &push.checks {
                let (row, durations) = checks.entry((repo, check.name.clone())).or_default();
                row.required = row.required.max(check.required);
                row.commits += 1;
                row.failed += i64::from(check.conclusion == Conclusion::Failed);
                row.flaky += i64::from(check.flaky);
                durations.add(check.seconds, 0);
            }
        }
    };
    snapshots.now().await?.each_pushes(&checked, &mut add).await?;
    report.time_to_green = to_green.summary();
    let period =
        |(days, sample): (Bucket, Sample)| GreenPeriod { days, time_to_green: sample.summary() };
    report.series = tally.periods.into_iter().zip(by_period).map(period).collect();
    report.checks =
        Vec::from_iter(checks.into_iter().map(|((repo, name), (row, durations))| CheckRow {
            repo: view.reader.repo_name(repo).to_owned(),
            name,
            duration: durations.summary(),
            ..row
        }));
    report.checks.sort_by_cached_key(|row| {
        let median = Reverse(row.duration.p50.map(|seconds| seconds as i64));
        (row.required == Some(false), median, row.repo.clone(), row.name.clone())
    });
    Ok(report)
}
