//! Any order and repetition of sources gives the same stored result.

use rand::rngs::ChaCha8Rng;
use rand::seq::{IndexedRandom, SliceRandom};
use rand::{RngExt, SeedableRng};
use serde_json::{Value, json};
use turnaround::testing::model::Time;

use super::story::{REPO, Story, life, repo_id};
use super::webhooks::{deliver, last_delivery, without_token};
use super::{FACTS, Rig, assert_same, everything, rows, save};

/// One source's view of some pull requests, each caught at some point of its life.
#[derive(Clone)]
enum Source {
    File(Value),
    Pages(String),
    Webhooks(Vec<(&'static str, Value)>),
    Sync(Vec<Story>),
}

/// As `gh pr list --json` prints it: no ids, and no `[bot]` on logins.
pub fn as_gh(story: &Story) -> Value {
    let item = &story.item;
    let login = |user: &Value| match user["login"].as_str() {
        Some("ghost") => json!({ "login": "" }),
        login => json!({ "login": login.map(|login| login.trim_end_matches("[bot]")) }),
    };
    let written = |kind: &str| -> Value {
        let events = story.events.iter().filter(|event| event["event"] == kind);
        let copy = |e: &Value| {
            json!({
                "author": login(&e["user"]), "body": e["body"], "state": e["state"],
                "createdAt": e["created_at"], "submittedAt": e["submitted_at"],
            })
        };
        events.map(copy).collect()
    };
    let state =
        if item["merged_at"].is_null() { item["state"].as_str().unwrap() } else { "merged" };
    json!({
        "number": item["number"], "url": item["html_url"], "title": item["title"],
        "state": state.to_uppercase(), "author": login(&item["user"]), "isDraft": item["draft"],
        "createdAt": item["created_at"], "updatedAt": item["updated_at"],
        "closedAt": item["closed_at"], "mergedAt": item["merged_at"], "labels": item["labels"],
        "reviews": written("reviewed"), "comments": written("commented"),
    })
}

/// As a table of its links: days and minutes, logins without ids, and no verbs.
fn as_page(story: &Story) -> String {
    const DAY: &str = "%b %-d, %Y";
    const MINUTE: &str = "%B %-d, %Y %H:%M";
    let text = |value: &Value| value.as_str().unwrap().to_owned();
    let url = text(&story.item["html_url"]);
    let link = |text: &str, path: &str| format!("| {text} | https://github.com/{path} |\n");
    let name = |user: &Value| match text(&user["login"]).strip_suffix("[bot]") {
        Some(app) => link(app, &format!("apps/{app}")),
        None => link(&text(&user["login"]), &text(&user["login"])),
    };
    let dated = |at: &Value, form: &str, anchor: String| {
        format!("| {} | {url}#{anchor} |\n", text(at).parse::<Time>().unwrap().format(form))
    };
    let reload = format!("| Please reload this page | {url} |\n");
    let author = &story.item["user"];
    let mut rows = vec![
        format!("| hovercard-subject-tag | pull_request:{} |\n", story.number()),
        format!("| og:author:username | {} |\n", text(&author["login"]).trim_end_matches("[bot]")),
        format!("| octolytics-dimension-repository_id | {} |\n", repo_id(REPO)),
        format!("| octolytics-dimension-repository_nwo | {REPO} |\n"),
        format!("| {} | {url}#top |\n", text(&story.item["title"])),
        name(author) + &link("acme:main", "acme/web/tree/main") + &link("a:b", "a/web/tree/b"),
        name(author) + &dated(&story.item["created_at"], DAY, "issue-1".into()) + &reload,
    ];
    for event in &story.events {
        let (objects, form, anchor) = match event["event"].as_str().unwrap() {
            "commented" => (String::new(), DAY, "issuecomment"),
            "reviewed" => (String::new(), DAY, "pullrequestreview"),
            "review_requested" if event["requested_team"].is_null() => {
                (name(&event["requested_reviewer"]), MINUTE, "event")
            }
            "review_requested" => (link("acme/core", "orgs/acme/teams/core"), MINUTE, "event"),
            "head_ref_force_pushed" => {
                (link("force-pushed", "acme/web/compare/a..b"), MINUTE, "event")
            }
            "labeled" => (link("bug", "acme/web/issues?q=label%3Abug"), DAY, "event"),
            "milestoned" => {
                let path = format!("acme/web/milestone/{}", story.item["milestone"]["number"]);
                (link(&text(&event["milestone"]["title"]), &path), DAY, "event")
            }
            "merged" => (link("9f8e7d6", "acme/web/commit/9f8e7d6"), DAY, "event"),
            "closed" if story.item["merged_at"].is_null() => (String::new(), DAY, "event"),
            "ready_for_review" | "convert_to_draft" => (String::new(), MINUTE, "event"),
            _ => continue,
        };
        let date = dated(&event["created_at"], form, format!("{anchor}-{}", event["id"]));
        rows.push(name(&event["actor"]) + &objects + &date + &reload);
    }
    rows.push(
        link("Sign up for free", "join") + &link("Sign in to comment", "login") + &reload + &reload,
    );
    rows.concat()
        + "| Terms | https://docs.github.com/site-policy/github-terms/github-terms-of-service |\n"
}

fn sources(lives: &[Vec<Story>], rng: &mut ChaCha8Rng) -> Vec<Source> {
    let mut caught = |share: f64| -> Vec<Story> {
        let some =
            lives.iter().filter_map(|life| life.choose(rng).filter(|_| rng.random_bool(share)));
        some.cloned().collect()
    };
    let reviews = |story: Story| {
        let found = story.events.into_iter().filter(|event| event["event"] == "reviewed");
        found.map(move |r| {
            json!({
                "id": r["id"], "user": r["user"], "state": r["state"], "body": "",
                "submitted_at": r["submitted_at"], "html_url": story.item["html_url"],
                "pull_request_url": format!("https://api.github.com/repos/{REPO}/pulls/{}", story.item["number"]),
            })
        })
    };
    let as_reply =
        |story: &Story| json!({ "data": { "repository": { "pullRequest": as_gh(story) } } });
    let openings = lives.iter().map(|life| life[0].clone());
    vec![
        Source::File(caught(0.4).into_iter().map(Value::from).collect()),
        Source::File(caught(0.6).into_iter().map(|story| story.item).collect()),
        Source::File(caught(0.6).into_iter().flat_map(reviews).collect()),
        Source::File(caught(0.6).iter().map(as_gh).collect()),
        Source::File(caught(0.6).iter().map(as_reply).collect()),
        Source::Webhooks(caught(1.0).iter().filter_map(last_delivery).collect()),
        Source::Webhooks(caught(1.0).iter().filter_map(last_delivery).collect()),
        Source::Pages(caught(0.6).iter().map(as_page).collect()),
        Source::Pages(caught(0.6).iter().map(as_page).collect()),
        // GitHub has every one, or sync would take the others for deleted.
        Source::Sync(openings.chain(caught(0.4)).collect()),
    ]
}

async fn load(sources: &[Source]) -> Rig {
    let (rig, folder) = (Rig::new(&[]).await, tempfile::tempdir().unwrap());
    let server = without_token(rig.cli()).arg(REPO).serve().await;
    for source in sources {
        match source {
            Source::File(value) => {
                let file = save(folder.path(), "source.json", value);
                rig.cli().arg("import").arg(file).run().await.success();
            }
            Source::Pages(text) => {
                let file = folder.path().join("pages.txt");
                std::fs::write(&file, text).unwrap();
                rig.cli().arg("import").arg(file).run().await.success();
            }
            Source::Webhooks(deliveries) => {
                for (event, payload) in deliveries {
                    assert_eq!(deliver(&server, event, payload).await, 202);
                }
                rig.drained().await;
            }
            Source::Sync(stories) => {
                stories.iter().for_each(|story| rig.github.put(REPO, story.clone()));
                rig.sync().run().await.success();
            }
        }
    }
    rig
}

#[tokio::test]
async fn any_order_and_repetition_of_sources_gives_the_same_result() {
    let seed = std::env::var("SEED").map_or(1, |seed| seed.parse().unwrap());
    let mut rng = ChaCha8Rng::seed_from_u64(seed);
    let lives = Vec::from_iter((1..=30).map(|number| life(number, &mut rng)));
    let sources = sources(&lives, &mut rng);
    let first = load(&sources).await;
    let expected = everything(&first.test).await;

    let mut orders = vec![Vec::from_iter(sources.iter().rev().cloned())];
    for _ in 0..2 {
        let mut order = sources.clone();
        order.extend(sources.sample(&mut rng, 2).cloned());
        order.shuffle(&mut rng);
        for source in &mut order {
            if let Source::Webhooks(deliveries) = source {
                deliveries.shuffle(&mut rng);
            }
        }
        orders.push(order);
    }
    for (index, order) in orders.iter().enumerate() {
        let what = format!("with seed {seed}, order {index} and the first");
        assert_same(&everything(&load(order).await.test).await, &expected, &what);
    }

    // Nor does anything partial or stale leave a trace once the whole history has come.
    let ends = Vec::from_iter(lives.iter().map(|life| life.last().unwrap().clone()));
    let folder = tempfile::tempdir().unwrap();
    let file = save(folder.path(), "whole.json", &ends.iter().cloned().map(Value::from).collect());
    first.cli().arg("import").arg(file).run().await.success();
    let clean = load(&[Source::Sync(ends)]).await;
    assert_same(
        &rows(&first.test, FACTS).await,
        &rows(&clean.test, FACTS).await,
        "mixed and clean",
    );
}
