//! The pages, one file each.

mod bots;
mod definitions;
mod figure;
mod filter_bar;
mod layout;
mod merge;
mod milestone;
mod milestones;
mod notices;
mod overview;
mod parts;
mod person;
mod pull;
mod pulls;
mod queue;
mod queue_table;
mod reference;
mod reviewers;
mod standup;
mod table;

use askama::Template;
use axum::Router;
use axum::response::Html;
use axum::routing::get;

pub use figure::Figure;
pub use layout::Layout;

use super::{App, Error, api};

pub type Page = Result<Html<String>, Error>;

pub fn render(page: &impl Template) -> Page {
    Ok(Html(page.render()?))
}

pub fn routes() -> Router<App> {
    Router::new()
        .route("/", get(overview::page))
        .route("/time-to-merge", get(merge::page))
        .route("/reviewers", get(reviewers::page))
        .route("/people/{login}", get(person::page))
        .route("/bots", get(bots::page))
        .route("/milestones", get(milestones::page))
        .route("/queue", get(queue::page))
        .route("/standup", get(standup::page))
        .route("/standup.md", get(standup::markdown))
        .route("/standup.json", get(api::standup))
        .route("/pulls", get(pulls::page))
        .route("/repos/{owner}/{name}/pulls/{number}", get(pull::page))
        .route("/repos/{owner}/{name}/milestones/{number}", get(milestone::page))
        .route("/definitions", get(definitions::page))
        .route("/api", get(reference::page))
}
