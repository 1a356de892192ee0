//! How current a server stays within GitHub's 5,000 points an hour.

use std::collections::BTreeMap;

use chrono::{DateTime, TimeDelta, Utc};
use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};
use serde_json::{Value, json};

use super::fake::POINTS_AN_HOUR;
use super::simulation::Simulation;
use super::story::{REPO, Story, hour, ordinary, repository};
use super::webhooks::{last_delivery, payload};
use crate::dashboard::history::stamp;

const OPEN_PULLS: usize = 10;
/// Each push starts these checks, which take so many minutes.
const CHECKS: [(&str, i64); 3] = [("lint", 2), ("unit", 5), ("browser", 9)];
const ALL_IS_READ: &str = "SELECT count(*) > 1 AND bool_and(succeeded_at IS NOT NULL
    AND coalesce(progress->'backfill', 'null') = 'null' AND progress->'reads_code' <> 'true') FROM sync_jobs";

type Time = DateTime<Utc>;

fn iso(at: Time) -> Value {
    stamp(at).into()
}

/// An open pull request, with the runs of its checks.
struct Pull {
    story: Story,
    runs: Vec<Value>,
}

impl Pull {
    /// Approved long ago, which is the costly kind to watch.
    fn old(number: i64) -> Self {
        let story = Story::pull(number, "ann", 0).set("mergeable", true);
        let mut pull = Self { story, runs: Vec::new() };
        pull.push(hour(0).parse().unwrap());
        pull.story = pull.story.review("bob", 1, "APPROVED");
        for run in &mut pull.runs {
            (run["conclusion"], run["completed_at"]) = ("success".into(), hour(1).into());
        }
        pull
    }

    /// Adds events with `edit`, and dates them.
    fn edit(&mut self, at: Time, edit: impl FnOnce(Story) -> Story) {
        let before = self.story.events.len();
        self.story = edit(self.story.clone()).set("updated_at", iso(at));
        for event in &mut self.story.events[before..] {
            (event["created_at"], event["committer"]) = (iso(at), json!({ "date": iso(at) }));
        }
    }

    fn push(&mut self, at: Time) {
        self.edit(at, |story| story.commit(0));
        self.story.item["head"]["sha"] = self.story.events.last().unwrap()["sha"].clone();
        CHECKS.iter().for_each(|(name, _)| self.start(name, at));
    }

    fn start(&mut self, name: &str, at: Time) {
        let id = self.story.number() * 1000 + self.runs.len() as i64;
        let head = &self.story.item["head"]["sha"];
        self.runs.push(json!({ "id": id, "name": name, "head_sha": head, "started_at": iso(at) }));
    }

    /// Each push adds a file.
    fn files(&self) -> usize {
        self.story.events.iter().filter(|event| event["event"] == "committed").count()
    }

    fn backup(&self) -> Value {
        let file = |n| json!({ "filename": format!("src/{n}.rs"), "additions": 1, "deletions": 0 });
        let mut backup = Value::from(self.story.clone());
        (backup["files"], backup["check_runs"]) =
            ((0..self.files()).map(file).collect(), self.runs.clone().into());
        backup
    }
}

/// A change on GitHub that is not stored yet, and the SQL condition that tells when it is.
struct Awaited {
    kind: &'static str,
    since: Time,
    query: String,
}

/// An organisation at work.
struct Company {
    simulation: Simulation,
    has_webhooks: bool,
    rng: ChaCha8Rng,
    repos: Vec<Vec<Pull>>,
    /// When each running check ends, with its repository, pull request and run.
    running: Vec<(Time, usize, usize, usize)>,
    awaited: Vec<Awaited>,
}

fn name_of(repo: usize) -> String {
    format!("acme/service{repo}")
}

impl Company {
    async fn new(repos: usize, has_webhooks: bool) -> Self {
        let pulls = |_| (1..=OPEN_PULLS as i64).map(Pull::old).collect();
        let company = Self {
            simulation: Simulation::new().await,
            has_webhooks,
            rng: ChaCha8Rng::seed_from_u64(1),
            repos: (0..repos).map(pulls).collect(),
            running: Vec::new(),
            awaited: Vec::new(),
        };
        (0..repos).for_each(|repo| (0..OPEN_PULLS).for_each(|pull| company.publish(repo, pull)));
        company
    }

    fn publish(&self, repo: usize, pull: usize) {
        self.simulation.rig.github.put(&name_of(repo), self.repos[repo][pull].backup());
    }

    fn move_a_branch(&self, repo: usize) {
        let now = stamp(self.simulation.now());
        self.simulation.rig.github.change(|world| world.repo(&name_of(repo)).pushed_at = now);
    }

