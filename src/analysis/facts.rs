//! Puts the parts of analysis together.

use super::activity::{Response, activity, writer};
use super::memberships::memberships;
use super::{Calendar, Participants, Rules, StageHistory, Timeline, present, requests};
use crate::model::{
    ApprovalWord, Clock, Clocks, Event, EventKind, Facts, ItemKind, Moment, PullFacts, ReviewTime,
    Span, Stage, Time, Turn, Verdict,
};

pub(crate) fn analyse(timeline: &Timeline, rules: &Rules, participants: &Participants) -> Facts {
    let header = &timeline.header;
    // A guess at the outcome would skew every figure, so such a one waits for a fuller source.
    let is_pull = timeline.kind == ItemKind::Pull && !timeline.outcome_is_unknown();
    let (reviews, comments) =
        if is_pull { activity(timeline, participants) } else { Default::default() };
    let history = is_pull.then(|| StageHistory::of(timeline, participants));
    let requests = history.as_ref().map_or(&[][..], |history| &history.requests);
    Facts {
        author: header.author,
        owner: timeline.owner(),
        author_is_bot: participants.is_bot(header.author),
        pull: history.as_ref().map(|history| pull_facts(timeline, history, (rules, participants))),
        reviews,
        comments,
        requests: requests::facts(requests, rules, participants),
        stays: memberships(timeline),
    }
}

fn pull_facts(
    timeline: &Timeline,
    history: &StageHistory,
    (rules, participants): (&Rules, &Participants),
) -> PullFacts {
    let calendar = rules.terms_of(timeline, participants).calendar;
    let Timeline { header, coverage, .. } = timeline;
    let ended_at = timeline.ended_at();
    let responses_through = coverage.reviews.min(coverage.comments);
    let time_in = |fits: &dyn Fn(Stage) -> bool, end: Time| history.time_in(fits, end, calendar);
    let wait_for = |first: Option<Moment>, through: Option<Time>| {
        let first = first.filter(|first| through >= Some(first.earliest))?;
        Some(time_in(&Stage::counts, first.midpoint()))
    };
    let happened = |first: Option<Moment>, through: Option<Time>| {
        (first.is_some() || timeline.covers_all(through)).then_some(first.is_some())
    };
    let marks = [timeline.end(), history.first_review, history.first_response];
    let widest_mark = marks.into_iter().flatten().map(Moment::width).max().unwrap_or(0);
    PullFacts {
        state: timeline.state(),
        opened_at: timeline.opened_at(),
        ended_at,
        slack: (header.opened.width() + widest_mark) / 2,
        lines: header.size.as_ref().map(|s| s.value.additions.saturating_add(s.value.deletions)),
        lifetime: ended_at.map(|end| calendar.span(timeline.opened_at(), end)),
        draft: ended_at.map(|end| time_in(&|stage| stage == Stage::Draft, end)),
        closed: ended_at.map(|end| time_in(&|stage| stage == Stage::Closed, end)),
        review_time: ended_at
            .filter(|_| timeline.covers_all(responses_through))
            .map(|end| review_time(history, end, calendar)),
        longest_turns: Clocks::each(|clock| {
            let end = ended_at.or(history.stretches.last().map(|stretch| stretch.start));
            let end = end.filter(|_| timeline.covers_all(responses_through));
            end.map_or([None; 3], |end| longest_turns(history, end, calendar, clock))
        }),
        first_review: wait_for(history.first_review, coverage.reviews),
        first_response: wait_for(history.first_response, responses_through),
        reviewed: happened(history.first_review, coverage.reviews),
        responded: happened(history.first_response, responses_through),
        bot_reviewed: timeline.before_end().iter().any(|event| {
            let actor = writer(event);
            event.kind == EventKind::Reviewed
                && participants.is_bot(actor)
                && !timeline.is_own(actor, participants)
        }),
        drafts_known: timeline.covers_all(coverage.states),
        verdicts_known: timeline.verdicts_known,
        requests_known: coverage.requests.is_some(),
        ready_at: history
            .stretches
            .iter()
            .find(|stretch| stretch.stage.counts())
            .map(|stretch| stretch.start),
        open: present::open(timeline, (rules, participants), calendar),
        uncounted_approval: uncounted_approval(timeline, participants),
        responses: timeline.covers_all(responses_through).then(|| {
            let is_response = |event: &&Event| {
                Response::of(event, timeline.owner_or_author(), participants).is_some()
            };
            timeline.before_end().iter().filter(is_response).count() as i32
        }),
        was_approved: history.verdicts.amount_to_approval(timeline.last_required_approvals()),
    }
}

fn uncounted_approval(timeline: &Timeline, participants: &Participants) -> Option<ApprovalWord> {
    let mut word = None;
    for event in timeline.before_end() {
        match Response::of(event, timeline.owner_or_author(), participants) {
            Some(response) if response.verdict == Some(Verdict::Approved) => return None,
            Some(_) => word = word.or(ApprovalWord::in_hints(event.hints)),
            None => {}
        }
    }
    word
}

fn longest_turns(
    history: &StageHistory,
    end: Time,
    calendar: &Calendar,
    clock: Clock,
) -> [Option<i64>; 3] {
    let (mut longest, mut run) = ([None; 3], (None, 0));
    for (stretch, stop) in history.until(end) {
        let turn = stretch.turn.filter(|_| stretch.stage.counts());
        let before = if run.0 == turn { run.1 } else { 0 };
        run = (turn, before + calendar.span(stretch.start, stop).on(clock));
        if let Some(turn) = turn {
            longest[turn as usize] = longest[turn as usize].max(Some(run.1));
        }
    }
    longest
}

fn review_time(history: &StageHistory, end: Time, calendar: &Calendar) -> ReviewTime {
    let mut time = ReviewTime::default();
    let mut round: Option<Span> = None;
    for (stretch, stop) in history.until(end) {
        let span = calendar.span(stretch.start, stop);
        match stretch.stage {
            Stage::AwaitingReview => time.awaiting_review += span,
            Stage::InReview => time.in_review += span,
            Stage::Approved => time.approved += span,
            Stage::Draft | Stage::Closed => {}
        }
        if stretch.turn == Some(Turn::Reviewers) {
            time.on_reviewers += span;
            time.rounds += i32::from(round.is_none());
            *round.get_or_insert_default() += span;
            continue;
        }
        if stretch.turn == Some(Turn::Author) && stretch.stage.counts() {
            time.on_author += span;
        }
        if let Some(wait) = round.take().filter(|_| time.rounds > 1 && stretch.begun_by_response) {
            time.re_reviews.push(wait);
        }
    }
    time
}
