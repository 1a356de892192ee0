//! Turns a merge request's notes into events. Its review history is in the notes that GitLab itself
//! writes, and only their English text tells what happened and to whom.

use std::collections::{BTreeMap, HashMap};
use std::sync::LazyLock;

use regex::Regex;
use scraper::{Html, Selector};
use serde_json::Value;

use super::item::{account, id, named};
use crate::model::{
    Account, ApprovalPatterns, Association, Event, EventKind, Hints, Moment, Time, Verdict,
};
use crate::sources::forge::fields::time;

/// The length to which notes cut a commit's hash.
pub(super) const SHORT_HASH: usize = 8;
/// The notes of one review are written within this many seconds.
const ONE_REVIEW: i64 = 2;

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("the pattern is valid")
}

static MENTION: LazyLock<Regex> = LazyLock::new(|| pattern(r"@([\w.-]*[\w-])"));
/// A line about the commits that a rebase brought from the target has two hashes, and does not fit.
static PUSHED: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?m)(?:<li>|^\* )([0-9a-f]{8}) - "));
static ADDED_COMMITS: LazyLock<Regex> = LazyLock::new(|| pattern(r"^[Aa]dded \d+ (new )?commits?"));
static OLD_TITLE: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^[Cc]hanged title from \*\*(.*)\*\* to \*\*"));

#[derive(Default)]
pub(super) struct History {
    pub events: Vec<Event<Account>>,
    /// By login in lower case, since a note names people by nothing else.
    people: HashMap<String, Account>,
    /// The note of each person's standing approval.
    approvals: HashMap<String, i64>,
    /// Those who are among the reviewers, by the notes.
    asked: BTreeMap<String, Account>,
    /// The first note of each thread.
    threads: HashMap<String, Option<i64>>,
}

impl History {
    pub(super) fn of(notes: &[Value], reviewers: &[&Value], patterns: &ApprovalPatterns) -> Self {
        let mut notes =
            Vec::from_iter(notes.iter().filter_map(|note| Some((time(&note["createdAt"])?, note))));
        notes.sort_by_key(|(at, note)| (*at, id(note)));
        let known = notes.iter().map(|(_, note)| &note["author"]).chain(reviewers.iter().copied());
        let people = known.filter_map(account).map(|person| (person.login.to_lowercase(), person));
        let mut history = Self { people: people.collect(), ..Self::default() };
        for (at, note) in notes {
            let author = account(&note["author"]).unwrap_or_else(Account::ghost);
            let event = Event::new(EventKind::Commented, Moment::exact(at), Some(author));
            match note["system"] == true {
                true => history.add_system_note(note, event),
                false => history.add_comment(note, event, patterns),
            }
        }
        history.join_summaries();
        history.join_reviews();
        history
    }

    /// Whether any note is by this person or asks them.
    pub(super) fn names(&self, person: &Account) -> bool {
        self.events
            .iter()
            .any(|event| [&event.actor, &event.person].contains(&&Some(person.clone())))
    }

    /// A note has a login as it was then, so a request to someone who was renamed would never end.
    pub(super) fn end_unlisted_requests(&mut self, reviewers: &[&Value], at: Time) {
        let listed = Vec::from_iter(reviewers.iter().filter_map(|one| account(one)));
        for person in
            std::mem::take(&mut self.asked).into_values().filter(|one| !listed.contains(one))
        {
            let removal = Event::new(EventKind::ReviewRequestRemoved, Moment::exact(at), None);
            self.events.push(Event { person: Some(person), ..removal });
        }
    }

    fn add_comment(
        &mut self,
        note: &Value,
        mut event: Event<Account>,
        patterns: &ApprovalPatterns,
    ) {
        (event.id, event.association) = (id(note), association(note));
        if note["id"].as_str().is_some_and(|id| id.contains("DiffNote/")) {
            event.kind = EventKind::LineCommented;
            match *self.threads.entry(note["discussion"]["id"].to_string()).or_insert(event.id) {
                first if first == event.id => {
                    event.hints = Hints::STARTS_THREAD;
                    event.hints.set(Hints::RESOLVED, note["resolved"] == true);
                }
                first => event.subject = first.map(|id| id.to_string()),
            }
        } else {
            event.read_text(note["body"].as_str().unwrap_or_default(), patterns);
        }
        self.events.push(event);
    }

