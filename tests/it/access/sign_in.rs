//! The way through GitHub and back.

use reqwest::Method;

use super::github::{CLIENT_SECRET, Health, TOKEN_PREFIX};
use super::{Attempt, Company, ORIGIN, SESSION_COOKIE, Visitor, header, sign_in, stored};
use crate::support::Server;

async fn assert_refused(server: &Server, attempt: &Attempt, status: u16, words: &str) {
    let reply = attempt.finish(server).await;
    assert_eq!((reply.status().as_u16(), header(&reply, "set-cookie")), (status, ""));
    let page = reply.text().await.unwrap();
    assert!(page.contains(words), "{page}");
}

#[tokio::test]
async fn a_member_signs_in_and_returns_to_the_page_they_wanted() {
    let company = Company::new().await;
    let server = company.cli().env("RUST_LOG", "trace").serve().await;
    let wanted = "/reviewers?range=all&label=a%26b";
    let asked = server.request(Method::GET, wanted).header("accept", "text/html").send();
    let asked = asked.await.unwrap();
    assert_eq!(asked.status(), 303);
    let query = header(&asked, "location").strip_prefix("/sign-in").unwrap();
    let page = server.text(&format!("/sign-in{query}")).await;
    assert!(page.contains(&format!("href=\"/sign-in/github{query}\"")), "{page}");

    let attempt = Attempt::begin(&server, "otto", query).await;
    let reply = attempt.finish(&server).await;
    assert_eq!(header(&reply, "location"), wanted);
    let (cookie, attributes) = header(&reply, "set-cookie").split_once("; ").unwrap();
    assert!(cookie.starts_with(SESSION_COOKIE));
    assert_eq!(attributes, "HttpOnly; SameSite=Lax; Secure; Path=/; Max-Age=1209600");
    let otto = Visitor::Cookie(format!("other=1; {cookie}"));
    assert_eq!(otto.repos(&server).await, ["acme/site"]);
    assert_eq!(sign_in(&server, "ines").await.repos(&server).await, ["acme/site", "acme/zebra"]);

    let (rows, log) = (stored(&company.test).await, server.process.stderr());
    assert!(rows.contains("otto") && log.contains("signed in"));
    for secret in [otto.secret(), TOKEN_PREFIX, CLIENT_SECRET, "gh-code-"] {
        assert!(!rows.contains(secret) && !log.contains(secret), "{secret}");
    }
}

#[tokio::test]
async fn only_those_who_are_named_get_in() {
    let company = Company::new().await;
    let server = company.cli().serve().await;
    for login in ["pat", "sam"] {
        let attempt = Attempt::begin(&server, login, "").await;
        assert_refused(&server, &attempt, 403, &format!("{login} is not among")).await;
    }
    let named = company.cli().env_remove("TURNAROUND_ALLOW_ORG");
    let named = named.env("TURNAROUND_ALLOW_USER", "@Pat, id:4").serve().await;
    for login in ["pat", "sam"] {
        assert_eq!(sign_in(&named, login).await.repos(&named).await, ["acme/site"]);
    }
    assert_refused(&named, &Attempt::begin(&named, "ines", "").await, 403, "not among").await;
}

#[tokio::test]
async fn an_answer_counts_once_and_only_in_the_browser_that_asked() {
    let company = Company::new().await;
    let server = company.cli().serve().await;
    let mine = Attempt::begin(&server, "otto", "").await;
    let theirs = Attempt::begin(&server, "ines", "").await;
    let (their_code, _) = theirs.callback.split_once('&').unwrap();
    let (my_code, my_state) = mine.callback.split_once('&').unwrap();
    for (cookie, callback, status, words) in [
        ("", mine.callback.clone(), 400, "try again"),
        (&mine.cookie, theirs.callback.clone(), 400, "try again"),
        (&mine.cookie, my_code.to_owned(), 400, "try again"),
        // The state fits, but the code was issued for another verifier.
        (&mine.cookie, format!("{their_code}&{my_state}"), 403, "bad_verification_code"),
        (&mine.cookie, format!("/sign-in/callback?error=access_denied&{my_state}"), 403, "did not"),
    ] {
        let attempt = Attempt { cookie: cookie.to_owned(), callback };
        assert_refused(&server, &attempt, status, words).await;
    }
    assert_eq!(mine.finish(&server).await.status(), 303);
    assert_refused(&server, &mine, 403, "bad_verification_code").await;
}

