//! Real files from `../shared`, through the API and on the pages.

use serde_json::{Value, json};

use crate::support::{Server, TestDb, shared};

const CUDA: &str = "NVIDIA/cuda-python";

async fn serve(test: &TestDb, path: &str, expected: &str) -> Server {
    let said = test.cli().arg("import").arg(shared(path)).run().await.success().stdout;
    assert!(said.contains(expected), "{said}");
    test.cli().serve().await
}

async fn pull(server: &Server, repo: &str, number: i32) -> Value {
    server.json(&format!("/api/v1/repos/{repo}/pulls/{number}")).await
}

fn column(rows: &Value, name: &str) -> Value {
    rows.as_array().unwrap().iter().map(|row| row[name].clone()).collect()
}

fn sorted(list: Value) -> Value {
    let mut list = list.as_array().unwrap().clone();
    list.sort_by_key(|value| value.to_string().to_lowercase());
    list.into()
}

/// The table in `../shared/pages/README.md`. Bots are `[login, reviews, comments]`.
fn five_pages() -> Value {
    let (copier, actions, greptile) =
        ("copy-pr-bot[bot]", "github-actions[bot]", "greptile-apps[bot]");
    json!([
        {"number": 2670, "author": "juenglin", "merged_by": "juenglin", "hours": [42.0, 72.0],
         "asked": ["leofang", "mdboom", "rparolin"], "reviewers": ["mdboom"],
         "bots": [[copier, 0, 2], [actions, 0, 1]], "milestone": [49, "cuda.core 1.2.0"]},
        {"number": 1184, "author": "Andy-Jost", "merged_by": "Andy-Jost", "hours": [0.15, 24.0],
         "asked": ["rparolin"], "reviewers": ["mdboom", "rparolin"],
         "bots": [[copier, 0, 2], [actions, 0, 1], [greptile, 1, 0]],
         "milestone": [26, "cuda.core beta 10"]},
        {"number": 1188, "author": "cpcloud", "merged_by": "cpcloud", "hours": [0.4, 24.0],
         "asked": ["leofang", "mdboom", "rwgk"], "reviewers": ["mdboom"],
         "bots": [[copier, 0, 1], [actions, 0, 2], [greptile, 1, 0]],
         "milestone": [30, "cuda-python 13.1.0 & 12.9.5"]},
        {"number": 2852, "author": actions, "merged_by": "jpascucci-nv", "hours": [2.5, 39.4],
         "asked": [], "reviewers": ["jpascucci-nv"],
         "bots": [[copier, 0, 1], [actions, 0, 1]], "milestone": [52, "cuda.core 1.3.0"]},
    ])
}

#[tokio::test]
#[ignore = "needs ../shared"]
async fn the_five_saved_pages_give_their_table() {
    let test = TestDb::new().await;
    let server = serve(&test, "pages", "Pull requests: 5 new").await;
    for row in five_pages().as_array().unwrap() {
        let number = row["number"].as_i64().unwrap() as i32;
        let pull = pull(&server, CUDA, number).await;
        let bots = pull["bots"].as_array().unwrap().iter();
        let found = json!({
            "number": pull["number"], "author": pull["author"], "merged_by": pull["merged_by"],
            "hours": row["hours"],
            "asked": sorted(column(&pull["requests"], "reviewer")),
            "reviewers": sorted(column(&pull["reviewers"], "login")),
            "bots": sorted(bots.map(|bot| json!([bot["login"], bot["reviews"], bot["comments"]])).collect()),
            "milestone": [pull["milestone"]["number"], pull["milestone"]["title"]],
        });
        assert_eq!(&found, row);
        for (bound, expected) in ["min", "max"].into_iter().zip(row["hours"].as_array().unwrap()) {
            let hours = pull["open_to_merge_bounds"][bound].as_f64().unwrap() / 3600.0;
            assert!((hours - expected.as_f64().unwrap()).abs() < 0.05, "{number}: {bound} {hours}");
        }

        let page = server.text(&format!("/repos/{CUDA}/pulls/{number}")).await;
        let page = String::from_iter(scraper::Html::parse_document(&page).root_element().text());
        let people =
            ["asked", "reviewers"].into_iter().flat_map(|key| row[key].as_array().unwrap());
        let bots = row["bots"].as_array().unwrap().iter().map(|bot| &bot[0]);
        for name in people.chain(bots).chain([&row["author"], &row["milestone"][1], &json!("≈")])
        {
            assert!(page.contains(name.as_str().unwrap()), "{number}: no {name}");
        }
    }

    let reviewers = &pull(&server, CUDA, 1184).await["reviewers"];
    let dismissed = reviewers.as_array().unwrap().iter().filter(|who| who["dismissed"] == true);
    assert_eq!(column(&dismissed.cloned().collect(), "login"), json!(["rparolin"]));
    let closed = pull(&server, CUDA, 7).await;
    assert_eq!(
        json!([closed["state"], closed["author"], closed["closed_by"], closed["reviewers"]]),
        json!(["closed", "jordanhubbard", "vzhurba01", []])
    );
    assert!(closed["closed_at"].as_str().unwrap().starts_with("2021-10-20"));
    let milestones = server.json("/api/v1/milestones").await;
    assert_eq!(sorted(column(&milestones["milestones"], "number")), json!([26, 30, 49, 52]));
    // Every kind of duration says that it rests on days.
    let reviewer = &server.json("/api/v1/reviewers").await["reviewers"][0];
    let bot = &server.json("/api/v1/bots?bots=only").await["bots"][0];
    let change =
        &server.json("/api/v1/time-to-merge?from=2026-01-01&to=2026-12-01").await["change"];
    for summary in
        [&reviewer["response_time"], &bot["time_to_merge"], &change["time_to_merge"]["previous"]]
    {
        assert_eq!(summary["approximate"], true, "{summary}");
    }
}

