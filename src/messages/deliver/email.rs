//! Email over SMTP, with a plain part, an HTML part and inline pictures.

use std::time::Duration;

use anyhow::{Context, Result, ensure};
use askama::Template;
use lettre::address::Envelope;
use lettre::message::header::ContentType;
use lettre::message::{Attachment, Mailbox, MultiPart, SinglePart};
use lettre::transport::smtp;
use lettre::transport::smtp::extension::ClientId;
use lettre::{Address, AsyncSmtpTransport, AsyncTransport, Tokio1Executor};
use url::Url;

use super::{Picture, secret};
use crate::base::http::is_loopback_host;
use crate::digest::{Digest, on_server};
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

/// A mail server that has just answered.
pub(crate) struct MailServer<'a> {
    mailer: &'a Mailer,
    transport: Transport,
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
    pub(crate) fn new(secrets: &Secrets) -> Result<Self> {
        Ok(Self { url: server(&secret(secrets, URL)?)?, from: sender(&secret(secrets, FROM)?)? })
    }

    pub(crate) fn compose(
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

    /// Connects and logs in. This is done apart from the sending, because a failure here is safe
    /// to retry.
    pub(crate) async fn reach(&self, origin: Option<&str>) -> Result<MailServer<'_>, Failure> {
        let builder = Transport::from_url(self.url.as_str()).map_err(|error| {
            Failure::Lasting(format!("cannot use {URL}: {}", self.describe(&error)))
        })?;
        let builder = builder.hello_name(ClientId::Domain(self.own_name(origin)));
        let transport: Transport = builder.timeout(Some(TIMEOUT)).build();
        match tokio::time::timeout(TIMEOUT, transport.test_connection()).await {
            Ok(Ok(_)) => Ok(MailServer { mailer: self, transport }),
            Ok(Err(error)) if error.is_permanent() || error.is_client() => {
                Err(self.failure(&error))
            }
            Ok(Err(error)) => Err(Failure::passing(format_args!(
                "cannot reach the mail server: {}",
                self.describe(&error)
            ))),
            Err(_) => Err(Failure::passing("the mail server did not answer")),
        }
    }

    /// The name to greet the server with. Some relays refuse an address or `localhost`.
    fn own_name(&self, origin: Option<&str>) -> String {
        let given = Some(self.url.path().trim_matches('/')).filter(|name| !name.is_empty());
        let origin = origin.and_then(|origin| Url::parse(origin).ok());
        let public = origin.as_ref().and_then(Url::domain);
        let public = public.filter(|name| name.contains('.') && !is_loopback_host(name));
        given.or(public).unwrap_or(self.from.email.domain()).to_owned()
    }

    fn failure(&self, error: &smtp::Error) -> Failure {
        let said = self.describe(error);
        // Exchange Online's codes, and what is left when a server offers neither PLAIN nor LOGIN.
        let signs = ["5.7.30 ", "5.7.139 ", "No compatible authentication mechanism"];
        let advice = match signs.iter().any(|sign| said.contains(sign)) {
            true => {
                ". It takes no password here: use a relay that knows this server by its \
                     address, or a mail service that takes passwords (see docs/messages.md)"
            }
            false => "",
        };
        let cause = format!("the mail server refused the message: {said}{advice}");
        match () {
            () if error.is_permanent() || error.is_client() => Failure::Lasting(cause),
            () if error.is_transient() => Failure::passing(cause),
            () => Failure::Unknown(format!("the mail server did not answer: {said}")),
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

impl MailServer<'_> {
    /// Sends to the recipients who are not yet in `reached`, and adds those whom it reaches.
    pub(crate) async fn send(
        &self,
        email: &lettre::Message,
        reached: &mut Vec<String>,
    ) -> Result<(), Failure> {
        let mut recipients = email.envelope().to().to_vec();
        recipients.retain(|address| !reached.contains(&address.to_string()));
        if recipients.is_empty() {
            return Ok(());
        }
        let text = email.formatted();
        match self.send_to(&recipients, &text).await {
            // One refused recipient ends the transaction for all, so each is tried alone.
            Err(Failure::Lasting(_) | Failure::Passing { .. }) if recipients.len() > 1 => {}
            outcome => return outcome,
        }
        let (mut causes, mut may_pass) = (Vec::new(), false);
        for recipient in recipients {
            match self.send_to(std::slice::from_ref(&recipient), &text).await {
                Ok(()) => reached.push(recipient.to_string()),
                Err(failure @ Failure::Unknown(_)) => {
                    return Err(failure.after(&format!("It stopped at {recipient}: ")));
                }
                Err(failure) => {
                    may_pass |= matches!(failure, Failure::Passing { .. });
                    causes.push(format!("For {recipient}, {failure}"));
                }
            }
        }
        match causes.join(". ") {
            cause if cause.is_empty() => Ok(()),
            cause if may_pass => Err(Failure::passing(cause)),
            cause => Err(Failure::Lasting(cause)),
        }
    }

    async fn send_to(&self, recipients: &[Address], text: &[u8]) -> Result<(), Failure> {
        let envelope = Envelope::new(Some(self.mailer.from.email.clone()), recipients.to_vec());
        let envelope = envelope.map_err(anyhow::Error::from)?;
        let sent =
            tokio::time::timeout(TIMEOUT * 2, self.transport.send_raw(&envelope, text)).await;
        let sent =
            sent.map_err(|_| Failure::Unknown("the mail server did not answer".to_owned()))?;
        sent.map(drop).map_err(|error| self.mailer.failure(&error))
    }
}
