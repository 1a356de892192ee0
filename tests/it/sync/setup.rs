//! From an empty server to a filled dashboard, against the fake GitHub.

use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, Mutex};

use axum::extract::{Form, Path, Query, State};
use axum::http::{HeaderMap, StatusCode};
use axum::response::{Html, Redirect};
use axum::routing::{get, post};
use axum::{Json, Router};
use reqwest::Method;
use serde_json::{Value, json};

use super::credentials::openssl;
use super::fake::{FakeGithub, TOKEN, installation_of, refusal};
use super::story::{REPO, Story, ordinary, repository};
use super::webhooks::{payload, post as post_signed};
use crate::support::{Server, TestDb, client, eventually};

const WEBHOOK_SECRET: &str = "5b1f0c7e9a2d4c6e8f00112233445566778899aa";
const PUBLIC_URL: &str = "https://reviews.test";

type Fields = HashMap<String, String>;

#[derive(Default)]
struct App {
    pem: String,
    manifest: Value,
    /// The organisation that the newest App was made for.
    owner: String,
    is_redeemed: bool,
    is_installed: bool,
}

type Shared = Arc<Mutex<App>>;

/// GitHub's pages for making and installing an App and for signing in, and its REST lists.
fn pages(app: Shared) -> Router {
    let repos = || {
        Value::from_iter([("acme/docs", false), (REPO, true)].map(|(name, is_private)| {
            let mut repo = repository(name);
            (repo["private"], repo["archived"]) = (is_private.into(), false.into());
            repo
        }))
    };
    let create = async |State(app): State<Shared>,
                        Path(owner): Path<String>,
                        Query(query): Query<Fields>,
                        Form(form): Form<Fields>| {
        let manifest: Value = serde_json::from_str(&form["manifest"]).unwrap();
        assert!(
            manifest["default_permissions"].as_object().unwrap().values().all(|it| it == "read")
        );
        let back =
            format!("{}?state={}", manifest["redirect_url"].as_str().unwrap(), query["state"]);
        let mut app = app.lock().unwrap();
        (app.manifest, app.owner, app.is_redeemed) = (manifest, owner, false);
        Html(format!(
            "<a href='{back}&code=the-code'>Create GitHub App</a> <a href='{back}&code=stale'>Create it too late</a>"
        ))
    };
    let convert = async |State(app): State<Shared>, Path(code): Path<String>| {
        let mut app = app.lock().unwrap();
        if code != "the-code" || std::mem::replace(&mut app.is_redeemed, true) {
            return Err(refusal(StatusCode::NOT_FOUND, "Not Found"));
        }
        let client_secret = if app.owner == "acme" { "the-client-secret" } else { "another" };
        Ok((
            StatusCode::CREATED,
            Json(json!({
                "id": 77, "slug": "turnaround", "name": app.manifest["name"], "description": "",
                "owner": {"id": 5, "login": app.owner, "type": "Organization"},
                "external_url": app.manifest["url"], "html_url": "https://github.com/apps/turnaround",
                "permissions": app.manifest["default_permissions"],
                "events": app.manifest.get("default_events").unwrap_or(&json!([])),
                "client_id": format!("Iv1.{}", app.owner), "client_secret": client_secret,
                "webhook_secret": WEBHOOK_SECRET, "pem": app.pem,
            })),
        ))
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
        Json(Value::from_iter(app.lock().unwrap().is_installed.then(|| installation_of("acme"))))
    };
    let authorize = async |Query(asked): Query<Fields>| {
        Redirect::to(&format!("{}?code=c&state={}", asked["redirect_uri"], asked["state"]))
    };
    let grant = async |Form(form): Form<Fields>| {
        assert_eq!(form["client_secret"], "the-client-secret");
        Json(json!({
            "access_token": TOKEN, "expires_in": 28800, "refresh_token": "ghr_refresh",
            "refresh_token_expires_in": 15_897_600, "scope": "", "token_type": "bearer",
        }))
    };
    let own_repos = async move |headers: HeaderMap| match headers["authorization"]
        == format!("Bearer {TOKEN}")
    {
        true => Ok(Json(repos())),
        false => Err(refusal(StatusCode::UNAUTHORIZED, "Bad credentials")),
    };
    Router::new()
        .route("/organizations/{owner}/settings/apps/new", post(create))
        .route("/app-manifests/{code}/conversions", post(convert))
        .route(
            "/apps/turnaround/installations/new",
            get(async || Html("<a href='/install'>Install</a>")),
        )
        .route("/install", get(install))
        .route("/app/installations", get(installations))
        .route(
            "/installation/repositories",
            get(async move || Json(json!({"total_count": 2, "repositories": repos()}))),
        )
        .route("/user/repos", get(own_repos))
        .route("/login/oauth/authorize", get(authorize))
        .route("/login/oauth/access_token", post(grant))
        .route("/user", get(async || Json(json!({"id": 1, "login": "ines", "type": "User"}))))
        .route(
            "/user/memberships/orgs/acme",
            get(async || {
                Json(json!({
                    "state": "active", "role": "admin", "organization": {"id": 5, "login": "acme"},
                    "user": {"id": 1, "login": "ines", "type": "User"},
                }))
            }),
        )
        .with_state(app)
}

