//! Bot activity, and what it costs people.

mod deeds;
mod suspects;
mod tally;

use std::cmp::Reverse;
use std::collections::BTreeMap;

use serde::Serialize;
use utoipa::ToSchema;

pub(crate) use suspects::BotSuggestion;

use self::deeds::{Deeds, Outcomes};
use self::tally::{Activity, Tally};
use super::window::Edges;
use super::{Bucket, Context, Depth, Summary, View};
use crate::analysis::stats::share;
use crate::model::BotRole;
use crate::query::Result;

/// Activity is pull requests opened, reviews and conversation comments.
#[derive(Debug, Serialize, ToSchema)]
pub(crate) struct BotReport {
    #[serde(flatten)]
    pub context: Context,
    /// Each bot that was active in the window, the busiest first.
    pub bots: Vec<Bot>,
    /// The `cursor` of the next page of `bots`, or `null` on the last.
    pub next: Option<String>,
    /// The same, summed for each role.
    pub roles: Vec<Role>,
    /// What bots did in the window.
    pub by_bots: Counts,
    /// What people and bots did together.
    pub by_everyone: Counts,
    /// The bots' part of all activity, from 0 to 1.
    pub share: Option<f64>,
    /// The same in the period to compare with.
    pub previous_share: Option<f64>,
    /// The activity in each period.
    pub series: Vec<BotPeriod>,
    /// Reviews that people gave bots' pull requests in the window.
    pub human_reviews: i64,
    /// Bots' pull requests that got such a review.
    pub pulls_human_reviewed: i64,
    /// Pull requests merged in the window with a bot's review and no person's.
    pub merged_on_bot_review: i64,
    /// Accounts that count as people but behave like bots.
    pub suggestions: Vec<BotSuggestion>,
}

#[derive(Debug, Clone, Copy, Default, Serialize, ToSchema)]
pub(crate) struct Counts {
    /// Pull requests opened.
    pub pulls_opened: i64,
    /// Reviews given.
    pub reviews: i64,
    /// Comments written in pull requests' conversations.
    pub comments: i64,
}

impl Counts {
    pub(crate) fn total(self) -> i64 {
        self.pulls_opened + self.reviews + self.comments
    }

    fn add(&mut self, other: Self) {
        self.pulls_opened += other.pulls_opened;
        self.reviews += other.reviews;
        self.comments += other.comments;
    }
}

#[derive(Debug, Serialize, ToSchema)]
pub(crate) struct Bot {
    /// GitHub's id, where a source gave it.
    pub id: Option<i64>,
    /// Its present login.
    pub login: String,
    /// What it is for.
    pub role: BotRole,
    /// Pull requests that it reviewed in the window.
    pub pulls_reviewed: i64,
    /// Pull requests that it commented on in the window.
    pub pulls_commented: i64,
    /// How many of the pull requests that it opened in the window had each `outcome`.
    #[schema(value_type = BTreeMap<String, i64>)]
    pub outcomes: Outcomes,
    /// From its hold on CI to a person's `/ok to test`, where the source shows that command.
    pub ci_wait: Summary,
    #[serde(flatten)]
    pub deeds: Deeds,
    #[serde(flatten)]
    pub work: Work,
}

impl Bot {
    /// What picks it in the list of pull requests: two bots can share a login.
    pub(crate) fn key(&self) -> String {
        self.id.map_or_else(|| self.login.clone(), |id| id.to_string())
    }
}

#[derive(Debug, Serialize, ToSchema)]
pub(crate) struct Role {
    /// What these bots are for.
    pub role: BotRole,
    /// How many such bots were active.
    pub bots: usize,
    #[serde(flatten)]
    pub work: Work,
}

#[derive(Debug, Serialize, ToSchema)]
pub(crate) struct Work {
    #[serde(flatten)]
    pub counts: Counts,
    /// Its part of all activity, from 0 to 1.
    pub share: Option<f64>,
    /// Its part of all conversation comments, from 0 to 1.
    pub comment_share: Option<f64>,
    /// Its pull requests that were merged in the window.
    pub pulls_merged: i64,
    /// Of those that it opened in the window, that have ended and were not superseded, the share merged.
    pub merge_rate: Option<f64>,
    /// The time to merge of `pulls_merged`.
    pub time_to_merge: Summary,
    /// Commands that people typed on its pull requests, or to let CI run.
    pub human_commands: i64,
    /// Reviews that people gave its pull requests in the window.
    pub human_reviews: i64,
    /// Its pull requests that got such a review.
    pub pulls_human_reviewed: i64,
}

