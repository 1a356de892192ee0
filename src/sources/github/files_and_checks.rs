//! Reads files, checks and CODEOWNERS. Each has a query of its own, because they are slow for GitHub
//! and need permissions of their own.

use std::time::Instant;

use serde_json::{Value, json};

use super::fetcher::{Repository, denied, identity};
use super::reply::{DAMAGED, Reply};
use super::survey::pulsed;
use super::{Error, paging, queries};
use crate::model::{Body, Code, Files, LARGEST_CODE_OWNERS, OwnerRule, Record, RepoRef, Seen};
use crate::sources::forge::{PageSize, Reading, code_record, record};
use crate::sources::graphql;

impl Repository<'_> {
    pub(super) async fn files(
        &self,
        numbers: &[i32],
        size: &mut PageSize,
    ) -> Result<Reading, Error> {
        let (mut reading, reply) =
            self.some(numbers, size, queries::files, json!({ "inner": 100 })).await?;
        let Some((repo, mut nodes)) = reply else { return Ok(reading) };
        paging::complete(self.client, self.owner, &mut nodes).await?;
        for (number, node) in numbers.iter().zip(&nodes) {
            match graphql::time(node, "updatedAt").ok().flatten().filter(|_| node[DAMAGED] != true)
            {
                Some(at) => {
                    // GitHub gives no list for a very large change.
                    let files = graphql::files(node).unwrap_or(Files::new(Vec::new(), true));
                    let file_count =
                        graphql::int(node, "changedFiles").map(|count| Seen::new(at, count));
                    let heads = graphql::text(&node["headRefOid"]).map(|head| (head, at));
                    let (files, heads) = (Some(Seen::new(at, files)), heads.into_iter().collect());
                    let code = Code { files, file_count, heads, ..Code::default() };
                    reading.records.push(code_record(&repo, *number, code));
                }
                None => reading.failed.push(*number),
            }
        }
        Ok(reading)
    }

    pub(super) async fn checks(
        &self,
        numbers: &[i32],
        size: &mut PageSize,
    ) -> Result<Reading, Error> {
        let (mut reading, reply) = self.some(numbers, size, queries::checks, json!({})).await?;
        let Some((repo, mut nodes)) = reply else { return Ok(reading) };
        paging::complete(self.client, self.owner, &mut nodes).await?;
        for (number, node) in numbers.iter().zip(&nodes) {
            let checks = graphql::checks(node).into_iter().filter(|_| node[DAMAGED] != true);
            reading
                .records
                .extend(checks.map(|checks| Record::timeless(&repo, Body::Checks(checks))));
            match node.is_null() || node[DAMAGED] == true {
                true => reading.failed.push(*number),
                false => reading.pulses.push((*number, pulsed(node))),
            }
        }
        Ok(reading)
    }

    /// Of the default branch.
    pub(super) async fn code_owners(&self, repo: &RepoRef) -> Result<Record, Error> {
        let reply = self.whole("CodeOwners", json!({})).await?;
        if reply.hidden() > 0 {
            return Err(denied(&reply));
        }
        let places = ["inGithub", "inRoot", "inDocs"].map(|place| &reply.data["repository"][place]);
        let file = places.into_iter().find(|file| file["oid"].is_string()).unwrap_or(&Value::Null);
        let text = match (file["oid"].as_str(), repo.name.split_once('/')) {
            _ if file["byteSize"].as_u64() >= Some(LARGEST_CODE_OWNERS as u64) => String::new(),
            (Some(oid), Some((owner, name))) if file["isTruncated"] == true => {
                self.client.blob(owner, name, oid).await?
            }
            _ => file["text"].as_str().unwrap_or_default().to_owned(),
        };
        Ok(record(repo, Body::CodeOwners(OwnerRule::parse_all(&text).0)))
    }

    /// Asks about as many of `numbers` as one request allows, and gives a node for each.
    async fn some(
        &self,
        numbers: &[i32],
        size: &mut PageSize,
        query: fn(&[i32]) -> String,
        variables: Value,
    ) -> Result<(Reading, Option<(RepoRef, Vec<Value>)>), Error> {
        loop {
            let (asked, start) = (&numbers[..numbers.len().min(size.get())], Instant::now());
            let mut reading = Reading { asked: asked.len(), ..Reading::default() };
            match self.attempt(&query(asked), variables.clone()).await {
                Ok(Ok(reply)) => {
                    size.grow(start.elapsed());
                    reading.is_denied = reply.hidden() > 0;
                    return Ok((reading, Some(nodes_of(reply, asked)?)));
                }
                Ok(Err(Error::Forbidden(_)))
                | Err(Error::Forbidden(_) | Error::MissingScope(_)) => {
                    reading.is_denied = true;
                }
                Ok(Err(_)) if asked.len() > 1 => {
                    size.halve(asked.len());
                    continue;
                }
                Ok(Err(_)) => *size = PageSize::default(),
                Err(error) => return Err(error),
            }
            return Ok((Reading { failed: asked.to_vec(), ..reading }, None));
        }
    }
}

fn nodes_of(mut reply: Reply, numbers: &[i32]) -> Result<(RepoRef, Vec<Value>), Error> {
    let repo = &mut reply.data["repository"];
    let nodes = numbers.iter().map(|number| repo.get_mut(format!("n{number}")).map(Value::take));
    let nodes = nodes.map(Option::unwrap_or_default).collect();
    Ok((identity(repo)?, nodes))
}
