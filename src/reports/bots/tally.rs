//! Counts what bots and people did, from the records.

use rustc_hash::FxHashMap;

use super::Counts;
use super::suspects::Suspects;
use crate::model::{ActorId, PullState};
use crate::reports::summary::Sample;
use crate::reports::window::Edges;
use crate::reports::{Depth, View};
use crate::store::read::{Focus, Result};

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

/// Bucket 0 is the period before the window.
#[derive(Default)]
pub(super) struct Activity {
    pub by_everyone: Vec<Counts>,
    pub by_bot: FxHashMap<(usize, ActorId), Counts>,
    pub bots: FxHashMap<ActorId, Tally>,
    pub merged_on_bot_review: i64,
    pub suspects: Suspects,
}

impl Activity {
    pub async fn read(view: &mut View, edges: &Edges, depth: Depth) -> Result<Self> {
        let by_everyone = vec![Counts::default(); edges.buckets()];
        let mut all = Self { by_everyone, ..Self::default() };
        let (window, both, bots) = (view.window(), view.both_windows(), view.reader.bots());
        let (start, is_full) = (window.seconds().start, depth == Depth::Full);
        let reader = &mut view.reader;

        let openings = reader.each_opening(both, bots, |_, pull| {
            let bot = pull.author_is_bot.then_some(pull.author);
            if let Some(tally) = all.count(edges.bucket_of(pull.at), bot, |n| &mut n.pulls_opened) {
                tally.merged += i64::from(pull.state == PullState::Merged);
                tally.closed += i64::from(pull.state == PullState::Closed);
            } else if is_full && pull.at >= start {
                all.suspects.opened(pull.author);
            }
        });
        openings.await?;
        let reviews = reader.each_review(both, Focus::Authors, |review| {
            let (bucket, bot) =
                (edges.bucket_of(review.when.at), review.is_bot.then_some(review.actor));
            if let Some(tally) = all.count(bucket, bot, |n| &mut n.reviews) {
                tally.pulls.reviews += i64::from(review.when.is_first_since(start));
            }
        });
        reviews.await?;
        let comments = reader.each_comment(both, |comment| {
            let (at, is_first) = (comment.when.at, comment.when.is_first_since(start));
            let bot = comment.is_bot.then_some(comment.actor);
            if let Some(tally) = all.count(edges.bucket_of(at), bot, |n| &mut n.comments) {
                tally.pulls.comments += i64::from(is_first);
            } else if is_full && at >= start && is_first && !comment.is_by_author {
                all.suspects.commented_first(comment.actor, comment.is_instant);
            }
        });
        comments.await?;
        if is_full {
            all.add_costs(view).await?;
        }
        Ok(all)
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

    async fn add_costs(&mut self, view: &mut View) -> Result<()> {
        let (window, bots, clock) = (view.window(), view.reader.bots(), view.filter().clock);
        let merges = view.reader.each_merge(window, bots, |_, merge| {
            self.merged_on_bot_review +=
                i64::from(merge.bot_reviewed && merge.reviewed == Some(false));
            if merge.author_is_bot {
                let sample = &mut self.bots.entry(merge.author).or_default().times_to_merge;
                sample.add(merge.times.on(clock).time_to_merge(), merge.slack);
            }
        });
        merges.await?;
        for (bot, reviews, pulls) in view.reader.reviews_of_bots(window).await? {
            let tally = self.bots.entry(bot).or_default();
            (tally.human_reviews, tally.pulls_human_reviewed) = (reviews, pulls);
        }
        Ok(())
    }
}
