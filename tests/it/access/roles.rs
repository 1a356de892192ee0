//! Who may write, and the server that waits to be set up.

use reqwest::Method;

use super::shares::share;
use super::walk::{Links, addresses, pin, routes};
use super::{Company, Visitor, header, sign_in};
use crate::support::{Server, TestDb};

/// What anyone who is signed in may post, because it makes or changes only something of their own.
const OWN: [&str; 7] = [
    "/charts/{name}/freeze",
    "/charts/{name}/share",
    "/charts/{name}/pin",
    "/badges/{metric}/share",
    "/boards/{id}/freeze",
    "/nudges",
    "/sign-out",
];

/// Every row that a request could write, but for sessions and frozen charts.
async fn written(company: &Company) -> String {
    let tables = "stored_settings settings_changes secrets boards board_charts share_links withdrawn nudge_preferences snoozes jobs items";
    let each =
        tables.split(' ').map(|table| format!("(SELECT string_agg(t::text, '') FROM {table} t)"));
    let sql = format!(
        "SELECT concat({}, (SELECT string_agg(id || (revoked_at IS NULL), '') FROM api_tokens))",
        Vec::from_iter(each).join(", ")
    );
    sqlx::query_scalar(sqlx::AssertSqlSafe(sql)).fetch_one(company.test.db.primary()).await.unwrap()
}

#[tokio::test]
async fn no_write_is_open_to_a_viewer_a_token_a_link_or_another_sites_form() {
    let company = Company::new().await;
    company.github.world().owners.push("ines");
    let (token, server) = (company.token(&[]).await, company.cli().serve().await);
    let public = company.test.cli().arg("--public").serve().await;
    let (ines, otto) = (sign_in(&server, "ines").await, sign_in(&server, "otto").await);
    let board = ines.post(&server, "/charts/queue/pin?repo=acme/site", &[("name", "Hers")]).await;
    let board = header(&board, "location").split('#').next().unwrap().to_owned();
    let frozen =
        header(&ines.post(&server, "/charts/queue/freeze?repo=acme/site", &[]).await, "location")
            .to_owned();
    let link = share(&server, &ines, "queue", "").await;
    let id: String = sqlx::query_scalar("SELECT id FROM share_links")
        .fetch_one(company.test.db.primary())
        .await
        .unwrap();
    let hers = [
        format!("{frozen}/withdraw"),
        format!("{board}/share"),
        format!("/shares/{id}/revoke"),
        format!("/shares/{id}/expiry"),
        "/nudges?person=ines".to_owned(),
    ];
    let links = Links { frozen: vec![frozen], shared: vec![link.clone()], boards: vec![board] };
    let as_link = Visitor::Token(link.replace("/shared/", "turnaround_"));
    let form = [
        ("action", "delete"),
        ("name", "x"),
        ("value", "x"),
        ("more", "acme/x"),
        ("section", "not_bots"),
        ("token", "x"),
    ];

    let (before, mut writes) = (written(&company).await, 0);
    let paths = routes(&company.test).await.into_iter().flat_map(|route| {
        addresses(&route, &links).into_iter().take(1).map(move |path| (route.clone(), path))
    });
    for (route, path) in paths.chain(hers.map(|path| (String::new(), path))) {
        let forged = ines
            .request(&server, Method::POST, &path)
            .header("sec-fetch-site", "cross-site")
            .form(&form);
        assert!(matches!(forged.send().await.unwrap().status().as_u16(), 403 | 405), "{path}");
        let status = async |visitor: &Visitor, server: &Server| {
            visitor.post(server, &path, &form).await.status().as_u16()
        };
        let of_token = status(&token, &server).await;
        // An assistant asks by POST, and its tools only read.
        if of_token == 405 || ["/sign-out", "/mcp"].contains(&&*route) {
            continue;
        }
        writes += 1;
        let mut statuses =
            vec![status(&as_link, &server).await, status(&Visitor::Nobody, &server).await];
        // A released program may freeze a chart with a token, and on a public server.
        if route != "/charts/{name}/freeze" {
            statuses.extend([of_token, status(&Visitor::Nobody, &public).await]);
        }
        if !OWN.contains(&&*route) {
            statuses.push(status(&otto, &server).await);
        }
        assert!(
            statuses.iter().all(|status| matches!(status, 401 | 403 | 404)),
            "{path}: {statuses:?}"
        );
    }
    assert!(writes > 25, "{writes}");
    assert_eq!(written(&company).await, before);

    assert_eq!(
        [
            otto.get(&server, "/settings").await.status(),
            ines.get(&server, "/settings").await.status()
        ],
        [403, 200]
    );
    assert_eq!(
        ines.post(&server, "/settings/suggestion", &[("action", "person"), ("value", "x")])
            .await
            .status(),
        303
    );
    assert!(ines.get(&server, "/settings/history").await.text().await.unwrap().contains("ines · "));
    let his = pin(&server, &otto, "His").await;
    assert_eq!(ines.post(&server, &his, &[("action", "delete")]).await.status(), 303);
    let made = ines
        .post(&server, "/settings/tokens", &[("name", "ci"), ("repositories", "acme/site")])
        .await
        .text()
        .await
        .unwrap();
    let made = Visitor::Token(made[made.find("turnaround_").unwrap()..][..75].to_owned());
    assert_eq!(made.repos(&server).await, ["acme/site"]);
}

#[tokio::test]
async fn a_server_that_waits_to_be_set_up_serves_only_that_and_only_for_its_code() {
    let test = TestDb::new().await;
    super::history::import(&test, &[super::history::PRIVATE]).await;
    let server = test.cli().arg("--setup").serve().await;
    let code = || server.process.stderr().rsplit("setup?code=").next().unwrap()[..64].to_owned();
    let first = code();
    assert_eq!(server.status(&format!("/setup?code={}", "0".repeat(64))).await, 403);
    let given = server.get(&format!("/setup?code={first}")).await;
    let holder =
        Visitor::Cookie(header(&given, "set-cookie").split(';').next().unwrap().to_owned());
    assert_eq!(server.status(&format!("/setup?code={first}")).await, 403);
    assert_eq!(server.status(&format!("/setup?code={}", code())).await, 303);

    let links = Links {
        frozen: vec!["/frozen/00".into()],
        shared: vec!["/shared/00".into()],
        boards: vec!["/boards/00".into()],
    };
    for route in routes(&test).await.iter().filter(|it| {
        !["/healthz", "/static/{file}", "/favicon.ico"].contains(&it.as_str())
            && !it.starts_with("/webhooks/")
    }) {
        let path = addresses(route, &links).into_iter().next().unwrap_or("/sample/queue".into());
        for visitor in [&Visitor::Nobody, &holder]
            .into_iter()
            .take(if route.starts_with("/setup") { 1 } else { 2 })
        {
            let statuses = [
                visitor.get(&server, &path).await.status(),
                visitor.post(&server, &path, &[]).await.status(),
            ];
            assert_eq!(statuses, [403, 403], "{path}");
        }
    }
    assert!(
        holder
            .get(&server, "/setup")
            .await
            .text()
            .await
            .unwrap()
            .contains("stays closed until it has sign-in")
    );
}
