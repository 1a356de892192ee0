//! The Aalen-Johansen estimator: Kaplan-Meier with two outcomes that compete.

use crate::model::PullState;

/// The estimate just after `seconds`.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Step {
    pub seconds: i32,
    pub merged: f64,
    pub closed: f64,
    /// How many were seen to merge by then.
    pub merges: u32,
    /// How many were still open and still observed.
    pub at_risk: u32,
}

/// One step for each distinct duration. An open pull request is censored at its age.
pub(crate) fn steps(lives: &mut [(i32, PullState)]) -> impl Iterator<Item = Step> {
    lives.sort_unstable_by_key(|life| life.0);
    let start = Step { at_risk: lives.len() as u32, ..Step::default() };
    lives.chunk_by(|a, b| a.0 == b.0).scan(start, |step, ending| {
        let count = |state| ending.iter().filter(|life| life.1 == state).count() as u32;
        let each = (1.0 - step.merged - step.closed) / f64::from(step.at_risk);
        step.seconds = ending[0].0;
        step.merged += each * f64::from(count(PullState::Merged));
        step.closed += each * f64::from(count(PullState::Closed));
        step.merges += count(PullState::Merged);
        step.at_risk -= ending.len() as u32;
        Some(*step)
    })
}
