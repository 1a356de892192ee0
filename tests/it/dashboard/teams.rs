//! Teams have history, and can nest.

use serde_json::{Value, json};

use super::history::{Item, hour, pull, time};
use super::site::{Repo, Site, assert_has, block_on, rows};
use crate::support::TestDb;

/// Ana opens a pull request on each of four days, from 3 March, and reviews one of Bo's.
fn four_days() -> impl Iterator<Item = Item> {
    (0..4).flat_map(|day| {
        let opened = |item: Item| item.opened(&hour(day * 24));
        [opened(pull(day + 1, "ana")).merge(1), opened(pull(day + 11, "bo")).review(1, "ana")]
    })
}

fn merged_by_team(repo: &Repo) -> Value {
    let report = repo.report("compare?range=all&group=team&metric=merged&sort=name");
    let row = |it: &Value| json!([it["key"], it["figures"]["merged"]["count"]]);
    rows(&report["groups"]).iter().map(row).collect()
}

#[test]
fn a_move_in_the_settings_leaves_earlier_figures_alone() {
    let site = Site::new("[teams]\nweb = ['ana']");
    let repo = site.repo().with(four_days());
    assert_eq!(merged_by_team(&repo), json!([["web", 4]]));
    site.configure(
        "memberships = [{team = 'web', person = 'ana', to = 2025-03-05},
                        {team = 'core', person = 'ana', from = 2025-03-06}]
         teams = {web = ['ana']}
         subteams = {product = ['web'], everyone = ['product', 'core']}",
    );
    assert_eq!(
        merged_by_team(&repo),
        json!([["core", 1], ["everyone", 4], ["product", 3], ["web", 3]])
    );
    assert_eq!(repo.listed("range=all&team=core"), [4]);
    assert_has!(repo.pull(4), {"team": ["core", "everyone"]});
    for (team, reviewed) in [("web", 3), ("core", 1), ("everyone", 4)] {
        assert_has!(repo.report(&format!("reviewers?range=all&team={team}")), {"pulls_reviewed": reviewed});
    }
}

#[test]
fn a_move_that_sync_sees_counts_from_then_and_survives_an_export() {
    let site = Site::new("");
    // The sightings arrive out of order.
    let repo = [
        (30, "web", &[][..]),
        (30, "core", &["ana"]),
        (10, "web", &["ana"]),
        (10, "core", &[]),
        (60, "core", &["ana"]),
    ]
    .into_iter()
    .fold(site.repo().with(four_days()), |repo, (at, slug, logins)| {
        repo.seeing_team(time(&hour(at)), slug, logins)
    });
    assert_eq!(merged_by_team(&repo), json!([["core", 2], ["web", 2]]));

    let (copy, folder) = (Site::new(""), tempfile::tempdir().unwrap());
    let file = folder.path().join("backup.jsonl");
    let run =
        |test: &TestDb, args: &[&str]| block_on(test.cli().args(args).arg(&file).run()).success();
    run(&site.test, &["export", "--out"]);
    run(&copy.test, &["import"]);
    assert_eq!(merged_by_team(&copy.repo_named(&repo.name)), json!([["core", 2], ["web", 2]]));

    block_on(copy.test.cli().args(["forget", "person", "ana"]).run()).success();
    let left = "SELECT count(*) FROM team_members WHERE login = 'ana'
                UNION ALL SELECT count(*) FROM team_history WHERE 'ana' = ANY(logins)";
    let counts = sqlx::query_scalar::<_, i64>(left).fetch_all(copy.test.db.primary());
    assert_eq!(block_on(counts).unwrap(), [0, 0]);
}
