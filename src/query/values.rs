//! An item's values of each dimension.

use std::collections::BTreeSet;

use super::Scope;
use crate::model::dimensions::{Derived, Dimension, NONE, Source, Stored, Value};
use crate::model::{ActorId, Outcome};
use crate::snapshot::Entry;

impl Scope {
    /// A value may come more than once.
    #[inline]
    pub(super) fn each_value<'a>(
        &'a self,
        dimension: &Dimension,
        item: Entry<'a>,
        take: &mut dyn FnMut(Value<'a>),
    ) {
        match dimension.source {
            Source::Stored(stored) => item.stored(stored).for_each(take),
            Source::Derived(derived) => self.derive(derived, item, take),
        }
    }

    fn derive<'a>(&'a self, dimension: Derived, item: Entry<'a>, take: &mut dyn FnMut(Value<'a>)) {
        match dimension {
            Derived::Repo => take(Value::Repo(item.repo.id)),
            Derived::Author => item.authors().map(Value::Account).for_each(take),
            Derived::Team => {
                let teams =
                    item.authors().flat_map(|person| self.known_teams.roster.teams_of(person));
                let then = teams.filter(|(_, tenure)| tenure.holds(item.opened_at.get()));
                then.for_each(|(slug, _)| take(Value::Text(slug)));
            }
            Derived::Milestone => {
                let titles = item.repo.titles();
                let stays = item.stays().iter().filter(|stay| stay.left_at.is_none());
                let kept = stays
                    .filter_map(|stay| titles.number_of(stay))
                    .filter(|number| titles.title(*number).is_some());
                kept.for_each(|number| take(Value::Milestone(item.repo.id, number)));
            }
            _ if !item.is_pull() => {}
            Derived::Reviewer => {
                let pending =
                    item.requests().iter().filter(|request| request.outcome == Outcome::Pending);
                let asked = pending.filter_map(|request| request.asked.person());
                item.reviews()
                    .iter()
                    .map(|review| review.actor)
                    .chain(asked)
                    .map(Value::Account)
                    .for_each(take);
            }
            Derived::Contributor => take(match self.came_back_after(item) {
                None => Value::Unknown,
                Some(None) => Value::Text("returning"),
                Some(Some(_)) => Value::Text("first"),
            }),
            Derived::CameBack => {
                self.came_back_after(item).flatten().map(Value::flag).into_iter().for_each(take)
            }
            Derived::Affiliation => take(match self.is_member(item) {
                Some(is_member) => Value::Text(if is_member { "member" } else { "outside" }),
                None => Value::Unknown,
            }),
            Derived::Reverted if item.is_merged() => {
                take(Value::flag(item.repo.history().was_reverted(item.number)))
            }
            Derived::Reverted => {}
            Derived::WithAi => take(Value::flag(item.texts(Stored::Ai).any(|tool| tool != NONE))),
        }
    }

    /// The outer `None` means that it cannot be told whether the pull request is its owner's first.
    /// All deleted accounts are one ghost, and a backfill may still bring earlier pull requests.
    fn came_back_after(&self, pull: Entry<'_>) -> Option<Option<bool>> {
        let is_backfilling = self.visible.get(&pull.repo.id).is_some_and(|repo| repo.backfilling);
        (pull.owner() != Some(ActorId::GHOST) && !is_backfilling)
            .then(|| pull.repo.history().came_back_after(pull))
    }

    /// It goes by all teams, so that it is the same for every viewer.
    fn is_member(&self, pull: Entry<'_>) -> Option<bool> {
        let belongs = |person| {
            !self.catalog.teams.roster.teams_of(person).is_empty()
                || pull.repo.history().has_merged(person)
        };
        let owner = pull.owner().filter(|owner| *owner != ActorId::GHOST);
        if owner.is_some_and(belongs) { Some(true) } else { pull.is_member }
    }

    /// A value as the filter takes it.
    pub(super) fn name_of<'a>(&'a self, value: Value<'a>, item: Entry<'a>) -> &'a str {
        match value {
            Value::Account(id) => self.accounts().get(id).map_or("ghost", |account| &account.login),
            Value::Repo(id) => self.repo_name(id),
            Value::Milestone(_, number) => item.repo.titles().title(number).unwrap_or_default(),
            Value::Unknown | Value::Text(_) => value.as_str().unwrap_or_default(),
        }
    }

    /// In order, and each once.
    pub(crate) fn names_of(&self, dimension: &Dimension, item: Entry<'_>) -> Vec<String> {
        let mut names = BTreeSet::new();
        self.each_value(dimension, item, &mut |value| names.extend([self.name_of(value, item)]));
        names.into_iter().map(str::to_owned).collect()
    }

    pub(crate) fn has_value(&self, dimension: &Dimension, item: Entry<'_>) -> bool {
        let mut has_one = false;
        self.each_value(dimension, item, &mut |_| has_one = true);
        has_one
    }
}
