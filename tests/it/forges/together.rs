//! One server and several forges.

use reqwest::Method;
use ring::hmac;
use serde_json::json;

use super::gitlab::fake::{self, FakeGitlab};
use super::{WEBHOOK_SECRET, list, queue};
use crate::support::{Cli, TestDb};
use crate::sync::fake::FakeGithub;
use crate::sync::story::{REPO, Story, repository};

struct Both {
    github: FakeGithub,
    gitlab: FakeGitlab,
    test: TestDb,
}

impl Both {
    /// Each has a repository of the same name.
    async fn new() -> Self {
        let (github, gitlab) = (FakeGithub::start().await, FakeGitlab::start().await);
        github.put(REPO, Story::pull(1, "ann", 0).merged("bob", 1));
        gitlab.world().put(REPO, Story::pull(1, "ann", 0).merged("bob", 3));
        Self { github, gitlab, test: TestDb::new().await }
    }

    fn cli(&self) -> Cli {
        // GitHub answers for its host on every port, so the other needs another host.
        let github = self.github.url.replace("127.0.0.1", "localhost");
        self.gitlab.configure(self.github.configure(self.test.cli())).env("GITHUB_API_URL", github)
    }

    fn sync(&self) -> Cli {
        self.cli().args(["sync", REPO, &format!("{}/{REPO}", self.gitlab.url)])
    }
}

#[tokio::test]
async fn each_forge_gets_only_its_own_token_and_namesakes_stay_apart() {
    let both = Both::new().await;
    both.sync().run().await.success();
    assert!(both.gitlab.world().tokens.iter().all(|token| token == fake::TOKEN));
    let server = both.test.cli().serve().await;
    for (host, hours) in [("github.com", 1), (both.gitlab.host(), 3)] {
        let pull = server.json(&format!("/api/v1/repos/{host}/{REPO}/pulls/1")).await;
        assert_eq!(pull["time_to_merge"], hours * 3600, "{host}");
    }

    let before = both.gitlab.world().requests.len();
    let said =
        both.cli().args(["sync", "https://other.test/acme/web"]).run().await.failure().stderr;
    assert!(said.contains("no forge is connected at other.test"), "{said}");
    assert_eq!(both.gitlab.world().requests.len(), before);
}

#[tokio::test]
async fn a_mistake_about_one_forge_gets_one_line_and_the_other_carries_on() {
    let both = Both::new().await;
    let elsewhere = format!("{}/elsewhere", both.gitlab.url);
    for (name, value, advice) in [
        ("GITLAB_TOKEN", "glpat-mistyped", "GitLab refused GITLAB_TOKEN"),
        ("GITLAB_TOKEN", fake::NARROW_TOKEN, "give the token the scope read_api"),
        ("GITLAB_TOKEN", "", "no GitLab token: set GITLAB_TOKEN"),
        ("GITLAB_URL", &elsewhere, "does not answer as GitLab does: check GITLAB_URL"),
        ("GITLAB_URL", "gitlab.example", "GITLAB_URL must look like https://HOST"),
    ] {
        let output = both.sync().env(name, value).run().await.failure();
        let said = output.stderr;
        assert!(said.lines().count() == 1 && said.contains(advice), "{advice}: {said}");
        assert!(output.stdout.starts_with(REPO), "{advice}: {}", output.stdout);
    }
    let pulls = both.test.cli().serve().await.json("/api/v1/pulls?range=all").await;
    assert_eq!(list(&pulls["pulls"]).len(), 1);
}

