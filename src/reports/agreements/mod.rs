//! How often each team kept its agreements.

mod open_per_person;

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use chrono::NaiveDate;
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use super::pulls::{self, Pull};
use super::window::Edges;
use super::{Bucket, Context, View};
use crate::analysis::stats::share;
use crate::model::dimensions::TEAM;
use crate::model::{Clock, Rule};
use crate::query::{Result, at};
use crate::settings::{Agreed, Threshold};
use crate::snapshot::Entry;

#[derive(Debug, Default, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
#[serde(default)]
pub(crate) struct AgreementParams {
    /// Only the agreements with this rule.
    #[param(inline)]
    pub rule: Option<Rule>,
}

#[derive(Debug, Serialize, ToSchema)]
pub(crate) struct Agreements {
    #[serde(flatten)]
    pub context: Context,
    /// The days of each point in the series.
    pub periods: Vec<Bucket>,
    /// Those in force at the window's end, by team and rule.
    pub agreements: Vec<Kept>,
    /// How many more are hidden, because their teams have fewer than three members.
    pub hidden: usize,
    /// The `cursor` of the next page of `agreements`, or `null` on the last.
    pub next: Option<String>,
}

/// One agreement, over what the team opened in the window.
#[derive(Debug, Serialize, ToSchema)]
pub(crate) struct Kept {
    /// The team's slug.
    pub team: String,
    /// What it limits.
    pub rule: Rule,
    /// The limit at the window's end, as the settings give it.
    pub limit: String,
    /// The clock of the limit, and of the exceptions' values.
    pub clock: Clock,
    /// The share that should keep the limit, from 0 to 1.
    pub goal: f64,
    /// The day from which it applies; `null` for all history.
    pub from: Option<NaiveDate>,
    /// An earlier limit or goal held for a part of the window.
    pub varies: bool,
    /// The pull requests that it can judge. For `open_per_person`, each member's working days.
    pub count: i64,
    /// Those of `count` that were within the limit.
    pub kept: i64,
    /// `kept` over `count`, from 0 to 1; `null` where nothing counts.
    pub share: Option<f64>,
    /// Whether `share` reaches the goal; `null` where nothing counts.
    pub met: Option<bool>,
    /// `count` in each of the report's `periods`.
    pub series_counts: Vec<i64>,
    /// `kept` in each of them.
    pub series_kept: Vec<i64>,
    /// Up to ten pull requests that did not keep it: the open ones first, then the furthest over.
    pub exceptions: Vec<Exception>,
    /// For `open_per_person`: who was over the limit, the most days first. Hidden people are left out.
    pub people: Vec<Overfull>,
}

#[derive(Debug, Serialize, ToSchema)]
pub(crate) struct Exception {
    #[serde(flatten)]
    pub pull: Pull,
    /// Its seconds or lines, so far.
    pub value: i32,
}

#[derive(Debug, Serialize, ToSchema)]
pub(crate) struct Overfull {
    /// Their present login.
    pub login: String,
    /// Working days at whose end they had more open than the limit.
    pub days: i64,
    /// The most that they had open on those days.
    pub most: usize,
}

pub(crate) const EXCEPTIONS: usize = 10;

impl Kept {
    fn add(&mut self, period: usize, is_kept: bool) {
        (self.count, self.kept) = (self.count + 1, self.kept + i64::from(is_kept));
        self.series_counts[period] += 1;
        self.series_kept[period] += i64::from(is_kept);
    }

    pub(crate) fn series(&self) -> Vec<Option<f64>> {
        self.series_kept
            .iter()
            .zip(&self.series_counts)
            .map(|(kept, count)| share(*kept, *count))
            .collect()
    }
}

/// Each agreement lists at most so many `exceptions`.
pub(crate) fn report(
    view: &View,
    params: &AgreementParams,
    exceptions: usize,
) -> Result<Agreements> {
    let (reader, filter) = (&view.reader, view.filter());
    let periods = filter.days().split(filter.by)?;
    let (edges, settings) = (Edges::of(&periods, filter.tz), &reader.rules.settings);
    let is_wanted = |(team, rule): &(String, Rule)| {
        params.rule.is_none_or(|wanted| wanted == *rule) && view.reader.picks_team(team)
    };
    let subjects =
        settings.agreements.iter().map(|agreement| (agreement.team.to_lowercase(), agreement.rule));
    let (hidden, subjects): (BTreeSet<_>, BTreeSet<_>) =
        subjects.filter(is_wanted).partition(|(team, _)| view.hides(&TEAM, team));

    let (mut groups, mut by_group) = (reader.groups(&TEAM)?, Vec::<Vec<Entry<'_>>>::new());
    if !subjects.is_empty() {
        for pull in reader.opened(reader.merge_picking(), view.window()) {
            groups.of(pull).iter().for_each(|group| at(&mut by_group, *group).push(pull));
        }
    }
    let opened = BTreeMap::from_iter(groups.keys.iter().map(|key| &key.name).zip(&by_group));
    let open_spans = std::cell::LazyCell::new(|| open_per_person::spans(view));
    let mut agreements = Vec::new();
    for (team, rule) in subjects {
        let agreed = settings.agreed(&team, rule);
        let Some(mut kept) = blank(view, &agreed, team, periods.len()) else { continue };
        if rule == Rule::OpenPerPerson {
            open_per_person::count(view, &agreed, (&open_spans, &periods), &mut kept);
        }
        let mut over = Vec::new();
        for pull in opened.get(&kept.team).copied().into_iter().flatten() {
            let Some((is_kept, value)) = reader.kept(&agreed, *pull) else { continue };
            kept.add(edges.bucket_of(pull.opened_at.get()), is_kept);
            over.extend((!is_kept).then(|| {
                (pull.end().is_some(), Reverse(value), reader.repo_name(pull.repo.id), pull.key())
            }));
        }
        over.sort_unstable();
        over.truncate(exceptions);
        let pulls = pulls::by_keys(view, over.iter().map(|(.., key)| *key));
        kept.exceptions.extend(
            pulls.zip(&over).map(|(pull, (_, value, ..))| Exception { pull, value: value.0 }),
        );
        kept.share = share(kept.kept, kept.count);
        // A goal of 90% is met by nine of ten, however each is rounded.
        kept.met = kept.share.map(|share| share + 1e-9 >= kept.goal);
        agreements.push(kept);
    }
    Ok(Agreements {
        context: view.merge_context(),
        periods,
        agreements,
        hidden: hidden.len(),
        next: None,
    })
}

/// `None` unless the agreement has begun by the window's end.
fn blank(view: &View, agreed: &Agreed<'_>, team: String, periods: usize) -> Option<Kept> {
    let window = view.window().seconds();
    let version = agreed.at((window.end - 1).min(view.now().timestamp()))?;
    let (limit, clock) = match version.threshold {
        Threshold::Duration(limit) => (limit.into(), limit.clock),
        Threshold::Number(most) => (most.to_string(), view.filter().clock),
    };
    Some(Kept {
        team,
        rule: agreed.rule,
        limit,
        clock,
        goal: version.goal,
        from: version.written.from.map(|day| day.0),
        varies: agreed.during(window).any(|earlier| earlier.written != version.written),
        count: 0,
        kept: 0,
        share: None,
        met: None,
        series_counts: vec![0; periods],
        series_kept: vec![0; periods],
        exceptions: Vec::new(),
        people: Vec::new(),
    })
}
