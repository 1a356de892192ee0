//! Who could review a pull request, by what each person has lately reviewed in its repository.
//!
//! A person's score adds their share of all recent reviews, of those on similar files,
//! and of those on the same author. Each review counts for half as much after 180 days.

use std::collections::{BTreeMap, BTreeSet};

use chrono::TimeDelta;
use rustc_hash::FxHashMap;
use serde::Serialize;
use utoipa::ToSchema;

use super::View;
use crate::model::dimensions::Stored;
use crate::model::{ActorId, ItemKey, RepoId, Window};
use crate::snapshot::Entry;

const MOST_SUGGESTIONS: usize = 3;
/// Reviews older than this say little about who could review now.
const RECENT: TimeDelta = TimeDelta::days(180);
const HALF_LIFE_DAYS: f64 = 180.0;
/// What each kind of share counts for, and how many reviews it needs to count for half of that.
const SIMILAR: (f64, f64) = (2.0, 0.5);
const SAME_AUTHOR: (f64, f64) = (0.5, 2.0);

#[derive(Debug, Serialize, ToSchema)]
pub(crate) struct Suggestion {
    /// Their present login.
    pub login: String,
    /// Why they are suggested, in words.
    pub reason: String,
}

/// A pull request that needs a reviewer.
pub(super) struct Need<'a> {
    pub pull: Entry<'a>,
    /// Who is no use to suggest.
    pub taken: Vec<ActorId>,
    /// The members of a team that was asked. They come before anyone else.
    pub preferred: Vec<ActorId>,
}

/// What two pull requests can have in common: a file or a folder. A label often tells only a status.
type Topic<'a> = &'a str;

/// A pull request that people have lately reviewed.
struct Reviewed<'a> {
    pull: Entry<'a>,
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
pub(super) fn suggest<'a>(
    view: &'a View,
    needs: &[Need<'a>],
    pending: impl Fn(ActorId) -> usize,
) -> Vec<Vec<Suggestion>> {
    let reviewed = recent_reviews(view, needs);
    let mut by_topic = FxHashMap::<(RepoId, Topic<'_>), Vec<i32>>::default();
    for Need { pull, .. } in needs {
        by_topic.extend(topics_of(*pull).map(|topic| ((pull.repo.id, topic), Vec::new())));
    }
    for Reviewed { pull, .. } in reviewed.values() {
        for topic in topics_of(*pull) {
            by_topic.entry((pull.repo.id, topic)).and_modify(|numbers| numbers.push(pull.number));
        }
    }
    let actors = view.reader.accounts();
    let overloaded_at = f64::from(view.terms().targets.overloaded_at.get());
    let mut times_first = FxHashMap::<ActorId, f64>::default();
    let suggestions = |need: &Need<'a>| {
        let topics =
            topics_of(need.pull).map(|topic| (topic, &*by_topic[&(need.pull.repo.id, topic)]));
        let case =
            Case::new(need, &reviewed, topics.filter(|(_, numbers)| !numbers.is_empty()).collect());
        // Someone at the limit of their load needs half as much again.
        let load = |person| 1.0 + pending(person) as f64 / overloaded_at / 2.0;
        // Whoever follows a page's advice should not pile its work on one person.
        let relief = |person| load(person) * (1.0 + times_first.get(&person).unwrap_or(&0.0));
        let best = case.best(relief, |person| view.reader.is_away(person));
        best.first().inspect(|(person, _)| *times_first.entry(*person).or_default() += 1.0);
        let best = best.into_iter().map(|(person, parts)| Suggestion {
            login: actors.login(person),
            reason: match view.context.data.individuals_hidden {
                true => "has reviewed here lately".to_owned(),
                false => format!(
                    "{}; {} pending",
                    case.reason(person, parts, &actors.login(need.pull.owner_or_author)),
                    pending(person)
                ),
            },
        });
        best.collect()
    };
    needs.iter().map(suggestions).collect()
}

