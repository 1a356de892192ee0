//! Tells what a JSON object is from the keys that it has.

use std::fmt;

use serde::de::{Deserialize, Deserializer, IgnoredAny, MapAccess, Visitor};

use crate::sources::files::Text;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Shape {
    Export,
    Backup,
    BackupState,
    GraphqlReply,
    Webhook,
    Checks,
    ChangedFile,
    FeedEvent,
    MigratedPull,
    OtherMigrated,
    GraphqlEdge,
    Event,
    /// A pull request or an issue from python-github-backup, with lists attached.
    PullWithLists,
    IssueWithLists,
    /// A label, a release, a hook or an account, of which no figure is made.
    Unused,
    Pull,
    Milestone,
    Issue,
    Review,
    LineComment,
    Comment,
    SearchResults,
    Repository,
    ErrorReply,
    CliPull,
    Foreign,
}

/// The first row whose keys are all there decides.
const SIGNS: &[(Shape, &[&str])] = &[
    (Shape::Export, &["turnaround_export"]),
    (Shape::Checks, &["check_run", "sender"]),
    (Shape::Checks, &["check_suite", "sender"]),
    (Shape::Checks, &["workflow_job", "sender"]),
    (Shape::Webhook, &["action", "sender"]),
    (Shape::FeedEvent, &["type", "repo", "payload"]),
    (Shape::MigratedPull, &["type", "url", "repository", "base"]),
    (Shape::OtherMigrated, &["type", "url", "pull_request", "event"]),
    (Shape::Event, &["event", "created_at"]),
    (Shape::Event, &["event", "submitted_at"]),
    (Shape::Event, &["event", "sha"]),
    (Shape::Event, &["event", "id"]),
    (Shape::Event, &["event", "comments"]),
    (Shape::Backup, &["pull", "type"]),
    (Shape::Backup, &["pull", "events"]),
    (Shape::Backup, &["issue", "type"]),
    (Shape::Backup, &["issue", "events"]),
    (Shape::Backup, &["team", "generated"]),
    (Shape::Backup, &["code_owners", "generated"]),
    (Shape::Checks, &["check_runs"]),
    (Shape::Checks, &["check_suites"]),
    (Shape::Checks, &["total_count", "jobs"]),
    (Shape::Checks, &["statuses", "sha"]),
    (Shape::Checks, &["head_sha", "status"]),
    (Shape::Checks, &["context", "state"]),
    (Shape::ChangedFile, &["filename", "additions"]),
    (Shape::BackupState, &["last_backup"]),
    (Shape::ErrorReply, &["message", "documentation_url"]),
    (Shape::GraphqlReply, &["data"]),
    (Shape::GraphqlReply, &["errors"]),
    (Shape::PullWithLists, &["number", "base", "comment_data"]),
    (Shape::PullWithLists, &["number", "base", "commit_data"]),
    (Shape::PullWithLists, &["number", "base", "review_data"]),
    (Shape::IssueWithLists, &["number", "created_at", "comment_data"]),
    (Shape::IssueWithLists, &["number", "created_at", "event_data"]),
    (Shape::Pull, &["number", "base"]),
    (Shape::Pull, &["number", "merged_at"]),
    (Shape::Milestone, &["number", "closed_issues"]),
    (Shape::Issue, &["number", "created_at"]),
    (Shape::Review, &["id", "state", "submitted_at"]),
    (Shape::Review, &["id", "state", "pull_request_url"]),
    (Shape::LineComment, &["id", "pull_request_url"]),
    (Shape::LineComment, &["id", "diff_hunk"]),
    (Shape::Comment, &["id", "issue_url"]),
    (Shape::SearchResults, &["total_count", "items"]),
    (Shape::Repository, &["full_name", "html_url"]),
    (Shape::Unused, &["name", "color", "url"]),
    (Shape::Unused, &["tag_name", "assets"]),
    (Shape::Unused, &["config", "ping_url"]),
    (Shape::Unused, &["login", "followers_url"]),
    (Shape::CliPull, &["number"]),
    (Shape::CliPull, &["createdAt", "title"]),
    (Shape::GraphqlEdge, &["node"]),
    (Shape::OtherMigrated, &["type", "url", "created_at"]),
    (Shape::GraphqlReply, &["message"]),
];

impl<'de> Deserialize<'de> for Shape {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct KeyVisitor;
        impl<'de> Visitor<'de> for KeyVisitor {
            type Value = Shape;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("an object")
            }

            fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Shape, A::Error> {
                let mut found: Vec<&str> = Vec::new();
                while let Some((key, IgnoredAny)) = map.next_entry::<Text<'_>, _>()? {
                    let mut signs = SIGNS.iter().flat_map(|(_, keys)| keys.iter().copied());
                    let sign = signs.find(|sign| **sign == *key);
                    found.extend(sign.filter(|sign| !found.contains(sign)));
                }
                let fits = |keys: &[&str]| keys.iter().all(|key| found.contains(key));
                Ok(SIGNS.iter().find(|(_, keys)| fits(keys)).map_or(Shape::Foreign, |row| row.0))
            }
        }
        deserializer.deserialize_map(KeyVisitor)
    }
}
