//! What a finished story adds: its files, its checks, the merge queue, and the marks of AI tools.
//! It has dice of its own, so the story's timing does not depend on it.

use super::{Source, Story};
use crate::sources::sample::clock::{DAY, MINUTE, time};
use crate::sources::sample::dice::Dice;
use crate::sources::sample::lines::{CheckRun, Detail, File, Head};
use crate::sources::sample::staff::Member;
use crate::sources::sample::words;

/// GitHub keeps checks for about this long.
const CHECKS_KEPT: i64 = 90 * DAY;
/// Each with its usual minutes, and how often it fails for no reason.
const CHECKS: [(&str, i64, f64); 3] =
    [("lint", 2, 0.0), ("unit tests", 7, 0.01), ("browser tests", 16, 0.07)];

#[derive(Default)]
pub(super) struct Extras {
    pub head: Head,
    pub body: Option<String>,
    pub has_conflict: bool,
    pub files: Vec<File>,
    pub check_runs: Vec<CheckRun>,
}

/// An earlier merge, which a later pull request may undo or repeat.
pub(crate) struct Original {
    pub number: i32,
    pub title: String,
    pub merged_at: i64,
}

impl Story<'_, '_> {
    /// Call it before the story is cut where the history ends.
    pub(super) fn extras(
        &mut self,
        number: i32,
        base: &str,
        earlier: &mut Vec<Original>,
    ) -> Extras {
        let dice = &mut Dice::new(self.plan.seed, (self.repo.id() as u64) << 32 | number as u64);
        let mut extras = Extras { files: self.files(dice), ..Extras::default() };
        let is_hotfix = self.plan.is_demo() && number % 67 == 0;
        extras.head.name = format!("{}-{number}", if is_hotfix { "hotfix" } else { "change" });
        let is_persons = self.opening.source == Source::Person;
        let can_name = |original: &Original| original.merged_at < self.opening.at;
        let wants_one = is_persons && dice.chance(if base == "main" { 0.015 } else { 0.7 });
        if let Some(place) = earlier.iter().rposition(can_name).filter(|_| wants_one) {
            let Original { number, title, .. } = earlier.remove(place);
            (self.title, extras.body) = match base {
                "main" => (format!("Revert \"{title}\""), Some(format!("Reverts #{number}"))),
                _ => (format!("[Backport {base}] {title}"), Some(format!("Backport of #{number}"))),
            };
        } else if is_persons && self.last_of(&["merged"]).is_some() {
            earlier.drain(..earlier.len().saturating_sub(30));
            earlier.push(Original { number, title: self.title.clone(), merged_at: self.now });
        }
        // People give tools the smaller changes.
        let adoption = (self.plan.progress(self.opening.at) - 0.4).max(0.0)
            * if self.lines < 100 { 0.6 } else { 0.2 };
        let trailer = (is_persons && dice.chance(adoption)).then(|| dice.pick(&words::TRAILERS));
        for entry in &mut self.events {
            if let Detail::Commit { message, .. } = &mut entry.detail {
                *message = trailer;
            }
        }
        self.queue(dice);
        if self.opening.at > self.plan.end() - CHECKS_KEPT {
            extras.check_runs = self.check_runs(dice);
        }
        extras.has_conflict = !self.is_closed() && dice.chance(0.12);
        extras
    }

