//! Open pull requests, and the requests that are pending on them.

use std::ops::Deref;

use super::{Focus, Picking, Reader};
use crate::model::{Open, Outcome, Request, Window};
use crate::snapshot::Entry;

#[derive(Clone, Copy)]
pub(crate) struct OpenPull<'a> {
    pub pull: Entry<'a>,
    pub open: &'a Open,
}

impl Deref for OpenPull<'_> {
    type Target = Open;

    fn deref(&self) -> &Open {
        self.open
    }
}

impl<'a> OpenPull<'a> {
    fn of(pull: Entry<'a>) -> Option<Self> {
        Some(Self { pull, open: pull.row.open()? })
    }

    pub(crate) fn pending(self) -> impl Iterator<Item = &'a Request> {
        self.pull.requests().iter().filter(|request| request.outcome == Outcome::Pending)
    }
}

impl Reader {
    pub(crate) fn open_pulls(&self, picking: Picking) -> impl Iterator<Item = OpenPull<'_>> {
        self.pulls(picking, Window::STILL_OPEN).filter_map(OpenPull::of)
    }

    /// In the picked repositories, whatever else the filter says: a person's load is all of it.
    pub(crate) fn all_pending(&self) -> impl Iterator<Item = (Entry<'_>, &Request)> {
        let pulls = self.picked().flat_map(|repo| repo.pulls_around(Window::STILL_OPEN.seconds()));
        pulls
            .filter_map(OpenPull::of)
            .flat_map(|open| open.pending().map(move |request| (open.pull, request)))
    }

    /// Those that pass the filter, whatever its window.
    pub(crate) fn pending(&self) -> impl Iterator<Item = (Entry<'_>, &Request)> {
        let open = self.open_pulls(self.picking(Focus::Reviewers));
        let pending = open.flat_map(|open| open.pending().map(move |request| (open.pull, request)));
        pending.filter(|(_, request)| self.admits_pending(request))
    }

    /// A pending request goes with a person to their present team.
    pub(super) fn admits_pending(&self, request: &Request) -> bool {
        self.admits(self.picking(Focus::Reviewers), &request.asked, self.now.timestamp())
    }
}
