//! Where the token comes from, and what is said when it will not do.

use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use tempfile::TempDir;

use super::fake::{Fault, TOKEN};
use super::status::once;
use super::story::{REPO, Story, ordinary};
use super::{Rig, assert_one_line, rows};

#[tokio::test]
async fn bad_input_gets_one_line_that_says_what_to_do() {
    let rig = Rig::new(&ordinary(1)).await;
    let nothing = tempfile::tempdir().unwrap();
    for command in ["sync", "serve"] {
        let cli = rig.cli().args([command, REPO]).env("TURNAROUND_LISTEN", "127.0.0.1:0");
        let output = cli.env("GITHUB_TOKEN", "").env("PATH", nothing.path()).run().await.failure();
        assert_one_line(&output.stderr, &["GITHUB_TOKEN", "gh auth login"]);
    }
    let output =
        rig.sync().arg("acme/api").env("GITHUB_TOKEN", "expired-4d1e").run().await.failure();
    assert_one_line(&output.stderr, &["GITHUB_TOKEN", "expired", "set a new one"]);
    assert!(!output.stderr.contains("4d1e"));

    rig.github.change(|world| world.scopes = vec!["gist"]);
    let output = rig.cli().args(["sync", "acme/private"]).run().await.failure();
    assert_one_line(&output.stderr, &["acme/private", "scope `repo`"]);
    let output = rig.cli().args(["sync", "nobody/*"]).run().await.failure();
    assert_one_line(&output.stderr, &["nobody", "not found"]);
    let output = rig.cli().args(["sync", "acme"]).run().await.failure();
    assert_one_line(&output.stderr, &["\"acme\"", "OWNER/REPO"]);
    let output =
        rig.sync().env("GITHUB_API_URL", format!("{}/nowhere", rig.github.url)).run().await;
    assert_one_line(&output.failure().stderr, &["GITHUB_API_URL", "404"]);
}

#[tokio::test]
async fn gh_is_asked_for_this_hosts_token_which_is_neither_logged_nor_stored() {
    let rig = Rig::new(&ordinary(2)).await;
    let bin = tempfile::tempdir().unwrap();
    let script =
        format!("#!/bin/sh\n[ \"$*\" = 'auth token --hostname 127.0.0.1' ] && echo {TOKEN}\n");
    std::fs::write(bin.path().join("gh"), script).unwrap();
    std::fs::set_permissions(bin.path().join("gh"), PermissionsExt::from_mode(0o755)).unwrap();
    let cli = rig.sync().env_remove("GITHUB_TOKEN").env("PATH", bin.path());
    // Enterprise Server's layout.
    let cli = cli.env("GITHUB_API_URL", format!("{}/api/v3", rig.github.url));
    let output = cli.env("RUST_LOG", "trace").run().await.success();
    assert_eq!(rig.count("pull_facts").await, 2);
    let stored = rows(&rig.test, &["sync_jobs", "sync_sources", "state", "repos"]).await.concat();
    assert!(!output.stderr.is_empty());
    assert!(![output.stdout, output.stderr, stored].concat().contains(TOKEN));
}

pub fn openssl(folder: &TempDir, args: &str) -> Vec<u8> {
    let output =
        Command::new("openssl").args(args.split(' ')).current_dir(folder).output().unwrap();
    assert!(output.status.success(), "{output:?}");
    output.stdout
}

/// Gives the folder with `key.pem`, the key of App 77.
fn install_app(rig: &Rig) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    openssl(&folder, "genrsa -traditional -out key.pem 2048");
    let public_key = openssl(&folder, "rsa -in key.pem -RSAPublicKey_out -outform DER");
    rig.github.change(|world| world.app = Some(("77".into(), public_key)));
    folder
}

#[tokio::test]
#[ignore = "needs openssl"]
async fn one_installations_rate_limit_does_not_hold_up_another() {
    let rig = Rig::new(&ordinary(2)).await;
    let folder = install_app(&rig);
    rig.github.put("zeta/web", Story::pull(1, "ann", 0));
    rig.github.script(|request| {
        (request.variables["owner"] == "acme").then_some(Fault::RateLimited(1800))
    });
    let cli = rig.cli().args([REPO, "zeta/web"]).env("GITHUB_APP_ID", "77");
    let server =
        cli.env("GITHUB_APP_PRIVATE_KEY_FILE", folder.path().join("key.pem")).serve().await;
    once(&server, "zeta/web", "current").await;
    assert!(once(&server, REPO, "rate_limited").await["last_error"].is_null());
}

#[tokio::test]
#[ignore = "needs openssl"]
async fn an_apps_key_becomes_an_installation_token_which_is_renewed_when_refused() {
    let rig = Rig::new(&ordinary(2)).await;
    let folder = install_app(&rig);
    let as_app = |id: &str, repo: &str| {
        let cli =
            rig.cli().args(["sync", repo]).env_remove("GITHUB_TOKEN").env("GITHUB_APP_ID", id);
        cli.env("GITHUB_APP_PRIVATE_KEY_FILE", folder.path().join("key.pem"))
    };
    assert_one_line(&as_app("78", REPO).run().await.failure().stderr, &["GITHUB_APP_ID"]);
    assert_one_line(&as_app("77", "other/web").run().await.failure().stderr, &["install the App"]);

    rig.github.script(|request| (request.index == 1).then_some(Fault::Status(401)));
    let pkcs8 = String::from_utf8(openssl(&folder, "pkcs8 -topk8 -nocrypt -in key.pem")).unwrap();
    let cli = as_app("77", REPO).env_remove("GITHUB_APP_PRIVATE_KEY_FILE");
    cli.env("GITHUB_APP_PRIVATE_KEY", pkcs8.replace('\n', "\\n")).run().await.success();
    assert_eq!(rig.count("pull_facts").await, 2);
    let tokens = Vec::from_iter(rig.github.requests().into_iter().map(|request| request.token));
    assert_eq!(tokens, [1, 1, 2, 2, 2, 2, 2, 2, 2].map(|n| format!("ghs_installation{n}")));
}
