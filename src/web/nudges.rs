//! A person's own nudges: snoozing, being away and opting out. Also whether nudges work.

use askama::Template;
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use chrono::{TimeDelta, Utc};
use chrono_tz::Tz;

use super::fields::Fields;
use super::pages::{Layout, render};
use super::request_context::RequestContext;
use super::{Error, NO_STORE};
use crate::digest::Line;
use crate::model::{BadParam, Query, Time, parse_day, start_of_day};
use crate::query::Scope;
use crate::reports::queue::{self, Late};
use crate::reports::{View, pulls};
use crate::settings::Settings;
use crate::store::access::Secret;
use crate::store::nudges::{self, Preferences};
use crate::store::state;
use crate::web::access::{Routes, Who};
use crate::web::confirmation::Done;
use crate::{messages, words};

const MOST_LISTED: usize = 100;
const LONGEST_SNOOZE: i64 = 30;
const LONGEST_ABSENCE: i64 = 366;

pub(super) fn routes() -> Routes {
    Routes::new().route(Who::Readers, "/nudges", get(page).post(change))
}

#[derive(Template)]
#[template(path = "nudges.html")]
struct NudgesPage {
    layout: Layout,
    is_on: bool,
    hides_individuals: bool,
    /// How many nudges are old enough to judge, and how many of those moved.
    effect: (i64, i64),
    /// For admins: everyone who has something late, and how much.
    people: Vec<(String, usize)>,
    own: Option<Own>,
    /// The absence that was posted, and why it was refused.
    refused: Option<(Fields, BadParam)>,
}

/// One person's part of the page.
struct Own {
    login: String,
    /// What their forms are posted with.
    query: Query,
    channel: Option<&'static str>,
    is_opted_out: bool,
    today: String,
    /// Its days, and whether it has begun.
    absence: Option<(String, bool)>,
    rows: Vec<(Late, Line, Option<String>)>,
}

/// Whose nudges the request is about, in lower case, and the parameters that say so.
async fn subject(request: &mut RequestContext) -> Result<Option<(String, Query)>, Error> {
    let (named, key) =
        (request.params.one::<String>("person")?, request.params.one::<String>("key")?);
    request.params.finish()?;
    let own = request.viewer.login.as_ref().map(|login| login.to_lowercase());
    if let Some(named) = named
        .map(|named| named.trim_start_matches('@').to_lowercase())
        .filter(|named| Some(named) != own.as_ref())
    {
        if !request.viewer.is_admin {
            return Err(Error::forbidden("Only an admin may manage someone else's nudges"));
        }
        return Ok(Some((named.clone(), Query::default().and("person", named))));
    }
    // Where people sign in, a forwarded message must not act in its recipient's name.
    let Some(key) = key.filter(|_| !request.viewer.needs_credentials) else {
        return Ok(own.map(|login| (login, Query::default())));
    };
    let recipient = match Secret::parse(&key) {
        Some(secret) => nudges::recipient(&request.app.db, &secret).await?,
        None => None,
    };
    let login = recipient
        .ok_or_else(|| Error::not_found("This link has expired: use the one in a newer message"))?;
    Ok(Some((login, Query::default().and("key", key))))
}

async fn zone_of(request: &RequestContext, login: &str) -> Result<Tz, Error> {
    Ok(messages::nudges::hours_of(&request.app.snapshots, &[login.to_owned()], Utc::now()).await?
        [0]
    .timezone)
}

async fn page(mut request: RequestContext) -> Result<Response, Error> {
    let subject = subject(&mut request).await?;
    answer(&request, subject, None).await
}

async fn answer(
    request: &RequestContext,
    subject: Option<(String, Query)>,
    refused: Option<(Fields, BadParam)>,
) -> Result<Response, Error> {
    let (db, visibility) = (&request.app.db, &request.viewer.visibility);
    let settings = state::settings(db.primary()).await?;
    let (preferences, zone) = match &subject {
        Some((login, _)) => {
            (nudges::preferences_of(db, login, Utc::now()).await?, zone_of(request, login).await?)
        }
        None => (Preferences::default(), Tz::UTC),
    };
    let filter = settings.nudges.filter.filter();
    let view = messages::nudges::open(&request.app.snapshots, visibility, &filter).await?;
    let mut plan = queue::for_people(&view)?;
    let people = plan
        .values()
        .filter(|_| request.viewer.is_admin && !settings.hide_individuals)
        .map(|nudge| (nudge.person.clone(), nudge.pulls.len()))
        .collect();
    let own = match subject {
        None => None,
        Some((login, query)) => {
            let is_hidden =
                settings.hide_individuals && query.pairs().iter().any(|pair| pair.0 == "person");
            let late = plan
                .remove(&login)
                .filter(|_| !is_hidden)
                .map(|nudge| nudge.pulls)
                .unwrap_or_default();
            Some(Own::new(&view, &settings, (login, query), (preferences, zone), late))
        }
    };
    let layout = Layout {
        is_generated: view.context.data.generated,
        ..Layout::of_viewer(request, "Nudges")
    };
    let effect = nudges::that_moved(db, &view.reader().repos, view.context.data.now).await?;
    Ok((
        if refused.is_some() { StatusCode::BAD_REQUEST } else { StatusCode::OK },
        NO_STORE,
        render(&NudgesPage {
            layout,
            is_on: settings.nudges.enabled,
            hides_individuals: settings.hide_individuals,
            effect,
            people,
            own,
            refused,
        })?,
    )
        .into_response())
}

