//! Every metric by every dimension, against figures worked out from the list of pull requests.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde_json::{Value, json};
use turnaround::testing::model::Query;

use super::history::{HOUR, Item, START, account, after, hour, pull, time};
use super::pages::{link_to, select, text_of};
use super::properties::{milestones, random_items, releases, with_code};
use super::site::{Site, TEAMS, assert_fits, assert_has, column, rows};

const DAYS: [(&str, &str); 2] = [("2025-03-04", "2025-03-24"), ("2025-03-25", "2025-05-05")];
const WINDOW: &str = "from=2025-03-25&to=2025-05-05&against=2025-03-04..2025-03-24";
/// A row of the list cannot tell their values, which other tests work out for small cases.
const BEYOND_THE_LIST: [&str; 5] = ["on_parent", "open", "stuck", "oldest_wait", "wait_to_merge"];
const TARGETS: &str = "[targets]\nfirst_response = '20 hours'\ntime_to_merge = '3 days'\n";

static SITE: LazyLock<Site> = LazyLock::new(|| {
    let moved = "[[memberships]]\nteam = 'web'\nperson = 'bo'\nfrom = 2025-04-10";
    let site = Site::new(&format!("projects = ['A', 'B']\n{TEAMS}{TARGETS}{moved}"));
    for (name, seed, count) in [("acme/api", 5, 130), ("acme/web", 6, 50)] {
        let newcomers = (1..=6).map(|n| {
            pull(500 + n, &format!("new{}", n / 2)).opened(&hour(200 * n)).say(n * 6, "bo", "Hi")
        });
        let agents = pull(600, "Copilot").opened(&hour(700)).assign(0, "di").merge(9);
        let spam = pull(601, "new9").opened(&hour(700)).close(0.5);
        let items = random_items(seed, count).into_iter().map(varied).chain(newcomers);
        let repo = site.repo_named(name).with_milestones(&milestones());
        let repo = repo
            .with(items.chain([agents, spam]).chain(with_code()))
            .owned_by("/api/ @cy\n/web/ @bo");
        repo.shipping(releases()).known_until(after(time(START), 200 * 24));
    }
    site
});

/// Adds what random histories leave the same.
fn varied(item: Item) -> Item {
    let n = item.number as usize;
    let title = [format!("Revert \"Change {}\"", n.max(2) - 2), format!("Backport change {n}")];
    let item = item
        .set("/head", json!({"ref": (["fix/a-1", "develop", "feature/b-2"][n % 3])}))
        .set("/author_association", ["MEMBER", "NONE"][n / 3 % 2]);
    let item = if n.is_multiple_of(5) { item.set("/merged_by", account("cy")) } else { item };
    title.get(n % 7).map_or(item.clone(), |title| item.titled(title))
}

/// The valid values, as the error for an unknown one lists them.
fn valid(parameter: &str) -> Vec<String> {
    let reply = SITE.get(&format!("/api/v1/compare?{parameter}=nonsense"));
    assert_eq!(reply.status, 400);
    let problem: Value = serde_json::from_str(reply.text()).unwrap();
    let names = problem["detail"].as_str().unwrap().split_once("expected one of ").unwrap().1;
    names.trim_end_matches('.').split(", ").map(str::to_owned).collect()
}

fn compare(query: &str) -> Value {
    let metrics = Query::default().and_all("metric", valid("metric"));
    SITE.json(&format!("/api/v1/compare{metrics}&{WINDOW}&{query}"))
}

fn list(query: &str) -> Vec<Value> {
    rows(&SITE.json(&format!("/api/v1/pulls?limit=1000&{query}"))["pulls"]).to_vec()
}

fn picking(parameter: &str, group: &Value) -> String {
    Query::default().and(parameter, group["key"].as_str().unwrap()).to_string()[1..].to_owned()
}

