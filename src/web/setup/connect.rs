//! Connecting GitHub: by a token, or by an App that is made from a manifest.

use askama::Template;
use axum::http::HeaderMap;
use axum::response::{IntoResponse, Redirect, Response};
use serde_json::{Value, json};
use subtle::ConstantTimeEq;

use super::{Remark, Step, Visit};
use crate::base::errors::one_line;
use crate::base::http::is_loopback_host;
use crate::doctor::{self, Findings};
use crate::model::{Params, Query};
use crate::secrets::{API_URL, Endpoint, SIGN_IN_CREDENTIALS, SYNC_CREDENTIALS, SecretChange};
use crate::settings::Source;
use crate::sources::github::{Connection, Credentials, NewApp};
use crate::store::access::Secret;
use crate::web::access::{NEEDS_HTTPS, STORED_ADMIN, STORED_ORG, cookies, policy_posting_to};
use crate::web::fields::Fields;
use crate::web::pages::{Layout, render};
use crate::web::{Error, NO_STORE};

/// Where the App that the set-up made is installed.
pub(super) const INSTALL_URL: &str = "GITHUB_APP_INSTALL_URL";
const WEBHOOK_SECRET: &str = "GITHUB_WEBHOOK_SECRET";
const PERMISSIONS: [&str; 7] =
    ["metadata", "pull_requests", "issues", "contents", "checks", "statuses", "members"];
const EVENTS: [&str; 10] = [
    "pull_request",
    "pull_request_review",
    "pull_request_review_comment",
    "pull_request_review_thread",
    "issue_comment",
    "issues",
    "milestone",
    "repository",
    "check_run",
    "status",
];

impl Visit {
    /// The GitHub that was typed, unless the environment has settled it.
    fn endpoint(&self, typed: &str) -> anyhow::Result<Endpoint> {
        let github = &self.request.app.github;
        let present = github.endpoint()?;
        if typed.is_empty() {
            return Ok(present);
        }
        let address =
            if typed.contains("://") { typed.to_owned() } else { format!("https://{typed}") };
        let endpoint = Endpoint::parse(&address).map_err(|_| {
            anyhow::anyhow!("The address must look like https://github.example.com")
        })?;
        let is_fixed = github.secrets.environment_has_any(
            &[&[API_URL][..], &SYNC_CREDENTIALS, &SIGN_IN_CREDENTIALS].concat(),
        );
        anyhow::ensure!(
            endpoint == present || !is_fixed,
            "The environment has chosen {} as this server's GitHub",
            present.host
        );
        anyhow::ensure!(
            endpoint == present || self.gate.sign_in().is_none(),
            "People sign in through {}, so the server cannot move to another GitHub",
            present.host
        );
        Ok(endpoint)
    }

    /// Replaces the stored credentials for sync. On another GitHub, the others go too.
    fn replacing(
        &self,
        endpoint: &Endpoint,
        new: Vec<(&str, Option<String>)>,
    ) -> Vec<SecretChange> {
        let has_moved = self.request.app.github.endpoint().ok().as_ref() != Some(endpoint);
        let others = SIGN_IN_CREDENTIALS
            .into_iter()
            .chain([WEBHOOK_SECRET, STORED_ORG, STORED_ADMIN])
            .filter(|_| has_moved);
        let removed = SYNC_CREDENTIALS
            .into_iter()
            .chain([INSTALL_URL])
            .chain(others)
            .map(|name| (name, None));
        let all = removed.chain([(API_URL, Some(endpoint.rest.clone()))]).chain(new);
        all.map(|(name, value)| (name.to_owned(), value)).collect()
    }
}

