//! Every route, as everyone who may not see the private repository. Its name must not show, and
//! each reply must be the one that a twin server gives, which never held the repository.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use regex::Regex;
use reqwest::Method;
use serde_json::{Value, json};
use turnaround::testing::{catalog, web};

use super::history::{self, MARK, OPEN, PRIVATE};
use super::shares::share;
use super::{Company, Visitor, header, sign_in};
use crate::support::{Server, TestDb, open_router};

const FORMS: [&str; 5] = ["", ".svg", ".png", ".csv", ".json"];
/// These answer without credentials. All else must refuse.
const OPEN_ROUTES: [&str; 6] =
    ["/healthz", "/static/", "/favicon", "/sign-", "/shared/", "/webhooks/"];

/// The router's `Debug` output quotes each path.
pub async fn routes(test: &TestDb) -> BTreeSet<String> {
    let app = web::App::new(test.db.clone(), web::Options::default());
    let router = format!("{:?}", open_router(app).await);
    let paths = router.split('"').filter(|text| text.starts_with('/') && !text.contains("_axum_"));
    paths.map(str::to_owned).collect()
}

pub struct Links {
    pub frozen: Vec<String>,
    pub shared: Vec<String>,
    pub boards: Vec<String>,
}

/// The addresses to try for a route. A new route with a placeholder must be added here.
pub fn addresses(route: &str, links: &Links) -> Vec<String> {
    let charts = catalog::names().into_iter().map(|name| format!("/charts/{name}"));
    let each = |starts: Vec<String>, endings: &[&str]| {
        let with_endings = |start| endings.iter().map(move |ending| format!("{start}{ending}"));
        Vec::from_iter(starts.iter().flat_map(with_endings))
    };
    let filled = |placeholder: &str, values: &[&str]| {
        let paths = values.iter().map(|value| route.replace(placeholder, value));
        Vec::from_iter(paths.map(|path| {
            path.replace("{number}", "1").replace("{tag}", "v1.0").replace("{id}", "1")
        }))
    };
    let found = match route {
        "/charts/{name}" => each(charts.collect(), &FORMS),
        "/charts/{name}/embed" => each(charts.collect(), &["/embed"]),
        "/charts/{name}/freeze" | "/charts/{name}/share" | "/charts/{name}/pin" => {
            filled("{name}", &["queue"])
        }
        "/frozen/{id}" => each(links.frozen.clone(), &FORMS),
        "/frozen/{id}/embed" => each(links.frozen.clone(), &["/embed"]),
        "/shared/{secret}" => each(links.shared.clone(), &FORMS),
        "/shared/{secret}/embed" => each(links.shared.clone(), &["/embed"]),
        "/shares/{id}/expiry"
        | "/shares/{id}/revoke"
        | "/frozen/{id}/withdraw"
        | "/boards/{id}/freeze"
        | "/boards/{id}/share" => filled("{id}", &["unknown"]),
        "/settings/{page}" => filled("{page}", &["repositories", "people"]),
        "/boards/{id}" => links.boards.clone(),
        "/badges/{metric}" => ["?range=all", "?repo=acme/zebra"]
            .map(|query| format!("/badges/merged.svg{query}"))
            .into(),
        "/badges/{metric}/share" => filled("{metric}", &["merged"]),
        "/nudges" => vec![route.to_owned(), format!("{route}?person=bo")],
        "/messages/preview" => vec![format!("{route}?schedule=Daily")],
        // An admin's request would generate the sample, which has a test of its own.
        "/sample/" | "/sample/{*path}" => Vec::new(),
        "/static/{file}" => filled("{file}", &["app.css", "app.js"]),
        "/bots/{login}" => filled("{login}", &["plain-ci[bot]", "zebra-ci[bot]"]),
        "/teams/{team}" => filled("{team}", &["plain-team", "zebra-team"]),
        "/people/{login}" => filled("{login}", &["bo", "zebra-reviewer"]),
        "/api/v1/choices" => ["repo", "team", "author", "reviewer", "label", "base", "milestone"]
            .map(|field| format!("{route}?field={field}"))
            .into(),
        "/compare" | "/api/v1/compare" => {
            ["repo", "team", "author", "reviewer", "label", "milestone"]
                .map(|group| format!("{route}?range=all&metric=opened&group={group}"))
                .into()
        }
        "/search" => ["1", "z", "a"].map(|text| format!("{route}?q={text}")).into(),
        _ if route.contains("{owner}") => filled("{owner}/{name}", &[OPEN.name, PRIVATE.name]),
        _ => vec![route.to_owned()],
    };
    assert!(!found.concat().contains('{'), "the walk cannot fill in {route}");
    let filters =
        ["repo=acme/zebra", "reviewer=zebra-reviewer", "team=zebra-team", "label=bug&range=all"];
    let is_filtered = |path: &&String| !path.contains(['.', '?']) && !path.starts_with("/charts/");
    let filtered = found.iter().filter(is_filtered);
    let filtered = Vec::from_iter(filtered.flat_map(|path| filters.map(|f| format!("{path}?{f}"))));
    [found, filtered].concat()
}

