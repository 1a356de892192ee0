//! Which shipment has each merged pull request, and which shipments failed.

use std::collections::BTreeMap;
use std::sync::OnceLock;

use chrono::TimeDelta;
use rustc_hash::{FxHashMap, FxHashSet};
use wildmatch::WildMatch;

use super::shipping::Track;
use super::{Entry, RepoFacts};
use crate::analysis::ancestry::Reach;
use crate::analysis::origins::Mark;
use crate::model::dimensions::{Stored, Value};
use crate::model::{Doubt, Remedy, Second, Shipment, ShipmentKind};
use crate::settings::LabelPatterns;

/// A later fix says nothing of a shipment.
const FIXED_WITHIN: TimeDelta = TimeDelta::days(14);
/// A merge by rebase makes all its commits within this many seconds.
const ONE_REBASE: i64 = 2;

/// In the order in which one outranks another, where a pull request can ship in several ways.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Fate {
    /// With the shipment at this place in its course.
    Shipped(usize),
    Unshipped,
    Unknown(Doubt),
}

#[derive(Debug, Clone, Copy)]
pub(crate) struct Failure {
    pub remedy: Remedy,
    /// The place of the shipment that put it right.
    pub fixed_by: Option<usize>,
}

#[derive(Default)]
pub(super) struct Shipped {
    /// One for each track.
    outcomes: Vec<Outcome>,
    /// Promotions, and backports of stored pull requests. Their work is counted elsewhere.
    repeats: FxHashSet<i32>,
    /// Those that have a hotfix's label or branch.
    hotfixes: Vec<i32>,
    /// The keys of the commits that landed pull requests, and the marks of their own commits.
    of_pulls: OnceLock<(FxHashSet<u64>, FxHashSet<i64>)>,
}

struct Outcome {
    /// How many of the track's shipments there have been.
    count: usize,
    /// Of the service's merged pull requests.
    fates: FxHashMap<i32, Fate>,
    failures: BTreeMap<usize, Failure>,
    fixes: BTreeMap<usize, Remedy>,
}

/// The releases of one service or its deployments, with what came of them.
#[derive(Clone, Copy)]
pub(crate) struct Course<'a> {
    pub repo: &'a RepoFacts,
    track: &'a Track,
    outcome: &'a Outcome,
}

impl<'a> Course<'a> {
    /// In order of time.
    pub(crate) fn shipments(self) -> &'a [Shipment] {
        &self.track.shipments[..self.outcome.count]
    }

    /// It is empty for the repository's own.
    pub(crate) fn service(self) -> &'a str {
        &self.track.shipments[0].service
    }

    pub(crate) fn kind(self) -> ShipmentKind {
        self.track.shipments[0].kind
    }

    /// Whether the service's figures go by this course.
    pub(crate) fn counts(self) -> bool {
        self.track.shipments[0].counts
    }

    /// `None` for a pull request that is not merged, or is not the service's.
    pub(crate) fn fate(self, number: i32) -> Option<Fate> {
        self.outcome.fates.get(&number).copied()
    }

    pub(crate) fn failure(self, place: usize) -> Option<Failure> {
        self.outcome.failures.get(&place).copied()
    }

    /// How the shipment at this place put an earlier one right.
    pub(crate) fn fix(self, place: usize) -> Option<Remedy> {
        self.outcome.fixes.get(&place).copied()
    }

    /// The deployment that rolled this one back, and the one that brought its work back.
    pub(crate) fn rollback(self, place: usize) -> Option<(&'a Shipment, Option<&'a Shipment>)> {
        if self.kind() != ShipmentKind::Deployment {
            return None;
        }
        let (graph, all) = (&self.repo.shipping.graph, self.shipments());
        let (undone, again) = self.track.matching.undoing(graph, place, all.len())?;
        Some((&all[undone], again.map(|again| &all[again])))
    }

    /// Each pull request that a shipment's page lists, with that shipment's place. A backport stands
    /// for its original only where that shipped elsewhere first.
    pub(crate) fn changes(self) -> impl Iterator<Item = (usize, Entry<'a>)> {
        let is_double = move |number| {
            let mut originals = self.repo.history().originals_of(number);
            originals.any(|original| self.fate(original) == self.fate(number))
        };
        self.repo.entries().filter_map(move |pull| match self.fate(pull.number)? {
            Fate::Shipped(place) if !pull.is_promotion() && !is_double(pull.number) => {
                Some((place, pull))
            }
            _ => None,
        })
    }

    pub(crate) fn has_failure_signal(self) -> bool {
        !self.outcome.failures.is_empty() || !self.outcome.fixes.is_empty()
    }

    /// How many commits a shipment brought that belong to no stored pull request. `None` for the
    /// first, and for a service that goes by paths, since commits have none here.
    pub(crate) fn direct_commits(self, place: usize) -> Option<usize> {
        if place == 0 || self.track.paths.is_some() {
            return None;
        }
        let (landings, marks) = self.repo.shipped().of_pulls.get_or_init(|| {
            let merged = || self.repo.entries().filter(|pull| pull.is_merged());
            let marks = merged().flat_map(|pull| pull.marks()).copied();
            (merged().flat_map(|pull| pull.landed_by).collect(), marks.collect())
        });
        let mut landed_at = None::<Second>;
        let is_direct = |(key, at): &(u64, Second)| {
            if landings.contains(key) {
                landed_at = Some(*at);
            }
            landed_at.is_none_or(|landed| (landed.get() - at.get()).abs() > ONE_REBASE)
                && !marks.contains(&Mark::of_key(*key))
        };
        Some(
            self.track
                .matching
                .main_line(&self.repo.shipping.graph, place)
                .filter(is_direct)
                .count(),
        )
    }
}

