//! Which repositories and which stretch of time a question is about.

use std::ops::Range;
use std::sync::Arc;

use super::{RepoId, Row, Second, Time};

/// The repositories that a viewer may see.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(crate) enum Visibility {
    All,
    Only(Arc<[RepoId]>),
}

impl Visibility {
    pub(crate) fn allows(&self, repo: RepoId) -> bool {
        match self {
            Self::All => true,
            Self::Only(repos) => repos.contains(&repo),
        }
    }

    pub(crate) fn allows_all(&self, repos: &[RepoId]) -> bool {
        repos.iter().all(|repo| self.allows(*repo))
    }

    /// `None` for every repository.
    pub(crate) fn repo_ids(&self) -> Option<&[RepoId]> {
        match self {
            Self::All => None,
            Self::Only(repos) => Some(repos),
        }
    }
}

/// From `start`, included, to `end`, not included.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Window {
    pub start: Time,
    pub end: Time,
}

impl Window {
    pub(crate) const ALL_TIME: Self = Self { start: Time::MIN_UTC, end: Time::MAX_UTC };
    /// Only open pull requests reach into it.
    pub(crate) const STILL_OPEN: Self = Self { start: Time::MAX_UTC, end: Time::MAX_UTC };

    /// The shortest window that holds both.
    pub(crate) fn with(self, other: Self) -> Self {
        Self { start: self.start.min(other.start), end: self.end.max(other.end) }
    }

    /// In seconds since 1970.
    pub(crate) fn seconds(self) -> Range<i64> {
        self.start.timestamp()..self.end.timestamp()
    }

    /// A quick test of whether a time is in it.
    pub(crate) fn holds(self) -> impl Fn(Second) -> bool + Copy {
        let Range { start, end } = self.seconds();
        move |at| (start..end).contains(&at.get())
    }

    /// A quick test of whether a pull request was open at some time in it.
    pub(crate) fn overlaps(self) -> impl Fn(&Row) -> bool + Copy {
        let Range { start, end } = self.seconds();
        move |pull| pull.opened_at.get() < end && pull.end().is_none_or(|at| at.get() >= start)
    }
}
