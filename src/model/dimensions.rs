//! Dimensions: the ways in which pull requests can be picked, left out and grouped.
//!
//! Each is declared once, here. The filter, its menu, Compare, CSV columns and the OpenAPI document
//! all follow from [`ALL`].

use super::{ActorId, RepoId, SizeClass, described_by_names, named_enum, tool_label};

/// The value of a pull request whose source cannot tell.
pub(crate) const UNKNOWN: &str = "unknown";

/// The value of a pull request that no AI tool wrote, or reviewed.
pub(crate) const NONE: &str = "none";

/// The kinds of work that need no settings, in the order in which they are shown.
pub(crate) const USUAL_WORK: [&str; 3] = ["feature", "fix", "maintenance"];
/// The work that no rule fits.
pub(crate) const OTHER_WORK: &str = "other";

pub(crate) struct Dimension {
    /// Its parameter. The exclusion has `not_` in front.
    pub name: &'static str,
    pub label: &'static str,
    pub description: &'static str,
    pub values: Values,
    pub source: Source,
}

/// What a dimension's values are, which decides how a filter matches them.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Values {
    /// Each name with its label, in the order in which they are shown.
    Fixed(&'static [(&'static str, &'static str)]),
    /// Case is ignored.
    Text,
    /// `*` matches any text.
    Branches,
    /// Files, folders and globs.
    Paths,
    /// As `Text`, with or without a leading `@`.
    Owners,
    People,
    Repositories,
    Teams,
    Milestones,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Source {
    Stored(Stored),
    Derived(Derived),
}

named_enum! {
    /// Found from the one item when it is written, in `analysis::values`. The stored facts name
    /// these by position, so a change here needs a higher `FACTS_VERSION`.
    Stored {
        Label = "label",
        Base = "base",
        Head = "head",
        Size = "size",
        Kind = "kind",
        Oversight = "oversight",
        OpenedBy = "opened_by",
        Area = "area",
        CodeOwner = "code_owner",
        Path = "path",
        Ai = "ai",
        AiReview = "ai_review",
        Work = "work",
        Project = "project",
    }
}

/// Worked out when it is read, in `query::values`, from the item's facts and from what surrounds it.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Derived {
    Repo,
    Team,
    Author,
    Reviewer,
    Milestone,
    Contributor,
    Affiliation,
    Reverted,
    Release,
    Merger,
    Outcome,
    ContributorAnywhere,
    WithAi,
    CameBack,
}

/// One value of a dimension.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Value<'a> {
    Unknown,
    Text(&'a str),
    Account(ActorId),
    Repo(RepoId),
    /// A milestone's number in its repository.
    Milestone(RepoId, i32),
}

impl<'a> Value<'a> {
    pub(crate) fn flag(is_true: bool) -> Self {
        Self::Text(if is_true { "true" } else { "false" })
    }

    /// `None` for a value that needs its name looked up.
    pub(crate) fn as_str(self) -> Option<&'a str> {
        match self {
            Self::Unknown => Some(UNKNOWN),
            Self::Text(text) => Some(text),
            Self::Account(_) | Self::Repo(_) | Self::Milestone(..) => None,
        }
    }
}

/// In the order of menus and columns.
pub(crate) const ALL: &[&Dimension] = &[
    &REPO,
    &TEAM,
    &AUTHOR,
    &REVIEWER,
    &MERGER,
    &LABEL,
    &BASE,
    &HEAD,
    &MILESTONE,
    &SIZE,
    &KIND,
    &WORK,
    &PROJECT,
    &CONTRIBUTOR,
    &AFFILIATION,
    &OUTCOME,
    &OVERSIGHT,
    &REVERTED,
    &RELEASE,
    &OPENED_BY,
    &AREA,
    &CODE_OWNER,
    &AI,
    &AI_REVIEW,
];

/// These have too many values to group by, or to list for each pull request.
const ONLY_FILTERS: &[&Dimension] = &[&PATH];

