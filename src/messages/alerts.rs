//! Alerts: a metric has passed its limit, a milestone is at risk, or there is a finding. Each fires once until it clears.

use chrono::TimeDelta;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::Messenger;
use super::coverage::stale_repos;
use crate::analysis::Rules;
use crate::digest::{Digest, Line, Section};
use crate::jobs::{Attempt, BackgroundJob, Failure, Outcome};
use crate::model::metrics::MetricUnit;
use crate::model::{Filter, Range, Visibility, stable_hash};
use crate::reports::{Context, View, compare, findings, milestones};
use crate::settings::{Alert, Settings, Threshold, Watched};
use crate::store::alerts::{self, AlertState, Check};
use crate::words;
use crate::words::findings::Finding;

const USEFUL_FOR: TimeDelta = TimeDelta::days(1);
/// A median or a share of fewer pull requests neither fires nor clears an alert.
const FEWEST: i64 = 5;

/// What an alert has found: the subject, which is a milestone, a finding or empty, and the message about it.
type Alarm = (String, Digest);

enum Reading {
    Measured(Vec<Alarm>),
    /// With the reason why the data cannot tell.
    Unmeasured(String),
}

/// Changes when the alert is edited.
pub(crate) fn definition(alert: &Alert) -> String {
    let Alert { name, when, metric, above, below, filter, destination } = alert;
    let fields = json!([name, when, metric, above, below, filter, destination]);
    stable_hash(&[&fields.to_string()]).to_string()
}

#[derive(Serialize, Deserialize)]
pub(super) struct CheckAlerts {}

impl BackgroundJob for CheckAlerts {
    const KIND: &'static str = "check_alerts";
    type Context = Messenger;

    async fn run(self, messenger: &Messenger, _: &Attempt<'_>) -> Result<Outcome, Failure> {
        let (settings, now) = (messenger.settings().await?, messenger.clock.now());
        let mut outcome = Ok(Outcome::Done(String::new()));
        for alert in &settings.alerts {
            let (state, reason, found) = match messenger.read(alert, &settings).await {
                Ok(Reading::Measured(found)) => {
                    let state =
                        if found.is_empty() { AlertState::Quiet } else { AlertState::Firing };
                    (state, String::new(), Some(found))
                }
                Ok(Reading::Unmeasured(reason)) => (AlertState::Unmeasured, reason, None),
                Err(Failure::Lasting(mistake)) => {
                    tracing::warn!("the alert {:?} cannot be checked: {mistake}", alert.name);
                    (AlertState::Faulty, mistake, None)
                }
                // The other alerts are checked all the same, and the job is then tried again.
                Err(failure) => {
                    let reason = failure.to_string();
                    outcome = Err(failure);
                    (AlertState::Unmeasured, reason, None)
                }
            };
            let reason = reason.replace(char::is_control, " ");
            let check =
                Check { alert: alert.name.clone(), definition: definition(alert), state, reason };
            let message = |(subject, _): Alarm| {
                let key = format!("{} {subject} {now} {}", alert.name, check.definition);
                let job = SendAlert { name: alert.name.clone(), subject: subject.clone() };
                (subject, job.planned(key, now, now + USEFUL_FOR))
            };
            let messages = found.map(|found| found.into_iter().map(message).collect());
            alerts::record(&messenger.db, &check, messages).await?;
        }
        outcome
    }
}

#[derive(Serialize, Deserialize)]
pub(super) struct SendAlert {
    name: String,
    subject: String,
}

impl BackgroundJob for SendAlert {
    const KIND: &'static str = "alert";
    type Context = Messenger;

    async fn run(self, messenger: &Messenger, attempt: &Attempt<'_>) -> Result<Outcome, Failure> {
        let settings = messenger.settings().await?;
        let Some(alert) = settings.alerts.iter().find(|alert| alert.name == self.name) else {
            return Ok(Outcome::Skipped("The alert was removed"));
        };
        let route = messenger.route(settings.destination(&alert.destination))?;
        let Reading::Measured(found) = messenger.read(alert, &settings).await? else {
            return Ok(Outcome::Skipped("It could no longer be measured"));
        };
        match found.into_iter().find(|(subject, _)| *subject == self.subject) {
            Some((_, digest)) => messenger.deliver(&route, &digest.into(), attempt).await,
            None => Ok(Outcome::Skipped("It cleared before it was sent")),
        }
    }
}

