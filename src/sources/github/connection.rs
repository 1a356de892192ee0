//! The one client that a server's sync and messages share, so that they share its rate limit.

use std::sync::Arc;

use anyhow::Result;
use tokio::sync::Mutex;

use super::{Client, Credentials};
use crate::model::Budget;
use crate::secrets::{Endpoint, Secrets};

/// A client, and the generation of the secrets that it was made from.
type Made = (u64, Option<Client>);

#[derive(Clone)]
pub(crate) struct Connection {
    pub secrets: Secrets,
    /// Made when it is first needed, so that `gh` is asked only once there is something to read.
    /// It is made again when the secrets have changed.
    made: Arc<Mutex<Option<Made>>>,
}

impl Connection {
    pub(crate) fn new(secrets: Secrets) -> Self {
        Self { secrets, made: Arc::default() }
    }

    pub(crate) fn endpoint(&self) -> Result<Endpoint> {
        Endpoint::from_secrets(&self.secrets)
    }

    /// The budgets that the client has learnt of, by payer. It makes no client.
    pub(crate) fn budgets(&self) -> Vec<(String, Budget)> {
        let client = self.made.try_lock().ok().and_then(|made| made.as_ref()?.1.clone());
        client.map(|client| client.budgets()).unwrap_or_default()
    }

    /// `None` without credentials.
    pub(crate) async fn client(&self) -> Result<Option<Client>> {
        let (mut made, generation) = (self.made.lock().await, self.secrets.generation());
        if let Some((_, client)) = made.as_ref().filter(|made| made.0 == generation) {
            return Ok(client.clone());
        }
        let endpoint = self.endpoint()?;
        let credentials = match Credentials::from_secrets(&self.secrets)? {
            None => Credentials::from_gh(&endpoint).await,
            found => found,
        };
        let client = credentials.map(|found| Client::new(endpoint, found)).transpose()?;
        Ok(made.insert((generation, client)).1.clone())
    }
}
