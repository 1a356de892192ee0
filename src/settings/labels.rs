//! The labels that say whose turn it is.

use serde::{Deserialize, Serialize};
use wildmatch::WildMatch;

/// Each matches in any case and with any separator, and `*` matches any text.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct TurnLabels {
    /// No person can move the pull request.
    pub blocked: Vec<String>,
    /// The same, but only once it is approved.
    pub held: Vec<String>,
    /// Its author must act.
    pub author: Vec<String>,
}

impl Default for TurnLabels {
    fn default() -> Self {
        let list = |labels: &str| labels.split(' ').map(str::to_owned).collect();
        Self {
            blocked: list("blocked blocked-by-* blocked-on-* S-blocked on-hold"),
            held: list("do-not-merge* hold"),
            author: list(
                "awaiting-author *waiting-on-author *waiting-for-author needs-author-* *needs-rebase \
                 merge-conflict* has-conflicts awaiting-changes needs-changes changes-requested needs-work",
            ),
        }
    }
}

#[derive(Debug)]
pub(crate) struct LabelPatterns(Vec<WildMatch>);

impl LabelPatterns {
    pub(crate) fn new(patterns: &[String]) -> Self {
        Self(patterns.iter().map(|pattern| WildMatch::new(&plain(pattern))).collect())
    }

    pub(crate) fn fit(&self, label: &str) -> bool {
        !self.0.is_empty() && {
            let label = plain(label);
            self.0.iter().any(|pattern| pattern.matches(&label))
        }
    }
}

/// In lower case, with one hyphen between its words.
fn plain(label: &str) -> String {
    let words =
        label.split(|c: char| !c.is_alphanumeric() && c != '*').filter(|word| !word.is_empty());
    Vec::from_iter(words).join("-").to_lowercase()
}

#[test]
fn labels_match_in_any_case_and_with_any_separator() {
    let TurnLabels { blocked, held, author } = TurnLabels::default();
    for (patterns, fitting, others) in [
        (
            blocked,
            ["Blocked", "blocked by other PR", "S: blocked", "🛑 on_hold"],
            ["blocker", "unblocked"],
        ),
        (
            held,
            ["do-not-merge/hold", "DO NOT MERGE", "Hold", "do_not_merge"],
            ["holdover", "merge"],
        ),
        (
            author,
            ["Needs rebase", "S-waiting-on-author", "merge conflicts", "awaiting-author"],
            ["awaiting-review", "author"],
        ),
    ] {
        let patterns = LabelPatterns::new(&patterns);
        assert_eq!(
            (fitting.map(|label| patterns.fit(label)), others.map(|label| patterns.fit(label))),
            ([true; 4], [false; 2])
        );
    }
}
