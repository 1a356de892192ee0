//! Boards, the list of links, and badges.

use reqwest::Method;
use serde_json::{Value, json};

use turnaround::testing::web;

use super::browser_settings::picked;
use super::history::pull;
use super::site::{Site, block_on, rows};

fn post(site: &Site, path: &str, form: &[(&str, &str)]) -> String {
    let reply = site.send(site.request(Method::POST, path).form(form));
    assert_eq!(reply.status, 303, "{}", reply.text());
    reply.header("location").split('#').next().unwrap().to_owned()
}

fn charts(site: &Site, field: &str) -> Value {
    site.json("/api/v1/boards")["boards"][0]["charts"]
        .as_array()
        .unwrap()
        .iter()
        .map(|it| it[field].clone())
        .collect()
}

/// Gives the path of a board with a chart of each repository.
fn site_with_a_board() -> (Site, String) {
    let site = Site::new("");
    site.repo_named("acme/api").with([pull(1, "ana").approve(1, "bo").merge(2)]);
    site.repo_named("acme/web").with([pull(1, "cy").approve(1, "di").merge(6)]);
    let board = post(
        &site,
        "/charts/time-to-merge/pin?repo=acme/api&range=all",
        &[("name", "<i>Q1</i>"), ("note", "Thank ana")],
    );
    post(
        &site,
        "/charts/reviewer-load/pin?repo=acme/web&range=all",
        &[("board", &board["/boards/".len()..])],
    );
    (site, board)
}

#[test]
fn a_board_keeps_its_order_and_notes_and_its_frozen_copy_never_changes() {
    let (site, board) = site_with_a_board();
    assert_eq!(
        charts(&site, "query"),
        json!(["repo=acme/api&range=all", "repo=acme/web&range=all"])
    );
    let second = charts(&site, "id")[1].as_str().unwrap().to_owned();
    post(&site, &board, &[("action", "up"), ("chart", &second)]);
    post(&site, &board, &[("action", "note"), ("chart", &second), ("note", "<b>Two</b>")]);
    assert_eq!(charts(&site, "chart"), json!(["reviewer-load", "time-to-merge"]));
    assert_eq!(charts(&site, "note"), json!(["<b>Two</b>", "Thank ana"]));
    let page = site.text(&board);
    assert!(page.contains("Two") && !page.contains("<b>Two") && !page.contains("<i>Q1"));

    let frozen = post(&site, &format!("{board}/freeze"), &[]);
    let before = site.json(&format!("{frozen}.json"));
    site.repo_named("acme/api").with([pull(2, "ana").merge(90)]);
    post(&site, &board, &[("action", "delete")]);
    assert_eq!((site.get(&board).status, site.json(&format!("{frozen}.json"))), (404, before));
    assert_eq!(site.json("/api/v1/frozen")["frozen"][0]["title"], "<i>Q1</i>");
    assert!(site.text("/boards").contains(&frozen));
    post(&site, &format!("{frozen}/withdraw"), &[]);
    assert_eq!(
        (site.get(&frozen).status, site.json("/api/v1/frozen")["frozen"].clone()),
        (404, json!([]))
    );
}

#[test]
fn boards_are_exported_obey_forget_and_stay_withdrawn_after_an_older_export() {
    let (site, board) = site_with_a_board();
    let frozen = post(&site, &format!("{board}/freeze"), &[]);
    post(&site, "/nudges?person=bo", &[("action", "opt_out")]);
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("export.jsonl");
    block_on(site.test.cli().args(["export", "--out"]).arg(&file).run()).success();
    let copy = Site::new("");
    let restore = || block_on(copy.test.cli().arg("import").arg(&file).run()).success();
    restore();
    assert_eq!(charts(&copy, "query"), charts(&site, "query"));
    assert_eq!(copy.json(&format!("{frozen}.json")), site.json(&format!("{frozen}.json")));
    assert!(copy.text("/nudges?person=bo").contains("has opted out"));

    block_on(copy.test.cli().args(["forget", "person", "ana"]).run()).success();
    assert_eq!((charts(&copy, "note"), copy.get(&frozen).status), (json!(["", ""]), 404));
    block_on(copy.test.cli().args(["forget", "repo", "acme/web"]).run()).success();
    restore();
    assert_eq!(
        (charts(&copy, "chart"), charts(&copy, "note")),
        (json!(["time-to-merge"]), json!([""]))
    );
    assert_eq!(copy.get(&frozen).status, 404);
}

#[test]
fn a_badge_shows_a_metric_under_a_filter_and_against_its_target() {
    let site = Site::new("[targets]\ntime_to_merge = '4 hours'");
    site.repo().with([pull(1, "ana").merge(2), pull(2, "cy").merge(6), pull(3, "cy").merge(8)]);
    for (address, expected) in [
        (
            "time_to_merge.svg?range=all&author=ana",
            "Time to merge: 2 h, within the target of 4 hours",
        ),
        ("time_to_merge.svg?range=all", "Time to merge: 6 h, past the target of 4 hours"),
        ("merged.svg?range=all&author=cy", "Merged: 2 ·"),
        ("unreviewed.svg?range=all", ": 100% ·"),
        ("merged.svg?range=28d", "Merged: no data"),
    ] {
        let badge = site.text(&format!("/badges/{address}"));
        assert!(badge.contains(expected), "{badge}");
    }
    let refusal = site.get("/badges/speed.svg");
    assert!(refusal.status == 400 && refusal.text().contains("time_to_merge"));
}

