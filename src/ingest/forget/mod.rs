//! Removes a repository, or puts an anonymous account in a person's place.

mod aliases;
mod links;
mod person;
mod repository;
mod settings;
mod texts;

use anyhow::Result;

pub(crate) use person::{enforce, person};
pub(crate) use repository::repository;
pub(crate) use settings::{anonymise_layers, anonymise_settings, read_as_aliases, with_aliases};
pub(super) use texts::{anonymise_owners, anonymise_texts};

use super::Writer;

/// A dry run does all the work and then rolls it back, so its counts are the real ones.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Mode {
    Commit,
    DryRun,
}

impl Mode {
    async fn finish(self, writer: Writer) -> Result<()> {
        if self == Self::Commit { writer.commit().await } else { Ok(()) }
    }
}
