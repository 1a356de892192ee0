//! A chart on a page, with its data table and its share menu.

use askama::Template;

use crate::charts::catalog::Family;
use crate::charts::digest::markdown_text;
use crate::charts::svg::{self, Size};
use crate::charts::{Chart, Link, Row};
use crate::model::Query;
use crate::reports::Resolved;
use crate::web::Error;
use crate::web::ask::Ask;

#[derive(Template)]
#[template(path = "parts/figure.html")]
pub struct Figure {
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
}

pub struct Share {
    /// The report's path in the API.
    pub report: &'static str,
    pub can_publish: bool,
}

impl Figure {
    pub fn live(ask: &Ask, chart: Chart, query: Query, report: &'static str) -> Self {
        Self {
            path: format!("/charts/{}", chart.name),
            chart,
            size: Size::Full,
            query,
            origin: ask.origin.clone(),
            share: Some(Share { report, can_publish: ask.viewer.can_share }),
            stands_alone: false,
            is_public: false,
        }
    }

    /// These charts of a report.
    pub fn all<R, const N: usize>(
        ask: &Ask,
        family: &Family<R>,
        report: &R,
        filter: &Resolved,
        names: [&str; N],
    ) -> Result<[Self; N], Error> {
        let charts = names.iter().filter_map(|name| family.draw(name, report));
        let figures =
            Vec::from_iter(charts.map(|chart| Self::live(ask, chart, filter.live(), family.path)));
        figures
            .try_into()
            .map_err(|_| anyhow::anyhow!("one of the charts {names:?} is unknown").into())
    }

    pub fn small(self) -> Self {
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
    pub fn href(&self, ending: &str) -> String {
        format!("{}{ending}{}", self.path, self.query)
    }

    pub fn url(&self, ending: &str) -> String {
        format!("{}{}", self.origin, self.href(ending))
    }

    pub fn markdown(&self) -> String {
        format!("[![{}]({})]({})", markdown_text(&self.chart.title), self.url(".png"), self.url(""))
    }

    pub fn curl(&self) -> Option<String> {
        let report = self.share.as_ref()?.report;
        Some(format!("curl '{}/api/v1{report}{}'", self.origin, self.query))
    }

    fn cells(&self, row: &Row) -> Vec<(Option<f64>, String)> {
        row.values
            .iter()
            .enumerate()
            .map(|(index, value)| (*value, self.chart.text(row, index)))
            .collect()
    }
}
