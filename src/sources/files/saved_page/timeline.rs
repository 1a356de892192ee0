//! Works out each event's kind from the links that lead up to its date.

use std::collections::HashSet;

use super::{Hints, Link, lone_actions, table};
use crate::model::{Account, Event, EventKind, Moment, Verdict};
use crate::sources::files::page::{Anchor, Place, Target};
use crate::sources::files::{Fault, Position, Stamp, limits};

pub(super) struct Timeline {
    pub author: Account,
    pub opened: Moment,
    pub events: Vec<Event<Account>>,
    pub commits: Vec<(usize, String)>,
    /// A guess that the user should know of.
    pub doubt: Option<&'static str>,
}

struct TimelineDecoder<'a> {
    place: &'a Place,
    hints: &'a Hints,
    opening: Option<(Account, Moment)>,
    events: Vec<Event<Account>>,
    commits: Vec<(usize, String)>,
    /// The events that have an actor, a day and nothing else.
    lone: Vec<usize>,
    last_review: Option<usize>,
    labels: HashSet<String>,
    milestone: Option<i32>,
    asked: HashSet<Account>,
}

impl Timeline {
    pub(super) fn read(links: &[Link<'_>], place: &Place, hints: &Hints) -> Result<Self, Fault> {
        let mut decoder = TimelineDecoder {
            place,
            hints,
            opening: None,
            events: Vec::new(),
            commits: Vec::new(),
            lone: Vec::new(),
            last_review: None,
            labels: HashSet::new(),
            milestone: None,
            asked: HashSet::new(),
        };
        let (mut seen, mut start) = (HashSet::new(), 0);
        for (index, link) in links.iter().enumerate() {
            let fault = |cause| Fault::at(Position { line: link.line as u64, column: 1 }, cause);
            let lead_up = &links[start..index];
            decoder.note_commit(lead_up.last(), link);
            let Target::Anchor(anchor) = link.target else { continue };
            let is_new = anchor == Anchor::Aside || !seen.contains(&anchor);
            let Some(at) = table::date(&link.text) else {
                if is_new && is_where_a_date_belongs(anchor, link, lead_up) {
                    let text: String = link.text.chars().take(40).collect();
                    return Err(fault(format!("`{text}` is not a date like Aug 18, 2026")));
                }
                continue;
            };
            start = index + 1;
            if is_new && anchor != Anchor::Aside {
                Stamp::checked(at.earliest).map_err(fault)?;
                seen.insert(anchor);
                decoder.add(anchor, at, lead_up, links.get(index + 1));
            }
            if decoder.events.len() > limits::EVENTS {
                return Err(fault(limits::too_many_events()));
            }
        }
        let TimelineDecoder { opening, mut events, commits, lone, .. } = decoder;
        let (author, opened) = opening.ok_or_else(|| Fault::new("the opening has no date"))?;
        let doubt = lone_actions::settle(&mut events, &lone, &commits, hints);
        let opened = narrow(opened, &mut events);
        Ok(Self { author, opened, events, commits, doubt })
    }
}

/// Tells an unreadable date, which would lose an event, from a comment's link to this page.
fn is_where_a_date_belongs(anchor: Anchor, link: &Link<'_>, lead_up: &[Link<'_>]) -> bool {
    let is_timed = !matches!(anchor, Anchor::Top | Anchor::Aside);
    let has_actor = match anchor {
        Anchor::Event(_) => split_actor(lead_up).0.is_some(),
        _ => lead_up.last().is_some_and(|link| link.named().is_some()),
    };
    let is_relative = matches!(&*link.text, "now" | "yesterday") || link.text.starts_with("last ");
    let is_like_a_date = is_relative || link.text.contains(char::is_numeric);
    is_timed && has_actor && is_like_a_date && !link.text.contains('#')
}

