//! The rows of a queue, with people's names and suggested reviewers.

use super::open::{Listed, Listing};
use super::suggestions::{Experience, Experiences, Need, Subject};
use super::{NamedHold, Suggestion, Waiting};
use crate::model::{ActorId, Asked, Hold, Turn};
use crate::reports::View;
use crate::reports::pulls::{self, Pull};
use crate::store::read::Result;

const MOST_SUGGESTIONS: usize = 3;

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
        let entries = || page.iter().zip(&pulls);
        let needs = Vec::from_iter(entries().filter_map(|(listed, pull)| self.need(listed, pull)));
        let experiences = Experiences::read(view, &needs).await?;
        let candidates = |(listed, pull): (&&Listed, _)| {
            let Some(need) = self.need(listed, pull) else { return Vec::new() };
            let is_free = |person| {
                ![ActorId::GHOST, need.author].contains(&person)
                    && !people(&listed.pull.holders).any(|holder| holder == person)
                    && !listed.pull.reviewers.contains(&person)
                    && !self.is_overloaded(person)
            };
            experiences.best(&need, is_free, MOST_SUGGESTIONS)
        };
        let candidates = Vec::from_iter(entries().map(candidates));
        let mut named = Vec::from_iter(candidates.iter().flatten().map(|one| one.person));
        named.extend(page.iter().flat_map(|it| people(&it.pull.holders).chain(people(&it.asked))));
        let actors = view.reader.actors(named).await?;
        let row = |((listed, pull), candidates): ((&&Listed, Pull), Vec<Experience<'_>>)| {
            let suggest = |one: &Experience<'_>| Suggestion {
                login: actors.login(one.person),
                reason: self.reason(one, &pull),
            };
            let holders = name_holders(&listed.pull.holders, |id| actors.login(id));
            let until = view.judged_at(listed.pull.repo_id);
            Waiting {
                suggestions: candidates.iter().map(suggest).collect(),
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
        Ok(page.iter().zip(pulls).zip(candidates).map(row).collect())
    }

    /// `None` unless it waits on reviewers, and on nobody or on someone overloaded.
    fn need<'p>(&self, listed: &Listed, pull: &'p Pull) -> Option<Need<'p>> {
        let open = &listed.pull;
        let is_stranded =
            open.holders.is_empty() || people(&open.holders).any(|id| self.is_overloaded(id));
        (open.waiting_on == Turn::Reviewers && is_stranded).then_some(Need {
            repo: open.repo_id,
            author: open.owner_id.unwrap_or(open.author_id),
            labels: &pull.labels,
        })
    }

    fn reason(&self, one: &Experience<'_>, pull: &Pull) -> String {
        let what = match one.subject {
            Subject::Label(label) => format!("labelled {label}"),
            Subject::Author(_) => format!("by {}", pull.owner.as_ref().unwrap_or(&pull.author)),
        };
        format!("reviewed {} {what}; {} pending", one.pulls, self.pending_of(one.person))
    }
}
