//! One pull request, with its stages and its timeline.

use std::collections::{BTreeMap, HashMap, HashSet};

use chrono::{DateTime, Utc};
use serde::Serialize;
use utoipa::ToSchema;

use super::pull_code::{self, PullCode};
use super::pulls::Pull;
use super::queue::{NamedHold, name_holders};
use super::{Context, View};
use crate::analysis::{HoursOwner, Participants, Response, StageHistory, Timeline, analyse};
use crate::model::{
    ActorId, Asked, Event, EventKind, Facts, Hints, Item, Moment, Outcome, Push, Stage, Tone, Turn,
    Verdict,
};
use crate::query::{ReadError, Result};
use crate::settings::WorkingHours;
use crate::snapshot::{Entry, Snapshots};

#[derive(Debug, Serialize, ToSchema)]
pub(crate) struct PullDetail {
    #[serde(flatten)]
    pub context: Context,
    #[serde(flatten)]
    pub pull: Pull,
    /// The account that merged it, which may be a bot.
    pub merged_by: Option<String>,
    /// The account that last closed it.
    pub closed_by: Option<String>,
    /// The milestone that it is in.
    pub milestone: Option<MilestoneName>,
    /// The least and the most that `open_to_merge` can be, in calendar seconds.
    pub open_to_merge_bounds: Option<Bounds>,
    /// Seconds in each stage, so far if it is open; `null` where the source cannot tell.
    #[schema(value_type = BTreeMap<String, Option<i64>>)]
    pub stages: BTreeMap<Stage, Option<i64>>,
    /// The source shows when it was a draft.
    pub drafts_known: bool,
    /// Its life, as stretches of one stage and one turn.
    pub stretches: Vec<Stretch>,
    /// The team whose working hours it is timed on, or `null` for the company's.
    pub hours_of_team: Option<String>,
    #[serde(skip)]
    pub(crate) hours: WorkingHours,
    /// Who must act on it, while it is open.
    pub holders: Vec<NamedHold>,
    /// Each request for a review.
    pub requests: Vec<Request>,
    /// The people, other than the author, who reviewed it.
    pub reviewers: Vec<Participant>,
    /// The bots that reviewed or commented.
    pub bots: Vec<Participant>,
    /// Its timeline.
    pub events: Vec<TimelineEvent>,
    #[serde(flatten)]
    pub code: PullCode,
}

#[derive(Debug, Serialize, ToSchema)]
pub(crate) struct MilestoneName {
    /// Its number in the repository.
    pub number: i32,
    /// Its title.
    pub title: String,
}

#[derive(Debug, Serialize, ToSchema)]
pub(crate) struct Bounds {
    /// The least, in seconds.
    pub min: i64,
    /// The most, in seconds.
    pub max: i64,
}

#[derive(Debug, Serialize, ToSchema)]
pub(crate) struct Stretch {
    /// The stage that it was in.
    pub stage: Stage,
    /// Whose turn it was; `null` while it was closed.
    pub waiting_on: Option<Turn>,
    /// When the stretch began.
    pub from: DateTime<Utc>,
    /// When it ended, or the present.
    pub to: DateTime<Utc>,
    /// Its length in seconds.
    pub seconds: i64,
}

#[derive(Debug, Serialize, ToSchema)]
pub(crate) struct Request {
    /// A login, or a team's slug.
    pub reviewer: String,
    /// A team was asked, and not a person.
    pub is_team: bool,
    /// When the request began.
    pub at: DateTime<Utc>,
    /// The source gave no time for it, so `at` is the earliest that it can be.
    pub at_is_rough: bool,
    /// How it ended.
    pub outcome: Outcome,
    /// Seconds until it was answered.
    pub response_time: Option<i64>,
}

#[derive(Debug, Serialize, ToSchema)]
pub(crate) struct Participant {
    /// Their present login.
    pub login: String,
    /// Reviews that they gave.
    pub reviews: usize,
    /// Comments that they wrote in the conversation.
    pub comments: usize,
    /// One of the reviews was dismissed.
    pub dismissed: bool,
}

#[derive(Debug, Serialize, ToSchema)]
pub(crate) struct TimelineEvent {
    /// `opened`, or one of the stored kinds of event.
    pub kind: &'static str,
    /// The middle of the range from `earliest` to `latest`.
    pub at: DateTime<Utc>,
    #[serde(flatten)]
    pub moment: Moment,
    /// The login of whoever did it, if the source says.
    pub actor: Option<String>,
    /// A bot did it.
    pub is_bot: bool,
    /// It is a person's response, which stops the clock of the first response.
    pub is_response: bool,
    /// It is a comment that only tells a bot what to do.
    pub is_command: bool,
    /// It was written by a passer-by, whose comments and approvals are no responses.
    pub is_passer_by: bool,
    /// What a review decided.
    pub verdict: Option<Verdict>,
    /// Whom it asks or assigns, or whose review it dismisses.
    pub person: Option<String>,
    /// A label, a milestone's title, a team, a commit's hash or the title before a change.
    pub subject: Option<String>,
}

