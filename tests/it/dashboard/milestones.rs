//! Milestone progress and the forecast.

use serde_json::{Value, json};

use super::history::{Item, Milestone, START, account, after, hour, issue, milestone, pull, time};
use super::pages::{notices, select, text_of};
use super::site::{Repo, assert_has, column, numbers, rows, shared};

const DAY: i32 = 24;
const WEEK: i32 = 7 * DAY;

fn repo(milestones: &[Milestone], items: impl IntoIterator<Item = Item>) -> Repo<'static> {
    shared().repo().with_milestones(milestones).with(items)
}

fn detail(repo: &Repo, number: i32, query: &str) -> Value {
    repo.site.json(&format!("/api/v1/repos/{}/milestones/{number}?{query}", repo.name))
}

fn burn_up(detail: &Value) -> Value {
    json!(["scope", "done"].map(|field| column(&detail["outlook"]["burn_up"], field)))
}

#[test]
fn each_day_has_the_members_and_states_of_that_day() {
    let [one, two] = [milestone(1, "One"), milestone(2, "Two")];
    let repo = repo(
        &[one.clone(), two.clone()],
        [
            issue(1).join(0, &one).close(DAY).reopen(2 * DAY).close(4 * DAY),
            pull(2, "ana").merge(1).join(3 * DAY, &one),
            issue(3).join(0, &one).leave(2 * DAY, &one).join(2 * DAY, &two),
            pull(4, "ana").join(DAY, &one).review(DAY, "bo"),
        ],
    );
    let now = detail(&repo, 1, "from=2025-03-04&to=2025-03-07");
    assert_eq!(now["outlook"]["burn_up"][0]["day"], "2025-03-02");
    assert_eq!(burn_up(&now), json!([[0, 2, 3, 2, 3, 3], [0, 0, 1, 0, 1, 2]]));
    assert_has!(now, {
        "open": 1, "closed": 2,
        "outlook": {"added": 2, "moved_out": 1, "finished": 1},
        "remaining": [{"number": 4, "waiting_on": "author"}],
        "moved_out": [{"number": 3, "moved_out_at": hour(2 * DAY)}],
    });
    assert_has!(detail(&repo, 2, ""), {"open": 1, "closed": 0});

    let then = detail(&repo, 1, "as_of=2025-03-04");
    assert_has!(then, {"open": 2, "closed": 1, "moved_out": []});
    assert_eq!(numbers(&then["remaining"]), [4, 3]);
    assert_has!(detail(&repo, 2, "as_of=2025-03-04"), {"open": 0, "closed": 0, "done": null});
}

#[test]
fn a_move_comes_out_right_in_either_order() {
    let [one, two] = [milestone(1, "One"), milestone(2, "Two")];
    let repo = repo(
        &[one.clone(), two.clone()],
        [
            issue(1).join(0, &one).leave(5, &one).join(5, &two),
            issue(2).join(0, &one).join(5, &two).leave(5, &one),
            issue(3).join(0, &one).join(5, &two),
        ],
    );
    assert_has!(detail(&repo, 1, "from=2025-03-01"), {"open": 0, "outlook": {"moved_out": 3}});
    assert_has!(detail(&repo, 2, "from=2025-03-01"), {"open": 3, "outlook": {"moved_out": 0}});
}

/// Only the new title is ever seen on the milestone; the events keep the old one.
#[test]
fn events_under_a_former_title_belong_to_the_renamed_milestone() {
    let (old, new) = (milestone(1, "Next"), milestone(1, "2.0"));
    let repo = repo(
        std::slice::from_ref(&new),
        [
            issue(1).join(0, &old).close(3 * DAY),
            issue(2).join(0, &old).leave(2 * DAY, &new),
            issue(3).join(0, &old).leave(DAY, &old),
        ],
    );
    assert_eq!(burn_up(&detail(&repo, 1, "")), json!([[0, 3, 2, 1, 1], [0, 0, 0, 0, 1]]));
    assert_has!(detail(&repo, 1, "as_of=2025-03-03"), {"open": 3, "closed": 0});
    assert_has!(repo.report("milestones?as_of=2025-03-04")["milestones"], [{"open": 2}]);
}

/// As when "Next" is renamed at each release, and a new "Next" is made.
#[test]
fn a_title_that_is_used_again_does_not_take_the_old_items() {
    let (old, released, next) = (milestone(1, "Next"), milestone(1, "2.0"), milestone(2, "Next"));
    let repo = repo(
        &[released, next.clone()],
        [issue(1).join(0, &old).close(DAY), issue(2).join(5 * DAY, &next)],
    );
    assert_has!(repo.report("milestones")["milestones"], [
        {"title": "Next", "open": 1, "closed": 0},
        {"title": "2.0", "open": 0, "closed": 1},
    ]);
    assert_has!(detail(&repo, 1, "as_of=2025-03-03"), {"open": 1});
}

