//! Who was in the settings' teams, and when.

use std::collections::BTreeSet;

use chrono::TimeDelta;
use serde::{Deserialize, Serialize};

use super::Revision;
use crate::model::{Time, start_of_day};
use crate::settings::{Membership, Settings, likely_renames};

/// A stretch of one person's membership, with both names in lower case.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Stint {
    pub team: String,
    pub login: String,
    pub since: Option<Time>,
    /// The first moment outside the team.
    pub until: Option<Time>,
}

/// A dated membership that takes its person out of other teams for its days. Those teams are noted
/// when the row is entered, so that it takes nobody out of a team that they join later.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Move {
    pub row: Membership,
    pub left: BTreeSet<String>,
}

impl Stint {
    fn is_of(&self, team: &str, login: &str) -> bool {
        self.team == team && self.login == login
    }

    fn is_empty(&self) -> bool {
        self.since.zip(self.until).is_some_and(|(since, until)| since >= until)
    }

    /// The parts of this stint that lie before and after the other.
    fn without(&self, other: &Self) -> Vec<Self> {
        let earlier = other.since.map(|end| Self {
            until: Some(self.until.map_or(end, |until| until.min(end))),
            ..self.clone()
        });
        let later =
            other.until.map(|end| Self { since: self.since.max(Some(end)), ..self.clone() });
        earlier.into_iter().chain(later).filter(|part| !part.is_empty()).collect()
    }
}

/// Gives `before` and its past the names that the teams have in `after`.
pub(super) fn follow_renames(before: &mut Settings, after: &Settings, revision: &Revision) {
    let lower = |(old, new): (&String, &String)| (old.to_lowercase(), new.to_lowercase());
    let (earlier, present) = (before.listed_members(), after.listed_members());
    let is_new = |(old, new): &(&String, &String)| before.renamed_teams.get(*old) != Some(new);
    let is_done =
        |(old, new): &(String, String)| present.contains_key(new) || !present.contains_key(old);
    let declared = Vec::from_iter(after.renamed_teams.iter().filter(is_new).map(lower));
    let mut undeclared =
        Vec::from_iter(revision.renames.iter().map(|(old, new)| lower((old, new))));
    undeclared.extend(likely_renames(&earlier, &present));
    let mut renamed = BTreeSet::new();
    for (old, new) in declared.into_iter().filter(is_done) {
        before.rename_team(&old, &after.present_team(&new));
        renamed.insert(old);
    }
    for (old, new) in undeclared.into_iter().filter(|(old, new)| old != new) {
        if renamed.insert(old.clone()) {
            before.rename_team(&old, &new);
            before.past.renamed_teams.insert(old, new);
        }
    }
    before.past.renamed_teams.retain(|old, _| !present.contains_key(old));
}

/// Dates the people who were put on a list or taken off one.
pub(super) fn follow_lists(
    before: &Settings,
    after: &mut Settings,
    revision: &Revision,
    today: Time,
) {
    let (earlier, present) = (before.listed_pairs(), after.listed_pairs());
    let known = before.stints();
    let known = known.iter().map(|stint| (&stint.team, &stint.login));
    let (teams, people): (BTreeSet<_>, BTreeSet<_>) =
        known.chain(revision.synced_members.iter().map(|(team, login)| (team, login))).unzip();
    let stints = &mut after.past.teams;
    for pair @ (team, login) in earlier.symmetric_difference(&present) {
        let stint = |since, until| Stint { team: team.clone(), login: login.clone(), since, until };
        let last = stints.iter_mut().rfind(|stint| stint.is_of(team, login));
        match (present.contains(pair), last) {
            _ if revision.corrects_past => stints.retain(|stint| !stint.is_of(team, login)),
            (false, Some(last)) if last.until.is_none() => last.until = Some(today),
            (false, _) => stints.push(stint(None, Some(today))),
            (true, Some(last)) if last.until >= Some(today) => last.until = None,
            (true, _) if teams.contains(team) && people.contains(login) => {
                stints.push(stint(Some(today), None));
            }
            (true, _) => {}
        }
    }
    stints.retain(|stint| !stint.is_empty() && stint.since.or(stint.until).is_some());
}

