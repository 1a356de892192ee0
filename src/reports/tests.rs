//! Reports on a snapshot that is made in memory, with no database.

use std::sync::Arc;

use serde_json::{Value, json};

use super::queue::Picks;
use super::*;
use crate::analysis::item_facts;
use crate::analysis::story::{LOGINS, Pull, ana, by, hour, id};
use crate::model::{Filter, ListFilter, Paging, Params, RepoId, Visibility, known_bot};
use crate::query::{ReadError, Reader, Result, Scope};
use crate::snapshot::{Accounts, Catalog, Part, RepoFacts, Slice};
use crate::store::facts::Stamps;
use crate::store::people::Named;
use crate::store::repos::Repo;

const HOUR: f64 = 3600.0;

fn view_as(viewer: Option<&str>, settings: &str, filter: &str) -> Result<View> {
    let pulls = [
        ana().ask(0, "@bo").approve(1, "bo").merge(2),
        ana().approve(3, "cy").merge(4),
        by("di").approve(5, "bo").merge(12),
        by("dependabot[bot]").approve(1, "bo").merge(90),
        ana().ask(10, "@cy"),
    ];
    view_of(pulls.into(), viewer, settings, filter)
}

pub(crate) fn view_of(
    pulls: Vec<Pull>,
    viewer: Option<&str>,
    settings: &str,
    filter: &str,
) -> Result<View> {
    let repo = Repo {
        id: RepoId(1),
        host: "github.com".into(),
        github_id: None,
        name: "acme/api".into(),
        seen_at: hour(100),
        backfilling: false,
        names: vec!["acme/api".into()],
        details: Default::default(),
    };
    let named = LOGINS.map(|login| Named {
        id: id(login),
        host: crate::model::GITHUB_HOST.into(),
        login: login.into(),
        role: known_bot(None, login),
        github_id: None,
        logins: vec![login.into()],
        main_id: None,
    });
    let catalog = Catalog::new(
        toml::from_str(settings).unwrap(),
        vec![repo],
        Accounts::new(named.into(), &Default::default()),
        Vec::new(),
    );
    let items = pulls.into_iter().zip(1..).map(|(pull, number)| {
        let (timeline, participants) = pull.timeline(&catalog.rules);
        item_facts(number, &timeline, hour(100), (&catalog.rules, &participants))
    });
    let slices = vec![Slice::whole(Part::new(items.collect()))];
    let stamps = Stamps { parts: vec![(0, 0)], ..Stamps::default() };
    let facts = RepoFacts::new(RepoId(1), stamps, slices, Arc::default());
    let scope = Scope::new(
        Arc::new(catalog),
        &Visibility::All,
        &Filter::parse(&format!("range=all&{filter}"))?,
    )?;
    View::new(Reader::of_facts(scope, vec![Arc::new(facts)])?, viewer)
}

fn view(filter: &str) -> View {
    view_as(None, "", filter).unwrap()
}

/// These fields of each row in one of a report's lists.
fn rows(report: impl serde::Serialize, list: &str, fields: &[&str]) -> Value {
    let row =
        |row: &Value| Value::from_iter(fields.iter().map(|field| row.pointer(field).cloned()));
    json!(report)[list].as_array().unwrap().iter().map(row).collect()
}

fn compared(view: &View, query: &str) -> compare::Comparison {
    compare::report(view, &Params::parse(query).unwrap().take().unwrap(), &Paging::first(10))
        .unwrap()
}

#[test]
fn time_to_merge_is_the_median_of_what_the_filter_picks() {
    for (filter, merged, hours) in [
        ("", 3, 4.0),
        ("bots=include", 4, 8.0),
        ("author=ana", 2, 3.0),
        ("reviewer=bo", 2, 7.0),
        ("not_author=ana", 1, 12.0),
    ] {
        let report = merge::report(&view(filter), Depth::Full).unwrap();
        assert_eq!(
            (report.merged, report.time_to_merge.p50),
            (merged, Some(hours * HOUR)),
            "{filter}"
        );
    }
}

#[test]
fn a_list_has_the_merges_behind_a_figure() {
    let wanted: ListFilter = Params::parse("dated=merged&sort=slowest").unwrap().take().unwrap();
    let list = pulls::report(&view("bots=exclude"), &wanted, &Paging::first(10)).unwrap();
    assert_eq!(rows(list, "pulls", &["/number"]), json!([[3], [2], [1]]));
}

#[test]
fn reviewers_have_their_reviews_and_what_they_owe() {
    let report = reviewers::report(&view("bots=include"), Depth::Full).unwrap();
    let found = rows(report, "reviewers", &["/login", "/pulls_reviewed", "/pending"]);
    assert_eq!(found, json!([["bo", 3, 0], ["cy", 1, 1]]));
}

#[test]
fn the_queue_says_on_whom_an_open_pull_request_waits() {
    let queue = queue::report(&view(""), &Picks::whole(), &Paging::first(10)).unwrap();
    assert_eq!(rows(queue, "pulls", &["/number", "/people"]), json!([[5, ["cy"]]]));
}

#[test]
fn reviews_of_a_bots_work_are_counted() {
    let report = bots::report(&view(""), Depth::Full).unwrap();
    assert_eq!(
        (report.by_bots.pulls_opened, report.by_everyone.pulls_opened, report.human_reviews),
        (1, 5, 1)
    );
}

#[test]
fn compare_groups_by_a_dimension_and_hides_colleagues_when_told_to() {
    let groups = |view: &View| {
        rows(
            compared(view, "group=author&metric=merged"),
            "groups",
            &["/key", "/figures/merged/value"],
        )
    };
    assert_eq!(groups(&view("")), json!([["ana", 2.0], ["di", 1.0]]));
    let hidden = |filter| view_as(Some("di"), "hide_individuals = true", filter);
    assert_eq!(groups(&hidden("").unwrap()), json!([["di", 1.0]]));
    assert!(matches!(hidden("author=ana"), Err(ReadError::Personal(_))));
}
