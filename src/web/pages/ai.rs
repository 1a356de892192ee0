//! Pull requests with AI beside the rest, and what became of AI reviews.

use askama::Template;

use super::parts::Linked;
use super::scorecard::Score;
use super::table::{Cell, Head, Table};
use super::{Figure, Layout, Page, render};
use crate::charts::catalog;
use crate::model::dimensions::{AI, NONE};
use crate::model::metrics::MetricUnit;
use crate::reports::ai::{Ai, AiReviewer, Contrast, Verdict};
use crate::reports::compare::{Figures, MetricInfo};
use crate::web::request_context::RequestContext;
use crate::words::Link;
use crate::{reports, words};

#[derive(Template)]
#[template(path = "ai.html")]
struct AiPage {
    layout: Layout,
    answer: String,
    share: Figure,
    tools: Vec<Linked>,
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
    let tools = report.tools.iter().map(|tool| {
        Linked::counted(
            tool.opened,
            &format!("with {}", AI.label_of(&tool.name)),
            opened.clone().with("ai", &tool.name),
        )
    });
    let heads = vec![
        Head::text("Metric", ""),
        Head::number("With AI", ""),
        Head::number("Without", ""),
        Head::number("Like for like", "").wrapping(),
    ];
    let contrasts =
        Table::new("With AI and without", heads, report.metrics.iter().map(|it| row(&report, it)));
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
        tools: tools.collect(),
        contrasts: report.with_ai.as_ref().map(|_| contrasts.downloading("/ai", filter.live())),
        reviewers: Table::new("AI reviewers", heads, report.reviewers.iter().map(reviewer))
            .or_saying(words::headlines::ai_reviews(&report))
            .downloading("/ai", filter.live().and("table", "reviewers")),
    })
}

fn row(report: &Ai, info: &MetricInfo) -> Vec<Cell> {
    let cell = |figures: &Option<Figures>, context, parameter| {
        let Some(figures) = figures else { return Cell::text(words::DASH) };
        let figure = &figures[info.name];
        let score = Score { context, metric: info.metric, figure, group: Some((parameter, NONE)) };
        Cell::from(score.value()).hinting(score.sample())
    };
    let label = if info.name == "unreviewed" { "No independent human review" } else { info.label };
    let contrast = report.like_for_like.iter().find(|it| it.metric == info.name);
    vec![
        Cell::text(label),
        cell(&report.with_ai, &report.context_with_ai, "not_ai"),
        cell(&report.without_ai, &report.context, "ai"),
        contrast.map_or_else(Cell::default, |it| finding(it, info.unit)),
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
        Verdict::NotCompared => return Cell::default(),
        Verdict::TooFew => return Linked::plain("too few alike").classed("muted").into(),
        Verdict::NoClearDifference => Linked::plain("no clear difference"),
        Verdict::Higher => Linked::plain(format!("▲ {estimate}")).classed("figure"),
        Verdict::Lower => Linked::plain(format!("▼ {estimate}")).classed("figure"),
    };
    let interval =
        format!("between {} and {}{points}", amount(contrast.low), amount(contrast.high));
    Cell::from(main).hinting(contrast.low.map(|_| Linked::plain(interval)))
}
