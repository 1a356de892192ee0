//! One name on two hosts is two repositories, and one id is two people.

use super::history::{self, OPEN, Repo};
use super::walk::pin;
use super::{Company, Visitor, header, sign_in};
use crate::support::TestDb;

const NAMESAKE: Repo = Repo { host: "git.test", word: "other", pulls: 3, ..OPEN };

#[tokio::test]
async fn a_name_on_two_hosts_needs_its_host_unless_it_was_stored_earlier() {
    let test = TestDb::new().await;
    history::import(&test, &[OPEN]).await;
    let (server, anyone) = (test.cli().serve().await, Visitor::Nobody);
    let board = pin(&server, &anyone, "Site").await;
    let pinned = anyone
        .post(&server, "/charts/reviewer-load/pin?range=all&repo=acme/site", &[("name", "Named")])
        .await;
    let named = header(&pinned, "location").split('#').next().unwrap().to_owned();
    history::import(&test, &[NAMESAKE]).await;

    assert_eq!(anyone.repos(&server).await, ["127.0.0.1/acme/site", "git.test/acme/site"]);
    let refused = server.get("/api/v1/pulls?repo=acme/site").await;
    assert_eq!(refused.status(), 400);
    assert!(refused.text().await.unwrap().contains("127.0.0.1/acme/site or git.test/acme/site"));
    test.cli().args(["token", "create", "--repo", "acme/site"]).run().await.failure();
    for Repo { host, word, pulls, .. } in [OPEN, NAMESAKE] {
        let query = format!("range=all&bots=include&repo={host}/acme/site");
        assert_eq!(server.json(&format!("/api/v1/pulls?{query}")).await["total"], pulls);
        let link = format!("/repos/{host}/acme/site/pulls/1");
        assert!(server.text(&format!("/pulls?{query}")).await.contains(&link));
        assert!(server.text(&link).await.contains(&format!("{word} change 1")));
        let encoded = server.json(&format!("/api/v1/repos/{host}%2Facme/site/pulls/1")).await;
        assert_eq!(server.json(&format!("/api/v1{link}")).await["title"], encoded["title"]);
    }
    assert!(server.text(&board).await.contains("plain-reviewer"));
    let named = server.text(&named).await;
    assert!(named.contains("plain-reviewer") && !named.contains("other-reviewer"));

    // Whoever may read one of them does not learn of the other.
    let token = test.cli().args(["token", "create", "--repo", "git.test/acme/site"]).run().await;
    let holder = Visitor::Token(token.success().stdout.trim().to_owned());
    assert_eq!(holder.repos(&server).await, ["acme/site"]);
}

#[tokio::test]
async fn a_board_is_not_managed_by_whoever_has_its_owners_id_on_another_host() {
    let company = Company::new().await;
    let server = company.cli().serve().await;
    let otto = sign_in(&server, "otto").await;
    let board = pin(&server, &otto, "His").await;
    let rename = async || {
        let form = [("action", "rename"), ("name", "Still his")];
        otto.post(&server, &board, &form).await.status().as_u16()
    };
    assert_eq!(rename().await, 303);
    company.execute("UPDATE boards SET owner_host = 'git.test'").await;
    assert_eq!(rename().await, 403);

    // An earlier release stored no host.
    company.execute("UPDATE boards SET owner_host = NULL").await;
    company.age_sessions(10).await;
    assert_eq!(rename().await, 303);

    company.execute("UPDATE sessions SET host = 'git.test'").await;
    assert_eq!(otto.status(&server).await, 401);
}
