//! Teams and their agreements in words.

use std::cmp::Ordering;

use serde::Serialize;
use utoipa::ToSchema;

use super::findings::Finding;
use super::{Link, count, figure, list, percent, period_before, plural};
use crate::model::metrics::{Better, Metric, MetricUnit};
use crate::model::{Clock, Query, Rule};
use crate::reports::agreements::{Agreements, Kept};
use crate::reports::compare::{Comparison, Direction, Figure, Figures};
use crate::reports::pulls::Pull;
use crate::reports::teams::{Team, TeamList};
use crate::reports::{Bucket, Context, Resolved};

#[derive(Debug, Serialize, ToSchema)]
pub(crate) struct Teams {
    #[serde(flatten)]
    pub list: TeamList,
    /// Those with a stall come first, then those with a slowdown, then those with most stuck.
    pub teams: Vec<TeamWithFindings>,
}

#[derive(Debug, Serialize, ToSchema)]
pub(crate) struct TeamWithFindings {
    #[serde(flatten)]
    pub team: Team,
    /// What was found about the team as a whole.
    pub findings: Vec<Finding>,
}

impl Teams {
    pub(crate) fn of((list, teams): (TeamList, Vec<Team>)) -> Self {
        let with_findings = |team: Team| TeamWithFindings {
            findings: team
                .found
                .iter()
                .map(|found| Finding::of(found, &list.context.filter))
                .collect(),
            team,
        };
        Self { teams: teams.into_iter().map(with_findings).collect(), list }
    }

    pub(crate) fn headline(&self) -> String {
        let troubled =
            self.teams.iter().filter(|row| row.findings.iter().any(Finding::is_about_work));
        let names = Vec::from_iter(troubled.map(|row| row.team.name.clone()));
        match (&names[..], self.teams.first().map(|row| &row.team)) {
            ([], None) => "No pull request fits this filter.".to_owned(),
            ([], Some(team)) if team.stuck > 0 => format!(
                "None of these has clearly stalled or slowed. Most is stuck in {}: {}.",
                team.name,
                plural(team.stuck, "pull request")
            ),
            ([], Some(_)) => {
                "None of these has clearly stalled or slowed, and nothing is stuck.".to_owned()
            }
            ([_] | [_, _] | [_, _, _], _) => {
                format!("Work has stalled or slowed in {}.", list(&names, "and"))
            }
            (all, _) => format!(
                "Work has stalled or slowed in {} and {} others.",
                all[..2].join(", "),
                all.len() - 2
            ),
        }
    }
}

/// How a figure stands to that of the period before. Only a change that a test supports has an arrow.
enum Change {
    /// The two values show it.
    Plain(Option<char>),
    /// The median of the finished ones did not rise.
    SlowerWithOpen,
    /// The earlier count is of "more" or of "fewer" days, and the arrow is that of the daily rate.
    Uneven(Option<char>, &'static str),
}

impl Change {
    fn of(metric: &Metric, changed: &Figure, context: &Context) -> Self {
        let Figure { value, before, direction, .. } = *changed;
        let arrow = match direction {
            Direction::Up => Some('▲'),
            Direction::Down => Some('▼'),
            Direction::NoClearChange | Direction::TooFew => None,
        };
        let length =
            if metric.is_of_a_moment() { Ordering::Equal } else { context.length_before() };
        match (metric.unit, direction, length) {
            (MetricUnit::Seconds, Direction::Up, _) if value <= before => Self::SlowerWithOpen,
            (MetricUnit::Count, _, Ordering::Greater) => Self::Uneven(arrow, "more"),
            (MetricUnit::Count, _, Ordering::Less) => Self::Uneven(arrow, "fewer"),
            // One repository's data may cover other days than the whole does.
            (_, Direction::Up, _) if value <= before => Self::Uneven(arrow, "more"),
            (_, Direction::Down, _) if value >= before => Self::Uneven(arrow, "fewer"),
            _ => Self::Plain(arrow),
        }
    }
}

/// "▲ from 2 d".
pub(crate) fn change(metric: &Metric, changed: &Figure, context: &Context) -> Option<String> {
    let was = figure(Some(changed.before?), metric.unit, changed.approximate, context.filter.clock);
    Some(match Change::of(metric, changed, context) {
        Change::Plain(Some(arrow)) => format!("{arrow} from {was}"),
        Change::Plain(None) => format!("was {was}"),
        Change::SlowerWithOpen => format!("▲ slower with open ones; was {was}"),
        Change::Uneven(Some(arrow), days) => format!("{arrow} was {was} over {days} days"),
        Change::Uneven(None, days) => format!("was {was} over {days} days"),
    })
}

/// The same, to follow "2 d → 3 d".
pub(crate) fn arrow(metric: &Metric, changed: &Figure, context: &Context) -> String {
    match Change::of(metric, changed, context) {
        Change::Plain(Some(arrow)) => format!(" {arrow}"),
        Change::SlowerWithOpen => ", but ▲ with open ones".to_owned(),
        Change::Uneven(Some(arrow), _) => format!(", {arrow} by the day"),
        Change::Plain(None) | Change::Uneven(None, _) => String::new(),
    }
}

/// `None` unless the figure clearly moved, and one way is better than the other.
pub(crate) fn has_improved(metric: &Metric, figure: &Figure) -> Option<bool> {
    match (figure.direction, metric.better) {
        (Direction::Up, Better::Higher) | (Direction::Down, Better::Lower) => Some(true),
        (Direction::Up, Better::Lower) | (Direction::Down, Better::Higher) => Some(false),
        _ => None,
    }
}

/// How much came and went, and how fast. The figures must have `opened`, `merged` and `time_to_merge`.
pub(crate) fn period(figures: &Figures, context: &Context) -> String {
    let filter = &context.filter;
    if context.ends_before_window().is_some() {
        return super::PAST_THE_DATA.to_owned();
    }
    let Some(((opened, merged), time)) =
        figures.get("opened").zip(figures.get("merged")).zip(figures.get("time_to_merge"))
    else {
        return "No pull request was opened or merged.".to_owned();
    };
    let earlier = (merged.before_count > 0).then(|| {
        format!(", against {} merged in {}", count(merged.before_count), period_before(filter))
    });
    let flow = format!(
        "{} opened and {} merged{}.",
        super::subject(opened.count, "pull request", ["was", "were"]),
        count(merged.count),
        earlier.unwrap_or_default()
    );
    let length = |seconds| figure(seconds, MetricUnit::Seconds, time.approximate, filter.clock);
    let speed = match time.direction {
        _ if time.count == 0 => return flow,
        Direction::Up if time.value > time.before && time.before.is_some() => {
            format!(", up from {}", length(time.before))
        }
        Direction::Up => ", but work is slower when open ones are counted".to_owned(),
        Direction::Down => format!(", down from {}", length(time.before)),
        _ if time.before.is_none() => String::new(),
        Direction::NoClearChange => {
            format!(", which is no clear change from {}", length(time.before))
        }
        Direction::TooFew => ", from too few to tell whether it changed".to_owned(),
    };
    format!("{flow} The median time to merge was {}{speed}.", length(time.value))
}

/// "12 d, 9 d of it on reviewers".
pub(crate) fn where_time_went(pull: &Pull, clock: Clock) -> String {
    let part = super::turns::longest_turn(pull).map(|(seconds, turn)| {
        format!(
            ", {} of it {}",
            super::wait(Some(seconds), pull, clock),
            super::turns::whose_turn(turn)
        )
    });
    super::wait(pull.time_to_merge, pull, clock) + &part.unwrap_or_default()
}

/// "First response within 4 business hours".
pub(crate) fn rule(rule: Rule, limit: &str) -> String {
    match rule {
        Rule::FirstResponse => format!("First response within {limit}"),
        Rule::ReviewWait => format!("No wait on reviewers over {limit}"),
        Rule::AuthorWait => format!("No wait on the author over {limit}"),
        Rule::MergeWait => format!("No wait on a merge over {limit}"),
        Rule::TimeToMerge => format!("Merged within {limit}"),
        Rule::Lines => format!("At most {limit} lines"),
        Rule::OpenPerPerson => format!("At most {limit} open for each person"),
    }
}

impl Kept {
    pub(crate) fn name(&self) -> String {
        rule(self.rule, &self.limit)
    }