pub(crate) static REPO: Dimension = Dimension {
    name: "repo",
    label: "Repository",
    description: "`owner/name`, by any name it has had.",
    values: Values::Repositories,
    source: Source::Derived(Derived::Repo),
};

pub(crate) static TEAM: Dimension = Dimension {
    name: "team",
    label: "Team",
    description: "Its owner's team when it was opened. On reviewer load, it picks the reviewers.",
    values: Values::Teams,
    source: Source::Derived(Derived::Team),
};

pub(crate) static AUTHOR: Dimension = Dimension {
    name: "author",
    label: "Author",
    description: "Who opened the pull request, or owns it.",
    values: Values::People,
    source: Source::Derived(Derived::Author),
};

pub(crate) static REVIEWER: Dimension = Dimension {
    name: "reviewer",
    label: "Reviewer",
    description: "Who reviewed it, or has a request pending on it.",
    values: Values::People,
    source: Source::Derived(Derived::Reviewer),
};

pub(crate) static MERGER: Dimension = Dimension {
    name: "merger",
    label: "Merger",
    description: "The person who merged it, or who told a bot or a queue to.",
    values: Values::People,
    source: Source::Derived(Derived::Merger),
};

pub(crate) static OUTCOME: Dimension = Dimension {
    name: "outcome",
    label: "Outcome",
    description: "What became of it. A close without a merge goes by who closed it.",
    values: Values::Fixed(&[
        ("open", "Still open"),
        ("merged", "Merged"),
        ("withdrawn", "Withdrawn by its author"),
        ("declined", "Declined by someone else"),
        ("expired", "Closed by a bot"),
        ("superseded", "Superseded by its bot"),
        (UNKNOWN, "Closed, by whom is unknown"),
    ]),
    source: Source::Derived(Derived::Outcome),
};

pub(crate) static LABEL: Dimension = Dimension {
    name: "label",
    label: "Label",
    description: "A label that it has.",
    values: Values::Text,
    source: Source::Stored(Stored::Label),
};

pub(crate) static BASE: Dimension = Dimension {
    name: "base",
    label: "Base branch",
    description: "The branch that it goes into. `*` matches any text.",
    values: Values::Branches,
    source: Source::Stored(Stored::Base),
};

pub(crate) static HEAD: Dimension = Dimension {
    name: "head",
    label: "Head branch",
    description: "The branch that it comes from. `*` matches any text.",
    values: Values::Branches,
    source: Source::Stored(Stored::Head),
};

pub(crate) static MILESTONE: Dimension = Dimension {
    name: "milestone",
    label: "Milestone",
    description: "Any title that its milestone has had, or the milestone's number as `#7`.",
    values: Values::Milestones,
    source: Source::Derived(Derived::Milestone),
};

pub(crate) static SIZE: Dimension = Dimension {
    name: "size",
    label: "Size",
    description: "Lines changed: under 10, 50, 250, 1,000, and more.",
    values: Values::Fixed(&[
        ("xs", SizeClass::Xs.label()),
        ("s", SizeClass::S.label()),
        ("m", SizeClass::M.label()),
        ("l", SizeClass::L.label()),
        ("xl", SizeClass::Xl.label()),
        (UNKNOWN, "Unknown size"),
    ]),
    source: Source::Stored(Stored::Size),
};

static KIND: Dimension = Dimension {
    name: "kind",
    label: "Kind",
    description: "What it is for, going by its title, its branches and its description.",
    values: Values::Fixed(&[
        ("change", "Change"),
        ("revert", "Revert"),
        ("backport", "Backport"),
        ("promotion", "Promotion"),
    ]),
    source: Source::Stored(Stored::Kind),
};

pub(crate) static WORK: Dimension = Dimension {
    name: "work",
    label: "Work",
    description: "`feature`, `fix`, `maintenance`, `other` or a kind of the settings, by its labels, title, branch or files.",
    values: Values::Text,
    source: Source::Stored(Stored::Work),
};

