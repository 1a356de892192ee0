//! What a handler starts from: who asks, and with which parameters.

use axum::extract::rejection::PathRejection;
use axum::extract::{FromRequestParts, Path};
use axum::http::request::Parts;
use axum::http::{HeaderMap, StatusCode, header};

use super::access::Viewer;
use super::confirmation::Confirmation;
use super::deep_paths::WrittenPath;
use super::{App, Error};
use crate::model::dimensions::{MILESTONE, REPO};
use crate::model::{Filter, Params, Query, Since};
use crate::reports::{View, standup};

/// A path's one parameter. Taken as a result, so that a malformed one gets our own 404.
pub(super) type Segment = Result<Path<String>, PathRejection>;
/// Owner, name and number.
pub(super) type ItemPath = Result<Path<(String, String, i32)>, PathRejection>;

pub(super) struct RequestContext {
    pub app: App,
    pub viewer: Viewer,
    pub path: String,
    /// Scheme and host, for links that leave the page.
    pub origin: String,
    pub filter: Filter,
    /// Those that are not the filter's. A handler takes its own before it opens the view.
    pub params: Params,
    /// The same as they arrived, less the place in a list, to keep when the filter changes.
    pub own: Query,
    /// Whether pull requests should have the values of their dimensions, as in the API.
    pub wants_dimensions: bool,
    /// What the form that led here did.
    pub confirmation: Option<Confirmation>,
}

impl RequestContext {
    pub(super) fn new(
        app: &App,
        viewer: Viewer,
        path: &str,
        origin: String,
        query: &str,
    ) -> Result<Self, Error> {
        let mut params = Params::parse(query)?;
        let filter = Filter::take(&mut params)?;
        let own = params.to_query().without(&["cursor", "page"]);
        Ok(Self {
            app: app.clone(),
            viewer,
            path: path.to_owned(),
            origin,
            filter,
            params,
            own,
            wants_dimensions: false,
            confirmation: None,
        })
    }

    /// Refuses any parameter that the handler did not take.
    pub(super) async fn open(&self) -> Result<View, Error> {
        self.open_with(&self.filter).await
    }

    pub(super) async fn open_with(&self, filter: &Filter) -> Result<View, Error> {
        self.params.finish()?;
        Ok(self.prepared(
            View::open_as(
                &self.app.snapshots,
                &self.viewer.visibility,
                filter,
                self.viewer.login.as_deref(),
            )
            .await?,
        ))
    }

    /// For figures on how things stand at the window's end.
    pub(super) async fn open_to_its_end(&self, filter: &Filter) -> Result<View, Error> {
        let mut view = self.open_with(filter).await?;
        view.look_back(&self.app.snapshots, view.window().end).await?;
        Ok(view)
    }

    /// A view of the repository in the path, whichever ones the filter names.
    pub(super) async fn open_item(&self, path: ItemPath) -> Result<(View, String, i32), Error> {
        let Path((owner, name, number)) = path?;
        let repo = format!("{owner}/{name}");
        Ok((self.open_repo(&repo).await?, repo, number))
    }

    pub(super) async fn open_repo(&self, repo: &str) -> Result<View, Error> {
        let mut filter = self.filter.clone();
        (filter.repo, filter.milestone) = (vec![repo.to_owned()], Vec::new());
        filter.not.retain(|name, _| ![REPO.name, MILESTONE.name].contains(name));
        self.open_with(&filter).await
    }
    /// The standup has a window of its own.
    pub(super) async fn open_standup(&self, since: Option<Since>) -> Result<View, Error> {
        self.params.finish()?;
        let mut view = self
            .open_with(&standup::filter(&self.app.snapshots, &self.filter, since).await?)
            .await?;
        view.look_back(&self.app.snapshots, view.window().start).await?;
        Ok(view)
    }

    fn prepared(&self, view: View) -> View {
        if self.wants_dimensions { view.with_dimensions() } else { view }
    }

    /// Counted from 1.
    pub(super) fn page(&mut self) -> Result<usize, Error> {
        Ok(self.params.number("page", 1, 100_000)?.unwrap_or(1) as usize)
    }
}

impl FromRequestParts<App> for RequestContext {
    type Rejection = Error;

    async fn from_request_parts(parts: &mut Parts, app: &App) -> Result<Self, Error> {
        let viewer = parts.extensions.get::<Viewer>().cloned();
        let viewer =
            viewer.ok_or_else(|| Error::new(StatusCode::UNAUTHORIZED, "Sign in to see this"))?;
        let query = parts.uri.query().unwrap_or_default();
        let path = parts.extensions.get().map_or(parts.uri.path(), |WrittenPath(path)| path);
        let request = Self::new(app, viewer, path, origin(app, &parts.headers), query)?;
        Ok(Self { confirmation: Confirmation::sent_with(&parts.headers), ..request })
    }
}

pub(super) fn origin(app: &App, headers: &HeaderMap) -> String {
    if let Some(url) = &app.options.public_url {
        return format!("{}{}", url.as_str().trim_end_matches('/'), app.root);
    }
    let is_host =
        |host: &&str| host.chars().all(|c| c.is_ascii_alphanumeric() || "-.:[]_".contains(c));
    let host = headers.get(header::HOST).and_then(|host| host.to_str().ok()).filter(is_host);
    format!("http://{}{}", host.unwrap_or("localhost"), app.root)
}
