//! What the API promises whatever the report: errors, its document, and caching.

use std::collections::BTreeSet;

use reqwest::Method;
use serde_json::Value;

use super::history::pull;
use super::site::{Site, assert_has, repo, rows, shared};

#[track_caller]
fn problem(path: &str, status: u16) -> Value {
    let reply = shared().get(path);
    assert_eq!(reply.status, status, "{path}: {}", reply.text());
    assert_eq!(reply.header("content-type"), "application/problem+json", "{path}");
    let problem: Value = serde_json::from_str(reply.text()).unwrap();
    assert_has!(problem, {"status": status});
    problem
}

#[test]
fn a_bad_parameter_is_a_400_that_names_it() {
    let many = String::from_iter((0..1001).map(|n| format!("label={n}&")));
    let long = format!("author={}", "a".repeat(513));
    for (report, query) in [
        ("time-to-merge", "colour=red"),
        ("time-to-merge", "limit=5"),
        ("time-to-merge", "from=yesterday"),
        ("time-to-merge", "from=2025-02-30"),
        ("time-to-merge", "from=2025-03-02&to=2025-03-01"),
        ("time-to-merge", "to=%2B99999-01-01"),
        ("time-to-merge", "range=0d"),
        ("time-to-merge", "range=this-sprint"),
        ("time-to-merge", "against=2025-02-01..2025-01-01"),
        ("time-to-merge", "not_kind=bugfix"),
        ("time-to-merge", "not_team=nobody"),
        ("compare", "group=colour"),
        ("compare", "metric=speed"),
        ("compare", "sort=rounds"),
        ("time-to-merge", "range=90d&from=2025-01-01"),
        ("time-to-merge", "by=day&from=1970-01-01&to=2999-01-01"),
        ("reviewers", "tz=Mars/Olympus"),
        ("reviewers", "team=nobody"),
        ("reviewers", "clock=business&clock=calendar"),
        ("bots", "bots=yes"),
        ("bots", "as_of=0001-01-01T00:00:00Z"),
        ("bots", "label=a%00b"),
        ("bots", &many),
        ("bots", &long),
        ("milestones", "page=0"),
        ("queue", "waiting_on=me"),
        ("queue", "cursor=garbage"),
        ("standup", "since=2999-01-01"),
        ("pulls", "limit=1001"),
        ("pulls", "limit=0"),
        ("pulls", "min=-1"),
        ("pulls", "sort=1;DROP"),
    ] {
        let name = query.split('=').next().unwrap();
        let problem = problem(&format!("/api/v1/{report}?{query}"), 400);
        assert_has!(problem, {"parameter": name});
        assert!(problem["detail"].as_str().unwrap().contains(name), "{problem}");
    }
}

#[test]
fn what_is_not_there_is_a_404() {
    let name = repo([pull(1, "ana"), super::history::issue(2)]).name;
    for path in [
        "time-to-merge?repo=no/such".to_owned(),
        format!("pulls?repo={name}&repo=no/such"),
        "repos/no/such/pulls/1".to_owned(),
        format!("repos/{name}/pulls/2"),
        format!("repos/{name}/pulls/3"),
        format!("repos/{name}/pulls/99999999999"),
        format!("repos/{name}/pulls/1?as_of=2020-01-01"),
        format!("repos/{name}/milestones/1"),
        "nothing".to_owned(),
    ] {
        problem(&format!("/api/v1/{path}"), 404);
    }
}

