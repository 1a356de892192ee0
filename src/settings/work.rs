//! The rules that say what kind of work a pull request is.

use serde::{Deserialize, Serialize};

use crate::model::dimensions::USUAL_WORK;

/// It fits a pull request when any of its lists does.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct WorkRule {
    pub kind: String,
    #[serde(default)]
    pub labels: Vec<String>,
    /// The word in `fix: …`, `fix(api): …` or `[fix] …`.
    #[serde(default)]
    pub title_prefixes: Vec<String>,
    /// `*` matches any text.
    #[serde(default)]
    pub branches: Vec<String>,
    /// Patterns as in CODEOWNERS. Every changed file must fit one.
    #[serde(default)]
    pub paths: Vec<String>,
}

impl WorkRule {
    /// Those that follow the settings' own. A label outranks a title, and a title a branch.
    pub(crate) fn built_in() -> Vec<Self> {
        let labels = [
            "feature *-feature feature-request enhancement *-enhancement",
            "bug *-bug fix bugfix hotfix regression",
            "maintenance chore cleanup refactor* *-refactor tech-debt dependencies documentation *-documentation docs ci build test tests",
        ];
        let prefixes = [
            "feat feature",
            "fix bugfix hotfix revert",
            "chore refactor cleanup style perf build deps ci test tests doc docs",
        ];
        let branches = [
            "feat/* feature/*",
            "fix/* bugfix/* hotfix/*",
            "chore/* refactor/* docs/* ci/* test/* dependabot/* renovate/*",
        ];
        let paths = ["", "", "*.md docs/ doc/ .github/ tests/ test/"];
        let mut rules = Vec::new();
        for (sign, lists) in [labels, prefixes, branches, paths].into_iter().enumerate() {
            for (kind, list) in USUAL_WORK.into_iter().zip(lists) {
                let mut rule = Self { kind: kind.to_owned(), ..Self::default() };
                let Self { labels, title_prefixes, branches, paths, .. } = &mut rule;
                [labels, title_prefixes, branches, paths][sign]
                    .extend(list.split_whitespace().map(str::to_owned));
                rules.push(rule);
            }
        }
        rules
    }

    pub(super) fn is_empty(&self) -> bool {
        [&self.labels, &self.title_prefixes, &self.branches, &self.paths]
            .iter()
            .all(|list| list.is_empty())
    }
}
