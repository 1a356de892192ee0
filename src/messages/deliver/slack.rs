//! Slack's API, with a bot token.

use anyhow::{Context, Result, ensure};
use reqwest::RequestBuilder;
use serde_json::{Value, json};
use url::Url;

use super::webhook::{client, send, web_address};
use super::{Picture, secret};
use crate::digest::slack_text;
use crate::jobs::Failure;
use crate::secrets::Secrets;
use crate::words;

pub(super) const TOKEN: &str = "TURNAROUND_SLACK_TOKEN";

pub(crate) struct Slack {
    api: Url,
    token: String,
}

impl Slack {
    pub fn new(secrets: &Secrets) -> Result<Self> {
        let token = secret(secrets, TOKEN)?;
        ensure!(
            token.bytes().all(|it| it.is_ascii_graphic()),
            "{TOKEN} holds characters that no token has"
        );
        let api = secrets.get("TURNAROUND_SLACK_API_URL");
        let api = web_address(api.as_deref().unwrap_or("https://slack.com/api"));
        Ok(Self { api: api.context("TURNAROUND_SLACK_API_URL is not an https:// address")?, token })
    }

    /// Once the text is posted, a picture that fails does not have it sent again.
    pub async fn send(&self, body: &Value, pictures: Vec<Picture>) -> Result<String, Failure> {
        let posted = self.call("chat.postMessage", |request| request.json(body)).await?;
        Ok(match self.share(&posted["channel"], pictures).await {
            Ok(()) => "By Slack".to_owned(),
            Err(failure) => format!("By Slack, but without all its pictures: {failure}"),
        })
    }

    async fn share(&self, channel: &Value, pictures: Vec<Picture>) -> Result<(), Failure> {
        for Picture { name, title, png, .. } in pictures {
            let form = [
                ("filename", name),
                ("length", png.len().to_string()),
                ("alt_txt", words::clip(&title, 1000)),
            ];
            let ticket =
                self.call("files.getUploadURLExternal", |request| request.form(&form)).await?;
            let url = ticket["upload_url"]
                .as_str()
                .and_then(web_address)
                .context("Slack gave no address for the upload")?;
            send(client(&url)?.post(url.clone()).body(png), "Slack", "Slack", &[url.path()])
                .await?;
            let body = json!({"channel_id": channel, "files": [{"id": ticket["file_id"], "title": slack_text(&title)}]});
            self.call("files.completeUploadExternal", |request| request.json(&body)).await?;
        }
        Ok(())
    }

    async fn call(
        &self,
        method: &str,
        fill: impl FnOnce(RequestBuilder) -> RequestBuilder,
    ) -> Result<Value, Failure> {
        let url = format!("{}/{method}", self.api.as_str().trim_end_matches('/'));
        let request = fill(client(&self.api)?.post(url).bearer_auth(&self.token));
        let reply = send(request, "Slack", "Slack", &[&self.token]).await?.json::<Value>().await;
        let reply =
            reply.map_err(|_| Failure::Unknown("Slack's answer could not be read".to_owned()))?;
        if reply["ok"] == true {
            return Ok(reply);
        }
        let code = words::clip(
            &reply["error"].as_str().unwrap_or("no reason").replace(&self.token, "…"),
            80,
        );
        let advice = match &*code {
            "not_in_channel" | "channel_not_found" => {
                ". Invite the app to the channel, and check its name"
            }
            "missing_scope" => ". The token needs chat:write, and files:write for pictures",
            "invalid_auth" | "token_revoked" | "account_inactive" => ". Set a new bot token",
            _ => "",
        };
        let cause = format!("Slack refused the message: {code}{advice}");
        Err(match &*code {
            "ratelimited" | "rate_limited" | "service_unavailable" => Failure::passing(cause),
            // Slack says of these that part of the call may have succeeded.
            "internal_error" | "fatal_error" => Failure::Unknown(cause),
            _ => Failure::Lasting(cause),
        })
    }
}
