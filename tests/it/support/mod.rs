//! What every test needs: a fresh database, the real binary, and an HTTP client.
//!
//! ```ignore
//! let test = TestDb::new().await;                       // test.db, test.url
//! test.cli().arg("import").arg(path).run().await.success();
//! let server = test.cli().env("NAME", "value").serve().await;
//! assert_eq!(server.json("/api/v1/time-to-merge?range=all").await["merged"], 5);
//! ```

// A toolbox: not every helper is in use in every configuration.
#![allow(dead_code, unused_imports)]

mod database;
mod http;
mod process;

use std::path::PathBuf;
use std::time::{Duration, Instant};

pub use database::TestDb;
pub use http::{Server, client, open_router};
pub use process::{BINARY, Cli, Output, Process, cli};

/// How long anything may take before a test gives up. Generous, for loaded machines.
pub const PATIENCE: Duration = Duration::from_secs(180);

/// Polls until `check` holds, and fails the test if it never does.
pub async fn eventually(what: &str, mut check: impl AsyncFnMut() -> bool) {
    let deadline = Instant::now() + PATIENCE;
    while !check().await {
        assert!(Instant::now() < deadline, "timed out waiting until {what}");
        tokio::time::sleep(Duration::from_millis(25)).await;
    }
}

/// A path in the reference material beside the checkout. Only ignored tests may need it.
pub fn shared(path: &str) -> PathBuf {
    let path = PathBuf::from(env!("CARGO_MANIFEST_DIR")).join("../shared").join(path);
    assert!(path.exists(), "{} is missing", path.display());
    path
}
