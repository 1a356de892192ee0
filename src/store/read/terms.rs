//! The hours and targets of each wait, for reports.

use std::sync::Arc;

use super::Reader;
use super::directory::Directory;
use crate::analysis::Terms;
use crate::model::{ActorId, Asked, Time};

/// It goes by all teams, whichever the viewer may know of, as the stored facts do.
#[derive(Clone)]
pub(crate) struct TermsFinder {
    directory: Arc<Directory>,
    /// A wait that is still going on is held to the targets of this moment.
    now: i64,
}

impl TermsFinder {
    /// `opened_at` is in seconds since 1970.
    pub fn of_pull(&self, owner: ActorId, opened_at: i64) -> Terms<'_> {
        let Directory { rules, teams, .. } = &*self.directory;
        match rules.terms_differ_by_team() {
            true => rules.pull_terms(teams.roster.teams_of(owner), opened_at),
            false => rules.company_terms(opened_at),
        }
    }

    /// For the present wait of a pull request.
    pub fn of_open_pull(&self, owner: ActorId, opened_at: Time) -> Terms<'_> {
        let Directory { rules, teams, .. } = &*self.directory;
        rules.member_terms(teams.roster.teams_of(owner), opened_at.timestamp(), self.now)
    }

    pub fn of_wait(&self, on: &Asked, since: Time) -> Terms<'_> {
        let Directory { rules, teams, with_own_hours, .. } = &*self.directory;
        match on {
            Asked::Team(slug) => rules.team_terms(slug, self.now),
            Asked::Person(id) => {
                let login = with_own_hours.get(id).map_or("", String::as_str);
                let theirs = teams.roster.teams_of(*id);
                rules.with_own_hours(login, rules.member_terms(theirs, since.timestamp(), self.now))
            }
        }
    }
}

impl Reader {
    pub(crate) fn terms(&self) -> TermsFinder {
        TermsFinder { directory: Arc::clone(&self.directory), now: self.now.timestamp() }
    }
}
