//! `POST /webhooks/FORGE`. Its replies are for whoever reads the hook's log on the forge.

use std::borrow::Cow;

use axum::body::Bytes;
use axum::extract::{FromRequest, Request};
use axum::http::StatusCode;

use crate::model::{ApprovalPatterns, Forge};
use crate::secrets::Variables;
use crate::sources::forges::connector;
use crate::sync::deliveries::{self, Received};
use crate::web::App;

/// GitHub sends nothing larger.
pub(super) const LARGEST_BODY: usize = 25 * 1024 * 1024;

type Answer = (StatusCode, Cow<'static, str>);

pub(super) async fn receive(forge: Forge, app: App, request: Request) -> Result<Answer, Answer> {
    let (hooks, variable) = (connector(forge).hooks(), Variables::of(forge).webhook_secret);
    let ([event_header, proof_header], headers) = (hooks.header_names(), request.headers().clone());
    let malformed = |why: String| (StatusCode::BAD_REQUEST, format!("Refused: {why}.\n").into());
    // Other forges imitate the first one's headers, so the last that knows its own is the sender.
    let sender = Forge::ALL.iter().rfind(|one| connector(**one).hooks().event(&headers).is_some());
    if let Some(sender) = sender.filter(|sender| **sender != forge) {
        return Err(malformed(format!(
            "this is from {}, so send it to /webhooks/{sender}",
            sender.name()
        )));
    }
    let off = || {
        (StatusCode::FORBIDDEN, format!("Webhooks are off: set {variable} on the server.\n").into())
    };
    let secret = app.forges.get(forge).webhook_secret().ok_or_else(off)?;
    let unsigned = || {
        let advice = format!(
            "{proof_header} is missing or wrong: the hook's secret must be the server's {variable}.\n"
        );
        (StatusCode::UNAUTHORIZED, advice.into())
    };
    if !hooks.has_proof(&headers) {
        return Err(unsigned());
    }
    let body = Bytes::from_request(request, &()).await;
    let body = body.map_err(|refusal| (refusal.status(), refusal.body_text().into()))?;
    if !hooks.is_signed(&secret, &headers, &body) {
        return Err(unsigned());
    }

    let event = hooks
        .event(&headers)
        .ok_or_else(|| malformed(format!("the header {event_header} is missing")))?;
    let received = Received { forge, event, guid: hooks.id(&headers), payload: &payload(&body) };
    let Some(delivery) = received.parse(&app.forges).map_err(|e| malformed(format!("{e:#}")))?
    else {
        return Ok((StatusCode::OK, "Received; there is nothing to do for this event.\n".into()));
    };
    // What is acknowledged is kept until it is stored, so what never could be is refused here.
    delivery.records(&ApprovalPatterns::default()).map_err(|e| malformed(format!("{e:#}")))?;
    match deliveries::accept(&app.db, &app.forges, &received, &*delivery).await {
        Ok(true) => Ok((StatusCode::ACCEPTED, "Stored.\n".into())),
        Ok(false) => Ok((StatusCode::OK, "Ignored: this repository is not configured.\n".into())),
        Err(error) => {
            let (repo, guid) = (&delivery.repo().name, received.guid.unwrap_or("with no id"));
            tracing::error!("{repo}: the {event} delivery {guid} was refused: {error:#}");
            Err((
                StatusCode::SERVICE_UNAVAILABLE,
                "Not stored: the database is unavailable.\n".into(),
            ))
        }
    }
}

/// Told by content, since tools that replay deliveries are careless with the content type.
fn payload(body: &[u8]) -> Cow<'_, [u8]> {
    if body.trim_ascii_start().starts_with(b"{") {
        return body.into();
    }
    let field = url::form_urlencoded::parse(body).find(|(name, _)| name == "payload");
    field.map_or(body.into(), |(_, json)| json.into_owned().into_bytes().into())
}
