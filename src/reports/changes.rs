//! What changed: the causes of a move in time to merge, with the figures that show each.

use super::{Context, View};
use crate::analysis::causes::{self, Cause, Kind, Merged};
use crate::analysis::stats::percentile;
use crate::dimensions::{Dimension, LABEL, REPO, SIZE, TEAM};
use crate::model::Turn;
use crate::store::packs::Kind as PackKind;
use crate::store::packs::facts::Fact;
use crate::store::read::{FactScope, Focus, Result};

pub(crate) struct Findings {
    pub context: Context,
    /// Time to merge of all merges.
    pub overall: BeforeAndNow,
    pub findings: Vec<Finding>,
}

pub(crate) struct Finding {
    pub cause: Cause,
    pub group: Option<(&'static Dimension, String)>,
    /// The cause's wait, or else time to merge, of the merges that it is about.
    pub subject: BeforeAndNow,
    /// Time to merge of all other merges.
    pub rest: BeforeAndNow,
}

/// The period to compare with, and then the window.
pub(crate) type BeforeAndNow = [Durations; 2];

#[derive(Clone, Copy)]
pub(crate) struct Durations {
    pub count: i64,
    pub median: Option<f64>,
    pub mean: Option<f64>,
}

pub(crate) async fn report(view: &mut View) -> Result<Findings> {
    let (bots, clock) = (view.reader.merge_bots(), view.filter().clock);
    let windows = [view.window_before(), view.window()];
    let (mut keys, mut merges) = (Vec::new(), Vec::new());
    let take = |period, repo, fact: Fact<'_>| {
        if let Fact::Merge(merge) = fact
            && merge.passes(bots)
        {
            let times = merge.times.on(clock);
            let turns = times.review.as_ref().zip(times.on_merge());
            let turns =
                turns.map(|(review, on_merge)| [review.on_reviewers, review.on_author, on_merge]);
            keys.push((repo, merge.number));
            merges.push(Merged { period, seconds: times.time_to_merge(), turns });
        }
    };
    let fact_scope = FactScope::Filtered(Focus::Authors, crate::model::Bots::Include);
    // All time has no earlier period, and needs no second reading to tell.
    if view.reader.nth_latest_merge(1, windows[0]).await?.is_some() {
        view.reader
            .each_fact_by_place(&windows.map(|it| (PackKind::Merges, it)), fact_scope, take)
            .await?;
    }

    let (mut names, mut groups) = (Vec::new(), Vec::new());
    for dimension in [&REPO, &TEAM, &SIZE, &LABEL].into_iter().filter(|_| !merges.is_empty()) {
        let found = view.reader.groups(dimension, windows[0].with(windows[1])).await?;
        let mut members = vec![Vec::new(); found.keys.len()];
        keys.iter()
            .enumerate()
            .for_each(|(at, key)| found.of(*key).for_each(|it| members[it].push(at)));
        let hidden = view.hidden_groups(dimension, &found).await?;
        let known = found.keys.into_iter().zip(members).filter(|(key, _)| !key.is_unknown);
        for (key, members) in known.filter(|(key, _)| !hidden.contains(&key.name)) {
            names.push((dimension, key.name));
            groups.push(members);
        }
    }
    let everyone = Vec::from_iter(0..merges.len());
    let finding = |cause: Cause| {
        let (group, members) = match cause.kind {
            Kind::Wait => (None, everyone.clone()),
            Kind::Inside(group) | Kind::Mix(group) => (Some(group), groups[group].clone()),
            Kind::Outside(group) => (Some(group), causes::others(&merges, &groups[group])),
            Kind::Outliers { least, .. } => {
                (None, everyone.iter().copied().filter(|at| merges[*at].seconds >= least).collect())
            }
        };
        Finding {
            cause,
            group: group.map(|group| names[group].clone()),
            subject: durations(&merges, &members, cause.turn),
            rest: durations(&merges, &causes::others(&merges, &members), None),
        }
    };
    Ok(Findings {
        context: view.context_with(bots),
        overall: durations(&merges, &everyone, None),
        findings: causes::causes(&merges, &groups).into_iter().map(finding).collect(),
    })
}

fn durations(merges: &[Merged], members: &[usize], turn: Option<Turn>) -> BeforeAndNow {
    let value =
        |merge: &Merged| turn.map_or(Some(merge.seconds), |it| Some(merge.turns?[it as usize]));
    causes::values(merges, members, value).map(|mut values| Durations {
        count: values.len() as i64,
        median: percentile(&mut values, 0.5),
        mean: (!values.is_empty())
            .then(|| values.iter().copied().map(f64::from).sum::<f64>() / values.len() as f64),
    })
}
