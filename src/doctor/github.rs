//! Checks the token with the very queries that sync sends.

use std::collections::HashSet;

use super::Findings;
use crate::model::{ApprovalPatterns, Body, ItemKind};
use crate::settings::Source;
use crate::sources::github::{
    Client, Connection, Error, Fetcher, Gap, PageSize, budget, repositories,
};

pub(crate) const TOKEN: &str = "Token";
pub(crate) const RATE_LIMIT: &str = "Rate limit";
/// Of an owner's repositories, so many are tried.
const SAMPLE: usize = 3;
pub(crate) const PERMISSIONS: &str = "Permissions";
/// A page of history costs up to 13 points.
const FEW_POINTS: i32 = 250;

pub(crate) async fn check(github: &Connection, sources: &[String], findings: &mut Findings) {
    let Some(client) = findings.check(TOKEN, github.client().await) else { return };
    let Some(client) = client else {
        return match sources.is_empty() {
            true => findings.warn(TOKEN, format_args!("{}. Imports need none", Error::NoToken)),
            false => findings.fail(TOKEN, Error::NoToken),
        };
    };
    let accepted = format!("{} accepts {}", client.endpoint().host, client.origin());
    let client = client.without_waiting();
    if sources.is_empty() {
        // An App has a token only for an owner.
        if !client.has_budget_per_owner() {
            check_budget(&client, "", &accepted, findings).await;
        }
        return findings.warn(PERMISSIONS, "name a repository to check them: doctor OWNER/REPO");
    }
    let mut owners = HashSet::new();
    for source in sources {
        let Some(Source { owner, name }) = findings.check(source, source.parse()) else { continue };
        let client = client.for_owner(&owner);
        let is_new_budget = owners.is_empty() || client.has_budget_per_owner();
        let is_new_owner = owners.insert(owner.clone());
        if is_new_owner
            && is_new_budget
            && !check_budget(&client, &owner, &accepted, findings).await
        {
            match client.has_budget_per_owner() {
                true => continue,
                false => return,
            }
        }
        let names = match name {
            Some(name) => vec![name],
            None => check_listing(&client, &owner, findings).await,
        };
        for (index, name) in names.iter().enumerate() {
            let patterns = &ApprovalPatterns::default();
            let reader = Fetcher { client: &client, owner: &owner, name, patterns };
            let checked = check_repository(&reader, is_new_owner && index == 0, findings).await;
            findings.check(&format!("{owner}/{name}"), checked);
        }
    }
}

/// Returns whether the token can be used now.
async fn check_budget(
    client: &Client,
    owner: &str,
    accepted: &str,
    findings: &mut Findings,
) -> bool {
    let points = match budget(client, owner).await {
        Err(error @ Error::RateLimited(_)) => {
            let advice = "sync waits by itself. If other programs share the token, give Turnaround \
                          its own, or use a GitHub App";
            findings.fail(RATE_LIMIT, anyhow::anyhow!("{error}; {advice}"));
            return false;
        }
        points => findings.check(TOKEN, points),
    };
    let Some(points) = points else { return false };
    findings.ok(TOKEN, accepted);
    match points.map(|budget| (budget.remaining, budget.points)) {
        Some((left, all)) if left < FEW_POINTS => findings.warn(
            RATE_LIMIT,
            format_args!(
                "only {left} of {all} points are left this hour, so sync will slow down. If other \
                 programs share the token, give Turnaround its own"
            ),
        ),
        Some((left, all)) => {
            findings.ok(RATE_LIMIT, format_args!("{left} of {all} points are left"))
        }
        None => findings.ok(RATE_LIMIT, "GitHub reports none"),
    }
    true
}

/// Gives the names of a few of the owner's repositories.
async fn check_listing(client: &Client, owner: &str, findings: &mut Findings) -> Vec<String> {
    let source = format!("{owner}/*");
    let Some((names, gaps)) = findings.check(&source, repositories(client, owner).await) else {
        return Vec::new();
    };
    findings.ok(&source, format_args!("repositories with pull requests: {}", names.len()));
    gaps.sentences().for_each(|sentence| findings.warn(&source, sentence));
    names.iter().take(SAMPLE).filter_map(|name| Some(name.split_once('/')?.1.to_owned())).collect()
}

async fn check_repository(
    reader: &Fetcher<'_>,
    checks_teams: bool,
    findings: &mut Findings,
) -> anyhow::Result<()> {
    let changes = reader.changes(None).await?;
    let name = &changes.repo.name;
    let page = reader.page(ItemKind::Pull, None, &mut { PageSize::ONE }).await?;
    if let Some(error) = page.batch.failure {
        anyhow::bail!("its newest pull request cannot be read: {error}");
    }
    let mut readable = vec!["pull requests"];
    let mut note = |thing, trouble: Option<String>| match trouble {
        Some(trouble) => findings.warn(name, trouble),
        None => readable.push(thing),
    };
    if page.len > 0 {
        let advice = "commits or teams are hidden, so a push may not pass the turn. Give the token \
                      read access to Contents, and to the organisation's Members";
        note("commits", page.batch.is_redacted.then(|| advice.to_owned()));
    }
    note("issues", changes.hides_issues.then(|| Gap::Issues.explain(1)));
    let rules = reader.required_approvals(&changes.repo).await;
    note("branch rules", rules.err().map(|_| Gap::Rules.explain(1)));
    let owners = reader.code_owners(&changes.repo).await;
    note("CODEOWNERS", owners.err().map(|_| Gap::Contents.explain(1)));
    let newest = page.batch.records.iter().find_map(|record| match &record.body {
        Body::Item(item) => Some(item.number),
        _ => None,
    });
    if let Some(number) = newest {
        let checks = reader.checks(&[number], &mut { PageSize::ONE }, |_| None).await?;
        note("checks", checks.is_denied.then(|| Gap::Checks.explain(1)));
    }
    if checks_teams && changes.is_organisation {
        let trouble = match reader.teams(&changes.repo).await {
            Ok((_, unread)) => (unread > 0).then(|| Gap::Teams.explain(unread)),
            Err(Error::MissingScope(_) | Error::Forbidden(_)) => Some(
                "teams are hidden. Give the token the scope read:org, or read access to the \
                 organisation's Members"
                    .to_owned(),
            ),
            Err(error) => Some(format!("teams cannot be read: {error}")),
        };
        note("teams", trouble);
    }
    findings.ok(
        name,
        format_args!("the token reads {}, and SAML is not in its way", readable.join(", ")),
    );
    Ok(())
}
