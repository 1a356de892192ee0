//! The JSON API. One table gives both the routes and the OpenAPI document.

pub mod openapi;
mod parameters;

use axum::routing::get;
use axum::{Json, Router};
use serde::Serialize;
use utoipa::ToSchema;

use self::openapi::Endpoint;
use super::ask::{Ask, ItemPath};
use super::{App, Error};
use crate::model::{BadParam, Narrowing, Paging};
use crate::reports::bots::BotReport;
use crate::reports::merge::TimeToMerge;
use crate::reports::milestone::MilestoneDetail;
use crate::reports::milestones::Milestones;
use crate::reports::pull::PullDetail;
use crate::reports::pulls::Pulls;
use crate::reports::queue::{Picks, Queue};
use crate::reports::reviewers::Reviewers;
use crate::reports::standup::Standup;
use crate::reports::{self, Depth};
use crate::store::read::Field;
use crate::sync::status::SyncStatus;

const DEFAULT_LIMIT: usize = 100;
const MOST_CHOICES: usize = 20;

type Answer<T> = Result<Json<T>, Error>;

fn endpoints() -> Vec<Endpoint> {
    use parameters::{CHOICES, ITEM, NARROWING, PAGE, PAGING, PICKS, SINCE};
    vec![
        Endpoint::new::<TimeToMerge>("/time-to-merge", "Time to merge", get(time_to_merge))
            .example("?range=90d"),
        Endpoint::new::<Reviewers>("/reviewers", "Reviewer load", get(reviewers))
            .example("?range=90d"),
        Endpoint::new::<BotReport>("/bots", "Bot activity", get(bots))
            .example("?range=1y&by=month"),
        Endpoint::new::<Milestones>("/milestones", "Milestones", get(milestones)).taking(PAGE),
        Endpoint::new::<Queue>("/queue", "The queue", get(queue))
            .taking(PICKS)
            .taking(PAGING)
            .example("?waiting_on=reviewers&limit=5"),
        Endpoint::new::<Standup>("/standup", "The standup", get(standup)).taking(SINCE),
        Endpoint::new::<Pulls>("/pulls", "Pull requests", get(pulls))
            .taking(NARROWING)
            .taking(PAGING)
            .example("?range=all&dated=merged&sort=slowest&limit=5"),
        Endpoint::new::<PullDetail>(
            "/repos/{owner}/{name}/pulls/{number}",
            "One pull request",
            get(pull),
        )
        .taking(ITEM),
        Endpoint::new::<MilestoneDetail>(
            "/repos/{owner}/{name}/milestones/{number}",
            "One milestone",
            get(milestone),
        )
        .taking(ITEM),
        Endpoint::new::<Choices>("/choices", "Values for the filter", get(choices))
            .taking(CHOICES)
            .example("?field=author&q=a"),
        Endpoint::described::<SyncStatus>("/status", "The status of sync"),
    ]
}

pub fn routes() -> Router<App> {
    let router =
        Router::new().route("/api/v1/openapi.json", get(async || Json(&*openapi::DOCUMENT)));
    let routed =
        endpoints().into_iter().filter_map(|endpoint| Some((endpoint.path, endpoint.handler?)));
    routed.fold(router, |router, (path, handler)| router.route(&path, handler))
}

async fn time_to_merge(ask: Ask) -> Answer<TimeToMerge> {
    Ok(Json(reports::merge::report(&mut ask.open().await?, Depth::Full).await?))
}

async fn reviewers(ask: Ask) -> Answer<Reviewers> {
    Ok(Json(reports::reviewers::report(&mut ask.open().await?, Depth::Full).await?))
}

async fn bots(ask: Ask) -> Answer<BotReport> {
    Ok(Json(reports::bots::report(&mut ask.open().await?, Depth::Full).await?))
}

async fn milestones(mut ask: Ask) -> Answer<Milestones> {
    let page = ask.page()?;
    Ok(Json(reports::milestones::report(&mut ask.open().await?, page).await?))
}

async fn queue(mut ask: Ask) -> Answer<Queue> {
    let picks = Picks::take(&mut ask.params)?;
    let paging = Paging::take(&mut ask.params, DEFAULT_LIMIT)?;
    Ok(Json(reports::queue::report(&mut ask.open().await?, &picks, &paging).await?))
}

pub async fn standup(mut ask: Ask) -> Answer<Standup> {
    let rows = ask.params.number("limit", 1, 1000)?.map_or(reports::standup::ROWS, |n| n as usize);
    Ok(Json(reports::standup::with_rows(&mut ask.open_standup().await?, rows).await?))
}

async fn pulls(mut ask: Ask) -> Answer<Pulls> {
    let narrowing = Narrowing::take(&mut ask.params)?;
    let paging = Paging::take(&mut ask.params, DEFAULT_LIMIT)?;
    Ok(Json(reports::pulls::report(&mut ask.open().await?, &narrowing, &paging).await?))
}

async fn pull(path: ItemPath, ask: Ask) -> Answer<PullDetail> {
    let (mut view, repo, number) = ask.open_item(path).await?;
    Ok(Json(reports::pull::report(&mut view, &repo, number).await?))
}

async fn milestone(path: ItemPath, ask: Ask) -> Answer<MilestoneDetail> {
    let (mut view, repo, number) = ask.open_item(path).await?;
    Ok(Json(reports::milestone::report(&mut view, &repo, number).await?))
}

/// Up to 20 values, the likeliest first.
#[derive(Serialize, ToSchema)]
struct Choices {
    values: Vec<String>,
}

async fn choices(mut ask: Ask) -> Answer<Choices> {
    let field: Field =
        ask.params.one("field")?.ok_or_else(|| BadParam::new("field", "is required"))?;
    let typed: String = ask.params.one("q")?.unwrap_or_default();
    Ok(Json(Choices {
        values: ask.open().await?.reader().choices(field, &typed, MOST_CHOICES).await?,
    }))
}
