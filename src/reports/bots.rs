//! Bot activity, and what it costs people.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};

use serde::Serialize;
use utoipa::ToSchema;

use super::summary::Sample;
use super::window::edges;
use super::{Bucket, Context, Depth, Summary, View};
use crate::analysis::stats::share;
use crate::model::{ActorId, BotRole, known_bot};
use crate::store::read::{Result, Suspect};

/// Instant first comments on this many pull requests, and on most, are no person's.
const INSTANT_PULLS: i64 = 5;

/// Activity is pull requests opened, reviews and conversation comments.
#[derive(Debug, Serialize, ToSchema)]
pub struct BotReport {
    #[serde(flatten)]
    pub context: Context,
    pub bots: Vec<Bot>,
    pub roles: Vec<Role>,
    pub by_bots: Counts,
    pub by_everyone: Counts,
    /// The bots' part of all activity, and the same for as many days before the window.
    pub share: Option<f64>,
    pub previous_share: Option<f64>,
    pub series: Vec<BotPeriod>,
    /// Reviews that people gave bots' pull requests, and on how many.
    pub human_reviews: i64,
    pub pulls_human_reviewed: i64,
    /// Merged in the window with a bot's review and no person's.
    pub merged_on_bot_review: i64,
    pub suggestions: Vec<BotSuggestion>,
}

#[derive(Debug, Clone, Copy, Default, Serialize, ToSchema)]
pub struct Counts {
    pub pulls_opened: i64,
    pub reviews: i64,
    /// In the conversation.
    pub comments: i64,
}

impl Counts {
    pub fn total(self) -> i64 {
        self.pulls_opened + self.reviews + self.comments
    }

    fn add(&mut self, other: Self) {
        self.pulls_opened += other.pulls_opened;
        self.reviews += other.reviews;
        self.comments += other.comments;
    }
}

#[derive(Debug, Serialize, ToSchema)]
pub struct Bot {
    /// GitHub's id, where a source gave it.
    pub id: Option<i64>,
    pub login: String,
    pub role: BotRole,
    pub pulls_reviewed: i64,
    pub pulls_commented: i64,
    #[serde(flatten)]
    pub work: Work,
}

impl Bot {
    /// What picks it in the list of pull requests: two bots can share a login.
    pub fn key(&self) -> String {
        self.id.map_or_else(|| self.login.clone(), |id| id.to_string())
    }
}

#[derive(Debug, Serialize, ToSchema)]
pub struct Role {
    pub role: BotRole,
    pub bots: usize,
    #[serde(flatten)]
    pub work: Work,
}

#[derive(Debug, Serialize, ToSchema)]
pub struct Work {
    #[serde(flatten)]
    pub counts: Counts,
    /// Of all activity, and of all conversation comments.
    pub share: Option<f64>,
    pub comment_share: Option<f64>,
    /// Of those it opened in the window: merged, and merged over merged or closed.
    pub pulls_merged: i64,
    pub merge_rate: Option<f64>,
    /// Of those merged in the window.
    pub time_to_merge: Summary,
    pub human_reviews: i64,
    pub pulls_human_reviewed: i64,
}

#[derive(Debug, Serialize, ToSchema)]
pub struct BotPeriod {
    #[serde(flatten)]
    pub days: Bucket,
    pub by_bots: Counts,
    pub by_everyone: Counts,
    pub share: Option<f64>,
    /// Activity by role.
    #[schema(value_type = BTreeMap<String, i64>)]
    pub roles: BTreeMap<BotRole, i64>,
}

/// An account that counts as a person but behaves like a bot.
#[derive(Debug, Serialize, ToSchema)]
pub struct BotSuggestion {
    pub login: String,
    pub reason: String,
    /// The line for the `[bots]` table of the settings.
    pub setting: String,
}

#[derive(Default)]
struct Tally {
    counts: Counts,
    pulls: Counts,
    merged: i64,
    closed: i64,
    times_to_merge: Sample,
    human_reviews: i64,
    pulls_human_reviewed: i64,
}

impl Tally {
    fn add(&mut self, other: &Self) {
        self.counts.add(other.counts);
        self.merged += other.merged;
        self.closed += other.closed;
        self.times_to_merge.absorb(other.times_to_merge.clone());
        self.human_reviews += other.human_reviews;
        self.pulls_human_reviewed += other.pulls_human_reviewed;
    }

    fn work(mut self, everyone: Counts) -> Work {
        Work {
            counts: self.counts,
            share: share(self.counts.total(), everyone.total()),
            comment_share: share(self.counts.comments, everyone.comments),
            pulls_merged: self.merged,
            merge_rate: share(self.merged, self.merged + self.closed),
            time_to_merge: self.times_to_merge.summary(),
            human_reviews: self.human_reviews,
            pulls_human_reviewed: self.pulls_human_reviewed,
        }
    }
}

