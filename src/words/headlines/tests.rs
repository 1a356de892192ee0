//! Each headline for no data, one pull request, a lopsided history, and a source that lacks reviews.

use super::*;
use crate::analysis::story::{Pull, ana, by};
use crate::model::Coverage;
use crate::reports::milestones::Wanted;
use crate::reports::tests::view_of;
use crate::reports::{self, Depth, View};

fn histories() -> [View; 4] {
    let usual = || ana().approve(1, "bo").merge(2);
    let lopsided = (0..9)
        .map(|_| usual())
        .chain([ana().approve(1, "cy").merge(92), by("dependabot[bot]").approve(1, "bo").merge(2)]);
    let unknown = ana().merge(2).edit(|pull| pull.coverage = Coverage::default());
    let all: [Vec<Pull>; 4] = [Vec::new(), vec![usual()], lopsided.collect(), vec![unknown]];
    all.map(|pulls| view_of(pulls, None, "", "").unwrap())
}

#[track_caller]
fn check(say: impl Fn(&mut View) -> String, expected: [&str; 4]) {
    assert_eq!(histories().map(|mut view| say(&mut view).replace('\u{a0}', " ")), expected);
}

#[test]
fn of_time_to_merge() {
    let report = |view: &View| reports::merge::report(view, Depth::Full).unwrap();
    let one = "1 pull request was merged in this period, 2 h after being ready for review.";
    check(
        |view| time_to_merge(&report(view)),
        [
            "No pull request was merged in this period.",
            one,
            "10 pull requests were merged in this period, typically 2 h after being ready for review.",
            one,
        ],
    );
    check(
        |view| turns(&report(view)),
        [
            "No pull request was merged in this period.",
            "Of all the time to merge, pull requests wait 50% on reviewers and 50% on a merge.",
            "Of all the time to merge, pull requests wait 9% on reviewers and 91% on a merge. api#10 alone makes 91% of the wait on a merge.",
            "The source lacks the reviews and comments that would show who was waited on.",
        ],
    );
    check(
        |view| change(&report(view).change.time_to_merge, &view.context.filter),
        ["No earlier period to compare"; 4],
    );
}

#[test]
fn of_people_and_bots() {
    check(
        |view| reviewers(&reports::reviewers::report(view, Depth::Full).unwrap()),
        [
            "Nobody reviewed in this period.",
            "bo reviewed 1 of the 1 reviewed pull request (100%).",
            "bo reviewed 10 of the 11 reviewed pull requests (91%). ana made 10 of the 10 merges.",
            "The source lacks reviews, so there is no data on who reviewed.",
        ],
    );
    let none = "No bot was active in this period.";
    check(
        |view| bots(&reports::bots::report(view, Depth::Full).unwrap()),
        [
            none,
            none,
            "Bots opened 1 of 11 pull requests, and people spent 1 review on bots' work.",
            none,
        ],
    );
    let first = |count| {
        format!(
            "{count} opened in this period. Of all first pull requests, none is waiting on reviewers now."
        )
    };
    let one = first("1 first pull request was");
    check(
        |view| newcomers(&reports::newcomers::report(view).unwrap()),
        [&first("0 first pull requests were"), &one, &one, &one],
    );
}

#[test]
fn of_code_and_milestones() {
    let no_files = "There is no data on the files that this period's merges changed.";
    check(
        |view| areas(&reports::areas::report(view).unwrap()),
        ["No pull request was merged in this period.", no_files, no_files, no_files],
    );
    check(
        |view| ai(&reports::ai::report(view).unwrap()),
        ["No pull request opened in this period shows that an AI tool wrote it."; 4],
    );
    let unused = "No AI reviewer was used in this period.";
    check(
        |view| ai_reviews(&reports::ai::report(view).unwrap()).to_owned(),
        [unused, unused, unused, "The source lacks reviews, so there is no data on AI reviewers."],
    );
    check(
        |view| milestones(&reports::milestones::report(view, &Wanted::page(1)), &[]),
        ["No milestone is stored."; 4],
    );
}
