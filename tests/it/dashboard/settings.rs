//! `turnaround.toml`.

use serde_json::json;
use turnaround::testing::Settings;

use super::history::{HOUR, pull};
use super::site::{Site, assert_has, block_on, column};
use crate::support::{cli, eventually};

fn load(bytes: impl AsRef<[u8]>) -> Result<Settings, String> {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("turnaround.toml");
    std::fs::write(&path, bytes).unwrap();
    Settings::load(&path).map_err(|error| format!("{error:#}"))
}

#[test]
fn a_mistake_is_reported_with_its_line() {
    for (line, text, named) in [
        (2, "# Ours\nrepositorys = []", "repositorys"),
        (3, "repositories = [\n  'a/b',\n  'just-a-name',\n]", "just-a-name"),
        (1, "repositories = ['github.com/acme']", "github.com/acme"),
        (3, "approval_patterns = [\n  '^ACK',\n  '(',\n]", "regular expression"),
        (1, "approval_patterns = ['^ACK|']", "every comment"),
        (3, "[bots]\na = 'ci'\nb = 'butler'", "butler"),
        (2, "[teams]\ncore = 'ana'", "sequence"),
        (2, "[working_hours]\ntimezone = 'Berlin'", "Europe/Berlin"),
        (2, "[working_hours]\nstart = '9am'", "09:00"),
        (2, "[working_hours]\nend = '25:00'", "25:00"),
        (2, "[working_hours]\ndays = []", "at least one"),
        (4, "[working_hours]\ndays = [\n  'mon',\n  'funday',\n]", "funday"),
        (4, "[working_hours]\nholidays = [\n  2025-12-25,\n  '25/12/2026',\n]", "25/12/2026"),
        (2, "[targets]\nfirst_response = 'soon'", "1 business day"),
        (1, "required_approvals = 0", "1 to 255"),
        (2, "[targets]\noverloaded_at = 0", "nonzero"),
        (3, "[[merge_bots]]\nlabel = 'landed'\n[[merge_bots]]", "title_prefix"),
        (1, "[[merge_bots]]\nlabel = ''\nclosed_by = 'lander'", "empty"),
        (2, "not_bots = []\nnot_bots = []", "duplicate"),
        (2, "# Café\nnot_bots = ['a", ""),
    ] {
        for text in [text.to_owned(), format!("\u{feff}{}", text.replace('\n', "\r\n"))] {
            let error = load(&text).expect_err(&text);
            let is_clear =
                error.contains(&format!("turnaround.toml:{line}: ")) && error.contains(named);
            assert!(is_clear, "{text}\n{error}");
        }
    }
}

#[test]
fn a_mistake_stops_the_command_before_it_starts_a_database() {
    let output = block_on(cli().config("\n[target]").arg("serve").run()).failure();
    assert!(output.stderr.contains("settings.toml:2: unknown field `target`"), "{}", output.stderr);
}

#[test]
fn a_file_reads_the_same_however_it_was_saved() {
    let text = "# Café\n[teams]\ncore = ['ana']\n[working_hours]\nstart = 08:30:00\n";
    let clean = load(text).unwrap();
    assert_eq!(clean.teams["core"], ["ana"]);
    let windows = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    let saved = [
        Vec::from_iter(windows.encode_utf16().flat_map(u16::to_le_bytes)),
        Vec::from_iter(windows.encode_utf16().flat_map(u16::to_be_bytes)),
        // Windows-1252, which has these characters where Unicode does.
        Vec::from_iter(text.chars().map(|c| c as u8)),
        windows.into_bytes(),
    ];
    for bytes in saved {
        assert_eq!(load(bytes), Ok(clean.clone()));
    }
}

#[test]
fn working_hours_holidays_and_targets_are_obeyed() {
    let site = Site::new(
        "[working_hours]
         start = '22:00'
         end = '02:00'
         holidays = ['2025-03-04']
         [targets]
         first_response = '90 minutes'
         time_to_merge = '1.5 business days'",
    );
    // From Monday 9:00 to Wednesday 23:00 and to Thursday 1:00, over a free Tuesday night.
    let repo = site.repo().with([
        pull(1, "ana").review(1.5, "bo").merge(62),
        pull(2, "ana").review(1.6, "bo").merge(64),
    ]);
    let list = repo.report("pulls?range=all&clock=business");
    assert_eq!(column(&list["pulls"], "time_to_merge"), json!([5 * HOUR, 7 * HOUR]));
    assert_has!(repo.report("time-to-merge?range=all")["targets"], [
        {"seconds": 5400, "clock": "calendar", "met": 1, "of": 2},
        {"seconds": 6 * HOUR, "clock": "business", "met": 1, "of": 2},
    ]);
}

#[test]
fn a_change_while_serving_rebuilds_the_facts_and_a_mistake_changes_nothing() {
    let site = Site::new("");
    let landed = pull(1, "ana").ask(0, "@core").review(1, "di").review(2, "bo");
    let repo = site.repo().with([landed.event(4, "closed", "lander", json!({}))]);
    let file = tempfile::NamedTempFile::new().unwrap();
    let path = format!("/api/v1/repos/{}/pulls/1?clock=business", repo.name);
    block_on(async {
        let server = site.test.cli().env("TURNAROUND_CONFIG", file.path()).serve().await;
        assert_has!(server.json(&path).await, {"state": "closed", "requests": [{"response_time": HOUR}]});

        let settings = "[working_hours]\nstart = '10:30'\n[teams]\ncore = ['@Bo']\n\
                        [[merge_bots]]\nclosed_by = 'lander'";
        std::fs::write(&file, settings).unwrap();
        eventually("it is merged", async || server.json(&path).await["state"] == "merged").await;
        let rebuilt = server.json(&path).await;
        assert_has!(rebuilt, {"time_to_merge": 9000, "requests": [{"response_time": 1800}]});

        std::fs::write(&file, "\n\nnonsense").unwrap();
        eventually("it says so", async || server.process.stderr().contains(":3: ")).await;
        assert_eq!(server.json(&path).await, rebuilt);
    });
}

#[test]
fn changed_approval_patterns_are_announced_until_the_sources_are_read_again() {
    let site = Site::new("");
    let acked = || [pull(1, "ana").say(1, "bo", "Nice.\nACK 1a2b3c").merge(3)];
    let mut repo = site.repo().with(acked());
    let patterns = |pattern| format!("approval_patterns = ['{pattern}']");
    for (settings, approved) in [(patterns("^ACK [0-9a-f]+"), 2 * HOUR), (patterns("^Ship"), 0)] {
        site.configure(&settings);
        assert_has!(repo.pull(1), {"data": {"stale_approvals": true}});
        repo = repo.with(acked());
        assert_has!(repo.pull(1), {"data": {"stale_approvals": false}, "stages": {"approved": approved}});
    }
}

#[test]
fn the_example_parses_as_it_is_and_uncommented() {
    let example = include_str!("../../../turnaround.example.toml");
    assert_eq!(load(example), Ok(Settings::default()));
    let lines = example.lines().map(|line| line.strip_prefix("# ").unwrap_or(line));
    let uncommented = json!(load(Vec::from_iter(lines).join("\n")).unwrap());
    for (name, default) in json!(Settings::default()).as_object().unwrap() {
        assert_ne!(uncommented[name], *default, "the example does not show {name}");
    }
}
