//! Counts what bots and people did.

use rustc_hash::FxHashMap;

use super::Counts;
use super::deeds::{Deeds, Outcomes};
use super::suspects::Suspects;
use crate::model::{Act, ActorId, Clock, Deed, Measure, Row, Second, short_seconds};
use crate::query::Focus;
use crate::reports::summary::Durations;
use crate::reports::window::Edges;
use crate::reports::{Depth, View};
use crate::snapshot::Entry;

/// What one bot, or all of one role, did and cost in the window.
#[derive(Default)]
pub(super) struct Tally {
    pub counts: Counts,
    /// The distinct pull requests that it reviewed and commented on.
    pub pulls: Counts,
    /// Of those that it opened in the window.
    pub outcomes: Outcomes,
    pub merged: i64,
    pub closed: i64,
    pub deeds: Deeds,
    pub ci_waits: Durations,
    pub human_commands: i64,
    pub times_to_merge: Durations,
    pub human_reviews: i64,
    pub pulls_human_reviewed: i64,
}

impl Tally {
    pub(super) fn add(&mut self, other: &Self) {
        self.counts.add(other.counts);
        self.merged += other.merged;
        self.closed += other.closed;
        self.times_to_merge.absorb(other.times_to_merge.clone());
        self.human_reviews += other.human_reviews;
        self.human_commands += other.human_commands;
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
}

impl Activity {
    pub(super) fn read(view: &View, edges: &Edges, depth: Depth) -> Self {
        let by_everyone = vec![Counts::default(); edges.buckets() + 1];
        let (mut all, reader) = (Self { by_everyone, ..Self::default() }, &view.reader);
        let (window, before, clock) = (view.window(), view.window_before(), view.filter().clock);
        let (start, holds, picking) =
            (window.seconds().start, window.holds(), reader.picking(Focus::Authors));
        let held_before = before.holds();
        reader
            .pulls(picking, before)
            .for_each(|pull| all.add(pull, start, &|at| held_before(at).then_some(0)));
        reader.pulls(picking, window).for_each(|pull| {
            all.add(pull, start, &|at| holds(at).then(|| 1 + edges.bucket_of(at.get())));
            if depth == Depth::Full {
                all.suspects.add(pull, start, &holds);
                all.add_deeds(view, pull, &holds);
                if pull.is_merged() && holds(pull.ended_at) {
                    all.add_merge(&pull, clock);
                }
            }
        });
        // What bots cost people is load, on which `team` and `reviewer` pick other reviews.
        let picking = reader.picking(Focus::Reviewers);
        for pull in reader.pulls(picking, window).filter(|pull| pull.author_is_bot) {
            let reviews =
                pull.reviews().iter().filter(|review| !review.is_bot && holds(review.when.at));
            if let count @ 1.. = reviews.filter(|review| reader.admits_act(picking, review)).count()
            {
                let tally = all.bots.entry(pull.author).or_default();
                tally.human_reviews += count as i64;
                tally.pulls_human_reviewed += 1;
            }
        }
        all
    }

    /// Counts what happened on the pull request at the times that have a bucket.
    fn add(&mut self, pull: Entry<'_>, start: i64, bucket_of: &impl Fn(Second) -> Option<usize>) {
        let bot = pull.author_is_bot.then_some(pull.author);
        if let Some(tally) =
            self.count(bucket_of(pull.opened_at), bot, |counts| &mut counts.pulls_opened)
        {
            pull.ending.inspect(|ending| *tally.outcomes.entry(*ending).or_default() += 1);
            tally.merged += i64::from(pull.counts_as_merged() == Some(true));
            tally.closed += i64::from(pull.counts_as_merged() == Some(false));
        }
        for Act { actor, when, is_bot, .. } in pull.reviews() {
            if let Some(tally) =
                self.count(bucket_of(when.at), is_bot.then_some(*actor), |counts| {
                    &mut counts.reviews
                })
            {
                tally.pulls.reviews += i64::from(when.is_first_since(start));
            }
        }
        for Act { actor, when, is_bot, .. } in pull.comments() {
            if let Some(tally) =
                self.count(bucket_of(when.at), is_bot.then_some(*actor), |counts| {
                    &mut counts.comments
                })
            {
                tally.pulls.comments += i64::from(when.is_first_since(start));
            }
        }
    }

    /// Counts one thing done. Gives the tally of the bot that did it, if it did so in the window.
    fn count(
        &mut self,
        bucket: Option<usize>,
        bot: Option<ActorId>,
        which: impl Fn(&mut Counts) -> &mut i64,
    ) -> Option<&mut Tally> {
        let bucket = bucket?;
        *which(&mut self.by_everyone[bucket]) += 1;
        let bot = bot?;
        *which(self.by_bot.entry((bucket, bot)).or_default()) += 1;
        let tally = (bucket > 0).then(|| self.bots.entry(bot).or_default())?;
        *which(&mut tally.counts) += 1;
        Some(tally)
    }

    fn add_deeds(&mut self, view: &View, pull: Entry<'_>, holds: &impl Fn(Second) -> bool) {
        let deeds = pull.bot_deeds();
        for (place, done) in deeds.iter().enumerate().filter(|(_, done)| holds(done.at)) {
            let tally = self.bots.entry(done.bot).or_default();
            let mut earlier = deeds[..place]
                .iter()
                .rev()
                .filter(|other| other.bot == done.bot && holds(other.at));
            tally.deeds.add(done, !earlier.any(|other| other.deed.kind() == done.deed.kind()));
            if let Some(allowed) = deeds.get(place + 1).filter(|next| next.deed == Deed::LetCiRun) {
                let wait = view.reader.terms_of_pull(&pull).span(done.at.time(), allowed.at.time());
                tally.ci_waits.add(short_seconds(wait.on(view.filter().clock)), pull.slack);
                tally.human_commands += 1;
            }
        }
        let commands = pull
            .comments()
            .iter()
            .filter(|comment| comment.is_command && !comment.is_bot && holds(comment.when.at));
        if let count @ 1.. = if pull.author_is_bot { commands.count() } else { 0 } {
            self.bots.entry(pull.author).or_default().human_commands += count as i64;
        }
    }

    fn add_merge(&mut self, merge: &Row, clock: Clock) {
        self.merged_on_bot_review += i64::from(merge.bot_reviewed && merge.reviewed == Some(false));
        if merge.author_is_bot {
            let sample = &mut self.bots.entry(merge.author).or_default().times_to_merge;
            sample.add(merge.measure(Measure::TimeToMerge, clock), merge.slack);
        }
    }
}
