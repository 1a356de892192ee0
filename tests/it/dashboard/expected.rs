//! Two real histories against figures that a separate program worked out from the definitions.

use serde_json::{Map, Value, json};

use crate::support::{Server, TestDb, shared};

const DURATIONS: [&str; 4] = ["time_to_merge", "open_to_merge", "first_review", "first_response"];

/// Asserts that the server gives every figure in `../shared/expected/v2/{name}.json`.
pub async fn assert_agrees(server: &Server, name: &str) {
    let text = std::fs::read_to_string(shared(&format!("expected/v2/{name}.json"))).unwrap();
    let mut expected: Value = serde_json::from_str(&text).unwrap();
    // That program does not read conflicts, and the backup marks this approved one as having one.
    if name == "secp256k1" {
        assert_eq!(expected["open"]["1142"]["waiting_on"].take(), "merge");
        expected["open"]["1142"]["waiting_on"] = "author".into();
    }
    // It also takes an "ACK" that says no more for a comment that the author must answer.
    for number in if name == "secp256k1" { &["1898"][..] } else { &["941", "942", "952"] } {
        assert_eq!(expected["open"][number]["waiting_on"].take(), "author");
        expected["open"][number]["waiting_on"] = "reviewers".into();
    }
    let mut differences = Vec::new();
    compare(name, &expected, &figures(server, &expected).await, &mut differences);
    let first = differences[..differences.len().min(40)].join("\n");
    assert!(differences.is_empty(), "{} figures differ:\n{first}", differences.len());
}

/// What the server says, in the shape of the expected file.
async fn figures(server: &Server, expected: &Value) -> Value {
    let repo = expected["repo"].as_str().unwrap();
    let api = async |report: &str, query: &str| {
        server.json(&format!("/api/v1/{report}?repo={repo}&{query}")).await
    };
    let mut windows = Vec::new();
    for wanted in expected["windows"].as_array().unwrap() {
        let [from, to] = ["from", "to"].map(|end| wanted[end].as_str().unwrap());
        let query = format!("from={from}&to={to}");
        let mut window = json!({"from": from, "to": to});
        let merges = api("time-to-merge", &query).await;
        window["merged"] = merges["merged"].clone();
        for name in DURATIONS {
            window[name] = pick(&merges[name], &["count", "p50", "p75", "p90"]);
        }
        let reviewers = api("reviewers", &query).await;
        window["pulls_reviewed"] = counts(&reviewers["reviewers"], "pulls_reviewed");
        let bots = api("bots", &query).await;
        window["bot_comments"] = counts(&bots["bots"], "comments");
        windows.push(window);
    }

    let mut merged_pulls = Map::new();
    let mut cursor = Some(String::new());
    while let Some(place) = cursor {
        let query = format!("range=all&dated=merged&bots=include&limit=400&cursor={place}");
        let page = api("pulls", &query).await;
        for pull in page["pulls"].as_array().unwrap() {
            let number = &pull["number"];
            let detail =
                server.json(&format!("/api/v1/repos/{repo}/pulls/{number}?range=all")).await;
            let mut figures = pick(&detail, &DURATIONS);
            figures["stages"] = detail["stages"].clone();
            merged_pulls.insert(number.to_string(), figures);
        }
        cursor = page["next"].as_str().map(str::to_owned);
    }

    let queue = api("queue", "limit=1000").await;
    let open = Map::from_iter(queue["pulls"].as_array().unwrap().iter().map(|pull| {
        let asked = Vec::from_iter(pull["asked"].as_array().unwrap().iter().map(|it| &it["login"]));
        (pull["number"].to_string(), json!({"waiting_on": pull["waiting_on"], "asked": asked}))
    }));
    let milestones = api("milestones", "").await;
    let with_items = milestones["milestones"].as_array().unwrap().iter();
    let with_items = with_items
        .filter(|milestone| milestone["open"] != 0 || milestone["closed"] != 0)
        .map(|milestone| (milestone["number"].to_string(), pick(milestone, &["open", "closed"])));
    json!({
        "repo": queue["data"]["repository"],
        "pulls": api("pulls", "range=all&bots=include&limit=1").await["total"],
        "open": open,
        "milestones": Map::from_iter(with_items),
        "windows": windows,
        "merged_pulls": merged_pulls,
    })
}

fn pick(object: &Value, fields: &[&str]) -> Value {
    Value::from_iter(fields.iter().map(|field| (*field, object[field].clone())))
}

/// By login, without zeros. Two bots may share a login.
fn counts(rows: &Value, field: &str) -> Value {
    let mut counts = json!({});
    for row in rows.as_array().unwrap().iter().filter(|row| row[field] != 0) {
        let count = &mut counts[row["login"].as_str().unwrap()];
        *count = json!(count.as_i64().unwrap_or(0) + row[field].as_i64().unwrap());
    }
    counts
}

/// Percentiles agree to within a second, and everything else exactly.
fn compare(path: &str, expected: &Value, actual: &Value, differences: &mut Vec<String>) {
    match (expected, actual) {
        (Value::Object(left), Value::Object(right)) => {
            for key in left.keys().chain(right.keys().filter(|key| !left.contains_key(*key))) {
                compare(&format!("{path}/{key}"), &expected[key], &actual[key], differences);
            }
        }
        (Value::Array(left), Value::Array(right)) if left.len() == right.len() => {
            for (index, (left, right)) in left.iter().zip(right).enumerate() {
                compare(&format!("{path}/{index}"), left, right, differences);
            }
        }
        (Value::Number(left), Value::Number(right))
            if left.is_f64() && (left.as_f64().unwrap() - right.as_f64().unwrap()).abs() <= 1.0 => {
        }
        _ if expected == actual => {}
        _ => differences.push(format!("{path}: expected {expected}, got {actual}")),
    }
}

#[tokio::test]
#[ignore = "needs ../shared"]
async fn both_backups_give_every_expected_figure_and_a_second_import_changes_nothing() {
    let names = ["secp256k1", "bitcoin-gui"];
    let test = TestDb::new().await;
    let import = async || {
        let archives = names.map(|name| shared(&format!("data/{name}.tar.gz")));
        test.cli().arg("import").args(archives).run().await.success().stdout
    };
    let first = import().await;
    assert!(first.contains("1845 new, 0 updated, 0 unchanged"), "{first}");
    let server = test.cli().serve().await;
    for name in names {
        assert_agrees(&server, name).await;
    }

    let reports = async || {
        let mut replies = Vec::new();
        for report in ["time-to-merge", "reviewers", "bots", "milestones", "queue", "pulls"] {
            let path = format!("/api/v1/{report}?range=all&as_of=2026-12-01");
            replies.push(server.json(&path).await);
        }
        replies
    };
    let before = reports().await;
    let second = import().await;
    assert!(second.contains("0 new, 0 updated, 1845 unchanged"), "{second}");
    assert!(before == reports().await, "a report changed");
}
