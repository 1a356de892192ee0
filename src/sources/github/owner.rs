//! Reads an owner's repositories and teams.

use serde_json::{Value, json};

use super::fetcher::{absent, advance, denied, first_problem};
use super::queries::definition;
use super::{Error, GraphqlClient, paging};
use crate::model::{Body, Record, RepoRef, Team, owner_of};
use crate::sources::forge::{Gap, Gaps, record};
use crate::sources::graphql::{self, Connection};

/// The full names of an owner's repositories that have pull requests, and what GitHub withheld.
pub(super) async fn repositories(
    client: &GraphqlClient,
    owner: &str,
) -> Result<(Vec<String>, Gaps), Error> {
    let (mut variables, mut first) = (json!({ "owner": owner }), 100);
    let (mut names, mut gaps) = (Vec::new(), Gaps::default());
    loop {
        let reply = client.list_page(owner, "Repositories", variables.clone(), &mut first).await?;
        if reply.lacks_a_list {
            return Err(Error::Failing(first_problem(&reply)));
        }
        let list = Connection::of(&reply.data["repositoryOwner"]["repositories"]);
        let list = list.ok_or_else(|| absent(&reply, owner.to_owned()))?;
        let used = list.nodes.iter().filter(|repo| repo["pullRequests"]["totalCount"] != 0);
        let (named, nameless): (Vec<_>, Vec<_>) =
            used.map(|repo| repo["nameWithOwner"].as_str()).partition(Option::is_some);
        names.extend(named.into_iter().flatten().map(str::to_owned));
        match (nameless.len() as u64, reply.needs_sso) {
            (count, true) => gaps.add(Gap::ReposBehindSso, count.max(1)),
            (count, false) if reply.hidden() > 0 => gaps.add(Gap::HiddenRepos, count),
            (count, false) => gaps.add(Gap::UnlistedRepos, count),
        }
        gaps.set(Gap::PrivateRepos, reply.sees_only_public.into());
        let Some(after) = list.next else { return Ok((names, gaps)) };
        advance(&mut variables, after)?;
    }
}

/// The teams of the repository's owner whose members could all be read, and how many others it has.
pub(super) async fn teams(
    client: &GraphqlClient,
    repo: &RepoRef,
) -> Result<(Vec<Record>, u64), Error> {
    let owner = owner_of(&repo.name);
    let (mut variables, mut first) = (json!({ "owner": owner }), 50);
    let (mut records, mut unread) = (Vec::new(), 0);
    loop {
        let reply = client.list_page(owner, "Teams", variables.clone(), &mut first).await?;
        let list = Connection::of(&reply.data["organization"]["teams"]);
        let list = list.ok_or_else(|| denied(&reply))?;
        let mut teams: Vec<Value> = list.nodes.iter().copied().cloned().collect();
        paging::complete(client, owner, &mut teams).await?;
        for team in &teams {
            let members = Connection::of(&team["members"]).filter(Connection::is_whole);
            let (Some(slug), Some(members)) = (team["slug"].as_str(), members) else {
                unread += 1;
                continue;
            };
            let members = members.nodes.into_iter().filter_map(graphql::account).collect();
            records.push(record(repo, Body::Team(Team { slug: slug.into(), members })));
        }
        let Some(after) = list.next else { return Ok((records, unread)) };
        advance(&mut variables, after)?;
    }
}

pub(super) async fn ping(client: &GraphqlClient, owner: &str) -> Result<(), Error> {
    client.query(owner, definition("Ping"), &json!({})).await.map(drop)
}
