//! Where the token comes from. Nothing here has `Debug`, so that it cannot reach a log.

use std::process::Stdio;
use std::time::Duration;

use anyhow::{Result, ensure};
use tokio::process::Command;

use super::Error;
use super::app::App;
use crate::secrets::{Endpoint, Secrets};

const GH_TIMEOUT: Duration = Duration::from_secs(10);

pub(super) struct Credentials(Kind);

enum Kind {
    Token { token: String, origin: &'static str, refusal: &'static str },
    App(Box<App>),
}

impl Credentials {
    pub(super) fn from_secrets(secrets: &Secrets) -> Result<Option<Self>> {
        if let Some(app) = App::from_secrets(secrets)? {
            return Ok(Some(Self(Kind::App(Box::new(app)))));
        }
        let refusals = [
            ("GITHUB_TOKEN", "GITHUB_TOKEN, which is wrong or has expired: set a new one"),
            ("GH_TOKEN", "GH_TOKEN, which is wrong or has expired: set a new one"),
        ];
        for (name, refusal) in refusals {
            if let Some(token) = secrets.get(name) {
                ensure!(
                    is_token(&token),
                    "{name} holds spaces or other characters that no token has"
                );
                let (origin, refusal) = match secrets.in_environment(name) {
                    Some(_) => (name, refusal),
                    None => (
                        "the token that was entered in the browser",
                        "the token, which is wrong or has expired: enter a new one at /setup",
                    ),
                };
                return Ok(Some(Self(Kind::Token { token, origin, refusal })));
            }
        }
        Ok(None)
    }

    /// Names the host, so that a token for one GitHub is never sent to another.
    pub(super) async fn from_gh(endpoint: &Endpoint) -> Option<Self> {
        let mut gh = Command::new("gh");
        gh.args(["auth", "token", "--hostname", &endpoint.host]);
        let output = gh.stdin(Stdio::null()).kill_on_drop(true).output();
        let output = tokio::time::timeout(GH_TIMEOUT, output).await.ok()?.ok()?;
        let token = String::from_utf8(output.stdout).ok()?.trim().to_owned();
        let refusal = "the token from `gh`, which has expired: run `gh auth login` and start again";
        (output.status.success() && is_token(&token)).then_some(Self(Kind::Token {
            token,
            origin: "the token of `gh`",
            refusal,
        }))
    }

    pub(super) fn is_app(&self) -> bool {
        matches!(self.0, Kind::App(_))
    }

    pub(super) fn app(&self) -> Option<&App> {
        if let Kind::App(app) = &self.0 { Some(app) } else { None }
    }

    /// Where they came from, in words.
    pub(super) fn origin(&self) -> &'static str {
        match self.0 {
            Kind::Token { origin, .. } => origin,
            Kind::App(_) => "a GitHub App",
        }
    }

    /// An App has one token for each owner that installed it.
    pub(super) async fn token(
        &self,
        http: &reqwest::Client,
        endpoint: &Endpoint,
        owner: &str,
    ) -> Result<String, Error> {
        match &self.0 {
            Kind::Token { token, .. } => Ok(token.clone()),
            Kind::App(app) => app.token(http, endpoint, owner).await,
        }
    }

    /// The error for a token that GitHub turned down. An App's is dropped, to be made anew.
    pub(super) async fn refused(&self, owner: &str) -> Error {
        match &self.0 {
            Kind::Token { refusal, .. } => Error::BadCredentials(refusal),
            Kind::App(app) => {
                app.discard(owner).await;
                Error::Failing("it turned down the App's installation token".into())
            }
        }
    }
}

fn is_token(text: &str) -> bool {
    !text.is_empty() && text.chars().all(|c| c.is_ascii_graphic())
}