/// Without a token, the one that `gh` has for that address is used. Nothing is stored unless
/// GitHub accepts it.
pub(super) async fn with_token(visit: Visit, fields: Fields) -> Result<Response, Error> {
    let app = &visit.request.app;
    let tried = async {
        anyhow::ensure!(
            !app.github.secrets.environment_has_any(&SYNC_CREDENTIALS),
            "The environment has credentials, and they come first"
        );
        let token = Some(fields.get("token").to_owned()).filter(|token| !token.is_empty());
        anyhow::ensure!(
            token.iter().all(|it| it.bytes().all(|byte| byte.is_ascii_graphic())),
            "That is not a token: it has spaces or other characters that no token has"
        );
        let changes =
            visit.replacing(&visit.endpoint(fields.get("address"))?, vec![("GITHUB_TOKEN", token)]);
        let (trial, mut findings) =
            (Connection::new(app.github.secrets.trying(&changes)), Findings::default());
        anyhow::ensure!(trial.client().await?.is_some(), "Paste a token");
        doctor::github::check(&trial, &[], &mut findings).await;
        findings.failures().next().map_or(Ok(()), |failure| {
            Err(anyhow::anyhow!("{}", failure.text.replace(" at /setup", "")))
        })?;
        app.github.secrets.store_now(&app.db, &changes).await
    };
    match Box::pin(tried).await {
        Ok(()) => Ok(Redirect::to("/setup").into_response()),
        Err(error) => visit.answer(Remark::failure(Step::Token, one_line(&error), fields)).await,
    }
}

#[derive(Template)]
#[template(path = "setup/app.html")]
struct AppPage {
    layout: Layout,
    action: String,
    manifest: Value,
    /// What the new App would take over. The page then waits for a click.
    replaces_app: bool,
    keeps_sign_in: bool,
    replaces_sign_in: bool,
}

/// GitHub takes the manifest only as a form that the browser posts.
pub(super) async fn leave_for_app(visit: Visit, fields: Fields) -> Result<Response, Error> {
    let (origin, org) = (&visit.request.origin, fields.get("organisation").trim_start_matches('@'));
    let is_local = origin.split("://").nth(1).is_some_and(is_loopback_host);
    let prepared = visit.endpoint(fields.get("address")).and_then(|endpoint| {
        anyhow::ensure!(
            is_local || origin.starts_with("https:"),
            "This server is reached as {origin}, but {NEEDS_HTTPS}"
        );
        anyhow::ensure!(
            org.is_empty() || format!("{org}/*").parse::<Source>().is_ok(),
            "{org:?} is not an organisation's login"
        );
        // A key that cannot be made must stop the set-up before GitHub has made the App.
        visit.request.app.github.secrets.key_or_new()?;
        Ok((endpoint.web()?, endpoint))
    });
    let (web, endpoint) = match prepared {
        Ok(prepared) => prepared,
        Err(error) => {
            return visit.answer(Remark::failure(Step::App, one_line(&error), fields)).await;
        }
    };
    let state = Secret::new()?;
    let mut manifest = json!({
        "name": format!("Turnaround {}", &state.id()[..6]),
        "url": origin,
        "redirect_url": format!("{origin}/setup/app"),
        "callback_urls": [format!("{origin}/sign-in/callback")],
        "setup_url": format!("{origin}/setup/installed"),
        // A private App can be installed only on its owner.
        "public": !fields.get("several").is_empty(),
        "default_permissions": Value::from_iter(PERMISSIONS.map(|name| (name, "read"))),
    });
    // GitHub cannot reach a laptop.
    let has_webhook = !is_local && fields.get("no_webhook").is_empty();
    if has_webhook {
        manifest["hook_attributes"] = json!({"url": format!("{origin}/webhooks/github")});
        manifest["default_events"] = json!(EVENTS);
    }
    let owner = if org.is_empty() { String::new() } else { format!("organizations/{org}/") };
    let action = format!("{web}{owner}settings/apps/new?state={}", state.reveal());
    let secrets = &visit.request.app.github.secrets;
    let has_stored_sign_in =
        visit.gate.sign_in().is_some() && !secrets.environment_has_any(&SIGN_IN_CREDENTIALS);
    // Whoever came with the code cannot sign in, and is here to mend that.
    let keeps_sign_in = has_stored_sign_in
        && !visit.request.viewer.has_only_setup
        && fields.get("move_sign_in").is_empty();
    let replaces_sign_in = has_stored_sign_in && !keeps_sign_in;
    let replaces_app = secrets.get(INSTALL_URL).is_some();
    let attempt = Query::default()
        .and("state", state.reveal())
        .and("address", &endpoint.rest)
        .and("webhook", has_webhook)
        .and("keep_sign_in", keeps_sign_in)
        .to_string();
    let headers = [
        cookies::NEW_APP.set(&visit.gate, &attempt[1..]),
        policy_posting_to(&web.origin().ascii_serialization()),
    ];
    let layout = Layout { is_bare: true, ..Layout::plain("Create the App") };
    Ok((
        NO_STORE,
        headers,
        render(&AppPage {
            layout,
            action,
            manifest,
            replaces_app,
            keeps_sign_in,
            replaces_sign_in,
        })?,
    )
        .into_response())
}

