//! What sync learns about the present: rules, new fields, pushes, deletions and transfers.

use serde_json::json;

use super::Rig;
use super::fake::Fault;
use super::story::{REPO, Story, hour, ordinary, repository, user};
use super::webhooks::{deliver, last_delivery};
use crate::support::eventually;

fn approved_twice() -> Story {
    Story::pull(1, "ann", 0)
        .review("bob", 1, "APPROVED")
        .review("cat", 4, "APPROVED")
        .merged("bob", 5)
}

#[tokio::test]
async fn rules_say_how_many_approvals_it_takes_unless_the_settings_do() {
    for (protection, ruleset, lacks_rulesets, hours) in
        [(0, 0, false, 4), (2, 1, false, 1), (1, 2, false, 1), (2, 0, true, 1)]
    {
        for (settings, hours) in [("# Nothing is set.", hours), ("required_approvals = 1", 4)] {
            let rig = Rig::new(&[approved_twice()]).await;
            rig.github.change(|world| {
                world.repo(REPO).required_approvals = (protection, ruleset);
                world.lacks_rulesets = lacks_rulesets;
            });
            rig.sync().config(settings).run().await.success();
            assert_eq!(rig.count(&format!("pull_facts WHERE approved = {hours} * 3600")).await, 1);
        }
    }
}

#[tokio::test]
async fn an_admins_token_finds_the_same_required_approvals() {
    let rig = Rig::new(&[approved_twice()]).await;
    rig.github
        .change(|world| (world.is_admin, world.repo(REPO).required_approvals) = (true, (2, 0)));
    rig.sync().run().await.success();
    assert_eq!(rig.count("pull_facts WHERE approved = 3600").await, 1);
}

#[tokio::test]
async fn rules_about_turns_apply_to_synced_pull_requests() {
    let mut by_stranger = Story::pull(1, "ann", 0).review("dan", 1, "APPROVED");
    by_stranger.events[0]["author_association"] = "NONE".into();
    let objected = |number| Story::pull(number, "ann", 0).review("bob", 1, "CHANGES_REQUESTED");
    let mut updated = objected(5).commit(2);
    updated.events[1]["message"] = "Merge branch 'main' into change".into();
    updated.events[1]["committer"]["name"] = "GitHub".into();
    updated.events[1]["committer"]["email"] = "noreply@github.com".into();
    let rig = Rig::new(&[
        by_stranger,
        Story::pull(2, "ann", 0)
            .review("bob", 1, "APPROVED")
            .set("review_decision", "REVIEW_REQUIRED"),
        Story::pull(3, "ann", 0).event("renamed", "ann", 3, json!({"rename": {"from": "WIP: x"}})),
        Story::pull(4, "copilot-swe-agent[bot]", 0)
            .event("assigned", "ann", 0, json!({"assignee": user("ann")}))
            .review("bob", 1, "CHANGES_REQUESTED"),
        updated,
        objected(6).commit(2),
    ])
    .await;
    rig.github.change(|world| world.repo(REPO).is_private = false);
    rig.sync().run().await.success();
    let server = rig.test.cli().serve().await;
    for (number, turn, since, holders) in [
        (1, "reviewers", 0, json!([])),
        (2, "reviewers", 0, json!([])),
        (3, "reviewers", 3, json!([])),
        (4, "author", 1, json!(["ann"])),
        (5, "author", 1, json!(["ann"])),
        (6, "reviewers", 2, json!(["bob"])),
    ] {
        let pull = server.json(&format!("/api/v1/repos/{REPO}/pulls/{number}")).await;
        let logins = pull["holders"].as_array().unwrap().iter().map(|hold| &hold["login"]);
        assert_eq!(
            json!([pull["waiting_on"], pull["waiting_since"], Vec::from_iter(logins)]),
            json!([turn, hour(since), holders]),
            "#{number}"
        );
    }
}

#[tokio::test]
async fn rules_about_stacks_and_assignees_get_their_events_from_sync() {
    let on =
        |number, branch: &str| Story::pull(number, "ann", 0).set("head", json!({"ref": branch}));
    let moved =
        |number, kind| on(number, "top").event(kind, "ann", 2, json!({"old_base": "part-1"}));
    let cy = json!({"assignee": user("cy")});
    let rig = Rig::new(&[
        on(1, "part-1").merged("bob", 2),
        moved(2, "automatic_base_change_succeeded"),
        moved(3, "base_ref_changed"),
        on(4, "other").event("assigned", "ann", 1, cy.clone()).event("unassigned", "ann", 2, cy),
    ])
    .await;
    rig.sync().run().await.success();
    let server = rig.test.cli().serve().await;
    for (number, subject, person) in
        [(2, Some("part-1"), None), (3, Some("part-1"), None), (4, None, Some("cy"))]
    {
        let pull = server.json(&format!("/api/v1/repos/{REPO}/pulls/{number}")).await;
        let last = pull["events"].as_array().unwrap().last().unwrap();
        assert_eq!(
            json!([last["subject"], last["person"], pull["holders"]]),
            json!([subject, person, []]),
            "#{number}"
        );
    }
}

