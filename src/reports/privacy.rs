//! What `hide_individuals` hides. A value is hidden for what it is, whichever report has it: it
//! names a person other than the viewer, or a team of fewer than three.

use super::View;
use super::pulls::Pull;
use super::queue::{NamedHold, Waiting};
use crate::model::Window;
use crate::model::dimensions::{self, AUTHOR, BASE, Dimension, MERGER, TEAM, UNKNOWN, Values};
use crate::query::{ReadError, Result};

/// With two members, each could work out the other's figures.
const SMALLEST_TEAM: usize = 3;

/// Whom a value of a dimension stands for.
enum Names<'a> {
    Nobody,
    /// A login or an email address. It is a person's unless it is known to be a bot's.
    Account(&'a str),
    Team(&'a str),
    /// Words, any of which may happen to be a person's login.
    Words(Vec<&'a str>),
}

impl<'a> Names<'a> {
    fn of(dimension: &Dimension, value: &'a str) -> Self {
        let bare = value.trim_start_matches('@');
        match dimension.values {
            Values::People if value == UNKNOWN && *dimension == MERGER => Self::Nobody,
            Values::People => Self::Account(bare),
            Values::Teams => Self::Team(bare),
            Values::Owners if value == UNKNOWN => Self::Nobody,
            Values::Owners => {
                bare.split_once('/').map_or(Self::Account(bare), |(_, slug)| Self::Team(slug))
            }
            // People name branches `ana/fix-login`, and GitHub's editor names them `ana-patch-1`.
            Values::Branches => Self::Words(
                value.split('/').map(|part| part.split("-patch-").next().unwrap_or(part)).collect(),
            ),
            Values::Fixed(_)
            | Values::Text
            | Values::Paths
            | Values::Repositories
            | Values::Milestones => Self::Nobody,
        }
    }
}

impl View {
    /// Whether the viewer may see figures about this person.
    pub(crate) fn shows(&self, login: &str) -> bool {
        !self.context.data.individuals_hidden
            || self.viewer.as_ref().is_some_and(|viewer| viewer.eq_ignore_ascii_case(login))
    }

    /// Whether the team was large enough, or the viewer alone, whenever it had members in the window.
    fn shows_team(&self, slug: &str, window: Window) -> bool {
        let line_ups = self.reader.known_teams.line_ups(&slug.to_lowercase(), window);
        let is_shown = |members: &Vec<&str>| {
            members.len() >= SMALLEST_TEAM || members.iter().all(|login| self.shows(login))
        };
        !line_ups.is_empty() && line_ups.iter().all(is_shown)
    }

    /// Whether the viewer may not see figures for this value.
    pub(crate) fn hides(&self, dimension: &Dimension, value: &str) -> bool {
        self.context.data.individuals_hidden
            && self.hides_during(self.window().with(self.window_before()), dimension, value)
    }

    pub(crate) fn hides_during(&self, window: Window, dimension: &Dimension, value: &str) -> bool {
        // By account, because someone else may have had the viewer's login before.
        let shows_account = |login: &str| {
            let accounts = self.reader.accounts();
            let meant = accounts.meant_by(login).into_iter().filter_map(|id| accounts.get(id));
            meant.map(|account| account.role.is_some() || self.shows(&account.login)).min()
        };
        !match Names::of(dimension, value) {
            Names::Nobody => true,
            Names::Account(login) => shows_account(login).unwrap_or_else(|| self.shows(login)),
            Names::Team(slug) => self.shows_team(slug, window),
            Names::Words(words) => words.iter().all(|word| shows_account(word) != Some(false)),
        }
    }

    /// Refuses a parameter that names someone whose figures the viewer may not see. That holds for
    /// leaving them out too, which would give their figures by subtraction.
    pub(super) fn refuse_hidden(
        &self,
        parameter: &str,
        dimension: &Dimension,
        values: &[String],
    ) -> Result<()> {
        match values.iter().any(|value| self.hides(dimension, value)) {
            true => Err(ReadError::Personal(parameter.to_owned())),
            false => Ok(()),
        }
    }

    /// Puts `None` in the place of each hidden name.
    pub(super) fn hide_in<'a>(
        &self,
        dimension: &Dimension,
        places: impl IntoIterator<Item = &'a mut Option<String>>,
    ) {
        places
            .into_iter()
            .for_each(|place| drop(place.take_if(|name| self.hides(dimension, name))));
    }

    pub(super) fn hide_in_pull(
        &self,
        Pull { author, owner, team, base, dimensions: values, .. }: &mut Pull,
    ) {
        self.hide_in(&AUTHOR, [author, owner]);
        self.hide_in(&TEAM, team);
        self.hide_in(&BASE, [base]);
        for dimension in dimensions::ALL {
            self.hide_in(dimension, values.get_mut(dimension.name).into_iter().flatten());
        }
    }

    pub(super) fn hide_in_holds(&self, holds: &mut [NamedHold]) {
        for NamedHold { login, team, .. } in holds {
            self.hide_in(&AUTHOR, login);
            self.hide_in(&TEAM, team);
        }
    }

    /// For rows of the queue that another report shows. Only the queue itself names everyone.
    pub(crate) fn hide_in_waiting(&self, rows: &mut [Waiting]) {
        for Waiting { pull, holders, asked, people, teams, suggestions, .. } in rows {
            suggestions.retain(|suggestion| self.shows(&suggestion.login));
            self.hide_in_pull(pull);
            self.hide_in_holds(holders);
            self.hide_in_holds(asked);
            self.hide_in(&AUTHOR, people);
            self.hide_in(&TEAM, teams);
        }
    }
}
