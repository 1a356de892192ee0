//! "What changed" on generated histories whose cause is known. `SEED=7` tries others.

use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};
use rand_distr::{Distribution, LogNormal};
use serde_json::{Value, json};

use super::history::{Item, START, after, pull, time};
use super::pages::{select, text_of};
use super::site::{Site, TEAMS, rows};

/// Each of the two periods has this many merges, and 28 days.
const MERGES: i32 = 120;
const WINDOW: &str = "from=2025-03-31&to=2025-04-27";
const TURNS: [&str; 3] = ["reviewers", "author", "merge"];

#[derive(Debug, Clone, Copy)]
enum Planted {
    Nothing,
    /// Everyone's wait is multiplied.
    Wait(usize, f64),
    /// All waits are multiplied for one value of a dimension.
    Group(&'static str, &'static str, f64),
    /// Large pull requests, which always take four times as long, go from a sixth to three fifths.
    Mix,
    /// Four merges take 40 days or more.
    Outliers,
}

impl Planted {
    fn first_cause(self, repos: &[String]) -> Value {
        match self {
            Self::Nothing => Value::Null,
            Self::Wait(turn, _) => json!({"kind": "wait", "turn": TURNS[turn]}),
            Self::Group("repo", ..) => json!({"kind": "group", "value": repos[0]}),
            Self::Group(name, value, _) => {
                json!({"kind": "group", "dimension": name, "value": value})
            }
            Self::Mix => json!({"kind": "mix", "dimension": "size", "value": "xl"}),
            Self::Outliers => json!({"kind": "outliers"}),
        }
    }
}

/// A pull request, and which of three repositories it is in.
fn merge(dice: &mut ChaCha8Rng, number: i32, planted: Planted) -> (usize, Item) {
    let is_later = number > MERGES;
    let repo = dice.random_range(0..3);
    let (author, team) =
        [("bo", "core"), ("cy", "core"), ("ana", "web"), ("di", "web"), ("ed", ""), ("fay", "")]
            [dice.random_range(0..6)];
    let label = ["bug", "feature", "docs", "chore"][dice.random_range(0..4)];
    let share_large = if is_later && matches!(planted, Planted::Mix) { 0.6 } else { 1.0 / 6.0 };
    let (lines, size, pace) = match dice.random_bool(share_large) {
        true => (2000, "xl", 4.0),
        false => [(5, "xs", 1.0), (30, "s", 1.0), (100, "m", 1.0)][dice.random_range(0..3)],
    };
    let mut waits = [6.0, 4.0, 2.0]
        .map(|hours: f64| LogNormal::new(hours.ln(), 0.8).unwrap().sample(dice) * pace);
    match planted {
        _ if !is_later => {}
        Planted::Wait(turn, factor) => waits[turn] *= factor,
        Planted::Group(_, value, factor)
            if [team, label, size, ["first", "", ""][repo]].contains(&value) =>
        {
            waits = waits.map(|wait| wait * factor);
        }
        Planted::Outliers if number % 30 == 0 => waits[0] += dice.random_range(960.0..1500.0),
        _ => {}
    }
    let [reviewers, on_author, _] = waits;
    let whole: f64 = waits.iter().sum();
    let merged = dice.random_range(0.0..27.5 * 24.0) + if is_later { 28.0 * 24.0 } else { 0.0 };
    let mut item = pull(number, author).lines(lines);
    item.opened = after(time(START), merged - whole);
    let item = item.label(0, label).request_changes(reviewers * 0.7, "rex");
    let item = item.force_push(reviewers * 0.7 + on_author).approve(reviewers + on_author, "rex");
    (repo, item.merge(whole))
}

/// Imports a history, and gives its repositories and the filter that picks them.
fn history(site: &Site, seed: u64, planted: Planted) -> (Vec<String>, String) {
    let offset: u64 = std::env::var("SEED").map_or(0, |text| text.parse().unwrap());
    let mut dice = ChaCha8Rng::seed_from_u64(seed + 100 * offset);
    let items = Vec::from_iter((1..=2 * MERGES).map(|number| merge(&mut dice, number, planted)));
    let of_repo = |repo| items.iter().filter(move |it| it.0 == repo).map(|it| it.1.clone());
    let repos = Vec::from_iter((0..3).map(|repo| site.repo().with(of_repo(repo)).name));
    let filter = format!("{WINDOW}&repo={}", repos.join("&repo="));
    (repos, filter)
}

#[test]
fn a_planted_cause_is_named_first() {
    use Planted::{Group, Mix, Outliers, Wait};
    let site = Site::new(TEAMS);
    let kinds = [
        Wait(0, 3.0),
        Wait(1, 3.0),
        Wait(2, 5.0),
        Wait(0, 0.25),
        Group("repo", "first", 3.0),
        Group("team", "web", 3.0),
        Group("label", "bug", 3.0),
        Group("size", "m", 3.0),
        Mix,
        Outliers,
    ];
    let mut misses = Vec::new();
    for (seed, planted) in (0..20).zip(kinds.into_iter().cycle()) {
        let (repos, filter) = history(&site, seed, planted);
        let causes = site.json(&format!("/api/v1/changes?{filter}"))["causes"].take();
        let expected = planted.first_cause(&repos);
        if expected.as_object().unwrap().iter().any(|(field, value)| causes[0][field] != *value) {
            misses.push(format!("{planted:?}: {causes}"));
        } else if seed < 10 {
            let is_slower = !matches!(planted, Wait(_, factor) if factor < 1.0);
            assert_eq!(causes[0]["seconds"].as_f64().unwrap() > 0.0, is_slower, "{causes}");
            let page = site.page(&format!("/time-to-merge?{filter}"));
            let said = text_of(select(&page, "main")[0]);
            // Where there is a finding, it speaks instead.
            let found = site.json(&format!("/api/v1/attention?{filter}"))["findings"].take();
            let same = rows(&found)
                .iter()
                .filter(|it| it["kind"] == "slowdown" && it["value"] == causes[0]["value"]);
            let mut texts = same.chain([&causes[0]]).map(|it| it["text"].as_str().unwrap());
            assert!(texts.any(|text| said.contains(text)), "{causes} {found}");
            site.text(causes[0]["link"].as_str().unwrap());
        }
    }
    println!("named first in {} of 20", 20 - misses.len());
    assert!(misses.len() <= 2, "{misses:#?}");
}

#[test]
fn without_a_change_no_cause_is_claimed() {
    let site = Site::new(TEAMS);
    let mut claims = Vec::new();
    for seed in 20..40 {
        let filter = history(&site, seed, Planted::Nothing).1;
        let report = site.json(&format!("/api/v1/changes?{filter}"));
        claims.extend(rows(&report["causes"]).first().cloned());
    }
    println!("a cause is claimed in {} of 20", claims.len());
    assert!(claims.len() <= 2, "{claims:#?}");
}

#[test]
fn a_few_merges_support_no_cause_however_far_they_moved() {
    let item = |n: i32| {
        let (day, hours) = if n <= 9 { ("2025-03-10", 1) } else { ("2025-04-07", 99) };
        pull(n, "ana").opened(&format!("{day}T00:00:00Z")).approve(hours, "bo").merge(hours + n)
    };
    let report = super::site::repo((1..=18).map(item)).report(&format!("changes?{WINDOW}"));
    assert_eq!((&report["summary"], &report["causes"]), (&Value::Null, &json!([])));
}
