//! Findings, on generated histories whose change is known, and on small ones. `SEED=7` tries others.

use chrono::{Datelike, TimeDelta};
use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};
use rand_distr::{Distribution, LogNormal};
use serde_json::{Value, json};
use turnaround::testing::model::Time;

use super::history::{Item, START, after, pull, stamp, time};
use super::pages::{assert_says, select, text_of};
use super::site::{Repo, Site, assert_has, column, rows};

const WINDOW: &str = "from=2025-03-31&to=2025-04-27";
const TEAMS: [&str; 4] = ["apps", "core", "data", "web"];
const LABELS: [&str; 4] = ["bug", "chore", "docs", "feature"];

fn day(days: impl Into<f64>) -> Time {
    after(time(START), days.into() * 24.0)
}

fn end() -> Time {
    time("2025-04-27T23:00:00Z")
}

/// Four teams of three.
fn site() -> Site {
    let team = |name: &str| format!("{name} = ['{name}0', '{name}1', '{name}2']\n");
    Site::new(&format!("[teams]\n{}", TEAMS.map(team).concat()))
}

#[derive(Clone, Copy, PartialEq)]
enum Change {
    Nothing,
    Slower,
    Stopped,
}

/// Nothing happens on a weekend.
fn on_a_working_day(at: Time) -> Time {
    at + TimeDelta::days([0, 0, 0, 0, 0, 2, 1][at.weekday().num_days_from_monday() as usize])
}

/// Imports ten weeks with about 130 merges in each four. Gives the dimension and the value of the quarter
/// of the work that changes in the last four, and the findings.
fn findings_in(site: &Site, seed: u64, change: Change) -> (Value, Value) {
    let offset: u64 = std::env::var("SEED").map_or(0, |text| text.parse().unwrap());
    let mut dice = ChaCha8Rng::seed_from_u64(seed + 100 * offset);
    let paces =
        Vec::from_iter((0..12).map(|_| LogNormal::new(0.0, 0.6).unwrap().sample(&mut dice)));
    let (dimension, changed) = (seed as usize % 3, dice.random_range(0..4));
    let mut items: [Vec<Item>; 4] = Default::default();
    for number in 1..=350 {
        let (groups, member) = ([0; 3].map(|_| dice.random_range(0..4)), dice.random_range(0..3));
        let opened = on_a_working_day(day(dice.random_range(-14.0..55.5)));
        let is_changed = groups[dimension] == changed;
        let factor =
            if change == Change::Slower && is_changed && opened >= day(27.7) { 6.0 } else { 1.0 };
        let hours = LogNormal::new(20_f64.ln(), 1.1).unwrap().sample(&mut dice)
            * paces[groups[0] * 3 + member];
        let ended = on_a_working_day(after(opened, hours * factor));
        let hours = (ended - opened).as_seconds_f64() / 3600.0;
        let item = pull(number, &format!("{}{member}", TEAMS[groups[0]])).opened(&stamp(opened));
        let item =
            item.lines([5, 30, 100, 400][dice.random_range(0..4)]).label(0, LABELS[groups[1]]);
        let item = match dice.random_bool(0.06) {
            true => item.close(hours),
            false if change == Change::Stopped && is_changed && ended >= day(41.7) => item,
            false => item.approve(hours * 0.8, &format!("rex{}", number % 5)).merge(hours),
        };
        items[groups[2]].extend(item.cut(end()));
    }
    let repos = items.map(|items| site.repo().with(items).known_until(end()).name);
    let group = [["team", TEAMS[changed]], ["label", LABELS[changed]], ["repo", &repos[changed]]]
        [dimension];
    let report = site.json(&format!("/api/v1/attention?{WINDOW}&repo={}", repos.join("&repo=")));
    (json!(group), report["findings"].clone())
}

fn named_first(change: Change, seeds: std::ops::Range<u64>) -> usize {
    let site = site();
    let is_named = |seed: &u64| {
        let (group, findings) = findings_in(&site, *seed, change);
        let is_named = json!([findings[0]["dimension"], findings[0]["value"]]) == group;
        assert!(
            !is_named || rows(&findings).len() <= 2,
            "overlapping groups are named too: {findings:#}"
        );
        is_named
    };
    let count = seeds.filter(is_named).count();
    println!("named first in {count} of 20");
    count
}

#[test]
fn a_quarter_of_the_work_that_becomes_six_times_slower_is_named_first() {
    assert!(named_first(Change::Slower, 0..20) >= 17);
}

