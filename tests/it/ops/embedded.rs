//! The embedded server's life.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;

use super::fixtures::{DataDir, History, only_line, pull_count};
use crate::support::{cli, eventually};

#[tokio::test]
async fn it_is_durable_private_and_gone_when_the_command_ends() {
    let (history, data) = (History::generate(20).await, DataDir::new());
    // As root, Postgres runs as a user who cannot enter this folder.
    fs::set_permissions(data.path.parent().unwrap(), Permissions::from_mode(0o700)).unwrap();
    history.import(data.cli().env("PGPORT", "1").env("PGDATA", "/nowhere")).run().await.success();
    assert_eq!(data.postmaster(), None);

    let (db, _server) = data.join().await;
    let found: (String, String, String, String, i64) = sqlx::query_as(
        "SELECT current_setting('fsync'), current_setting('synchronous_commit'),
                current_setting('server_encoding'), current_setting('listen_addresses'), count(*)
         FROM pull_facts",
    )
    .fetch_one(db.primary())
    .await
    .unwrap();
    assert_eq!(found, ("on".into(), "on".into(), "UTF8".into(), String::new(), 20));
    assert_eq!(fs::metadata(data.path.join("postgres")).unwrap().permissions().mode() & 0o77, 0);
}

#[tokio::test]
async fn commands_share_one_server_which_outlives_none_of_them() {
    let history = History::generate(20).await;
    // Too long for a socket's path, and awkward in a URL or a list.
    let data = DataDir::named(&"dätä, 100% \"long\" ".repeat(7));
    let (first, mut second) = tokio::join!(data.cli().serve(), data.cli().serve());
    let postmaster = data.postmaster().unwrap();

    history.import(data.cli()).run().await.success();
    assert_eq!(pull_count(&first).await, 20);
    first.stop().await.success();
    assert_eq!(pull_count(&second).await, 20);
    assert_eq!(data.postmaster(), Some(postmaster));

    second.process.signal(Signal::SIGKILL);
    data.wait_until_stopped().await;
}

#[tokio::test]
async fn it_comes_back_after_postgres_or_its_keeper_is_killed() {
    let (history, data) = (History::generate(20).await, DataDir::new());
    let server = data.cli().arg(&history.path).serve().await;
    let victims: &[fn(Pid) -> Pid] =
        if cfg!(target_os = "linux") { &[|pid| pid, parent_of] } else { &[|pid| pid] };
    for victim in victims {
        let before = data.postmaster().unwrap();
        kill(victim(before), Signal::SIGKILL).unwrap();
        eventually("a new Postgres answers", async || {
            data.postmaster().is_some_and(|now| now != before)
                && server.status("/healthz").await == 200
        })
        .await;
        assert_eq!(pull_count(&server).await, 20);
    }
    server.stop().await.success();
    assert_eq!(data.postmaster(), None);
}

fn parent_of(pid: Pid) -> Pid {
    let status = fs::read_to_string(format!("/proc/{pid}/status")).unwrap();
    let parent = status.lines().find_map(|line| line.strip_prefix("PPid:")).unwrap();
    Pid::from_raw(parent.trim().parse().unwrap())
}

#[tokio::test]
async fn a_folder_that_cannot_be_used_is_one_clear_line() {
    let data = DataDir::new();
    let refusal = async || data.cli().args(["import", "."]).run().await.failure().stderr;
    let cluster = data.path.join("postgres");

    fs::write(&data.path, "").unwrap();
    assert!(only_line(&refusal().await).ends_with("as the data folder: it is a file"));

    fs::remove_file(&data.path).unwrap();
    fs::create_dir_all(&cluster).unwrap();
    fs::write(cluster.join("notes.txt"), "mine").unwrap();
    assert!(only_line(&refusal().await).contains("is not a Postgres data folder"));
    assert_eq!(fs::read_to_string(cluster.join("notes.txt")).unwrap(), "mine");

    fs::write(cluster.join("PG_VERSION"), "99\n").unwrap();
    assert!(only_line(&refusal().await).contains("Postgres 99, which made the data folder"));

    let wrong = cli().env("TURNAROUND_POSTGRES", "/nowhere").args(["import", "."]).run().await;
    assert!(
        only_line(&wrong.failure().stderr).contains("no working postgres and initdb in /nowhere")
    );
}
