//! Finds pull requests, people and milestones from what someone typed.

use super::sql::Binds;
use super::{Reader, Result};
use crate::model::{RepoId, Search};

/// Words are common if this many of so many of the newest titles have them.
const COMMON: (i64, i64) = (20, 2000);

/// A search among pull requests, in SQL.
pub(super) struct Found {
    pub condition: String,
    /// Reading pull requests from the newest might pass over all of them without filling a page.
    pub is_rare: bool,
}

impl Reader {
    pub(super) async fn found_by(&mut self, text: &str, binds: &mut Binds) -> Result<Found> {
        let (condition, is_rare) = match Search::parse(text) {
            Search::Number { repo, number } => {
                let repos = match repo {
                    Some(name) => Vec::from_iter(self.repo_named(&name).map(|repo| repo.id)),
                    None => self.repos.clone(),
                };
                (format!("repo_id = ANY({}) AND number = {number}", binds.add(repos)), true)
            }
            Search::Words(words) if words.is_empty() => ("false".to_owned(), true),
            Search::Words(words) => {
                let words = Vec::from_iter(words.iter().map(|it| format!("'{it}'"))).join(" & ");
                let is_rare = self.are_rare(&words).await?;
                let query = format!("{}::text::tsquery", binds.add(words));
                // Postgres takes two common words to be common together. A subquery hides them.
                let query = if is_rare { format!("(SELECT {query})") } else { query };
                (format!("words @@ {query}"), is_rare)
            }
        };
        Ok(Found { condition, is_rare })
    }

    async fn are_rare(&mut self, words: &str) -> Result<bool> {
        let (mut binds, (enough, newest)) = (Binds::default(), COMMON);
        let sql = format!(
            "SELECT count(*) < {enough} FROM (
                 SELECT FROM (
                     SELECT words FROM pull_facts WHERE {} ORDER BY opened_at DESC LIMIT {newest}
                 ) newest WHERE words @@ {}::text::tsquery LIMIT {enough}
             ) found",
            self.in_repos(&mut binds),
            binds.add(words),
        );
        Ok(self.one::<(bool,)>(sql, binds).await?.0)
    }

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
