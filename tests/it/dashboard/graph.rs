//! Builds commits, tags and deployments. A commit goes by a short name, and times are hours after `START`.

use std::collections::{BinaryHeap, HashMap, HashSet};

use chrono::Utc;
use turnaround::testing::model::{DeliveryNews, Deployment, GraphCommit, Seen, Success, Tag};

use super::history::{START, after, id_of, time};

pub fn hash(name: &str) -> String {
    format!("{:010x}", id_of(name)).repeat(4)
}

#[derive(Clone, Default)]
pub struct Graph(pub DeliveryNews);

impl Graph {
    /// In each line, a commit is a parent of the next.
    pub fn of<'a>(lines: impl IntoIterator<Item = &'a str>) -> Self {
        let mut commits = Vec::<GraphCommit>::new();
        for line in lines {
            let mut parent = None;
            for hash in line.split(' ').map(hash) {
                if !commits.iter().any(|commit| commit.hash == hash) {
                    let at = after(time(START), commits.len() as f64 / 60.0);
                    commits.push(GraphCommit { hash: hash.clone(), parents: Vec::new(), at });
                }
                let commit = commits.iter_mut().find(|commit| commit.hash == hash).unwrap();
                commit.parents.extend(parent.replace(hash));
            }
        }
        Self(DeliveryNews { commits, ..DeliveryNews::default() })
    }

    pub fn tag(mut self, name: &str, commit: &str, at: i32) -> Self {
        let tag = Tag { name: name.into(), commit: hash(commit), at: after(time(START), at) };
        self.0.tags.get_or_insert_with(|| Seen::new(Utc::now(), Vec::new())).value.push(tag);
        self
    }

    /// Its id is its hour.
    pub fn deploy(self, commit: &str, at: i32) -> Self {
        self.deploy_to("production", commit, at)
    }

    pub fn deploy_to(mut self, environment: &str, commit: &str, hours: i32) -> Self {
        let (at, commit, environment) =
            (after(time(START), hours), hash(commit), environment.into());
        let success = Some(Success { is_estimate: false, at, commit, environment, service: None });
        self.0.deployments.push(Deployment { id: hours.to_string(), success, is_failed: false });
        self
    }
}

/// A plain search, in the order of `git log`: from the commit itself, always on to the newest.
pub fn ancestors<'a>(
    commits: &'a [GraphCommit],
    from: &'a str,
) -> impl Iterator<Item = &'a GraphCommit> {
    let by_hash = HashMap::<_, _>::from_iter(
        commits.iter().enumerate().map(|(place, commit)| (&*commit.hash, (place, commit.at))),
    );
    let dated = move |hash: &str| by_hash.get(hash).map(|(place, at)| (*at, *place));
    let (mut due, mut seen) = (BinaryHeap::from_iter(dated(from)), HashSet::new());
    std::iter::from_fn(move || {
        let commit = &commits[due.pop()?.1];
        due.extend(
            commit.parents.iter().filter(|hash| seen.insert(*hash)).filter_map(|hash| dated(hash)),
        );
        Some(commit)
    })
}
