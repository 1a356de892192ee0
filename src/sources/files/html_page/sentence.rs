//! Reads a line such as "ana requested review from bo and removed request for cy".

use scraper::ElementRef;

use super::{Links, dom};
use crate::model::EventKind::{self, *};
use crate::model::{Account, Event, Moment, Verdict};
use crate::sources::files::page::{Anchor, Target, squeezed};

/// A line is short. This keeps a page with a great many in one element quick to read.
const MOST_NODES: usize = 2_000;

/// Verbs that say all there is to say.
const WHOLE_VERBS: &[(&str, EventKind)] = &[
    ("merged", Merged),
    ("closed this", Closed),
    ("reopened this", Reopened),
    ("marked this pull request as ready", ReadyForReview),
    ("marked this pull request as draft", ConvertedToDraft),
    ("enabled auto-merge", AutoMergeEnabled),
    ("disabled auto-merge", AutoMergeDisabled),
    ("auto-merge was automatically disabled", AutoMergeDisabled),
    ("added this pull request to the", AddedToMergeQueue),
    ("removed this pull request from the", RemovedFromMergeQueue),
];

/// Verbs whose object is the actor.
const REFLEXIVE_VERBS: &[(&str, EventKind)] = &[
    ("self-assigned", Assigned),
    ("self-requested", ReviewRequested),
    ("removed their request", ReviewRequestRemoved),
    ("review requested due to", ReviewRequested),
];

/// A link after the actor, with the words that lead up to it.
struct Object {
    words: String,
    target: Target,
    text: String,
}

pub(super) struct Sentence {
    pub actor: Option<Account>,
    /// The last stands for the end of the line.
    objects: Vec<Object>,
}

impl Sentence {
    /// The line that ends at this link around a time.
    pub(super) fn before(time: ElementRef<'_>, links: &Links) -> Self {
        let is_line = |outer: &ElementRef<'_>| {
            matches!(outer.value().name(), "h3" | "h4")
                || dom::has_class(*outer, "TimelineItem-body")
        };
        let line = dom::around(time).find(is_line).unwrap_or(time);
        let mut sentence = Self { actor: None, objects: Vec::new() };
        let mut words: Vec<&str> = Vec::new();
        for node in line.descendants().take(MOST_NODES).take_while(|node| node.id() != time.id()) {
            let inside = node.ancestors().take_while(|outer| outer.id() != line.id());
            if inside.filter_map(ElementRef::wrap).any(is_not_prose) {
                continue;
            }
            words.extend(node.value().as_text().map(|text| &**text));
            let link = ElementRef::wrap(node).filter(|link| link.value().name() == "a");
            let Some((link, text)) = link.map(|link| (link, dom::text(link))) else { continue };
            let is_first = sentence.actor.is_none() && sentence.objects.is_empty();
            match links.account(link) {
                _ if text.is_empty() => {}
                Some(actor) if is_first => (sentence.actor, words) = (Some(actor), Vec::new()),
                _ => sentence.push(&mut words, links.target(link), text),
            }
        }
        sentence.push(&mut words, Target::Other, String::new());
        sentence
    }

    fn push(&mut self, words: &mut Vec<&str>, target: Target, text: String) {
        self.objects.push(Object { words: squeezed(words.drain(..)).to_lowercase(), target, text });
    }

    fn verb(&self) -> &str {
        self.objects.first().map_or("", |object| &object.words)
    }

    pub(super) fn verdict(&self) -> Option<Verdict> {
        match self.verb().trim_start_matches("previously ") {
            verb if verb.starts_with("approved") => Some(Verdict::Approved),
            "requested changes" | "suggested changes" => Some(Verdict::ChangesRequested),
            "reviewed" => Some(Verdict::Commented),
            _ => None,
        }
    }

    /// None for a line about something that is not kept.
    pub(super) fn events(&self, at: Moment) -> Vec<Event<Account>> {
        let event = |kind| Event::new(kind, at, self.actor.clone());
        let find = |verbs: &[(&str, EventKind)]| {
            verbs.iter().find(|(verb, _)| self.verb().starts_with(verb)).map(|(_, kind)| *kind)
        };
        if let Some(kind) = find(WHOLE_VERBS) {
            return vec![event(kind)];
        }
        if let Some(kind) = find(REFLEXIVE_VERBS) {
            return vec![Event { person: self.actor.clone(), ..event(kind) }];
        }
        let first_link = self.objects.first().map_or("", |object| &object.text);
        if self.verb().starts_with("force-pushed") || first_link == "force-pushed" {
            return vec![event(ForcePushed)];
        }
        let is_move = self.verb().starts_with("modified the milestone");
        let mut milestones =
            self.objects.iter().filter(|o| matches!(o.target, Target::Milestone(_)));
        let destination = milestones.next_back().map(|object| &object.target);
        let mut clause = "";
        let mut events = Vec::new();
        for Object { words, target, text } in &self.objects {
            let words = words.trim_start_matches([',', ' ']).trim_start_matches("and").trim_start();
            let verbs = ["added", "removed", "requested", "assigned", "unassigned", "dismissed"];
            if verbs.iter().any(|verb| words.starts_with(verb)) {
                clause = words;
            }
            let removes = clause.starts_with("removed");
            let either = |adding, removing| event(if removes { removing } else { adding });
            let request =
                clause.contains("request").then(|| either(ReviewRequested, ReviewRequestRemoved));
            // Visitors are not told which team.
            events.extend(request.clone().filter(|_| words.contains("a team")));
            events.extend(match target {
                Target::Account(who) if clause.starts_with("assigned") => {
                    Some(Event { person: Some(who.clone()), ..event(Assigned) })
                }
                Target::Account(who) => request.map(|e| Event { person: Some(who.clone()), ..e }),
                Target::Team(slug) => request.map(|e| Event { subject: Some(slug.clone()), ..e }),
                Target::Label(name) => {
                    Some(Event { subject: Some(name.clone()), ..either(Labeled, Unlabeled) })
                }
                Target::Milestone(number) => {
                    let leaves = removes || is_move && Some(target) != destination;
                    let (milestone, subject) = (Some(*number), Some(text.clone()));
                    Some(Event {
                        milestone,
                        subject,
                        ..event(if leaves { Demilestoned } else { Milestoned })
                    })
                }
                Target::Anchor(Anchor::Review(id)) if clause.starts_with("dismissed") => {
                    Some(Event { review_id: Some(*id), ..event(ReviewDismissed) })
                }
                _ => None,
            });
        }
        events
    }
}

/// Links are read whole. Badges ("bot"), tooltips and old titles are no part of the line.
fn is_not_prose(element: ElementRef<'_>) -> bool {
    matches!(element.value().name(), "a" | "tool-tip" | "details" | "del" | "ins" | "template")
        || dom::has_class(element, "Label")
}
