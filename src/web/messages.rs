//! For admins: the schedules and alerts, what was sent and what failed, previews and tests.

use std::sync::Arc;

use askama::Template;
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use chrono::Utc;
use chrono_tz::Tz;

use super::access::{Routes, Viewer, Who};
use super::fields::Fields;
use super::pages::{Figure, Layout, render};
use super::request_context::RequestContext;
use super::{App, Error, NO_STORE, charts};
use crate::analysis::Rules;
use crate::digest::Digest;
use crate::jobs::Failure;
use crate::messages::{self, Draw, Message, coverage, schedules};
use crate::model::{BadParam, RepoId, Time};
use crate::settings::{Alert, Content, Destination, DestinationKind, Schedule, Settings, Watched};
use crate::store::alerts::{self, AlertState, Check};
use crate::store::coverage::SenderKind;
use crate::store::jobs::{self, Job, JobState};
use crate::store::repos::Repo;
use crate::store::{self, state};
use crate::web::confirmation::{Confirmed, Done};
use crate::words;

const ON_A_PAGE: usize = 50;

pub(super) fn routes() -> Routes {
    Routes::new()
        .route(Who::Admins, "/messages", get(page).post(change))
        .route(Who::Admins, "/messages/preview", get(preview))
        .route(Who::Admins, "/messages/test", post(test))
}

/// Charts for messages wait in the same lanes as those for pages.
pub(super) fn drawing_with(app: App) -> Draw {
    Arc::new(move |visibility, name, query| {
        let app = app.clone();
        Box::pin(async move {
            match charts::draw_in_lane(&app, &Viewer::nameless(visibility), "", &name, &query).await
            {
                Ok((figure, _)) => Ok(figure.chart),
                Err(error) if error.mistake().is_some() => Err(Failure::Lasting(error.to_string())),
                Err(error) => Err(Failure::passing(error)),
            }
        })
    })
}

#[derive(Template)]
#[template(path = "messages/list.html")]
struct MessagesPage {
    layout: Layout,
    settings: Settings,
    checks: Vec<Check>,
    notices: Vec<Notice>,
    log: Vec<Job>,
    only_troubled: bool,
    next_page: Option<usize>,
}

/// What keeps a schedule or an alert from sending all that it was set up for.
struct Notice {
    kind: SenderKind,
    name: String,
    held_back: Vec<Repo>,
    mistake: Option<String>,
}

impl Notice {
    fn names(&self) -> String {
        Vec::from_iter(self.held_back.iter().map(|repo| repo.name.as_str())).join(", ")
    }
}

impl MessagesPage {
    fn notice(&self, kind: SenderKind, name: &str) -> Option<&Notice> {
        self.notices.iter().find(|notice| notice.kind == kind && notice.name == name)
    }

    /// The class and the text of an alert's tag, and the reason if it has one.
    fn alert_standing(&self, alert: &Alert) -> (&'static str, &'static str, &str) {
        let definition = messages::alerts::definition(alert);
        let Some(check) = self.checks.iter().find(|check| check.definition == definition) else {
            return ("", "Not checked yet", "");
        };
        let (class, text) = match check.state {
            AlertState::Quiet => ("", "Quiet"),
            AlertState::Firing => ("alert", "Firing"),
            AlertState::Unmeasured => ("pending", "Cannot be measured"),
            AlertState::Faulty => ("alert", "Has a mistake"),
        };
        (class, text, &check.reason)
    }

    fn time(&self, time: &Time) -> String {
        in_zone(*time, self.settings.working_hours.timezone)
    }

    fn about_schedule(&self, schedule: &Schedule) -> String {
        let content = match schedule.send {
            Content::Standup => "The standup",
            Content::Brief => "The weekly brief",
            Content::Board => "A board",
            Content::Nudges => "What needs someone",
        };
        let rules = Rules::of(self.settings.clone());
        let zone = schedule.timezone.unwrap_or(schedules::hours_of(schedule, &rules).timezone);
        let next = schedules::times(schedule, &rules, Utc::now()).next();
        let next = next.map(|time| in_zone(time, zone)).unwrap_or_default();
        format!(
            "{content}, to {} · {} · next on {next}",
            self.settings.destination_name(&schedule.destination),
            words::filter(&schedule.filter.filter())
        )
    }

