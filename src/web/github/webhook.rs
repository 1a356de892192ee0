//! `POST /webhooks/github`. Its replies are for whoever reads the hook's log on GitHub.

use std::borrow::Cow;

use axum::body::Bytes;
use axum::extract::{FromRequest, Request, State};
use axum::http::StatusCode;

use crate::model::ApprovalPatterns;
use crate::sources::github::webhook::{Delivery, is_signed};
use crate::sync::deliveries;
use crate::web::App;

/// GitHub sends nothing larger.
pub(super) const LARGEST_BODY: usize = 25 * 1024 * 1024;

type Answer = (StatusCode, Cow<'static, str>);

pub(super) async fn receive(State(app): State<App>, request: Request) -> Result<Answer, Answer> {
    let secret = deliveries::secret_among(&app.github.secrets).ok_or((
        StatusCode::FORBIDDEN,
        "Webhooks are off: set GITHUB_WEBHOOK_SECRET on the server.\n".into(),
    ))?;
    let unsigned = || {
        let advice = "X-Hub-Signature-256 is missing or wrong: the hook's secret must be the \
            server's GITHUB_WEBHOOK_SECRET.\n";
        (StatusCode::UNAUTHORIZED, advice.into())
    };
    let [signature, event, guid] = ["x-hub-signature-256", "x-github-event", "x-github-delivery"]
        .map(|name| request.headers().get(name)?.to_str().ok().map(str::to_owned));
    let signature = signature.ok_or_else(unsigned)?;
    let body = Bytes::from_request(request, &()).await;
    let body = body.map_err(|refusal| (refusal.status(), refusal.body_text().into()))?;
    if !is_signed(&secret, &body, &signature) {
        return Err(unsigned());
    }

    let malformed = |why: String| (StatusCode::BAD_REQUEST, format!("Refused: {why}.\n").into());
    let event = event.ok_or_else(|| malformed("the header X-GitHub-Event is missing".into()))?;
    let payload = payload(&body);
    let delivery = Delivery::parse(&event, &payload).map_err(|e| malformed(format!("{e:#}")))?;
    let Some(delivery) = delivery else {
        return Ok((StatusCode::OK, "Received; there is nothing to do for this event.\n".into()));
    };
    // What is acknowledged is kept until it is stored, so what never could be is refused here.
    delivery.records(&ApprovalPatterns::default()).map_err(|e| malformed(format!("{e:#}")))?;
    match deliveries::accept(&app.db, &delivery, guid.as_deref(), &payload).await {
        Ok(true) => Ok((StatusCode::ACCEPTED, "Stored.\n".into())),
        Ok(false) => Ok((StatusCode::OK, "Ignored: this repository is not configured.\n".into())),
        Err(error) => {
            let (repo, guid) = (&delivery.repo.name, guid.as_deref().unwrap_or("with no id"));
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
