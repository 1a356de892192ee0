//! One milestone, down to its items.

use std::collections::{HashMap, HashSet};

use chrono::{DateTime, Utc};
use serde::Serialize;
use utoipa::ToSchema;

use super::milestones::{Progress, add_outlooks, is_carried_over, progress};
use super::queue::{NamedHold, name_holders};
use super::{Context, View};
use crate::model::dimensions::AUTHOR;
use crate::model::{ForgePage, Turn, shown_number};
use crate::query::{Focus, ReadError, Result, StayRow};

#[derive(Debug, Serialize, ToSchema)]
pub(crate) struct MilestoneDetail {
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
pub(crate) struct Backport {
    pub number: i32,
    pub title: String,
    /// The pull request in the milestone that it repeats.
    pub original: i32,
}

#[derive(Debug, Clone, Serialize, ToSchema)]
pub(crate) struct MilestoneItem {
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

pub(crate) fn report(view: &mut View, repo: &str, number: i32) -> Result<MilestoneDetail> {
    // The settings exclude nothing from a milestone.
    view.context.data.excluded = 0;
    let key = (view.reader.repo_named(repo)?.id, number);
    let found = progress(view).into_iter().find(|milestone| milestone.key == key);
    let mut progress =
        found.ok_or_else(|| ReadError::NotFound(format!("Milestone {number} of {repo}")))?;
    let mut stays = add_outlooks(view, std::slice::from_mut(&mut progress));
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
    let pulls = HashSet::<i32>::from_iter(pulls.map(|row| row.number));
    let (reader, login) = (&view.reader, |id| view.reader.accounts().login(id));
    let title = |number| reader.entry((key.0, number)).map_or("", |entry| entry.title()).to_owned();
    let links = reader.repo(key.0).into_iter().flat_map(|repo| &repo.history().links);
    let backports = links.filter(|link| {
        let is_near = pulls.contains(&link.number) || pulls.contains(&link.original);
        link.is_open && !link.is_revert && is_near && seen.contains(&link.original)
    });
    let open_backports = backports
        .map(|link| Backport {
            number: link.number,
            title: title(link.number),
            original: link.original,
        })
        .collect();
    let open =
        reader.open_pulls(reader.picking(Focus::Authors)).map(|open| (open.pull.key(), open));
    let open = HashMap::<_, _>::from_iter(open);
    let (mut remaining, mut finished, mut moved_out) = (Vec::new(), Vec::new(), Vec::new());
    let mut carried_over = Vec::new();
    for StayRow { number, is_pull, stay: membership, .. } in stays {
        let pull = open.get(&(key.0, number));
        let rare = reader.entry((key.0, number)).and_then(|entry| entry.row.rare.as_deref());
        let assignees = rare
            .filter(|_| membership.closed_at().is_none())
            .into_iter()
            .flat_map(|rare| &rare.assignees);
        let mut item = MilestoneItem {
            number: shown_number(number),
            is_pull,
            title: title(number),
            url: view.forge_link(
                key.0,
                if is_pull { ForgePage::Pull(number) } else { ForgePage::Issue(number) },
            ),
            added_at: membership.joined_at,
            moved_out_at: membership.left_at,
            closed_at: membership.closed_at(),
            waiting_on: pull.map(|pull| pull.waiting_on),
            waiting_since: pull.map(|pull| pull.since.time()),
            holders: name_holders(reader, pull.map_or(&[], |pull| &pull.holders)),
            assignees: assignees.map(|id| Some(login(*id))).collect(),
        };
        item.assignees.sort();
        view.hide_in_holds(&mut item.holders);
        view.hide_in(&AUTHOR, &mut item.assignees);
        carried_over.extend(carried.contains(&number).then(|| item.clone()));
        match (membership.left_at, item.closed_at) {
            (Some(_), _) => moved_out.push(item),
            (None, Some(_)) => finished.push(item),
            (None, None) => remaining.push(item),
        }
    }
    let context = view.context.clone();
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
