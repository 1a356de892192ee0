//! Repositories whose reviewers approve in comments that no pattern counts.

use std::sync::Arc;

use super::sql::Binds;
use super::{Reader, Result};
use crate::model::{ApprovalWord, RepoId};

/// A habit shows in at least this many merges, and in at least a tenth of a repository's.
const FEWEST: i64 = 5;

#[derive(Debug, Clone, Copy, sqlx::FromRow)]
pub(crate) struct UncountedApprovals {
    pub repo_id: RepoId,
    pub word: ApprovalWord,
    /// Merges in which a reviewer wrote the word, and no approval counted.
    pub pulls: i64,
    pub merged: i64,
}

impl Reader {
    /// The strongest such habit in the picked repositories, over all time.
    pub(crate) async fn uncounted_approvals(&mut self) -> Result<Option<UncountedApprovals>> {
        let sql = format!(
            "SELECT * FROM (
                 SELECT repo_id, uncounted_approval AS word, count(*) AS pulls FROM pull_facts
                 WHERE uncounted_approval IS NOT NULL AND state = 'merged'
                 GROUP BY 1, 2 HAVING count(*) >= {FEWEST}) found, LATERAL (
                 SELECT count(*) AS merged FROM (
                     SELECT FROM pull_facts WHERE repo_id = found.repo_id AND state = 'merged'
                     LIMIT found.pulls * 10 + 1) enough) total
             WHERE merged <= pulls * 10 ORDER BY pulls DESC, repo_id, word"
        );
        let directory = Arc::clone(&self.directory);
        let all = directory.uncounted_approvals.get_or_try_init(|| self.all(sql, Binds::default()));
        let all = all.await?;
        Ok(all.iter().find(|habit| self.repos.binary_search(&habit.repo_id).is_ok()).copied())
    }
}
