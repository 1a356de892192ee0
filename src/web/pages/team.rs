//! A team's retro on one screen.

use askama::Template;
use axum::extract::Path;

use super::findings::FindingsCard;
use super::parts::{Linked, Stat};
use super::scorecard::Score;
use super::table::{Cell, Table};
use super::{Layout, Page, agreements, render};
use crate::digest::{Section, retro_sections};
use crate::model::{Filter, Measure, Query, Rule};
use crate::reports::agreements::{AgreementParams, Agreements};
use crate::reports::retro::{self, Retro};
use crate::reports::{self, Marker, View, findings};
use crate::web::Error;
use crate::web::request_context::{RequestContext, Segment};
use crate::words::{self, Link};

const LINES: usize = 4;
const TILES: [&str; 5] = ["opened", "merged", "time_to_merge", "first_response", "rounds"];

#[derive(Template)]
#[template(path = "team.html")]
struct TeamPage {
    layout: Layout,
    answer: String,
    markers: Vec<Linked>,
    /// The filter with the team, for links to other pages.
    query: Query,
    /// For a viewer who may change the team's settings.
    settings: Option<Query>,
    findings: FindingsCard,
    stats: Vec<Stat>,
    agreements: Table,
    sections: Vec<Section>,
}

pub(super) async fn page(path: Segment, request: RequestContext) -> Page {
    let Path(name) = path?;
    let view = request.open_with(&Filter { team: Vec::new(), ..request.filter.clone() }).await?;
    let team = view.reader().rules.settings.present_team(&name);
    if !view.reader().teams().contains_key(&team) {
        return Err(Error::not_found("No team of that name is stored"));
    }
    let layout =
        Layout::with_own_findings(&request, &view, &format!("Team {team}")).in_section("/teams");
    // The window stays that of the page of all teams, which one team's own merges would not choose.
    let view = request
        .open_with(&Filter { team: vec![team.clone()], ..view.context.filter.asked.clone() })
        .await?;
    let (report, settings) = (retro::report(&view)?, &view.reader().rules.settings);
    let filter = &report.context.filter;
    let kept = reports::agreements::report(&view, &AgreementParams::default(), 0)?;
    let mut agreements = agreements::table(&kept);
    agreements.rows.extend(targets(&view, &report, &kept));
    let is_lead = request
        .viewer
        .person
        .as_ref()
        .is_some_and(|person| settings.teams_led_by(person).contains(&team));
    let tile = |name| {
        let score = score(&report, name)?;
        Some(
            Stat::new(score.metric.label, score.value())
                .noting(score.change())
                .noting(score.sample()),
        )
    };
    let marker = |marker: &Marker| {
        let text = format!("{} ({})", words::clip(&marker.text, 40), words::day(marker.date));
        Linked::new(text, Link::of_marker(marker, filter))
    };
    render(&TeamPage {
        layout,
        markers: report.context.data.markers.iter().rev().take(LINES).map(marker).collect(),
        answer: words::teams::period(&report.figures, &report.context),
        query: filter.asked.for_navigation(),
        settings: (is_lead || request.viewer.is_admin).then(|| Query::default().and("team", &team)),
        findings: FindingsCard::new(findings::about_work(&view)?),
        stats: TILES.into_iter().filter_map(tile).collect(),
        agreements,
        sections: retro_sections(&report, LINES)
            .into_iter()
            .filter(|section| section.total > 0 || !section.none.is_empty())
            .collect(),
    })
}

fn score<'a>(report: &'a Retro, name: &str) -> Option<Score<'a>> {
    let info = report.metrics.iter().find(|info| info.name == name)?;
    Some(Score {
        context: &report.context,
        metric: info.metric,
        figure: &report.figures[name],
        picked_by: Vec::new(),
    })
}

/// A target stands among the agreements, as one with no goal, unless one of them says the same.
fn targets(view: &View, report: &Retro, kept: &Agreements) -> Vec<Vec<Cell>> {
    let row = |(measure, name): (Measure, &str)| {
        let (target, score) = (view.terms_of_window().targets.of(measure)?, score(report, name)?);
        let (rule, limit) = (Rule::of_target(measure), String::from(target));
        if kept.agreements.iter().any(|it| it.rule == rule && it.limit == limit) {
            return None;
        }
        let rule = Cell::text(words::teams::rule(rule, &limit));
        Some(vec![
            rule.hinting(Linked::plain("the target, of those merged")),
            score.cell(&report.periods, false),
        ])
    };
    [(Measure::FirstResponse, "response_on_target"), (Measure::TimeToMerge, "merge_on_target")]
        .into_iter()
        .filter_map(row)
        .collect()
}