    /// One in twenty of the deliveries about a pull request is lost.
    async fn deliver(&mut self, repo: usize, (event, mut body): (&str, Value)) {
        body["repository"] = repository(&name_of(repo));
        if self.has_webhooks && (event == "check_run" || self.rng.random_range(0..20) > 0) {
            self.simulation.deliver(event, &body).await;
        }
    }

    /// `rows` is a table, and the condition on it.
    fn expect(&mut self, kind: &'static str, since: Time, repo: usize, rows: String) {
        let in_repo = format!("repo_id = (SELECT id FROM repos WHERE name = '{}')", name_of(repo));
        self.awaited.push(Awaited {
            kind,
            since,
            query: format!("EXISTS (SELECT FROM {rows} AND {in_repo})"),
        });
    }

    fn random_open_pull(&mut self, repo: usize) -> usize {
        let open = Vec::from_iter(
            (0..self.repos[repo].len())
                .filter(|pull| self.repos[repo][*pull].story.item["state"] == "open"),
        );
        open[self.rng.random_range(0..open.len())]
    }

    /// Makes the change that was due at `since`.
    async fn change(&mut self, since: Time) {
        let (now, repo) = (self.simulation.now(), self.rng.random_range(0..self.repos.len()));
        let index = self.random_open_pull(repo);
        let pull = &mut self.repos[repo][index];
        let (number, runs_before) = (pull.story.number(), pull.runs.len());
        let (kind, rows) = match self.rng.random_range(0..10) {
            0..5 => {
                pull.edit(now, |story| story.comment("cat", 0, "A question"));
                (
                    "comment",
                    format!("events WHERE github_id = {}", pull.story.events.last().unwrap()["id"]),
                )
            }
            5..8 => {
                pull.push(now);
                let files = format!(
                    "jsonb_array_length(code->'files'->'value'->'list') >= {}",
                    pull.files()
                );
                ("push", format!("items WHERE number = {number} AND {files}"))
            }
            8 => {
                pull.edit(now, |story| {
                    story.merged("bob", 0).set("closed_at", iso(now)).set("merged_at", iso(now))
                });
                ("merge", format!("pull_facts WHERE number = {number} AND state = 'merged'"))
            }
            _ => {
                pull.start("unit", now);
                self.publish(repo, index);
                return self.announce_runs(repo, index, runs_before).await;
            }
        };
        let delivery = last_delivery(&pull.story).unwrap();
        self.publish(repo, index);
        self.expect(kind, since, repo, rows);
        self.deliver(repo, delivery).await;
        self.announce_runs(repo, index, runs_before).await;
        if kind != "comment" {
            self.move_a_branch(repo);
        }
        if kind == "merge" {
            self.follow_a_merge(repo, since).await;
        }
    }

    /// Another pull request now conflicts, which no webhook reports, and a new one is opened.
    async fn follow_a_merge(&mut self, repo: usize, since: Time) {
        let (now, other) = (self.simulation.now(), self.random_open_pull(repo));
        let number = self.repos[repo][other].story.number();
        self.repos[repo][other].story.item["mergeable"] = false.into();
        self.publish(repo, other);
        self.expect(
            "conflict",
            since,
            repo,
            format!("pull_facts WHERE number = {number} AND (has_conflict OR state = 'merged')"),
        );

        let index = self.repos[repo].len();
        let story = Story::pull(index as i64 + 1, "dan", 0)
            .set("created_at", iso(now))
            .set("mergeable", true);
        let mut pull = Pull { story, runs: Vec::new() };
        pull.push(now);
        let opened = payload("opened", &pull.story);
        self.repos[repo].push(pull);
        self.publish(repo, index);
        self.expect("opening", since, repo, format!("pull_facts WHERE number = {}", index + 1));
        self.deliver(repo, ("pull_request", opened)).await;
        self.announce_runs(repo, index, 0).await;
    }

    async fn announce_runs(&mut self, repo: usize, pull: usize, from: usize) {
        for index in from..self.repos[repo][pull].runs.len() {
            let run = self.repos[repo][pull].runs[index].clone();
            let (_, minutes) = CHECKS.iter().find(|(name, _)| run["name"] == *name).unwrap();
            self.running.push((
                self.simulation.now() + TimeDelta::minutes(*minutes),
                repo,
                pull,
                index,
            ));
            self.deliver(repo, ("check_run", json!({ "action": "created", "check_run": run })))
                .await;
        }
    }

