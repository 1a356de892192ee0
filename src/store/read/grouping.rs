//! Finds the groups of each [`Reading`].

use rustc_hash::FxHashMap;

use super::groups::Groups;
use super::{Key, Reader, Reading, Result, Window};
use crate::dimensions::{Dimension, TEAM};
use crate::model::{ActorId, Tenure};
use crate::store::packs::summary::Opener;

pub(crate) enum Grouping {
    Stored(Groups),
    /// A reading says who opened its pull request and when, so teams need no column read. Each
    /// person has the places of their teams.
    Teams(FxHashMap<ActorId, Vec<(u32, Tenure)>>),
}

impl Grouping {
    /// Leaves the place of each of its groups in `places`, once.
    #[inline]
    pub fn find(&self, reading: &Reading<'_>, places: &mut Vec<u32>) {
        places.clear();
        match self {
            Self::Stored(groups) => places.extend(groups.places_of(reading.key)),
            Self::Teams(teams) => {
                let Opener { author, assignee, at } = reading.opener;
                for person in [author].into_iter().chain(assignee) {
                    for (place, tenure) in teams.get(&person).map_or(&[][..], Vec::as_slice) {
                        if tenure.holds(at) && !places.contains(place) {
                            places.push(*place);
                        }
                    }
                }
            }
        }
    }
}

impl Reader {
    /// Like [`Self::groups`], but a group may have no pull request.
    pub(crate) async fn grouping(
        &mut self,
        dimension: &'static Dimension,
        window: Window,
    ) -> Result<(Vec<Key>, Grouping)> {
        if *dimension != TEAM {
            let mut groups = self.groups(dimension, window).await?;
            return Ok((std::mem::take(&mut groups.keys), Grouping::Stored(groups)));
        }
        let picked = self.with_subteams(self.filter.picked(dimension));
        let (mut keys, mut places) = (Vec::new(), FxHashMap::default());
        let mut teams: FxHashMap<ActorId, Vec<_>> = FxHashMap::default();
        for (person, slug, tenure) in self.teams.roster.memberships() {
            if picked.is_empty() || picked.iter().any(|team| team == slug) {
                let place = *places.entry(slug).or_insert_with(|| {
                    keys.push(Key { name: slug.to_owned(), is_unknown: false });
                    keys.len() as u32 - 1
                });
                teams.entry(person).or_default().push((place, tenure));
            }
        }
        Ok((keys, Grouping::Teams(teams)))
    }
}
