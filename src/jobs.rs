//! Background work. A job is a row in Postgres that any server may claim, and it is tried again
//! with back-off until it expires.

use std::time::Duration;

use chrono::{TimeDelta, Utc};
use serde::Serialize;
use serde::de::DeserializeOwned;
use tracing::Instrument;

use crate::base::backoff;
use crate::model::Time;
use crate::store::db::Db;
use crate::store::jobs::{self, Job, JobState, NewJob};

/// After this long, a job's server is taken to have stopped.
const LEASE: TimeDelta = TimeDelta::minutes(2);
const FIRST_RETRY: Duration = Duration::from_mins(1);
const LONGEST_RETRY: Duration = Duration::from_mins(30);

/// The value is the job's payload.
pub(crate) trait BackgroundJob: Serialize + DeserializeOwned {
    const KIND: &'static str;
    type Context;

    async fn run(self, context: &Self::Context, attempt: &Attempt<'_>) -> Result<Outcome, Failure>;

    /// Jobs of one kind with the same key are done once, whoever plans them.
    fn planned(&self, key: String, due_at: Time, expires_at: Time) -> NewJob {
        NewJob { kind: Self::KIND, key, payload: serde_json::json!(self), due_at, expires_at }
    }
}

/// Each has a sentence for the log of jobs.
pub(crate) enum Outcome {
    Done(String),
    Skipped(&'static str),
}

#[derive(Debug, thiserror::Error)]
pub(crate) enum Failure {
    /// `wait` is what the other side asked for.
    #[error("{cause}")]
    Passing { cause: String, wait: Option<TimeDelta> },
    #[error("{0}")]
    Lasting(String),
    /// It may have had its effect, so it is not tried again.
    #[error("{0}")]
    Unknown(String),
}

impl Failure {
    pub(crate) fn passing(cause: impl ToString) -> Self {
        Self::Passing { cause: cause.to_string(), wait: None }
    }

    /// The same kind of failure, with `text` in front of its cause.
    pub(crate) fn after(mut self, text: &str) -> Self {
        let (Self::Passing { cause, .. } | Self::Lasting(cause) | Self::Unknown(cause)) = &mut self;
        cause.insert_str(0, text);
        self
    }
}

impl From<sqlx::Error> for Failure {
    fn from(error: sqlx::Error) -> Self {
        Self::passing(format_args!("the database failed: {error}"))
    }
}

impl From<anyhow::Error> for Failure {
    fn from(error: anyhow::Error) -> Self {
        Self::passing(format_args!("{error:#}"))
    }
}

/// The real time, or one that a test has set.
#[derive(Clone, Copy, Default)]
pub(crate) struct WallClock(pub Option<Time>);

impl WallClock {
    pub(crate) fn now(self) -> Time {
        self.0.unwrap_or_else(Utc::now)
    }
}

/// One server's claim on a job.
pub(crate) struct Attempt<'a> {
    db: &'a Db,
    clock: WallClock,
    pub job: Job,
}

impl<'a> Attempt<'a> {
    /// Claims the due job of these kinds that expires first.
    pub(crate) async fn claim(
        db: &'a Db,
        kinds: &[&str],
        clock: WallClock,
    ) -> sqlx::Result<Option<Self>> {
        for job in jobs::due(db, kinds, clock.now()).await? {
            if let Some(attempt) = Self::claim_id(db, job.id, clock).await? {
                return Ok(Some(attempt));
            }
        }
        Ok(None)
    }

    /// Claims this job, if it is due.
    pub(crate) async fn claim_id(
        db: &'a Db,
        id: i64,
        clock: WallClock,
    ) -> sqlx::Result<Option<Self>> {
        let now = clock.now();
        Ok(jobs::claim(db, id, now, now + LEASE).await?.map(|job| Self { db, clock, job }))
    }

    /// Call before anything that must not happen twice. If the server stops after this, the job is
    /// not tried again.
    pub(crate) async fn begin_sending(&self) -> Result<(), Failure> {
        let lease_end = self.clock.now() + LEASE;
        let is_ours = jobs::advance(self.db, &self.job, JobState::Sending, lease_end, "").await?;
        is_ours.then_some(()).ok_or_else(|| Failure::passing("another server has taken the job"))
    }

    /// Tells other servers how far the job has come, and that this one is still at it.
    pub(crate) async fn report(&self, progress: &str) -> sqlx::Result<()> {
        jobs::advance(self.db, &self.job, JobState::Running, self.clock.now() + LEASE, progress)
            .await
            .map(drop)
    }

    /// Runs the job as a `J`, and stores how it went.
    pub(crate) async fn run<J: BackgroundJob>(&self, context: &J::Context) -> sqlx::Result<()> {
        let work = async {
            let job = serde_json::from_value::<J>(self.job.payload.clone());
            let job =
                job.map_err(|error| Failure::Lasting(format!("cannot read the job: {error}")))?;
            job.run(context, self).await.inspect_err(|failure| tracing::warn!("{failure}"))
        };
        let span = tracing::info_span!(
            "job",
            kind = J::KIND,
            id = self.job.id,
            attempt = self.job.attempts
        );
        let result = work.instrument(span).await;
        let wait = match &result {
            Err(Failure::Passing { wait, .. }) => wait.unwrap_or(backoff(self.job.attempts)),
            _ => TimeDelta::zero(),
        };
        let (state, outcome) = match result {
            Ok(Outcome::Done(text)) => (JobState::Done, text),
            Ok(Outcome::Skipped(why)) => (JobState::Skipped, why.to_owned()),
            Err(Failure::Passing { cause, .. }) => (JobState::Waiting, cause),
            Err(Failure::Lasting(cause)) => (JobState::Failed, cause),
            Err(Failure::Unknown(cause)) => (JobState::Unknown, cause),
        };
        let outcome = outcome.replace(char::is_control, " ");
        jobs::advance(self.db, &self.job, state, self.clock.now() + wait, &outcome).await.map(drop)
    }
}

fn backoff(attempts: i32) -> TimeDelta {
    let wait = backoff::wait(FIRST_RETRY, attempts.unsigned_abs().saturating_sub(1), LONGEST_RETRY);
    TimeDelta::from_std(wait).unwrap_or_default()
}
