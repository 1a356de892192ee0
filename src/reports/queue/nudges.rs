//! Who should be reminded of which pull requests.

use std::collections::BTreeMap;

use serde::Serialize;

use super::open::{Listed, Listing};
use super::{Picks, QueueSection, Waiting};
use crate::model::{ActorId, Hold, HoldReason, ItemKey, Time};
use crate::query::Result;
use crate::reports::View;
use crate::reports::pulls::Few;

/// What waits on one person past its target, the longest wait first.
#[derive(Debug, Clone, Serialize)]
pub(crate) struct Nudge {
    pub person: String,
    pub pulls: Vec<Late>,
}

#[derive(Debug, Clone, Serialize)]
pub(crate) struct Late {
    pub repo: String,
    pub number: i32,
    pub reason: HoldReason,
    pub since: Time,
    /// In seconds, on the filter's clock.
    pub waited: i64,
    #[serde(skip)]
    pub key: ItemKey,
}

impl Listed<'_> {
    /// Neither a draft nor dormant.
    fn is_active(&self) -> bool {
        self.section < QueueSection::Draft
    }

    /// The person to remind of this hold. It is one who owns the pull request or was asked on it,
    /// and not one who only joined in.
    fn person_for(&self, hold: &Hold) -> Option<ActorId> {
        let pull = self.pull.pull;
        let was_asked = || pull.requests().iter().any(|request| request.asked == hold.who);
        hold.who.person().filter(|person| {
            matches!(hold.reason, HoldReason::Requested | HoldReason::Assigned)
                || pull.owner() == Some(*person)
                || (self
                    .pull
                    .holders
                    .iter()
                    .any(|other| other.reason == HoldReason::ReviewedBefore)
                    && was_asked())
        })
    }
}

/// By login in lower case.
pub(crate) fn for_people(view: &View) -> Result<BTreeMap<String, Nudge>> {
    let listing = Listing::read(view, &Picks::default())?;
    let mut by_person = BTreeMap::<ActorId, Vec<Late>>::new();
    for listed in listing.listed.iter().filter(|listed| listed.is_active()) {
        let pull = &listed.pull;
        for hold in pull.holders.iter().filter(|hold| {
            view.reader.past_target_since(pull, Some(&hold.who), hold.since).is_some()
        }) {
            let Some(person) = listed.person_for(hold) else { continue };

            by_person.entry(person).or_default().push(Late {
                repo: view.reader.repo_name(pull.pull.repo.id).to_owned(),
                number: pull.pull.number,
                reason: hold.reason,
                since: hold.since,
                waited: view.reader.waited(pull, Some(&hold.who), hold.since),
                key: pull.pull.key(),
            });
        }
    }
    by_person.remove(&ActorId::GHOST);
    let actors = view.reader.accounts();
    let logins = Vec::from_iter(by_person.keys().map(|id| actors.login(*id).to_lowercase()));
    let nudge = |((id, mut pulls), login): ((ActorId, Vec<Late>), String)| {
        // An account that has lost its login must not get the message of whoever has it now.
        let actor = actors
            .get(id)
            .filter(|actor| actor.role.is_none() && actors.holder(&login) == Some(id))?;
        pulls.sort_by(|a, b| (a.since, &a.repo, a.number).cmp(&(b.since, &b.repo, b.number)));
        Some((login, Nudge { person: actor.login.clone(), pulls }))
    };
    Ok(by_person.into_iter().zip(logins).filter_map(nudge).collect())
}

/// What is late and that no personal message will move, with suggested reviewers.
pub(crate) fn for_team(view: &View, most: usize) -> Result<Few<Waiting>> {
    let listing = Listing::read(view, &Picks::whole())?;
    let is_unattended = |listed: &&Listed| {
        let holders = &listed.pull.holders;
        let is_unreachable =
            |hold: &Hold| listed.person_for(hold).is_none_or(|person| view.reader.is_away(person));
        listed.pull.blocked_by.is_none()
            && (holders.is_empty() || holders.iter().any(is_unreachable))
    };
    let stuck = listing.in_order(view, &Picks::stuck()).into_iter().map(|(_, listed)| listed);
    let all = Vec::from_iter(stuck.filter(is_unattended));
    Ok(Few { total: all.len(), pulls: listing.rows(view, &all[..all.len().min(most)], true) })
}
