//! A retro as sections of lines, and the weekly brief that is made of them.

use super::{Digest, Line, Rest, Section};
use crate::model::dimensions::TEAM;
use crate::model::{Measure, Paging};
use crate::query::Result;
use crate::reports::agreements::{self, AgreementParams, Kept};
use crate::reports::delivery::{self, Delivery, Service};
use crate::reports::retro::{self, Debt, NewMember, Retro};
use crate::reports::{Bucket, Resolved, View, findings};
use crate::words::findings::Finding;
use crate::words::teams::{self, TeamWithFindings, Teams};
use crate::words::{self, Link};

const MOST_TEAMS: usize = 10;
const FEW_LINES: usize = 3;

fn line(text: impl Into<String>, detail: String, path: String) -> Line {
    Line { text: text.into(), detail, path, url: None }
}

fn sentences(heading: &'static str, lines: impl IntoIterator<Item = Line>, none: &str) -> Section {
    let lines = Vec::from_iter(lines);
    let total = lines.len();
    Section {
        link: None,
        rest: Rest::Uncounted,
        none: none.to_owned(),
        ..Section::new(heading, lines, total, String::new())
    }
}

impl Digest {
    /// For the filter's one team, or else for all. The view must have looked back to its window's end.
    pub(crate) fn brief(view: &View) -> Result<Self> {
        let retro = retro::report(view)?;
        let (context, filter) = (&retro.context, &retro.context.filter);
        let (query, team) =
            (filter.dated().chosen(), filter.team.first().filter(|_| filter.team.len() == 1));
        let path = match team {
            Some(team) => format!("{}{}", Link::team_path(team), query.clone().without(&["team"])),
            None => format!("/teams{query}"),
        };
        let finding = |finding: Finding| {
            line(finding.kind.label(), finding.text, finding.link.unwrap_or(path.clone()))
        };
        let found = Finding::all(&findings::about_work(view)?).into_iter().map(finding);
        let summary = line("The period", teams::period(&retro.figures, context), path.clone());
        let mut kept = agreements::report(view, &AgreementParams::default(), 0)?.agreements;
        kept.retain(|kept| team.is_some() || kept.met == Some(false));
        let agreement = |kept: &Kept| {
            let whose = if team.is_some() { String::new() } else { format!("{}: ", kept.team) };
            line(
                whose + &kept.name(),
                kept.verdict(),
                format!("/agreements{}", query.clone().with("team", &kept.team)),
            )
        };
        let heading = if team.is_some() { "Agreements" } else { "Agreements that fell short" };
        let mut sections = vec![
            sentences("In short", found.chain([summary]), ""),
            Section::new(
                heading,
                kept.iter().take(MOST_TEAMS).map(agreement).collect(),
                kept.len(),
                format!("/agreements{query}"),
            ),
        ];
        if team.is_some() {
            sections.extend(retro_sections(&retro, FEW_LINES));
        } else {
            let Teams { list, teams } =
                Teams::of(crate::reports::teams::report(view, &Paging::first(MOST_TEAMS))?);
            let row = |TeamWithFindings { team, .. }: &TeamWithFindings| {
                let page = match *list.dimension == TEAM {
                    true => format!("{}{query}", Link::team_path(&team.name)),
                    false => format!("/{}", query.clone().with("repo", &team.name)),
                };
                let standing = format!(
                    " Of {} open, {} stuck.",
                    words::count(team.open),
                    words::count(team.stuck)
                );
                line(&team.name, teams::period(&team.figures, context) + &standing, page)
            };
            let heading = if *list.dimension == TEAM { "Teams" } else { "Repositories" };
            sections.push(Section::new(
                heading,
                teams.iter().map(row).collect(),
                list.total,
                path.clone(),
            ));
        }
        sections.push(delivery_section(view, team.is_some())?);
        sections.retain(|section| section.total > 0);
        Ok(Self {
            title: format!("Weekly brief, {}", words::days(filter.days())),
            scope: words::scope_with_freshness(context),
            is_generated: context.data.generated,
            sections,
            path,
            action: if team.is_some() { "Open the team's page" } else { "Open the teams" },
        })
    }
}

