//! Removes a repository, or puts an anonymous account in a person's place.

use std::collections::HashMap;

use anyhow::{Result, anyhow, bail, ensure};
use futures_util::TryStreamExt;
use ring::rand::{SecureRandom, SystemRandom};

use super::Writer;
use super::forgotten::Forgotten;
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
    remove_repository(db, name, Mode::Commit).await
}

/// A dry run does all the work and then rolls it back, so its counts are the real ones.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Mode {
    Commit,
    DryRun,
}

impl Mode {
    async fn finish(self, writer: Writer) -> Result<()> {
        if self == Self::Commit { writer.commit().await } else { Ok(()) }
    }
}

pub(crate) async fn remove_repository(db: &Db, name: &str, mode: Mode) -> Result<Removed> {
    let mut writer = Writer::begin(db).await?;
    let repo = find_repository(repos::all(writer.conn()).await?, name)?;
    let (pulls, frozen_links) = erase::repository(writer.conn(), &repo).await?;
    writer.mark_changed();
    mode.finish(writer).await?;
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
    /// Every login that they had and nobody else has now, in lower case.
    pub logins: Vec<String>,
    pub frozen_links: u64,
    /// Which account it was, in words.
    pub account: String,
    /// The pull requests and issues that name them.
    pub items: usize,
}

/// Their activity stays in the figures, under a random name. `None` if that was already done.
/// `login` may also be `HOST/LOGIN` or `id:NUMBER`.
pub async fn person(db: &Db, login: &str) -> Result<Option<Anonymised>> {
    anonymise(db, login, Mode::Commit).await
}

pub(crate) async fn anonymise(db: &Db, name: &str, mode: Mode) -> Result<Option<Anonymised>> {
    let mut writer = Writer::begin(db).await?;
    let Some(mut account) = find_account(&mut writer, name).await? else { return Ok(None) };
    let is_anonymous = account.id == ActorId::GHOST || account.login.starts_with(ALIAS_PREFIX);
    ensure!(!is_anonymous, "{} is anonymous already", account.login);
    let described = describe(&account);
    let items = items::keys_naming(writer.conn(), &[account.id]).await?.len();
    // Their present login must be recognised even if another account was last seen with it too.
    let taken = erase::held_by_others(writer.conn(), &account.logins, &[account.id]).await?;
    let present = account.login.to_lowercase();
    account.logins.retain(|login| *login == present || !taken.contains(login));

    let mut sightings = Sightings::new(&mut writer).await?;
    let alias = sightings.see(random_alias()?, &account.host, Time::UNIX_EPOCH);
    sightings.store(&mut writer).await?;
    let digests = Vec::from_iter(digests(&account).map(|digest| (digest, alias)));
    erase::add_forgotten(writer.conn(), &digests).await?;
    let frozen_links = enforce(&mut writer, Vec::new()).await?;
    mode.finish(writer).await?;
    Ok(Some(Anonymised { logins: account.logins, frozen_links, account: described, items }))
}

/// Exactly one account, or `None` if the name is that of someone already forgotten.
async fn find_account(writer: &mut Writer, name: &str) -> Result<Option<AccountEntry>> {
    let (host, login) = name.rsplit_once('/').map_or((None, name), |(host, it)| (Some(host), it));
    let login = login.trim_start_matches('@');
    let github_id = login.strip_prefix("id:").and_then(|id| id.parse().ok());
    let mut found = erase::accounts_matching(writer.conn(), host, login, github_id).await?;
    let has_it_now =
        |account: &AccountEntry| github_id.is_some() || account.login.eq_ignore_ascii_case(login);
    if !found.iter().any(|(account, _)| has_it_now(account)) {
        // Or a second run would go on to someone who had the login earlier.
        let forgotten = Forgotten::read(writer.conn()).await?;
        let stored = repos::all(writer.conn()).await?;
        let hosts = stored.iter().map(|repo| repo.host.as_str()).chain([GITHUB_HOST]);
        let mut hosts = hosts.filter(|stored| host.is_none_or(|host| host == *stored));
        if hosts.any(|host| forgotten.alias_of(&Account::user(github_id, login), host).is_some()) {
            return Ok(None);
        }
    }
    if found.len() > 1 {
        let choices = Vec::from_iter(found.iter().map(|(account, _)| describe(account)));
        bail!(
            "{name} is ambiguous, so nobody was forgotten. Say id:NUMBER or HOST/LOGIN for one of: {}",
            choices.join("; ")
        );
    }
    let (account, is_bot) =
        found.pop().ok_or_else(|| anyhow!("nobody called {login} is stored"))?;
    ensure!(!is_bot, "{} is a bot, not a person", account.login);
    Ok(Some(account))
}

fn describe(account: &AccountEntry) -> String {
    let AccountEntry { login, host, .. } = account;
    let id = account.github_id.map_or("known by login alone".to_owned(), |id| format!("id:{id}"));
    let former = account.logins.iter().filter(|former| !former.eq_ignore_ascii_case(login));
    let former = String::from_iter(former.map(|former| format!(", formerly {former}")));
    format!("{login} ({id} on {host}{former})")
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
pub(crate) async fn enforce(writer: &mut Writer, mut logins: Vec<String>) -> Result<u64> {
    let forgotten = Forgotten::read(writer.conn()).await?;
    if forgotten.is_empty() {
        return Ok(0);
    }
    super::code::forget_owners(writer).await?;
    let mut aliases = HashMap::new();
    {
        let mut accounts = backup::accounts(writer.conn());
        while let Some(account) = accounts.try_next().await? {
            let alias = forgotten
                .alias_of(&Account::user(account.github_id, &account.login), &account.host);
            if let Some(alias) = alias.filter(|alias| *alias != account.id) {
                aliases.insert(account.id, alias);
                logins.extend(account.logins);
            }
        }
    }
    if logins.is_empty() {
        return Ok(0);
    }
    let replaced = Vec::from_iter(aliases.keys().copied());
    let taken = erase::held_by_others(writer.conn(), &logins, &replaced).await?;
    logins.retain(|login| !taken.contains(login));
    erase::leave_teams(writer.conn(), &logins).await?;
    super::teams::refresh_members(writer).await?;
    writer.replace_actors(&aliases).await?;
    writer.mark_changed();
    super::apply::forget_people(writer, &logins).await?;
    erase::access_of(writer.conn(), &logins).await?;
    erase::boards_and_nudges_of(writer.conn(), &logins).await?;
    Ok(erase::frozen_links_naming(writer.conn(), &logins).await?)
}
