//! Who a project rests on, what each bot is worth, and what a milestone delivered.

use serde_json::json;

use super::history::{HOUR, Item, START, after, hour, issue, milestone, pull, time};
use super::pages::{assert_says, select};
use super::site::{Site, assert_has, column, numbers, repo, rows};

const BOT: &str = "helper[bot]";

#[test]
fn a_close_goes_by_who_made_it_and_a_merge_by_who_asked_for_it() {
    let updates = || pull(5, "dependabot[bot]");
    let repo = repo([
        pull(1, "ana").close(2),
        pull(2, "ana").closed_by(2, "bo"),
        pull(3, "ana").closed_by(2, "stale[bot]"),
        pull(4, "ana").say(2, "bo", "/close").closed_by(2.01, "k8s-ci-robot"),
        updates().close(2),
        pull(6, "dependabot[bot]")
            .say(1, "cy", "@dependabot merge")
            .merged_by(2, "dependabot[bot]"),
        pull(7, "ana").merged_by(2, "mergify[bot]"),
        pull(8, "ana").merged_by(2, "bo"),
        pull(9, "ana"),
    ]);
    let values = |name: &str| {
        json!(Vec::from_iter(
            (1..=9).map(|number| repo.pull(number)["dimensions"][name][0].clone())
        ))
    };
    assert_eq!(
        values("outcome"),
        json!([
            "withdrawn",
            "declined",
            "expired",
            "declined",
            "superseded",
            "merged",
            "merged",
            "merged",
            "open"
        ])
    );
    assert_eq!(
        values("merger"),
        json!([null, null, null, null, null, "cy", "unknown", "bo", null])
    );
    let bot = repo.report("bots?range=all&author=dependabot")["bots"].take();
    assert_has!(bot, [{"merge_rate": 1, "outcomes": {"merged": 1, "superseded": 1}, "human_commands": 1}]);
}

#[test]
fn reviewer_load_gives_shares_of_the_pull_requests_changes_and_last_reviews() {
    let later = |number| pull(number, "ana").opened("2025-04-07T09:00:00Z").approve(1, "bo");
    let repo = repo([
        pull(1, "ana").approve(1, "bo").approve(2, "di").merged_by(3, "cy"),
        later(2).approve(2, "cy").merged_by(3, "bo"),
        later(3).review(170, "bo").merged_by(171, "bo"),
        later(4).merged_by(3, "cy"),
    ]);
    let report = repo.report("reviewers?from=2025-03-31&to=2025-04-27");
    assert_has!(report, {
        "pulls_reviewed": 4, "distinct_pulls_reviewed": 3, "merged": 3,
        "reviewers": [
            {"login": "bo", "share": 0.75, "share_of_pulls": 1, "previous_pulls_reviewed": 1, "series": [0, 3, 1], "last_review_at": "2025-04-14T11:00:00Z"},
            {"login": "cy", "share_of_pulls": 1.0 / 3.0, "previous_pulls_reviewed": 0},
        ],
        "absent": [{"login": "di", "previous_pulls_reviewed": 1, "last_review_at": hour(2)}],
        "mergers": [{"login": "bo", "merged": 2, "share": 2.0 / 3.0}, {"login": "cy", "merged": 1, "previous_merged": 1}],
    });
    let years = repo.report("reviewers?from=2022-01-01&to=2025-04-27")["heat_map"].take();
    assert_eq!((&years["by"], rows(&years["weeks"]).len()), (&json!("month"), 40));
}

#[test]
fn a_persons_accounts_count_as_one_whenever_they_are_joined() {
    let joined = "[teams]\ncore = ['rita_corp']\n[[people]]\nlogin = 'rita'\nalso = ['Rita_Corp']";
    let items = [
        pull(1, "ana").approve(1, "rita_corp").merge(2),
        pull(2, "ana").approve(1, "rita").merge(2),
        pull(3, "rita").approve(1, "rita_corp").merge(2),
        pull(4, "ana").ask(1, "rita_corp"),
    ];
    for settings in [joined, ""] {
        let site = Site::new(settings);
        let repo = site.repo().with([items[0].clone()]);
        site.configure(joined);
        assert_has!(repo.report("reviewers?range=all")["reviewers"], [{"login": "rita", "pulls_reviewed": 1}]);
        let repo = repo.with(items.clone());
        assert_has!(repo.report("reviewers?range=all")["reviewers"], [{"login": "rita", "pulls_reviewed": 2, "pending": 1}]);
        assert_has!(repo.pull(3), {"reviewed": false, "team": ["core"]});
        assert_has!(repo.report("queue?person=rita_corp")["pulls"], [{"number": 4, "people": ["rita"]}]);
        site.configure("");
        assert_eq!(
            column(&repo.report("reviewers?range=all")["reviewers"], "login"),
            json!(["rita_corp", "rita"])
        );
    }
}

