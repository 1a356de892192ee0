//! Reads the value of metrics for each pull request that they count.

use rustc_hash::FxHashMap;

use super::{FactScope, Focus, Reader, Result, Window};
use crate::dimensions::ItemSet;
use crate::metrics::{Counts, Judge, Metric};
use crate::model::{Bots, ItemKey};
use crate::store::packs::Kind;
use crate::store::packs::facts::Fact;

/// One pull request's opening or merge.
pub(crate) struct Reading<'a> {
    /// The place of its window.
    pub window: usize,
    pub key: ItemKey,
    pub at: i64,
    pub uncertainty: i32,
    pub lines: Option<i32>,
    /// The place of each metric that counts it, with its value.
    pub values: &'a [(usize, i32)],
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
        let kind = |metric: &Metric| match metric.counts {
            Counts::Opened(_) => Kind::Openings,
            Counts::Merged(_) => Kind::Merges,
        };
        let kinds =
            Kind::ALL.into_iter().filter(|it| metrics.iter().any(|metric| kind(metric) == *it));
        let wanted =
            Vec::from_iter(kinds.flat_map(|kind| windows.iter().map(move |it| (kind, *it))));
        let mut summaries = FxHashMap::default();
        if let Some(all) = windows.iter().copied().reduce(Window::with)
            && metrics.iter().any(|metric| metric.needs_checks)
        {
            summaries = self.check_summaries(all).await?;
        }
        let judged_at =
            FxHashMap::from_iter(self.repos.iter().map(|id| (*id, self.judged_at(*id))));
        let (terms, clock, mut values) = (self.terms(), self.clock(), Vec::new());
        let read = |place: usize, repo, fact: Fact<'_>| {
            let (uncertainty, lines, terms) = match fact {
                Fact::Opening(pull) if pull.passes(bots) => {
                    (pull.slack, pull.lines, terms.of_pull(pull.owner_or_author(), pull.at))
                }
                Fact::Merge(merge) if merge.passes(bots) => (
                    merge.slack,
                    merge.lines,
                    terms.of_pull(merge.owner_or_author(), merge.opened_at()),
                ),
                _ => return,
            };
            let key = (repo, fact.number());
            let judge = Judge { terms, clock, now: judged_at[&repo], checks: summaries.get(&key) };
            values.clear();
            for (place, (metric, flag)) in metrics.iter().zip(&flags).enumerate() {
                let value = match (metric.counts, fact) {
                    (Counts::Opened(read), Fact::Opening(pull)) => read(pull, &judge),
                    (Counts::Merged(read), Fact::Merge(merge)) => read(merge, &judge),
                    _ => None,
                };
                let value = flag.as_ref().map_or(value, |(yes, no)| {
                    value.and(
                        (yes.contains(key) || no.contains(key)).then(|| yes.contains(key).into()),
                    )
                });
                values.extend(value.map(|value| (place, value)));
            }
            take(Reading {
                window: place % windows.len(),
                key,
                at: fact.at(),
                uncertainty,
                lines,
                values: &values,
            });
        };
        self.each_fact_by_place(&wanted, FactScope::Filtered(Focus::Authors, Bots::Include), read)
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
