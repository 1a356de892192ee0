//! Schedules, nudges and alerts, with a clock that the tests set and a fake Slack on loopback.

mod alerts;
mod coverage;
mod delivery;
mod email;
mod nudges;
mod schedules;
mod slack;
mod smtp;

use std::net::SocketAddr;

use reqwest::Method;
use turnaround::testing::{Messenger, Secrets, web};

use self::slack::{PROGRAM_PATH, Slack, TEAMS_PATH, TOKEN};
use super::history::time;
use super::site::{Site, block_on};

const ORIGIN: &str = "https://reviews.test";
const HOOK_PATH: &str = "/hooks/very-secret-path";
const SIGNING_KEY: &str = "the-signing-key";
const CHAT: &str = "[[destinations]]\nname = 'chat'\nkind = 'slack_webhook'\n";
const TEAMS: &str = "[[destinations]]\nname = 'teams'\nkind = 'teams'\n";

/// A site whose messages go to a fake Slack.
struct Office {
    site: Site,
    slack: Slack,
    secrets: Vec<(&'static str, String)>,
}

impl Office {
    fn new(settings: &str) -> Self {
        Self::with_secrets(settings, Vec::new())
    }

    fn with_secrets(settings: &str, mut secrets: Vec<(&'static str, String)>) -> Self {
        let slack = block_on(Slack::start());
        secrets.extend([
            ("TURNAROUND_DESTINATION_CHAT", format!("{}{HOOK_PATH}", slack.url)),
            ("TURNAROUND_DESTINATION_TEAMS", format!("{}{TEAMS_PATH}", slack.url)),
            ("TURNAROUND_DESTINATION_PROGRAM", format!("{}{PROGRAM_PATH}", slack.url)),
            ("TURNAROUND_SIGNING_KEY", SIGNING_KEY.to_owned()),
            ("TURNAROUND_SLACK_API_URL", format!("{}/api", slack.url)),
            ("TURNAROUND_SLACK_TOKEN", TOKEN.to_owned()),
            ("GITHUB_API_URL", slack.url.clone()),
            ("GITHUB_TOKEN", "the-sync-token".to_owned()),
        ]);
        let mut office = Self { site: Site::new(settings), slack, secrets };
        let service = block_on(crate::support::open_router(office.app()))
            .into_make_service_with_connect_info::<SocketAddr>();
        office.site.url = block_on(async {
            let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
            let url = format!("http://{}", listener.local_addr().unwrap());
            tokio::spawn(axum::serve(listener, service).into_future());
            url
        });
        office
    }

    fn app(&self) -> web::App {
        self.app_at(Some(ORIGIN))
    }

    fn app_at(&self, public_url: Option<&str>) -> web::App {
        let secrets =
            Secrets::only(self.secrets.iter().map(|(name, value)| (*name, value.as_str())));
        let options = web::Options { public_url: public_url.map(|url| url.parse().unwrap()) };
        web::App::with_secrets(self.site.test.db.clone(), options, secrets)
    }

    /// A server that has just started, so it knows only what the database does.
    fn server_at(&self, at: &str) -> Messenger {
        self.app().messenger().at(time(at))
    }

    /// The messages that arrive when a server looks at this time.
    fn tick(&self, at: &str) -> Vec<serde_json::Value> {
        block_on(self.server_at(at).tick()).unwrap();
        self.slack.take()
    }

    fn post(&self, path: &str, form: &[(&str, &str)]) -> String {
        let reply = self.site.send(self.site.request(Method::POST, path).form(form));
        assert_eq!(reply.status, 303, "{}", reply.text());
        reply.header("location").to_owned()
    }

    /// The value of the first field or button with this name on the page of messages.
    fn value_of(&self, name: &str) -> String {
        let page = self.log();
        let (_, rest) = page.split_once(&format!("name=\"{name}\" value=\"")).expect(&page);
        rest.split('"').next().unwrap().to_owned()
    }

    /// Presses the first button with this name, and gives its value.
    fn click(&self, name: &str) -> String {
        let value = self.value_of(name);
        self.post("/messages", &[(name, &value)]);
        value
    }

    /// Gives the id of a new board with two charts.
    fn board(&self) -> String {
        let made = self.post(
            "/charts/time-to-merge/pin?range=all",
            &[("name", "Q1 <b>review</b>"), ("note", "Ask <!channel> why")],
        );
        let id = made.split(['/', '#']).nth(2).unwrap().to_owned();
        self.post("/charts/reviewer-load/pin?range=all", &[("board", &id)]);
        id
    }

    fn log(&self) -> String {
        let page = self.site.text("/messages");
        assert!(
            self.secrets.iter().all(|(_, secret)| !page.contains(secret))
                && !page.contains(HOOK_PATH),
            "{page}"
        );
        page
    }
}

fn text(message: &serde_json::Value) -> &str {
    message["text"].as_str().unwrap()
}
