//! The first run in the browser: connect a forge and choose repositories, load files, or look at the
//! sample. The page is worked out from what is stored, so it can be left and resumed at any step.

mod connect;
mod files;
mod github_app;
mod picker;
mod sample;

use std::borrow::Borrow;
use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use askama::Template;
use axum::extract::{FromRequestParts, Request, State};
use axum::http::StatusCode;
use axum::http::request::Parts;
use axum::middleware::Next;
use axum::response::{IntoResponse, Redirect, Response};
use axum::routing::{any, get, post};
use serde_json::json;

use self::picker::Picker;
pub(crate) use self::sample::Sample;
use super::access::{Gate, Routes, Viewer, Who, wants_page};
use super::fields::Fields;
use super::pages::{Layout, render};
use super::request_context::RequestContext;
use super::{App, Error, NO_STORE, settings};
use crate::doctor::{self, Finding, Findings, Level};
use crate::model::{Filter, Forge, Range, metrics};
use crate::reports::compare;
use crate::secrets::{Endpoint, Variables};
use crate::settings::Source;
use crate::sources::forge::ByHand;
use crate::sources::forges::connector;
use crate::sync::status::{RepoStatus, SyncState, status};
use crate::sync::{Plan, normalise};
use crate::{store, words};

/// Checking a repository takes several requests, so only the first few are checked.
const MOST_CHECKED: usize = 3;
const MOST_SHOWN: usize = 12;
const PATIENCE: Duration = Duration::from_secs(20);

pub(super) fn routes() -> Routes {
    let upload_limits = (files::LARGEST_UPLOAD, files::UPLOAD_TIMEOUT);
    // A form that was refused leaves its own address in the browser.
    let start = async || Redirect::to("/setup");
    Routes::new()
        .route(Who::Installers, "/setup", get(page))
        .route(Who::Installers, "/setup/token", post(connect::with_token).get(start))
        .route(Who::Installers, "/setup/sign-in", post(connect::with_sign_in).get(start))
        .route(Who::Installers, "/setup/webhook", post(connect::with_webhook).get(start))
        .route(
            Who::Installers,
            "/setup/app",
            post(github_app::leave_for_app).get(github_app::come_back_with_app),
        )
        .route(Who::Installers, "/setup/installed", get(start))
        .route(Who::Installers, "/setup/repositories", post(choose_repositories).get(start))
        .upload(Who::Installers, files::UPLOAD, post(files::upload).get(start), upload_limits)
        .route(Who::Admins, "/setup/sample", post(sample::visit))
        .route(Who::Admins, "/sample", get(async || Redirect::to("/sample/")))
        .route(Who::Admins, "/sample/", get(sample::answer))
        .route(Who::Admins, "/sample/{*path}", any(sample::answer))
}

/// An admin's browser goes from the overview of an empty server to the set-up.
pub(super) async fn lead_to_setup(
    State(app): State<App>,
    incoming: Request,
    next: Next,
) -> Result<Response, Error> {
    let is_admin = incoming.extensions().get::<Viewer>().is_some_and(|viewer| viewer.is_admin);
    if incoming.uri().path() == "/"
        && is_admin
        && wants_page(incoming.headers())
        && !store::repos::any(app.db.primary()).await?
    {
        return Ok((NO_STORE, Redirect::to("/setup")).into_response());
    }
    Ok(next.run(incoming).await)
}

/// The name of an organisation or a group, which people also paste as its address.
fn organisation_in(fields: &Fields) -> &str {
    let typed = fields.get("organisation").trim_start_matches('@');
    let Some((_, address)) = typed.split_once("://") else { return typed };
    let path = address.split_once('/').unwrap_or_default().1;
    let path = path.split(['?', '#']).next().unwrap_or_default();
    match path.split_once('/') {
        Some(("orgs" | "organizations" | "org", rest)) => rest.split('/').next().unwrap_or(rest),
        _ => path.trim_start_matches("groups/").trim_end_matches('/'),
    }
}