/// A snapshot holds neither events nor single checks, so this reads them first.
pub(crate) async fn report(
    view: &View,
    snapshots: &Snapshots,
    repo: &str,
    number: i32,
) -> Result<PullDetail> {
    let missing = || ReadError::NotFound(format!("Pull request {repo}#{number}"));
    let key = (view.reader.repo_named(repo)?.id, number);
    let pull = view.reader.entry(key).filter(|entry| entry.is_pull()).ok_or_else(missing)?;
    let (mut instant, mut pushes) = (snapshots.now().await?, Vec::new());
    let (item, participants) = instant.item(key).await?.ok_or_else(missing)?;
    instant.each_pushes(&[pull], &mut |_, own| pushes.extend_from_slice(own)).await?;
    drop(instant);
    detail(view, pull, (&item, participants), pushes).ok_or_else(missing)
}

fn detail(
    view: &View,
    pull: Entry<'_>,
    (item, participants): (&Item, Participants),
    pushes: Vec<Push>,
) -> Option<PullDetail> {
    let key = pull.key();
    let rules = view.reader.rules.clone();
    let mut timeline = Timeline::in_repo(key.0, item, &rules, &participants);
    if let Some(as_of) = view.filter().as_of {
        timeline = timeline.and_then(|timeline| timeline.until(as_of));
    }
    let timeline = timeline?;
    let facts = analyse(&timeline, &rules, &participants);
    let (header, clock) = (&timeline.header, view.filter().clock);

    let history = StageHistory::of(&timeline, &participants);
    let end = timeline.ended_at().unwrap_or(view.judged_at(key.0).max(history.current().start));
    let terms = rules.terms_of(&timeline, &participants);
    let stretches = Vec::from_iter(history.until(end).map(|(stretch, to)| Stretch {
        stage: stretch.stage,
        waiting_on: stretch.turn,
        from: stretch.start,
        to,
        seconds: terms.span(stretch.start, to).on(clock),
    }));
    let is_known = timeline.covers_all(timeline.coverage.reviews.min(timeline.coverage.comments));
    let drafts_known = timeline.covers_all(timeline.coverage.states);
    let time_in = |stage: &Stage| {
        let seconds = stretches.iter().filter(|s| s.stage == *stage).map(|s| s.seconds).sum();
        let is_known = match stage {
            Stage::Draft | Stage::Closed => drafts_known || seconds > 0,
            Stage::Approved => is_known && (timeline.verdicts_known || seconds > 0),
            Stage::AwaitingReview | Stage::InReview => is_known,
        };
        (*stage, is_known.then_some(seconds))
    };
    let stay = pull.stays().iter().find(|stay| stay.left_at.is_none());
    let number = stay.and_then(|stay| pull.repo.titles().number_of(stay));
    let milestone = pull.repo.kept_milestones().find(|stored| Some(stored.newest.number) == number);
    let login = |id: ActorId| participants.login(id).to_owned();
    let last_close = timeline.events.iter().rfind(|event| event.kind == EventKind::Closed);
    let (bots, reviewers) = bots_and_reviewers(&timeline, &facts, &participants);
    Some(PullDetail {
        code: pull_code::report(view, pull, &timeline, pushes),
        context: view.context.clone(),
        pull: Pull::with_all_names(view, pull),
        merged_by: header.merged_by.map(login),
        closed_by: last_close
            .and_then(|close| close.actor)
            .filter(|_| timeline.end().is_some())
            .map(login),
        milestone: milestone
            .map(|m| MilestoneName { number: m.newest.number, title: m.newest.title.clone() }),
        open_to_merge_bounds: header.merged.map(|merged| {
            let (min, max) = header.opened.bounds_until(merged);
            Bounds { min, max }
        }),
        stages: Stage::ALL.iter().map(time_in).collect(),
        hours_of_team: match terms.owner {
            HoursOwner::Team(slug) => Some(slug.to_owned()),
            _ => None,
        },
        hours: terms.hours.clone(),
        drafts_known,
        stretches: if is_known { stretches } else { Vec::new() },
        holders: view
            .reader
            .open_pull(pull)
            .map_or(Vec::new(), |open| name_holders(&view.reader, &open, &open.holders)),
        requests: requests(&facts, &participants, view),
        reviewers,
        bots,
        events: events(&timeline, &participants),
    })
}

