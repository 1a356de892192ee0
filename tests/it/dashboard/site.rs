//! The real importer and router on a real database, behind calls that block.
//!
//! Most tests share one site, each with a repository of its own.

use std::net::SocketAddr;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicU32, Ordering};

use reqwest::header::HeaderMap;
use reqwest::{Client, Method, RequestBuilder};
use serde_json::Value;
use tokio::runtime::Runtime;
use turnaround::testing::model::{self, Body, GITHUB_HOST, Record, RepoRef, Time};
use turnaround::testing::{Settings, import, ingest, web};

use super::graph::Graph;
use super::history::{Item, Milestone, id_of, time};
use crate::support::{TestDb, client, open_router};

/// The settings of the shared site.
pub const TEAMS: &str = "[teams]\ncore = ['bo', 'cy']\nweb = ['ana', 'di']\n";

/// Outlives each test, as the shared site must.
static RUNTIME: LazyLock<Runtime> = LazyLock::new(|| Runtime::new().unwrap());
static SHARED: LazyLock<Site> = LazyLock::new(|| Site::new(TEAMS));

pub fn block_on<T>(future: impl Future<Output = T>) -> T {
    RUNTIME.block_on(future)
}

/// A new repository on the shared site, with these items.
pub fn repo(items: impl IntoIterator<Item = Item>) -> Repo<'static> {
    shared().repo().with(items)
}

pub fn shared() -> &'static Site {
    &SHARED
}

pub struct Site {
    pub test: TestDb,
    pub url: String,
    client: Client,
    server: tokio::task::AbortHandle,
}

pub struct Reply {
    pub status: u16,
    pub headers: HeaderMap,
    pub body: Vec<u8>,
}

impl Reply {
    pub fn text(&self) -> &str {
        std::str::from_utf8(&self.body).unwrap()
    }

    pub fn header(&self, name: &str) -> &str {
        self.headers.get(name).map_or("", |value| value.to_str().unwrap())
    }
}

impl Site {
    pub fn new(settings: &str) -> Self {
        let site = block_on(async {
            let test = TestDb::new().await;
            let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
            let url = format!("http://{}", listener.local_addr().unwrap());
            let router = open_router(web::App::new(test.db.clone(), web::Options::default())).await;
            let service = router.into_make_service_with_connect_info::<SocketAddr>();
            let server = tokio::spawn(axum::serve(listener, service).into_future());
            Self { test, url, client: client(), server: server.abort_handle() }
        });
        site.configure(settings);
        site
    }

    pub fn configure(&self, settings: &str) {
        let settings: Settings = toml::from_str(settings).unwrap();
        block_on(ingest::apply_settings(&self.test.db, &settings)).unwrap();
    }

    pub fn repo(&self) -> Repo<'_> {
        static NEXT: AtomicU32 = AtomicU32::new(1);
        self.repo_named(&format!("acme/r{}", NEXT.fetch_add(1, Ordering::Relaxed)))
    }

    /// In an organisation of its own, where everyone is new.
    pub fn lone_repo(&self) -> Repo<'_> {
        self.repo_named(&format!("{}/lone", self.repo().name.replace('/', "-")))
    }

    pub fn repo_named(&self, name: &str) -> Repo<'_> {
        Repo { site: self, name: name.to_owned(), id: id_of(name), milestones: Vec::new() }
    }

    pub fn request(&self, method: Method, path: &str) -> RequestBuilder {
        self.client.request(method, format!("{}{path}", self.url))
    }

    pub fn send(&self, request: RequestBuilder) -> Reply {
        block_on(async {
            let response = request.send().await.unwrap();
            let (status, headers) = (response.status().as_u16(), response.headers().clone());
            Reply { status, headers, body: response.bytes().await.unwrap().to_vec() }
        })
    }

    pub fn get(&self, path: &str) -> Reply {
        self.send(self.request(Method::GET, path))
    }

    /// The body of a reply that must be a 200.
    #[track_caller]
    pub fn text(&self, path: &str) -> String {
        let reply = self.get(path);
        assert_eq!(reply.status, 200, "GET {path}: {}", reply.text());
        reply.text().to_owned()
    }

    #[track_caller]
    pub fn json(&self, path: &str) -> Value {
        serde_json::from_str(&self.text(path)).unwrap()
    }
}

impl Drop for Site {
    fn drop(&mut self) {
        self.server.abort();
    }
}

pub struct Repo<'a> {
    pub site: &'a Site,
    pub name: String,
    pub id: u64,
    milestones: Vec<Milestone>,
}

