//! Pull requests with AI beside the rest, and what became of AI reviews.

use askama::Template;

use super::parts::Linked;
use super::scorecard::Score;
use super::table::{Cell, Head, Table};
use super::{Figure, Layout, Page, render};
use crate::charts::catalog;
use crate::model::Query;
use crate::model::dimensions::{AI, NONE, TEAM};
use crate::model::metrics::{self, MetricUnit};
use crate::reports::ai::{Ai, AiReviewer, Contrast, ContrastFinding, Tool};
use crate::reports::compare::{Figures, GroupFigures, MetricInfo};
use crate::web::request_context::RequestContext;
use crate::words::Link;
use crate::{reports, words};

#[derive(Template)]
#[template(path = "ai.html")]
struct AiPage {
    layout: Layout,
    answer: String,
    share: Figure,
    tools: Table,
    teams: Table,
    /// Leads to the teams' adoption as a chart.
    adoption: Query,
    /// `None` without any pull request that has a tool's mark.
    contrasts: Option<Table>,
    reviewers: Table,
}

pub(crate) async fn page(request: RequestContext) -> Page {
    let view = request.open_with(&reports::ai::with_peoples_work(&request.filter)).await?;
    let report = reports::ai::report(&view)?;
    let filter = &report.context.filter;
    let [share] = Figure::all(&request, &catalog::AI, &report, filter, ["ai-share"])?;
    let opened =
        filter.dated().with("bots", report.context_with_ai.filter.bots).and("dated", "opened");
    let heads = vec![
        Head::text("Metric", ""),
        Head::number("With AI", ""),
        Head::number("Without", ""),
        Head::number("Like for like", "").wrapping(),
    ];
    let contrasts = Table::new(
        "With AI and without",
        heads,
        report.metrics.iter().map(|metric| row(&report, metric)),
    );
    let contrasts = Table { is_labelled: true, ..contrasts };
    let heads = ["Threads", "Followed by a push", "Resolved", "Answered", "Ignored", "Still open"];
    let heads = heads.into_iter().zip([false, false, true, true, false, true]);
    let heads = heads.map(|(text, is_minor)| {
        if is_minor { Head::number(text, "").optional() } else { Head::number(text, "") }
    });
    let heads = [Head::text("Reviewer", "")].into_iter().chain(heads).collect();
    let reviewer = |AiReviewer { name, pulls, threads, outcomes: it }: &AiReviewer| {
        let list = Link::page(format!("/pulls{}", opened.clone().with("ai_review", name)));
        let on = Linked::plain(format!("threads on {}", words::plural(*pulls, "pull request")));
        let shares = [it.changed, it.resolved, it.answered, it.ignored, it.open].map(|count| {
            Cell::share(Some(count as f64 / *threads as f64))
                .hinting(Linked::plain(words::count(count)))
        });
        let first =
            [Cell::text(AI.label_of(name)).linking(list).hinting(on), Cell::count(Some(*threads))];
        first.into_iter().chain(shares).collect()
    };
    render(&AiPage {
        answer: words::headlines::ai(&report),
        layout: Layout::new(&request, &view, "AI tools").previewing(&share),
        share,
        tools: tools(&report, &opened).downloading("/ai", filter.live().and("table", "tools")),
        teams: teams(&report).downloading("/ai", filter.live().and("table", "teams")),
        adoption: filter
            .live()
            .and("group", "team")
            .and("metric", "with_ai")
            .and("over_time", true),
        contrasts: report.with_ai.as_ref().map(|_| contrasts.downloading("/ai", filter.live())),
        reviewers: Table::new("AI reviewers", heads, report.reviewers.iter().map(reviewer))
            .or_saying(words::headlines::ai_reviews(&report))
            .downloading("/ai", filter.live().and("table", "reviewers")),
    })
}

