//! Recognises the people who were forgotten, from hashes of their ids and logins.

use std::collections::{BTreeSet, HashMap};

use sqlx::PgConnection;

use crate::model::{Account, Actor, ActorId};
use crate::store::people;

#[derive(Default)]
pub(super) struct Forgotten {
    aliases: HashMap<i64, ActorId>,
    /// How many hashes lead to each alias. A person who was known by a login alone has one.
    hashes: HashMap<ActorId, usize>,
    accounts: HashMap<ActorId, Actor>,
    hosts: BTreeSet<String>,
}

impl Forgotten {
    pub(super) async fn read(conn: &mut PgConnection) -> sqlx::Result<Self> {
        let mut all = Self { aliases: people::forgotten(conn).await?, ..Self::default() };
        all.aliases.values().for_each(|alias| *all.hashes.entry(*alias).or_default() += 1);
        if !all.is_empty() {
            all.accounts =
                people::actors(conn, &Vec::from_iter(all.hashes.keys().copied())).await?;
            all.hosts = all.accounts.values().map(|alias| alias.host.clone()).collect();
        }
        Ok(all)
    }

    pub(super) fn is_empty(&self) -> bool {
        self.aliases.is_empty()
    }

    /// The login of an anonymous account. `None` for any other account.
    pub(super) fn login_of(&self, alias: ActorId) -> Option<&str> {
        self.accounts.get(&alias).map(|account| account.login.as_str())
    }

    /// The anonymous login of whoever had this one, on any host.
    pub(super) fn login_in_place_of(&self, login: &str) -> Option<&str> {
        let account = Account::user(None, login);
        self.login_of(self.hosts.iter().find_map(|host| self.alias_of(&account, host))?)
    }

    /// `HOST/LOGIN` and the anonymous login, for each host on which this login was forgotten.
    pub(super) fn on_each_host(&self, login: &str) -> Vec<(String, String)> {
        let on_host = |host: &String| {
            let alias = self.login_of(self.alias_of(&Account::user(None, login), host)?)?;
            Some((format!("{host}/{login}"), alias.to_owned()))
        };
        self.hosts.iter().filter_map(on_host).collect()
    }

    /// Logins pass from one account to another, so they count only where either side has no id.
    pub(super) fn alias_of(&self, account: &Account, host: &str) -> Option<ActorId> {
        if self.is_empty() {
            return None;
        }
        let find = |account: &Account| self.aliases.get(&account.id(host).digest()).copied();
        let by_login = || find(&Account::user(None, &account.login));
        find(account).or_else(|| by_login().filter(|alias| self.hashes[alias] == 1))
    }
}
