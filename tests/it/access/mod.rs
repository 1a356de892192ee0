//! Who gets in and what they see: the real binary, and a fake GitHub on loopback.

mod deployments;
mod doors;
mod github;
mod hidden_names;
mod history;
mod hosts;
mod leads;
mod limits;
mod modes;
mod privacy;
mod roles;
mod sample;
mod sessions;
mod shares;
mod sign_in;
mod tokens;
mod walk;

use reqwest::{Method, RequestBuilder, Response};
use serde_json::Value;

use crate::support::{Cli, Server, TestDb, client};
use github::Github;

/// Where people reach the servers under test. Nothing connects to it.
const ORIGIN: &str = "https://reviews.test";
const SESSION_COOKIE: &str = "__Host-turnaround-session";

/// A database, and a GitHub on which `ines` reads both repositories and `otto` only the open one.
struct Company {
    test: TestDb,
    github: Github,
}

impl Company {
    async fn new() -> Self {
        let company = Self::without_history().await;
        history::import(&company.test, &[history::OPEN, history::PRIVATE]).await;
        company
    }

    async fn without_history() -> Self {
        Self { test: TestDb::new().await, github: Github::start().await }
    }

    /// The binary, with sign-in for the members of `acme`.
    fn cli(&self) -> Cli {
        let cli = self.test.cli().env("GITHUB_API_URL", &self.github.url);
        cli.env("GITHUB_CLIENT_ID", github::CLIENT_ID)
            .env("GITHUB_CLIENT_SECRET", github::CLIENT_SECRET)
            .env("TURNAROUND_ALLOW_ORG", "Acme")
            .env("TURNAROUND_PUBLIC_URL", ORIGIN)
            .env("TURNAROUND_RATE_LIMIT", "0")
    }

    async fn token(&self, args: &[&str]) -> Visitor {
        let made = self.test.cli().args(["token", "create"]).args(args).run().await.success();
        Visitor::Token(made.stdout.trim().to_owned())
    }

    async fn execute(&self, sql: &'static str) {
        sqlx::raw_sql(sql).execute(self.test.db.primary()).await.unwrap();
    }

    /// Makes GitHub's last word on every session this old.
    async fn age_sessions(&self, minutes: i32) {
        let sql =
            "UPDATE sessions SET checked_at = now() - $1 * interval '1 minute', failed_at = NULL";
        sqlx::query(sql).bind(minutes).execute(self.test.db.primary()).await.unwrap();
    }
}

#[derive(Debug, Clone)]
enum Visitor {
    Nobody,
    Cookie(String),
    Token(String),
}

impl Visitor {
    fn request(&self, server: &Server, method: Method, path: &str) -> RequestBuilder {
        let request = server.request(method, path);
        match self {
            Self::Nobody => request,
            Self::Cookie(cookie) => request.header("cookie", cookie),
            Self::Token(token) => request.bearer_auth(token),
        }
    }

    async fn get(&self, server: &Server, path: &str) -> Response {
        self.request(server, Method::GET, path).send().await.unwrap()
    }

    /// As a form on one of the server's own pages does.
    async fn post(&self, server: &Server, path: &str, form: &[(&str, &str)]) -> Response {
        let request = self.request(server, Method::POST, path);
        request.header("sec-fetch-site", "same-origin").form(form).send().await.unwrap()
    }

    /// The status, and the reply to one request of MCP's revision 2025-11-25.
    async fn ask(&self, server: &Server, method: &str, params: Value) -> (u16, Value) {
        let call =
            serde_json::json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params});
        let request = self.request(server, Method::POST, "/mcp").json(&call);
        let request = request.header("accept", "application/json, text/event-stream");
        let request = request.header("mcp-protocol-version", "2025-11-25");
        let reply = request.header("sec-fetch-site", "same-origin").send().await.unwrap();
        (reply.status().as_u16(), reply.json().await.unwrap())
    }

    async fn status(&self, server: &Server) -> u16 {
        self.get(server, "/api/v1/pulls").await.status().as_u16()
    }

    /// The repositories that the filter offers.
    async fn repos(&self, server: &Server) -> Vec<String> {
        let reply = self.get(server, "/api/v1/choices?field=repo").await;
        assert_eq!(reply.status(), 200);
        let mut reply: Value = reply.json().await.unwrap();
        let mut names: Vec<String> = serde_json::from_value(reply["values"].take()).unwrap();
        names.sort();
        names
    }

    fn secret(&self) -> &str {
        match self {
            Self::Nobody => panic!("nobody has no secret"),
            Self::Cookie(text) | Self::Token(text) => text.rsplit(['=', '_']).next().unwrap(),
        }
    }
}

/// A browser that GitHub has just sent back.
struct Attempt {
    cookie: String,
    callback: String,
}

impl Attempt {
    async fn begin(server: &Server, login: &str, query: &str) -> Self {
        let leaving = server.get(&format!("/sign-in/github{query}")).await;
        let cookie = header(&leaving, "set-cookie").split(';').next().unwrap().to_owned();
        let authorize = header(&leaving, "location");
        assert!(authorize.starts_with("http://127.0.0.1:"), "{authorize}");
        let granted = client().get(authorize).header("cookie", login).send().await.unwrap();
        let back = url::Url::parse(header(&granted, "location")).unwrap();
        Self { cookie, callback: back[url::Position::BeforePath..].to_owned() }
    }

    async fn finish(&self, server: &Server) -> Response {
        Visitor::Cookie(self.cookie.clone()).get(server, &self.callback).await
    }
}

async fn sign_in(server: &Server, login: &str) -> Visitor {
    let reply = Attempt::begin(server, login, "").await.finish(server).await;
    assert_eq!(reply.status(), 303, "{}", reply.text().await.unwrap());
    Visitor::Cookie(header(&reply, "set-cookie").split(';').next().unwrap().to_owned())
}

/// Its first value, or nothing.
fn header<'a>(reply: &'a Response, name: &str) -> &'a str {
    reply.headers().get(name).map_or("", |value| value.to_str().unwrap())
}

/// Every row of the tables that hold credentials, as text and with binary columns decoded.
async fn stored(test: &TestDb) -> String {
    let sql = "SELECT concat((SELECT string_agg(s::text || encode(sealed, 'escape'), '') FROM sessions s),
        (SELECT string_agg(t::text, '') FROM api_tokens t), (SELECT string_agg(l::text, '') FROM share_links l))";
    sqlx::query_scalar(sql).fetch_one(test.db.primary()).await.unwrap()
}