#[test]
fn every_report_answers_with_no_data_and_at_the_ends_of_time() {
    let site = Site::new("");
    assert_has!(site.json("/api/v1/time-to-merge"), {
        "merged": 0,
        "time_to_merge": {"count": 0, "p50": null},
        "data": {"repositories": 0, "fresh_at": null},
    });
    let all_answer = |query: &str| {
        for report in
            ["time-to-merge", "reviewers", "bots", "milestones", "queue", "standup", "pulls"]
        {
            site.json(&format!("/api/v1/{report}?{query}"));
        }
    };
    all_answer("");
    site.repo().with([pull(1, "ana").review(1, "bo").merge(2), pull(2, "ana").ask(1, "bo")]);
    all_answer("as_of=1970-01-01T00:00:00Z&tz=Pacific/Honolulu");
    all_answer("as_of=2999-12-31&clock=business");
    all_answer("from=2999-12-31&tz=Pacific/Kiritimati");
    all_answer("to=1970-01-01");
    // Samoa skipped this day.
    all_answer("from=2011-12-30&to=2011-12-30&tz=Pacific/Apia");
}

/// A schema in a few words: its type, its name, or its values.
fn shape(schema: &Value) -> String {
    let each = |list: &Value| Vec::from_iter(rows(list).iter().map(shape)).join("|");
    match schema {
        Value::String(text) => text.clone(),
        Value::Array(_) => each(schema),
        _ if schema["$ref"].is_string() => {
            shape(&schema["$ref"]).rsplit('/').next().unwrap().into()
        }
        _ if schema["items"].is_object() => format!("[{}]", shape(&schema["items"])),
        _ => {
            let mut kinds = ["enum", "oneOf", "type"].into_iter();
            kinds.find_map(|kind| schema.get(kind)).map_or("any".to_owned(), shape)
        }
    }
}

/// Each value has a line of its own, so that one more breaks no promise.
fn described(name: String, schema: &Value) -> Vec<String> {
    if let Some(choices) = schema["anyOf"].as_array() {
        return choices.iter().flat_map(|choice| described(name.clone(), choice)).collect();
    }
    // One value is still a valid list of values.
    let values = schema["enum"].as_array().or(schema["items"]["enum"].as_array());
    let kinds = values.map_or(std::slice::from_ref(schema), Vec::as_slice);
    kinds.iter().map(|kind| format!("{name}: {}", shape(kind))).collect()
}

/// One line for each route, parameter, field and value.
fn promises(document: &Value) -> BTreeSet<String> {
    let mut lines = BTreeSet::new();
    for (path, item) in document["paths"].as_object().unwrap() {
        let reply = &item["get"]["responses"]["200"]["content"]["application/json"]["schema"];
        lines.insert(format!("GET {path}: {}", shape(reply)));
        for parameter in item["get"]["parameters"].as_array().into_iter().flatten() {
            lines.insert(format!("GET {path} {}", shape(&parameter["name"])));
            lines
                .extend(described(format!("?{}", shape(&parameter["name"])), &parameter["schema"]));
        }
    }
    for (name, schema) in document["components"]["schemas"].as_object().unwrap() {
        for part in schema["allOf"].as_array().map_or(std::slice::from_ref(schema), Vec::as_slice) {
            match part["properties"].as_object() {
                Some(fields) => lines.extend(
                    fields
                        .iter()
                        .map(|(field, schema)| format!("{name}.{field}: {}", shape(schema))),
                ),
                None => lines.extend(described(name.clone(), part)),
            }
        }
    }
    lines
}

/// The API may grow, but what is in api.txt stays. `UPDATE_SNAPSHOT=1` records the additions,
/// and never removes a line.
#[test]
fn the_openapi_document_keeps_its_routes_and_fields() {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/it/dashboard/api.txt");
    let promises = promises(&shared().json("/api/v1/openapi.json"));
    let stored =
        BTreeSet::from_iter(std::fs::read_to_string(path).unwrap().lines().map(str::to_owned));
    assert!(stored.len() > 100, "the snapshot is empty");
    let broken = Vec::from_iter(stored.difference(&promises));
    assert!(broken.is_empty(), "no longer in the API: {broken:#?}");
    if std::env::var_os("UPDATE_SNAPSHOT").is_some() {
        let lines = promises.iter().map(|line| format!("{line}\n"));
        return std::fs::write(path, String::from_iter(lines)).unwrap();
    }
    let added = Vec::from_iter(promises.difference(&stored));
    assert!(added.is_empty(), "record these with UPDATE_SNAPSHOT=1: {added:#?}");
}

