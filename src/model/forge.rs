//! The kinds of forge, with each one's own words and links.

use serde::{Deserialize, Serialize};

use super::{named_enum, shown_number};

named_enum! {
    /// A kind of server that hosts repositories. Forgejo counts as Gitea, whose API it has.
    #[derive(Default)]
    Forge {
        #[default]
        GitHub = "github",
        Gitea = "gitea",
        GitLab = "gitlab",
    }
}

struct Vocabulary {
    name: &'static str,
    pull_noun: &'static str,
    /// What stands before a pull request's number.
    pull_sign: char,
    /// The paths of a pull request, an issue and a milestone, between the repository and the number.
    paths: [&'static str; 3],
}

impl Forge {
    fn vocabulary(self) -> Vocabulary {
        let (name, pull_noun, pull_sign, paths) = match self {
            Self::GitHub => ("GitHub", "pull request", '#', ["pull", "issues", "milestone"]),
            Self::Gitea => ("Gitea", "pull request", '#', ["pulls", "issues", "milestone"]),
            Self::GitLab => {
                ("GitLab", "merge request", '!', ["-/merge_requests", "-/issues", "-/milestones"])
            }
        };
        Vocabulary { name, pull_noun, pull_sign, paths }
    }

    pub(crate) fn name(self) -> &'static str {
        self.vocabulary().name
    }

    pub(crate) fn pull_noun(self) -> &'static str {
        self.vocabulary().pull_noun
    }

    /// The same, to begin a sentence or to stand alone.
    pub(crate) fn pull_title(self) -> String {
        let (first, rest) = self.pull_noun().split_at(1);
        first.to_uppercase() + rest
    }

    /// `#12` or `!12`, for the number under which an item is stored.
    pub(crate) fn reference(self, number: i32) -> String {
        let sign = if number < 0 { '#' } else { self.vocabulary().pull_sign };
        format!("{sign}{}", shown_number(number))
    }
}

/// A milestone that several repositories share is stored under its id plus this, since it has no
/// number in any one of them.
pub(crate) const SHARED_MILESTONES: i32 = 1_000_000_000;

/// A page about one thing in a repository, by the number under which that is stored.
#[derive(Clone, Copy)]
pub(crate) enum ForgePage {
    Pull(i32),
    Issue(i32),
    Milestone(i32),
}

/// Where a repository's pages are. Its JSON form is stored.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Site {
    pub forge: Forge,
    /// It ends with a slash.
    pub root: String,
}

impl Site {
    pub(crate) fn link(&self, repo: &str, page: ForgePage) -> String {
        let ([pulls, issues, milestones], root) = (self.forge.vocabulary().paths, &self.root);
        match page {
            ForgePage::Pull(number) => format!("{root}{repo}/{pulls}/{number}"),
            ForgePage::Issue(number) => format!("{root}{repo}/{issues}/{}", shown_number(number)),
            ForgePage::Milestone(SHARED_MILESTONES..) => format!("{root}{repo}/{milestones}"),
            ForgePage::Milestone(number) => format!("{root}{repo}/{milestones}/{number}"),
        }
    }
}
