//! A server's sync against the fake GitHub, on a clock that the test controls.
//!
//! The real poller and the real handler of deliveries take turns, although a server runs them side
//! by side. Time passes while GitHub answers, and by five seconds whenever there is nothing to do.

use std::sync::Arc;

use chrono::{DateTime, TimeDelta, Utc};
use serde_json::Value;
use sqlx::AssertSqlSafe;
use turnaround::testing::{Db, Secrets, Stepped, model::Forge, simulated};

use super::Rig;
use super::fake::{SimulatedClock, TOKEN};
use crate::support::PATIENCE;

pub struct Simulation {
    pub rig: Rig,
    clock: SimulatedClock,
    /// Its `now()` gives the simulated time.
    db: Db,
    sync: Stepped,
}

impl Simulation {
    /// Follows `acme/*` with the default settings.
    pub async fn new() -> Self {
        let (rig, clock) = (Rig::new(&[]).await, SimulatedClock::starting_now());
        rig.github.change(|world| world.clock = Some(clock.clone()));
        let shadow_now = "
            CREATE TABLE simulated AS SELECT now() AS at;
            CREATE FUNCTION public.now() RETURNS timestamptz STABLE RETURN (SELECT at FROM simulated);
            DO $$ BEGIN
                EXECUTE format('ALTER DATABASE %I SET search_path = public, pg_catalog', current_database());
            END $$";
        sqlx::raw_sql(shadow_now).execute(rig.test.db.primary()).await.unwrap();
        let db = Db::connect(&rig.test.url).await.unwrap();
        let secrets = Secrets::only([
            ("GITHUB_API_URL", &*rig.github.url),
            ("GITHUB_TOKEN", TOKEN),
            ("GITHUB_WEBHOOK_SECRET", "a shared secret"),
        ]);
        let sync = Stepped::new(db.clone(), &["acme/*".to_owned()], secrets).await.unwrap();
        Self { rig, clock, db, sync }
    }

    pub fn now(&self) -> DateTime<Utc> {
        self.clock.now()
    }

    pub async fn step(&mut self) {
        self.clock.advance(TimeDelta::milliseconds(1));
        let set = sqlx::query("UPDATE simulated SET at = $1").bind(self.now());
        set.execute(self.db.primary()).await.unwrap();
        let clock = self.clock.clone();
        let step = simulated(Arc::new(move || clock.now()), Box::pin(self.sync.step()));
        let has_worked =
            tokio::time::timeout(PATIENCE, step).await.expect("it waits for the rate limit");
        if !has_worked.unwrap() {
            self.clock.advance(TimeDelta::seconds(5));
        }
    }

    /// Steps until the query gives true, and says how long that took.
    pub async fn until(&mut self, query: &str, at_most: TimeDelta) -> TimeDelta {
        let start = self.now();
        while !self.holds(query).await {
            assert!(self.now() - start < at_most, "still not so after {at_most}: {query}");
            self.step().await;
        }
        self.now() - start
    }

    async fn holds(&self, query: &str) -> bool {
        let query = sqlx::query_scalar(AssertSqlSafe(query)).persistent(false);
        query.fetch_one(self.db.primary()).await.unwrap()
    }

    pub async fn deliver(&self, event: &str, payload: &Value) {
        let payload = payload.to_string().into_bytes();
        assert!(self.sync.deliver(Forge::GitHub, event, &payload).await.unwrap());
    }

    /// The time from which `/status` counts the longest lag.
    pub async fn oldest_confirmation(&self) -> DateTime<Utc> {
        let query =
            "SELECT min(greatest(quiet_at, (progress->>'current_at')::timestamptz)) FROM sync_jobs";
        sqlx::query_scalar(query).fetch_one(self.db.primary()).await.unwrap()
    }

    /// What `/api/v1/status` would answer.
    pub async fn status(&self) -> Value {
        let clock = self.clock.clone();
        let status = simulated(Arc::new(move || clock.now()), self.sync.status());
        serde_json::to_value(status.await.unwrap()).unwrap()
    }
}
