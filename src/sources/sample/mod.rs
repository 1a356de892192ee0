//! Generated history: seeded, believable, and written in the shape of a repository backup so
//! that it is loaded like any other.

mod clock;
pub(crate) mod delivery;
mod dice;
mod lines;
mod milestones;
mod pull;
mod repo;
mod staff;
mod words;

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::Path;

use anyhow::{Context, Result, anyhow, ensure};
use flate2::Compression;
use flate2::write::GzEncoder;

use self::clock::{DAY, WEEK};
use self::repo::Repo;
use self::staff::Staff;
use super::Stamp;
use crate::model::Time;

const MOST_PULLS: u64 = 100_000_000;
const MOST_REPOS: u32 = 100_000;
/// In the demo, the busiest repository's reviews have been slow for this long.
const SLOWED_REPO: usize = 0;
const SLOWDOWN: i64 = 26 * DAY;
/// In the demo, the first team has merged nothing for this long. At its pace, two weeks could be chance.
const STALL: i64 = 20 * DAY;

/// What to generate. The same plan gives the same bytes.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Plan {
    pub pulls: u64,
    pub repos: u32,
    pub seed: u64,
    /// Nothing happens after this.
    pub ends: Time,
}

impl Plan {
    /// A small company's last fifteen months.
    pub fn demo(now: Time) -> Self {
        Self { pulls: 3_000, repos: 5, seed: 1, ends: now }
    }

    /// The demo has something for each page to find, such as newcomers and a slowdown.
    fn is_demo(&self) -> bool {
        *self == Self::demo(self.ends)
    }

    /// Whether reviews in this repository are held up at this time.
    fn is_slowed(&self, repo: usize, at: i64) -> bool {
        self.is_demo() && repo == SLOWED_REPO && at > self.end() - SLOWDOWN
    }

    /// When a merge by the first team happens, that would otherwise be at this time.
    fn after_stall(&self, at: i64) -> i64 {
        if self.is_demo() && at > self.end() - STALL { at + STALL } else { at }
    }

    /// Fifteen months for a small history, growing to five years.
    fn weeks(&self) -> i64 {
        (self.pulls / 100).clamp(65, 261) as i64
    }

    fn end(&self) -> i64 {
        self.ends.timestamp()
    }

    fn start(&self) -> i64 {
        self.end() - self.weeks() * WEEK
    }

    /// How far through the history a time is, from 0 to 1.
    fn progress(&self, at: i64) -> f64 {
        (at - self.start()) as f64 / (self.end() - self.start()) as f64
    }
}

/// The sections of the settings that go with the demo.
pub(crate) fn settings(now: Time) -> [(&'static str, serde_json::Value); 2] {
    let day = clock::time(now.timestamp() - SLOWDOWN).date_naive();
    let agreements = [
        ("platform", "first_response", "1 business day", "80%"),
        ("platform", "open_per_person", "3", "90%"),
        ("product", "first_response", "4 business hours", "75%"),
        ("product", "lines", "400", "80%"),
        ("payments", "time_to_merge", "3 business days", "75%"),
    ];
    let agreements = agreements.map(|(team, rule, limit, goal)| serde_json::json!({"team": team, "rule": rule, "limit": limit, "goal": goal}));
    [
        ("markers", serde_json::json!([{"date": day, "text": "Review rota dropped"}])),
        ("agreements", serde_json::json!(agreements)),
    ]
}

/// Writes JSON Lines: one file if `out` ends in `.jsonl` or `.gz`, else a folder with a file
/// for each repository.
pub fn write(plan: &Plan, out: &Path) -> Result<()> {
    ensure!((1..=MOST_PULLS).contains(&plan.pulls), "--pulls must be from 1 to {MOST_PULLS}");
    ensure!((1..=MOST_REPOS).contains(&plan.repos), "--repos must be from 1 to {MOST_REPOS}");
    ensure!(u64::from(plan.repos) <= plan.pulls, "--repos must not be more than --pulls");
    Stamp::checked(plan.ends)
        .and(Stamp::checked(clock::time(plan.start())))
        .map_err(|e| anyhow!(e))?;
    write_files(plan, out).with_context(|| format!("cannot write {}", out.display()))
}

fn write_files(plan: &Plan, out: &Path) -> io::Result<()> {
    let staff = Staff::new(plan);
    let repos = Repo::all(plan, &staff);
    let teams = |file: &mut Buffered<'_>| lines::write_teams(file, plan, &staff, &repos[0]);
    if out.extension().is_some_and(|extension| extension == "gz" || extension == "jsonl") {
        return create(out, |file| {
            teams(file)?;
            repos.iter().try_for_each(|repo| repo.write(plan, &staff, file))
        });
    }
    create(&out.join("generated-teams.jsonl"), teams)?;
    repos.iter().try_for_each(|repo| {
        let path = out.join(format!("generated-{}.jsonl", repo.name));
        create(&path, |file| repo.write(plan, &staff, file))
    })
}

type Buffered<'a> = BufWriter<&'a mut dyn Write>;

fn create(path: &Path, fill: impl Fn(&mut Buffered<'_>) -> io::Result<()>) -> io::Result<()> {
    let write = |file: &mut dyn Write| {
        let mut buffered = BufWriter::with_capacity(1 << 16, file);
        fill(&mut buffered).and_then(|()| buffered.flush())
    };
    path.parent().map_or(Ok(()), fs::create_dir_all)?;
    let mut file = File::create(path)?;
    if path.extension().is_some_and(|extension| extension == "gz") {
        let mut packed = GzEncoder::new(file, Compression::fast());
        write(&mut packed).and_then(|()| packed.try_finish())
    } else {
        write(&mut file)
    }
}
