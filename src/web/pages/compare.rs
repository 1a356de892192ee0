//! Any metrics by any dimension, as a scorecard and a chart.

use askama::Template;

use super::filter_bar::Choice;
use super::notices::{self, Notice};
use super::parts::Linked;
use super::scorecard::Score;
use super::table::{ASCENDING, Address, Cell, DESCENDING, Head, ListPage, Table};
use super::{Figure, Layout, Page, render};
use crate::charts::catalog::COMPARE;
use crate::model::dimensions::{self, AUTHOR, CONTRIBUTOR, Dimension, OVERSIGHT, Values};
use crate::model::metrics::{self, Metric};
use crate::model::{Cursor, Paging};
use crate::reports::compare::{CompareParams, Comparison, Figures, MetricInfo};
use crate::reports::{self, View};
use crate::web::request_context::RequestContext;
use crate::words;
use crate::words::Link;

const ROWS: usize = 25;

#[derive(Template)]
#[template(path = "compare.html")]
struct ComparePage<'a> {
    layout: Layout,
    report: &'a Comparison,
    meaning: String,
    groupings: Vec<Choice>,
    /// Every metric, and whether it is shown.
    metrics: Vec<(&'static Metric, bool)>,
    /// What the form that picks metrics must carry over.
    hidden: Vec<(String, String)>,
    remarks: Vec<Notice>,
    table: Table,
    charts: Vec<Choice>,
    pictures: Vec<Choice>,
    verdict: Option<String>,
    figure: Figure,
}

pub(crate) async fn page(mut request: RequestContext) -> Page {
    let params: CompareParams = request.params.take()?;
    let is_over_time = request.params.flag("over_time")?.unwrap_or(false);
    let own = request.own.clone().without(&["limit", "over_time"]);
    let place = ListPage::take(&mut request, ROWS)?;
    let skipping = place.skipped().map(Cursor::after_rows);
    let paging =
        Paging { cursor: skipping.or(place.paging.cursor.clone()), ..place.paging.clone() };
    let mut view = request.open().await?;
    view.prepare_for(&request.app.snapshots, &params.metrics()).await?;
    let report = reports::compare::report(&view, &params, &paging)?;
    let (filter, dimension) = (&report.context.filter, report.dimension);
    let address = Address::new(&request, filter);
    let has_before = report.overall.values().any(|figure| figure.before_count > 0);
    let rows = rows(&report, has_before);
    let pager = place.pager(&address, report.next.as_deref(), report.total);
    let table = Table::new("Scorecard", heads(&report, params.sort.as_deref(), &address), rows)
        .or_saying(if report.hidden > 0 {
            "Every group is hidden."
        } else {
            "No pull request fits this filter."
        })
        .downloading("/compare", filter.live().join(&own));
    let has_series = !report.charted.is_of_a_moment();
    let picture = if is_over_time && has_series { "compare" } else { "before-and-after" };
    let [mut figure] = Figure::all(&request, &COMPARE, &report, filter, [picture])?;
    let picturing = |(text, over_time): (&str, bool)| Choice {
        text: text.to_owned(),
        href: address.with(|query| {
            query
                .without(&["over_time"])
                .and_all("over_time", over_time.then_some(true))
                .join(&place.query())
        }) + "#chart",
        is_current: over_time == is_over_time,
    };
    // The defaults are spelled out, so that a link keeps its meaning when teams are added.
    let chart = own.clone().with("group", dimension.name).with("chart", report.charted.name);
    figure.query = figure.query.join(&chart).and_all("cursor", paging.cursor.as_ref());
    let grouping = |other: &&Dimension| Choice {
        text: other.label.to_owned(),
        href: address.with(|query| query.with("group", other.name)),
        is_current: *other == dimension,
    };
    let charting = |metric: &MetricInfo| Choice {
        text: metric.label.to_owned(),
        href: address.with(|query| query.with("chart", metric.name).join(&place.query()))
            + "#chart",
        is_current: metric.name == report.charted.name,
    };
    let is_shown = |metric: &Metric| report.metrics.iter().any(|it| it.name == metric.name);
    render(&ComparePage {
        remarks: remarks(&request, &view, &report),
        layout: Layout::new(&request, &view, "Compare").previewing(&figure),
        meaning: match has_before {
            true => {
                format!("{}, against {}.", words::days(filter.days()), words::days(filter.against))
            }
            false => {
                format!("{}. There is nothing earlier to compare with.", words::days(filter.days()))
            }
        },
        groupings: dimensions::ALL.iter().map(grouping).collect(),
        metrics: metrics::ALL.iter().map(|metric| (metric, is_shown(metric))).collect(),
        hidden: filter.live().join(&own).without(&["metric", "chart", "sort"]).pairs().to_vec(),
        table: Table { pager, ..table },
        charts: report.metrics.iter().map(charting).collect(),
        pictures: [("Before and after", false), ("Over time", true)]
            .into_iter()
            .filter(|_| has_series)
            .map(picturing)
            .collect(),
        verdict: words::headlines::marker(&report),
        figure,
        report: &report,
    })
}

