//! DORA's five figures for each service, and what is merged but not shipped.

use std::collections::BTreeMap;

use chrono::{DateTime, Utc};
use serde::Serialize;
use utoipa::ToSchema;

use super::pulls::Pull;
use super::{Context, View};
use crate::analysis::stats::{percentile, share};
use crate::model::{Doubt, Remedy, RepoId, ShipmentKind, Time, Window, short_seconds};
use crate::query::{ReadError, Result};
use crate::snapshot::{Course, Entry, Fate};

const MOST_LISTED: usize = 1000;
const WEEK: f64 = 7.0 * 86_400.0;

/// Durations are seconds.
#[derive(Debug, Serialize, ToSchema)]
pub(crate) struct Delivery {
    #[serde(flatten)]
    pub context: Context,
    /// Those that have ever shipped, by repository and name.
    pub services: Vec<Service>,
    /// How many of the repositories have no release and no deployment to production.
    pub repositories_without: usize,
    /// The repositories whose deployments the token may not read.
    pub deployments_hidden: Vec<String>,
    /// Services that a repository's tags or environments point to, where the settings define none.
    pub suggested_services: Vec<SuggestedService>,
}

#[derive(Debug, Serialize, ToSchema)]
pub(crate) struct SuggestedService {
    /// A name for it.
    pub name: String,
    /// Its repository.
    pub repo: String,
    /// The pattern of its tags.
    pub tags: Option<String>,
    /// Its environment.
    pub environment: Option<String>,
}

/// The filter picks the pull requests. Shipments and failures are always those of the whole service.
#[derive(Debug, Serialize, ToSchema)]
pub(crate) struct Service {
    /// From the settings or a deployment, or else that of its repository.
    pub name: String,
    /// Its repository.
    pub repo: String,
    /// What its figures count. Where there are deployments to production, only those.
    pub ships_by: ShipmentKind,
    /// How many there were in the window.
    pub shipments: usize,
    /// The same for each week, over the part of the window since its first.
    pub per_week: Option<f64>,
    /// The pull requests that shipped in the window and have a lead time.
    pub pulls: usize,
    /// Those that shipped in the window with its very first shipment, which gives no lead times.
    pub pulls_in_first: usize,
    /// The median time from a pull request's first commit to its shipment.
    pub lead_time: Option<f64>,
    /// The median time from the first commit to the opening. The three parts' medians do not add up.
    pub coding: Option<f64>,
    /// The median time from the opening to the merge.
    pub review: Option<f64>,
    /// The median time from the merge to the shipment.
    pub waiting_to_ship: Option<f64>,
    /// How many of the window's shipments failed. This and the next three are inferred, and are `null`
    /// where the service has never shown a sign of a failure.
    pub failed: Option<usize>,
    /// The share of the window's shipments that failed, from 0 to 1.
    pub change_fail_rate: Option<f64>,
    /// The median calendar time from a failed shipment to the one that put it right.
    pub recovery_time: Option<f64>,
    /// The share of the window's shipments that put another right, from 0 to 1.
    pub rework_rate: Option<f64>,
    /// How many pull requests are merged but not shipped, whatever the window.
    pub unshipped: usize,
    /// How long the earliest of those has waited.
    pub oldest_unshipped: Option<i32>,
    /// The pull requests that were merged in the window, and of which it is unknown whether they shipped.
    pub unknown: Vec<Unknown>,
    /// Up to 1,000 of the window's shipments, the newest first. This and `waiting` are filled only where
    /// the reply has one service.
    pub history: Vec<ShipmentRow>,
    /// Up to 1,000 of those that are not shipped, the earliest merge first.
    pub waiting: Vec<Unshipped>,
}

#[derive(Debug, Serialize, ToSchema)]
pub(crate) struct Unknown {
    /// Why it is unknown.
    pub cause: Doubt,
    /// How many pull requests.
    pub pulls: usize,
}

#[derive(Debug, Serialize, ToSchema)]
pub(crate) struct Unshipped {
    #[serde(flatten)]
    pub pull: Pull,
    /// The time since its merge.
    pub waited: i32,
}

/// A release or a deployment.
#[derive(Debug, Clone, Serialize, ToSchema)]
pub(crate) struct ShipmentName {
    /// The tag, or the environment and the start of the commit's hash.
    pub name: String,
    /// When it shipped.
    pub at: DateTime<Utc>,
    /// Whether it is a release or a deployment.
    pub kind: ShipmentKind,
    /// The tag, or the deployment's id.
    pub id: String,
}

