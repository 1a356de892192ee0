//! One release or deployment, as a page and as a draft of its notes.

use askama::Template;
use axum::extract::Path;
use axum::extract::rejection::PathRejection;
use axum::http::header;
use axum::response::{IntoResponse, Response};

use super::table::{Cell, Head, Table};
use super::{Layout, render};
use crate::digest::release_notes;
use crate::model::{Remedy, ShipmentKind};
use crate::reports::pulls::Pull;
use crate::reports::shipment::{self, ShipmentDetail};
use crate::web::Error;
use crate::web::request_context::RequestContext;
use crate::words::{self, Link};

/// A first release may have thousands. Its notes list them all.
const MOST_IN_A_GROUP: usize = 200;

#[derive(Template)]
#[template(path = "shipment.html")]
struct ShipmentPage<'a> {
    layout: Layout,
    report: &'a ShipmentDetail,
    about: String,
    notes_path: String,
    groups: Vec<(&'a str, usize, Table)>,
}

pub(super) type ShipmentPath = Result<Path<(String, String, String)>, PathRejection>;

pub(super) async fn page(
    kind: ShipmentKind,
    path: ShipmentPath,
    request: RequestContext,
) -> Result<Response, Error> {
    let Path((owner, name, id)) = path?;
    let repo = format!("{owner}/{name}");
    let view = request.open_repo(&repo).await?;
    let report = shipment::report(&view, &repo, kind, id.strip_suffix(".md").unwrap_or(&id))?;
    if id.ends_with(".md") {
        let markdown = [(header::CONTENT_TYPE, "text/markdown; charset=utf-8")];
        return Ok((markdown, release_notes(&report)).into_response());
    }
    let (filter, shipment) = (&report.context.filter, &report.row.shipment);
    let row = |pull: &Pull| {
        let merged = pull.merged_at.map(|at| words::day(filter.day_of(at)));
        let hotfix = report.hotfixes.contains(&pull.number).then_some("hotfix");
        vec![
            Cell::pull(pull, filter).tagged("pending", hotfix),
            Cell::text(merged.unwrap_or_default()),
        ]
    };
    let groups = report.groups.iter().map(|(kind, pulls)| {
        let heads = vec![Head::text("Change", ""), Head::number("Merged", "")];
        (
            kind.as_str(),
            pulls.len(),
            Table::new("Changes", heads, pulls.iter().take(MOST_IN_A_GROUP).map(row)),
        )
    });
    let page = ShipmentPage {
        layout: Layout::undated(&request, &view, &shipment.name).of_one_item(&request, "/delivery"),
        about: about(&report),
        notes_path: format!("{}.md", Link::shipment_path(&report.repo, shipment)),
        groups: groups.collect(),
        report: &report,
    };
    Ok(render(&page)?.into_response())
}

fn about(report: &ShipmentDetail) -> String {
    let (row, noun) = (&report.row, report.context.data.forge().pull_noun());
    let direct = words::delivery::direct_commits(row).map(|commits| format!(" and {commits}"));
    let mut sentences = vec![format!(
        "It shipped {}{} on {}",
        words::plural(row.pulls as i64, noun),
        direct.unwrap_or_default(),
        words::moment(row.shipment.at, &report.context.filter)
    )];
    sentences
        .extend(report.is_first.then(|| "As the first, it has all the history before it".into()));
    sentences.extend(row.fixes.map(|remedy| {
        let sign =
            if remedy == Remedy::Hotfix { ", by the label or branch of a change" } else { "" };
        format!("It is taken for a {remedy}{sign}")
    }));
    sentences.extend(words::delivery::failure(row));
    sentences.join(". ") + "."
}
