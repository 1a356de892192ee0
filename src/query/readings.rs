//! Reads the value of metrics for the pull requests that they count.

use super::Reader;
use crate::model::dimensions::{Dimension, Value};
use crate::model::metrics::{Judge, Metric};
use crate::model::{Clock, Measure, Second, Span, Window};
use crate::snapshot::Entry;

struct OnePull<'a> {
    reader: &'a Reader,
    pull: Entry<'a>,
}

impl Judge for OnePull<'_> {
    fn clock(&self) -> Clock {
        self.reader.clock()
    }

    fn target(&self, measure: Measure) -> Option<(Clock, i64)> {
        let terms = self.reader.terms_of_pull(&self.pull);
        terms.targets.of(measure).map(|target| (target.clock, target.seconds(terms.hours)))
    }

    fn time_since(&self, since: Second) -> Span {
        self.reader
            .terms_of_pull(&self.pull)
            .span(since.time(), self.reader.judged_at(self.pull.repo.id))
    }

    fn flag(&self, dimension: &Dimension) -> Option<i32> {
        let mut flag = None;
        self.reader.each_value(dimension, self.pull, &mut |value| {
            flag = Some((value == Value::flag(true)).into())
        });
        flag
    }
}

impl Reader {
    pub(crate) fn judge<'a>(&'a self, pull: Entry<'a>) -> impl Judge {
        OnePull { reader: self, pull }
    }

    /// The metric's value, if it counts the pull request in this window.
    pub(super) fn value_in(&self, metric: &Metric, pull: Entry<'_>, window: Window) -> Option<i32> {
        metric.dates(&pull).filter(|at| window.holds()(*at))?;
        metric.value(&pull, &self.judge(pull))
    }
}
