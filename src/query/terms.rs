//! The hours and targets of each wait. They go by all teams, whichever the viewer may know of, as
//! the stored facts do.

use super::Scope;
use crate::analysis::Terms;
use crate::model::{Asked, Row, Time};

impl Scope {
    /// Those that held when it was opened.
    pub(crate) fn terms_of_pull(&self, pull: &Row) -> Terms<'_> {
        let opened_at = pull.opened_at.get();
        match self.rules.terms_differ_by_team() {
            true => self
                .rules
                .pull_terms(self.catalog.teams.roster.teams_of(pull.owner_or_author), opened_at),
            false => self.rules.company_terms(opened_at),
        }
    }

    /// For the present wait of a pull request, which is held to the targets of the present.
    pub(crate) fn terms_of_open_pull(&self, pull: &Row) -> Terms<'_> {
        let teams = self.catalog.teams.roster.teams_of(pull.owner_or_author);
        self.rules.member_terms(teams, pull.opened_at.get(), self.now.timestamp())
    }

    pub(crate) fn terms_of_wait(&self, on: &Asked, since: Time) -> Terms<'_> {
        let (catalog, now) = (&self.catalog, self.now.timestamp());
        match on {
            Asked::Team(slug) => self.rules.team_terms(slug, now),
            Asked::Person(id) => {
                let login = catalog.with_own_hours.get(id).map_or("", String::as_str);
                let theirs = catalog.teams.roster.teams_of(*id);
                self.rules
                    .with_own_hours(login, self.rules.member_terms(theirs, since.timestamp(), now))
            }
        }
    }
}
