//! Items, events and facts as the lines of text that `COPY` takes.

use std::collections::BTreeMap;

use super::cells::{Bytes, Cell, List};
use super::facts::encode;
use crate::model::dimensions::{Stored, UNKNOWN};
use crate::model::{
    Asked, CheckFacts, Clock, Item, ItemFacts, ItemKey, RepoId, Second, Tone, short_seconds,
};

pub(super) const COPY_FORMAT: &str = r"(FORMAT csv, ESCAPE '\')";

/// The first holds what reports need. The others are for the SQL views, sync and the writer.
pub(super) const FACT_TABLES: [&str; 4] =
    ["item_facts", "pull_facts", "review_facts", "request_facts"];

/// A table's columns in the order in which its rows are written here.
pub(super) fn columns(table: &str) -> &'static str {
    match table {
        "items" => "repo_id, number, kind, header, coverage, patterns, source_version, code, files_are_due",
        "events" => {
            "repo_id, number, at, width, position, actor_id, github_id, review_id, person_id,
             milestone, tie, kind, verdict, tone, subject, association, mention, hints"
        }
        "item_facts" => "repo_id, number, open_in_milestone, value",
        "pull_facts" => {
            "repo_id, number, author_id, author_is_bot, owner_id, merged_by_id, state, opened_at,
             ended_at, stage, waiting_on, waiting_since, last_active_at, has_conflict, lines, rounds,
             lifetime, draft, closed, awaiting_review, approved, first_review, first_response,
             on_reviewers, on_author, base, labels, dimensions, marks, merger_id, outcome,
             outsider_waiting_on, outsider_waiting_since"
        }
        "review_facts" => "repo_id, number, actor_id, at, is_bot",
        "request_facts" => "repo_id, number, actor_id, team, at, response, outcome, is_inferred",
        "check_facts" => "repo_id, number, first_at, last_at, blocked_since, failing, summary, pushes",
        other => unreachable!("no rows are written to {other}"),
    }
}

/// The rows of one table, with cells in the order of its [`columns`].
#[derive(Debug, Default)]
pub(crate) struct Rows {
    text: Vec<u8>,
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

    fn end(&mut self) {
        self.text.pop();
        self.text.push(b'\n');
    }

    pub(super) fn of_checks(facts: &[(ItemKey, CheckFacts)]) -> Self {
        let mut rows = Self::default();
        for (key, facts) in facts {
            let (first_at, last_at) = facts.during.unzip();
            rows.start(*key)
                .cell(first_at)
                .cell(last_at)
                .cell(facts.blocked_since)
                .cell(List(facts.failing.iter().map(String::as_str)))
                .cell(Bytes(encode(&(&facts.summary, &facts.waits))))
                .cell(Bytes(encode(&facts.pushes)))
                .end();
        }
        rows
    }

    pub(super) fn as_bytes(&self) -> &[u8] {
        &self.text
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
                .cell(short_seconds(event.at.width()))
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

/// Rows for each of the [`FACT_TABLES`].
#[derive(Debug, Default)]
pub(crate) struct FactRows(pub(super) [Rows; FACT_TABLES.len()]);

impl FactRows {
    pub(crate) fn add(&mut self, repo: RepoId, facts: &ItemFacts) {
        let ([items, pulls, reviews, requests], key) = (&mut self.0, (repo, facts.row.number));
        let stay = facts.stays.iter().find(|stay| stay.left_at.is_none() && !stay.is_closed());
        let milestone = stay.filter(|_| !facts.row.is_pull()).and_then(|stay| stay.milestone.get());
        items.start(key).cell(milestone).cell(Bytes(encode(facts))).end();
        if facts.row.is_pull() {
            pulls.start(key).add_pull(facts);
        }
        for review in &facts.reviews {
            reviews
                .start(key)
                .cell(review.actor)
                .cell(review.when.at.time())
                .cell(review.is_bot)
                .end();
        }
        for request in facts.requests.iter().filter(|request| !request.is_assignment) {
            let team =
                if let Asked::Team(team) = &request.asked { Some(team.as_str()) } else { None };
            requests
                .start(key)
                .cell(request.asked.person())
                .cell(team)
                .cell(request.when.at.time())
                .cell(request.response.on(Clock::Calendar).get())
                .cell(request.outcome.as_str())
                .cell(request.is_inferred)
                .end();
        }
    }
}

impl Rows {
    fn add_pull(&mut self, facts: &ItemFacts) {
        let ItemFacts { row, values, marks, .. } = facts;
        let for_outsider = row.open().and_then(|open| open.for_outsider.as_ref());
        let (open, times) = (row.open(), row.times.on(Clock::Calendar));
        let known = |wanted| {
            let of_dimension = values.iter().filter(move |(dimension, _)| *dimension == wanted);
            of_dimension.filter_map(|(_, value)| value.as_deref())
        };
        let mut dimensions = BTreeMap::<_, Vec<_>>::new();
        for (dimension, value) in values.iter().filter(|(dimension, _)| *dimension != Stored::Path)
        {
            dimensions
                .entry(dimension.as_str())
                .or_default()
                .push(value.as_deref().unwrap_or(UNKNOWN));
        }
        self.cell(row.author)
            .cell(row.author_is_bot)
            .cell(row.owner())
            .cell(facts.merged_by())
            .cell(row.state.map(|state| state.as_str()))
            .cell(row.opened_at.time())
            .cell(row.end().map(Second::time))
            .cell(open.map(|open| open.stage.as_str()))
            .cell(open.map(|open| open.standing.waiting_on.as_str()))
            .cell(open.map(|open| open.standing.since.time()))
            .cell(open.map(|open| open.last_active_at.time()))
            .cell(row.has_conflict)
            .cell(row.lines.get())
            .cell(row.rounds.get())
            .cell(times.lifetime.get())
            .cell(times.draft.get())
            .cell(times.closed.get())
            .cell(times.awaiting_review.get())
            .cell(times.approved.get())
            .cell(times.first_review.get())
            .cell(times.first_response.get())
            .cell(times.on_reviewers.get())
            .cell(times.on_author.get())
            .cell(known(Stored::Base).next())
            .cell(List(known(Stored::Label)))
            .cell(serde_json::to_string(&dimensions).ok().as_deref())
            .cell(List(marks.iter().copied()))
            .cell(row.is_merged().then_some(row.merger))
            .cell(row.ending.map(|ending| ending.as_str()))
            .cell(for_outsider.map(|standing| standing.waiting_on.as_str()))
            .cell(for_outsider.map(|standing| standing.since.time()))
            .end();
    }
}
