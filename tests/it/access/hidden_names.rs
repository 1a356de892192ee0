//! With individuals hidden, no dimension, table, download or link has a colleague's name or that of
//! a small team. Only the queue and one pull request keep them.

use std::collections::BTreeSet;

use regex::Regex;
use scraper::{Html, Selector};
use serde_json::{Value, json};

use super::history::{self, PRIVATE};
use super::walk::{Links, addresses, pin, routes, tool_calls};
use super::{Company, Visitor, header, sign_in};
use crate::support::Server;

const TEAMS: &str = "
targets.overloaded_at = 1
[teams]
solo = ['ana']
duo = ['bo', 'zebra-author']
trio = ['ana', 'bo', 'zebra-reviewer']
";
const CODE_OWNERS: &str = "/part0/ @bo @acme/solo ana@mail.test\n/part1/ @acme/duo @acme/trio\n";
const HIDDEN: &str = r"\b(ana|bo|zebra-author|zebra-reviewer|zebra-team|solo|duo)\b";

async fn company() -> Company {
    let company = Company::without_history().await;
    history::import(&company.test, &[PRIVATE]).await;
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("CODEOWNERS");
    std::fs::write(&path, CODE_OWNERS).unwrap();
    let repo = format!("https://{}/{}", PRIVATE.host, PRIVATE.name);
    company.test.cli().arg("import").arg(path).args(["--repo", &repo]).run().await.success();
    company
}

async fn serve(company: &Company, is_hidden: bool) -> Server {
    company.cli().config(&format!("hide_individuals = {is_hidden}{TEAMS}")).serve().await
}

async fn json(visitor: &Visitor, server: &Server, path: &str) -> Value {
    visitor.get(server, path).await.json().await.unwrap()
}

/// The names in a reply, but for the filter's menus, which show no figure.
async fn names_in(visitor: &Visitor, server: &Server, path: &str) -> BTreeSet<String> {
    let reply = visitor.get(server, path).await;
    let is_page = header(&reply, "content-type").starts_with("text/html");
    let mut text = reply.text().await.unwrap();
    if is_page {
        let page = Html::parse_document(&text);
        let menus = Selector::parse("section.filters").unwrap();
        text = page.select(&menus).fold(page.html(), |text, menu| text.replace(&menu.html(), ""));
    }
    let text = text.replace("%40", "@").replace("%2F", "/");
    Regex::new(HIDDEN).unwrap().find_iter(&text).map(|name| name.as_str().to_owned()).collect()
}

