//! Installation tokens from a GitHub App's private key.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use chrono::Utc;
use reqwest::{RequestBuilder, StatusCode};
use ring::rand::SystemRandom;
use ring::signature::{RSA_PKCS1_SHA256, RsaKeyPair};
use rustls::pki_types::PrivateKeyDer;
use rustls::pki_types::pem::PemObject;
use serde_json::{Value, json};
use tokio::sync::Mutex;

use super::Error;
use crate::secrets::{Endpoint, Secrets};

/// GitHub's tokens last an hour.
const RENEW_AFTER: Duration = Duration::from_secs(50 * 60);

pub(super) struct App {
    id: String,
    key: RsaKeyPair,
    /// By owner.
    tokens: Mutex<HashMap<String, (String, Instant)>>,
}

impl App {
    pub(super) fn from_secrets(secrets: &Secrets) -> Result<Option<Self>> {
        const FILE: &str = "GITHUB_APP_PRIVATE_KEY_FILE";
        const TEXT: &str = "GITHUB_APP_PRIVATE_KEY";
        let (id, origin, pem) =
            match (secrets.get("GITHUB_APP_ID"), secrets.get(FILE), secrets.get(TEXT)) {
                (None, None, None) => return Ok(None),
                (None, ..) => bail!("an App's private key is set, but GITHUB_APP_ID is not"),
                (Some(_), None, None) => bail!("GITHUB_APP_ID is set, but {FILE} is not"),
                // The value is not quoted back, in case it is the key itself.
                (Some(id), Some(path), _) => {
                    let pem = crate::base::text::read(path);
                    (id, FILE, pem.with_context(|| format!("cannot read the file in {FILE}"))?)
                }
                (Some(id), None, Some(pem)) => (id, TEXT, pem.replace("\\n", "\n")),
            };
        let key = match PrivateKeyDer::from_pem_slice(pem.as_bytes()) {
            Ok(PrivateKeyDer::Pkcs1(der)) => RsaKeyPair::from_der(der.secret_pkcs1_der()).ok(),
            Ok(PrivateKeyDer::Pkcs8(der)) => RsaKeyPair::from_pkcs8(der.secret_pkcs8_der()).ok(),
            _ => None,
        };
        let key = key.with_context(|| {
            format!("{origin} is not an RSA private key: use the .pem file from the App's settings")
        })?;
        Ok(Some(Self { id, key, tokens: Mutex::default() }))
    }

    pub(super) async fn token(
        &self,
        http: &reqwest::Client,
        endpoint: &Endpoint,
        owner: &str,
    ) -> Result<String, Error> {
        let mut tokens = self.tokens.lock().await;
        if let Some((token, _)) = tokens.get(owner).filter(|(_, at)| at.elapsed() < RENEW_AFTER) {
            return Ok(token.clone());
        }
        let rest = &endpoint.rest;
        let mut installation = None;
        for kind in ["orgs", "users"] {
            if installation.is_none() {
                let reply =
                    self.send(http.get(format!("{rest}/{kind}/{owner}/installation"))).await?;
                installation = reply["id"].as_i64();
            }
        }
        let installation = installation.ok_or_else(|| Error::NotFound {
            name: format!("the App's installation for {owner}"),
            advice: "install the App there. If another account owns the App, first make it public, under \
                \"Advanced\" in its settings",
        })?;
        let url = format!("{rest}/app/installations/{installation}/access_tokens");
        let reply = self.send(http.post(url)).await?;
        let token = reply["token"].as_str().ok_or(Error::Unexpected("it holds no token".into()))?;
        tokens.insert(owner.to_owned(), (token.to_owned(), Instant::now()));
        Ok(token.to_owned())
    }

    /// The logins of the accounts that have installed it.
    pub(super) async fn installations(
        &self,
        http: &reqwest::Client,
        endpoint: &Endpoint,
    ) -> Result<Vec<String>, Error> {
        let reply = self
            .send(http.get(format!("{}/app/installations?per_page=100", endpoint.rest)))
            .await?;
        let accounts = reply
            .as_array()
            .into_iter()
            .flatten()
            .filter_map(|installation| installation["account"]["login"].as_str());
        Ok(accounts.map(str::to_owned).collect())
    }

    pub(super) async fn discard(&self, owner: &str) {
        self.tokens.lock().await.remove(owner);
    }

    /// Null for what does not exist.
    async fn send(&self, request: RequestBuilder) -> Result<Value, Error> {
        let request = request.bearer_auth(self.jwt()?).header("x-github-api-version", "2022-11-28");
        let response = request.send().await.map_err(Error::from_transport)?;
        match response.status() {
            StatusCode::NOT_FOUND => Ok(Value::Null),
            StatusCode::UNAUTHORIZED => Err(Error::BadCredentials(
                "the App's key: check GITHUB_APP_ID, the private key and this machine's clock",
            )),
            status if status.is_success() => response.json().await.map_err(Error::from_transport),
            status => Err(Error::Failing(format!("{status} for the App's installation token"))),
        }
    }

    fn jwt(&self) -> Result<String, Error> {
        let now = Utc::now().timestamp();
        let encode = |part: Value| URL_SAFE_NO_PAD.encode(part.to_string());
        let claims = json!({ "iss": self.id, "iat": now - 60, "exp": now + 8 * 60 });
        let message = [json!({ "alg": "RS256", "typ": "JWT" }), claims].map(encode).join(".");
        let mut signature = vec![0; self.key.public().modulus_len()];
        self.key
            .sign(&RSA_PKCS1_SHA256, &SystemRandom::new(), message.as_bytes(), &mut signature)
            .map_err(|_| Error::BadCredentials("the App's key, which cannot sign"))?;
        Ok(format!("{message}.{}", URL_SAFE_NO_PAD.encode(signature)))
    }
}
