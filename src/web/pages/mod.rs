//! The pages, one file each.

mod filter_bar;
mod layout;

use askama::Template;
use axum::Router;
use axum::response::Html;

pub use layout::Layout;

use super::{App, Error};

pub type Page = Result<Html<String>, Error>;

pub fn render(page: &impl Template) -> Page {
    Ok(Html(page.render()?))
}

pub fn routes() -> Router<App> {
    Router::new()
}
