//! A repository's commits and shipments in memory. After a write, only the new commits are loaded,
//! and only the new shipments are matched.

use std::sync::Arc;

use futures_util::TryStreamExt;
use sqlx::Result;

use super::Instant;
use crate::analysis::ancestry::{Graph, Matching};
use crate::analysis::shipments::Scheme;
use crate::model::{PathPatterns, RepoId, Shipment, commit_key};
use crate::store::delivery;

#[derive(Default)]
pub(crate) struct Shipping {
    pub scheme: Scheme,
    pub(super) tracks: Vec<Track>,
    pub(super) graph: Arc<Graph>,
    /// The id of the last commit in the graph.
    last_commit: i64,
}

/// The releases of one service, or its deployments.
pub(super) struct Track {
    /// In order of time. There is at least one.
    pub shipments: Vec<Shipment>,
    pub paths: Option<PathPatterns>,
    pub matching: Matching,
}

impl Instant {
    /// `digest` is that of the stored commits.
    pub(super) async fn shipping(
        &mut self,
        repo: RepoId,
        digest: u64,
        earlier: &Shipping,
    ) -> Result<Shipping> {
        let scheme = delivery::scheme(self.conn(), repo).await?;
        let shipments = delivery::shipments(self.conn(), repo).await?;
        if shipments.is_empty() {
            return Ok(Shipping { scheme, ..Shipping::default() });
        }
        let (mut graph, mut last_commit) = (Arc::clone(&earlier.graph), earlier.last_commit);
        let mut kept = &earlier.tracks[..];
        for is_last_try in [false, true] {
            let mut new = delivery::commits_after(self.conn(), repo, last_commit);
            while let Some(stored) = new.try_next().await? {
                Arc::make_mut(&mut graph).add(&stored.commit);
                last_commit = stored.id;
            }
            if graph.digest == digest || is_last_try {
                break;
            }
            // The database has gone back in time.
            (graph, last_commit, kept) = (Arc::default(), 0, &[]);
        }
        let are_alike = |a: &Shipment, b: &Shipment| (&a.service, a.kind) == (&b.service, b.kind);
        let track = |shipments: &[Shipment]| {
            let before = kept.iter().find(|track| are_alike(&track.shipments[0], &shipments[0]));
            let mut matching = before.map(|track| track.matching.clone()).unwrap_or_default();
            let commits = shipments.iter().map(|one| (commit_key(&one.hash), one.at.into()));
            let visited = matching.update(&graph, &Vec::from_iter(commits));
            tracing::debug!(visited, shipments = shipments.len(), "matched commits");
            let paths = scheme.paths.get(&shipments[0].service).map(PathPatterns::new);
            Track { shipments: shipments.to_vec(), paths, matching }
        };
        let tracks = shipments.chunk_by(are_alike).map(track).collect();
        Ok(Shipping { scheme, tracks, graph, last_commit })
    }
}
