//! What `hide_individuals` hides. A value is hidden for what it is, whichever report has it: it
//! names a person other than the viewer, or a team of fewer than three.

use std::collections::{BTreeMap, BTreeSet};

use super::View;
use super::pulls::Pull;
use super::queue::{NamedHold, Waiting};
use crate::dimensions::{self, AUTHOR, Dimension, TEAM, UNKNOWN, Values};
use crate::store::read::{Groups, ReadError, Result, Window};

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

    fn logins(&self) -> &[&'a str] {
        match self {
            Self::Account(login) => std::slice::from_ref(login),
            Self::Words(words) => words,
            Self::Nobody | Self::Team(_) => &[],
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
        let line_ups = self.reader.line_ups(&slug.to_lowercase(), window);
        let is_shown = |members: &Vec<&str>| {
            members.len() >= SMALLEST_TEAM || members.iter().all(|login| self.shows(login))
        };
        !line_ups.is_empty() && line_ups.iter().all(is_shown)
    }

    /// Those of these values whose figures the viewer may not see.
    pub(super) async fn hidden_among(
        &mut self,
        dimension: &Dimension,
        values: impl IntoIterator<Item = &str>,
    ) -> Result<BTreeSet<String>> {
        let window = self.window().with(self.window_before());
        self.hidden_during(window, dimension, values.into_iter().collect()).await
    }

    pub(crate) async fn hidden_during(
        &mut self,
        window: Window,
        dimension: &Dimension,
        values: BTreeSet<&str>,
    ) -> Result<BTreeSet<String>> {
        if !self.context.data.individuals_hidden {
            return Ok(BTreeSet::new());
        }
        let named =
            Vec::from_iter(values.into_iter().map(|value| (value, Names::of(dimension, value))));
        let logins =
            named.iter().flat_map(|(_, names)| names.logins()).map(|login| login.to_lowercase());
        let logins = Vec::from_iter(logins.flat_map(|login| [format!("{login}[bot]"), login]));
        let accounts = self.reader.accounts_by_login(&logins).await?;
        let actors = self.reader.actors(accounts.values().copied()).await?;
        // By account, because someone else may have had the viewer's login before.
        let shows_account = |login: &str| {
            let login = login.to_lowercase();
            let account = accounts.get(&login).or_else(|| accounts.get(&format!("{login}[bot]")));
            actors.get(*account?).map(|actor| actor.role.is_some() || self.shows(&actor.login))
        };
        let is_shown = |names: &Names<'_>| match names {
            Names::Nobody => true,
            Names::Account(login) => shows_account(login).unwrap_or_else(|| self.shows(login)),
            Names::Team(slug) => self.shows_team(slug, window),
            Names::Words(words) => words.iter().all(|word| shows_account(word) != Some(false)),
        };
        let hidden = named.iter().filter(|(_, names)| !is_shown(names));
        Ok(hidden.map(|(value, _)| (*value).to_owned()).collect())
    }

    pub(super) async fn hidden_groups(
        &mut self,
        dimension: &Dimension,
        groups: &Groups,
    ) -> Result<BTreeSet<String>> {
        let names = Vec::from_iter(groups.keys.iter().map(|key| key.name.as_str()));
        self.hidden_among(dimension, names).await
    }

    /// Refuses a parameter that names someone whose figures the viewer may not see. That holds for
    /// leaving them out too, which would give their figures by subtraction.
    pub(super) async fn refuse_hidden(
        &mut self,
        parameter: &str,
        dimension: &Dimension,
        values: &[String],
    ) -> Result<()> {
        let values = Vec::from_iter(values.iter().map(String::as_str));
        match self.hidden_among(dimension, values).await?.is_empty() {
            true => Ok(()),
            false => Err(ReadError::Personal(parameter.to_owned())),
        }
    }

    /// Puts `None` in the place of each hidden name.
    pub(super) async fn hide_in(
        &mut self,
        dimension: &Dimension,
        places: Vec<&mut Option<String>>,
    ) -> Result<()> {
        let names = Vec::from_iter(places.iter().filter_map(|place| place.as_deref()));
        let hidden = self.hidden_among(dimension, names).await?;
        places.into_iter().for_each(|place| drop(place.take_if(|name| hidden.contains(name))));
        Ok(())
    }

    pub(super) async fn hide_in_pulls(&mut self, pulls: Vec<&mut Pull>) -> Result<()> {
        if !self.context.data.individuals_hidden {
            return Ok(());
        }
        let mut places = BTreeMap::<&str, Vec<_>>::new();
        for Pull { author, owner, team, base, dimensions, .. } in pulls {
            places.entry(AUTHOR.name).or_default().extend([author, owner]);
            places.entry(TEAM.name).or_default().extend(team);
            places.entry(dimensions::BASE.name).or_default().push(base);
            for (name, values) in dimensions {
                places.entry(name).or_default().extend(values);
            }
        }
        for dimension in dimensions::ALL {
            self.hide_in(dimension, places.remove(dimension.name).unwrap_or_default()).await?;
        }
        Ok(())
    }

    pub(super) async fn hide_in_holds(&mut self, holds: Vec<&mut NamedHold>) -> Result<()> {
        let (mut logins, mut teams) = (Vec::new(), Vec::new());
        for NamedHold { login, team, .. } in holds {
            logins.extend(login);
            teams.extend(team);
        }
        self.hide_in(&AUTHOR, logins).await?;
        self.hide_in(&TEAM, teams).await
    }

    /// For rows of the queue that another report shows. Only the queue itself names everyone.
    pub(crate) async fn hide_in_waiting(&mut self, rows: &mut [Waiting]) -> Result<()> {
        if !self.context.data.individuals_hidden {
            return Ok(());
        }
        let (mut pulls, mut holds, mut logins, mut slugs) = (vec![], vec![], vec![], vec![]);
        for Waiting { pull, holders, asked, people, teams, suggestions, .. } in rows {
            suggestions.clear();
            pulls.push(pull);
            holds.extend(holders.iter_mut().chain(asked));
            logins.extend(people);
            slugs.extend(teams);
        }
        self.hide_in_pulls(pulls).await?;
        self.hide_in_holds(holds).await?;
        self.hide_in(&AUTHOR, logins).await?;
        self.hide_in(&TEAM, slugs).await
    }
}
