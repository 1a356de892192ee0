//! The rounds of review between asking and approval.

use super::{Opening, Story};
use crate::sources::sample::clock::{HOUR, MINUTE, WEEK};
use crate::sources::sample::lines::Object;
use crate::sources::sample::staff::Member;

const MOST_ROUNDS: usize = 6;

impl<'a> Story<'a, '_> {
    /// Returns whether the pull request goes on to be merged.
    pub(super) fn be_reviewed(&mut self) -> bool {
        if self.dice.chance(if self.lines < 15 { 0.12 } else { 0.02 }) {
            return true;
        }
        let reviewer = self.ask();
        let second = self.ask_second(reviewer);
        if self.dice.chance(if self.is_routine() { 0.15 } else { 0.035 }) {
            return false;
        }
        // A larger change is picked up later and needs more rounds.
        let heft = if self.is_routine() { 0.6 } else { (self.lines as f64 / 85.0).powf(0.25) };
        if let Some(second) = second.filter(|_| self.dice.chance(0.6)) {
            let (at, remarks) = (self.turn_of(second, heft), self.dice.index(3));
            self.review(at, second, "COMMENTED", remarks);
            self.now = at;
        }
        let mut objects = if self.is_routine() { 0.03 } else { (0.55 * heft).min(0.9) };
        for round in 0..MOST_ROUNDS {
            self.now = self.turn_of(reviewer, if round == 0 { heft } else { heft * 0.6 });
            if round + 1 == MOST_ROUNDS || !self.dice.chance(objects) {
                break;
            }
            let state = if self.dice.chance(0.45) { "CHANGES_REQUESTED" } else { "COMMENTED" };
            let remarks = self.dice.around(3, 0.7).min(25) as usize;
            self.review(self.now, reviewer, state, remarks);
            if self.dice.chance(0.05) {
                return false;
            }
            self.rework(reviewer, remarks);
            objects *= 0.65;
        }
        self.approve(reviewer);
        true
    }

    /// Asks a person or a team, and returns who will answer.
    fn ask(&mut self) -> &'a Member {
        let Opening { team, driver, .. } = self.opening;
        let veteran = self.repo.veteran(self.staff, self.dice);
        let mut reviewer = team.anyone_but(driver, self.dice);
        self.now += self.dice.between(3, 40);
        match self.dice.index(100) {
            0..22 => self.request(Object::RequestedTeam { slug: &team.slug }),
            22..28 => {}
            draw => {
                if draw < 50 && !veteran.is(driver) {
                    reviewer = veteran;
                }
                self.request(Object::RequestedReviewer(reviewer));
            }
        }
        reviewer
    }

    fn ask_second(&mut self, first: &Member) -> Option<&'a Member> {
        let second = self.opening.team.anyone_but(self.opening.driver, self.dice);
        let is_asked = !self.is_routine() && !second.is(first) && self.dice.chance(0.4);
        is_asked.then(|| {
            self.request(Object::RequestedReviewer(second));
            second
        })
    }

    fn request(&mut self, whom: Object<'a>) {
        self.act(self.now, "review_requested", self.opening.driver, Some(whom));
    }

    /// When a reviewer gets to it. The company grows quicker over the years.
    fn turn_of(&mut self, reviewer: &Member, heft: f64) -> i64 {
        let habit = 1.35 - 0.6 * self.plan.progress(self.now).min(1.0);
        let habit = habit * if self.opening.is_newcomers { 2.5 } else { 1.0 };
        let usual = if self.dice.chance(0.04) { 40 * HOUR } else { 80 * MINUTE };
        let at =
            self.after_work(reviewer, (usual as f64 * reviewer.delay * heft * habit) as i64, 1.1);
        let is_slowed = self.plan.is_slowed(self.repo.index, self.now);
        let at = if is_slowed { reviewer.hours.after(at, 22 * HOUR) } else { at };
        // Veterans are swamped as the history ends, so that it always shows someone overloaded.
        let is_late = self.now > self.plan.end() - 2 * WEEK;
        let is_veteran = || {
            self.staff
                .teams
                .iter()
                .step_by(if self.plan.is_demo() { usize::MAX } else { 4 })
                .any(|team| team.members[0].is(reviewer))
        };
        if is_late && at % 3 != 0 && is_veteran() { at + 2 * WEEK } else { at }
    }

    fn rework(&mut self, reviewer: &'a Member, remarks: usize) {
        let Opening { author, driver, .. } = self.opening;
        let pause = match self.dice.index(100) {
            0..5 => Some(("convert_to_draft", "ready_for_review")),
            5 => Some(("closed", "reopened")),
            _ => None,
        };
        if let Some((stop, resume)) = pause {
            self.now = self.after_work(driver, HOUR, 0.8);
            self.act(self.now, stop, driver, None);
            self.now = self.after_work(driver, 18 * HOUR, 1.0);
            self.act(self.now, resume, driver, None);
        }
        let usual = if self.dice.chance(0.07) { 50 * HOUR } else { 80 * MINUTE };
        self.now = self.after_work(driver, usual, 1.1);
        for _ in 0..self.dice.index(remarks.min(3) + 1) {
            self.now += self.dice.around(MINUTE, 0.6);
            self.review(self.now, author, "COMMENTED", 1);
        }
        self.push();
        if self.dice.chance(0.35) {
            self.now += self.dice.around(MINUTE, 0.5);
            let body = if self.dice.chance(0.25) { "/retest" } else { "Ready for another look." };
            self.comment(self.now, driver, body);
        }
        if self.dice.chance(0.6) {
            self.now += self.dice.around(MINUTE, 0.5);
            self.request(Object::RequestedReviewer(reviewer));
        }
    }

    fn push(&mut self) {
        for _ in 0..self.dice.between(1, 2) {
            self.now += self.dice.around(4 * MINUTE, 0.7);
            self.commit(self.now);
        }
        if self.dice.chance(0.35) {
            self.now += 20;
            self.act(self.now, "head_ref_force_pushed", self.opening.author, None);
        }
    }

    /// Now and then a late push dismisses the approval, and it is given again.
    fn approve(&mut self, reviewer: &'a Member) {
        let remarks = self.dice.pick(&[0, 0, 0, 1, 2]);
        let review_id = self.review(self.now, reviewer, "APPROVED", remarks);
        if self.dice.chance(0.04) {
            self.now = self.after_work(self.opening.driver, HOUR, 1.0);
            self.push();
            let review = Object::DismissedReview { review_id, state: "approved" };
            self.act(self.now, "review_dismissed", self.opening.author, Some(review));
            self.now = self.turn_of(reviewer, 0.5);
            self.review(self.now, reviewer, "APPROVED", 0);
        }
    }
}
