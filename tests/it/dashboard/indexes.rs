//! The indexes that a server keeps in memory follow every change to the data.

use turnaround::model::Filter;
use turnaround::reports::{Depth, View, merge};
use turnaround::store::read::Visibility;

use super::history::{hour, milestone, pull, time};
use super::site::{Site, assert_has, block_on};
use crate::support::Server;

/// A process keeps the indexes of one database, so these tests cannot share theirs with others.
fn site_in_its_own_process() -> (Site, Server) {
    let mut site = Site::new("");
    let server = block_on(site.test.cli().serve());
    site.url.clone_from(&server.url);
    (site, server)
}

#[test]
fn a_filter_that_was_used_before_sees_each_later_change() {
    let (site, _server) = site_in_its_own_process();
    let one = milestone(1, "One");
    let first = pull(1, "ana").opened(&hour(10)).titled("Add it").label(0, "bug").join(0, &one);
    let repo = site.repo().with_milestones(std::slice::from_ref(&one)).with([first.clone()]);
    let listed = |filter: &str| repo.listed(&format!("range=all&{filter}"));
    let write = |item| drop(site.repo_named(&repo.name).knowing(&one).with([item]));
    let progress = || repo.report("milestones?author=ana")["milestones"][0].clone();

    assert_eq!(listed("label=bug&contributor=first"), [1]);
    assert_has!(progress(), {"open": 1, "closed": 0});
    write(first.unlabel(1, "bug").merge(2).changing(&[("web/a.ts", 1)]));
    assert_eq!(listed("not_label=bug&reverted=false"), [1]);
    assert_has!(progress(), {"open": 0, "closed": 1});

    write(pull(2, "ana").opened(&hour(0)));
    assert_eq!(listed("contributor=first"), [2]);
    write(pull(3, "bo").opened(&hour(20)).titled("Revert \"Add it\"").merge(1));
    assert_eq!(listed("reverted=true"), [1]);

    site.repo_named(&repo.name).backfilling(time(&hour(30)), true);
    assert_eq!(listed("contributor=unknown"), [3, 1, 2]);

    site.configure("teams = {web = ['ana']}");
    assert_eq!(listed("team=web&affiliation=member&area=web"), [1]);
    site.configure("teams = {web = ['bo']}\nareas = {front = ['web/']}");
    assert_eq!(listed("team=web&affiliation=member"), [3]);
    assert_eq!(listed("area=front"), [1]);
}

#[test]
fn a_write_leaves_the_indexes_of_other_repositories_alone() {
    let (site, _server) = site_in_its_own_process();
    let quiet = site.repo().with([pull(1, "ana").label(0, "bug")]);
    let busy = site.repo().with([pull(1, "ana")]);
    assert_eq!(quiet.listed("range=all&label=bug"), [1]);
    let lose = sqlx::query("DELETE FROM dimension_packs WHERE dimension = 'label'");
    block_on(lose.execute(site.test.db.primary())).unwrap();
    let busy = busy.with([pull(2, "ana").label(0, "bug")]);
    assert_eq!(busy.listed("range=all&label=bug"), [2]);
    assert_eq!(quiet.listed("range=all&label=bug"), [1]);
}

#[test]
fn a_viewer_of_one_organisation_does_not_get_the_members_of_anothers_team_of_that_name() {
    let site = Site::new("");
    let pulls = [pull(1, "ana").merge(1), pull(2, "bo").merge(1)];
    site.repo_named("acme/api").with(pulls).seeing_team(time(&hour(5)), "core", &["ana"]);
    site.repo_named("other/api").seeing_team(time(&hour(5)), "core", &["bo"]);
    let filter = Filter { team: vec!["core".into()], ..Filter::default() };
    block_on(async {
        let mut all = View::open(&site.test.db, &Visibility::All, &filter).await.unwrap();
        assert_eq!(merge::report(&mut all, Depth::Headline).await.unwrap().merged, 2);
        let acme = Visibility::Only([all.reader().repo_named("acme/api").unwrap().id].into());
        drop(all);
        let mut own = View::open(&site.test.db, &acme, &filter).await.unwrap();
        assert_eq!(merge::report(&mut own, Depth::Headline).await.unwrap().merged, 1);
    });
}
