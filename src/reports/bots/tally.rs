//! Counts what bots and people did.

use rustc_hash::{FxHashMap, FxHashSet};

use super::Counts;
use super::suspects::Suspects;
use crate::model::{ActorId, Clock, ItemKey, PullState, RepoId};
use crate::reports::summary::Sample;
use crate::reports::window::Edges;
use crate::reports::{Depth, View};
use crate::store::packs::Kind;
use crate::store::packs::facts::{Fact, Merge, Review};
use crate::store::read::{FactScope, Focus, Result};

/// What one bot, or all of one role, did and cost in the window.
#[derive(Default)]
pub(super) struct Tally {
    pub counts: Counts,
    /// The distinct pull requests that it reviewed and commented on.
    pub pulls: Counts,
    pub merged: i64,
    pub closed: i64,
    pub times_to_merge: Sample,
    pub human_reviews: i64,
    pub pulls_human_reviewed: i64,
}

impl Tally {
    pub fn add(&mut self, other: &Self) {
        self.counts.add(other.counts);
        self.merged += other.merged;
        self.closed += other.closed;
        self.times_to_merge.absorb(other.times_to_merge.clone());
        self.human_reviews += other.human_reviews;
        self.pulls_human_reviewed += other.pulls_human_reviewed;
    }
}

/// Bucket 0 is the period to compare with.
#[derive(Default)]
pub(super) struct Activity {
    pub by_everyone: Vec<Counts>,
    pub by_bot: FxHashMap<(usize, ActorId), Counts>,
    pub bots: FxHashMap<ActorId, Tally>,
    pub merged_on_bot_review: i64,
    pub suspects: Suspects,
    human_reviewed: FxHashSet<ItemKey>,
}

impl Activity {
    pub async fn read(view: &mut View, edges: &Edges, depth: Depth) -> Result<Self> {
        let by_everyone = vec![Counts::default(); edges.buckets() + 1];
        let mut all = Self { by_everyone, ..Self::default() };
        let (window, before, clock) = (view.window(), view.window_before(), view.filter().clock);
        let (start, is_full) = (window.seconds().start, depth == Depth::Full);
        let kinds = [Kind::Openings, Kind::Reviews, Kind::Comments];
        let mut wanted = [before, window].map(|window| kinds.map(|kind| (kind, window))).concat();
        wanted.extend(is_full.then_some((Kind::BotMerges, window)));
        // What bots cost people is load, on which `team` and `reviewer` pick other reviews.
        let reads_load_apart = view.reader.focus_matters();
        let take = |place, repo, fact: Fact<'_>| {
            let bucket = if place < kinds.len() { 0 } else { 1 + edges.bucket_of(fact.at()) };
            all.add(fact, bucket, start);
            match fact {
                _ if bucket == 0 => {}
                Fact::Review(review) if !reads_load_apart => all.add_load(repo, review),
                _ if !is_full => {}
                Fact::Opening(pull) if !pull.author_is_bot => all.suspects.opened(pull.author),
                Fact::Comment(comment) => all.suspects.commented(comment, start),
                Fact::Merge(merge) => all.add_merge(merge, clock),
                _ => {}
            }
        };
        let bots = view.reader.bots();
        view.reader
            .each_fact_by_place(&wanted, FactScope::Filtered(Focus::Authors, bots), take)
            .await?;
        if reads_load_apart {
            let take = |repo, fact: Fact<'_>| {
                if let Fact::Review(review) = fact {
                    all.add_load(repo, review);
                }
            };
            let fact_scope = FactScope::Filtered(Focus::Reviewers, bots);
            view.reader.each_fact(&[(Kind::Reviews, window)], fact_scope, take).await?;
        }
        Ok(all)
    }

    fn add(&mut self, fact: Fact<'_>, bucket: usize, start: i64) {
        match fact {
            Fact::Opening(pull) => {
                let bot = pull.author_is_bot.then_some(pull.author);
                if let Some(tally) = self.count(bucket, bot, |n| &mut n.pulls_opened) {
                    tally.merged += i64::from(pull.state == PullState::Merged);
                    tally.closed += i64::from(pull.state == PullState::Closed);
                }
            }
            Fact::Review(review) => {
                let bot = review.is_bot.then_some(review.actor);
                if let Some(tally) = self.count(bucket, bot, |n| &mut n.reviews) {
                    tally.pulls.reviews += i64::from(review.when.is_first_since(start));
                }
            }
            Fact::Comment(comment) => {
                let bot = comment.is_bot.then_some(comment.actor);
                if let Some(tally) = self.count(bucket, bot, |n| &mut n.comments) {
                    tally.pulls.comments += i64::from(comment.when.is_first_since(start));
                }
            }
            Fact::Merge(_) | Fact::Request(_) => {}
        }
    }

    /// Counts one thing done. Gives the tally of the bot that did it, if it did so in the window.
    fn count(
        &mut self,
        bucket: usize,
        bot: Option<ActorId>,
        which: impl Fn(&mut Counts) -> &mut i64,
    ) -> Option<&mut Tally> {
        *which(&mut self.by_everyone[bucket]) += 1;
        let bot = bot?;
        *which(self.by_bot.entry((bucket, bot)).or_default()) += 1;
        let tally = (bucket > 0).then(|| self.bots.entry(bot).or_default())?;
        *which(&mut tally.counts) += 1;
        Some(tally)
    }

    fn add_merge(&mut self, merge: &Merge<'_>, clock: Clock) {
        self.merged_on_bot_review += i64::from(merge.bot_reviewed && merge.reviewed == Some(false));
        if merge.author_is_bot {
            let sample = &mut self.bots.entry(merge.author).or_default().times_to_merge;
            sample.add(merge.times.on(clock).time_to_merge(), merge.slack);
        }
    }

    fn add_load(&mut self, repo: RepoId, review: &Review) {
        if review.author_is_bot && !review.is_bot {
            let tally = self.bots.entry(review.author).or_default();
            tally.human_reviews += 1;
            tally.pulls_human_reviewed +=
                i64::from(self.human_reviewed.insert((repo, review.number)));
        }
    }
}
