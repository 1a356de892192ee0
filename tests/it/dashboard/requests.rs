//! At any moment, each pending request is in the queue of whoever was asked.

use std::collections::BTreeSet;

use serde_json::Value;
use turnaround::testing::model::{Query, Time};

use super::cases::load;
use super::history::{START, after, stamp, time};
use super::properties::{milestones, random_items, settings};
use super::site::{Site, numbers, rows};

/// Takes the requests from each pull request's own reply, which no queue has a part in. Gives how
/// many it checked.
fn check_queues(site: &Site, repo: &str, at: Time, pulls: &[i64]) -> usize {
    let as_of = stamp(at);
    let mut checked = 0;
    for number in pulls {
        let pull = site.json(&format!("/api/v1/repos/{repo}/pulls/{number}?as_of={as_of}"));
        for request in rows(&pull["requests"]).iter().filter(|it| it["outcome"] == "pending") {
            assert_ne!(pull["stage"], "draft", "#{number} at {as_of}");
            let whose = if request["is_team"] == true { "owed_by" } else { "person" };
            let whose = Query::default().and(whose, request["reviewer"].as_str().unwrap());
            let queue =
                site.json(&format!("/api/v1/queue{whose}&repo={repo}&as_of={as_of}&limit=1000"));
            assert!(numbers(&queue["pulls"]).contains(number), "#{number} at {as_of}: {request}");
            checked += 1;
        }
    }
    checked
}

#[test]
fn on_generated_history() {
    let site = Site::new(&settings());
    let repo = site.repo().with_milestones(&milestones()).with(random_items(5, 120));
    let checked = (1..=20).map(|step| {
        let at = after(time(START), step * 87);
        let open = repo
            .listed(&format!("range=all&state=open&bots=include&limit=1000&as_of={}", stamp(at)));
        check_queues(&site, &repo.name, at, &open)
    });
    let checked: usize = checked.sum();
    assert!(checked > 40, "only {checked}");
}

/// Two seconds after each request that the backup records. Prints the count, for the manual.
#[test]
#[ignore = "needs ../shared"]
fn on_real_history() {
    const REPO: &str = "bitcoin-core/gui";
    let site = Site::new("");
    load(&site, &["data/bitcoin-gui.tar.gz"]);
    let mut moments = BTreeSet::new();
    for (_, backup) in crate::sync::real::unpack("data/bitcoin-gui.tar.gz") {
        let Some(number) = backup["pull"]["number"].as_i64() else { continue };
        let is_request = |event: &&Value| event["event"] == "review_requested";
        for event in rows(&backup["events"]).iter().filter(is_request) {
            moments
                .insert((after(time(event["created_at"].as_str().unwrap()), 2.0 / 3600.0), number));
        }
    }
    let checked: usize =
        moments.iter().map(|(at, number)| check_queues(&site, REPO, *at, &[*number])).sum();
    println!("{checked} pending requests at {} moments", moments.len());
    assert!(checked > 200, "only {checked}");
}
