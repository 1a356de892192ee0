//! The command line and `serve`'s life.

use std::fs;
use std::net::TcpListener;
use std::process::{Command, Stdio};

use nix::sys::signal::Signal;
use serde_json::Value;

use super::fixtures::{History, only_line, pull_count};
use crate::support::{BINARY, TestDb, cli, eventually};

#[tokio::test]
async fn version_and_completions_need_no_database() {
    let version = cli().arg("--version").run().await.success().stdout;
    assert_eq!(version, format!("turnaround {}\n", env!("CARGO_PKG_VERSION")));
    for shell in ["bash", "zsh", "fish"] {
        let script = cli().args(["completions", shell]).run().await.success().stdout;
        assert!(script.contains("import") && script.contains("data-dir"), "{shell}");
    }
}

#[test]
fn a_closed_pipe_is_no_panic() {
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let mut command = Command::new(BINARY);
    let output =
        command.args(["completions", "bash"]).stdout(writer).stderr(Stdio::piped()).output();
    let output = output.unwrap();
    assert!(output.status.success() && output.stderr.is_empty(), "{output:?}");
}

#[tokio::test]
async fn each_mistake_in_starting_is_one_clear_line() {
    let taken = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = taken.local_addr().unwrap().to_string();
    let cases = [
        (vec!["--listen", &address], "is already in use: choose another with --listen"),
        (vec!["--listen", "nonsense"], "--listen nonsense: expected HOST:PORT"),
        (vec!["nowhere"], "nowhere: there is no such file or folder, and it is not OWNER/REPO"),
        (vec!["data/pulls.json"], "data/pulls.json: there is no such file"),
        (vec!["--config", "absent.toml"], "cannot read the settings in absent.toml"),
    ];
    for (args, expected) in cases {
        let serve = cli().env("RUST_BACKTRACE", "1").env("TURNAROUND_LISTEN", "0").arg("serve");
        let stderr = serve.args(args).run().await.failure().stderr;
        assert!(only_line(&stderr).contains(expected), "{stderr}");
    }
}

#[tokio::test]
async fn refused_files_are_reported_and_the_rest_is_served() {
    let (test, history) = (TestDb::new().await, History::generate(10).await);
    let broken = history.path.with_file_name("broken.json");
    fs::write(&broken, "{\"number\": ").unwrap();

    let server = test.cli().arg(&broken).arg(&history.path).serve().await;
    assert!(server.process.stdout().contains("broken.json"));
    assert_eq!(pull_count(&server).await, 10);
    let import = test.cli().arg("import").arg(&broken).run().await.failure();
    assert_eq!(only_line(&import.stderr), "error: 1 file was refused");
}

#[tokio::test]
async fn either_signal_stops_the_server_cleanly_and_the_log_can_be_json() {
    let test = TestDb::new().await;
    for signal in [Signal::SIGTERM, Signal::SIGINT] {
        let mut server = test.cli().args(["--log-format", "json"]).serve().await;
        assert_eq!(server.text("/healthz").await, "ok\n");
        server.process.signal(signal);
        let log = server.process.wait().await.success().stderr;
        let lines: Vec<Value> =
            log.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
        assert_eq!(lines.last().unwrap()["message"], "shutting down", "{log}");
    }
}

#[tokio::test]
async fn the_server_follows_its_settings_file_and_survives_a_mistake() {
    let (test, folder) = (TestDb::new().await, tempfile::tempdir().unwrap());
    let file = folder.path().join("turnaround.toml");
    let in_force =
        async || turnaround::testing::ingest::settings(&test.db).await.unwrap().not_bots.clone();
    fs::write(&file, "not_bots = ['first']").unwrap();
    let server = test.cli().current_dir(folder.path()).serve().await;
    assert_eq!(in_force().await, ["first"]);

    fs::write(&file, "\nnot_bots = [").unwrap();
    let is_logged = async || server.process.stderr().contains("turnaround.toml:2: ");
    eventually("the mistake is logged", is_logged).await;
    assert_eq!(in_force().await, ["first"]);

    fs::write(&file, "not_bots = ['second']").unwrap();
    eventually("the change is applied", async || in_force().await == ["second"]).await;
    server.stop().await.success();

    // Without a file, no command changes the settings.
    History::generate(3).await.import(test.cli()).run().await.success();
    assert_eq!(in_force().await, ["second"]);
    let _server = test.cli().serve().await;
    assert_eq!(in_force().await, ["second"]);
}

