//! Who merges.

use std::cmp::Reverse;

use rustc_hash::FxHashMap;
use serde::Serialize;
use utoipa::ToSchema;

use crate::analysis::stats::share;
use crate::model::{ActorId, Asked};
use crate::query::Focus;
use crate::reports::View;

/// Like other merge figures, these leave out bots' pull requests unless `bots` is given.
#[derive(Debug, Default, Serialize, ToSchema)]
pub(crate) struct Merges {
    /// Pull requests merged in the window, whichever people the filter picks.
    pub merged: i64,
    /// Those of them that no known person merged, or told a bot to merge.
    pub merger_unknown: i64,
    /// Everyone who merged in the window, the busiest first.
    pub mergers: Vec<Merger>,
}

#[derive(Debug, Serialize, ToSchema)]
pub(crate) struct Merger {
    /// Their present login.
    pub login: String,
    /// Pull requests that they merged in the window, or told a bot or a queue to merge.
    pub merged: i64,
    /// Their share of all merges, from 0 to 1.
    pub share: Option<f64>,
    /// Pull requests that they merged in the period to compare with.
    pub previous_merged: i64,
}

pub(super) fn count(view: &View) -> Merges {
    let (reader, mut merges) = (&view.reader, Merges::default());
    let picking = reader.picking(Focus::Reviewers).with_bots(reader.merge_bots());
    let mut by_person = FxHashMap::<ActorId, [i64; 2]>::default();
    for (is_now, window) in [(false, view.window_before()), (true, view.window())] {
        reader.merged(picking, window).for_each(|merge| {
            let is_unknown = merge.merger == ActorId::GHOST;
            merges.merged += i64::from(is_now);
            merges.merger_unknown += i64::from(is_now && is_unknown);
            if !is_unknown
                && reader.admits(picking, &Asked::Person(merge.merger), merge.ended_at.get())
            {
                by_person.entry(merge.merger).or_default()[usize::from(is_now)] += 1;
            }
        });
    }
    let merger = |(person, [previous_merged, merged]): (ActorId, [i64; 2])| Merger {
        login: reader.accounts().login(person),
        merged,
        share: share(merged, merges.merged),
        previous_merged,
    };
    let shown = by_person
        .into_iter()
        .map(merger)
        .filter(|merger| merger.merged > 0 && view.shows(&merger.login));
    let mut mergers = Vec::from_iter(shown);
    mergers.sort_by(|a, b| (Reverse(a.merged), &a.login).cmp(&(Reverse(b.merged), &b.login)));
    Merges { mergers, ..merges }
}
