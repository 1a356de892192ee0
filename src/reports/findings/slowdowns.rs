//! Groups whose pull requests take longer to merge than in the period before.

use super::{Found, Search, WHOLE};
use crate::analysis::log_rank::{LogRank, Wait};
use crate::analysis::stats::{CRITICAL_Z, fluke, percentile};
use crate::model::{Measure, PullState};
use crate::query::at;
use crate::reports::periods::Comparable;

const MOST_SLOWDOWNS: usize = 3;
/// Of each period.
const FEWEST_IN_A_GROUP: usize = 8;
/// The chance that any of the groups tried differs so much by luck, in either direction.
const FLUKE: f64 = 0.04;
/// Among many pull requests a trifle is certain too. The median must rise by this factor, and by ten minutes.
const LEAST_RISE: (f64, f64) = (1.25, 600.0);

struct Member {
    wait: Wait,
    is_closed: bool,
    places: std::ops::Range<usize>,
    /// A group that was already named has it.
    is_explained: bool,
}

struct Study {
    members: Vec<Member>,
    places: Vec<usize>,
}

/// The surest first. `stalled` are the places of groups that need no second finding.
pub(super) fn find(search: &mut Search<'_>, stalled: &[usize]) -> Vec<Found> {
    let (view, mut study) = (search.view, Study { members: Vec::new(), places: Vec::new() });
    let (comparable, is_for_each) = (Comparable::of(view), search.is_for_each);
    for (pull, wait) in comparable.waits(view, view.reader.merge_picking(), Measure::TimeToMerge) {
        let (start, own) = (study.places.len(), search.places_of(pull));
        study.places.extend(own);
        study.members.push(Member {
            wait,
            is_closed: pull.state == Some(PullState::Closed),
            places: start..study.places.len(),
            is_explained: stalled.iter().any(|place| own.contains(place)) && !is_for_each,
        });
    }
    let repos = std::cell::LazyCell::new(|| comparable.narrowing(view));
    let slowdown = |place, medians| Found::Slowdown {
        group: search.group(place),
        medians,
        repos: repos.clone(),
    };
    if is_for_each {
        let slower = study.slower(search).into_iter().filter(|(place, _)| !stalled.contains(place));
        return slower
            .filter_map(|(place, _)| Some(slowdown(place, study.risen_medians(place)?)))
            .collect();
    }
    let mut found = Vec::new();
    while let Some((place, medians)) =
        (found.len() < MOST_SLOWDOWNS).then(|| study.surest(search)).flatten()
    {
        found.push(slowdown(place, medians));
        for member in &mut study.members {
            member.is_explained |= study.places[member.places.clone()].contains(&place);
        }
    }
    found
}

impl Study {
    fn unexplained(&self) -> impl Iterator<Item = (Wait, &[usize])> {
        let members = self.members.iter().filter(|member| !member.is_explained);
        members.map(|member| (member.wait, &self.places[member.places.clone()]))
    }

    /// The groups that are slower beyond chance, the surest first.
    fn slower(&self, search: &Search<'_>) -> Vec<(usize, LogRank)> {
        let mut tests = Vec::<LogRank>::new();
        for (wait, places) in self.unexplained() {
            places.iter().for_each(|place| at(&mut tests, *place).add(wait));
        }
        let whole = tests.get(WHOLE).copied().unwrap_or_default();
        let mut tried = Vec::from_iter(tests.into_iter().enumerate().filter(|(place, test)| {
            test.fewest() >= FEWEST_IN_A_GROUP
                && search.may_name(*place, test.count() == whole.count())
        }));
        let count = tried.len();
        tried.retain(|(_, test)| fluke(test.z(), count) < FLUKE);
        tried.sort_by_cached_key(|(place, test)| {
            (u64::MAX - test.z().to_bits(), search.rank(*place))
        });
        tried
    }

    /// The group that best accounts for what is not yet explained, with its medians.
    fn surest(&self, search: &Search<'_>) -> Option<(usize, [f64; 2])> {
        let mut slower = self.slower(search);
        let rest_of = |place: usize| {
            let others = self.unexplained().filter(|(_, places)| !places.contains(&place));
            LogRank::from_iter(others.map(|(wait, _)| wait))
        };
        // The whole is surer than any part of it, though one part may have slowed far more than the rest.
        if let [(WHOLE, _), (place, test), ..] = slower[..]
            && rest_of(place).log_ratio() * 2.0 < test.log_ratio()
        {
            slower.swap(0, 1);
        }
        slower.into_iter().find_map(|(place, test)| {
            let rest = rest_of(place);
            let is_general = rest.z() > CRITICAL_Z && rest.log_ratio() * 2.0 > test.log_ratio();
            let mut places = [WHOLE].into_iter().filter(|_| is_general).chain([place]);
            places.find_map(|place| Some((place, self.risen_medians(place)?)))
        })
    }

    /// Those of the metric `wait_to_merge`, if they show the slowdown.
    fn risen_medians(&self, place: usize) -> Option<[f64; 2]> {
        let mut seconds = [Vec::new(), Vec::new()];
        for member in self.members.iter().filter(|member| !member.is_closed) {
            let is_in_group = self.places[member.places.clone()].contains(&place);
            seconds[usize::from(member.wait.is_now)]
                .extend(is_in_group.then_some(member.wait.seconds));
        }
        let [before, now] = seconds.map(|mut seconds| percentile(&mut seconds, 0.5));
        let (before, now) = before.zip(now)?;
        (now >= (before * LEAST_RISE.0).max(before + LEAST_RISE.1)).then_some([before, now])
    }
}