pub(super) async fn come_back_with_app(
    mut visit: Visit,
    headers: HeaderMap,
) -> Result<Response, Error> {
    let mut attempt =
        Params::parse(&cookies::NEW_APP.read(&visit.gate, &headers).unwrap_or_default())?;
    let (ours, address) = (attempt.one::<String>("state")?, attempt.one::<String>("address")?);
    let has_webhook = attempt.flag("webhook")? != Some(false);
    let keeps_sign_in = attempt.flag("keep_sign_in")? == Some(true);
    let (theirs, code) =
        (visit.request.params.one::<String>("state")?, visit.request.params.one::<String>("code")?);
    visit.request.params = Params::default();
    let app = &visit.request.app;
    let stored = async {
        let is_ours = ours
            .zip(theirs)
            .is_some_and(|(ours, theirs)| ours.as_bytes().ct_eq(theirs.as_bytes()).into());
        anyhow::ensure!(
            is_ours,
            "That App was asked for in another browser, or over an hour ago. Delete it on GitHub, and create another"
        );
        let code = code.ok_or_else(|| anyhow::anyhow!("GitHub did not create the App"))?;
        let endpoint = visit.endpoint(&address.unwrap_or_default())?;
        let NewApp { id, html_url, pem, client_id, client_secret, webhook_secret, owner } =
            NewApp::redeem(&endpoint, &code).await?;
        let install = endpoint
            .web()?
            .join(&format!("{}/installations/new", url::Url::parse(&html_url)?.path()))?
            .to_string();
        let is_organisation = owner.kind == "Organization";
        let mut new = vec![
            ("GITHUB_APP_ID", Some(id.to_string())),
            ("GITHUB_APP_PRIVATE_KEY", Some(pem)),
            (INSTALL_URL, Some(install.clone())),
        ];
        // Without a webhook of its own, it leaves the secret to one that was added before.
        new.extend(has_webhook.then_some((WEBHOOK_SECRET, webhook_secret)));
        if !keeps_sign_in {
            new.extend([
                ("GITHUB_CLIENT_ID", Some(client_id)),
                ("GITHUB_CLIENT_SECRET", Some(client_secret)),
                (STORED_ORG, is_organisation.then_some(owner.login)),
                (STORED_ADMIN, (!is_organisation).then(|| format!("id:{}", owner.id))),
            ]);
        }
        let changes = visit.replacing(&endpoint, new);
        Credentials::from_secrets(&app.github.secrets.trying(&changes))?;
        app.github.secrets.store_now(&app.db, &changes).await.map(|()| install)
    };
    match Box::pin(stored).await {
        Ok(install) => {
            Ok((NO_STORE, [cookies::NEW_APP.clear(&visit.gate)], Redirect::to(&install))
                .into_response())
        }
        Err(error) => {
            visit.answer(Remark::failure(Step::App, one_line(&error), Fields::default())).await
        }
    }
}
