//! What a session may see follows GitHub.

use futures_util::future::join_all;

use super::github::Health;
use super::history::{self, OPEN, PRIVATE, Repo};
use super::{Company, sign_in};

const BOTH: [&str; 2] = ["acme/site", "acme/zebra"];

#[tokio::test]
async fn access_that_github_takes_away_goes_at_the_next_check() {
    let company = Company::new().await;
    let server = company.cli().serve().await;
    let ines = sign_in(&server, "ines").await;
    company.github.change("ines", |ines| ines.reads = vec![OPEN.id]);
    company.age_sessions(1).await;
    assert_eq!(ines.repos(&server).await, BOTH);
    assert_eq!(company.github.world().queries, 1);
    company.age_sessions(6).await;
    assert_eq!(ines.repos(&server).await, ["acme/site"]);

    company.github.change("ines", |ines| ines.membership = None);
    company.age_sessions(6).await;
    assert_eq!(ines.status(&server).await, 401);
}

#[tokio::test]
async fn a_session_ends_with_its_time_its_grant_or_a_change_of_options() {
    let company = Company::new().await;
    let server = company.cli().serve().await;
    let otto = sign_in(&server, "otto").await;
    company.execute("UPDATE sessions SET expires_at = now()").await;
    assert_eq!(otto.status(&server).await, 401);

    let otto = sign_in(&server, "otto").await;
    company.github.world().access_tokens.clear();
    company.github.world().refresh_tokens.clear();
    company.age_sessions(6).await;
    assert_eq!(otto.status(&server).await, 401);

    let otto = sign_in(&server, "otto").await;
    let restarted = company.cli().env("TURNAROUND_ALLOW_ORG", "other").serve().await;
    assert_eq!(otto.status(&restarted).await, 401);
}

#[tokio::test]
async fn two_servers_refresh_an_expired_token_without_losing_it() {
    let company = Company::new().await;
    let servers = [company.cli().serve().await, company.cli().serve().await];
    let ines = sign_in(&servers[0], "ines").await;
    for _ in 0..2 {
        company.github.world().access_tokens.clear();
        company.age_sessions(6).await;
        let seen = join_all((0..12).map(|index| ines.repos(&servers[index % 2]))).await;
        assert!(seen.iter().all(|repos| *repos == BOTH), "{seen:?}");
        assert_eq!(company.github.world().access_tokens.len(), 1);
    }
}

#[tokio::test]
async fn an_outage_is_bridged_for_an_hour_and_widens_nothing() {
    let company = Company::without_history().await;
    history::import(&company.test, &[OPEN]).await;
    let server = company.cli().serve().await;
    let ines = sign_in(&server, "ines").await;
    history::import(&company.test, &[PRIVATE]).await;
    for health in [Health::Down, Health::RateLimited] {
        company.github.world().health = health;
        company.age_sessions(30).await;
        assert_eq!(ines.repos(&server).await, ["acme/site"]);
        company.age_sessions(66).await;
        assert_eq!(ines.status(&server).await, 503);
    }
    company.github.world().health = Health::Well;
    company.age_sessions(66).await;
    assert_eq!(ines.repos(&server).await, BOTH);
}

#[tokio::test]
async fn new_repositories_are_asked_about_at_once_and_a_hundred_at_a_time() {
    let company = Company::without_history().await;
    let server = company.cli().serve().await;
    let otto = sign_in(&server, "otto").await;
    let many = Vec::from_iter((1000..1205).map(|id| Repo {
        id,
        name: format!("acme/r{id}").leak(),
        pulls: 1,
        ..OPEN
    }));
    company.github.world().repos.extend(many.iter().map(|repo| (repo.name.to_owned(), repo.id)));
    company.github.change("otto", |otto| otto.reads = vec![1000, 1100, 1204]);
    history::import(&company.test, &many).await;
    assert_eq!(otto.repos(&server).await, ["acme/r1000", "acme/r1100", "acme/r1204"]);
    assert_eq!(company.github.world().queries, 3);
}

#[tokio::test]
async fn a_name_that_has_passed_to_another_repository_opens_nothing() {
    let company = Company::new().await;
    company.github.world().repos.insert(PRIVATE.name.to_owned(), 33);
    company.github.change("otto", |otto| otto.reads.push(33));
    let server = company.cli().serve().await;
    let otto = sign_in(&server, "otto").await;
    assert_eq!(otto.repos(&server).await, ["acme/site"]);

    history::import(&company.test, &[Repo { id: 33, word: "newcomer", pulls: 1, ..PRIVATE }]).await;
    let reply = otto.get(&server, "/api/v1/pulls?range=all&repo=acme/zebra").await;
    let reply: serde_json::Value = reply.json().await.unwrap();
    assert_eq!(
        (&reply["total"], &reply["pulls"][0]["title"]),
        (&1.into(), &"newcomer change 1".into())
    );
}

#[tokio::test]
async fn uploaded_pages_show_to_admins_who_are_told_that_nobody_else_sees_them() {
    let company = Company::without_history().await;
    let server = company.cli().args(["--admin", "ines"]).serve().await;
    let (ines, otto) = (sign_in(&server, "ines").await, sign_in(&server, "otto").await);
    let body = format!(
        "--cut\r\nContent-Disposition: form-data; name=\"files\"; filename=\"1.html\"\r\n\r\n{}\r\n--cut--\r\n",
        include_str!("../files/fixtures/page.html")
    );
    let upload = ines
        .request(&server, reqwest::Method::POST, "/setup/files")
        .header("sec-fetch-site", "same-origin")
        .body(body);
    let reply = upload.header("content-type", "multipart/form-data; boundary=cut").send().await;
    let (said, seen) = (reply.unwrap().text().await.unwrap(), ines.repos(&server).await);
    assert_eq!((seen.len(), otto.repos(&server).await.len()), (1, 0));
    assert!(said.contains(&format!("Only admins see {},", seen[0])), "{said}");
}

#[tokio::test]
async fn what_github_cannot_vouch_for_is_hidden_unless_listed() {
    let company = Company::new().await;
    let unverifiable = [
        Repo { name: "acme/by-name", id: 0, ..OPEN },
        Repo { name: "far/away", host: "git.test", ..OPEN },
        Repo { name: "made/up", host: "generated.invalid", ..OPEN },
    ];
    history::import(&company.test, &unverifiable).await;
    company.github.world().repos.extend(unverifiable.map(|repo| (repo.name.to_owned(), OPEN.id)));
    let server = company.cli().serve().await;
    let otto = sign_in(&server, "otto").await;
    assert_eq!(otto.repos(&server).await, ["acme/site"]);

    // The pattern also fits the private repository, about which GitHub can be asked.
    let server = company.cli().args(["--show-unverified", "acme/*,Far/Away"]).serve().await;
    assert_eq!(otto.repos(&server).await, ["acme/by-name", "acme/site", "far/away"]);
}
