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
    /// Every metric, and whether it is shown.
    metrics: Vec<(&'static Metric, bool)>,
    /// What the form that picks metrics must carry over.
    hidden: Vec<(String, String)>,
    remarks: Vec<Notice>,
    table: Table,
    charts: Vec<Choice>,
    pictures: Vec<Choice>,
    /// What the form that picks dimensions must carry over.
    grouping_hidden: Vec<(String, String)>,
    /// The groups that can be set against each other, and the filter that the form carries over.
    rivals: Vec<&'a str>,
    rivals_hidden: Vec<(String, String)>,
    differences: Vec<String>,
    verdict: Option<String>,
    figure: Figure,
    /// The table as a chart, for its Share menu.
    scorecard: Figure,
    shares: Option<Figure>,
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
    let [mut figure, mut scorecard, mut shares] =
        Figure::all(&request, &COMPARE, &report, filter, [picture, "scorecard", "shares"])?;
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
    for figure in [&mut figure, &mut scorecard, &mut shares] {
        figure.query = figure.query.clone().join(&chart).and_all("cursor", paging.cursor.as_ref());
    }
    let has_rivals = report.total > 2 && dimension.values != Values::People;
    let charting = |metric: &MetricInfo| Choice {
        text: metric.label.to_owned(),
        href: address.with(|query| query.with("chart", metric.name).join(&place.query()))
            + "#chart",
        is_current: metric.name == report.charted.name,
    };
    let is_shown = |metric: &Metric| report.metrics.iter().any(|shown| shown.name == metric.name);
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
        metrics: metrics::ALL.iter().map(|metric| (metric, is_shown(metric))).collect(),
        hidden: filter.live().join(&own).without(&["metric", "chart", "sort"]).pairs().to_vec(),
        table: Table { pager, ..table },
        charts: report.metrics.iter().map(charting).collect(),
        pictures: [("Before and after", false), ("Over time", true)]
            .into_iter()
            .filter(|_| has_series)
            .map(picturing)
            .collect(),
        grouping_hidden: filter.live().join(&own).without(&["group", "split"]).pairs().to_vec(),
        rivals: report
            .groups
            .iter()
            .filter(|_| has_rivals)
            .map(|group| group.key.as_str())
            .collect(),
        rivals_hidden: filter
            .live()
            .join(&own)
            .with("group", dimension.name)
            .without(&[dimension.name])
            .pairs()
            .to_vec(),
        differences: words::teams::differences(&report),
        scorecard,
        shares: report.split.map(|_| shares),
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
        .map(|metric| Head::number(metric.label, metric.name).sorting(sort, address, DESCENDING));
    [name].into_iter().chain(metrics).collect()
}

fn rows(report: &Comparison, has_before: bool) -> Vec<Vec<Cell>> {
    let Comparison { context, dimension, .. } = report;
    let cells = |name: Linked, picked_by: Vec<(&str, &str)>, figures: &Figures| {
        let cell = |info: &MetricInfo| {
            Score {
                context,
                metric: info.metric,
                figure: &figures[info.name],
                picked_by: picked_by.clone(),
            }
            .cell(&report.periods, has_before)
        };
        Vec::from_iter([name.into()].into_iter().chain(report.metrics.iter().map(cell)))
    };
    let mut rows = Vec::new();
    for row in report.rows() {
        let name = match row.picked_by.filter(|_| row.is_group) {
            Some((_, key)) => Linked::new(
                words::clip(&row.name, 80),
                Link::of_group(dimension, key, &context.filter),
            )
            .classed("title"),
            None => Linked::plain(&row.name).classed("muted"),
        };
        rows.push(cells(name, Vec::from_iter(row.picked_by), row.figures));
        for (part, split) in row.parts.iter().zip(report.split.iter().cycle()) {
            let (name, picked_by) = match &part.key {
                Some(key) => (words::clip(split.label_of(key), 80), (split.name, key.as_str())),
                // A list can lack the values of only one dimension.
                None if row.picked_by.is_some() && !row.is_group => continue,
                None => (split.label_of_none(), ("without", split.name)),
            };
            rows.push(cells(
                Linked::plain(name).classed("part"),
                row.picked_by.into_iter().chain([picked_by]).collect(),
                &part.figures,
            ));
        }
    }
    rows
}

/// What a reader must know to read this grouping right.
fn remarks(request: &RequestContext, view: &View, report: &Comparison) -> Vec<Notice> {
    let concerns = |dimension: &Dimension| {
        report.dimension == dimension
            || report
                .context
                .filter
                .asked
                .criteria()
                .any(|criterion| criterion.dimension == dimension)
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