/// The value that a metric takes from one pull request, by the manual. `all` is the whole history.
fn value_of(metric: &str, pull: &Value, all: &[Value], (from, to): (&str, &str)) -> Option<f64> {
    let happened = |at: &str| pull[at].as_str().is_some_and(|at| (from..=to).contains(&&at[..10]));
    let number = |path: &str| pull.pointer(path)?.as_f64();
    let share = |holds: bool| Some(f64::from(u8::from(holds)));
    let (response, target) = (number("/first_response"), (20 * HOUR) as f64);
    let detail = || {
        let path = format!("{}/pulls/{}", pull["repo"].as_str().unwrap(), pull["number"]);
        SITE.json(&format!("/api/v1/repos/{path}"))
    };
    let lifetime = || {
        Some((time(pull["closed_at"].as_str()?) - time(pull["opened_at"].as_str()?)).num_seconds())
    };
    let is_turned_away =
        response.is_none() && pull["state"] == "closed" && lifetime() <= Some(HOUR);
    let is_decided = || {
        response.is_some()
            || (pull["state"] != "open" && !is_turned_away)
            || pull["state"] == "open"
                && detail()["stages"]["awaiting_review"].as_f64().unwrap() > target
    };

    // Its place among those that `with_code` makes.
    let checked = pull["number"].as_i64().map(|it| it - 700).filter(|n| *n >= 0);
    let hours = |of: fn(i64) -> i64| checked.map(|n| (of(n) * HOUR) as f64);
    let namesakes = all.iter().filter(|it| it["owner"] == pull["owner"]);
    match (metric, happened("opened_at"), happened("merged_at")) {
        ("opened", true, _) | ("merged", _, true) => Some(1.0),
        ("with_ai", true, _) => share(pull["dimensions"]["ai"] != json!(["none"])),
        ("turned_away", true, _) => share(is_turned_away),
        ("merge_rate", true, _) if pull["state"] != "open" => share(pull["state"] == "merged"),
        ("response_wait", true, _) | ("first_response", _, true) => response,
        ("ignored", true, _) if is_decided() => share(response.is_none_or(|it| it > target)),
        ("unanswered", true, _) if is_decided() => share(response.is_none()),
        ("came_back", true, _) if pull["dimensions"]["contributor"] == json!(["first"]) => {
            share(namesakes.count() > 1)
        }
        ("time_to_merge" | "open_to_merge" | "first_review" | "rounds" | "lines", _, true) => {
            pull[metric].as_f64()
        }
        ("on_reviewers" | "on_author" | "on_merge", _, true) => {
            pull["stage_times"][metric].as_f64()
        }
        ("response_on_target", _, true) => match response {
            Some(response) => share(response <= target),
            None => (number("/time_to_merge")? > target).then_some(0.0),
        },
        ("merge_on_target", _, true) => share(number("/time_to_merge")? <= (72 * HOUR) as f64),
        ("unreviewed", _, true) => share(pull["first_review"].is_null()),
        ("time_to_green", _, true) => hours(|n| if n % 3 == 0 { 3 + n % 4 } else { 2 }),
        ("on_checks", _, true) => hours(|n| if n % 3 == 0 { 2 + n % 4 } else { 1 }),
        ("in_merge_queue", _, true) => hours(|n| 3 + n % 5 - i64::from(n % 4 == 0)),
        ("on_merger", _, true) => {
            hours(|n| (if n % 3 == 0 { 5 - n % 4 } else { 6 }) + i64::from(n % 4 == 0))
        }
        ("time_to_ship" | "lead_time", _, true) if !(1..=25).contains(&checked?) => None,
        ("time_to_ship", _, true) => hours(|n| 70 + (30 - n) % 5 * 50 - (11 + n % 5)),
        ("lead_time", _, true) => hours(|n| 70 + (30 - n) % 5 * 50),
        ("flaky", _, true) => share(checked? % 3 == 0),
        ("ejected", _, true) => share(checked? % 4 == 0),
        ("responses", _, true) => Some(responses(&detail()) as f64),
        ("reverted", _, true) => {
            let title = format!("Revert \"{}\"", pull["title"].as_str().unwrap());
            let undoes = |it: &Value| it["repo"] == pull["repo"] && it["title"] == *title;
            share(all.iter().any(|it| undoes(it) && it["state"] == "merged"))
        }
        _ => None,
    }
}

fn responses(detail: &Value) -> usize {
    let is_response = |event: &&Value| {
        event["is_response"] == true && event["at"].as_str() <= detail["merged_at"].as_str()
    };
    rows(&detail["events"]).iter().filter(is_response).count()
}

fn summed_up(unit: &Value, mut values: Vec<f64>) -> Option<f64> {
    values.sort_by(f64::total_cmp);
    let count = values.len();
    match unit.as_str().unwrap() {
        "count" => Some(count as f64),
        _ if count == 0 => None,
        "share" | "mean" => Some(values.iter().sum::<f64>() / count as f64),
        _ => Some((values[(count - 1) / 2] + values[count / 2]) / 2.0),
    }
}