fn heads(report: &Comparison, sort: Option<&str>, address: &Address) -> Vec<Head> {
    let name = Head::text(report.dimension.label, "name").sorting(sort, address, ASCENDING);
    let metrics = report
        .metrics
        .iter()
        .map(|it| Head::number(it.label, it.name).sorting(sort, address, DESCENDING));
    [name].into_iter().chain(metrics).collect()
}

fn rows(report: &Comparison, has_before: bool) -> Vec<Vec<Cell>> {
    let Comparison { context, dimension, .. } = report;
    let row = |name: Linked, group: Option<(&str, &str)>, figures: &Figures| {
        let cell = |info: &MetricInfo| {
            Score { context, metric: info.metric, figure: &figures[info.name], group }
                .cell(&report.periods, has_before)
        };
        Vec::from_iter([name.into()].into_iter().chain(report.metrics.iter().map(cell)))
    };
    let mut rows = Vec::from_iter(report.groups.iter().map(|group| {
        let page =
            format!("/time-to-merge{}", context.filter.live().with(dimension.name, &group.key));
        let name = Linked::new(words::clip(dimension.label_of(&group.key), 80), Link::page(page));
        row(name.classed("title"), Some((dimension.name, &group.key)), &group.figures)
    }));
    rows.extend(report.last_rows().into_iter().map(|(name, figures, is_ungrouped)| {
        row(
            Linked::plain(name).classed("muted"),
            is_ungrouped.then_some(("without", dimension.name)),
            figures,
        )
    }));
    rows
}

/// What a reader must know to read this grouping right.
fn remarks(request: &RequestContext, view: &View, report: &Comparison) -> Vec<Notice> {
    let concerns = |dimension: &Dimension| {
        report.dimension == dimension
            || report.context.filter.asked.criteria().any(|it| it.dimension == dimension)
    };
    let mut remarks = Vec::new();
    if report.hidden > 0 {
        remarks.push(Notice::new(format!(
            "{}{}.",
            words::HIDDEN,
            words::hidden_groups(report.hidden).replacen(';', ":", 1)
        )));
    } else if report.dimension.values == Values::People {
        remarks.push(Notice::new(
            "These figures describe pull requests and the waits around them, not how well a person works.",
        ));
    }
    if report.overlapping > 0 {
        let some = words::subject(report.overlapping as i64, "pull request", ["counts", "count"]);
        let why = if *report.dimension == AUTHOR {
            ", such as an agent's under the agent and its owner"
        } else {
            ""
        };
        remarks.push(Notice::new(format!(
            "{some} in more than one row{why}. So the rows add up to more than all together."
        )));
    }
    if concerns(&CONTRIBUTOR) && view.reader().has_imported_history() {
        remarks.push(Notice::new(notices::FIRST_IN_THE_DATA));
    }
    if concerns(&OVERSIGHT) {
        remarks.extend(notices::uncounted_approvals(request, view.reader()));
    }
    remarks
}
