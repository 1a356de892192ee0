//! The rows of a queue, with people's names and suggested reviewers.

use std::collections::HashMap;

use super::open::{Listed, Listing};
use super::{NamedHold, Waiting};
use crate::model::{ActorId, Asked, Hold, Turn};
use crate::reports::View;
use crate::reports::pulls::{self, Pull};
use crate::reports::suggestions::{Need, suggest};
use crate::store::read::Result;

/// People by login, and then teams by slug.
pub(in crate::reports) fn name_holders(
    holds: &[Hold],
    login: impl Fn(ActorId) -> String,
) -> Vec<NamedHold> {
    let name = |hold: &Hold| {
        let (login, team) = match &hold.who {
            Asked::Person(person) => (Some(login(*person)), None),
            Asked::Team(slug) => (None, Some(slug.clone())),
        };
        NamedHold { login, team, since: hold.since, reason: hold.reason }
    };
    let mut named = Vec::from_iter(holds.iter().map(name));
    named.sort_by(|a, b| (&a.team, &a.login).cmp(&(&b.team, &b.login)));
    named
}

fn people(holds: &[Hold]) -> impl Iterator<Item = ActorId> {
    holds.iter().filter_map(|hold| hold.who.person())
}

impl Listing {
    pub(super) async fn rows(&self, view: &mut View, page: &[&Listed]) -> Result<Vec<Waiting>> {
        let keys =
            Vec::from_iter(page.iter().map(|listed| (listed.pull.repo_id, listed.pull.number)));
        let pulls = pulls::by_keys(view, &keys).await?;
        let needs = Vec::from_iter(
            page.iter().zip(&pulls).filter_map(|(listed, pull)| self.need(listed, pull)),
        );
        let suggested = suggest(view, &needs, |person| self.pending_of(person)).await?;
        let mut suggested: HashMap<_, _> =
            needs.iter().map(|need| need.key).zip(suggested).collect();
        let named = page.iter().flat_map(|it| people(&it.pull.holders).chain(people(&it.asked)));
        let actors = view.reader.actors(Vec::from_iter(named)).await?;
        let row = |(listed, pull): (&&Listed, Pull)| {
            let holders = name_holders(&listed.pull.holders, |id| actors.login(id));
            let until = view.judged_at(listed.pull.repo_id);
            Waiting {
                suggestions: suggested
                    .remove(&(listed.pull.repo_id, listed.pull.number))
                    .unwrap_or_default(),
                pull,
                section: listed.section,
                reason: listed.reason,
                since: listed.since,
                since_is_rough: listed.is_rough,
                waited: view
                    .reader
                    .rules
                    .calendar
                    .span(listed.since, until)
                    .on(view.filter().clock),
                overdue: listed.is_overdue(),
                stuck: listed.is_stuck(),
                past_target_since: listed.past_target_since,
                dormant: listed.is_dormant(),
                last_active_at: listed.pull.last_active_at,
                asked: name_holders(&listed.asked, |id| actors.login(id)),
                people: holders.iter().filter_map(|hold| hold.login.clone()).collect(),
                teams: holders.iter().filter_map(|hold| hold.team.clone()).collect(),
                holders,
            }
        };
        Ok(page.iter().zip(pulls).map(row).collect())
    }

    /// `None` unless it waits on reviewers, and on nobody or on someone overloaded.
    fn need<'p>(&self, listed: &Listed, pull: &'p Pull) -> Option<Need<'p>> {
        let open = &listed.pull;
        let is_stranded =
            open.holders.is_empty() || people(&open.holders).any(|id| self.is_overloaded(id));
        (open.waiting_on == Turn::Reviewers && is_stranded).then(|| Need {
            key: (open.repo_id, open.number),
            owner: open.owner_id.unwrap_or(open.author_id),
            labels: &pull.labels,
            taken: people(&open.holders)
                .chain(open.reviewers.clone())
                .chain(self.overloaded())
                .collect(),
        })
    }
}
