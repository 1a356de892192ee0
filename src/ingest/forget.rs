//! Removes a repository, or puts an anonymous account in a person's place.

use std::collections::HashMap;

use anyhow::{Result, anyhow, bail, ensure};
use futures_util::TryStreamExt;
use ring::rand::{SecureRandom, SystemRandom};

use super::Writer;
use super::people::Sightings;
use crate::model::{Account, ActorId, GITHUB_HOST, Time};
use crate::store::db::Db;
use crate::store::items;
use crate::store::ops::backup::{self, AccountEntry};
use crate::store::ops::erase;
use crate::store::repos::{self, Repo};

pub struct Removed {
    pub name: String,
    pub pulls: u64,
    pub frozen_links: u64,
}

/// `name` is `OWNER/REPO`, or `HOST/OWNER/REPO` where several hosts have one so named.
pub async fn repository(db: &Db, name: &str) -> Result<Removed> {
    let mut writer = Writer::begin(db).await?;
    let repo = find_repository(repos::all(writer.conn()).await?, name)?;
    let (pulls, frozen_links) = erase::repository(writer.conn(), &repo).await?;
    writer.mark_changed();
    writer.commit().await?;
    Ok(Removed { name: repo.name, pulls, frozen_links })
}

/// Only present names count: an old one is too easily mistaken.
fn find_repository(mut all: Vec<Repo>, name: &str) -> Result<Repo> {
    let in_full = |repo: &Repo| format!("{}/{}", repo.host, repo.name);
    let formerly = all.iter().find(|repo| repo.names.contains(&name.to_lowercase()));
    let hint = formerly.map_or(String::new(), |repo| format!(": it is now {}", repo.name));
    all.retain(|repo| {
        [&repo.name, &in_full(repo)].iter().any(|its| its.eq_ignore_ascii_case(name))
    });
    if all.iter().any(|repo| repo.host != all[0].host) {
        bail!("{name} is ambiguous: say {}", Vec::from_iter(all.iter().map(in_full)).join(" or "));
    }
    // Of a deleted repository and its namesake, the older goes first.
    let oldest = all.into_iter().min_by_key(|repo| repo.seen_at);
    oldest.ok_or_else(|| anyhow!("no repository {name} is stored{hint}"))
}

pub struct Anonymised {
    /// Every login that they had, in lower case.
    pub logins: Vec<String>,
    pub frozen_links: u64,
}

/// Their activity stays in the figures, under a random name. `None` if that was already done.
pub async fn person(db: &Db, login: &str) -> Result<Option<Anonymised>> {
    let login = login.trim_start_matches('@');
    let mut writer = Writer::begin(db).await?;
    let accounts = erase::accounts_called(writer.conn(), login).await?;
    if accounts.is_empty() {
        let sightings = Sightings::new(&mut writer).await?;
        let stored = repos::all(writer.conn()).await?;
        let mut hosts = stored.iter().map(|repo| repo.host.as_str()).chain([GITHUB_HOST]);
        let is_done =
            hosts.any(|host| sightings.alias_of(&Account::user(None, login), host).is_some());
        ensure!(is_done, "nobody called {login} is stored");
        return Ok(None);
    }
    let mut logins = Vec::new();
    for (account, is_bot) in accounts {
        ensure!(!is_bot, "{} is a bot, not a person", account.login);
        let is_anonymous = account.id == ActorId::GHOST || account.login.starts_with(ALIAS_PREFIX);
        ensure!(!is_anonymous, "{} is anonymous already", account.login);
        let mut sightings = Sightings::new(&mut writer).await?;
        let alias = sightings.see(random_alias()?, &account.host, Time::UNIX_EPOCH);
        sightings.store(&mut writer).await?;
        let digests = Vec::from_iter(digests(&account).map(|digest| (digest, alias)));
        erase::add_forgotten(writer.conn(), &digests).await?;
        logins.extend(account.logins);
    }
    let frozen_links = enforce(&mut writer, Vec::new()).await?;
    writer.commit().await?;
    Ok(Some(Anonymised { logins, frozen_links }))
}

/// No login on GitHub has a dot.
const ALIAS_PREFIX: &str = "anonymous.";

fn random_alias() -> Result<Account> {
    let mut bytes = [0; 4];
    SystemRandom::new().fill(&mut bytes).map_err(|_| anyhow!("no random numbers"))?;
    Ok(Account::user(None, &format!("{ALIAS_PREFIX}{}", hex::encode(bytes))))
}

/// One for each way in which a source may name the account.
fn digests(account: &AccountEntry) -> impl Iterator<Item = i64> {
    let by_login = account.logins.iter().map(|login| Account::user(None, login).id(&account.host));
    [account.id].into_iter().chain(by_login).map(ActorId::digest)
}

/// Replaces every stored account that is among the forgotten, and takes its logins and `logins`
/// out of teams, sessions and links. Gives the number of frozen links withdrawn.
pub(super) async fn enforce(writer: &mut Writer, mut logins: Vec<String>) -> Result<u64> {
    let forgotten = crate::store::people::forgotten(writer.conn()).await?;
    if forgotten.is_empty() {
        return Ok(0);
    }
    let mut aliases = HashMap::new();
    {
        let mut accounts = backup::accounts(writer.conn());
        while let Some(account) = accounts.try_next().await? {
            // Someone who once held a forgotten login is somebody else.
            let present = Account::user(None, &account.login).id(&account.host);
            let alias = [account.id, present].iter().find_map(|id| forgotten.get(&id.digest()));
            if let Some(alias) = alias.filter(|alias| **alias != account.id) {
                aliases.insert(account.id, *alias);
                logins.extend(account.logins);
            }
        }
    }
    if logins.is_empty() {
        return Ok(0);
    }
    let teams = erase::leave_teams(writer.conn(), &logins).await?;
    let asking = items::keys_asking(writer.conn(), &teams).await?;
    writer.stale.extend(asking);
    writer.replace_actors(&aliases).await?;
    writer.mark_changed();
    erase::access_of(writer.conn(), &logins).await?;
    Ok(erase::frozen_links_naming(writer.conn(), &logins).await?)
}
