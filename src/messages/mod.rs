//! What the server sends by itself: scheduled standups and boards, personal nudges, and alerts.
//!
//! Every server plans the same jobs under the same keys, so each message is sent once.

pub(crate) mod alerts;
mod boards;
pub(crate) mod coverage;
pub(crate) mod deliver;
mod lanes;
pub(crate) mod nudges;
pub(crate) mod schedules;

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use chrono::{DurationRound, TimeDelta};
use futures_util::future::BoxFuture;
use tokio::sync::Semaphore;

use self::alerts::{CheckAlerts, SendAlert};
use self::deliver::{Parcel, Route};
use self::lanes::Lanes;
use self::nudges::{PlanNudges, SendNudge};
use self::schedules::SendScheduled;
use crate::analysis::Rules;
use crate::charts::Chart;
use crate::digest::Digest;
use crate::jobs::{Attempt, BackgroundJob, Failure, Outcome, WallClock};
use crate::model::{Filter, Time, Visibility, stable_hash};
use crate::query::ReadError;
use crate::secrets::Secrets;
use crate::settings::{Destination, FilterText, Settings};
use crate::snapshot::Snapshots;
use crate::sources::forges::Forges;
use crate::store::db::Db;
use crate::store::{self, jobs, state};

const POLL: Duration = Duration::from_secs(2);
/// How often alerts are checked and nudges are planned.
const CHECK_EVERY: TimeDelta = TimeDelta::minutes(15);
/// How long the log of messages and the record of nudges are kept.
pub(crate) const KEPT: TimeDelta = TimeDelta::days(30);

/// How long a message that an admin sends again is tried.
const RESENT_WITHIN: TimeDelta = TimeDelta::hours(2);
/// Making a message takes a database connection and memory, which sending it does not.
const MADE_AT_ONCE: usize = 2;
const NEEDS_PUBLIC_URL: &str =
    "nudges need --public-url, for the link by which people snooze them or opt out";

pub(crate) const TEST: &str = "test";
/// The kinds of job that send something.
pub(crate) const SENDING_KINDS: [&str; 4] =
    [SendScheduled::KIND, SendNudge::KIND, SendAlert::KIND, TEST];

/// Draws the chart with this name and query.
pub(crate) type Draw = Arc<
    dyn Fn(Visibility, String, String) -> BoxFuture<'static, Result<Chart, Failure>> + Send + Sync,
>;

pub(crate) struct Message {
    pub digest: Digest,
    /// Each with its note. They are sent as pictures where the destination takes them.
    pub charts: Vec<(Chart, String)>,
}

impl From<Digest> for Message {
    fn from(digest: Digest) -> Self {
        Self { digest, charts: Vec::new() }
    }
}

impl From<ReadError> for Failure {
    fn from(error: ReadError) -> Self {
        match error {
            ReadError::Database(error) => error.into(),
            mistake => Self::Lasting(mistake.to_string()),
        }
    }
}

#[derive(Clone)]
pub struct Messenger {
    db: Db,
    snapshots: Snapshots,
    forges: Forges,
    /// The dashboard's address, for links. Without it, links lead to the forge.
    origin: Option<String>,
    draw: Draw,
    clock: WallClock,
    last_plan: nudges::LastPlan,
    /// Whoever makes a message holds a permit.
    making: Arc<Semaphore>,
}

impl Messenger {
    pub(crate) fn new(
        snapshots: Snapshots,
        forges: Forges,
        origin: Option<String>,
        draw: Draw,
    ) -> Self {
        let (clock, making) = (WallClock::default(), Arc::new(Semaphore::new(MADE_AT_ONCE)));
        Self {
            db: snapshots.db.clone(),
            snapshots,
            forges,
            origin,
            draw,
            clock,
            last_plan: Arc::default(),
            making,
        }
    }

    /// One for which it is this time, and whose reports are as of this time.
    pub fn at(&self, time: Time) -> Self {
        Self { clock: WallClock(Some(time)), ..self.clone() }
    }

    /// Plans what is to come, and does all that is due.
    pub async fn tick(&self) -> Result<()> {
        let (settings, mut lanes) = (self.settings().await?, Lanes::default());
        self.plan(&settings).await?;
        loop {
            lanes.start_due(self, &settings).await?;
            let Some(outcome) = lanes.next_done().await else { return Ok(()) };
            outcome?;
        }
    }

    /// Never returns.
    pub(crate) async fn run(self) {
        let (mut lanes, mut planned, mut last_trouble) = (Lanes::default(), None, String::new());
        loop {
            let step = self.db.unless_silent(async {
                let basis = (crate::model::present(), self.settings().await?);
                if planned.as_ref() != Some(&basis) {
                    self.plan(&basis.1).await?;
                    planned = Some(basis.clone());
                }
                lanes.start_due(&self, &basis.1).await
            });
            let mut outcome = step.await.map_err(anyhow::Error::from).flatten();
            let next_step = tokio::time::Instant::now() + POLL;
            while let Ok(Some(done)) = tokio::time::timeout_at(next_step, lanes.next_done()).await {
                outcome = outcome.and(done);
            }
            let trouble = outcome.err().map(|error| format!("{error:#}")).unwrap_or_default();
            if !trouble.is_empty() && trouble != last_trouble {
                tracing::warn!("messages are held up: {trouble}");
            }
            last_trouble = trouble;
            tokio::time::sleep_until(next_step).await;
        }
    }

