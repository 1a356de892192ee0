//! A metric's figure on a page: its value, its change, its trend and its sample, each with its list.

use super::parts::Linked;
use super::table::Cell;
use crate::charts::svg;
use crate::model::Query;
use crate::model::metrics::{Metric, MetricUnit};
use crate::reports::compare::{Direction, Figure};
use crate::reports::{Bucket, Context};
use crate::words;
use crate::words::Link;

pub(super) struct Score<'a> {
    pub context: &'a Context,
    pub metric: &'a Metric,
    pub figure: &'a Figure,
    /// The parameters and the values that pick its group, and its part of that.
    pub picked_by: Vec<(&'a str, &'a str)>,
}

impl Score<'_> {
    fn list(&self, days: Bucket) -> Query {
        let list = self.context.filter.counted_by(self.metric, days);
        self.picked_by.iter().fold(list, |list, (name, value)| match name.starts_with("not_") {
            true => list.and(name, value),
            false => list.with(name, value),
        })
    }

    pub(super) fn text(&self, value: Option<f64>) -> String {
        words::figure(value, self.metric.unit, self.figure.approximate, self.context.filter.clock)
    }

    /// A share leads to the pull requests that make it up.
    pub(super) fn value(&self) -> Linked {
        let Figure { value, count, in_share, small_sample, direction, .. } = *self.figure;
        let is_unsure = small_sample && !matches!(direction, Direction::Up | Direction::Down);
        let list =
            self.list(self.context.filter.days()).and_all("in_share", in_share.map(|_| true));
        // A bare number would read as the length of the list.
        let unit =
            if self.metric.unit == MetricUnit::Lines && value.is_some() { " lines" } else { "" };
        Linked::new(self.text(value) + unit, Link::list(list, in_share.unwrap_or(count)))
            .classed(if is_unsure { "few" } else { "figure" })
    }

    pub(super) fn sample(&self) -> Option<Linked> {
        let Figure { count, small_sample, .. } = *self.figure;
        let text = format!(
            "{}{}",
            if small_sample { "only " } else { "" },
            words::plural(count, "pull request")
        );
        let link = Link::list(self.list(self.context.filter.days()), count);
        (count > 0 && self.metric.unit != MetricUnit::Count).then(|| Linked::new(text, link))
    }

    /// Only a change that a test supports gets an arrow and a colour.
    pub(super) fn change(&self) -> Option<Linked> {
        let filter = &self.context.filter;
        let text = words::teams::change(self.metric, self.figure, self.context)?;
        let class = words::teams::has_improved(self.metric, self.figure)
            .map_or("", |is_good| if is_good { "good" } else { "bad" });
        Some(
            Linked::new(text, Link::list(self.list(filter.against), self.figure.before_count))
                .classed(class),
        )
    }

    /// The change, for a page that has not read how things stood at the end of the period before.
    pub(super) fn change_of_period(&self) -> Option<Linked> {
        self.change().filter(|_| !self.metric.is_of_a_moment())
    }

    pub(super) fn cell(&self, periods: &[Bucket], has_before: bool) -> Cell {
        // A count for a part of a week would look like a fall.
        let is_whole = |days: &Bucket| {
            self.metric.unit != MetricUnit::Count
                || !self.context.is_partial(*days, self.context.filter.by)
        };
        let whole = self.figure.series.iter().zip(periods).filter(|(_, days)| is_whole(days));
        let values = Vec::from_iter(whole.map(|(value, _)| *value));
        let spark =
            svg::spark(&values).filter(|_| !self.figure.small_sample && self.figure.count > 0);
        let cell = Cell { spark, ..self.value().into() };
        cell.hinting(self.change().filter(|_| has_before))
            .hinting(self.sample().filter(|_| self.figure.small_sample))
    }
}
