//! GitHub falters, or the process dies, and the result is the same.

use nix::sys::signal::Signal;

use super::fake::{Fault, Request};
use super::story::{REPO, Story, crowded, ordinary};
use super::{Rig, assert_one_line};
use crate::support::eventually;

/// Each once, with a sound reply in between. `victim` is the number of an old pull request.
pub fn every_fault(victim: i64) -> impl FnMut(&Request) -> Option<Fault> + Send {
    let mut faults = vec![
        Fault::RateLimited(1),
        Fault::Status(502),
        Fault::SecondaryLimit(403, 1),
        Fault::Status(500),
        Fault::TimedOut,
        Fault::CutShort,
        Fault::SecondaryLimit(429, 1),
        Fault::Status(504),
    ];
    move |request| match (request.index % 2 == 0).then(|| faults.pop()).flatten() {
        None if request.operation == "Pulls" => Some(Fault::Breaks(victim, None)),
        fault => fault,
    }
}

#[tokio::test]
async fn every_scripted_fault_is_outlasted() {
    let mut stories = ordinary(200);
    stories.push(crowded(201));
    let rig = Rig::new(&stories).await;
    rig.github.script(every_fault(7));
    rig.sync().run().await.success();
    assert!(rig.github.requests().len() > 16);
    assert_eq!(rig.github.too_early(), 0);
    rig.assert_holds(&stories).await;
}

#[tokio::test]
async fn pages_shrink_until_github_can_answer_in_time() {
    let mut stories = ordinary(30);
    stories.push(crowded(31));
    let rig = Rig::new(&stories).await;
    rig.github.script(|request| {
        let is_heavy = match request.operation.as_str() {
            "Pulls" => request.variables["first"].as_i64() > Some(7),
            "More" => request.variables["id1"].is_string(),
            _ => false,
        };
        is_heavy.then_some(Fault::Status(502))
    });
    rig.sync().run().await.success();
    rig.assert_holds(&stories).await;
}

#[tokio::test]
async fn partial_replies_keep_their_good_part_and_the_rest_is_fetched_later() {
    let stories = ordinary(5);
    let rig = Rig::new(&stories).await;
    rig.github.script(|_| Some(Fault::Breaks(3, None)));
    let output = rig.sync().run().await.failure();
    assert_one_line(&output.stderr, &[REPO, "#3", "next pass"]);
    assert_eq!(rig.count("pull_facts").await, 4);
    rig.github.script(|_| None);
    rig.sync().run().await.success();
    rig.assert_holds(&stories).await;
}

#[tokio::test]
async fn partial_fields_are_not_taken_for_deleted_accounts() {
    let stories =
        [Story::pull(1, "ann", 0).request("bob", 1).review("bob", 2, "APPROVED").merged("bob", 3)];
    for field in ["requestedReviewer", "author", "reviews"] {
        let rig = Rig::new(&stories).await;
        rig.github.script(move |request| {
            (request.operation == "Pulls").then_some(Fault::Breaks(1, Some(field)))
        });
        rig.sync().run().await.success();
        rig.assert_holds(&stories).await;
    }
}

#[tokio::test]
async fn a_killed_sync_has_the_newest_first_and_resumes_where_it_was() {
    let mut stories = ordinary(200);
    let rig = Rig::new(&stories).await;
    // The look for changes, the rules, the teams and two pages come before it.
    rig.github.script(|request| (request.index == 5).then_some(Fault::Hang));
    let mut process = rig.sync().spawn();
    eventually("the third page is asked for", async || rig.github.requests().len() == 6).await;
    process.signal(Signal::SIGKILL);
    process.wait().await;
    let stored = rig.count("pull_facts").await;
    assert!((50..=51).contains(&stored), "{stored}");
    assert_eq!(rig.count(&format!("pull_facts WHERE number > 200 - {stored}")).await, stored);
    assert_eq!(rig.count("repos WHERE backfilling").await, 1);

    // Meanwhile one that was read changes, and a new one is opened.
    stories[199] = stories[199].clone().comment("dan", 5000, "Late");
    stories.push(Story::pull(201, "ann", 5001));
    stories[199..].iter().for_each(|story| rig.github.put(REPO, story.clone()));
    rig.sync().run().await.success();
    let operations =
        Vec::from_iter(rig.github.requests().drain(6..).map(|request| request.operation));
    assert_eq!(operations[..2], ["Changes", "Items"]);
    assert!(rig.github.requests_for_history() <= 6 + 2 + 150 / 25, "{operations:?}");
    assert_eq!(rig.count("repos WHERE backfilling").await, 0);
    rig.assert_holds(&stories).await;
}

#[tokio::test]
async fn an_outage_is_retried_and_then_reported() {
    let rig = Rig::new(&ordinary(1)).await;
    rig.github.script(|_| Some(Fault::Status(503)));
    assert_one_line(&rig.sync().run().await.failure().stderr, &["GitHub is failing", "503"]);
    assert_eq!(rig.github.requests().len(), 5);
}
