//! What anonymous visitors of a public server can store, and how it is withdrawn.

use crate::access::{Company, Visitor, header, sign_in};
use crate::support::Server;

/// Gives the link's path, or the refusal.
async fn freeze(server: &Server, visitor: &Visitor, query: &str) -> Result<String, (u16, String)> {
    let reply = visitor.post(server, &format!("/charts/time-to-merge/freeze?{query}"), &[]).await;
    match reply.status().as_u16() {
        303 => Ok(header(&reply, "location").to_owned()),
        status => Err((status, reply.text().await.unwrap())),
    }
}

#[tokio::test]
async fn visitors_have_a_quota_for_a_day_and_in_all() {
    let company = Company::new().await;
    let public = company.test.cli().args(["--public", "--rate-limit", "0"]).serve().await;
    let as_visitor =
        async |label: &str| freeze(&public, &Visitor::Nobody, &format!("label={label}")).await;
    let first = as_visitor("first").await.unwrap();
    company.execute("UPDATE frozen_links SET csv = repeat('x', 5000000)").await;
    let (status, refusal) = as_visitor("second").await.unwrap_err();
    assert!(status == 429 && refusal.contains("5 MB of charts a day"), "{refusal}");
    assert_eq!(public.status(&first).await, 200);

    company.execute("UPDATE frozen_links SET created_at = now() - interval '25 hours'").await;
    as_visitor("second").await.unwrap();
    let fill = "UPDATE frozen_links SET csv = repeat('x', 25000000), created_at = '2020-01-01'";
    company.execute(fill).await;
    assert!(as_visitor("third").await.unwrap_err().1.contains("50 MB of charts in all"));

    freeze(&public, &company.token(&[]).await, "label=by-token").await.unwrap();
    let server = company.cli().serve().await;
    freeze(&server, &sign_in(&server, "otto").await, "label=third").await.unwrap();
    company.test.cli().args(["share", "withdraw", "--anonymous"]).run().await.success();
    as_visitor("third").await.unwrap();
}

#[tokio::test]
async fn what_visitors_freeze_is_not_listed_and_a_command_withdraws_it() {
    let company = Company::new().await;
    let public = company.test.cli().arg("--public").serve().await;
    let server = company.cli().serve().await;
    let otto = sign_in(&server, "otto").await;
    let links = [
        freeze(&public, &Visitor::Nobody, "label=buy-pills").await.unwrap(),
        freeze(&public, &Visitor::Nobody, "label=more-pills").await.unwrap(),
        freeze(&server, &otto, "label=bug").await.unwrap(),
    ];
    for path in ["/boards", "/api/v1/frozen"] {
        let list = public.text(path).await;
        assert!(list.contains(&links[2]) && !list.contains("pills"), "{list}");
    }
    let cli = |args: &[&str]| company.test.cli().arg("share").args(args).run();
    let open = async || {
        let each = links.iter().map(async |link| public.status(link).await == 200);
        futures_util::future::join_all(each).await
    };
    assert_eq!(cli(&["frozen"]).await.success().stdout.matches("(anonymous)").count(), 2);
    let address = format!("{}{}.png", public.url, links[0]);
    assert!(cli(&["withdraw", &address, "0123"]).await.failure().stderr.contains("0123 is no"));
    assert_eq!(open().await, [true, true, true]);
    cli(&["withdraw", &address]).await.success();
    assert_eq!(open().await, [false, true, true]);
    let said = cli(&["withdraw", "--anonymous"]).await.success().stdout;
    assert!(said.starts_with("Withdrew 1 frozen link"), "{said}");
    assert_eq!(open().await, [false, false, true]);
    cli(&["withdraw", "--by", "Otto"]).await.success();
    assert_eq!(open().await, [false; 3]);
}
