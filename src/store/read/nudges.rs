//! Who is away, who was asked, and what came of nudges.

use std::collections::HashSet;

use super::sql::Binds;
use super::{Reader, Result};
use crate::model::{ActorId, ItemKey, RepoId};

impl Reader {
    pub(crate) fn is_away(&self, person: ActorId) -> bool {
        let mut absences = self.directory.absences.iter();
        absences.any(|&(id, from, until)| id == person && (from..until).contains(&self.now))
    }

    /// Everyone who was ever asked by name to review one of these.
    pub(crate) async fn ever_asked(
        &mut self,
        pulls: &[ItemKey],
    ) -> Result<HashSet<(ItemKey, ActorId)>> {
        let mut binds = Binds::default();
        let (repos, numbers): (Vec<_>, Vec<_>) = pulls.iter().copied().unzip();
        let keys = format!(
            "SELECT * FROM unnest({}, {}) AS key (repo_id, number)",
            binds.add(repos),
            binds.add(numbers)
        );
        let sql = format!(
            "SELECT repo_id, number, actor_id FROM ({keys}) wanted JOIN {} r USING (repo_id, number)
             WHERE actor_id IS NOT NULL",
            self.facts_for("request_facts", &keys, &mut binds)
        );
        let rows: Vec<(RepoId, i32, ActorId)> = self.all(sql, binds).await?;
        Ok(rows.into_iter().map(|(repo, number, person)| ((repo, number), person)).collect())
    }

    /// How many nudges about a pull request are a working day old, and how many of those were
    /// followed within that day by a person's action on it or by its end.
    pub(crate) async fn nudges_that_moved(&mut self) -> Result<(i64, i64)> {
        let mut binds = Binds::default();
        let sql = format!(
            "SELECT count(*), count(*) FILTER (WHERE EXISTS (
                 SELECT FROM events e LEFT JOIN actors ON actors.id = actor_id
                 WHERE (e.repo_id, e.number) = (n.repo_id, n.number) AND at > sent_at AND at <= judged_at
                   AND (kind IN ('merged', 'closed') OR role IS NULL AND kind IN ('committed', 'pushed',
                       'force_pushed', 'commented', 'line_commented', 'reviewed', 'review_requested'))))
             FROM nudges n WHERE judged_at <= {} AND repo_id = ANY({})",
            binds.add(self.now),
            binds.add(self.repos.clone()),
        );
        self.one(sql, binds).await
    }
}
