//! Webhooks, whichever forge sends them.

use anyhow::Result;
use reqwest::header::HeaderMap;
use ring::hmac;

use crate::model::{ApprovalPatterns, Record, RepoRef};

/// How one kind of forge marks, signs and words its deliveries.
pub(crate) trait Hooks: Sync {
    /// The kind of event, if the headers are those of this forge.
    fn event<'h>(&self, headers: &'h HeaderMap) -> Option<&'h str>;

    /// The name that the forge's log has for the delivery.
    fn id<'h>(&self, headers: &'h HeaderMap) -> Option<&'h str>;

    /// The headers that name the event and that prove the secret, as the forge spells them.
    fn header_names(&self) -> [&'static str; 2];

    /// Whether the headers claim to prove the secret. Without that the body is not worth reading.
    fn has_proof(&self, headers: &HeaderMap) -> bool {
        headers.contains_key(self.header_names()[1])
    }

    /// The comparison takes constant time.
    fn is_signed(&self, secret: &str, headers: &HeaderMap, body: &[u8]) -> bool;

    /// The value of the header that proves the secret, as the forge would send it.
    fn proof(&self, secret: &str, body: &[u8]) -> String;

    /// `None` for a delivery that can change nothing on the dashboard. `host` is the forge's.
    fn parse(&self, host: &str, event: &str, payload: &[u8]) -> Result<Option<Box<dyn Delivery>>>;
}

/// What one delivery is about.
pub(crate) trait Delivery: Send + Sync {
    fn repo(&self) -> &RepoRef;

    /// The pull request or issue to read again.
    fn number(&self) -> Option<i32>;

    /// The milestone whose counters may have moved.
    fn milestone(&self) -> Option<i32> {
        None
    }

    /// It tells of the repository itself, and so is wanted only if that is stored.
    fn is_about_repository(&self) -> bool {
        false
    }

    /// Whether it may report a check that is not known yet.
    fn may_add_a_check(&self) -> bool;

    /// Whether it tells of a tag, a release or a deployment.
    fn is_about_shipments(&self) -> bool;

    /// What the payload itself says, for when the forge cannot be asked.
    fn records(&self, _: &ApprovalPatterns) -> Result<Vec<Record>> {
        self.unlisted_records()
    }

    /// What reading the item again cannot tell.
    fn unlisted_records(&self) -> Result<Vec<Record>>;
}

/// A delivery whose payload says too little to be stored, so that it only tells what to read.
pub(in crate::sources) struct Prompt {
    pub repo: RepoRef,
    pub number: Option<i32>,
    pub is_about_checks: bool,
    pub is_about_shipments: bool,
    pub unlisted: Option<Record>,
}

impl Delivery for Prompt {
    fn repo(&self) -> &RepoRef {
        &self.repo
    }

    fn number(&self) -> Option<i32> {
        self.number
    }

    fn may_add_a_check(&self) -> bool {
        self.is_about_checks
    }

    fn is_about_shipments(&self) -> bool {
        self.is_about_shipments
    }

    fn unlisted_records(&self) -> Result<Vec<Record>> {
        Ok(Vec::from_iter(self.unlisted.clone()))
    }
}

/// The body's HMAC-SHA256, in hexadecimal.
pub(in crate::sources) fn signature(secret: &str, body: &[u8]) -> String {
    hex::encode(hmac::sign(&hmac::Key::new(hmac::HMAC_SHA256, secret.as_bytes()), body))
}

/// The comparison takes constant time.
pub(in crate::sources) fn is_signature(secret: &str, body: &[u8], given: Option<&str>) -> bool {
    let key = hmac::Key::new(hmac::HMAC_SHA256, secret.as_bytes());
    let digest = given.and_then(|digest| hex::decode(digest).ok());
    digest.is_some_and(|digest| hmac::verify(&key, body, &digest).is_ok())
}