    fn files(&self, dice: &mut Dice) -> Vec<File> {
        let file = |filename, additions| File { filename, additions, deletions: 0 };
        if self.is_routine() {
            return vec![file("package.json".to_owned(), self.lines)];
        }
        // Each area has its regular reviewer.
        let reviewer = self.events.iter().rev().find_map(|entry| match entry.detail {
            Detail::Review { user, state: "APPROVED", .. } => Some(user),
            _ => None,
        });
        let areas = words::AREAS.len();
        let area = reviewer
            .filter(|_| dice.chance(0.75))
            .map_or_else(|| dice.index(areas - 1), Member::seat)
            % areas;
        // In the demo, the first area of the largest repository rests on one reviewer.
        let rests_on_one = self.plan.is_demo() && self.repo.index == 0;
        let is_theirs =
            reviewer.is_some_and(|reviewer| reviewer.is(&self.staff.teams[0].members[0]));
        let area = if rests_on_one && is_theirs { 0 } else { area };
        let least_area = usize::from(rests_on_one && !is_theirs);
        let (count, first) =
            ((self.lines as f64).ln_1p() as i64 / 2 + 1, dice.index(words::FILES.len()));
        let files = (0..count.min(self.lines)).map(|place| {
            let area = if place == 2 { dice.index(areas - 1) } else { area };
            let name = words::FILES[(first + place as usize) % words::FILES.len()];
            file(
                format!("{}/{name}", words::AREAS[area.max(least_area)]),
                (self.lines + place) / count,
            )
        });
        files.collect()
    }

    /// In one repository of three, the merge bot works through the merge queue.
    fn queue(&mut self, dice: &mut Dice) {
        let (bot, merged_at) = (&self.staff.merge_bot, self.now);
        let is_bots = |by| matches!(by, &Detail::Action { actor, .. } if actor.is(bot));
        if !self.events.iter().any(|entry| entry.event == "merged" && is_bots(&entry.detail)) {
            return;
        }
        let approvals = self
            .events
            .iter()
            .filter(|event| matches!(event.detail, Detail::Review { state: "APPROVED", .. }));
        let wait = merged_at - approvals.map(|entry| entry.at).max().unwrap_or(self.opening.at);
        let driver = self.opening.driver;
        self.act(merged_at - wait * 3 / 4, "added_to_merge_queue", driver, None);
        if wait > 12 * MINUTE && dice.chance(0.12) {
            self.act(merged_at - wait / 2, "removed_from_merge_queue", bot, None);
            self.act(merged_at - wait / 3, "added_to_merge_queue", driver, None);
        }
        self.act(merged_at, "removed_from_merge_queue", bot, None);
    }

    /// A push is the last of the commits that come close together.
    fn check_runs(&mut self, dice: &mut Dice) -> Vec<CheckRun> {
        let commits = self.events.iter().filter_map(|entry| match &entry.detail {
            Detail::Commit { sha, .. } => Some((entry.at, sha.clone())),
            _ => None,
        });
        let mut commits = Vec::from_iter(commits.filter(|commit| commit.0 <= self.plan.end()));
        commits.sort();
        let (opened, end, mut runs) = (self.opening.at, self.plan.end(), Vec::new());
        let pushes = commits.chunk_by(|a, b| b.0.max(opened) - a.0.max(opened) < 10 * MINUTE);
        let pushes = Vec::from_iter(pushes.filter_map(<[_]>::last));
        for (place, (at, sha)) in pushes.iter().enumerate() {
            let may_be_broken = place + 1 < pushes.len() || !self.is_closed();
            for (name, minutes, flakiness) in CHECKS {
                let outcomes: &[_] = match () {
                    () if may_be_broken && dice.chance(0.08) => &["failure"],
                    () if dice.chance(flakiness) => &["failure", "success"],
                    () => &["success"],
                };
                let mut starts = opened.max(*at) + dice.around(20, 0.5);
                for outcome in outcomes {
                    let ends = starts + dice.around(minutes * MINUTE, 0.3);
                    runs.extend((starts <= end).then(|| CheckRun {
                        id: runs.len() + 1,
                        head_sha: sha.clone(),
                        name,
                        conclusion: (ends <= end).then_some(*outcome),
                        started_at: time(starts),
                        completed_at: (ends <= end).then(|| time(ends)),
                    }));
                    starts = ends + dice.around(10 * MINUTE, 1.0);
                }
            }
        }
        runs
    }
}
