//! The items that a forge failed to give, and when each is asked for again.

use std::collections::BTreeMap;
use std::time::Duration;

use chrono::SubsecRound;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::base::backoff;
use crate::model::{Forge, Time};

const FIRST_WAIT: Duration = Duration::from_mins(5);
const LONGEST_WAIT: Duration = Duration::from_hours(6);
const MOST_NAMED: usize = 5;

/// A pull request or issue that is missing, or stored only in part.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct UnreadItem {
    /// Its number in the repository.
    pub number: i32,
    /// What the forge said the last time.
    pub error: String,
    /// How often it has been tried.
    pub attempts: u32,
    /// When it is tried next.
    #[schema(value_type = String, format = DateTime)]
    pub retry_at: Time,
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub(super) struct Unread(BTreeMap<i32, UnreadItem>);

impl Unread {
    /// Most failures pass at once, so the first retries do not wait. A time-out gets fewer of
    /// those, because GitHub charges extra for it.
    pub(super) fn add(&mut self, number: i32, error: &str, timed_out: bool, now: Time) {
        let attempts = self.0.get(&number).map_or(0, |item| item.attempts) + 1;
        let wait = match attempts.checked_sub(if timed_out { 2 } else { 3 }) {
            None => Duration::ZERO,
            Some(waits) => backoff::wait(FIRST_WAIT, waits, LONGEST_WAIT),
        };
        let error = if error.is_empty() { "only a part of it came" } else { error }.to_owned();
        let retry_at = (now + wait).trunc_subsecs(0);
        self.0.insert(number, UnreadItem { number, error, attempts, retry_at });
    }

    pub(super) fn remove(&mut self, number: i32) {
        self.0.remove(&number);
    }

    pub(super) fn contains(&self, number: i32) -> bool {
        self.0.contains_key(&number)
    }

    /// The newest first.
    pub(super) fn items(&self) -> impl Iterator<Item = &UnreadItem> {
        self.0.values().rev()
    }

    /// One line that names them, if there are any.
    pub(super) fn summary(&self, forge: Forge) -> Option<String> {
        let error = &self.items().next()?.error;
        let mut named =
            Vec::from_iter(self.items().take(MOST_NAMED).map(|item| forge.reference(item.number)));
        named.extend(
            (self.0.len() > MOST_NAMED).then(|| format!("and {} more", self.0.len() - MOST_NAMED)),
        );
        Some(format!(
            "{} could not give all of {} ({error}); the rest was read, and the next pass tries again",
            forge.name(),
            named.join(", ")
        ))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn waits_double_up_to_six_hours() {
        for (timed_out, minutes) in [
            (false, [0, 0, 5, 10, 20, 40, 80, 160, 320, 360]),
            (true, [0, 5, 10, 20, 40, 80, 160, 320, 360, 360]),
        ] {
            let mut unread = Unread::default();
            let waits = minutes.map(|_| {
                unread.add(7, "No", timed_out, Time::UNIX_EPOCH);
                unread.0[&7].retry_at.timestamp() / 60
            });
            assert_eq!(waits, minutes);
        }
    }
}