    /// A text that is not known here adds nothing.
    fn add_system_note(&mut self, note: &Value, event: Event<Account>) {
        use EventKind::*;
        let body = note["body"].as_str().unwrap_or_default().trim();
        let (starts, new) =
            (|start: &str| body.starts_with(start), |kind| Event { kind, ..event.clone() });
        let own =
            event.actor.as_ref().map(|author| author.login.to_lowercase()).unwrap_or_default();
        let verdict = match body {
            "approved this merge request" => Some(Verdict::Approved),
            "requested changes" => Some(Verdict::ChangesRequested),
            "left review comments" => Some(Verdict::Commented),
            _ => None,
        };
        if verdict.is_some() {
            self.approvals.extend(
                id(note).filter(|_| verdict == Some(Verdict::Approved)).map(|id| (own, id)),
            );
            self.events.push(Event {
                id: id(note),
                verdict,
                association: association(note),
                ..new(Reviewed)
            });
        } else if body == "unapproved this merge request" {
            self.end_approval(&own, new(ReviewDismissed));
        } else if starts("reset approvals from") {
            logins(body)
                .for_each(|login| self.end_approval(&login.to_lowercase(), new(ReviewDismissed)));
        } else if starts("requested review from") || starts("removed review request for") {
            self.change_reviewers(body, &event);
        } else if starts("assigned to") || starts("unassigned") {
            let (added, removed) = body.split_once("unassigned").unwrap_or((body, ""));
            for (kind, named) in [(Assigned, added), (Unassigned, removed)] {
                for login in logins(named) {
                    self.events.push(Event { person: Some(self.person(login)), ..new(kind) });
                }
            }
        } else if starts("changed target branch from `") || starts("deleted the `") {
            let kind = if starts("changed") { BaseChanged } else { Retargeted };
            let subject = body.split('`').nth(1).map(str::to_owned);
            let is_move = kind == BaseChanged || body.contains("now targets");
            self.events.extend(is_move.then(|| Event { subject, ..new(kind) }));
        } else if ADDED_COMMITS.is_match(body) {
            let hashes = PUSHED.captures_iter(body).map(|found| found[1].to_owned());
            let pushed =
                Vec::from_iter(hashes.map(|hash| Event { subject: Some(hash), ..new(Pushed) }));
            self.events.extend(if pushed.is_empty() { vec![new(Committed)] } else { pushed });
        } else if let Some(title) = old_title(body) {
            self.events.push(Event { subject: Some(title), ..new(Renamed) });
        } else if starts("removed this merge request from the merge train") {
            let hints = if body.contains(" because ") {
                Hints::EJECTED
            } else {
                Hints::LEFT_QUEUE_ON_PURPOSE
            };
            self.events.push(Event { hints, ..new(RemovedFromMergeQueue) });
        } else {
            self.events.extend(plain_kind(body).map(new));
        }
    }

    fn change_reviewers(&mut self, body: &str, note: &Event<Account>) {
        let new = |kind| Event { kind, ..note.clone() };
        let (added, removed) = body.split_once("removed review request for").unwrap_or((body, ""));
        for login in logins(added) {
            if body.ends_with("and removed approval") {
                self.end_approval(&login.to_lowercase(), new(EventKind::ReviewDismissed));
            }
            self.asked.insert(login.to_lowercase(), self.person(login));
            self.events.push(Event {
                person: Some(self.person(login)),
                ..new(EventKind::ReviewRequested)
            });
        }
        for login in logins(removed) {
            self.asked.remove(&login.to_lowercase());
            self.events.push(Event {
                person: Some(self.person(login)),
                ..new(EventKind::ReviewRequestRemoved)
            });
        }
    }

