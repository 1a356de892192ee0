//! What each team has agreed to keep to, and who leads it.

use serde::{Deserialize, Serialize};

use super::messages::Limit;
use super::{Day, Settings, Threshold};
use crate::model::metrics::MetricUnit;
use crate::model::{Identity, Rule, start_of_day};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Agreement {
    pub team: String,
    pub rule: Rule,
    pub limit: Limit,
    /// A share, as "90%" or 0.9.
    pub goal: Limit,
    /// It covers what was opened from this day on, until a later one of that team and rule.
    pub from: Option<Day>,
}

impl Agreement {
    pub(super) fn threshold(&self) -> Result<Threshold, String> {
        match Limit(self.limit.0.trim_end_matches(" lines").to_owned()).read(self.rule.unit())? {
            Threshold::Number(number) if number.fract() != 0.0 => {
                Err(format!("{number} is not a whole number"))
            }
            threshold => Ok(threshold),
        }
    }

    pub(super) fn share(&self) -> Result<f64, String> {
        let unit = if self.goal.0.ends_with('%') { MetricUnit::Share } else { MetricUnit::Mean };
        match self.goal.read(unit) {
            Ok(Threshold::Number(share)) if share > 0.0 && share <= 1.0 => Ok(share),
            _ => Err(format!("{:?} is not a share above zero, like \"90%\" or 0.9", self.goal.0)),
        }
    }

    pub(super) fn is_about(&self, team: &str, rule: Rule) -> bool {
        self.rule == rule && self.team.eq_ignore_ascii_case(team)
    }
}

/// All that one team has ever agreed under one rule.
pub(crate) struct Agreed<'a> {
    pub rule: Rule,
    /// The first that holds at a time is the one in force.
    versions: Vec<Version<'a>>,
}

pub(crate) struct Version<'a> {
    pub written: &'a Agreement,
    pub threshold: Threshold,
    pub goal: f64,
    /// In seconds since 1970.
    pub during: std::ops::Range<i64>,
}

impl Agreed<'_> {
    /// The versions that are in force at some time in this span.
    pub(crate) fn during(&self, span: std::ops::Range<i64>) -> impl Iterator<Item = &Version<'_>> {
        let edges =
            self.versions.iter().flat_map(|version| [version.during.start, version.during.end]);
        let start = span.start;
        edges
            .filter(move |time| span.contains(time))
            .chain([start])
            .filter_map(|time| self.at(time))
    }

    pub(crate) fn at(&self, time: i64) -> Option<&Version<'_>> {
        self.versions.iter().find(|version| version.during.contains(&time))
    }
}

impl Settings {
    pub(crate) fn agreed(&self, team: &str, rule: Rule) -> Agreed<'_> {
        let formers =
            self.past.agreements.iter().map(|former| (&former.value, former.until.timestamp()));
        let all = formers.chain(self.agreements.iter().map(|agreement| (agreement, i64::MAX)));
        let mut versions =
            Vec::from_iter(all.filter(|(written, _)| written.is_about(team, rule)).filter_map(
                |(written, until)| {
                    let since = written.from.map_or(i64::MIN, |day| {
                        start_of_day(day.0, self.working_hours.timezone).timestamp()
                    });
                    Some(Version {
                        written,
                        threshold: written.threshold().ok()?,
                        goal: written.share().ok()?,
                        during: since..until,
                    })
                },
            ));
        versions
            .sort_by_key(|version| (std::cmp::Reverse(version.during.start), version.during.end));
        Agreed { rule, versions }
    }

    /// In lower case. Only the account that is named leads, and none that `also` joins to it.
    pub(crate) fn teams_led_by(&self, person: &Identity) -> Vec<String> {
        let is_them = |name: &String| {
            name.trim_start_matches('@').eq_ignore_ascii_case(&person.login)
                || *name == format!("id:{}", person.id)
        };
        let led = self.team_leads.iter().filter(|(_, leads)| leads.iter().any(is_them));
        led.map(|(team, _)| team.to_lowercase()).collect()
    }
}
