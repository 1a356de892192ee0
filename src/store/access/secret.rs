//! The random value behind a session, a token or a share link.

use anyhow::{Result, anyhow};
use ring::aead::{Aad, CHACHA20_POLY1305, LessSafeKey, NONCE_LEN, Nonce, UnboundKey};
use ring::digest::{SHA256, digest};
use ring::hkdf::{HKDF_SHA256, Salt};
use ring::rand::{SecureRandom, SystemRandom};

/// 256 random bits. It has no `Debug` or `Display`, so it cannot slip into a log.
#[derive(Clone)]
pub struct Secret([u8; 32]);

impl Secret {
    pub fn new() -> Result<Self> {
        random().map(Self)
    }

    /// Hexadecimal, because chat and Markdown take `_` and `-` for punctuation.
    pub fn reveal(&self) -> String {
        hex::encode(self.0)
    }

    /// Takes only the spelling that [`Self::reveal`] gives.
    pub fn parse(text: &str) -> Option<Self> {
        let mut bytes = [0; 32];
        hex::decode_to_slice(text, &mut bytes).ok()?;
        (!text.bytes().any(|byte| byte.is_ascii_uppercase())).then_some(Self(bytes))
    }

    /// What is stored. A secret this long needs neither salt nor a slow hash.
    pub fn digest(&self) -> String {
        hex::encode(digest(&SHA256, &self.0))
    }

    /// A name for it that may be shown.
    pub fn id(&self) -> String {
        self.digest()[..12].to_owned()
    }

    /// The id of the secret in a token or a link, or else the text itself.
    pub fn id_in(text: &str) -> String {
        let secret = text.split(|c: char| !c.is_ascii_alphanumeric()).find_map(Self::parse);
        secret.map_or_else(|| text.to_owned(), |secret| secret.id())
    }

    /// Encrypts `plain` so that only this secret opens it.
    pub fn seal(&self, mut plain: Vec<u8>) -> Result<Vec<u8>> {
        let nonce = random()?;
        let key = self.key().ok_or_else(|| anyhow!("cannot derive a key"))?;
        key.seal_in_place_append_tag(Nonce::assume_unique_for_key(nonce), Aad::empty(), &mut plain)
            .map_err(|_| anyhow!("cannot encrypt"))?;
        Ok([nonce.as_slice(), &plain].concat())
    }

    pub fn open(&self, sealed: &[u8]) -> Option<Vec<u8>> {
        let (nonce, rest) = sealed.split_first_chunk::<NONCE_LEN>()?;
        let (nonce, mut rest) = (Nonce::assume_unique_for_key(*nonce), rest.to_vec());
        Some(self.key()?.open_in_place(nonce, Aad::empty(), &mut rest).ok()?.to_vec())
    }

    fn key(&self) -> Option<LessSafeKey> {
        let root = Salt::new(HKDF_SHA256, b"turnaround").extract(&self.0);
        Some(LessSafeKey::new(UnboundKey::from(root.expand(&[b"seal"], &CHACHA20_POLY1305).ok()?)))
    }
}

fn random<const N: usize>() -> Result<[u8; N]> {
    let mut bytes = [0; N];
    SystemRandom::new().fill(&mut bytes).map_err(|_| anyhow!("the system gives no randomness"))?;
    Ok(bytes)
}

#[test]
fn only_the_same_secret_opens_what_it_sealed() {
    let (mine, theirs) = (Secret::new().unwrap(), Secret::new().unwrap());
    let mut sealed = mine.seal(b"a token".to_vec()).unwrap();
    assert_eq!(Secret::parse(&mine.reveal()).unwrap().open(&sealed).unwrap(), b"a token");
    assert_eq!(theirs.open(&sealed), None);
    assert_eq!(Secret::parse(&mine.digest()).unwrap().open(&sealed), None);
    sealed[NONCE_LEN] ^= 1;
    assert_eq!(mine.open(&sealed), None);
}
