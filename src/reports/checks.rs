//! Checks and the merge queue: what happens between an approval and the merge.

use std::cmp::Reverse;
use std::collections::HashMap;

use serde::Serialize;
use utoipa::ToSchema;

use super::compare::{Figure, Figures, MetricInfo, Tally};
use super::outsized::Total;
use super::summary::Durations;
use super::window::Edges;
use super::{Bucket, Context, Outsized, Summary, View};
use crate::model::dimensions::OPENED_BY;
use crate::model::metrics::{AfterApproval, Judge};
use crate::model::{Checked, Conclusion, ItemKey, Push, RepoId, Window, metrics};
use crate::query::Result;
use crate::snapshot::Snapshots;

#[derive(Debug, Serialize, ToSchema)]
pub(crate) struct Checks {
    #[serde(flatten)]
    pub context: Context,
    /// What each metric in the figures means.
    pub metrics: Vec<MetricInfo>,
    /// Each metric, for the pull requests that were merged in the window.
    #[schema(value_type = BTreeMap<String, Figure>)]
    pub figures: Figures,
    /// What their time between approval and merge went to.
    pub after_approval: ApprovedTime,
    /// Commits whose first check began in the window.
    pub pushes: i64,
    /// The time to green of those commits that went green, in calendar time.
    pub time_to_green: Summary,
    /// The same in each period.
    pub series: Vec<GreenPeriod>,
    /// Each check. The required ones come first, each from the slowest.
    pub checks: Vec<CheckRow>,
    /// The `cursor` of the next page of `checks`, or `null` on the last.
    pub next: Option<String>,
    /// Pushes on which every check counted as required, because nothing says which are.
    pub requirements_unknown: i64,
    /// Entries into the merge queue, of the pull requests that were in it during the window.
    pub queue_entries: i64,
    /// How many of those entries ended in an ejection.
    pub ejections: i64,
    /// The picked repositories whose checks sync's token may not read.
    pub hidden_in: Vec<String>,
}

/// Total seconds in the stage Approved, of the merges whose checks have times. The four add up to it.
#[derive(Debug, Default, Serialize, ToSchema)]
pub(crate) struct ApprovedTime {
    /// How many merges the totals cover.
    pub merged: i64,
    /// Seconds in which checks were not green.
    pub on_checks: i64,
    /// Seconds in the merge queue.
    pub in_merge_queue: i64,
    /// Seconds in which the pull request below in its stack was open.
    pub on_parent: i64,
    /// Seconds in which only someone to merge was lacking.
    pub on_merger: i64,
    /// The few pull requests that make up much of the longest of these waits, where there are such.
    pub outsized: Option<Outsized>,
}

#[derive(Debug, Serialize, ToSchema)]
pub(crate) struct GreenPeriod {
    #[serde(flatten)]
    pub days: Bucket,
    /// The time to green of the commits whose first check began in the period.
    pub time_to_green: Summary,
}

#[derive(Debug, Default, Serialize, ToSchema)]
pub(crate) struct CheckRow {
    /// The repository, as `owner/name`.
    pub repo: String,
    /// The name of the job or the status.
    pub name: String,
    /// Its workflow or app; `null` where the source does not say.
    pub workflow: Option<String>,
    /// Whether a merge needs it; `null` where nothing says.
    pub required: Option<bool>,
    /// Commits on which it ran.
    pub commits: i64,
    /// Commits on which it ended as failed.
    pub failed: i64,
    /// Commits on which it failed, and then passed in the same run of its workflow.
    pub flaky: i64,
    /// How long the attempts that passed took.
    pub duration: Summary,
    /// The pull request on which it last failed or was flaky, or else on which it last ran.
    pub example: i32,
}

/// The repository, the name and the workflow.
type CheckKey = (RepoId, String, Option<String>);
/// Whether a check went wrong, when it ran, and on which pull request. The greatest is the most telling.
type Example = (bool, i64, i32);

