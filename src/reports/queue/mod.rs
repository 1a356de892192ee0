//! Every open pull request, and whose turn it is.

mod suggestions;

use std::cmp::Reverse;
use std::collections::HashMap;

use serde::Serialize;
use utoipa::ToSchema;

use self::suggestions::{Experience, Experiences, Need, Subject};
use super::pulls::{self, Pull};
use super::standup::Few;
use super::{Context, View};
use crate::model::{ActorId, BadParam, Cursor, ItemKey, Paging, Params, Time, Turn, named_enum};
use crate::store::read::{OpenPull, Result};

const MOST_SUGGESTIONS: usize = 3;

named_enum! {
    /// By the length of the wait alone, whoever's turn it is.
    QueueOrder { Longest = "longest", Shortest = "shortest" }
}

/// What the queue takes beyond the filter.
#[derive(Debug, Clone, Default)]
pub struct Picks {
    /// Only what waits on these people.
    pub person: Vec<String>,
    pub waiting_on: Option<Turn>,
    pub overdue: Option<bool>,
    pub sort: Option<QueueOrder>,
    /// Only what was opened before this and has changed hands since.
    pub moved_since: Option<Time>,
}

impl Picks {
    pub fn take(params: &mut Params) -> std::result::Result<Self, BadParam> {
        Ok(Self {
            person: params.many("person")?,
            waiting_on: params.one("waiting_on")?,
            overdue: params.flag("overdue")?,
            sort: params.one("sort")?,
            moved_since: None,
        })
    }
}

/// Open pull requests whatever the window: those that wait on reviewers first, longest first.
#[derive(Debug, Serialize, ToSchema)]
pub struct Queue {
    #[serde(flatten)]
    pub context: Context,
    pub person: Vec<String>,
    /// How long a pull request may wait on reviewers.
    pub target: String,
    /// These four and `people` leave `waiting_on` and `overdue` aside; `total` obeys them.
    pub on_reviewers: usize,
    pub on_author: usize,
    pub on_merge: usize,
    pub overdue: usize,
    pub people: Vec<Holder>,
    pub total: usize,
    pub pulls: Vec<Waiting>,
    pub next: Option<String>,
}

/// A person on whom something waits.
#[derive(Debug, Default, Serialize, ToSchema)]
pub struct Holder {
    pub login: String,
    pub to_review: usize,
    /// Their own: to answer, to finish or to merge.
    pub own: usize,
    pub overdue: usize,
    /// Requests to them, in the picked repositories, whoever's turn it is.
    pub pending: usize,
    pub overloaded: bool,
}

#[derive(Debug, Serialize, ToSchema)]
pub struct Waiting {
    #[serde(flatten)]
    pub pull: Pull,
    /// Seconds since `waiting_since`.
    pub waited: i64,
    /// It has waited on reviewers for longer than the target.
    pub overdue: bool,
    /// Those who are asked, else those who reviewed it before; or its author.
    pub people: Vec<String>,
    pub teams: Vec<String>,
    /// For one that waits on nobody or on someone overloaded.
    pub suggestions: Vec<Suggestion>,
}

#[derive(Debug, Serialize, ToSchema)]
pub struct Suggestion {
    pub login: String,
    pub reason: String,
}

struct Entry {
    pull: OpenPull,
    people: Vec<ActorId>,
    teams: Vec<String>,
    /// `people`, and the members of `teams`.
    holders: Vec<ActorId>,
    overdue: bool,
}

/// The open pull requests, read once, to be listed in several ways.
pub(super) struct Open {
    entries: Vec<Entry>,
    pending: HashMap<ActorId, usize>,
    overloaded_at: usize,
}