impl Messenger {
    async fn read(&self, alert: &Alert, settings: &Settings) -> Result<Reading, Failure> {
        let mut filter = self.filter(&alert.filter);
        if filter.from.or(filter.to).is_none() {
            filter.range = filter.range.or(Some(Range::Days28));
        }
        self.in_turn(async {
            let coverage = self.coverage(settings, alert.into()).await?;
            let visibility = coverage.visibility();
            let mut reading = match alert.when {
                Watched::Metric => self.past_limit(alert, settings, &visibility, filter).await?,
                Watched::Finding => self.findings(alert, &visibility, &filter).await?,
                Watched::MilestoneAtRisk => self.at_risk(alert, &visibility, &filter).await?,
            };
            if let Reading::Measured(found) = &mut reading {
                found.iter_mut().for_each(|(_, digest)| coverage.mark(digest));
            }
            Ok(reading)
        })
        .await
    }

    /// The picked repositories whose data is too old, or the reason why nothing can be measured.
    fn judge_data(&self, view: &View) -> Result<Vec<String>, String> {
        match view.context.data.repositories {
            0 => Err("it covers no repository yet".to_owned()),
            _ => stale_repos(view.reader(), self.clock.now()),
        }
    }

    async fn past_limit(
        &self,
        alert: &Alert,
        settings: &Settings,
        visibility: &Visibility,
        mut filter: Filter,
    ) -> Result<Reading, Failure> {
        let rules = Rules::of(settings.clone());
        let terms = rules.terms_of_teams(&filter.team);
        let metric = alert.metric().map_err(Failure::Lasting)?;
        let given =
            alert.above.as_ref().or(alert.below.as_ref()).map(|limit| limit.read(metric.unit));
        let threshold = given.transpose().map_err(Failure::Lasting)?.or(metric
            .measure
            .and_then(|measure| terms.targets.of(measure))
            .map(Threshold::Duration));
        let (limit, limit_in_words) = match threshold {
            None => {
                return Err(Failure::Lasting("it has no limit, and its metric no target".into()));
            }
            Some(Threshold::Duration(target)) => {
                filter.clock = Some(target.clock);
                (target.seconds(terms.hours) as f64, target.into())
            }
            Some(Threshold::Number(number)) => (
                number,
                words::figure(Some(number), metric.unit, false, crate::model::Clock::Calendar),
            ),
        };
        let mut view = View::open(&self.snapshots, visibility, &filter).await?;
        view.prepare_for(&self.snapshots, &[metric]).await?;
        if let Err(reason) = self.judge_data(&view) {
            return Ok(Reading::Unmeasured(reason));
        }
        let figure = compare::overall(&view, metric)?;
        let context = &view.merge_context();
        let filter = &context.filter;
        let is_enough =
            metric.unit == MetricUnit::Count || metric.is_of_a_moment() || figure.count >= FEWEST;
        let doubt = match () {
            () if context.data.incomplete => Some("older history is still being read".to_owned()),
            () if context.ends_before_window().is_some() => {
                Some("its data ends before the days that it looks at".to_owned())
            }
            () => unmatched(context),
        };
        let Some(value) = figure.value.filter(|_| is_enough && doubt.is_none()) else {
            let too_few = || format!("it needs {FEWEST} pull requests, and has {}", figure.count);
            return Ok(Reading::Unmeasured(doubt.unwrap_or_else(too_few)));
        };
        let (is_past, side) =
            if alert.below.is_some() { (value < limit, "below") } else { (value > limit, "above") };
        let shown = |value| words::figure(value, metric.unit, figure.approximate, filter.clock);
        let line = Line {
            text: format!("{} is {}", metric.label, shown(Some(value))),
            detail: format!(
                "{side} the limit of {limit_in_words} · {} in the period before · {}",
                shown(figure.before),
                words::plural(figure.count, "pull request")
            ),
            path: format!("/pulls{}", filter.counted_by(metric, filter.days())),
            url: None,
        };
        let path = format!("/compare{}", filter.dated().chosen().and("metric", metric.name));
        let scope =
            format!("{} · {}", words::scope_with_freshness(context), words::days(filter.days()));
        let digest = digest(
            alert,
            &view,
            scope,
            Section::new("Past its limit", vec![line], 1, path.clone()),
            path,
        );
        Ok(Reading::Measured(Vec::from_iter(is_past.then(|| (String::new(), digest)))))
    }