    fn about_alert(&self, alert: &Alert) -> String {
        let watched = match (alert.when, alert.metric(), &alert.above, &alert.below) {
            (Watched::Metric, Ok(metric), Some(limit), _) => {
                format!("{} above {}", metric.label, limit.0)
            }
            (Watched::Metric, Ok(metric), _, Some(limit)) => {
                format!("{} below {}", metric.label, limit.0)
            }
            (Watched::Metric, Ok(metric), ..) => format!("{} past its target", metric.label),
            (Watched::Finding, ..) => "A new finding".to_owned(),
            _ => "A milestone at risk".to_owned(),
        };
        let destination = self.settings.destination_name(&alert.destination);
        format!("{watched}, to {destination} · {}", words::filter(&alert.filter.filter()))
    }

    fn about_destination(&self, destination: &Destination) -> String {
        match destination.kind {
            DestinationKind::SlackWebhook => "A Slack webhook".to_owned(),
            DestinationKind::Teams => "A Teams workflow".to_owned(),
            DestinationKind::Webhook => "A signed webhook".to_owned(),
            DestinationKind::SlackChannel => format!("The Slack channel {}", destination.address),
            DestinationKind::Email => format!("Email to {}", destination.address),
        }
    }
}

fn in_zone(time: Time, zone: Tz) -> String {
    time.with_timezone(&zone).format("%a %-d %b, %H:%M %Z").to_string()
}

fn title(job: &Job) -> String {
    let text = |field: &str| job.payload[field].as_str().unwrap_or_default();
    match &*job.kind {
        "nudge" => format!("Nudge to {}", text("login")),
        "alert" => format!("Alert: {} {}", text("name"), text("subject")),
        "test" => format!("Test: {}", text("name")),
        _ => text("name").to_owned(),
    }
}

/// The class and the text of its tag.
fn standing(job: &Job) -> (&'static str, &'static str) {
    match job.state {
        JobState::Failed | JobState::Dropped if !job.sent_parts.is_empty() => {
            ("alert", "Sent in part")
        }
        JobState::Waiting => ("pending", "Will be retried"),
        JobState::Running | JobState::Sending => ("", "Being sent"),
        JobState::Done => ("done", "Sent"),
        JobState::Skipped => ("", "Not needed"),
        JobState::Failed => ("alert", "Failed"),
        JobState::Dropped => ("alert", "Dropped as too late"),
        JobState::Unknown => ("pending", "May not have arrived"),
    }
}

/// Where the form that sends it again goes, and its button's name and value.
fn way_to_resend(job: &Job) -> Option<(&'static str, &str, String)> {
    let has_ended = matches!(job.state, JobState::Failed | JobState::Dropped | JobState::Unknown);
    match &*job.kind {
        messages::TEST if has_ended => Some((
            "/messages/test",
            job.payload["of"].as_str()?,
            job.payload["name"].as_str()?.to_owned(),
        )),
        _ if has_ended || (job.state == JobState::Waiting && job.run_at > Utc::now()) => {
            Some(("/messages", "again", job.id.to_string()))
        }
        _ => None,
    }
}

async fn notices(app: &App, settings: &Settings) -> Vec<Notice> {
    let (messenger, mut notices) = (app.messenger(), Vec::new());
    for sender in Vec::from_iter(coverage::senders(settings)) {
        let (held_back, mistake) = match Box::pin(messenger.coverage(settings, sender)).await {
            Ok(coverage) => (coverage.held_back, None),
            Err(failure) => (Vec::new(), Some(failure.to_string())),
        };
        notices.push(Notice {
            kind: sender.kind,
            name: sender.name.to_owned(),
            held_back,
            mistake,
        });
    }
    notices
}