#[tokio::test]
async fn it_never_leads_to_another_site() {
    let company = Company::without_history().await;
    let server = company.cli().serve().await;
    for next in
        ["//other.test", "/%5Cother.test", "https://other.test", "/%09/other.test", "/a%0D%0Ab"]
    {
        let attempt = Attempt::begin(&server, "otto", &format!("?next={next}")).await;
        assert_eq!(header(&attempt.finish(&server).await, "location"), "/", "{next}");
    }
    let leaving = server.request(Method::GET, "/sign-in/github").header("host", "other.test");
    let leaving = leaving.send().await.unwrap();
    assert!(header(&leaving, "location").contains("redirect_uri=https%3A%2F%2Freviews.test%2F"));
}

#[tokio::test]
async fn trouble_with_github_is_explained_and_lets_nobody_in() {
    let company = Company::new().await;
    let misconfigured = company.cli().env("GITHUB_CLIENT_SECRET", "wrong").serve().await;
    let attempt = Attempt::begin(&misconfigured, "otto", "").await;
    assert_refused(&misconfigured, &attempt, 403, "incorrect_client_credentials").await;

    let server = company.cli().serve().await;
    for health in [Health::Down, Health::RateLimited] {
        company.github.world().health = health;
        let attempt = Attempt::begin(&server, "otto", "").await;
        assert_refused(&server, &attempt, 502, "could not be confirmed").await;
    }
}

#[tokio::test]
async fn another_site_cannot_write_and_signing_out_ends_the_session() {
    let company = Company::new().await;
    let (server, other) = (company.cli().serve().await, company.cli().serve().await);
    let otto = sign_in(&server, "otto").await;
    let sign_out = |headers: &[(&str, &str)]| {
        let request = otto.request(&server, Method::POST, "/sign-out");
        headers.iter().fold(request, |request, (name, value)| request.header(*name, *value)).send()
    };
    for headers in [
        &[("sec-fetch-site", "cross-site")][..],
        &[("sec-fetch-site", "same-site"), ("origin", ORIGIN)],
        &[("origin", "https://reviews.test.other.test")],
        &[("origin", "http://reviews.test"), ("host", "reviews.test")],
        &[("origin", "null")],
        &[],
    ] {
        assert_eq!(sign_out(headers).await.unwrap().status(), 403, "{headers:?}");
    }
    assert_eq!(otto.get(&server, "/sign-out").await.status(), 405);
    assert_eq!(otto.status(&other).await, 200);

    let reply = sign_out(&[("origin", ORIGIN)]).await.unwrap();
    assert!(header(&reply, "set-cookie").contains("Max-Age=0"));
    assert_eq!((otto.status(&server).await, otto.status(&other).await), (401, 401));
}

#[tokio::test]
async fn the_queue_opens_on_the_viewers_own() {
    let company = Company::new().await;
    let server = company.cli().serve().await;
    let ines = sign_in(&server, "ines").await;
    for (path, title) in [("/queue", "Your queue"), ("/queue?everyone=true", "Queue")] {
        let page = ines.get(&server, path).await.text().await.unwrap();
        assert!(page.contains(&format!("<h1>{title}</h1>")), "{path}");
    }
    let queue: serde_json::Value = ines.get(&server, "/api/v1/queue").await.json().await.unwrap();
    assert_eq!(queue["person"], serde_json::json!([]));
}

#[tokio::test]
async fn someone_with_no_live_sso_session_is_told_where_to_start_one() {
    let company = Company::new().await;
    let server = company.cli().env("TURNAROUND_ALLOW_ORG", "guarded,acme").serve().await;
    let attempt = Attempt::begin(&server, "sam", "").await;
    assert_refused(&server, &attempt, 403, "/orgs/guarded/sso, and then sign in").await;
    assert_eq!(sign_in(&server, "ines").await.status(&server).await, 200);
}

#[tokio::test]
async fn a_browser_may_keep_nothing_for_its_back_button() {
    let company = Company::new().await;
    let server = company.cli().serve().await;
    let ines = sign_in(&server, "ines").await;
    for path in ["/", "/api/v1/pulls", "/charts/stages.svg"] {
        assert!(
            header(&ines.get(&server, path).await, "cache-control").contains("no-store"),
            "{path}"
        );
    }
    assert_eq!(header(&ines.post(&server, "/sign-out", &[]).await, "clear-site-data"), "\"cache\"");
}
