//! What exists on the fake GitHub.

use std::collections::BTreeMap;

use serde_json::{Value, json};
use turnaround::testing::model::{GraphCommit, Time};

use super::points::Meter;
use super::{SimulatedClock, TOKEN, nodes};
use crate::dashboard::history::stamp;
use crate::sync::story::{hour, repo_id, user};

pub const CODE_OWNERS_BLOB: &str = "c0de0000000000000000000000000000000000aa";

pub struct World {
    pub repos: Vec<Repo>,
    /// `Team` nodes, which every owner shares.
    pub teams: Vec<Value>,
    pub tokens: Vec<String>,
    pub scopes: Vec<&'static str>,
    /// As for a fine-grained token that may not read the repository's contents.
    pub hides_commits: bool,
    pub hides_checks: bool,
    pub hides_deployments: bool,
    /// As an older Enterprise Server.
    pub lacks_rulesets: bool,
    pub lacks_enterprise_teams: bool,
    /// As for a fine-grained token that may not read issues.
    pub hides_issues: bool,
    /// The token is that of an admin of every repository.
    pub is_admin: bool,
    pub meter: Meter,
    /// In place of the system's clock. Each request moves it on.
    pub clock: Option<SimulatedClock>,
    /// An App's id, and its public key in PKCS #1 DER.
    pub app: Option<(String, Vec<u8>)>,
}

#[derive(Clone)]
pub struct Repo {
    pub id: i64,
    /// The present name last.
    pub names: Vec<String>,
    /// `PullRequest` and `Issue` nodes, with their connections as arrays.
    pub items: BTreeMap<i64, Value>,
    pub milestones: BTreeMap<i64, Value>,
    pub is_private: bool,
    /// The token has not been authorised for its organisation's single sign-on.
    pub needs_sso: bool,
    /// The approvals that its branch protection and its ruleset require.
    pub required_approvals: (u32, u32),
    pub code_owners: Option<String>,
    pub pushed_at: String,
    /// `Ref`, `Release` and `Deployment` nodes, the newest first.
    pub refs: Vec<Value>,
    pub releases: Vec<Value>,
    pub deployments: Vec<Value>,
    pub commits: Vec<GraphCommit>,
}

impl Default for World {
    fn default() -> Self {
        Self {
            repos: Vec::new(),
            teams: Vec::new(),
            tokens: vec![TOKEN.into()],
            scopes: vec!["repo", "read:org"],
            hides_commits: false,
            hides_checks: false,
            hides_deployments: false,
            lacks_rulesets: false,
            lacks_enterprise_teams: false,
            hides_issues: false,
            is_admin: false,
            meter: Meter::default(),
            clock: None,
            app: None,
        }
    }
}

impl Repo {
    pub fn name(&self) -> &str {
        self.names.last().unwrap()
    }

    /// Only an annotated tag has a time of its own.
    pub fn tag(&mut self, name: &str, oid: &str, annotated_at: Option<Time>) {
        let at = self.commits.iter().find(|commit| commit.hash == oid).unwrap().at;
        let commit = json!({ "__typename": "Commit", "oid": oid, "committedDate": stamp(at) });
        let target = match annotated_at {
            Some(at) => {
                json!({ "__typename": "Tag", "tagger": { "date": stamp(at) }, "target": commit })
            }
            None => commit,
        };
        self.refs.push(json!({ "name": name, "target": target }));
    }

    pub fn is_called(&self, name: &str) -> bool {
        self.names.iter().any(|known| known.eq_ignore_ascii_case(name))
    }
}

impl World {
    /// Makes it if need be.
    pub fn repo(&mut self, name: &str) -> &mut Repo {
        if !self.repos.iter().any(|repo| repo.is_called(name)) {
            let (items, milestones) = Default::default();
            self.repos.push(Repo {
                id: repo_id(name),
                names: vec![name.into()],
                items,
                milestones,
                is_private: true,
                needs_sso: false,
                required_approvals: (0, 0),
                code_owners: None,
                pushed_at: hour(0),
                refs: Vec::new(),
                releases: Vec::new(),
                deployments: Vec::new(),
                commits: Vec::new(),
            });
        }
        self.repos.iter_mut().find(|repo| repo.is_called(name)).unwrap()
    }

    pub fn repos_of(&self, owner: &str) -> impl Iterator<Item = &Repo> {
        let prefix = format!("{owner}/").to_lowercase();
        self.repos.iter().filter(move |repo| repo.name().to_lowercase().starts_with(&prefix))
    }

    pub fn put(&mut self, name: &str, backup: &Value) {
        let repo = self.repo(name);
        let rest = backup.get("pull").unwrap_or(&backup["issue"]);
        repo.id = rest["base"]["repo"]["id"].as_i64().unwrap_or(repo.id);
        repo.is_private = rest["base"]["repo"]["private"].as_bool().unwrap_or(repo.is_private);
        if let Some(number) = rest["milestone"]["number"].as_i64() {
            let copy = nodes::milestone(&rest["milestone"]);
            let known = repo.milestones.entry(number).or_insert_with(|| copy.clone());
            if copy["updatedAt"].as_str() > known["updatedAt"].as_str() {
                *known = copy;
            }
        }
        repo.items.insert(rest["number"].as_i64().unwrap(), nodes::item(name, backup));
    }

    pub fn add_team(&mut self, slug: &str, logins: &[impl AsRef<str>]) {
        let members =
            Vec::from_iter(logins.iter().map(|login| nodes::actor(&user(login.as_ref()))));
        let id = format!("team:{slug}");
        self.teams
            .push(json!({ "__typename": "Team", "id": id, "slug": slug, "members": members }));
    }

    pub fn node(&self, id: &str) -> Option<&Value> {
        let items = || self.repos.iter().flat_map(|repo| repo.items.values());
        let threads = items().filter_map(|item| item["reviewThreads"].as_array()).flatten();
        let commits = || {
            items()
                .filter_map(|item| item["commits"].as_array())
                .flatten()
                .map(|entry| &entry["commit"])
        };
        let rollups = commits().map(|commit| &commit["statusCheckRollup"]);
        let suites = commits().filter_map(|commit| commit["checkSuites"].as_array()).flatten();
        let checks = commits().chain(rollups).chain(suites);
        items().chain(&self.teams).chain(threads).chain(checks).find(|node| node["id"] == id)
    }
}
