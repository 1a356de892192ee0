//! Works off the jobs that are due. Each destination has a lane, in which its messages go one
//! after another, so a destination that hangs holds up only itself.

use std::collections::{BTreeMap, HashMap};

use anyhow::Result;
use tokio::task::{self, JoinSet};

use super::Messenger;
use super::alerts::{CheckAlerts, SendAlert};
use super::nudges::{PlanNudges, SendNudge};
use super::schedules::SendScheduled;
use crate::base::own_thread::on_own_thread;
use crate::jobs::{Attempt, BackgroundJob};
use crate::settings::Settings;
use crate::store::jobs::{self, Job};

const KINDS: [&str; 5] =
    [SendScheduled::KIND, PlanNudges::KIND, SendNudge::KIND, CheckAlerts::KIND, SendAlert::KIND];

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
enum Lane {
    Destination(String),
    NudgesBySlack,
    /// For any other job, its kind.
    Kind(String),
}

impl Lane {
    fn of(job: &Job, settings: &Settings) -> Self {
        let text = |field: &str| job.payload[field].as_str().unwrap_or_default();
        let lane = match &*job.kind {
            SendScheduled::KIND => {
                let schedule = settings.schedules.iter().find(|found| found.name == text("name"));
                schedule.map(|schedule| Self::Destination(schedule.destination.clone()))
            }
            SendAlert::KIND => {
                let alert = settings.alerts.iter().find(|found| found.name == text("name"));
                alert.map(|alert| Self::Destination(alert.destination.clone()))
            }
            SendNudge::KIND => {
                let person = settings.person(text("login"));
                person.filter(|person| person.slack.is_some()).map(|_| Self::NudgesBySlack)
            }
            _ => None,
        };
        lane.unwrap_or_else(|| Self::Kind(job.kind.clone()))
    }
}

/// The lanes that are at work. They stop when this is dropped.
#[derive(Default)]
pub(super) struct Lanes {
    running: JoinSet<sqlx::Result<()>>,
    busy: HashMap<task::Id, Lane>,
}

impl Lanes {
    /// Starts each idle lane that has jobs due.
    pub(super) async fn start_due(
        &mut self,
        messenger: &Messenger,
        settings: &Settings,
    ) -> Result<()> {
        let mut due = BTreeMap::<Lane, Vec<i64>>::new();
        for job in jobs::due(&messenger.db, &KINDS, messenger.clock.now()).await? {
            due.entry(Lane::of(&job, settings)).or_default().push(job.id);
        }
        due.retain(|lane, _| !self.busy.values().any(|busy| busy == lane));
        for (lane, ids) in due {
            let messenger = messenger.clone();
            let work = async move { messenger.db.unless_silent(work(&messenger, ids)).await? };
            self.busy.insert(self.running.spawn(on_own_thread(work)).id(), lane);
        }
        Ok(())
    }

    /// Waits for a lane to end, and says how it went. `None` if none is at work.
    pub(super) async fn next_done(&mut self) -> Option<Result<()>> {
        let (id, result) = match self.running.join_next_with_id().await? {
            Ok((id, result)) => (id, result.map_err(anyhow::Error::from)),
            Err(panic) => (panic.id(), Err(panic.into())),
        };
        self.busy.remove(&id);
        Some(result)
    }
}

async fn work(messenger: &Messenger, ids: Vec<i64>) -> sqlx::Result<()> {
    for id in ids {
        // Another server may have taken it meanwhile.
        let Some(attempt) = Attempt::claim_id(&messenger.db, id, messenger.clock).await? else {
            continue;
        };
        match &*attempt.job.kind {
            SendScheduled::KIND => Box::pin(attempt.run::<SendScheduled>(messenger)).await,
            PlanNudges::KIND => Box::pin(attempt.run::<PlanNudges>(messenger)).await,
            SendNudge::KIND => Box::pin(attempt.run::<SendNudge>(messenger)).await,
            CheckAlerts::KIND => Box::pin(attempt.run::<CheckAlerts>(messenger)).await,
            _ => Box::pin(attempt.run::<SendAlert>(messenger)).await,
        }?;
    }
    Ok(())
}
