//! The first run in the browser: connect GitHub and choose repositories, load files, or look at the
//! sample. The page is worked out from what is stored, so it can be left and resumed at any step.

mod connect;
mod files;
mod sample;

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

pub(crate) use self::sample::Sample;
use super::access::{Gate, Routes, Viewer, Who, wants_page};
use super::fields::Fields;
use super::pages::{Layout, render};
use super::request_context::RequestContext;
use super::{App, Error, NO_STORE, settings};
use crate::doctor::{self, Finding, Findings, Level};
use crate::model::{Filter, Range, all_of, metrics, owner_of};
use crate::reports::compare;
use crate::secrets::{API_URL, SIGN_IN_CREDENTIALS, SYNC_CREDENTIALS};
use crate::settings::Source;
use crate::sources::github::{Client, Readable};
use crate::sync::status::{RepoStatus, SyncState, status};
use crate::{store, words};

/// Checking a repository takes several requests, so only the first few are checked.
const MOST_CHECKED: usize = 3;
const MOST_SHOWN: usize = 12;
const PATIENCE: Duration = Duration::from_secs(20);

pub(super) fn routes() -> Routes {
    let upload_limits = (files::LARGEST_UPLOAD, files::UPLOAD_TIMEOUT);
    Routes::new()
        .route(Who::Installers, "/setup", get(page))
        .route(Who::Installers, "/setup/token", post(connect::with_token))
        .route(
            Who::Installers,
            "/setup/app",
            post(connect::leave_for_app).get(connect::come_back_with_app),
        )
        .route(Who::Installers, "/setup/installed", get(async || Redirect::to("/setup")))
        .route(Who::Installers, "/setup/repositories", post(choose_repositories))
        .upload(Who::Installers, files::UPLOAD, post(files::upload), upload_limits)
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
    /// The host, and where the credentials came from.
    connection: Option<(String, &'static str)>,
    /// What the environment has settled, which the page cannot change.
    has_fixed_credentials: bool,
    has_fixed_address: bool,
    has_fixed_sign_in: bool,
    has_unreadable_secrets: bool,
    /// Nothing but this page opens until sign-in is set up.
    is_closed: bool,
    has_sign_in: bool,
    install_url: Option<String>,
    chosen: Vec<String>,
    /// The settings file that lists them, if one does.
    chosen_in: Option<String>,
    picker: Option<Picker>,
    progress: Vec<RepoStatus>,
    figures: Option<String>,
    /// `None` until they are asked for, since they take requests to GitHub.
    findings: Option<Vec<(Step, Finding)>>,
    offers_sample: bool,
}

struct Picker {
    /// Each name or `owner/*`, with what to say of it.
    offers: Vec<(String, &'static str)>,
    trouble: Option<String>,
    version: String,
}

impl SetupPage {
    fn said(&self, step: &Step) -> Option<&Remark> {
        Some(&self.remark).filter(|it| it.step == *step && !it.text.is_empty())
    }

    fn found(&self, step: &Step) -> Vec<&Finding> {
        self.findings.iter().flatten().filter(|it| it.0 == *step).map(|it| &it.1).collect()
    }

    fn is_chosen(&self, name: &str) -> bool {
        let mut ticked =
            self.chosen.iter().map(String::as_str).chain(self.remark.typed.all("repository"));
        ticked.any(|it| it.eq_ignore_ascii_case(name))
    }

    fn is_busy(&self) -> bool {
        !self.chosen.is_empty()
            && (self.progress.is_empty()
                || self.progress.iter().any(|it| it.state != SyncState::Current))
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
        page.findings = Some(visit.check(&page.chosen).await);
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
        let App { db, github, sample, .. } = &self.request.app;
        let (secrets, client, layers) =
            (&github.secrets, github.client().await?, store::settings::layers(db.primary()).await?);
        let chosen = layers.merged().map_err(anyhow::Error::from)?.repositories;
        let chosen_in = layers.file.contains_key("repositories").then(|| layers.source.clone());
        let mut progress = status(db, |_| true).await?.repositories;
        progress.sort_by_key(|repo| {
            (repo.state != SyncState::Failing, repo.state == SyncState::Current)
        });
        progress.truncate(MOST_SHOWN);
        let picker = match client
            .as_ref()
            .filter(|_| chosen_in.is_none() && (wants_picker || chosen.is_empty()))
        {
            Some(client) => Some(
                Picker::read(client, &chosen, settings::version(&layers, "repositories")).await,
            ),
            None => None,
        };
        Ok(SetupPage {
            layout: Layout {
                is_bare: self.request.viewer.has_only_setup,
                ..Layout::of_viewer(&self.request, "Set up")
            },
            remark,
            connection: client.map(|client| (client.endpoint().host.clone(), client.origin())),
            has_fixed_credentials: secrets.environment_has_any(&SYNC_CREDENTIALS),
            has_fixed_address: secrets.environment_has_any(
                &[&[API_URL][..], &SYNC_CREDENTIALS, &SIGN_IN_CREDENTIALS].concat(),
            ),
            has_fixed_sign_in: secrets.environment_has_any(&SIGN_IN_CREDENTIALS),
            has_unreadable_secrets: secrets.unreadable() > 0,
            is_closed: self.gate.is_closed(),
            has_sign_in: self.gate.sign_in().is_some(),
            install_url: secrets.get(connect::INSTALL_URL),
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
        let median = to_merge.value.map(|it| {
            format!(
                " The median time to merge is {}.",
                words::duration(it, view.context.filter.clock)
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

    async fn check(&self, chosen: &[String]) -> Vec<(Step, Finding)> {
        let (app, mut of_github, mut of_server) =
            (&self.request.app, Findings::default(), Findings::default());
        let checks = async {
            let github = doctor::github::check(
                &app.github,
                &chosen[..chosen.len().min(MOST_CHECKED)],
                &mut of_github,
            );
            tokio::join!(
                github,
                doctor::server::check(
                    app.options.public_url.as_ref(),
                    &app.github.secrets,
                    &mut of_server
                )
            )
        };
        if tokio::time::timeout(PATIENCE, Box::pin(checks)).await.is_err() {
            of_github.warn(doctor::github::TOKEN, "GitHub is slow, so not everything was checked");
        }
        let step = |finding: Finding| match &*finding.subject {
            doctor::github::PERMISSIONS => None,
            doctor::github::TOKEN | doctor::github::RATE_LIMIT => Some((Step::Token, finding)),
            _ => Some((Step::Repositories, finding)),
        };
        // On a laptop, having no public address is no news.
        let of_server = of_server.all.into_iter().filter(|_| app.options.public_url.is_some());
        of_github
            .all
            .into_iter()
            .filter_map(step)
            .chain(of_server.map(|it| (Step::App, it)))
            .collect()
    }
}

impl Picker {
    async fn read(client: &Client, chosen: &[String], version: String) -> Self {
        let listed = tokio::time::timeout(PATIENCE, client.readable_repositories()).await;
        let (repos, trouble) = match listed.unwrap_or(Err(crate::sources::github::Error::TimedOut))
        {
            Ok(repos) => (repos, None),
            Err(error) => {
                (Vec::new(), Some(format!("The repositories cannot be listed: {error}.")))
            }
        };
        let owners = BTreeSet::from_iter(repos.iter().map(|repo| all_of(owner_of(&repo.name))));
        let named = |Readable { name, is_private }| (name, if is_private { "private" } else { "" });
        let offers = repos
            .into_iter()
            .map(named)
            .chain(owners.into_iter().map(|name| (name, "all of them, and future ones")));
        let mut offers = Vec::from_iter(offers);
        let unlisted =
            chosen.iter().filter(|name| !offers.iter().any(|it| it.0.eq_ignore_ascii_case(name)));
        let unlisted = Vec::from_iter(unlisted.map(|name| (name.clone(), "")));
        offers.splice(..0, unlisted);
        Self { offers, trouble, version }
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
