//! Reverts and backports with their originals, and AI reviewers' threads.

use std::collections::BTreeMap;

use sqlx::Row;
use sqlx::types::Json;

use super::sql::Binds;
use super::{Focus, Reader, Result, Window};
use crate::model::{RepoId, Threads};

/// A revert or a backport, and one pull request that it names.
#[derive(Debug, sqlx::FromRow)]
pub(crate) struct Link {
    pub number: i32,
    pub is_revert: bool,
    pub is_open: bool,
    pub original: i32,
}

impl Reader {
    /// Those in which one of these pull requests is on either side. A title or a commit means the
    /// latest earlier pull request that has it, and a merged one before any other.
    pub(crate) async fn links(&mut self, repo: RepoId, numbers: &[i32]) -> Result<Vec<Link>> {
        let mut binds = Binds::default();
        let until = binds.add(self.filter.as_of.unwrap_or(self.now + chrono::TimeDelta::days(1)));
        let (in_repos, repo, numbers) =
            (self.in_repos(&mut binds), binds.add(repo), binds.add(numbers));
        let sql = format!(
            "WITH own AS (
                 SELECT array_agg(mark) AS marks FROM pull_facts, unnest(marks || -number::bigint) AS mark
                 WHERE repo_id = {repo} AND number = ANY({numbers})),
             named AS (
                 SELECT f.number, dimensions->'kind' ? 'revert' AS is_revert,
                     coalesce(ended_at > {until}, true) AS is_open, coalesce(
                     (SELECT number FROM pull_facts WHERE repo_id = {repo} AND target < 0 AND number = -target),
                     (SELECT number FROM (
                          SELECT repo_id, number, state FROM pull_facts WHERE marks @> ARRAY[target] OFFSET 0) o
                      WHERE o.repo_id = {repo} AND o.number < f.number
                      ORDER BY state = 'merged' DESC, number DESC LIMIT 1)) AS original
                 FROM pull_facts f, unnest(targets) AS target
                 WHERE {in_repos} AND repo_id = {repo} AND targets IS NOT NULL AND opened_at <= {until}
                     AND (number = ANY({numbers}) OR targets && (SELECT marks FROM own)))
             SELECT DISTINCT * FROM named
             WHERE original <> number AND (number = ANY({numbers}) OR original = ANY({numbers}))
             ORDER BY number, original"
        );
        self.all(sql, binds).await
    }

    /// For each AI reviewer, the pull requests opened in the window on which it began threads, and
    /// what became of those.
    pub(crate) async fn ai_threads(
        &mut self,
        window: Window,
    ) -> Result<BTreeMap<String, (i64, Threads)>> {
        let mut binds = Binds::default();
        let sql = format!(
            "SELECT ai_threads FROM {} p WHERE ai_threads IS NOT NULL AND {}",
            self.pulls(Focus::Authors, self.merge_bots(), &mut binds),
            window.holds("opened_at", &mut binds),
        );
        let mut all = BTreeMap::<_, (i64, Threads)>::new();
        self.each(sql, binds, |row| {
            for (reviewer, threads) in row.try_get::<Json<BTreeMap<String, Threads>>, _>(0)?.0 {
                let sum = all.entry(reviewer).or_default();
                sum.0 += 1;
                sum.1 += threads;
            }
            Ok(())
        })
        .await?;
        Ok(all)
    }
}
