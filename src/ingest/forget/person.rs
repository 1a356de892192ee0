//! Puts an anonymous account in a person's place.

use std::collections::HashMap;

use anyhow::{Result, anyhow, bail, ensure};
use futures_util::TryStreamExt;
use ring::rand::{SecureRandom, SystemRandom};

use super::aliases::{ALIAS_PREFIX, Aliases};
use super::{Mode, links, settings};
use crate::ingest::forgotten::Forgotten;
use crate::ingest::people::Sightings;
use crate::ingest::{Writer, checks_and_owners, teams};
use crate::model::{Account, ActorId, GITHUB_HOST, Time, without_host};
use crate::store::db::Db;
use crate::store::ops::backup::{self, AccountEntry};
use crate::store::ops::erase;
use crate::store::{items, people, repos};

pub(crate) struct Anonymised {
    pub frozen_links: u64,
    /// Which account it was, in words.
    pub account: String,
    /// The pull requests and issues that name them.
    pub items: usize,
    /// The sections of the settings that still spell one of their logins, in a name or an address.
    pub spelled_in: Vec<String>,
}

/// Their activity stays in the figures, under a random name. `None` if that was already done.
/// `name` is a login, `HOST/LOGIN` or `id:NUMBER`.
pub(crate) async fn person(db: &Db, name: &str, mode: Mode) -> Result<Option<Anonymised>> {
    let mut writer = Writer::begin(db).await?;
    let Some(mut account) = find_account(&mut writer, name).await? else {
        // An earlier release left their login in more places.
        enforce(&mut writer, Vec::new()).await?;
        return mode.finish(writer).await.map(|()| None);
    };
    let is_anonymous = account.id == ActorId::GHOST || account.login.starts_with(ALIAS_PREFIX);
    ensure!(!is_anonymous, "{} is anonymous already", account.login);
    let described = describe(&account);
    let joined = people::joined(writer.conn()).await?;
    let main = joined.get(&account.id).copied().unwrap_or(account.id);
    let all = joined.iter().filter(|(_, its_main)| **its_main == main).map(|(other, _)| *other);
    let all = Vec::from_iter(all.chain([main]));
    let others = all.iter().copied().filter(|id| *id != account.id).collect::<Vec<_>>();
    let items = items::keys_naming(writer.conn(), &all).await?.len();
    // Their present login must be recognised even if another account was last seen with it too.
    let taken = erase::held_by_others(writer.conn(), &account.logins, &[account.id]).await?;
    let present = account.login.to_lowercase();
    account.logins.retain(|login| *login == present || !taken.contains(login));

    // All of a person's accounts get the one new name, so their work still counts as one person's.
    let mut accounts = vec![account];
    for other in others {
        let is_other = |found: &AccountEntry| std::future::ready(found.id == other);
        let mut found = backup::accounts(writer.conn()).try_filter(is_other);
        accounts.extend(found.try_next().await?);
    }
    let account = &accounts[0];

    let mut sightings = Sightings::new(&mut writer).await?;
    let alias = sightings.see(random_alias()?, &account.host, Time::UNIX_EPOCH);
    sightings.store(&mut writer).await?;
    let digests = Vec::from_iter(accounts.iter().flat_map(digests).map(|digest| (digest, alias)));
    erase::add_forgotten(writer.conn(), &digests).await?;
    let frozen_links = enforce(&mut writer, Vec::new()).await?;
    let aliases = Aliases::in_texts(writer.conn(), &account.logins).await?;
    let spelled_in = settings::sections_spelling(&writer.rules.settings, &aliases);
    mode.finish(writer).await?;
    Ok(Some(Anonymised { frozen_links, account: described, items, spelled_in }))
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
/// out of all that is stored. Returns the number of frozen links withdrawn.
pub(crate) async fn enforce(writer: &mut Writer, mut logins: Vec<String>) -> Result<u64> {
    let forgotten = Forgotten::read(writer.conn()).await?;
    if forgotten.is_empty() {
        return Ok(0);
    }
    let mut replacements = HashMap::new();
    {
        let mut accounts = backup::accounts(writer.conn());
        while let Some(account) = accounts.try_next().await? {
            let alias = forgotten
                .alias_of(&Account::user(account.github_id, &account.login), &account.host);
            if let Some(alias) = alias.filter(|alias| *alias != account.id) {
                replacements.insert(account.id, alias);
                logins.extend(account.logins);
            }
        }
    }
    if !replacements.is_empty() {
        writer.replace_actors(&replacements).await?;
        writer.mark_changed();
    }
    checks_and_owners::forget_owners(writer).await?;
    let keys = erase::items_that_may_name_the_forgotten(writer.conn()).await?;
    writer.anonymise_texts(&keys).await?;

    let aliases = Aliases::in_texts(writer.conn(), &logins).await?;
    for (login, alias) in aliases.pairs() {
        erase::rename_member(writer.conn(), without_host(login), alias).await?;
    }
    settings::anonymise_settings(writer).await?;
    teams::refresh_members(writer).await?;
    if aliases.is_empty() {
        return Ok(0);
    }
    erase::records_of(writer.conn(), &aliases.logins()).await?;
    links::withdraw(writer, &aliases).await
}