    fn end_approval(&mut self, login: &str, dismissal: Event<Account>) {
        self.events.extend(
            self.approvals.remove(login).map(|id| Event { review_id: Some(id), ..dismissal }),
        );
    }

    fn person(&self, login: &str) -> Account {
        self.people
            .get(&login.to_lowercase())
            .cloned()
            .unwrap_or_else(|| named(None, login.to_owned(), false))
    }

    /// The summary of a review is an ordinary note, written together with its verdict.
    fn join_summaries(&mut self) {
        let mut place = 0;
        while let Some([first, second]) = self.events.get(place..place + 2) {
            let summary = match [first.kind, second.kind] {
                _ if !are_one_review(first, second) => None,
                [EventKind::Commented, EventKind::Reviewed] => Some(place),
                [EventKind::Reviewed, EventKind::Commented] => Some(place + 1),
                _ => None,
            };
            if let Some(Event { hints, tone, .. }) = summary.map(|at| self.events.remove(at)) {
                (self.events[place].hints, self.events[place].tone) = (hints, tone);
            }
            place += 1;
        }
    }

    /// GitLab does not say which comments on lines were submitted together, but their times do. Those
    /// that came without a verdict make a review that only comments.
    fn join_reviews(&mut self) {
        let is_review = |event: &&Event<Account>| event.kind == EventKind::Reviewed;
        let mut reviews = Vec::from_iter(self.events.iter().filter(is_review).cloned());
        let known = reviews.len();
        for comment in self.events.iter_mut().filter(|event| event.kind == EventKind::LineCommented)
        {
            let is_its = |review: &&Event<Account>| are_one_review(review, comment);
            comment.review_id = reviews.iter().find(is_its).map_or(comment.id, |review| review.id);
            if comment.review_id == comment.id {
                let review = Event::new(EventKind::Reviewed, comment.at, comment.actor.clone());
                reviews.push(Event {
                    id: comment.id,
                    verdict: Some(Verdict::Commented),
                    association: comment.association,
                    ..review
                });
            }
        }
        self.events.extend(reviews.drain(known..));
    }
}

fn are_one_review(a: &Event<Account>, b: &Event<Account>) -> bool {
    a.actor == b.actor && (a.at.earliest - b.at.earliest).num_seconds().abs() <= ONE_REVIEW
}

/// The kind of a note that says no more than that.
fn plain_kind(body: &str) -> Option<EventKind> {
    use EventKind::*;
    const STARTS: [(&str, EventKind); 9] = [
        ("marked this merge request as **draft**", ConvertedToDraft),
        ("marked as a **Work In Progress**", ConvertedToDraft),
        ("marked this merge request as **ready**", ReadyForReview),
        ("unmarked as a **Work In Progress**", ReadyForReview),
        ("enabled an automatic merge", AutoMergeEnabled),
        ("canceled the automatic merge", AutoMergeDisabled),
        ("aborted the automatic merge", AutoMergeDisabled),
        ("started a merge train", AddedToMergeQueue),
        ("added this merge request to the merge train", AddedToMergeQueue),
    ];
    // Before 2020, a change of state was a note too.
    match body.strip_prefix("Status changed to ").unwrap_or(body) {
        "merged" => Some(Merged),
        "closed" => Some(Closed),
        "reopened" => Some(Reopened),
        _ => {
            let unlinked = body.replacen("[merge train]", "merge train", 1);
            STARTS.iter().find(|(start, _)| unlinked.starts_with(start)).map(|(_, kind)| *kind)
        }
    }
}

fn logins(text: &str) -> impl Iterator<Item = &str> {
    MENTION.find_iter(text).map(|found| &found.as_str()[1..])
}

/// The note marks what differs between the titles, in Markdown or, since 2025, in HTML.
fn old_title(body: &str) -> Option<String> {
    let title = match body.starts_with("<p>changed title from")
        || body.starts_with("<div>changed title from")
    {
        true => Html::parse_fragment(body)
            .select(&Selector::parse("code").ok()?)
            .next()?
            .text()
            .collect(),
        false => OLD_TITLE.captures(body)?[1].replace("{-", "").replace("-}", ""),
    };
    Some(title.replace('\0', ""))
}

