//! The forges that a server reads: one connection for each kind, and which of them a source means.

use std::sync::Arc;

use anyhow::{Result, anyhow, bail, ensure};
use tokio::sync::Mutex;

use super::forge::{self, Client, Connector, Trouble};
use super::{gitea, github, gitlab};
use crate::model::{Budget, Forge, GITHUB_HOST, all_of};
use crate::secrets::{Endpoint, Secrets, Variables};

pub(crate) fn connector(forge: Forge) -> &'static dyn Connector {
    match forge {
        Forge::GitHub => &github::GitHub,
        Forge::Gitea => &gitea::Gitea,
        Forge::GitLab => &gitlab::GitLab,
    }
}

/// A client, and the generation of the secrets that it was made from.
type Made = (u64, Option<Client>);

/// The one client that a server's sync and messages share, so that they share its rate limit.
#[derive(Clone)]
pub(crate) struct Connection {
    pub forge: Forge,
    secrets: Secrets,
    /// Made when it is first needed, so that `gh` is asked only once there is something to read.
    /// It is made again when the secrets have changed.
    made: Arc<Mutex<Option<Made>>>,
}

impl Connection {
    /// `None` if the server has been given no address for this kind of forge.
    pub(crate) fn endpoint(&self) -> Result<Option<Endpoint>> {
        Endpoint::from_secrets(self.forge, &self.secrets)
    }

    pub(crate) fn host(&self) -> Option<String> {
        Some(self.endpoint().ok()??.host)
    }

    /// Whether anything was set for it. The default forge has an address even if nothing was.
    pub(crate) fn is_set_up(&self) -> bool {
        let Variables { url, sync, webhook_secret, .. } = Variables::of(self.forge);
        let is_set = |name: &&str| self.secrets.get(name).is_some();
        match self.forge == Forge::default() {
            true => sync.iter().chain([webhook_secret]).any(is_set),
            false => is_set(url),
        }
    }

    pub(crate) fn no_token(&self) -> forge::Error {
        Trouble::Refused.saying(connector(self.forge).manual().no_token)
    }

    /// From the environment or from the set-up.
    pub(crate) fn webhook_secret(&self) -> Option<String> {
        let name = Variables::of(self.forge).webhook_secret;
        // The environment's is taken as it is, since white space would be part of the forge's copy too.
        let exact = std::env::var(name).ok().filter(|secret| !secret.trim().is_empty());
        exact.or_else(|| self.secrets.get(name))
    }

    /// The budgets that the client has learnt of, by payer. It makes no client.
    pub(crate) fn budgets(&self) -> Vec<(String, Budget)> {
        let client = self.made.try_lock().ok().and_then(|made| made.as_ref()?.1.clone());
        client.map(|client| client.pace().budgets()).unwrap_or_default()
    }

    /// `None` without an address or credentials.
    pub(crate) async fn client(&self) -> Result<Option<Client>> {
        let (mut made, generation) = (self.made.lock().await, self.secrets.generation());
        if let Some((_, client)) = made.as_ref().filter(|made| made.0 == generation) {
            return Ok(client.clone());
        }
        let client = match self.endpoint()? {
            Some(endpoint) => connector(self.forge).client(endpoint, &self.secrets).await?,
            None => None,
        };
        Ok(made.insert((generation, client)).1.clone())
    }
}

#[derive(Clone)]
pub(crate) struct Forges {
    pub secrets: Secrets,
    /// In the order of [`Forge::ALL`].
    pub all: Arc<[Connection]>,
}

impl Forges {
    pub(crate) fn new(secrets: Secrets) -> Self {
        let connect = |forge: &Forge| Connection {
            forge: *forge,
            secrets: secrets.clone(),
            made: Arc::default(),
        };
        Self { all: Forge::ALL.iter().map(connect).collect(), secrets }
    }

    pub(crate) fn get(&self, forge: Forge) -> &Connection {
        &self.all[forge as usize]
    }

    pub(crate) fn take_webhooks(&self) -> bool {
        self.all.iter().any(|connection| connection.webhook_secret().is_some())
    }

    /// The kind of forge that is connected at this host.
    pub(crate) fn at_host(&self, host: &str) -> Option<Forge> {
        // The default forge comes last, since it serves its host on any port.
        let mut endpoints =
            self.all.iter().rev().filter_map(|connection| connection.endpoint().ok()?);
        endpoints.find(|endpoint| endpoint.serves(host)).map(|endpoint| endpoint.forge)
    }

    /// The client that may be asked about a repository that came from this forge and host.
    pub(crate) async fn client_for(&self, forge: Forge, host: &str) -> Result<Option<Client>> {
        let connection = self.get(forge);
        match connection.endpoint()?.is_some_and(|endpoint| endpoint.serves(host)) {
            true => connection.client().await,
            false => Ok(None),
        }
    }

