//! What every decoder is given.

use crate::model::{ApprovalPatterns, RepoRef};

/// What decoders need besides the bytes.
#[derive(Debug, Clone, Default)]
pub struct Context {
    /// The repository for files that do not name theirs.
    pub repo: Option<RepoRef>,
    pub patterns: ApprovalPatterns,
}