impl Repo<'_> {
    /// Imports the items from a file.
    pub fn with(self, items: impl IntoIterator<Item = Item>) -> Self {
        let line = |item: Item| format!("{}\n", item.saved(&self.name, self.id, &self.milestones));
        let file = tempfile::NamedTempFile::new().unwrap();
        let lines = String::from_iter(items.into_iter().map(line));
        if !lines.is_empty() {
            std::fs::write(&file, lines).unwrap();
            let summary =
                block_on(import(&self.site.test.db, &[file.path().into()], None)).unwrap();
            assert!(summary.refused.is_empty(), "{summary}");
        }
        self
    }

    /// Stores its milestones as a sync would, also those that no item is in.
    pub fn with_milestones(self, milestones: &[Milestone]) -> Self {
        let created = time("2020-01-01T00:00:00Z");
        for milestone in milestones {
            let stored = model::Milestone {
                is_closed: Some(false),
                created_at: Some(created),
                updated_at: Some(created),
                due_on: milestone.due_on,
                ..model::Milestone::titled(milestone.number, &milestone.title)
            };
            self.write(created, Body::Milestone(stored));
        }
        Self { milestones: milestones.to_vec(), ..self }
    }

    /// Imports a CODEOWNERS file.
    pub fn owned_by(self, text: &str) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let file = folder.path().join("CODEOWNERS");
        std::fs::write(&file, text).unwrap();
        let cli = self.site.test.cli().args(["import", "--repo", &self.name]).arg(file);
        block_on(cli.run()).success();
        self
    }

    /// Lets items join the milestone, which only they will bring.
    pub fn knowing(self, milestone: &Milestone) -> Self {
        Self { milestones: vec![milestone.clone()], ..self }
    }

    /// Says that nothing else happened up to then.
    pub fn known_until(self, at: Time) -> Self {
        self.write(at, Body::Repo { backfilling: None });
        self
    }

    /// A team's members, as a sync at that time would see them.
    pub fn seeing_team(self, at: Time, slug: &str, logins: &[&str]) -> Self {
        let account = |login: &&str| model::Account::user(Some(id_of(login) as i64), login);
        let members = logins.iter().map(account).collect();
        self.write(at, Body::Team(model::Team { slug: slug.to_owned(), members }));
        self
    }

    pub fn backfilling(self, at: Time, backfilling: bool) -> Self {
        self.write(at, Body::Repo { backfilling: Some(backfilling) });
        self
    }

    /// Stores commits, tags and deployments as a sync would.
    pub fn shipping(self, graph: Graph) -> Self {
        self.write(Time::UNIX_EPOCH, Body::Delivery(Box::new(graph.0)));
        self
    }

    fn write(&self, seen_at: Time, body: Body) {
        let (host, name) = (GITHUB_HOST.to_owned(), self.name.clone());
        let repo = RepoRef { host, github_id: Some(self.id as i64), name };
        block_on(ingest::write(&self.site.test.db, vec![Record { repo, seen_at, body }])).unwrap();
    }

    /// A report of the API on this repository, as in `report("bots?range=all")`.
    #[track_caller]
    pub fn report(&self, report: &str) -> Value {
        let joint = if report.contains('?') { '&' } else { '?' };
        self.site.json(&format!("/api/v1/{report}{joint}repo={}", self.name))
    }

    #[track_caller]
    pub fn pull(&self, number: impl std::fmt::Display) -> Value {
        self.site.json(&format!("/api/v1/repos/{}/pulls/{number}", self.name))
    }

    /// The numbers in a list of pull requests, in its order.
    #[track_caller]
    pub fn listed(&self, query: &str) -> Vec<i64> {
        numbers(&self.report(&format!("pulls?{query}"))["pulls"])
    }
}

#[track_caller]
pub fn rows(list: &Value) -> &[Value] {
    list.as_array().unwrap_or_else(|| panic!("not a list: {list}"))
}

pub fn numbers(list: &Value) -> Vec<i64> {
    rows(list).iter().map(|row| row["number"].as_i64().unwrap()).collect()
}

/// One field of each row.
pub fn column(list: &Value, field: &str) -> Value {
    rows(list).iter().map(|row| row[field].clone()).collect()
}

/// Asserts that `actual` has the fields that the JSON names, with those values. A list must have
/// the same length and order.
macro_rules! assert_has {
    ($actual:expr, $($expected:tt)+) => {
        $crate::dashboard::site::assert_fits(&$actual, &serde_json::json!($($expected)+), "")
    };
}
pub(crate) use assert_has;

#[track_caller]
pub fn assert_fits(actual: &Value, expected: &Value, path: &str) {
    match (actual, expected) {
        (Value::Object(actual), Value::Object(expected)) => {
            for (name, expected) in expected {
                let path = format!("{path}/{name}");
                let Some(actual) = actual.get(name) else { panic!("{path} is missing") };
                assert_fits(actual, expected, &path);
            }
        }
        (Value::Array(actual), Value::Array(expected)) if actual.len() == expected.len() => {
            for (index, (actual, expected)) in actual.iter().zip(expected).enumerate() {
                assert_fits(actual, expected, &format!("{path}/{index}"));
            }
        }
        (Value::Number(a), Value::Number(b))
            if (a.as_f64().unwrap() - b.as_f64().unwrap()).abs() < 1e-6 => {}
        _ => assert!(actual == expected, "{path}: expected {expected}, got {actual}"),
    }
}