#[tokio::test]
async fn a_webhook_from_one_forge_is_never_taken_for_anothers() {
    let both = Both::new().await;
    let mut cli = both.cli().env("GITEA_URL", "http://127.0.0.1:1").arg(REPO);
    for forge in ["GITHUB", "GITEA", "GITLAB"] {
        cli = cli.env(&format!("{forge}_WEBHOOK_SECRET"), WEBHOOK_SECRET);
    }
    let server = cli.serve().await;
    let story = Story::pull(2, "ann", 0);
    let body =
        json!({ "action": "opened", "pull_request": story.item, "repository": repository(REPO) });
    let key = hmac::Key::new(hmac::HMAC_SHA256, WEBHOOK_SECRET.as_bytes());
    let digest = hex::encode(hmac::sign(&key, body.to_string().as_bytes()));
    let signature = format!("sha256={digest}");
    let github = [("x-github-event", "pull_request"), ("x-hub-signature-256", &signature)];
    // Gitea sends GitHub's headers too, with a signature that holds.
    let gitea = [&github[..], &[("x-gitea-event", "pull_request"), ("x-gitea-signature", &digest)]]
        .concat();
    let gitlab = [("x-gitlab-event", "Merge Request Hook"), ("x-gitlab-token", WEBHOOK_SECRET)];
    for (sender, headers) in [("github", &github[..]), ("gitea", &gitea), ("gitlab", &gitlab)] {
        for route in ["github", "gitea", "gitlab"] {
            let request = server.request(Method::POST, &format!("/webhooks/{route}")).json(&body);
            let request =
                headers.iter().fold(request, |it, (name, value)| it.header(*name, *value));
            let reply = request.send().await.unwrap();
            let (status, text) = (reply.status(), reply.text().await.unwrap());
            let is_sent_on =
                status == 400 && text.contains(&format!("send it to /webhooks/{sender}"));
            assert_eq!(is_sent_on, sender != route, "{sender} to {route}: {text}");
            // Only GitHub's repository of this name is followed.
            assert_eq!(
                status == 202,
                [sender, route] == ["github"; 2],
                "{sender} to {route}: {text}"
            );
        }
    }
}

#[tokio::test]
async fn the_settings_join_a_persons_accounts_across_forges() {
    let both = Both::new().await;
    both.github.put(REPO, Story::pull(2, "ann", 0).review("rita", 1, "APPROVED").merged("ann", 2));
    for story in [
        Story::pull(3, "cat", 0).review("rita", 1, "APPROVED").merged("cat", 2),
        // She reviews the work of her other account.
        Story::pull(4, "rita_corp", 0).review("rita", 1, "APPROVED").merged("cat", 2),
        Story::pull(5, "cat", 0).request("rita_corp", 1),
    ] {
        both.gitlab.world().put(REPO, story);
    }
    let (teams, host) = ("teams = { core = ['rita'] }", both.gitlab.host());
    let joined =
        format!("{teams}\n[[people]]\nlogin = 'rita'\nalso = ['{host}/Rita', 'rita_corp']");
    let figures = async |settings: &str| {
        both.sync().config(settings).run().await.success();
        let server = both.test.cli().serve().await;
        let api = async |report: &str| server.json(&format!("/api/v1/{report}range=all")).await;
        let reviewers = api("reviewers?").await["reviewers"].take();
        let rows = list(&reviewers)
            .iter()
            .map(|it| (it["login"].as_str().unwrap(), it["pulls_reviewed"].clone()));
        json!({
            "reviewed": serde_json::Value::from_iter(rows),
            "own work was reviewed": api(&format!("repos/{host}/{REPO}/pulls/4?")).await["reviewed"],
            "the team's work": api("pulls?team=core&").await["total"],
            "by her other login": api("pulls?author=rita_corp&").await["pulls"][0]["author"],
            "turn": queue(&server).await[&5],
        })
    };
    let as_one = json!({
        "reviewed": { "rita": 2 }, "own work was reviewed": false, "the team's work": 1,
        "by her other login": "rita", "turn": "reviewers: rita",
    });
    let apart = json!({
        "reviewed": { "rita": 1, format!("{host}/rita"): 2, "rita_corp": 0 }, "own work was reviewed": true,
        "the team's work": 0, "by her other login": "rita_corp", "turn": "reviewers: rita_corp",
    });
    assert_eq!(figures(&joined).await, as_one, "the accounts arrive after the settings");
    assert_eq!(figures(teams).await, apart);
    assert_eq!(figures(&joined).await, as_one, "the settings arrive after the accounts");

    both.cli().args(["forget", "person", "rita_corp"]).run().await.success();
    let anonymous = both.test.cli().serve().await.text("/api/v1/pulls?range=all").await;
    assert!(!anonymous.contains("rita") && anonymous.contains("anonymous."), "{anonymous}");
}