async fn github(app: Shared) -> FakeGithub {
    let github = FakeGithub::start_with(pages(app)).await;
    ordinary(40).into_iter().for_each(|story| github.put(REPO, story));
    github
}

async fn github_with_app(folder: &tempfile::TempDir) -> (FakeGithub, Shared) {
    let pem = String::from_utf8(openssl(folder, "genrsa -traditional 2048")).unwrap();
    std::fs::write(folder.path().join("key.pem"), &pem).unwrap();
    let public_key = openssl(folder, "rsa -in key.pem -RSAPublicKey_out -outform DER");
    let app = Arc::new(Mutex::new(App { pem, ..App::default() }));
    let github = github(app.clone()).await;
    github.change(|world| world.app = Some(("77".into(), public_key)));
    (github, app)
}

/// A browser with no scripts, behind a proxy that serves the server at its public address.
struct Visitor<'a> {
    server: &'a Server,
    cookies: BTreeMap<String, String>,
}

impl Visitor<'_> {
    /// Posts the form if there is one, follows redirects, and gives the page.
    async fn go(&mut self, address: &str, mut form: &[(&str, &str)]) -> String {
        let mut address = address.to_owned();
        loop {
            let method = if form.is_empty() { Method::GET } else { Method::POST };
            let request = match address.strip_prefix(PUBLIC_URL).unwrap_or(&address) {
                path if path.starts_with('/') => {
                    let cookies = Vec::from_iter(
                        self.cookies.iter().map(|(name, value)| format!("{name}={value}")),
                    );
                    let request =
                        self.server.request(method, path).header("cookie", cookies.join("; "));
                    request.header("host", "reviews.test").header("sec-fetch-site", "same-origin")
                }
                outside => {
                    assert!(outside.starts_with("http://127.0.0.1:"), "{outside}");
                    client().request(method, outside)
                }
            };
            let request =
                if form.is_empty() { request } else { request.form(std::mem::take(&mut form)) };
            let reply = request.send().await.unwrap();
            for cookie in reply.headers().get_all("set-cookie") {
                let (name, value) =
                    cookie.to_str().unwrap().split(';').next().unwrap().split_once('=').unwrap();
                self.cookies.insert(name.to_owned(), value.to_owned());
            }
            let Some(next) = reply.headers().get("location") else {
                let (status, page) = (reply.status(), reply.text().await.unwrap());
                assert_eq!(status, 200, "{address}: {page}");
                return page;
            };
            address = next.to_str().unwrap().to_owned();
        }
    }

    async fn json(&mut self, path: &str) -> Value {
        serde_json::from_str(&self.go(path, &[]).await).unwrap()
    }

    /// Makes an App on GitHub, and gives the page that led there.
    async fn create_app(&mut self, form: &[(&str, &str)]) -> String {
        let page = self.go("/setup/app", form).await;
        let (action, manifest) = (
            attribute(&page, "form.message", "action"),
            attribute(&page, "[name=manifest]", "value"),
        );
        let on_github = self.go(&action, &[("manifest", &manifest)]).await;
        self.go(&attribute(&on_github, "a", "href"), &[]).await;
        page
    }

    async fn sign_in(&mut self) {
        self.go("/sign-in/github", &[]).await;
    }
}

#[track_caller]
fn attribute(page: &str, selector: &str, name: &str) -> String {
    let (document, parsed) =
        (scraper::Html::parse_document(page), scraper::Selector::parse(selector).unwrap());
    let found = document.select(&parsed).next().and_then(|element| element.attr(name));
    found.unwrap_or_else(|| panic!("no {selector} in {page}")).to_owned()
}

/// An empty server that is told nothing about GitHub, and the address that its log gives.
async fn empty_server(test: &TestDb, folder: &tempfile::TempDir) -> (Server, String) {
    let cli = test.cli().env_remove("GITHUB_API_URL").env("PATH", folder.path());
    // The fake's repositories say that they are on github.com, where nobody signs in here.
    let flags =
        ["--setup", "--public-url", PUBLIC_URL, "--show-unverified", "acme/*", "--key-file"];
    let server = cli.args(flags).arg(folder.path().join("key")).serve().await;
    let code = server.process.stderr().rsplit("setup?code=").next().unwrap()[..64].to_owned();
    (server, format!("/setup?code={code}"))
}