/// Calls of every tool at `/mcp`, with and without a filter.
pub async fn tool_calls(server: &Server, visitor: &Visitor) -> Vec<Value> {
    let listed = visitor.ask(server, "tools/list", json!({})).await.1;
    let names = listed["result"]["tools"].as_array().unwrap().iter().map(|tool| &tool["name"]);
    let calls = names.flat_map(|name| {
        let arguments = match name.as_str().unwrap() {
            "pull_request" => json!([{"repo": OPEN.name, "number": 1}, {"repo": PRIVATE.name, "number": 1}]),
            "compare" => ["repo", "team", "reviewer"].iter().map(|group| json!({"group": group, "range": "all", "metric": "opened"})).collect(),
            _ => json!([{"range": "all"}, {"repo": PRIVATE.name}, {"repo": "acme/none"}, {"team": "none"}, {"author": "none"}]),
        };
        let arguments: Vec<Value> = serde_json::from_value(arguments).unwrap();
        arguments.into_iter().map(move |arguments| json!({"name": name, "arguments": arguments}))
    });
    calls.collect()
}

/// The status and the body. Every reply's security headers are checked on the way.
async fn fetch(server: &Server, visitor: &Visitor, path: &str) -> (u16, String) {
    let reply = visitor.get(server, path).await;
    let policy = header(&reply, "content-security-policy");
    let is_embed = path.split('?').next().unwrap().ends_with("/embed");
    assert!(policy.starts_with("default-src 'none'") && !policy.contains("unsafe"), "{path}");
    assert_eq!(policy.contains("frame-ancestors 'none'"), !is_embed, "{path}");
    assert_eq!(header(&reply, "x-content-type-options"), "nosniff", "{path}");
    assert!(header(&reply, "strict-transport-security").starts_with("max-age"), "{path}");
    let status = reply.status().as_u16();
    // A form's mark against double clicks is random.
    static ONCE: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r#"name="once" value="[^"]*""#).unwrap());
    let body = reply.bytes().await.unwrap();
    (status, ONCE.replace_all(&String::from_utf8_lossy(&body), "").into_owned())
}

async fn freeze(server: &Server, visitor: &Visitor) -> String {
    let reply = visitor.post(server, "/charts/reviewer-load/freeze?range=all", &[]).await;
    assert_eq!(reply.status(), 303);
    header(&reply, "location").to_owned()
}

/// Gives the path of a new board.
pub async fn pin(server: &Server, visitor: &Visitor, name: &str) -> String {
    let reply =
        visitor.post(server, "/charts/reviewer-load/pin?range=all", &[("name", name)]).await;
    header(&reply, "location").split('#').next().unwrap().to_owned()
}