    /// The forge that a source is on, and its path there. `earlier_host` is where a source without
    /// a host has been read before.
    pub(crate) fn place(
        &self,
        source: &str,
        earlier_host: Option<&str>,
    ) -> Result<(Forge, String)> {
        let (forge, path) = match source.split_once('/').filter(|(_, path)| path.contains('/')) {
            Some((host, path)) if self.at_host(host).is_some() || host.contains(['.', ':']) => {
                self.place_on(host, path)?
            }
            _ => {
                let earlier = earlier_host.and_then(|host| self.at_host(host));
                (earlier.map_or_else(|| self.default_for(source), Ok)?, source.to_owned())
            }
        };
        self.get(forge).endpoint()?;
        if !fits(forge, &path) {
            bail!(
                "{source:?} is not a repository on {}: write OWNER/REPO, or 'OWNER/*'",
                forge.name()
            );
        }
        Ok((forge, path))
    }

    fn place_on(&self, host: &str, path: &str) -> Result<(Forge, String)> {
        let Some(forge) = self.at_host(host).or((host == GITHUB_HOST).then(Forge::default)) else {
            self.all.iter().try_for_each(|connection| connection.endpoint().map(drop))?;
            let names = Vec::from_iter(Forge::ALL.iter().map(|forge| Variables::of(*forge).url));
            bail!(
                "{host}/{path}: no forge is connected at {host}. Connect it at /setup, or give its \
                 address in one of {}",
                names.join(", ")
            );
        };
        // The web address of a forge that is served under a folder starts with that folder.
        let folder =
            self.get(forge).endpoint()?.map(|endpoint| endpoint.web.path()[1..].to_lowercase());
        let below = folder.and_then(|folder| path.strip_prefix(&folder));
        Ok((forge, below.filter(|below| below.contains('/')).unwrap_or(path).to_owned()))
    }

    fn default_for(&self, path: &str) -> Result<Forge> {
        let mut set_up = self.all.iter().filter(|one| one.is_set_up() && fits(one.forge, path));
        match (set_up.next(), set_up.next()) {
            (None, _) => Ok(Forge::default()),
            (Some(first), Some(second)) if first.forge != Forge::default() => {
                let [first, second] =
                    [first, second].map(|one| one.host().unwrap_or("HOST".into()));
                Err(anyhow!(
                    "{path} could be on several forges: write {first}/{path} or {second}/{path}"
                ))
            }
            (Some(first), _) => Ok(first.forge),
        }
    }
}

/// Refuses the path of a subgroup on a forge that has none.
pub(crate) fn check_organisation(forge: Forge, name: &str) -> Result<()> {
    ensure!(fits(forge, &all_of(name)), "{name} cannot be an organisation on {}", forge.name());
    Ok(())
}

fn fits(forge: Forge, path: &str) -> bool {
    connector(forge).manual().has_nested_paths || path.matches('/').count() == 1
}

#[test]
fn a_source_is_read_from_the_forge_that_it_names() {
    let (gitea, gitlab) =
        (("GITEA_URL", "https://tea.test/git"), ("GITLAB_URL", "https://lab.test"));
    let github = ("GITHUB_TOKEN", "token");
    let place = |variables: &[(&str, &str)], source, earlier| {
        let placed = Forges::new(Secrets::only(variables.iter().copied())).place(source, earlier);
        placed.map_or_else(|error| error.to_string(), |(forge, path)| format!("{forge} {path}"))
    };
    assert_eq!(place(&[], "a/b", None), "github a/b");
    assert_eq!(place(&[gitea], "a/b", None), "gitea a/b");
    assert_eq!(place(&[gitea], "a/b", Some("github.com")), "github a/b");
    assert_eq!(place(&[gitea], "github.com/a/b", None), "github a/b");
    assert_eq!(place(&[gitea, github], "a/b", None), "github a/b");
    assert_eq!(place(&[gitea, github], "a/b", Some("tea.test")), "gitea a/b");
    assert_eq!(place(&[gitea, github], "tea.test/git/a/*", None), "gitea a/*");
    assert_eq!(place(&[gitea, github], "tea.test/git/b", None), "gitea git/b");
    assert_eq!(place(&[gitlab, github], "a/b/c", None), "gitlab a/b/c");
    assert!(place(&[gitea, gitlab], "a/b", None).ends_with("write tea.test/a/b or lab.test/a/b"));
    assert!(
        place(&[gitea], "other.test/a/b", None).contains("no forge is connected at other.test")
    );
    assert!(place(&[github], "a/b/c", None).contains("is not a repository on GitHub"));
}
