//! Reviewer load: who reviews, who is asked, and who is waited for.

use std::cmp::Reverse;
use std::collections::HashMap;

use chrono::{DateTime, Utc};
use serde::Serialize;
use utoipa::ToSchema;

use super::summary::Sample;
use super::window::edges;
use super::{Bucket, Context, Depth, Summary, View};
use crate::analysis::stats::share;
use crate::model::{ActorId, Period};
use crate::store::read::Result;

/// The people and weeks of the heat map, and each side of who reviews whom.
pub const MOST_PEOPLE: usize = 15;
const MOST_WEEKS: usize = 26;

#[derive(Debug, Serialize, ToSchema)]
pub struct Reviewers {
    #[serde(flatten)]
    pub context: Context,
    /// Everyone who reviewed or was asked in the window, or has a request pending.
    pub reviewers: Vec<Reviewer>,
    pub teams: Vec<TeamRequests>,
    /// How many reviewed at all, and the sum of their `pulls_reviewed`.
    pub active: usize,
    pub pulls_reviewed: i64,
    /// The fewest people who together account for half of that sum.
    pub carry_half: Option<usize>,
    /// The same for as many days before the window.
    pub previous_carry_half: Option<usize>,
    /// Pull requests open in the window whose source has no review requests.
    pub requests_unknown: i64,
    /// A person with this many pending requests is overloaded.
    pub overloaded_at: u32,
    pub heat_map: HeatMap,
    /// For the 15 busiest reviewers, the 15 authors whom they review most.
    pub pairs: Vec<Pair>,
}

#[derive(Debug, Default, Serialize, ToSchema)]
pub struct Reviewer {
    pub login: String,
    pub pulls_reviewed: i64,
    /// Of the sum over everyone.
    pub share: Option<f64>,
    pub reviews: i64,
    /// The size of the pull requests reviewed, where it is known.
    pub lines_reviewed: Option<i64>,
    #[serde(flatten)]
    pub asked: Requests,
    pub overloaded: bool,
}

/// The counts are `null` when no source had review requests.
#[derive(Debug, Default, Clone, Serialize, ToSchema)]
pub struct Requests {
    /// Begun in the window.
    pub requests: Option<i64>,
    pub pulls_asked: Option<i64>,
    pub unanswered: Option<i64>,
    pub response_time: Summary,
    /// Now, whatever the window.
    pub pending: Option<i64>,
    pub oldest_pending: Option<DateTime<Utc>>,
    /// Its age in seconds.
    pub oldest_pending_age: Option<i64>,
}

#[derive(Debug, Serialize, ToSchema)]
pub struct TeamRequests {
    pub team: String,
    #[serde(flatten)]
    pub asked: Requests,
}

/// Pull requests reviewed in the window's last 26 weeks of data, by their 15 busiest reviewers.
#[derive(Debug, Default, Serialize, ToSchema)]
pub struct HeatMap {
    pub weeks: Vec<Bucket>,
    pub rows: Vec<HeatRow>,
}

#[derive(Debug, Serialize, ToSchema)]
pub struct HeatRow {
    pub login: String,
    pub pulls_reviewed: Vec<i64>,
}

#[derive(Debug, Serialize, ToSchema)]
pub struct Pair {
    pub reviewer: String,
    pub author: String,
    pub pulls_reviewed: i64,
}

pub async fn report(view: &mut View, depth: Depth) -> Result<Reviewers> {
    let (window, previous) = (view.window(), view.previous_window());
    let mut people: HashMap<ActorId, Reviewer> = HashMap::new();
    for row in view.reader.reviewed(window).await? {
        let person = people.entry(row.actor_id).or_default();
        (person.pulls_reviewed, person.reviews, person.lines_reviewed) =
            (row.pulls, row.reviews, row.lines);
    }
    let (requests_unknown, all_unknown) = view.reader.requests_unknown(window).await?;
    let none = (!all_unknown).then_some(0);
    let unasked = Requests {
        requests: none,
        pulls_asked: none,
        unanswered: none,
        pending: none,
        ..Requests::default()
    };
    let mut asked = requests(view, depth, &unasked).await?;
    asked.keys().filter_map(|key| key.0).for_each(|id| _ = people.entry(id).or_default());

    let actors = view.reader.actors(people.keys().copied()).await?;
    let overloaded_at = view.reader.rules.settings.targets.overloaded_at.get();
    let pulls_reviewed = people.values().map(|person| person.pulls_reviewed).sum();
    let mut people = Vec::from_iter(people);
    for (id, person) in &mut people {
        person.login = actors.login(*id);
        person.share = share(person.pulls_reviewed, pulls_reviewed);
        person.asked = asked.remove(&(Some(*id), None)).unwrap_or_else(|| unasked.clone());
        person.overloaded = person.asked.pending >= Some(overloaded_at.into());
    }
    people.sort_by_cached_key(|(id, p)| {
        (Reverse((p.pulls_reviewed, p.asked.pending)), p.login.clone(), *id)
    });
    let team =
        |((_, team), asked): ((_, Option<String>), _)| Some(TeamRequests { team: team?, asked });
    let mut teams = Vec::from_iter(asked.into_iter().filter_map(team));
    teams.sort_by_cached_key(|team| (Reverse(team.asked.requests), team.team.clone()));

    let active = people.iter().take_while(|(_, person)| person.pulls_reviewed > 0).count();
    let (heat_map, pairs) = match (depth, &people[..active.min(MOST_PEOPLE)]) {
        (Depth::Headline, _) | (_, []) => Default::default(),
        (Depth::Full, busiest) => {
            (heat_map(view, &people[..active]).await?, pairs(view, busiest).await?)
        }
    };
    let before = view.reader.reviewed(previous).await?;
    Ok(Reviewers {
        context: view.context.clone(),
        active,
        pulls_reviewed,
        carry_half: carry_half(people.iter().map(|(_, person)| person.pulls_reviewed).collect()),
        previous_carry_half: carry_half(before.iter().map(|row| row.pulls).collect()),
        reviewers: people.into_iter().map(|(_, person)| person).collect(),
        teams,
        requests_unknown,
        overloaded_at,
        heat_map,
        pairs,
    })
}

