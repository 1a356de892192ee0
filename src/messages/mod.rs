//! What the server sends by itself: scheduled standups and boards, personal nudges, and alerts.
//!
//! Every server plans the same jobs under the same keys, so each message is sent once.

pub(crate) mod alerts;
pub(crate) mod deliver;
pub(crate) mod nudges;
pub(crate) mod schedules;

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use chrono::{DurationRound, TimeDelta};
use futures_util::future::BoxFuture;

use self::alerts::{CheckAlerts, SendAlert};
use self::deliver::Route;
use self::nudges::{PlanNudges, SendNudge};
use self::schedules::SendScheduled;
use crate::analysis::Rules;
use crate::charts::Chart;
use crate::digest::Digest;
use crate::jobs::{Attempt, BackgroundJob, Failure, Outcome, WallClock};
use crate::model::{Filter, Time};
use crate::reports::View;
use crate::secrets::Secrets;
use crate::settings::{Destination, FilterText, Settings};
use crate::sources::github::Connection;
use crate::store::db::Db;
use crate::store::read::Visibility;
use crate::store::{self, jobs, state};

const POLL: Duration = Duration::from_secs(2);
/// How often alerts are checked and nudges are planned.
const CHECK_EVERY: TimeDelta = TimeDelta::minutes(15);
/// How long the log of messages and the record of nudges are kept.
pub(crate) const KEPT: TimeDelta = TimeDelta::days(30);

const TEST: &str = "test";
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

#[derive(Clone)]
pub struct Messenger {
    db: Db,
    github: Connection,
    /// The dashboard's address, for links. Without it, links lead to GitHub.
    origin: Option<String>,
    draw: Draw,
    clock: WallClock,
    last_plan: nudges::LastPlan,
}

impl Messenger {
    pub(crate) fn new(db: Db, github: Connection, origin: Option<String>, draw: Draw) -> Self {
        Self { db, github, origin, draw, clock: WallClock::default(), last_plan: Arc::default() }
    }

    /// One for which it is this time, and whose reports are as of this time.
    pub fn at(&self, time: Time) -> Self {
        Self { clock: WallClock(Some(time)), ..self.clone() }
    }

    /// Plans what is to come, and does all that is due.
    pub async fn tick(&self) -> Result<()> {
        self.plan(&self.settings().await?).await?;
        self.work().await
    }

    /// Never returns.
    pub(crate) async fn run(self) {
        let (mut planned, mut last_trouble) = (None, String::new());
        loop {
            let step = self.db.unless_silent(async {
                let basis = (View::present(), self.settings().await?);
                if planned.as_ref() != Some(&basis) {
                    self.plan(&basis.1).await?;
                    planned = Some(basis);
                }
                self.work().await
            });
            let outcome = step.await.map_err(anyhow::Error::from).flatten();
            let trouble = outcome.err().map(|error| format!("{error:#}")).unwrap_or_default();
            if !trouble.is_empty() && trouble != last_trouble {
                tracing::warn!("messages are held up: {trouble}");
            }
            last_trouble = trouble;
            tokio::time::sleep(POLL).await;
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
        planned
            .extend((!settings.alerts.is_empty()).then(|| CheckAlerts {}.planned(key, start, end)));
        jobs::enqueue(self.db.primary(), &planned).await?;
        let alerts = Vec::from_iter(settings.alerts.iter().map(|alert| alert.name.as_str()));
        store::alerts::keep_only(&self.db, &alerts).await?;
        jobs::end_overdue(&self.db, now).await?;
        store::nudges::purge(&self.db, now - KEPT).await?;
        Ok(jobs::purge(&self.db, now - KEPT).await?)
    }

    async fn work(&self) -> Result<()> {
        let kinds = [
            SendScheduled::KIND,
            PlanNudges::KIND,
            SendNudge::KIND,
            CheckAlerts::KIND,
            SendAlert::KIND,
        ];
        while let Some(attempt) = Attempt::claim(&self.db, &kinds, self.clock).await? {
            match &*attempt.job.kind {
                SendScheduled::KIND => Box::pin(attempt.run::<SendScheduled>(self)).await,
                PlanNudges::KIND => Box::pin(attempt.run::<PlanNudges>(self)).await,
                SendNudge::KIND => Box::pin(attempt.run::<SendNudge>(self)).await,
                CheckAlerts::KIND => Box::pin(attempt.run::<CheckAlerts>(self)).await,
                _ => Box::pin(attempt.run::<SendAlert>(self)).await,
            }?;
        }
        Ok(())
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
        Route::to(destination, &self.github.secrets).map_err(Failure::passing)
    }

    async fn deliver(
        &self,
        route: &Route,
        message: &Message,
        attempt: &Attempt<'_>,
    ) -> Result<Outcome, Failure> {
        let parcel = route.prepare(message, self.origin.as_deref()).await?;
        attempt.begin_sending().await?;
        parcel.send().await.map(Outcome::Done)
    }

    /// Sends at once, and notes in the log how it went.
    pub(crate) async fn send_test(
        &self,
        name: &str,
        destination: Option<&Destination>,
        mut message: Message,
    ) -> sqlx::Result<()> {
        message.digest.title.insert_str(0, "Test: ");
        let sent = async {
            self.route(destination)?.prepare(&message, self.origin.as_deref()).await?.send().await
        };
        let (state, outcome) = match sent.await {
            Ok(text) => (jobs::JobState::Done, text),
            Err(failure) => (jobs::JobState::Failed, failure.to_string()),
        };
        let now = self.clock.now();
        let job = jobs::NewJob {
            kind: TEST,
            key: now.to_rfc3339(),
            payload: serde_json::json!({"name": name}),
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
        ensure!(
            has_public_url,
            "nudges need --public-url, for the link by which people snooze them or opt out"
        );
        for person in &settings.people {
            Route::to_person(person, secrets)
                .transpose()
                .with_context(|| format!("nudges for {}", person.login))?;
        }
    }
    Ok(())
}
