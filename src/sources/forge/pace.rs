//! Rate limits: what a forge's headers say of them, and the waits that they cause.

use std::collections::HashMap;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use backon::ExponentialBuilder;
use chrono::{DateTime, TimeDelta};
use reqwest::header::HeaderMap;
use tokio::sync::watch;

use crate::base::backoff;
use crate::model::{Budget, Time};
use crate::sources::clock;

/// Even a client that does not wait sits out a pause this short.
const SHORT_PAUSE: Duration = Duration::from_secs(5);
const LONGEST_WAIT: Duration = Duration::from_mins(61);

/// For a failure that may pass: four more tries, over seven and a half seconds.
pub(in crate::sources) const RETRIES: ExponentialBuilder =
    ExponentialBuilder::new().with_min_delay(Duration::from_millis(500)).with_max_times(4);

/// The rate limit of a token, or of one installation of an App.
#[derive(Clone, Default)]
struct Limit {
    /// When the wait that is under way ends.
    pause: watch::Sender<Option<Time>>,
    budget: Arc<Mutex<Option<Budget>>>,
}

/// Clones share one budget.
#[derive(Clone)]
pub(crate) struct Pace {
    shared: Arc<Shared>,
    limit: Limit,
    waits_out_limits: bool,
}

struct Shared {
    has_budget_per_owner: bool,
    /// By [`Pace::payer`].
    limits: Mutex<HashMap<String, Limit>>,
    requests: AtomicU64,
    created_at: Time,
}

impl Pace {
    pub(in crate::sources) fn new(has_budget_per_owner: bool) -> Self {
        let limit = Limit::default();
        let shared = Arc::new(Shared {
            has_budget_per_owner,
            limits: Mutex::new(HashMap::from([(String::new(), limit.clone())])),
            requests: AtomicU64::new(0),
            created_at: clock::now(),
        });
        Self { shared, limit, waits_out_limits: true }
    }

    /// Whether each owner has a budget of its own, as an App's installations do.
    pub(crate) fn has_budget_per_owner(&self) -> bool {
        self.shared.has_budget_per_owner
    }

    /// Whose budget pays for this owner's repositories. It is empty where all owners share one.
    pub(crate) fn payer(&self, owner: &str) -> String {
        if self.has_budget_per_owner() { owner.to_lowercase() } else { String::new() }
    }

    pub(super) fn for_owner(&self, owner: &str) -> Self {
        let limit = lock(&self.shared.limits).entry(self.payer(owner)).or_default().clone();
        Self { limit, ..self.clone() }
    }

    pub(super) fn without_waiting(&self) -> Self {
        Self { waits_out_limits: false, ..self.clone() }
    }

    /// `None` until the forge has named a rate limit.
    pub(crate) fn budget(&self) -> Option<Budget> {
        *lock(&self.limit.budget)
    }

    /// Every budget that is known, with its payer.
    pub(crate) fn budgets(&self) -> Vec<(String, Budget)> {
        let limits = lock(&self.shared.limits);
        let known =
            |(payer, limit): (&String, &Limit)| Some((payer.clone(), (*lock(&limit.budget))?));
        limits.iter().filter_map(known).collect()
    }

    /// Whether work that can wait may spend points now.
    pub(crate) fn has_spare(&self) -> bool {
        self.budget().is_none_or(|budget| budget.has_spare(clock::now()))
    }

    /// How many times longer than usual to wait between surveys.
    pub(crate) fn slowdown(&self) -> u32 {
        self.budget().map_or(1, |budget| budget.slowdown(clock::now()))
    }

    /// When the rate limit that is being waited out ends.
    pub(crate) fn paused_until(&self) -> Option<Time> {
        self.limit.pause.borrow().filter(|until| *until > clock::now())
    }

    /// Changes whenever a wait begins or ends.
    pub(crate) fn pauses(&self) -> watch::Receiver<Option<Time>> {
        self.limit.pause.subscribe()
    }

    pub(crate) fn requests(&self) -> u64 {
        self.shared.requests.load(Relaxed)
    }

    pub(crate) fn created_at(&self) -> Time {
        self.shared.created_at
    }

    pub(in crate::sources) fn count_request(&self) {
        self.shared.requests.fetch_add(1, Relaxed);
    }

