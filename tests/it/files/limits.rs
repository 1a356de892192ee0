//! Each stated limit gives a refusal that names it, under a cap on memory and processor time.

use std::fs::{self, File};

use serde_json::json;
use tokio::process::Command;

use super::{BACKUP, HTML, PAGE, backup, edited, gzip, tar};
use crate::support::{BINARY, TestDb};

const MIB: usize = 1 << 20;
/// Kilobytes of data, and seconds on the processor, which other tests' load does not use up.
const CAPPED: &str = r#"ulimit -d 400000 && ulimit -t 90 && exec "$@""#;

/// A gzip file of `start` and then `filler` so many times, made without packing it all.
fn repeated(start: &str, filler: &str, mebibytes: usize) -> Vec<u8> {
    [gzip(start), gzip(filler.repeat(MIB / filler.len())).repeat(mebibytes)].concat()
}

fn oversized() -> Vec<(&'static str, Vec<u8>, &'static str)> {
    let closed = json!({"event": "closed", "created_at": "2026-03-02T15:00:00Z"});
    let in_html = |tags: String| edited(HTML, "<!-- middle -->", &tags).into_bytes();
    let links = "|http://a|\n".repeat(500_001);
    let mut hidden = tar::Header::new_gnu();
    hidden.set_path(".hidden").unwrap();
    hidden.set_size(1 << 40);
    hidden.set_cksum();
    vec![
        ("bomb", [gzip(hidden.as_bytes()), repeated("", "\0", 2_000)].concat(), "on unpacked size"),
        ("layers", (0..7).fold(BACKUP.into(), |file, _| gzip(file)), "of 6 layers"),
        ("long-name", tar(&[(&"n".repeat(2 * MIB), b"[]")]), "of 1 MiB for a member's name"),
        ("object", repeated("{\"title\": \"", "x", 65), "of 64 MiB for one object"),
        ("arrays", "[".repeat(MIB).into(), "of 2 levels of nesting"),
        ("objects", "{\"a\":".repeat(MIB).into(), "of 256 levels of nesting"),
        (
            "events",
            backup(1, |b| b["events"] = json!(vec![closed; 20_001])).into(),
            "of 20000 events",
        ),
        (
            "title",
            backup(1, |b| b["pull"]["title"] = "x".repeat(2_001).into()).into(),
            "of 2000 bytes",
        ),
        ("reply", format!("{{\"data\": [{}0]}}", "0,".repeat(500_000)).into(), "of 500000 values"),
        ("page", repeated("|", " ", 17), "of 16 MiB for one page"),
        ("links", edited(PAGE, "| Terms", &format!("{links}| Terms")).into(), "of 500000 links"),
        ("deep-html", in_html("<div>".repeat(MIB)), "of 256 levels of nesting"),
        ("wide-html", in_html("<br>x".repeat(MIB)), "of 500000 links or elements"),
    ]
}

#[tokio::test]
async fn past_each_limit_a_file_is_refused_and_the_rest_loads() {
    let (test, folder) = (TestDb::new().await, tempfile::tempdir().unwrap());
    let mut expected = vec![("huge", "of 64 GiB for one file")];
    File::create(folder.path().join("huge")).unwrap().set_len((64 << 30) + 1).unwrap();
    fs::write(folder.path().join("sound"), BACKUP).unwrap();
    for (name, bytes, limit) in oversized() {
        fs::write(folder.path().join(name), bytes).unwrap();
        expected.push((name, limit));
    }
    let mut import = Command::new("sh");
    import.args(["-c", CAPPED, "sh", BINARY, "import", "."]).current_dir(folder.path());
    let output = import.env_clear().env("DATABASE_URL", &test.url).output().await.unwrap();
    let report = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    assert_eq!(output.status.code(), Some(1), "{report}");
    for (name, limit) in expected {
        let line = report.lines().find(|line| line.starts_with(&format!("refused: ./{name}: ")));
        let limit = format!("over the limit {limit}");
        assert!(line.is_some_and(|line| line.contains(&limit)), "{name}: {report}");
    }
    assert!(report.contains("Pull requests: 1 new"), "{report}");
}
