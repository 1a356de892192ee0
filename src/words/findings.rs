//! Findings as sentences, each with a link to the figures that it states.

use chrono::TimeDelta;
use serde::Serialize;
use utoipa::ToSchema;

use super::{Link, clip, count, day, duration, list, percent, period_before, plural, whose_turn};
use crate::model::dimensions::{AI, AREA, Dimension, LABEL, MERGER, REVIEWER, SIZE, TEAM};
use crate::model::{Against, Query, Turn, named_enum};
use crate::reports::findings::{Findings, Found, Group};
use crate::reports::{Bucket, Context, Resolved};

named_enum! {
    /// In the order of their seriousness.
    FindingKind { Stall = "stall", Slowdown = "slowdown", Dependence = "dependence", Fading = "fading" }
}

#[derive(Debug, Serialize, ToSchema)]
pub(crate) struct Attention {
    #[serde(flatten)]
    pub context: Context,
    /// Up to 50, the most serious first.
    pub findings: Vec<Finding>,
    /// How many pull requests fit the filter and were open at some time in the window.
    pub pulls: i64,
}

#[derive(Debug, Clone, Serialize, ToSchema)]
pub(crate) struct Finding {
    /// What was found.
    pub kind: FindingKind,
    /// The dimension of the group that it is about; `null` where it is about all that passes the filter.
    pub dimension: Option<&'static str>,
    /// That group's value. It is also `null` for a person where individuals are hidden.
    pub value: Option<String>,
    /// The finding as a sentence.
    pub text: String,
    /// The path of the page that shows the figures in `text`.
    pub link: Option<String>,
    /// How many pull requests that page lists, where it is a list.
    #[serde(skip)]
    pub listed: Option<i64>,
    /// What tells it from other findings, and stays the same while it lasts.
    #[serde(skip)]
    pub subject: String,
}

impl Finding {
    pub(crate) fn all(Findings { context, found }: &Findings) -> Vec<Self> {
        found.iter().map(|found| Self::of(found, &context.filter)).collect()
    }

    pub(crate) fn of(found: &Found, filter: &Resolved) -> Self {
        let fitting = if filter.asked.narrows_repos() { " that fit the filter" } else { "" };
        let in_repo = |repo: &str| {
            filter.dated().without(&["bots"]).and_all("bots", filter.asked.bots).with("repo", repo)
        };
        match found {
            Found::Stall { group, last_merge, open, turns } => {
                let since = Bucket { from: *last_merge + TimeDelta::days(1), to: filter.to };
                let pile = within(group, filter.at_end_of(since))
                    .with("bots", filter.bots)
                    .and("dated", "opened")
                    .and("state", "open");
                let still = if filter.to < filter.today {
                    "were still open at the end of this period"
                } else {
                    "are still open"
                };
                let part = |(turn, pulls): &(Turn, i64)| {
                    let whom = if *turn == Turn::Author { "on authors" } else { whose_turn(*turn) };
                    if pulls == open {
                        whom.to_owned()
                    } else {
                        format!("{whom} ({})", count(*pulls))
                    }
                };
                let cause = match Vec::from_iter(turns.iter().map(part)) {
                    parts if parts.is_empty() => String::new(),
                    parts => format!(" They now wait {}.", list(&parts, "and")),
                };
                let text = format!(
                    "{} have stalled. None has been merged since {}, and {} opened after that {still}.{cause}",
                    capitalised(&pulls_of(group)),
                    day(*last_merge),
                    count(*open)
                );
                Self::about(
                    FindingKind::Stall,
                    group,
                    text,
                    Link::list(pile.and("sort", "oldest"), *open),
                )
            }
            Found::Slowdown { group, medians, repos } => {
                let [before, now] = medians.map(|seconds| duration(seconds, filter.clock));
                let text = format!(
                    "{} have slowed down. Counting open ones, their median wait to merge is {now}, against {before} in {}.",
                    capitalised(&pulls_of(group)),
                    period_before(filter)
                );
                let query = within(group, filter.compared(repos))
                    .with("group", group.as_ref().map_or("repo", |group| group.0.name));
                let metrics = [
                    "wait_to_merge",
                    "merged",
                    "time_to_merge",
                    "on_reviewers",
                    "on_author",
                    "on_merge",
                ];
                Self::about(
                    FindingKind::Slowdown,
                    group,
                    text,
                    Link::page(format!("/compare{}", query.and_all("metric", metrics))),
                )
            }
            Found::Dependence { role, login, repo, own, all } => {
                let (did, what, anchor) = match **role == MERGER {
                    true => ("made", "merges", "mergers"),
                    false => ("reviewed", "reviewed pull requests", "people"),
                };
                let share = percent(Some(*own as f64 / *all as f64));
                let text = match login {
                    Some(login) => format!(
                        "{repo} rests on {login}, who {did} {} of its {} {what}{fitting} ({share}).",
                        count(*own),
                        count(*all)
                    ),
                    None => format!(
                        "{repo} rests on one person, who {did} two thirds or more of its {what}{fitting}."
                    ),
                };
                let link = Link::page(format!("/reviewers{}#{anchor}", in_repo(repo)))
                    .filter(|_| login.is_some());
                Self::of_person(FindingKind::Dependence, role, (login.clone(), repo), text, link)
            }
            Found::Fading { login, repo, pulls: [before, now] } => {
                let text = format!(
                    "{login} does much less of the reviewing in {repo}: {}{fitting} in this period, after {} in the year before.",
                    plural(*now, "pull request"),
                    count(*before)
                );
                let year = filter.days().year_before();
                let query = in_repo(repo)
                    .with("against", Against::Days(year.from, year.to))
                    .with("reviewer", login);
                Self::of_person(
                    FindingKind::Fading,
                    &REVIEWER,
                    (Some(login.clone()), repo),
                    text,
                    Link::page(format!("/reviewers{query}")),
                )
            }
        }
    }