    async fn finish_checks(&mut self) {
        let now = self.simulation.now();
        for (since, repo, index, run) in
            Vec::from_iter(self.running.extract_if(.., |check| check.0 <= now))
        {
            let pull = &mut self.repos[repo][index];
            let (said, stored) = if self.rng.random_bool(0.2) {
                ("failure", "failed")
            } else {
                ("success", "passed")
            };
            (pull.runs[run]["conclusion"], pull.runs[run]["completed_at"]) =
                (said.into(), iso(now));
            let is_replaced =
                pull.runs[run + 1..].iter().any(|later| later["name"] == pull.runs[run]["name"]);
            let (run, is_open) = (pull.runs[run].clone(), pull.story.item["state"] == "open");
            self.publish(repo, index);
            // Only the last attempt on an open pull request's head decides whose turn it is.
            if is_open && !is_replaced {
                let sighting = json!([{ "id": run["id"], "conclusion": stored }]);
                self.expect(
                    "check",
                    since,
                    repo,
                    format!("commit_checks WHERE runs @> '{sighting}'"),
                );
            }
            self.deliver(repo, ("check_run", json!({ "action": "completed", "check_run": run })))
                .await;
        }
    }

    /// Takes the changes that are now stored out of those that are awaited.
    async fn take_stored(&mut self) -> Vec<Awaited> {
        let tests = Vec::from_iter(self.awaited.iter().map(|change| &*change.query)).join(", ");
        let query =
            sqlx::query_scalar(sqlx::AssertSqlSafe(format!("SELECT ARRAY[{tests}]::bool[]")));
        let found: Vec<bool> =
            query.persistent(false).fetch_one(self.simulation.rig.test.db.primary()).await.unwrap();
        let mut found = found.into_iter();
        self.awaited.extract_if(.., |_| found.next().unwrap()).collect()
    }

    /// Fills the server, works for an hour, and gives the longest delay and the points spent.
    async fn work_for_an_hour(mut self) -> (TimeDelta, u32) {
        let filled_in = self.simulation.until(ALL_IS_READ, TimeDelta::hours(3)).await;
        let start = self.simulation.now();
        let (end, apart) =
            (start + TimeDelta::hours(1), TimeDelta::hours(1) / (3 * self.repos.len() as i32));
        let (mut next_change, mut delays) = (start, BTreeMap::<_, Vec<_>>::new());
        let (mut confirmed_at, mut longest_lag) =
            (self.simulation.oldest_confirmation().await, TimeDelta::zero());
        while self.simulation.now() < end || !self.awaited.is_empty() {
            while next_change <= self.simulation.now() && next_change < end {
                self.change(next_change).await;
                next_change += apart;
            }
            self.finish_checks().await;
            let before = self.simulation.now();
            self.simulation.step().await;
            let now = self.simulation.now();
            longest_lag = longest_lag.max(now - confirmed_at);
            confirmed_at = self.simulation.oldest_confirmation().await;
            let has_asked = self
                .simulation
                .rig
                .github
                .change(|world| world.meter.charges.last().unwrap().0 > before);
            if has_asked || self.has_webhooks {
                for change in self.take_stored().await {
                    delays.entry(change.kind).or_default().push(now - change.since);
                }
            }
            let overdue =
                self.awaited.iter().find(|change| now - change.since > TimeDelta::minutes(30));
            assert_eq!(overdue.map(|change| &change.query), None, "it was never stored");
        }
        let mut points = BTreeMap::<_, u32>::new();
        self.simulation.rig.github.change(|world| {
            assert_eq!(world.meter.refusals, 0);
            for (_, operation, cost) in
                world.meter.charges.iter().filter(|charge| (start..end).contains(&charge.0))
            {
                *points.entry(operation.clone()).or_default() += cost;
            }
        });
        let spent = points.values().sum();
        println!(
            "{} repositories, webhooks: {}. Filled in {} minutes.",
            self.repos.len(),
            self.has_webhooks,
            filled_in.num_minutes()
        );
        println!(
            "{spent} points in the hour: {points:?}. Longest lag on /status: {} s",
            longest_lag.num_seconds()
        );
        for (kind, delays) in &mut delays {
            delays.sort();
            let [median, longest] =
                [delays.len() / 2, delays.len() - 1].map(|place| delays[place].num_seconds());
            println!("{kind}: {} changes, median {median} s, longest {longest} s", delays.len());
        }
        assert_eq!(
            Vec::from_iter(delays.keys().copied()),
            ["check", "comment", "conflict", "merge", "opening", "push"]
        );
        let status = self.simulation.status().await;
        assert!(
            status["repositories"]
                .as_array()
                .unwrap()
                .iter()
                .all(|repo| repo["state"] == "current")
        );
        (delays.into_values().flatten().fold(longest_lag, TimeDelta::max), spent)
    }
}

