//! A board as one thing to paste: a picture, Markdown, or a link that unfurls.

use axum::http::header::CONTENT_TYPE;
use axum::response::{IntoResponse, Response};

use super::view::Slide;
use crate::charts::{self, Chart, svg};
use crate::digest::markdown_text;
use crate::store::boards::Board;
use crate::web::pages::Preview;
use crate::web::reply::fingerprint;
use crate::web::request_context::RequestContext;
use crate::web::{Error, NO_STORE};
use crate::words;

fn charts_of(slides: &[Slide]) -> Vec<&Chart> {
    slides.iter().flat_map(|slide| &slide.figure).map(|figure| &figure.chart).collect()
}

pub(super) async fn png(slides: &[Slide]) -> Result<Response, Error> {
    let charts = Some(charts_of(slides)).filter(|charts| !charts.is_empty());
    let picture =
        svg::sheet(&charts.ok_or_else(|| Error::not_found("This board has no chart to draw"))?);
    let png = tokio::task::spawn_blocking(move || charts::png(&picture))
        .await
        .map_err(anyhow::Error::from)??;
    Ok((NO_STORE, [(CONTENT_TYPE, "image/png")], png).into_response())
}

pub(super) fn markdown(request: &RequestContext, board: &Board, slides: &[Slide]) -> Response {
    let mut parts =
        vec![format!("# [{}]({}/boards/{})", markdown_text(&board.name), request.origin, board.id)];
    for slide in slides {
        parts.push(
            slide
                .figure
                .as_ref()
                .map_or_else(|cause| markdown_text(cause), |figure| figure.markdown()),
        );
        parts.extend((!slide.note.is_empty()).then(|| format!("> {}", markdown_text(&slide.note))));
    }
    (NO_STORE, [(CONTENT_TYPE, "text/markdown; charset=utf-8")], parts.join("\n\n") + "\n")
        .into_response()
}

/// `None` for a board with no charts.
pub(super) fn preview(request: &RequestContext, name: &str, slides: &[Slide]) -> Option<Preview> {
    let charts = Some(charts_of(slides)).filter(|charts| !charts.is_empty())?;
    let label = if charts.iter().any(|chart| chart.generated) {
        "Generated data, not real history. "
    } else {
        ""
    };
    let titles = String::from_iter(charts.iter().map(|chart| format!("{}. ", chart.title)));
    // Chats cache by address, so the picture's changes when it does.
    let version = fingerprint(
        String::from_iter(charts.iter().map(|chart| charts::json(chart).to_string())).as_bytes(),
    );
    let url = format!("{}{}", request.origin, request.path);
    Some(Preview {
        title: name.to_owned(),
        description: words::clip(format!("{label}{titles}").trim_end(), 400),
        image: format!("{url}.png?v={version}"),
        url,
    })
}
