//! A running `turnaround serve`, and requests to it.

use nix::sys::signal::Signal;
use reqwest::{Client, Method, RequestBuilder, Response};
use serde_json::Value;
use turnaround::testing::web::App;
use turnaround::testing::{Gate, Secrets};

use super::{Output, PATIENCE, Process, eventually};

/// A client that uses no proxy and follows no redirect.
pub fn client() -> Client {
    let builder = turnaround::testing::client_builder()
        .no_proxy()
        .redirect(reqwest::redirect::Policy::none());
    // Tests speak plain HTTP, and loading the system's certificates is slow.
    builder.tls_certs_only([]).timeout(PATIENCE).build().unwrap()
}

/// The router of a server that was started on loopback with no flags.
pub async fn open_router(app: App) -> axum::Router {
    let address = ([127, 0, 0, 1], 0).into();
    let gate = Gate::new(&Default::default(), address, None, false, Secrets::only([])).unwrap();
    gate.refresh(&app.db).await.unwrap();
    turnaround::testing::web::router(app, gate)
}

/// Dropping it kills the server.
pub struct Server {
    /// Such as `http://127.0.0.1:41234`, with no slash at the end.
    pub url: String,
    pub process: Process,
    client: Client,
}

impl Server {
    pub async fn once_ready(mut process: Process) -> Self {
        let mut url = None;
        eventually("the server prints its address", async || {
            assert!(process.is_running(), "the server ended:\n{}", process.stdout());
            url = process.stdout().split_inclusive('\n').find_map(|line| {
                let rest = line.strip_suffix('\n')?.strip_prefix("Serving on ")?;
                Some(rest.split_whitespace().next()?.to_owned())
            });
            url.is_some()
        })
        .await;
        Self { url: url.unwrap(), process, client: client() }
    }

    pub fn request(&self, method: Method, path: &str) -> RequestBuilder {
        self.client.request(method, format!("{}{path}", self.url))
    }

    pub async fn get(&self, path: &str) -> Response {
        self.request(Method::GET, path).send().await.unwrap()
    }

    pub async fn status(&self, path: &str) -> u16 {
        self.get(path).await.status().as_u16()
    }

    /// The body of a reply that must be a 200.
    pub async fn text(&self, path: &str) -> String {
        let response = self.get(path).await;
        let status = response.status();
        let body = response.text().await.unwrap();
        assert_eq!(status, 200, "GET {path}: {body}");
        body
    }

    /// The body of a reply that must be a 200.
    pub async fn json(&self, path: &str) -> Value {
        serde_json::from_str(&self.text(path).await).unwrap()
    }

    /// Sends SIGTERM and waits for the end.
    pub async fn stop(mut self) -> Output {
        self.process.signal(Signal::SIGTERM);
        self.process.wait().await
    }
}