#[test]
fn an_account_under_two_people_is_refused() {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, "[[people]]\nlogin = 'ana'\n[[people]]\nlogin = 'bo'\nalso = ['Ana']\n")
        .unwrap();
    let error = turnaround::testing::Settings::load(file.path()).unwrap_err();
    assert_says(&format!("{error:#}"), &[":5:", "Ana is listed under ana too"], &[]);
}

#[test]
fn a_persons_queue_has_their_own_that_wait_on_others_when_asked() {
    let repo = repo([pull(1, "ana").ask(1, "bo"), pull(2, "cy").ask(1, "ana")]);
    assert_eq!(numbers(&repo.report("queue?person=ana")["pulls"]), [2]);
    assert_has!(repo.report("queue?person=ana&with_own=true")["pulls"], [{"number": 2}, {"section": "elsewhere", "people": ["bo"]}]);
    let said = repo.site.says(&format!("/queue?person=ana&repo={}", repo.name));
    assert_says(&said, &["Their own, waiting on others", "Change 1"], &[]);
}

#[test]
fn a_bots_page_shows_all_that_it_did_and_what_came_of_it() {
    let asks = |item: Item, whom| {
        item.event(
            1,
            "review_requested",
            BOT,
            json!({"requested_reviewer": super::history::account(whom)}),
        )
    };
    let labels = |item: Item, kind| item.event(1, kind, BOT, json!({"label": {"name": "size"}}));
    let site = Site::new("");
    let repo =
        site.repo().with([
            asks(asks(pull(1, "ana"), "bo"), "cy").approve(2, "bo").merge(3),
            labels(labels(pull(2, "ana"), "labeled"), "unlabeled").closed_by(2, BOT).reopen(3),
            pull(3, "ana").closed_by(2, BOT),
            pull(4, "zed")
                .say(0.5, BOT, "A member must reply with `/ok-to-test` before CI runs.")
                .say(6.5, "bo", "/ok-to-test"),
            pull(5, BOT).opened("2025-02-01T00:00:00Z").merged_by(31 * 24, "bo"),
        ]);
    assert_has!(repo.report("bots?range=2025-03")["bots"], [{
        "requests_made": 2, "requests_answered": 1, "labels_changed": 2, "pulls_closed": 2, "closes_reopened": 1,
        "ci_holds": 1, "ci_wait": {"p50": 6 * HOUR}, "human_commands": 1,
        "pulls_opened": 0, "pulls_merged": 1, "time_to_merge": {"count": 1},
    }]);
    let said = site.says("/bots/helper?range=2025-03");
    assert_says(
        &said,
        &[
            "It made 2 review requests, of which 1 was answered.",
            "of which 1 was reopened",
            "Wait for “ok to test” 6 h",
        ],
        &[],
    );
    assert_eq!(repo.listed("range=all&dated=bot_acted&bot_did=closed&sort=oldest"), [2, 3]);
    assert_eq!(site.get("/bots/ana").status, 404);
}

#[test]
fn a_milestone_tells_delivered_from_dropped() {
    let (site, one) = (Site::new(""), milestone(1, "1.0"));
    let closed = |number, reason| issue(number).join(0, &one).close(5).set("/state_reason", reason);
    let items = [
        closed(1, "completed"),
        closed(2, "not_planned"),
        closed(3, "duplicate"),
        pull(4, "ana").join(0, &one).close(5),
        issue(5).join(0, &one),
    ];
    let repo = site.repo().with_milestones(std::slice::from_ref(&one)).with(items);
    assert_has!(repo.report("milestones?range=all")["milestones"], [{"closed": 4, "dropped": 3, "done": 0.8, "outlook": {"dropped": 3}}]);
    for page in ["/milestones", &format!("/repos/{}/milestones/1", repo.name)] {
        assert_says(&site.says(page), &["1 delivered and 3 dropped, of 5 items"], &["80% done"]);
    }
    assert_says(&site.says("/?range=all"), &["1 delivered, 3 dropped and 5 added"], &["80% done"]);
}

#[test]
fn a_milestone_of_which_a_part_is_stored_gets_no_percentage_or_status() {
    let (site, one) = (Site::new(""), milestone(1, "1.0").due("2025-03-01"));
    let repo = site.repo().knowing(&one).with([pull(1184, "ana").join(0, &one).merge(5)]);
    for page in ["/", "/milestones", &format!("/repos/{}/milestones/1", repo.name)] {
        assert_says(
            &site.says(&format!("{page}?range=all")),
            &["1 item seen"],
            &["% done", "no open work", "overdue", "No milestone has open"],
        );
    }
}

