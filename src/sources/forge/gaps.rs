//! What a forge did not show, counted and explained.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::model::Forge;
use crate::sources::forges::connector;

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
    UnreadShipments,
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
    pub(crate) fn explain(&self, forge: Forge, source: &str) -> Vec<String> {
        self.sentences(forge).map(|sentence| format!("{source}: {sentence}")).collect()
    }

    pub(crate) fn sentences(&self, forge: Forge) -> impl Iterator<Item = String> {
        self.0.iter().map(move |(gap, count)| gap.explain(forge, *count))
    }
}

impl Gap {
    pub(crate) fn explain(self, forge: Forge, count: u64) -> String {
        let (name, manual) = (forge.name(), connector(forge).manual());
        let pulls = format!("{count} {}{}", forge.pull_noun(), if count == 1 { "" } else { "s" });
        let counted = |one, many| format!("{count} {}", if count == 1 { one } else { many });
        let repos = counted("repository", "repositories");
        match self {
            Self::ReposBehindSso => format!(
                "SAML single sign-on withholds at least {repos}. Authorise the token for the \
                 organisation, under \"Configure SSO\" in the token's settings."
            ),
            Self::HiddenRepos => {
                format!("{name} withholds {repos} from the token. Give it access to all of them.")
            }
            Self::UnlistedRepos => {
                format!("{name} failed to list {repos}. The next pass asks again.")
            }
            Self::PrivateRepos => "private repositories are left out, if there are any, because \
                the token lacks the scope `repo`."
                .to_owned(),
            Self::UnlistedItems => format!(
                "{name} failed to say even the number of {}. Each is read when it next changes.",
                counted("pull request or issue", "pull requests or issues")
            ),
            Self::HiddenEntries => format!(
                "{name} hid at least {} from the token.",
                counted("commit or team", "commits or teams")
            ),
            Self::Issues => format!(
                "issues are hidden, so milestones count {}s alone. {}",
                forge.pull_noun(),
                manual.for_issues
            ),
            Self::Rules => "the branch rules cannot be read, so one approval is taken to be \
                enough. Set `required_approvals` if it takes more."
                .to_owned(),
            Self::Checks => {
                format!("checks are hidden, so there are no figures on them. {}", manual.for_checks)
            }
            Self::Contents => {
                format!("CODEOWNERS is hidden, so code owners are unknown. {}", manual.for_contents)
            }
            Self::UnreadFiles => {
                format!(
                    "{name} failed to list the files of {pulls}. It is asked again within a day."
                )
            }
            Self::UnreadChecks => format!(
                "{name} failed to give all the checks of {pulls}. It is asked again within an hour."
            ),
            Self::UnreadShipments => format!(
                "{name} failed to list the tags and deployments. It is asked again within an hour."
            ),
            Self::UnreadCodeOwners => format!(
                "{name} failed to give CODEOWNERS, so code owners may be out of date. It is asked \
                 again within an hour."
            ),
            Self::Forgotten => "it was forgotten, so it is left out. To bring it back, add it \
                again on the settings page, or name it to `turnaround sync`."
                .to_owned(),
            Self::Teams => {
                format!(
                    "the members of {} could not be read. To read them, {}.",
                    counted("team", "teams"),
                    manual.for_teams
                )
            }
        }
    }
}
