//! Settings that name nothing, or that do not mean what they seem to.

use serde_json::json;

use super::browser_settings::{picked, save, with_pulls};
use super::history::{HOUR, hour, pull};
use super::site::{Site, assert_has, column};
use crate::support::{cli, eventually};

const SLIPS: &str = "
    teams.payments = ['ana', 'ritta']
    working_hours = {start = '09:00', end = '5:00'}
    team_hours.payment = {start = '22:00', end = '06:00'}
    team_targets.ghost.review_wait = '2 hours'
    exclude = [{label = 'bug', repo = 'acme/*'}, {repo = 'acme/apo'}]";

#[tokio::test]
async fn slips_in_the_file_are_pointed_out_in_doctor_in_the_log_and_on_the_page() {
    let (test, history) = with_pulls([pull(1, "ana").label(0, "bug").review(1, "rita")]).await;
    let expected = [
        (
            "teams",
            "teams",
            r#"Nobody in the stored history is called "ritta". Did you mean "rita"?"#,
        ),
        ("hours", "working_hours", "From 09:00 to 05:00 is a day of 20 hours. Did you mean 17:00?"),
        ("hours", "team_hours", r#"No team is called "payment". Did you mean "payments"?"#),
        ("targets", "team_targets", r#"No team is called "ghost"."#),
        (
            "repositories",
            "exclude",
            r#"No stored repository fits "acme/apo". Did you mean "acme/api"?"#,
        ),
    ];
    let doctor = test.cli().config(SLIPS).arg("doctor").run().await.stdout;
    assert_eq!(doctor.matches("warn  Settings").count(), expected.len(), "{doctor}");
    let without_data = cli().config(SLIPS).arg("doctor").run().await.stdout;
    assert_eq!(without_data.matches("warn  Settings").count(), 3, "{without_data}");
    let server = test.cli().config(SLIPS).arg(history.path()).serve().await;
    for (page, section, text) in expected {
        assert!(doctor.contains(&format!("in {section}: {text}")), "{doctor}");
        eventually("it is logged", async || server.process.stderr().contains(text)).await;
        let page = server.text(&format!("/settings/{page}")).await;
        assert_eq!(picked(&page, &format!("#{section} .doubt"), None), [text]);
    }
}

#[tokio::test]
async fn a_filter_that_names_nothing_is_pointed_out_beside_its_field() {
    let pulls = [
        pull(1, "ana").label(0, "c++"),
        pull(2, "ana").label(0, "c"),
        pull(3, "ana").label(0, "on hold"),
    ];
    let (test, _history) = with_pulls(pulls.map(|item| item.merge(1))).await;
    let server = test.cli().env("TURNAROUND_DESTINATION_CHAT", "http://127.0.0.1:1/").serve().await;
    for filter in ["not_team=ghost", "label=c++", "/pulls?label=on+hold"] {
        assert_eq!(save(&server, "repositories", "exclude", &[("filter", filter)]).await.0, 303);
    }
    let listed = async || column(&server.json("/api/v1/pulls?range=all").await["pulls"], "number");
    eventually("only the two labels are excluded", async || listed().await == json!([2])).await;

    save(&server, "messages", "destinations", &[("name", "chat"), ("kind", "teams")]).await;
    let common = [("name", "Daily"), ("destination", "chat"), ("filter", "label=c++&label=bugs")];
    let schedule = [&common[..], &[("send", "standup"), ("time", "09:00")]].concat();
    let alert = [&common[..], &[("when", "milestone_at_risk")]].concat();
    assert_eq!(save(&server, "messages", "schedules", &schedule).await.0, 303);
    assert_eq!(save(&server, "messages", "alerts", &alert).await.0, 303);
    for (page, section, text) in [
        ("repositories", "exclude", r#"No team is called "ghost"."#),
        ("messages", "schedules", r#"No stored label fits "bugs"."#),
        ("messages", "alerts", r#"No stored label fits "bugs"."#),
    ] {
        let page = server.text(&format!("/settings/{page}?edit={section}&entry=0")).await;
        assert_eq!(picked(&page, &format!("#{section} .listed .doubt"), None), [text]);
        assert_eq!(picked(&page, ".field:has([name=filter]) .doubt", None), [text]);
    }
}

#[test]
fn members_may_be_written_with_spaces_or_in_one_string() {
    let site = Site::new("teams = {one = ['ana', 'rita '], two = ['ana, rita']}");
    assert_has!(site.repo().with([pull(1, "rita")]).pull(1), {"team": ["one", "two"]});
}

#[test]
fn a_teams_hours_add_to_the_companys_and_one_saturday_can_be_worked() {
    let site = Site::new(
        "teams = {near = ['ana'], far = ['bo']}
         team_hours.near.holidays = [2025-03-05]
         team_hours.far.timezone = 'UTC'
         [working_hours]
         end = '15:00'
         timezone = 'Europe/Berlin'
         holidays = [2025-03-04]
         working_dates = [2025-03-08]",
    );
    // From Monday 10:00 in Berlin to Sunday.
    let repo = site.repo().with(
        [(1, "ana"), (2, "bo"), (3, "cy")]
            .map(|(number, author)| pull(number, author).opened(&hour(0)).merge(6 * 24)),
    );
    let hours = |number| repo.pull(format!("{number}?clock=business"))["time_to_merge"].clone();
    assert_eq!([1, 2, 3].map(hours), [5 + 3 * 6, 5 * 6, 5 + 4 * 6].map(|hours| hours * HOUR));
}
