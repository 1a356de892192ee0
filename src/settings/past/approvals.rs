//! How many approvals a repository has required over time.

use std::collections::BTreeSet;

use super::{Former, Past, Revision, tidy};
use crate::model::{Seen, Time};
use crate::settings::{RequiredApprovals, Settings};

pub(super) fn follow(before: &Settings, after: &mut Settings, revision: &Revision) {
    let (earlier, present) = (&before.required_approvals, &after.required_approvals);
    after.past.required_approvals.push(Former { value: earlier.clone(), until: revision.at });
    if revision.corrects_past {
        earlier.differences(present).for_each(|name| correct(&mut after.past, present, name));
    }
    tidy(&mut after.past.required_approvals, present);
}

/// Gives one entry its present number from the beginning.
pub(super) fn correct(past: &mut Past, present: &RequiredApprovals, name: &str) {
    past.required_approvals.iter_mut().for_each(|former| former.value.copy_entry(present, name));
    tidy(&mut past.required_approvals, present);
}

impl Settings {
    /// The number that a repository with these names required at first, and each later number with
    /// the start of its day. `readings` are GitHub's, in order, and are 0 where it has no rule.
    pub(crate) fn approvals_over_time(
        &self,
        names: &[String],
        readings: &[Seen<u32>],
    ) -> (u32, Vec<(Time, u32)>) {
        let formers = &self.past.required_approvals;
        let moments = formers.iter().map(|former| former.until);
        let moments = moments.chain(readings.iter().map(|seen| seen.at)).chain([Time::MIN_UTC]);
        let (mut first, mut changes) = (None, Vec::<(Time, u32)>::new());
        for moment in BTreeSet::from_iter(moments) {
            let former = formers.iter().find(|former| moment < former.until);
            let set = former.map_or(&self.required_approvals, |former| &former.value).of(names);
            let known = &readings[..readings.partition_point(|seen| seen.at <= moment)];
            let number = set.or(known.last().map(|seen| seen.value).filter(|read| *read > 0));
            // A rule that GitHub is known to have gained is a change, even if it is the first.
            let had_no_rule = known.first().is_some_and(|seen| seen.value == 0);
            if first.is_none() && set.is_none() && had_no_rule && number.is_some() {
                first = Some(1);
            }
            let Some(initial) = first else {
                first = number;
                continue;
            };
            let (day, number) = (self.start_of_day_at(moment), number.unwrap_or(1));
            changes.pop_if(|(since, _)| *since == day);
            if changes.last().map_or(initial, |(_, last)| *last) != number {
                changes.push((day, number));
            }
        }
        (first.unwrap_or(1), changes)
    }
}
