//! The built-in list of bots and what they do.

use super::ai::{COPILOT_REVIEWER, coding_tool, tool_logins};
use super::named_enum;

named_enum! {
    /// What a bot is for.
    BotRole {
        Dependencies = "dependencies",
        AiReview = "ai_review",
        AiCoding = "ai_coding",
        Ci = "ci",
        Merge = "merge",
        Triage = "triage",
        Release = "release",
        Other = "other",
    }
}

impl BotRole {
    pub fn label(self) -> &'static str {
        match self {
            Self::Dependencies => "Dependencies",
            Self::AiReview => "AI review",
            Self::AiCoding => "AI coding",
            Self::Ci => "CI",
            Self::Merge => "Merge",
            Self::Triage => "Triage",
            Self::Release => "Release",
            Self::Other => "Other",
        }
    }
}

/// What people write after `@` to call a bot whose login is something else.
const HANDLES: &str =
    "codex jules devin greptile greptileai coderabbit mergifyio pytorchbot opencode";

/// Exact logins, in lower case.
const KNOWN: &[(BotRole, &str)] = &[
    (
        BotRole::Dependencies,
        "dependabot[bot] dependabot-preview[bot] renovate[bot] pre-commit-ci[bot] dependabot \
         snyk-bot renovate-bot gitlab-dependency-update-bot",
    ),
    (
        BotRole::AiReview,
        "copilot-pull-request-reviewer[bot] coderabbitai[bot] gemini-code-assist[bot] \
         greptile-apps[bot] chatgpt-codex-connector[bot] cursor[bot] cubic-dev-ai[bot] \
         sourcery-ai[bot] qodo-code-review[bot] qodo-merge-pro[bot] ellipsis-dev[bot] \
         codeant-ai[bot] korbit-ai[bot] gitlabduo",
    ),
    (
        BotRole::Ci,
        "github-actions[bot] codecov[bot] sonarqubecloud[bot] netlify[bot] vercel[bot] \
         github-advanced-security[bot] copy-pr-bot[bot] codecov-commenter codecov-io coveralls golangcibot \
         gitea-actions forgejo-actions",
    ),
    (
        BotRole::Merge,
        "mergify[bot] kodiakhq[bot] github-merge-queue[bot] bors[bot] mathlib-bors[bot] bors \
         graphite-app[bot] k8s-ci-robot pytorchmergebot marge-bot leanprover-community-mathlib4-bot",
    ),
    (
        BotRole::Triage,
        "stale[bot] google-cla[bot] linux-foundation-easycla[bot] drahtbot claassistant rustbot \
         gitlab-bot",
    ),
    (
        BotRole::Release,
        "release-please[bot] changeset-bot[bot] semantic-release-bot meeseeksmachine",
    ),
];

/// The role of an account on the built-in list.
pub fn known_bot(github_id: Option<i64>, login: &str) -> Option<BotRole> {
    if github_id == Some(COPILOT_REVIEWER) {
        return Some(BotRole::AiReview);
    }
    let listed = KNOWN.iter().find(|(_, logins)| lists(logins, login)).map(|(role, _)| *role);
    listed.or_else(|| coding_tool(github_id, login).map(|_| BotRole::AiCoding))
}

/// Every built-in name by which a bot can be mentioned.
pub(crate) fn known_handles() -> impl Iterator<Item = &'static str> {
    let logins = KNOWN.iter().map(|row| row.1).chain([HANDLES]);
    logins.flat_map(|logins| logins.split(' ')).chain(tool_logins())
}

fn lists(logins: &str, login: &str) -> bool {
    logins.split(' ').any(|known| known.eq_ignore_ascii_case(login))
}