    fn about(kind: FindingKind, group: &Group, text: String, link: Option<Link>) -> Self {
        let (dimension, value) =
            group.clone().map(|(dimension, value)| (dimension.name, value)).unzip();
        let subject = format!(
            "{kind} {} {}",
            dimension.unwrap_or_default(),
            value.as_deref().unwrap_or_default()
        );
        Self {
            kind,
            dimension,
            value,
            text,
            listed: link.as_ref().and_then(|link| link.count),
            link: link.map(|link| link.href),
            subject,
        }
    }

    fn of_person(
        kind: FindingKind,
        role: &'static Dimension,
        (login, repo): (Option<String>, &str),
        text: String,
        link: Option<Link>,
    ) -> Self {
        let finding =
            Self::about(kind, &Some((role, login.clone().unwrap_or_default())), text, link);
        Self { value: login, subject: format!("{} {repo}", finding.subject), ..finding }
    }

    pub(crate) fn evidence(&self) -> Option<Link> {
        Some(Link { href: self.link.clone()?, count: self.listed })
    }

    pub(crate) fn is_about_work(&self) -> bool {
        self.kind <= FindingKind::Slowdown
    }
}

impl FindingKind {
    pub(crate) fn label(self) -> String {
        capitalised(self.as_str())
    }
}

fn within(group: &Group, query: Query) -> Query {
    group.iter().fold(query, |query, (dimension, value)| query.with(dimension.name, value))
}

pub(super) fn capitalised(text: &str) -> String {
    text.chars().take(1).flat_map(char::to_uppercase).chain(text.chars().skip(1)).collect()
}

pub(super) fn pulls_of(group: &Group) -> String {
    let Some((dimension, value)) = group else { return "pull requests".to_owned() };
    let name = clip(dimension.label_of(value), 60);
    match *dimension {
        team if *team == TEAM => format!("team {name}'s pull requests"),
        size if *size == SIZE => format!("pull requests of {}", name.to_lowercase()),
        label if *label == LABEL => format!("pull requests labelled “{name}”"),
        area if *area == AREA => format!("pull requests that change {name}"),
        tool if *tool == AI => format!("pull requests written with {name}"),
        _ => format!("pull requests in {name}"),
    }
}
