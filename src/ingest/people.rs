//! Finds the stored account that a source means, and keeps logins and bots current.

use std::collections::{HashMap, HashSet};

use anyhow::Result;

use super::forgotten::Forgotten;
use super::{Writer, teams};
use crate::model::{Account, Actor, ActorId, Time, handle_digest, without_host};
use crate::settings::Settings;
use crate::store::{items, people};

/// The accounts that one batch names.
pub(crate) struct Sightings {
    newest: HashMap<ActorId, Actor>,
    former_logins: HashSet<(ActorId, String)>,
    forgotten: Forgotten,
}

impl Sightings {
    pub(crate) async fn new(writer: &mut Writer) -> Result<Self> {
        let forgotten = Forgotten::read(writer.conn()).await?;
        Ok(Self { newest: HashMap::new(), former_logins: HashSet::new(), forgotten })
    }

    pub(crate) fn alias_of(&self, account: &Account, host: &str) -> Option<ActorId> {
        self.forgotten.alias_of(account, host)
    }

    /// The account's login, or the anonymous one if it was forgotten.
    pub(crate) fn login_of(&self, account: Account, host: &str) -> String {
        let alias = self.alias_of(&account, host).and_then(|alias| self.forgotten.login_of(alias));
        alias.map_or(account.login, str::to_owned)
    }

    pub(crate) fn see(&mut self, account: Account, host: &str, seen_at: Time) -> ActorId {
        if let Some(alias) = self.alias_of(&account, host) {
            return alias;
        }
        let id = account.id(host);
        let Account { github_id, login, is_app } = account;
        if let Some(known) = self.newest.get_mut(&id) {
            if known.login != login {
                self.former_logins
                    .extend([(id, known.login.to_lowercase()), (id, login.to_lowercase())]);
            }
            learn(known, login, is_app, seen_at);
        } else if id != ActorId::GHOST {
            let host = host.to_owned();
            self.newest
                .insert(id, Actor { id, host, github_id, login, is_app, seen_at, role: None });
        }
        id
    }

    /// Stores them, and gives the id that each login-only account turned out to have.
    pub(crate) async fn store(self, writer: &mut Writer) -> Result<HashMap<ActorId, ActorId>> {
        let ids = Vec::from_iter(self.newest.keys().copied());
        let stored = people::actors(writer.conn(), &ids).await?;
        let mut logins = self.former_logins;
        let (mut changed, mut reclassify, mut handles) = (Vec::new(), Vec::new(), Vec::new());
        let mut renamed = Vec::new();
        for (id, seen) in self.newest {
            let before = stored.get(&id);
            if before.is_none_or(|before| before.login != seen.login) {
                logins.insert((id, seen.login.to_lowercase()));
            }
            let mut actor = before.unwrap_or(&seen).clone();
            learn(&mut actor, seen.login, seen.is_app, seen.seen_at);
            actor.role = writer.rules.role_of(&actor);
            if before.is_some_and(|before| before.role != actor.role) {
                reclassify.push(id);
            }
            let (old_handle, handle) = (before.and_then(bot_handle), bot_handle(&actor));
            if old_handle != handle {
                handles.extend(old_handle.into_iter().chain(handle));
            }
            if before.is_some_and(|before| before.login != actor.login) {
                renamed.push(actor.login.to_lowercase());
                writer.mark_changed();
            }
            if before != Some(&actor) {
                changed.push(actor);
            }
        }
        people::put_actors(writer.conn(), &changed).await?;
        mark_stale(writer, &reclassify).await?;
        let new_logins = people::add_logins(writer.conn(), Vec::from_iter(logins)).await?;
        mentions_changed(writer, &handles).await?;
        renamed.extend(new_logins.iter().cloned());
        logins_changed(writer, &renamed).await?;
        let joined = HashMap::from_iter(people::logins_with_ids(writer.conn(), &new_logins).await?);
        if !joined.is_empty() {
            writer.replace_actors(&joined).await?;
        }
        if renamed.iter().any(|login| is_one_of_several(&writer.rules.settings, login)) {
            join_accounts(writer).await?;
        }
        Ok(joined)
    }
}

fn learn(actor: &mut Actor, login: String, is_app: bool, seen_at: Time) {
    actor.is_app |= is_app;
    if (seen_at, &login) > (actor.seen_at, &actor.login) {
        (actor.seen_at, actor.login) = (seen_at, login);
    }
}

fn bot_handle(actor: &Actor) -> Option<i64> {
    actor.role.map(|_| handle_digest(&actor.login))
}

/// A comment that begins by mentioning a bot is a command.
pub(super) async fn mentions_changed(writer: &mut Writer, handles: &[i64]) -> Result<()> {
    if !handles.is_empty() {
        let keys = items::keys_mentioning(writer.conn(), handles).await?;
        writer.stale.extend(keys);
    }
    Ok(())
}

/// Teams and the settings name people by login, so a new one may put its holder among them.
async fn logins_changed(writer: &mut Writer, logins: &[String]) -> Result<()> {
    if logins.is_empty() {
        return Ok(());
    }
    let slugs = people::teams_listing(writer.conn(), logins).await?;
    teams::changed(writer, &slugs, logins).await
}

async fn mark_stale(writer: &mut Writer, reclassify: &[ActorId]) -> Result<()> {
    if !reclassify.is_empty() {
        let keys = items::keys_naming(writer.conn(), reclassify).await?;
        writer.stale.extend(keys);
    }
    Ok(())
}

/// Decides again who is a bot, under the writer's rules.
pub(super) async fn reclassify(writer: &mut Writer) -> Result<()> {
    let mut changed = Vec::new();
    for actor in people::all_actors(writer.conn()).await? {
        let role = writer.rules.role_of(&actor);
        if role != actor.role {
            writer.mark_changed();
            changed.push(Actor { role, ..actor });
        }
    }
    people::put_actors(writer.conn(), &changed).await?;
    let handles = Vec::from_iter(changed.iter().map(|actor| handle_digest(&actor.login)));
    mentions_changed(writer, &handles).await?;
    mark_stale(writer, &Vec::from_iter(changed.iter().map(|actor| actor.id))).await
}

fn is_one_of_several(settings: &Settings, login: &str) -> bool {
    let people = settings.people.iter().filter(|person| !person.also.is_empty());
    people
        .flat_map(|person| person.logins())
        .any(|name| without_host(name).eq_ignore_ascii_case(login))
}

/// Has each person's accounts count as the first of them that is stored.
pub(super) async fn join_accounts(writer: &mut Writer) -> Result<()> {
    let rules = writer.rules.clone();
    let people =
        Vec::from_iter(rules.settings.people.iter().filter(|person| !person.also.is_empty()));
    let names = Vec::from_iter(people.iter().flat_map(|person| person.logins()).cloned());
    let (holders, mut joined) = (people::holders(writer.conn(), &names).await?, HashMap::new());
    for person in people {
        let accounts = Vec::from_iter(person.logins().filter_map(|name| holders.get(name)));
        joined.extend(
            accounts.iter().filter(|id| **id != accounts[0]).map(|id| (**id, *accounts[0])),
        );
    }
    let before = people::joined(writer.conn()).await?;
    if before == joined {
        return Ok(());
    }
    people::set_joined(writer.conn(), &joined).await?;
    writer.mark_changed();
    let changed = before.iter().chain(&joined).filter(|(id, _)| before.get(id) != joined.get(id));
    mark_stale(writer, &Vec::from_iter(changed.flat_map(|(other, main)| [*other, *main]))).await
}
