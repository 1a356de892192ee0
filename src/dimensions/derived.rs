//! The values that depend on teams, milestones or other pull requests. They are worked out when
//! they are read, so they never depend on the order of import.

use std::collections::BTreeMap;

use postcard::Result;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Bits, Column, ItemSet, NONE, Part, Value};
use crate::model::{ActorId, ItemKey, RepoId, Roster};
use crate::store::read::Titles;
use crate::store::repos::Repo;

/// Takes a value, and some items of one part that have it. A value may come more than once.
pub(crate) type Emit<'a> = &'a mut dyn FnMut(Part, &Value<'_>, Bits);

/// A server's indexes are dropped when the columns, the roster or `backfilling` change. A dimension
/// that uses anything else here must be left out in `Reader::is_indexed`.
pub(crate) struct Inputs<'a> {
    /// In the order of the dimension's `needs`.
    pub columns: &'a [Column<'a>],
    pub repos: &'a BTreeMap<RepoId, Repo>,
    pub roster: &'a Roster,
    pub milestones: &'a Titles,
}

pub(super) fn repo(inputs: &Inputs<'_>, emit: Emit<'_>) -> Result<()> {
    inputs.columns[0].each(|part, _, bits| {
        inputs.repos.get(&part.repo).inspect(|repo| emit(part, &Value::text(&repo.name), bits));
    })
}

pub(super) fn team(inputs: &Inputs<'_>, emit: Emit<'_>) -> Result<()> {
    inputs.columns[0].each_timed(|part, author, openings| {
        for (slug, tenure) in inputs.roster.teams_of(author) {
            let as_member = openings.iter().filter(|(_, opened_at)| tenure.holds(*opened_at));
            emit(part, &Value::text(slug), as_member.map(|(offset, _)| *offset).collect());
        }
    })
}

pub(super) fn milestone(inputs: &Inputs<'_>, emit: Emit<'_>) -> Result<()> {
    inputs.columns[0].each(|part, named, bits| {
        let number = match named {
            Value::Number(number) => i32::try_from(number).ok(),
            title => inputs.milestones.of_stay(part.repo, None, &title.as_str().map(Into::into)),
        };
        if let Some((number, title)) =
            number.and_then(|number| Some((number, inputs.milestones.title(part.repo, number)?)))
        {
            emit(part, &Value::Titled(number, title.into()), bits);
        }
    })
}

/// Each person's earliest pull request in each repository, and whether they have another.
fn first_pulls(inputs: &Inputs<'_>) -> Result<Vec<(ItemKey, bool)>> {
    let mut firsts: FxHashMap<(RepoId, ActorId), ((i64, ItemKey), usize)> = FxHashMap::default();
    inputs.columns[0].each_timed(|part, owner, openings| {
        if let Some(earliest) = openings.iter().map(|&(offset, at)| (at, part.key(offset))).min() {
            let (first, count) = firsts.entry((part.repo, owner)).or_insert((earliest, 0));
            (*first, *count) = (earliest.min(*first), *count + openings.len());
        }
    })?;
    firsts.retain(|(repo, owner), _| !cannot_tell_first(inputs, *repo, &Value::Account(*owner)));
    Ok(firsts.into_values().map(|((_, key), count)| (key, count > 1)).collect())
}

/// All deleted accounts are one ghost, and a backfill may still bring earlier pull requests.
fn cannot_tell_first(inputs: &Inputs<'_>, repo: RepoId, owner: &Value<'_>) -> bool {
    *owner == Value::Account(ActorId::GHOST)
        || inputs.repos.get(&repo).is_some_and(|repo| repo.backfilling)
}

