//! The kinds of pack: where each is stored, which facts it comes from, and how it is read.

use std::ops::Range;

use serde::Deserialize;

use super::facts::Fact;
use crate::dimensions::Bits;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Kind {
    Openings,
    Merges,
    /// The merges that a bot opened, or that only bots reviewed.
    BotMerges,
    Reviews,
    Comments,
    Requests,
}

impl Kind {
    pub const ALL: [Self; 6] = [
        Self::Openings,
        Self::Merges,
        Self::BotMerges,
        Self::Reviews,
        Self::Comments,
        Self::Requests,
    ];

    /// In `packs`.
    pub(in crate::store) fn column(self) -> &'static str {
        match self {
            Self::Openings => "openings",
            Self::Merges => "merges",
            Self::BotMerges => "bot_merges",
            Self::Reviews => "reviews",
            Self::Comments => "comments",
            Self::Requests => "requests",
        }
    }

    pub(in crate::store) fn table(self) -> &'static str {
        match self {
            Self::Openings | Self::Merges | Self::BotMerges => "pull_facts",
            Self::Reviews => "review_facts",
            Self::Comments => "comment_facts",
            Self::Requests => "request_facts",
        }
    }

    /// The column of its table that dates a fact.
    pub(in crate::store) fn time(self) -> &'static str {
        match self {
            Self::Openings => "opened_at",
            Self::Merges | Self::BotMerges => "ended_at",
            Self::Reviews | Self::Comments | Self::Requests => "at",
        }
    }

    /// A row's bytes, as an expression over its table; NULL where it has no fact of this kind.
    pub(in crate::store) fn packed(self) -> &'static str {
        match self {
            Self::Openings => "packed_opening",
            Self::Merges => "packed_merge",
            Self::BotMerges => {
                "CASE WHEN author_is_bot OR (bot_reviewed AND NOT reviewed) THEN packed_merge END"
            }
            Self::Reviews | Self::Comments | Self::Requests => "packed",
        }
    }

    /// Hands over the pack's facts that fall in these seconds and belong to these items of its part.
    pub(in crate::store) fn unpack(
        self,
        pack: &[u8],
        window: Range<i64>,
        items: Bits,
        mut take: impl FnMut(Fact<'_>),
    ) -> postcard::Result<()> {
        let mut take = |fact: Fact<'_>| {
            if window.contains(&fact.at()) && items.contains(fact.number() as u8) {
                take(fact);
            }
        };
        match self {
            Self::Openings => each(pack, |opening| take(Fact::Opening(&opening))),
            Self::Merges | Self::BotMerges => each(pack, |merge| take(Fact::Merge(&merge))),
            Self::Reviews => each(pack, |review| take(Fact::Review(&review))),
            Self::Comments => each(pack, |comment| take(Fact::Comment(&comment))),
            Self::Requests => each(pack, |request| take(Fact::Request(&request))),
        }
    }
}

fn each<'p, R: Deserialize<'p>>(
    mut pack: &'p [u8],
    mut take: impl FnMut(R),
) -> postcard::Result<()> {
    while !pack.is_empty() {
        let fact;
        (fact, pack) = postcard::take_from_bytes(pack)?;
        take(fact);
    }
    Ok(())
}
