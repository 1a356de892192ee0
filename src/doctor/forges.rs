//! Checks each forge's token with the very requests that sync sends.

use std::collections::HashSet;

use anyhow::anyhow;

use super::Findings;
use crate::model::{ApprovalPatterns, Forge, ItemKind, Record, listed_owner, owner_of};
use crate::secrets::Variables;
use crate::sources::forge::{Client, Gap, PageSize, Trouble};
use crate::sources::forges::{Connection, Forges, connector};
use crate::sync::Plan;

pub(crate) const TOKEN: &str = "Token";
pub(crate) const RATE_LIMIT: &str = "Rate limit";
/// Of an owner's repositories, so many are tried.
const SAMPLE: usize = 3;
pub(crate) const PERMISSIONS: &str = "Permissions";
/// A page of GitHub's history costs up to 13 points of 5,000.
const FEW_POINTS: f64 = 0.05;

pub(crate) async fn check(forges: &Forges, plan: &Plan, findings: &mut Findings) {
    for (source, line) in &plan.unplaced {
        findings.fail(source, anyhow!("{line}"));
    }
    let has_other = forges.all.iter().any(|one| one.forge != Forge::default() && one.is_set_up());
    for connection in forges.all.iter() {
        let (sources, names) =
            (plan.on(&connection.host().unwrap_or_default()), Variables::of(connection.forge));
        if connection.is_set_up()
            || !sources.is_empty()
            || (connection.forge == Forge::default() && !has_other)
        {
            check_one(connection, sources, findings).await;
        } else if forges.secrets.get(names.token()).is_some() {
            findings.warn(
                TOKEN,
                format_args!("{} is not used, because {} is not set", names.token(), names.url),
            );
        }
    }
}

pub(crate) async fn check_one(
    connection: &Connection,
    sources: &[String],
    findings: &mut Findings,
) {
    let Some(client) = findings.check(TOKEN, connection.client().await) else { return };
    let Some(client) = client else {
        return match sources.is_empty() {
            true => {
                findings.warn(TOKEN, format_args!("{}. Imports need none", connection.no_token()))
            }
            false => findings.fail(TOKEN, connection.no_token()),
        };
    };
    let (client, has_many_budgets) =
        (client.without_waiting(), client.pace().has_budget_per_owner());
    if sources.is_empty() {
        // An App has a token only for an owner.
        if !has_many_budgets {
            check_budget(&client, "", findings).await;
        }
        return findings.warn(PERMISSIONS, "name a repository to check them: doctor OWNER/REPO");
    }
    let (mut owners, mut checked) = (HashSet::new(), HashSet::new());
    for source in sources.iter().filter(|source| checked.insert(*source)).collect::<Vec<_>>() {
        let (owner, client) = (owner_of(source), client.for_owner(owner_of(source)));
        let is_new_budget = owners.is_empty() || has_many_budgets;
        let is_new_owner = owners.insert(owner);
        if is_new_owner && is_new_budget && !check_budget(&client, owner, findings).await {
            match has_many_budgets {
                true => continue,
                false => return,
            }
        }
        let paths = match listed_owner(source) {
            None => vec![source.clone()],
            Some(owner) => check_listing(&client, source, owner, findings).await,
        };
        for (index, path) in paths.iter().enumerate() {
            let checked =
                check_repository(&client, path, is_new_owner && index == 0, findings).await;
            findings.check(path, checked);
        }
    }
}

/// Returns whether the token can be used now.
async fn check_budget(client: &Client, owner: &str, findings: &mut Findings) -> bool {
    match client.ping(owner).await {
        Ok(()) => findings
            .ok(TOKEN, format_args!("{} accepts {}", client.endpoint().host, client.origin())),
        Err(error) if matches!(error.trouble, Trouble::RateLimited(_)) => {
            let advice =
                "sync waits by itself. If other programs share the token, give Turnaround its own";
            findings.fail(RATE_LIMIT, anyhow!("{error}; {advice}"));
            return false;
        }
        Err(error) => {
            findings.fail(TOKEN, error);
            return false;
        }
    }
    match client.pace().budget().map(|budget| (budget.remaining, budget.points)) {
        Some((left, all)) if f64::from(left) < f64::from(all) * FEW_POINTS => findings.warn(
            RATE_LIMIT,
            format_args!(
                "only {left} of {all} points are left until the reset, so sync will slow down. If other \
                 programs share the token, give Turnaround its own"
            ),
        ),
        Some((left, all)) => {
            findings.ok(RATE_LIMIT, format_args!("{left} of {all} points are left"))
        }
        None => findings.ok(RATE_LIMIT, format_args!("{} reports none", client.endpoint().forge.name())),
    }
    true
}

/// Gives the paths of a few of the owner's repositories.
async fn check_listing(
    client: &Client,
    source: &str,
    owner: &str,
    findings: &mut Findings,
) -> Vec<String> {
    let Some((mut paths, gaps)) = findings.check(source, client.repositories(owner).await) else {
        return Vec::new();
    };
    let forge = client.endpoint().forge;
    findings.ok(source, format_args!("repositories with {}s: {}", forge.pull_noun(), paths.len()));
    gaps.sentences(forge).for_each(|sentence| findings.warn(source, sentence));
    paths.truncate(SAMPLE);
    paths
}

async fn check_repository(
    client: &Client,
    path: &str,
    checks_teams: bool,
    findings: &mut Findings,
) -> anyhow::Result<()> {
    let (forge, patterns) = (client.endpoint().forge, ApprovalPatterns::default());
    let (reader, manual) = (client.repository(path, &patterns), connector(forge).manual());
    let changes = reader.changes(None).await?;
    let name = &changes.repo.name;
    let page = reader.page(ItemKind::Pull, None, &mut { PageSize::ONE }).await?;
    if let Some(error) = page.batch.failure {
        anyhow::bail!("its newest {} cannot be read: {error}", forge.pull_noun());
    }
    let mut readable = vec![format!("{}s", forge.pull_noun())];
    let mut note = |thing: &str, trouble: Option<String>| match trouble {
        Some(trouble) => findings.warn(name, trouble),
        None => readable.push(thing.to_owned()),
    };
    if page.len > 0 {
        let advice = "commits or teams are hidden, so a push may not pass the turn. Give the token \
                      read access to Contents, and to the organisation's Members";
        note("commits", page.batch.is_redacted.then(|| advice.to_owned()));
    }
    note("issues", changes.hides_issues.then(|| Gap::Issues.explain(forge, 1)));
    let rules = reader.required_approvals(&changes.repo).await;
    note("branch rules", rules.err().map(|_| Gap::Rules.explain(forge, 1)));
    let owners = reader.code_owners(&changes.repo).await;
    note("CODEOWNERS", owners.err().map(|_| Gap::Contents.explain(forge, 1)));
    if let Some(newest) = page.batch.records.iter().find_map(Record::item) {
        let checks = reader.checks(&[newest.number], &mut { PageSize::ONE }).await?;
        note("checks", checks.is_denied.then(|| Gap::Checks.explain(forge, 1)));
    }
    if checks_teams && changes.is_organisation {
        let trouble = match reader.teams(&changes.repo).await {
            Ok((_, unread)) => (unread > 0).then(|| Gap::Teams.explain(forge, unread)),
            Err(error) if error.trouble == Trouble::Denied => {
                Some(format!("teams are hidden. To read them, {}", manual.for_teams))
            }
            Err(error) => Some(format!("teams cannot be read: {error}")),
        };
        note("teams", trouble);
    }
    findings
        .ok(name, format_args!("the token reads {}{}", readable.join(", "), manual.when_readable));
    Ok(())
}
