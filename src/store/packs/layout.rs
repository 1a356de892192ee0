//! Ties the layout of packed facts to `ANALYSIS_VERSION`.

use serde::Serialize;

use super::facts::{
    Addressee, Clocks, Comment, EventTime, FirstResponse, Merge, MergeTimes, Opening, Request,
    Review, ReviewTimes,
};
use crate::analysis::ANALYSIS_VERSION;
use crate::model::{ActorId, Check, CheckSummary, Conclusion, PullState, Push, stable_hash};

/// Each version's layout. A stored pack has it for good, so lines are added and never changed.
const LAYOUTS: &[(i32, u64)] = &[
    (2, 8019297948913650594),
    (3, 10759456552759635770),
    (4, 3304303544956042748),
    (5, 3304303544956042748),
];

/// The JSON has the fields' names and order, and the bytes have their encoding.
fn describe(fact: &impl Serialize) -> String {
    let bytes = postcard::to_stdvec(fact).unwrap();
    format!("{} {}", serde_json::to_string(fact).unwrap(), hex::encode(bytes))
}

fn layout() -> u64 {
    let (actor, author, assignee) = (ActorId(1), ActorId(2), Some(ActorId(3)));
    let (at, when) = (1_700_000_000, EventTime { at: 1_700_000_001, gap: Some(4) });
    let (author_is_bot, is_bot, number, slack, lines) = (true, false, 5, 6, Some(7));
    let clocks = Some(Clocks { calendar: 8, business: 9 });
    let times = Clocks::each(|_| MergeTimes {
        open_to_merge: 10,
        draft: 11,
        closed: 12,
        first_review: Some(13),
        first_response: Some(14),
        review: Some(ReviewTimes {
            awaiting_review: 15,
            approved: 16,
            on_reviewers: 17,
            on_author: 18,
            re_reviews: vec![19],
        }),
    });
    let waited = Clocks { calendar: 21, business: 22 };
    let responses = [
        FirstResponse::Unknown,
        FirstResponse::After(waited),
        FirstResponse::None { waited, since: Some(at) },
    ];
    let opening = |(&state, response)| Opening {
        at,
        author,
        author_is_bot,
        state,
        lifetime: clocks,
        assignee,
        number,
        slack,
        response,
        lines,
    };
    let request = |to| Request { when, to, is_unanswered: true, response: clocks, slack, number };
    let facts = [
        describe(&Vec::from_iter(PullState::ALL.iter().zip(responses).map(opening))),
        describe(&Merge {
            at,
            number,
            author,
            author_is_bot,
            reviewed: Some(true),
            responded: Some(false),
            bot_reviewed: true,
            drafts_known: false,
            verdicts_known: true,
            slack,
            lines,
            rounds: Some(20),
            base: Some("main"),
            labels: "a\nb",
            times,
            assignee,
            responses: Some(21),
        }),
        describe(&Review {
            when,
            actor,
            is_bot,
            author,
            author_is_bot,
            number,
            lines,
            assignee,
            is_discounted: true,
        }),
        describe(&Comment { when, actor, is_bot, is_by_author: true, is_instant: false, number }),
        describe(&[Addressee::Person(actor), Addressee::Team("core")].map(request)),
        describe(&CheckSummary::default()),
        describe(&Push {
            commit: "a".into(),
            started_at: Some(at),
            time_to_green: Some(22),
            checks: Vec::from_iter(Conclusion::ALL.iter().map(|it| Check {
                name: "b".into(),
                conclusion: *it,
                seconds: Some(23),
                required: None,
                flaky: true,
            })),
        }),
    ];
    stable_hash(&facts.each_ref().map(String::as_str))
}

#[test]
fn a_new_layout_has_a_new_version() {
    assert!(LAYOUTS.is_sorted_by(|a, b| a.0 < b.0), "each version has one layout");
    assert_eq!(
        LAYOUTS.last(),
        Some(&(ANALYSIS_VERSION, layout())),
        "raise ANALYSIS_VERSION, and add a line with the new layout to LAYOUTS"
    );
}
