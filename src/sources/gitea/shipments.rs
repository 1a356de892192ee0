//! Reads tags, releases and the graph of commits. Gitea has no deployments.

use serde_json::Value;

use super::fetcher::Repository;
use crate::model::{DeliveryNews, GraphCommit, Publication, Seen, Tag, whole_hash};
use crate::sources::clock;
use crate::sources::forge::fields::{encoded, entries, text, time};
use crate::sources::forge::http::allowed;
use crate::sources::forge::{Result, Shipments};

impl Repository<'_> {
    pub(super) async fn read_shipments(&self) -> Result<Shipments> {
        let (path, now) = (&self.about().await?.path, clock::now());
        let tag = |node: &Value| {
            let (name, commit) = (text(&node["name"])?, &node["commit"]);
            // For an annotated tag, that time is its tagger's.
            Some(Tag { name, commit: hash(commit)?, at: time(&commit["created"])? })
        };
        let release = |node: &Value| {
            let at = time(&node["published_at"]).filter(|_| node["draft"] != true)?;
            Some(Publication {
                tag: text(&node["tag_name"])?,
                at,
                is_prerelease: node["prerelease"] == true,
            })
        };
        let tags = allowed(self.http.list(&format!("{path}/tags")).await)?;
        let releases = allowed(self.http.list(&format!("{path}/releases")).await)?;
        let news = DeliveryNews {
            tags: tags.map(|all| Seen::new(now, all.iter().filter_map(tag).collect())),
            releases: releases.map(|all| Seen::new(now, all.iter().filter_map(release).collect())),
            ..DeliveryNews::default()
        };
        Ok(Shipments { news, next_since: Some(now) })
    }

    pub(super) async fn read_commits(&self, from: &str) -> Result<Vec<GraphCommit>> {
        let (path, from) = (&self.about().await?.path, encoded(from));
        let address =
            format!("{path}/commits?sha={from}&limit=50&files=false&verification=false&stat=false");
        let commit = |node: &Value| {
            let parents = entries(&node["parents"]).iter().map(hash).collect::<Option<_>>()?;
            let at = time(&node["commit"]["committer"]["date"]).unwrap_or_default();
            Some(GraphCommit { hash: hash(node)?, parents, at })
        };
        Ok(entries(&self.http.get(&address).await?.body).iter().filter_map(commit).collect())
    }
}

fn hash(commit: &Value) -> Option<String> {
    whole_hash(commit["sha"].as_str()?)
}