/// By person, or else by team.
async fn requests(
    view: &mut View,
    depth: Depth,
    unasked: &Requests,
) -> Result<HashMap<(Option<ActorId>, Option<String>), Requests>> {
    let mut all = HashMap::new();
    if depth == Depth::Full {
        let window = view.window();
        for row in view.reader.requested(window).await? {
            let asked = Requests {
                requests: Some(row.requests),
                pulls_asked: Some(row.pulls),
                unanswered: Some(row.unanswered),
                response_time: Sample::from(row.responses).summary(),
                pending: Some(0),
                ..Requests::default()
            };
            all.insert((row.actor_id, row.team), asked);
        }
    }
    for row in view.reader.pending().await? {
        let age = view.reader.rules.calendar.span(row.oldest, view.now()).on(view.filter().clock);
        let asked = all.entry((row.actor_id, row.team)).or_insert_with(|| unasked.clone());
        (asked.pending, asked.oldest_pending) = (Some(row.pending), Some(row.oldest));
        asked.oldest_pending_age = Some(age);
    }
    Ok(all)
}

fn carry_half(mut counts: Vec<i64>) -> Option<usize> {
    counts.sort_by_key(|count| Reverse(*count));
    let (total, mut carried) = (counts.iter().sum::<i64>(), 0);
    let reaches_half = |count: &i64| {
        carried += count;
        total > 0 && carried * 2 >= total
    };
    counts.iter().position(reaches_half).map(|index| index + 1)
}

async fn heat_map(view: &mut View, active: &[(ActorId, Reviewer)]) -> Result<HeatMap> {
    let filter = view.filter();
    let last_known = view.context.data.fresh_at.map_or(filter.to, |fresh| filter.day_of(fresh));
    let to = last_known.clamp(filter.from, filter.to);
    let from = filter.from.max(Bucket::ending(to, 7 * (MOST_WEEKS as i64 + 1)).from);
    let mut weeks = Bucket { from, to }.split(Period::Week)?;
    weeks.drain(..weeks.len().saturating_sub(MOST_WEEKS));
    let edges = edges(&weeks, filter.tz);
    let mut busiest = Vec::from_iter(active);
    if let Some(first) = weeks.first().filter(|first| first.from > filter.from) {
        // The busiest of a long window may have left long ago.
        let lately = Bucket { from: first.from, to }.window(filter.tz);
        let lately = view.reader.reviewed(lately).await?.into_iter();
        let pulls: HashMap<_, _> = lately.map(|row| (row.actor_id, row.pulls)).collect();
        busiest.retain(|(id, _)| pulls.contains_key(id));
        busiest.sort_by_key(|(id, _)| Reverse(pulls[id]));
    }
    busiest.truncate(MOST_PEOPLE);
    let ids = Vec::from_iter(busiest.iter().map(|(id, _)| *id));
    let cells = view.reader.reviewed_over_time(&ids, &edges).await?;
    let row = |(id, person): &(ActorId, Reviewer)| {
        let mut pulls_reviewed = vec![0; weeks.len()];
        for (_, week, pulls) in cells.iter().filter(|cell| cell.0 == *id) {
            pulls_reviewed[*week as usize] = *pulls;
        }
        HeatRow { login: person.login.clone(), pulls_reviewed }
    };
    Ok(HeatMap { rows: busiest.into_iter().map(row).collect(), weeks })
}

async fn pairs(view: &mut View, busiest: &[(ActorId, Reviewer)]) -> Result<Vec<Pair>> {
    let (ids, window) = (Vec::from_iter(busiest.iter().map(|(id, _)| *id)), view.window());
    let counts = view.reader.reviewed_authors(&ids, window).await?;
    let mut by_author: HashMap<ActorId, i64> = HashMap::new();
    counts.iter().for_each(|(_, author, pulls)| *by_author.entry(*author).or_default() += pulls);
    let mut authors = Vec::from_iter(by_author);
    authors.sort_by_key(|(id, pulls)| (Reverse(*pulls), *id));
    authors.truncate(MOST_PEOPLE);
    let actors = view.reader.actors(authors.iter().map(|(id, _)| *id)).await?;
    let counts: HashMap<_, _> = counts.into_iter().map(|(r, a, pulls)| ((r, a), pulls)).collect();
    let mut pairs = Vec::new();
    for (author, _) in &authors {
        for (reviewer, person) in busiest {
            pairs.extend(counts.get(&(*reviewer, *author)).map(|pulls| Pair {
                reviewer: person.login.clone(),
                author: actors.login(*author),
                pulls_reviewed: *pulls,
            }));
        }
    }
    Ok(pairs)
}
