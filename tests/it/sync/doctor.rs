//! `turnaround doctor`

use super::Rig;
use super::fake::{Fault, TOKEN};
use super::story::{REPO, Story};
use crate::support::{Cli, Output, cli};

const SECRET: &str = "a-long-enough-webhook-secret";

async fn rig() -> Rig {
    Rig::new(&[Story::pull(1, "ann", 0).commit(0)]).await
}

async fn doctor(cli: Cli, source: &str) -> Output {
    let output = cli.arg("doctor").args(source.split_terminator(' ')).run().await;
    for secret in [TOKEN, SECRET, "hunter2"] {
        assert!(!output.stdout.contains(secret) && !output.stderr.contains(secret), "{output:?}");
    }
    output
}

/// Asserts that one line starts so, and has the words.
#[track_caller]
fn assert_finds(output: &Output, start: &str, words: &str) {
    let mut lines = output.stdout.lines();
    assert!(lines.any(|line| line.starts_with(start) && line.contains(words)), "{}", output.stdout);
}

#[tokio::test]
async fn a_sound_set_up_passes_every_check_and_nothing_is_stored() {
    let rig = rig().await;
    let hooked = || rig.cli().env("GITHUB_WEBHOOK_SECRET", SECRET);
    let server = hooked().serve().await;
    let output =
        doctor(hooked().env("TURNAROUND_PUBLIC_URL", &server.url), "acme/*").await.success();
    assert!(output.stdout.lines().skip(1).all(|line| line.starts_with("ok ")), "{}", output.stdout);
    assert_finds(&output, "ok    Rate limit", "4999 of 5000");
    assert_finds(
        &output,
        "ok    acme/web",
        "pull requests, commits, issues, branch rules, CODEOWNERS, checks, teams",
    );
    assert_finds(&output, "ok    Webhook secret", "the server accepts it");
    assert_eq!(rig.count("repos").await + rig.count("sync_jobs").await, 0);

    let other =
        rig.cli().env("GITHUB_WEBHOOK_SECRET", "hunter2").env("TURNAROUND_PUBLIC_URL", &server.url);
    assert_finds(&doctor(other, REPO).await.failure(), "FAIL  Webhook secret", "another secret");
    let elsewhere = rig.cli().env("TURNAROUND_PUBLIC_URL", &rig.github.url);
    assert_finds(&doctor(elsewhere, REPO).await.failure(), "FAIL  Public URL", "proxy");
}

#[tokio::test]
async fn each_trouble_with_the_token_comes_with_its_remedy() {
    let rig = rig().await;
    let expired = doctor(rig.cli().env("GITHUB_TOKEN", "hunter2-expired"), REPO).await.failure();
    assert_finds(&expired, "FAIL  Token", "set a new one");
    let none = || rig.cli().env_remove("GITHUB_TOKEN").env("PATH", "/nonexistent");
    assert_finds(&doctor(none(), REPO).await.failure(), "FAIL  Token", "gh auth login");
    assert_finds(&doctor(none(), "").await.success(), "warn  Token", "Imports need none");

    rig.github.change(|world| {
        (world.scopes, world.meter.used) = (vec!["repo"], 5000 - 51);
        (world.hides_commits, world.hides_issues) = (true, true);
    });
    let limited = doctor(rig.cli().config("repositories = ['acme/web']"), "").await.success();
    for remedy in ["read access to Contents", "read access to issues", "read:org"] {
        assert_finds(&limited, "warn  acme/web", remedy);
    }
    assert_finds(&limited, "warn  Rate limit", "only 50 of 5000");

    rig.github.change(|world| world.repo(REPO).needs_sso = true);
    assert_finds(&doctor(rig.cli(), REPO).await.failure(), "FAIL  acme/web", "Configure SSO");
    rig.github.script(|_| Some(Fault::RateLimited(1800)));
    assert_finds(&doctor(rig.cli(), REPO).await.failure(), "FAIL  Rate limit", "used up until");
}

#[tokio::test]
async fn the_database_and_the_programs_are_checked_without_being_set_up() {
    let (rig, parent) = (rig().await, tempfile::tempdir().unwrap());
    let folder = parent.path().join("data");
    let embedded = || rig.github.configure(cli()).env("TURNAROUND_DATA_DIR", &folder);
    assert_finds(&doctor(embedded(), REPO).await.success(), "ok    Postgres programs", "runs from");
    assert!(!folder.exists());
    let broken = doctor(embedded().env("TURNAROUND_POSTGRES", parent.path()), REPO).await.failure();
    assert_finds(&broken, "FAIL  Postgres programs", "no initdb");

    let closed = std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
    let away = rig.cli().env("DATABASE_URL", format!("postgres://me:hunter2@{closed}/reviews"));
    let output = doctor(away.config("[target]"), REPO).await.failure();
    assert_finds(&output, "FAIL  Database", "cannot reach the database");
    assert_finds(&output, "FAIL  Settings", "settings.toml:1");
    assert_finds(&output, "ok    Token", "accepts GITHUB_TOKEN");
    assert!(output.stderr.contains("2 checks failed"), "{}", output.stderr);
}
