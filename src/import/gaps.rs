//! What the imported files, taken together, do not say about their pull requests.

use std::collections::HashMap;

use crate::model::{Account, Body, Item, ItemKind, Record, Time, stable_hash};

const PULL: u8 = 1;
const HEADER: u8 = 1 << 1;
const REVIEWS: u8 = 1 << 2;
const COMMENTS: u8 = 1 << 3;
const REQUESTS: u8 = 1 << 4;
const STATES: u8 = 1 << 5;
const OUTCOME: u8 = 1 << 6;

/// What may be lacking, and what follows from that.
const LACKS: [(u8, &str); 5] = [
    (OUTCOME, "the outcome of {}: they are closed, and count once a file says if they were merged"),
    (REVIEWS, "all the reviews of {}: first review and reviewer load may show no data for them"),
    (COMMENTS, "all the comments of {}: first response may show no data for them"),
    (REQUESTS, "the review requests of {}: response times show no data for them"),
    (STATES, "the drafts and reopenings of {}: time to merge counts from opening for them"),
];

/// Numbers are dense, so one byte each in blocks keeps a million of them small.
const BLOCK: usize = 32;

#[derive(Debug, Default)]
pub(super) struct Gaps {
    known: HashMap<(u64, usize), [u8; BLOCK]>,
}

impl Gaps {
    pub(super) fn see(&mut self, records: &[Record]) {
        for record in records {
            let Body::Item(item) = &record.body else { continue };
            let repo = stable_hash(&[&record.repo.host, &record.repo.name]);
            let number = item.number.unsigned_abs() as usize;
            self.known.entry((repo, number / BLOCK)).or_default()[number % BLOCK] |= known(item);
        }
    }

    pub(super) fn notes(&self) -> impl Iterator<Item = String> {
        LACKS.iter().filter_map(|&(part, consequence)| {
            let lacks = |flags: &&u8| **flags & (PULL | HEADER | part) == PULL | HEADER;
            let count = self.known.values().flatten().filter(lacks).count() as u64;
            let pulls = super::summary::counted(count, "pull request");
            (count > 0).then(|| format!("these files lack {}", consequence.replace("{}", &pulls)))
        })
    }
}

fn known(item: &Item<Account>) -> u8 {
    let end = item.header.as_ref().map(|header| match header.merged.or(header.closed.value) {
        Some(closed) => closed.earliest,
        None => header.updated_at(),
    });
    let covers = |through: Option<Time>| through.is_some() && through >= end;
    [
        (PULL, item.kind == ItemKind::Pull),
        (HEADER, item.header.is_some()),
        (REVIEWS, covers(item.coverage.reviews)),
        (COMMENTS, covers(item.coverage.comments)),
        (REQUESTS, covers(item.coverage.requests)),
        (STATES, covers(item.coverage.states)),
        (
            OUTCOME,
            covers(item.coverage.states)
                || item.header.iter().any(|header| !header.lacks_outcome()),
        ),
    ]
    .iter()
    .filter(|(_, is_known)| *is_known)
    .fold(0, |flags, (flag, _)| flags | flag)
}
