//! The page of all teams, a team's retro, the brief and the scorecard.

use serde_json::json;

use super::history::{hour, pull, time};
use super::pages::{assert_says, link_to, select};
use super::site::{Site, TEAMS, assert_has, column, numbers};

const WEEK: &str = "from=2025-03-03&to=2025-03-09";

#[test]
fn a_stalled_team_comes_first_then_the_one_with_most_stuck() {
    let site = Site::new("[teams]\na = ['ana']\nb = ['bo']\nc = ['cy']\nidle = ['di']");
    // Ana and Bo open one on each of 45 days. Ana's are merged only for the first 38.
    let daily = (0..45).flat_map(|day| {
        let [hers, his] = [(1, "ana"), (101, "bo")]
            .map(|(first, who)| pull(first + day, who).opened(&hour(day * 24)));
        [if day < 38 { hers.merge(2) } else { hers }, his.merge(2)]
    });
    let waiting = (201..=209).map(|number| pull(number, "cy").opened(&hour(30 * 24)).ask(0, "di"));
    let repo = site.repo().with(daily.chain(waiting)).known_until(time("2025-04-16T23:00:00Z"));
    let teams = repo.report("teams?from=2025-04-03&to=2025-04-16")["teams"].take();
    assert_eq!(column(&teams, "name"), json!(["a", "c", "b", "idle"]));
    // Those of 10 to 15 April are more than a business day old.
    assert_has!(teams[0], {"open": 7, "stuck": 6, "opened": 14, "merged": 7, "findings": [{"kind": "stall", "value": "a"}]});
    assert_has!(teams[1], {"open": 9, "stuck": 9, "opened": 0, "findings": []});
    assert_has!(teams[3], {"open": 0, "merged": 0});
    let page = site.page("/teams?from=2025-04-03&to=2025-04-16");
    assert_says(
        &site.says(select(&page, "td a.title")[0].attr("href").unwrap()),
        &["Team a", "have stalled", "14 pull requests were opened and 7 merged"],
        &[],
    );
    let brief = site.text("/brief.md?from=2025-04-03&to=2025-04-16");
    assert_says(
        &brief,
        &["## In short\n", "have stalled", "## Teams (4)", "Of 9 open, 9 stuck."],
        &[],
    );
    assert_eq!(site.get("/teams/nobody").status, 404);
}

#[test]
fn without_teams_it_shows_repositories_and_offers_to_make_some() {
    let site = Site::new("");
    let repo = site.repo().with([pull(1, "ana").merge(1)]);
    assert_has!(site.json("/api/v1/teams?range=all"), {"group": "repo", "teams": [{"name": repo.name, "merged": 1}]});
    assert_eq!(
        link_to(&site.page("/teams"), "Make teams"),
        "/settings/teams?edit=teams#teams-form"
    );
}

#[test]
fn a_retro_says_whose_turn_took_the_time_who_waits_on_whom_and_who_is_new() {
    let joined = "[[memberships]]\nteam = 'web'\nperson = 'ed'\nfrom = 2025-03-01";
    let site = Site::new(&format!("{TEAMS}{joined}"));
    let repo = site.repo().with([
        pull(1, "ana").request_changes(1, "di").force_push(31).approve(32, "di").merge(33),
        pull(2, "ed").approve(2, "ana").merge(3),
        pull(3, "ana").ask(0, "bo"),
        pull(4, "di").ask(0, "bo").ask(0, "cy"),
        pull(5, "cy").ask(0, "ana"),
        pull(6, "ana").ask(0, "di").review(1, "ed"),
    ]);
    let query = format!("{WEEK}&as_of={}", hour(100));
    let retro = repo.report(&format!("retro?team=web&{query}"));
    assert_eq!(numbers(&retro["slowest"]), [1, 2]);
    assert_has!(retro, {
        "stuck": {"total": 3},
        "waits_on": [{"team": "core", "pulls": 2}],
        "waited_on_by": [{"team": "core", "pulls": 1}],
        "new_members": [{"login": "ed", "since": "2025-03-01", "opened": 1, "merged": 1, "first_merge": "2025-03-03", "reviewed": 1}],
    });
    let path = format!("/teams/web?{query}");
    assert_says(
        &site.says(&path),
        &["1.4 d, 1.2 d of it on its author", "the first after 2 days"],
        &[],
    );
    for (text, rows) in [("web waits on core", 2), ("core waits on web", 1)] {
        assert_eq!(
            select(&site.page(&link_to(&site.page(&path), text)), ".queue tbody tr").len(),
            rows,
            "{text}"
        );
    }
}

#[test]
fn compare_says_whether_two_teams_differ_and_its_scorecard_is_a_chart() {
    let site = Site::new(TEAMS);
    let merges = (1..=12).flat_map(|n| {
        [pull(n, "ana").lines(n).merge(20 + n), pull(100 + n, "bo").lines(13 - n).merge(n)]
    });
    let repo = site.repo().with(merges);
    let query =
        format!("{WEEK}&group=team&sort=name&metric=merged&metric=time_to_merge&metric=lines");
    assert_has!(repo.report(&format!("compare?{query}"))["differences"], [
        {"metric": "time_to_merge", "direction": "down"},
        {"metric": "lines", "direction": "no_clear_change"},
    ]);
    let said = [
        "Time to merge is higher for web than for core",
        "the gap between core and web could be chance",
    ];
    assert_says(&site.says(&format!("/compare?{query}")), &said, &[]);
    assert_has!(site.json(&format!("/charts/scorecard.json?{query}"))["rows"], [
        {"key": "core", "values": [12, 6.5 * 3600.0, 6.5, 0, null, null]},
        {"key": "web", "values": [12, 26.5 * 3600.0, 6.5, 0, null, null]},
        {"key": "All together"},
    ]);
}

#[test]
fn each_agent_has_its_outcomes_and_all_human_reviews_and_each_team_its_adoption() {
    let site = Site::new(TEAMS);
    let agents = |number| pull(number, "Copilot#198982749").draft().assign(0, "ana");
    let repo = site.repo().with([
        agents(1).review(1, "ana").review(2, "bo").ready(3).approve(4, "bo").merge(5),
        agents(2).request_changes(1, "ana").review(1, "coderabbitai[bot]").close(2),
        agents(3),
        pull(4, "di").merge(1),
        pull(5, "bo").merge(1),
    ]);
    assert_has!(repo.report(&format!("ai?{WEEK}")), {
        "tools": [{"name": "copilot", "opened": 3, "as_agent": 3, "merged": 1, "abandoned": 1, "waiting": 1, "human_reviews": 4}],
        "teams": [{"key": "web", "figures": {"with_ai": {"value": 0.75}}}, {"key": "core", "figures": {"with_ai": {"value": 0}}}],
    });
}