#[tokio::test]
async fn no_route_names_a_colleague_or_a_small_team() {
    let company = company().await;
    let server = serve(&company, false).await;
    let ines = sign_in(&server, "ines").await;
    let pull = json(&ines, &server, "/api/v1/pulls?limit=1").await;
    let dimensions = Vec::from_iter(pull["pulls"][0]["dimensions"].as_object().unwrap().keys());
    assert!(dimensions.len() > 15);
    let board = pin(&server, &ines, "Load").await;
    let mut links = Links { frozen: Vec::new(), shared: Vec::new(), boards: vec![board] };
    let by_teams = ["/charts/by-team".to_owned(), "/charts/time-to-merge?team=solo".to_owned()];
    let compared =
        ["team", "code_owner", "head"].map(|name| format!("/charts/compare?group={name}"));
    for chart in by_teams.iter().chain(&compared) {
        let (path, query) = chart.split_once('?').unwrap_or((chart, ""));
        for (action, made) in [("freeze", &mut links.frozen), ("share", &mut links.shared)] {
            let reply = ines.post(&server, &format!("{path}/{action}?{query}"), &[]).await;
            assert_eq!(reply.status(), 303, "{chart}");
            let secret = header(&reply, "location")
                .split_once("new=")
                .map(|(_, secret)| format!("/shared/{}", &secret[..64]));
            made.push(secret.unwrap_or(header(&reply, "location").to_owned()));
        }
    }

    let keeps_names = |route: &String| {
        ["queue", "standup", "/pulls/{number}", "/choices", "/search", "/people/"]
            .iter()
            .any(|part| route.contains(part))
    };
    let routes = routes(&company.test).await.into_iter().filter(|route| !keeps_names(route));
    let mut paths = Vec::from_iter(routes.flat_map(|route| addresses(&route, &links)));
    let names = Regex::new(HIDDEN).unwrap();
    paths.retain(|path| !names.is_match(path) && !path.contains(".png") && !path.contains("site"));
    for dimension in dimensions {
        let starts = [
            "/compare",
            "/compare.csv",
            "/api/v1/compare",
            "/charts/compare.svg",
            "/charts/compare.json",
        ];
        paths.extend(starts.map(|start| format!("{start}?range=all&group={dimension}")));
    }
    paths.extend(["/reviewers.csv?table=teams", "/areas.csv?table=owners"].map(String::from));
    let mut telling = Vec::new();
    for path in &paths {
        telling.extend((!names_in(&ines, &server, path).await.is_empty()).then_some(path.as_str()));
    }
    let by_owner = "/compare.csv?range=all&group=code_owner";
    for path in [
        "/pulls.csv",
        "/api/v1/pulls",
        "/charts/by-team.csv",
        by_owner,
        &links.frozen[3],
        &links.shared[3],
    ] {
        assert!(telling.contains(&path), "{path} had nothing to hide");
    }

    drop(server);
    let server = serve(&company, true).await;
    let mut leaks = Vec::new();
    for path in telling {
        let names = names_in(&ines, &server, path).await;
        leaks.extend((!names.is_empty()).then(|| format!("{path}: {names:?}")));
    }
    for call in tool_calls(&server, &ines).await {
        let reply = ines.ask(&server, "tools/call", call.clone()).await.1;
        // An error lists the values of the filter, with no figure.
        let answer = reply["result"]["structuredContent"].to_string();
        let keeps_names = call["name"] == "queue" || call["name"] == "pull_request";
        leaks
            .extend((!keeps_names && names.is_match(&answer)).then(|| format!("{call}: {answer}")));
    }
    // Her own links' filters are listed for her to revoke, with no figure.
    let own_links = Regex::new(r#"^/boards(\?\S*)?: \{"solo"\}$"#).unwrap();
    leaks.retain(|leak| !own_links.is_match(leak));
    assert_eq!(leaks, [""; 0]);
}

#[tokio::test]
async fn small_groups_count_as_people_and_say_that_they_are_hidden() {
    let company = company().await;
    let account =
        super::github::Account { id: 7, membership: Some("active"), reads: vec![PRIVATE.id] };
    company.github.world().accounts.insert("ana".to_owned(), account);
    let server = serve(&company, true).await;
    let (ines, ana) = (sign_in(&server, "ines").await, sign_in(&server, "ana").await);
    for (filter, as_ines, as_ana) in [
        ("team=solo", 403, 200),
        ("not_team=duo", 403, 403),
        ("team=trio", 200, 200),
        ("code_owner=@bo", 403, 403),
        ("code_owner=bo", 403, 403),
        ("code_owner=@acme/solo", 403, 200),
        ("code_owner=ana@mail.test", 403, 403),
        ("code_owner=@acme/trio", 200, 200),
        ("head=ana/*", 403, 200),
        ("head=feature/*", 200, 200),
    ] {
        let path = format!("/api/v1/time-to-merge?{filter}");
        let statuses =
            [ines.get(&server, &path).await.status(), ana.get(&server, &path).await.status()];
        assert_eq!(statuses, [as_ines, as_ana], "{filter}");
    }
    let compared = json(&ines, &server, "/api/v1/compare?group=team").await;
    assert_eq!(
        (&compared["groups"][0]["key"], &compared["total"], &compared["hidden"]),
        (&json!("trio"), &json!(1), &json!(2))
    );

    // Ana wrote the second, and the fourth is a colleague's.
    let list = json(&ana, &server, "/api/v1/pulls?range=all").await;
    let pull = |number: i64| {
        list["pulls"].as_array().unwrap().iter().find(|pull| pull["number"] == number).unwrap()
    };
    assert_eq!(
        [&pull(2)["author"], &pull(2)["dimensions"]["reviewer"]],
        [&json!("ana"), &json!([null, null])]
    );
    assert_eq!(pull(4).get("author"), Some(&Value::Null));
    assert!(pull(4)["time_to_merge"].is_number());
    assert_eq!(
        json(&ana, &server, "/api/v1/repos/acme/zebra/pulls/4").await["author"],
        "zebra-author"
    );
    let queue = names_in(&ines, &server, "/api/v1/queue").await;
    assert!(queue.contains("zebra-author"), "{queue:?}");
    let standup = json(&ines, &server, "/api/v1/standup?since=2020-01-01").await;
    assert!(!Regex::new(HIDDEN).unwrap().is_match(&standup["merged"].to_string()));

    for chart in [
        "compare?group=reviewer",
        "reviewer-heat-map",
        "reviewer-load",
        "who-reviews-whom",
        "queue",
    ] {
        let page = ines.get(&server, &format!("/charts/{chart}")).await.text().await.unwrap();
        assert!(
            page.contains("individuals")
                && !page.contains("No data fits")
                && !page.contains("in these weeks"),
            "{chart}"
        );
    }
}

#[tokio::test]
async fn a_chart_that_only_its_subject_may_see_cannot_be_shared() {
    let company = company().await;
    let account =
        super::github::Account { id: 7, membership: Some("active"), reads: vec![PRIVATE.id] };
    company.github.world().accounts.insert("ana".to_owned(), account);
    let server = serve(&company, true).await;
    let ana = sign_in(&server, "ana").await;
    assert_eq!(ana.get(&server, "/charts/time-to-merge?author=ana").await.status(), 200);
    assert_eq!(
        ana.post(&server, "/charts/time-to-merge/share?author=ana", &[]).await.status(),
        403
    );
}

#[tokio::test]
async fn any_chart_that_was_frozen_with_such_a_name_is_hidden_afterwards() {
    let company = company().await;
    let agreement = "[[agreements]]\nteam = 'duo'\nrule = 'lines'\nlimit = '400'\ngoal = '80%'";
    let server = company.cli().config(&format!("{TEAMS}{agreement}")).serve().await;
    let (ines, mut telling) = (sign_in(&server, "ines").await, Vec::new());
    let charts = turnaround::testing::catalog::names().into_iter().map(|name| (name, ""));
    for (name, query) in
        charts.chain(["shares", "shares-over-time"].map(|name| (name, "&group=work&split=team")))
    {
        let reply =
            ines.post(&server, &format!("/charts/{name}/freeze?range=all{query}"), &[]).await;
        // A chart of one milestone needs that milestone.
        if reply.status() == 303 {
            let path = format!("{}.json", header(&reply, "location"));
            telling.extend(
                (!names_in(&ines, &server, &path).await.is_empty()).then_some((name, path)),
            );
        }
    }
    let names = Vec::from_iter(telling.iter().map(|(name, _)| *name));
    assert!(
        ["scorecard", "shares", "agreement"].iter().all(|name| names.contains(name)),
        "{names:?}"
    );

    drop(server);
    let server = serve(&company, true).await;
    for (name, path) in telling {
        assert_eq!(ines.get(&server, &path).await.status(), 403, "{name}");
    }
}

#[tokio::test]
async fn a_label_that_is_also_a_small_teams_name_can_be_frozen() {
    let company = company().await;
    let config = format!("hide_individuals = true{TEAMS}bug = ['bo']");
    let server = company.cli().config(&config).serve().await;
    let ines = sign_in(&server, "ines").await;
    for path in ["by-label/freeze?range=all", "before-and-after/freeze?range=all&group=label"] {
        let reply = ines.post(&server, &format!("/charts/{path}"), &[]).await;
        assert_eq!(reply.status(), 303, "{path}");
        let chart = json(&ines, &server, &format!("{}.json", header(&reply, "location"))).await;
        assert!(chart["rows"].as_array().unwrap().iter().any(|row| row["key"] == "bug"), "{chart}");
    }
}