fn requests(facts: &Facts, participants: &Participants, view: &View) -> Vec<Request> {
    let mut requests = Vec::from_iter(facts.requests.iter().map(|request| Request {
        reviewer: match &request.asked {
            Asked::Person(person) => participants.login(*person).to_owned(),
            Asked::Team(slug) => slug.clone(),
        },
        is_team: matches!(request.asked, Asked::Team(_)),
        at: request.at,
        at_is_rough: request.is_inferred,
        outcome: request.outcome,
        response_time: request.response.map(|span| span.on(view.filter().clock)),
    }));
    requests.sort_by(|a, b| (a.at, &a.reviewer).cmp(&(b.at, &b.reviewer)));
    requests
}

fn reviewers_by_review(timeline: &Timeline) -> HashMap<i64, ActorId> {
    let reviews = timeline.events.iter().filter(|event| event.kind == EventKind::Reviewed);
    reviews.filter_map(|review| review.id.zip(review.actor)).collect()
}

/// Bots that took part, and people who reviewed, each in the order of their first.
fn bots_and_reviewers(
    timeline: &Timeline,
    facts: &Facts,
    participants: &Participants,
) -> (Vec<Participant>, Vec<Participant>) {
    let reviewers = reviewers_by_review(timeline);
    let dismissals = timeline.events.iter().filter(|e| e.kind == EventKind::ReviewDismissed);
    let dismissed: HashSet<_> = dismissals.filter_map(|e| reviewers.get(&e.review_id?)).collect();
    let (mut reviews, mut comments) = (HashMap::new(), HashMap::new());
    facts.reviews.iter().for_each(|review| *reviews.entry(review.actor).or_insert(0) += 1);
    facts.comments.iter().for_each(|comment| *comments.entry(comment.actor).or_insert(0) += 1);
    let reviewing = facts.reviews.iter().map(|review| review.actor);
    let commenting =
        facts.comments.iter().filter(|comment| comment.is_bot).map(|comment| comment.actor);
    let (mut seen, mut bots, mut people) = (HashSet::new(), Vec::new(), Vec::new());
    for actor in reviewing.chain(commenting).filter(|actor| seen.insert(*actor)) {
        let group = if participants.is_bot(actor) { &mut bots } else { &mut people };
        group.push(Participant {
            login: participants.login(actor).to_owned(),
            reviews: reviews.get(&actor).copied().unwrap_or(0),
            comments: comments.get(&actor).copied().unwrap_or(0),
            dismissed: dismissed.contains(&actor),
        });
    }
    (bots, people)
}

fn events(timeline: &Timeline, participants: &Participants) -> Vec<TimelineEvent> {
    let header = &timeline.header;
    let reviewers = reviewers_by_review(timeline);
    let shown = |event: &Event| {
        let response = Response::of(event, timeline.owner_or_author(), participants);
        let person = event.person.or_else(|| reviewers.get(&event.review_id?).copied());
        TimelineEvent {
            kind: event.kind.as_str(),
            at: event.at.midpoint(),
            moment: event.at,
            actor: event.actor.map(|actor| participants.login(actor).to_owned()),
            is_bot: event.actor.is_some_and(|actor| participants.is_bot(actor)),
            is_response: response.is_some(),
            is_command: event.tone == Tone::Command && event.kind == EventKind::Commented,
            is_passer_by: event.hints.contains(Hints::PASSER_BY)
                && event.actor.is_some_and(|actor| {
                    !timeline.is_own(actor, participants) && !participants.is_bot(actor)
                }),
            verdict: response.and_then(|response| response.verdict).or(event.verdict),
            person: person.map(|person| participants.login(person).to_owned()),
            subject: event.subject.clone(),
        }
    };
    let mut stored = timeline.events.clone();
    stored.retain(|event| !event.hints.contains(Hints::INFERRED));
    if let Some(end) = timeline.end() {
        let kind = if header.merged.is_some() { EventKind::Merged } else { EventKind::Closed };
        // GitHub closes what it merges; one line says it all.
        let echoes = |e: &Event| (e.at.midpoint() - end.midpoint()).num_seconds().abs() <= 5;
        stored.retain(|e| !(kind == EventKind::Merged && e.kind == EventKind::Closed && echoes(e)));
        if !stored.iter().any(|event| event.kind == kind) {
            let place = stored.partition_point(|event| event.at.midpoint() <= end.midpoint());
            stored.insert(place, Event::new(kind, end, header.merged_by));
        }
    }
    let opening = Event::new(EventKind::Unknown, header.opened, Some(header.author));
    let mut events = Vec::from_iter(stored.iter().map(shown));
    let place = events.partition_point(|event| event.at < timeline.opened_at());
    events.insert(place, TimelineEvent { kind: "opened", ..shown(&opening) });
    events
}
