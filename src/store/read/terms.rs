//! The hours and targets of each wait, for reports.

use std::sync::Arc;

use super::Reader;
use super::directory::Directory;
use crate::analysis::Terms;
use crate::model::{ActorId, Asked, Time};

/// It goes by all teams, whichever the viewer may know of, as the stored facts do.
#[derive(Clone)]
pub(crate) struct TermsFinder(Arc<Directory>);

impl TermsFinder {
    /// `opened_at` is in seconds since 1970.
    pub fn of_pull(&self, owner: ActorId, opened_at: i64) -> Terms<'_> {
        let Directory { rules, teams, .. } = &*self.0;
        match rules.terms_differ_by_team() {
            true => rules.pull_terms(teams.roster.teams_of(owner), opened_at),
            false => rules.company_terms(),
        }
    }

    pub fn of_wait(&self, on: &Asked, since: Time) -> Terms<'_> {
        let Directory { rules, teams, with_own_hours, .. } = &*self.0;
        match on {
            Asked::Team(slug) => rules.team_terms(slug),
            Asked::Person(id) => {
                let login = with_own_hours.get(id).map_or("", String::as_str);
                rules.personal_terms(login, teams.roster.teams_of(*id), since.timestamp())
            }
        }
    }
}

impl Reader {
    pub(crate) fn terms(&self) -> TermsFinder {
        TermsFinder(Arc::clone(&self.directory))
    }
}