pub(crate) static PROJECT: Dimension = Dimension {
    name: "project",
    label: "Project",
    description: "The tracker's project, from a key such as `PAY-123` in its title or branch. The settings list the projects.",
    values: Values::Text,
    source: Source::Stored(Stored::Project),
};

pub(crate) static CONTRIBUTOR: Dimension = Dimension {
    name: "contributor",
    label: "Contributor",
    description: "Whether it is its owner's earliest stored pull request in the organisation.",
    values: Values::Fixed(&[
        ("first", "First pull request"),
        ("returning", "Returning"),
        (UNKNOWN, "Unknown"),
    ]),
    source: Source::Derived(Derived::Contributor),
};

static AFFILIATION: Dimension = Dimension {
    name: "affiliation",
    label: "Affiliation",
    description: "A member is one by the forge's word, is in a team, or has merged in the repository.",
    values: Values::Fixed(&[("member", "Member"), ("outside", "Outside"), (UNKNOWN, "Unknown")]),
    source: Source::Derived(Derived::Affiliation),
};

pub(crate) static OVERSIGHT: Dimension = Dimension {
    name: "oversight",
    label: "Review before merge",
    description: "The most scrutiny that a merged pull request had.",
    values: Values::Fixed(&[
        ("approved", "Approved"),
        ("reviewed", "Reviewed, not approved"),
        ("merger_only", "Only merged by someone else"),
        ("owner_only", "Reviewed by its owner alone"),
        ("bot_only", "Reviewed by bots alone"),
        ("none", "Seen by nobody else"),
        (UNKNOWN, "Unknown"),
    ]),
    source: Source::Stored(Stored::Oversight),
};

pub(crate) static REVERTED: Dimension = Dimension {
    name: "reverted",
    label: "Reverted",
    description: "Whether a merged revert names this merged pull request, by number, title or commit.",
    values: Values::Fixed(&[("true", "Reverted"), ("false", "Not reverted")]),
    source: Source::Derived(Derived::Reverted),
};

/// The value of `release` for a merged pull request that no release has yet.
pub(crate) const UNRELEASED: &str = "unreleased";

pub(crate) static RELEASE: Dimension = Dimension {
    name: "release",
    label: "Release",
    description: "The first release that has this merged pull request, or `unreleased`.",
    values: Values::Text,
    source: Source::Derived(Derived::Release),
};

pub(crate) static OPENED_BY: Dimension = Dimension {
    name: "opened_by",
    label: "Opened by",
    description: "A person, a coding agent that works for a person, or any other bot.",
    values: Values::Fixed(&[
        ("person", "A person"),
        ("agent", "A person's agent"),
        ("bot", "A bot"),
    ]),
    source: Source::Stored(Stored::OpenedBy),
};

pub(crate) static AREA: Dimension = Dimension {
    name: "area",
    label: "Area",
    description: "A part of the code that it changes: an area of the settings, or else a folder.",
    values: Values::Text,
    source: Source::Stored(Stored::Area),
};

pub(crate) static CODE_OWNER: Dimension = Dimension {
    name: "code_owner",
    label: "Code owner",
    description: "An owner of one of its files, by CODEOWNERS.",
    values: Values::Owners,
    source: Source::Stored(Stored::CodeOwner),
};

pub(crate) static PATH: Dimension = Dimension {
    name: "path",
    label: "Path",
    description: "A file that it changes, a folder or a glob, from the repository's root.",
    values: Values::Paths,
    source: Source::Stored(Stored::Path),
};

pub(crate) static AI: Dimension = Dimension {
    name: "ai",
    label: "AI tool",
    description: "A coding tool that opened or co-wrote it, or `none`. Tools often leave no mark.",
    values: Values::Text,
    source: Source::Stored(Stored::Ai),
};

static AI_REVIEW: Dimension = Dimension {
    name: "ai_review",
    label: "AI reviewer",
    description: "An AI reviewer that reviewed it, or `none`.",
    values: Values::Text,
    source: Source::Stored(Stored::AiReview),
};

/// Whether any coding tool had a hand in it.
pub(crate) static WITH_AI: Dimension = helper("with_ai", Derived::WithAi);

