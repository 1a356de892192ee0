//! Generated history.

use std::collections::{HashMap, HashSet};
use std::fs;

use chrono::{Datelike, TimeDelta};
use turnaround::testing::model::{Body, EventKind, GENERATED_HOST, ItemKind, known_bot};
use turnaround::testing::sample::{self, Plan};

use super::{Reading, at, read_path};
use crate::support::TestDb;

fn generate(plan: &Plan, name: &str) -> Reading {
    let folder = tempfile::tempdir().unwrap();
    sample::write(plan, &folder.path().join(name)).unwrap();
    let reading = read_path(&folder.path().join(name));
    assert_eq!(reading.refused, [""; 0]);
    reading
}

#[test]
fn a_seed_gives_one_history_in_every_form_and_each_line_says_it_is_generated() {
    let plan = Plan { pulls: 60, repos: 1, seed: 3, ends: at("12:00") };
    let history = generate(&plan, "a.jsonl");
    assert_eq!(generate(&plan, "new/a.gz"), history);
    assert_eq!(
        generate(&plan, "folder").items().collect::<Vec<_>>(),
        Vec::from_iter(history.items())
    );
    assert_ne!(generate(&Plan { seed: 4, ..plan }, "a.jsonl"), history);
    assert!(history.records.iter().all(|record| record.repo.host == GENERATED_HOST));

    let file = tempfile::Builder::new().suffix(".jsonl").tempfile().unwrap();
    sample::write(&plan, file.path()).unwrap();
    assert!(fs::read_to_string(&file).unwrap().lines().all(|l| l.contains(r#""generated":true"#)));
}

#[test]
fn any_size_has_exactly_its_pull_requests_and_none_after_its_end() {
    for (pulls, repos) in [(1, 1), (7, 7), (150, 120), (301, 3)] {
        let history = generate(&Plan { pulls, repos, seed: pulls, ends: at("03:00") }, "a.jsonl");
        let count = history.items().filter(|item| item.kind == ItemKind::Pull).count();
        let names: HashSet<_> = history.records.iter().map(|record| &record.repo.name).collect();
        assert_eq!((count as u64, names.len() as u32), (pulls, repos));
        assert!(history.records.iter().all(|record| record.seen_at <= at("03:00")));
    }
    let refused =
        sample::write(&Plan { pulls: 1, repos: 2, ..Plan::demo(at("03:00")) }, "x".as_ref());
    assert_eq!(refused.unwrap_err().to_string(), "--repos must not be more than --pulls");
}

#[test]
fn the_demo_looks_like_a_company_at_work() {
    let now = at("12:00");
    let demo = generate(&Plan::demo(now), "demo.jsonl");
    let pulls = Vec::from_iter(demo.items().filter(|item| item.kind == ItemKind::Pull));
    let headers = || pulls.iter().map(|pull| pull.header.as_ref().unwrap());
    let events = || pulls.iter().flat_map(|pull| &pull.events);

    assert!((16..24).contains(&(events().count() / pulls.len())));
    assert!((24..120).contains(&headers().filter(|h| h.closed.value.is_none()).count()));
    let at_weekends = headers().filter(|h| h.opened.earliest.weekday().number_from_monday() > 5);
    assert!(at_weekends.count() < pulls.len() / 20);
    let mut waits =
        Vec::from_iter(headers().filter_map(|h| Some(h.merged?.earliest - h.opened.earliest)));
    waits.sort();
    let (median, slowest) = (waits[waits.len() / 2], waits[waits.len() * 99 / 100]);
    assert!(waits[0] > TimeDelta::zero() && slowest > median * 10);

    let mut reviews = HashMap::<_, usize>::new();
    for reviewer in events().filter_map(|event| event.person.as_ref()) {
        *reviews.entry(&reviewer.login).or_default() += 1;
    }
    let mut loads = Vec::from_iter(reviews.into_values());
    loads.sort_by_key(|&load| std::cmp::Reverse(load));
    assert!(loads[1] > loads[2] * 3 / 2, "{loads:?}");

    let actors: HashSet<_> = events().filter_map(|event| event.actor.as_ref()).collect();
    let roles: HashSet<_> = actors.iter().filter_map(|who| known_bot(None, &who.login)).collect();
    assert_eq!(roles.len(), 7);
    assert!(actors.iter().any(|who| who.login == "acme-previews" && !who.is_app));
    assert!(events().any(|e| e.kind == EventKind::ReviewRequested && e.subject.is_some()));

    let milestones = demo.records.iter().filter_map(|record| match &record.body {
        Body::Milestone(milestone) => Some((milestone.is_closed?, milestone.due_on? < now)),
        _ => None,
    });
    let (finished, late, ahead) = ((true, true), (false, true), (false, false));
    assert_eq!(HashSet::from_iter(milestones), HashSet::from([finished, late, ahead]));
}

#[tokio::test]
async fn on_any_day_one_milestone_is_on_track_and_one_is_overdue() {
    for day in 0..7 {
        let ends = at("00:00") + TimeDelta::days(day);
        let (test, folder) = (TestDb::new().await, tempfile::tempdir().unwrap());
        let plan = Plan { pulls: 150, repos: 2, seed: day as u64, ends };
        sample::write(&plan, folder.path()).unwrap();
        test.cli().arg("import").arg(folder.path()).run().await.success();
        let server = test.cli().serve().await;
        let path = format!("/api/v1/milestones?as_of={}", ends.format("%FT%TZ"));
        let report = server.json(&path).await;
        let rows = report["milestones"].as_array().unwrap().iter();
        let statuses = Vec::from_iter(rows.filter_map(|row| row["outlook"]["status"].as_str()));
        let has = |status| statuses.contains(&status);
        assert!(has("on_track") && has("overdue") && has("done"), "{ends}: {statuses:?}");
    }
}

#[tokio::test]
async fn the_demo_has_an_overloaded_reviewer_newcomers_and_a_slowdown_with_a_cause() {
    for day in 0..3 {
        let ends = at("00:00") + TimeDelta::days(3 * day);
        let now = ends + TimeDelta::hours(11 * day);
        let (test, folder) = (TestDb::new().await, tempfile::tempdir().unwrap());
        sample::write(&Plan::demo(ends), folder.path()).unwrap();
        test.cli().arg("import").arg(folder.path()).run().await.success();
        let server = test.cli().serve().await;
        let report = async |name: &str| {
            server.json(&format!("/api/v1/{name}as_of={}", now.format("%FT%TZ"))).await
        };
        let people = report("reviewers?").await;
        assert!(
            people["reviewers"].as_array().unwrap().iter().any(|it| it["overloaded"] == true),
            "{ends}"
        );
        let findings = &report("attention?").await["findings"];
        assert_eq!(
            [&findings[0]["dimension"], &findings[0]["value"]],
            ["team", "platform"],
            "{ends}: {findings}"
        );
        let slowdown = [&findings[1]["kind"], &findings[1]["dimension"], &findings[1]["value"]];
        assert_eq!(slowdown, ["slowdown", "repo", "acme/api"], "{ends}: {findings}");
        assert_eq!(report("teams?").await["teams"][0]["name"], "platform", "{ends}");
        let split = report("compare?group=team&split=work&range=1y&metric=merged&").await;
        assert!(crate::dashboard::work::assert_parts_add_up(&split) > 24);
        let firsts = &report("pulls?dated=opened&contributor=first&").await["total"];
        assert!(firsts.as_i64() >= Some(10), "{ends}: {firsts}");
    }
}

#[tokio::test]
async fn the_demo_shows_every_figure_on_code_checks_and_ai() {
    let test = TestDb::new().await;
    let server = test.cli().arg("--demo").serve().await;
    for (report, figures) in [
        (
            "checks?",
            &[
                "/after_approval/on_checks",
                "/after_approval/in_merge_queue",
                "/after_approval/on_merger",
                "/time_to_green/p50",
                "/figures/flaky/value",
                "/ejections",
            ][..],
        ),
        ("ai?", &["/tools/1/opened", "/reviewers/0/changed", "/reviewers/0/ignored"]),
        ("areas?", &["/areas/5/merged", "/absent_owners/0/pulls"]),
        ("pulls?reverted=true&", &["/total"]),
        ("pulls?kind=backport&", &["/total"]),
    ] {
        let reply = server.json(&format!("/api/v1/{report}range=1y")).await;
        for figure in figures {
            assert!(
                reply.pointer(figure).and_then(|it| it.as_f64()) > Some(0.0),
                "{report} {figure}"
            );
        }
    }
}
