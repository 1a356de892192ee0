//! The exchange by which a person gives this server a token for their forge.

use std::borrow::Cow;
use std::time::Duration;

use anyhow::{Context, anyhow};
use oauth2::basic::{BasicClient, BasicErrorResponse, BasicTokenResponse};
use oauth2::{
    AuthType, AuthUrl, AuthorizationCode, ClientId, ClientSecret, CsrfToken, EndpointNotSet,
    EndpointSet, HttpRequest, HttpResponse, PkceCodeChallenge, PkceCodeVerifier, RedirectUrl,
    RefreshToken, RequestTokenError, Scope, TokenResponse, TokenUrl,
};
use serde::{Deserialize, Serialize};
use url::Url;

use crate::secrets::Endpoint;
use crate::sources::forge::{self, OAuth, Trouble};

const TIMEOUT: Duration = Duration::from_secs(10);

type Client = BasicClient<EndpointSet, EndpointNotSet, EndpointNotSet, EndpointNotSet, EndpointSet>;
type Result<T> = std::result::Result<T, Failure>;

#[derive(Debug, thiserror::Error)]
pub(crate) enum Failure {
    /// The forge no longer takes the person's token or code.
    #[error("{0}")]
    Rejected(String),
    /// Nothing was learnt about the person.
    #[error("{0:#}")]
    NoAnswer(#[from] anyhow::Error),
}

impl From<forge::Error> for Failure {
    fn from(error: forge::Error) -> Self {
        match error.trouble {
            Trouble::Refused => Self::Rejected(error.text),
            _ => Self::NoAnswer(error.into()),
        }
    }
}

/// It has no `Debug`, so it cannot slip into a log.
#[derive(Serialize, Deserialize)]
pub(crate) struct Tokens {
    pub access: String,
    /// An access token may last only an hour.
    refresh: Option<String>,
}

pub(crate) struct Exchange {
    http: reqwest::Client,
    client: Client,
    scopes: &'static [&'static str],
    /// The forge's name, for messages.
    name: &'static str,
}

impl Exchange {
    pub(crate) fn new(
        endpoint: &Endpoint,
        oauth: OAuth,
        id: String,
        secret: String,
    ) -> anyhow::Result<Self> {
        let client = BasicClient::new(ClientId::new(id))
            .set_client_secret(ClientSecret::new(secret))
            .set_auth_type(AuthType::RequestBody)
            .set_auth_uri(AuthUrl::from_url(endpoint.web.join(oauth.authorize)?))
            .set_token_uri(TokenUrl::from_url(endpoint.web.join(oauth.token)?));
        let http = endpoint.client_builder().timeout(TIMEOUT).build()?;
        Ok(Self { http, client, scopes: oauth.scopes, name: endpoint.forge.name() })
    }

    /// Where to send the browser, and the two secrets that it must bring back.
    pub(crate) fn authorize(&self, callback: RedirectUrl) -> (Url, CsrfToken, PkceCodeVerifier) {
        let (challenge, verifier) = PkceCodeChallenge::new_random_sha256();
        let scopes = self.scopes.iter().map(|scope| Scope::new((*scope).to_owned()));
        let request = self.client.authorize_url(CsrfToken::new_random).add_scopes(scopes);
        let request = request.set_redirect_uri(Cow::Owned(callback));
        let (url, state) = request.set_pkce_challenge(challenge).url();
        (url, state, verifier)
    }

    pub(crate) async fn redeem(
        &self,
        code: String,
        verifier: String,
        callback: RedirectUrl,
    ) -> Result<Tokens> {
        let request = self.client.exchange_code(AuthorizationCode::new(code));
        let request = request.set_redirect_uri(Cow::Owned(callback));
        let request = request.set_pkce_verifier(PkceCodeVerifier::new(verifier));
        tokens(self.name, request.request_async(&|request| relay(self.http.clone(), request)).await)
    }

    pub(crate) async fn refresh(&self, old: &Tokens) -> Result<Tokens> {
        let expired = || Failure::Rejected(format!("{} answered 401", self.name));
        let token = RefreshToken::new(old.refresh.clone().ok_or_else(expired)?);
        let request = self.client.exchange_refresh_token(&token);
        tokens(self.name, request.request_async(&|request| relay(self.http.clone(), request)).await)
    }
}

/// Carries the OAuth crate's request. That crate's own client is for an older reqwest.
async fn relay(http: reqwest::Client, request: HttpRequest) -> reqwest::Result<HttpResponse> {
    let response = http.execute(request.try_into()?).await?;
    let mut reply = HttpResponse::default();
    *reply.status_mut() = response.status();
    *reply.headers_mut() = response.headers().clone();
    *reply.body_mut() = response.bytes().await?.into();
    Ok(reply)
}

type TokenError = RequestTokenError<reqwest::Error, BasicErrorResponse>;

/// Of a failure, only the error code is kept: the rest of a reply may hold a token.
fn tokens(
    forge: &str,
    reply: std::result::Result<BasicTokenResponse, TokenError>,
) -> Result<Tokens> {
    let refusal = match reply {
        Ok(reply) => {
            let refresh = reply.refresh_token().map(|token| token.secret().clone());
            return Ok(Tokens { access: reply.access_token().secret().clone(), refresh });
        }
        Err(TokenError::Request(error)) => {
            return Err(anyhow!(error).context(format!("cannot reach {forge}")).into());
        }
        Err(TokenError::ServerResponse(refusal)) => Some(refusal),
        // GitHub refuses with a 200.
        Err(TokenError::Parse(_, body)) => serde_json::from_slice(&body).ok(),
        Err(TokenError::Other(_)) => None,
    };
    let refusal = refusal.with_context(|| format!("cannot read {forge}'s reply"))?;
    Err(Failure::Rejected(format!("{forge} answered {}", refusal.error())))
}
