//! Each part of the code: its volume, its waits, and who reviews it.

use std::cmp::Reverse;

use rustc_hash::FxHashMap;
use serde::Serialize;
use utoipa::ToSchema;

use super::summary::Durations;
use super::{Context, Summary, View};
use crate::model::dimensions::{AREA, CODE_OWNER, Dimension, PATH};
use crate::model::{ActorId, Measure, RepoId};
use crate::query::{Groups, Result};
use crate::snapshot::Entry;

/// With fewer pull requests, neither a lone reviewer nor an absent one means anything.
const FEWEST: usize = 5;
const MOST_FILES: usize = 15;

#[derive(Debug, Serialize, ToSchema)]
pub(crate) struct Areas {
    #[serde(flatten)]
    pub context: Context,
    /// The busiest first. A pull request counts in each area that it changes.
    pub areas: Vec<Area>,
    /// The `cursor` of the next page of `areas`, or `null` on the last.
    pub next: Option<String>,
    /// Where one area has four fifths of ten or more merges, files say more. These are its 15 busiest.
    pub files: Vec<Area>,
    /// Code owners who reviewed none of at least five pull requests that others opened on their files.
    pub absent_owners: Vec<AbsentOwner>,
    /// Merges whose files no source has listed.
    pub files_unknown: i64,
    /// The picked repositories whose CODEOWNERS sync's token may not read.
    pub hidden_in: Vec<String>,
}

#[derive(Debug, Serialize, ToSchema)]
pub(crate) struct Area {
    /// The repository, as `owner/name`.
    pub repo: String,
    /// The area's name, or the file's path.
    pub name: String,
    /// Pull requests that change it and were merged in the window.
    pub merged: i64,
    /// Their time to merge.
    pub time_to_merge: Summary,
    /// Their wait for a first review.
    pub first_review: Summary,
    /// The people who reviewed in it during the window, the busiest first.
    pub reviewers: Vec<AreaReviewer>,
    /// The fewest of them whose reviewed pull requests make half of all theirs.
    pub carry_half: Option<usize>,
    /// Who did two thirds or more of that reviewing, on at least five pull requests.
    /// Where individuals are hidden, it is "one person".
    pub rests_on: Option<String>,
    /// How many people reviewed in it, with any whose names are hidden.
    pub reviewer_count: usize,
    /// The pull requests in it that any person reviewed in the window, each once.
    pub pulls_reviewed: usize,
    /// The parameter that picks it.
    #[serde(skip)]
    pub dimension: &'static str,
}

#[derive(Debug, Serialize, ToSchema)]
pub(crate) struct AreaReviewer {
    /// Their present login.
    pub login: String,
    /// Pull requests in this area that they reviewed in the window.
    pub pulls_reviewed: usize,
}

#[derive(Debug, Serialize, ToSchema)]
pub(crate) struct AbsentOwner {
    /// The repository, as `owner/name`.
    pub repo: String,
    /// As CODEOWNERS names them.
    pub owner: String,
    /// Pull requests on their files that others opened in the window, and someone reviewed.
    pub pulls: usize,
}

#[derive(Default)]
struct Counted {
    time_to_merge: Durations,
    first_review: Durations,
    reviewers: FxHashMap<ActorId, usize>,
    reviewed: usize,
}

pub(crate) fn report(view: &View) -> Result<Areas> {
    let mut owners = Owners::new(view)?;
    let (areas, [files_known, files_unknown]) =
        by_value(view, &AREA, &mut |pull, reviewers| owners.add(pull, reviewers))?;
    let mut files = Vec::new();
    if files_known >= 10 && areas.first().is_some_and(|area| area.merged * 5 >= files_known * 4) {
        let in_area = |file: &Area| {
            file.repo == areas[0].repo
                && view.reader.rules.areas_of(&file.name).contains(&areas[0].name.as_str())
        };
        files.extend(
            by_value(view, &PATH, &mut |_, _| {})?.0.into_iter().filter(in_area).take(MOST_FILES),
        );
    }
    let picked = view.reader.repos.iter().map(|id| &view.reader.visible[id]);
    let hidden =
        picked.filter(|repo| repo.details.hides_contents.as_ref().is_some_and(|seen| seen.value));
    Ok(Areas {
        context: view.merge_context(),
        areas,
        files,
        next: None,
        files_unknown,
        hidden_in: hidden.map(|repo| view.reader.repo_name(repo.id).to_owned()).collect(),
        absent_owners: owners.absent(),
    })
}