#[derive(Debug, Serialize, ToSchema)]
pub(crate) struct ShipmentRow {
    #[serde(flatten)]
    pub shipment: ShipmentName,
    /// The forge no longer has the time of its success, so `at` is when it was created.
    pub at_is_estimate: bool,
    /// The hash of its commit.
    pub commit: String,
    /// How many of the pull requests that fit the filter it was the first to ship.
    pub pulls: usize,
    /// How many it was the first to ship, whatever the filter. Its page lists them.
    pub all_pulls: usize,
    /// How many commits it brought that belong to no stored pull request, where that can be told.
    pub direct_commits: Option<usize>,
    /// What tells that it failed.
    pub failed: Option<Remedy>,
    /// The shipment that put it right.
    pub fixed_by: Option<ShipmentName>,
    /// How it put an earlier one right.
    pub fixes: Option<Remedy>,
}

impl From<&crate::model::Shipment> for ShipmentName {
    fn from(shipment: &crate::model::Shipment) -> Self {
        let (name, id) = (shipment.name.clone(), shipment.key.clone());
        Self { name, at: shipment.at, kind: shipment.kind, id }
    }
}

/// How many pull requests a shipment was the first to have.
#[derive(Clone, Copy, Default)]
pub(super) struct Size {
    /// Those that fit the filter.
    pub picked: usize,
    pub all: usize,
}

impl ShipmentRow {
    pub(super) fn of(course: Course<'_>, place: usize, size: Size) -> Self {
        let (shipment, failure) = (&course.shipments()[place], course.failure(place));
        Self {
            shipment: shipment.into(),
            at_is_estimate: shipment.is_estimate,
            commit: shipment.hash.clone(),
            pulls: size.picked,
            all_pulls: size.all,
            direct_commits: course.direct_commits(place),
            failed: failure.map(|failure| failure.remedy),
            fixed_by: failure
                .and_then(|failure| Some((&course.shipments()[failure.fixed_by?]).into())),
            fixes: course.fix(place),
        }
    }
}

pub(super) fn service_name<'a>(view: &'a View, course: Course<'a>) -> &'a str {
    Some(course.service())
        .filter(|service| !service.is_empty())
        .unwrap_or(view.reader.repo_name(course.repo.id))
}

/// `wanted` names one service.
pub(crate) fn report(view: &View, wanted: Option<&str>) -> Result<Delivery> {
    let reader = &view.reader;
    let mut courses = Vec::from_iter(reader.picked().flat_map(|repo| repo.courses()));
    let is_wanted = |name: &str| wanted.is_none_or(|wanted| wanted.eq_ignore_ascii_case(name));
    courses.retain(|course| course.counts() && is_wanted(service_name(view, *course)));
    if let Some(name) = wanted.filter(|_| courses.is_empty()) {
        return Err(ReadError::NotFound(format!("The service {name}")));
    }
    let mut merged = BTreeMap::<RepoId, Vec<Entry<'_>>>::from_iter(
        courses.iter().map(|course| (course.repo.id, Vec::new())),
    );
    if !courses.is_empty() {
        for pull in reader.merged(reader.merge_picking(), Window::ALL_TIME) {
            merged
                .entry(pull.repo.id)
                .and_modify(|all| all.extend((!pull.is_repeat()).then_some(pull)));
        }
    }
    let of =
        |course: &Course<'_>| service(view, *course, &merged[&course.repo.id], courses.len() == 1);
    let mut services = Vec::from_iter(courses.iter().map(of));
    services.sort_by(|a, b| (&a.repo, &a.name).cmp(&(&b.repo, &b.name)));
    let name = |repo: RepoId| reader.repo_name(repo).to_owned();
    let is_hidden = |repo: &RepoId| {
        reader.visible[repo].details.hides_deployments.as_ref().is_some_and(|seen| seen.value)
    };
    let suggested = reader.picked().flat_map(|repo| {
        repo.shipping.scheme.suggestions.iter().cloned().map(move |service| SuggestedService {
            name: service.name,
            repo: name(repo.id),
            tags: service.tags,
            environment: service.environment,
        })
    });
    Ok(Delivery {
        context: view.merge_context(),
        services,
        repositories_without: reader
            .picked()
            .filter(|repo| repo.courses().next().is_none())
            .count(),
        deployments_hidden: reader.repos.iter().copied().filter(is_hidden).map(name).collect(),
        suggested_services: suggested.collect(),
    })
}