/// Of a first pull request: whether its owner has opened another in the organisation.
pub(crate) static CAME_BACK: Dimension = helper("came_back", Derived::CameBack);

/// As `contributor`, but by every stored repository, whichever the viewer may see.
pub(crate) static CONTRIBUTOR_ANYWHERE: Dimension =
    helper("contributor_anywhere", Derived::ContributorAnywhere);

/// Only reports use it.
const fn helper(name: &'static str, source: Derived) -> Dimension {
    Dimension {
        name,
        label: "",
        description: "",
        values: Values::Text,
        source: Source::Derived(source),
    }
}

/// Those that can pick and leave out pull requests.
pub(crate) fn filters() -> impl Iterator<Item = &'static Dimension> + Clone {
    ALL.iter().chain(ONLY_FILTERS).copied()
}

/// The error lists the valid names.
pub(crate) fn named(name: &str) -> Result<&'static Dimension, String> {
    find(filters(), name)
}

fn grouping_named(name: &str) -> Result<&'static Dimension, String> {
    find(ALL.iter().copied(), name)
}

fn find(
    among: impl Iterator<Item = &'static Dimension> + Clone,
    name: &str,
) -> Result<&'static Dimension, String> {
    among.clone().find(|dimension| dimension.name == name).ok_or_else(|| {
        format!(
            "expected one of {}",
            Vec::from_iter(among.map(|dimension| dimension.name)).join(", ")
        )
    })
}

/// A dimension to group by, as a parameter.
#[derive(Debug, Clone, Copy, serde::Deserialize)]
#[serde(try_from = "String")]
pub struct DimensionName(pub(crate) &'static Dimension);

described_by_names!(DimensionName, grouping_named, ALL);

/// Any dimension of the filter, as a parameter.
#[derive(Debug, Clone, Copy, serde::Deserialize)]
#[serde(try_from = "String")]
pub(crate) struct FilterName(pub &'static Dimension);

described_by_names!(FilterName, named, Vec::from_iter(filters()));

impl Dimension {
    /// The parameter that leaves values out.
    pub(crate) fn not(&self) -> String {
        format!("not_{}", self.name)
    }

    /// Empty unless its values are fixed.
    pub(crate) fn fixed_values(&self) -> &'static [(&'static str, &'static str)] {
        match self.values {
            Values::Fixed(values) => values,
            _ => &[],
        }
    }

    /// Refuses a value that a dimension with fixed values does not have.
    pub(crate) fn check(&self, value: &str) -> Result<(), String> {
        let names = Vec::from_iter(self.fixed_values().iter().map(|(name, _)| *name));
        match names.is_empty() || names.contains(&value) {
            true => Ok(()),
            false => Err(format!("cannot use {value:?}: expected one of {}", names.join(", "))),
        }
    }

    /// Where a fixed value stands in their order.
    pub(crate) fn place_of(&self, value: &str) -> Option<usize> {
        if *self == WORK {
            let own = USUAL_WORK.len() + usize::from(value == OTHER_WORK);
            return Some(USUAL_WORK.iter().position(|kind| *kind == value).unwrap_or(own));
        }
        self.fixed_values().iter().position(|(name, _)| *name == value)
    }

    /// What to call the pull requests that have no value.
    pub(crate) fn label_of_none(&self) -> String {
        match [&OVERSIGHT, &REVERTED, &MERGER].contains(&self) {
            true => "Not merged".to_owned(),
            false => format!("No {}", self.label.to_lowercase()),
        }
    }

    pub(crate) fn label_of<'a>(&self, value: &'a str) -> &'a str {
        let fixed =
            self.fixed_values().iter().find(|(name, _)| *name == value).map(|known| known.1);
        let tool = || tool_label(value).filter(|_| [&AI, &AI_REVIEW].contains(&self));
        fixed.or_else(tool).unwrap_or(value)
    }
}

impl PartialEq for Dimension {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}

impl std::fmt::Debug for Dimension {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(self.name)
    }
}
