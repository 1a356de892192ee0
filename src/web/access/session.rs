//! Starts a person's session, and keeps what they may see in step with the forge.

use std::sync::Arc;
use std::time::Duration;

use anyhow::anyhow;
use axum::http::StatusCode;

use super::oauth::{Exchange, Failure, Tokens};
use super::policy::Policy;
use super::{Viewer, cookies};
use crate::model::{Forge, Identity, RepoId, RepoRef, Visibility};
use crate::secrets::Endpoint;
use crate::sources::forge::{Accounts, Membership, User};
use crate::sources::forges::connector;
use crate::store::access::sessions::{self, Clearance};
use crate::store::access::{Secret, leads, shares};
use crate::store::db::Db;
use crate::store::repos::Repo;
use crate::store::{boards, people};
use crate::web::Error;

/// While the forge does not answer, its last word is relied on for this much longer.
const GRACE: Duration = Duration::from_hours(1);
/// For all the questions about one person.
const CHECK_TIMEOUT: Duration = Duration::from_secs(40);
const CLAIM: Duration = CHECK_TIMEOUT.saturating_add(Duration::from_secs(5));
const POLL: Duration = Duration::from_millis(100);

pub(crate) struct SignIn {
    endpoint: Endpoint,
    pub exchange: Exchange,
    accounts: Box<dyn Accounts>,
    pub policy: Policy,
}

/// Someone who is signed in.
#[derive(Clone)]
pub(crate) struct Person {
    pub identity: Identity,
    repos: Arc<[RepoId]>,
    is_admin: bool,
}

impl Person {
    fn new(identity: Identity, repos: Vec<RepoId>, is_admin: bool) -> Self {
        Self { identity, repos: repos.into(), is_admin }
    }

    pub(crate) fn viewer(&self) -> Viewer {
        let visibility = Visibility::Only(self.repos.clone());
        Viewer {
            login: Some(self.identity.login.clone()),
            can_share: true,
            person: Some(self.identity.clone()),
            is_admin: self.is_admin,
            needs_credentials: true,
            ..Viewer::nameless(visibility)
        }
    }
}

pub(crate) enum Verdict {
    Welcome(Clearance),
    Stranger {
        login: String,
    },
    /// `page` is where they start a session with the organisation.
    NeedsSso {
        org: String,
        page: String,
    },
}

impl SignIn {
    pub(crate) fn new(
        endpoint: Endpoint,
        [id, secret]: [String; 2],
        policy: Policy,
    ) -> anyhow::Result<Self> {
        let accounts = connector(endpoint.forge).accounts(endpoint.clone())?;
        let exchange = Exchange::new(&endpoint, accounts.oauth(), id, secret)?;
        Ok(Self { endpoint, exchange, accounts, policy })
    }

    pub(crate) fn forge(&self) -> Forge {
        self.endpoint.forge
    }

    pub(crate) fn host(&self) -> &str {
        &self.endpoint.host
    }

    /// Whether the rows that earlier releases stored without a host are about this forge's people.
    pub(crate) fn has_earlier_makers(&self) -> bool {
        self.forge() == Forge::default()
    }

    /// A name alone proves nothing, since it may have passed to another repository.
    pub(crate) fn can_vouch_for(&self, repo: &Repo) -> bool {
        repo.github_id.is_some() && repo.forge() == self.forge() && self.endpoint.serves(&repo.host)
    }

    /// Asks the forge about a person. Their share links and boards follow the answer.
    pub(crate) async fn judge(&self, db: &Db, tokens: &Tokens) -> Result<Verdict, Failure> {
        let user = self.accounts.user(&tokens.access).await?;
        let person = self.identity(db, &user).await.map_err(anyhow::Error::from)?;
        let verdict = self.verdict_on(db, (&user, &person), tokens).await?;
        let (readable, is_admin) = match &verdict {
            Verdict::Welcome(clearance) => (Some(&*clearance.repo_ids), clearance.is_admin),
            Verdict::Stranger { .. } => (None, false),
            Verdict::NeedsSso { .. } => return Ok(verdict),
        };
        let follow = async {
            if self.has_earlier_makers() {
                sessions::bind_earlier_makers(db, &person.host).await?;
            }
            shares::follow_maker(db, &person, readable).await?;
            leads::follow(db, &person, readable.unwrap_or_default()).await?;
            boards::follow_owner(db, &person, readable.unwrap_or_default(), is_admin).await
        };
        follow.await.map_err(anyhow::Error::from)?;
        Ok(verdict)
    }

    async fn identity(&self, db: &Db, User { id, login }: &User) -> sqlx::Result<Identity> {
        let host = self.host().to_owned();
        let login = match people::first_host(db.primary(), login).await? {
            Some(first) if !self.endpoint.serves(&first) => format!("{host}/{login}"),
            _ => login.clone(),
        };
        Ok(Identity { host, id: *id, login })
    }

