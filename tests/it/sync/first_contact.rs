//! What the real GitHub is known to do: fail on one item, time out, and withhold things.

use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};
use serde_json::json;

use super::fake::Fault;
use super::status::once;
use super::story::{REPO, Story, crowded, hour, ordinary};
use super::{Rig, assert_one_line};
use crate::support::eventually;

const INTERNAL_ERROR: Fault =
    Fault::Says("", "Something went wrong while executing your query on 2026-01-05T10:00:00Z.");

#[tokio::test]
async fn one_item_that_fails_in_any_words_costs_no_other() {
    for fault in [
        INTERNAL_ERROR,
        Fault::Status(500),
        Fault::Status(502),
        Fault::Status(403),
        Fault::Status(422),
        Fault::CutShort,
        Fault::Says("UNPROCESSABLE", "The unicorn is unhappy"),
        Fault::Says("FORBIDDEN", "This content is blocked"),
    ] {
        let mut stories = ordinary(30);
        let rig = Rig::new(&stories).await;
        let what = format!("{fault:?}");
        rig.github.script(move |_| Some(Fault::Because(17, fault.clone().into())));
        assert_one_line(&rig.sync().run().await.failure().stderr, &[REPO, "#17"]);
        assert_eq!(rig.count("pull_facts").await, 29, "{what}");
        assert!(rig.github.failures() <= 8, "{what}: {}", rig.github.failures());

        // It changes along with its neighbours, and is asked for once.
        for story in &mut stories[14..20] {
            *story = story.clone().comment("dan", 5000, "Late");
            rig.github.put(REPO, story.clone());
        }
        let before = rig.github.failures();
        assert!(rig.sync().run().await.failure().stdout.contains("5 updated"), "{what}");
        assert_eq!(rig.github.failures(), before + 1, "{what}");

        rig.github.script(|_| None);
        rig.sync().run().await.success();
        rig.assert_holds(&stories).await;
    }
}

#[tokio::test]
async fn a_server_names_such_an_item_and_leaves_it_alone_for_a_while() {
    let rig = Rig::new(&ordinary(5)).await;
    rig.github.script(|_| Some(Fault::Because(3, Fault::Status(502).into())));
    let server = rig.cli().arg(REPO).env("TURNAROUND_SYNC_INTERVAL", "1").serve().await;
    eventually("the first pass is over", async || {
        rig.count("sync_jobs WHERE succeeded_at IS NOT NULL").await == 1
    })
    .await;
    let unread = once(&server, REPO, "current").await["unread"].take();
    assert_eq!(json!([unread[0]["number"], unread[0]["attempts"], unread[1]]), json!([3, 2, null]));
    let page = server.text("/status").await;
    assert!(["#3", "GitHub timed out", "Incomplete"].iter().all(|it| page.contains(it)), "{page}");

    let failures = rig.github.failures();
    rig.github.put(REPO, Story::pull(6, "ann", 900));
    rig.github.change(|world| {
        world.repo(REPO).items.get_mut(&3).unwrap()["updatedAt"] = hour(900).into()
    });
    eventually("a later pass has run", async || rig.count("pull_facts").await == 5).await;
    assert_eq!(rig.github.failures(), failures);
}

#[tokio::test]
async fn an_item_that_the_database_refuses_or_that_has_no_number_costs_no_other() {
    let rig = Rig::new(&ordinary(9)).await;
    let refuse = "ALTER TABLE items ADD CONSTRAINT unlucky CHECK (number <> 4)";
    sqlx::query(refuse).execute(rig.test.db.primary()).await.unwrap();
    assert_one_line(&rig.sync().run().await.failure().stderr, &["#4", "unlucky"]);
    assert_eq!(rig.count("pull_facts").await, 8);

    let rig = Rig::new(&ordinary(9)).await;
    rig.github.script(|_| Some(Fault::Breaks(4, Some("number"))));
    let output = rig.sync().run().await.success();
    assert!(output.stdout.contains("the number of 1 pull request"), "{}", output.stdout);
    assert_eq!(rig.count("pull_facts").await, 8);
}

#[tokio::test]
async fn when_every_item_fails_sync_stops_before_it_has_spent_the_budget() {
    let rig = Rig::new(&ordinary(300)).await;
    rig.github.script(|request| {
        (request.operation == "Pulls").then_some(Fault::Says("", "No such field"))
    });
    assert_one_line(&rig.sync().run().await.failure().stderr, &["No such field"]);
    assert!(rig.github.requests().len() < 100, "{}", rig.github.requests().len());
}

