//! Who could review a pull request, by what each person has lately reviewed in its repository.
//!
//! A person's score adds their share of all recent reviews, of those on similar files and labels,
//! and of those on the same author. Each review counts for half as much after 45 days.

use std::collections::{BTreeMap, BTreeSet};

use chrono::TimeDelta;
use rustc_hash::FxHashMap;
use serde::Serialize;
use utoipa::ToSchema;

use super::View;
use crate::model::{ActorId, ItemKey, RepoId};
use crate::store::packs::Kind;
use crate::store::packs::facts::Fact;
use crate::store::read::{FactScope, Result, Window};

const MOST_SUGGESTIONS: usize = 3;
/// Reviews older than this say little about who could review now.
const RECENT: TimeDelta = TimeDelta::days(180);
const HALF_LIFE_DAYS: f64 = 45.0;
/// What each kind of share counts for, and how many reviews it needs to count for half of that.
const SIMILAR: (f64, f64) = (3.0, 0.5);
const SAME_AUTHOR: (f64, f64) = (1.0, 2.0);

#[derive(Debug, Serialize, ToSchema)]
pub struct Suggestion {
    pub login: String,
    pub reason: String,
}

/// A pull request that needs a reviewer.
pub(super) struct Need<'a> {
    pub key: ItemKey,
    pub owner: ActorId,
    pub labels: &'a [String],
    /// Who is no use to suggest.
    pub taken: Vec<ActorId>,
    /// The members of a team that was asked. They come before anyone else.
    pub preferred: Vec<ActorId>,
}

/// What two pull requests can have in common.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Topic<'a> {
    Label(&'a str),
    /// A file or a folder.
    Path(&'a str),
}

/// A pull request that people have lately reviewed.
struct Reviewed {
    owner: ActorId,
    /// Each reviewer, with the weight that their review has left.
    reviews: Vec<(ActorId, f64)>,
}

/// One person's weights and counts: of all reviews, of similar ones, and of those on the author.
#[derive(Default, Clone, Copy)]
struct Experience {
    weights: [f64; 3],
    pulls: usize,
    by_author: usize,
}

/// For each need, the best first. `pending` gives a person's present load.
pub(super) async fn suggest(
    view: &mut View,
    needs: &[Need<'_>],
    pending: impl Fn(ActorId) -> usize,
) -> Result<Vec<Vec<Suggestion>>> {
    let Some(known_until) = needs.iter().map(|need| view.known_until(need.key.0)).min() else {
        return Ok(Vec::new());
    };
    // Past `now`, which is the start of this minute.
    let lately = Window { start: known_until - RECENT, end: view.now() + RECENT };
    let reviewed = recent_reviews(view, needs, lately).await?;
    let labels =
        needs.iter().flat_map(|need| need.labels.iter().map(|it| (need.key.0, it.as_str())));
    let labels = Vec::from_iter(BTreeSet::from_iter(labels));
    let labelled = view.reader.labelled_since(&labels, lately.start).await?;
    let keys = reviewed.keys().copied().chain(needs.iter().map(|need| need.key));
    let files = view.reader.paths_of(&keys.collect()).await?;
    let paths_of = |key| {
        let paths = files.of(key).map(|it| &files.keys[it]).filter(|path| !path.is_unknown);
        BTreeSet::from_iter(paths.flat_map(|path| with_folders(&path.name)))
    };

    let mut by_topic: FxHashMap<(RepoId, Topic<'_>), Vec<i32>> = FxHashMap::default();
    by_topic.extend(
        needs.iter().flat_map(|need| {
            paths_of(need.key).into_iter().map(|it| ((need.key.0, it), Vec::new()))
        }),
    );
    for &(repo, number) in reviewed.keys() {
        for topic in paths_of((repo, number)) {
            by_topic.entry((repo, topic)).and_modify(|numbers| numbers.push(number));
        }
    }
    for (place, mut numbers) in labelled {
        let (repo, label) = labels[place];
        numbers.retain(|number| reviewed.contains_key(&(repo, *number)));
        by_topic.insert((repo, Topic::Label(label)), numbers);
    }
    let people = reviewed.values().flat_map(|it| &it.reviews).map(|review| review.0);
    let actors = view
        .reader
        .actors(BTreeSet::from_iter(people.chain(needs.iter().map(|it| it.owner))))
        .await?;
    let overloaded_at = f64::from(view.terms().targets.overloaded_at.get());
    let suggestions = |need: &Need<'_>| {
        let topics = need.labels.iter().map(|it| Topic::Label(it)).chain(paths_of(need.key));
        let topics =
            topics.filter_map(|topic| Some((topic, &**by_topic.get(&(need.key.0, topic))?)));
        let case = Case::new(need, &reviewed, topics.filter(|it| !it.1.is_empty()).collect());
        // Someone at the limit of their load needs half as much again.
        let relief = |person| 1.0 + pending(person) as f64 / overloaded_at / 2.0;
        let best = case.best(relief, |person| view.reader.is_away(person)).into_iter().map(
            |(person, parts)| Suggestion {
                login: actors.login(person),
                reason: match view.context.data.individuals_hidden {
                    true => "has reviewed here lately".to_owned(),
                    false => format!(
                        "{}; {} pending",
                        case.reason(person, parts, &actors.login(need.owner)),
                        pending(person)
                    ),
                },
            },
        );
        best.collect()
    };
    Ok(needs.iter().map(suggestions).collect())
}

async fn recent_reviews(
    view: &mut View,
    needs: &[Need<'_>],
    lately: Window,
) -> Result<BTreeMap<ItemKey, Reviewed>> {
    let ends = BTreeMap::from_iter(
        needs.iter().map(|it| (it.key.0, view.known_until(it.key.0).timestamp())),
    );
    let mut reviewed = BTreeMap::new();
    let add = |repo, fact: Fact<'_>| {
        if let Fact::Review(review) = fact
            && !review.is_bot
            && review.actor != ActorId::GHOST
            && review.when.is_first_ever()
            && let days = (ends[&repo] - review.when.at).max(0) as f64 / 86_400.0
            && days <= RECENT.num_days() as f64
        {
            let new = || Reviewed { owner: review.owner_or_author(), reviews: Vec::new() };
            let pull = reviewed.entry((repo, review.number)).or_insert_with(new);
            pull.reviews.push((review.actor, 0.5_f64.powf(days / HALF_LIFE_DAYS)));
        }
    };
    let repos = Vec::from_iter(ends.keys().copied());
    view.reader.each_fact(&[(Kind::Reviews, lately)], FactScope::AllIn(&repos), add).await?;
    Ok(reviewed)
}

fn with_folders(path: &str) -> impl Iterator<Item = Topic<'_>> {
    path.match_indices('/').map(|(end, _)| &path[..end]).chain([path]).map(Topic::Path)
}

/// The evidence for one need.
struct Case<'a> {
    need: &'a Need<'a>,
    reviewed: &'a BTreeMap<ItemKey, Reviewed>,
    /// Each with how rare it is, and the reviewed pull requests that have it.
    topics: Vec<(Topic<'a>, f64, &'a [i32])>,
    people: BTreeMap<ActorId, Experience>,
}

