//! The settings, and what is known of the people, in the form that analysis needs.

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, Mutex, PoisonError};

use super::Calendar;
use crate::model::{Actor, ActorId, BotRole, known_bot, stable_hash};
use crate::settings::Settings;

/// Raise this when analysis or a packed fact changes, and stored facts are derived again at the
/// next start.
const ANALYSIS_VERSION: &str = "1";

#[derive(Debug)]
pub struct Rules {
    pub settings: Settings,
    pub calendar: Calendar,
}

impl Rules {
    /// Laying out the calendar takes milliseconds, so the last result is reused.
    pub fn of(settings: Settings) -> Arc<Self> {
        static LAST: Mutex<Option<Arc<Rules>>> = Mutex::new(None);
        let mut last = LAST.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(rules) = last.as_ref().filter(|rules| rules.settings == settings) {
            return Arc::clone(rules);
        }
        let calendar = Calendar::new(&settings.working_hours);
        Arc::clone(last.insert(Arc::new(Self { settings, calendar })))
    }

    /// Changes when every fact must be derived again. Bots and teams are left out, because a
    /// change to them touches only the pull requests that name them.
    pub fn fingerprint(&self) -> i64 {
        let parts = (&self.settings.working_hours, &self.settings.merge_bots);
        stable_hash(&[ANALYSIS_VERSION, &serde_json::to_string(&parts).unwrap_or_default()]) as i64
    }

    /// `None` for a person.
    pub fn role_of(&self, actor: &Actor) -> Option<BotRole> {
        let names = |name: &str| is_login(name, &actor.login);
        if actor.id == ActorId::GHOST || self.settings.not_bots.iter().any(|name| names(name)) {
            return None;
        }
        let set = self.settings.bots.iter().find(|(name, _)| names(name)).map(|(_, role)| *role);
        set.or_else(|| known_bot(actor.github_id, &actor.login))
            .or(actor.is_app.then_some(BotRole::Other))
    }
}

/// Whether a name in the settings means this login. The `[bot]` suffix may be left off.
pub(super) fn is_login(name: &str, login: &str) -> bool {
    name.eq_ignore_ascii_case(login) || name.eq_ignore_ascii_case(login.trim_end_matches("[bot]"))
}

/// The accounts and teams that some items name.
#[derive(Debug, Default)]
pub struct Cast {
    pub actors: HashMap<ActorId, Actor>,
    /// By slug in lower case. A team that is missing has unknown members.
    pub teams: HashMap<String, HashSet<ActorId>>,
}

impl Cast {
    pub fn is_bot(&self, id: ActorId) -> bool {
        self.actors.get(&id).is_some_and(|actor| actor.role.is_some())
    }

    pub fn login(&self, id: ActorId) -> &str {
        self.actors.get(&id).map_or("ghost", |actor| &actor.login)
    }
}
