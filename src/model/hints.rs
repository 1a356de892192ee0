//! Small facts about an event, kept in place of a comment's text or a commit's details.

use super::{assent, named_enum, stable_hash};

named_enum! {
    /// How GitHub says that a writer is related to the repository. Of two sightings, the later
    /// variant is kept, so that a later reading never demotes anyone.
    Association {
        /// `NONE`, `FIRST_TIMER` or `FIRST_TIME_CONTRIBUTOR`.
        Stranger = "stranger",
        Contributor = "contributor",
        /// `OWNER`, `MEMBER` or `COLLABORATOR`.
        Member = "member",
    }
}

impl Association {
    pub(crate) fn from_github(name: &str) -> Option<Self> {
        let is = |names: &[&str]| names.iter().any(|known| known.eq_ignore_ascii_case(name.trim()));
        match () {
            () if is(&["NONE", "FIRST_TIMER", "FIRST_TIME_CONTRIBUTOR"]) => Some(Self::Stranger),
            () if is(&["CONTRIBUTOR"]) => Some(Self::Contributor),
            () if is(&["OWNER", "MEMBER", "COLLABORATOR"]) => Some(Self::Member),
            () => None,
        }
    }
}

bitflags::bitflags! {
    /// The bits are stored, so none may change its meaning. Sightings are joined by union.
    #[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
    pub struct Hints: i32 {
        /// Every line of the comment is a slash command.
        const ONLY_COMMANDS = 1;
        const LGTM_COMMAND = 1 << 1;
        /// `/approve`, or a command by which bors merges or delegates.
        const APPROVE_COMMAND = 1 << 2;
        /// `/lgtm cancel` or `/approve cancel`.
        const CANCEL_COMMAND = 1 << 3;
        const CLOSED_BY_COMMIT = 1 << 4;
        /// A merge commit that GitHub itself committed, as its button "Update branch" does.
        const BRANCH_UPDATE = 1 << 5;
        /// Why a pull request left the merge queue, where the source says.
        const EJECTED = 1 << 6;
        const LEFT_QUEUE_ON_PURPOSE = 1 << 7;
        /// The first comment of a thread on the code. The next two say how that thread stands.
        const STARTS_THREAD = 1 << 8;
        const RESOLVED = 1 << 9;
        const OUTDATED = 1 << 10;
        /// The text agrees or thanks, and says no more.
        const ONLY_AGREES = 1 << 11;
        /// One bit for each of `PHRASES`, set when a line of the comment starts with it. On a
        /// commit, one bit for each coding tool that signed it.
        const PHRASES = 0xfff << FIRST_PHRASE_BIT;
        /// The comment tells a bot to merge, to close, or to let CI run.
        const MERGE_COMMAND = 1 << 24;
        const CLOSE_COMMAND = 1 << 25;
        const TEST_COMMAND = 1 << 26;
        /// The comment says that CI waits for `/ok-to-test`.
        const ASKS_FOR_TEST_COMMAND = 1 << 27;

        /// Analysis sets this and the next two on its own copy. They are never stored.
        const PASSER_BY = 1 << 28;
        /// The source lists this request as pending.
        const STILL_ASKED = 1 << 29;
        /// The source lists this request as pending, but has no event for it.
        const INFERRED = 1 << 30;
    }
}

const FIRST_PHRASE_BIT: usize = 12;

/// The ways in which people approve in a plain comment. Their order is stored.
const PHRASES: [&str; 10] = [
    "ACK",
    "utACK",
    "tACK",
    "crACK",
    "reACK",
    "re-ACK",
    "Tested ACK",
    "Code review ACK",
    "LGTM",
    "lgtm",
];

