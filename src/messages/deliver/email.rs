//! Email over SMTP, with a plain part, an HTML part and inline pictures.

use std::time::Duration;

use anyhow::{Context, Result, ensure};
use askama::Template;
use lettre::message::header::ContentType;
use lettre::message::{Attachment, Mailbox, MultiPart, SinglePart};
use lettre::transport::smtp;
use lettre::{AsyncSmtpTransport, AsyncTransport, Tokio1Executor};
use url::Url;

use super::{Picture, secret};
use crate::digest::{Digest, on_server};
use crate::http::is_loopback_host;
use crate::jobs::Failure;
use crate::secrets::Secrets;
use crate::words;

pub(super) const URL: &str = "TURNAROUND_SMTP_URL";
pub(super) const FROM: &str = "TURNAROUND_EMAIL_FROM";
const TIMEOUT: Duration = Duration::from_secs(30);

type Transport = AsyncSmtpTransport<Tokio1Executor>;

pub(crate) struct Mailer {
    url: Url,
    from: Mailbox,
}

#[derive(Template)]
#[template(path = "messages/email.html")]
struct Body<'a> {
    digest: &'a Digest,
    pictures: &'a [Picture],
    origin: Option<&'a str>,
}

pub(super) fn server(text: &str) -> Result<Url> {
    let url = Url::parse(text)
        .ok()
        .filter(|url| matches!(url.scheme(), "smtp" | "smtps") && url.has_host());
    let url = url.with_context(|| format!("{URL} must look like smtps://USER:PASSWORD@HOST, or smtp://USER:PASSWORD@HOST:587?tls=required"))?;
    let tls = url.query_pairs().find(|pair| pair.0 == "tls").map(|pair| pair.1.into_owned());
    ensure!(
        matches!(tls.as_deref(), None | Some("required" | "opportunistic")),
        "in {URL}, tls is required or opportunistic"
    );
    let is_private = url.scheme() == "smtps"
        || tls.as_deref() == Some("required")
        || url.host_str().is_some_and(is_loopback_host);
    ensure!(
        is_private || url.password().is_none(),
        "{URL} would send its password in the clear: use smtps://, or add ?tls=required"
    );
    Ok(url)
}

pub(super) fn sender(text: &str) -> Result<Mailbox> {
    text.parse().ok().with_context(|| format!("{FROM} is not an email address"))
}

impl Mailer {
    pub fn new(secrets: &Secrets) -> Result<Self> {
        Ok(Self { url: server(&secret(secrets, URL)?)?, from: sender(&secret(secrets, FROM)?)? })
    }

    pub fn compose(
        &self,
        addresses: &str,
        digest: &Digest,
        pictures: Vec<Picture>,
        origin: Option<&str>,
    ) -> Result<lettre::Message> {
        let subject = digest.title.replace(char::is_control, " ");
        let mut email = lettre::Message::builder().from(self.from.clone()).subject(subject);
        let id = format!(
            "<{}@{}>",
            crate::store::access::Secret::new()?.digest(),
            self.from.email.domain()
        );
        for address in addresses.split(',') {
            email = email.to(Mailbox::new(None, address.trim().parse()?));
        }
        let html = Body { digest, pictures: &pictures, origin }.render()?;
        let mut related = MultiPart::related().singlepart(SinglePart::html(html));
        for Picture { name, png, .. } in pictures {
            related = related.singlepart(
                Attachment::new_inline(name).body(png, ContentType::parse("image/png")?),
            );
        }
        let parts = MultiPart::alternative().singlepart(SinglePart::plain(digest.plain(origin)));
        Ok(email.message_id(Some(id)).multipart(parts.multipart(related))?)
    }

    /// Done apart from the sending, because a failure here is safe to retry.
    pub async fn check_connection(&self) -> Result<(), Failure> {
        let transport = self.transport()?;
        match tokio::time::timeout(TIMEOUT, transport.test_connection()).await {
            Ok(Ok(_)) => Ok(()),
            Ok(Err(error)) if error.is_permanent() => Err(self.refusal(&error)),
            Ok(Err(error)) => Err(Failure::passing(format_args!(
                "cannot reach the mail server: {}",
                self.describe(&error)
            ))),
            Err(_) => Err(Failure::passing("the mail server did not answer")),
        }
    }

    pub async fn send(&self, email: lettre::Message) -> Result<(), Failure> {
        let transport = self.transport()?;
        let sent = tokio::time::timeout(TIMEOUT * 2, transport.send(email)).await;
        let sent =
            sent.map_err(|_| Failure::Unknown("the mail server did not answer".to_owned()))?;
        sent.map(drop).map_err(|error| self.refusal(&error))
    }

    fn transport(&self) -> Result<Transport, Failure> {
        let builder = Transport::from_url(self.url.as_str()).map_err(|error| {
            Failure::Lasting(format!("cannot use {URL}: {}", self.describe(&error)))
        })?;
        Ok(builder.timeout(Some(TIMEOUT)).build())
    }

    fn refusal(&self, error: &smtp::Error) -> Failure {
        let cause = format!("the mail server refused the message: {}", self.describe(error));
        match () {
            () if error.is_permanent() => Failure::Lasting(cause),
            () if error.is_transient() => Failure::passing(cause),
            () => Failure::Unknown(format!(
                "the mail server did not answer: {}",
                self.describe(error)
            )),
        }
    }

    fn describe(&self, error: &smtp::Error) -> String {
        let text = error.to_string();
        words::clip(
            &self.url.password().map_or(text.clone(), |password| text.replace(password, "…")),
            200,
        )
    }
}
