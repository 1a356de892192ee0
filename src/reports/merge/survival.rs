//! How soon the pull requests opened in the window get merged, counting those still open.

use serde::Serialize;
use utoipa::ToSchema;

use crate::analysis::survival::{Step, steps};
use crate::model::{PullState, short_seconds};
use crate::reports::View;
use crate::snapshot::Entry;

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
pub(crate) struct Survival {
    /// Pull requests opened in the window.
    pub opened: i64,
    /// Those of them that are still open.
    pub still_open: i64,
    /// When 50%, 80% and 95% are merged, as far as the curve gets.
    pub merged_within: Vec<Reached>,
    /// The estimated shares at several ages.
    pub curve: Vec<SurvivalPoint>,
}

#[derive(Debug, Serialize, ToSchema)]
pub(crate) struct Reached {
    /// The share that is merged, from 0 to 1.
    pub share: f64,
    /// The age by which it is, in seconds.
    pub seconds: i32,
}

/// The estimated shares, `seconds` after opening.
#[derive(Debug, Serialize, ToSchema)]
pub(crate) struct SurvivalPoint {
    /// The age, in seconds since opening.
    pub seconds: i32,
    /// The share merged by then, from 0 to 1.
    pub merged: f64,
    /// The share closed without a merge by then, from 0 to 1.
    pub closed: f64,
    /// The share still open then, from 0 to 1.
    pub open: f64,
    /// Pull requests seen to merge by then.
    pub merges: u32,
    /// Pull requests that were seen to be open at that age.
    pub at_risk: u32,
}

pub(super) fn estimate(view: &View) -> Survival {
    let (reader, clock) = (&view.reader, view.filter().clock);
    let life = |pull: Entry<'_>| {
        let age = || {
            reader.terms_of_pull(&pull).span(pull.opened_at.time(), view.known_until(pull.repo.id))
        };
        let seconds =
            pull.times.on(clock).lifetime.get().unwrap_or_else(|| short_seconds(age().on(clock)));
        (seconds, pull.state.unwrap_or(PullState::Open))
    };
    let mut lives = Vec::from_iter(reader.opened(reader.merge_picking(), view.window()).map(life));
    let (opened, still_open) = (
        lives.len() as i64,
        lives.iter().filter(|(_, state)| *state == PullState::Open).count() as i64,
    );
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
    survival.curve.extend(marks.next().filter(|_| opened > 0).map(|seconds| point(seconds, last)));
    if still_open > 0 {
        // The open ones are younger, so the last few to end would take the curve to 0% open.
        let fewest = FEWEST_OBSERVED.min((lives.len() as u32).div_ceil(10));
        survival.curve.retain(|point| point.at_risk >= fewest);
    }
    survival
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
