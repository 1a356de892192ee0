//! Real lists of files and real checks, against counts from the raw files.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;
use turnaround::testing::model::Query;

use crate::support::{TestDb, shared};
use crate::sync::real::{changed_files, unpack};

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

fn texts<'a>(rows: &'a Value, field: &str) -> BTreeSet<&'a str> {
    list(rows).iter().filter_map(|row| row[field].as_str()).collect()
}

#[tokio::test]
#[ignore = "needs ../shared"]
async fn secp256k1_has_its_files_and_each_path_its_count() {
    let (test, raw) = (TestDb::new().await, changed_files());
    let archives = ["data/secp256k1-files.tar.gz", "data/secp256k1.tar.gz"].map(shared);
    test.cli().arg("import").args(archives).run().await.success();
    let (server, mut counts) = (test.cli().serve().await, BTreeMap::<_, u64>::new());
    assert_eq!(raw.len(), 1293);
    for (number, files) in &raw {
        let pull =
            server.json(&format!("/api/v1/repos/bitcoin-core/secp256k1/pulls/{number}")).await;
        let paths = texts(files, "filename");
        assert_eq!(texts(&pull["files"], "path"), paths, "#{number}");
        let moved_from = texts(files, "previous_filename");
        paths.union(&moved_from).for_each(|path| *counts.entry(*path).or_default() += 1);
    }
    for (path, count) in counts {
        let query = Query::default().and("path", path);
        let listed =
            server.json(&format!("/api/v1/pulls{query}&range=all&bots=include&limit=1")).await;
        assert_eq!(listed["total"], count, "{path}");
    }
}

#[tokio::test]
#[ignore = "needs ../shared"]
async fn saved_replies_have_their_paths_and_checks() {
    for (archive, repo, fewest) in [
        ("data/mathlib-graphql.tar.gz", "leanprover-community/mathlib4", 150),
        ("data/definitelytyped-graphql.tar.gz", "DefinitelyTyped/DefinitelyTyped", 70),
    ] {
        let test = TestDb::new().await;
        test.cli().args(["import", "--repo", repo]).arg(shared(archive)).run().await;
        let (server, replies) = (test.cli().serve().await, unpack(archive));
        let pulls = replies.iter().map(|(_, reply)| &reply["data"]["repository"]["pullRequest"]);
        // Five closed ones do not say when they were closed, and are refused.
        let is_dated = |pull: &&Value| pull["state"] == "OPEN" || pull["closedAt"].is_string();
        let pulls = Vec::from_iter(pulls.filter(is_dated));
        let mut with_checks = 0;
        // Of several copies of one pull request, only one's files can stand.
        for raw in pulls
            .iter()
            .filter(|a| pulls.iter().filter(|b| a["number"] == b["number"]).count() == 1)
        {
            let pull = server.json(&format!("/api/v1/repos/{repo}/pulls/{}", raw["number"])).await;
            assert_eq!(
                texts(&pull["files"], "path"),
                texts(&raw["files"]["nodes"], "path"),
                "{}",
                raw["number"]
            );
            with_checks += usize::from(!list(&pull["pushes"]).is_empty());
        }
        println!("{repo}: {with_checks} have checks");
        assert!(with_checks >= fewest, "{repo}: {with_checks}");
    }
}

#[tokio::test]
#[ignore = "needs ../shared"]
async fn webhook_bodies_give_their_checks() {
    const ARCHIVE: &str = "data/webhooks-checks-releases.tar.gz";
    let test = TestDb::new().await;
    let output = test.cli().arg("import").arg(shared(ARCHIVE)).run().await;
    let mut found = 0;
    for (path, body) in unpack(ARCHIVE) {
        let (commit, name) = match path.rsplit('/').nth(1).unwrap() {
            "status" => (&body["sha"], &body["context"]),
            "check_suite" => {
                (&body["check_suite"]["head_sha"], &body["check_suite"]["app"]["name"])
            }
            key @ ("check_run" | "workflow_job") => (&body[key]["head_sha"], &body[key]["name"]),
            _ => continue,
        };
        let sql = "SELECT EXISTS (SELECT FROM commit_checks, jsonb_array_elements(runs) run
                   WHERE commit = $1 AND run->>'name' = $2)";
        let stored = sqlx::query_scalar::<_, bool>(sql).bind(commit.as_str()).bind(name.as_str());
        assert!(stored.fetch_one(test.db.primary()).await.unwrap(), "{path}: {output:?}");
        found += 1;
    }
    assert_eq!(found, 26);
}
