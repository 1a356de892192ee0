//! `turnaround token`

use chrono::{TimeDelta, Utc};

use super::{Company, Visitor, header, sign_in, stored};

#[tokio::test]
async fn a_token_reads_what_it_was_made_for_until_it_is_revoked() {
    let company = Company::new().await;
    let server = company.cli().env("RUST_LOG", "trace").serve().await;
    let full = company.token(&["grafana"]).await;
    let limited = company.token(&["site only", "--repo", "ACME/site", "--expires", "2d"]).await;
    assert_eq!(full.repos(&server).await, ["acme/site", "acme/zebra"]);
    assert_eq!(limited.repos(&server).await, ["acme/site"]);

    let token = |args: &[&str]| company.test.cli().arg("token").args(args).run();
    let list = token(&["list"]).await.success().stdout;
    let lines = Vec::from_iter(list.lines());
    assert!(lines[1].contains("grafana") && lines[1].ends_with("all"), "{list}");
    assert!(lines[2].ends_with("acme/site") && !lines[2].contains("never"), "{list}");
    for text in [&list, &stored(&company.test).await, &server.process.stderr()] {
        assert!(!text.contains(full.secret()) && !text.contains(limited.secret()));
    }

    token(&["revoke", lines[2].split(' ').next().unwrap()]).await.success();
    assert_eq!((limited.status(&server).await, full.status(&server).await), (401, 200));
    token(&["revoke", "grafana"]).await.success();
    let refusal = full.get(&server, "/api/v1/pulls").await;
    assert_eq!(refusal.status(), 401);
    assert_eq!(header(&refusal, "www-authenticate"), "Bearer");
    assert_eq!(header(&refusal, "content-type"), "application/problem+json");
    assert_eq!(token(&["list"]).await.success().stdout.lines().count(), 1);
    assert!(!token(&["revoke", full.secret()]).await.failure().stderr.contains(full.secret()));
}

#[tokio::test]
async fn a_token_expires_and_cannot_be_altered() {
    let company = Company::new().await;
    let server = company.cli().serve().await;
    let token = company.token(&["--expires", "12h"]).await;
    let query = sqlx::query_scalar("SELECT expires_at FROM api_tokens");
    let expires_at: chrono::DateTime<Utc> =
        query.fetch_one(company.test.db.primary()).await.unwrap();
    assert!((expires_at - Utc::now() - TimeDelta::hours(12)).abs() < TimeDelta::minutes(10));
    for altered in [&token.secret()[1..], &"0".repeat(64), ""] {
        assert_eq!(Visitor::Token(format!("turnaround_{altered}")).status(&server).await, 401);
    }
    assert_eq!(token.status(&server).await, 200);
    company.execute("UPDATE api_tokens SET expires_at = now()").await;
    assert_eq!(token.status(&server).await, 401);
}

#[tokio::test]
async fn mistakes_make_no_token() {
    let company = Company::new().await;
    for (args, words) in [
        (["--repo", "acme/nothing"], "acme/nothing"),
        (["--repo", ""], "not known"),
        (["--expires", "soon"], "90d"),
        (["--expires", "2001-01-01"], "has passed"),
        (["--expires", "0d"], "has passed"),
    ] {
        let ended = company.test.cli().args(["token", "create"]).args(args).run().await.failure();
        assert!(ended.stderr.contains(words), "{}", ended.stderr);
    }
    assert_eq!(stored(&company.test).await, "");
}

#[tokio::test]
async fn a_limit_outlives_its_repository_and_a_revocation_outlives_a_restore() {
    let company = Company::new().await;
    let server = company.cli().serve().await;
    let limited = company.token(&["--repo", "acme/site"]).await;
    let revoked = company.token(&[]).await;
    let folder = tempfile::tempdir().unwrap();
    let backup = folder.path().join("backup.jsonl");
    let cli = || company.test.cli();
    cli().args(["export", "--out"]).arg(&backup).run().await.success();
    cli().args(["token", "revoke", revoked.secret()]).run().await.success();
    cli().arg("import").arg(&backup).run().await.success();
    assert_eq!(revoked.status(&server).await, 401);

    cli().args(["forget", "repo", "acme/site"]).run().await.success();
    assert_eq!(limited.repos(&server).await, [""; 0]);
}

#[tokio::test]
async fn metrics_need_a_token_for_everything() {
    let company = Company::new().await;
    let server = company.cli().serve().await;
    for (visitor, status) in [
        (Visitor::Nobody, 401),
        (sign_in(&server, "otto").await, 403),
        (company.token(&["--repo", "acme/site"]).await, 403),
        (company.token(&[]).await, 200),
    ] {
        assert_eq!(visitor.get(&server, "/metrics").await.status(), status);
    }
}
