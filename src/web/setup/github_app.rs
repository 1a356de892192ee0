//! Connecting GitHub by an App that is made from a manifest.

use askama::Template;
use axum::http::HeaderMap;
use axum::response::{IntoResponse, Redirect, Response};
use serde_json::{Value, json};
use subtle::ConstantTimeEq;

use super::{Remark, Step, Visit};
use crate::base::errors::one_line;
use crate::model::{Forge, Params, Query, all_of};
use crate::secrets::Variables;
use crate::settings::Source;
use crate::sources::forges::connector;
use crate::sources::github::NewApp;
use crate::store::access::Secret;
use crate::web::access::{cookies, policy_posting_to};
use crate::web::fields::Fields;
use crate::web::pages::{Layout, render};
use crate::web::{Error, NO_STORE};

/// Where the App that the set-up made is installed.
pub(super) const INSTALL_URL: &str = "GITHUB_APP_INSTALL_URL";
const PERMISSIONS: [&str; 8] = [
    "metadata",
    "pull_requests",
    "issues",
    "contents",
    "checks",
    "statuses",
    "members",
    "deployments",
];
const EVENTS: [&str; 14] = [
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
    "release",
    "create",
    "delete",
    "deployment_status",
];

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
    let (origin, org) = (&visit.request.origin, super::organisation_in(&fields));
    let prepared = visit.endpoint(Forge::GitHub, fields.get("address")).and_then(|endpoint| {
        visit.check_https()?;
        anyhow::ensure!(
            org.is_empty() || (!org.contains('/') && all_of(org).parse::<Source>().is_ok()),
            "{org:?} is not an organisation's login"
        );
        // A key that cannot be made must stop the set-up before GitHub has made the App.
        visit.request.app.forges.secrets.key_or_new()?;
        Ok((endpoint.web.clone(), endpoint))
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
    let has_webhook = !visit.is_local() && fields.get("no_webhook").is_empty();
    if has_webhook {
        manifest["hook_attributes"] = json!({"url": format!("{origin}/webhooks/github")});
        manifest["default_events"] = json!(EVENTS);
    }
    let owner = if org.is_empty() { String::new() } else { format!("organizations/{org}/") };
    let action = format!("{web}{owner}settings/apps/new?state={}", state.reveal());
    let secrets = &visit.request.app.forges.secrets;
    let has_stored_sign_in = visit.gate.sign_in().is_some() && secrets.given_sign_ins() == 0;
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
        let endpoint = visit.endpoint(Forge::GitHub, &address.unwrap_or_default())?;
        let NewApp { id, html_url, pem, client_id, client_secret, webhook_secret, owner } =
            NewApp::redeem(&endpoint, &code).await?;
        let install = endpoint
            .web
            .join(&format!("{}/installations/new", url::Url::parse(&html_url)?.path()))?
            .to_string();
        let is_organisation = owner.kind == "Organization";
        let names = Variables::of(Forge::GitHub);
        let mut new = vec![
            ("GITHUB_APP_ID", Some(id.to_string())),
            ("GITHUB_APP_PRIVATE_KEY", Some(pem)),
            (INSTALL_URL, Some(install.clone())),
        ];
        // Without a webhook of its own, it leaves the secret to one that was added before.
        new.extend(has_webhook.then_some((names.webhook_secret, webhook_secret)));
        if !keeps_sign_in {
            new.extend(Visit::other_sign_ins(Forge::GitHub));
            new.extend([
                (names.sign_in[0], Some(client_id)),
                (names.sign_in[1], Some(client_secret)),
                (names.organisation, is_organisation.then_some(owner.login)),
                (names.admin, (!is_organisation).then(|| format!("id:{}", owner.id))),
            ]);
        }
        let changes = visit.replacing(&endpoint, new);
        connector(Forge::GitHub).check_credentials(&app.forges.secrets.trying(&changes))?;
        app.forges.secrets.store_now(&app.db, &changes).await.map(|()| install)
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