#[test]
fn the_openapi_document_spells_values_as_the_api_does() {
    let document = shared().json("/api/v1/openapi.json");
    assert_has!(
        document["components"]["schemas"]["PullState"]["enum"],
        ["open", "merged", "closed"]
    );
    let repo = repo([pull(1, "ana")]);
    let mut tried = 0;
    for parameter in rows(&document["paths"]["/api/v1/pulls"]["get"]["parameters"]) {
        for value in parameter["schema"]["enum"].as_array().into_iter().flatten() {
            repo.report(&format!("pulls?{}={}", shape(&parameter["name"]), shape(value)));
            tried += 1;
        }
    }
    assert!(tried > 50, "only {tried}");
}

#[test]
fn an_etag_holds_until_a_write_and_no_reply_is_stale() {
    let site = Site::new("");
    let mut repo = site.repo().with([pull(1, "ana").merge(1)]);
    let path = "/api/v1/time-to-merge?from=2025-03-01&to=2025-03-31";
    let if_changed =
        |tag: &str| site.send(site.request(Method::GET, path).header("if-none-match", tag));
    for merged in 2..=5 {
        let before = site.get(path);
        assert_eq!(before.header("cache-control"), "private, no-cache");
        let unchanged = if_changed(&format!("\"other\", {}", before.header("etag")));
        assert_eq!((unchanged.status, unchanged.text()), (304, ""));

        repo = repo.with([pull(merged, "ana").merge(1)]);
        let after = if_changed(before.header("etag"));
        assert_eq!(after.status, 200);
        assert_eq!(serde_json::from_str::<Value>(after.text()).unwrap()["merged"], merged);
    }
    site.configure("[bots]\nana = 'other'");
    assert_has!(site.json(path), {"merged": 0, "bots_left_out": 5});
}

#[test]
fn an_error_is_not_kept_and_head_does_not_empty_the_cache() {
    let (site, path) = (shared(), "/api/v1/pulls?repo=acme/late&range=all");
    let missing = site.get(path);
    assert_eq!((missing.status, missing.header("cache-control")), (404, "no-store"));
    site.repo_named("acme/late").with([pull(1, "ana")]);
    let head = site.send(site.request(Method::HEAD, path));
    assert_eq!((head.status, head.text()), (200, ""));
    assert_has!(site.json(path), {"total": 1});
}

#[test]
fn every_field_and_parameter_has_a_description() {
    fn lacking(place: &str, value: &Value, found: &mut Vec<String>, seen: &mut usize) {
        let is_described = |schema: &Value| {
            let choices = schema["oneOf"].as_array().into_iter().flatten();
            choices
                .chain([schema])
                .any(|schema| schema["description"].as_str().is_some_and(|text| text.len() > 5))
        };
        let fields = value["properties"]
            .as_object()
            .into_iter()
            .flatten()
            .map(|(name, schema)| (name.as_str(), schema));
        let parameters = value["parameters"]
            .as_array()
            .into_iter()
            .flatten()
            .map(|parameter| (parameter["name"].as_str().unwrap(), parameter));
        for (name, schema) in fields.chain(parameters) {
            *seen += 1;
            found.extend((!is_described(schema)).then(|| format!("{place}: {name}")));
        }
        match value {
            Value::Object(parts) => parts
                .iter()
                .for_each(|(key, part)| lacking(&format!("{place}/{key}"), part, found, seen)),
            Value::Array(parts) => parts.iter().for_each(|part| lacking(place, part, found, seen)),
            _ => {}
        }
    }
    let (mut found, mut seen) = (Vec::new(), 0);
    lacking("", &shared().json("/api/v1/openapi.json"), &mut found, &mut seen);
    assert!(found.is_empty() && seen > 1000, "of {seen}: {found:#?}");
}
