//! What changed: the causes of a move in time to merge, with the figures that show each.

use super::periods::Comparable;
use super::{Context, View};
use crate::analysis::causes::{self, Cause, Kind, Merged};
use crate::analysis::stats::percentile;
use crate::model::dimensions::{Dimension, LABEL, REPO, SIZE, TEAM};
use crate::model::{Measure, Turn};
use crate::query::{Result, at};

pub(crate) struct Explanation {
    pub context: Context,
    /// Time to merge of all merges.
    pub overall: BeforeAndNow,
    pub reasons: Vec<Reason>,
    /// What narrows the filter to the repositories that have data for both periods.
    pub repos: Option<(&'static str, Vec<String>)>,
}

pub(crate) struct Reason {
    pub cause: Cause,
    pub group: Option<(&'static Dimension, String)>,
    /// The cause's wait, or else time to merge, of the merges that it is about.
    pub subject: BeforeAndNow,
    /// Time to merge of all other merges.
    pub rest: BeforeAndNow,
}

/// The period to compare with, and then the window.
pub(crate) type BeforeAndNow = [Spread; 2];

#[derive(Clone, Copy)]
pub(crate) struct Spread {
    pub count: i64,
    pub median: Option<f64>,
    pub mean: Option<f64>,
}

pub(crate) fn report(view: &View) -> Result<Explanation> {
    let (reader, clock) = (&view.reader, view.filter().clock);
    let (comparable, mut pulls, mut merges) = (Comparable::of(view), Vec::new(), Vec::new());
    for (period, window) in [view.window_before(), view.window()].into_iter().enumerate() {
        // With no earlier merge there is no change to explain.
        if period == 1 && merges.is_empty() {
            break;
        }
        for merge in reader
            .merged(reader.merge_picking(), window)
            .filter(|merge| comparable.has(merge.repo.id))
        {
            let measure = |measure| merge.measure(measure, clock);
            let Some(seconds) = measure(Measure::TimeToMerge) else { continue };
            let turns = || {
                Some([
                    measure(Measure::OnReviewers)?,
                    measure(Measure::OnAuthor)?,
                    measure(Measure::OnMerge)?,
                ])
            };
            pulls.push(merge);
            merges.push(Merged { period, seconds, turns: turns() });
        }
    }

    let (mut names, mut groups) = (Vec::new(), Vec::new());
    for dimension in [&REPO, &TEAM, &SIZE, &LABEL] {
        let (mut found, mut members) = (reader.groups(dimension)?, Vec::<Vec<usize>>::new());
        for (place, pull) in pulls.iter().enumerate() {
            found.of(*pull).iter().for_each(|group| at(&mut members, *group).push(place));
        }
        let mut known = Vec::from_iter(found.keys.into_iter().zip(members));
        known.retain(|(key, _)| !key.is_unknown && !view.hides(dimension, &key.name));
        known.sort_by(|a, b| a.0.name.cmp(&b.0.name));
        for (key, members) in known {
            names.push((dimension, key.name));
            groups.push(members);
        }
    }
    let everyone = Vec::from_iter(0..merges.len());
    let reason = |cause: Cause| {
        let (group, members) = match cause.kind {
            Kind::Wait => (None, everyone.clone()),
            Kind::Inside(group) | Kind::Mix(group) => (Some(group), groups[group].clone()),
            Kind::Outside(group) => (Some(group), causes::others(&merges, &groups[group])),
            Kind::Outliers { least, .. } => {
                (None, everyone.iter().copied().filter(|at| merges[*at].seconds >= least).collect())
            }
        };
        Reason {
            cause,
            group: group.map(|group| names[group].clone()),
            subject: durations(&merges, &members, cause.turn),
            rest: durations(&merges, &causes::others(&merges, &members), None),
        }
    };
    Ok(Explanation {
        context: view.merge_context(),
        overall: durations(&merges, &everyone, None),
        repos: comparable.narrowing(view),
        reasons: causes::causes(&merges, &groups).into_iter().map(reason).collect(),
    })
}

fn durations(merges: &[Merged], members: &[usize], turn: Option<Turn>) -> BeforeAndNow {
    let value =
        |merge: &Merged| turn.map_or(Some(merge.seconds), |turn| Some(merge.turns?[turn as usize]));
    causes::values(merges, members, value).map(|mut values| Spread {
        count: values.len() as i64,
        median: percentile(&mut values, 0.5),
        mean: (!values.is_empty())
            .then(|| values.iter().copied().map(f64::from).sum::<f64>() / values.len() as f64),
    })
}
