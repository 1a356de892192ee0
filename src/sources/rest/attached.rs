//! The lists that python-github-backup attaches to a pull request or an issue.

use serde::Deserialize;

use super::item::{Fields, Timeline};
use super::timeline::{Comment, Entry, ListedCommit, Review, Tolerant};
use crate::model::{Account, Body, Coverage, Event, Header, ItemKind, Record, Time};
use crate::sources::Context;
use crate::sources::scalars::List;

/// Each list is there only if the backup was made with the option for it.
#[derive(Deserialize)]
#[serde(bound = "'de: 'a")]
pub(in crate::sources) struct Attached<'a> {
    /// A pull request's comments on code, or an issue's conversation.
    comment_data: Option<List<Comment<'a>>>,
    /// A pull request's conversation.
    comment_regular_data: Option<List<Comment<'a>>>,
    review_data: Option<List<Review<'a>>>,
    commit_data: Option<List<ListedCommit<'a>>>,
    event_data: Option<List<Tolerant<'a>>>,
}

fn entries<T>(list: &Option<List<T>>) -> impl Iterator<Item = &T> {
    list.iter().flat_map(|list| &list.0)
}

impl Attached<'_> {
    pub(crate) fn lacks_reviews(&self) -> bool {
        self.comment_regular_data.is_some() && self.review_data.is_none()
    }

    /// The item with these lists. `is_listed_issue` says that it has an issue's shape, which a
    /// pull request may have too.
    pub(crate) fn records(
        mut self,
        fields: &Fields<'_>,
        kind: ItemKind,
        is_listed_issue: bool,
        context: &Context,
    ) -> Result<Vec<Record>, String> {
        if is_listed_issue {
            self.comment_regular_data = self.comment_data.take();
        }
        let patterns = &context.patterns;
        let mut events = Vec::from_iter(entries(&self.commit_data).filter_map(ListedCommit::event));
        let has_events = self.event_data.is_some();
        let listed = self.event_data.take().into_iter().flat_map(|list| list.0);
        for entry in listed.filter_map(Option::<Entry>::from) {
            entry.decode_into(&mut events, patterns)?;
        }
        events.extend(entries(&self.comment_regular_data).map(|comment| comment.event(patterns)));
        events.extend(entries(&self.review_data).filter_map(|review| review.event(patterns)));
        events.extend(entries(&self.comment_data).map(Comment::line_event));
        let mut records =
            fields.records(kind, &fields.repo(context)?, events, Timeline::Part, patterns);
        for record in &mut records {
            let Body::Item(item) = &mut record.body else { continue };
            let through = |is_listed: bool| is_listed.then_some(record.seen_at);
            // Without its reviews, the first comment is taken for the first response, and no more.
            let answered =
                item.header.as_ref().and_then(|header| first_answer(header, &item.events));
            let has_line_comments = self.comment_data.is_some();
            item.coverage = Coverage {
                reviews: through(self.review_data.is_some())
                    .or(answered.filter(|_| has_line_comments)),
                comments: through(self.comment_regular_data.is_some()).or(item.coverage.comments),
                requests: through(has_events),
                states: through(has_events),
            };
        }
        Ok(records)
    }
}

/// When a person other than the author first wrote something.
fn first_answer(header: &Header<Account>, events: &[Event<Account>]) -> Option<Time> {
    let is_other = |who: &Account| !who.is_app && who.login != header.author.login;
    let answers = events
        .iter()
        .filter(|event| event.kind.is_written() && event.actor.as_ref().is_some_and(is_other));
    answers.map(|event| event.at.latest).min()
}
