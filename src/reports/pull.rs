//! One pull request, with its stages and its timeline.

use std::collections::BTreeMap;

use chrono::{DateTime, Utc};
use serde::Serialize;
use utoipa::ToSchema;

use super::pulls::{self, Pull};
use super::{Context, View};
use crate::analysis::{Cast, Course, Response, Timeline, analyse};
use crate::model::{
    ActorId, Asked, Event, EventKind, Facts, ItemKind, Moment, Outcome, Stage, Tone, Turn, Verdict,
};
use crate::store::read::{ReadError, Result};

#[derive(Debug, Serialize, ToSchema)]
pub struct PullDetail {
    #[serde(flatten)]
    pub context: Context,
    #[serde(flatten)]
    pub pull: Pull,
    pub merged_by: Option<String>,
    pub closed_by: Option<String>,
    pub milestone: Option<MilestoneName>,
    /// The least and the most that `open_to_merge` can be, in calendar seconds.
    pub open_to_merge_bounds: Option<Bounds>,
    /// Seconds in each stage, so far if it is open; `null` where the source cannot tell.
    #[schema(value_type = BTreeMap<String, Option<i64>>)]
    pub stages: BTreeMap<Stage, Option<i64>>,
    /// The source shows when it was a draft.
    pub drafts_known: bool,
    pub stretches: Vec<Stretch>,
    pub requests: Vec<Request>,
    /// The people, other than the author, who reviewed it.
    pub reviewers: Vec<Participant>,
    pub bots: Vec<Participant>,
    pub events: Vec<TimelineEvent>,
}

#[derive(Debug, Serialize, ToSchema)]
pub struct MilestoneName {
    pub number: i32,
    pub title: String,
}

#[derive(Debug, Serialize, ToSchema)]
pub struct Bounds {
    pub min: i64,
    pub max: i64,
}

#[derive(Debug, Serialize, ToSchema)]
pub struct Stretch {
    pub stage: Stage,
    pub waiting_on: Option<Turn>,
    pub from: DateTime<Utc>,
    pub to: DateTime<Utc>,
    pub seconds: i64,
}

#[derive(Debug, Serialize, ToSchema)]
pub struct Request {
    /// A login, or a team's slug.
    pub reviewer: String,
    pub is_team: bool,
    pub at: DateTime<Utc>,
    pub outcome: Outcome,
    pub response_time: Option<i64>,
}

#[derive(Debug, Serialize, ToSchema)]
pub struct Participant {
    pub login: String,
    pub reviews: usize,
    pub comments: usize,
    /// One of the reviews was dismissed.
    pub dismissed: bool,
}

#[derive(Debug, Serialize, ToSchema)]
pub struct TimelineEvent {
    /// `opened`, or one of the stored kinds of event.
    pub kind: &'static str,
    /// The middle of the range from `earliest` to `latest`.
    pub at: DateTime<Utc>,
    #[serde(flatten)]
    pub moment: Moment,
    pub actor: Option<String>,
    pub is_bot: bool,
    /// It is a person's response, which stops the clock of the first response.
    pub is_response: bool,
    pub is_command: bool,
    pub verdict: Option<Verdict>,
    /// Whom it asks or assigns, or whose review it dismisses.
    pub person: Option<String>,
    /// A label, a milestone's title, a team or a commit's hash.
    pub subject: Option<String>,
}