#[test]
fn a_milestone_counts_for_the_team_that_holds_it_up() {
    let site = Site::new(
        "[teams]\ncore = ['bo']\nweb = ['ana']\ndata = ['cy']\n[[exclude]]\nlabel = ['chore']",
    );
    let one = milestone(1, "1.0").due("2025-03-04");
    let items = [
        pull(1, "ana").join(0, &one).label(0, "chore").ask(1, "bo"),
        pull(2, "cy").join(0, &one).merge(1),
    ];
    let repo = site.repo().with_milestones(&[one]).with(items).known_until(after(time(START), 96));
    let at_risk = |team| {
        repo.report(&format!("standup?team={team}&as_of={}", hour(96)))["milestones_at_risk"].take()
    };
    assert_has!(json!(["core", "web", "data"].map(at_risk)), [[{"open": 1}], [{"open": 1}], []]);
    let path = format!("/repos/{}/milestones/1", repo.name);
    assert_has!(site.json(&format!("/api/v1{path}?team=core"))["remaining"], [{"holders": [{"login": "bo"}]}]);
    assert_says(
        &site.says(&format!("{path}?team=data")),
        &["Nothing that fits the filter remains."],
        &[],
    );
    assert_says(
        &site.text("/charts/burn-up.svg?milestone=%231&label=none"),
        &["1.0: overdue"],
        &["There are no milestones"],
    );
}

#[test]
fn a_burn_up_draws_the_due_date_and_the_forecast() {
    let (site, one) = (Site::new(""), milestone(1, "1.0").due("2025-09-01"));
    let item =
        |n: i32| (n <= 6).then_some(n * 168).into_iter().fold(issue(n).join(0, &one), Item::close);
    site.repo().with_milestones(std::slice::from_ref(&one)).with((1..=10).map(item));
    assert_says(&site.text("/charts/burn-up.svg"), &["Due: 1 Sep 2025", "Forecast: "], &[]);
}

#[test]
fn every_list_is_paged_in_one_way() {
    let milestones = [1, 2, 3].map(|number| milestone(number, &format!("v{number}")));
    let item = |n: i32| {
        let item = pull(n, &format!("bot{n}[bot]"))
            .join(0, &milestones[n as usize - 1])
            .changing(&[(&format!("part{n}/x"), 1)]);
        item.commit(0)
            .check(&format!("job{n}"), [0, 1], "success")
            .approve(1, &format!("rex{n}"))
            .merge(2)
    };
    let repo = super::site::shared().repo().with_milestones(&milestones).with((1..=3).map(item));
    for (report, list, key) in [
        ("reviewers", "reviewers", "login"),
        ("bots", "bots", "login"),
        ("areas", "areas", "name"),
        ("checks", "checks", "name"),
        ("milestones", "milestones", "title"),
    ] {
        let page = |more: &str| repo.report(&format!("{report}?range=all&bots=include{more}"));
        let (whole, first) = (page(""), page("&limit=2"));
        let second = page(&format!("&limit=2&cursor={}", first["next"].as_str().unwrap()));
        let keys = [&first, &second].map(|page| rows(&column(&page[list], key)).to_vec()).concat();
        assert_eq!((json!(keys), keys.len()), (column(&whole[list], key), 3), "{report}");
        assert!(whole["next"].is_null() && second["next"].is_null(), "{report}");
    }
    assert_has!(repo.report("milestones?state=open"), {"milestones": []});
    assert_eq!(rows(&repo.report("milestones?state=closed")["milestones"]).len(), 3);
}

#[test]
fn compare_says_when_its_rows_overlap_and_draws_the_busiest_people() {
    let reviewed = |n: i32| pull(n, "ana").approve(1, &format!("a{n}")).approve(1, "zoe").merge(2);
    let repo = repo((1..=9).map(reviewed));
    assert_has!(repo.report("compare?range=all&group=reviewer"), {"overlapping": 9});
    let query = format!("?range=all&group=reviewer&repo={}", repo.name);
    assert_says(
        &repo.site.says(&format!("/compare{query}")),
        &["9 pull requests count in more than one row"],
        &[],
    );
    assert_has!(repo.site.json(&format!("/charts/compare.json{query}"))["columns"][0], {"name": "zoe"});
}

#[test]
fn a_team_keeps_its_colour_and_a_trend_draws_the_period_before() {
    let item = |n: i32| {
        pull(n, ["ana", "ana", "bo"][n as usize % 3]).opened(&hour(n * 24)).merge(if n < 28 {
            2
        } else {
            9
        })
    };
    let repo = repo((1..56).map(item));
    let chart = |name: &str, more: &str| {
        repo.site
            .page(&format!("/charts/{name}?from=2025-03-31&to=2025-04-27&repo={}{more}", repo.name))
    };
    for (name, filter) in
        [("compare", "&team=web"), ("before-and-after", "&team=web"), ("by-team", "&team=web")]
    {
        assert!(!select(&chart(name, filter), ".plot .orange").is_empty(), "{name}");
    }
    let trend = chart("time-to-merge", "");
    assert_eq!(select(&trend, ".plot a.mark").len(), 8);
    assert_says(&trend.html(), &["rose from 2 h to 9 h", "Before: 2 h"], &[]);
}
