//! Who is in which team, and when.

use rustc_hash::FxHashMap;

use super::{ActorId, Time};

/// One stretch of membership. The default has no start and no end.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, sqlx::FromRow)]
pub(crate) struct Tenure {
    pub since: Option<Time>,
    /// The first moment outside it.
    pub until: Option<Time>,
}

impl Tenure {
    /// The time is in seconds since 1970.
    #[inline]
    pub(crate) fn holds(self, at: i64) -> bool {
        self.since.is_none_or(|since| since.timestamp() <= at)
            && self.until.is_none_or(|until| at < until.timestamp())
    }
}

/// Each person's teams by slug. A member of a subteam is listed under its parents too.
#[derive(Debug, Default, PartialEq)]
pub(crate) struct Roster(FxHashMap<ActorId, Vec<(String, Tenure)>>);

impl Roster {
    pub(crate) fn add(&mut self, person: ActorId, slug: &str, tenure: Tenure) {
        self.0.entry(person).or_default().push((slug.to_owned(), tenure));
    }

    #[inline]
    pub(crate) fn teams_of(&self, person: ActorId) -> &[(String, Tenure)] {
        self.0.get(&person).map_or(&[], Vec::as_slice)
    }

    pub(crate) fn memberships(&self) -> impl Iterator<Item = (ActorId, &str, Tenure)> {
        self.0.iter().flat_map(|(person, teams)| {
            teams.iter().map(|(slug, tenure)| (*person, slug.as_str(), *tenure))
        })
    }
}