pub(super) fn contributor(inputs: &Inputs<'_>, emit: Emit<'_>) -> Result<()> {
    let firsts = ItemSet::from_iter(first_pulls(inputs)?.into_iter().map(|(key, _)| key));
    let (mut returning, mut unknown) = (ItemSet::default(), ItemSet::default());
    inputs.columns[0].each(|part, owner, bits| {
        let is_unknown = cannot_tell_first(inputs, part.repo, &owner);
        if is_unknown { &mut unknown } else { &mut returning }.add(part, bits);
    })?;
    emit_all(&returning.and(&!firsts.clone()), &Value::text("returning"), emit);
    emit_all(&firsts, &Value::text("first"), emit);
    emit_all(&unknown, &Value::Unknown, emit);
    Ok(())
}

pub(super) fn came_back(inputs: &Inputs<'_>, emit: Emit<'_>) -> Result<()> {
    let firsts = first_pulls(inputs)?;
    for (wanted, value) in [(true, "true"), (false, "false")] {
        let keys = firsts.iter().filter(|(_, came_back)| *came_back == wanted).map(|it| it.0);
        emit_all(&keys.collect(), &Value::text(value), emit);
    }
    Ok(())
}

pub(super) fn affiliation(inputs: &Inputs<'_>, emit: Emit<'_>) -> Result<()> {
    let [owners, associations, mergers] = inputs.columns else { return Ok(()) };
    let mut have_merged = FxHashSet::default();
    mergers.each(|part, merger, _| have_merged.extend([(part.repo, merger)]))?;
    let mut members = ItemSet::default();
    owners.each(|part, owner, bits| {
        if let Value::Account(person) = owner
            && person != ActorId::GHOST
            && (!inputs.roster.teams_of(person).is_empty()
                || have_merged.contains(&(part.repo, owner)))
        {
            members.add(part, bits);
        }
    })?;
    emit_all(&members, &Value::text("member"), emit);
    associations.each(|part, said, bits| emit(part, &said, bits & !members.in_part(part)))
}

pub(super) fn reverted(inputs: &Inputs<'_>, emit: Emit<'_>) -> Result<()> {
    let [marks, reverts] = inputs.columns else { return Ok(()) };
    let mut reverted = ItemSet::default();
    // For each title or commit that reverts name: their numbers, and those of the merges that have it.
    let mut by_mark: FxHashMap<(RepoId, Value<'_>), [Vec<i32>; 2]> = FxHashMap::default();
    reverts.each(|part, target, bits| {
        if let Value::Number(number @ ..0) = target {
            reverted.insert((part.repo, -number as i32));
        } else {
            let [reverts, _] = by_mark.entry((part.repo, target)).or_default();
            reverts.extend(bits.offsets().map(|offset| part.key(offset).1));
        }
    })?;
    let mut merged = ItemSet::default();
    marks.each(|part, hash, bits| {
        merged.add(part, bits);
        if let Some([_, namesakes]) = by_mark.get_mut(&(part.repo, hash)) {
            namesakes.extend(bits.offsets().map(|offset| part.key(offset).1));
        }
    })?;
    for ((repo, _), [reverts, mut namesakes]) in by_mark {
        namesakes.sort_unstable();
        let latest_before =
            |revert: i32| namesakes[..namesakes.partition_point(|n| *n < revert)].last();
        reverts.into_iter().filter_map(latest_before).for_each(|n| reverted.insert((repo, *n)));
    }
    emit_all(&merged.and(&reverted), &Value::text("true"), emit);
    emit_all(&merged.and(&!reverted), &Value::text("false"), emit);
    Ok(())
}

/// Whether any coding tool had a hand in it.
pub(super) fn with_ai(inputs: &Inputs<'_>, emit: Emit<'_>) -> Result<()> {
    inputs.columns[0].each(|part, tool, bits| {
        emit(part, &Value::text(if tool.as_str() == Some(NONE) { "false" } else { "true" }), bits);
    })
}

fn emit_all(items: &ItemSet, value: &Value<'_>, emit: Emit<'_>) {
    items.parts().for_each(|(part, bits)| emit(part, value, bits));
}
