//! Connecting a forge by a token, and giving it sign-in and webhooks by hand.

use anyhow::{Context, Result, ensure};
use axum::response::{IntoResponse, Response};

use super::github_app::INSTALL_URL;
use super::{Remark, Step, Visit};
use crate::base::errors::one_line;
use crate::base::http::is_loopback_host;
use crate::doctor::{self, Findings};
use crate::model::{Forge, all_of};
use crate::secrets::{Endpoint, SecretChange, Variables};
use crate::settings::Source;
use crate::sources::forges::{Forges, check_organisation};
use crate::web::Error;
use crate::web::access::NEEDS_HTTPS;
use crate::web::confirmation::Done;
use crate::web::fields::Fields;

impl Visit {
    /// The address that was typed, unless the environment has settled it.
    pub(super) fn endpoint(&self, forge: Forge, typed: &str) -> Result<Endpoint> {
        let (forges, name) = (&self.request.app.forges, forge.name());
        let present = forges.get(forge).endpoint()?;
        if typed.is_empty() {
            return present.with_context(|| format!("Enter the address of your {name}"));
        }
        let address =
            if typed.contains("://") { typed.to_owned() } else { format!("https://{typed}") };
        let endpoint = Endpoint::parse(forge, &address).ok();
        let endpoint = endpoint
            .with_context(|| format!("The address must look like https://{forge}.example.com"))?;
        if Some(&endpoint) == present.as_ref() {
            return Ok(endpoint);
        }
        let present = present.map(|present| present.host);
        ensure!(
            !forges.secrets.has_fixed_address(forge),
            present.map_or_else(
                || format!(
                    "The environment has credentials for {name}, so it must have {} too",
                    Variables::of(forge).url
                ),
                |host| format!("The environment has chosen {host} as this server's {name}"),
            )
        );
        if let Some(sign_in) = self.gate.sign_in().filter(|sign_in| sign_in.forge() == forge) {
            anyhow::bail!(
                "People sign in through {}, so the server cannot move to another {name}",
                sign_in.host()
            );
        }
        let other = forges
            .at_host(&endpoint.host)
            .filter(|other| *other != forge && forges.get(*other).is_set_up());
        ensure!(
            other.is_none_or(|other| forges.get(other).host().as_ref() != Some(&endpoint.host)),
            "{} is connected as another kind of forge",
            endpoint.host
        );
        Ok(endpoint)
    }

    /// Replaces the stored credentials for sync. At another address, the others go too.
    pub(super) fn replacing(
        &self,
        endpoint: &Endpoint,
        new: Vec<(&str, Option<String>)>,
    ) -> Vec<SecretChange> {
        let (names, connection) =
            (Variables::of(endpoint.forge), self.request.app.forges.get(endpoint.forge));
        let has_moved = connection.endpoint().ok().flatten().as_ref() != Some(endpoint);
        let others = names.sign_in.into_iter().chain([
            names.webhook_secret,
            names.organisation,
            names.admin,
        ]);
        let of_app = Some(INSTALL_URL).filter(|name| name.starts_with(names.prefix));
        let removed = names.sync.iter().copied().chain(of_app).chain(others.filter(|_| has_moved));
        let all =
            removed.map(|name| (name, None)).chain([(names.url, Some(endpoint.rest.clone()))]);
        all.chain(new).map(|(name, value)| (name.to_owned(), value)).collect()
    }

    /// Removes the stored sign-in of every other forge.
    pub(super) fn other_sign_ins(
        forge: Forge,
    ) -> impl Iterator<Item = (&'static str, Option<String>)> {
        let others = Forge::ALL.iter().filter(move |other| **other != forge);
        others.flat_map(|other| Variables::of(*other).sign_in).map(|name| (name, None))
    }

    pub(super) fn check_https(&self) -> Result<()> {
        let origin = &self.request.origin;
        ensure!(
            self.is_local() || origin.starts_with("https:"),
            "This server is reached as {origin}, but {NEEDS_HTTPS}"
        );
        Ok(())
    }

    pub(super) fn is_local(&self) -> bool {
        self.request.origin.split("://").nth(1).is_some_and(is_loopback_host)
    }

    /// A mistake in a sign-in that replaced a working one would lock everyone out. Whoever came with
    /// the code cannot sign in, and is here to mend that.
    pub(super) fn may_set_sign_in(&self) -> bool {
        self.request.app.forges.secrets.given_sign_ins() == 0
            && (self.gate.sign_in().is_none() || self.request.viewer.has_only_setup)
    }

