//! An item's values of each dimension.

use std::collections::BTreeSet;

use super::Scope;
use super::newcomers::Contribution;
use crate::model::dimensions::{Derived, Dimension, NONE, Source, Stored, UNRELEASED, Value};
use crate::model::{ActorId, Ending, Outcome, ShipmentKind};
use crate::snapshot::{Entry, Fate};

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
                for person in item.authors() {
                    for (slug, tenure) in self.known_teams.roster.teams_of(person) {
                        if tenure.holds(item.opened_at.get()) {
                            take(Value::Text(slug));
                        }
                    }
                }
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
            Derived::Merger if !item.is_merged() => {}
            Derived::Merger if item.merger == ActorId::GHOST => take(Value::Unknown),
            Derived::Merger => take(Value::Account(item.merger)),
            Derived::Outcome => take(match item.ending {
                None | Some(Ending::Unknown) => Value::Unknown,
                Some(ending) => Value::Text(ending.as_str()),
            }),
            Derived::Contributor | Derived::ContributorAnywhere => {
                take(match self.contribution(item, dimension == Derived::ContributorAnywhere) {
                    Contribution::Unknown => Value::Unknown,
                    Contribution::Returning => Value::Text("returning"),
                    Contribution::First { .. } => Value::Text("first"),
                });
            }
            Derived::CameBack => {
                if let Contribution::First { came_back } = self.contribution(item, false) {
                    take(Value::flag(came_back));
                }
            }
            Derived::Affiliation => take(match self.is_member(item) {
                Some(is_member) => Value::Text(if is_member { "member" } else { "outside" }),
                None => Value::Unknown,
            }),
            Derived::Reverted if item.is_merged() => {
                take(Value::flag(item.repo.history().was_reverted(item.number)))
            }
            Derived::Reverted => {}
            Derived::Release if item.is_merged() => each_release(item, take),
            Derived::Release => {}
            Derived::WithAi => match item.texts(Stored::Ai).any(|tool| tool != NONE) {
                // An agent's work counts even where no person owns it, but another bot's is not people's.
                false if !item.passes(self.merge_bots()) => {}
                has_ai => take(Value::flag(has_ai)),
            },
        }
    }

    /// It goes by all teams, so that it is the same for every viewer.
    pub(super) fn is_member(&self, pull: Entry<'_>) -> Option<bool> {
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

/// A pull request that several services share has a release of each.
fn each_release<'a>(pull: Entry<'a>, take: &mut dyn FnMut(Value<'a>)) {
    let courses = pull.repo.courses().filter(|course| course.kind() == ShipmentKind::Release);
    let mut courses = courses.peekable();
    if courses.peek().is_none() {
        take(Value::Unknown);
    }
    for course in courses {
        match course.fate(pull.number) {
            Some(Fate::Shipped(place)) => take(Value::Text(&course.shipments()[place].name)),
            Some(Fate::Unshipped) => take(Value::Text(UNRELEASED)),
            Some(Fate::Unknown(_)) => take(Value::Unknown),
            None => {}
        }
    }
}
