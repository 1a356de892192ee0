//! AI tools, on generated history.

use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};
use serde_json::{Value, json};

use super::history::{account, hour, pull};
use super::site::{assert_has, column, repo, rows};

const RABBIT: &str = "coderabbitai[bot]";

#[test]
fn a_tool_is_known_by_its_account_its_branch_or_its_signature() {
    let repo = repo([
        pull(1, "Copilot").assign(0, "ana").review(1, RABBIT),
        pull(2, "ana").set("/head", json!({"ref": "codex/tidy"})),
        pull(3, "ana").commit_saying(0, "Tidy\n\nCo-authored-by: C <noreply@anthropic.com>"),
        pull(4, "ana").commit_saying(0, "Ask Claude").review(1, "claude[bot]"),
        pull(5, "claude[bot]").review(1, "claude[bot]"),
    ]);
    let expected = [
        ("copilot", "coderabbitai"),
        ("codex", "none"),
        ("claude", "none"),
        ("none", "claude"),
        ("claude", "none"),
    ];
    for (number, (wrote, reviewed)) in (1..).zip(expected) {
        assert_has!(repo.pull(number)["dimensions"], {"ai": [wrote], "ai_review": [reviewed]});
    }
}

#[test]
fn each_ai_thread_has_one_outcome() {
    let thread = |number| pull(number, "ana").commit(0).line_comment(1, RABBIT, None);
    let reply = json!({"user": account("ana"), "in_reply_to_id": 20_001});
    let repo = repo([
        thread(1).commit(2).line_comment(3, RABBIT, None).merge(4),
        thread(2).event(2, "line", "ana", reply).merge(4),
        thread(3),
    ]);
    assert_has!(repo.report("ai?range=all")["reviewers"], [{
        "name": "coderabbitai", "pulls": 3, "threads": 4,
        "changed": 1, "ignored": 1, "answered": 1, "open": 1, "resolved": 0,
    }]);
}

/// A third are by AI, and a quarter of the size. Size alone sets every outcome, apart from `slower`.
fn report(slower: f64) -> Value {
    let mut rng = ChaCha8Rng::seed_from_u64(1);
    let items = (1..=450).map(|n| {
        let has_ai = n % 3 == 0;
        let lines = rng.random_range(2.5..7.0_f64).exp() / if has_ai { 4.0 } else { 1.0 };
        let hours = lines.sqrt() * rng.random_range(-0.8..0.8_f64).exp();
        let hours = if has_ai { hours * slower } else { hours };
        let item = pull(n, "ana").opened(&hour(n)).lines(lines as i32);
        let item = item.set("/head", json!({"ref": if has_ai { "claude/fix" } else { "fix" }}));
        let is_discussed = rng.random_bool(lines.ln() / 8.0);
        let item =
            if is_discussed { item.review(hours / 4.0, "bo").commit(hours / 2.0) } else { item };
        if rng.random_bool(0.1) {
            item.close(hours)
        } else {
            item.approve(hours * 0.9, "bo").merge(hours)
        }
    });
    repo(items).report("ai?range=all")
}

#[test]
fn being_smaller_is_no_difference_and_a_planted_effect_is_found() {
    let alike = report(1.0);
    let median = |group: &str| alike[group]["time_to_merge"]["value"].as_f64().unwrap();
    assert!(median("with_ai") < 0.7 * median("without_ai"), "the plain medians mislead");
    let findings = [&["not_compared"; 2][..], &["no_clear_difference"; 7]].concat();
    assert_eq!(column(&alike["like_for_like"], "finding"), json!(findings));

    let planted = report(1.5);
    let found = rows(&planted["like_for_like"]).iter().skip(2);
    let found = Vec::from_iter(found.filter(|it| it["finding"] != "no_clear_difference"));
    assert_has!(json!(found), [{"metric": "time_to_merge", "finding": "higher"}, {"metric": "open_to_merge", "finding": "higher"}]);
    assert!(found[0]["low"].as_f64() < Some(1.5) && found[0]["high"].as_f64() > Some(1.5));
}