impl<'a> Case<'a> {
    fn new(
        need: &'a Need<'a>,
        reviewed: &'a BTreeMap<ItemKey, Reviewed>,
        topics: Vec<(Topic<'a>, &'a [i32])>,
    ) -> Self {
        let in_repo = reviewed.range((need.key.0, i32::MIN)..=(need.key.0, i32::MAX));
        let count = in_repo.clone().count() as f64;
        let rarity = |(topic, numbers): (_, &'a [i32])| {
            (topic, ((1.0 + count) / numbers.len() as f64).ln(), numbers)
        };
        let topics = Vec::from_iter(topics.into_iter().map(rarity));
        let whole: f64 = topics.iter().map(|topic| topic.1).sum();
        let mut similarity = FxHashMap::<i32, f64>::default();
        for (_, rarity, numbers) in &topics {
            numbers
                .iter()
                .for_each(|number| *similarity.entry(*number).or_default() += rarity / whole);
        }
        let mut people = BTreeMap::<_, Experience>::new();
        for ((_, number), pull) in in_repo.filter(|(key, _)| **key != need.key) {
            let (similar, same_author) =
                (similarity.get(number).copied().unwrap_or(0.0), pull.owner == need.owner);
            for (person, weight) in pull.reviews.iter().filter(|review| review.0 != need.owner) {
                let known = people.entry(*person).or_default();
                let parts = [1.0, similar, f64::from(u8::from(same_author))];
                known.weights.iter_mut().zip(parts).for_each(|(sum, part)| *sum += weight * part);
                known.pulls += 1;
                known.by_author += usize::from(same_author);
            }
        }
        Self { need, reviewed, topics, people }
    }

    /// Each with the three parts of their score.
    fn best(
        &self,
        relief: impl Fn(ActorId) -> f64,
        is_away: impl Fn(ActorId) -> bool,
    ) -> Vec<(ActorId, [f64; 3])> {
        let kinds = [(1.0, 0.0), SIMILAR, SAME_AUTHOR];
        let totals =
            [0, 1, 2].map(|kind| self.people.values().map(|it| it.weights[kind]).sum::<f64>());
        let free = self
            .people
            .iter()
            .filter(|(person, _)| !self.need.taken.contains(person) && !is_away(**person));
        let mut scored = Vec::from_iter(free.map(|(person, known)| {
            (
                *person,
                [0, 1, 2].map(|it| {
                    kinds[it].0 * known.weights[it] / (totals[it] + kinds[it].1) / relief(*person)
                }),
            )
        }));
        scored.sort_by(|a, b| b.1.iter().sum::<f64>().total_cmp(&a.1.iter().sum()));
        scored.sort_by_key(|(person, _)| !self.need.preferred.contains(person));
        scored.truncate(MOST_SUGGESTIONS);
        scored
    }

    fn reason(&self, person: ActorId, [_, similar, same_author]: [f64; 3], owner: &str) -> String {
        let (repo, known) = (self.need.key.0, self.people[&person]);
        let reviewed_it = |number: &&i32| {
            self.reviewed[&(repo, **number)].reviews.iter().any(|it| it.0 == person)
        };
        let counted = self.topics.iter().map(|(topic, rarity, numbers)| {
            let count = numbers.iter().filter(reviewed_it).count();
            (rarity * (count as f64).sqrt(), *topic, count)
        });
        // Of equals, a file comes before its folder.
        let telling = counted
            .max_by(|a, b| a.0.total_cmp(&b.0))
            .filter(|it| it.2 > 0 && similar >= same_author);
        match telling {
            Some((_, Topic::Path(path), count)) => format!("reviewed {count} that changed {path}"),
            Some((_, Topic::Label(label), count)) => format!("reviewed {count} labelled {label}"),
            None if known.by_author > 0 => format!("reviewed {} by {owner}", known.by_author),
            None => format!("reviewed {} here lately", known.pulls),
        }
    }
}
