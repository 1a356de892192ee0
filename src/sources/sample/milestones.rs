//! A repository's releases and their issues: finished, on track and late.

use serde_json::{Value, json};

use super::clock::{DAY, HOUR, WEEK, time};
use super::dice::Dice;
use super::lines::{Entry, Item, Line, MilestoneName, Object};
use super::repo::Repo;
use super::staff::Member;
use super::{Plan, words};

const LENGTH: i64 = 10 * WEEK;

pub(super) struct Release {
    number: usize,
    title: String,
    pub starts: i64,
    pub due: i64,
    /// When its last issue is closed, which may be after the history ends.
    finishes: i64,
    /// Its scope is fixed at the planning and its issues close evenly, well before it is due.
    is_ahead: bool,
}

/// The open and closed items that have been written for a release.
#[derive(Clone, Copy, Default)]
pub(super) struct Counts {
    open: u32,
    closed: u32,
}

impl Counts {
    pub(super) fn add(&mut self, is_closed: bool) {
        *if is_closed { &mut self.closed } else { &mut self.open } += 1;
    }
}

impl Release {
    /// In every other repository the release that was due last is still unfinished. In
    /// every fourth, the next one is well ahead of its date.
    pub(super) fn schedule(plan: &Plan, repo: &Repo, dice: &mut Dice) -> Vec<Self> {
        let is_late = repo.index % 2 == 1;
        let days_to_go = if is_late { dice.between(52, 60) } else { dice.between(24, 30) };
        let last_due = (plan.end() / DAY + days_to_go) * DAY + 7 * HOUR;
        let count = (last_due - plan.start()) / LENGTH;
        let release = |number: i64| {
            let due = last_due - (count - number) * LENGTH;
            let is_ahead = number == count && repo.index.is_multiple_of(4);
            let days_over = match count - number {
                0 if is_ahead => 9 - days_to_go,
                0 => -8,
                1 if is_late => 40,
                _ => dice.between(-6, 12),
            };
            let title = format!("v{}.{}", 1 + repo.index % 9, number - 1);
            let (starts, finishes) = (due - LENGTH, due + days_over * DAY);
            Self { number: number as usize, title, starts, due, finishes, is_ahead }
        };
        (1..=count).map(release).collect()
    }

    pub(super) fn name(&self) -> MilestoneName<'_> {
        MilestoneName { number: self.number, title: &self.title }
    }

    /// When one of its issues is filed and when work on it ends. Most are filed at the
    /// planning, some as the scope creeps. `rank` spreads the issues from 0 to 1.
    pub(super) fn issue_times(&self, rank: f64, dice: &mut Dice) -> (i64, i64) {
        let (planned, last) = (self.starts + 4 * DAY, self.finishes - 3 * DAY);
        let is_planned = self.is_ahead || dice.chance(0.75);
        let latest = if is_planned { planned } else { self.starts + LENGTH / 3 };
        let filed = dice.between(self.starts + HOUR, latest);
        let evenly = planned + ((last - planned) as f64 * rank) as i64;
        (filed, if self.is_ahead { evenly } else { dice.between(filed, last) })
    }

    /// The time by which a pull request must end to be put into it.
    pub(super) fn waits_until(&self, opened: i64) -> i64 {
        if self.is_ahead { self.finishes.min(opened + DAY) } else { self.finishes }
    }

    /// An issue of this release, and whether it has been closed.
    pub(super) fn issue<'a>(
        &'a self,
        plan: &Plan,
        repo: &Repo,
        (number, opened, done, author): (i32, i64, i64, &'a Member),
        dice: &mut Dice,
    ) -> (Line<'a>, bool) {
        let closes = author.hours.after(done, HOUR);
        let closed = (closes <= plan.end()).then_some(closes);
        let joined =
            Entry::action(opened, "milestoned", author, Some(Object::Milestone(self.name())));
        let closing = closed.map(|at| Entry::action(at, "closed", author, None));
        let issue = Item {
            number,
            html_url: format!("{}/issues/{number}", repo.url),
            title: words::complaint(dice),
            user: author,
            state: if closed.is_some() { "closed" } else { "open" },
            created_at: time(opened),
            updated_at: time(closed.unwrap_or(opened)),
            closed_at: closed.map(time),
            state_reason: closed.map(|_| "completed"),
            milestone: Some(self.name()),
            change: None,
        };
        (Line::issue(issue, [joined].into_iter().chain(closing).collect()), closed.is_some())
    }

    /// The milestone as the REST API lists it.
    pub(super) fn line(&self, plan: &Plan, repo: &Repo, counts: Counts) -> Value {
        let is_closed = self.finishes <= plan.end();
        json!({
            "generated": true,
            "html_url": format!("{}/milestone/{}", repo.url, self.number),
            "number": self.number,
            "title": self.title,
            "state": if is_closed { "closed" } else { "open" },
            "open_issues": counts.open,
            "closed_issues": counts.closed,
            "created_at": time(self.starts),
            "updated_at": time(self.finishes.min(plan.end())),
            "closed_at": is_closed.then(|| time(self.finishes)),
            "due_on": time(self.due),
        })
    }
}