    async fn plan(&self, settings: &Settings) -> Result<()> {
        let now = self.clock.now();
        let mut planned = schedules::upcoming(&Rules::of(settings.clone()), now);
        let keys = Vec::from_iter(planned.iter().map(|job| job.key.as_str()));
        jobs::cancel_future(&self.db, SendScheduled::KIND, &keys, now).await?;
        let start = now.duration_trunc(CHECK_EVERY)?;
        let (key, end) = (start.to_rfc3339(), start + CHECK_EVERY);
        planned.extend(
            settings.nudges.enabled.then(|| PlanNudges {}.planned(key.clone(), start, end)),
        );
        if !settings.alerts.is_empty() {
            // An edit changes the key, so it is checked at once.
            let definitions = Vec::from_iter(settings.alerts.iter().map(alerts::definition));
            let edition = stable_hash(&Vec::from_iter(definitions.iter().map(String::as_str)));
            planned.push(CheckAlerts {}.planned(format!("{key} {edition}"), start, end));
        }
        jobs::enqueue(self.db.primary(), &planned).await?;
        let alerts = Vec::from_iter(settings.alerts.iter().map(|alert| alert.name.as_str()));
        store::alerts::keep_only(&self.db, &alerts).await?;
        for job in jobs::end_overdue(&self.db, now).await? {
            if SENDING_KINDS.contains(&&*job.kind) {
                tracing::warn!(
                    kind = job.kind,
                    id = job.id,
                    "a message was given up: see /messages"
                );
            }
        }
        self.observe_coverage(settings).await?;
        store::withdrawn::purge(&self.db).await?;
        store::nudges::purge(&self.db, now - KEPT).await?;
        Ok(jobs::purge(&self.db, now - KEPT).await?)
    }

    async fn settings(&self) -> sqlx::Result<Settings> {
        state::settings(self.db.primary()).await
    }

    fn filter(&self, text: &FilterText) -> Filter {
        Filter { as_of: self.clock.0, ..text.filter() }
    }

    fn route(&self, destination: Option<&Destination>) -> Result<Route, Failure> {
        let destination = destination.ok_or_else(|| {
            Failure::Lasting("its destination is no longer in the settings".to_owned())
        })?;
        // A missing secret may yet be set, or another server may have it.
        Route::to(destination, &self.forges.secrets).map_err(Failure::passing)
    }

    async fn prepare<'a>(
        &self,
        route: &'a Route,
        message: &Message,
    ) -> Result<Parcel<'a>, Failure> {
        let pictures = match route.takes_pictures() && !message.charts.is_empty() {
            true => self.in_turn(deliver::pictures(message)).await?,
            false => Vec::new(),
        };
        route.prepare(message, pictures, self.origin.as_deref()).await
    }

    /// Does a heavy part of making a message, once few enough others are at it.
    fn in_turn<T>(&self, work: impl Future<Output = T>) -> impl Future<Output = T> {
        let work = Box::pin(work);
        async {
            let _permit = self.making.acquire().await;
            work.await
        }
    }

    async fn deliver(
        &self,
        route: &Route,
        message: &Message,
        attempt: &Attempt<'_>,
    ) -> Result<Outcome, Failure> {
        let parcel = self.prepare(route, message).await?;
        attempt.begin_sending().await?;
        let mut parts = attempt.job.sent_parts.clone();
        let sent = parcel.send(&mut parts).await;
        if let Err(failure) = &sent
            && parts != attempt.job.sent_parts
        {
            // Without this record, another attempt would send those parts twice.
            let recorded = jobs::set_sent_parts(&self.db, &attempt.job, &parts).await;
            recorded.map_err(|_| Failure::Unknown(failure.to_string()))?;
        }
        sent.map(|how| Outcome::Done(how.to_owned()))
    }

    /// Queues a message that did not arrive again. It is made anew, from the present data.
    pub(crate) async fn send_again(&self, id: i64) -> sqlx::Result<()> {
        let kinds = [SendScheduled::KIND, SendNudge::KIND, SendAlert::KIND];
        jobs::requeue(&self.db, &kinds, id, self.clock.now() + RESENT_WITHIN).await
    }

    /// Sends at once, and notes in the log how it went. `of` says whether `name` is that of a
    /// `schedule` or a `destination`.
    pub(crate) async fn send_test(
        &self,
        (of, name): (&str, &str),
        destination: Option<&Destination>,
        mut message: Message,
    ) -> sqlx::Result<()> {
        message.digest.title.insert_str(0, "Test: ");
        let sent = async {
            let route = self.route(destination)?;
            self.prepare(&route, &message).await?.send(&mut Vec::new()).await
        };
        let (state, outcome) = match sent.await {
            Ok(how) => (jobs::JobState::Done, how.to_owned()),
            Err(Failure::Unknown(cause)) => (jobs::JobState::Unknown, cause),
            Err(failure) => (jobs::JobState::Failed, failure.to_string()),
        };
        let now = self.clock.now();
        let job = jobs::NewJob {
            kind: TEST,
            key: now.to_rfc3339(),
            payload: serde_json::json!({"name": name, "of": of}),
            due_at: now,
            expires_at: now,
        };
        jobs::record(&self.db, job, state, &outcome.replace(char::is_control, " ")).await
    }
}

/// Refuses settings whose messages could not be sent with these secrets.
pub(crate) fn check(settings: &Settings, secrets: &Secrets, has_public_url: bool) -> Result<()> {
    for destination in &settings.destinations {
        Route::to(destination, secrets)
            .with_context(|| format!("the destination {:?}", destination.name))?;
    }
    if settings.nudges.enabled {
        ensure!(has_public_url, NEEDS_PUBLIC_URL);
        for person in &settings.people {
            Route::to_person(person, secrets)
                .transpose()
                .with_context(|| format!("nudges for {}", person.login))?;
        }
    }
    Ok(())
}