#[tokio::test]
async fn lists_of_changes_teams_and_repositories_shrink_too() {
    let stories = ordinary(40);
    let rig = Rig::new(&stories).await;
    rig.github.change(|world| (0..20).for_each(|n| world.add_team(&format!("t{n}"), &["ann"])));
    rig.github.script(|request| {
        (request.variables["first"].as_i64() > Some(7)).then_some(Fault::TimedOut)
    });
    rig.cli().args(["sync", "acme/*"]).run().await.success();
    assert_eq!((rig.count("pull_facts").await, rig.count("teams").await), (40, 20));
    for story in stories {
        rig.github.put(REPO, story.set("updated_at", hour(900)).set("title", "Retitled"));
    }
    rig.cli().args(["sync", "acme/*"]).run().await.success();
    assert_eq!(rig.count("items WHERE header->'title'->>'value' = 'Retitled'").await, 40);
}

#[tokio::test]
async fn what_the_token_cannot_see_is_counted_and_explained() {
    let rig = Rig::new(&[Story::pull(1, "ann", 0).commit(0).commit(1).in_milestone(1, 2)]).await;
    rig.github.change(|world| {
        for name in ["acme/vault", "acme/keys"] {
            world.put(name, &Story::pull(1, "ann", 0).into());
            world.repo(name).needs_sso = true;
        }
        (world.scopes, world.hides_commits, world.hides_issues) = (vec!["read:org"], true, true);
    });
    let expected = [
        "acme/*: SAML single sign-on withholds at least 2 repositories",
        "acme/*: private repositories are left out",
        "acme/web: GitHub hid at least 2 commits or teams",
        "acme/web: issues are hidden",
    ];
    let printed = rig.cli().args(["sync", "acme/*"]).run().await.success().stdout;
    let shown = rig.cli().arg("acme/*").serve().await.text("/status").await;
    for text in [printed, shown] {
        assert!(expected.iter().all(|words| text.contains(words)), "{text}");
    }
    let refused = rig.cli().args(["sync", "acme/vault"]).run().await.failure();
    assert_one_line(&refused.stderr, &["acme/vault", "SAML", "Configure SSO"]);
}

#[tokio::test]
async fn enterprise_teams_are_named_and_an_older_server_is_not_asked_about_them() {
    for (is_older, team) in [(false, "ent:security"), (true, "core")] {
        let rig = Rig::new(&[Story::pull(1, "ann", 0).request(&format!("@{team}"), 1)]).await;
        rig.github.change(|world| world.lacks_enterprise_teams = is_older);
        rig.sync().run().await.success();
        assert_eq!(rig.count(&format!("request_facts WHERE team = '{team}'")).await, 1);
    }
}

/// `SEED=7` tries others.
#[tokio::test]
async fn random_failures_of_random_requests_end_in_the_right_figures() {
    let offset: u64 = std::env::var("SEED").map_or(0, |text| text.parse().unwrap());
    let mut stories = ordinary(60);
    stories.push(crowded(61));
    for seed in 1..=3 {
        let (rig, mut rng) =
            (Rig::new(&stories).await, ChaCha8Rng::seed_from_u64(seed + 100 * offset));
        rig.github.script(move |_| {
            let item = rng.random_range(1..=61);
            let faults = [
                INTERNAL_ERROR,
                Fault::TimedOut,
                Fault::CutShort,
                Fault::Status([403, 404, 500, 502, 503][rng.random_range(0..5)]),
                Fault::Says("SERVICE_UNAVAILABLE", "Try later"),
                Fault::Breaks(item, None),
                Fault::Breaks(
                    item,
                    Some(["author", "reviews", "timelineItems"][rng.random_range(0..3)]),
                ),
            ];
            faults.get(rng.random_range(0..faults.len() * 4)).cloned()
        });
        let mut runs = 1;
        while !rig.sync().run().await.status.success() {
            runs += 1;
            assert!(runs < 20, "seed {seed} makes no progress");
        }
        assert!(rig.github.failures() > 0, "seed {seed}");
        rig.assert_holds(&stories).await;
    }
}
