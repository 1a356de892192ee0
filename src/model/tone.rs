//! The little that is kept of a comment's text.

use regex::Regex;

use super::hints::lines;
use super::{Hints, named_enum, stable_hash};

named_enum! {
    /// What a body amounts to. Of two sightings, the later variant is kept.
    Tone {
        Plain = "plain",
        /// Every line is a slash command.
        Command = "command",
        /// Has a line that fits one of the settings' approval patterns.
        PatternApproval = "pattern_approval",
        /// Has a line that is `/lgtm` or `/approve`, or that tells bors to merge or delegate.
        Approval = "approval",
    }
}

impl Tone {
    pub fn of(body: &str, patterns: &ApprovalPatterns) -> Self {
        Self::with_hints(Hints::of_text(body), body, patterns)
    }

    pub(super) fn with_hints(hints: Hints, body: &str, patterns: &ApprovalPatterns) -> Self {
        if hints.intersects(Hints::LGTM_COMMAND | Hints::APPROVE_COMMAND) {
            Self::Approval
        } else if !patterns.0.is_empty() && lines(body).any(|line| patterns.fit(line)) {
            Self::PatternApproval
        } else if hints.contains(Hints::ONLY_COMMANDS) {
            Self::Command
        } else {
            Self::Plain
        }
    }

    pub fn approves(self) -> bool {
        self >= Self::PatternApproval
    }
}

named_enum! {
    /// A word with which people approve in a plain comment.
    ApprovalWord { Ack = "ACK", Lgtm = "LGTM" }
}

impl ApprovalWord {
    pub(crate) fn in_hints(hints: Hints) -> Option<Self> {
        let word = |phrase: &str| if phrase.ends_with("ACK") { Self::Ack } else { Self::Lgtm };
        hints.phrases().map(word).min()
    }

    /// The entry of `approval_patterns` that counts it. The stored hints decide each exactly.
    pub(crate) fn pattern(self) -> &'static str {
        match self {
            Self::Ack => r"^(ut|t|cr|re-?|Tested |Code review )?ACK\b",
            Self::Lgtm => r"^(LGTM|lgtm)\b",
        }
    }
}

/// Other patterns that the stored hints decide exactly.
const SHORT_PATTERNS: [&str; 3] = [r"^ACK\b", r"^(ut|t)?ACK\b", r"^LGTM\b"];

/// Regular expressions from the settings, each tried on every line of a body.
#[derive(Debug, Clone, Default)]
pub struct ApprovalPatterns(Vec<Regex>);

impl ApprovalPatterns {
    pub fn new(patterns: impl IntoIterator<Item = Regex>) -> Self {
        Self(patterns.into_iter().collect())
    }

    pub(crate) fn fit(&self, line: &str) -> bool {
        self.0.iter().any(|pattern| pattern.is_match(line))
    }

    /// Whether applying them to history takes the comments' text, which is not stored.
    pub(crate) fn need_text(&self) -> bool {
        let is_decided = |pattern: &str| {
            SHORT_PATTERNS.contains(&pattern)
                || ApprovalWord::ALL.iter().any(|word| word.pattern() == pattern)
        };
        !self.0.iter().all(|pattern| is_decided(pattern.as_str()))
    }

    /// Stored with what was read under these patterns, to tell when it must be read again.
    pub fn fingerprint(&self) -> i64 {
        let mut patterns: Vec<&str> = self.0.iter().map(Regex::as_str).collect();
        patterns.sort_unstable();
        if patterns.is_empty() { 0 } else { stable_hash(&patterns) as i64 }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn hints_decide_the_known_patterns_as_the_text_would() {
        let starts = ["", "ut", "t", "cr", "re", "re-", "Tested ", "Code review ", "Concept ", "N"];
        let known = ApprovalWord::ALL.iter().map(|word| word.pattern()).chain(SHORT_PATTERNS);
        for pattern in known {
            let patterns = ApprovalPatterns::new([Regex::new(pattern).unwrap()]);
            assert!(!patterns.need_text());
            for start in starts {
                for rest in ["ACK", "ACK 1a2b", "ACKs", "ack", "LGTM.", "lgtm", "Lgtm", "LGTM_"] {
                    let line = format!("{start}{rest}");
                    let by_hints = Hints::of_text(&line).phrases().any(|p| patterns.fit(p));
                    assert_eq!(by_hints, patterns.fit(&line), "{pattern} on {line}");
                }
            }
        }
    }
}