/// Twenty items, of which two are closed each week for six weeks.
fn steady(due: &str, weeks: i32) -> Repo<'static> {
    let release = milestone(1, "1.0").due(due);
    let item = |number: i32| {
        let (item, week) = (issue(number).join(0, &release), (number - 1) / 2);
        if week < weeks { item.close(week * WEEK + DAY * (1 + number % 2)) } else { item }
    };
    let items = Vec::from_iter((1..=20).map(item));
    repo(&[release], items).known_until(after(time(START), weeks * WEEK))
}

#[test]
fn a_steady_pace_gives_the_date_that_arithmetic_does() {
    // Eight are left on 14 April: four more weeks.
    let outlook = |repo: &Repo| detail(repo, 1, "as_of=2025-04-14T09:00:00Z")["outlook"].clone();
    let in_time = outlook(&steady("2025-08-01", 6));
    let day = |share: &str| in_time["forecast"][share].as_str().unwrap();
    assert!(("2025-05-08"..="2025-05-16").contains(&day("p50")), "{in_time}");
    assert!((day("p50")..="2025-06-30").contains(&day("p85")), "{in_time}");
    assert_has!(in_time, {"status": "on_track"});

    let too_soon = outlook(&steady("2025-04-21", 6));
    assert_has!(too_soon, {"status": "at_risk", "forecast": {"p50": day("p50"), "p85": day("p85")}});
    assert!(too_soon["forecast"]["chance"].as_f64().unwrap() < 0.05, "{too_soon}");
}

#[test]
fn a_young_milestone_has_no_forecast() {
    let young = detail(&steady("2025-08-01", 1), 1, "as_of=2025-03-10T09:00:00Z");
    assert_has!(young["outlook"], {"status": "not_enough_history", "forecast": null});
}

#[test]
fn scope_that_grows_faster_than_work_is_done_gives_no_date() {
    let release = milestone(1, "1.0").due("2025-12-01");
    let item = |number: i32| {
        let item = issue(number).opened(&hour(number * DAY)).join(0, &release);
        if number % 7 == 0 { item.close(1) } else { item }
    };
    let items = Vec::from_iter((1..=70).map(item));
    assert_has!(detail(&repo(&[release], items), 1, "as_of=2025-05-12")["outlook"], {
        "status": "at_risk",
        "forecast": {"p50": null, "p85": null, "chance": 0},
    });
}

#[test]
fn its_page_says_in_the_viewers_time_which_moment_it_shows() {
    let repo = steady("2025-08-01", 1);
    let query = "as_of=2025-03-10T09:00:00Z&tz=Asia/Tokyo";
    let page = repo.site.page(&format!("/repos/{}/milestones/1?{query}", repo.name));
    assert_eq!(
        text_of(select(&page, "#content .notice")[0]),
        "As it stood on 10 Mar 2025, 18:00 JST."
    );
}

#[test]
fn a_filter_picks_items_but_never_changes_how_a_milestone_stands() {
    let [late, other, tidy] =
        [milestone(1, "Late").due("2025-03-05"), milestone(2, "Other"), milestone(3, "Tidy")];
    let repo = repo(
        &[late.clone(), other.clone(), tidy.clone()],
        [
            issue(1).label(0, "bug").join(0, &late).close(1),
            issue(2).join(0, &late),
            issue(3).join(0, &other),
            issue(4).join(0, &tidy).close(WEEK),
        ],
    );
    assert_has!(repo.report("milestones?label=bug")["milestones"], [
        {"title": "Late", "open": 0, "closed": 1, "outlook": {"status": "overdue"}},
    ]);
    let page = repo.site.page(&format!("/repos/{}/milestones/1?label=bug", repo.name));
    assert!(notices(&page).contains("label bug"));
}

