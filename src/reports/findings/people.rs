//! Whom a repository rests on, and whose reviewing has faded. Neither judges the person.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::Found;
use crate::model::dimensions::{Dimension, MERGER, REVIEWER, Values};
use crate::model::{ActorId, RepoId, Window};
use crate::query::Focus;
use crate::reports::{Bucket, View};

const FEWEST_TO_DEPEND: i64 = 10;
const SHORTEST_WINDOW_TO_FADE: i64 = 90;
const FEWEST_TO_FADE: i64 = 20;

/// The pull requests of one repository that were merged, or reviewed, and by whom.
#[derive(Default)]
struct Shares {
    pulls: i64,
    by_person: FxHashMap<ActorId, i64>,
}

/// Merges and reviews, by repository.
type Work = BTreeMap<RepoId, [Shares; 2]>;

impl Bucket {
    /// The days with which fading compares these.
    pub(crate) fn year_before(self) -> Self {
        Self::ending(self.previous().to, 365)
    }
}

pub(super) fn find(view: &View) -> Vec<Found> {
    // A share of what some people did says nothing about the repository.
    let names_people =
        |dimension: &Dimension| matches!(dimension.values, Values::People | Values::Teams);
    if view.reader.filter.criteria().any(|criterion| names_people(criterion.dimension)) {
        return Vec::new();
    }
    let (now, days) = (count(view, view.window()), view.filter().days());
    let mut found = dependence(view, &now);
    if days.days() >= SHORTEST_WINDOW_TO_FADE && !view.context.data.individuals_hidden {
        found.extend(fading(view, &count(view, days.year_before().window(view.filter().tz)), &now));
    }
    found
}

fn count(view: &View, window: Window) -> Work {
    let (reader, holds, start, mut work) =
        (&view.reader, window.holds(), window.seconds().start, Work::new());
    reader.pulls(reader.picking(Focus::Authors), window).for_each(|pull| {
        let [merges, reviews] = work.entry(pull.repo.id).or_default();
        if pull.is_merged() && holds(pull.ended_at) && pull.passes(reader.merge_bots()) {
            merges.pulls += 1;
            *merges.by_person.entry(pull.merger).or_default() += 1;
        }
        let mut is_reviewed = false;
        for review in pull.reviews() {
            if !review.is_bot && holds(review.when.at) && review.when.is_first_since(start) {
                *reviews.by_person.entry(review.actor).or_default() += 1;
                is_reviewed = true;
            }
        }
        reviews.pulls += i64::from(is_reviewed);
    });
    work
}

/// The largest repositories first. The ghost stands for many accounts, or for an unknown merger.
fn dependence(view: &View, work: &Work) -> Vec<Found> {
    let mut found = Vec::new();
    for (repo, shares) in work {
        for (role, Shares { pulls, by_person }) in [&MERGER, &REVIEWER].into_iter().zip(shares) {
            let many = by_person
                .iter()
                .filter(|(person, own)| **person != ActorId::GHOST && **own * 3 >= pulls * 2);
            let many =
                many.map(|(person, own)| (Reverse(*own), view.reader.accounts().login(*person)));
            if let Some((Reverse(own), login)) = many.min().filter(|_| *pulls >= FEWEST_TO_DEPEND) {
                let login = Some(login).filter(|_| !view.context.data.individuals_hidden);
                let repo = view.reader.repo_name(*repo);
                found.push((
                    (Reverse(own), repo),
                    Found::Dependence { role, login, repo: repo.to_owned(), own, all: *pulls },
                ));
            }
        }
    }
    found.sort_by_key(|(rank, _)| *rank);
    found.into_iter().map(|(_, found)| found).collect()
}

/// Those who did most come first.
fn fading(view: &View, before: &Work, now: &Work) -> Vec<Found> {
    let mut faded = Vec::new();
    for (repo, [_, now]) in now.iter().filter(|(_, [_, now])| now.pulls >= FEWEST_TO_FADE) {
        let Some([_, before]) = before.get(repo) else { continue };
        let [all_before, all_now] =
            [before, now].map(|shares| shares.by_person.values().sum::<i64>());
        for (person, then) in
            before.by_person.iter().filter(|(person, _)| **person != ActorId::GHOST)
        {
            let own = now.by_person.get(person).copied().unwrap_or(0);
            // With fewer, one review would be a tenth of them all.
            if before.pulls >= FEWEST_TO_FADE
                && then * 10 >= all_before
                && own * all_before * 3 < then * all_now
            {
                faded.push((
                    Reverse(*then),
                    view.reader.repo_name(*repo),
                    view.reader.accounts().login(*person),
                    own,
                ));
            }
        }
    }
    faded.sort();
    let found = |(Reverse(then), repo, login, own): (_, &str, _, _)| Found::Fading {
        login,
        repo: repo.to_owned(),
        pulls: [then, own],
    };
    faded.into_iter().map(found).collect()
}
