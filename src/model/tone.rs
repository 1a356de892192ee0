//! The little that is kept of a comment's text.

use regex::Regex;

use super::{named_enum, stable_hash};

named_enum! {
    /// What a body amounts to. Of two sightings, the later variant is kept.
    Tone {
        Plain = "plain",
        /// One line that is a slash command.
        Command = "command",
        /// Has a line that fits one of the settings' approval patterns.
        PatternApproval = "pattern_approval",
        /// Has a line that is `/lgtm`, `/approve` or `bors r+`.
        Approval = "approval",
    }
}

impl Tone {
    pub fn of(body: &str, patterns: &ApprovalPatterns) -> Self {
        let lines = || body.lines().map(str::trim).filter(|line| !line.is_empty());
        let approves = |line: &str| {
            ["/lgtm", "/approve", "bors r+"].iter().any(|word| line.eq_ignore_ascii_case(word))
        };
        if lines().any(approves) {
            Self::Approval
        } else if patterns.0.iter().any(|pattern| lines().any(|line| pattern.is_match(line))) {
            Self::PatternApproval
        } else if lines().count() == 1 && lines().all(is_command) {
            Self::Command
        } else {
            Self::Plain
        }
    }

    pub fn approves(self) -> bool {
        self >= Self::PatternApproval
    }
}

fn is_command(line: &str) -> bool {
    let word = line.split_whitespace().next().and_then(|word| word.strip_prefix('/'));
    word.is_some_and(|word| {
        word.starts_with(|c: char| c.is_ascii_alphabetic())
            && word.chars().all(|c| c.is_ascii_alphabetic() || c == '-')
    })
}

/// Regular expressions from the settings, each tried on every line of a body.
#[derive(Debug, Clone, Default)]
pub struct ApprovalPatterns(Vec<Regex>);

impl ApprovalPatterns {
    pub fn new(patterns: impl IntoIterator<Item = Regex>) -> Self {
        Self(patterns.into_iter().collect())
    }

    /// Stored with what was read under these patterns, to tell when it must be read again.
    pub fn fingerprint(&self) -> i64 {
        let mut patterns: Vec<&str> = self.0.iter().map(Regex::as_str).collect();
        patterns.sort_unstable();
        if patterns.is_empty() { 0 } else { stable_hash(&patterns) as i64 }
    }
}