#[tokio::test]
#[ignore = "takes minutes"]
async fn with_webhooks_300_repositories_are_never_two_minutes_behind() {
    let (behind, points) = Company::new(300, true).await.work_for_an_hour().await;
    assert!(
        behind <= TimeDelta::minutes(2) && points <= POINTS_AN_HOUR,
        "{behind}, {points} points"
    );
}

#[tokio::test]
#[ignore = "takes minutes"]
async fn without_webhooks_100_repositories_are_never_ten_minutes_behind() {
    let (behind, points) = Company::new(100, false).await.work_for_an_hour().await;
    assert!(
        behind <= TimeDelta::minutes(10) && points <= POINTS_AN_HOUR,
        "{behind}, {points} points"
    );
}

#[tokio::test]
async fn a_check_that_is_run_again_between_two_watches_is_stored_though_its_result_is_the_same() {
    let mut company = Company::new(2, false).await;
    company.simulation.until(ALL_IS_READ, TimeDelta::minutes(5)).await;
    let (now, pull) = (company.simulation.now(), &mut company.repos[0][0]);
    pull.start("unit", now);
    (pull.runs[3]["conclusion"], pull.runs[3]["completed_at"]) = ("success".into(), iso(now));
    company.publish(0, 0);
    let is_stored = r#"SELECT EXISTS (SELECT FROM commit_checks WHERE runs @> '[{"id": 1003}]')"#;
    company.simulation.until(is_stored, TimeDelta::minutes(10)).await;
}

#[tokio::test]
async fn when_points_are_short_history_waits_then_surveys_slow_down_and_changes_still_arrive() {
    let mut simulation = Simulation::new().await;
    ordinary(250).into_iter().for_each(|story| simulation.rig.github.put(REPO, story));
    let leave = |simulation: &Simulation, points| {
        simulation.rig.github.change(|world| world.meter.used = POINTS_AN_HOUR - points);
    };
    // Another program has spent so much that one turn of history is all there is to spare.
    leave(&simulation, 3010);
    simulation.until("SELECT count(*) > 0 FROM pull_facts", TimeDelta::minutes(1)).await;

    for (number, points, is_slowed) in [(251, 2600, false), (252, 1400, true)] {
        leave(&simulation, points);
        let story = Story::pull(number, "ann", 0).set("updated_at", iso(simulation.now()));
        simulation.rig.github.put(REPO, story);
        let is_stored = format!("SELECT EXISTS (SELECT FROM pull_facts WHERE number = {number})");
        simulation.until(&is_stored, TimeDelta::minutes(2)).await;
        simulation.step().await;
        let status = simulation.status().await;
        let budget = &status["budgets"][0];
        let found = json!([
            budget["points"],
            budget["history_waits"],
            budget["slowdown"] != 1,
            status["repositories"][0]["state"]
        ]);
        assert_eq!(found, json!([5000, true, is_slowed, "backfilling"]), "{status}");
    }
    let page = simulation.rig.test.cli().serve().await.text("/status").await;
    assert!(page.contains(" of 5,000") && page.contains("Old history is put off"), "{page}");

    leave(&simulation, 4000);
    simulation.until(ALL_IS_READ, TimeDelta::minutes(10)).await;
    assert_eq!(simulation.rig.count("pull_facts").await, 252);
    assert_eq!(simulation.rig.github.change(|world| world.meter.refusals), 0);
}

#[tokio::test]
async fn a_survey_finds_a_change_and_a_finished_check_without_asking_each_repository() {
    let mut company = Company::new(3, false).await;
    company.simulation.until(ALL_IS_READ, TimeDelta::minutes(5)).await;
    let asked_before = company.simulation.rig.github.requests().len();
    let now = company.simulation.now();
    company.repos[1][0].edit(now, |story| story.comment("cat", 0, "A question"));
    company.publish(1, 0);
    company
        .simulation
        .until("SELECT EXISTS (SELECT FROM events WHERE kind = 'commented')", TimeDelta::minutes(2))
        .await;

    company.repos[2][0].runs[0]["conclusion"] = "failure".into();
    company.publish(2, 0);
    let has_failed =
        r#"SELECT EXISTS (SELECT FROM commit_checks WHERE runs @> '[{"conclusion": "failed"}]')"#;
    company.simulation.until(has_failed, TimeDelta::minutes(6)).await;
    let asked = company.simulation.rig.github.requests().split_off(asked_before);
    // The owner's repositories are listed every three minutes, and this took at most eight.
    assert!(asked.iter().filter(|request| request.operation == "Repositories").count() <= 3);
    let single = asked
        .iter()
        .filter_map(|request| Some((&*request.operation, request.variables["name"].as_str()?)));
    assert_eq!(
        Vec::from_iter(single),
        [("Changes", "service1"), ("Items", "service1"), ("Checks", "service2")]
    );
}