#[test]
fn a_charts_table_has_every_row_and_its_picture_has_a_dark_mode() {
    let site = Site::new("");
    site.repo().with(
        (1..=28).map(|number| pull(number, "ana").approve(1, &format!("r{number}")).merge(2)),
    );
    assert_eq!(site.text("/charts/reviewer-load.csv?range=all").lines().count(), 1 + 28);
    assert!(site.text("/charts/reviewer-load.svg?range=all").contains("prefers-color-scheme"));
}

/// Posts a form, and gives the page that it leads to, as a browser that keeps cookies gets it.
fn confirmation(site: &Site, path: &str, form: &[(&str, &str)]) -> (String, Option<String>) {
    let reply = site.send(site.request(Method::POST, path).form(form));
    let cookie = reply.header("set-cookie").split(';').next().unwrap();
    let next =
        site.send(site.request(Method::GET, reply.header("location")).header("cookie", cookie));
    assert!(next.header("set-cookie").contains("Max-Age=0"), "it is shown once");
    let text = picked(next.text(), ".confirmation", None).concat();
    let undo = picked(next.text(), ".confirmation button", Some("value")).pop();
    (text.lines().next().unwrap_or_default().to_owned(), undo)
}

#[test]
fn what_is_removed_says_so_and_comes_back_whole() {
    let (site, board) = site_with_a_board();
    let frozen = post(&site, &format!("{board}/freeze"), &[]);
    let first = charts(&site, "id")[0].as_str().unwrap().to_owned();
    let stored = || [site.json("/api/v1/boards"), site.json("/api/v1/frozen")];
    let before = stored();
    for (path, form, said) in [
        (&board, &[("action", "remove"), ("chart", &*first)][..], "The chart was removed."),
        (&board, &[("action", "delete")], "The board was deleted."),
        (&format!("{frozen}/withdraw"), &[], "The link was withdrawn."),
    ] {
        let (text, undo) = confirmation(&site, path, form);
        assert_eq!(text, said);
        assert_ne!(stored(), before);
        let undone = confirmation(&site, "/boards", &[("restore", &undo.unwrap())]);
        assert_eq!((undone, stored()), (("That was undone.".to_owned(), None), before.clone()));
    }

    post(&site, &board, &[("action", "delete")]);
    let an_hour_on = sqlx::query("UPDATE withdrawn SET at = at - interval '61 minutes'");
    block_on(an_hour_on.execute(site.test.db.primary())).unwrap();
    let messenger = web::App::new(site.test.db.clone(), web::Options::default()).messenger();
    block_on(messenger.tick()).unwrap();
    let late =
        site.request(Method::POST, "/boards").form(&[("restore", &board["/boards/".len()..])]);
    assert_eq!(site.send(late).status, 404);
}

#[test]
fn a_cached_page_shows_a_confirmation_only_to_whoever_caused_it() {
    let (site, _) = site_with_a_board();
    let form = [("action", "bot"), ("value", "ana"), ("role", "other"), ("back", "/bots")];
    let (text, undo) = confirmation(&site, "/settings/suggestion", &form);
    assert_eq!(text, "The settings were changed.");
    assert!(!site.text("/bots").contains("were changed"));
    assert_eq!(
        confirmation(&site, "/settings/history", &[("change", &undo.unwrap())]).0,
        "That was undone."
    );
    assert!(!site.text("/settings.toml").contains("ana"));
}

#[test]
fn a_form_that_is_sent_twice_acts_once_and_a_move_keeps_the_note() {
    let (site, board) = site_with_a_board();
    let once = picked(&site.text("/charts/queue/pin"), "[name=once]", Some("value")).remove(0);
    let marker =
        [("section", "markers"), ("action", "save"), ("date", "2025-03-03"), ("text", "Reorg")];
    for _ in 0..2 {
        post(&site, "/charts/queue/pin", &[("name", "Twice"), ("once", &once)]);
        post(&site, "/settings/calendar", &marker);
        site.send(site.request(Method::POST, "/settings/tokens").form(&[("name", "reader")]));
    }
    let boards = site.json("/api/v1/boards")["boards"].take();
    assert_eq!((rows(&boards).len(), rows(&boards[1]["charts"]).len()), (2, 1));
    assert_eq!(site.text("/settings.toml").matches("Reorg").count(), 1);
    assert_eq!(picked(&site.text("/settings/tokens"), ".listed .title", None), ["reader"]);

    let first = charts(&site, "id")[0].as_str().unwrap().to_owned();
    post(&site, &board, &[("action", "down"), ("chart", &first), ("note", "Edited")]);
    assert_eq!(charts(&site, "note"), json!(["", "Edited"]));
}