#[derive(Debug, Serialize, ToSchema)]
pub(crate) struct BotPeriod {
    #[serde(flatten)]
    pub days: Bucket,
    /// What bots did in the period.
    pub by_bots: Counts,
    /// What people and bots did together.
    pub by_everyone: Counts,
    /// The bots' part of that, from 0 to 1.
    pub share: Option<f64>,
    /// Pull requests opened, reviews and comments together, for each role.
    #[schema(value_type = BTreeMap<String, i64>)]
    pub roles: BTreeMap<BotRole, i64>,
}

impl Work {
    fn of(tally: &Tally, everyone: Counts) -> Self {
        Self {
            counts: tally.counts,
            share: share(tally.counts.total(), everyone.total()),
            comment_share: share(tally.counts.comments, everyone.comments),
            pulls_merged: tally.times_to_merge.count() as i64,
            human_commands: tally.human_commands,
            merge_rate: share(tally.merged, tally.merged + tally.closed),
            time_to_merge: tally.times_to_merge.summary(),
            human_reviews: tally.human_reviews,
            pulls_human_reviewed: tally.pulls_human_reviewed,
        }
    }
}

pub(crate) fn report(view: &View, depth: Depth) -> Result<BotReport> {
    let filter = view.filter();
    let mut buckets = filter.days().split(filter.by)?;
    let edges = Edges::of(&buckets, filter.tz);
    // The period to compare with rides along as the first bucket.
    buckets.insert(0, filter.against);
    let (activity, actors) = (Activity::read(view, &edges, depth), view.reader.accounts());
    let role_of = |id| actors.get(id).and_then(|actor| actor.role).unwrap_or(BotRole::Other);

    let none = Counts::default();
    let period = |(days, by_everyone)| BotPeriod {
        days,
        by_bots: none,
        by_everyone,
        share: None,
        roles: BTreeMap::new(),
    };
    let mut series = Vec::from_iter(buckets.into_iter().zip(activity.by_everyone).map(period));
    for ((bucket, bot), counts) in activity.by_bot {
        series[bucket].by_bots.add(counts);
        *series[bucket].roles.entry(role_of(bot)).or_default() += counts.total();
    }
    series.iter_mut().for_each(|p| p.share = share(p.by_bots.total(), p.by_everyone.total()));
    let previous_share = series.remove(0).share;
    let (mut by_bots, mut by_everyone) = (none, none);
    for period in &series {
        by_bots.add(period.by_bots);
        by_everyone.add(period.by_everyone);
    }

    let mut by_role: BTreeMap<BotRole, (usize, Tally)> = BTreeMap::new();
    let mut bots = Vec::new();
    for (id, tally) in activity.bots {
        let (members, together) = by_role.entry(role_of(id)).or_default();
        *members += 1;
        together.add(&tally);
        bots.push(Bot {
            id: actors.get(id).and_then(|actor| actor.github_id),
            login: actors.login(id),
            role: role_of(id),
            pulls_reviewed: tally.pulls.reviews,
            pulls_commented: tally.pulls.comments,
            work: Work::of(&tally, by_everyone),
            ci_wait: tally.ci_waits.summary(),
            outcomes: tally.outcomes,
            deeds: tally.deeds,
        });
    }
    bots.sort_by_cached_key(|bot| {
        (Reverse(bot.work.counts.total() + bot.deeds.other_actions), bot.login.clone(), bot.id)
    });
    let role = |(role, (bots, tally)): (_, (_, Tally))| Role {
        role,
        bots,
        work: Work::of(&tally, by_everyone),
    };
    let mut roles = Vec::from_iter(by_role.into_iter().map(role));
    roles.sort_by_key(|role| Reverse(role.work.counts.total()));
    Ok(BotReport {
        context: view.context.clone(),
        human_reviews: bots.iter().map(|bot| bot.work.human_reviews).sum(),
        pulls_human_reviewed: bots.iter().map(|bot| bot.work.pulls_human_reviewed).sum(),
        bots,
        next: None,
        roles,
        by_bots,
        by_everyone,
        share: share(by_bots.total(), by_everyone.total()),
        previous_share,
        series,
        merged_on_bot_review: activity.merged_on_bot_review,
        suggestions: activity.suspects.suggestions(actors, &view.reader.rules.settings),
    })
}
