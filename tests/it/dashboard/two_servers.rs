//! Whatever happens to the database, servers that were running answer as a fresh one does.

use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};
use serde_json::Value;
use sqlx::AssertSqlSafe;

use super::history::{START, after, time};
use super::properties::{milestones, random_items, settings};
use super::site::{Site, assert_fits, block_on};
use crate::support::Server;

/// None of these moves with the clock, since the data ends in the past.
const QUESTIONS: [&str; 8] = [
    "time-to-merge?range=all",
    "time-to-merge?range=all&label=bug&not_author=ana",
    "reviewers?range=all",
    "bots?range=all",
    "compare?range=all&group=contributor",
    "compare?range=all&group=team&as_of=2025-04-01",
    "pulls?range=all&bots=include",
    "milestones?",
];

fn replies(server: &Server) -> Value {
    let ask = |question| format!("/api/v1/{question}&tz=UTC");
    QUESTIONS.iter().map(|question| block_on(server.json(&ask(question)))).collect()
}

/// Runs a statement for every table, with the table's name for `%1$I`.
fn for_each_table(site: &Site, first: &str, statements: &[&str]) {
    let each = |statement| {
        format!(
            "FOR name IN SELECT tablename FROM pg_tables WHERE schemaname = 'public'
             LOOP EXECUTE format('{statement}', name); END LOOP;"
        )
    };
    let loops = String::from_iter(statements.iter().map(each));
    let sql = format!("{first}; DO $$ DECLARE name text; BEGIN {loops} END $$");
    block_on(sqlx::raw_sql(AssertSqlSafe(sql)).execute(site.test.db.primary())).unwrap();
}

fn back_up(site: &Site) {
    for_each_table(site, "CREATE SCHEMA kept", &["CREATE TABLE kept.%1$I AS TABLE %1$I"]);
}

/// As a recovery to an earlier point does, behind the servers' backs.
fn roll_back(site: &Site) {
    let copy = "INSERT INTO %1$I OVERRIDING SYSTEM VALUE TABLE kept.%1$I";
    let without_keys = "SET LOCAL session_replication_role = replica";
    for_each_table(site, without_keys, &["DELETE FROM %1$I", copy]);
}

#[test]
fn random_writes_a_restore_and_a_rollback_leave_running_servers_like_a_fresh_one() {
    let (site, mut random) = (Site::new(&settings()), ChaCha8Rng::seed_from_u64(25));
    let serve = || block_on(site.test.cli().serve());
    let (running, folder) = ([serve(), serve()], tempfile::tempdir().unwrap());
    let write = |random: &mut ChaCha8Rng| {
        let seed = random.random_range(0..3);
        let until = after(time(START), random.random_range(300..5000));
        let items = random_items(seed, 60).into_iter().filter(|_| random.random_bool(0.4));
        let repo = site.repo_named(&format!("acme/r{seed}")).with_milestones(&milestones());
        repo.with(items.filter_map(|item| item.cut(until)));
        // One server sees every step, and the other only some.
        replies(&running[0]);
    };
    let check = |step: &str| {
        let fresh = replies(&serve());
        for server in &running {
            assert_fits(&replies(server), &fresh, step);
        }
        fresh
    };
    let export = folder.path().join("export");

    (0..2).for_each(|_| write(&mut random));
    let early = check("after the first writes: ");
    back_up(&site);
    (0..4).for_each(|_| write(&mut random));
    let late = check("after more writes: ");
    assert!(late[0]["merged"].as_i64() > early[0]["merged"].as_i64());
    block_on(site.test.cli().args(["export", "--out"]).arg(&export).run()).success();

    roll_back(&site);
    assert_fits(&replies(&running[0]), &early, "after the rollback: ");
    // As many writes as before, so that a counter of versions would come to the same number.
    (0..4).for_each(|_| write(&mut random));
    assert_ne!(check("after other writes: "), late);

    roll_back(&site);
    block_on(site.test.cli().arg("import").arg(&export).run()).success();
    assert_fits(&check("after the restore: "), &late, "against the export: ");
}