#[derive(Template)]
#[template(path = "setup/code.html")]
struct CodePage {
    layout: Layout,
    was_wrong: bool,
    has_sign_in: bool,
}

pub(super) fn code_page(was_wrong: bool, has_sign_in: bool) -> Result<Response, Error> {
    let layout = Layout { is_bare: true, ..Layout::plain("Set up") };
    Ok((StatusCode::FORBIDDEN, NO_STORE, render(&CodePage { layout, was_wrong, has_sign_in })?)
        .into_response())
}

/// A request from someone who may set the server up.
struct Visit {
    request: RequestContext,
    gate: Arc<Gate>,
}

impl FromRequestParts<App> for Visit {
    type Rejection = Error;

    async fn from_request_parts(parts: &mut Parts, app: &App) -> Result<Self, Error> {
        if matches!(*app.sample, Sample::Itself) {
            return Err(Error::new(
                StatusCode::CONFLICT,
                "This server shows the sample. To set up your own data, start it without --demo",
            ));
        }
        Ok(Self {
            gate: Gate::of(&parts.extensions).clone(),
            request: RequestContext::from_request_parts(parts, app).await?,
        })
    }
}

/// The form beside which something is said.
#[derive(Clone, Copy, PartialEq, Default)]
enum Step {
    #[default]
    Token,
    App,
    OtherForge,
    SignIn,
    Webhook,
    Repositories,
    Files,
}

/// What the last action has to say.
#[derive(Default)]
struct Remark {
    step: Step,
    text: String,
    is_failure: bool,
    /// What was typed. It is given back, but for secrets.
    typed: Fields,
}

impl Remark {
    fn failure(step: Step, text: impl ToString, typed: Fields) -> Self {
        Self { step, text: text.to_string(), is_failure: true, typed }
    }
}

#[derive(Template)]
#[template(path = "setup/setup.html")]
struct SetupPage {
    layout: Layout,
    remark: Remark,
    connected: Vec<Connected>,
    /// The forges that take an address and a token here.
    others: Vec<(Forge, &'static ByHand)>,
    /// The address at which people and forges reach this server.
    origin: String,
    may_set_sign_in: bool,
    /// What the environment has settled for GitHub, which the page cannot change.
    has_fixed_credentials: bool,
    has_fixed_address: bool,
    has_fixed_sign_in: bool,
    has_unreadable_secrets: bool,
    /// Nothing but this page opens until sign-in is set up.
    is_closed: bool,
    sign_in: Option<Forge>,
    install_url: Option<String>,
    chosen: Vec<String>,
    /// The settings file that lists them, if one does.
    chosen_in: Option<String>,
    picker: Option<Picker>,
    progress: Vec<RepoStatus>,
    figures: Option<String>,
    /// `None` until they are asked for, since they take requests to the forges.
    findings: Option<Vec<(Step, Finding)>>,
    offers_sample: bool,
}

struct Connected {
    endpoint: Endpoint,
    /// Where the credentials came from.
    origin: &'static str,
    by_hand: Option<&'static ByHand>,
    has_webhook: bool,
}

impl SetupPage {
    fn said(&self, step: &Step) -> Option<&Remark> {
        Some(&self.remark).filter(|remark| remark.step == *step && !remark.text.is_empty())
    }

    /// What was typed into the form of this step, and of no other that has such a field.
    fn typed(&self, step: impl Borrow<Step>, name: &str) -> &str {
        if self.remark.step == *step.borrow() { self.remark.typed.get(name) } else { "" }
    }

    fn found(&self, step: &Step) -> Vec<&Finding> {
        self.findings
            .iter()
            .flatten()
            .filter(|finding| finding.0 == *step)
            .map(|finding| &finding.1)
            .collect()
    }

    fn has_forge_by_hand(&self) -> bool {
        self.connected.iter().any(|one| one.by_hand.is_some())
    }