#[test]
fn each_cell_equals_the_figure_worked_out_from_its_list() {
    let all = list("range=all&bots=include");
    let name = |pull: &Value| format!("{}#{}", pull["repo"], pull["number"]);
    let mut expected = BTreeMap::new();
    for metric in valid("metric").into_iter().filter(|metric| !BEYOND_THE_LIST.contains(&&**metric))
    {
        let values = |pull| (name(pull), DAYS.map(|days| value_of(&metric, pull, &all, days)));
        let values = BTreeMap::from_iter(all.iter().map(values));
        assert!(values.values().any(|it| it[1] > Some(0.0)), "nothing is expected of {metric}");
        expected.insert(metric, values);
    }
    for dimension in valid("group") {
        let report = compare(&format!("group={dimension}"));
        assert!(rows(&report["groups"]).len() > usize::from(dimension != "label"), "{dimension}");
        let groups = rows(&report["groups"]).iter();
        let groups = groups.map(|group| (picking(&dimension, group), &group["figures"]));
        let ungrouped = (format!("without={dimension}"), &report["ungrouped"]);
        for (place, (picked, figures)) in groups.chain([ungrouped]).enumerate() {
            let pulls = list(&format!("range=all&bots=exclude&{picked}"));
            for (turn, metric) in rows(&report["metrics"]).iter().enumerate() {
                let key = metric["name"].as_str().unwrap();
                if BEYOND_THE_LIST.contains(&key) {
                    let is_of_a_moment = !["on_parent", "wait_to_merge"].contains(&key);
                    let then = if is_of_a_moment { "&dated=any&as_of=2025-05-05" } else { "" };
                    let (counted, linked) = (
                        figures[key]["count"].as_u64(),
                        format!("{WINDOW}&{picked}&counted_by={key}{then}"),
                    );
                    if turn % rows(&report["groups"]).len() == place {
                        assert_eq!(list(&linked).len() as u64, counted.unwrap_or(0), "{linked}");
                    }
                    continue;
                }
                let values = |pulls: &[Value], period: usize| {
                    Vec::from_iter(pulls.iter().filter_map(|it| expected[key][&name(it)][period]))
                };
                let (before, now) = (values(&pulls, 0), values(&pulls, 1));
                if figures.is_null() {
                    assert!(before.is_empty() && now.is_empty(), "{picked} has no row");
                    continue;
                }
                let cell = json!({
                    "count": now.len(), "value": summed_up(&metric["unit"], now.clone()),
                    "before_count": before.len(), "before": summed_up(&metric["unit"], before),
                });
                assert_fits(&figures[key], &cell, &format!("{key} of {picked}"));
                // The groups of a dimension take turns at following each metric's link.
                if turn % rows(&report["groups"]).len() == place {
                    let linked = list(&format!("{WINDOW}&{picked}&counted_by={key}"));
                    let counted = (linked.len(), values(&linked, 1).len());
                    assert_eq!(counted, (now.len(), now.len()), "the list of {key} of {picked}");
                }
            }
        }
    }
}

/// Metrics that are asked for alone are read from summaries of merges where those are enough.
#[test]
fn a_metric_has_the_same_figures_alone_as_among_all() {
    for query in
        ["group=team", "group=size&clock=business&not_author=bo&as_of=2025-04-20T12:00:00Z"]
    {
        let all = compare(query);
        for metric in valid("metric") {
            let alone = SITE.json(&format!("/api/v1/compare?metric={metric}&{WINDOW}&{query}"));
            assert_eq!(alone["overall"][&metric], all["overall"][&metric], "{metric}, {query}");
            for group in rows(&alone["groups"]) {
                let same = rows(&all["groups"]).iter().find(|it| it["key"] == group["key"]);
                assert_eq!(group["figures"][&metric], same.unwrap()["figures"][&metric]);
            }
        }
    }
}

#[test]
fn the_counts_for_a_value_and_for_its_exclusion_add_up_to_the_whole() {
    let counts = |filter: &str| {
        let overall = compare(&format!("group=repo&{filter}"))["overall"].take();
        let of_metrics = overall.as_object().unwrap().iter();
        let mut counts = BTreeMap::from_iter(
            of_metrics.map(|(name, figure)| (name.clone(), figure["count"].as_i64().unwrap())),
        );
        for (report, count) in [
            ("time-to-merge", "/merged"),
            ("pulls", "/total"),
            ("queue", "/total"),
            ("bots", "/by_bots/comments"),
        ] {
            let reply = SITE.json(&format!("/api/v1/{report}?{WINDOW}&{filter}"));
            counts.insert(report.to_owned(), reply.pointer(count).unwrap().as_i64().unwrap());
        }
        counts
    };
    let whole = counts("");
    assert!(whole.iter().all(|(name, count)| *count > 0 || name == "on_parent"), "{whole:?}");
    for dimension in valid("group") {
        for group in rows(&compare(&format!("group={dimension}"))["groups"]).iter().take(3) {
            let picked = picking(&dimension, group);
            let (with, without) = (counts(&picked), counts(&format!("not_{picked}")));
            for (name, count) in &whole {
                assert_eq!(with[name] + without[name], *count, "{name} of {picked}");
                let in_cell = group["figures"][name]["count"].as_i64();
                assert!(in_cell.is_none_or(|it| it == with[name]), "{name} of {picked}");
            }
        }
    }
}