fn recent_reviews<'a>(view: &'a View, needs: &[Need<'_>]) -> BTreeMap<ItemKey, Reviewed<'a>> {
    let (mut reviewed, repos) =
        (BTreeMap::new(), BTreeSet::from_iter(needs.iter().map(|need| need.pull.repo.id)));
    for repo in repos.into_iter().filter_map(|id| view.reader.repo(id)) {
        let end = view.known_until(repo.id);
        // Past `now`, which is the start of this minute.
        let lately = Window { start: end - RECENT, end: view.now() + RECENT };
        let holds = lately.holds();
        for pull in repo.pulls_around(lately.seconds()) {
            let firsts = pull
                .reviews()
                .iter()
                .filter(|review| review.when.is_first_ever() && holds(review.when.at));
            for review in firsts.filter(|review| {
                !review.is_bot && !review.is_passer_by && review.actor != ActorId::GHOST
            }) {
                let days = (end.timestamp() - review.when.at.get()).max(0) as f64 / 86_400.0;
                let known = reviewed
                    .entry(pull.key())
                    .or_insert_with(|| Reviewed { pull, reviews: Vec::new() });
                known.reviews.push((review.actor, 0.5_f64.powf(days / HALF_LIFE_DAYS)));
            }
        }
    }
    reviewed
}

/// Its files and their folders, each once.
fn topics_of(pull: Entry<'_>) -> impl Iterator<Item = Topic<'_>> {
    let mut paths = Vec::from_iter(pull.texts(Stored::Path).flat_map(with_folders));
    paths.sort_unstable();
    paths.dedup();
    paths.into_iter()
}

fn with_folders(path: &str) -> impl Iterator<Item = Topic<'_>> {
    path.match_indices('/').map(|(end, _)| &path[..end]).chain([path])
}

/// The evidence for one need.
struct Case<'a> {
    need: &'a Need<'a>,
    reviewed: &'a BTreeMap<ItemKey, Reviewed<'a>>,
    /// Each with how rare it is, and the reviewed pull requests that have it.
    topics: Vec<(Topic<'a>, f64, &'a [i32])>,
    people: BTreeMap<ActorId, Experience>,
}

impl<'a> Case<'a> {
    fn new(
        need: &'a Need<'a>,
        reviewed: &'a BTreeMap<ItemKey, Reviewed<'a>>,
        topics: Vec<(Topic<'a>, &'a [i32])>,
    ) -> Self {
        let in_repo = reviewed.range((need.pull.repo.id, i32::MIN)..=(need.pull.repo.id, i32::MAX));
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
        for ((_, number), pull) in in_repo.filter(|(key, _)| **key != need.pull.key()) {
            let (similar, same_author) = (
                similarity.get(number).copied().unwrap_or(0.0),
                pull.pull.owner_or_author == need.pull.owner_or_author,
            );
            for (person, weight) in
                pull.reviews.iter().filter(|review| review.0 != need.pull.owner_or_author)
            {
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
        let totals = [0, 1, 2]
            .map(|kind| self.people.values().map(|person| person.weights[kind]).sum::<f64>());
        let free = self
            .people
            .iter()
            .filter(|(person, _)| !self.need.taken.contains(person) && !is_away(**person));
        let mut scored = Vec::from_iter(free.map(|(person, known)| {
            (
                *person,
                [0, 1, 2].map(|kind| {
                    kinds[kind].0 * known.weights[kind]
                        / (totals[kind] + kinds[kind].1)
                        / relief(*person)
                }),
            )
        }));
        scored.sort_by(|a, b| b.1.iter().sum::<f64>().total_cmp(&a.1.iter().sum()));
        scored.sort_by_key(|(person, _)| !self.need.preferred.contains(person));
        scored.truncate(MOST_SUGGESTIONS);
        scored
    }

    fn reason(&self, person: ActorId, [_, similar, same_author]: [f64; 3], owner: &str) -> String {
        let (repo, known) = (self.need.pull.repo.id, self.people[&person]);
        let reviewed_it = |number: &&i32| {
            self.reviewed[&(repo, **number)].reviews.iter().any(|review| review.0 == person)
        };
        let counted = self.topics.iter().map(|(topic, rarity, numbers)| {
            let count = numbers.iter().filter(reviewed_it).count();
            (rarity * (count as f64).sqrt(), *topic, count)
        });
        // Of equals, a file comes before its folder.
        let telling = counted
            .max_by(|a, b| a.0.total_cmp(&b.0))
            .filter(|best| best.2 > 0 && similar >= same_author);
        match telling {
            Some((_, path, count)) => format!("reviewed {count} that changed {path}"),
            None if known.by_author > 0 => format!("reviewed {} by {owner}", known.by_author),
            None => format!("reviewed {} here lately", known.pulls),
        }
    }
}
