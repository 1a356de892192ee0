//! What is asked of GitLab in a person's name: who they are and what they may read.

use async_trait::async_trait;
use serde_json::{Value, json};

use super::client::{GUEST, OWNER, Server, nodes};
use super::item::id;
use crate::model::RepoRef;
use crate::sources::forge::fields::{required, text};
use crate::sources::forge::{Accounts, Membership, OAuth, Result, Trouble, User};

const PROJECTS_PER_QUERY: usize = 50;

pub(super) struct People(pub Server);

impl People {
    fn with(&self, token: &str) -> Server {
        self.0.with(self.0.http.as_person(token))
    }
}

#[async_trait]
impl Accounts for People {
    fn oauth(&self) -> OAuth {
        OAuth { authorize: "oauth/authorize", token: "oauth/token", scopes: &["read_api"] }
    }

    async fn user(&self, token: &str) -> Result<User> {
        // A person who is blocked gets a 403.
        let user = self.with(token).http.get("/user").await.map_err(|error| match error.trouble {
            Trouble::Denied => Trouble::Refused.saying("GitLab answered 403"),
            _ => error,
        });
        let user = user?.body;
        Ok(User {
            id: required(user["id"].as_i64(), "id")?,
            login: required(text(&user["username"]), "username")?,
        })
    }

    async fn membership(&self, token: &str, user: &User, org: &str) -> Result<Membership> {
        Ok(match self.with(token).access_level("groups", org, user.id).await {
            Ok(Some(OWNER..)) => Membership::Owner,
            Ok(Some(GUEST..)) => Membership::Member,
            Err(error) if error.trouble != Trouble::Denied => return Err(error),
            _ => Membership::Outsider,
        })
    }

    /// A Guest sees a private project, but not its merge requests. Milestones show the titles of
    /// issues, so those must be readable too.
    async fn readable(&self, token: &str, repos: &[RepoRef]) -> Result<Vec<bool>> {
        let (server, mut readable) = (self.with(token), Vec::new());
        let is_readable = |project: &&Value| {
            project["userPermissions"]["readMergeRequest"] == true
                && (project["issuesEnabled"] == true
                    || project["issuesAccessLevel"]["stringValue"] == "DISABLED")
        };
        for part in repos.chunks(PROJECTS_PER_QUERY) {
            let ids = part
                .iter()
                .filter_map(|repo| repo.github_id)
                .map(|id| format!("gid://gitlab/Project/{id}"));
            let reply = server.query("Readable", json!({ "ids": Vec::from_iter(ids) })).await?;
            let shown =
                Vec::from_iter(nodes(&reply.data["projects"]).filter(is_readable).filter_map(id));
            readable.extend(
                part.iter().map(|repo| repo.github_id.is_some_and(|id| shown.contains(&id))),
            );
        }
        Ok(readable)
    }
}
