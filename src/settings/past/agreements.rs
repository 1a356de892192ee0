//! What agreements were before they were edited.

use super::{Former, Revision};
use crate::model::{Time, start_of_day};
use crate::settings::{Agreement, Settings};

/// An edit to a limit or a goal applies from today, or from the day that the edit gives.
pub(super) fn follow(before: &Settings, after: &mut Settings, revision: &Revision, today: Time) {
    let (present, formers) = (&after.agreements, &mut after.past.agreements);
    let terms = |agreement: &Agreement| (agreement.limit.clone(), agreement.goal.clone());
    for old in
        before.agreements.iter().filter(|old| !present.contains(old) && !revision.corrects_past)
    {
        let is_successor = |new: &&Agreement| {
            new.is_about(&old.team, old.rule) && !before.agreements.contains(new)
        };
        let Some(new) = present.iter().find(is_successor).filter(|new| terms(new) != terms(old))
        else {
            continue;
        };
        let given = new.from.filter(|_| new.from != old.from);
        let until = given.map_or(today, |day| start_of_day(day.0, after.working_hours.timezone));
        let is_same_day = |former: &Former<Agreement>| {
            former.until == until && former.value.is_about(&old.team, old.rule)
        };
        match formers.iter().position(is_same_day) {
            Some(place) if formers[place].value == *new => drop(formers.remove(place)),
            Some(_) => {}
            None => formers.push(Former { value: old.clone(), until }),
        }
    }
    formers.retain(|Former { value, .. }| {
        present.iter().any(|agreement| agreement.is_about(&value.team, value.rule))
    });
}
