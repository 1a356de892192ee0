//! Slack's API, with a bot token.

use anyhow::{Context, Result, ensure};
use reqwest::RequestBuilder;
use reqwest::header::CONTENT_TYPE;
use serde_json::{Value, json};
use url::Url;

use super::webhook::{client, send, start_of, web_address};
use super::{Picture, secret};
use crate::digest::slack_text;
use crate::jobs::Failure;
use crate::secrets::Secrets;
use crate::words;

pub(super) const TOKEN: &str = "TURNAROUND_SLACK_TOKEN";
/// In bytes. A reply repeats the message.
const LARGEST_REPLY: usize = 1024 * 1024;
/// Among a job's sent parts, the channel's id follows this.
const POSTED_IN: &str = "text in ";

pub(crate) struct Slack {
    api: Url,
    token: String,
}

impl Slack {
    pub(crate) fn new(secrets: &Secrets) -> Result<Self> {
        let token = secret(secrets, TOKEN)?;
        ensure!(
            token.bytes().all(|byte| byte.is_ascii_graphic()),
            "{TOKEN} holds characters that no token has"
        );
        let api = secrets.get("TURNAROUND_SLACK_API_URL");
        let api = web_address(api.as_deref().unwrap_or("https://slack.com/api"));
        Ok(Self { api: api.context("TURNAROUND_SLACK_API_URL is not an https:// address")?, token })
    }

    /// Posts the text and then each picture, but for those in `sent_parts`, to which it adds.
    pub(crate) async fn send(
        &self,
        body: &Value,
        pictures: Vec<Picture>,
        sent_parts: &mut Vec<String>,
    ) -> Result<(), Failure> {
        let channel = match sent_parts.iter().find_map(|part| part.strip_prefix(POSTED_IN)) {
            Some(channel) => channel.to_owned(),
            None => {
                let posted =
                    self.call("chat.postMessage", |request| with_json(request, body)).await?;
                // A file is shared by the channel's id, which only this reply tells.
                let channel = posted["channel"].as_str().unwrap_or_default().to_owned();
                sent_parts.push(format!("{POSTED_IN}{channel}"));
                channel
            }
        };
        for picture in pictures {
            if !sent_parts.contains(&picture.name) {
                let shared = self.share(&channel, &picture).await;
                shared
                    .map_err(|failure| failure.after("The text arrived, but not all pictures. "))?;
                sent_parts.push(picture.name);
            }
        }
        Ok(())
    }

    async fn share(
        &self,
        channel: &str,
        Picture { name, title, png, .. }: &Picture,
    ) -> Result<(), Failure> {
        let form = [
            ("filename", name.clone()),
            ("length", png.len().to_string()),
            ("alt_txt", words::clip(title, 1000)),
        ];
        let ticket = self.call("files.getUploadURLExternal", |request| request.form(&form)).await?;
        let url = ticket["upload_url"].as_str().and_then(web_address);
        let url = url.context("Slack gave no address for the upload")?;
        let upload =
            client(&url)?.post(url.clone()).header(CONTENT_TYPE, "application/octet-stream");
        send(upload.body(png.clone()), "Slack", "Slack", &[url.path()]).await?;
        let file = json!({"id": ticket["file_id"], "title": slack_text(title)});
        let body = json!({"channel_id": channel, "files": [file]});
        self.call("files.completeUploadExternal", |request| with_json(request, &body))
            .await
            .map(drop)
    }

    async fn call(
        &self,
        method: &str,
        fill: impl FnOnce(RequestBuilder) -> RequestBuilder,
    ) -> Result<Value, Failure> {
        let url = format!("{}/{method}", self.api.as_str().trim_end_matches('/'));
        let request = fill(client(&self.api)?.post(url).bearer_auth(&self.token));
        let reply = send(request, "Slack", "Slack", &[&self.token]).await?;
        let reply = serde_json::from_slice::<Value>(&start_of(reply, LARGEST_REPLY).await);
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
            "invalid_auth" | "token_revoked" | "token_expired" | "account_inactive" => {
                ". Set a new bot token"
            }
            "messages_tab_disabled" => {
                ". The app may not write to people: in its settings on Slack, open App Home and \
                 switch on the Messages Tab"
            }
            "is_archived" => ". The channel has been archived, so choose another",
            "restricted_action" | "restricted_action_read_only_channel" => {
                ". Ask a Slack admin to let the app post in the channel"
            }
            _ => "",
        };
        let cause = format!("Slack refused the message: {code}{advice}");
        Err(match &*code {
            "ratelimited"
            | "rate_limited"
            | "service_unavailable"
            | "request_timeout"
            | "team_added_to_org"
            | "org_login_required" => Failure::passing(cause),
            // Slack says of these that part of the call may have succeeded.
            "internal_error" | "fatal_error" => Failure::Unknown(cause),
            _ => Failure::Lasting(cause),
        })
    }
}

/// Slack answers with a warning if the character set is not given.
fn with_json(request: RequestBuilder, body: &Value) -> RequestBuilder {
    request.header(CONTENT_TYPE, "application/json; charset=utf-8").body(body.to_string())
}
