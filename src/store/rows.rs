//! Facts and events as lines of text. One line suits both `COPY` and a row literal.

use super::cells::seconds;
use super::cells::{Cell, List, Packed};
use super::packs::{Touched, columns::Changes, encode};
use crate::analysis::origins::{self, Mark, Signs};
use crate::analysis::{Participants, Rules, Timeline, analyse};
use crate::dimensions::{ItemValues, Part, Subject};
use crate::model::{
    ActorId, Asked, CheckFacts, Facts, Item, ItemKey, ItemKind, Span, Time, Tone, word_beginnings,
};

pub(super) const COPY_FORMAT: &str = r"(FORMAT csv, ESCAPE '\')";

pub(super) const FACT_TABLES: [&str; 5] =
    ["pull_facts", "review_facts", "comment_facts", "request_facts", "milestone_facts"];

/// A table's columns in the order in which its rows are written here. A row literal has no names,
/// so this must also be the table's own order.
pub(super) fn columns(table: &str) -> &'static str {
    match table {
        "items" => {
            "repo_id, number, kind, header, coverage, patterns, opened_at, settled_at,
             source_version, code, files_are_due"
        }
        "events" => {
            "repo_id, number, at, width, position, actor_id, github_id, review_id, person_id,
             milestone, tie, kind, verdict, tone, subject, association, mention, hints"
        }
        "pull_facts" => {
            "repo_id, number, author_id, opened_at, ended_at, waiting_since, slack, lines, rounds,
             lifetime, b_lifetime, draft, b_draft, closed, b_closed, awaiting_review,
             b_awaiting_review, approved, b_approved, first_review, b_first_review, first_response,
             b_first_response, on_reviewers, b_on_reviewers, on_author, b_on_author, author_is_bot,
             reviewed, responded, bot_reviewed, drafts_known, requests_known, state, stage,
             waiting_on, base, labels, re_reviews, b_re_reviews, packed_opening, packed_merge,
             owner_id, last_active_at, holders, uncounted_approval, relabelled_at, merged_by_id,
             dimensions, words, marks, targets, ai_threads, has_conflict"
        }
        "review_facts" => {
            "repo_id, number, author_id, actor_id, at, previous_at, author_is_bot, is_bot, packed,
             owner_id"
        }
        "comment_facts" => {
            "repo_id, number, author_id, actor_id, at, author_is_bot, is_bot, packed, owner_id"
        }
        "request_facts" => {
            "repo_id, number, author_id, actor_id, at, response, author_is_bot, outcome, team,
             packed, owner_id, is_inferred"
        }
        "milestone_facts" => {
            "repo_id, number, author_id, joined_at, left_at, milestone, is_pull, author_is_bot,
             is_closed, title, labels, toggles, owner_id, joined_title, relabelled_at"
        }
        "check_facts" => {
            "repo_id, number, first_at, last_at, merged_at, is_open, blocked_since, failing, summary, pushes"
        }
        other => unreachable!("no rows are written to {other}"),
    }
}

/// The rows of one table, with cells in the order of its [`columns`].
#[derive(Debug, Default)]
pub struct Rows {
    text: Vec<u8>,
    ends: Vec<usize>,
}

impl Rows {
    fn start(&mut self, (repo, number): ItemKey) -> &mut Self {
        self.cell(repo.0).cell(number)
    }

    fn cell(&mut self, value: impl Cell) -> &mut Self {
        value.write(&mut self.text);
        self.text.push(b',');
        self
    }

    fn span(&mut self, span: Option<Span>) -> &mut Self {
        self.cell(span.map(|s| seconds(s.calendar))).cell(span.map(|s| seconds(s.business)))
    }

    fn end(&mut self) {
        self.text.pop();
        self.ends.push(self.text.len());
        self.text.push(b'\n');
    }

    pub(super) fn of_checks(facts: &[(ItemKey, CheckFacts)]) -> Self {
        let mut rows = Self::default();
        for (key, facts) in facts {
            let (first_at, last_at) = facts.during.unzip();
            rows.start(*key)
                .cell(first_at)
                .cell(last_at)
                .cell(facts.merged_at)
                .cell(facts.is_open)
                .cell(facts.blocked_since)
                .cell(List(facts.failing.iter().map(String::as_str)))
                .cell(Packed(&facts.summary))
                .cell(Packed(&facts.pushes))
                .end();
        }
        rows
    }

    pub(super) fn as_bytes(&self) -> &[u8] {
        &self.text
    }

    pub(super) fn literals(&self) -> Vec<String> {
        let starts = [0].into_iter().chain(self.ends.iter().map(|end| end + 1));
        let rows = starts.zip(&self.ends).map(|(start, end)| &self.text[start..*end]);
        rows.map(|row| format!("({})", String::from_utf8_lossy(row))).collect()
    }
}

