//! One repository's history, written a week at a time.

use std::io::{self, Write};
use std::ops::Range;

use super::clock::WEEK;
use super::dice::Dice;
use super::milestones::{Counts, Release};
use super::pull::{Opening, Story};
use super::staff::{Member, Staff, Team};
use super::{Plan, lines, words};
use crate::model::GENERATED_HOST;

/// Sizes repeat after this many repositories, so that one repository is the same size in a
/// history and in another with ten times the repositories and pull requests.
const SIZE_CYCLE: usize = 100;
/// Only the largest of each cycle plan their releases.
const WITH_MILESTONES: usize = 20;

pub(super) struct Repo {
    pub index: usize,
    pub name: String,
    pub url: String,
    pulls: u64,
    teams: Range<usize>,
}

/// Splits a total in proportion to weights, with none lost to rounding.
fn apportion(total: u64, weights: &[f64]) -> Vec<u64> {
    let whole: f64 = weights.iter().sum();
    let (mut so_far, mut given) = (0.0, 0);
    let share = |weight: &f64| {
        so_far += weight;
        let due = (total as f64 * so_far / whole).round() as u64;
        due - std::mem::replace(&mut given, due)
    };
    weights.iter().map(share).collect()
}

impl Repo {
    pub(super) fn all(plan: &Plan, staff: &Staff) -> Vec<Self> {
        let weight = |index: usize| 1.0 / (index % SIZE_CYCLE + 1) as f64;
        let weights: Vec<f64> = (0..plan.repos as usize).map(weight).collect();
        let sizes = apportion(plan.pulls - u64::from(plan.repos), &weights);
        let team_at = |pulls: u64| (pulls * staff.teams.len() as u64 / plan.pulls) as usize;
        let mut before = 0;
        let repo = |(index, size): (usize, u64)| {
            let (name, pulls) = (words::repo(index), size + 1);
            let teams = team_at(before)..team_at(before + size) + 1;
            before += pulls;
            let url = format!("https://{GENERATED_HOST}/{}/{name}", words::OWNER);
            Self { index, name, url, pulls, teams }
        };
        sizes.into_iter().enumerate().map(repo).collect()
    }

    pub(super) fn id(&self) -> usize {
        self.index + 1
    }

    /// One of the teams that own the repository.
    pub(super) fn owners<'a>(&self, staff: &'a Staff, dice: &mut Dice) -> &'a Team {
        &staff.teams[self.teams.start + dice.index(self.teams.len())]
    }

    /// The person whom too many ask: the lead of the first of every four teams.
    pub(super) fn veteran<'a>(&self, staff: &'a Staff, dice: &mut Dice) -> &'a Member {
        &staff.teams[(self.teams.start + dice.index(self.teams.len())) / 4 * 4].members[0]
    }

    pub(super) fn write(&self, plan: &Plan, staff: &Staff, out: &mut impl Write) -> io::Result<()> {
        let dice = &mut Dice::new(plan.seed, self.id() as u64);
        let has_milestones = self.index % SIZE_CYCLE < WITH_MILESTONES && self.pulls >= 20;
        let releases =
            if has_milestones { Release::schedule(plan, self, dice) } else { Vec::new() };
        let mut counts = vec![Counts::default(); releases.len()];
        let mut filings = self.filings(&releases, dice);
        let busyness = |week| (1.0 + 0.6 * week as f64 / plan.weeks() as f64) * dice.factor(0.25);
        let busyness: Vec<f64> = (0..plan.weeks()).map(busyness).collect();
        // Reviews and comments have ids that no other repository's have.
        let (mut number, mut last_id) = (0, (self.id() as i64) << 32);
        let mut earlier = Vec::new();
        lines::write_code_owners(out, plan, &staff.teams[self.teams.start], self)?;
        for (week, pulls) in apportion(self.pulls, &busyness).into_iter().enumerate() {
            let starts = plan.start() + week as i64 * WEEK;
            let openings = (0..pulls).map(|_| Opening::draw(plan, staff, self, starts, dice));
            let mut work: Vec<_> =
                openings.map(|opening| (opening.at, Work::Pull(opening))).collect();
            work.extend(filings.extract_if(.., |(at, _)| *at < starts + WEEK));
            work.sort_by_key(|(at, _)| *at);
            for (at, work) in work {
                number += 1;
                let line = match work {
                    Work::Issue { release, done } => {
                        let filing = (number, at, done, self.owners(staff, dice).anyone(dice));
                        let (line, is_closed) = releases[release].issue(plan, self, filing, dice);
                        counts[release].add(is_closed);
                        line
                    }
                    Work::Pull(opening) => {
                        let mut story = Story::tell(plan, staff, self, opening, &mut last_id, dice);
                        let release = releases.iter().position(|r| (r.starts..r.due).contains(&at));
                        if let Some(release) = release.filter(|&r| story.joins(&releases[r])) {
                            counts[release].add(story.is_closed());
                        }
                        story.into_line(number, &mut earlier)
                    }
                };
                lines::write(out, &line)?;
            }
        }
        lines::write_repository(out, plan, self)?;
        let mut milestones = releases.iter().zip(counts);
        milestones
            .try_for_each(|(release, counts)| lines::write(out, &release.line(plan, self, counts)))
    }

    fn filings<'a>(&self, releases: &[Release], dice: &mut Dice) -> Vec<(i64, Work<'a>)> {
        let mut filings = Vec::new();
        for (index, release) in releases.iter().enumerate() {
            let usual = (self.pulls / releases.len() as u64 / 4).clamp(12, 30);
            let count = dice.around(usual as i64, 0.2).max(12);
            for rank in 1..=count {
                let (filed, done) = release.issue_times(rank as f64 / count as f64, dice);
                filings.push((filed, Work::Issue { release: index, done }));
            }
        }
        filings
    }
}

enum Work<'a> {
    Issue { release: usize, done: i64 },
    Pull(Opening<'a>),
}
