//! The marks that AI coding tools leave. Many teams strip them, so every count is a lower bound.

use super::Hints;

struct Tool {
    /// Its value in the dimensions `ai` and `ai_review`.
    name: &'static str,
    label: &'static str,
    /// The ids and the logins of its accounts. REST shows some of them under other logins.
    ids: &'static [i64],
    logins: &'static [&'static str],
    /// With which it signs commits.
    emails: &'static [&'static str],
    /// How the branches that it makes begin.
    branch: Option<&'static str>,
}

const UNMARKED: Tool =
    Tool { name: "", label: "", ids: &[], logins: &[], emails: &[], branch: None };

/// Their order is stored, in the hints of commits, which have room for twelve.
const TOOLS: [Tool; 9] = [
    Tool {
        name: "copilot",
        label: "Copilot",
        ids: &[198_982_749, 223_556_219],
        logins: &["copilot-swe-agent[bot]", "copilot"],
        emails: &["copilot@github.com"],
        branch: Some("copilot/"),
    },
    Tool {
        name: "claude",
        label: "Claude",
        ids: &[242_468_646],
        logins: &["claude[bot]", "anthropic-code-agent[bot]"],
        emails: &["noreply@anthropic.com"],
        branch: Some("claude/"),
    },
    Tool {
        name: "codex",
        label: "Codex",
        ids: &[242_516_109],
        logins: &["chatgpt-codex-connector[bot]", "openai-code-agent[bot]"],
        emails: &["noreply@openai.com"],
        branch: Some("codex/"),
    },
    Tool {
        name: "cursor",
        label: "Cursor",
        logins: &["cursor[bot]", "cursoragent"],
        emails: &["cursoragent@cursor.com"],
        branch: Some("cursor/"),
        ..UNMARKED
    },
    Tool {
        name: "devin",
        label: "Devin",
        logins: &["devin-ai-integration[bot]"],
        branch: Some("devin/"),
        ..UNMARKED
    },
    Tool { name: "jules", label: "Jules", logins: &["google-labs-jules[bot]"], ..UNMARKED },
    Tool {
        name: "opencode",
        label: "OpenCode",
        logins: &["opencode-agent[bot]"],
        emails: &["noreply@opencode.ai"],
        branch: Some("opencode/"),
        ..UNMARKED
    },
    Tool {
        name: "aider",
        label: "Aider",
        emails: &["aider@aider.chat", "noreply@aider.chat"],
        ..UNMARKED
    },
    Tool { name: "amp", label: "Amp", emails: &["amp@ampcode.com"], ..UNMARKED },
];

/// A line that begins so declares a tool, so the name that follows can be believed.
const DECLARATIONS: [&str; 4] = ["assisted-by:", "made-with:", "generated-by:", "generated with "];

/// It appears under the login `Copilot`, as the coding agent does.
pub(super) const COPILOT_REVIEWER: i64 = 175_728_472;

impl Tool {
    fn has_account(&self, github_id: Option<i64>, login: &str) -> bool {
        github_id != Some(COPILOT_REVIEWER)
            && (github_id.is_some_and(|id| self.ids.contains(&id))
                || self.logins.iter().any(|known| known.eq_ignore_ascii_case(login)))
    }

    /// GitHub's own addresses are `ID+LOGIN@users.noreply.github.com`.
    fn has_email(&self, email: &str) -> bool {
        match email.strip_suffix("@users.noreply.github.com") {
            Some(mailbox) => {
                let (id, login) = mailbox.split_once('+').unwrap_or(("", mailbox));
                self.has_account(id.parse().ok(), login)
            }
            None => self.emails.iter().any(|known| known.eq_ignore_ascii_case(email)),
        }
    }
}

/// The name of the coding tool whose account this is.
pub(crate) fn coding_tool(github_id: Option<i64>, login: &str) -> Option<&'static str> {
    TOOLS.iter().find(|tool| tool.has_account(github_id, login)).map(|tool| tool.name)
}

pub(super) fn tool_logins() -> impl Iterator<Item = &'static str> {
    TOOLS.iter().flat_map(|tool| tool.logins).copied()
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
    let starts_it = |tool: &&Tool| tool.branch.is_some_and(|start| branch.starts_with(start));
    TOOLS.iter().find(starts_it).map(|tool| tool.name)
}

/// The place in `TOOLS` of the tool that a trailer or a footer declares.
fn declared_in(line: &str) -> Option<usize> {
    let line = line.trim_start_matches(|c: char| !c.is_ascii_alphanumeric());
    let rest = DECLARATIONS.iter().find_map(|start| {
        line.split_at_checked(start.len()).filter(|(key, _)| key.eq_ignore_ascii_case(start))
    });
    let mut words = rest?.1.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
    let name = words.find(|word| !["GitHub", "OpenAI", "Google"].contains(word))?;
    TOOLS.iter().position(|tool| tool.name.eq_ignore_ascii_case(name))
}

/// The tools that a pull request's description says it was written with.
pub(crate) fn declared_tools(description: &str) -> impl Iterator<Item = &'static str> {
    description.lines().filter_map(declared_in).map(|place| TOOLS[place].name)
}

impl Hints {
    /// The tools that signed a commit as its author or co-author, or that its message declares. A
    /// co-author's name proves nothing, since people have these names too.
    pub(crate) fn of_signers<'a>(author_email: Option<&'a str>, message: &'a str) -> Self {
        let co_author = |line: &'a str| {
            let (key, signature) = line.split_once(':')?;
            let email = signature.rsplit_once('<')?.1.trim_end().strip_suffix('>');
            email.filter(|_| key.trim().eq_ignore_ascii_case("co-authored-by"))
        };
        let emails = author_email.into_iter().chain(message.lines().filter_map(co_author));
        let places = emails.filter_map(|email| TOOLS.iter().position(|tool| tool.has_email(email)));
        places.chain(message.lines().filter_map(declared_in)).map(Self::listed).collect()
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

    #[test]
    fn a_trailer_or_a_footer_declares_a_tool() {
        let text = "Assisted-by: Claude:a-model\nMade-with: Cursor\n🤖 Generated with [Codex](x)\n\
                    Generated-by: GitHub Copilot\nGenerated with protoc\nAssisted-by: Ampere\nMade with amp";
        assert_eq!(Vec::from_iter(declared_tools(text)), ["claude", "cursor", "codex", "copilot"]);
    }
}
