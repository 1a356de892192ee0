//! Whether a server is open, for every mix of address, flags, key, restore and proxy headers.

use std::io::{Read, Write};

use reqwest::Method;
use turnaround::testing::Secret;

use super::{Company, ORIGIN, Visitor, github, header, sign_in};
use crate::support::{Cli, Server, TestDb, eventually};

const KEY: &str = "00112233445566778899aabbccddeeff00112233445566778899aabbccddeeff";
const WEBHOOK_SECRET: &str = "It's a Secret to Everybody";
/// GitHub's documented signature of `Hello, World!` under that secret.
const SIGNATURE: &str = "sha256=757107ea0eb2509fc211221cce984b8a37570b6d7586c22c46f4379c8b043e17";
const FLAGS: [&[&str]; 5] = [
    &["--listen", "0.0.0.0:0"],
    &["--public"],
    &["--setup"],
    &["--behind-proxy"],
    &["--public-url", ORIGIN],
];
const PROXY_HEADERS: [(&str, &str); 7] = [
    ("x-forwarded-for", "203.0.113.9"),
    ("x-forwarded-proto", "https"),
    ("x-forwarded-host", "reviews.test"),
    ("forwarded", "for=203.0.113.9"),
    ("x-real-ip", "203.0.113.9"),
    ("via", "1.1 proxy"),
    ("host", "reviews.test"),
];

#[derive(Debug, Clone, Copy, PartialEq)]
enum Past {
    NobodySignedIn,
    SignedIn,
    KeyLost,
    Restored,
}

impl Company {
    /// The binary with no sign-in in its environment.
    fn plain_cli(&self, test: &TestDb) -> Cli {
        test.cli()
            .env("GITHUB_API_URL", &self.github.url)
            .env("GITHUB_WEBHOOK_SECRET", WEBHOOK_SECRET)
    }

    /// Stores what the set-up does when it makes an App.
    async fn store_sign_in(&self) {
        for (name, value) in [
            ("GITHUB_API_URL", &*self.github.url),
            ("GITHUB_CLIENT_ID", github::CLIENT_ID),
            ("GITHUB_CLIENT_SECRET", github::CLIENT_SECRET),
            ("GITHUB_APP_ORGANISATION", "acme"),
        ] {
            let sealed =
                Secret::parse(KEY).unwrap().seal(format!("{name}={value}").into()).unwrap();
            let insert = sqlx::query("INSERT INTO secrets VALUES ($1, $2)").bind(name).bind(sealed);
            insert.execute(self.test.db.primary()).await.unwrap();
        }
    }

    async fn restored(&self) -> TestDb {
        let export = self.test.cli().args(["export", "--out", "-"]).run().await.success().stdout;
        let (file, test) = (tempfile::NamedTempFile::new().unwrap(), TestDb::new().await);
        std::fs::write(&file, export).unwrap();
        test.cli().arg("import").arg(file.path()).run().await.success();
        test
    }
}

/// Whether someone with no credentials can read, and whether they are an admin.
async fn rights(server: &Server, extra: Option<(&str, &str)>) -> (bool, bool) {
    let opens = async |path| {
        let request = server.request(Method::GET, path);
        let request =
            extra.into_iter().fold(request, |request, (name, value)| request.header(name, value));
        let status = request.send().await.unwrap().status().as_u16();
        assert!(matches!(status, 200 | 401 | 403), "{path}: {status}");
        status == 200
    };
    (opens("/api/v1/pulls").await, opens("/settings/tokens").await)
}

/// As nginx asks with nothing but `proxy_pass`.
async fn opens_to_bare_nginx(server: &Server) -> bool {
    let address = server.url.trim_start_matches("http://").to_owned();
    let ask = move || {
        let (mut stream, mut reply) =
            (std::net::TcpStream::connect(&address).unwrap(), String::new());
        write!(
            stream,
            "GET /api/v1/pulls HTTP/1.0\r\nHost: {address}\r\nConnection: close\r\n\r\n"
        )
        .unwrap();
        stream.read_to_string(&mut reply).unwrap();
        reply.starts_with("HTTP/1.0 200")
    };
    tokio::task::spawn_blocking(ask).await.unwrap()
}

