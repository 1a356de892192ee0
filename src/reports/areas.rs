//! Each part of the code: its volume, its waits, and who reviews it.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use rustc_hash::{FxHashMap, FxHashSet};
use serde::Serialize;
use utoipa::ToSchema;

use super::summary::Sample;
use super::{Context, Summary, View};
use crate::dimensions::{AREA, CODE_OWNER};
use crate::model::{ActorId, Bots, ItemKey, RepoId};
use crate::store::packs::Kind;
use crate::store::packs::facts::Fact;
use crate::store::read::{FactScope, Focus, Result};

/// With fewer pull requests, neither a lone reviewer nor an absent one means anything.
const FEWEST: usize = 5;

#[derive(Debug, Serialize, ToSchema)]
pub(crate) struct Areas {
    #[serde(flatten)]
    pub context: Context,
    /// The busiest first. A pull request counts in each area that it changes.
    pub areas: Vec<Area>,
    /// Code owners who reviewed none of at least five pull requests that others opened on their files.
    pub absent_owners: Vec<AbsentOwner>,
    /// Merges whose files no source has listed.
    pub files_unknown: i64,
    /// The picked repositories whose CODEOWNERS sync's token may not read.
    pub hidden_in: Vec<String>,
}

#[derive(Debug, Serialize, ToSchema)]
pub(crate) struct Area {
    pub repo: String,
    pub name: String,
    pub merged: i64,
    pub time_to_merge: Summary,
    pub first_review: Summary,
    /// The people who reviewed in it during the window, the busiest first.
    pub reviewers: Vec<AreaReviewer>,
    /// The fewest of them whose reviewed pull requests make half of all theirs.
    pub carry_half: Option<usize>,
    /// Who did two thirds or more of that reviewing, on at least five pull requests.
    /// Where individuals are hidden, it is "one person".
    pub rests_on: Option<String>,
    /// How many people reviewed in it, and the sum of their `pulls_reviewed`.
    #[serde(skip)]
    pub totals: (usize, usize),
}

#[derive(Debug, Serialize, ToSchema)]
pub(crate) struct AreaReviewer {
    pub login: String,
    pub pulls_reviewed: usize,
}

#[derive(Debug, Serialize, ToSchema)]
pub(crate) struct AbsentOwner {
    pub repo: String,
    /// As CODEOWNERS names them.
    pub owner: String,
    /// Opened in the window by others, and reviewed by someone.
    pub pulls: usize,
}

#[derive(Default)]
struct Counted {
    time_to_merge: Sample,
    first_review: Sample,
    reviewers: FxHashMap<ActorId, usize>,
}

pub(crate) async fn report(view: &mut View) -> Result<Areas> {
    let (window, clock, bots) = (view.window(), view.filter().clock, view.reader.merge_bots());
    let areas = view.reader.groups(&AREA, window).await?;
    let mut counted: FxHashMap<(RepoId, usize), Counted> = FxHashMap::default();
    let (mut opened, mut reviews) = (Vec::new(), Vec::new());
    let count = |repo, fact: Fact<'_>| {
        let key = (repo, fact.number());
        match fact {
            Fact::Opening(pull) if pull.passes(bots) => opened.push((key, pull.owner_or_author())),
            Fact::Merge(merge) if merge.passes(bots) => areas.of(key).for_each(|area| {
                let (counted, times) =
                    (counted.entry((repo, area)).or_default(), merge.times.on(clock));
                counted.time_to_merge.add(times.time_to_merge(), merge.slack);
                counted.first_review.add(times.first_review, merge.slack);
            }),
            Fact::Review(review)
                if review.passes(bots)
                    && !review.is_bot
                    && review.when.is_first_since(window.start.timestamp()) =>
            {
                reviews.push((key, review.actor));
                for area in areas.of(key) {
                    *counted
                        .entry((repo, area))
                        .or_default()
                        .reviewers
                        .entry(review.actor)
                        .or_default() += 1;
                }
            }
            _ => {}
        }
    };
    let kinds = [Kind::Openings, Kind::Merges, Kind::Reviews].map(|kind| (kind, window));
    view.reader
        .each_fact(&kinds, FactScope::Filtered(Focus::Authors, Bots::Include), count)
        .await?;
    reviews.sort_unstable();

    let unknown = counted.extract_if(|(_, area), _| areas.keys[*area].is_unknown);
    let files_unknown = unknown.map(|(_, it)| it.time_to_merge.count() as i64).sum();
    let people = FxHashSet::from_iter(counted.values().flat_map(|it| it.reviewers.keys().copied()));
    let actors = view.reader.actors(people).await?;
    let mut listed = Vec::from_iter(counted.into_iter().map(|((repo, area), counted)| {
        let named =
            |(person, pulls_reviewed)| AreaReviewer { login: actors.login(person), pulls_reviewed };
        let mut reviewers = Vec::from_iter(counted.reviewers.into_iter().map(named));
        reviewers.sort_by(|a, b| (b.pulls_reviewed, &a.login).cmp(&(a.pulls_reviewed, &b.login)));
        let all: usize = reviewers.iter().map(|it| it.pulls_reviewed).sum();
        let mut so_far = reviewers.iter().scan(0, |sum, it| {
            *sum += it.pulls_reviewed;
            Some(*sum)
        });
        let lone = reviewers
            .first()
            .filter(|it| it.pulls_reviewed >= FEWEST && it.pulls_reviewed * 3 >= all * 2);
        Area {
            repo: view.reader.repo_name(repo).to_owned(),
            name: areas.keys[area].name.clone(),
            merged: counted.time_to_merge.count() as i64,
            time_to_merge: counted.time_to_merge.summary(),
            first_review: counted.first_review.summary(),
            carry_half: so_far.position(|sum| sum * 2 >= all).map(|place| place + 1),
            rests_on: lone
                .map(|it| if view.shows(&it.login) { &it.login } else { "one person" }.to_owned()),
            totals: (reviewers.len(), all),
            reviewers: reviewers.into_iter().filter(|it| view.shows(&it.login)).collect(),
        }
    }));
    listed.sort_by(|a, b| (b.merged, &a.repo, &a.name).cmp(&(a.merged, &b.repo, &b.name)));
    let picked = view.reader.repos.iter().map(|id| &view.reader.visible[id]);
    let hidden =
        picked.filter(|repo| repo.details.hides_contents.as_ref().is_some_and(|it| it.value));
    Ok(Areas {
        context: view.context_with(bots),
        areas: listed,
        files_unknown,
        hidden_in: hidden.map(|repo| repo.name.clone()).collect(),
        absent_owners: absent_owners(view, &opened, &reviews).await?,
    })
}

