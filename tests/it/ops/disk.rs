//! A disk that fills up.

use std::fs::{self, File};
use std::io::Write;
use std::path::Path;
use std::process::Command;

use super::fixtures::{DataDir, History, contents};
use crate::support::TestDb;

/// Names the small disk, to the copy of the test that runs where it is mounted.
const DISK: &str = "TURNAROUND_TEST_SMALL_DISK";

#[tokio::test]
#[ignore = "needs Linux and the right to mount a tmpfs in a private namespace"]
async fn a_full_disk_is_a_clear_error_and_does_no_damage() {
    let Some(disk) = std::env::var_os(DISK) else { return run_again_with_a_small_disk() };
    let disk = Path::new(&disk);
    let (few, many) = tokio::join!(History::generate(30), History::generate(600));
    let clean = TestDb::new().await;
    few.import(clean.cli()).run().await.success();
    let before = contents(&clean.db).await;
    many.import(clean.cli()).run().await.success();
    let after = contents(&clean.db).await;

    let data = DataDir::within(disk);
    let assert_full = |stderr: String| {
        let last = stderr.lines().last().unwrap_or_default().to_lowercase();
        assert!(last.starts_with("error: ") && last.contains("no space left"), "{stderr}");
    };
    // Too full to create the cluster.
    fill(disk, 1 << 20);
    assert_full(few.import(data.cli()).run().await.failure().stderr);
    fs::remove_file(disk.join("ballast")).unwrap();
    few.import(data.cli()).run().await.success();
    let backup = disk.join("backup.jsonl");
    data.cli().args(["export", "--out"]).arg(&backup).run().await.success();
    let earlier_backup = fs::read(&backup).unwrap();

    // Too full to finish, and then too full to start.
    for room in [400 << 10, 0] {
        fill(disk, room);
        assert_full(many.import(data.cli()).run().await.failure().stderr);
        assert_full(
            clean.cli().args(["export", "--out"]).arg(&backup).run().await.failure().stderr,
        );
        assert!(fs::read(&backup).unwrap() == earlier_backup);
        let restore = clean.cli().env("TMPDIR", disk).arg("import").arg(&backup);
        if room == 0 {
            let output = restore.run().await.failure();
            assert!(output.stdout.contains("temporary folder"), "{output:?}");
        }
        fs::remove_file(disk.join("ballast")).unwrap();
    }

    let (db, _server) = data.join().await;
    let stored = contents(&db).await;
    assert!(before.keys().all(|key| stored.contains_key(key)));
    assert!(stored.iter().all(|(key, it)| [before.get(key), after.get(key)].contains(&Some(it))));
    many.import(data.cli()).run().await.success();
    assert_eq!(contents(&db).await, after);
}

fn fill(disk: &Path, room: u64) {
    let mut ballast = File::create(disk.join("ballast")).unwrap();
    while ballast.write_all(&[0; 1 << 16]).is_ok() {}
    ballast.set_len(ballast.metadata().unwrap().len() - room).unwrap();
}

fn run_again_with_a_small_disk() {
    let disk = tempfile::tempdir().unwrap();
    let mut unshare = Command::new("unshare");
    if !nix::unistd::geteuid().is_root() {
        unshare.args(["--map-current-user", "--keep-caps"]);
    }
    let script = format!(r#"mount -t tmpfs -o size=160m tmpfs "${DISK}" && exec "$@""#);
    let output = unshare
        .args(["--mount", "sh", "-c", &script, "sh"])
        .arg(std::env::current_exe().unwrap())
        .args(["--ignored", "--nocapture", "ops::disk::"])
        .env(DISK, disk.path())
        .output()
        .unwrap();
    let [stdout, stderr] =
        [output.stdout, output.stderr].map(|text| String::from_utf8(text).unwrap());
    assert!(stdout.contains("1 passed"), "{stdout}{stderr}");
}