impl Own {
    fn new(
        view: &View,
        settings: &Settings,
        (login, query): (String, Query),
        (preferences, zone): (Preferences, Tz),
        mut late: Vec<Late>,
    ) -> Self {
        late.truncate(MOST_LISTED);
        let found = Vec::from_iter(pulls::by_keys(view, late.iter().map(|late| late.key)));
        let now = Utc::now();
        let day = |time: Time| time.with_timezone(&zone).date_naive();
        let row = |(late, pull): (Late, pulls::Pull)| {
            let waited = words::wait(Some(late.waited), &pull, view.context.filter.clock);
            let line = Line::of_pull(
                &pull,
                &format!("{}, for {waited}", words::reason(late.reason)),
                &Query::default(),
            );
            let snoozed_until =
                preferences.snoozed.get(&late.key).map(|until| words::day(day(*until)));
            (late, line, snoozed_until)
        };
        let absence =
            preferences.away_from.zip(preferences.away_until).filter(|(_, until)| *until > now);
        let days = |(from, until): (Time, Time)| {
            words::days(crate::reports::Bucket {
                from: day(from),
                to: day(until - TimeDelta::seconds(1)),
            })
        };
        let person = settings.person(&login);
        Self {
            channel: person.and_then(|person| {
                person.slack.as_ref().map(|_| "Slack").or(person.email.as_ref().map(|_| "email"))
            }),
            is_opted_out: preferences.is_opted_out,
            today: day(now).to_string(),
            absence: absence.map(|times| (days(times), times.0 <= now)),
            rows: late.into_iter().zip(found).map(row).collect(),
            login,
            query,
        }
    }
}

async fn change(mut request: RequestContext, fields: Fields) -> Result<Response, Error> {
    let subject = subject(&mut request).await?;
    let (login, query) = subject.ok_or_else(|| {
        Error::forbidden("Sign in, or follow the link in a nudge, to manage your nudges")
    })?;
    let (db, now) = (&request.app.db, Utc::now());
    let zone = zone_of(&request, &login).await?;
    match fields.get("action") {
        action @ ("opt_out" | "opt_in") => {
            nudges::set_opted_out(db, &login, action == "opt_out").await?
        }
        "back" => nudges::set_away(db, &login, None).await?,
        "away" => match absence_in(&fields, zone) {
            Ok(absence) => nudges::set_away(db, &login, Some(absence)).await?,
            Err(bad) => return answer(&request, Some((login, query)), Some((fields, bad))).await,
        },
        "snooze" => {
            let days =
                fields.get("days").parse().ok().filter(|days| (0..=LONGEST_SNOOZE).contains(days));
            let days = days.ok_or_else(|| {
                BadParam::new("days", format!("expected a number from 0 to {LONGEST_SNOOZE}"))
            })?;
            let number = fields
                .get("number")
                .parse()
                .map_err(|_| BadParam::new("number", "expected a pull request's number"))?;
            let (snapshots, visibility) = (&request.app.snapshots, &request.viewer.visibility);
            let scope = Scope::open(snapshots, visibility, &Default::default()).await?;
            let repo = scope.repo_named(fields.get("repo"))?.id;
            let until =
                start_of_day(now.with_timezone(&zone).date_naive() + TimeDelta::days(days), zone);
            nudges::snooze(db, &login, (repo, number), until).await?;
        }
        _ => return Err(fields.unknown_action()),
    }
    Ok(Done::Saved.then(&format!("/nudges{query}")).into_response())
}

fn absence_in(fields: &Fields, zone: Tz) -> Result<(Time, Time), BadParam> {
    let day = |name| {
        parse_day(fields.get(name))
            .ok_or_else(|| BadParam::new(name, "write each day like 2026-03-31"))
    };
    let (from, to) = (day("from")?, day("to")?);
    if !(0..LONGEST_ABSENCE).contains(&(to - from).num_days()) {
        let cause = "the last day must be on or after the first day, and within a year of it";
        return Err(BadParam::new("to", cause));
    }
    Ok((start_of_day(from, zone), start_of_day(to + TimeDelta::days(1), zone)))
}
