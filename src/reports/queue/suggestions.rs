//! Who could review a pull request: those who lately reviewed its author, or its labels.

use std::cmp::Reverse;

use chrono::TimeDelta;
use rustc_hash::FxHashMap;

use crate::model::{ActorId, RepoId};
use crate::reports::View;
use crate::store::packs::Kind;
use crate::store::packs::facts::Fact;
use crate::store::read::{Among, Result, Window};

/// Reviews older than this say little about who could review now.
const RECENT: TimeDelta = TimeDelta::days(180);

/// A pull request that needs a reviewer.
pub(super) struct Need<'a> {
    pub repo: RepoId,
    pub author: ActorId,
    pub labels: &'a [String],
}

/// Having reviewed the author counts for more than having reviewed the label.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Subject {
    Author(ActorId),
    Label(String),
}

/// How many pull requests on one subject a person has reviewed.
pub(super) struct Experience<'a> {
    pub person: ActorId,
    pub subject: &'a Subject,
    pub pulls: i64,
}

pub(super) struct Experiences {
    subjects: Vec<(RepoId, Subject)>,
    /// For each of `subjects`, by person.
    pulls: Vec<FxHashMap<ActorId, i64>>,
}

impl Experiences {
    pub async fn read(view: &mut View, needs: &[Need<'_>]) -> Result<Self> {
        let mut subjects = Vec::from_iter(needs.iter().flat_map(Need::subjects));
        subjects.sort();
        subjects.dedup();
        let mut pulls = vec![FxHashMap::default(); subjects.len()];
        let Some(known_until) = needs.iter().map(|need| view.known_until(need.repo)).min() else {
            return Ok(Self { subjects, pulls });
        };
        // Past `now`, which is the start of this minute.
        let lately = Window { start: known_until - RECENT, end: view.now() + RECENT };
        let (mut by_author, mut labels) = (FxHashMap::default(), Vec::new());
        for (place, (repo, subject)) in subjects.iter().enumerate() {
            match subject {
                Subject::Author(author) => _ = by_author.insert((*repo, *author), place),
                Subject::Label(label) => labels.push((*repo, label.as_str(), place)),
            }
        }
        let mut by_pull: FxHashMap<_, Vec<usize>> = FxHashMap::default();
        let wanted = Vec::from_iter(labels.iter().map(|(repo, label, _)| (*repo, *label)));
        for (index, numbers) in view.reader.labelled_since(&wanted, lately.start).await? {
            let (repo, _, place) = labels[index];
            numbers
                .into_iter()
                .for_each(|number| by_pull.entry((repo, number)).or_default().push(place));
        }
        let mut repos = Vec::from_iter(subjects.iter().map(|(repo, _)| *repo));
        repos.dedup();
        let count = |repo, fact: Fact<'_>| match fact {
            Fact::Review(review) if !review.is_bot && review.when.is_first_ever() => {
                let labelled = by_pull.get(&(repo, review.number)).into_iter().flatten();
                for place in labelled.chain(by_author.get(&(repo, review.owner_or_author()))) {
                    *pulls[*place].entry(review.actor).or_default() += 1;
                }
            }
            _ => {}
        };
        view.reader.each_fact(&[(Kind::Reviews, lately)], Among::AllIn(&repos), count).await?;
        Ok(Self { subjects, pulls })
    }

    /// Up to `most` of those who are free, each with their best reason, the best first.
    pub fn best(
        &self,
        need: &Need<'_>,
        is_free: impl Fn(ActorId) -> bool,
        most: usize,
    ) -> Vec<Experience<'_>> {
        let places =
            need.subjects().filter_map(|subject| self.subjects.binary_search(&subject).ok());
        let mut all = Vec::new();
        for place in places {
            let subject = &self.subjects[place].1;
            let people = self.pulls[place].iter().filter(|(person, _)| is_free(**person));
            all.extend(people.map(|(&person, &pulls)| Experience { person, subject, pulls }));
        }
        all.sort_unstable_by_key(|one| {
            (matches!(one.subject, Subject::Label(_)), Reverse(one.pulls), one.person, one.subject)
        });
        let mut best: Vec<Experience<'_>> = Vec::new();
        for one in all {
            if best.len() < most && best.iter().all(|other| other.person != one.person) {
                best.push(one);
            }
        }
        best
    }
}

impl Need<'_> {
    fn subjects(&self) -> impl Iterator<Item = (RepoId, Subject)> {
        let labels = self.labels.iter().cloned().map(Subject::Label);
        labels.chain([Subject::Author(self.author)]).map(|subject| (self.repo, subject))
    }
}
