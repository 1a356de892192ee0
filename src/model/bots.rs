//! The built-in list of bots and what they do.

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

/// Both of these appear under the login `Copilot`.
const COPILOT_REVIEWER: i64 = 175_728_472;
const COPILOT_AGENT: i64 = 198_982_749;

/// Exact logins, in lower case.
const KNOWN: &[(BotRole, &str)] = &[
    (
        BotRole::Dependencies,
        "dependabot[bot] dependabot-preview[bot] renovate[bot] pre-commit-ci[bot] dependabot \
         snyk-bot renovate-bot",
    ),
    (
        BotRole::AiReview,
        "copilot-pull-request-reviewer[bot] coderabbitai[bot] gemini-code-assist[bot] \
         greptile-apps[bot] chatgpt-codex-connector[bot] cursor[bot]",
    ),
    (
        BotRole::AiCoding,
        "copilot-swe-agent[bot] devin-ai-integration[bot] google-labs-jules[bot] claude[bot] \
         cursoragent",
    ),
    (
        BotRole::Ci,
        "github-actions[bot] codecov[bot] sonarqubecloud[bot] netlify[bot] vercel[bot] \
         copy-pr-bot[bot] codecov-commenter codecov-io coveralls golangcibot",
    ),
    (
        BotRole::Merge,
        "mergify[bot] kodiakhq[bot] github-merge-queue[bot] bors[bot] mathlib-bors[bot] bors \
         k8s-ci-robot pytorchmergebot",
    ),
    (
        BotRole::Triage,
        "stale[bot] google-cla[bot] linux-foundation-easycla[bot] drahtbot claassistant rustbot",
    ),
    (
        BotRole::Release,
        "release-please[bot] changeset-bot[bot] semantic-release-bot meeseeksmachine",
    ),
];

/// The role of an account on the built-in list.
pub fn known_bot(github_id: Option<i64>, login: &str) -> Option<BotRole> {
    match github_id {
        Some(COPILOT_REVIEWER) => return Some(BotRole::AiReview),
        Some(COPILOT_AGENT) => return Some(BotRole::AiCoding),
        _ => {}
    }
    let listed = |logins: &str| logins.split(' ').any(|known| known.eq_ignore_ascii_case(login));
    KNOWN.iter().find(|(_, logins)| listed(logins)).map(|(role, _)| *role)
}