#[test]
fn a_group_that_stops_merging_halfway_through_the_window_is_named_first() {
    assert!(named_first(Change::Stopped, 20..40) >= 18);
}

#[test]
fn without_a_change_there_is_rarely_a_finding() {
    let site = site();
    let found = Vec::from_iter(
        (40..60).filter_map(|seed| findings_in(&site, seed, Change::Nothing).1.get(0).cloned()),
    );
    println!("a finding in {} of 20", found.len());
    assert!(found.len() <= 2, "{found:#?}");
}

/// Each of two teams opens one a day for eight weeks. `web` gives the hours that web's take, by the day.
fn daily(site: &Site, web: impl Fn(i32) -> Option<i32>) -> Repo<'_> {
    let both = |days: i32| {
        let opened = |number, who| pull(number, who).opened(&stamp(day(days)));
        let ours = web(days)
            .into_iter()
            .fold(opened(2 * days + 2, "web0"), |item, hours| item.merge(hours + days % 3));
        [opened(2 * days + 1, "core0").merge(2 + days % 3), ours]
    };
    site.repo().with((0..56).flat_map(both).filter_map(|item| item.cut(end()))).known_until(end())
}

#[test]
fn a_stalled_team_leads_every_page_about_it_and_is_never_about_the_same() {
    let site = site();
    let repo = daily(&site, |days| (days < 43).then_some(2));
    let sentence = "Team web's pull requests have stalled. None has been merged since 14 Apr 2025, and 13 opened after that";
    let findings = repo.report(&format!("attention?{WINDOW}"))["findings"].take();
    assert_has!(findings, [{"kind": "stall", "dimension": "team", "value": "web"}]);
    assert_has!(site.json(&format!("/api/v1{}", findings[0]["link"].as_str().unwrap())), {"total": 13});
    for page in ["/", "/time-to-merge", "/reviewers", "/compare", "/queue", "/milestones", "/pulls"]
    {
        let page = site.page(&format!("{page}?{WINDOW}&team=web"));
        assert_says(&text_of(select(&page, ".finding, .found li")[0]), &[sentence], &[]);
        assert_says(&text_of(select(&page, "main")[0]), &[], &["About the same"]);
    }
    let cause = "They now wait on reviewers.";
    assert_says(&site.says(&format!("/?{WINDOW}")), &[sentence, cause], &[]);
    assert_says(&site.says(&format!("/reviewers?{WINDOW}&team=core")), &[], &["stalled"]);
    // What did merge took as long as before.
    let groups = repo.report(&format!("compare?{WINDOW}&group=team&sort=name"))["groups"].take();
    assert_has!(groups, [
        {"figures": {"time_to_merge": {"direction": "no_clear_change"}}},
        {"figures": {"time_to_merge": {"direction": "up", "value": 10_800, "before": 10_800}}},
    ]);
}

#[test]
fn a_slowdowns_link_shows_the_figures_in_its_sentence() {
    let site = site();
    let repo = daily(&site, |days| Some(if days < 28 { 2 } else { 30 }));
    let findings = repo.report(&format!("attention?{WINDOW}"))["findings"].take();
    assert_has!(findings, [{"kind": "slowdown", "dimension": "team", "value": "web"}]);
    assert_says(
        findings[0]["text"].as_str().unwrap(),
        &["is 1.3 d, against 3 h in the previous 28 days"],
        &[],
    );
    let evidence = site.page(findings[0]["link"].as_str().unwrap());
    assert_says(
        &text_of(select(&evidence, ".scorecard tbody td:nth-child(2)")[0]),
        &["1.3 d", "▲ from 3 h"],
        &[],
    );
}

#[test]
fn periods_are_compared_only_where_both_have_data() {
    let site = site();
    let steady = daily(&site, |_| Some(2));
    let merges = |days: std::ops::Range<i32>, hours| {
        days.map(move |days| pull(days + 1, "ed").opened(&stamp(day(days))).merge(hours))
    };
    let (new, ended) = (
        site.repo().with(merges(28..53, 50)).known_until(end()),
        site.repo().with(merges(0..33, 2)),
    );
    assert_has!(site.json(&format!("/api/v1/attention?{WINDOW}&not_repo={}", ended.name))["findings"], [{"kind": "dependence", "value": "ed"}]);
    assert_has!(site.json(&format!("/api/v1/changes?{WINDOW}")), {"causes": []});
    assert_has!(site.json(&format!("/api/v1/time-to-merge?{WINDOW}"))["change"]["time_to_merge"], {"trend": "no_clear_change"});
    let groups =
        site.json(&format!("/api/v1/compare?{WINDOW}&group=repo&metric=merged"))["groups"].take();
    let direction = |repo: &Repo| {
        rows(&groups).iter().find(|group| group["key"] == repo.name).unwrap()["figures"]["merged"]["direction"].clone()
    };
    assert_eq!([&steady, &new, &ended].map(direction), ["no_clear_change", "too_few", "too_few"]);
}

