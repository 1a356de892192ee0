//! What is asked of Gitea in a person's name: who they are and what they may read.

use async_trait::async_trait;

use crate::model::RepoRef;
use crate::sources::forge::fields::{encoded, required, text};
use crate::sources::forge::http::{Http, each};
use crate::sources::forge::{Accounts, Membership, OAuth, Result, Trouble, User};

pub(super) struct People(pub Http);

#[async_trait]
impl Accounts for People {
    fn oauth(&self) -> OAuth {
        OAuth {
            authorize: "login/oauth/authorize",
            token: "login/oauth/access_token",
            scopes: &["read:user", "read:organization", "read:repository", "read:issue"],
        }
    }

    async fn user(&self, token: &str) -> Result<User> {
        let user = self.0.as_person(token).get("/user").await;
        // A person who may no longer sign in to Gitea gets a 403.
        let user = user.map_err(|error| match error.trouble {
            Trouble::Denied => Trouble::Refused.saying("Gitea answered 403"),
            _ => error,
        });
        let user = user?.body;
        Ok(User {
            id: required(user["id"].as_i64(), "id")?,
            login: required(text(&user["login"]), "login")?,
        })
    }

    async fn membership(&self, token: &str, user: &User, org: &str) -> Result<Membership> {
        let http = self.0.as_person(token);
        let own = http.list("/user/orgs").await?;
        let is_it = |one: &serde_json::Value| {
            one["username"].as_str().is_some_and(|name| name.eq_ignore_ascii_case(org))
        };
        if !own.iter().any(is_it) {
            return Ok(Membership::Outsider);
        }
        let path = format!("/users/{}/orgs/{}/permissions", encoded(&user.login), encoded(org));
        let is_owner = http.get(&path).await?.body["is_owner"] == true;
        Ok(if is_owner { Membership::Owner } else { Membership::Member })
    }

    async fn readable(&self, token: &str, repos: &[RepoRef]) -> Result<Vec<bool>> {
        let http = self.0.as_person(token);
        let answers = each(repos.iter().map(|repo| reads(&http, repo)).collect()).await?;
        let is_refusal = |trouble| matches!(trouble, Trouble::NotFound | Trouble::Denied);
        let settled = |answer: Result<bool>| match answer {
            Err(error) if is_refusal(error.trouble) => Ok(false),
            answer => answer,
        };
        answers.into_iter().map(settled).collect()
    }
}

/// A team can be given a repository's wiki alone, so seeing the repository is not enough. Milestones
/// show the titles of issues, so those must be readable too.
async fn reads(http: &Http, repo: &RepoRef) -> Result<bool> {
    let found = http.get(&format!("/repos/{}", repo.name)).await?.body;
    if found["id"].as_i64() != repo.github_id {
        return Ok(false);
    }
    let issues = found["internal_tracker"].is_object().then_some("issues");
    for kind in
        ["pulls"].into_iter().chain(issues).filter(|_| found["permissions"]["admin"] != true)
    {
        http.get(&format!("/repos/{}/issues?type={kind}&limit=1", repo.name)).await?;
    }
    Ok(true)
}
