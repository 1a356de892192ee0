//! What a pass reads, and what it costs.

use chrono::{TimeDelta, Utc};

use super::story::{REPO, Story, crowded, hour, ordinary};
use super::{Rig, assert_one_line};
use crate::dashboard::history::stamp;

#[tokio::test]
async fn whole_timelines_teams_and_milestones_are_read_past_every_page() {
    let mut stories = vec![crowded(1), Story::pull(2, "codecov[bot]", 5).comment("ann", 6, "Hm")];
    stories[1].events[0]["user"]["type"] = "Mannequin".into();
    let mut restless = Story::issue(3, "ann", 1).in_milestone(1, 2);
    for at in 0..60 {
        restless = restless.closed("bob", 3 + 2 * at).event(
            "reopened",
            "ann",
            4 + 2 * at,
            serde_json::json!({}),
        );
    }
    stories.push(restless.closed("bob", 200));
    stories.extend((4..34).map(|number| Story::issue(number, "ann", 1).in_milestone(number, 2)));
    let rig = Rig::new(&stories).await;
    let crowd = Vec::from_iter((0..230).map(|n| format!("person{n}")));
    rig.github.change(|world| {
        (0..60).for_each(|n| world.add_team(&format!("t{n}"), &crowd[..n * n % 231]))
    });
    rig.github.change(|world| world.add_team("all", &crowd));
    rig.sync().run().await.success();

    assert_eq!(rig.count("events WHERE number = 1 AND kind = 'commented'").await, 250);
    assert_eq!(rig.count("events WHERE kind = 'line_commented'").await, 250);
    assert_eq!(rig.count("events WHERE kind = 'reviewed'").await, 251, "all but the pending one");
    assert_eq!(rig.count("teams").await, 61);
    assert_eq!(rig.count("teams WHERE slug = 'all' AND cardinality(logins) = 230").await, 1);
    assert_eq!(rig.count("milestones").await, 31);
    assert_eq!(rig.count("milestones WHERE newest->>'closed_items' = '1'").await, 1);
    rig.assert_holds(&stories).await;
}

#[tokio::test]
async fn whole_owners_are_read_and_later_passes_page_through_many_changes() {
    let mut stories = ordinary(110);
    stories.extend((201..=310).map(|number| Story::issue(number, "ann", 1)));
    let rig = Rig::new(&stories).await;
    rig.github.put("acme/api", Story::pull(1, "ann", 0));
    rig.github.put("other/api", Story::pull(1, "ann", 0));
    rig.github.change(|world| (0..101).for_each(|n| _ = world.repo(&format!("acme/empty{n}"))));
    rig.github.put("acme/late", Story::pull(1, "ann", 0));
    rig.cli().args(["sync", "ACME/*"]).run().await.success();
    assert_eq!(rig.count("repos").await, 3);
    assert_eq!(rig.count("pull_facts").await, 112);

    for story in stories {
        rig.github.put(REPO, story.set("title", "Retitled").set("updated_at", hour(900)));
    }
    rig.cli().args(["sync", "acme/*"]).run().await.success();
    assert_eq!(rig.count("items WHERE header->'title'->>'value' = 'Retitled'").await, 220);
}

#[tokio::test]
async fn a_backfill_and_an_idle_pass_keep_to_their_budgets() {
    let stories = ordinary(1000);
    let rig = Rig::new(&stories).await;
    let output = rig.sync().run().await.success();
    let (all, backfill) = (rig.github.requests().len(), rig.github.requests_for_history());
    let points = rig.github.change(|world| world.meter.used);
    assert!(output.stdout.contains("1000 new"), "{}", output.stdout);
    assert!(backfill <= 60 && all <= 120, "{backfill} and {all} requests");
    assert_eq!(
        rig.count("repos WHERE NOT backfilling AND seen_at > now() - interval '1 hour'").await,
        1
    );
    rig.assert_holds(&stories).await;

    rig.sync().run().await.success();
    assert_eq!(rig.github.requests_for_history(), backfill + 1);
    // One lists the tags, and the others take the pulse of those that are open, 50 at a time.
    let open = stories.iter().filter(|story| story.item["state"] == "open").count();
    assert_eq!(rig.github.requests().len(), all + 2 + open.div_ceil(50));

    rig.github.put(REPO, stories[2].clone().comment("dan", 9000, "Late"));
    let output = rig.sync().run().await.success();
    assert!(output.stdout.contains("0 new, 1 updated and 0 unchanged"), "{}", output.stdout);
    assert_eq!(rig.github.requests_for_history(), backfill + 3);
    println!(
        "1,000 pull requests took {backfill} requests; with files and checks, {all} and {points} points"
    );
}