#[tokio::test]
#[ignore = "needs openssl"]
async fn from_an_empty_server_through_the_app_to_a_webhook_that_changes_a_figure() {
    let (test, folder) = (TestDb::new().await, tempfile::tempdir().unwrap());
    let (github, app) = github_with_app(&folder).await;
    let (server, setup) = empty_server(&test, &folder).await;
    let mut ines = Visitor { server: &server, cookies: BTreeMap::new() };
    ines.go(&setup, &[]).await;
    ines.create_app(&[("organisation", "acme"), ("address", &github.url)]).await;
    let manifest = app.lock().unwrap().manifest.clone();
    assert_eq!(
        json!([manifest["hook_attributes"]["url"], manifest["public"]]),
        json!([format!("{PUBLIC_URL}/webhooks/github"), false])
    );
    let page = ines.go(&format!("{}/install", github.url), &[]).await;
    let version = attribute(&page, "[name=version]", "value");
    ines.go(
        "/setup/repositories",
        &[("repository", REPO), ("more", "acme/absent"), ("version", &version)],
    )
    .await;
    ines.sign_in().await;
    eventually("the first passes are over", async || {
        let status = ines.json("/api/v1/status").await;
        // An admin also sees the repository that GitHub never confirmed.
        json!([status["repositories"][0]["state"], status["repositories"][1]["state"]])
            == json!(["failing", "current"])
    })
    .await;
    let figure = "/api/v1/time-to-merge?range=all";
    let merged = ines.json(figure).await["merged"].as_i64().unwrap();

    // No list shows this pull request as updated, so no survey can bring it.
    let story = Story::pull(41, "ann", 0).merged("bob", 4);
    github.put(REPO, story.clone());
    let body = payload("closed", &story).to_string();
    assert_eq!(post_signed(&server, "pull_request", body.clone(), "a guess").await, 401);
    assert_eq!(post_signed(&server, "pull_request", body, WEBHOOK_SECRET).await, 202);
    eventually("the merge counts", async || ines.json(figure).await["merged"] == merged + 1).await;
    eventually("the status shows the delivery and the installation's budget", async || {
        let status = ines.json("/api/v1/status").await;
        status["webhooks"]["last_handled_at"].is_string() && status["budgets"][0]["owner"] == "acme"
    })
    .await;
}

#[tokio::test]
#[ignore = "needs openssl"]
async fn a_second_app_leaves_sign_in_alone_unless_it_is_asked_to_move_it() {
    let (test, folder) = (TestDb::new().await, tempfile::tempdir().unwrap());
    let (github, app) = github_with_app(&folder).await;
    let (server, setup) = empty_server(&test, &folder).await;
    let visitor = || Visitor { server: &server, cookies: BTreeMap::new() };
    let mut ines = visitor();
    ines.go(&setup, &[]).await;
    let form = [
        ("organisation", "acme"),
        ("address", &github.url),
        ("several", "on"),
        ("no_webhook", "on"),
    ];
    assert!(ines.create_app(&form).await.contains("data-submit-at-once"));
    let manifest = app.lock().unwrap().manifest.clone();
    assert_eq!(
        json!([manifest["public"], manifest["hook_attributes"], manifest["default_events"]]),
        json!([true, null, null])
    );
    ines.sign_in().await;

    let warning = ines.go("/setup/app", &[("organisation", "zeta"), ("move_sign_in", "on")]).await;
    assert!(
        warning.contains("locked out") && !warning.contains("data-submit-at-once"),
        "{warning}"
    );
    let page = ines.create_app(&[("organisation", "zeta")]).await;
    assert!(page.contains("go on signing in") && !page.contains("data-submit-at-once"), "{page}");
    let mut later = visitor();
    later.sign_in().await;
    for member_of_acme in [&mut ines, &mut later] {
        assert!(member_of_acme.go("/settings", &[]).await.contains("ines"));
    }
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
        page.contains(" of 5000 points are left") && page.contains("class=\"warning\"><b>acme/web"),
        "{page}"
    );
    assert!(cli().arg("doctor").run().await.success().stdout.contains("entered in the browser"));
    assert!(!(log + &page + &cli().arg("sync").run().await.success().stdout).contains(TOKEN));
}

#[tokio::test]
#[ignore = "needs openssl, Chromium and the packages of .ci/browser"]
async fn in_a_browser_by_token_and_by_app() {
    let folder = tempfile::tempdir().unwrap();
    let (github, _) = github_with_app(&folder).await;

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
