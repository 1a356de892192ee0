//! What accounts are called.

use rustc_hash::FxHashMap;

use crate::model::ActorId;
use crate::settings::Settings;
use crate::store::people::Named;

#[derive(Default)]
pub(crate) struct Accounts {
    by_id: FxHashMap<ActorId, Named>,
    /// Everyone who has had each login, which is in lower case. The last seen comes last.
    by_login: FxHashMap<String, Vec<ActorId>>,
}

impl Accounts {
    pub(crate) fn new(all: Vec<Named>, settings: &Settings) -> Self {
        let mut accounts = Self::default();
        for mut account in all {
            for login in std::mem::take(&mut account.logins) {
                accounts
                    .by_login
                    .entry(login)
                    .or_default()
                    .push(account.main_id.unwrap_or(account.id));
            }
            accounts.by_id.extend(account.main_id.is_none().then_some((account.id, account)));
        }
        // Someone may have worked here only under their other accounts.
        for person in &settings.people {
            let login = person.login.to_lowercase();
            let other = person.also.iter().find_map(|other| accounts.meant_by(other).pop());
            if let Some(id) = other.filter(|_| accounts.meant_by(&login).is_empty()) {
                accounts
                    .by_id
                    .entry(id)
                    .and_modify(|account| account.login.clone_from(&person.login));
                accounts.by_login.insert(login, vec![id]);
            }
        }
        accounts
    }

    pub(crate) fn get(&self, id: ActorId) -> Option<&Named> {
        self.by_id.get(&id)
    }

    pub(crate) fn login(&self, id: ActorId) -> String {
        self.get(id).map_or("ghost", |account| &account.login).to_owned()
    }

    pub(crate) fn all(&self) -> impl Iterator<Item = &Named> {
        self.by_id.values()
    }

    /// Each login that anyone has had, with who had it.
    pub(crate) fn logins(&self) -> impl Iterator<Item = (&str, &[ActorId])> {
        self.by_login.iter().map(|(login, holders)| (login.as_str(), holders.as_slice()))
    }

    /// Everyone who has had this login, which is in lower case.
    pub(crate) fn ever_called(&self, login: &str) -> &[ActorId] {
        self.by_login.get(login).map_or(&[], Vec::as_slice)
    }

    fn is_called(&self, id: ActorId, login: &str) -> bool {
        self.get(id).is_some_and(|account| account.login.eq_ignore_ascii_case(login))
    }

    /// Who has this login now, or else had it last. It is in lower case.
    pub(crate) fn holder(&self, login: &str) -> Option<ActorId> {
        self.ever_called(login).iter().copied().max_by_key(|id| self.is_called(*id, login))
    }

    /// Those whom a name in a filter means. A login's present holders come before earlier ones and bots.
    pub(crate) fn meant_by(&self, name: &str) -> Vec<ActorId> {
        let name = name.trim_start_matches('@').to_lowercase();
        let called = |login: &str| {
            [self.ever_called(login), self.ever_called(&format!("{login}[bot]"))].concat()
        };
        let (mut login, mut all) = (name.as_str(), called(&name));
        // An account that needs no host may still be named with it.
        if let Some((host, bare)) = name.split_once('/').filter(|_| all.is_empty()) {
            (login, all) = (bare, called(bare));
            all.retain(|id| self.get(*id).is_some_and(|account| account.host == host));
        }
        if all.iter().any(|id| self.is_called(*id, login)) {
            all.retain(|id| self.is_called(*id, login));
        }
        all
    }

    pub(crate) fn meant_by_any(&self, names: &[String]) -> Vec<ActorId> {
        names.iter().flat_map(|name| self.meant_by(name)).collect()
    }
}
