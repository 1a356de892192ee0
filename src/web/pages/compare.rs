//! Any metrics by any dimension, as a scorecard and a chart.

use askama::Template;

use super::filter_bar::Choice;
use super::notices::{self, Notice};
use super::parts::Linked;
use super::scorecard::Score;
use super::table::{ASCENDING, Address, Cell, DESCENDING, Head, ListPage, Table};
use super::{Figure, Layout, Page, render};
use crate::charts::Link;
use crate::charts::catalog::COMPARE;
use crate::model::Paging;
use crate::model::dimensions::{self, CONTRIBUTOR, Dimension, OVERSIGHT, Values};
use crate::model::metrics::{self, Metric};
use crate::reports::compare::{CompareParams, Comparison, Figures, MetricInfo};
use crate::reports::{self, View};
use crate::web::request_context::RequestContext;
use crate::words;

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
    figure: Figure,
}

pub(crate) async fn page(mut request: RequestContext) -> Page {
    let params: CompareParams = request.params.take()?;
    let own = request.own.clone().without(&["limit"]);
    let place = ListPage::take(&mut request, ROWS)?;
    let skipping = place.skipped().map(reports::compare::cursor_after);
    let paging =
        Paging { cursor: skipping.or(place.paging.cursor.clone()), ..place.paging.clone() };
    let view = request.open().await?;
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
    let [mut figure] = Figure::all(&request, &COMPARE, &report, filter, ["compare"])?;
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
    rows.extend(report.ungrouped.iter().filter(|_| report.next.is_none()).map(|figures| {
        let name = dimension.label_of_none();
        row(Linked::plain(name).classed("muted"), Some(("without", dimension.name)), figures)
    }));
    if rows.len() > 1 {
        rows.push(row(Linked::plain("All together").classed("muted"), None, &report.overall));
    }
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
    if concerns(&CONTRIBUTOR) && view.reader().has_imported_history() {
        remarks.push(Notice::new(notices::FIRST_IN_THE_DATA));
    }
    if concerns(&OVERSIGHT) {
        remarks.extend(notices::uncounted_approvals(request, view.reader()));
    }
    remarks
}
