//! The style sheet, the script and the icon, all in the binary.

use std::sync::LazyLock;

use axum::extract::{Path, RawQuery};
use axum::http::{HeaderMap, HeaderValue, header};
use axum::response::Response;
use axum::routing::get;

use super::Error;
use super::reply::{Reply, fingerprint};
use crate::web::access::{Routes, Who};

const STYLE: &str = concat!(
    include_str!("../../static/base.css"),
    include_str!("../../static/parts.css"),
    include_str!("../../static/charts.css"),
    include_str!("../../static/forms.css"),
    include_str!("../../static/boards.css"),
);
const SCRIPT: &str = concat!(
    include_str!("../../static/app.js"),
    include_str!("../../static/boards.js"),
    include_str!("../../static/forms.js")
);
const FILES: [(&str, &str, &str); 3] = [
    ("app.css", "text/css; charset=utf-8", STYLE),
    ("app.js", "text/javascript; charset=utf-8", SCRIPT),
    ("icon.svg", "image/svg+xml", include_str!("../../static/icon.svg")),
];

/// Changes with the files, so that their addresses can be cached for good.
pub(super) static VERSION: LazyLock<String> =
    LazyLock::new(|| fingerprint(FILES.map(|(_, _, text)| text).concat().as_bytes()));

static REPLIES: LazyLock<[Reply; 3]> = LazyLock::new(|| {
    FILES.map(|(_, media_type, text)| {
        let headers = [(header::CONTENT_TYPE, HeaderValue::from_static(media_type))];
        Reply::new(HeaderMap::from_iter(headers), text.into())
    })
});

pub(super) fn routes() -> Routes {
    let icon = async |asked: HeaderMap| REPLIES[2].send(&asked);
    Routes::new().route(Who::Anyone, "/static/{file}", get(serve)).route(
        Who::Anyone,
        "/favicon.ico",
        get(icon),
    )
}

async fn serve(
    Path(file): Path<String>,
    RawQuery(query): RawQuery,
    asked: HeaderMap,
) -> Result<Response, Error> {
    let index = FILES.iter().position(|(name, ..)| *name == file);
    let mut response =
        REPLIES[index.ok_or_else(|| Error::not_found("There is no such file"))?].send(&asked);
    if query.as_deref().and_then(|query| query.strip_prefix("v=")) == Some(&VERSION) {
        let for_good = HeaderValue::from_static("public, max-age=31536000, immutable");
        response.headers_mut().insert(header::CACHE_CONTROL, for_good);
    }
    Ok(response)
}
