//! One milestone, down to its items.

use std::collections::HashMap;

use chrono::{DateTime, Utc};
use serde::Serialize;
use utoipa::ToSchema;

use super::milestones::{Progress, add_outlooks, progress};
use super::{Context, View, pulls};
use crate::model::Turn;
use crate::store::read::{ReadError, Result, StayRow};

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
}

#[derive(Debug, Serialize, ToSchema)]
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
}

pub async fn report(view: &mut View, repo: &str, number: i32) -> Result<MilestoneDetail> {
    let key = (view.reader.repo_named(repo)?.id, number);
    let (all, titles) = progress(view).await?;
    let found = all.into_iter().find(|milestone| milestone.key == key);
    let mut progress =
        found.ok_or_else(|| ReadError::NotFound(format!("Milestone {number} of {repo}")))?;
    let mut stays = add_outlooks(view, std::slice::from_mut(&mut progress), &titles).await?;
    let mut stays = stays.remove(&key).unwrap_or_default();
    stays.sort_by_key(|row| std::cmp::Reverse((row.stay.joined_at, row.number)));

    let keys = Vec::from_iter(stays.iter().map(|row| (key.0, row.number)));
    let titles = view.reader.titles(&keys).await?.into_iter();
    let titles: HashMap<i32, String> = titles.map(|(_, number, title)| (number, title)).collect();
    let is_open_pull = |row: &&StayRow| row.is_pull && row.stay.closed_at().is_none();
    let open = Vec::from_iter(stays.iter().filter(is_open_pull).map(|row| (key.0, row.number)));
    let open = pulls::by_keys(view, &open).await?;
    let (mut remaining, mut finished, mut moved_out) = (Vec::new(), Vec::new(), Vec::new());
    for StayRow { number, is_pull, stay, .. } in stays {
        let pull = open.iter().find(|pull| pull.number == number);
        let closed_at = stay.closed_at();
        let list = match (stay.left_at, closed_at) {
            (Some(_), _) => &mut moved_out,
            (None, Some(_)) => &mut finished,
            (None, None) => &mut remaining,
        };
        list.push(MilestoneItem {
            number,
            is_pull,
            title: titles.get(&number).cloned().unwrap_or_default(),
            url: view.github_url(key.0, if is_pull { "pull" } else { "issues" }, number),
            added_at: stay.joined_at,
            moved_out_at: stay.left_at,
            closed_at,
            waiting_on: pull.and_then(|pull| pull.waiting_on),
            waiting_since: pull.and_then(|pull| pull.waiting_since),
        });
    }
    Ok(MilestoneDetail { context: view.context.clone(), progress, remaining, finished, moved_out })
}
