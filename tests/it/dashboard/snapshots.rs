//! The snapshot in a server's memory follows every change, and loads no more than it must.

use serde_json::Value;

use super::history::{START, after, hour, milestone, pull, time};
use super::properties::{milestones, random_items, settings};
use super::site::{Repo, Site, assert_fits, assert_has, block_on};

const REPORTS: [&str; 4] = ["time-to-merge", "reviewers", "bots", "milestones"];
const WINDOWS: [&str; 2] = [
    "from=2025-01-01&to=2025-12-31",
    "from=2025-03-29&to=2025-04-27&tz=Asia/Kathmandu&clock=business",
];

fn run(site: &Site, sql: &'static str) {
    assert!(
        block_on(sqlx::raw_sql(sql).execute(site.test.db.primary())).unwrap().rows_affected() > 0
    );
}

/// Every report, less what names the repository or the filter, or moves with the clock.
fn figures(repo: &Repo, filter: &str) -> Value {
    let read = |report: &str, window: &str| {
        let text = repo.report(&format!("{report}?{window}&{filter}")).to_string();
        let mut reply: Value = serde_json::from_str(&text.replace(&repo.name, "REPO")).unwrap();
        reply["filter"].take();
        for list in ["reviewers", "teams", "milestones"] {
            for row in reply.get_mut(list).and_then(Value::as_array_mut).into_iter().flatten() {
                (row["oldest_pending_age"], row["github_items"]) = (Value::Null, Value::Null);
            }
        }
        reply
    };
    REPORTS.iter().flat_map(|report| WINDOWS.map(|window| read(report, window))).collect()
}

#[test]
fn a_growing_history_gives_what_one_import_does_even_with_damaged_facts() {
    let site = Site::new(&settings());
    let items = random_items(3, 120);
    let mut growing = site.lone_repo().with_milestones(&milestones());
    for hours in [700, 1300, 5000] {
        let until = after(time(START), hours);
        let so_far = || items.iter().filter_map(|item| item.clone().cut(until));
        growing = growing.with(so_far()).known_until(until);
        let at_once =
            site.lone_repo().with_milestones(&milestones()).with(so_far()).known_until(until);
        let expected = figures(&at_once, "");
        assert!(expected[0]["merged"].as_i64().unwrap() > 5);
        assert_fits(&figures(&growing, ""), &expected, &format!("after {hours} hours: "));

        let damage = "UPDATE item_facts SET value = set_byte(value, 9, get_byte(value, 9) # 1)
                      WHERE number % 2 = 1;
                      UPDATE part_stamps SET stamp = new_stamp(); UPDATE state SET stamp = new_stamp()";
        run(&site, damage);
        assert_fits(&figures(&growing, ""), &expected, "with damaged facts: ");
    }
}

#[test]
fn a_fact_goes_when_the_settings_no_longer_give_it() {
    let site = Site::new("");
    let repo = site.repo().with([pull(1, "ana").ask(3000, "helper").merge(6000)]);
    let asked = || repo.report("reviewers?range=all");
    assert_has!(asked(), {"reviewers": [{"login": "helper", "requests": 1}]});
    site.configure("[bots]\nhelper = 'ci'");
    assert_has!(asked(), {"reviewers": []});
}

#[test]
fn a_write_has_the_server_load_only_the_numbers_around_it() {
    let site = Site::new("");
    let other = site.repo().with([pull(1, "ana").merge(1)]);
    let repo = site.repo().with([1, 2000, 4000].map(|number| pull(number, "ana").merge(1)));
    assert_has!(site.json("/api/v1/time-to-merge?range=all"), {"merged": 4});
    // Whatever is loaded again will now lack these.
    run(&site, "DELETE FROM item_facts WHERE number <> 2000");
    let repo = repo.with([pull(2000, "ana").merge(1).review(2, "bo"), pull(2001, "bo").merge(1)]);
    assert_has!(repo.report("reviewers?range=all"), {"pulls_reviewed": 1});
    assert_has!(repo.report("time-to-merge?range=all"), {"merged": 4});
    assert_has!(other.report("time-to-merge?range=all"), {"merged": 1});
}

#[test]
fn as_of_undoes_what_came_after_a_merge() {
    let site = Site::new("");
    let merged = pull(1, "ana").label(0, "bug").merge(1);
    let repo = site.repo().with([merged.unlabel(50, "bug").label(50, "old").review(50, "bo")]);
    for (as_of, label, reviewed) in [("2025-03-04", "bug", 0), ("2025-03-06", "old", 1)] {
        let report =
            |name: &str| repo.report(&format!("{name}?range=all&label={label}&as_of={as_of}"));
        assert_has!(report("time-to-merge")["breakdowns"]["label"], [{"name": label}]);
        assert_has!(report("pulls")["pulls"], [{"labels": [label]}]);
        assert_has!(report("reviewers"), {"pulls_reviewed": reviewed});
    }
}

#[test]
fn a_filter_that_was_used_before_sees_each_later_change() {
    let site = Site::new("");
    let one = milestone(1, "One");
    let first = pull(1, "ana").opened(&hour(10)).titled("Add it").label(0, "bug").join(0, &one);
    let repo = site.lone_repo().with_milestones(std::slice::from_ref(&one)).with([first.clone()]);
    let listed = |filter: &str| repo.listed(&format!("range=all&{filter}"));
    let write = |item| drop(site.repo_named(&repo.name).knowing(&one).with([item]));
    let progress = || repo.report("milestones?author=ana")["milestones"][0].clone();

    assert_eq!(listed("label=bug&contributor=first"), [1]);
    assert_has!(progress(), {"open": 1, "closed": 0});
    write(first.unlabel(1, "bug").merge(2).changing(&[("web/a.ts", 1)]));
    assert_eq!(listed("not_label=bug&reverted=false"), [1]);
    assert_has!(progress(), {"open": 0, "closed": 1});

    write(pull(2, "ana").opened(&hour(0)));
    assert_eq!(listed("contributor=first"), [2]);
    write(pull(3, "bo").opened(&hour(20)).titled("Revert \"Add it\"").merge(1));
    assert_eq!(listed("reverted=true"), [1]);

    site.repo_named(&repo.name).backfilling(time(&hour(30)), true);
    assert_eq!(listed("contributor=unknown"), [3, 1, 2]);

    site.configure("teams = {web = ['ana']}");
    assert_eq!(listed("team=web&affiliation=member&area=web"), [1]);
    site.configure("teams = {web = ['bo']}\nareas = {front = ['web/']}");
    assert_eq!(listed("team=web&affiliation=member"), [3]);
    assert_eq!(listed("area=front"), [1]);
}

#[test]
fn a_viewer_of_one_organisation_does_not_get_the_members_of_anothers_team_of_that_name() {
    let site = Site::new("");
    let pulls = [pull(1, "ana").merge(1), pull(2, "bo").merge(1)];
    site.repo_named("acme/api").with(pulls).seeing_team(time(&hour(5)), "core", &["ana"]);
    site.repo_named("other/api").seeing_team(time(&hour(5)), "core", &["bo"]);
    let path = "/api/v1/time-to-merge?range=all&team=core";
    assert_has!(site.json(path), {"merged": 2});
    let token = block_on(site.test.cli().args(["token", "create", "--repo", "acme/api"]).run());
    let reply = site
        .send(site.request(reqwest::Method::GET, path).bearer_auth(token.success().stdout.trim()));
    assert_has!(serde_json::from_slice::<Value>(&reply.body).unwrap(), {"merged": 1});
}