pub async fn report(view: &mut View, picks: &Picks, paging: &Paging) -> Result<Queue> {
    let open = Open::read(view).await?;
    let mut theirs = Vec::from_iter(&open.entries);
    if !picks.person.is_empty() {
        let people = view.reader.accounts_named(&picks.person).await?;
        theirs.retain(|entry| entry.holders.iter().any(|holder| people.contains(holder)));
    }
    let mut listed = in_order(view, theirs.iter().copied(), picks);
    let total = listed.len();
    listed.retain(|(place, _)| Some(place) > paging.cursor.as_ref());
    let has_more = listed.len() > paging.limit;
    listed.truncate(paging.limit);
    let page = Vec::from_iter(listed.iter().map(|(_, entry)| *entry));
    let on = |turn| theirs.iter().filter(|entry| entry.pull.waiting_on == turn).count();
    Ok(Queue {
        context: view.context.clone(),
        person: picks.person.clone(),
        target: view.reader.rules.settings.targets.review_wait.into(),
        on_reviewers: on(Turn::Reviewers),
        on_author: on(Turn::Author),
        on_merge: on(Turn::Merge),
        overdue: theirs.iter().filter(|entry| entry.overdue).count(),
        people: open.holders(view).await?,
        total,
        pulls: open.rows(view, &page).await?,
        next: listed.last().filter(|_| has_more).map(|(place, _)| place.to_string()),
    })
}

/// Those that the picks list, `person` aside, each with its place.
fn in_order<'e>(
    view: &View,
    entries: impl Iterator<Item = &'e Entry>,
    picks: &Picks,
) -> Vec<(Cursor, &'e Entry)> {
    let is_listed = |Entry { pull, overdue, .. }: &&Entry| {
        picks.waiting_on.is_none_or(|turn| turn == pull.waiting_on)
            && picks.overdue.is_none_or(|wanted| wanted == *overdue)
            && picks.moved_since.is_none_or(|at| pull.opened_at < at && at <= pull.waiting_since)
    };
    let place = |Entry { pull, .. }: &Entry| Cursor {
        key: match picks.sort {
            None => ((pull.waiting_on as i64) << 40) + pull.waiting_since.timestamp(),
            Some(QueueOrder::Longest) => pull.waiting_since.timestamp(),
            Some(QueueOrder::Shortest) => -pull.waiting_since.timestamp(),
        },
        number: pull.number,
        repo: view.reader.repo_name(pull.repo_id).to_owned(),
    };
    let mut listed = Vec::from_iter(entries.filter(is_listed).map(|entry| (place(entry), entry)));
    listed.sort_by(|a, b| a.0.cmp(&b.0));
    listed
}

impl Open {
    pub(super) async fn read(view: &mut View) -> Result<Self> {
        let mut asked: HashMap<ItemKey, (Vec<ActorId>, Vec<String>)> = HashMap::new();
        let mut pending: HashMap<ActorId, usize> = HashMap::new();
        for request in view.reader.pending_requests().await? {
            let (people, teams) = asked.entry((request.repo_id, request.number)).or_default();
            people.extend(request.actor_id);
            teams.extend(request.team);
            request.actor_id.into_iter().for_each(|id| *pending.entry(id).or_default() += 1);
        }
        let pulls = view.reader.open_pulls().await?;
        let members = view.reader.teams();
        let (rules, now) = (view.reader.rules.clone(), view.now());
        let targets = &rules.settings.targets;
        let allowed = targets.review_wait.seconds(&rules.settings.working_hours);
        let entry = |mut pull: OpenPull| {
            let on_reviewers = pull.waiting_on == Turn::Reviewers;
            let (people, teams) = match asked.remove(&(pull.repo_id, pull.number)) {
                _ if !on_reviewers => (vec![pull.author_id], Vec::new()),
                Some(asked) => asked,
                None => (std::mem::take(&mut pull.reviewers), Vec::new()),
            };
            let in_teams = teams.iter().filter_map(|team| members.get(team.as_str())).flatten();
            let in_teams = in_teams.filter(|member| **member != pull.author_id);
            let mut holders = Vec::from_iter(people.iter().chain(in_teams).copied());
            holders.sort();
            holders.dedup();
            let waited = rules.calendar.span(pull.waiting_since, now).on(targets.review_wait.clock);
            Entry { overdue: on_reviewers && waited > allowed, pull, people, teams, holders }
        };
        let entries = pulls.into_iter().map(entry).collect();
        Ok(Self { entries, pending, overloaded_at: targets.overloaded_at.get() as usize })
    }

    pub(super) async fn first_few(
        &self,
        view: &mut View,
        picks: &Picks,
        most: usize,
    ) -> Result<Few<Waiting>> {
        let listed = in_order(view, self.entries.iter(), picks);
        let first = Vec::from_iter(listed.iter().take(most).map(|(_, entry)| *entry));
        Ok(Few { total: listed.len(), pulls: self.rows(view, &first).await? })
    }

