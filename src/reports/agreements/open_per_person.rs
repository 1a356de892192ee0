//! How many pull requests each member had open at the end of each of their working days.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::{Kept, Overfull};
use crate::model::{ActorId, Asked, Tenure};
use crate::reports::{Bucket, View};
use crate::settings::{Agreed, Threshold};

/// When each owner's pull requests were opened, and when they ended. Both are in order.
pub(super) type Spans = FxHashMap<ActorId, [Vec<i64>; 2]>;

pub(super) fn spans(view: &View) -> Spans {
    let mut spans = Spans::default();
    for pull in view.reader.pulls(view.reader.merge_picking(), view.window()) {
        let [openings, ends] = spans.entry(pull.owner_or_author).or_default();
        openings.push(pull.opened_at.get());
        ends.extend(pull.end().map(|end| end.get()));
    }
    spans.values_mut().flatten().for_each(|times| times.sort_unstable());
    spans
}

pub(super) fn count(
    view: &View,
    agreed: &Agreed<'_>,
    (spans, periods): (&Spans, &[Bucket]),
    kept: &mut Kept,
) {
    let reader = &view.reader;
    let data_end = reader.repos.iter().map(|repo| reader.data_end(*repo)).max();
    let Some((first, last)) = reader.first_opening().zip(data_end) else { return };
    let known = view.filter().day_of(first)..=view.filter().day_of(last);
    let days = periods.iter().enumerate().flat_map(|(period, days)| {
        let to = days.to.min(*known.end());
        days.from
            .max(*known.start())
            .iter_days()
            .take_while(move |day| *day <= to)
            .map(move |day| (period, day))
    });
    let mut members = BTreeMap::<ActorId, Vec<Tenure>>::new();
    for (person, _, tenure) in
        reader.known_teams.roster.memberships().filter(|(_, team, _)| *team == kept.team)
    {
        members.entry(person).or_default().push(tenure);
    }
    for (person, tenures) in members {
        let hours = reader.terms_of_wait(&Asked::Person(person), view.window().end.min(last)).hours;
        let mut over = Overfull { login: reader.accounts().login(person), days: 0, most: 0 };
        for (period, day) in days.clone() {
            let end = hours.shift(day).map(|shift| shift.end).filter(|end| *end <= last);
            let Some(end) = end
                .map(|end| end.timestamp())
                .filter(|end| tenures.iter().any(|tenure| tenure.holds(*end)))
            else {
                continue;
            };
            let Some(Threshold::Number(most)) = agreed.at(end).map(|version| version.threshold)
            else {
                continue;
            };
            let by_then = |times: &Vec<i64>| times.partition_point(|time| *time <= end);
            let open = spans
                .get(&person)
                .map_or(0, |[openings, ends]| by_then(openings).saturating_sub(by_then(ends)));
            kept.add(period, open as f64 <= most);
            if open as f64 > most {
                (over.days, over.most) = (over.days + 1, over.most.max(open));
            }
        }
        kept.people.extend(Some(over).filter(|over| over.days > 0 && view.shows(&over.login)));
    }
    kept.people.sort_by_cached_key(|over| (Reverse(over.days), over.login.clone()));
}
