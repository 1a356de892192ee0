//! The repositories that the set-up offers.

use std::collections::BTreeSet;

use super::PATIENCE;
use crate::model::{Forge, patterns_covering};
use crate::sources::forge::{Client, Readable};

pub(super) struct Picker {
    /// Each name or `owner/*`, with what to say of it.
    pub offers: Vec<(String, &'static str)>,
    pub troubles: Vec<String>,
    pub version: String,
}

impl Picker {
    pub(super) async fn read(clients: &[Client], chosen: &[String], version: String) -> Self {
        let (mut offers, mut troubles) = (Vec::new(), Vec::new());
        for client in clients {
            let (forge, host) = (client.endpoint().forge, &client.endpoint().host);
            let listed = tokio::time::timeout(PATIENCE, client.readable_repositories()).await;
            let listed = listed.map_or_else(
                |_| Err("it is too slow".to_owned()),
                |listed| listed.map_err(|error| error.text),
            );
            let repos = listed.unwrap_or_else(|cause| {
                troubles.push(format!("The repositories of {host} cannot be listed: {cause}."));
                Vec::new()
            });
            let owners =
                BTreeSet::from_iter(repos.iter().flat_map(|repo| patterns_covering(&repo.name)));
            let named =
                |Readable { name, is_private }| (name, if is_private { "private" } else { "" });
            let own = repos
                .into_iter()
                .map(named)
                .chain(owners.into_iter().map(|name| (name, "all of them, and future ones")));
            // With its host, a name stays on this forge whichever others are connected later.
            let is_bare = forge == Forge::default() && clients.len() == 1;
            offers.extend(own.map(|(name, about)| {
                (if is_bare { name } else { format!("{host}/{name}") }, about)
            }));
        }
        let is_offered =
            |name: &&String| offers.iter().any(|(offered, _)| offered.eq_ignore_ascii_case(name));
        let unlisted = Vec::from_iter(
            chosen.iter().filter(|name| !is_offered(name)).map(|name| (name.clone(), "")),
        );
        offers.splice(..0, unlisted);
        Self { offers, troubles, version }
    }
}