/// An event's actor and the links after it. What comes before is the tail of the item above.
fn split_actor<'a, 'b>(lead_up: &'a [Link<'b>]) -> (Option<&'a Account>, &'a [Link<'b>]) {
    let own = &lead_up[lead_up.iter().rposition(Link::is_reload).map_or(0, |end| end + 1)..];
    let is_pair = |pair: &[Link<'_>]| pair[0].avatar().is_some_and(|a| pair[1].named() == Some(a));
    let after_avatar = own.windows(2).rposition(is_pair).map(|avatar| avatar + 1);
    match after_avatar.or_else(|| own.iter().position(|link| link.named().is_some())) {
        Some(actor) => (own[actor].named(), &own[actor + 1..]),
        None => (None, &own[own.len().saturating_sub(1)..]),
    }
}

impl TimelineDecoder<'_> {
    /// A commit is listed as two links, its subject and its short hash.
    fn note_commit(&mut self, previous: Option<&Link<'_>>, link: &Link<'_>) {
        if let Target::OwnCommit(sha) = &link.target
            && previous.is_some_and(|previous| previous.target == link.target)
            && link.text.len() >= 7
            && sha.starts_with(&link.text)
        {
            self.commits.push((self.events.len(), sha.clone()));
        }
    }

    fn add(&mut self, anchor: Anchor, at: Moment, lead_up: &[Link<'_>], next: Option<&Link<'_>>) {
        let writer = lead_up.last().and_then(Link::named).cloned().unwrap_or_else(Account::ghost);
        let written =
            |kind, id| Event { id: Some(id), ..Event::new(kind, at, Some(writer.clone())) };
        match anchor {
            Anchor::Opening => self.opening = Some((writer, at)),
            Anchor::Comment(id) => self.events.push(written(EventKind::Commented, id)),
            Anchor::Review(id) => {
                self.asked.remove(&writer);
                self.last_review = Some(self.events.len());
                self.events.push(written(EventKind::Reviewed, id));
            }
            Anchor::LineComment(id) => {
                // A thread's first comment is part of the review above it. A reply is not.
                let starts_thread = lead_up.iter().any(|link| link.target == Target::Diff);
                let review =
                    self.last_review.filter(|&i| starts_thread || i + 1 == self.events.len());
                let review = review.map(|index| &self.events[index]);
                let review = review.filter(|review| review.actor.as_ref() == Some(&writer));
                let review_id = review.and_then(|review| review.id);
                self.events.push(Event { review_id, ..written(EventKind::LineCommented, id) });
            }
            Anchor::Event(_) => self.add_action(at, lead_up, next),
            Anchor::Top | Anchor::Aside => {}
        }
    }

    fn add_action(&mut self, at: Moment, lead_up: &[Link<'_>], next: Option<&Link<'_>>) {
        let (actor, objects) = split_actor(lead_up);
        let event = |kind| Event::new(kind, at, actor.cloned());
        let has = |target: Target| objects.iter().any(|link| link.target == target);
        let is_day = at.width() >= 60;
        let people: Vec<&Account> = objects.iter().filter_map(Link::named).collect();
        let dismissed = objects.iter().find_map(|link| match link.target {
            Target::Anchor(Anchor::Review(id)) => Some(id),
            _ => None,
        });
        let count = self.events.len();
        if let Some(review_id) = dismissed.filter(|_| actor.is_some()) {
            let is_it =
                |e: &&mut Event<_>| e.kind == EventKind::Reviewed && e.id == Some(review_id);
            if let Some(review) = self.events.iter_mut().rfind(is_it) {
                review.verdict = Some(Verdict::Dismissed);
            }
            self.events.push(Event { review_id: dismissed, ..event(EventKind::ReviewDismissed) });
        } else if has(Target::Comparison) || objects.iter().any(|l| l.text == "force-pushed") {
            self.events.push(event(EventKind::ForcePushed));
        } else if is_day && has(Target::Commit) {
            let kind =
                if self.is_merge(actor, next) { EventKind::Merged } else { EventKind::Closed };
            // A merge through the queue names nobody.
            let by = actor.or(self.hints.headliner.as_ref());
            self.events.push(Event::new(kind, at, by.cloned()));
        } else if actor.is_none_or(|actor| self.is_organisation(actor)) {
            // Organisations delete comments and lock conversations, and do no more.
        } else if !is_day {
            self.add_requests(objects, &people, &event(EventKind::ReviewRequested));
        } else if objects.is_empty() {
            self.lone.push(count);
        } else if people.iter().any(|person| !person.is_app) {
            let assigned = |who: &&Account| Event {
                person: Some((*who).clone()),
                ..event(EventKind::Assigned)
            };
            self.events.extend(people.iter().map(assigned));
        } else {
            self.add_labels(objects, &event(EventKind::Labeled));
            self.add_milestones(objects, &event(EventKind::Milestoned));
        }
        if self.events.len() == count {
            self.events.push(event(EventKind::Unknown));
        }
    }

    /// A commit can also close a pull request. The title then keeps the author's name beside
    /// it, and no checks follow.
    fn is_merge(&self, actor: Option<&Account>, next: Option<&Link<'_>>) -> bool {
        let (headliner, author) = (self.hints.headliner.as_ref(), self.opening.as_ref());
        actor.is_none_or(|actor| Some(actor) == headliner)
            || headliner != author.map(|(author, _)| author)
            || next.is_some_and(Link::is_reload)
    }

    fn is_organisation(&self, actor: &Account) -> bool {
        actor.login.eq_ignore_ascii_case(self.place.owner())
            && !self.hints.participants.contains(actor)
            && self.opening.as_ref().is_none_or(|(author, _)| author != actor)
    }

    fn add_requests(
        &mut self,
        objects: &[Link<'_>],
        people: &[&Account],
        request: &Event<Account>,
    ) {
        let count = self.events.len();
        for &person in people {
            // Nobody is asked twice before answering, and the sidebar drops a withdrawn name.
            let is_withdrawal = !self.hints.reviewers.contains(person) && self.asked.remove(person);
            if !is_withdrawal {
                self.asked.insert(person.clone());
            }
            let kind = if is_withdrawal { EventKind::ReviewRequestRemoved } else { request.kind };
            self.events.push(Event { kind, person: Some(person.clone()), ..request.clone() });
        }
        for link in objects {
            if let Target::Team(slug) = &link.target {
                self.events.push(Event { subject: Some(slug.clone()), ..request.clone() });
            }
        }
        // Visitors are not told which team owns the code.
        if self.events.len() == count && objects.iter().any(|l| l.target == Target::CodeOwners) {
            self.events.push(request.clone());
        }
    }

    /// A label that is already on can only be taken off.
    fn add_labels(&mut self, objects: &[Link<'_>], labeled: &Event<Account>) {
        for link in objects {
            let Target::Label(name) = &link.target else { continue };
            let is_added = !self.labels.remove(name) && self.labels.insert(name.clone());
            let kind = if is_added { EventKind::Labeled } else { EventKind::Unlabeled };
            self.events.push(Event { kind, subject: Some(name.clone()), ..labeled.clone() });
        }
    }

    /// Two milestones are a move from the first to the second.
    fn add_milestones(&mut self, objects: &[Link<'_>], joined: &Event<Account>) {
        let named = objects.iter().filter_map(|link| match link.target {
            Target::Milestone(number) => Some((number, &link.text)),
            _ => None,
        });
        let named: Vec<_> = named.collect();
        let (left, entered) = match named[..] {
            [] => return,
            [only] if self.milestone == Some(only.0) => (Some(only), None),
            [only] => (None, Some(only)),
            [first, .., last] => (Some(first), Some(last)),
        };
        self.milestone = entered.map(|(number, _)| number);
        for (kind, milestone) in [(EventKind::Demilestoned, left), (joined.kind, entered)] {
            self.events.extend(milestone.map(|(number, title)| {
                let (milestone, subject) = (Some(number), Some(title.clone()));
                Event { kind, milestone, subject, ..joined.clone() }
            }));
        }
    }
}

/// Tightens each date by its neighbours, and returns the opening.
fn narrow(opened: Moment, events: &mut [Event<Account>]) -> Moment {
    // Replies in a thread are listed with it, out of order.
    let is_in_order = |event: &Event<Account>| event.kind != EventKind::LineCommented;
    let ordered = events.iter().filter(|event| is_in_order(event)).map(|event| event.at);
    let mut moments: Vec<Moment> = [opened].into_iter().chain(ordered).collect();
    Moment::narrow_in_order(&mut moments);
    let mut above = 0;
    for event in events {
        if is_in_order(event) {
            above += 1;
            event.at = moments[above];
        } else if event.review_id.is_some() && event.at.contains(moments[above]) {
            // Its own time may be earlier than its review's, but not later.
            event.at.latest = moments[above].latest;
        } else if moments[above].earliest <= event.at.latest {
            event.at.earliest = event.at.earliest.max(moments[above].earliest);
        }
    }
    moments[0]
}
