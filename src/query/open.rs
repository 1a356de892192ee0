//! Open pull requests as they stand now, and the requests that are pending on them.

use chrono::TimeDelta;

use super::{Focus, Picking, Reader, Scope};
use crate::analysis::Terms;
use crate::model::{
    Asked, Blocker, Hold, HoldReason, Open, Outcome, Request, Stage, Time, Turn, Window,
};
use crate::snapshot::Entry;

/// Checks that run for longer are stuck, and someone must look at them.
const LONGEST_CHECKS: TimeDelta = TimeDelta::days(1);

/// Every report takes whose turn it is from here.
pub(crate) struct OpenPull<'a> {
    pub pull: Entry<'a>,
    pub open: &'a Open,
    pub waiting_on: Turn,
    pub since: Time,
    /// There are none while it is blocked.
    pub holders: Vec<Hold>,
    pub blocked_by: Option<Blocker>,
}

/// Its requests, and the assignments that stand in for them.
fn pending(pull: Entry<'_>) -> impl Iterator<Item = (Entry<'_>, &Request)> {
    pull.requests()
        .iter()
        .filter(|request| request.outcome == Outcome::Pending)
        .map(move |request| (pull, request))
}

impl OpenPull<'_> {
    /// Its pending requests, whoever's turn it is.
    pub(crate) fn asked(&self) -> Vec<Hold> {
        let requests = pending(self.pull).filter(|(_, request)| !request.is_assignment);
        Vec::from_iter(requests.map(|(_, request)| Hold {
            who: request.asked.clone(),
            reason: HoldReason::Requested,
            since: request.when.at.time(),
            is_rough: request.is_inferred,
        }))
    }
}

impl Scope {
    /// `None` unless it is an open pull request.
    pub(crate) fn open_pull<'a>(&self, pull: Entry<'a>) -> Option<OpenPull<'a>> {
        let open = pull.row.open()?;
        let for_outsider =
            open.for_outsider.as_ref().filter(|_| self.is_member(pull) == Some(false));
        let standing = for_outsider.unwrap_or(&open.standing);
        let (mut waiting_on, mut since, mut holders) =
            (standing.waiting_on, standing.since.time(), standing.holders.clone());
        if let Some(failed_since) = open.checks.failed_since.filter(|_| waiting_on == Turn::Merge) {
            (waiting_on, since) = (Turn::Author, failed_since);
            let who = Asked::Person(pull.owner_or_author);
            holders = vec![Hold { who, reason: HoldReason::FailedCheck, since, is_rough: false }];
        }
        let is_approved = open.awaits_merge && open.checks.failed_since.is_none();
        let is_being_checked = open
            .checks
            .running_since
            .is_some_and(|start| self.judged_at(pull.repo.id) - start.time() < LONGEST_CHECKS);
        let has_open_parent = || pull.parents().iter().any(|parent| parent.until.is_none());
        let blocked_by = match open.blocked_by {
            _ if is_approved && is_being_checked => Some(Blocker::Checks),
            Some(Blocker::MergeQueue) => open.blocked_by,
            _ if is_approved && has_open_parent() => Some(Blocker::Parent),
            own => own,
        };
        holders.retain(|_| blocked_by.is_none());
        Some(OpenPull { pull, open, waiting_on, since, holders, blocked_by })
    }

    /// `None` unless no person has touched it for long.
    pub(crate) fn dormant_since(&self, pull: &OpenPull<'_>) -> Option<Time> {
        let terms = self.rules.company_terms(self.now.timestamp());
        let deadline = terms.deadline(pull.open.last_active_at.time(), terms.targets.dormant_after);
        (deadline <= self.judged_at(pull.pull.repo.id)).then_some(deadline)
    }

    /// Neither a draft nor dormant.
    pub(crate) fn is_active(&self, pull: &OpenPull<'_>) -> bool {
        pull.open.stage != Stage::Draft && self.dormant_since(pull).is_none()
    }

    pub(crate) fn is_stuck(&self, pull: &OpenPull<'_>) -> bool {
        self.is_active(pull) && self.past_target_since(pull, None, pull.since).is_some()
    }

    fn terms_of(&self, pull: &OpenPull<'_>, on: Option<&Asked>, since: Time) -> Terms<'_> {
        on.map_or_else(|| self.terms_of_open_pull(&pull.pull), |on| self.terms_of_wait(on, since))
    }

    /// In seconds. `on` is whose wait it is, unless it is the pull request's.
    pub(crate) fn waited(&self, pull: &OpenPull<'_>, on: Option<&Asked>, since: Time) -> i64 {
        self.terms_of(pull, on, since)
            .span(since, self.judged_at(pull.pull.repo.id))
            .on(self.clock())
    }

    pub(crate) fn past_target_since(
        &self,
        pull: &OpenPull<'_>,
        on: Option<&Asked>,
        since: Time,
    ) -> Option<Time> {
        let terms = self.terms_of(pull, on, since);
        let deadline = terms.deadline(since, terms.targets.wait_on(pull.waiting_on));
        (deadline < self.judged_at(pull.pull.repo.id)).then_some(deadline)
    }
}

impl Reader {
    pub(crate) fn open_pulls(&self, picking: Picking) -> impl Iterator<Item = OpenPull<'_>> {
        self.pulls(picking, Window::STILL_OPEN).filter_map(|pull| self.open_pull(pull))
    }

    /// In the picked repositories, whatever else the filter says: a person's load is all of it.
    pub(crate) fn all_pending(&self) -> impl Iterator<Item = (Entry<'_>, &Request)> {
        let pulls = self.picked().flat_map(|repo| repo.pulls_around(Window::STILL_OPEN.seconds()));
        pulls.filter(|pull| pull.open().is_some()).flat_map(pending)
    }

    /// Those that pass the filter, whatever its window.
    pub(crate) fn pending(&self) -> impl Iterator<Item = (Entry<'_>, &Request)> {
        let open = self.pulls(self.picking(Focus::Reviewers), Window::STILL_OPEN);
        open.flat_map(pending).filter(|(_, request)| self.admits_pending(request))
    }

    /// A pending request goes with a person to their present team.
    pub(super) fn admits_pending(&self, request: &Request) -> bool {
        self.admits(self.picking(Focus::Reviewers), &request.asked, self.now.timestamp())
    }
}
