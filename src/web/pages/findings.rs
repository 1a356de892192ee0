//! Findings on a page: all of them in a card, or the most serious as a notice.

use askama::Template;

use super::notices::Notice;
use super::parts::Linked;
use crate::model::Query;
use crate::reports::{Resolved, View, findings};
use crate::words::findings::{Finding, FindingKind};

/// Further ones are a click away.
const MOST_OPEN: usize = 4;

#[derive(Template)]
#[template(path = "parts/findings.html")]
pub(super) struct FindingsCard {
    pub findings: Vec<Finding>,
    query: Query,
}

impl FindingsCard {
    pub(super) fn new(found: findings::Findings) -> Self {
        Self::of(Finding::all(&found), &found.context.filter)
    }

    pub(super) fn of(findings: Vec<Finding>, filter: &Resolved) -> Self {
        Self { findings, query: filter.asked.for_navigation() }
    }

    /// Whether all that passes the filter is in trouble, and not only some group in it.
    pub(super) fn is_about_all(&self, view: &View) -> bool {
        self.findings.iter().any(|finding| finding.is_about_work() && is_about_all(finding, view))
    }
}

fn is_about_all(finding: &Finding, view: &View) -> bool {
    match finding.dimension {
        None => true,
        Some("repo") if view.context.data.repositories == 1 => true,
        Some(name) => view.context.filter.asked.criteria().any(|criterion| {
            criterion.is_wanted && criterion.dimension.name == name && criterion.values.len() == 1
        }),
    }
}

pub(super) fn evidence(finding: &Finding) -> Option<Linked> {
    let text = if finding.listed.is_some() { "See them" } else { "See the figures" };
    Some(Linked::new(text, Some(finding.evidence()?)))
}

/// A page about a group that has stalled or slowed down says so first. Of its parts, only a stall is worth that.
pub(super) fn notice(view: &View) -> Option<Notice> {
    view.context.filter.asked.criteria().next()?;
    let found = Finding::all(&findings::about_work(view).ok()?).into_iter();
    let mut pressing =
        found.filter(|finding| finding.kind == FindingKind::Stall || is_about_all(finding, view));
    let finding = pressing.next()?;
    Some(Notice::of_finding(evidence(&finding), finding.text))
}
