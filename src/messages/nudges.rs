//! One personal message a working day, about what waits on that person past its target.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use chrono::{DurationRound, TimeDelta};
use serde::{Deserialize, Serialize};
use tokio::sync::Mutex;

use super::coverage::is_stale;
use super::deliver::Route;
use super::{Messenger, NEEDS_PUBLIC_URL};
use crate::digest::{Digest, Line, Rest, Section};
use crate::jobs::{Attempt, BackgroundJob, Failure, Outcome};
use crate::model::{Asked, Filter, HoldReason, Query, Range, RepoId, Time, Visibility};
use crate::query::{ReadError, Scope};
use crate::reports::queue::{self, Late, Nudge};
use crate::reports::{View, pulls};
use crate::settings::{Settings, WorkingHours};
use crate::snapshot::Snapshots;
use crate::store::access::Secret;
use crate::store::db::Db;
use crate::store::repos::Repo;
use crate::store::{jobs, nudges, people};
use crate::words;

const MOST_LINES: usize = 10;

/// By login in lower case.
type Plan = BTreeMap<String, Nudge>;
/// With the minute and the filter that it was made for. Many messages are sent from one plan.
pub(super) type LastPlan = Arc<Mutex<Option<((Time, Filter), Arc<Plan>)>>>;

/// Open pull requests do not depend on the window.
pub(crate) async fn open(
    snapshots: &Snapshots,
    visibility: &Visibility,
    filter: &Filter,
) -> Result<View, ReadError> {
    View::open(
        snapshots,
        visibility,
        &Filter { range: Some(Range::Days28), from: None, to: None, ..filter.clone() },
    )
    .await
}

/// When each of these people works. Their logins are in lower case.
pub(crate) async fn hours_of(
    snapshots: &Snapshots,
    logins: &[String],
    now: Time,
) -> Result<Vec<WorkingHours>, ReadError> {
    let scope = Scope::open(snapshots, &Visibility::All, &Filter::default()).await?;
    let hours = |login: &String| match scope.accounts().holder(login) {
        Some(id) => scope.terms_of_wait(&Asked::Person(id), now).hours.clone(),
        None => scope.rules.personal_terms(login, &[], 0).hours.clone(),
    };
    Ok(logins.iter().map(hours).collect())
}

/// Takes out those who are away or have opted out, and what people have snoozed.
pub(crate) async fn wanted(
    db: &Db,
    plan: &Plan,
    only: Option<&str>,
    now: Time,
) -> sqlx::Result<Plan> {
    let (all, usual) = (nudges::preferences(db, only, now).await?, nudges::Preferences::default());
    let wanted = |(login, nudge): (&String, &Nudge)| {
        let preferences =
            Some(all.get(login).unwrap_or(&usual)).filter(|choice| choice.wants_nudges(now))?;
        let mut nudge = nudge.clone();
        nudge.pulls.retain(|pull| !preferences.snoozed.contains_key(&pull.key));
        (!nudge.pulls.is_empty()).then(|| (login.clone(), nudge))
    };
    Ok(plan
        .iter()
        .filter(|(login, _)| only.is_none_or(|only| only == *login))
        .filter_map(wanted)
        .collect())
}

#[derive(Serialize, Deserialize)]
pub(super) struct PlanNudges {}

impl BackgroundJob for PlanNudges {
    const KIND: &'static str = "plan_nudges";
    type Context = Messenger;

    async fn run(self, messenger: &Messenger, _: &Attempt<'_>) -> Result<Outcome, Failure> {
        let (settings, now) = (messenger.settings().await?, messenger.clock.now());
        let reachable = settings
            .people
            .iter()
            .filter(|person| person.slack.is_some() || person.email.is_some());
        let logins = Vec::from_iter(reachable.map(|person| person.login.to_lowercase()));
        let hours = hours_of(&messenger.snapshots, &logins, now).await?;
        let at_work = |(login, hours): (String, WorkingHours)| Some((login, hours.shift_at(now)?));
        let at_work = Vec::from_iter(logins.into_iter().zip(hours).filter_map(at_work));
        if at_work.is_empty() {
            return Ok(Outcome::Skipped("Nobody is at work"));
        }
        let plan =
            wanted(&messenger.db, &*messenger.nudge_plan(&settings).await?, None, now).await?;
        let due = at_work.into_iter().filter(|(login, _)| plan.contains_key(login));
        let due = due.map(|(login, (day, shift))| {
            SendNudge { login: login.clone() }.planned(format!("{login} {day}"), now, shift.end)
        });
        jobs::enqueue(messenger.db.primary(), &Vec::from_iter(due)).await?;
        Ok(Outcome::Done(String::new()))
    }
}

#[derive(Serialize, Deserialize)]
pub(super) struct SendNudge {
    login: String,
}

impl BackgroundJob for SendNudge {
    const KIND: &'static str = "nudge";
    type Context = Messenger;