#[test]
fn about_the_same_needs_enough_to_rule_out_a_large_change() {
    let site = site();
    for (count, words) in [(24, "too little to tell"), (400, "About the same")] {
        let item = |n: i32| {
            pull(n + 1, "ed")
                .opened(&stamp(day(f64::from(n) * 55.0 / f64::from(count))))
                .merge(1 + n % 6)
        };
        let repo = site.repo().with((0..count).map(item)).known_until(end());
        let page = site.page(&format!("/time-to-merge?{WINDOW}&repo={}", repo.name));
        assert_says(&text_of(select(&page, ".stat")[0]), &[words], &[]);
    }
}

#[test]
fn a_markers_comparison_names_it_keeps_to_its_repository_and_gives_a_verdict() {
    let site =
        Site::new("[[markers]]\ndate = 2025-03-31\ntext = 'New CI'\nrepositories = ['acme/ci']");
    daily(&site, |_| Some(2));
    let item =
        |days| pull(days + 1, "ed").opened(&stamp(day(days))).merge(if days < 28 { 10 } else { 1 });
    site.repo_named("acme/ci").with((0..56).map(item));
    let link = site.json("/charts/time-to-merge.json?from=2025-03-03&to=2025-04-27")["markers"][0]
        ["link"]["href"]
        .take();
    let said = site.says(link.as_str().unwrap());
    assert_says(
        &said,
        &[
            "was 10 h before “New CI” on 31 Mar 2025, and 1 h after it. Merging became faster",
            "10 h → 1 h ▼",
        ],
        &[],
    );
}

#[test]
fn dependence_and_fading_name_a_person_unless_individuals_are_hidden() {
    let site = Site::new("");
    // Until the last 90 days cy reviews a third. Then bo reviews 24 of 30, and ed merges 20.
    let earlier = (0..30).map(|n| {
        pull(n + 1, "ana")
            .opened(&stamp(day(-300 + n)))
            .approve(1, ["bo", "cy", "di"][n as usize % 3])
            .merge(2)
    });
    let later = |n: i32| {
        let item =
            pull(n + 31, "ana").opened(&stamp(day(n))).approve(1, if n < 24 { "bo" } else { "di" });
        item.merged_by(2, if n < 20 { "ed" } else { "ana" })
    };
    let repo = site.repo().with(earlier.chain((0..30).map(later)));
    let findings = |query: &str| repo.report(&format!("attention?{query}"))["findings"].take();
    let found = findings("from=2025-01-28&to=2025-04-27");
    assert_has!(found, [
        {"kind": "dependence", "dimension": "reviewer", "value": "bo"},
        {"kind": "dependence", "dimension": "merger", "value": "ed"},
        {"kind": "fading", "dimension": "reviewer", "value": "cy"},
    ]);
    let evidence = [
        ("24 of its 30 reviewed pull requests (80%)", "bo reviewed 24 of the 30"),
        ("20 of its 30 merges (67%)", "ed made 20 of the 30"),
        ("0 pull requests in this period, after 10", "cy10"),
    ];
    for (finding, (stated, shown)) in rows(&found).iter().zip(evidence) {
        assert_says(finding["text"].as_str().unwrap(), &[stated], &[]);
        assert_says(&site.says(finding["link"].as_str().unwrap()), &[shown], &[]);
    }
    assert_eq!(
        column(&findings("from=2025-01-29&to=2025-04-27"), "kind"),
        json!(["dependence", "dependence"])
    );
    assert_has!(findings("from=2025-03-24&to=2025-04-27"), []);

    site.configure("hide_individuals = true");
    let hidden = findings("from=2025-01-28&to=2025-04-27");
    assert_has!(hidden, [{"kind": "dependence", "value": null}, {"kind": "dependence", "value": null}]);
    assert_says(&hidden.to_string(), &["rests on one person"], &["on bo", "on ed", "80%"]);
}
