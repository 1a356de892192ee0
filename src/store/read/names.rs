//! What accounts are called.

use std::sync::{Arc, PoisonError};

use rustc_hash::FxHashMap;

use super::sql::Binds;
use super::{Reader, Result};
use crate::model::{ActorId, BotRole};

#[derive(Debug, Default)]
pub struct Actors(FxHashMap<ActorId, Arc<Named>>);

#[derive(Debug)]
pub struct Named {
    pub login: String,
    /// `None` for a person.
    pub role: Option<BotRole>,
    pub github_id: Option<i64>,
}

impl Actors {
    pub fn get(&self, id: ActorId) -> Option<&Named> {
        self.0.get(&id).map(Arc::as_ref)
    }

    pub fn login(&self, id: ActorId) -> String {
        self.get(id).map_or("ghost", |actor| &actor.login).to_owned()
    }
}

impl Reader {
    /// The present holder of each of these logins, which are in lower case.
    pub(crate) async fn accounts_by_login(
        &mut self,
        logins: &[String],
    ) -> Result<FxHashMap<String, ActorId>> {
        let mut binds = Binds::default();
        let sql = format!(
            "SELECT held.login, id FROM actor_logins held JOIN actors ON id = actor_id
             WHERE held.login = ANY({}) ORDER BY lower(actors.login) = held.login, seen_at",
            binds.add(logins)
        );
        Ok(self.all(sql, binds).await?.into_iter().collect())
    }

    /// Accounts whose ids came out of this reader's other queries.
    pub async fn actors(&mut self, ids: impl IntoIterator<Item = ActorId>) -> Result<Actors> {
        let directory = Arc::clone(&self.directory);
        let known = || directory.actors.lock().unwrap_or_else(PoisonError::into_inner);
        let ids = Vec::from_iter(ids);
        let mut missing = ids.clone();
        {
            let known = known();
            missing.retain(|id| !known.0.contains_key(id));
        }
        if !missing.is_empty() {
            let mut binds = Binds::default();
            // The subquery spares the planner an estimate for each id.
            let sql = format!(
                "SELECT id, login, role, github_id FROM actors WHERE id = ANY((SELECT {})::bigint[])",
                binds.add(missing)
            );
            let named =
                |(id, login, role, github_id)| (id, Arc::new(Named { login, role, github_id }));
            let found = self.all(sql, binds).await?;
            known().0.extend(found.into_iter().map(named));
        }
        let known = known();
        let found = ids.into_iter().filter_map(|id| Some((id, Arc::clone(known.0.get(&id)?))));
        Ok(Actors(found.collect()))
    }
}
