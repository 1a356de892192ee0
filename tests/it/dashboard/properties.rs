//! What must hold on any history, tried on seeded random ones. `SEED=7` tries others.

use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};
use serde_json::Value;
use turnaround::testing::model::Time;

use super::graph::{Graph, hash};
use super::history::{Item, Milestone, START, after, issue, milestone, pull, stamp, time};
use super::site::{Repo, Site, TEAMS, assert_fits, numbers, rows};

const PEOPLE: [&str; 6] = ["ana", "bo", "cy", "di", "ed", ""];
const BOTS: [&str; 2] = ["dependabot[bot]", "coderabbitai[bot]"];
/// Openings spread over ten weeks, in which the clocks change.
const HOURS: i32 = 70 * 24;

pub fn settings() -> String {
    format!(
        "{TEAMS}[working_hours]\ntimezone = 'America/New_York'\nholidays = [2025-03-17]\n[targets]\noverloaded_at = 2\ntime_to_merge = '3 days'"
    )
}

pub fn milestones() -> [Milestone; 2] {
    [milestone(1, "One").due("2025-04-20"), milestone(2, "Two").due("2025-09-01")]
        .map(Milestone::counted)
}

/// What random histories lack: files, checks, the merge queue and AI tools.
pub fn with_code() -> impl Iterator<Item = Item> {
    (0..30).map(|n| {
        let item = pull(700 + n, "ana")
            .opened(&stamp(after(time(START), 30 + n * 50)))
            .changing(&[(["api/a.rs", "web/b.ts"][n as usize % 2], 10 + n)])
            .set("/head", serde_json::json!({"ref": (["fix", "claude/fix"][n as usize / 2 % 2])}))
            .commit(0)
            .check("test", [0, 2], if n % 3 == 0 { "failure" } else { "success" })
            .check("test", [2, 3 + n % 4], "success")
            .line_comment(0.5, "coderabbitai[bot]", None)
            .approve(1, "bo")
            .enqueue(8);
        let item = if n % 4 == 0 { item.dequeue(9).enqueue(10) } else { item };
        item.merge(11 + n % 5).set("/merge_commit_sha", hash(&format!("c{n}")))
    })
}

/// Every fifth of `with_code` is released 70 hours after its opening, with those before it.
pub fn releases() -> Graph {
    let graph = Graph::of([&*Vec::from_iter((0..30).map(|n| format!("c{n}"))).join(" ")]);
    (0..30)
        .step_by(5)
        .fold(graph, |graph, n| graph.tag(&format!("v1.{n}"), &format!("c{n}"), 100 + n * 50))
}

struct Dice(ChaCha8Rng);

impl Dice {
    fn below(&mut self, limit: i32) -> i32 {
        self.0.random_range(0..limit)
    }

    fn pick<T: Clone>(&mut self, from: &[T]) -> T {
        from[self.below(from.len() as i32) as usize].clone()
    }

    fn someone(&mut self) -> &'static str {
        if self.below(5) == 0 { self.pick(&BOTS) } else { self.pick(&PEOPLE) }
    }

    /// Any life that GitHub allows. Times are whole hours, so that many events share one.
    fn item(&mut self, number: i32) -> Item {
        let is_pull = number % 4 != 0;
        let mut item = if is_pull { pull(number, self.someone()) } else { issue(number) };
        item.opened = after(time(START), self.below(HOURS));
        item = item.lines(self.pick(&[3, 30, 300, 3000])).base(self.pick(&["main", "stable"]));
        let (mut is_draft, mut is_closed, mut is_merged) =
            (is_pull && self.below(4) == 0, false, false);
        let (mut at, mut is_bug, mut member_of) = (0, false, None::<Milestone>);
        if is_draft {
            item = item.draft();
        }
        for _ in 0..self.below(22) {
            at += self.pick(&[0, 1, 1, 2, 5, 17, 40, 100]);
            let who = self.someone();
            let asked = self.pick(&["bo", "cy", "di", "@core", "@strangers"]);
            // Two changes of state in one second have no order that a download would keep.
            let choice = self.below(if is_pull { 20 } else { 3 });
            at += i32::from(choice <= 4);
            item = match choice {
                0 if !is_merged => {
                    is_closed = !is_closed;
                    if is_closed { item.close(at) } else { item.reopen(at) }
                }
                1 | 2 => match member_of.take() {
                    Some(left) if choice == 1 => item.leave(at, &left),
                    Some(kept) => {
                        member_of = Some(kept);
                        item
                    }
                    None => item.join(at, member_of.insert(self.pick(&milestones()))),
                },
                3 if !is_closed => {
                    is_draft = !is_draft;
                    if is_draft { item.back_to_draft(at) } else { item.ready(at) }
                }
                4 => {
                    is_bug = !is_bug;
                    if is_bug { item.label(at, "bug") } else { item.unlabel(at, "bug") }
                }
                5..=7 if !is_closed && !is_draft && at > 3 => {
                    (is_closed, is_merged) = (true, true);
                    item.merge(at)
                }
                8 | 9 => item.ask(at, asked),
                10 => item.withdraw(at, asked),
                11 => item.say(at, who, self.pick(&["Why?", "/retest", "/lgtm"])),
                12 => item.review(at, who),
                13 | 14 => item.approve(at, who),
                15 => item.request_changes(at, who),
                16 => item.dismiss(at),
                17 => item.line_comment(at, who, None),
                18 => item.force_push(at),
                19 => item.commit(at - self.below(50)),
                _ => item,
            };
        }
        item
    }
}

