//! Keeps heavy work off the threads that answer requests and run time-outs.

use tokio::runtime::Handle;
use tokio::sync::oneshot;

/// Runs `work` on a thread of its own. If the caller stops waiting, it ends at its next `await`.
pub(crate) async fn on_own_thread<T: Send + 'static>(
    work: impl Future<Output = T> + Send + 'static,
) -> T {
    let (mut sender, _is_wanted) = oneshot::channel::<()>();
    let runtime = Handle::current();
    let work = async move {
        tokio::select! {
            biased;
            () = sender.closed() => None,
            done = work => Some(done),
        }
    };
    match tokio::task::spawn_blocking(move || runtime.block_on(work)).await {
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
}
