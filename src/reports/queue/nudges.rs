//! Who should be reminded of which pull requests.

use std::collections::{BTreeMap, HashSet};

use serde::Serialize;

use super::open::{Listed, Listing, past_target_since, waited};
use super::{Picks, QueueSection, Waiting};
use crate::model::{ActorId, Hold, HoldReason, ItemKey, Time};
use crate::reports::View;
use crate::reports::pulls::Few;
use crate::store::read::Result;

/// What waits on one person past its target, the longest wait first.
#[derive(Debug, Clone, Serialize)]
pub(crate) struct Nudge {
    pub person: String,
    pub pulls: Vec<Late>,
    #[serde(skip)]
    pub github_id: Option<i64>,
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

impl Listed {
    fn key(&self) -> ItemKey {
        (self.pull.repo_id, self.pull.number)
    }

    /// Neither a draft nor dormant.
    fn is_active(&self) -> bool {
        self.section < QueueSection::Draft
    }
}

/// Tells the holders who own a pull request, or were asked on it, from those who only joined in.
struct Involved(HashSet<(ItemKey, ActorId)>);

impl Involved {
    async fn read(view: &mut View, listing: &Listing) -> Result<Self> {
        let is_in_doubt = |listed: &&Listed| {
            listed.is_active()
                && listed.pull.holders.iter().any(|it| it.reason == HoldReason::ReviewedBefore)
        };
        let keys = Vec::from_iter(listing.listed.iter().filter(is_in_doubt).map(Listed::key));
        view.reader.ever_asked(&keys).await.map(Self)
    }

    /// The person to remind of this hold, if there is one.
    fn person(&self, listed: &Listed, hold: &Hold) -> Option<ActorId> {
        hold.who.person().filter(|person| {
            hold.reason == HoldReason::Requested
                || listed.pull.owner_id == Some(*person)
                || self.0.contains(&(listed.key(), *person))
        })
    }
}

/// By login in lower case.
pub(crate) async fn for_people(view: &mut View) -> Result<BTreeMap<String, Nudge>> {
    let listing = Listing::read(view, &Picks::default()).await?;
    let involved = Involved::read(view, &listing).await?;
    let mut by_person = BTreeMap::<ActorId, Vec<Late>>::new();
    for listed in listing.listed.iter().filter(|listed| listed.is_active()) {
        let pull = &listed.pull;
        for hold in pull
            .holders
            .iter()
            .filter(|it| past_target_since(view, pull, Some(&it.who), it.since).is_some())
        {
            let Some(person) = involved.person(listed, hold) else { continue };

            by_person.entry(person).or_default().push(Late {
                repo: view.reader.repo_name(pull.repo_id).to_owned(),
                number: pull.number,
                reason: hold.reason,
                since: hold.since,
                waited: waited(view, pull, Some(&hold.who), hold.since),
                key: listed.key(),
            });
        }
    }
    by_person.remove(&ActorId::GHOST);
    let actors = view.reader.actors(by_person.keys().copied()).await?;
    let logins = Vec::from_iter(by_person.keys().map(|id| actors.login(*id).to_lowercase()));
    let holders = view.reader.accounts_by_login(&logins).await?;
    let nudge = |((id, mut pulls), login): ((ActorId, Vec<Late>), String)| {
        // An account that has lost its login must not get the message of whoever has it now.
        let actor =
            actors.get(id).filter(|it| it.role.is_none() && holders.get(&login) == Some(&id))?;
        pulls.sort_by(|a, b| (a.since, &a.repo, a.number).cmp(&(b.since, &b.repo, b.number)));
        Some((login, Nudge { person: actor.login.clone(), pulls, github_id: actor.github_id }))
    };
    Ok(by_person.into_iter().zip(logins).filter_map(nudge).collect())
}

/// What is late and that no personal message will move, with suggested reviewers.
pub(crate) async fn for_team(view: &mut View, most: usize) -> Result<Few<Waiting>> {
    let listing = Listing::read(view, &Picks::whole()).await?;
    let involved = Involved::read(view, &listing).await?;
    let is_unattended = |listed: &&Listed| {
        let holders = &listed.pull.holders;
        let is_unreachable =
            |hold: &Hold| involved.person(listed, hold).is_none_or(|it| view.reader.is_away(it));
        holders.is_empty() || holders.iter().any(is_unreachable)
    };
    let stuck = listing.in_order(view, &Picks::stuck()).into_iter().map(|(_, listed)| listed);
    let all = Vec::from_iter(stuck.filter(is_unattended));
    Ok(Few {
        total: all.len(),
        pulls: listing.rows(view, &all[..all.len().min(most)], true).await?,
    })
}