impl Hints {
    /// What a comment's or a review's text amounts to, whatever the settings.
    pub(crate) fn of_text(body: &str) -> Self {
        let (mut hints, mut has_commands, mut has_prose) = (Self::empty(), false, false);
        for line in lines(body) {
            let command = slash_command(line);
            has_commands |= command.is_some();
            has_prose |= command.is_none();
            hints |= command.unwrap_or_else(|| Self::of_prose(line));
        }
        hints.set(Self::ONLY_AGREES, assent::only_agrees(body));
        hints.set(Self::ONLY_COMMANDS, has_commands && !has_prose);
        hints
    }

    fn of_prose(line: &str) -> Self {
        if let Some(command) = call_to_a_bot(line) {
            return command;
        }
        if line.contains("/ok-to-test") || line.contains("/ok to test") {
            return Self::ASKS_FOR_TEST_COMMAND;
        }
        let starts_it = |phrase: &&str| {
            let rest = line.strip_prefix(phrase);
            rest.is_some_and(|rest| !rest.starts_with(|c: char| c.is_alphanumeric() || c == '_'))
        };
        PHRASES.iter().position(starts_it).map_or(Self::empty(), Self::listed)
    }

    /// From the reason that GitHub gives for a removal from the merge queue, which is free text.
    pub(crate) fn of_removal(reason: Option<&str>) -> Self {
        let reason = reason.unwrap_or_default().trim().to_lowercase();
        match reason.as_str() {
            "" | "unknown_removal_reason" => Self::empty(),
            "merge" | "merged" | "already_merged" => Self::LEFT_QUEUE_ON_PURPOSE,
            _ if reason.contains("manual") => Self::LEFT_QUEUE_ON_PURPOSE,
            _ => Self::EJECTED,
        }
    }

    pub(super) fn listed(index: usize) -> Self {
        Self::from_bits_retain(1 << (FIRST_PHRASE_BIT + index))
    }

    /// The approving phrases with which the comment's lines start.
    pub(crate) fn phrases(self) -> impl Iterator<Item = &'static str> {
        let held = (0..PHRASES.len()).filter(move |index| self.contains(Self::listed(*index)));
        held.map(|index| PHRASES[index])
    }
}

pub(super) fn lines(body: &str) -> impl Iterator<Item = &str> {
    body.lines().map(str::trim).filter(|line| !line.is_empty())
}

/// `None` unless the line is a slash command.
fn slash_command(line: &str) -> Option<Hints> {
    let mut words = line.split_whitespace();
    let name = words.next()?.strip_prefix('/')?;
    let is_name = name.starts_with(|c: char| c.is_ascii_alphabetic())
        && name.chars().all(|c| c.is_ascii_alphabetic() || c == '-');
    let approval = match () {
        () if name.eq_ignore_ascii_case("lgtm") => Hints::LGTM_COMMAND,
        () if name.eq_ignore_ascii_case("approve") => Hints::APPROVE_COMMAND,
        () if name.eq_ignore_ascii_case("merge") => return Some(Hints::MERGE_COMMAND),
        () if name.eq_ignore_ascii_case("close") => return Some(Hints::CLOSE_COMMAND),
        () if name.eq_ignore_ascii_case("ok-to-test") || line.starts_with("/ok to test") => {
            return Some(Hints::TEST_COMMAND);
        }
        () => return is_name.then(Hints::empty),
    };
    let is_cancelled = words.any(|word| word.eq_ignore_ascii_case("cancel"));
    Some(if is_cancelled { Hints::CANCEL_COMMAND } else { approval })
}