/// Notes which teams each new dated membership takes its person out of.
pub(super) fn follow_moves(before: &Settings, after: &mut Settings) {
    let is_in = |rows: &[Membership], row: &Membership| rows.iter().any(|other| other.is_like(row));
    after.past.memberships.retain(|known| is_in(&after.memberships, &known.row));
    let (pairs, listed) = (after.listed_pairs(), after.listed_stints());
    let rows = Vec::from_iter(after.memberships.iter().map(|row| after.stint_of(row)));
    for (row, own) in after.memberships.iter().zip(&rows) {
        if row.keeps_other_teams || row.from.or(row.to).is_none() || is_in(&before.memberships, row)
        {
            continue;
        }
        let is_listed = |team: &String| pairs.contains(&(team.clone(), own.login.clone()));
        let is_replaced = |stint: &&Stint| {
            let is_later = |row: &Stint| row.since > own.since && own.since.is_some();
            rows.iter().any(|row| row.is_of(&stint.team, &stint.login) && !is_later(row))
        };
        let open_rows = rows.iter().filter(|row| row.until.is_none() && row.since < own.since);
        let others = listed.iter().filter(|stint| !is_replaced(stint)).chain(open_rows);
        let left = others.filter(|other| {
            other.login == own.login
                && other.team != own.team
                && !(is_listed(&other.team) && is_listed(&own.team))
                && other.without(own) != [(*other).clone()]
        });
        let left = BTreeSet::from_iter(left.map(|other| other.team.clone()));
        after.past.memberships.extend((!left.is_empty()).then(|| Move { row: row.clone(), left }));
    }
}

impl Settings {
    /// Everyone's time in the teams of the settings.
    pub(crate) fn stints(&self) -> Vec<Stint> {
        let rows = Vec::from_iter(self.memberships.iter().map(|row| self.stint_of(row)));
        let moves =
            self.past.memberships.iter().map(|known| (self.stint_of(&known.row), &known.left));
        let moves = Vec::from_iter(moves);
        let moves_out = |stint: &Stint| {
            let theirs = moves.iter().filter(|(away, _)| away.login == stint.login);
            let out = theirs.filter(|(_, left)| left.contains(&stint.team));
            Vec::from_iter(out.map(|(away, _)| away))
        };
        let remainder = |stint: Stint, moves: Vec<&Stint>| {
            let cut = |parts: Vec<Stint>, away| {
                parts.iter().flat_map(|part| part.without(away)).collect()
            };
            moves.into_iter().fold(vec![stint], cut)
        };
        let mut stints = Vec::new();
        for stint in self.listed_stints() {
            // A row replaces the list, unless it is a return to a team that a move had ended.
            let away = moves_out(&stint);
            let mut own_rows = rows.iter().filter(|row| row.is_of(&stint.team, &stint.login));
            if own_rows.all(|row| away.iter().any(|away| away.since < row.since)) {
                stints.extend(remainder(stint, away));
            }
        }
        for row in &rows {
            let mut away = moves_out(row);
            away.retain(|away| row.until.is_none() && row.since < away.since);
            stints.extend(remainder(row.clone(), away));
        }
        stints
    }

    /// The teams that this row takes its person out of.
    pub(crate) fn teams_left_by(&self, row: &Membership) -> Option<&BTreeSet<String>> {
        let known = self.past.memberships.iter().find(|known| known.row.is_like(row));
        known.map(|known| &known.left)
    }

    /// The time in the teams that the lists give, and gave.
    fn listed_stints(&self) -> Vec<Stint> {
        let ended = self.past.teams.iter().filter(|stint| stint.until.is_some());
        let present = self.listed_pairs().into_iter().map(|(team, login)| {
            let mut dated = self.past.teams.iter().filter(|stint| stint.until.is_none());
            let since =
                dated.find(|stint| stint.is_of(&team, &login)).and_then(|stint| stint.since);
            Stint { team, login, since, until: None }
        });
        ended.cloned().chain(present).collect()
    }

    fn listed_pairs(&self) -> BTreeSet<(String, String)> {
        let pairs = |(team, logins): (String, BTreeSet<String>)| {
            logins.into_iter().map(move |login| (team.clone(), login))
        };
        self.listed_members().into_iter().flat_map(pairs).collect()
    }

    fn stint_of(&self, row: &Membership) -> Stint {
        let start = |day| start_of_day(day, self.working_hours.timezone);
        Stint {
            team: row.team.to_lowercase(),
            login: row.login(),
            since: row.from.map(|day| start(day.0)),
            until: row.to.map(|day| start(day.0 + TimeDelta::days(1))),
        }
    }
}