    async fn run(self, messenger: &Messenger, attempt: &Attempt<'_>) -> Result<Outcome, Failure> {
        let (settings, now, login) =
            (messenger.settings().await?, messenger.clock.now(), &self.login);
        let person = settings.person(login).filter(|_| settings.nudges.enabled);
        let route = person.and_then(|person| Route::to_person(person, &messenger.forges.secrets));
        let Some(route) = route.transpose()? else {
            return Ok(Outcome::Skipped("Their nudges were switched off"));
        };
        if messenger.origin.is_none() {
            // Another server may have one.
            return Err(Failure::passing(NEEDS_PUBLIC_URL));
        }
        let plan = messenger.nudge_plan(&settings).await?;
        let Some(nudge) = wanted(&messenger.db, &plan, Some(login), now).await?.remove(login)
        else {
            return Ok(Outcome::Skipped("Nothing was left to remind them of"));
        };
        let (key, hours) = (
            Secret::new()?,
            hours_of(&messenger.snapshots, std::slice::from_ref(login), now).await?,
        );
        let digest = messenger.personal(&nudge, &key).await?;
        let outcome = messenger.deliver(&route, &digest.into(), attempt).await?;
        let judged_at = hours[0].a_working_day_after(now).unwrap_or(now + TimeDelta::days(1));
        let keys = Vec::from_iter(nudge.pulls.iter().map(|pull| pull.key));
        // It was sent, so a failure here must not have it sent again.
        if let Err(error) =
            nudges::record(&messenger.db, login, &keys, (now, judged_at), &key).await
        {
            tracing::warn!("cannot record a nudge: {error}");
        }
        Ok(outcome)
    }
}

impl Messenger {
    async fn nudge_plan(&self, settings: &Settings) -> Result<Arc<Plan>, Failure> {
        let now = self.clock.now();
        let basis = (
            now.duration_trunc(TimeDelta::minutes(1)).unwrap_or(now),
            self.filter(&settings.nudges.filter),
        );
        let mut last = self.last_plan.lock().await;
        if let Some((_, plan)) = last.as_ref().filter(|last| last.0 == basis) {
            return Ok(plan.clone());
        }
        let view = open(&self.snapshots, &Visibility::All, &basis.1).await?;
        let mut plan = queue::for_people(&view)?;
        let reader = view.reader();
        plan.values_mut()
            .for_each(|nudge| nudge.pulls.retain(|pull| !is_stale(reader, pull.key.0, now)));
        Ok(last.insert((basis, Arc::new(plan))).1.clone())
    }

    /// `key` lets the reader of the message manage their nudges on a server without sign-in.
    async fn personal(&self, nudge: &Nudge, key: &Secret) -> Result<Digest, Failure> {
        let repo_ids = BTreeSet::from_iter(nudge.pulls.iter().map(|pull| pull.key.0));
        let filter = Filter { as_of: self.clock.0, ..Filter::default() };
        let view =
            open(&self.snapshots, &Visibility::Only(repo_ids.into_iter().collect()), &filter)
                .await?;
        let found = Vec::from_iter(pulls::by_keys(&view, nudge.pulls.iter().map(|pull| pull.key)));
        let (repos, context) = (view.reader().visible.clone(), view.context.clone());
        let mut readable = Vec::<RepoId>::new();
        for repo in repos.values() {
            readable.extend(self.may_read(nudge, repo).await.then_some(repo.id));
        }
        let path = format!("/nudges{}", Query::default().and("key", key.reveal()));
        let queue = format!("/queue{}", Query::default().and("person", &nudge.person));
        let clock =
            self.settings().await?.nudges.filter.filter().clock.unwrap_or(context.filter.clock);
        let is_review =
            |late: &Late| matches!(late.reason, HoldReason::Requested | HoldReason::ReviewedBefore);
        let section = |heading, as_reviewer: bool| {
            let late =
                Vec::from_iter(nudge.pulls.iter().filter(|pull| {
                    is_review(pull) == as_reviewer && readable.contains(&pull.key.0)
                }));
            let lines = late.iter().take(MOST_LINES).filter_map(|late| {
                let pull = found
                    .iter()
                    .find(|pull| (&pull.repo, pull.number) == (&late.repo, late.number))?;
                let detail = format!(
                    "{}, waiting for {}",
                    words::reason_to_holder(late.reason),
                    words::wait(Some(late.waited), pull, clock)
                );
                Some(Line::of_pull(pull, &detail, &Query::default()))
            });
            Section::new(heading, lines.collect(), late.len(), queue.clone())
        };
        let mut sections = vec![section("To review", true), section("Your own", false)];
        let unnamed =
            nudge.pulls.len() - sections.iter().map(|section| section.total).sum::<usize>();
        let line = Line {
            text: words::plural(unnamed as i64, "pull request"),
            detail: "Your access could not be confirmed, so they are not named here".to_owned(),
            path: queue.clone(),
            url: None,
        };
        let mut private =
            Section::new("In private repositories", vec![line], unnamed, queue.clone());
        private.rest = Rest::Nothing;
        sections.push(private);
        sections.retain(|section| section.total > 0);
        let count = nudge.pulls.len() as i64;
        Ok(Digest {
            title: format!(
                "{} {} waiting on you",
                words::plural(count, "pull request"),
                if count == 1 { "is" } else { "are" }
            ),
            scope: format!("For {} · each is past its target", nudge.person),
            is_generated: context.data.generated,
            sections,
            path,
            action: "Snooze, mark yourself away or opt out",
        })
    }

    /// Whether the repository is public, or its forge says now that this person can read it.
    async fn may_read(&self, nudge: &Nudge, repo: &Repo) -> bool {
        if repo.is_public() {
            return true;
        }
        let Ok(Some(client)) = self.forges.client_for(repo.forge(), &repo.host).await else {
            return false;
        };
        let confirmed = async {
            // An id means something only on its own host.
            let mut conn = self.db.primary().acquire().await?;
            let accounts = people::accounts_on(&mut conn, &nudge.person, &repo.host).await?;
            drop(conn);
            for (login, id) in accounts {
                if client.is_reader(&repo.name, &login, id).await? == Some(true) {
                    return anyhow::Ok(true);
                }
            }
            Ok(false)
        };
        let unconfirmed = |error: &_| tracing::warn!("cannot confirm a person's access: {error}");
        confirmed.await.inspect_err(unconfirmed).unwrap_or(false)
    }
}