#[tokio::test]
async fn no_route_shows_anything_of_a_private_repository() {
    let (real, twin) = (Company::without_history().await, Company::without_history().await);
    history::import(&real.test, &[OPEN]).await;
    let token = real.token(&["--repo", OPEN.name]).await;
    let settings = "[[destinations]]\nname = 'chat'\nkind = 'teams'\n[[schedules]]\nname = 'Daily'\ntime = '09:00'\ndestination = 'chat'";
    let with_messages = |company: &Company| {
        let never_used = format!("{}/hook", company.github.url);
        company
            .cli()
            .config(settings)
            .env("TURNAROUND_DESTINATION_CHAT", never_used)
            .args(["--admin", "ines"])
    };
    let server = with_messages(&real).serve().await;
    let (ines, otto) = (sign_in(&server, "ines").await, sign_in(&server, "otto").await);
    let mut links = Links {
        frozen: vec![freeze(&server, &otto).await],
        shared: Vec::new(),
        boards: vec![pin(&server, &otto, "Open").await],
    };
    for chart in ["time-to-merge", "reviewer-load"] {
        links.shared.push(share(&server, &otto, chart, "").await);
    }
    for path in [format!("{}/share", links.boards[0]), "/badges/merged/share?range=all".to_owned()]
    {
        links.shared.push(
            header(&otto.post(&server, &path, &[]).await, "location")
                .replace("boards?new=", "shared/"),
        );
    }
    let folder = tempfile::tempdir().unwrap();
    let export = folder.path().join("export.jsonl");
    real.test.cli().args(["export", "--out"]).arg(&export).run().await.success();
    twin.test.cli().arg("import").arg(&export).run().await.success();
    let twin_server = with_messages(&twin).serve().await;

    history::import(&real.test, &[PRIVATE]).await;
    let deployment =
        json!({ "id": 1, "repo": PRIVATE.name, "commit": "ab".repeat(20), "service": "zebra-api" });
    let deployer = real.token(&["deployer", "--deployments"]).await;
    let posted = deployer.request(&server, Method::POST, "/api/v1/deployments").json(&deployment);
    assert_eq!(posted.send().await.unwrap().status(), 201);
    for company in [&real, &twin] {
        let jobs = "INSERT INTO sync_jobs (host, source, repo_id) SELECT host, name, id FROM repos";
        company.execute(jobs).await;
    }
    links.frozen.push(freeze(&server, &ines).await);
    links.boards.push(pin(&server, &ines, "About zebra").await);
    links.frozen.push(
        header(&ines.post(&server, &format!("{}/freeze", links.boards[1]), &[]).await, "location")
            .to_owned(),
    );
    share(&server, &ines, "queue", "?repo=acme/zebra").await;
    let link_as_token = Visitor::Token(links.shared[0].replace("/shared/", "turnaround_"));
    let outsiders = [
        (Visitor::Nobody, Visitor::Nobody, false),
        (link_as_token.clone(), link_as_token, false),
        (otto, sign_in(&twin_server, "otto").await, true),
        (token.clone(), token, true),
    ];

    let routes = routes(&real.test).await;
    assert!(routes.len() > 40 && routes.contains("/webhooks/github"), "{routes:?}");
    let mut shown_to_insider = BTreeSet::new();
    for route in &routes {
        let is_open = OPEN_ROUTES.iter().any(|start| route.starts_with(start));
        for path in addresses(route, &links) {
            let is_echoed = path.contains(MARK);
            // This also warms the cache with what the others must not get.
            if fetch(&server, &ines, &path).await.1.contains(MARK) && !is_echoed {
                shown_to_insider.insert(route.as_str());
            }
            for (visitor, as_twin, may_read) in &outsiders {
                let ask_both = async || {
                    tokio::join!(
                        fetch(&server, visitor, &path),
                        fetch(&twin_server, as_twin, &path)
                    )
                };
                let mut replies = ask_both().await;
                if replies.0 != replies.1 {
                    // Waits are measured to the minute, which may have turned in between.
                    replies = ask_both().await;
                }
                let ((status, body), expected) = replies;
                assert!(is_echoed || !body.contains(MARK), "{path} as {visitor:?}: {body}");
                assert!(
                    status < 500 && (*may_read || is_open || status == 401),
                    "{path}: {status}"
                );
                assert_eq!((status, body), expected, "{path} as {visitor:?}");
            }
            let forged = ines.request(&server, Method::POST, &path);
            let forged = forged.header("origin", "https://other.test").send().await.unwrap();
            assert!(matches!(forged.status().as_u16(), 403 | 405), "{path}");
        }
    }
    for call in tool_calls(&server, &ines).await {
        let is_echoed = call.to_string().contains(MARK);
        if ines.ask(&server, "tools/call", call.clone()).await.1.to_string().contains(MARK)
            && !is_echoed
        {
            shown_to_insider.insert("/mcp");
        }
        for (visitor, as_twin, may_read) in &outsiders {
            let ask_both = async || {
                let (own, twins) = (call.clone(), call.clone());
                tokio::join!(
                    visitor.ask(&server, "tools/call", own),
                    as_twin.ask(&twin_server, "tools/call", twins)
                )
            };
            let mut replies = ask_both().await;
            if replies.0 != replies.1 {
                replies = ask_both().await;
            }
            let (reply, expected) = replies;
            assert!(
                is_echoed || !reply.1.to_string().contains(MARK),
                "{call} as {visitor:?}: {reply:?}"
            );
            assert_eq!(reply.0, if *may_read { 200 } else { 401 }, "{call} as {visitor:?}");
            assert_eq!(reply, expected, "{call} as {visitor:?}");
        }
    }
    for (visitor, ..) in &outsiders {
        for path in ["/charts/queue/freeze?repo=acme/zebra", "/charts/queue/share?repo=acme/zebra"]
        {
            assert!(visitor.post(&server, path, &[]).await.status().is_client_error(), "{path}");
        }
    }
    for route in [
        "/",
        "/pulls",
        "/status",
        "/api/v1/status",
        "/api/v1/choices",
        "/charts/{name}",
        "/frozen/{id}",
        "/boards",
        "/boards/{id}",
        "/api/v1/boards",
        "/messages/preview",
        "/nudges",
        "/delivery",
        "/mcp",
    ] {
        assert!(shown_to_insider.contains(route), "{route} had nothing to hide");
    }
}
