//! Open on loopback, public, or refusing to start.

use reqwest::Method;

use super::{Company, Visitor, header, sign_in};
use crate::support::{Server, TestDb, cli};

async fn status_as(server: &Server, host: &str, path: &str) -> u16 {
    let request = server.request(Method::GET, path).header("host", host);
    request.send().await.unwrap().status().as_u16()
}

#[tokio::test]
async fn loopback_is_open_to_loopback_names_alone() {
    let test = TestDb::new().await;
    let server = test.cli().serve().await;
    for host in ["localhost", "LOCALHOST:1", "127.0.0.1:80", "[::1]:7878", "[::1]", "a.localhost."]
    {
        assert_eq!(status_as(&server, host, "/api/v1/pulls").await, 200, "{host}");
    }
    for host in [
        "other.test",
        "localhost.other.test",
        "127.0.0.1.test:80",
        "reviews.test",
        "xlocalhost",
        "",
    ] {
        for path in ["/api/v1/pulls", "/metrics", "/"] {
            assert_eq!(status_as(&server, host, path).await, 403, "{host}{path}");
        }
        assert_eq!(status_as(&server, host, "/healthz").await, 200, "{host}");
    }
    assert_eq!(server.status("/sign-in").await, 404);
}

#[tokio::test]
async fn public_lets_anyone_read_under_any_name() {
    let test = TestDb::new().await;
    let cli = test.cli().args(["--listen", "0.0.0.0:0"]).env("TURNAROUND_PUBLIC", "true");
    let mut server = cli.serve().await;
    server.url = server.url.replace("0.0.0.0", "127.0.0.1");
    assert_eq!(status_as(&server, "reviews.test", "/api/v1/pulls").await, 200);
    assert_eq!(status_as(&server, "reviews.test", "/metrics").await, 200);
}

#[tokio::test]
async fn refuses_to_start_when_unsure_who_may_read() {
    let (id, secret) = (("GITHUB_CLIENT_ID", "id"), ("GITHUB_CLIENT_SECRET", "hunter2"));
    let cases: [(&str, &[_], &str); 11] = [
        ("--listen 0.0.0.0:0", &[], "--public"),
        ("--listen 0.0.0.0:0", &[("TURNAROUND_PUBLIC", "false")], "--public"),
        ("--listen 0.0.0.0:0 --allow-org acme", &[id, secret], "--public-url"),
        ("--allow-org acme --public-url http://reviews.test", &[id, secret], "https"),
        ("--allow-org acme --public", &[id, secret], "exclude each other"),
        ("--allow-org acme", &[], "GITHUB_CLIENT_ID"),
        ("--allow-org acme", &[id], "GITHUB_CLIENT_SECRET"),
        ("--allow-org acme", &[secret], "GITHUB_CLIENT_ID"),
        ("--allow-org ,", &[id, secret], "who may sign in"),
        ("--allow-org acme/team", &[id, secret], "acme/team"),
        ("--allow-user id:me", &[id, secret], "id:NUMBER"),
    ];
    for (args, variables, advice) in cases {
        let command = cli().arg("serve").args(args.split(' ')).env("TURNAROUND_LISTEN", "0");
        let command = variables.iter().fold(command, |cli, (name, value)| cli.env(name, value));
        let ended = command.run().await.failure();
        assert!(ended.stderr.contains(advice), "{args}: {}", ended.stderr);
        assert!(!ended.stderr.contains("hunter2"), "{args}: {}", ended.stderr);
    }
}

#[tokio::test]
async fn sign_in_can_be_tried_on_loopback_without_https() {
    let company = Company::new().await;
    let server = company.cli().env_remove("TURNAROUND_PUBLIC_URL").serve().await;
    let leaving = server.get("/sign-in/github").await;
    assert!(!header(&leaving, "set-cookie").contains("Secure"));
    assert_eq!(header(&leaving, "strict-transport-security"), "");
    assert_eq!(Visitor::Nobody.status(&server).await, 401);
    assert_eq!(sign_in(&server, "otto").await.repos(&server).await, ["acme/site"]);
    assert_eq!(status_as(&server, "other.test", "/sign-in/github").await, 403);
}
