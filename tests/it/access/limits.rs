//! Limits on rate, size and time.

use reqwest::Method;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;

use super::github::Health;
use super::{Attempt, Company, Visitor, header};
use crate::support::{PATIENCE, Server, TestDb};

async fn status_from(server: &Server, forwarded: &str) -> u16 {
    let request = server.request(Method::GET, "/sign-in").header("x-forwarded-for", forwarded);
    request.send().await.unwrap().status().as_u16()
}

#[tokio::test]
async fn each_client_has_a_rate_of_its_own() {
    let company = Company::without_history().await;
    let tokens = [company.token(&[]).await, company.token(&[]).await];
    let server = company.cli().args(["--rate-limit", "1"]).serve().await;
    assert_eq!(status_from(&server, "192.0.2.1").await, 200);
    assert_eq!(status_from(&server, "192.0.2.2").await, 429, "the header is not believed");
    assert_eq!(Visitor::Token("turnaround_guess".into()).status(&server).await, 429);
    for token in &tokens {
        assert_eq!(token.status(&server).await, 200);
        let refusal = token.get(&server, "/api/v1/pulls").await;
        assert_eq!(refusal.status(), 429);
        assert!((1..=61).contains(&header(&refusal, "retry-after").parse::<u32>().unwrap()));
        assert!(refusal.text().await.unwrap().contains("requests a minute"));
    }
    for path in ["/healthz", "/static/app.css"] {
        assert_eq!(server.status(path).await, 200);
    }

    let server = company.cli().args(["--rate-limit", "1", "--behind-proxy"]).serve().await;
    for (forwarded, status) in [
        ("192.0.2.1", 200),
        ("192.0.2.2", 200),
        ("192.0.2.3, 192.0.2.1", 429),
        ("2001:db8::1", 200),
        ("2001:db8::2", 429),
    ] {
        assert_eq!(status_from(&server, forwarded).await, status, "{forwarded}");
    }
}

#[tokio::test]
async fn writes_are_limited_by_default_but_not_on_open_loopback() {
    let test = TestDb::new().await;
    for (args, is_limited) in [(&[][..], false), (&["--public"], true)] {
        let server = test.cli().args(args).serve().await;
        let mut refused = 0;
        for _ in 0..150 {
            let reply = Visitor::Nobody.post(&server, "/nowhere", &[]).await;
            refused += u32::from(reply.status() == 429);
        }
        assert_eq!(refused > 0, is_limited, "{args:?}");
        assert!(refused <= 90, "the first 60 pass");
    }
}

#[tokio::test]
async fn bodies_are_small_but_for_webhooks() {
    let company = Company::without_history().await;
    let server = company.cli().env("GITHUB_WEBHOOK_SECRET", "s").serve().await;
    for (path, bytes, status, words) in [
        ("/sign-out", 16 * 1024, 303, ""),
        ("/sign-out", 16 * 1024 + 1, 413, "16 KiB"),
        ("/webhooks/github", 3 << 20, 401, "X-Hub-Signature-256"),
    ] {
        let request = server.request(Method::POST, path).header("x-hub-signature-256", "sha256=00");
        let reply = request.body(vec![b'a'; bytes]).send().await.unwrap();
        assert_eq!(reply.status(), status, "{path}");
        assert!(reply.text().await.unwrap().contains(words));
    }
}

#[tokio::test]
async fn slow_requests_and_stalled_connections_are_cut_off() {
    let company = Company::without_history().await;
    let server = company.cli().args(["--request-timeout", "2"]).serve().await;
    let attempt = Attempt::begin(&company.cli().serve().await, "otto", "").await;
    let mut stalled = TcpStream::connect(server.url.trim_start_matches("http://")).await.unwrap();
    stalled.write_all(b"GET / HTTP/1.1\r\nHost: local").await.unwrap();

    company.github.world().health = Health::Silent;
    let reply = attempt.finish(&server).await;
    assert_eq!(reply.status(), 503);
    assert!(reply.text().await.unwrap().contains("limit of 2 s"));
    let closed = tokio::time::timeout(PATIENCE, stalled.read(&mut [0; 1])).await.unwrap();
    assert_eq!(closed.unwrap_or(0), 0);
}
