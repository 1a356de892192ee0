//! A team's agreements, against counts worked out by hand.

use serde_json::json;

use super::history::{hour, pull, time};
use super::pages::assert_says;
use super::site::{Repo, Site, TEAMS, assert_has, block_on, column, numbers};

const WEEK: &str = "from=2025-03-03&to=2025-03-09";

fn agreement(rule: &str, limit: &str, rest: &str) -> String {
    format!(
        "[[agreements]]\nteam = 'web'\nrule = '{rule}'\nlimit = {limit}\ngoal = '50%'\n{rest}\n"
    )
}

/// It ends on Friday at 13:00.
fn history(site: &Site) -> Repo<'_> {
    site.repo()
        .with([
            pull(1, "ana")
                .lines(100)
                .request_changes(3, "bo")
                .force_push(4)
                .approve(7, "bo")
                .merge(7.5),
            pull(2, "ana").lines(500).approve(5, "bo").merge(12),
            pull(3, "ana").lines(400),
            pull(4, "di").lines(10).opened(&hour(99)),
            pull(5, "di").lines(10).close(1),
            pull(6, "di").lines(10).review(1, "bo"),
            pull(7, "bo").lines(9000),
        ])
        .known_until(time(&hour(100)))
}

#[test]
fn each_rule_counts_what_is_decided_and_an_open_one_past_the_limit_is_an_exception() {
    let rules = [
        ("first_response", "'4 hours'"),
        ("review_wait", "'4 hours'"),
        ("author_wait", "'2 hours'"),
        ("merge_wait", "'1 hour'"),
        ("time_to_merge", "'10 hours'"),
        ("lines", "400"),
        ("open_per_person", "1"),
    ];
    let site = Site::new(
        &(TEAMS.to_owned() + &rules.map(|(rule, limit)| agreement(rule, limit, "")).concat()),
    );
    let repo = history(&site);
    let kept = repo.report(&format!("agreements?{WEEK}"))["agreements"].take();
    assert_eq!(column(&kept, "rule"), json!(rules.map(|(rule, _)| rule)));
    assert_eq!(column(&kept, "count"), json!([4, 4, 2, 2, 4, 6, 8]));
    assert_eq!(column(&kept, "kept"), json!([2, 2, 1, 1, 1, 5, 7]));
    assert_eq!(column(&kept, "met"), json!([true, true, true, true, false, true, true]));
    assert_has!(kept[0], {"team": "web", "goal": 0.5, "exceptions": [{"number": 3, "value": 100 * 3600}, {"number": 2}]});
    assert_eq!(numbers(&kept[2]["exceptions"]), [6]);
    assert_has!(kept[6], {"people": [{"login": "ana", "days": 1, "most": 2}]});
    assert_eq!(
        repo.listed(&format!(
            "{WEEK}&team=web&dated=opened&agreement=time_to_merge&in_share=false"
        )),
        [2, 3, 6]
    );
    assert_eq!(repo.listed("range=all&agreement=lines&in_share=false"), [2]);
    assert_has!(repo.report(&format!("agreements?{WEEK}&team=core")), {"agreements": []});
    assert_has!(repo.report(&format!("teams?{WEEK}"))["teams"][0], {"name": "web", "agreements": 7, "agreements_missed": 1});
    assert_says(
        &site.says(&format!("/teams/web?{WEEK}")),
        &["Merged within 10 hours", "goal 50%, missed", "First response within 1 business day"],
        &[],
    );
    assert_says(
        &site.says(&format!("/agreements?{WEEK}")),
        &["6 of 7 agreements met the goal", "At most 400 lines: 83% kept it"],
        &[],
    );

    site.configure(&format!("hide_individuals = true\n{TEAMS}{}", agreement("lines", "400", "")));
    assert_has!(repo.report(&format!("agreements?{WEEK}")), {"agreements": [], "hidden": 1});
    assert_has!(repo.report(&format!("teams?{WEEK}")), {"teams": [], "hidden": 2});
    assert_eq!(site.get("/teams/web").status, 403);
}

#[test]
fn it_starts_on_its_day_and_an_edit_leaves_the_past_alone() {
    let site = Site::new("");
    let repo = history(&site);
    let apply = |agreements: &str| {
        drop(block_on(site.test.cli().config(&format!("{TEAMS}{agreements}")).serve()))
    };
    apply(&agreement("lines", "5", "from = 2025-03-04"));
    let kept = |window: &str| repo.report(&format!("agreements?{window}"))["agreements"].take();
    assert_has!(kept(WEEK), [{"count": 1, "kept": 0, "limit": "5"}]);
    assert_has!(kept("from=2025-03-01&to=2025-03-03"), []);

    apply(&agreement("lines", "50", "from = 2025-03-04"));
    assert_has!(kept(WEEK), [{"count": 1, "kept": 0, "limit": "5"}]);
    assert_has!(kept("range=all"), [{"count": 1, "kept": 0, "limit": "50", "varies": true}]);

    // A second one takes over from its day.
    let both = agreement("lines", "50", "from = 2025-03-04")
        + &agreement("lines", "20", "from = 2025-03-05");
    apply(&both);
    assert_has!(kept(WEEK), [{"count": 1, "kept": 1, "limit": "20", "varies": true}]);
}

#[test]
fn a_bad_rule_limit_goal_or_date_is_refused_beside_its_field() {
    let site = Site::new(TEAMS);
    let good = [
        ("team", "web"),
        ("rule", "lines"),
        ("limit", "400"),
        ("goal", "0.9"),
        ("from", "2025-03-04"),
    ];
    let post = |field: &str, value: &str| {
        let form = good.map(|(name, usual)| (name, if name == field { value } else { usual }));
        let form = [&form[..], &[("section", "agreements"), ("action", "save")]].concat();
        site.send(site.request(reqwest::Method::POST, "/settings/team").form(&form))
    };
    for (field, value, cause) in [
        ("rule", "speed", "unknown variant"),
        ("limit", "4 hours", "is not a number"),
        ("limit", "2.5", "is not a whole number"),
        ("goal", "90", "is not a share"),
        ("from", "2025-02-30", "is not a date"),
    ] {
        let reply = post(field, value);
        let page = scraper::Html::parse_document(reply.text());
        let beside = super::pages::select(&page, &format!(".field:has([name={field}]) .mistake"));
        assert!(reply.status == 400 && super::pages::text_of(beside[0]).contains(cause), "{field}");
    }
    assert!(post("", "").status < 400);
    assert!(post("limit", "300").text().contains("already has this rule"));
}
