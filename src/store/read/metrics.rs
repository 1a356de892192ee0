//! Reads the value of metrics for each pull request that they count.

use rustc_hash::FxHashMap;

use super::columns::Parts;
use super::{FactScope, Focus, Reader, Result, Window};
use crate::dimensions::{Column, ItemSet, MERGE_SUMMARY};
use crate::metrics::{Counts, Judge, Metric};
use crate::model::{Bots, ItemKey};
use crate::store::packs::Kind;
use crate::store::packs::facts::{Fact, Merge, Opening};
use crate::store::packs::summary::{MergeSummary, Opener};

/// One pull request's opening or merge.
pub(crate) struct Reading<'a> {
    /// The place of its window.
    pub window: usize,
    pub key: ItemKey,
    pub at: i64,
    pub opener: Opener,
    pub uncertainty: i32,
    pub lines: Option<i32>,
    /// The place of each metric that counts it, with its value.
    pub values: &'a [(usize, i32)],
}

#[derive(Clone, Copy)]
enum Event<'a> {
    Opening(&'a Opening),
    /// The whole merge is there if some metric needs it.
    Merge(&'a MergeSummary, Option<&'a Merge<'a>>),
}

impl Reader {
    pub(crate) async fn each_reading(
        &mut self,
        metrics: &[&'static Metric],
        windows: &[Window],
        bots: Bots,
        mut take: impl FnMut(Reading<'_>),
    ) -> Result<()> {
        let mut flags = Vec::new();
        for metric in metrics {
            flags.push(match metric.flag {
                None => None,
                Some(flag) => Some((
                    self.having(flag, &["true".into()]).await?,
                    self.having(flag, &["false".into()]).await?,
                )),
            });
        }
        let Some(span) = windows.iter().copied().reduce(Window::with) else { return Ok(()) };
        let mut checks = FxHashMap::default();
        if metrics.iter().any(|metric| metric.needs_checks) {
            checks = self.check_summaries(span).await?;
        }
        let judged_at =
            FxHashMap::from_iter(self.repos.iter().map(|id| (*id, self.judged_at(*id))));
        let (terms, clock, mut values) = (self.terms(), self.clock(), Vec::new());
        let mut read = |window: usize, key: ItemKey, event: Event<'_>| {
            let (at, uncertainty, lines, opener) = match event {
                Event::Opening(pull @ &Opening { author, assignee, at, .. })
                    if pull.passes(bots) =>
                {
                    (at, pull.slack, pull.lines, Opener { author, assignee, at })
                }
                Event::Merge(it, _) if it.passes(bots) => (it.at, it.slack, it.lines, it.opener),
                _ => return,
            };
            let terms = terms.of_pull(opener.assignee.unwrap_or(opener.author), opener.at);
            let judge = Judge { terms, clock, now: judged_at[&key.0], checks: checks.get(&key) };
            values.clear();
            for (place, (metric, flag)) in metrics.iter().zip(&flags).enumerate() {
                let value = match (metric.counts, event) {
                    (Counts::Opened(read), Event::Opening(pull)) => read(pull, &judge),
                    (Counts::Merged(read), Event::Merge(summary, _)) => read(summary, &judge),
                    (Counts::MergedInFull(read), Event::Merge(_, Some(merge))) => {
                        read(merge, &judge)
                    }
                    _ => None,
                };
                let value = flag.as_ref().map_or(value, |(yes, no)| {
                    value.and(
                        (yes.contains(key) || no.contains(key)).then(|| yes.contains(key).into()),
                    )
                });
                if let Some(value) = value {
                    values.push((place, value));
                }
            }
            take(Reading { window, key, at, opener, uncertainty, lines, values: &values });
        };
        let any = |is: fn(Counts) -> bool| metrics.iter().any(|metric| is(metric.counts));
        let mut kinds = Vec::new();
        kinds.extend(any(|it| matches!(it, Counts::Opened(_))).then_some(Kind::Openings));
        if any(|it| matches!(it, Counts::MergedInFull(_))) {
            kinds.push(Kind::Merges);
        } else if any(|it| matches!(it, Counts::Merged(_))) {
            self.each_merge_summary(windows, span, |window, key, summary| {
                read(window, key, Event::Merge(summary, None));
            })
            .await?;
        }
        let wanted = kinds.into_iter().flat_map(|kind| windows.iter().map(move |it| (kind, *it)));
        let scope = FactScope::Filtered(Focus::Authors, Bots::Include);
        self.each_fact_by_place(&Vec::from_iter(wanted), scope, |place, repo, fact| {
            let (window, key) = (place % windows.len(), (repo, fact.number()));
            match fact {
                Fact::Opening(pull) => read(window, key, Event::Opening(pull)),
                Fact::Merge(merge) => {
                    read(window, key, Event::Merge(&MergeSummary::of(merge), Some(merge)))
                }
                _ => {}
            }
        })
        .await
    }

    /// Each merge that passes the filter, with the place of each window that holds it. `span`
    /// holds all the windows.
    async fn each_merge_summary(
        &mut self,
        windows: &[Window],
        span: Window,
        mut take: impl FnMut(usize, ItemKey, &MergeSummary),
    ) -> Result<()> {
        let picked = self.picked_pulls(Focus::Authors).unwrap_or(!ItemSet::default());
        let last = self.filter.as_of.map_or(i64::MAX, |as_of| as_of.timestamp());
        let windows = Vec::from_iter(windows.iter().map(|window| window.seconds()));
        self.each_part(&MERGE_SUMMARY, Parts::During(span), |part, bytes| {
            let (picked, mut read) = (picked.in_part(part), Ok(()));
            Column::new([(part, bytes)], None).each_record(|offset, record| {
                match MergeSummary::from_bytes(record) {
                    Some(merge) if merge.at <= last && picked.contains(offset) => {
                        let holding =
                            windows.iter().enumerate().filter(|it| it.1.contains(&merge.at));
                        holding.for_each(|(window, _)| take(window, part.key(offset), &merge));
                    }
                    Some(_) => {}
                    None => read = Err(postcard::Error::DeserializeUnexpectedEnd),
                }
            })?;
            read
        })
        .await
    }

    /// The pull requests that a metric counts, or for a share, those inside or outside it.
    pub(super) async fn counted_by(
        &mut self,
        metric: &'static Metric,
        window: Window,
        in_share: Option<bool>,
    ) -> Result<ItemSet> {
        let mut items = ItemSet::default();
        self.each_reading(&[metric], &[window], Bots::Include, |reading| {
            if reading.values.iter().any(|(_, value)| in_share.is_none_or(|it| it == (*value > 0)))
            {
                items.insert(reading.key);
            }
        })
        .await?;
        Ok(items)
    }
}
