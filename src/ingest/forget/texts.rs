//! Takes forgotten people's logins out of titles, their own branches, and CODEOWNERS.

use std::collections::BTreeMap;

use anyhow::Result;

use super::aliases::Aliases;
use crate::ingest::Writer;
use crate::ingest::forgotten::Forgotten;
use crate::model::{EventKind, Header, Item, ItemKey, OwnerRule};

pub(in crate::ingest) async fn anonymise_texts(
    writer: &mut Writer,
    items: &mut BTreeMap<ItemKey, Item>,
) -> Result<()> {
    let forgotten = Forgotten::read(writer.conn()).await?;
    if forgotten.is_empty() {
        return Ok(());
    }
    // A coding agent's pull request belongs to whoever it is assigned to.
    let owners = |header: &Header| {
        let accounts = header.assigned().chain([&header.author]);
        Vec::from_iter(accounts.filter_map(|account| forgotten.login_of(*account)))
    };
    let mut texts = Vec::new();
    for item in items.values_mut() {
        texts.extend(titles(item).filter(|title| title.contains('@')).map(|title| title.clone()));
        if let Some(header) = item.header.as_mut().filter(|header| !owners(header).is_empty()) {
            texts.extend(branches(header).map(|branch| branch.clone()));
        }
    }
    let aliases = Aliases::among(writer.conn(), &forgotten, &texts).await?;
    if aliases.is_empty() {
        return Ok(());
    }
    for item in items.values_mut() {
        titles(item).for_each(|title| *title = aliases.in_mentions(title));
        let Some(header) = &mut item.header else { continue };
        let owners = owners(header);
        for branch in branches(header) {
            *branch = aliases.in_branch(&writer.rules, branch, |alias| owners.contains(&alias));
        }
    }
    Ok(())
}

/// Its title, and those that it had before.
fn titles(item: &mut Item) -> impl Iterator<Item = &mut String> {
    let renamings = item.events.iter_mut().filter(|event| event.kind == EventKind::Renamed);
    let present = item.header.iter_mut().map(|header| &mut header.title.value);
    present.chain(renamings.filter_map(|event| event.subject.as_mut()))
}

/// In a stack of pull requests, the base is a branch of theirs too.
fn branches(header: &mut Header) -> impl Iterator<Item = &mut String> {
    header.head.iter_mut().chain(&mut header.base).map(|branch| &mut branch.value)
}

/// The anonymous account owns what the person did, so that no file is left without an owner.
pub(in crate::ingest) async fn anonymise_owners(
    writer: &mut Writer,
    rules: &mut [OwnerRule],
) -> Result<()> {
    let owners = Vec::from_iter(rules.iter().flat_map(|rule| &rule.owners));
    let aliases = Aliases::in_texts(writer.conn(), &owners).await?;
    for owner in rules.iter_mut().flat_map(|rule| &mut rule.owners) {
        *owner = aliases.in_login(owner);
    }
    Ok(())
}