    fn pending_of(&self, person: ActorId) -> usize {
        self.pending.get(&person).copied().unwrap_or(0)
    }

    async fn holders(&self, view: &mut View) -> Result<Vec<Holder>> {
        let mut holders: HashMap<ActorId, Holder> = HashMap::new();
        for entry in &self.entries {
            for id in &entry.holders {
                let holder = holders.entry(*id).or_default();
                let on_reviewers = entry.pull.waiting_on == Turn::Reviewers;
                *(if on_reviewers { &mut holder.to_review } else { &mut holder.own }) += 1;
                holder.overdue += usize::from(entry.overdue);
            }
        }
        let actors = view.reader.actors(holders.keys().copied()).await?;
        let is_person = |id: &ActorId| actors.get(*id).is_some_and(|actor| actor.role.is_none());
        let named = holders.into_iter().filter(|(id, _)| is_person(id)).map(|(id, holder)| {
            let pending = self.pending_of(id);
            Holder {
                login: actors.login(id),
                pending,
                overloaded: self.is_overloaded(id),
                ..holder
            }
        });
        let mut holders = Vec::from_iter(named);
        holders
            .sort_by_cached_key(|h| (Reverse((h.to_review + h.own, h.to_review)), h.login.clone()));
        Ok(holders)
    }

    fn is_overloaded(&self, person: ActorId) -> bool {
        self.pending_of(person) >= self.overloaded_at
    }

    /// `None` unless it waits on reviewers, and on nobody or on someone overloaded.
    fn need<'p>(&self, entry: &Entry, pull: &'p Pull) -> Option<Need<'p>> {
        let is_stranded = entry.people.iter().any(|person| self.is_overloaded(*person))
            || (entry.people.is_empty() && entry.teams.is_empty());
        let OpenPull { repo_id: repo, author_id: author, waiting_on, .. } = entry.pull;
        (waiting_on == Turn::Reviewers && is_stranded).then_some(Need {
            repo,
            author,
            labels: &pull.labels,
        })
    }

    async fn rows(&self, view: &mut View, page: &[&Entry]) -> Result<Vec<Waiting>> {
        let keys = Vec::from_iter(page.iter().map(|entry| (entry.pull.repo_id, entry.pull.number)));
        let pulls = pulls::by_keys(view, &keys).await?;
        let entries = || page.iter().zip(&pulls);
        let needs = Vec::from_iter(entries().filter_map(|(entry, pull)| self.need(entry, pull)));
        let experiences = Experiences::read(view, &needs).await?;
        let candidates = |(entry, pull): (&&Entry, _)| {
            let is_free = |person| {
                ![ActorId::GHOST, entry.pull.author_id].contains(&person)
                    && !entry.people.contains(&person)
                    && !self.is_overloaded(person)
            };
            let need = self.need(entry, pull);
            need.map_or(Vec::new(), |need| experiences.best(&need, is_free, MOST_SUGGESTIONS))
        };
        let candidates = Vec::from_iter(entries().map(candidates));
        let mut named = Vec::from_iter(candidates.iter().flatten().map(|one| one.person));
        named.extend(page.iter().flat_map(|entry| &entry.people));
        let actors = view.reader.actors(named).await?;
        let row = |((entry, pull), candidates): ((&&Entry, Pull), Vec<Experience<'_>>)| {
            let mut people = Vec::from_iter(entry.people.iter().map(|id| actors.login(*id)));
            let mut teams = entry.teams.clone();
            people.sort();
            teams.sort();
            let suggest = |one: &Experience<'_>| Suggestion {
                login: actors.login(one.person),
                reason: self.reason(one, &pull),
            };
            let waited = view.reader.rules.calendar.span(entry.pull.waiting_since, view.now());
            Waiting {
                suggestions: candidates.iter().map(suggest).collect(),
                pull,
                waited: waited.on(view.filter().clock),
                overdue: entry.overdue,
                people,
                teams,
            }
        };
        Ok(page.iter().zip(pulls).zip(candidates).map(row).collect())
    }

    fn reason(&self, one: &Experience<'_>, pull: &Pull) -> String {
        let what = match one.subject {
            Subject::Label(label) => format!("labelled {label}"),
            Subject::Author(_) => format!("by {}", pull.author),
        };
        format!("reviewed {} {what}; {} pending", one.pulls, self.pending_of(one.person))
    }
}
