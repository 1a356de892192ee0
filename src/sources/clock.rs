//! The time by which sync works. A simulation can replace it, to run an hour without waiting.

use std::sync::Arc;

use chrono::Utc;

use crate::model::Time;

type Clock = Arc<dyn Fn() -> Time + Send + Sync>;

tokio::task_local! {
    static SIMULATED: Clock;
}

pub(crate) fn now() -> Time {
    SIMULATED.try_with(|clock| clock()).unwrap_or_else(|_| Utc::now())
}

/// Runs `work` with `clock` in place of the system's clock.
pub async fn simulated<T>(clock: Clock, work: impl Future<Output = T>) -> T {
    SIMULATED.scope(clock, work).await
}