    fn is_chosen(&self, name: &str) -> bool {
        let mut ticked =
            self.chosen.iter().map(String::as_str).chain(self.remark.typed.all("repository"));
        ticked.any(|ticked| ticked.eq_ignore_ascii_case(name))
    }

    fn is_busy(&self) -> bool {
        !self.chosen.is_empty()
            && (self.progress.is_empty()
                || self.progress.iter().any(|source| source.state != SyncState::Current))
    }
}

async fn page(mut visit: Visit) -> Result<Response, Error> {
    // A code in the address has had its use.
    visit.request.params.many("code")?;
    let [wants_picker, wants_checks] =
        ["choose", "check"].map(|name| visit.request.params.flag(name));
    visit.request.params.finish()?;
    let mut page = visit.page(Remark::default(), wants_picker? == Some(true)).await?;
    if wants_checks? == Some(true) {
        page.findings = Some(visit.check(&page.chosen).await?);
    }
    Ok((NO_STORE, render(&page)?).into_response())
}

impl Visit {
    async fn answer(&self, remark: Remark) -> Result<Response, Error> {
        let status = if remark.is_failure { StatusCode::BAD_REQUEST } else { StatusCode::OK };
        let wants_picker = remark.step == Step::Repositories;
        Ok((status, NO_STORE, render(&self.page(remark, wants_picker).await?)?).into_response())
    }

    async fn page(&self, remark: Remark, wants_picker: bool) -> Result<SetupPage, Error> {
        let App { db, forges, sample, .. } = &self.request.app;
        let (secrets, layers) = (&forges.secrets, store::settings::layers(db.primary()).await?);
        let mut clients = Vec::new();
        for connection in forges.all.iter() {
            // The log and `/status` tell of a mistake in a forge's variables.
            clients.extend(connection.client().await.ok().flatten());
        }
        let by_hand = |forge: Forge| connector(forge).manual().by_hand.as_ref();
        let connected = Vec::from_iter(clients.iter().map(|client| Connected {
            endpoint: client.endpoint().clone(),
            origin: client.origin(),
            by_hand: by_hand(client.endpoint().forge),
            has_webhook: forges.get(client.endpoint().forge).webhook_secret().is_some(),
        }));
        let is_open = |forge: &&Forge| !secrets.environment_has_any(Variables::of(**forge).sync);
        let others =
            Forge::ALL.iter().filter(is_open).filter_map(|forge| Some((*forge, by_hand(*forge)?)));
        let others = Vec::from_iter(others);
        let chosen = layers.merged().map_err(anyhow::Error::from)?.repositories;
        let chosen_in = layers.file.contains_key("repositories").then(|| layers.source.clone());
        let mut progress = status(db, forges, |_| true).await?.repositories;
        progress.sort_by_key(|repo| {
            (repo.state != SyncState::Failing, repo.state == SyncState::Current)
        });
        progress.truncate(MOST_SHOWN);
        let picker = match !clients.is_empty()
            && chosen_in.is_none()
            && (wants_picker || chosen.is_empty())
        {
            true => Some(
                Picker::read(&clients, &chosen, settings::version(&layers, "repositories")).await,
            ),
            false => None,
        };
        Ok(SetupPage {
            layout: Layout {
                is_bare: self.request.viewer.has_only_setup,
                ..Layout::of_viewer(&self.request, "Set up")
            },
            remark,
            connected,
            others,
            origin: self.request.origin.clone(),
            may_set_sign_in: self.may_set_sign_in(),
            has_fixed_credentials: secrets.environment_has_any(Variables::of(Forge::GitHub).sync),
            has_fixed_address: secrets.has_fixed_address(Forge::GitHub),
            has_fixed_sign_in: secrets.given_sign_ins() > 0,
            has_unreadable_secrets: secrets.unreadable() > 0,
            is_closed: self.gate.is_closed(),
            sign_in: self.gate.sign_in().map(|sign_in| sign_in.forge()),
            install_url: secrets.get(github_app::INSTALL_URL),
            chosen,
            chosen_in,
            picker,
            progress,
            figures: self.first_figures().await?,
            findings: None,
            offers_sample: matches!(**sample, Sample::Beside { .. })
                && !self.request.viewer.has_only_setup,
        })
    }