/// An email address, and a team whose members are unknown, cannot be judged. `reviews` is sorted.
async fn absent_owners(
    view: &mut View,
    opened: &[(ItemKey, ActorId)],
    reviews: &[(ItemKey, ActorId)],
) -> Result<Vec<AbsentOwner>> {
    let owners = view.reader.groups(&CODE_OWNER, view.window()).await?;
    let names = Vec::from_iter(owners.keys.iter().map(|key| key.name.strip_prefix('@')));
    let logins = Vec::from_iter(
        names.iter().flatten().filter(|it| !it.contains('/')).map(|it| it.to_string()),
    );
    let accounts = view.reader.accounts_by_login(&logins).await?;
    let people_of = |name: &Option<&str>| match name.map(|name| name.split_once('/').ok_or(name))? {
        Ok((_, slug)) => Some(BTreeSet::from_iter(view.reader.teams().get(slug)?.iter().copied()))
            .filter(|it| !it.is_empty()),
        Err(login) => Some(BTreeSet::from_iter(accounts.get(login).copied())),
    };
    let people = Vec::from_iter(names.iter().map(people_of));
    // How many pull requests they could have reviewed, and whether they reviewed any.
    let mut chances = FxHashMap::<(RepoId, usize), (usize, bool)>::default();
    for (key, author) in opened {
        let from = &reviews[reviews.partition_point(|it| it.0 < *key)..];
        let reviewers = &from[..from.iter().take_while(|it| it.0 == *key).count()];
        if reviewers.is_empty() {
            continue;
        }
        for (owner, people) in
            owners.of(*key).filter_map(|owner| Some((owner, people[owner].as_ref()?)))
        {
            let (pulls, has_reviewed) = chances.entry((key.0, owner)).or_default();
            *pulls += usize::from(people.len() != 1 || !people.contains(author));
            *has_reviewed |= reviewers.iter().any(|(_, reviewer)| people.contains(reviewer));
        }
    }
    let absent =
        chances.into_iter().filter(|(_, (pulls, has_reviewed))| *pulls >= FEWEST && !has_reviewed);
    let mut absent = Vec::from_iter(absent.map(|((repo, owner), (pulls, _))| AbsentOwner {
        repo: view.reader.repo_name(repo).to_owned(),
        owner: owners.keys[owner].name.clone(),
        pulls,
    }));
    let hidden = view.hidden_groups(&CODE_OWNER, &owners).await?;
    absent.retain(|absent| !hidden.contains(&absent.owner));
    absent.sort_by_cached_key(|it| (Reverse(it.pulls), it.repo.clone(), it.owner.clone()));
    Ok(absent)
}