#[test]
fn an_unknown_name_is_refused_with_the_valid_ones() {
    for (query, valid) in [
        ("group=colour", "contributor"),
        ("metric=speed", "time_to_merge"),
        ("range=next-week", "last-quarter"),
        ("against=then", "previous"),
        ("not_kind=fix", "backport"),
        ("sort=lines", "first_response"),
        ("range=this-sprint", "[sprints]"),
    ] {
        let reply = SITE.get(&format!("/api/v1/compare?{query}"));
        let parameter = query.split('=').next().unwrap();
        assert_eq!(reply.status, 400, "{query}");
        assert!(
            reply.text().contains(valid) && reply.text().contains(parameter),
            "{}",
            reply.text()
        );
    }
}

#[test]
fn it_opens_on_teams_or_else_repositories_and_ranks_no_people() {
    let site = Site::new("");
    let merges = [("zed", 1), ("zed", 1), ("Bo", 9), ("ana", 5)].into_iter().zip(1..);
    let repo = site.repo().with(merges.map(|((who, hours), n)| pull(n, who).merge(hours)));
    let keys = |query: &str| column(&repo.report(&format!("compare?{query}"))["groups"], "key");
    assert_eq!(keys(""), json!([repo.name]));
    assert_eq!(keys("group=author"), json!(["ana", "Bo", "zed"]));
    assert_eq!(keys("group=author&sort=time_to_merge"), json!(["Bo", "ana", "zed"]));
    assert_eq!(keys("group=author&sort=-time_to_merge"), json!(["zed", "ana", "Bo"]));

    site.configure(TEAMS);
    assert_has!(repo.report("compare"), {
        "group": "team",
        "metrics": [
            {"name": "merged"}, {"name": "time_to_merge"},
            {"name": "first_response"}, {"name": "response_on_target"},
        ],
        "groups": [
            {"key": "core", "figures": {"time_to_merge": {"value": 9 * HOUR, "small_sample": true}}},
            {"key": "web"},
        ],
        "ungrouped": {"merged": {"value": 2}},
    });
    let page = site.page("/compare");
    assert!(select(&page, ".scorecard .few").into_iter().any(|it| text_of(it) == "9 h"));
    assert!(link_to(&page, "9 h").contains("team=core"));
}

#[test]
fn many_groups_come_in_pages() {
    let items = (1..=130).map(|n| pull(n, "ana").label(0, &format!("l{n:03}")).merge(n));
    let repo = super::site::repo(items);
    let first = repo.report("compare?group=label&sort=name");
    let rest = format!("compare?group=label&sort=name&cursor={}", first["next"].as_str().unwrap());
    let rest = repo.report(&rest);
    assert_has!(rest, {"total": 130, "next": null});
    assert_eq!((rows(&first["groups"]).len(), rows(&rest["groups"]).len()), (100, 30));
    assert_eq!(rest["groups"][0]["key"], "l101");
}

#[test]
fn a_marker_is_on_every_chart_over_time_and_leads_to_before_and_after() {
    let site = Site::new(
        "[[markers]]\ndate = 2025-03-13\ntext = 'Queue <on>'
         [[markers]]\ndate = 2025-03-14\ntext = 'Elsewhere'\nrepositories = ['other/*']
         [teams]\ncore = ['ana']",
    );
    let item = |n: i32| pull(n + 1, "ana").opened(&hour(n * 24)).join(0, &milestones()[0]);
    let items = (0..20).map(|n| item(n).review(1, "bo").merge(if n < 10 { 8 } else { 2 }));
    site.repo_named("acme/api").with_milestones(&milestones()).with(items);
    let mut over_time = 0;
    for name in turnaround::testing::catalog::names() {
        let chart = site.json(&format!("/charts/{name}.json?from=2025-03-03&to=2025-03-22"));
        let is_dated = |row: &Value| row["key"].as_str().unwrap().starts_with("2025-03-");
        if rows(&chart["rows"]).first().is_some_and(is_dated) {
            let texts = column(&chart["markers"], "text").to_string();
            assert!(
                texts.contains("Queue <on>") && !texts.contains("Elsewhere"),
                "{name}: {texts}"
            );
            over_time += 1;
        }
    }
    assert!(over_time >= 6, "{over_time}");
    let page = site.page("/time-to-merge?from=2025-03-03&to=2025-03-22");
    let link = select(&page, "svg a").into_iter().find(|it| text_of(*it).contains("Queue <on>"));
    let team = site.page("/teams/core?from=2025-03-03&to=2025-03-22");
    for link in [link.unwrap().attr("href").unwrap(), &link_to(&team, "Queue <on> (13 Mar 2025)")] {
        assert_has!(site.json(&format!("/api/v1{link}"))["overall"], {
            "time_to_merge": {"value": 2 * HOUR, "count": 10, "before": 8 * HOUR, "direction": "down"},
        });
    }
}