fn association(note: &Value) -> Option<Association> {
    Some(match (note.get("maxAccessLevelOfAuthor")?, note["authorIsContributor"] == true) {
        (Value::String(_), _) => Association::Member,
        (_, true) => Association::Contributor,
        _ => Association::Stranger,
    })
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    /// One line for each event that these system notes give. Bo writes them, a minute apart.
    fn read(bodies: &[&str]) -> Vec<String> {
        let note = |(id, body): (usize, &&str)| {
            let (at, author) =
                (format!("2026-03-02T10:{id:02}:00Z"), json!({"id": 2, "username": "bo"}));
            json!({"id": format!("gid://gitlab/Note/{id}"), "system": true, "body": body, "createdAt": at, "author": author})
        };
        let notes = Vec::from_iter(bodies.iter().enumerate().map(note));
        let line = |event: Event<Account>| {
            let (verdict, review) = (
                event.verdict.map(|one| one.to_string()),
                event.review_id.map(|id| id.to_string()),
            );
            let parts = [
                Some(event.kind.to_string()),
                verdict,
                review,
                event.person.map(|one| one.login),
                event.subject,
            ];
            Vec::from_iter(parts.into_iter().flatten()).join(" ")
        };
        History::of(&notes, &[], &ApprovalPatterns::default())
            .events
            .into_iter()
            .map(line)
            .collect()
    }

    #[test]
    fn an_approval_ends_in_three_ways() {
        for end in [
            "unapproved this merge request",
            "reset approvals from @cy, @Bo, and @di by pushing to the branch",
            "requested review from @bo and removed approval",
        ] {
            let events = read(&["approved this merge request", end]);
            assert_eq!(events[..2], ["reviewed approved", "review_dismissed 0"], "{end}");
        }
    }

    #[test]
    fn one_note_can_ask_some_and_release_others() {
        assert_eq!(
            read(&["requested review from @a.b and @cy and removed review request for @di"]),
            ["review_requested a.b", "review_requested cy", "review_request_removed di"]
        );
    }

    #[test]
    fn a_new_base_gives_the_old_one() {
        let events = read(&[
            "changed target branch from `a` to `b`",
            "deleted the `b` branch. This merge request now targets the `main` branch",
            "deleted the `c` branch",
        ]);
        assert_eq!(events, ["base_changed a", "retargeted b"]);
    }

    #[test]
    fn a_rebase_pushes_only_its_own_commits() {
        let list = "<ul><li>11111111...22222222 - 2 commits from branch <code>main</code></li><li>abcdef01 - Fix</li></ul>";
        assert_eq!(
            read(&[&format!("added 3 commits\n\n{list}"), "added 9 commits"]),
            ["pushed abcdef01", "committed"]
        );
    }

    #[test]
    fn a_rename_gives_the_old_title_in_either_form() {
        let html = r#"<p>changed title from <code class="idiff">A &lt;<span class="idiff deletion">b</span></code> to <code class="idiff">A</code></p>"#;
        assert_eq!(
            read(&["changed title from **{-Old-} one** to **{+New+} one**", html]),
            ["renamed Old one", "renamed A <b"]
        );
    }

    #[test]
    fn other_notes_are_known_by_their_start_or_are_harmless() {
        let events = read(&[
            "marked this merge request as **draft** from 1a2b3c4d",
            "unmarked as a **Work In Progress**",
            "added this merge request to the [merge train](https://lab.test/t) at position 2",
            "removed this merge request from the merge train because the pipeline failed",
            "Status changed to merged",
            "mentioned in commit 1a2b3c4d",
            "approved the budget",
            "",
        ]);
        let kinds = "converted_to_draft ready_for_review added_to_merge_queue removed_from_merge_queue merged";
        assert_eq!(events.join(" "), kinds);
    }
}