    async fn conclude(
        &self,
        step: Step,
        fields: Fields,
        outcome: Result<()>,
    ) -> Result<Response, Error> {
        match outcome {
            Ok(()) => Ok(Done::Saved.then("/setup").into_response()),
            Err(error) => self.answer(Remark::failure(step, one_line(&error), fields)).await,
        }
    }
}

fn forge_in(fields: &Fields) -> Result<Forge> {
    match fields.get("forge") {
        "" => Ok(Forge::default()),
        name => name.parse().map_err(|cause| anyhow::anyhow!("The forge is unknown: {cause}")),
    }
}

fn secret_in(fields: &Fields, name: &str) -> Result<Option<String>> {
    let secret = fields.get(name);
    ensure!(
        secret.bytes().all(|byte| byte.is_ascii_graphic()),
        "That is not a {name}: it has spaces or other characters that no {name} has"
    );
    Ok(Some(secret.to_owned()).filter(|secret| !secret.is_empty()))
}

/// Without a token, one that the forge's own tool has for that address is used. Nothing is stored
/// unless the forge accepts it.
pub(super) async fn with_token(visit: Visit, fields: Fields) -> Result<Response, Error> {
    let (db, secrets) = (&visit.request.app.db, &visit.request.app.forges.secrets);
    let tried = async {
        let (forge, token) = (forge_in(&fields)?, secret_in(&fields, "token")?);
        let names = Variables::of(forge);
        ensure!(
            !secrets.environment_has_any(names.sync),
            "The environment has credentials, and they come first"
        );
        let changes = visit.replacing(
            &visit.endpoint(forge, fields.get("address"))?,
            vec![(names.token(), token)],
        );
        let (trial, mut findings) = (Forges::new(secrets.trying(&changes)), Findings::default());
        ensure!(trial.get(forge).client().await?.is_some(), "Paste a token");
        doctor::forges::check_one(trial.get(forge), &[], &mut findings).await;
        if let Some(failure) = findings.failures().next() {
            anyhow::bail!(
                "{}",
                failure.text.replace(" at /setup", "").replace(names.url, "the address")
            );
        }
        secrets.store_now(db, &changes).await
    };
    let outcome = Box::pin(tried).await;
    let step = if fields.get("forge").is_empty() { Step::Token } else { Step::OtherForge };
    visit.conclude(step, fields, outcome).await
}

/// Stores the application that an admin has made on a forge for sign-in.
pub(super) async fn with_sign_in(visit: Visit, fields: Fields) -> Result<Response, Error> {
    let (db, forges) = (&visit.request.app.db, &visit.request.app.forges);
    let tried = async {
        let (forge, org) = (forge_in(&fields)?, super::organisation_in(&fields));
        ensure!(
            visit.may_set_sign_in(),
            "People already sign in. To change how, use variables, or start the server with --setup"
        );
        visit.check_https()?;
        visit.endpoint(forge, "")?;
        let credentials = secret_in(&fields, "id")?.zip(secret_in(&fields, "secret")?);
        let (id, secret) = credentials.context("Paste the application's id and its secret")?;
        ensure!(
            !org.contains(':') && all_of(org).parse::<Source>().is_ok(),
            "Name those whose members may sign in"
        );
        check_organisation(forge, org)?;
        let Variables { sign_in: [id_name, secret_name], organisation, .. } = *Variables::of(forge);
        let new = [
            (id_name, Some(id)),
            (secret_name, Some(secret)),
            (organisation, Some(org.to_owned())),
        ];
        let changes =
            Visit::other_sign_ins(forge).chain(new).map(|(name, value)| (name.to_owned(), value));
        forges.secrets.store_now(db, &Vec::from_iter(changes)).await
    };
    let outcome = Box::pin(tried).await;
    visit.conclude(Step::SignIn, fields, outcome).await
}

pub(super) async fn with_webhook(visit: Visit, fields: Fields) -> Result<Response, Error> {
    let (db, secrets) = (&visit.request.app.db, &visit.request.app.forges.secrets);
    let tried = async {
        let name = Variables::of(forge_in(&fields)?).webhook_secret;
        ensure!(
            secrets.in_environment(name).is_none(),
            "The environment has {name}, and that comes first"
        );
        let secret = secret_in(&fields, "secret")?
            .filter(|secret| secret.len() >= doctor::server::SHORTEST_SECRET);
        let secret = secret.context(
            "Choose a secret of 16 characters or more, such as `openssl rand -hex 32` makes",
        )?;
        secrets.store_now(db, &[(name.to_owned(), Some(secret))]).await
    };
    let outcome = Box::pin(tried).await;
    visit.conclude(Step::Webhook, fields, outcome).await
}