#[test]
fn a_filter_counts_only_the_items_that_are_in_the_milestone_now() {
    let [one, two] = [milestone(1, "One"), milestone(2, "Two")];
    let bug = |item: Item| item.label(0, "bug").join(0, &one);
    let repo = repo(
        &[one.clone(), two.clone()],
        [
            bug(issue(1)),
            bug(issue(2)).close(1).reopen(2),
            bug(issue(3)).close(1),
            bug(pull(4, "ana")),
            bug(pull(300, "ana")).merge(3),
            bug(pull(301, "dependabot[bot]")),
            bug(pull(5, "ana")).leave(1, &one).join(1, &two).merge(2),
            pull(6, "ana").join(0, &one),
        ],
    );
    let counts = |filter: &str| {
        let report = repo.report(&format!("milestones?{filter}"));
        let row = |it: &Value| {
            json!(["title", "open", "closed", "pulls", "open_pulls"].map(|key| &it[key]))
        };
        Value::from_iter(rows(&report["milestones"]).iter().map(row))
    };
    assert_eq!(counts("label=bug"), json!([["One", 4, 2, 3, 2], ["Two", 0, 1, 1, 0]]));
    assert_eq!(counts("not_label=bug"), json!([["One", 1, 0, 1, 1]]));
    assert_eq!(counts("label=bug&bots=only"), json!([["One", 1, 0, 1, 1]]));
}

#[test]
fn a_closed_milestone_says_what_it_carried_over_and_comes_after_the_open_ones() {
    let [one, two, tidy] = [milestone(1, "One"), milestone(2, "Two"), milestone(3, "Tidy")];
    let mut closed = one.saved("acme/any");
    (closed["state"], closed["closed_at"]) = (json!("closed"), json!(hour(DAY)));
    (closed["updated_at"], closed["html_url"]) = (json!(hour(DAY)), Value::Null);
    let repo = repo(
        &[one.clone(), two.clone(), tidy.clone()],
        [
            issue(1).join(0, &one).close(2).set("/milestone", closed),
            issue(2).join(0, &one).leave(DAY + 5, &one).join(DAY + 5, &two),
            issue(3).join(0, &one).leave(3, &one),
            issue(4).join(0, &tidy).close(1),
        ],
    );
    let titles = column(&repo.report("milestones")["milestones"], "title");
    assert_eq!(titles, json!(["Two", "Tidy", "One"]));
    assert_has!(detail(&repo, 1, ""), {
        "outlook": {"at_close": {"done": 1, "carried_over": 1}},
        "carried_over": [{"number": 2}],
    });
}

#[test]
fn what_remains_names_who_holds_it_and_an_item_that_came_back_is_added_once() {
    let one = milestone(1, "One");
    let repo = repo(
        std::slice::from_ref(&one),
        [
            pull(1, "ana").join(0, &one).leave(1, &one).join(2, &one).ask(3, "bo"),
            issue(2).join(1, &one).set("/assignees", [account("cy")]),
        ],
    );
    assert_has!(detail(&repo, 1, "range=all"), {
        "outlook": {"added": 2, "moved_out": 0},
        "remaining": [{"holders": [{"login": "bo"}]}, {"assignees": ["cy"]}],
    });
}

#[test]
fn no_point_of_a_burn_up_leads_to_a_day_before_its_milestone() {
    let one = milestone(1, "One");
    let mut made = one.saved("acme/any");
    (made["created_at"], made["html_url"]) = (json!(hour(0)), Value::Null);
    let repo = shared().repo().knowing(&one).with([issue(1).join(1, &one).set("/milestone", made)]);
    let chart = repo.site.json(&format!("/charts/burn-up.json?repo={}", repo.name));
    let links = column(&chart["rows"], "link");
    assert_eq!(links[0], Value::Null);
    assert_eq!(repo.site.get(links[1]["href"].as_str().unwrap()).status, 200);
}

#[test]
fn a_small_milestone_borrows_from_its_repository_and_namesakes_are_one_release() {
    let site = super::site::Site::new("");
    let (release, now) = (milestone(1, "Spring").due("2025-12-01"), 100 * DAY);
    let open = || pull(50, "ana").opened(&hour(now)).join(0, &release);
    // They took 2, 4, ... 38 days, so the middle one took 20.
    let earlier = (1..=19).map(|n| pull(n, "ana").merge(n * 2 * DAY));
    let repo = |name| site.repo_named(name).with_milestones(std::slice::from_ref(&release));
    let api = repo("acme/api").with(earlier.chain([open()]));
    repo("acme/web").with([open(), issue(2).join(0, &release).close(1)]);

    let forecast = detail(&api, 1, "")["outlook"]["forecast"].take();
    assert_has!(forecast, {"basis": "repository", "chance": 0.9});
    assert!(
        ["2025-07-01", "2025-07-03"].contains(&forecast["p50"].as_str().unwrap()),
        "{forecast}"
    );
    assert_has!(site.json("/api/v1/milestones")["releases"], [{
        "title": "Spring", "repos": ["acme/api", "acme/web"], "open": 2, "closed": 1, "p50": null,
    }]);
    assert!(site.text("/milestones").contains("acme/api and acme/web"));
}
