//! Who sent a request, by its token or its cookie.

use axum::http::HeaderMap;

use super::rate::Client;
use super::request::text;
use super::session::Person;
use super::{Gate, cookies};
use crate::model::Visibility;
use crate::store::access::{Secret, tokens};
use crate::web::{App, Error};

pub(super) enum Caller {
    Nobody,
    /// Its token is unknown, revoked or expired.
    Rejected,
    Token {
        id: String,
        visibility: Visibility,
        is_for_deployments: bool,
    },
    Person(Person),
}

impl Caller {
    pub(super) fn client(&self) -> Option<Client> {
        match self {
            Self::Nobody | Self::Rejected => None,
            Self::Token { id, .. } => Some(Client::Token(id.clone())),
            Self::Person(person) => Some(Client::Person(person.identity.id)),
        }
    }
}

pub(super) async fn identify(app: &App, gate: &Gate, headers: &HeaderMap) -> Result<Caller, Error> {
    // Any other Authorization is meant for a proxy in front.
    let credentials = text(headers, "authorization").and_then(|line| line.split_once(' '));
    let bearer = credentials.filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer"));
    if let Some(token) = bearer.and_then(|(_, token)| token.trim().strip_prefix(tokens::PREFIX)) {
        let Some(secret) = Secret::parse(token) else { return Ok(Caller::Rejected) };
        let visibility = tokens::redeem(&app.db, &secret).await?;
        let token = |(visibility, is_for_deployments)| Caller::Token {
            id: secret.id(),
            visibility,
            is_for_deployments,
        };
        return Ok(visibility.map_or(Caller::Rejected, token));
    }
    let Some(sign_in) = gate.sign_in() else { return Ok(Caller::Nobody) };
    let secret = cookies::SESSION.read(gate, headers).and_then(|text| Secret::parse(&text));
    let Some(secret) = secret else { return Ok(Caller::Nobody) };
    Ok(sign_in.resume(&app.db, &secret).await?.map_or(Caller::Nobody, Caller::Person))
}
