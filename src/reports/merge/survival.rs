//! How soon the pull requests opened in the window get merged, counting those still open.

use serde::Serialize;
use utoipa::ToSchema;

use crate::analysis::survival::{Step, steps};
use crate::model::{ActorId, Clock, PullState, RepoId, Time};
use crate::reports::View;
use crate::store::packs::facts::Opening;

const HOURS: [i32; 20] = [
    1, 2, 4, 8, 16, 24, 48, 72, 120, 168, 240, 336, 504, 720, 1440, 2160, 4320, 8760, 17_520,
    43_800,
];
/// While some are open, the curve stops where fewer than this many have been seen for so long.
const FEWEST_OBSERVED: u32 = 5;
const SHARES: [f64; 3] = [0.5, 0.8, 0.95];

/// Time runs from the opening. Open pull requests are censored where the data ends, and closing
/// without a merge is a competing outcome.
#[derive(Debug, Default, Serialize, ToSchema)]
pub struct Survival {
    pub opened: i64,
    pub still_open: i64,
    /// For 50%, 80% and 95%, as far as the curve gets.
    pub merged_within: Vec<Reached>,
    pub curve: Vec<SurvivalPoint>,
}

#[derive(Debug, Serialize, ToSchema)]
pub struct Reached {
    pub share: f64,
    pub seconds: i32,
}

/// The estimated shares, `seconds` after opening.
#[derive(Debug, Serialize, ToSchema)]
pub struct SurvivalPoint {
    pub seconds: i32,
    pub merged: f64,
    pub closed: f64,
    pub open: f64,
    /// Pull requests seen to merge by then.
    pub merges: u32,
    pub at_risk: u32,
}

/// Those opened in the window.
#[derive(Default)]
pub(super) struct Lives {
    ended: Vec<(i32, PullState)>,
    open: Vec<(RepoId, ActorId, Time)>,
}

impl Lives {
    pub fn add(&mut self, repo: RepoId, pull: &Opening, clock: Clock) {
        match pull.lifetime {
            Some(lifetime) => self.ended.push((*lifetime.on(clock), pull.state)),
            None => self.open.extend(
                Time::from_timestamp(pull.at, 0).map(|at| (repo, pull.owner_or_author(), at)),
            ),
        }
    }

    pub fn estimate(self, view: &View) -> Survival {
        let Self { ended: mut lives, open } = self;
        let terms = view.reader.terms();
        for (repo, owner, opened_at) in &open {
            let age = terms
                .of_pull(*owner, opened_at.timestamp())
                .span(*opened_at, view.known_until(*repo));
            let age = i32::try_from(age.on(view.filter().clock)).unwrap_or(i32::MAX);
            lives.push((age, PullState::Open));
        }
        let (opened, still_open) = (lives.len() as i64, open.len() as i64);
        let mut survival = Survival { opened, still_open, ..Survival::default() };
        let mut marks = HOURS.iter().map(|hours| hours * 3600).peekable();
        let mut last = Step { at_risk: lives.len() as u32, ..Step::default() };
        for step in steps(&mut lives) {
            while let Some(seconds) = marks.next_if(|mark| *mark < step.seconds) {
                survival.curve.push(point(seconds, last));
            }
            for share in &SHARES[survival.merged_within.len()..] {
                if step.merged >= share - 1e-9 {
                    survival.merged_within.push(Reached { share: *share, seconds: step.seconds });
                }
            }
            last = step;
        }
        survival
            .curve
            .extend(marks.next().filter(|_| opened > 0).map(|seconds| point(seconds, last)));
        if still_open > 0 {
            // The open ones are younger, so the last few to end would take the curve to 0% open.
            let fewest = FEWEST_OBSERVED.min((lives.len() as u32).div_ceil(10));
            survival.curve.retain(|point| point.at_risk >= fewest);
        }
        survival
    }
}

fn point(seconds: i32, step: Step) -> SurvivalPoint {
    let round = |share: f64| (share * 1e9).round().max(0.0) / 1e9;
    SurvivalPoint {
        seconds,
        merged: round(step.merged),
        closed: round(step.closed),
        open: round(1.0 - step.merged - step.closed),
        merges: step.merges,
        at_risk: step.at_risk,
    }
}