#[tokio::test]
async fn the_demo_is_kept_apart_and_is_replaced_once_it_is_stale() {
    let (test, history) = (TestDb::new().await, History::generate(10).await);
    let real = test.cli().arg(&history.path).serve().await;
    let demo = test.cli().arg("--demo").serve().await;
    let whole = pull_count(&demo).await;
    assert!(whole > 100);
    assert_eq!(pull_count(&real).await, 10);
    demo.stop().await.success();

    let execute = async |sql| sqlx::query(sql).execute(test.db.primary()).await;
    execute("CREATE TABLE turnaround_demo.marker ()").await.unwrap();
    test.cli().arg("--demo").serve().await.stop().await.success();
    execute("TABLE turnaround_demo.marker").await.expect("today's sample is reused");

    execute("COMMENT ON SCHEMA turnaround_demo IS 'Generated sample that ends 2020-01-01'")
        .await
        .unwrap();
    let demo = test.cli().arg("--demo").serve().await;
    execute("TABLE turnaround_demo.marker").await.expect_err("an old sample is dropped");
    assert!(pull_count(&demo).await > 100);
    assert_eq!(pull_count(&real).await, 10);
}

#[tokio::test]
async fn metrics_count_requests_by_route_and_name_nobody() {
    let (test, history) = (TestDb::new().await, History::generate(10).await);
    let server = test.cli().arg(&history.path).serve().await;
    let pull = server.json("/api/v1/pulls?range=all").await["pulls"][0].take();
    let repo = pull["repo"].as_str().unwrap();
    for _ in 0..2 {
        server.json(&format!("/api/v1/repos/{repo}/pulls/{}", pull["number"])).await;
    }
    assert_eq!(server.status(&format!("/no/such/page/{repo}")).await, 404);

    let metrics = server.text("/metrics").await;
    for line in [
        r#"turnaround_http_requests_total{route="/api/v1/repos/{owner}/{name}/pulls/{number}",status="200"} 2"#,
        "turnaround_pull_requests 10",
        "turnaround_database_up 1",
    ] {
        assert!(metrics.lines().any(|found| found == line), "{line} is not in:\n{metrics}");
    }
    assert!(!metrics.contains(repo), "{metrics}");

    let health = || cli().args(["health", "--listen", server.url.trim_start_matches("http://")]);
    let (while_up, once_down) = (health(), health());
    assert_eq!(while_up.run().await.success().stdout, "ok\n");
    server.stop().await.success();
    assert!(once_down.run().await.failure().stderr.contains("no answer from"));
}

#[tokio::test]
async fn the_manual_has_every_command_flag_and_variable() {
    let manual = include_str!("../../../docs/commands.md");
    let (mut commands, mut checked) = (vec![Vec::<String>::new()], 0);
    while let Some(command) = commands.pop() {
        assert!(manual.contains(&format!("`{}", command.join(" "))), "{command:?}");
        let help = cli().args(&command).arg("--help").run().await.success().stdout;
        let listed = help.lines().skip_while(|line| *line != "Commands:").skip(1);
        let names = listed.map_while(|line| line.split_whitespace().next());
        let names = names.filter(|name| *name != "help");
        commands.extend(names.map(|name| [&command[..], &[name.to_owned()]].concat()));

        let words = help.split(|c: char| !c.is_alphanumeric() && !"-_".contains(c));
        for word in words.filter(|word| word.starts_with("--") || word.starts_with("TURNAROUND_")) {
            let is_there = ['`', ' '].iter().any(|end| manual.contains(&format!("{word}{end}")));
            assert!(is_there, "{word} of {command:?} is not in docs/commands.md");
            checked += 1;
        }
    }
    assert!(checked > 100);
}
