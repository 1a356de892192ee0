//! One milestone, down to its items.

use std::collections::{HashMap, HashSet};

use chrono::{DateTime, Utc};
use serde::Serialize;
use utoipa::ToSchema;

use super::milestones::{Progress, add_outlooks, is_carried_over, progress};
use super::queue::{NamedHold, name_holders};
use super::{Context, View};
use crate::dimensions::AUTHOR;
use crate::model::Turn;
use crate::store::read::{OpenPull, ReadError, Result, StayRow};

#[derive(Debug, Serialize, ToSchema)]
pub struct MilestoneDetail {
    #[serde(flatten)]
    pub context: Context,
    #[serde(flatten)]
    pub progress: Progress,
    /// Each list is in the order in which its items joined, newest first.
    pub remaining: Vec<MilestoneItem>,
    pub finished: Vec<MilestoneItem>,
    pub moved_out: Vec<MilestoneItem>,
    /// The items that were still open when the milestone was closed. Each is in another list too.
    pub carried_over: Vec<MilestoneItem>,
    /// Backports of its pull requests that are still open, wherever they are filed.
    pub open_backports: Vec<Backport>,
}

#[derive(Debug, Serialize, ToSchema)]
pub struct Backport {
    pub number: i32,
    pub title: String,
    /// The pull request in the milestone that it repeats.
    pub original: i32,
}

#[derive(Debug, Clone, Serialize, ToSchema)]
pub struct MilestoneItem {
    pub number: i32,
    pub is_pull: bool,
    pub title: String,
    pub url: Option<String>,
    pub added_at: DateTime<Utc>,
    pub moved_out_at: Option<DateTime<Utc>>,
    pub closed_at: Option<DateTime<Utc>>,
    /// For an open pull request.
    pub waiting_on: Option<Turn>,
    pub waiting_since: Option<DateTime<Utc>>,
    pub holders: Vec<NamedHold>,
    /// For an open issue. They have no history, so `as_of` shows today's.
    pub assignees: Vec<Option<String>>,
}

pub async fn report(view: &mut View, repo: &str, number: i32) -> Result<MilestoneDetail> {
    // The settings exclude nothing from a milestone.
    view.context.data.excluded = 0;
    let key = (view.reader.repo_named(repo)?.id, number);
    let (all, titles) = progress(view).await?;
    let found = all.into_iter().find(|milestone| milestone.key == key);
    let mut progress =
        found.ok_or_else(|| ReadError::NotFound(format!("Milestone {number} of {repo}")))?;
    let mut stays = add_outlooks(view, std::slice::from_mut(&mut progress), &titles).await?;
    let mut stays = stays.remove(&key).unwrap_or_default();
    stays.sort_by_key(|row| {
        std::cmp::Reverse((row.stay.joined_at, row.number, row.stay.left_at.is_none()))
    });
    let was_open =
        |row: &&StayRow| progress.closed_at.is_some_and(|at| is_carried_over(&row.stay, at));
    let carried: HashSet<i32> = stays.iter().filter(was_open).map(|row| row.number).collect();
    // Of an item that left and came back, the last stay tells where it is.
    let mut seen = HashSet::new();
    stays.retain(|row| seen.insert(row.number));

    let pulls = stays.iter().filter(|row| row.is_pull && row.stay.left_at.is_none());
    let pulls = Vec::from_iter(pulls.map(|row| row.number));
    let mut backports = view.reader.links(key.0, &pulls).await?;
    backports.retain(|link| link.is_open && !link.is_revert && seen.contains(&link.original));

    let numbers = stays.iter().map(|row| row.number).chain(backports.iter().map(|it| it.number));
    let keys = Vec::from_iter(numbers.map(|number| (key.0, number)));
    let titles = view.reader.titles(&keys).await?.into_iter();
    let titles: HashMap<i32, String> = titles.map(|(_, number, title)| (number, title)).collect();
    let open = view.reader.open_pulls().await?.into_iter().filter(|pull| pull.repo_id == key.0);
    let open: HashMap<i32, OpenPull> =
        open.filter(|pull| seen.contains(&pull.number)).map(|pull| (pull.number, pull)).collect();
    let holders = open.values().flat_map(|pull| &pull.holders).filter_map(|hold| hold.who.person());
    let actors = view.reader.actors(Vec::from_iter(holders)).await?;
    let issues = stays.iter().filter(|row| !row.is_pull && row.stay.closed_at().is_none());
    let issues = Vec::from_iter(issues.map(|row| row.number));
    let mut assignees: HashMap<_, _> =
        view.reader.assignees(key.0, &issues).await?.into_iter().collect();
    let (mut remaining, mut finished, mut moved_out) = (Vec::new(), Vec::new(), Vec::new());
    let mut carried_over = Vec::new();
    for StayRow { number, is_pull, stay: membership, .. } in stays {
        let pull = open.get(&number);
        let item = MilestoneItem {
            number,
            is_pull,
            title: titles.get(&number).cloned().unwrap_or_default(),
            url: view.github_url(key.0, if is_pull { "pull" } else { "issues" }, number),
            added_at: membership.joined_at,
            moved_out_at: membership.left_at,
            closed_at: membership.closed_at(),
            waiting_on: pull.map(|pull| pull.waiting_on),
            waiting_since: pull.map(|pull| pull.waiting_since),
            holders: name_holders(&view.reader, pull.map_or(&[], |pull| &pull.holders), |id| {
                actors.login(id)
            }),
            assignees: assignees.remove(&number).into_iter().flatten().map(Some).collect(),
        };
        carried_over.extend(carried.contains(&number).then(|| item.clone()));
        match (membership.left_at, item.closed_at) {
            (Some(_), _) => moved_out.push(item),
            (None, Some(_)) => finished.push(item),
            (None, None) => remaining.push(item),
        }
    }
    let (mut holds, mut assigned) = (Vec::new(), Vec::new());
    for item in
        [&mut remaining, &mut finished, &mut moved_out, &mut carried_over].into_iter().flatten()
    {
        holds.extend(&mut item.holders);
        assigned.extend(&mut item.assignees);
    }
    view.hide_in_holds(holds).await?;
    view.hide_in(&AUTHOR, assigned).await?;
    let context = view.context.clone();
    let open_backports = Vec::from_iter(backports.into_iter().map(|link| Backport {
        number: link.number,
        title: titles.get(&link.number).cloned().unwrap_or_default(),
        original: link.original,
    }));
    Ok(MilestoneDetail {
        context,
        progress,
        remaining,
        finished,
        moved_out,
        carried_over,
        open_backports,
    })
}
