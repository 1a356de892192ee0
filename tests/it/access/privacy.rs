//! With individuals hidden, no route gives a person's figures to someone else.

use serde_json::Value;

use super::shares::share;
use super::walk::{Links, addresses, pin, routes};
use super::{Company, Visitor, header, sign_in};
use crate::support::Server;

/// He reviews and is asked, and opens nothing. So his name belongs only beside a pull request.
const REVIEWER: &str = "plain-reviewer";

/// The paths in a JSON reply at which his name stands.
fn places(value: &Value, path: &str, found: &mut Vec<String>) {
    match value {
        Value::String(text) if text.contains(REVIEWER) => found.push(path.to_owned()),
        Value::Array(values) => values.iter().for_each(|it| places(it, path, found)),
        Value::Object(fields) => {
            fields.iter().for_each(|(name, it)| places(it, &format!("{path}/{name}"), found))
        }
        _ => {}
    }
}

async fn shows_him(server: &Server, visitor: &Visitor, path: &str) -> bool {
    let body = visitor.get(server, path).await.text().await.unwrap();
    let Ok(json) = serde_json::from_str::<Value>(&body) else {
        // The queue and the standup say who holds each pull request, and the lists who reviewed it.
        let page = scraper::Html::parse_document(&body);
        let rows = scraper::Selector::parse(
            "tr:has(.ref), li:has(> a[href*='/pulls/']), .timeline, .facts, .life",
        )
        .unwrap();
        let beside_pulls: usize =
            page.select(&rows).map(|row| row.html().matches(REVIEWER).count()).sum();
        let lists_pulls = ["/queue.csv", "/pulls.csv", "/standup.md", "/standup", "/repos/"]
            .iter()
            .any(|it| path.starts_with(it));
        return !lists_pulls && body.matches(REVIEWER).count() > beside_pulls;
    };
    let mut found = Vec::new();
    places(&json, "", &mut found);
    let is_about_one_pull = |place: &String| {
        place.contains("/pulls/")
            || place.starts_with("/slowest/")
            || place.starts_with("/waiting/")
            || place == "/values"
    };
    !path.contains("/repos/") && !found.iter().all(is_about_one_pull)
}

#[tokio::test]
async fn no_route_gives_a_persons_figures_to_someone_else() {
    let company = Company::without_history().await;
    super::history::import(&company.test, &[super::history::OPEN]).await;
    let account = super::github::Account {
        id: 1102,
        membership: Some("active"),
        reads: vec![super::history::OPEN.id],
    };
    company.github.world().accounts.insert(REVIEWER.to_owned(), account);
    let token = company.token(&[]).await;
    let server =
        company.cli().args(["--admin", "ines"]).config("targets.overloaded_at = 1").serve().await;
    let (ines, himself) = (sign_in(&server, "ines").await, sign_in(&server, REVIEWER).await);
    let board = pin(&server, &ines, "Load").await;
    let freeze =
        async |path: &str| header(&ines.post(&server, path, &[]).await, "location").to_owned();
    let frozen = vec![
        freeze("/charts/reviewer-load/freeze?range=all").await,
        freeze(&format!("{board}/freeze")).await,
    ];
    let links = Links {
        frozen,
        shared: vec![share(&server, &ines, "who-reviews-whom", "?range=all").await],
        boards: vec![board],
    };
    let all = routes(&company.test).await.into_iter().flat_map(|route| addresses(&route, &links));
    let all = Vec::from_iter(all.filter(|path| !path.contains("zebra") && !path.contains(".png")));
    let mut telling = Vec::new();
    for path in &all {
        telling.extend(shows_him(&server, &ines, path).await.then_some(path.as_str()));
    }
    for path in [
        "/",
        "/reviewers",
        "/reviewers.csv",
        "/api/v1/queue",
        "/api/v1/standup",
        "/charts/queue.svg",
        &links.frozen[1],
        &links.shared[0],
    ] {
        assert!(telling.contains(&path), "{path} had nothing to hide");
    }

    let page = ines.get(&server, "/settings/people").await.text().await.unwrap();
    let version = &page.split("name=\"version\" value=\"").nth(1).unwrap()[..24];
    let form = [
        ("section", "hide_individuals"),
        ("action", "save"),
        ("value", "true"),
        ("version", version),
    ];
    assert_eq!(ines.post(&server, "/settings/people", &form).await.status(), 303);
    for path in telling {
        for visitor in [&ines, &token] {
            assert!(!shows_him(&server, visitor, path).await, "{path} as {visitor:?}");
        }
    }
    let about_him = [
        "/people/",
        "/api/v1/reviewers?reviewer=",
        "/time-to-merge?author=",
        "/badges/merged.svg?not_reviewer=",
        "/pulls.csv?commenter=",
        "/api/v1/queue?person=",
    ];
    for path in about_him.map(|start| format!("{start}{REVIEWER}")) {
        assert_eq!(
            [ines.get(&server, &path).await.status(), himself.get(&server, &path).await.status()],
            [403, 200],
            "{path}"
        );
    }
    let json = async |visitor: &Visitor, path| {
        visitor.get(&server, path).await.json::<Value>().await.unwrap()
    };
    let own = json(&himself, "/api/v1/reviewers").await;
    assert_eq!(
        (
            own["reviewers"].as_array().unwrap().len(),
            &own["reviewers"][0]["pulls_reviewed"],
            &own["active"]
        ),
        (1, &4.into(), &2.into())
    );
    assert_eq!(json(&ines, "/api/v1/compare?group=author").await["groups"], serde_json::json!([]));
    assert!(
        json(&ines, "/api/v1/queue").await["pulls"][0]["holders"].to_string().contains(REVIEWER)
    );
    assert_eq!(ines.get(&server, "/pulls?author=plain-ci[bot]").await.status(), 200);
}