fn service(view: &View, course: Course<'_>, merged: &[Entry<'_>], has_lists: bool) -> Service {
    let (reader, window, shipments) = (&view.reader, view.window(), course.shipments());
    let before = |time: Time| shipments.partition_point(|shipment| shipment.at < time);
    let (places, now) =
        (before(window.start)..before(window.end), reader.judged_at(course.repo.id));
    let span = |pull: &Entry<'_>, from: Time, to: Time| {
        short_seconds(reader.terms_of_pull(pull).span(from, to).on(view.filter().clock))
    };
    let (mut times, mut sizes) = (<[Vec<i32>; 4]>::default(), BTreeMap::<usize, Size>::new());
    let (mut waiting, mut unknown) = (Vec::new(), BTreeMap::<Doubt, usize>::new());
    for pull in merged {
        match course.fate(pull.number) {
            Some(Fate::Shipped(place)) if places.contains(&place) => {
                sizes.entry(place).or_default().picked += 1;
                let [begun, opened, landed] =
                    [pull.begun_at, pull.opened_at, pull.ended_at].map(|at| at.time());
                let shipped = shipments[place].at;
                let parts =
                    [(begun, shipped), (begun, opened), (opened, landed), (landed, shipped)];
                for (all, (from, to)) in times.iter_mut().zip(parts).filter(|_| place > 0) {
                    all.push(span(pull, from, to));
                }
            }
            Some(Fate::Unshipped) => waiting.push(*pull),
            Some(Fate::Unknown(cause)) if window.holds()(pull.ended_at) => {
                *unknown.entry(cause).or_default() += 1;
            }
            _ => {}
        }
    }
    waiting.sort_by_key(|pull| (pull.ended_at, pull.number));
    let waited = |pull: &Entry<'_>| span(pull, pull.ended_at.time(), now);
    let pulls = times[0].len();
    let [lead_time, coding, review, waiting_to_ship] =
        times.map(|mut all| percentile(&mut all, 0.5));

    let failures =
        Vec::from_iter(places.clone().filter_map(|place| Some((place, course.failure(place)?))));
    let mut recoveries = Vec::from_iter(failures.iter().filter_map(|(place, failure)| {
        Some(short_seconds((shipments[failure.fixed_by?].at - shipments[*place].at).num_seconds()))
    }));
    let fixes = places.clone().filter(|place| course.fix(*place).is_some()).count();
    let rate = |count: usize| {
        share(count as i64, places.len() as i64).filter(|_| course.has_failure_signal())
    };
    let end = window.end.min(now.max(shipments[shipments.len() - 1].at));
    let seconds = (end - window.start.max(shipments[0].at)).num_seconds() as f64;
    let listed = if has_lists { MOST_LISTED } else { 0 };
    for (place, _) in has_lists.then(|| course.changes()).into_iter().flatten() {
        sizes.entry(place).or_default().all += 1;
    }
    let row =
        |place| ShipmentRow::of(course, place, sizes.get(&place).copied().unwrap_or_default());
    let unshipped =
        |pull: &Entry<'_>| Unshipped { pull: Pull::of(view, *pull), waited: waited(pull) };
    Service {
        name: service_name(view, course).to_owned(),
        repo: reader.repo_name(course.repo.id).to_owned(),
        ships_by: course.kind(),
        shipments: places.len(),
        per_week: (seconds > 0.0).then(|| places.len() as f64 * WEEK / seconds.max(WEEK / 7.0)),
        pulls,
        pulls_in_first: sizes.get(&0).map_or(0, |size| size.picked),
        lead_time,
        coding,
        review,
        waiting_to_ship,
        failed: course.has_failure_signal().then_some(failures.len()),
        change_fail_rate: rate(failures.len()),
        recovery_time: percentile(&mut recoveries, 0.5),
        rework_rate: rate(fixes),
        unshipped: waiting.len(),
        oldest_unshipped: waiting.first().map(waited),
        unknown: unknown.into_iter().map(|(cause, pulls)| Unknown { cause, pulls }).collect(),
        history: places.clone().rev().take(listed).map(row).collect(),
        waiting: waiting.iter().take(listed).map(unshipped).collect(),
    }
}