/// Takes the id of a message to send `again`. Or it takes the `kind` and `name` of a schedule or an
/// alert, and the id of each repository to `accept` for it.
async fn change(request: RequestContext, fields: Fields) -> Result<Confirmed, Error> {
    if !fields.get("again").is_empty() {
        let id =
            fields.get("again").parse().map_err(|_| BadParam::new("again", "expected a number"))?;
        request.app.messenger().send_again(id).await?;
        return Ok(Done::Queued.then("/messages#log"));
    }
    let settings = state::settings(request.app.db.primary()).await?;
    let (kind, name) = (fields.get("kind"), fields.get("name"));
    let sender = coverage::senders(&settings)
        .find(|sender| sender.kind.as_str() == kind && sender.name == name);
    let sender = sender
        .ok_or_else(|| Error::not_found(format!("No schedule or alert is called {name:?}")))?;
    let ids = fields.all("accept").map(|id| id.parse().map(RepoId)).collect::<Result<Vec<_>, _>>();
    let ids = ids.map_err(|_| BadParam::new("accept", "expected a number"))?;
    store::coverage::accept(&request.app.db, sender.kind, name, &ids).await?;
    Ok(Done::Saved.then("/messages"))
}

async fn page(mut request: RequestContext) -> Result<Response, Error> {
    let (only_troubled, page) = (request.params.flag("failed")?.unwrap_or(false), request.page()?);
    request.params.finish()?;
    let db = &request.app.db;
    let mut log = jobs::history(
        db,
        &messages::SENDING_KINDS,
        only_troubled,
        (page - 1) * ON_A_PAGE,
        ON_A_PAGE + 1,
    )
    .await?;
    let next_page = (log.len() > ON_A_PAGE).then_some(page + 1);
    log.truncate(ON_A_PAGE);
    let (settings, checks) = (state::settings(db.primary()).await?, alerts::checks(db).await?);
    let notices = notices(&request.app, &settings).await;
    let layout = Layout::of_viewer(&request, "Messages");
    Ok((
        NO_STORE,
        render(&MessagesPage { layout, settings, checks, notices, log, only_troubled, next_page })?,
    )
        .into_response())
}

#[derive(Template)]
#[template(path = "messages/preview.html")]
struct PreviewPage<'a> {
    layout: Layout,
    schedule: &'a Schedule,
    destination: &'a str,
    digest: Digest,
    figures: Vec<(Figure, String)>,
}

async fn compose<'a>(
    request: &RequestContext,
    settings: &'a Settings,
    name: &str,
) -> Result<(&'a Schedule, Message), Error> {
    let schedule = settings.schedules.iter().find(|schedule| schedule.name == name);
    let schedule =
        schedule.ok_or_else(|| Error::not_found(format!("No schedule is called {name:?}")))?;
    let message = Box::pin(request.app.messenger().scheduled(settings, schedule)).await.map_err(
        |failure| {
            Error::new(
                axum::http::StatusCode::CONFLICT,
                format!("The message cannot be made: {failure}"),
            )
        },
    )?;
    Ok((schedule, message))
}

async fn preview(mut request: RequestContext) -> Result<Response, Error> {
    let name = request.params.one::<String>("schedule")?.unwrap_or_default();
    request.params.finish()?;
    let settings = state::settings(request.app.db.primary()).await?;
    let (schedule, Message { digest, charts }) = compose(&request, &settings, &name).await?;
    let figures =
        charts.into_iter().map(|(chart, note)| (Figure::unlinked(&request, chart), note)).collect();
    let layout = Layout { is_generated: digest.is_generated, ..Layout::of_viewer(&request, &name) };
    let destination = settings.destination_name(&schedule.destination);
    let page = PreviewPage { layout, schedule, destination, digest, figures };
    Ok((NO_STORE, render(&page)?).into_response())
}

/// Takes a `schedule`, or a `destination` to greet.
async fn test(request: RequestContext, fields: Fields) -> Result<Confirmed, Error> {
    let settings = state::settings(request.app.db.primary()).await?;
    let (named, destination, message) = match (fields.get("schedule"), fields.get("destination")) {
        ("", name) => {
            let destination = settings
                .destination(name)
                .ok_or_else(|| Error::not_found(format!("No destination is called {name:?}")))?;
            let digest = Digest {
                title: "Turnaround can reach you here".to_owned(),
                scope: format!("The destination is called {}", destination.name),
                is_generated: false,
                sections: Vec::new(),
                path: "/".to_owned(),
                action: "Open the dashboard",
            };
            (("destination", name), Some(destination), digest.into())
        }
        (name, _) => {
            let (schedule, message) = compose(&request, &settings, name).await?;
            (("schedule", name), settings.destination(&schedule.destination), message)
        }
    };
    Box::pin(request.app.messenger().send_test(named, destination, message)).await?;
    Ok(Done::Queued.then("/messages#log"))
}
