//! Groups whose open work piles up while their merges stop.

use chrono::TimeDelta;
use rustc_hash::FxHashSet;

use super::{Found, Search, WHOLE};
use crate::analysis::stall::chance_of_lull;
use crate::model::{Second, Time, Turn, Window};
use crate::query::at;
use crate::snapshot::Entry;

/// A group that has merged nothing for longer has stopped being one.
const LOOK_BACK: TimeDelta = TimeDelta::days(365);
/// So many must have become ready since the last merge, and still be open.
const SMALLEST_PILE: usize = 5;
/// The chance that any of the groups tried has such a lull by luck.
const FLUKE: f64 = 0.02;

#[derive(Default)]
struct Work<'a> {
    merges: Vec<i64>,
    open: Vec<Entry<'a>>,
}

struct Stall<'a> {
    place: usize,
    chance: f64,
    last_merge: Time,
    pile: Vec<Entry<'a>>,
}

/// Each with its group's place, the largest first.
pub(super) fn find(search: &mut Search<'_>) -> Vec<(usize, Found)> {
    let (view, mut work) = (search.view, Vec::<Work<'_>>::new());
    let (reader, window) = (&view.reader, view.window());
    let end_of = |repo| reader.data_end(repo).min(window.end);
    let Some(end) =
        reader.repos.iter().copied().map(end_of).max().filter(|end| *end > window.start)
    else {
        return Vec::new();
    };
    let lately = Window { start: end - LOOK_BACK, end: window.end };
    let holds = lately.holds();
    reader.pulls(reader.merge_picking(), lately).for_each(|pull| {
        if pull.is_merged() && holds(pull.ended_at) {
            search
                .places_of(pull)
                .iter()
                .for_each(|place| at(&mut work, *place).merges.push(pull.ended_at.get()));
        } else if holds(pull.opened_at)
            && !pull.end().is_some_and(holds)
            && end_of(pull.repo.id) > window.start
        {
            search.places_of(pull).iter().for_each(|place| at(&mut work, *place).open.push(pull));
        }
    });
    let size = |work: &Work<'_>| work.merges.len() + work.open.len();
    let mut stalls = Vec::from_iter(work.iter().enumerate().filter_map(|(place, own)| {
        let last_merge = Time::from_timestamp(*own.merges.iter().max()?, 0)?;
        let is_later =
            |at: Second| view.filter().day_of(at.time()) > view.filter().day_of(last_merge);
        let pile = Vec::from_iter(own.open.iter().copied().filter(|pull| is_later(pull.opened_at)));
        let ready = pile.iter().filter(|pull| pull.became_ready().is_some_and(holds)).count();
        let end = pile
            .iter()
            .map(|pull| end_of(pull.repo.id))
            .max()
            .filter(|_| ready >= SMALLEST_PILE)?;
        let chance = chance_of_lull(&own.merges, end.timestamp())?;
        search.may_name(place, size(own) == size(&work[WHOLE])).then_some(Stall {
            place,
            chance,
            last_merge,
            pile,
        })
    }));
    let tried = work
        .iter()
        .filter(|work| work.open.len() >= SMALLEST_PILE && !work.merges.is_empty())
        .count();
    stalls.retain(|stall| stall.chance * (tried as f64) < FLUKE);
    stalls.sort_by_cached_key(|stall| {
        (usize::MAX - stall.pile.len(), stall.chance.to_bits(), search.rank(stall.place))
    });

    // A group whose pile is mostly that of a larger stall only overlaps it.
    let mut explained = FxHashSet::default();
    stalls.retain(|stall| {
        let is_new = stall.pile.iter().filter(|pull| explained.contains(&pull.key())).count() * 2
            < stall.pile.len();
        explained.extend(stall.pile.iter().filter(|_| is_new).map(|pull| pull.key()));
        is_new || search.is_for_each
    });
    let found = |Stall { place, last_merge, pile, .. }: Stall<'_>| {
        let last_merge = view.filter().day_of(last_merge);
        let waits = pile.iter().map(|pull| Some(reader.open_pull(*pull)?.waiting_on));
        let waits = waits.collect::<Option<Vec<_>>>().unwrap_or_default();
        let count = |turn: &Turn| (*turn, waits.iter().filter(|own| *own == turn).count() as i64);
        let mut turns = Vec::from_iter(Turn::ALL.iter().map(count).filter(|turn| turn.1 > 0));
        turns.sort_by_key(|(_, count)| -count);
        let (group, open) = (search.group(place), pile.len() as i64);
        (place, Found::Stall { group, last_merge, open, turns })
    };
    stalls.into_iter().map(found).collect()
}