/// Rows for `items` and `events`.
#[derive(Debug, Default)]
pub struct ItemRows {
    pub(super) items: Rows,
    pub(super) events: Rows,
}

impl ItemRows {
    pub fn add(&mut self, key: ItemKey, item: &Item) -> serde_json::Result<()> {
        self.events.add_events(key, item);
        self.items.add_item(key, item)
    }
}

impl Rows {
    pub(super) fn add_item(&mut self, key: ItemKey, item: &Item) -> serde_json::Result<()> {
        let header = item.header.as_ref().map(serde_json::to_string).transpose()?;
        let code = (!item.code.is_empty()).then(|| serde_json::to_string(&item.code));
        self.start(key)
            .cell(item.kind.as_str())
            .cell(header.as_deref())
            .cell(serde_json::to_string(&item.coverage)?.as_str())
            .cell(item.patterns)
            .cell(item.header.as_ref().map(|header| header.opened.midpoint()))
            .cell(item.settled_at())
            .cell(i32::from(item.source_version))
            .cell(code.transpose()?.as_deref())
            .cell(item.header.as_ref().is_some_and(|header| {
                let ended_at = header.merged.max(header.closed.value).map(|end| end.latest);
                item.code.has_stale_files(header.updated_at(), ended_at)
            }))
            .end();
        Ok(())
    }

    pub(super) fn add_events(&mut self, key: ItemKey, item: &Item) {
        for (position, event) in (0_i32..).zip(&item.events) {
            self.start(key)
                .cell(event.at.earliest)
                .cell(seconds(event.at.width()))
                .cell(position)
                .cell(event.actor)
                .cell(event.id)
                .cell(event.review_id)
                .cell(event.person)
                .cell(event.milestone)
                .cell(i32::from(event.tie))
                .cell(event.kind.as_str())
                .cell(event.verdict.map(|verdict| verdict.as_str()))
                .cell((event.tone != Tone::Plain).then(|| event.tone.as_str()))
                .cell(event.subject.as_deref())
                .cell(event.association.map(|association| association.as_str()))
                .cell(event.mention)
                .cell(Some(event.hints.bits()).filter(|bits| *bits != 0))
                .end();
        }
    }
}

/// Rows for the tables of facts.
#[derive(Debug, Default)]
pub struct FactRows {
    pulls: Rows,
    reviews: Rows,
    comments: Rows,
    requests: Rows,
    stays: Rows,
    pub(super) touched: Touched,
    pub(super) columns: Changes,
}

/// What a pull request's row holds for search and for the SQL views.
#[derive(Default)]
struct Lookups {
    merged_by: Option<ActorId>,
    dimensions: Option<String>,
    words: Option<String>,
    marks: Vec<i64>,
    targets: Vec<i64>,
    has_conflict: bool,
}

impl FactRows {
    pub(super) fn tables(&self) -> impl Iterator<Item = (&'static str, &Rows)> {
        let Self { pulls, reviews, comments, requests, stays, .. } = self;
        FACT_TABLES.into_iter().zip([pulls, reviews, comments, requests, stays])
    }

    /// Analyses an item, and adds its facts and the values of its dimensions. `as_of` replays the
    /// item for any moment before `settled_at`.
    pub(crate) fn derive(
        &mut self,
        key: ItemKey,
        timeline: &Timeline,
        settled_at: Time,
        (rules, participants): (&Rules, &Participants),
    ) -> Facts {
        let (facts, header) = (analyse(timeline, rules, participants), &timeline.header);
        let values =
            ItemValues::of(&Subject { timeline, facts: &facts, participants, rules }, settled_at);
        let lookups = Lookups {
            merged_by: header.merged.and(header.merged_by),
            dimensions: serde_json::to_string(&values.texts()).ok(),
            words: Some(word_beginnings(&header.title.value)),
            marks: origins::marks(timeline).map(Mark::hash).collect(),
            targets: Signs::of(timeline, rules).targets().into_iter().map(Mark::hash).collect(),
            has_conflict: timeline.conflict_since().is_some(),
        };
        self.add_rows(key, timeline.kind, &facts, &lookups);
        let (part, offset) = Part::of(key);
        self.columns.entry(part).or_default().put(offset, values);
        facts
    }

    /// Adds the facts alone, without dimensions.
    pub fn add(&mut self, key: ItemKey, kind: ItemKind, facts: &Facts) {
        self.add_rows(key, kind, facts, &Lookups::default());
    }