impl RepoFacts {
    fn shipped(&self) -> &Shipped {
        self.shipped.get_or_init(|| Shipped::of(self))
    }

    /// Those that have had a shipment, by service.
    pub(crate) fn courses(&self) -> impl Iterator<Item = Course<'_>> {
        let all = self.shipping.tracks.iter().zip(&self.shipped().outcomes);
        let begun = all.filter(|(_, outcome)| outcome.count > 0);
        begun.map(|(track, outcome)| Course { repo: self, track, outcome })
    }
}

impl<'a> Entry<'a> {
    /// The earliest shipment that has it, of those that figures count, with its place in its course.
    pub(crate) fn shipment(self) -> Option<(&'a Shipment, usize)> {
        self.first_course().map(|(course, place)| (&course.shipments()[place], place))
    }

    /// The course of that shipment, and its place there.
    pub(crate) fn first_course(self) -> Option<(Course<'a>, usize)> {
        let shipped = |course: Course<'a>| match course.fate(self.number)? {
            Fate::Shipped(place) => Some((course, place)),
            _ => None,
        };
        let counted = self.repo.courses().filter(|course| course.counts());
        counted.filter_map(shipped).min_by_key(|(course, place)| course.shipments()[*place].at)
    }

    pub(crate) fn is_hotfix(self) -> bool {
        self.repo.shipped().hotfixes.contains(&self.number)
    }

    /// Whether it only carries work that is counted with another pull request.
    pub(crate) fn is_repeat(self) -> bool {
        self.repo.shipped().repeats.contains(&self.number)
    }

    pub(crate) fn is_promotion(self) -> bool {
        self.texts(Stored::Kind).eq(["promotion"])
    }
}

impl Shipped {
    fn of(repo: &RepoFacts) -> Self {
        if repo.shipping.tracks.is_empty() {
            return Self::default();
        }
        let mut merged = Vec::from_iter(repo.entries().filter(|pull| pull.is_merged()));
        merged.sort_by_key(|pull| (pull.ended_at, pull.number));
        let is_merged = |number| repo.entry(number).is_some_and(|pull| pull.is_merged());
        let mut links = repo.history().links.clone();
        links.retain(|link| is_merged(link.number) && is_merged(link.original));
        let backports = links.iter().filter(|link| !link.is_revert);
        let backports = Vec::from_iter(backports.map(|link| (link.original, link.number)));
        let (carried, hotfixes) = (carriers(repo, &merged), hotfixes(repo, &merged));
        let reverts = links.iter().filter(|link| link.is_revert);
        let reverts = Vec::from_iter(reverts.map(|link| (link.original, link.number)));

        let outcome = |track: &Track| {
            let has_come = |one: &Shipment| repo.as_of.is_none_or(|as_of| one.at <= as_of);
            let count = track.shipments.partition_point(has_come);
            let own = merged.iter().map(|pull| (pull.number, own_fate(*pull, track, count)));
            let mut fates = FxHashMap::from_iter(own);
            // Each pull request's carriers come before it, and a backport may itself be carried.
            for (pairs, is_backport) in [(&carried, false), (&backports, true), (&carried, false)] {
                for (number, other) in pairs.iter().rev() {
                    let other = fates[other];
                    if !is_backport || matches!(other, Fate::Shipped(_)) {
                        fates.entry(*number).and_modify(|fate| *fate = other.min(*fate));
                    }
                }
            }
            for (pull, paths) in merged.iter().zip(track.paths.iter().cycle()) {
                if pull.stored(Stored::Path).eq([Value::Unknown]) {
                    fates.insert(pull.number, Fate::Unknown(Doubt::NoFiles));
                } else if !pull.texts(Stored::Path).any(|path| paths.fit(path)) {
                    fates.remove(&pull.number);
                }
            }
            let (failures, fixes) = Default::default();
            let mut outcome = Outcome { count, fates, failures, fixes };
            outcome.find_failures(track, &reverts, &hotfixes);
            outcome
        };
        let promotions = merged.iter().filter(|pull| pull.is_promotion()).map(|pull| pull.number);
        Self {
            outcomes: repo.shipping.tracks.iter().map(outcome).collect(),
            repeats: promotions.chain(backports.iter().map(|(_, backport)| *backport)).collect(),
            hotfixes,
            of_pulls: OnceLock::new(),
        }
    }
}