pub async fn report(view: &mut View, repo: &str, number: i32) -> Result<PullDetail> {
    let missing = || ReadError::NotFound(format!("Pull request {repo}#{number}"));
    let key = (view.reader.repo_named(repo)?.id, number);
    let pull = pulls::by_keys(view, &[key]).await?.pop().ok_or_else(missing)?;
    let stored = view.reader.item(key).await?.filter(|(item, _)| item.kind == ItemKind::Pull);
    let (item, cast) = stored.ok_or_else(missing)?;
    let rules = view.reader.rules.clone();
    let mut timeline = Timeline::new(&item, &rules, &cast);
    if let Some(as_of) = view.filter().as_of {
        timeline = timeline.and_then(|timeline| timeline.until(as_of));
    }
    let timeline = timeline.ok_or_else(missing)?;
    let facts = analyse(&timeline, &rules, &cast);
    let (header, clock) = (&timeline.header, view.filter().clock);

    let course = Course::of(&timeline, &cast);
    let end = timeline.ended_at().unwrap_or(view.now().max(course.current().start));
    let stretches = Vec::from_iter(course.until(end).map(|(stretch, to)| Stretch {
        stage: stretch.stage,
        waiting_on: stretch.turn,
        from: stretch.start,
        to,
        seconds: rules.calendar.span(stretch.start, to).on(clock),
    }));
    let is_known = timeline.covers_all(timeline.coverage.reviews.min(timeline.coverage.comments));
    let time_in = |stage: &Stage| {
        let seconds = stretches.iter().filter(|s| s.stage == *stage).map(|s| s.seconds).sum();
        (*stage, (is_known || !stage.counts()).then_some(seconds))
    };
    let in_milestone = facts.stays.iter().find(|stay| stay.left_at.is_none());
    let milestones = view.reader.milestones().await?.into_iter();
    let milestone = in_milestone.and_then(|stay| {
        milestones.filter(|stored| stored.repo_id == key.0).find(|stored| match stay.milestone {
            Some(number) => stored.newest.number == number,
            None => stay.title.as_ref().is_some_and(|title| stored.titles.contains(title)),
        })
    });
    let login = |id: ActorId| cast.login(id).to_owned();
    let last_close = timeline.events.iter().rfind(|event| event.kind == EventKind::Closed);
    let (bots, reviewers) = participants(&timeline, &facts, &cast);
    Ok(PullDetail {
        context: view.context.clone(),
        pull,
        merged_by: header.merged_by.map(login),
        closed_by: last_close
            .and_then(|close| close.actor)
            .filter(|_| timeline.end().is_some())
            .map(login),
        milestone: milestone
            .map(|m| MilestoneName { number: m.newest.number, title: m.newest.title }),
        open_to_merge_bounds: header.merged.map(|merged| {
            let (min, max) = header.opened.bounds_until(merged);
            Bounds { min, max }
        }),
        stages: Stage::ALL.iter().map(time_in).collect(),
        drafts_known: timeline.covers_all(timeline.coverage.states),
        stretches: if is_known { stretches } else { Vec::new() },
        requests: requests(&facts, &cast, view),
        reviewers,
        bots,
        events: events(&timeline, &cast),
    })
}

fn requests(facts: &Facts, cast: &Cast, view: &View) -> Vec<Request> {
    let mut requests = Vec::from_iter(facts.requests.iter().map(|request| Request {
        reviewer: match &request.asked {
            Asked::Person(person) => cast.login(*person).to_owned(),
            Asked::Team(slug) => slug.clone(),
        },
        is_team: matches!(request.asked, Asked::Team(_)),
        at: request.at,
        outcome: request.outcome,
        response_time: request.response.map(|span| span.on(view.filter().clock)),
    }));
    requests.sort_by(|a, b| (a.at, &a.reviewer).cmp(&(b.at, &b.reviewer)));
    requests
}

fn reviewer_of(timeline: &Timeline, dismissal: &Event) -> Option<ActorId> {
    let is_it =
        |event: &&Event| event.kind == EventKind::Reviewed && event.id == dismissal.review_id;
    dismissal.review_id.and(timeline.events.iter().find(is_it)?.actor)
}

/// Bots that took part, and people who reviewed.
fn participants(
    timeline: &Timeline,
    facts: &Facts,
    cast: &Cast,
) -> (Vec<Participant>, Vec<Participant>) {
    let reviewing = facts.reviews.iter().map(|review| review.actor);
    let commenting =
        facts.comments.iter().filter(|comment| comment.is_bot).map(|comment| comment.actor);
    let (mut seen, mut bots, mut people) = (Vec::new(), Vec::new(), Vec::new());
    for actor in reviewing.chain(commenting) {
        if seen.contains(&actor) {
            continue;
        }
        seen.push(actor);
        let dismissals = timeline.events.iter().filter(|e| e.kind == EventKind::ReviewDismissed);
        let group = if cast.is_bot(actor) { &mut bots } else { &mut people };
        group.push(Participant {
            login: cast.login(actor).to_owned(),
            reviews: facts.reviews.iter().filter(|review| review.actor == actor).count(),
            comments: facts.comments.iter().filter(|comment| comment.actor == actor).count(),
            dismissed: dismissals
                .into_iter()
                .any(|event| reviewer_of(timeline, event) == Some(actor)),
        });
    }
    (bots, people)
}

fn events(timeline: &Timeline, cast: &Cast) -> Vec<TimelineEvent> {
    let header = &timeline.header;
    let shown = |event: &Event| {
        let response = Response::of(event, header.author, cast);
        let person = event.person.or_else(|| reviewer_of(timeline, event));
        TimelineEvent {
            kind: event.kind.as_str(),
            at: event.at.midpoint(),
            moment: event.at,
            actor: event.actor.map(|actor| cast.login(actor).to_owned()),
            is_bot: event.actor.is_some_and(|actor| cast.is_bot(actor)),
            is_response: response.is_some(),
            is_command: event.tone == Tone::Command,
            verdict: response.and_then(|response| response.verdict).or(event.verdict),
            person: person.map(|person| cast.login(person).to_owned()),
            subject: event.subject.clone(),
        }
    };
    let mut stored = timeline.events.clone();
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
