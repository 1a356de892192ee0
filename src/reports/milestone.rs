//! One milestone, down to its items.

use std::collections::HashSet;

use chrono::{DateTime, Utc};
use serde::Serialize;
use utoipa::ToSchema;

use super::milestones::{Progress, add_outlooks, is_carried_over, progress};
use super::queue::{NamedHold, name_holders};
use super::{Context, View};
use crate::model::dimensions::AUTHOR;
use crate::model::{Blocker, ForgePage, Turn, shown_number};
use crate::query::{ReadError, Result, StayRow};
use crate::snapshot::Fate;

#[derive(Debug, Serialize, ToSchema)]
pub(crate) struct MilestoneDetail {
    #[serde(flatten)]
    pub context: Context,
    #[serde(flatten)]
    pub progress: Progress,
    /// Its open items. In each list, the item that joined last comes first.
    pub remaining: Vec<MilestoneItem>,
    /// Its closed items, dropped ones too.
    pub finished: Vec<MilestoneItem>,
    /// The items that left it.
    pub moved_out: Vec<MilestoneItem>,
    /// The items that were still open when the milestone was closed. Each is in another list too.
    pub carried_over: Vec<MilestoneItem>,
    /// Its pull requests that are merged but have not shipped. Each is among the closed ones too.
    pub unshipped: Vec<MilestoneItem>,
    /// Backports of its pull requests that are still open, wherever they are filed.
    pub open_backports: Vec<Backport>,
}

#[derive(Debug, Serialize, ToSchema)]
pub(crate) struct Backport {
    /// Its number in the repository.
    pub number: i32,
    /// Its title.
    pub title: String,
    /// The pull request in the milestone that it repeats.
    pub original: i32,
}

#[derive(Debug, Clone, Serialize, ToSchema)]
pub(crate) struct MilestoneItem {
    /// Its number in the repository.
    pub number: i32,
    /// It is a pull request, and not an issue.
    pub is_pull: bool,
    /// Its title.
    pub title: String,
    /// Its address on its forge. Generated history has none.
    pub url: Option<String>,
    /// When it last joined the milestone.
    pub added_at: DateTime<Utc>,
    /// When it left, if it has.
    pub moved_out_at: Option<DateTime<Utc>>,
    /// When it was closed, if it is.
    pub closed_at: Option<DateTime<Utc>>,
    /// For a closed one: whether it was not delivered. It is `null` where the source gives no reason.
    pub dropped: Option<bool>,
    /// What holds an open pull request up, where no person does.
    pub blocked_by: Option<Blocker>,
    /// Whom an open pull request waits on.
    pub waiting_on: Option<Turn>,
    /// Since when it does.
    pub waiting_since: Option<DateTime<Utc>>,
    /// Who must act on it.
    pub holders: Vec<NamedHold>,
    /// Who is assigned to an open issue. They have no history, so `as_of` shows today's.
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
    let (mut remaining, mut finished, mut moved_out) = (Vec::new(), Vec::new(), Vec::new());
    let (mut carried_over, mut unshipped) = (Vec::new(), Vec::new());
    let courses = reader.repo(key.0).into_iter().flat_map(|repo| repo.courses());
    let courses = Vec::from_iter(courses.filter(|course| course.counts()));
    for StayRow { number, is_pull, stay: membership, is_dropped, .. } in stays {
        let pull = reader.entry((key.0, number)).and_then(|entry| reader.open_pull(entry));
        let pull = pull.as_ref();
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
            waiting_since: pull.map(|pull| pull.since),
            blocked_by: pull.and_then(|pull| pull.blocked_by),
            dropped: membership.closed_at().and(is_dropped),
            holders: pull.map_or(Vec::new(), |pull| name_holders(reader, pull, &pull.holders)),
            assignees: assignees.map(|id| Some(login(*id))).collect(),
        };
        item.assignees.sort();
        view.hide_in_holds(&mut item.holders);
        view.hide_in(&AUTHOR, &mut item.assignees);
        carried_over.extend(carried.contains(&number).then(|| item.clone()));
        let is_waiting = courses.iter().any(|course| course.fate(number) == Some(Fate::Unshipped));
        unshipped.extend((is_waiting && membership.left_at.is_none()).then(|| item.clone()));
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
        unshipped,
        finished,
        moved_out,
        carried_over,
        open_backports,
    })
}