/// `None` unless the line tells one of the well-known bots to merge or to close.
fn call_to_a_bot(line: &str) -> Option<Hints> {
    let (bot, rest) = line.split_once(' ')?;
    let is = |name: &str| bot.trim_start_matches('@').eq_ignore_ascii_case(name);
    let verb = rest.split_whitespace().next()?;
    if is("bors") {
        let has_verb = |verbs: &[&str]| {
            verbs
                .iter()
                .any(|known| verb == *known || (known.ends_with('=') && verb.starts_with(known)))
        };
        return match () {
            () if has_verb(&["r+", "r=", "merge", "merge="]) => {
                Some(Hints::APPROVE_COMMAND | Hints::MERGE_COMMAND)
            }
            () => {
                has_verb(&["d+", "d=", "delegate+", "delegate="]).then_some(Hints::APPROVE_COMMAND)
            }
        };
    }
    let is_known = bot.starts_with('@')
        && ["dependabot", "mergify", "mergifyio", "pytorchbot", "pytorchmergebot"]
            .into_iter()
            .any(is);
    match verb {
        "merge" | "queue" | "squash" if is_known => Some(Hints::MERGE_COMMAND),
        "close" | "ignore" if is_known => Some(Hints::CLOSE_COMMAND),
        _ => None,
    }
}

/// The account that a comment begins by mentioning, as a [`handle_digest`].
pub(super) fn leading_mention(body: &str) -> Option<i64> {
    let text = body.trim_start().strip_prefix('@')?;
    let is_in_login = |c: char| c.is_ascii_alphanumeric() || c == '-' || c == '_';
    let (login, rest) = text.split_at(text.find(|c| !is_in_login(c)).unwrap_or(text.len()));
    // `@owner/slug` is a team.
    (!login.is_empty() && !rest.starts_with('/')).then(|| handle_digest(login))
}

/// Stands for a login in a mention. It is a hash, so that no comment's text names a person.
pub(crate) fn handle_digest(login: &str) -> i64 {
    let handle = login.trim_start_matches('@').trim_end_matches("[bot]").to_lowercase();
    stable_hash(&["mention", &handle]) as i64
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn commands_are_told_from_prose() {
        let only = Hints::ONLY_COMMANDS;
        for (body, hints) in [
            ("", Hints::empty()),
            ("/ok-to-test\r\n\r\n/assign @bo", only | Hints::TEST_COMMAND),
            ("/ok to test 1a2b3c4", only | Hints::TEST_COMMAND),
            ("A member must write `/ok-to-test`.", Hints::ASKS_FOR_TEST_COMMAND),
            ("/close", only | Hints::CLOSE_COMMAND),
            ("@dependabot ignore this minor version", Hints::CLOSE_COMMAND),
            ("@dependabot squash and merge", Hints::MERGE_COMMAND),
            ("Nice.\nbors merge", Hints::APPROVE_COMMAND | Hints::MERGE_COMMAND),
            ("bors d=ana", Hints::APPROVE_COMMAND),
            ("bors merged it, but why?", Hints::empty()),
            ("bors r-", Hints::empty()),
            ("/retest\nIt is flaky.", Hints::empty()),
            ("/usr/bin/env is missing", Hints::empty()),
            ("/LGTM", only | Hints::LGTM_COMMAND),
            ("Thanks!\n/approve no-issue", Hints::APPROVE_COMMAND),
            ("/lgtm cancel", only | Hints::CANCEL_COMMAND),
            ("@bors r+", Hints::APPROVE_COMMAND | Hints::MERGE_COMMAND),
        ] {
            assert_eq!(Hints::of_text(body), hints, "{body:?}");
        }
    }

    #[test]
    fn a_phrase_must_start_a_line_and_end_a_word() {
        let phrases = |body| Vec::from_iter(Hints::of_text(body).phrases());
        assert_eq!(phrases("Fine.\n  utACK 1a2b\nLGTM!"), ["utACK", "LGTM"]);
        assert!(phrases("Concept ACK\nNACK\nACKs are counted\n> ACK").is_empty());
    }

    #[test]
    fn only_a_leading_mention_of_an_account_is_kept() {
        let renovate = Some(handle_digest("renovate[bot]"));
        assert_eq!(leading_mention(" @Renovate, rebase"), renovate);
        assert_eq!(leading_mention("@renovate[bot] rebase"), renovate);
        assert_eq!(leading_mention("Ask @renovate"), None);
        assert_eq!(leading_mention("@renovate/core have a look"), None);
    }
}