#[tokio::test]
#[ignore = "needs ../shared"]
async fn rest_replies_give_what_they_hold_and_no_data_for_the_rest() {
    let test = TestDb::new().await;
    let server = serve(&test, "data/rest", "lack the review requests").await;
    assert_eq!(server.json("/api/v1/pulls?range=all&bots=include").await["total"], 49);
    let report = server.json("/api/v1/time-to-merge?range=all").await;
    assert_eq!(report["merged"], 26);
    assert!((report["open_to_merge"]["p50"].as_f64().unwrap() - 67_448.5).abs() <= 1.0);
    // Only three pull requests have their reviews in these files.
    assert_eq!(report["first_review"]["count"], 3);
    assert_eq!(pull(&server, "panjf2000/ants", 51).await["first_review"], 12_073);
    let milestones = server.json("/api/v1/milestones?repo=panjf2000/ants").await;
    assert_eq!(milestones["milestones"], json!([]));
}

#[tokio::test]
#[ignore = "needs ../shared"]
async fn pages_saved_from_a_browser_give_exact_times() {
    let test = TestDb::new().await;
    let server = serve(&test, "data/html", "Pull requests: 2 new").await;
    let vets = pull(&server, "department-of-veterans-affairs/vets-api", 23158).await;
    let fields = ["state", "author", "opened_at", "base", "labels", "lines", "uncertainty"];
    assert_eq!(
        json!(fields.map(|field| &vets[field])),
        json!(["open", "cilestin", "2025-07-17T23:26:10Z", "master", ["claimsApi"], 133, 0])
    );
    assert_eq!(column(&vets["requests"], "at"), json!(["2025-07-17T23:26:11Z"]));
    assert_eq!(column(&vets["bots"], "reviews"), json!([1]));
    let coconut = pull(&server, "lsj5031/CoconutClaw", 16).await;
    assert_eq!(coconut["title"], "🧹 Refactor Duplicate Provider Run Functions (CI Fix)");
    assert_eq!(coconut["opened_at"], "2026-03-20T20:42:24Z");
    assert_eq!(column(&coconut["bots"], "login"), json!(["google-labs-jules[bot]"]));
}

#[tokio::test]
#[ignore = "needs ../shared"]
async fn graphql_replies_load_and_unusable_files_are_refused_with_advice() {
    let test = TestDb::new().await;
    let files = ["data/mathlib-graphql.tar.gz", "data/gh-pr-list.json"].map(shared);
    let said = test.cli().arg("import").args(files).run().await.failure().stdout;
    for expected in ["196 new", "3 refused", "errors/13918.json: ", "gh pr list --state all"] {
        assert!(said.contains(expected), "{said}");
    }
    let server = test.cli().serve().await;
    let merged = server.json("/api/v1/time-to-merge?range=all&bots=include").await;
    assert_eq!(merged["merged"], 4 + 67);
}
