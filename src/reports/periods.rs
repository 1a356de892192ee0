//! What the window can be compared with the period before on: the repositories that have data for
//! both, and the waits that began in each.

use std::cmp::Reverse;

use rustc_hash::FxHashMap;

use super::View;
use crate::analysis::log_rank::Wait;
use crate::model::metrics::time_so_far;
use crate::model::{Measure, RepoId};
use crate::query::Picking;
use crate::snapshot::Entry;

/// The repositories that can be compared, each with the window's part of the time that its data
/// covers in both periods.
pub(super) struct Comparable(FxHashMap<RepoId, f64>);

impl Comparable {
    /// A repository needs at least half as much of each period as the one that has most. Else a change
    /// in which repositories there are would look like a change in how they work.
    pub(super) fn of(view: &View) -> Self {
        let covered = Vec::from_iter(view.reader.picked().filter_map(|repo| {
            let (start, end) =
                (repo.history().first_opening?.time(), view.reader.data_end(repo.id));
            let periods = [view.window_before(), view.window()];
            Some((
                repo.id,
                periods.map(|period| (period.end.min(end) - period.start.max(start)).num_seconds()),
            ))
        }));
        let most =
            [0, 1].map(|period| covered.iter().map(|(_, own)| own[period]).fold(1, i64::max));
        let enough =
            covered.into_iter().filter(|(_, own)| own[0] * 2 >= most[0] && own[1] * 2 >= most[1]);
        Self(
            enough
                .map(|(repo, [before, now])| (repo, now as f64 / (before + now) as f64))
                .collect(),
        )
    }

    pub(super) fn share_of_time(&self, repo: RepoId) -> Option<f64> {
        self.0.get(&repo).copied()
    }

    pub(super) fn has(&self, repo: RepoId) -> bool {
        self.0.contains_key(&repo)
    }

    /// The parameter and the names that narrow the filter to these repositories, if it has others.
    pub(super) fn narrowing(&self, view: &View) -> Option<(&'static str, Vec<String>)> {
        let both = view.window().with(view.window_before());
        let is_active = |repo: &RepoId| {
            let mut pulls = view
                .reader
                .repo(*repo)
                .into_iter()
                .flat_map(|repo| repo.pulls_around(both.seconds()));
            pulls.any(|pull| both.overlaps()(&pull))
        };
        let (kept, mut others): (Vec<_>, Vec<_>) =
            view.reader.repos.iter().partition(|repo| self.has(**repo));
        others.retain(is_active);
        let (parameter, repos) =
            if others.len() < kept.len() { ("not_repo", others) } else { ("repo", kept) };
        let names =
            Vec::from_iter(repos.iter().map(|repo| view.reader.repo_name(*repo).to_owned()));
        (!names.is_empty()).then_some((parameter, names))
    }

    /// This wait of each pull request that became ready for review in either period, the longest first.
    pub(super) fn waits<'a>(
        &self,
        view: &'a View,
        picking: Picking,
        measure: Measure,
    ) -> Vec<(Entry<'a>, Wait)> {
        let (reader, clock, mut waits) = (&view.reader, view.filter().clock, Vec::new());
        let periods = [(false, view.window_before()), (true, view.window())];
        for (is_now, period) in periods.into_iter().filter(|_| !self.0.is_empty()) {
            let holds = period.holds();
            reader.pulls(picking, period).for_each(|pull| {
                if !pull.became_ready().is_some_and(holds) || !self.has(pull.repo.id) {
                    return;
                }
                let never_ended = match measure {
                    Measure::FirstResponse => pull.responded == Some(false),
                    Measure::FirstReview => pull.reviewed == Some(false),
                    _ => true,
                };
                let so_far = || {
                    pull.time_ready(clock)
                        .or_else(|| time_so_far(&pull, &reader.judge(pull), clock))
                };
                let ended = pull.measure(measure, clock);
                if let Some(seconds) = ended.or_else(|| never_ended.then(so_far)?) {
                    waits.push((pull, Wait { seconds, is_now, has_ended: ended.is_some() }));
                }
            });
        }
        waits.sort_unstable_by_key(|(_, wait)| Reverse(wait.seconds));
        waits
    }
}
