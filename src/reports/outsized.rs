//! The few pull requests that make up much of a total.

use serde::Serialize;
use utoipa::ToSchema;

use super::View;
use crate::model::ItemKey;

const MOST_NAMED: usize = 3;
/// They are named from this share of the total on, if they are at most a fifth of all.
const LARGE_SHARE: f64 = 0.4;

/// Up to three pull requests that make up 40% or more of a total.
#[derive(Debug, Clone, Serialize, ToSchema)]
pub(crate) struct Outsized {
    /// Each as `owner/name#number`, the longest first.
    pub pulls: Vec<String>,
    /// Their share of the total, from 0 to 1.
    pub share: f64,
}

/// A sum of durations that remembers its largest parts.
#[derive(Debug, Default, Clone)]
pub(super) struct Total {
    pub seconds: i64,
    count: usize,
    largest: [Option<(i32, ItemKey)>; MOST_NAMED],
}

impl Total {
    #[inline]
    pub(super) fn add(&mut self, seconds: i32, pull: ItemKey) {
        (self.seconds, self.count) = (self.seconds + i64::from(seconds), self.count + 1);
        if Some((seconds, pull)) > self.largest[MOST_NAMED - 1] {
            self.largest[MOST_NAMED - 1] = Some((seconds, pull));
            self.largest.sort_unstable_by(|a, b| b.cmp(a));
        }
    }

    pub(super) fn outsized(&self, view: &View) -> Option<Outsized> {
        let mut few = Outsized { pulls: Vec::new(), share: 0.0 };
        for (seconds, (repo, number)) in self.largest.iter().flatten().take(self.count / 5) {
            let reference = view.reader.visible[repo].forge().reference(*number);
            few.pulls.push(format!("{}{reference}", view.reader.repo_name(*repo)));
            few.share += f64::from(*seconds) / self.seconds as f64;
            if few.share >= LARGE_SHARE {
                return Some(few);
            }
        }
        None
    }
}
