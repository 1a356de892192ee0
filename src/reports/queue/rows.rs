//! The rows of a queue, with people's names and suggested reviewers.

use std::collections::HashMap;

use super::open::{Listed, Listing};
use super::{NamedHold, Waiting};
use crate::model::{ActorId, Asked, Hold, Turn};
use crate::query::{OpenPull, Reader};
use crate::reports::View;
use crate::reports::pulls::Pull;
use crate::reports::suggestions::{Need, suggest};

/// People by login, and then teams by slug.
pub(in crate::reports) fn name_holders(
    reader: &Reader,
    pull: &OpenPull<'_>,
    holds: &[Hold],
) -> Vec<NamedHold> {
    let name = |hold: &Hold| {
        let (login, team) = match &hold.who {
            Asked::Person(person) => (Some(Some(reader.accounts().login(*person))), None),
            Asked::Team(slug) => (None, Some(Some(slug.clone()))),
        };
        let away = hold.who.person().is_some_and(|person| reader.is_away(person));
        NamedHold {
            login,
            team,
            since: hold.since,
            waited: reader.waited(pull, Some(&hold.who), hold.since),
            reason: hold.reason,
            away,
        }
    };
    let mut named = Vec::from_iter(holds.iter().map(name));
    named.sort_by(|a, b| (&a.team, &a.login).cmp(&(&b.team, &b.login)));
    named
}

fn people(holds: &[Hold]) -> impl Iterator<Item = ActorId> {
    holds.iter().filter_map(|hold| hold.who.person())
}

impl Listing<'_> {
    /// With `suggest_for_all`, every row that waits on reviewers gets suggestions.
    pub(super) fn rows(
        &self,
        view: &View,
        page: &[&Listed],
        suggest_for_all: bool,
    ) -> Vec<Waiting> {
        let needs = Vec::from_iter(
            page.iter().filter_map(|listed| self.need(&view.reader, listed, suggest_for_all)),
        );
        let suggested = suggest(view, &needs, |person| self.pending_of(person));
        let mut suggested: HashMap<_, _> =
            needs.iter().map(|need| need.pull.key()).zip(suggested).collect();
        let row = |listed: &&Listed| {
            let holders = name_holders(&view.reader, &listed.pull, &listed.pull.holders);
            Waiting {
                suggestions: suggested.remove(&listed.pull.pull.key()).unwrap_or_default(),
                pull: Pull::with_all_names(view, listed.pull.pull),
                section: listed.section,
                reason: listed.reason,
                since: listed.since,
                since_is_rough: listed.is_rough,
                waited: view.reader.waited(&listed.pull, listed.timed_for.as_ref(), listed.since),
                overdue: listed.is_overdue(),
                stuck: listed.is_stuck(),
                past_target_since: listed.past_target_since,
                dormant: listed.is_dormant(),
                last_active_at: listed.pull.open.last_active_at.time(),
                asked: name_holders(&view.reader, &listed.pull, &listed.asked),
                people: holders.iter().filter_map(|hold| hold.login.clone()).collect(),
                teams: holders.iter().filter_map(|hold| hold.team.clone()).collect(),
                holders,
            }
        };
        page.iter().map(row).collect()
    }

    /// `None` unless it waits on reviewers, and on nobody or on someone who is not free.
    fn need<'p>(&self, reader: &Reader, listed: &Listed<'p>, always: bool) -> Option<Need<'p>> {
        let open = &listed.pull;
        let is_stranded = always
            || open.holders.is_empty()
            || people(&open.holders).any(|id| self.is_overloaded(id) || reader.is_away(id));
        let members = |hold: &Hold| match &hold.who {
            Asked::Team(slug) => {
                Vec::from_iter(reader.teams().get(slug).into_iter().flatten().copied())
            }
            Asked::Person(_) => Vec::new(),
        };
        (open.waiting_on == Turn::Reviewers && open.blocked_by.is_none() && is_stranded).then(
            || Need {
                pull: open.pull,
                preferred: open.holders.iter().flat_map(members).collect(),
                taken: people(&open.holders)
                    .chain(open.pull.reviews().iter().map(|review| review.actor))
                    .chain(self.overloaded())
                    .collect(),
            },
        )
    }
}
