//! Alerts: a metric has passed its limit, or a milestone is at risk. Each fires once until it clears.

use chrono::TimeDelta;
use serde::{Deserialize, Serialize};

use super::Messenger;
use crate::analysis::Rules;
use crate::digest::{Digest, Line, Section};
use crate::jobs::{Attempt, BackgroundJob, Failure, Outcome};
use crate::metrics::MetricUnit;
use crate::model::{Filter, Range};
use crate::reports::{View, compare, milestones};
use crate::settings::{Alert, Settings, Threshold, Watched};
use crate::store::alerts;
use crate::store::read::Visibility;
use crate::words;

const USEFUL_FOR: TimeDelta = TimeDelta::days(1);
/// A median or a share of fewer pull requests neither fires nor clears an alert.
const FEWEST: i64 = 5;

/// What an alert has found: the subject, which is a milestone or empty, and the message about it.
type Finding = (String, Digest);

#[derive(Serialize, Deserialize)]
pub(super) struct CheckAlerts {}

impl BackgroundJob for CheckAlerts {
    const KIND: &'static str = "check_alerts";
    type Context = Messenger;

    async fn run(self, messenger: &Messenger, _: &Attempt<'_>) -> Result<Outcome, Failure> {
        let (settings, now) = (messenger.settings().await?, messenger.clock.now());
        for alert in &settings.alerts {
            let subjects = match messenger.findings(alert, &settings).await {
                Ok(None) => continue,
                Ok(Some(found)) => Vec::from_iter(found.into_iter().map(|(subject, _)| subject)),
                // Its message fails in the same way, which puts the mistake in the log once.
                Err(Failure::Lasting(_)) => vec!["mistake".to_owned()],
                Err(failure) => return Err(failure),
            };
            let message = |subject: String| {
                let key = format!("{} {subject} {now}", alert.name);
                SendAlert { name: alert.name.clone(), subject }.planned(key, now, now + USEFUL_FOR)
            };
            alerts::set_firing(&messenger.db, &alert.name, &subjects, message).await?;
        }
        Ok(Outcome::Done(String::new()))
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
        let Some(alert) = settings.alerts.iter().find(|it| it.name == self.name) else {
            return Ok(Outcome::Skipped("The alert was removed"));
        };
        let route = messenger.route(settings.destination(&alert.destination))?;
        let found = messenger.findings(alert, &settings).await?.unwrap_or_default();
        match found.into_iter().find(|(subject, _)| *subject == self.subject) {
            Some((_, digest)) => messenger.deliver(&route, &digest.into(), attempt).await,
            None => Ok(Outcome::Skipped("It cleared before it was sent")),
        }
    }
}

impl Messenger {
    /// `None` if the data cannot tell.
    async fn findings(
        &self,
        alert: &Alert,
        settings: &Settings,
    ) -> Result<Option<Vec<Finding>>, Failure> {
        let mut filter = self.filter(&alert.filter);
        if filter.from.or(filter.to).is_none() {
            filter.range = filter.range.or(Some(Range::Days28));
        }
        match alert.when {
            Watched::Metric => self.past_limit(alert, settings, filter).await,
            Watched::MilestoneAtRisk => self.at_risk(alert, &filter).await.map(Some),
        }
    }

    async fn past_limit(
        &self,
        alert: &Alert,
        settings: &Settings,
        mut filter: Filter,
    ) -> Result<Option<Vec<Finding>>, Failure> {
        let rules = Rules::of(settings.clone());
        let terms = rules.terms_of_teams(&filter.team);
        let metric = alert.metric().map_err(Failure::Lasting)?;
        let given = alert.above.as_ref().or(alert.below.as_ref()).map(|it| it.read(metric.unit));
        let threshold = given
            .transpose()
            .map_err(Failure::Lasting)?
            .or(metric.target(terms.targets).map(Threshold::Duration));
        let (limit, limit_in_words) = match threshold {
            None => return Ok(None),
            Some(Threshold::Duration(target)) => {
                filter.clock = Some(target.clock);
                (target.seconds(terms.hours) as f64, target.into())
            }
            Some(Threshold::Number(number)) => (
                number,
                words::figure(Some(number), metric.unit, false, crate::model::Clock::Calendar),
            ),
        };
        let mut view = View::open(&self.db, &Visibility::All, &filter).await?;
        let figure = compare::overall(&mut view, metric).await?;
        let (context, filter) = (&view.context, &view.context.filter);
        let is_known = !context.data.incomplete
            && context.ends_before_window().is_none()
            && (metric.unit == MetricUnit::Count || figure.count >= FEWEST);
        let Some(value) = figure.value.filter(|_| is_known) else { return Ok(None) };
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
        Ok(Some(Vec::from_iter(is_past.then(|| (String::new(), digest)))))
    }

    async fn at_risk(&self, alert: &Alert, filter: &Filter) -> Result<Vec<Finding>, Failure> {
        let mut view = View::open(&self.db, &Visibility::All, filter).await?;
        let at_risk = milestones::at_risk(&mut view).await?;
        let finding = |milestone: &milestones::Progress| {
            let line = Line::of_milestone(milestone, &view.context.filter.live());
            let (path, scope) = (line.path.clone(), words::scope_with_freshness(&view.context));
            let section = Section::new("Milestone at risk", vec![line], 1, path.clone());
            (
                format!("{}#{}", milestone.repo, milestone.number),
                digest(alert, &view, scope, section, path),
            )
        };
        Ok(at_risk.iter().map(finding).collect())
    }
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
