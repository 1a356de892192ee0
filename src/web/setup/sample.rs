//! A look at the generated sample from a server that has its own data. The two never mix: the sample
//! has its own schema, and its own addresses under `/sample/`.

use std::sync::{Arc, LazyLock};

use axum::Router;
use axum::body::to_bytes;
use axum::extract::{Request, State};
use axum::http::{HeaderValue, header};
use axum::response::{Redirect, Response};
use regex::bytes::{Captures, Regex};
use tokio::sync::OnceCell;
use tower::ServiceExt;

use super::Visit;
use crate::base::own_thread::on_own_thread;
use crate::import::demo;
use crate::model::Visibility;
use crate::secrets::Secrets;
use crate::settings::SettingsFile;
use crate::store::db::Address;
use crate::web::access::Viewer;
use crate::web::{self, App, Error};

const ROOT: &str = "/sample";

pub(crate) enum Sample {
    Unavailable,
    /// The server was started with `--demo`.
    Itself,
    /// It is generated in this database when someone first asks for it.
    Beside {
        address: Address,
        dashboard: OnceCell<Router>,
    },
}

impl Sample {
    pub(crate) fn beside(address: Address) -> Self {
        Self::Beside { address, dashboard: OnceCell::new() }
    }
}

/// The sample's own router, which has no way to reach the real data.
async fn open(app: &App) -> Result<Router, Error> {
    let (sample, options) = (Arc::clone(&app.sample), (*app.options).clone());
    // A task of its own, so that a closed tab does not stop it half way.
    let opening = tokio::spawn(on_own_thread(async move {
        let Sample::Beside { address, dashboard } = &*sample else {
            return Err(Error::not_found("This server has no sample"));
        };
        let generate = async || {
            let db = demo::open(address, SettingsFile::default()).await?;
            let app = App::with_secrets(db, options, Secrets::only([])).with_sample(Sample::Itself);
            Ok::<_, Error>(web::dashboard_alone(App { root: ROOT, ..app }))
        };
        dashboard.get_or_try_init(generate).await.cloned()
    }));
    opening.await.map_err(anyhow::Error::from)?
}

pub(super) async fn visit(visit: Visit) -> Result<Redirect, Error> {
    open(&visit.request.app).await.map(|_| Redirect::to(&format!("{ROOT}/")))
}

/// Hands a request under `/sample/` to the sample, and keeps the reply's links under it too.
pub(super) async fn answer(State(app): State<App>, incoming: Request) -> Result<Response, Error> {
    let (mut parts, body) = incoming.into_parts();
    let admin = std::mem::take(&mut parts.extensions).remove::<Viewer>();
    parts.extensions.insert(Viewer {
        login: admin.and_then(|admin| admin.login),
        is_admin: true,
        is_visiting_sample: true,
        ..Viewer::nameless(Visibility::All)
    });
    let address = parts.uri.path_and_query().and_then(|whole| whole.as_str().strip_prefix(ROOT));
    parts.uri = address.unwrap_or("/").parse().map_err(anyhow::Error::from)?;
    // The links cannot be changed in a compressed page.
    parts.headers.remove(header::ACCEPT_ENCODING);
    let Ok(reply) = open(&app).await?.oneshot(Request::from_parts(parts, body)).await;

    let (mut parts, mut body) = reply.into_parts();
    if let Some(to) = parts.headers.get_mut(header::LOCATION) {
        let moved = HeaderValue::from_bytes(&[ROOT.as_bytes(), to.as_bytes()].concat());
        *to = moved.map_err(anyhow::Error::from)?;
    }
    let media_type = parts.headers.get(header::CONTENT_TYPE).map(HeaderValue::as_bytes);
    if media_type.is_some_and(|media_type| media_type.starts_with(b"text/html")) {
        let page = to_bytes(body, usize::MAX).await.map_err(anyhow::Error::from)?;
        body = with_links_under_root(&page).into();
        parts.headers.remove(header::CONTENT_LENGTH);
    }
    Ok(Response::from_parts(parts, body))
}

/// Users' text cannot match, since templates escape its quotation marks.
fn with_links_under_root(page: &[u8]) -> Vec<u8> {
    static LINK: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"( (?:href|src|action|formaction|data-live)=")(/[a-z-]*)"#)
            .expect("the pattern is valid")
    });
    let moved = LINK.replace_all(page, |link: &Captures<'_>| match &link[2] {
        // These belong to the real server.
        b"/setup" | b"/sign-out" | b"/static" => link[0].to_vec(),
        path => [&link[1], ROOT.as_bytes(), path].concat(),
    });
    moved.into_owned()
}
