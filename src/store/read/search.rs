//! People and milestones whose names hold some text.

use super::sql::Binds;
use super::{Reader, Result};
use crate::model::RepoId;

impl Reader {
    /// Their present logins; those that start with the text come first.
    pub(crate) async fn people_called(&mut self, text: &str, limit: usize) -> Result<Vec<String>> {
        let mut binds = Binds::default();
        let text = binds.add(text.trim_start_matches('@').to_lowercase());
        let sql = format!(
            "SELECT login FROM actors WHERE id <> 0 AND strpos(lower(login), {text}) > 0
                 AND EXISTS (SELECT FROM ({}) known WHERE name = lower(login))
             GROUP BY login ORDER BY strpos(lower(login), {text}) > 1, length(login), login LIMIT {limit}",
            self.known_names("person", &mut binds),
        );
        Ok(self.all::<(String,)>(sql, binds).await?.into_iter().map(|row| row.0).collect())
    }

    /// The repository, number and title of each; an exact title first, then the newest.
    pub(crate) async fn milestones_called(
        &mut self,
        text: &str,
        limit: usize,
    ) -> Result<Vec<(RepoId, i32, String)>> {
        let mut binds = Binds::default();
        let text = binds.add(text.to_lowercase());
        let sql = format!(
            "SELECT repo_id, number, newest->>'title' FROM {} m
             WHERE strpos(lower(newest->>'title'), {text}) > 0
             ORDER BY lower(newest->>'title') <> {text}, number DESC, repo_id LIMIT {limit}",
            self.picked_milestones(&mut binds),
        );
        self.all(sql, binds).await
    }
}