#[tokio::test]
async fn a_change_that_reaches_githubs_lists_late_is_not_missed() {
    let ago = |seconds| stamp(Utc::now() - TimeDelta::seconds(seconds));
    let rig = Rig::new(&[]).await;
    let (newest, earlier) = (ago(0), ago(1));
    rig.github.put(REPO, Story::pull(1, "ann", 0).set("updated_at", newest));
    rig.sync().run().await.success();
    rig.github.put(REPO, Story::pull(2, "ann", 0).set("updated_at", earlier));
    let before = rig.github.requests_for_history();
    rig.sync().run().await.success();
    assert_eq!(rig.count("pull_facts").await, 2);
    assert_eq!(rig.github.requests_for_history(), before + 2);
}

#[tokio::test]
async fn new_approval_patterns_have_the_history_read_again() {
    let rig =
        Rig::new(&[Story::pull(1, "ann", 0).comment("bob", 2, "ACK 1f2e").merged("bob", 5)]).await;
    rig.sync().run().await.success();
    assert_eq!(rig.count("review_facts").await, 0);
    rig.sync().config("approval_patterns = ['^ACK']").run().await.success();
    assert_eq!(rig.count("pull_facts WHERE approved = 3 * 3600").await, 1);
    rig.sync().config("# Nothing is set.").run().await.success();
    assert_eq!(rig.count("review_facts").await, 0);
}

#[tokio::test]
async fn a_renamed_repository_keeps_its_history_and_a_reused_name_does_not() {
    let rig = Rig::new(&ordinary(3)).await;
    rig.sync().run().await.success();
    rig.github.change(|world| world.repo(REPO).names.push("acme/site".into()));
    rig.sync().run().await.success();
    assert_eq!(
        (rig.count("repos").await, rig.count("repos WHERE name = 'acme/site'").await),
        (1, 1)
    );

    rig.github.change(|world| {
        world.repo(REPO).names.remove(0);
        world.repo(REPO).id = 99;
    });
    rig.github.put(REPO, Story::pull(1, "dan", 0));
    rig.sync().run().await.success();
    assert_eq!((rig.count("repos").await, rig.count("pull_facts").await), (2, 4));
}

#[tokio::test]
async fn one_failing_repository_does_not_stop_the_others() {
    let rig = Rig::new(&ordinary(3)).await;
    let output = rig.cli().args(["sync", "acme/absent", REPO]).run().await.failure();
    assert_one_line(&output.stderr, &["acme/absent", "not found", "check the name"]);
    assert_eq!(rig.count("pull_facts").await, 3);
}

#[tokio::test]
async fn token_without_team_scope_or_contents_still_reads_the_rest() {
    let story = Story::pull(1, "ann", 0).commit(0).request("@core", 1).review("bob", 3, "APPROVED");
    let rig = Rig::new(&[story.merged("bob", 4)]).await;
    rig.github.change(|world| (world.scopes, world.hides_commits) = (vec!["repo"], true));
    let output = rig.sync().run().await.success();
    assert!(
        output.stdout.contains("read:org") && output.stdout.contains("contents"),
        "{}",
        output.stdout
    );
    assert_eq!(
        rig.count("request_facts WHERE outcome = 'answered' AND response = 2 * 3600").await,
        1
    );
    assert_eq!(rig.count("pull_facts WHERE first_response = 3 * 3600").await, 1);
    assert_eq!(rig.drafts_unknown().await, 0);

    // With a better token the notes go, and the request gets its team.
    rig.github.change(|world| (world.scopes, world.hides_commits) = (vec!["read:org"], false));
    rig.github
        .change(|world| world.repo(REPO).items.get_mut(&1).unwrap()["updatedAt"] = hour(9).into());
    let output = rig.sync().run().await.success();
    assert!(!output.stdout.contains("Note"), "{}", output.stdout);
    assert_eq!(rig.count("request_facts").await, 1);
    assert_eq!(rig.count("request_facts WHERE team = 'core'").await, 1);
}