    fn add_rows(&mut self, key: ItemKey, kind: ItemKind, facts: &Facts, lookups: &Lookups) {
        for membership in &facts.stays {
            self.touched.milestones.add(key.0, kind, membership);
            self.stays
                .start(key)
                .cell(facts.author)
                .cell(membership.joined_at)
                .cell(membership.left_at)
                .cell(membership.milestone)
                .cell(kind == ItemKind::Pull)
                .cell(facts.author_is_bot)
                .cell(membership.closed_at().is_some())
                .cell(membership.title.as_deref())
                .cell(List(facts.labels.iter().map(String::as_str)))
                .cell(List(membership.toggles.iter().copied()))
                .cell(facts.owner)
                .cell(membership.joined_title.as_deref())
                .cell(facts.relabelled_at)
                .end();
        }
        let Some(pull) = &facts.pull else { return };
        let reviews = facts.reviews.iter().map(|review| review.at);
        let comments = facts.comments.iter().map(|comment| comment.at);
        let requests = facts.requests.iter().map(|request| request.at);
        let ends = [pull.opened_at].into_iter().chain(pull.ended_at);
        for at in ends.chain(reviews).chain(comments).chain(requests) {
            self.touched.fact(key, at);
        }
        let threads = Some(&pull.ai_threads).filter(|threads| !threads.is_empty());
        let time = pull.review_time.as_ref();
        let waits = time.map(|time| time.re_reviews.iter());
        self.pulls
            .start(key)
            .cell(facts.author)
            .cell(pull.opened_at)
            .cell(pull.ended_at)
            .cell(pull.standing.map(|standing| standing.since))
            .cell(seconds(pull.slack))
            .cell(pull.lines)
            .cell(time.map(|time| time.rounds))
            .span(pull.lifetime)
            .span(pull.draft)
            .span(pull.closed)
            .span(time.map(|time| time.awaiting_review))
            .span(time.map(|time| time.approved))
            .span(pull.first_review)
            .span(pull.first_response)
            .span(time.map(|time| time.on_reviewers))
            .span(time.map(|time| time.on_author))
            .cell(facts.author_is_bot)
            .cell(pull.reviewed)
            .cell(pull.responded)
            .cell(pull.bot_reviewed)
            .cell(pull.drafts_known)
            .cell(pull.requests_known)
            .cell(pull.state.as_str())
            .cell(pull.standing.map(|standing| standing.stage.as_str()))
            .cell(pull.standing.map(|standing| standing.waiting_on.as_str()))
            .cell(pull.base.as_deref())
            .cell(List(facts.labels.iter().map(String::as_str)))
            .cell(waits.clone().map(|waits| List(waits.map(|wait| seconds(wait.calendar)))))
            .cell(waits.map(|waits| List(waits.map(|wait| seconds(wait.business)))))
            .cell(Packed(encode::opening(key.1, facts, pull)))
            .cell(encode::merge(key.1, facts, pull, &facts.labels.join("\n")).map(Packed))
            .cell(facts.owner)
            .cell(pull.last_active_at)
            .cell(pull.standing.and_then(|_| serde_json::to_string(&pull.holders).ok()).as_deref())
            .cell(pull.uncounted_approval.map(|word| word.as_str()))
            .cell(facts.relabelled_at)
            .cell(lookups.merged_by)
            .cell(lookups.dimensions.as_deref())
            .cell(lookups.words.as_deref())
            .cell(List(lookups.marks.iter().copied()))
            .cell((!lookups.targets.is_empty()).then(|| List(lookups.targets.iter().copied())))
            .cell(threads.and_then(|it| serde_json::to_string(it).ok()).as_deref())
            .cell(lookups.has_conflict)
            .end();
        for review in &facts.reviews {
            self.reviews
                .start(key)
                .cell(facts.author)
                .cell(review.actor)
                .cell(review.at)
                .cell(review.previous_at)
                .cell(facts.author_is_bot)
                .cell(review.is_bot)
                .cell(Packed(encode::review(key.1, facts, pull, review)))
                .cell(facts.owner)
                .end();
        }
        for comment in &facts.comments {
            self.comments
                .start(key)
                .cell(facts.author)
                .cell(comment.actor)
                .cell(comment.at)
                .cell(facts.author_is_bot)
                .cell(comment.is_bot)
                .cell(Packed(encode::comment(key.1, facts, comment)))
                .cell(facts.owner)
                .end();
        }
        for request in &facts.requests {
            let (person, team) = match &request.asked {
                Asked::Person(person) => (Some(*person), None),
                Asked::Team(team) => (None, Some(team.as_str())),
            };
            self.requests
                .start(key)
                .cell(facts.author)
                .cell(person)
                .cell(request.at)
                .cell(request.response.map(|response| seconds(response.calendar)))
                .cell(facts.author_is_bot)
                .cell(request.outcome.as_str())
                .cell(team)
                .cell(Packed(encode::request(key.1, request)))
                .cell(facts.owner)
                .cell(request.is_inferred)
                .end();
        }
    }
}