pub fn random_items(seed: u64, count: i32) -> Vec<Item> {
    let offset: u64 = std::env::var("SEED").map_or(0, |text| text.parse().unwrap());
    let mut dice = Dice(ChaCha8Rng::seed_from_u64(seed + 100 * offset));
    (1..=count).map(|number| dice.item(number)).collect()
}

fn load(site: &Site, items: impl IntoIterator<Item = Item>, until: Time) -> Repo<'_> {
    site.lone_repo().with_milestones(&milestones()).with(items).known_until(until)
}

/// Every number in a reply, with its path.
fn each_number(value: &Value, path: &str, visit: &mut impl FnMut(&str, f64)) {
    match value {
        Value::Number(number) => visit(path, number.as_f64().unwrap()),
        Value::Array(list) => {
            list.iter()
                .enumerate()
                .for_each(|(n, v)| each_number(v, &format!("{path}/{n}"), visit));
        }
        Value::Object(fields) => {
            fields.iter().for_each(|(name, v)| each_number(v, &format!("{path}/{name}"), visit));
        }
        _ => {}
    }
}

#[test]
fn stages_add_up_nothing_is_negative_and_business_time_is_at_most_calendar_time() {
    let site = Site::new(&settings());
    let repo = site.repo().with_milestones(&milestones()).with(random_items(1, 160));
    let mut merged = 0;
    for number in repo.listed("range=all&limit=1000") {
        let on = |clock| repo.pull(format!("{number}?range=all&clock={clock}"));
        let (business, calendar) = (on("business"), on("calendar"));
        each_number(&business, "", &mut |path, seconds| {
            let most = calendar.pointer(path).unwrap().as_f64().unwrap();
            assert!((0.0..=most).contains(&seconds), "#{number} {path}: {seconds} against {most}");
        });
        for pull in [business, calendar].iter().filter(|pull| pull["state"] == "merged") {
            let seconds = |path: &str| pull.pointer(path).unwrap().as_i64().unwrap();
            let stage = |name| seconds(&format!("/stages/{name}"));
            let counted = stage("awaiting_review") + stage("in_review") + stage("approved");
            assert_eq!(counted, seconds("/time_to_merge"), "{pull}");
            assert_eq!(
                counted + stage("draft") + stage("closed"),
                seconds("/open_to_merge"),
                "{pull}"
            );
            let review = pull["first_review"].as_i64().unwrap_or(counted);
            assert!(
                pull["first_response"].as_i64().unwrap_or(review) <= review && review <= counted
            );
            merged += 1;
        }
    }
    assert!(merged > 80, "only {merged}");
    for clock in ["calendar", "business"] {
        let report = |name| repo.report(&format!("{name}?range=all&bots=include&clock={clock}"));
        for name in ["time-to-merge", "reviewers", "bots", "milestones", "queue"] {
            each_number(&report(name), name, &mut |path, n| assert!(n >= 0.0, "{path}: {n}"));
        }
        let sum = |list: &Value, field: &str| -> i64 {
            rows(list).iter().filter_map(|row| row[field].as_i64()).sum()
        };
        let list = repo.report(&format!("pulls?range=all&limit=1000&clock={clock}"));
        assert_eq!(
            sum(&report("time-to-merge")["stages"], "total"),
            sum(&list["pulls"], "open_to_merge")
        );
    }
}

#[test]
fn a_report_as_of_a_moment_is_the_report_on_the_history_cut_there() {
    let site = Site::new(&settings());
    let items = random_items(2, 140);
    let whole = load(&site, items.clone(), after(time(START), 3 * HOURS));
    // On the hour, so that events fall on the cut itself, and once a second before.
    let cuts = [300.0, 801.0 - 1.0 / 3600.0, 1207.0, 1650.0].map(|hours| after(time(START), hours));
    let filters = [
        "range=all",
        "label=bug&clock=business",
        "team=core&range=28d",
        "reviewer=bo&milestone=One",
    ];
    for (at, filter) in cuts.into_iter().zip(filters) {
        let cut = load(&site, items.iter().filter_map(|item| item.clone().cut(at)), at);
        // The cut history has nothing later to leak: there `as_of` only sets the clock.
        let compare = |path: &str, filter: &str| {
            let read = |repo: &Repo| -> Value {
                let path = format!("/api/v1/{path}repo=REPO&as_of={}&{filter}", stamp(at));
                let text = site.text(&path.replace("REPO", &repo.name));
                serde_json::from_str(&text.replace(&repo.name, "REPO")).unwrap()
            };
            let expected = read(&cut);
            assert_fits(&read(&whole), &expected, &format!("{path}{filter} as of {at}: "));
            expected
        };
        for report in [
            "time-to-merge?",
            "reviewers?",
            "bots?",
            "milestones?",
            "standup?",
            "newcomers?",
            "compare?group=oversight&metric=opened&metric=ignored&metric=on_author&",
            "queue?",
            "pulls?limit=1000&",
            "repos/REPO/milestones/1?",
        ] {
            compare(report, "");
            compare(report, filter);
        }
        let open = numbers(&compare("queue?limit=1000&", "")["pulls"]);
        assert!(open.len() >= 3, "{open:?}");
        for number in open.iter().rev().step_by(3) {
            compare(&format!("repos/REPO/pulls/{number}?"), "range=all");
        }
    }
}
