//! The sentence with which each page answers its question. Each tells no data from none, and states
//! nothing that the page's rows would contradict.

mod code;
mod merging;
mod people;
#[cfg(test)]
mod tests;

pub(crate) use self::code::{ai, ai_reviews, areas, checks};
pub(crate) use self::merging::{
    NO_MERGES, change, marker, milestones, newcomers, owing_to, time_to_merge, turns,
};
pub(crate) use self::people::{bot, bots, reviewers};