    /// `None` until a pull request is stored.
    async fn first_figures(&self) -> Result<Option<String>, Error> {
        let view = self
            .request
            .open_with(&Filter { range: Some(Range::All), ..Filter::default() })
            .await?;
        let read = |name| {
            Ok::<_, Error>(compare::overall(
                &view,
                metrics::named(name).map_err(anyhow::Error::msg)?,
            )?)
        };
        let (opened, to_merge) = (read("opened")?.count, read("time_to_merge")?);
        let median = to_merge.value.map(|median| {
            format!(
                " The median time to merge is {}.",
                words::duration(median, view.context.filter.clock)
            )
        });
        Ok((opened > 0).then(|| {
            format!(
                "So far, the dashboard has {}.{}",
                words::plural(opened, "pull request"),
                median.unwrap_or_default()
            )
        }))
    }

    async fn check(&self, chosen: &[String]) -> Result<Vec<(Step, Finding)>, Error> {
        let (app, mut of_forges, mut of_server) =
            (&self.request.app, Findings::default(), Findings::default());
        let mut plan = Plan::of(Some(&app.db), &app.forges, &normalise(chosen)?).await?;
        plan.by_host.values_mut().for_each(|paths| paths.truncate(MOST_CHECKED));
        let checks = async {
            tokio::join!(
                doctor::forges::check(&app.forges, &plan, &mut of_forges),
                doctor::server::check(app.options.public_url.as_ref(), &app.forges, &mut of_server)
            )
        };
        if tokio::time::timeout(PATIENCE, Box::pin(checks)).await.is_err() {
            of_forges.warn(doctor::forges::TOKEN, "A forge is slow, so not everything was checked");
        }
        let step = |finding: Finding| match &*finding.subject {
            doctor::forges::PERMISSIONS => None,
            doctor::forges::TOKEN | doctor::forges::RATE_LIMIT => Some((Step::Token, finding)),
            _ => Some((Step::Repositories, finding)),
        };
        // On a laptop, having no public address is no news.
        let of_server = of_server.all.into_iter().filter(|_| app.options.public_url.is_some());
        Ok(of_forges
            .all
            .into_iter()
            .filter_map(step)
            .chain(of_server.map(|finding| (Step::App, finding)))
            .collect())
    }
}

async fn choose_repositories(visit: Visit, fields: Fields) -> Result<Response, Error> {
    let typed = fields.get("more").split([',', ' ', '\n']).filter(|name| !name.is_empty());
    let names =
        fields.all("repository").chain(typed).map(|name| Ok(name.parse::<Source>()?.to_string()));
    let trouble = match names.collect::<anyhow::Result<BTreeSet<_>>>() {
        Err(mistake) => mistake.to_string(),
        Ok(names) if names.is_empty() => "Choose at least one repository".to_owned(),
        Ok(names) => {
            let edit = settings::Edit::new("repositories", Some(fields.get("version")));
            match edit.save(&visit.request, |_| Ok(Some(json!(names)))).await? {
                Ok(_) => return Ok(Redirect::to("/setup#progress").into_response()),
                Err(refusal) => refusal.text,
            }
        }
    };
    visit.answer(Remark::failure(Step::Repositories, trouble, fields)).await
}

#[test]
fn an_organisation_may_be_pasted_as_its_address() {
    for (typed, name) in [
        ("@acme", "acme"),
        ("https://github.com/acme/", "acme"),
        ("https://github.com/orgs/acme/people?page=2", "acme"),
        ("https://lab.test/groups/acme/web", "acme/web"),
    ] {
        assert_eq!(organisation_in(&Fields::of(vec![("organisation".into(), typed.into())])), name);
    }
}