async fn walk(past: Past) {
    let company = Company::new().await;
    if past != Past::NobodySignedIn {
        company.store_sign_in().await;
        let cli = company.plain_cli(&company.test).env("TURNAROUND_SECRET_KEY", KEY);
        sign_in(&cli.args(["--public-url", ORIGIN]).serve().await, "ines").await;
    }
    let restored = if past == Past::Restored { Some(company.restored().await) } else { None };
    for chosen in 0..1 << FLAGS.len() {
        let [is_exposed, is_public, has_setup, ..] =
            [0, 1, 2, 3, 4].map(|flag| chosen >> flag & 1 == 1);
        let flags = Vec::from_iter(
            (0..FLAGS.len()).filter(|flag| chosen >> flag & 1 == 1).flat_map(|flag| FLAGS[flag]),
        );
        let case = format!("{past:?} {flags:?}");
        let cli = company.plain_cli(restored.as_ref().unwrap_or(&company.test));
        let cli = if past == Past::KeyLost { cli } else { cli.env("TURNAROUND_SECRET_KEY", KEY) };
        if is_exposed && !is_public && !has_setup && past != Past::SignedIn {
            let refusal = cli.arg("serve").args(flags).run().await.failure().stderr;
            assert!(refusal.contains("say who may read it"), "{case}: {refusal}");
            continue;
        }
        let mut server = cli.args(flags).serve().await;
        server.url = server.url.replace("0.0.0.0", "127.0.0.1");

        let is_own = past == Past::NobodySignedIn && chosen == 0;
        assert_eq!(rights(&server, None).await, (is_own || is_public, is_own), "{case}");
        for extra in PROXY_HEADERS {
            assert_eq!(rights(&server, Some(extra)).await, (is_public, false), "{case} {extra:?}");
        }
        assert_eq!(opens_to_bare_nginx(&server).await, is_public, "{case}");
        assert_eq!(server.status("/healthz").await, 200, "{case}");
        for (signature, is_refused) in [(SIGNATURE, false), ("sha256=00", true)] {
            let hook = server.request(Method::POST, "/webhooks/github").body("Hello, World!");
            let hook =
                hook.header("x-forwarded-for", "203.0.113.9").header("x-github-event", "ping");
            let status =
                hook.header("x-hub-signature-256", signature).send().await.unwrap().status();
            assert_eq!(matches!(status.as_u16(), 401 | 403), is_refused, "{case}: {status}");
        }
    }
}

#[tokio::test]
async fn only_a_server_with_no_flags_that_is_asked_directly_is_open() {
    walk(Past::NobodySignedIn).await;
}

#[tokio::test]
async fn sign_in_outlasts_its_flags() {
    walk(Past::SignedIn).await;
}

#[tokio::test]
async fn a_lost_key_opens_nothing() {
    walk(Past::KeyLost).await;
}

#[tokio::test]
async fn a_restored_export_opens_nothing() {
    walk(Past::Restored).await;
}

#[tokio::test]
async fn a_running_server_closes_when_someone_signs_in_and_setup_recovers_it() {
    let company = Company::new().await;
    let own = company.plain_cli(&company.test).serve().await;
    assert_eq!(Visitor::Nobody.status(&own).await, 200);
    sign_in(&company.cli().serve().await, "otto").await;
    eventually("it closes", async || Visitor::Nobody.status(&own).await == 403).await;
    let page = own.get("/").await.text().await.unwrap();
    assert!(page.contains("a team that signs in") && page.contains("--setup"), "{page}");

    let again = company.plain_cli(&company.test).arg("--setup").serve().await;
    let code = again.process.stderr().rsplit("setup?code=").next().unwrap()[..64].to_owned();
    let given = again.get(&format!("/setup?code={code}")).await;
    let holder =
        Visitor::Cookie(header(&given, "set-cookie").split(';').next().unwrap().to_owned());
    assert_eq!(holder.get(&again, "/setup").await.status(), 200);
}

#[tokio::test]
async fn an_export_that_does_not_record_sign_in_shows_it_by_what_people_made() {
    let company = Company::new().await;
    let server = company.cli().serve().await;
    super::walk::pin(&server, &sign_in(&server, "otto").await, "His").await;
    company.execute("DELETE FROM sign_in_used").await;
    let restored = company.restored().await;
    assert_eq!(Visitor::Nobody.status(&restored.cli().serve().await).await, 403);
}