/// `opened` lists all that were opened in the window.
fn tools(report: &Ai, opened: &Query) -> Table {
    let row = |tool: &Tool| {
        let own = opened.clone().with("ai", &tool.name);
        let beside = Link::page(format!(
            "/ai{}#like-for-like",
            report.context.filter.live().with("ai", &tool.name)
        ));
        let as_agent = (tool.as_agent > 0)
            .then(|| Linked::plain(format!("{} as an agent", words::count(tool.as_agent))));
        let in_state = |count, state| Cell::pulls(Some(count), own.clone().and("state", state));
        let each = (tool.merged > 0).then(|| {
            Linked::plain(format!(
                "{} for each merge",
                words::decimal(tool.human_reviews as f64 / tool.merged as f64)
            ))
        });
        vec![
            Cell::text(AI.label_of(&tool.name)).linking(beside),
            Cell::pulls(Some(tool.opened), own.clone()).hinting(as_agent),
            in_state(tool.merged, "merged"),
            in_state(tool.abandoned, "closed"),
            in_state(tool.waiting, "open"),
            Cell::count(Some(tool.human_reviews)).hinting(each),
        ]
    };
    let heads = ["Opened", "Merged", "Abandoned", "Waiting", "Human reviews"]
        .map(|text| Head::number(text, ""));
    let heads = [Head::text("Tool", "")].into_iter().chain(heads).collect();
    Table {
        is_labelled: true,
        ..Table::new("Tools and agents", heads, report.tools.iter().map(row))
    }
}

fn teams(report: &Ai) -> Table {
    let row = |team: &GroupFigures| {
        let cells = ["opened", "with_ai"].into_iter().flat_map(metrics::named).map(|metric| {
            let score = Score {
                context: &report.context,
                metric,
                figure: &team.figures[metric.name],
                picked_by: vec![("team", &team.key)],
            };
            if metric.unit == MetricUnit::Count {
                score.value().into()
            } else {
                Cell { hints: Vec::from_iter(score.change()), ..score.cell(&report.periods, false) }
            }
        });
        [Cell::text(&team.key).linking(Link::of_group(&TEAM, &team.key, &report.context.filter))]
            .into_iter()
            .chain(cells)
            .collect()
    };
    let heads = vec![
        Head::text("Team", ""),
        Head::number("Opened", ""),
        Head::number("Written with AI", ""),
    ];
    Table::first_of("Adoption by team", heads, &report.teams, row)
}

fn row(report: &Ai, info: &MetricInfo) -> Vec<Cell> {
    let cell = |figures: &Option<Figures>, context, parameter| {
        let Some(figures) = figures else { return Cell::text(words::DASH) };
        let figure = &figures[info.name];
        let score =
            Score { context, metric: info.metric, figure, picked_by: vec![(parameter, NONE)] };
        Cell::from(score.value()).hinting(score.sample())
    };
    let label = if info.name == "unreviewed" { "No independent human review" } else { info.label };
    let contrast = report.like_for_like.iter().find(|contrast| contrast.metric == info.name);
    vec![
        Cell::text(label),
        cell(&report.with_ai, &report.context_with_ai, "not_ai"),
        cell(&report.without_ai, &report.context, "ai"),
        contrast.map_or_else(Cell::default, |contrast| finding(contrast, info.unit)),
    ]
}

fn finding(contrast: &Contrast, unit: MetricUnit) -> Cell {
    let amount = |value: Option<f64>| match (unit, value.unwrap_or_default()) {
        (MetricUnit::Seconds, ratio) => format!("{:+.0}%", (ratio - 1.0) * 100.0),
        (MetricUnit::Share, share) => format!("{:+.1}", share * 100.0),
        (_, mean) => format!("{mean:+.2}"),
    };
    let points = if unit == MetricUnit::Share { " points" } else { "" };
    let estimate = format!("{}{points}", amount(contrast.estimate));
    let main = match contrast.finding {
        ContrastFinding::NotCompared => return Cell::default(),
        ContrastFinding::TooFew => return Linked::plain("too few alike").classed("muted").into(),
        ContrastFinding::NoClearDifference => Linked::plain("no clear difference"),
        ContrastFinding::Higher => Linked::plain(format!("▲ {estimate}")).classed("figure"),
        ContrastFinding::Lower => Linked::plain(format!("▼ {estimate}")).classed("figure"),
    };
    let interval =
        format!("between {} and {}{points}", amount(contrast.low), amount(contrast.high));
    Cell::from(main).hinting(contrast.low.map(|_| Linked::plain(interval)))
}
