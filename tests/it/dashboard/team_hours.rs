//! Working hours and targets that differ by team and by person.

use serde_json::json;

use super::history::{HOUR, hour, pull};
use super::site::Site;

/// In March, Tokyo's 09:00 to 17:00 is 00:00 to 08:00 UTC, and Chicago's is 15:00 to 23:00.
const SETTINGS: &str = "[teams]\neast = ['ana', 'cy']\n[team_hours.east]\ntimezone = 'Asia/Tokyo'\n\
                        [team_targets.east]\nfirst_response = '4 business hours'\nreview_wait = '2 business hours'\n\
                        [[people]]\nlogin = 'bo'\nhours = { timezone = 'America/Chicago' }\n";

#[test]
fn a_pull_request_is_timed_on_its_owners_teams_hours_and_a_request_on_the_reviewers() {
    let site = Site::new("");
    // Each runs from Monday 09:00 to Tuesday 07:00 UTC.
    let repo = site.repo().with([
        pull(1, "ana").ask(0, "bo").approve(22, "bo").merge(22),
        pull(2, "di").ask(0, "cy").approve(22, "cy").merge(22),
    ]);
    let detail =
        |number| site.json(&format!("/api/v1/repos/{}/pulls/{number}?clock=business", repo.name));
    let hours = || [1, 2].map(|number| detail(number)["time_to_merge"].as_i64().unwrap() / HOUR);
    assert_eq!(hours(), [8, 8]);
    site.configure(&SETTINGS.replace("Chicago' }", "Chicago', end = '12:00' }"));
    assert_eq!(hours(), [7, 8]);
    assert_eq!(
        [1, 2].map(|number| detail(number)["hours_of_team"].clone()),
        [json!("east"), json!(null)]
    );
    assert!(
        site.text(&format!("/repos/{}/pulls/1", repo.name))
            .contains("Mon to Fri, 09:00 to 17:00, Asia/Tokyo")
    );
    let response = |login| {
        site.json(&format!("/api/v1/reviewers?range=all&clock=business&reviewer={login}"))["reviewers"][0]["response_time"]["p50"].as_f64().unwrap() as i64 / HOUR
    };
    assert_eq!(["bo", "cy"].map(response), [3, 7]);

    // Seven hours miss the team's four, and eight meet the company's day.
    let target = &site.json("/api/v1/time-to-merge?range=all")["targets"][0];
    assert_eq!(
        [&target["met"], &target["of"], &target["varies"]],
        [&json!(1), &json!(2), &json!(true)]
    );
    assert_eq!(
        site.json("/api/v1/pulls?range=all&counted_by=response_on_target&in_share=false")["pulls"]
            [0]["number"],
        1
    );

    site.configure(
        &SETTINGS
            .replace("['ana', 'cy']", "['di']")
            .replace("Chicago' }", "Chicago', end = '12:00' }"),
    );
    assert_eq!(hours(), [8, 7]);
}

#[test]
fn a_wait_is_late_by_the_hours_and_target_of_whoever_holds_it() {
    let site = Site::new(SETTINGS);
    site.repo().with([pull(1, "di").ask(0, "bo").ask(0, "cy").ask(0, "@east")]);
    let passed = |whose: &str| {
        site.json(&format!("/api/v1/queue?{whose}&as_of={}", hour(72)))["pulls"][0]["past_target_since"].clone()
    };
    assert_eq!(passed("person=cy"), json!(hour(17)));
    assert_eq!(passed("owed_by=east"), json!(hour(17)));
    assert_eq!(passed("person=bo"), json!(hour(30)));
    assert_eq!(passed("limit=1"), json!(hour(24)));
}
