//! `/status` and `/api/v1/status`. They change without the data changing, so are never cached.

use askama::Template;
use axum::Json;
use axum::extract::RawQuery;
use axum::response::IntoResponse;

use crate::model::{Clock, Params, RepoId, Time, Visibility};
use crate::reports::{Resolved, repos_behind};
use crate::sync::status::{BudgetStatus, RepoStatus, SyncState, SyncStatus, WebhookStatus, status};
use crate::web::pages::{Layout, render};
use crate::web::request_context::RequestContext;
use crate::web::{Error, NO_STORE};
use crate::words;

async fn visible(request: &RequestContext) -> Result<SyncStatus, Error> {
    let visibility = &request.viewer.visibility;
    // A name that no forge has confirmed may be that of a private repository.
    let may_see = |repo: Option<RepoId>| match repo {
        Some(repo) => visibility.allows(repo),
        None => request.viewer.is_admin || *visibility == Visibility::All,
    };
    Ok(status(&request.app.db, &request.app.forges, may_see).await?)
}

pub(super) async fn api(
    request: RequestContext,
    RawQuery(query): RawQuery,
) -> Result<impl IntoResponse, Error> {
    // Not even the filter applies.
    Params::parse(&query.unwrap_or_default())?.finish()?;
    Ok((NO_STORE, Json(visible(&request).await?)))
}

pub(super) async fn page(request: RequestContext) -> Result<impl IntoResponse, Error> {
    let view = request.open().await?;
    let layout = Layout { bar: None, ..Layout::undated(&request, &view, "Status") };
    let (filter, now) = (view.context.filter.clone(), view.context.data.now);
    let behind = repos_behind(view.reader(), now).into_iter();
    let behind =
        behind.map(|repo| (repo.name.clone(), words::moment(repo.seen_at, &filter))).collect();
    let SyncStatus { repositories: mut repos, budgets, webhooks, write_trouble } =
        visible(&request).await?;
    repos.sort_by_key(|repo| (repo.state != SyncState::Failing, repo.unread.is_empty()));
    let has_webhooks = request.app.forges.take_webhooks();
    Ok((
        NO_STORE,
        render(&StatusPage {
            layout,
            filter,
            repos,
            budgets,
            webhooks,
            write_trouble,
            behind,
            has_webhooks,
        })?,
    ))
}

#[derive(Template)]
#[template(path = "status.html")]
struct StatusPage {
    layout: Layout,
    filter: Resolved,
    repos: Vec<RepoStatus>,
    budgets: Vec<BudgetStatus>,
    webhooks: WebhookStatus,
    write_trouble: Option<String>,
    /// The repositories that are not kept current, each with the end of its data.
    behind: Vec<(String, String)>,
    has_webhooks: bool,
}

impl StatusPage {
    fn moment(&self, at: &Option<Time>) -> String {
        at.map_or("Never".into(), |at| words::moment(at, &self.filter))
    }

    fn lag(&self, repo: &RepoStatus) -> String {
        words::maybe_duration(repo.lag.map(|lag| lag as f64), false, Clock::Calendar)
    }

    /// What the token cannot see, which is usually the same for every repository.
    fn notices(&self) -> Vec<&str> {
        let all = self.repos.iter().flat_map(|repo| &repo.notices).map(String::as_str);
        Vec::from_iter(std::collections::BTreeSet::from_iter(all))
    }
}
