//! Every chart, by name. A new one is a function from a report, and a line here.

mod bots;
mod breakdowns;
mod code;
mod compare;
mod merge;
mod milestones;
mod people;
mod stages;
mod teams;

use super::Chart;
use crate::model::dimensions::{BASE, Dimension, TEAM};
use crate::reports::agreements::Agreements;
use crate::reports::ai::Ai;
use crate::reports::areas::Areas;
use crate::reports::bots::BotReport;
use crate::reports::checks::Checks;
use crate::reports::compare::Comparison;
use crate::reports::merge::TimeToMerge;
use crate::reports::milestones::Milestones;
use crate::reports::newcomers::Newcomers;
use crate::reports::queue::Queue;
use crate::reports::reviewers::Reviewers;

pub(crate) use milestones::burn_up_of;
pub(crate) use teams::{agreement_of, shares_over_time_of};

/// The charts that are drawn from one kind of report.
pub(crate) struct Family<R: 'static> {
    /// The page that shows them, which is also the report's path in the API.
    pub path: &'static str,
    charts: &'static [(&'static str, Draw<R>)],
}

type Draw<R> = fn(&R) -> Chart;

impl<R> Family<R> {
    pub(crate) fn names(&self) -> impl Iterator<Item = &'static str> + use<R> {
        self.charts.iter().map(|(name, _)| *name)
    }

    pub(crate) fn draw(&self, name: &str, report: &R) -> Option<Chart> {
        let (name, draw) = self.charts.iter().find(|(known, _)| *known == name)?;
        Some(Chart { name: (*name).to_owned(), ..draw(report) })
    }
}

pub(crate) const MERGE: Family<TimeToMerge> = Family {
    path: "/time-to-merge",
    charts: &[
        ("time-to-merge", merge::over_time),
        ("first-response", merge::first_response),
        ("distribution", merge::distribution),
        ("scatter", merge::scatter),
        ("survival", merge::survival),
        ("stages", stages::shares),
        ("stages-over-time", stages::over_time),
        ("waiting", stages::waiting),
        ("rounds", stages::rounds),
        ("by-repository", breakdowns::by_repository),
        ("by-team", breakdowns::by_team),
        ("by-size", breakdowns::by_size),
        ("by-label", breakdowns::by_label),
        ("by-base", breakdowns::by_base),
    ],
};

pub(crate) const REVIEWERS: Family<Reviewers> = Family {
    path: "/reviewers",
    charts: &[
        ("reviewer-load", people::load),
        ("reviewer-heat-map", people::heat_map),
        ("who-reviews-whom", people::pairs),
    ],
};

pub(crate) const QUEUE: Family<Queue> =
    Family { path: "/queue", charts: &[("queue", people::queue)] };

pub(crate) const BOTS: Family<BotReport> = Family {
    path: "/bots",
    charts: &[("bot-activity", bots::over_time), ("bot-comments", bots::comments)],
};

pub(crate) const MILESTONES: Family<Milestones> = Family {
    path: "/milestones",
    charts: &[("milestone-progress", milestones::progress), ("burn-up", milestones::burn_up)],
};

pub(crate) const COMPARE: Family<Comparison> = Family {
    path: "/compare",
    charts: &[
        ("compare", compare::by_group),
        ("before-and-after", compare::before_and_after),
        ("scorecard", teams::scorecard),
        ("shares", teams::shares),
        ("shares-over-time", teams::shares_over_time),
    ],
};

pub(crate) const AGREEMENTS: Family<Agreements> =
    Family { path: "/agreements", charts: &[("agreement", teams::first_agreement)] };

pub(crate) const NEWCOMERS: Family<Newcomers> = Family {
    path: "/newcomers",
    charts: &[("newcomers", compare::first_pulls), ("newcomers-wait", compare::first_wait)],
};

pub(crate) const CHECKS: Family<Checks> = Family {
    path: "/checks",
    charts: &[("after-approval", code::after_approval), ("time-to-green", code::time_to_green)],
};

pub(crate) const AREAS: Family<Areas> =
    Family { path: "/areas", charts: &[("areas", code::areas)] };

pub(crate) const AI: Family<Ai> = Family { path: "/ai", charts: &[("ai-share", code::ai_share)] };

/// What a chart shows, whatever it finds: "Reviewer load".
pub(crate) fn label(name: &str) -> String {
    let label = match name {
        "distribution" => "Distribution of time to merge",
        "scatter" => "Each pull request's time to merge",
        "survival" => "Share still open, by age",
        "stages" => "Where the time goes",
        "waiting" => "Whom pull requests wait on",
        "rounds" => "Rounds of review",
        "burn-up" => "Milestone burn-up",
        "ai-share" => "Share written with AI",
        _ if name.starts_with("by-") => &format!("Time to merge {}", name.replace('-', " ")),
        _ => &name.replace('-', " "),
    };
    label.chars().take(1).flat_map(char::to_uppercase).chain(label.chars().skip(1)).collect()
}

/// The dimension whose values a chart names unless it is given a `group`, where those can be teams
/// or branches.
pub(crate) fn grouped_by(name: &str) -> Option<&'static Dimension> {
    match name {
        "by-team" | "agreement" => Some(&TEAM),
        // Branches are searched for logins, which finds a bot that has since been marked as a person.
        "by-base" | "bot-comments" => Some(&BASE),
        _ => COMPARE.names().any(|known| known == name).then_some(&TEAM),
    }
}

/// Whether a chart of time to merge needs more than the report's headline part.
pub(crate) fn needs_detail(name: &str) -> bool {
    !["time-to-merge", "first-response", "stages", "stages-over-time"].contains(&name)
}

pub fn names() -> Vec<&'static str> {
    let people = REVIEWERS.names().chain(QUEUE.names());
    let merges =
        MERGE.names().chain(COMPARE.names()).chain(AGREEMENTS.names()).chain(NEWCOMERS.names());
    let code = CHECKS.names().chain(AREAS.names()).chain(AI.names());
    merges.chain(people).chain(code).chain(BOTS.names()).chain(MILESTONES.names()).collect()
}

/// A count as a chart's value.
fn number(count: impl TryInto<i64>) -> Option<f64> {
    count.try_into().ok().map(|count| count as f64)
}
