//! What other tools and a repository's own folders hold.

use std::fs;
use std::path::Path;

use serde_json::{Value, json};

use super::{backup, read, tar};
use crate::support::TestDb;
use crate::sync::story::{Story, hour, user};

const PULL: &str = "/api/v1/repos/acme/web/pulls/1";

fn write(folder: &Path, files: &[(&str, String)]) {
    for (name, text) in files {
        fs::create_dir_all(folder.join(name).parent().unwrap()).unwrap();
        fs::write(folder.join(name), text).unwrap();
    }
}

#[test]
fn a_label_may_be_just_its_name() {
    let reading =
        read(backup(1, |backup| backup["pull"]["labels"] = json!(["bug", { "name": "api" }])));
    assert_eq!(reading.header().labels.as_ref().unwrap().value, ["api", "bug"]);
}

#[tokio::test]
async fn python_github_backups_folder_loads_with_its_comments_reviews_and_commits() {
    let (test, folder) = (TestDb::new().await, tempfile::tempdir().unwrap());
    let comment = |id: i64, at| json!({ "id": id, "user": user("bob"), "body": "Why?", "created_at": hour(at) });
    let commit = json!({ "sha": "a".repeat(40), "parents": [], "commit": { "message": "Fix", "committer": { "date": hour(0) } } });
    let pull = |number| {
        let story =
            Story::pull(number, "ann", 0).merged("bob", 6).set("commit_data", json!([commit]));
        story
            .set("comment_regular_data", json!([comment(number * 10, 2)]))
            .set("comment_data", json!([comment(number * 10 + 1, 3)]))
    };
    let review =
        json!([{ "id": 5, "user": user("cat"), "state": "APPROVED", "submitted_at": hour(1) }]);
    let issue = Story::issue(3, "ann", 0).in_milestone(1, 4);
    let label = json!([{ "id": 1, "name": "bug", "color": "ff0000", "url": "https://api.github.com/repos/acme/web/labels/bug" }]);
    write(
        folder.path(),
        &[
            ("last_update", hour(9)),
            ("repositories/web/pulls/1.json", pull(1).set("review_data", review).item.to_string()),
            ("repositories/web/pulls/2.json", pull(2).item.to_string()),
            (
                "repositories/web/issues/3.json",
                issue.clone().set("event_data", issue.events).item.to_string(),
            ),
            ("repositories/web/labels/labels.json", label.to_string()),
            (
                "repositories/web/releases/v1.json",
                json!({ "id": 1, "tag_name": "v1", "assets": [] }).to_string(),
            ),
            ("repositories/web/repository/main.c", "int main;".to_owned()),
        ],
    );
    let output = test.cli().arg("import").arg(folder.path()).run().await.success();
    assert!(output.stdout.contains("2.json: it has no reviews"), "{}", output.stdout);
    let kinds = "SELECT string_agg(kind, ' ' ORDER BY position) FROM events GROUP BY number ORDER BY number";
    let kinds: Vec<String> = sqlx::query_scalar(kinds).fetch_all(test.db.primary()).await.unwrap();
    assert_eq!(
        kinds,
        [
            "committed reviewed commented line_commented",
            "committed commented line_commented",
            "milestoned"
        ]
    );
    let server = test.cli().serve().await;
    for (number, expected) in [(1, json!([3600, 3600])), (2, json!([7200, null]))] {
        let pull = server.json(&format!("/api/v1/repos/acme/web/pulls/{number}")).await;
        assert_eq!(json!([pull["first_response"], pull["first_review"]]), expected);
    }
}

#[tokio::test]
async fn of_several_code_owners_files_the_one_that_github_uses_counts() {
    let (test, folder) = (TestDb::new().await, tempfile::tempdir().unwrap());
    let mut pull = Value::from(Story::pull(1, "ann", 0));
    pull["files"] = json!([{ "filename": "app/[id]/page.tsx", "additions": 1, "deletions": 0 }]);
    let rule = |owner: &str| format!("* @nobody\n/app/\\[id\\]/ {owner}");
    let files = [
        (".github/CODEOWNERS", rule("@hidden")),
        ("CODEOWNERS", rule("@root")),
        ("docs/CODEOWNERS", rule("@docs")),
        ("vendor/lib/.github/CODEOWNERS", rule("@vendor")),
        (".github/workflows/ci.yml", "on: push".to_owned()),
        ("pull.json", pull.to_string()),
    ];
    let server = test.cli().serve().await;
    for (first, owner) in ["@hidden", "@root", "@docs"].into_iter().enumerate() {
        let (tree, archive) = (folder.path().join(owner), folder.path().join("repo.tar"));
        write(&tree, &files[first..]);
        fs::write(
            &archive,
            tar(&Vec::from_iter(
                files[first..].iter().map(|(name, text)| (*name, text.as_bytes())),
            )),
        )
        .unwrap();
        for input in [tree, archive] {
            let output =
                test.cli().args(["import", "--repo", "acme/web"]).arg(input).run().await.success();
            assert!(output.stdout.contains("passed over, since"), "{}", output.stdout);
            assert_eq!(server.json(PULL).await["dimensions"]["code_owner"], json!([owner]));
        }
    }
}