#[tokio::test]
async fn history_that_an_earlier_version_read_is_read_again_while_the_dashboard_works() {
    let rig = Rig::new(&ordinary(120)).await;
    rig.sync().run().await.success();
    let as_before = "UPDATE sync_jobs SET progress = progress - 'source_version';
                     UPDATE items SET source_version = 0, header = header - 'head'";
    sqlx::raw_sql(as_before).execute(rig.test.db.primary()).await.unwrap();
    let midway = rig.github.requests().len() + 2;
    rig.github.script(move |request| (request.index == midway).then_some(Fault::Hang));
    let server = rig.cli().arg(REPO).serve().await;
    eventually("it is midway", async || rig.github.requests().len() > midway).await;
    assert!((1..120).contains(&rig.count("items WHERE header ? 'head'").await));
    let pulls = server.json("/api/v1/pulls?range=all&bots=include").await;
    assert_eq!(json!([pulls["total"], pulls["data"]["incomplete"]]), json!([120, false]));
    drop(server);

    rig.sync().run().await.success();
    assert_eq!(rig.count("items WHERE header ? 'head' AND source_version > 0").await, 120);
    let requests = rig.github.requests_for_history();
    rig.sync().run().await.success();
    assert_eq!(rig.github.requests_for_history(), requests + 1);
}

#[tokio::test]
async fn what_github_no_longer_has_leaves_the_figures_and_may_come_back() {
    let issue = |number, milestone| Story::issue(number, "ann", 0).in_milestone(milestone, 1);
    let stories =
        [Story::pull(1, "ann", 0), Story::pull(2, "ann", 0), issue(3, 1), issue(4, 1), issue(5, 2)];
    let rig = Rig::new(&stories).await;
    rig.sync().run().await.success();
    rig.github.change(|world| {
        world.repo(REPO).items.retain(|number, _| [1, 3].contains(number));
        world.repo(REPO).milestones.remove(&2);
    });
    rig.sync().run().await.success();
    let server = rig.test.cli().serve().await;
    assert_eq!(server.json("/api/v1/queue").await["total"], 1);
    let milestones = server.json("/api/v1/milestones").await["milestones"].take();
    assert_eq!(json!([milestones[0]["open"], milestones[1]]), json!([1, null]));

    // GitHub hides a flagged account's pull requests, and shows them again after an appeal.
    rig.github.put(REPO, stories[1].clone().comment("bob", 9, "Welcome back"));
    tokio::time::sleep(std::time::Duration::from_secs(1)).await;
    rig.sync().run().await.success();
    assert_eq!(rig.count("pull_facts").await, 2);
}

#[tokio::test]
async fn webhooks_give_the_time_of_a_push_and_what_was_removed() {
    let objected = Story::pull(1, "ann", 0).review("bob", 5, "CHANGES_REQUESTED");
    let commented = Story::pull(2, "ann", 0).comment("bob", 2, "Wrong tab, sorry");
    let issue = |number| Story::issue(number, "ann", 0).in_milestone(1, 1);
    let rig = Rig::new(&[objected.clone(), commented.clone(), issue(3), issue(4)]).await;
    let server = rig.serve_hooked().await;

    // The commit was made before the review, and pushed after it.
    let pushed = objected.commit(3).set("updated_at", hour(8));
    rig.github.put(REPO, pushed.clone());
    let (event, mut body) = last_delivery(&pushed).unwrap();
    body["sender"] = user("ann");
    assert_eq!(deliver(&server, event, &body).await, 202);

    let (event, mut body) = last_delivery(&commented).unwrap();
    (body["action"], body["issue"]["updated_at"]) = ("deleted".into(), hour(6).into());
    rig.github.put(REPO, Story::pull(2, "ann", 0).set("updated_at", hour(6)));
    assert_eq!(deliver(&server, event, &body).await, 202);

    rig.github.change(|world| world.repo(REPO).items.remove(&4));
    let moved = issue(4).set("updated_at", hour(30)).item;
    let body = json!({"action": "transferred", "issue": moved, "repository": repository(REPO)});
    assert_eq!(deliver(&server, "issues", &body).await, 202);
    rig.drained().await;

    let pull =
        async |number: i32| server.json(&format!("/api/v1/repos/{REPO}/pulls/{number}")).await;
    let first = pull(1).await;
    assert_eq!(json!([first["waiting_on"], first["waiting_since"]]), json!(["reviewers", hour(8)]));
    assert_eq!(pull(2).await["first_response"], json!(null));
    for (query, open) in [(String::new(), 1), (format!("as_of={}", hour(29)), 2)] {
        let milestones = server.json(&format!("/api/v1/milestones?{query}")).await;
        assert_eq!(milestones["milestones"][0]["open"], open, "{query}");
    }
}