/// A snapshot holds only each pull request's summary, so single checks are read as they are counted.
pub(crate) async fn report(view: &View, snapshots: &Snapshots) -> Result<Checks> {
    let metrics = Vec::from_iter(metrics::ALL.iter().filter(|metric| metric.needs_checks));
    let tally = Tally::read(view, &OPENED_BY, &metrics)?;
    let (window, mut waits) = (view.window(), <[Total; 4]>::default());
    let edges = Edges::of(&tally.periods, view.filter().tz);
    let picked = view.reader.repos.iter().map(|id| &view.reader.visible[id]);
    let hidden =
        picked.filter(|repo| repo.details.hides_checks.as_ref().is_some_and(|seen| seen.value));
    let mut report = Checks {
        context: view.merge_context(),
        metrics: metrics.iter().map(MetricInfo::of).collect(),
        figures: tally.figures(tally.overall()),
        after_approval: ApprovedTime::default(),
        pushes: 0,
        time_to_green: Summary::default(),
        series: Vec::new(),
        checks: Vec::new(),
        next: None,
        requirements_unknown: 0,
        queue_entries: 0,
        ejections: 0,
        hidden_in: hidden.map(|repo| view.reader.repo_name(repo.id).to_owned()).collect(),
    };
    let (mut to_green, mut by_period) =
        (Durations::default(), vec![Durations::default(); edges.buckets()]);
    let mut checks = HashMap::<CheckKey, (CheckRow, Durations, Example)>::new();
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
        let AfterApproval { on_checks, in_merge_queue, on_parent, on_merger } =
            view.reader.judge(pull).after_approval();
        let own = [on_checks, in_merge_queue, on_parent, on_merger];
        if pull.is_merged() && holds(pull.ended_at) && own.iter().all(Option::is_some) {
            report.after_approval.merged += 1;
            waits
                .iter_mut()
                .zip(own.into_iter().flatten())
                .for_each(|(total, seconds)| total.add(seconds, pull.key()));
        }
    }
    let [on_checks, in_merge_queue, on_parent, on_merger] =
        waits.each_ref().map(|total| total.seconds);
    let outsized =
        waits.iter().max_by_key(|total| total.seconds).and_then(|total| total.outsized(view));
    report.after_approval = ApprovedTime {
        on_checks,
        in_merge_queue,
        on_parent,
        on_merger,
        outsized,
        ..report.after_approval
    };
    let mut add = |(repo, number): ItemKey, pushes: &[Push]| {
        for push in pushes {
            let Some(at) = push.started_at.filter(|at| edges.span().contains(at)) else { continue };
            report.pushes += 1;
            report.requirements_unknown +=
                i64::from(push.checks.iter().all(|check| check.required.is_none()));
            to_green.add(push.time_to_green, 0);
            by_period[edges.bucket_of(at)].add(push.time_to_green, 0);
            for check in &push.checks {
                let (row, durations, example) =
                    checks.entry((repo, check.name.clone(), check.workflow.clone())).or_default();
                row.required = row.required.max(check.required);
                row.commits += 1;
                row.failed += i64::from(check.conclusion == Conclusion::Failed);
                row.flaky += i64::from(check.flaky);
                durations.add(check.seconds, 0);
                let went_wrong = check.flaky || check.conclusion == Conclusion::Failed;
                *example = (*example).max((went_wrong, at, number));
            }
        }
    };
    snapshots.now().await?.each_pushes(&checked, &mut add).await?;
    report.time_to_green = to_green.summary();
    let period =
        |(days, sample): (Bucket, Durations)| GreenPeriod { days, time_to_green: sample.summary() };
    report.series = tally.periods.into_iter().zip(by_period).map(period).collect();
    report.checks = Vec::from_iter(checks.into_iter().map(
        |((repo, name, workflow), (row, durations, example))| CheckRow {
            repo: view.reader.repo_name(repo).to_owned(),
            name,
            workflow,
            duration: durations.summary(),
            example: example.2,
            ..row
        },
    ));
    report.checks.sort_by_cached_key(|row| {
        let median = Reverse(row.duration.p50.map(|seconds| seconds as i64));
        (
            row.required == Some(false),
            median,
            row.repo.clone(),
            row.name.clone(),
            row.workflow.clone(),
        )
    });
    Ok(report)
}
