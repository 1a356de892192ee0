//! The values that follow from one item alone.

use std::collections::BTreeMap;

use super::column::{Found, Value};
use crate::analysis::{Participants, Rules, Timeline};
use crate::model::{Association, EventKind, Facts, Outcome, Seen, SizeClass, Time};
use crate::store::packs::summary::MergeSummary;

/// A pull request or an issue, with what analysis found. An issue has no `facts.pull`.
pub(crate) struct Subject<'a> {
    pub timeline: &'a Timeline,
    pub facts: &'a Facts,
    pub participants: &'a Participants,
    pub rules: &'a Rules,
}

impl Subject<'_> {
    pub(super) fn is_pull(&self) -> bool {
        self.facts.pull.is_some()
    }

    pub(super) fn merged_at(&self) -> Option<Time> {
        self.timeline.header.merged.and(self.facts.pull.as_ref()?.ended_at)
    }
}

pub(super) fn author(subject: &Subject<'_>, found: &mut Found<'_>) {
    for account in [subject.facts.author].into_iter().chain(subject.facts.owner) {
        found.add_at(Value::Account(account), subject.timeline.opened_at());
    }
}

/// A bot's pull request that no person owns has `Unknown`.
pub(super) fn owner(subject: &Subject<'_>, found: &mut Found<'_>) {
    if subject.is_pull() {
        let owner = subject.facts.owner.map_or(Value::Unknown, Value::Account);
        found.add_at(owner, subject.timeline.opened_at());
    }
}

pub(super) fn opened_by(subject: &Subject<'_>, found: &mut Found<'_>) {
    found.add(Value::text(match (subject.facts.author_is_bot, subject.facts.owner) {
        (false, _) => "person",
        (true, Some(_)) => "agent",
        (true, None) => "bot",
    }));
}

pub(super) fn reviewer(subject: &Subject<'_>, found: &mut Found<'_>) {
    let Facts { reviews, requests, .. } = subject.facts;
    for review in reviews.iter().filter(|review| review.previous_at.is_none()) {
        found.add_during(Value::Account(review.actor), review.at, None);
    }
    let pending = requests.iter().filter(|request| request.outcome == Outcome::Pending);
    pending.filter_map(|it| it.asked.person()).for_each(|it| found.add(Value::Account(it)));
}

/// Goes back from today's labels, undoing each event.
pub(super) fn label(subject: &Subject<'_>, found: &mut Found<'_>) {
    let Some(labels) = &subject.timeline.header.labels else { return found.add(Value::Unknown) };
    let mut held_until: BTreeMap<&str, Option<Time>> =
        labels.value.iter().map(|label| (label.as_str(), None)).collect();
    for event in subject.timeline.events.iter().rev() {
        let (Some(label), at) = (event.subject.as_deref(), event.at.midpoint()) else { continue };
        if event.kind == EventKind::Unlabeled {
            held_until.entry(label).or_insert(Some(at));
        } else if event.kind == EventKind::Labeled
            && let Some(until) = held_until.remove(label)
        {
            found.add_during(Value::text(label), at, until);
        }
    }
    for (label, until) in held_until {
        found.add_during(Value::text(label), Time::UNIX_EPOCH, until);
    }
}

pub(super) fn base(subject: &Subject<'_>, found: &mut Found<'_>) {
    branch(subject, &subject.timeline.header.base, found);
}

pub(super) fn head(subject: &Subject<'_>, found: &mut Found<'_>) {
    branch(subject, &subject.timeline.header.head, found);
}

fn branch(subject: &Subject<'_>, branch: &Option<Seen<String>>, found: &mut Found<'_>) {
    if subject.is_pull() {
        found.add(branch.as_ref().map_or(Value::Unknown, |seen| Value::text(&seen.value)));
    }
}

pub(super) fn size(subject: &Subject<'_>, found: &mut Found<'_>) {
    if let Some(pull) = &subject.facts.pull {
        let class = pull.lines.and_then(SizeClass::of);
        found.add(class.map_or(Value::Unknown, |class| Value::text(class.as_str())));
    }
}

/// The milestone's number, or else the title that it had then.
pub(super) fn stays(subject: &Subject<'_>, found: &mut Found<'_>) {
    for membership in &subject.facts.stays {
        let number = membership.milestone.map(|number| Value::Number(number.into()));
        if let Some(milestone) = number.or(membership.title.as_deref().map(Value::text)) {
            found.add_during(milestone, membership.joined_at, membership.left_at);
        }
    }
}

pub(crate) const CLOSED: &str = "closed";
pub(crate) const PULL: &str = "pull";

/// Of an item that is now in a milestone: whether it is [`CLOSED`], and whether it is a [`PULL`].
pub(super) fn standing(subject: &Subject<'_>, found: &mut Found<'_>) {
    for membership in subject.facts.stays.iter().filter(|it| it.left_at.is_none()) {
        let holding = [(CLOSED, membership.closed_at().is_some()), (PULL, subject.is_pull())];
        holding.into_iter().filter(|it| it.1).for_each(|it| found.add(Value::text(it.0)));
    }
}

/// What GitHub says of the author. That tells nothing about the owner of an agent's pull request.
pub(super) fn association(subject: &Subject<'_>, found: &mut Found<'_>) {
    let Facts { author, owner, .. } = *subject.facts;
    let said = subject.timeline.header.association.filter(|_| owner.is_none_or(|it| it == author));
    if subject.is_pull() {
        found.add(match said {
            Some(Association::Member) => Value::text("member"),
            Some(Association::Contributor | Association::Stranger) => Value::text("outside"),
            None => Value::Unknown,
        });
    }
}

pub(super) fn merge_summary(subject: &Subject<'_>, found: &mut Found<'_>) {
    if let Some(summary) = MergeSummary::of_item(subject.facts) {
        found.add(Value::Record(summary.to_bytes().into()));
    }
}

pub(super) fn merger(subject: &Subject<'_>, found: &mut Found<'_>) {
    if let Some((merger, at)) = subject.timeline.header.merged_by.zip(subject.merged_at()) {
        found.add_at(Value::Account(merger), at);
    }
}
