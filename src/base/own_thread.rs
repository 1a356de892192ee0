//! Keeps heavy work off the threads that answer requests and run time-outs.

use std::cell::RefCell;
use std::sync::{Arc, Weak};

use futures_util::future::BoxFuture;
use tokio::runtime::Handle;
use tokio::sync::oneshot;

thread_local! {
    /// It dangles once the caller of this thread's work has stopped waiting.
    static CALLER: RefCell<Option<Weak<()>>> = const { RefCell::new(None) };
}

/// Ends work that nobody waits for any more. It unwinds, so that no half-made result can be kept.
pub(crate) fn stop_if_abandoned() {
    if CALLER.with_borrow(|caller| caller.as_ref().is_some_and(|caller| caller.strong_count() == 0))
    {
        std::panic::resume_unwind(Box::new("abandoned"));
    }
}

/// Threads are reused, so the caller is forgotten however the work ends.
struct ForgetCaller;

impl Drop for ForgetCaller {
    fn drop(&mut self) {
        CALLER.set(None);
    }
}

/// Runs `work` on a thread of its own. If the caller stops waiting, it ends at its next `await` or
/// [`stop_if_abandoned`].
pub(crate) fn on_own_thread<T: Send + 'static>(
    work: impl Future<Output = T> + Send + 'static,
) -> impl Future<Output = T> {
    // Boxed, a large future is not copied at each step on its way to the thread.
    run_on_own_thread(Box::pin(work))
}

async fn run_on_own_thread<T: Send + 'static>(work: BoxFuture<'static, T>) -> T {
    let (mut sender, _is_wanted) = oneshot::channel::<()>();
    let runtime = Handle::current();
    let work = async move {
        tokio::select! {
            biased;
            () = sender.closed() => None,
            done = work => Some(done),
        }
    };
    let waiting = Arc::new(());
    let caller = Arc::downgrade(&waiting);
    let run = move || {
        let _forget = ForgetCaller;
        CALLER.set(Some(caller));
        runtime.block_on(work)
    };
    match tokio::task::spawn_blocking(run).await {
        Ok(Some(done)) => done,
        Err(error) if error.is_panic() => std::panic::resume_unwind(error.into_panic()),
        // The runtime is shutting down, and will drop this task too.
        _ => std::future::pending().await,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn work_that_blocks_holds_up_no_timer_and_ends_when_it_is_abandoned() {
        let (release, released) = std::sync::mpsc::channel::<()>();
        let (held, dropped) = oneshot::channel::<()>();
        let work = on_own_thread(async move {
            let _held = held;
            released.recv().unwrap();
            std::future::pending::<()>().await;
        });
        assert!(tokio::time::timeout(std::time::Duration::from_millis(20), work).await.is_err());
        let _ = release.send(());
        assert!(dropped.await.is_err());
    }

    #[tokio::test]
    async fn work_with_no_await_ends_when_it_is_abandoned() {
        let (held, dropped) = oneshot::channel::<()>();
        let work = on_own_thread(async move {
            let _held = held;
            loop {
                stop_if_abandoned();
            }
        });
        assert!(tokio::time::timeout(std::time::Duration::from_millis(20), work).await.is_err());
        assert!(dropped.await.is_err());
    }
}