    /// Takes the budget from a reply, and holds later requests back for as long as it asks.
    pub(in crate::sources) fn note(&self, headers: &HeaderMap) {
        if let Some(budget) = budget(headers) {
            *lock(&self.limit.budget) = Some(budget);
        }
        requested_wait(headers).inspect(|wait| self.pause(*wait));
    }

    /// After a refusal that gave no time, and `earlier` such refusals in a row.
    pub(in crate::sources) fn pause_blindly(&self, earlier: u32) {
        self.pause(backoff::wait(Duration::from_mins(1), earlier, LONGEST_WAIT));
    }

    fn pause(&self, wait: Duration) {
        let until = clock::now() + wait;
        self.limit.pause.send_modify(|paused| *paused = (*paused).max(Some(until)));
    }

    /// Waits out a pause. One that was told not to wait gives the pause's end instead.
    pub(in crate::sources) async fn wait(&self) -> Result<(), Time> {
        while let Some(until) = self.paused_until() {
            let wait = (until - clock::now()).to_std().unwrap_or_default();
            if wait > SHORT_PAUSE && !self.waits_out_limits {
                return Err(until);
            }
            tokio::time::sleep(wait).await;
        }
        self.limit.pause.send_if_modified(|paused| paused.take().is_some());
        Ok(())
    }
}

pub(in crate::sources) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

pub(crate) fn header<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    headers.get(name)?.to_str().ok()
}

/// The forge's clock, which ours may not match.
pub(in crate::sources) fn date(headers: &HeaderMap) -> Time {
    let date = header(headers, "date").and_then(|text| DateTime::parse_from_rfc2822(text).ok());
    date.map_or_else(clock::now, |date| date.to_utc())
}

/// The header `RateLimit-NAME`, with or without `X-`.
fn limit_header(headers: &HeaderMap, name: &str) -> Option<i64> {
    let named = |start| header(headers, &format!("{start}ratelimit-{name}"));
    named("x-").or_else(|| named(""))?.trim().parse().ok()
}

/// `None` where the forge has no rate limit.
fn budget(headers: &HeaderMap) -> Option<Budget> {
    let points = |name| limit_header(headers, name)?.try_into().ok();
    let reset = DateTime::from_timestamp(limit_header(headers, "reset")?, 0)?;
    Some(Budget {
        points: points("limit")?,
        remaining: points("remaining")?,
        resets_at: clock::now()
            + (reset - date(headers)).clamp(TimeDelta::zero(), TimeDelta::hours(1)),
    })
}

/// How long the headers ask us to hold back, whatever became of this request.
pub(in crate::sources) fn requested_wait(headers: &HeaderMap) -> Option<Duration> {
    let until_reset = || {
        let is_spent = limit_header(headers, "remaining") == Some(0);
        let reset = limit_header(headers, "reset").filter(|_| is_spent)?;
        Some(reset.saturating_sub(date(headers).timestamp()).saturating_add(1))
    };
    let asked = header(headers, "retry-after").and_then(|text| text.trim().parse::<i64>().ok());
    let seconds = asked.or_else(until_reset)?;
    Some(Duration::from_secs(seconds.max(1).unsigned_abs()).min(LONGEST_WAIT))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn wait(pairs: &[(&'static str, &str)]) -> Option<u64> {
        let mut headers = HeaderMap::new();
        // 1,000,000,000 seconds after the epoch.
        headers.insert("date", "Sun, 09 Sep 2001 01:46:40 GMT".parse().unwrap());
        for (name, value) in pairs {
            headers.insert(*name, value.parse().unwrap());
        }
        requested_wait(&headers).map(|wait| wait.as_secs())
    }

    #[test]
    fn waits_as_asked_and_by_the_forges_clock() {
        let (spent, reset) = (("x-ratelimit-remaining", "0"), ("x-ratelimit-reset", "1000000600"));
        assert_eq!(wait(&[spent, reset]), Some(601));
        assert_eq!(wait(&[("ratelimit-remaining", "0"), ("ratelimit-reset", reset.1)]), Some(601));
        assert_eq!(wait(&[spent, reset, ("retry-after", "7")]), Some(7));
        assert_eq!(wait(&[("x-ratelimit-remaining", "12"), reset]), None);
        assert_eq!(wait(&[("retry-after", "-5")]), Some(1));
        assert_eq!(wait(&[("retry-after", "9999999999")]), Some(3660));
    }
}