/// The services that shipped or have work waiting, the busiest first.
fn delivery_section(view: &View, is_for_a_team: bool) -> Result<Section> {
    let Delivery { context, mut services, .. } = delivery::report(view, None)?;
    let query = context.filter.dated().chosen();
    services.retain(|service| {
        service.pulls + service.unshipped > 0 || (service.shipments > 0 && !is_for_a_team)
    });
    services.sort_by_key(|service| std::cmp::Reverse(service.pulls + service.unshipped));
    let row = |service: &Service| {
        let query = query.clone().with("repo", &service.repo).and("service", &service.name);
        line(
            &service.name,
            words::delivery::in_brief(service, context.filter.clock),
            format!("/delivery{query}"),
        )
    };
    let lines = services.iter().take(FEW_LINES).map(row).collect();
    Ok(Section::new("Delivery", lines, services.len(), format!("/delivery{query}")))
}

/// What is stuck, the slowest, the waits between teams, and the new members. The last two have no
/// words for being empty, since they are then left out.
pub(crate) fn retro_sections(retro: &Retro, most: usize) -> Vec<Section> {
    let filter = &retro.context.filter;
    let (live, team) = (
        filter.live().without(&["bots"]).and_all("bots", filter.asked.bots),
        filter.team.first().cloned().unwrap_or_default(),
    );
    let stuck = retro.stuck.pulls.iter().take(most).map(|row| Line::of_waiting(row, filter, &live));
    let all_stuck = format!(
        "/queue{}",
        live.clone().and("with_owed", false).and("stuck", true).and("sort", "longest")
    );
    let slowest = retro
        .slowest
        .iter()
        .take(most)
        .map(|pull| Line::of_pull(pull, &teams::where_time_went(pull, filter.clock), &live));
    let debt = |(author, holder): (&str, &str), pulls: usize| {
        let queue = live
            .clone()
            .with("team", author)
            .and("owed_by", holder)
            .and("owed", true)
            .and("dormant", false);
        line(
            format!("{author} waits on {holder}"),
            words::plural(pulls as i64, "pull request"),
            format!("/queue{queue}"),
        )
    };
    let outward = retro
        .waits_on
        .iter()
        .take(most)
        .map(|Debt { team: other, pulls }| debt((&team, other), *pulls));
    let inward = retro
        .waited_on_by
        .iter()
        .take(most)
        .map(|Debt { team: other, pulls }| debt((other, &team), *pulls));
    let mut slowest = sentences("The slowest", slowest, "Nothing was merged.");
    let all_merged = format!("/pulls{}", filter.measured(Measure::TimeToMerge));
    slowest
        .remarks
        .extend((slowest.total > 0).then(|| ("All merges, slowest first".to_owned(), all_merged)));
    vec![
        Section {
            none: "Nothing that the team wrote is past its target.".to_owned(),
            ..Section::new("Stuck", stuck.collect(), retro.stuck.total, all_stuck)
        },
        slowest,
        sentences("Between teams", outward.chain(inward), ""),
        sentences(
            "New members",
            retro.new_members.iter().take(most).map(|member| settling_in(member, filter)),
            "",
        ),
    ]
}

fn settling_in(member: &NewMember, filter: &Resolved) -> Line {
    let first = member.first_merge.map(|day| {
        format!(", the first after {}", words::plural((day - member.since).num_days(), "day"))
    });
    let detail = format!(
        "since {}: opened {}, merged {}{}; reviewed {}",
        words::day(member.since),
        member.opened,
        member.merged,
        first.unwrap_or_default(),
        member.reviewed
    );
    let query = filter.during(Bucket { from: member.since, to: filter.to }).without(&["team"]);
    line(&member.login, detail, format!("{}{query}", Link::person_path(&member.login)))
}
