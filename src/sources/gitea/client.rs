//! Questions to Gitea that are about no single repository, or about many.

use async_trait::async_trait;
use serde_json::Value;

use super::fetcher::Repository;
use crate::model::{ApprovalPatterns, Time};
use crate::secrets::Endpoint;
use crate::sources::forge::fields::{encoded, entries, repo_path};
use crate::sources::forge::http::{Http, each, found};
use crate::sources::forge::{
    Api, Client, Fetcher, Gaps, Glance, Pace, PageSize, Pulsed, Readable, Result, Trouble,
};

const MOST_OFFERED: usize = 1000;

pub(super) struct Server(pub Http);

#[async_trait]
impl Api for Server {
    fn endpoint(&self) -> &Endpoint {
        &self.0.endpoint
    }

    fn origin(&self) -> &'static str {
        self.0.origin
    }

    fn pace(&self) -> &Pace {
        &self.0.pace
    }

    fn at(&self, pace: Pace) -> Client {
        Client::new(Self(self.0.at(pace)))
    }

    fn repository<'a>(
        &'a self,
        path: &'a str,
        patterns: &'a ApprovalPatterns,
    ) -> Box<dyn Fetcher + 'a> {
        Box::new(Repository::new(&self.0, path, patterns))
    }

    async fn ping(&self, _: &str) -> Result<()> {
        ping(&self.0).await
    }

    async fn repositories(&self, owner: &str) -> Result<(Vec<String>, Gaps)> {
        for kind in ["orgs", "users"] {
            if let Some(repos) = found(self.0.list(&format!("/{kind}/{owner}/repos")).await)? {
                let used = repos.iter().filter(|repo| has_pulls(repo));
                return Ok((
                    used.filter_map(|repo| repo_path(&repo["full_name"])).collect(),
                    Gaps::default(),
                ));
            }
        }
        ping(&self.0).await?;
        Err(self.0.not_found(owner, "check the name, and that the token has access to it"))
    }

    async fn readable_repositories(&self) -> Result<Vec<Readable>> {
        let path = "/repos/search?archived=false&sort=updated&order=desc";
        let repos = self.0.list_up_to(MOST_OFFERED, path).await?;
        let readable = |repo: &Value| {
            Some(Readable {
                name: repo_path(&repo["full_name"])?,
                is_private: repo["private"] == true,
            })
        };
        Ok(repos.iter().filter(|repo| has_pulls(repo)).filter_map(readable).collect())
    }

    async fn glances(
        &self,
        repos: &[(&str, Option<Time>)],
        _: &mut PageSize,
    ) -> Result<Vec<Option<Glance>>> {
        let patterns = &ApprovalPatterns::default();
        let mut glances = Vec::new();
        for (path, since) in repos {
            glances
                .push(async move { Repository::new(&self.0, path, patterns).glance(*since).await });
        }
        Ok(each(glances).await?.into_iter().map(Result::ok).collect())
    }

    async fn pulses(&self, pulls: &[(&str, i32)], _: &mut PageSize) -> Result<Vec<Option<Pulsed>>> {
        super::files_and_checks::pulses(&self.0, pulls).await
    }

    async fn is_reader(&self, repo: &str, login: &str, id: Option<i64>) -> Result<Option<bool>> {
        let (login, is_them) =
            (encoded(login), |user: &Value| id.is_none_or(|id| user["id"] == id));
        // Only an admin of the repository is told, and a team's access to single units counts as none.
        let direct =
            answered(self.0.get(&format!("/repos/{repo}/collaborators/{login}/permission")).await)?;
        let direct = direct.filter(|answer| is_them(&answer.body["user"]));
        if direct.as_ref().is_some_and(|answer| answer.body["permission"] != "none") {
            return Ok(Some(true));
        }
        let teams = answered(self.0.get(&format!("/repos/{repo}/teams")).await)?;
        let mut is_complete = direct.is_some();
        for team in teams.iter().flat_map(|teams| entries(&teams.body)) {
            if team["units_map"]["repo.pulls"].as_str().is_none_or(|access| access == "none") {
                continue;
            }
            match self.0.find(&format!("/teams/{}/members/{login}", team["id"])).await {
                Ok(Some(member)) if is_them(&member.body) => return Ok(Some(true)),
                Err(error) if error.is_general() => return Err(error),
                member => is_complete &= member.is_ok(),
            }
        }
        Ok(is_complete.then_some(false))
    }

    async fn is_member(&self, org: &str, _: &str, id: i64) -> Result<Option<bool>> {
        // Someone who is outside it is shown only its public members.
        if answered(self.0.get(&format!("/orgs/{org}/teams?limit=1")).await)?.is_none() {
            return Ok(None);
        }
        let members = self.0.list(&format!("/orgs/{org}/members")).await?;
        Ok(Some(members.iter().any(|member| member["id"] == id)))
    }
}

pub(super) async fn ping(http: &Http) -> Result<()> {
    match http.find("/repos/search?limit=1").await? {
        Some(answer) if answer.body["data"].is_array() => Ok(()),
        _ => Err(http.wrong_address("it lists no repositories")),
    }
}

fn has_pulls(repo: &Value) -> bool {
    repo["has_pull_requests"] == true && repo["mirror"] != true
}

/// `None` where Gitea will not say.
fn answered<T>(result: Result<T>) -> Result<Option<T>> {
    match result {
        Err(error) if error.is_general() || matches!(error.trouble, Trouble::RateLimited(_)) => {
            Err(error)
        }
        result => Ok(result.ok()),
    }
}
