//! The turn rule, as tables. Times are hours after the opening.

use super::story::*;
use crate::model::EventKind::*;
use crate::model::Turn::{Author, Merge, Reviewers};
use crate::model::{Asked, Event, Hints, HoldReason, Requested, Seen, Turn};

#[track_caller]
fn check(cases: impl IntoIterator<Item = (&'static str, Pull, Turn, i64)>) {
    for (what, pull, turn, since) in cases {
        let standing = pull.facts().open.unwrap().standing;
        assert_eq!((standing.waiting_on, standing.since.time()), (turn, hour(since)), "{what}");
    }
}

#[test]
fn a_draft_waits_on_its_author() {
    let titled = |title: &'static str| ana().edit(|pull| pull.header.title.value = title.into());
    let labelled =
        || ana().edit(|item| item.header.labels = Some(Seen::new(hour(100), vec!["WIP".into()])));
    check([
        ("flagged", ana().ask(1, "@bo").does(2, "ana", ConvertedToDraft), Author, 2),
        ("by title", titled("[WIP] Change").approve(1, "bo"), Author, 0),
        ("retitled to WIP", titled("wip: x").names(3, "ana", Renamed, "x"), Author, 3),
        ("retitled from WIP", ana().names(3, "ana", Renamed, "WIP x"), Reviewers, 3),
        ("by label", labelled().names(2, "ana", Labeled, "WIP"), Author, 2),
        ("a label without events", labelled(), Author, 0),
        (
            "unlabelled",
            ana().names(1, "ana", Labeled, "wip").names(4, "bo", Unlabeled, "wip"),
            Reviewers,
            4,
        ),
        ("ready, but still WIP", titled("WIP").does(2, "ana", ReadyForReview), Author, 0),
    ]);
}

#[test]
fn a_request_after_the_last_response_passes_the_turn_to_reviewers() {
    let objected = || ana().object(1, "bo");
    let asked_by = |who| objected().names(2, who, ReviewRequested, "@cy");
    check([
        ("after an approval", ana().approve(1, "bo").ask(6, "@bo"), Reviewers, 6),
        ("by a reviewer", asked_by("bo"), Reviewers, 2),
        ("by a bot", asked_by("k8s-ci-robot"), Reviewers, 2),
        ("made again", ana().ask(0, "@cy").approve(1, "bo").ask(3, "@cy"), Reviewers, 3),
        ("before the last response", ana().ask(0, "@cy").approve(1, "bo"), Merge, 1),
        ("withdrawn", asked_by("bo").names(3, "bo", ReviewRequestRemoved, "@cy"), Author, 3),
        ("to the owner", objected().names(2, "bo", ReviewRequested, "@ana"), Author, 1),
        (
            "begun again when ready",
            ana().ask(0, "@cy").approve(1, "bo").does(2, "ana", ConvertedToDraft).does(
                5,
                "ana",
                ReadyForReview,
            ),
            Reviewers,
            5,
        ),
    ]);
}

#[test]
fn an_approved_one_waits_on_a_merge_unless_a_review_is_still_needed() {
    let listed = |pull: &mut Pull| {
        pull.header.requested = Some(Seen::new(hour(100), Requested::new([], ["core"])));
    };
    let required = |pull: &mut Pull| pull.header.review_required = Some(Seen::new(hour(100), true));
    let two = || ana().edit(|pull| pull.required_approvals = 2).approve(1, "bo");
    check([
        ("approved", ana().say(1, "cy", "Why?").approve(2, "bo"), Merge, 2),
        ("a team is asked", ana().ask(0, "core").approve(1, "di"), Reviewers, 0),
        ("a member answered", ana().ask(0, "core").approve(1, "bo"), Merge, 1),
        ("still listed", ana().ask(0, "core").approve(1, "bo").edit(listed), Reviewers, 0),
        ("GitHub wants more", ana().approve(1, "bo").edit(required), Reviewers, 0),
        ("one of two", two(), Reviewers, 0),
        ("the same one twice", two().approve(2, "bo"), Reviewers, 0),
        ("two of two", two().approve(2, "cy"), Merge, 2),
    ]);
}

#[test]
fn commands_approve_and_cancel() {
    let lgtm = || ana().say(1, "bo", "/lgtm");
    let unlabel = |pull: Pull, who| pull.names(4, who, Unlabeled, "lgtm");
    check([
        ("with an argument", ana().say(1, "bo", "/approve no-issue"), Merge, 1),
        ("cancelled", lgtm().say(2, "bo", "/lgtm cancel"), Reviewers, 2),
        ("cancelled by another", lgtm().say(2, "cy", "/lgtm cancel"), Merge, 1),
        ("a bot removes the label", unlabel(lgtm(), "k8s-ci-robot"), Reviewers, 4),
        ("a person removes it", unlabel(lgtm(), "cy"), Merge, 1),
        ("it was /approve", unlabel(ana().say(1, "bo", "/approve"), "k8s-ci-robot"), Merge, 1),
    ]);
}

#[test]
fn only_the_owners_move_answers_a_response() {
    let objected = || ana().object(1, "bo");
    let update = |event: &mut Event| event.hints = Hints::BRANCH_UPDATE;
    let pushed = objected().names(0, "", Committed, "a").names(0, "", Committed, "b");
    check([
        ("a commit", objected().does(2, "", Committed), Reviewers, 2),
        ("a colleague's commit", objected().does(2, "cy", Committed), Reviewers, 2),
        ("a bot's commit", objected().does(2, "dependabot[bot]", Committed), Author, 1),
        ("Update branch", objected().with(2, Committed, "", update), Author, 1),
        ("another's force push", objected().does(2, "cy", ForcePushed), Author, 1),
        ("an old commit, pushed later", pushed.names(7, "ana", Pushed, "a..b"), Reviewers, 7),
        ("a reply", objected().say(2, "ana", "Because."), Reviewers, 2),
        ("a command", objected().say(2, "ana", "/retest\n/approve"), Author, 1),
        ("a call to a bot", objected().say(2, "ana", "@dependabot rebase"), Author, 1),
        ("a reviewer's call to a bot", ana().say(1, "bo", "@codex review"), Reviewers, 0),
        ("a mention of a person", ana().say(1, "bo", "@ana why?"), Author, 1),
    ]);
}

#[test]
fn a_passer_by_neither_approves_nor_objects() {
    check([
        ("a comment", ana().say(1, "stranger", "+1"), Reviewers, 0),
        ("an approval", ana().approve(1, "stranger"), Reviewers, 0),
        ("a review", ana().object(1, "stranger"), Author, 1),
        ("an objection", ana().object(1, "stranger").approve(2, "bo"), Merge, 2),
        ("once asked", ana().ask(0, "@stranger").approve(1, "stranger"), Merge, 1),
    ]);
}

#[test]
fn an_agents_pull_request_is_its_assignees() {
    let owned = || {
        by(AGENT)
            .names(0, AGENT, Assigned, "@copilot-swe-agent[bot]")
            .names(0, AGENT, Assigned, "@ana")
    };
    let assigned_bots = by("dependabot[bot]").names(0, "bo", Assigned, "@ana");
    check([
        ("the owner approves", owned().approve(1, "ana"), Reviewers, 0),
        ("another objects", owned().object(1, "bo"), Author, 1),
        ("the agent pushes", owned().object(1, "bo").does(2, AGENT, Committed), Reviewers, 2),
        ("the agent replies", owned().object(1, "bo").say(2, AGENT, "Done."), Reviewers, 2),
        ("nobody is assigned", by(AGENT).object(1, "bo"), Reviewers, 0),
        ("another bot's", assigned_bots.object(1, "bo"), Reviewers, 0),
    ]);
}

#[test]
fn each_holder_has_a_reason_and_a_time_of_their_own() {
    use HoldReason as Why;
    let two = |pull: &mut Pull| pull.required_approvals = 2;
    let cases = [
        (ana(), vec![]),
        (
            ana().ask(0, "@bo").object(1, "di").does(5, "ana", ForcePushed).ask(8, "@cy"),
            vec![("bo", Why::Requested, 5), ("cy", Why::Requested, 8)],
        ),
        (ana().ask(0, "@bo").object(1, "di"), vec![("ana", Why::ChangesRequested, 1)]),
        (ana().say(1, "di", "Why?"), vec![("ana", Why::Commented, 1)]),
        (
            ana()
                .edit(two)
                .approve(1, "bo")
                .object(2, "cy")
                .object(3, "stranger")
                .say(4, "ana", "Done."),
            vec![("cy", Why::ReviewedBefore, 4)],
        ),
        (ana().approve(1, "bo"), vec![("ana", Why::Approved, 1)]),
        (by("dependabot[bot]").approve(1, "bo"), vec![("bo", Why::Approved, 1)]),
    ];
    for (pull, expected) in cases {
        let found = pull
            .facts()
            .open
            .unwrap()
            .standing
            .holders
            .into_iter()
            .map(|hold| (hold.who, hold.reason, hold.since));
        let wanted = expected.iter().map(|&(who, why, at)| (Asked::Person(id(who)), why, hour(at)));
        assert_eq!(Vec::from_iter(found), Vec::from_iter(wanted));
    }
}

#[test]
fn only_people_keep_a_pull_request_awake() {
    let last_active = |pull: Pull| pull.facts().open.unwrap().last_active_at.time();
    let talked = || ana().say(3, "bo", "Why?");
    assert_eq!(last_active(ana()), hour(0));
    assert_eq!(
        last_active(talked().say(9, "k8s-ci-robot", "Stale.").names(9, "bo", Labeled, "x")),
        hour(3)
    );
    assert_eq!(last_active(talked().does(9, "", Committed)), hour(9));
}
