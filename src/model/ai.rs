//! The marks that AI coding tools leave. Many teams strip them, so every count is a lower bound.

use super::Hints;

struct Tool {
    /// Its value in the dimensions `ai` and `ai_review`.
    name: &'static str,
    label: &'static str,
    /// The ids and the logins of its accounts. REST shows some of them under other logins.
    ids: &'static [i64],
    logins: &'static str,
    /// With which it signs commits.
    email: &'static str,
    branch: &'static str,
}

const fn tool(
    [name, label]: [&'static str; 2],
    ids: &'static [i64],
    [logins, email, branch]: [&'static str; 3],
) -> Tool {
    Tool { name, label, ids, logins, email, branch }
}

/// Their order is stored, in the hints of commits.
#[rustfmt::skip]
const TOOLS: [Tool; 9] = [
    tool(["copilot", "Copilot"], &[198_982_749, 223_556_219], ["copilot-swe-agent[bot] copilot", "", "copilot/"]),
    tool(["claude", "Claude"], &[242_468_646], ["claude[bot] anthropic-code-agent[bot]", "noreply@anthropic.com", "claude/"]),
    tool(["codex", "Codex"], &[242_516_109], ["chatgpt-codex-connector[bot] openai-code-agent[bot]", "noreply@openai.com", "codex/"]),
    tool(["cursor", "Cursor"], &[], ["cursor[bot] cursoragent", "cursoragent@cursor.com", "cursor/"]),
    tool(["devin", "Devin"], &[], ["devin-ai-integration[bot]", "", "devin/"]),
    tool(["jules", "Jules"], &[], ["google-labs-jules[bot]", "", ""]),
    tool(["opencode", "OpenCode"], &[], ["opencode-agent[bot]", "", "opencode/"]),
    tool(["aider", "Aider"], &[], ["", "aider@aider.chat", ""]),
    tool(["amp", "Amp"], &[], ["", "amp@ampcode.com", ""]),
];

/// It appears under the login `Copilot`, as the coding agent does.
pub(super) const COPILOT_REVIEWER: i64 = 175_728_472;

impl Tool {
    fn has_account(&self, github_id: Option<i64>, login: &str) -> bool {
        github_id != Some(COPILOT_REVIEWER)
            && (github_id.is_some_and(|id| self.ids.contains(&id))
                || self.logins.split_whitespace().any(|known| known.eq_ignore_ascii_case(login)))
    }

    /// GitHub's own addresses are `ID+LOGIN@users.noreply.github.com`.
    fn has_email(&self, email: &str) -> bool {
        match email.strip_suffix("@users.noreply.github.com") {
            Some(mailbox) => {
                let (id, login) = mailbox.split_once('+').unwrap_or(("", mailbox));
                self.has_account(id.parse().ok(), login)
            }
            None => !email.is_empty() && self.email.eq_ignore_ascii_case(email),
        }
    }
}

/// The name of the coding tool whose account this is.
pub(crate) fn coding_tool(github_id: Option<i64>, login: &str) -> Option<&'static str> {
    TOOLS.iter().find(|tool| tool.has_account(github_id, login)).map(|tool| tool.name)
}

pub(super) fn tool_logins() -> impl Iterator<Item = &'static str> {
    TOOLS.iter().flat_map(|tool| tool.logins.split_whitespace())
}

/// What an AI account is called as a dimension's value. A tool's accounts share one name.
pub(crate) fn ai_name(github_id: Option<i64>, login: &str) -> String {
    let login = login.to_lowercase();
    let is_copilot =
        github_id == Some(COPILOT_REVIEWER) || login.starts_with("copilot-pull-request");
    let tool = coding_tool(github_id, &login).or(is_copilot.then_some(TOOLS[0].name));
    tool.unwrap_or(login.trim_end_matches("[bot]")).to_owned()
}

pub(crate) fn tool_label(name: &str) -> Option<&'static str> {
    TOOLS.iter().find(|tool| tool.name == name).map(|tool| tool.label)
}

pub(crate) fn tool_of_branch(branch: &str) -> Option<&'static str> {
    let starts_it = |tool: &&Tool| !tool.branch.is_empty() && branch.starts_with(tool.branch);
    TOOLS.iter().find(starts_it).map(|tool| tool.name)
}

impl Hints {
    /// The tools that signed a commit as its author or co-author. Names prove nothing.
    pub(crate) fn of_signers<'a>(author_email: Option<&'a str>, message: &'a str) -> Self {
        let co_author = |line: &'a str| {
            let (key, signature) = line.split_once(':')?;
            let email = signature.rsplit_once('<')?.1.trim_end().strip_suffix('>');
            email.filter(|_| key.trim().eq_ignore_ascii_case("co-authored-by"))
        };
        let emails = author_email.into_iter().chain(message.lines().filter_map(co_author));
        let places = emails.filter_map(|email| TOOLS.iter().position(|tool| tool.has_email(email)));
        places.map(Self::listed).collect()
    }

    /// For a commit's hints.
    pub(crate) fn signers(self) -> impl Iterator<Item = &'static str> {
        let held = (0..TOOLS.len()).filter(move |place| self.contains(Self::listed(*place)));
        held.map(|place| TOOLS[place].name)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tools_are_known_by_their_addresses_and_never_by_their_names() {
        let message = "Fix it\n\nAsk <noreply@openai.com>\nCo-Authored-By: Claude <claude@example.com>\n\
                       Co-authored-by: X <198982749+Copilot@users.noreply.github.com>\r\n\
                       co-authored-by: Y <NoReply@anthropic.com>\nCo-authored-by: Z <>";
        let signers = Hints::of_signers(Some("aider@aider.chat"), message).signers();
        assert_eq!(Vec::from_iter(signers), ["copilot", "claude", "aider"]);
    }
}