    pub(crate) fn noun(&self) -> &'static str {
        if self.rule == Rule::OpenPerPerson { "working day" } else { "pull request" }
    }

    pub(crate) fn verdict(&self) -> String {
        let goal = percent(Some(self.goal));
        let Some(is_met) = self.met else {
            return format!("Nothing counts yet towards its goal of {goal}.");
        };
        let standing = if is_met { "which meets" } else { "short of" };
        format!(
            "It was kept for {} of {} ({}), {standing} the goal of {goal}.",
            count(self.kept),
            plural(self.count, self.noun()),
            percent(self.share)
        )
    }

    /// To the `count` pull requests that it judges in these days, or to those that kept it or did not.
    pub(crate) fn list(
        &self,
        filter: &Resolved,
        days: Bucket,
        is_kept: Option<bool>,
        count: i64,
    ) -> Option<Link> {
        Link::list(self.query(filter, days, is_kept), count)
            .filter(|_| self.rule != Rule::OpenPerPerson)
    }

    pub(crate) fn query(&self, filter: &Resolved, days: Bucket, is_kept: Option<bool>) -> Query {
        let query = filter.during(days).with("team", &self.team).and("dated", "opened");
        query.and("agreement", self.rule).and_all("in_share", is_kept)
    }

    pub(crate) fn own_query(&self, filter: &Resolved) -> Query {
        filter.live().with("team", &self.team).and("rule", self.rule)
    }
}

pub(crate) fn agreements(report: &Agreements) -> String {
    let judged = Vec::from_iter(report.agreements.iter().filter_map(|kept| kept.met));
    let met = judged.iter().filter(|is_met| **is_met).count();
    match judged.len() {
        0 if report.agreements.is_empty() => "No agreement is in force for this filter.".to_owned(),
        0 => "No agreement has anything to judge in this period.".to_owned(),
        all => {
            format!("{} of {} met the goal.", count(met as i64), plural(all as i64, "agreement"))
        }
    }
}

/// A sentence for each metric, where two groups are compared.
pub(crate) fn differences(report: &Comparison) -> Vec<String> {
    let [first, second] = &report.groups[..] else { return Vec::new() };
    let [one, other] = [first, second].map(|group| report.dimension.label_of(&group.key));
    let metrics = report.metrics.iter().filter_map(|metric| {
        Some((
            metric,
            report.differences.iter().find(|difference| difference.metric == metric.name)?,
        ))
    });
    Vec::from_iter(metrics.map(|(metric, difference)| match difference.direction {
        Direction::Up => format!(
            "{} is higher for {one} than for {other}, by more than chance would give.",
            metric.label
        ),
        Direction::Down => format!(
            "{} is higher for {other} than for {one}, by more than chance would give.",
            metric.label
        ),
        Direction::NoClearChange => {
            format!("{}: the gap between {one} and {other} could be chance.", metric.label)
        }
        Direction::TooFew => format!("{}: there are too few pull requests to tell.", metric.label),
    }))
}
