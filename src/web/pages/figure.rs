//! A chart on a page, with its data table and its share menu.

use askama::Template;

use crate::charts::catalog::Family;
use crate::charts::svg::{self, Size};
use crate::charts::{Chart, Row};
use crate::digest::markdown_text;
use crate::model::Query;
use crate::reports::Resolved;
use crate::web::Error;
use crate::web::request_context::RequestContext;
use crate::words::Link;

const MOST_UNDRAWN_ROWS: usize = 30;
/// An embedded chart has larger type than its file, and a line of tools.
const EMBED_MARGIN: f64 = 56.0;

#[derive(Template)]
#[template(path = "parts/figure.html")]
pub(crate) struct Figure {
    pub chart: Chart,
    pub size: Size,
    /// The chart's address, to which a format's ending or `/embed` is added.
    pub path: String,
    pub query: Query,
    pub origin: String,
    /// Only a live chart on the dashboard has one.
    pub share: Option<Share>,
    /// It is the whole page, so it states its own scope and source.
    pub stands_alone: bool,
    /// Its reader has not signed in, so it offers its own files and no link into the dashboard.
    pub is_public: bool,
    /// It is one of a board's charts, each of which has a filter of its own.
    pub is_on_board: bool,
    /// Its addresses do not open for a chat, a wiki or GitHub, which cannot sign in.
    pub needs_credentials: bool,
    /// The filter that its link to the definition keeps.
    pub kept: Query,
}

pub(crate) struct Share {
    /// The report's path in the API.
    pub report: &'static str,
    pub can_publish: bool,
    pub can_pin: bool,
}

impl Figure {
    /// For a reader who may not follow the chart's links, or for whom they would no longer agree.
    pub(crate) fn unlinked(request: &RequestContext, chart: Chart) -> Self {
        let figure = Self::fixed(request, chart.without_links(), String::new());
        Self { stands_alone: false, is_on_board: true, is_public: true, ..figure }
    }

    pub(crate) fn live(
        request: &RequestContext,
        chart: Chart,
        query: Query,
        report: &'static str,
    ) -> Self {
        Self {
            path: format!("/charts/{}", chart.name),
            chart,
            size: Size::Full,
            query: query.chosen(),
            origin: request.origin.clone(),
            share: Some(Share {
                report,
                can_publish: request.viewer.can_share,
                can_pin: request.viewer.can_make_boards(),
            }),
            stands_alone: false,
            is_public: false,
            is_on_board: false,
            needs_credentials: request.viewer.needs_credentials,
            kept: request.filter.for_navigation(),
        }
    }

    /// A chart that has no filter to change and no menu.
    pub(crate) fn fixed(request: &RequestContext, chart: Chart, path: String) -> Self {
        Self {
            path,
            share: None,
            stands_alone: true,
            ..Self::live(request, chart, Query::default(), "")
        }
    }

    /// These charts of a report.
    pub(crate) fn all<R, const N: usize>(
        request: &RequestContext,
        family: &Family<R>,
        report: &R,
        filter: &Resolved,
        names: [&str; N],
    ) -> Result<[Self; N], Error> {
        let charts = names.iter().filter_map(|name| family.draw(name, report));
        let figures = Vec::from_iter(
            charts.map(|chart| Self::live(request, chart, filter.live(), family.path)),
        );
        figures
            .try_into()
            .map_err(|_| anyhow::anyhow!("one of the charts {names:?} is unknown").into())
    }

    pub(crate) fn small(self) -> Self {
        Self { size: Size::Small, ..self }
    }

    /// A filter that is too long for a link cannot be shared either.
    fn share_menu(&self) -> Option<&Share> {
        Link::page(self.href("")).and(self.share.as_ref())
    }

    fn is_small(&self) -> bool {
        self.size == Size::Small
    }

    fn plot(&self) -> String {
        svg::inline(&self.chart, self.size)
    }

    /// The chart's address with this ending.
    pub(crate) fn href(&self, ending: &str) -> String {
        format!("{}{ending}{}", self.path, self.query)
    }

    pub(crate) fn url(&self, ending: &str) -> String {
        format!("{}{}", self.origin, self.href(ending))
    }

    pub(crate) fn markdown(&self) -> String {
        format!("[![{}]({})]({})", markdown_text(&self.chart.title), self.url(".png"), self.url(""))
    }

    pub(crate) fn curl(&self) -> Option<String> {
        let report = self.share.as_ref()?.report;
        let token =
            if self.needs_credentials { " -H \"Authorization: Bearer $TOKEN\"" } else { "" };
        Some(format!("curl{token} '{}/api/v1{report}{}'", self.origin, self.query))
    }

    pub(crate) fn iframe(&self) -> String {
        iframe(&self.url("/embed"), embed_height(&self.chart))
    }

    /// The CSV has the rest of a table that would outweigh its page.
    fn table_rows(&self) -> &[Row] {
        let rows = &self.chart.rows;
        &rows[..rows.len().min(self.chart.drawn_rows().len().max(MOST_UNDRAWN_ROWS))]
    }

    fn cells(&self, row: &Row) -> Vec<(Option<f64>, String)> {
        row.values
            .iter()
            .enumerate()
            .map(|(index, value)| (*value, self.chart.text(row, index)))
            .collect()
    }
}

/// How tall a frame must be to show the whole chart.
pub(crate) fn embed_height(chart: &Chart) -> u32 {
    (svg::height(chart) + EMBED_MARGIN) as u32
}

pub(crate) fn iframe(url: &str, height: u32) -> String {
    format!(
        r#"<iframe src="{}" width="720" height="{height}"></iframe>"#,
        url.replace('&', "&amp;")
    )
}