/// The busiest first, with how many merges have known files, and how many have not. `visit` gets each
/// pull request that was opened in the window and reviewed, with its reviewers.
fn by_value<'a>(
    view: &'a View,
    dimension: &'static Dimension,
    visit: &mut dyn FnMut(Entry<'a>, &[ActorId]),
) -> Result<(Vec<Area>, [i64; 2])> {
    let (window, clock) = (view.window(), view.filter().clock);
    let (reader, mut areas, holds) = (&view.reader, view.reader.groups(dimension)?, window.holds());
    let (mut counted, mut merged) = (FxHashMap::<(RepoId, usize), Counted>::default(), 0);
    let mut reviewers = Vec::new();
    reader.pulls(reader.merge_picking(), window).for_each(|pull| {
        let reviews =
            pull.reviews().iter().filter(|review| holds(review.when.at) && !review.is_bot);
        reviewers.clear();
        reviewers.extend(
            reviews
                .filter(|review| review.when.is_first_since(window.start.timestamp()))
                .map(|review| review.actor),
        );
        let is_merged = pull.is_merged() && holds(pull.ended_at);
        merged += i64::from(is_merged);
        for area in if is_merged || !reviewers.is_empty() { areas.of(pull) } else { &[] } {
            let counted = counted.entry((pull.repo.id, *area)).or_default();
            counted.reviewed += usize::from(!reviewers.is_empty());
            if is_merged {
                counted.time_to_merge.add(pull.measure(Measure::TimeToMerge, clock), pull.slack);
                counted.first_review.add(pull.measure(Measure::FirstReview, clock), pull.slack);
            }
            reviewers
                .iter()
                .for_each(|reviewer| *counted.reviewers.entry(*reviewer).or_default() += 1);
        }
        if holds(pull.opened_at) && !reviewers.is_empty() {
            visit(pull, &reviewers);
        }
    });

    let unknown = counted.extract_if(|(_, area), _| areas.keys[*area].is_unknown);
    let files_unknown: i64 = unknown.map(|(_, counted)| counted.time_to_merge.count() as i64).sum();
    let actors = reader.accounts();
    let mut listed = Vec::from_iter(counted.into_iter().map(|((repo, area), counted)| {
        let named =
            |(person, pulls_reviewed)| AreaReviewer { login: actors.login(person), pulls_reviewed };
        let mut reviewers = Vec::from_iter(counted.reviewers.into_iter().map(named));
        reviewers.sort_by(|a, b| (b.pulls_reviewed, &a.login).cmp(&(a.pulls_reviewed, &b.login)));
        let all: usize = reviewers.iter().map(|reviewer| reviewer.pulls_reviewed).sum();
        let mut so_far = reviewers.iter().scan(0, |sum, it| {
            *sum += it.pulls_reviewed;
            Some(*sum)
        });
        let lone = reviewers.first().filter(|reviewer| {
            reviewer.pulls_reviewed >= FEWEST && reviewer.pulls_reviewed * 3 >= all * 2
        });
        Area {
            repo: view.reader.repo_name(repo).to_owned(),
            name: areas.keys[area].name.clone(),
            merged: counted.time_to_merge.count() as i64,
            time_to_merge: counted.time_to_merge.summary(),
            first_review: counted.first_review.summary(),
            carry_half: so_far.position(|sum| sum * 2 >= all).map(|place| place + 1),
            rests_on: lone.map(|lone| {
                if view.shows(&lone.login) { &lone.login } else { "one person" }.to_owned()
            }),
            reviewer_count: reviewers.len(),
            pulls_reviewed: counted.reviewed,
            dimension: dimension.name,
            reviewers: reviewers
                .into_iter()
                .filter(|reviewer| view.shows(&reviewer.login))
                .collect(),
        }
    }));
    listed.sort_by(|a, b| (b.merged, &a.repo, &a.name).cmp(&(a.merged, &b.repo, &b.name)));
    Ok((listed, [merged - files_unknown, files_unknown]))
}

/// Which code owners reviewed the pull requests on their files.
struct Owners<'a> {
    view: &'a View,
    groups: Groups<'a>,
    /// Each owner's people. An email address, and a team whose members are unknown, cannot be judged.
    people: Vec<Option<Vec<ActorId>>>,
    /// How many pull requests they could have reviewed, and whether they reviewed any.
    chances: FxHashMap<(RepoId, usize), (usize, bool)>,
}

impl<'a> Owners<'a> {
    fn new(view: &'a View) -> Result<Self> {
        Ok(Self {
            view,
            groups: view.reader.groups(&CODE_OWNER)?,
            people: Vec::new(),
            chances: FxHashMap::default(),
        })
    }

    fn people_of(&self, owner: &str) -> Option<Vec<ActorId>> {
        let (name, reader) = (owner.strip_prefix('@')?, &self.view.reader);
        match name.split_once('/') {
            Some((_, slug)) => {
                reader.teams().get(slug).filter(|members| !members.is_empty()).cloned()
            }
            None => Some(Vec::from_iter(reader.accounts().holder(name))),
        }
    }

    fn add(&mut self, pull: Entry<'a>, reviewers: &[ActorId]) {
        for owner in self.groups.of(pull).to_vec() {
            while let Some(new) = self.groups.keys.get(self.people.len()) {
                self.people.push(self.people_of(&new.name));
            }
            let Some(people) = &self.people[owner] else { continue };
            let (pulls, has_reviewed) = self.chances.entry((pull.repo.id, owner)).or_default();
            *pulls += usize::from(*people != [pull.owner_or_author]);
            *has_reviewed |= reviewers.iter().any(|reviewer| people.contains(reviewer));
        }
    }

    fn absent(self) -> Vec<AbsentOwner> {
        let absent = self
            .chances
            .into_iter()
            .filter(|(_, (pulls, has_reviewed))| *pulls >= FEWEST && !has_reviewed);
        let mut absent = Vec::from_iter(absent.map(|((repo, owner), (pulls, _))| AbsentOwner {
            repo: self.view.reader.repo_name(repo).to_owned(),
            owner: self.groups.keys[owner].name.clone(),
            pulls,
        }));
        absent.retain(|absent| !self.view.hides(&CODE_OWNER, &absent.owner));
        absent.sort_by_cached_key(|absent| {
            (Reverse(absent.pulls), absent.repo.clone(), absent.owner.clone())
        });
        absent
    }
}