    async fn findings(
        &self,
        alert: &Alert,
        visibility: &Visibility,
        filter: &Filter,
    ) -> Result<Reading, Failure> {
        let view = View::open(&self.snapshots, visibility, filter).await?;
        let is_loading =
            view.context.data.incomplete.then(|| "older history is still being read".to_owned());
        if let Some(reason) =
            self.judge_data(&view).err().or(is_loading).or(unmatched(&view.context))
        {
            return Ok(Reading::Unmeasured(reason));
        }
        let found = findings::report(&view)?;
        let (findings, context) = (Finding::all(&found), found.context);
        let overview = format!("/{}", context.filter.dated().chosen());
        let scope = format!(
            "{} · {}",
            words::scope_with_freshness(&context),
            words::days(context.filter.days())
        );
        let alarm = |finding: Finding| {
            let path = finding.link.unwrap_or(overview.clone());
            let line = Line {
                text: finding.kind.label(),
                detail: finding.text,
                path: path.clone(),
                url: None,
            };
            let section = Section::new("New finding", vec![line], 1, path);
            (finding.subject, digest(alert, &view, scope.clone(), section, overview.clone()))
        };
        Ok(Reading::Measured(findings.into_iter().map(alarm).collect()))
    }

    async fn at_risk(
        &self,
        alert: &Alert,
        visibility: &Visibility,
        filter: &Filter,
    ) -> Result<Reading, Failure> {
        let view = View::open(&self.snapshots, visibility, filter).await?;
        let stale = match self.judge_data(&view) {
            Ok(stale) => stale,
            Err(reason) => return Ok(Reading::Unmeasured(reason)),
        };
        let mut at_risk = milestones::at_risk(&view);
        at_risk.retain(|milestone| !stale.contains(&milestone.repo));
        if let Some(reason) = unmatched(&view.context).filter(|_| at_risk.is_empty()) {
            return Ok(Reading::Unmeasured(reason));
        }
        let finding = |milestone: &milestones::Progress| {
            let line = Line::of_milestone(milestone, &view.context.filter.live());
            let (path, scope) = (line.path.clone(), words::scope_with_freshness(&view.context));
            let section = Section::new("Milestone at risk", vec![line], 1, path.clone());
            (
                format!("{}#{}", milestone.repo, milestone.number),
                digest(alert, &view, scope, section, path),
            )
        };
        Ok(Reading::Measured(at_risk.iter().map(finding).collect()))
    }
}

/// Says so if all that the filter asks for under one parameter matches nothing.
fn unmatched(context: &Context) -> Option<String> {
    let is_unmatched = |parameter: &str, value: &String| {
        let mut unmatched = context.data.unmatched.iter();
        unmatched.any(|name| name.parameter == parameter && name.value.eq_ignore_ascii_case(value))
    };
    let mut wanted = context.filter.asked.criteria().filter(|criterion| criterion.is_wanted);
    let criterion = wanted.find(|criterion| {
        criterion.values.iter().all(|value| is_unmatched(criterion.dimension.name, value))
    })?;
    Some(format!("nothing matches {}={}", criterion.dimension.name, criterion.values.join(",")))
}

fn digest(alert: &Alert, view: &View, scope: String, section: Section, path: String) -> Digest {
    let (title, is_generated) = (format!("Alert: {}", alert.name), view.context.data.generated);
    Digest {
        title,
        scope,
        is_generated,
        sections: vec![section],
        path,
        action: "Open the dashboard",
    }
}
