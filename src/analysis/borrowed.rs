//! A forecast for a milestone that is too small to have a pace of its own, from its repository.

use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};

use super::forecast::{HORIZON_WEEKS, RUNS, Runs};
use crate::model::{MilestoneMembership, Time};

/// A larger milestone is not done when its slowest item is: its items wait for each other.
pub(crate) const MOST_OPEN_ITEMS: i64 = 15;
const FEWEST_ENDED: usize = 10;

/// An item's time as something left to do, in days before now.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Task {
    pub age: f64,
    /// How long it took to be closed or moved out, if it has been.
    pub took: Option<f64>,
    pub is_pull: bool,
}

impl Task {
    /// `None` for an item that was attached when already closed.
    pub(crate) fn of(membership: &MilestoneMembership, is_pull: bool, now: Time) -> Option<Self> {
        let days = |end: Time| (end - membership.joined_at).as_seconds_f64() / 86_400.0;
        let took = membership.closed_at().into_iter().chain(membership.left_at).min().map(days);
        took.is_none_or(|took| took > 0.0).then_some(Self {
            age: days(now).max(0.0),
            took,
            is_pull,
        })
    }

    fn ended_ago(&self) -> Option<f64> {
        self.took.map(|took| self.age - took)
    }
}

/// The Kaplan-Meier estimate: each length of time, and the share of tasks that take longer.
struct Lengths(Vec<(f64, f64)>);

impl Lengths {
    fn of<'a>(tasks: impl Iterator<Item = &'a Task>) -> Option<Self> {
        let mut seen =
            Vec::from_iter(tasks.map(|task| (task.took.unwrap_or(task.age), task.took.is_some())));
        seen.sort_by(|a, b| a.0.total_cmp(&b.0));
        let (mut steps, mut longer) = (Vec::new(), 1.0);
        for (place, (days, _)) in seen.iter().enumerate().filter(|(_, (_, has_ended))| *has_ended) {
            // One more than are left, since the slowest so far is not the slowest there can be.
            longer *= 1.0 - 1.0 / (seen.len() - place + 1) as f64;
            steps.push((*days, longer));
        }
        (steps.len() >= FEWEST_ENDED).then_some(Self(steps))
    }

    /// The days within which this share of the tasks of this age end.
    fn days_left(&self, age: f64, share: f64) -> f64 {
        let reached = self.0.partition_point(|step| step.0 <= age);
        let longer = self.0[..reached].last().map_or(1.0, |step| step.1) * (1.0 - share);
        let (longest, beyond) = self.0[self.0.len() - 1];
        match self.0[reached..].get(self.0[reached..].partition_point(|step| step.1 > longer)) {
            Some(step) => step.0 - age,
            // Past all that has been seen, the longer it has taken, the longer it may take.
            None => age.max(longest).max(1.0) * (1.0 + (beyond / longer).ln()) - age,
        }
    }
}

/// What the repository has shown of late.
pub(crate) struct Precedents<'a> {
    /// The tasks of each finished milestone.
    pub milestones: Vec<&'a [Task]>,
    /// Its pull requests, for a repository with too few of those.
    pub pulls: &'a [Task],
}

/// `None` when the repository has too little history as well.
pub(crate) fn simulate(own: &[Task], precedents: &Precedents<'_>) -> Option<Runs> {
    let tasks = || precedents.milestones.iter().copied().flatten().chain(own);
    let lengths = |is_pull: bool| {
        let alike = Lengths::of(tasks().filter(|task| task.is_pull == is_pull));
        alike.or_else(|| Lengths::of(tasks())).or_else(|| Lengths::of(precedents.pulls.iter()))
    };
    let lengths = [lengths(false)?, lengths(true)?];
    let age = oldest(own);
    let delays = precedents.milestones.iter().filter_map(|tasks| delay_by_growth(tasks, age));
    let delays = Vec::from_iter(delays.chain([0.0]));
    let mut random = ChaCha8Rng::seed_from_u64(0);
    let run = |place: usize| {
        // Items end together, since a release finishes or sheds what is left. So one draw serves all.
        let share = (place as f64 + 0.5) / RUNS as f64;
        let open = own.iter().filter(|task| task.took.is_none());
        let slowest =
            open.map(|task| lengths[usize::from(task.is_pull)].days_left(task.age, share));
        let days = slowest.fold(0.0, f64::max)
            + delays[random.random_range(0..delays.len() as u32) as usize];
        if days <= f64::from(HORIZON_WEEKS * 7) { days } else { f64::INFINITY }
    };
    Some(Runs::of((0..RUNS).map(run).collect()))
}

fn oldest(tasks: &[Task]) -> f64 {
    tasks.iter().map(|task| task.age).fold(0.0, f64::max)
}

/// By how many days a finished milestone outlasted the items that were open when it had this age.
fn delay_by_growth(tasks: &[Task], age: f64) -> Option<f64> {
    let then = oldest(tasks) - age;
    let open_then = tasks.iter().filter(|task| task.age >= then).filter_map(Task::ended_ago);
    let last_of_those = open_then.filter(|ago| *ago < then).reduce(f64::min)?;
    Some(last_of_those - tasks.iter().filter_map(Task::ended_ago).reduce(f64::min)?)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn task(age: f64, took: Option<f64>) -> Task {
        Task { age, took, is_pull: true }
    }

    #[test]
    fn an_item_takes_as_long_as_others_that_reached_its_age() {
        let pulls = Vec::from_iter((1..=19).map(|n| task(500.0, Some(f64::from(n) * 10.0))));
        let days = |age, pulls| {
            let runs = simulate(&[task(age, None)], &Precedents { milestones: Vec::new(), pulls })?;
            runs.days_for(0.49)
        };
        assert_eq!((days(0.0, &pulls), days(105.0, &pulls)), (Some(100.0), Some(45.0)));
        assert_eq!(days(0.0, &pulls[..9]), None);
    }

    #[test]
    fn later_items_delayed_an_earlier_milestone() {
        let tasks = [task(100.0, Some(20.0)), task(90.0, Some(40.0))];
        assert_eq!(
            [5.0, 15.0, 60.0].map(|age| delay_by_growth(&tasks, age)),
            [Some(30.0), Some(0.0), None]
        );
    }
}
