//! Repository backups: one object for each pull request or issue, with its whole timeline.

use std::collections::HashSet;

use serde::Deserialize;
use serde::de::IgnoredAny;

use super::code::{FileEntry, Run};
use super::item::{Issue, Pull, Timeline};
use super::parts::{Repository, User};
use super::repo_or_fallback;
use super::timeline::{Comment, Entry};
use crate::model::{Body, EventKind, Files, ItemKind, OwnerRule, Record, Seen, Team};
use crate::sources::scalars::List;
use crate::sources::{Context, Stamp, Text};

/// `{type, pull, events, comments}` or `{type, issue, events}`, with entries read as `E`.
#[derive(Deserialize)]
#[serde(bound = "'de: 'a, E: Deserialize<'de>")]
pub(in crate::sources) struct Backup<'a, E> {
    pull: Option<Pull<'a>>,
    issue: Option<Issue<'a>>,
    events: Option<List<E>>,
    /// On lines of code.
    comments: Option<List<Comment<'a>>>,
    files: Option<List<FileEntry<'a>>>,
    check_runs: Option<List<Run<'a>>>,
    /// Only generated history has these two.
    team: Option<Roster<'a>>,
    code_owners: Option<OwnersFile<'a>>,
}

#[derive(Deserialize)]
#[serde(bound = "'de: 'a")]
struct OwnersFile<'a> {
    repository: Repository<'a>,
    text: Text<'a>,
    updated_at: Stamp,
}

#[derive(Deserialize)]
#[serde(bound = "'de: 'a")]
struct Roster<'a> {
    slug: Text<'a>,
    repository: Repository<'a>,
    members: List<User<'a>>,
    updated_at: Stamp,
}

impl<'a, E: Into<Option<Entry<'a>>>> Backup<'a, E> {
    pub(crate) fn has_timeline(&self) -> bool {
        self.events.is_some()
    }

    pub(crate) fn records(self, context: &Context) -> Result<Vec<Record>, String> {
        if let Some(OwnersFile { repository, text, updated_at }) = &self.code_owners {
            let (repo, rules) =
                (repo_or_fallback(repository.to_ref(), context)?, OwnerRule::parse_all(text).0);
            return Ok(vec![Record { repo, seen_at: updated_at.0, body: Body::CodeOwners(rules) }]);
        }
        let (kind, fields) = match (&self.pull, &self.issue, &self.team) {
            (Some(pull), ..) => (ItemKind::Pull, &pull.0),
            (_, Some(issue), _) => (issue.kind(), &issue.0),
            (.., Some(roster)) => return Ok(vec![roster.record(context)?]),
            _ => return Err("a backup with neither a pull request nor an issue".to_owned()),
        };
        let timeline = if self.has_timeline() { Timeline::Whole } else { Timeline::Part };
        let entries = self.events.map_or_else(Vec::new, |list| list.0);
        let comments = self.comments.map_or_else(Vec::new, |list| list.0);
        let mut events = Vec::with_capacity(entries.len() + comments.len());
        for entry in entries.into_iter().filter_map(Into::into) {
            entry.decode_into(&mut events, &context.patterns)?;
        }
        // Old comments on code are in the timeline too.
        let on_lines = events.iter().filter(|event| event.kind == EventKind::LineCommented);
        let listed: HashSet<_> = on_lines.map(|event| event.id).collect();
        let comments = comments.iter().map(Comment::line_event);
        events.extend(comments.filter(|comment| !listed.contains(&comment.id)));
        let repo = fields.repo(context)?;
        let runs = self.check_runs.iter().flat_map(|list| &list.0);
        let checks = runs.map(|run| Ok(Record::timeless(&repo, Body::Checks(run.checks()?))));
        let mut records = checks.collect::<Result<Vec<_>, String>>()?;
        records.extend(fields.records(kind, &repo, events, timeline, &context.patterns));
        for record in &mut records {
            if let (Body::Item(item), Some(files)) = (&mut record.body, &self.files) {
                let files = Files::new(files.0.iter().map(FileEntry::file).collect(), false);
                item.code.files = Some(Seen::new(record.seen_at, files));
            }
        }
        Ok(records)
    }
}

impl Roster<'_> {
    fn record(&self, context: &Context) -> Result<Record, String> {
        let members = self.members.0.iter().map(User::account).collect();
        Ok(Record {
            repo: repo_or_fallback(self.repository.to_ref(), context)?,
            seen_at: self.updated_at.0,
            body: Body::Team(Team { slug: self.slug.to_string(), members }),
        })
    }
}

/// The backup tool's `state.json`.
#[derive(Deserialize)]
pub(in crate::sources) struct BackupState {
    failed_pulls: Option<Vec<IgnoredAny>>,
    failed_issues: Option<Vec<IgnoredAny>>,
}

impl BackupState {
    pub(crate) fn note(&self) -> Option<String> {
        let failed: usize = self.failed_pulls.iter().chain(&self.failed_issues).map(Vec::len).sum();
        (failed > 0)
            .then(|| format!("the backup says that it failed to save {failed} of its items"))
    }
}