fn own_fate(pull: Entry<'_>, track: &Track, count: usize) -> Fate {
    let reach = |key| track.matching.reach(&pull.repo.shipping.graph, key, count);
    match pull.landed_by.into_iter().find_map(reach) {
        Some(Reach::Shipped(place)) => Fate::Shipped(place),
        Some(Reach::Unshipped) => Fate::Unshipped,
        Some(Reach::Uncertain) => Fate::Unknown(Doubt::Incomplete),
        None if pull.landed_by == [0; 2] => Fate::Unknown(Doubt::NoCommit),
        None => Fate::Unknown(Doubt::NotInGraph),
    }
}

/// Each pull request with those that later took its base branch further, in order of merge. A squash
/// of such a parent or promotion cuts the ancestry.
fn carriers(repo: &RepoFacts, merged: &[Entry<'_>]) -> Vec<(i32, i32)> {
    let mut promotions = BTreeMap::<_, BTreeMap<_, Vec<_>>>::new();
    for pull in merged.iter().filter(|pull| pull.is_promotion()) {
        let [head, base] = [Stored::Head, Stored::Base].map(|end| pull.texts(end).next());
        promotions.entry(head).or_default().entry(base).or_default().push(*pull);
    }
    let mut pairs = Vec::new();
    for pull in merged {
        let base = pull.texts(Stored::Base).next();
        let is_later = |other: &Entry<'_>| other.is_merged() && other.ended_at >= pull.ended_at;
        let parent = pull.parents().last().and_then(|parent| repo.entry(parent.number?));
        let parent =
            parent.filter(|parent| is_later(parent) && parent.texts(Stored::Head).next() == base);
        let onward = promotions.get(&base).into_iter().flat_map(BTreeMap::values);
        let onward = onward.filter_map(|all| all.get(all.partition_point(|pull| !is_later(pull))));
        pairs.extend(parent.iter().chain(onward).map(|other| (pull.number, other.number)));
    }
    pairs
}

fn hotfixes(repo: &RepoFacts, merged: &[Entry<'_>]) -> Vec<i32> {
    let marks = &repo.shipping.scheme.hotfixes;
    let labels = LabelPatterns::new(&marks.labels);
    let branches = Vec::from_iter(marks.branches.iter().map(|pattern| WildMatch::new(pattern)));
    let mut verdicts = FxHashMap::default();
    let is_hotfix = |pull: &&Entry<'_>| {
        let mut fits =
            |label| *verdicts.entry(String::from(label)).or_insert_with(|| labels.fit(label));
        pull.texts(Stored::Label).any(&mut fits)
            || pull
                .texts(Stored::Head)
                .any(|head| branches.iter().any(|branch| branch.matches(head)))
    };
    merged.iter().filter(is_hotfix).map(|pull| pull.number).collect()
}

impl Outcome {
    /// `reverts` has each original with its revert.
    fn find_failures(&mut self, track: &Track, reverts: &[(i32, i32)], hotfixes: &[i32]) {
        let (shipments, steps) = (&track.shipments[..self.count], &track.matching.steps);
        let is_deployed = track.shipments[0].kind == ShipmentKind::Deployment;
        let place = |number| match self.fates.get(number)? {
            Fate::Shipped(place) => Some(*place),
            _ => None,
        };
        // Each is a fix, how it fixed, and the shipment that needed it.
        let mut signals = Vec::new();
        for (fix, step) in steps[..self.count].iter().enumerate().filter(|_| is_deployed) {
            let undone = step.undoes_from.unwrap_or(fix)..fix;
            // A retry is the same shipment again, unless nothing else was undone.
            let new = Vec::from_iter(undone.clone().filter(|undone| steps[*undone].is_new));
            let blamed = if new.is_empty() { Vec::from_iter(undone.last()) } else { new };
            signals.extend(blamed.into_iter().map(|failed| (fix, Remedy::Rollback, failed)));
        }
        let reverted =
            reverts.iter().filter_map(|(original, revert)| place(revert).zip(place(original)));
        signals.extend(reverted.map(|(fix, failed)| (fix, Remedy::Revert, failed)));
        for fix in hotfixes.iter().filter_map(place) {
            // Releases may run on several branches at once.
            let before = if is_deployed { fix.checked_sub(1) } else { steps[fix].follows };
            signals.extend(before.map(|failed| (fix, Remedy::Hotfix, failed)));
        }
        signals.retain(|(fix, _, failed)| {
            failed < fix && shipments[*fix].at - shipments[*failed].at <= FIXED_WITHIN
        });
        signals.sort();
        for (fix, remedy, failed) in signals {
            self.fixes.entry(fix).or_insert(remedy);
            self.failures.entry(failed).or_insert(Failure { remedy, fixed_by: Some(fix) });
        }
        for failed in (0..self.count).filter(|place| shipments[*place].is_failed) {
            let fixed_by = Some(failed + 1).filter(|next| *next < self.count);
            self.failures.entry(failed).or_insert(Failure { remedy: Remedy::Reported, fixed_by });
        }
    }
}
