//! A team's lead may change its agreements, hours and schedules, and nothing else.

use super::walk::{Links, addresses, routes};
use super::{Company, Visitor, sign_in};
use crate::support::Server;

const SETTINGS: &str = "[teams]\nweb = ['ana']\ncore = ['bo']\n[[destinations]]\nname = 'chat'\nkind = 'slack_webhook'";

async fn start() -> (Company, Server, Visitor, Visitor) {
    let company = Company::new().await;
    company.github.world().owners.push("ines");
    let cli =
        company.cli().env("TURNAROUND_DESTINATION_CHAT", format!("{}/hook", company.github.url));
    let server = cli.config(SETTINGS).serve().await;
    let (ines, otto) = (sign_in(&server, "ines").await, sign_in(&server, "otto").await);
    assert_eq!(otto.get(&server, "/settings/team").await.status(), 403);
    assert_eq!(
        save(&server, &ines, "teams", "team_leads", &[("name", "web"), ("value", "otto")]).await,
        303
    );
    (company, server, ines, otto)
}

async fn text(server: &Server, visitor: &Visitor, path: &str) -> String {
    visitor.get(server, path).await.text().await.unwrap()
}

/// Posts a form with the version that the page shows. It saves, unless the fields have another action.
async fn save(
    server: &Server,
    visitor: &Visitor,
    page: &str,
    section: &str,
    fields: &[(&str, &str)],
) -> u16 {
    let path = format!("/settings/{page}");
    let shown = text(server, visitor, &format!("{path}?edit={section}")).await;
    let version = shown
        .split(&format!(r#"value="{section}"><input type="hidden" name="version" value=""#))
        .nth(1);
    let version = version.map_or("", |rest| rest.split('"').next().unwrap());
    let form = [fields, &[("section", section), ("version", version), ("action", "save")]].concat();
    visitor.post(server, &path, &form).await.status().as_u16()
}

#[tokio::test]
async fn a_lead_changes_only_their_own_teams_entries() {
    let (_company, server, ines, otto) = start().await;
    let agreement = |team| [("team", team), ("rule", "lines"), ("limit", "777"), ("goal", "90%")];
    assert_eq!(save(&server, &ines, "targets", "agreements", &agreement("core")).await, 303);
    assert!(!text(&server, &otto, "/settings/team?edit=agreements&entry=0").await.contains("777"));
    let at = |entry, team| [&agreement(team)[..], &[("entry", entry)]].concat();
    let schedule = |filter| {
        [
            ("name", "Monday"),
            ("send", "brief"),
            ("destination", "chat"),
            ("time", "09:00"),
            ("filter", filter),
        ]
    };
    for (section, fields, status) in [
        ("agreements", &agreement("web")[..], 303),
        ("agreements", &agreement("core"), 403),
        ("agreements", &at("0", "web"), 403),
        ("agreements", &at("1", "core"), 403),
        ("agreements", &[("action", "remove"), ("entry", "0")], 403),
        ("agreements", &[("action", "reset")], 403),
        ("agreements", &[("action", "correct_past"), ("name", "core")], 403),
        ("agreements", &[("action", "remove"), ("entry", "1")], 303),
        ("team_hours", &[("name", "core"), ("start", "08:00")], 403),
        ("team_hours", &[("name", "web"), ("start", "08:00")], 303),
        ("team_targets", &[("name", "web"), ("review_wait", "1 hour")], 404),
        ("team_leads", &[("name", "core"), ("value", "otto")], 404),
        ("schedules", &schedule(""), 403),
        ("schedules", &schedule("team=web&team=core"), 403),
        ("schedules", &schedule("team=web"), 303),
    ] {
        assert_eq!(
            save(&server, &otto, "team", section, fields).await,
            status,
            "{section} {fields:?}"
        );
    }
    let stored = text(&server, &ines, "/settings.toml").await;
    assert_eq!(
        (stored.matches("[[agreements]]").count(), stored.matches("team_hours.").count()),
        (1, 1),
        "{stored}"
    );
    assert!(stored.contains("team = \"core\"") && stored.contains("lead = \"otto\""), "{stored}");
}

#[tokio::test]
async fn every_other_route_answers_a_lead_as_it_did_before_they_were_one() {
    let (company, server, ines, otto) = start().await;
    let links = Links { frozen: Vec::new(), shared: Vec::new(), boards: Vec::new() };
    let mut paths = Vec::from_iter(
        routes(&company.test)
            .await
            .iter()
            .flat_map(|route| addresses(route, &links).into_iter().take(1)),
    );
    paths.retain(|path| !path.starts_with("/sign-") && !path.starts_with("/charts/"));
    let form = [("action", "save"), ("section", "not_bots"), ("value", "x")];
    let mut statuses = Vec::new();
    for _ in ["lead", "no longer"] {
        let mut own = Vec::new();
        for path in &paths {
            let reply = otto.get(&server, path).await;
            own.push((path, reply.status(), otto.post(&server, path, &form).await.status()));
            assert!(
                path.contains("zebra") || !reply.text().await.unwrap().contains("zebra"),
                "{path}"
            );
        }
        statuses.push(own);
        save(&server, &ines, "teams", "team_leads", &[("action", "remove"), ("entry", "0")]).await;
    }
    let differing = statuses[0].iter().zip(&statuses[1]).filter(|(lead, other)| lead != other);
    assert_eq!(Vec::from_iter(differing.map(|(lead, _)| lead.0)), ["/settings/team"]);
    assert!(paths.len() > 70, "{}", paths.len());
}

#[tokio::test]
async fn a_leads_schedule_sends_only_what_they_may_read_and_only_while_they_lead() {
    let (company, server, ines, otto) = start().await;
    let schedule = |name| {
        [
            ("name", name),
            ("send", "brief"),
            ("destination", "chat"),
            ("time", "09:00"),
            ("filter", "team=web&range=60d"),
            ("lead", ""),
        ]
    };
    assert_eq!(save(&server, &otto, "team", "schedules", &schedule("His")).await, 303);
    assert_eq!(save(&server, &ines, "messages", "schedules", &schedule("Hers")).await, 303);
    let preview = async |name: &str| {
        text(&server, &ines, &format!("/messages/preview?schedule={name}")).await
    };
    assert!(preview("Hers").await.contains("zebra"));
    let his = preview("His").await;
    assert!(
        his.contains("Weekly brief") && his.contains("site#") && !his.contains("zebra"),
        "{his}"
    );

    company.github.change("otto", |otto| otto.reads.clear());
    sign_in(&server, "otto").await;
    assert!(!preview("His").await.contains("site#"));
    save(&server, &ines, "teams", "team_leads", &[("action", "remove"), ("entry", "0")]).await;
    assert!(preview("His").await.contains("otto does not lead its team"));
}
