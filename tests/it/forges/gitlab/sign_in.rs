//! The set-up, and signing in through GitLab.

use std::collections::HashMap;

use reqwest::{Method, Response};
use serde_json::{Value, json};
use url::Url;

use super::fake::{CLIENT, GUEST, NARROW_TOKEN, REPORTER, TOKEN};
use super::{PROJECT, Rig};
use crate::forges::settles_on;
use crate::support::Server;
use crate::sync::story::Story;

fn cookie(reply: &Response) -> String {
    reply.headers()["set-cookie"].to_str().unwrap().split(';').next().unwrap().to_owned()
}

async fn get(server: &Server, cookie: &str, path: &str) -> Response {
    server.request(Method::GET, path).header("cookie", cookie).send().await.unwrap()
}

async fn sign_in(rig: &Rig, server: &Server, login: &str) -> Response {
    let leaving = server.get("/sign-in/gitlab").await;
    let authorize = Url::parse(leaving.headers()["location"].to_str().unwrap()).unwrap();
    assert!(authorize.as_str().starts_with(&format!("{}/oauth/authorize?", rig.gitlab.url)));
    let asked = HashMap::<_, _>::from_iter(authorize.query_pairs());
    assert_eq!(asked["scope"], "read_api");
    let callback = format!("/sign-in/callback?code={login}&state={}", asked["state"]);
    get(server, &cookie(&leaving), &callback).await
}

#[tokio::test]
async fn a_member_sees_the_projects_whose_merge_requests_they_may_read() {
    let rig = Rig::new().await;
    for project in [PROJECT, "acme/api", "acme/vault"] {
        rig.gitlab.world().put(project, Story::pull(1, "ann", 0));
    }
    let roles =
        [("acme", GUEST), (PROJECT, REPORTER), ("acme/api", REPORTER), ("acme/vault", GUEST)];
    rig.gitlab.world().roles.extend(roles.map(|(path, level)| (("bob", path), level)));
    rig.sync("acme/*").await;
    let cli = CLIENT.iter().fold(rig.cli(), |cli, (name, value)| cli.env(name, value));
    let server = cli.args(["--allow-org", "acme", "--recheck", "1"]).serve().await;

    assert_eq!(sign_in(&rig, &server, "otto").await.status(), 403);
    let session = cookie(&sign_in(&rig, &server, "bob").await);
    let offered = async || {
        let reply = get(&server, &session, "/api/v1/choices?field=repo").await;
        reply.json::<Value>().await.unwrap()["values"].take()
    };
    assert_eq!(offered().await, json!(["acme/api", PROJECT]));
    assert_eq!(get(&server, &session, "/setup").await.status(), 403);

    let share = async |repo: &str| {
        let request =
            server.request(Method::POST, &format!("/charts/reviewer-load/share?repo={repo}"));
        let request = request.header("cookie", &session).header("sec-fetch-site", "same-origin");
        let made = request.send().await.unwrap();
        made.headers()["location"].to_str().unwrap().replace("/boards?new=", "/shared/")
    };
    let [kept, lost] = [share(PROJECT).await, share("acme/api").await];
    rig.gitlab.world().roles.remove(&("bob", "acme/api"));
    // Before he comes back, the server asks GitLab about him with its own token.
    settles_on(&404, async || server.status(&lost).await).await;
    assert_eq!(server.status(&kept).await, 200);
    settles_on(&json!([PROJECT]), offered).await;
}

#[tokio::test]
async fn the_set_up_takes_an_address_and_a_token_that_works() {
    let (rig, folder) = (Rig::new().await, tempfile::tempdir().unwrap());
    rig.gitlab.world().put(PROJECT, Story::pull(1, "ann", 0));
    let server = rig.test.cli().arg("--key-file").arg(folder.path().join("key")).serve().await;
    let post = async |path: &str, form: &[(&str, &str)]| {
        let reply = server.request(Method::POST, path).form(form).send().await.unwrap();
        (reply.status().as_u16(), reply.text().await.unwrap())
    };
    for (token, status, said) in [
        ("glpat-mistyped", 400, "is wrong or has expired"),
        (NARROW_TOKEN, 400, "give the token the scope read_api"),
        (TOKEN, 303, ""),
    ] {
        let form = [("forge", "gitlab"), ("address", &rig.gitlab.url), ("token", token)];
        let reply = post("/setup/token", &form).await;
        assert!(
            reply.0 == status && reply.1.contains(said) && !reply.1.contains(token),
            "{reply:?}"
        );
    }
    let (page, offer) =
        (server.text("/setup").await, format!("{}/acme/platform/*", rig.gitlab.host()));
    assert!(page.contains(&offer), "{page}");
    let version =
        page.split(r#"name="version" value=""#).nth(1).unwrap().split('"').next().unwrap();
    let chosen = post("/setup/repositories", &[("repository", &offer), ("version", version)]).await;
    assert_eq!(chosen.0, 303, "{}", chosen.1);
    settles_on(&1, async || crate::forges::queue(&server).await.len()).await;
}
