//! A look at the generated sample from a server that has its own data. The two never mix: the sample
//! has its own schema, and only the admin who asked for it sees it.

use std::sync::Arc;

use axum::response::{IntoResponse, Redirect, Response};
use tokio::sync::OnceCell;

use super::Visit;
use crate::demo;
use crate::own_thread::on_own_thread;
use crate::secrets::Secrets;
use crate::settings::SettingsFile;
use crate::store::db::Address;
use crate::web::access::cookies;
use crate::web::{App, Error};

pub(crate) enum Sample {
    Unavailable,
    /// The server was started with `--demo`.
    Itself,
    /// It is generated in this database when someone first asks for it.
    Beside {
        address: Address,
        app: Box<OnceCell<App>>,
    },
}

impl Sample {
    pub fn beside(address: Address) -> Self {
        Self::Beside { address, app: Box::default() }
    }

    pub(in crate::web) fn opened(&self) -> Option<&App> {
        if let Self::Beside { app, .. } = self { app.get() } else { None }
    }
}

pub async fn visit(visit: Visit) -> Result<Response, Error> {
    let (sample, options) =
        (Arc::clone(&visit.request.app.sample), (*visit.request.app.options).clone());
    let opening = tokio::spawn(on_own_thread(async move {
        let Sample::Beside { address, app } = &*sample else {
            return Err(Error::not_found("This server has no sample"));
        };
        let open = async || {
            let db = demo::open(address, SettingsFile::default()).await?;
            Ok::<_, Error>(
                App::with_secrets(db, options, Secrets::only([])).with_sample(Sample::Itself),
            )
        };
        app.get_or_try_init(open).await.map(drop)
    }));
    opening.await.map_err(anyhow::Error::from)??;
    Ok(([cookies::SAMPLE.set(&visit.gate, "1")], Redirect::to("/")).into_response())
}
