//! Walks the timeline, in which every event ends with a link around its time.

use std::collections::{HashMap, HashSet};

use scraper::ElementRef;

use super::Links;
use super::dom::{self, css, first};
use super::sentence::Sentence;
use crate::model::{Account, ApprovalPatterns, Event, EventKind, Moment, Verdict};
use crate::sources::files::page::{Anchor, Target};
use crate::sources::files::{Stamp, limits};

#[derive(Default)]
pub(super) struct Timeline {
    pub opening: Option<(Account, Moment)>,
    pub events: Vec<Event<Account>>,
    pub commits: Vec<(usize, String)>,
    /// How many events come before the first collapsed stretch.
    pub collapsed_after: Option<usize>,
}

impl Timeline {
    pub(super) fn read(
        discussion: ElementRef<'_>,
        links: &Links,
        patterns: &ApprovalPatterns,
    ) -> Result<Self, String> {
        let texts = texts(discussion);
        let (mut timeline, mut seen) = (Self::default(), HashSet::new());
        let mut threads = HashSet::new();
        let parts = discussion.select(css!("a[href], form.ajax-pagination-form"));
        for part in parts.filter(|&part| !dom::is_in_comment(part)) {
            // A long review folds its "hidden conversations" too, but is itself shown.
            if part.value().name() == "form" && dom::text(part).contains("hidden item") {
                timeline.collapsed_after.get_or_insert(timeline.events.len());
            }
            let anchor = match links.target(part) {
                Target::OwnCommit(sha) if timeline.commits.last().is_none_or(|c| c.1 != sha) => {
                    timeline.commits.push((timeline.events.len(), sha));
                    continue;
                }
                Target::Anchor(anchor) if anchor != Anchor::Aside => anchor,
                _ => continue,
            };
            let time = first(part, css!("[datetime]")).and_then(|time| time.attr("datetime"));
            let Some(time) = time.filter(|_| seen.insert(anchor)) else { continue };
            let at = Stamp::parse(time)?.moment();
            let sentence = Sentence::before(part, links);
            let writer = sentence.actor.clone().unwrap_or_else(Account::ghost);
            let written = |kind, id| {
                let mut event =
                    Event { id: Some(id), ..Event::new(kind, at, Some(writer.clone())) };
                event.read_text(texts.get(&anchor).map_or("", String::as_str), patterns);
                event
            };
            match anchor {
                Anchor::Opening => timeline.opening = Some((writer, at)),
                Anchor::Comment(id) => timeline.events.push(written(EventKind::Commented, id)),
                Anchor::Review(id) => {
                    let verdict = sentence.verdict();
                    timeline.events.push(Event { verdict, ..written(EventKind::Reviewed, id) });
                }
                Anchor::LineComment(id) => {
                    // A thread's first comment is part of the review around it. A reply is not.
                    let thread = dom::around(part).find(|&outer| is_thread(outer));
                    let is_first = thread.is_none_or(|thread| threads.insert(thread.id()));
                    let review_id = timeline.review_around(part, &writer).filter(|_| is_first);
                    timeline
                        .events
                        .push(Event { review_id, ..written(EventKind::LineCommented, id) });
                }
                Anchor::Event(_) => timeline.events.extend(sentence.events(at)),
                Anchor::Top | Anchor::Aside => {}
            }
            if timeline.events.len() > limits::EVENTS {
                return Err(limits::too_many_events());
            }
        }
        timeline.move_dismissed_verdicts();
        Ok(timeline)
    }

    fn review_around(&self, comment: ElementRef<'_>, writer: &Account) -> Option<i64> {
        let Anchor::Review(id) = dom::around(comment).filter_map(anchor_of).last()? else {
            return None;
        };
        let review = self.events.iter().rfind(|event| event.kind == EventKind::Reviewed)?;
        review.id.filter(|&listed| listed == id && review.actor.as_ref() == Some(writer))
    }

    /// As the API has it: the review reads "dismissed", and its dismissal keeps what it was.
    fn move_dismissed_verdicts(&mut self) {
        let is_dismissal = |event: &&mut Event<_>| event.kind == EventKind::ReviewDismissed;
        let (dismissals, others): (Vec<_>, Vec<_>) = self.events.iter_mut().partition(is_dismissal);
        let reviews = others.into_iter().filter(|event| event.kind == EventKind::Reviewed);
        let mut reviews: HashMap<_, _> = reviews.map(|review| (review.id, review)).collect();
        for dismissal in dismissals {
            if let Some(review) = reviews.remove(&dismissal.review_id) {
                let verdict = review.verdict.replace(Verdict::Dismissed);
                dismissal.verdict = verdict.filter(|&verdict| verdict > Verdict::Commented);
            }
        }
    }
}

fn is_thread(element: ElementRef<'_>) -> bool {
    [
        "js-resolvable-timeline-thread-container",
        "js-comments-holder",
        "js-inline-comments-container",
    ]
    .iter()
    .any(|class| dom::has_class(element, class))
}

fn anchor_of(element: ElementRef<'_>) -> Option<Anchor> {
    let id = element.value().id()?;
    Anchor::parse(id).or_else(|| Anchor::parse(&format!("discussion_{id}")))
}

/// The text of each comment and review.
fn texts(discussion: ElementRef<'_>) -> HashMap<Anchor, String> {
    let mut texts = HashMap::new();
    for body in discussion.select(css!(".comment-body")) {
        let owner = dom::around(body).find_map(anchor_of);
        if let Some(owner @ (Anchor::Comment(_) | Anchor::Review(_))) = owner {
            texts.entry(owner).or_insert_with(|| as_typed(body));
        }
    }
    texts
}

/// Puts back the marks that keep a quoted `/lgtm` from being one.
fn as_typed(body: ElementRef<'_>) -> String {
    let mut typed = String::new();
    for node in body.descendants() {
        if let Some(text) = node.value().as_text() {
            let inside = node.ancestors().take_while(|outer| outer.id() != body.id());
            let mut tags = inside.filter_map(|outer| Some(outer.value().as_element()?.name()));
            match tags.find(|tag| matches!(*tag, "blockquote" | "code" | "li")) {
                Some(_) if !text.trim().is_empty() => {
                    typed.push_str("> ");
                    typed.push_str(&text.replace('\n', "\n> "));
                }
                _ => typed.push_str(text),
            }
        } else if node.value().as_element().is_some_and(|tag| matches!(tag.name(), "p" | "br")) {
            typed.push('\n');
        }
    }
    typed
}
