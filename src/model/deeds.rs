//! What bots do to a pull request besides opening, reviewing and commenting.
//!
//! These are stored in an item's facts, so any change to them needs a higher `FACTS_VERSION`.

use serde::{Deserialize, Serialize};

use super::{ActorId, Second, named_enum};

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(crate) struct BotDeed {
    pub bot: ActorId,
    pub at: Second,
    pub deed: Deed,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(crate) enum Deed {
    /// It asked someone to review. They answered if they responded later, before the end.
    Requested {
        is_answered: bool,
    },
    ChangedLabel,
    Closed {
        was_reopened: bool,
    },
    Merged,
    BeganThread(ThreadOutcome),
    /// It kept CI from running until a person allowed it.
    HeldCi,
    /// A person allowed it. This directly follows its `HeldCi`.
    LetCiRun,
}

named_enum! {
    /// A kind of thing that a bot does.
    DeedKind {
        Requested = "requested",
        ChangedLabel = "changed_label",
        Closed = "closed",
        Merged = "merged",
        BeganThread = "began_thread",
        HeldCi = "held_ci",
    }
}

impl Deed {
    /// `None` for what a person did.
    pub(crate) fn kind(self) -> Option<DeedKind> {
        Some(match self {
            Self::Requested { .. } => DeedKind::Requested,
            Self::ChangedLabel => DeedKind::ChangedLabel,
            Self::Closed { .. } => DeedKind::Closed,
            Self::Merged => DeedKind::Merged,
            Self::BeganThread(_) => DeedKind::BeganThread,
            Self::HeldCi => DeedKind::HeldCi,
            Self::LetCiRun => return None,
        })
    }
}

/// What became of a thread on the code: the first of these that fits.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(crate) enum ThreadOutcome {
    Changed,
    Resolved,
    Answered,
    Ignored,
    Open,
}

/// What became of threads on the code. Each counts under the first of these that fits.
#[derive(Debug, Clone, Copy, Default, Serialize, utoipa::ToSchema)]
pub(crate) struct Threads {
    /// Threads that a push followed, whether or not it was about them.
    pub changed: i64,
    /// Threads that are marked as resolved.
    pub resolved: i64,
    /// Threads in which a person replied.
    pub answered: i64,
    /// Threads with none of those, whose pull request has ended.
    pub ignored: i64,
    /// Threads with none of those yet.
    pub open: i64,
}

impl Threads {
    pub(crate) fn total(&self) -> i64 {
        self.changed + self.resolved + self.answered + self.ignored + self.open
    }

    pub(crate) fn add(&mut self, outcome: ThreadOutcome) {
        *match outcome {
            ThreadOutcome::Changed => &mut self.changed,
            ThreadOutcome::Resolved => &mut self.resolved,
            ThreadOutcome::Answered => &mut self.answered,
            ThreadOutcome::Ignored => &mut self.ignored,
            ThreadOutcome::Open => &mut self.open,
        } += 1;
    }
}
