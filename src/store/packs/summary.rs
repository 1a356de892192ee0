//! The part of a merge that most metrics need. It is stored in a column, which is read several
//! times as fast as the packs of whole merges.
//!
//! The bytes are stored, so any change to them needs a higher `ANALYSIS_VERSION`.

use super::encode;
use super::facts::{Clocks, Merge};
use crate::model::{ActorId, Bots, Facts};

/// Stands for `None`. No count or duration is negative.
const ABSENT: i32 = i32::MIN;

#[derive(Debug, PartialEq)]
pub(crate) struct MergeSummary {
    /// In seconds since 1970.
    pub at: i64,
    pub opener: Opener,
    author_is_bot: bool,
    pub slack: i32,
    pub lines: Option<i32>,
    pub waits: Clocks<Waits>,
}

/// Who opened a pull request and when, from which its teams follow.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Opener {
    pub author: ActorId,
    /// The owner of a coding agent's pull request.
    pub assignee: Option<ActorId>,
    pub at: i64,
}

#[derive(Debug, PartialEq)]
pub(crate) struct Waits {
    pub time_to_merge: i32,
    pub first_review: Option<i32>,
    pub first_response: Option<i32>,
}

impl MergeSummary {
    pub fn of(merge: &Merge<'_>) -> Self {
        Self {
            at: merge.at,
            opener: Opener {
                author: merge.author,
                assignee: merge.assignee,
                at: merge.opened_at(),
            },
            author_is_bot: merge.author_is_bot,
            slack: merge.slack,
            lines: merge.lines,
            waits: Clocks::each(|clock| {
                let times = merge.times.on(clock);
                Waits {
                    time_to_merge: times.time_to_merge(),
                    first_review: times.first_review,
                    first_response: times.first_response,
                }
            }),
        }
    }

    /// `None` unless the item is a merged pull request.
    pub fn of_item(facts: &Facts) -> Option<Self> {
        Some(Self::of(&encode::merge(0, facts, facts.pull.as_ref()?, "")?))
    }

    pub fn passes(&self, bots: Bots) -> bool {
        bots.admits_pull(self.author_is_bot, !self.author_is_bot || self.opener.assignee.is_some())
    }

    /// Fixed widths need no decoding. The time comes first, so a column has merges in its order.
    pub fn to_bytes(&self) -> Vec<u8> {
        let waits = [&self.waits.calendar, &self.waits.business]
            .map(|it| [Some(it.time_to_merge), it.first_review, it.first_response]);
        let open_to_merge = (self.at - self.opener.at) as i32;
        let numbers = [[Some(self.slack), self.lines, Some(open_to_merge)], waits[0], waits[1]];
        let mut bytes = [self.at, self.opener.author.0].map(i64::to_be_bytes).concat();
        bytes.push(self.author_is_bot.into());
        bytes.extend(
            numbers.as_flattened().iter().flat_map(|it| it.unwrap_or(ABSENT).to_be_bytes()),
        );
        bytes.extend(self.opener.assignee.iter().flat_map(|it| it.0.to_be_bytes()));
        bytes
    }

    /// `None` if they are too few.
    #[inline]
    pub fn from_bytes(bytes: &[u8]) -> Option<Self> {
        let (at, bytes) = bytes.split_first_chunk()?;
        let (author, bytes) = bytes.split_first_chunk()?;
        let (author_is_bot, bytes) = bytes.split_first()?;
        let (numbers, assignee) = bytes.split_first_chunk::<36>()?;
        let (at, numbers) = (i64::from_be_bytes(*at), numbers.as_chunks().0);
        let account = |bytes: &[u8; 8]| ActorId(i64::from_be_bytes(*bytes));
        let number = |place: usize| i32::from_be_bytes(numbers[place]);
        let optional = |place: usize| Some(number(place)).filter(|it| *it != ABSENT);
        let waits = |first: usize| Waits {
            time_to_merge: number(first),
            first_review: optional(first + 1),
            first_response: optional(first + 2),
        };
        Some(Self {
            at,
            opener: Opener {
                author: account(author),
                assignee: assignee.first_chunk().map(account),
                at: at - i64::from(number(2)),
            },
            author_is_bot: *author_is_bot != 0,
            slack: number(0),
            lines: optional(1),
            waits: Clocks { calendar: waits(3), business: waits(6) },
        })
    }
}

/// If this fails, raise `ANALYSIS_VERSION` before you change the bytes here.
#[test]
fn the_stored_layout_stays_as_it_is() {
    let summary = MergeSummary {
        at: 5,
        opener: Opener { author: ActorId(-2), assignee: Some(ActorId(9)), at: 1 },
        author_is_bot: true,
        slack: 3,
        lines: None,
        waits: Clocks {
            calendar: Waits { time_to_merge: 5, first_review: Some(6), first_response: Some(0) },
            business: Waits { time_to_merge: 7, first_review: None, first_response: Some(8) },
        },
    };
    let expected = "0000000000000005 fffffffffffffffe 01 00000003 80000000 00000004 \
                    00000005 00000006 00000000 00000007 80000000 00000008 0000000000000009";
    let bytes = hex::decode(expected.replace(' ', "")).unwrap();
    assert_eq!(summary.to_bytes(), bytes);
    assert_eq!(MergeSummary::from_bytes(&bytes), Some(summary));
    assert_eq!(MergeSummary::from_bytes(&bytes[..52]), None);
}
