//! What GitHub did not show, counted and explained.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Gap {
    ReposBehindSso,
    HiddenRepos,
    UnlistedRepos,
    PrivateRepos,
    UnlistedItems,
    HiddenEntries,
    Issues,
    Rules,
    Teams,
    Checks,
    Contents,
    UnreadFiles,
    UnreadChecks,
    UnreadCodeOwners,
    Forgotten,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct Gaps(BTreeMap<Gap, u64>);

impl Gaps {
    pub(crate) fn set(&mut self, gap: Gap, count: u64) {
        self.0.remove(&gap);
        self.add(gap, count);
    }

    pub(crate) fn has(&self, gap: Gap) -> bool {
        self.0.contains_key(&gap)
    }

    pub(crate) fn add(&mut self, gap: Gap, count: u64) {
        if count > 0 {
            *self.0.entry(gap).or_default() += count;
        }
    }

    /// One sentence or two for each, about `source`: what is missing, and what to do.
    pub(crate) fn explain(&self, source: &str) -> Vec<String> {
        self.sentences().map(|sentence| format!("{source}: {sentence}")).collect()
    }

    pub(crate) fn sentences(&self) -> impl Iterator<Item = String> {
        self.0.iter().map(|(gap, count)| gap.explain(*count))
    }
}

impl Gap {
    pub(crate) fn explain(self, count: u64) -> String {
        let counted = |one, many| format!("{count} {}", if count == 1 { one } else { many });
        let repos = counted("repository", "repositories");
        match self {
            Self::ReposBehindSso => format!(
                "SAML single sign-on withholds at least {repos}. Authorise the token for the \
                 organisation, under \"Configure SSO\" in the token's settings."
            ),
            Self::HiddenRepos => {
                format!("GitHub withholds {repos} from the token. Give it access to all of them.")
            }
            Self::UnlistedRepos => {
                format!("GitHub failed to list {repos}. The next pass asks again.")
            }
            Self::PrivateRepos => "private repositories are left out, if there are any, because \
                the token lacks the scope `repo`."
                .to_owned(),
            Self::UnlistedItems => format!(
                "GitHub failed to say even the number of {}. Each is read when it next changes.",
                counted("pull request or issue", "pull requests or issues")
            ),
            Self::HiddenEntries => format!(
                "GitHub hid at least {} from the token.",
                counted("commit or team", "commits or teams")
            ),
            Self::Issues => "issues are hidden, so milestones count pull requests alone. Give the \
                token read access to issues."
                .to_owned(),
            Self::Rules => "the branch rules cannot be read, so one approval is taken to be \
                enough. Set `required_approvals` if it takes more."
                .to_owned(),
            Self::Checks => {
                "checks are hidden, so there are no figures on them. They take a classic \
                token, or a GitHub App with read access to Checks and Commit statuses."
                    .to_owned()
            }
            Self::Contents => {
                "CODEOWNERS is hidden, so code owners are unknown. Give the token read \
                access to Contents."
                    .to_owned()
            }
            Self::UnreadFiles => format!(
                "GitHub failed to list the files of {}. It is asked again within a day.",
                counted("pull request", "pull requests")
            ),
            Self::UnreadChecks => format!(
                "GitHub failed to give all the checks of {}. It is asked again within an hour.",
                counted("pull request", "pull requests")
            ),
            Self::UnreadCodeOwners => {
                "GitHub failed to give CODEOWNERS, so code owners may be out \
                of date. It is asked again within an hour."
                    .to_owned()
            }
            Self::Forgotten => "it was forgotten, so it is left out. To bring it back, add it \
                again on the settings page, or name it to `turnaround sync`."
                .to_owned(),
            Self::Teams => {
                format!("the members of {} could not be read.", counted("team", "teams"))
            }
        }
    }
}
