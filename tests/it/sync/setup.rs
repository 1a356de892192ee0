//! From an empty server to a filled dashboard, against the fake GitHub.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use axum::extract::{Form, Path, Query, State};
use axum::http::{HeaderMap, StatusCode};
use axum::response::{Html, Redirect};
use axum::routing::{get, post};
use axum::{Json, Router};
use reqwest::Method;
use serde_json::{Value, json};

use super::credentials::openssl;
use super::fake::{FakeGithub, TOKEN};
use super::story::{REPO, ordinary};
use crate::support::{Server, TestDb, eventually};

type Fields = HashMap<String, String>;

#[derive(Default)]
struct App {
    pem: String,
    manifest: Value,
    is_redeemed: bool,
    is_installed: bool,
}

type Shared = Arc<Mutex<App>>;

/// GitHub's pages for making and installing an App and for signing in, and its REST lists.
fn pages(app: Shared) -> Router {
    let repos = || json!([{"full_name": "acme/docs", "private": false}, {"full_name": REPO, "private": true}]);
    let create = async |State(app): State<Shared>,
                        Query(query): Query<Fields>,
                        Form(form): Form<Fields>| {
        let manifest: Value = serde_json::from_str(&form["manifest"]).unwrap();
        assert!(
            manifest["default_permissions"].as_object().unwrap().values().all(|it| it == "read")
        );
        let back =
            format!("{}?state={}", manifest["redirect_url"].as_str().unwrap(), query["state"]);
        app.lock().unwrap().manifest = manifest;
        Html(format!(
            "<a href='{back}&code=the-code'>Create GitHub App</a> <a href='{back}&code=stale'>Create it too late</a>"
        ))
    };
    let convert = async |State(app): State<Shared>, Path(code): Path<String>| {
        let mut app = app.lock().unwrap();
        if code != "the-code" || std::mem::replace(&mut app.is_redeemed, true) {
            return Err(StatusCode::NOT_FOUND);
        }
        Ok(Json(json!({
            "id": 77, "html_url": "https://github.com/apps/turnaround", "pem": app.pem, "client_id": "the-client",
            "client_secret": "the-client-secret", "webhook_secret": null, "owner": {"id": 5, "login": "acme", "type": "Organization"},
        })))
    };
    let install = async |State(app): State<Shared>| {
        let mut app = app.lock().unwrap();
        app.is_installed = true;
        Redirect::to(&format!(
            "{}?installation_id=4242&setup_action=install",
            app.manifest["setup_url"].as_str().unwrap()
        ))
    };
    let installations = async |State(app): State<Shared>| {
        Json(Value::from_iter(
            app.lock().unwrap().is_installed.then(|| json!({"account": {"login": "acme"}})),
        ))
    };
    let authorize = async |Query(asked): Query<Fields>| {
        Redirect::to(&format!("{}?code=c&state={}", asked["redirect_uri"], asked["state"]))
    };
    let grant = async |Form(form): Form<Fields>| {
        assert_eq!(form["client_secret"], "the-client-secret");
        Json(json!({"access_token": TOKEN, "token_type": "bearer"}))
    };
    let own_repos = async move |headers: HeaderMap| match headers["authorization"]
        == format!("Bearer {TOKEN}")
    {
        true => Ok(Json(repos())),
        false => Err(StatusCode::UNAUTHORIZED),
    };
    Router::new()
        .route("/organizations/acme/settings/apps/new", post(create))
        .route("/app-manifests/{code}/conversions", post(convert))
        .route(
            "/apps/turnaround/installations/new",
            get(async || Html("<a href='/install'>Install</a>")),
        )
        .route("/install", get(install))
        .route("/app/installations", get(installations))
        .route(
            "/installation/repositories",
            get(async move || Json(json!({"repositories": repos()}))),
        )
        .route("/user/repos", get(own_repos))
        .route("/login/oauth/authorize", get(authorize))
        .route("/login/oauth/access_token", post(grant))
        .route("/user", get(async || Json(json!({"id": 1, "login": "ines"}))))
        .route(
            "/user/memberships/orgs/acme",
            get(async || Json(json!({"state": "active", "role": "admin"}))),
        )
        .with_state(app)
}

async fn github(app: Shared) -> FakeGithub {
    let github = FakeGithub::start_with(pages(app)).await;
    ordinary(40).into_iter().for_each(|story| github.put(REPO, story));
    github
}

