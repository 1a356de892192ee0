//! Reads the value of metrics for the pull requests that they count.

use super::Reader;
use crate::model::dimensions::{Dimension, Value};
use crate::model::metrics::{AfterApproval, Judge, Metric};
use crate::model::{Clock, Measure, Second, Span, Stage, Turn, Window, short_seconds};
use crate::settings::{Agreed, Threshold};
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

    fn until_shipped(&self, since: Second) -> Option<i32> {
        let (shipment, _) =
            self.pull.shipment().filter(|(_, place)| *place > 0 && !self.pull.is_repeat())?;
        let span = self.reader.terms_of_pull(&self.pull).span(since.time(), shipment.at);
        Some(short_seconds(span.on(self.clock())))
    }

    fn is_stuck(&self) -> bool {
        self.reader.open_pull(self.pull).is_some_and(|pull| self.reader.is_stuck(&pull))
    }

    fn present_wait(&self) -> Option<i32> {
        let pull = self.reader.open_pull(self.pull).filter(|pull| self.reader.is_active(pull))?;
        Some(short_seconds(self.reader.waited(&pull, None, pull.since)))
    }

    fn present_turn(&self, clock: Clock) -> Option<(Turn, i32)> {
        let pull =
            self.reader.open_pull(self.pull).filter(|pull| pull.open.stage != Stage::Draft)?;
        Some((pull.waiting_on, short_seconds(self.time_since(pull.since.into()).on(clock))))
    }

    fn after_approval(&self) -> AfterApproval {
        let (pull, clock) = (self.pull, self.clock());
        let Some(summary) = pull.checks.as_ref().map(|checks| &checks.summary) else {
            return AfterApproval::default();
        };
        let mut on_parent = 0;
        for (start, end) in pull.rare.iter().flat_map(|rare| &rare.idle) {
            for parent in pull.parents() {
                let (start, end) =
                    (parent.since.max(*start), parent.until.map_or(*end, |until| until.min(*end)));
                let span = || self.reader.terms_of_pull(&pull).span(start.time(), end.time());
                on_parent += if start < end { short_seconds(span().on(clock)) } else { 0 };
            }
        }
        let in_merge_queue = summary.in_queue.on(clock).get();
        AfterApproval {
            in_merge_queue,
            on_checks: summary.on_checks.on(clock).get(),
            on_parent: in_merge_queue.map(|_| on_parent),
            on_merger: summary.on_people.on(clock).get().map(|seconds| seconds - on_parent),
        }
    }
}

impl Reader {
    pub(crate) fn judge<'a>(&'a self, pull: Entry<'a>) -> impl Judge {
        OnePull { reader: self, pull }
    }

    /// Whether the pull request kept the agreement that held when it was opened, and its value.
    pub(crate) fn kept(&self, agreed: &Agreed<'_>, pull: Entry<'_>) -> Option<(bool, i32)> {
        let (clock, most) = match agreed.at(pull.opened_at.get())?.threshold {
            Threshold::Duration(limit) => {
                (limit.clock, limit.seconds(self.terms_of_pull(&pull).hours))
            }
            Threshold::Number(most) => (self.clock(), most as i64),
        };
        let (rule, judge) = (agreed.rule, self.judge(pull));
        Some((rule.is_kept(&pull, (clock, most), &judge)?, rule.reading(&pull, clock, &judge)?.0))
    }

    /// The metric's value, if it counts the pull request in this window. A metric of a moment goes by
    /// the reader's.
    pub(crate) fn value_in(&self, metric: &Metric, pull: Entry<'_>, window: Window) -> Option<i32> {
        metric.counts_in(&pull, window).then(|| metric.value(&pull, &self.judge(pull)))?
    }
}
