//! What kind of work a pull request is, and for which of the tracker's projects.

use wildmatch::WildMatch;

use super::{Found, Subject, one};
use crate::model::dimensions::OTHER_WORK;
use crate::model::{PathPatterns, title_prefix, tracker_keys};
use crate::settings::{LabelPatterns, Settings, WorkRule};

/// A rule of the settings, ready to be tried.
#[derive(Debug)]
pub(in crate::analysis) struct WorkTest {
    kind: String,
    pub labels: LabelPatterns,
    prefixes: Vec<String>,
    branches: Vec<WildMatch>,
    paths: Option<PathPatterns>,
}

impl WorkTest {
    pub(in crate::analysis) fn all(settings: &Settings) -> Vec<Self> {
        let prefix = |text: &String| text.trim_matches([':', '[', ']', ' ']).to_lowercase();
        Vec::from_iter(settings.work.iter().chain(&WorkRule::built_in()).map(|rule| Self {
            kind: rule.kind.trim().to_lowercase(),
            labels: LabelPatterns::new(&rule.labels),
            prefixes: rule.title_prefixes.iter().map(prefix).collect(),
            branches: rule.branches.iter().map(|pattern| WildMatch::new(pattern)).collect(),
            paths: (!rule.paths.is_empty()).then(|| PathPatterns::new(&rule.paths)),
        }))
    }
}

pub(super) fn work(Subject { timeline, rules, .. }: &Subject<'_>) -> Found {
    let (header, files) =
        (&timeline.header, timeline.code.known_files().filter(|files| !files.is_empty()));
    let prefix = title_prefix(&header.title.value);
    let fits = |test: &&WorkTest| {
        header.labels.iter().flat_map(|labels| &labels.value).any(|label| test.labels.fit(label))
            || prefix.as_ref().is_some_and(|prefix| test.prefixes.contains(prefix))
            || header
                .head
                .iter()
                .any(|head| test.branches.iter().any(|pattern| pattern.matches(&head.value)))
            || files
                .zip(test.paths.as_ref())
                .is_some_and(|(files, paths)| files.iter().all(|file| paths.fit(&file.path)))
    };
    one(rules.work.iter().find(fits).map_or(OTHER_WORK, |test| &test.kind))
}

pub(super) fn project(Subject { timeline, rules, .. }: &Subject<'_>) -> Found {
    let texts = [&timeline.header.title].into_iter().chain(&timeline.header.head);
    let named = texts.flat_map(|text| tracker_keys(&text.value)).map(|(project, _)| project);
    let is_listed = |project: &&str| {
        rules.settings.projects.iter().any(|listed| listed.eq_ignore_ascii_case(project))
    };
    Some(named.filter(is_listed).map(str::to_uppercase).collect())
}
