//! The pages, one file each.

pub(super) mod agreements;
pub(super) mod ai;
pub(super) mod areas;
mod bot;
pub(super) mod bots;
mod brief;
pub(super) mod checks;
pub(super) mod compare;
mod definitions;
pub(super) mod delivery;
mod figure;
mod filter_bar;
mod findings;
mod layout;
pub(super) mod merge;
pub(super) mod milestone;
pub(super) mod milestones;
pub(super) mod newcomers;
mod notices;
mod overview;
mod parts;
mod person;
pub(super) mod pull;
mod pull_code;
pub(super) mod pulls;
pub(super) mod queue;
mod queue_table;
mod reference;
pub(super) mod reviewers;
mod scorecard;
pub(super) mod search;
mod shipment;
mod stages;
pub(super) mod standup;
mod table;
mod team;
pub(super) mod teams;
mod work;

use askama::Template;
use axum::response::Html;
use axum::routing::get;

pub(super) use figure::{Figure, embed_height, iframe};
pub(super) use layout::{Layout, Preview};

use super::Error;
use crate::model::ShipmentKind;
use crate::web::access::{Routes, Who};
use crate::web::request_context::RequestContext;

pub(super) type Page = Result<Html<String>, Error>;

pub(super) fn render(page: &impl Template) -> Page {
    Ok(Html(page.render()?))
}

/// The pages that are not a registered report's own.
pub(super) fn routes() -> Routes {
    let of_shipment = |kind| {
        get(move |path: shipment::ShipmentPath, request: RequestContext| {
            shipment::page(kind, path, request)
        })
    };
    Routes::new()
        .route(Who::Readers, "/", get(overview::page))
        .route(Who::Readers, "/where-time-goes", get(stages::page))
        .route(Who::Readers, "/people/{login}", get(person::page))
        .route(Who::Readers, "/bots/{login}", get(bot::page))
        .route(Who::Readers, "/teams/{team}", get(team::page))
        .route(Who::Readers, "/work", get(work::page))
        .route(Who::Readers, "/brief", get(brief::page))
        .route(Who::Readers, "/brief.md", get(brief::markdown))
        .route(
            Who::Readers,
            "/repos/{owner}/{name}/releases/{tag}",
            of_shipment(ShipmentKind::Release),
        )
        .route(
            Who::Readers,
            "/repos/{owner}/{name}/deployments/{id}",
            of_shipment(ShipmentKind::Deployment),
        )
        .route(Who::Readers, "/standup.md", get(standup::markdown))
        .route(Who::Readers, "/definitions", get(definitions::page))
        .route(Who::Readers, "/api", get(reference::page))
}