async fn post_form(server: &Server, path: &str, form: &[(&str, &str)]) -> (u16, String) {
    let reply = server.request(Method::POST, path).form(form).send().await.unwrap();
    (reply.status().as_u16(), reply.text().await.unwrap())
}

#[tokio::test]
async fn a_wrong_token_stores_nothing_and_a_right_one_outlives_the_server() {
    let (github, test, folder) =
        (github(Shared::default()).await, TestDb::new().await, tempfile::tempdir().unwrap());
    // The address is typed in, as for Enterprise Server.
    let cli = || {
        test.cli()
            .env_remove("GITHUB_API_URL")
            .env("PATH", folder.path())
            .env("TURNAROUND_KEY_FILE", folder.path().join("key"))
    };
    let server = cli().serve().await;
    let (status, page) =
        post_form(&server, "/setup/token", &[("token", "expired-4d1e"), ("address", &github.url)])
            .await;
    assert!(
        status == 400
            && page.contains("wrong or has expired")
            && page.contains(&github.url)
            && !page.contains("4d1e"),
        "{page}"
    );
    assert!(!server.text("/setup").await.contains("Connected"));
    assert_eq!(
        post_form(&server, "/setup/token", &[("token", TOKEN), ("address", &github.url)]).await.0,
        303
    );
    let log = server.stop().await.stderr;

    let server = cli().serve().await;
    let page = server.text("/setup").await;
    assert!(page.contains("value=\"acme/web\"") && page.contains("value=\"acme/*\""), "{page}");
    let version = &page.split("name=\"version\" value=\"").nth(1).unwrap()[..24];
    assert_eq!(
        post_form(&server, "/setup/repositories", &[("more", "web"), ("version", version)]).await.0,
        400
    );
    assert_eq!(
        post_form(&server, "/setup/repositories", &[("repository", REPO), ("version", version)])
            .await
            .0,
        303
    );
    eventually("all are read", async || {
        server.json("/api/v1/pulls?range=all&bots=include").await["total"] == 40
    })
    .await;
    github.change(|world| world.hides_issues = true);
    let page = server.text("/setup?check=true").await;
    assert!(
        page.contains("4900 of 5000 points") && page.contains("class=\"warning\"><b>acme/web"),
        "{page}"
    );
    assert!(cli().arg("doctor").run().await.success().stdout.contains("entered in the browser"));
    assert!(!(log + &page + &cli().arg("sync").run().await.success().stdout).contains(TOKEN));
}

#[tokio::test]
#[ignore = "needs openssl, Chromium and the packages of .ci/browser"]
async fn in_a_browser_by_token_and_by_app() {
    let folder = tempfile::tempdir().unwrap();
    let pem = String::from_utf8(openssl(&folder, "genrsa -traditional 2048")).unwrap();
    std::fs::write(folder.path().join("key.pem"), &pem).unwrap();
    let public_key = openssl(&folder, "rsa -in key.pem -RSAPublicKey_out -outform DER");
    let github = github(Arc::new(Mutex::new(App { pem, ..App::default() }))).await;
    github.change(|world| world.app = Some(("77".into(), public_key)));

    let (laptop, shared) = (TestDb::new().await, TestDb::new().await);
    let cli =
        |test: &TestDb| test.cli().env("GITHUB_API_URL", &github.url).env("PATH", folder.path());
    // The fake's repositories say that they are on github.com.
    let guarded = || {
        cli(&shared)
            .args(["--show-unverified", "acme/*", "--key-file"])
            .arg(folder.path().join("key"))
    };
    let (by_token, by_app) = (cli(&laptop).serve().await, guarded().arg("--setup").serve().await);
    let code = by_app.process.stderr().rsplit("setup?code=").next().unwrap()[..64].to_owned();
    let mut node = tokio::process::Command::new("node");
    node.arg(concat!(env!("CARGO_MANIFEST_DIR"), "/.ci/browser/first-run.js")).args([
        &by_token.url,
        TOKEN,
        &by_app.url,
        &code,
    ]);
    assert!(node.status().await.unwrap().success());

    // The code is used up, and the stored sign-in guards the server from now on.
    assert_eq!([by_app.status("/setup").await, by_app.status("/api/v1/pulls").await], [401, 401]);
    drop(by_app);
    let again = guarded().args(["--public-url", "https://reviews.test"]).serve().await;
    assert_eq!(again.status("/api/v1/pulls").await, 401);
}
