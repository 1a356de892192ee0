//! The standup, the brief, a board or a team's nudges, sent at set times.

use chrono::{Datelike, NaiveTime, TimeDelta};
use serde::{Deserialize, Serialize};

use super::coverage::stale_repos;
use super::{Message, Messenger, nudges};
use crate::analysis::Rules;
use crate::digest::{Digest, Line, Section};
use crate::jobs::{Attempt, BackgroundJob, Failure, Outcome};
use crate::model::dimensions::REPO;
use crate::model::{Filter, Time, Visibility, local_time};
use crate::query::Scope;
use crate::reports::queue::{self, Waiting};
use crate::reports::{View, retro, standup};
use crate::settings::{Content, Schedule, Settings, WorkingHours};
use crate::store::access::leads;
use crate::store::jobs::NewJob;
use crate::words;

/// Planning ahead lets the log show what was missed while no server ran.
const PLANNED_DAYS: usize = 8;
/// A standup that arrives later than this is of no use.
const USEFUL_FOR: TimeDelta = TimeDelta::hours(2);
const MOST_UNATTENDED: usize = 15;

/// The times after `now` at which it is due, in order.
pub(crate) fn times<'a>(
    schedule: &'a Schedule,
    rules: &'a Rules,
    now: Time,
) -> impl Iterator<Item = Time> + 'a {
    let hours = hours_of(schedule, rules);
    let (zone, days) = (
        schedule.timezone.unwrap_or(hours.timezone),
        schedule.days.as_ref().unwrap_or(&hours.days),
    );
    let dates = now.with_timezone(&zone).date_naive().iter_days();
    dates
        .filter(|day| days.0.contains(&day.weekday()) && !hours.is_holiday(*day))
        .map(move |day| {
            local_time(day.and_time(NaiveTime::MIN) + TimeDelta::minutes(schedule.time.0), zone)
        })
        .filter(move |time| *time > now)
}

/// Those of its team, if its filter names one.
pub(crate) fn hours_of<'a>(schedule: &Schedule, rules: &'a Rules) -> &'a WorkingHours {
    rules.terms_of_teams(&schedule.filter.filter().team).hours
}

pub(super) fn upcoming(rules: &Rules, now: Time) -> Vec<NewJob> {
    let jobs = |schedule: &Schedule| {
        let job = SendScheduled { name: schedule.name.clone() };
        let due = times(schedule, rules, now).take(PLANNED_DAYS);
        Vec::from_iter(
            due.map(|due| job.planned(format!("{} {due}", job.name), due, due + USEFUL_FOR)),
        )
    };
    rules.settings.schedules.iter().flat_map(jobs).collect()
}

#[derive(Serialize, Deserialize)]
pub(super) struct SendScheduled {
    name: String,
}

impl BackgroundJob for SendScheduled {
    const KIND: &'static str = "schedule";
    type Context = Messenger;

    async fn run(self, messenger: &Messenger, attempt: &Attempt<'_>) -> Result<Outcome, Failure> {
        let settings = messenger.settings().await?;
        let Some(schedule) = settings.schedules.iter().find(|schedule| schedule.name == self.name)
        else {
            return Ok(Outcome::Skipped("The schedule was removed"));
        };
        let route = messenger.route(settings.destination(&schedule.destination))?;
        let message = messenger.in_turn(messenger.scheduled(&settings, schedule)).await?;
        if message.digest.sections.is_empty() {
            return Ok(Outcome::Skipped("There was nothing to report"));
        }
        messenger.deliver(&route, &message, attempt).await
    }
}

impl Messenger {
    /// What the schedule would send now, without its empty sections.
    pub(crate) async fn scheduled(
        &self,
        settings: &Settings,
        schedule: &Schedule,
    ) -> Result<Message, Failure> {
        let coverage = self.coverage(settings, schedule.into()).await?;
        let filter = self.filter(&schedule.filter);
        let visibility = match &schedule.lead {
            Some(lead) => self.as_lead(settings, lead, &filter, coverage.visibility()).await?,
            None => coverage.visibility(),
        };
        let mut message: Message = match schedule.send {
            Content::Standup => {
                let filter = filter.in_zone(filter.tz.or(schedule.timezone));
                let view = standup::open(&self.snapshots, &visibility, &filter, None).await?;
                Digest::new(&standup::with_rows(&view, crate::digest::MOST_LINES)?).into()
            }
            Content::Brief => {
                let filter = retro::of_a_week(&filter.in_zone(filter.tz.or(schedule.timezone)));
                let mut view = View::open(&self.snapshots, &visibility, &filter).await?;
                view.look_back(&self.snapshots, view.window().end).await?;
                Digest::brief(&view)?.into()
            }
            Content::Board => {
                self.board(schedule.board.as_deref().unwrap_or_default(), &filter, &coverage)
                    .await?
            }
            Content::Nudges => self.unattended(&visibility, filter).await?.into(),
        };
        message.digest.sections.retain(|section| section.total > 0);
        coverage.mark(&mut message.digest);
        Ok(message)
    }

    /// The part of what a schedule covers that its lead may read.
    async fn as_lead(
        &self,
        settings: &Settings,
        login: &str,
        filter: &Filter,
        covered: Visibility,
    ) -> Result<Visibility, Failure> {
        let Some(mut lead) = leads::find(&self.db, login).await? else {
            let cause = format!(
                "what {login} may read has not been confirmed for 30 days. They must open their team's settings"
            );
            return Err(Failure::Lasting(cause));
        };
        let led = settings.teams_led_by(&lead.person);
        if !filter.team.iter().any(|team| led.contains(&settings.present_team(team))) {
            return Err(Failure::Lasting(format!("{login} does not lead its team")));
        }
        if let Visibility::Only(covered) = covered {
            lead.repo_ids.retain(|id| covered.contains(id));
        }
        Ok(Visibility::Only(lead.repo_ids.into()))
    }

    async fn unattended(
        &self,
        visibility: &Visibility,
        mut filter: Filter,
    ) -> Result<Digest, Failure> {
        let scope = Scope::open(&self.snapshots, visibility, &filter).await?;
        let stale = stale_repos(&scope, self.clock.now()).map_err(Failure::Lasting)?;
        if !stale.is_empty() {
            // As part of the filter, the message names them and its links open the same list.
            filter.not.entry(REPO.name).or_default().extend(stale);
        }
        let query = filter.to_query().without(&["range", "from", "to"]);
        let view = nudges::open(&self.snapshots, visibility, &filter).await?;
        let late = queue::for_team(&view, MOST_UNATTENDED)?;
        let context = &view.context;
        let line = |row: &Waiting| {
            let advice = row.suggestions.first().map(|suggestion| {
                format!(" · try {}, who {}", suggestion.login, suggestion.reason)
            });
            let detail = format!(
                "{} on {}{}",
                words::waited(row, context.filter.clock),
                words::names(&row.holders),
                advice.unwrap_or_default()
            );
            Line::of_pull(&row.pull, &detail, &query)
        };
        let path = format!("/queue{}", query.clone().and("stuck", true));
        Ok(Digest {
            title: "Pull requests that need someone".to_owned(),
            scope: words::scope_with_freshness(context),
            is_generated: context.data.generated,
            sections: vec![Section::new(
                "Past the target",
                late.pulls.iter().map(line).collect(),
                late.total,
                path.clone(),
            )],
            path,
            action: "Open the queue",
        })
    }
}