pub async fn report(view: &mut View, depth: Depth) -> Result<BotReport> {
    let (filter, window) = (view.filter(), view.window());
    // The period before the window rides along as the first bucket.
    let mut buckets = filter.days().split(filter.by)?;
    buckets.insert(0, filter.days().previous());
    let edges = edges(&buckets, filter.tz);
    let activity = view.reader.activity_by_bot(&edges, window).await?;
    let mut tallies: HashMap<ActorId, Tally> = HashMap::new();
    if depth == Depth::Full {
        add_costs(view, &mut tallies).await?;
    }
    let named = activity.iter().flatten().filter_map(|row| row.bot).chain(tallies.keys().copied());
    let actors = view.reader.actors(named.collect::<Vec<_>>()).await?;
    let role_of = |id| actors.get(id).and_then(|actor| actor.role).unwrap_or(BotRole::Other);

    let none = Counts::default();
    let period = |days| BotPeriod {
        days,
        by_bots: none,
        by_everyone: none,
        share: None,
        roles: BTreeMap::new(),
    };
    let mut series = Vec::from_iter(buckets.into_iter().map(period));
    let kinds: [fn(i64) -> Counts; 3] = [
        |pulls_opened| Counts { pulls_opened, ..Counts::default() },
        |reviews| Counts { reviews, ..Counts::default() },
        |comments| Counts { comments, ..Counts::default() },
    ];
    for (rows, counts) in activity.iter().zip(kinds) {
        for row in rows {
            let period = &mut series[row.bucket as usize];
            period.by_everyone.add(counts(row.count));
            let Some(bot) = row.bot else { continue };
            period.by_bots.add(counts(row.count));
            *period.roles.entry(role_of(bot)).or_default() += row.count;
            if row.bucket > 0 {
                let tally = tallies.entry(bot).or_default();
                tally.counts.add(counts(row.count));
                tally.pulls.add(counts(row.pulls));
            }
        }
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
    for (id, tally) in tallies {
        let (members, together) = by_role.entry(role_of(id)).or_default();
        *members += 1;
        together.add(&tally);
        bots.push(Bot {
            id: actors.get(id).and_then(|actor| actor.github_id),
            login: actors.login(id),
            role: role_of(id),
            pulls_reviewed: tally.pulls.reviews,
            pulls_commented: tally.pulls.comments,
            work: tally.work(by_everyone),
        });
    }
    bots.sort_by_cached_key(|bot| (Reverse(bot.work.counts.total()), bot.login.clone(), bot.id));
    let role =
        |(role, (bots, tally)): (_, (_, Tally))| Role { role, bots, work: tally.work(by_everyone) };
    let mut roles = Vec::from_iter(by_role.into_iter().map(role));
    roles.sort_by_key(|role| Reverse(role.work.counts.total()));
    let (merged_on_bot_review, suggestions) = match depth {
        Depth::Full => (view.reader.merged_on_bot_review(window).await?, suggestions(view).await?),
        Depth::Headline => Default::default(),
    };
    Ok(BotReport {
        context: view.context.clone(),
        human_reviews: bots.iter().map(|bot| bot.work.human_reviews).sum(),
        pulls_human_reviewed: bots.iter().map(|bot| bot.work.pulls_human_reviewed).sum(),
        bots,
        roles,
        by_bots,
        by_everyone,
        share: share(by_bots.total(), by_everyone.total()),
        previous_share,
        series,
        merged_on_bot_review,
        suggestions,
    })
}

async fn add_costs(view: &mut View, tallies: &mut HashMap<ActorId, Tally>) -> Result<()> {
    let window = view.window();
    for row in view.reader.bot_pulls(window).await? {
        if row.merged + row.closed > 0 || !row.times_to_merge.values.is_empty() {
            let tally = tallies.entry(row.author_id).or_default();
            (tally.merged, tally.closed) = (row.merged, row.closed);
            tally.times_to_merge = row.times_to_merge.into();
        }
    }
    for (bot, reviews, pulls) in view.reader.reviews_of_bots(window).await? {
        let tally = tallies.entry(bot).or_default();
        (tally.human_reviews, tally.pulls_human_reviewed) = (reviews, pulls);
    }
    Ok(())
}

async fn suggestions(view: &mut View) -> Result<Vec<BotSuggestion>> {
    let window = view.window();
    let suspects = view.reader.suspects(window).await?;
    let not_bots = &view.reader.rules.settings.not_bots;
    let suggest = |Suspect { login, pulls_commented, instant }| {
        if not_bots.iter().any(|name| name.eq_ignore_ascii_case(&login))
            || known_bot(None, &login).is_some()
        {
            return None;
        }
        let (reason, role) = if instant >= INSTANT_PULLS && instant * 2 > pulls_commented {
            let of = format!("{instant} of {pulls_commented} pull requests");
            (format!("Commented within 90 seconds of the opening on {of}."), BotRole::Ci)
        } else if is_named_like_a_bot(&login) {
            ("Its name looks like a bot's.".to_owned(), BotRole::Other)
        } else {
            return None;
        };
        Some(BotSuggestion { setting: format!("{login:?} = \"{role}\""), login, reason })
    };
    Ok(suspects.into_iter().filter_map(suggest).collect())
}

/// `deploy-bot` and `DeployBot`, but not `abbot` or `robot-dreams`.
fn is_named_like_a_bot(login: &str) -> bool {
    let lower = login.to_lowercase();
    let words = Vec::from_iter(lower.split(['-', '_']));
    login.ends_with("Bot") || words.contains(&"bot") || matches!(words[..], [_, .., "robot" | "ci"])
}
