//! Each person's standing verdict on a pull request.

use std::collections::HashMap;

use crate::model::{ActorId, Event, Hints, Verdict};

#[derive(Debug, Clone, Default)]
pub(super) struct Verdicts {
    standing: HashMap<ActorId, Standing>,
    /// Who gave each review, to find them when it is dismissed.
    reviewers: HashMap<i64, ActorId>,
    /// Those who approved with `/lgtm` since the label was last removed.
    gave_lgtm: Vec<ActorId>,
    approvals: usize,
}

#[derive(Debug, Clone, Copy)]
struct Standing {
    verdict: Verdict,
    review_id: Option<i64>,
    rests_on_lgtm: bool,
}

impl Verdicts {
    pub(super) fn give(&mut self, person: ActorId, verdict: Verdict, event: &Event) {
        let rests_on_lgtm = event.hints.contains(Hints::LGTM_COMMAND)
            && !event.hints.contains(Hints::APPROVE_COMMAND)
            && event.verdict != Some(Verdict::Approved);
        self.end_if(person, |_| true);
        self.standing.insert(person, Standing { verdict, review_id: event.id, rests_on_lgtm });
        self.approvals += usize::from(verdict == Verdict::Approved);
        self.reviewers.extend(event.id.map(|id| (id, person)));
        self.gave_lgtm.extend(rests_on_lgtm.then_some(person));
    }

    pub(super) fn dismiss(&mut self, review_id: i64) {
        if let Some(&person) = self.reviewers.get(&review_id) {
            self.end_if(person, |standing| standing.review_id == Some(review_id));
        }
    }

    pub(super) fn cancel_approval(&mut self, person: ActorId) {
        self.end_if(person, |standing| standing.verdict == Verdict::Approved);
    }

    pub(super) fn end_lgtm_approvals(&mut self) {
        for person in std::mem::take(&mut self.gave_lgtm) {
            self.end_if(person, |standing| standing.rests_on_lgtm);
        }
    }

    fn end_if(&mut self, person: ActorId, fits: impl Fn(&Standing) -> bool) {
        if let Some(ended) = self.standing.get(&person).copied().filter(fits) {
            self.standing.remove(&person);
            self.approvals -= usize::from(ended.verdict == Verdict::Approved);
        }
    }

    pub(super) fn has_objection(&self) -> bool {
        self.standing.len() > self.approvals
    }

    pub(super) fn amount_to_approval(&self, required: u32) -> bool {
        self.approvals >= required as usize && !self.has_objection()
    }

    pub(super) fn is_approver(&self, person: ActorId) -> bool {
        self.standing.get(&person).is_some_and(|standing| standing.verdict == Verdict::Approved)
    }
}