    async fn verdict_on(
        &self,
        db: &Db,
        (user, person): (&User, &Identity),
        tokens: &Tokens,
    ) -> Result<Verdict, Failure> {
        let mut is_admin = self.policy.names_as_admin(user.id, &user.login);
        let mut belongs = is_admin || self.policy.names(user.id, &user.login);
        let mut refusal = Verdict::Stranger { login: user.login.clone() };
        for org in &self.policy.orgs {
            if is_admin {
                break;
            }
            match self.accounts.membership(&tokens.access, user, org).await? {
                Membership::Owner => (belongs, is_admin) = (true, true),
                Membership::Member => belongs = true,
                Membership::NeedsSso(page) => {
                    refusal = Verdict::NeedsSso { org: org.clone(), page }
                }
                Membership::Outsider => {}
            }
        }
        if !belongs {
            return Ok(refusal);
        }
        let (repos, stock) = sessions::stock(db).await.map_err(anyhow::Error::from)?;
        let (verifiable, others): (Vec<_>, Vec<_>) =
            repos.iter().partition(|repo| self.can_vouch_for(repo));
        let named = |repo: &&Repo| RepoRef {
            host: repo.host.clone(),
            github_id: repo.github_id,
            name: repo.name.clone(),
        };
        let answers = self
            .accounts
            .readable(&tokens.access, &Vec::from_iter(verifiable.iter().map(named)))
            .await?;
        let readable = verifiable.iter().zip(answers).filter(|(_, is_readable)| *is_readable);
        let mut repo_ids = Vec::from_iter(readable.map(|(repo, _)| repo.id));
        // An admin loaded these, and could read them with a token anyway.
        let shown = others.into_iter().filter(|repo| is_admin || !self.shows_only_admins(repo));
        repo_ids.extend(shown.map(|repo| repo.id));
        repo_ids.sort();
        let policy = self.policy.fingerprint.clone();
        Ok(Verdict::Welcome(Clearance {
            person: person.clone(),
            repo_ids,
            policy,
            stock,
            is_admin,
        }))
    }

    /// Whether the forge cannot say who may read it, and no flag shows it to everyone.
    pub(crate) fn shows_only_admins(&self, repo: &Repo) -> bool {
        !self.can_vouch_for(repo) && !self.policy.shows_unverified(repo)
    }

    /// Gives the secret for the cookie.
    pub(crate) async fn start(
        db: &Db,
        clearance: &Clearance,
        tokens: &Tokens,
    ) -> anyhow::Result<Secret> {
        let secret = Secret::new()?;
        let sealed = seal(&secret, tokens)?;
        sessions::start(db, &secret, clearance, &sealed, cookies::SESSION.lifetime).await?;
        Ok(secret)
    }

    /// Whose session this is, if it still holds.
    pub(crate) async fn resume(
        self: &Arc<Self>,
        db: &Db,
        secret: &Secret,
    ) -> Result<Option<Person>, Error> {
        // The forge's answer to another request will do, if it came after this one arrived.
        let arrived = tokio::time::Instant::now();
        loop {
            let Some(session) = sessions::find(db, secret, self.host()).await? else {
                return Ok(None);
            };
            let holds_for = |time: Duration| {
                session.policy == self.policy.fingerprint
                    && session.age < (time + arrived.elapsed()).as_secs_f64()
            };
            let is_usable = match session.failed_lately {
                true => holds_for(self.policy.recheck + GRACE),
                false => holds_for(self.policy.recheck) && !session.has_new_repos,
            };
            if is_usable {
                return Ok(Some(Person::new(session.person, session.repo_ids, session.is_admin)));
            }
            if session.failed_lately {
                let detail = format!(
                    "{} is not answering, so what you may see cannot be confirmed",
                    self.forge().name()
                );
                return Err(Error::new(StatusCode::SERVICE_UNAVAILABLE, detail));
            }
            let Some(sealed) = sessions::claim(db, secret, CLAIM).await? else {
                tokio::time::sleep(POLL).await;
                continue;
            };
            // A task of its own, so that a closed tab cannot lose a refreshed token.
            let check = tokio::spawn(self.clone().recheck(db.clone(), secret.clone(), sealed));
            if let Some(person) = check.await.map_err(anyhow::Error::from)?? {
                return Ok(Some(person));
            }
        }
    }

    /// Stores the outcome, and gives the person if it is good.
    async fn recheck(
        self: Arc<Self>,
        db: Db,
        secret: Secret,
        sealed: Vec<u8>,
    ) -> sqlx::Result<Option<Person>> {
        let verdict = tokio::time::timeout(CHECK_TIMEOUT, self.judge_again(&db, &secret, &sealed));
        match verdict
            .await
            .unwrap_or_else(|_| Err(anyhow!("{} is too slow", self.forge().name()).into()))
        {
            Ok(Verdict::Welcome(clearance)) => {
                sessions::confirm(&db, &secret, &clearance).await?;
                let Clearance { person, repo_ids, is_admin, .. } = clearance;
                return Ok(Some(Person::new(person, repo_ids, is_admin)));
            }
            Ok(Verdict::Stranger { .. } | Verdict::NeedsSso { .. }) | Err(Failure::Rejected(_)) => {
                sessions::end(&db, &secret).await?;
            }
            Err(failure @ Failure::NoAnswer(_)) => {
                tracing::warn!("cannot confirm what a viewer may see: {failure}");
                sessions::note_failure(&db, &secret).await?;
            }
        }
        Ok(None)
    }

    async fn judge_again(
        &self,
        db: &Db,
        secret: &Secret,
        sealed: &[u8],
    ) -> Result<Verdict, Failure> {
        let tokens = secret.open(sealed).and_then(|json| serde_json::from_slice(&json).ok());
        let tokens: Tokens = tokens.ok_or_else(|| anyhow!("a session is damaged"))?;
        match self.judge(db, &tokens).await {
            Err(Failure::Rejected(_)) => {
                let tokens = self.exchange.refresh(&tokens).await?;
                let sealed = seal(secret, &tokens)?;
                sessions::reseal(db, secret, &sealed).await.map_err(anyhow::Error::from)?;
                self.judge(db, &tokens).await
            }
            verdict => verdict,
        }
    }
}

fn seal(secret: &Secret, tokens: &Tokens) -> anyhow::Result<Vec<u8>> {
    secret.seal(serde_json::to_vec(tokens)?)
}
