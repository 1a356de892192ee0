//! Sync, webhooks and sign-in against a fake GitLab.

mod execute;
pub mod fake;
mod nodes;
mod real;
mod shipments;
mod sign_in;
mod sync;
mod webhooks;

use fake::FakeGitlab;

use crate::support::{Cli, TestDb};

const PROJECT: &str = "acme/platform/web";

/// A fake GitLab and an empty database.
struct Rig {
    gitlab: FakeGitlab,
    test: TestDb,
}

impl Rig {
    async fn new() -> Self {
        Self { gitlab: FakeGitlab::start().await, test: TestDb::new().await }
    }

    fn cli(&self) -> Cli {
        self.gitlab.configure(self.test.cli())
    }

    async fn sync(&self, source: &str) -> String {
        self.cli().args(["sync", source]).run().await.success().stdout
    }
}
