//! One release or deployment: what it shipped, and who wrote and reviewed that.

use std::collections::{BTreeMap, BTreeSet};

use super::delivery::{ShipmentName, ShipmentRow, Size, service_name};
use super::pulls::Pull;
use super::{Context, View};
use crate::model::dimensions::{CONTRIBUTOR, OTHER_WORK, WORK};
use crate::model::{ActorId, Shipment, ShipmentKind};
use crate::query::{ReadError, Result};
use crate::snapshot::Course;

pub(crate) struct ShipmentDetail {
    pub context: Context,
    pub repo: String,
    pub services: Vec<String>,
    pub row: ShipmentRow,
    pub puts_right: Vec<ShipmentName>,
    /// The numbers of its pull requests that have a hotfix's label or branch.
    pub hotfixes: Vec<i32>,
    /// It is its service's first, and so has all the history before it.
    pub is_first: bool,
    /// Each kind of work with its pull requests, in the order of their merges.
    pub groups: Vec<(String, Vec<Pull>)>,
    /// People with their numbers of pull requests, the most first. None whose name is hidden.
    pub authors: Vec<(String, usize)>,
    pub reviewers: Vec<(String, usize)>,
    pub newcomers: Vec<String>,
}

/// The filter and the settings leave nothing out, since it all shipped.
pub(crate) fn report(
    view: &View,
    repo: &str,
    kind: ShipmentKind,
    id: &str,
) -> Result<ShipmentDetail> {
    let reader = &view.reader;
    let is_it = |one: &Shipment| one.key == id || one.other_tags.iter().any(|tag| tag == id);
    let courses = reader
        .repo(reader.repo_named(repo)?.id)
        .into_iter()
        .flat_map(|shipping| shipping.courses());
    let found: Vec<(Course<'_>, usize)> = courses
        .filter(|course| course.kind() == kind)
        .filter_map(|course| Some((course, course.shipments().iter().position(is_it)?)))
        .collect();
    let &(course, place) =
        found.first().ok_or_else(|| ReadError::NotFound(format!("The {kind} {id} of {repo}")))?;

    let changes = found
        .iter()
        .flat_map(|(course, own)| course.changes().filter(move |(place, _)| place == own));
    let mut pulls = Vec::from_iter(changes.map(|(_, pull)| pull));
    pulls.sort_by_key(|pull| (pull.ended_at, pull.number));
    pulls.dedup_by_key(|pull| pull.number);

    let mut groups = BTreeMap::<_, Vec<Pull>>::new();
    for pull in &pulls {
        // A backport is the kind of work that its original is.
        let mut originals = course.repo.history().originals_of(pull.number);
        let original = originals.find_map(|number| course.repo.entry(number)).unwrap_or(*pull);
        let kind = reader.names_of(&WORK, original).pop().unwrap_or(OTHER_WORK.into());
        groups.entry((WORK.place_of(&kind), kind)).or_default().push(Pull::of(view, *pull));
    }
    let reviewers = pulls.iter().flat_map(|pull| {
        let in_time = pull
            .reviews()
            .iter()
            .filter(|review| !review.is_bot && review.when.at <= pull.ended_at);
        BTreeSet::from_iter(in_time.map(|review| review.actor))
    });
    let firsts = pulls.iter().filter(|pull| reader.names_of(&CONTRIBUTOR, **pull) == ["first"]);
    let failed = (0..place).filter(|earlier| {
        course.failure(*earlier).is_some_and(|failure| failure.fixed_by == Some(place))
    });
    Ok(ShipmentDetail {
        context: view.context.clone(),
        repo: reader.repo_name(course.repo.id).to_owned(),
        services: found.iter().map(|(course, _)| service_name(view, *course).to_owned()).collect(),
        row: ShipmentRow::of(course, place, Size { picked: pulls.len(), all: pulls.len() }),
        puts_right: Vec::from_iter(failed.map(|failed| (&course.shipments()[failed]).into())),
        hotfixes: pulls.iter().filter(|pull| pull.is_hotfix()).map(|pull| pull.number).collect(),
        is_first: place == 0,
        groups: groups.into_iter().map(|((_, kind), all)| (kind, all)).collect(),
        authors: tally(view, pulls.iter().filter_map(|pull| pull.owner())),
        reviewers: tally(view, reviewers),
        newcomers: Vec::from_iter(
            tally(view, firsts.filter_map(|pull| pull.owner())).into_iter().map(|(login, _)| login),
        ),
    })
}

fn tally(view: &View, people: impl Iterator<Item = ActorId>) -> Vec<(String, usize)> {
    let mut counts = BTreeMap::<_, usize>::new();
    for person in people.filter(|person| *person != ActorId::GHOST) {
        *counts.entry(view.reader.accounts().login(person)).or_default() += 1;
    }
    let mut shown = Vec::from_iter(counts.into_iter().filter(|(login, _)| view.shows(login)));
    shown.sort_by_key(|(_, count)| std::cmp::Reverse(*count));
    shown
}
