//! One pull request: whose turn it was as a bar, and its timeline.

use askama::Template;

use super::parts::{Linked, Stat};
use super::pull_code::{CodeParts, first_names};
use super::{Layout, Page, render};
use crate::charts::svg;
use crate::model::dimensions::{self, Dimension, NONE, UNKNOWN};
use crate::model::{Clock, EventKind, Moment, Query, Stage, Verdict};
use crate::reports::delivery::ShipmentName;
use crate::reports::pull::{Participant, PullDetail, Request, TimelineEvent};
use crate::snapshot::Fate;
use crate::web::request_context::{ItemPath, RequestContext};
use crate::words::Link;
use crate::{reports, words};

#[derive(Template)]
#[template(path = "pull.html")]
struct PullPage<'a> {
    layout: Layout,
    detail: &'a PullDetail,
    outcome: String,
    stats: Vec<Stat>,
    bar: Option<String>,
    /// Each with its colour and its length.
    turns: Vec<(&'static str, String, String)>,
    /// Each with its length.
    stages: Vec<(&'static str, String)>,
    entries: Vec<Entry>,
    milestone: Option<Linked>,
    /// The label and the values of each dimension that the page does not show otherwise.
    dimensions: Vec<(&'static str, String)>,
    code: CodeParts,
}

struct Entry {
    actor: String,
    did: String,
    when: String,
    instant: String,
    is_major: bool,
}

pub(crate) async fn page(path: ItemPath, mut request: RequestContext) -> Page {
    request.wants_dimensions = true;
    let (view, repo, number) = request.open_item(path).await?;
    let detail = reports::pull::report(&view, &request.app.snapshots, &repo, number).await?;
    let (filter, pull) = (&detail.context.filter, &detail.pull);
    let stage = |(stage, seconds): (&Stage, &Option<i64>)| {
        let seconds = seconds.filter(|seconds| *seconds > 0)?;
        let length = words::wait(Some(seconds), pull, filter.clock);
        Some((stage.label(), length))
    };
    let on_bar = |event: &TimelineEvent| {
        let is_push = ["committed", "force_pushed"].contains(&event.kind);
        let shown = !event.is_bot
            && (is_push || ["reviewed", "commented", "review_requested"].contains(&event.kind));
        shown.then(|| format!("{} {}", actor(event), did(event, &detail)))
    };
    let mut layout = Layout::undated(&request, &view, &(pull.repo.clone() + &pull.reference()))
        .of_one_item(&request, "/pulls");
    layout.title = format!("{} · {}", pull.title, layout.title);
    render(&PullPage {
        code: CodeParts::new(&detail, &request.path, &layout.query),
        outcome: outcome(&detail),
        stats: stats(&detail, &layout.query),
        bar: svg::life(&detail, on_bar),
        stages: detail.stages.iter().filter_map(stage).collect(),
        turns: turns(&detail),
        entries: entries(&detail),
        dimensions: dimensions(&detail),
        milestone: detail.milestone.as_ref().map(|milestone| {
            let path = Link::milestone_path(&pull.repo, milestone.number);
            Linked::new(&milestone.title, Link::page(format!("{path}{}", layout.query)))
        }),
        layout,
        detail: &detail,
    })
}

/// In the order in which they first came.
fn turns(detail: &PullDetail) -> Vec<(&'static str, String, String)> {
    let mut totals = Vec::<(&str, String, i64)>::new();
    for stretch in detail.stretches.iter().filter(|stretch| stretch.seconds > 0) {
        let (hue, name) = svg::turn_of(stretch);
        match totals.iter_mut().find(|total| total.1 == name) {
            Some(total) => total.2 += stretch.seconds,
            None => totals.push((hue.class_and_value().0, name, stretch.seconds)),
        }
    }
    let length = |seconds| words::wait(Some(seconds), &detail.pull, detail.context.filter.clock);
    totals.into_iter().map(|(class, name, seconds)| (class, name, length(seconds))).collect()
}

fn dimensions(detail: &PullDetail) -> Vec<(&'static str, String)> {
    const SHOWN: [&str; 8] =
        ["repo", "author", "reviewer", "label", "base", "milestone", "size", "opened_by"];
    let row = |dimension: &&Dimension| {
        let values = detail.pull.dimensions.get(dimension.name)?.iter().flatten();
        let is_usual = |value: &str| {
            [UNKNOWN, "false", "change", "open", "merged"].contains(&value)
                || (value == NONE && dimension.fixed_values().is_empty())
        };
        let labels = Vec::from_iter(
            values
                .filter(|value| !is_usual(value))
                .map(|value| dimension.label_of(value).to_owned()),
        );
        (!labels.is_empty()).then(|| (dimension.label, first_names(&labels)))
    };
    dimensions::ALL
        .iter()
        .filter(|dimension| !SHOWN.contains(&dimension.name))
        .filter_map(row)
        .collect()
}

fn outcome(detail: &PullDetail) -> String {
    let (filter, pull) = (&detail.context.filter, &detail.pull);
    let day = |time| words::day(filter.day_of(time));
    let opened =
        format!("Opened by {} on {}", words::owner(pull).unwrap_or_default(), day(pull.opened_at));
    let ender = if pull.merged_at.is_some() { &detail.merged_by } else { &detail.closed_by };
    let by = ender.as_ref().map(|login| format!(" by {login}")).unwrap_or_default();
    match (pull.closed_at, pull.waiting_on.zip(pull.waiting_since)) {
        (Some(end), _) => format!("{opened}, {}{by} on {}", pull.state, day(end)),
        (None, Some((turn, since))) => {
            let (why, side) =
                (words::why(&detail.holders, pull.blocked_by, Some(turn)), words::whose_turn(turn));
            let now = match &detail.holders[..] {
                _ if pull.blocked_by.is_some() => format!("It is blocked: {why}"),
                [] => format!("Nobody holds it: {why}"),
                holders => {
                    format!("It is with {}: {why}", words::holders(holders, since, filter.clock))
                }
            };
            format!("{opened}. It has waited {side} since {}. {now}", day(since))
        }
        (None, None) => opened,
    }
}

fn stats(detail: &PullDetail, query: &Query) -> Vec<Stat> {
    let (pull, clock) = (&detail.pull, detail.context.filter.clock);
    let stat = |label, seconds: Option<i32>| {
        Stat::new(label, Linked::plain(words::wait(seconds, pull, clock)))
    };
    // Bounds are within days of each other, so hours show them best.
    let bound = |seconds: i64| match seconds {
        ..3600 => words::duration(seconds as f64, Clock::Calendar),
        _ => format!("{} h", words::decimal(seconds as f64 / 3600.0)),
    };
    let bounds = detail.open_to_merge_bounds.as_ref().filter(|bounds| bounds.max > bounds.min);
    let bounds = bounds
        .map(|bounds| Linked::plain(format!("{} to {}", bound(bounds.min), bound(bounds.max))));
    let no_drafts = (!detail.drafts_known).then(|| Linked::plain("the source cannot show drafts"));
    let says_more = pull.open_to_merge != pull.time_to_merge || bounds.is_some();
    let to_merge =
        pull.merged_at.map(|_| stat("Time to merge", pull.time_to_merge).noting(no_drafts));
    let stats = [
        to_merge,
        says_more.then(|| stat("Open to merge", pull.open_to_merge).noting(bounds)),
        Some(stat("First response", pull.first_response)),
        Some(stat("First review", pull.first_review)),
        shipped(detail, query),
    ];
    stats.into_iter().flatten().collect()
}

fn shipped(detail: &PullDetail, query: &Query) -> Option<Stat> {
    let stat = |value| Stat::new("Shipped", value);
    match (&detail.code.shipped, detail.code.unshipped) {
        (Some(shipment), _) => {
            let link = |text: String, shipment: &ShipmentName| {
                let path = Link::shipment_path(&detail.pull.repo, shipment);
                Linked::new(text, Link::page(format!("{path}{query}")))
            };
            let day = |at| words::day(detail.context.filter.day_of(at));
            let later =
                |what: &str, it: &ShipmentName| link(format!("{what} on {}", day(it.at)), it);
            // A tile shows only its first note at once.
            let shipped = stat(Linked::plain(day(shipment.at)))
                .noting(
                    detail
                        .code
                        .rolled_back
                        .as_ref()
                        .map(|it| later("rolled back", it).classed("bad")),
                )
                .noting(detail.code.shipped_again.as_ref().map(|it| later("shipped again", it)))
                .noting(link(format!("in {}", shipment.name), shipment));
            Some(shipped)
        }
        (None, Some(Fate::Unknown(cause))) => {
            Some(stat(Linked::plain("Unknown")).saying(words::delivery::doubt(cause)))
        }
        (None, fate) => fate.map(|_| stat(Linked::plain("Not yet"))),
    }
}

/// Files seldom say whose a commit is, and it need not be the author's.
fn actor(event: &TimelineEvent) -> &str {
    event.actor.as_deref().unwrap_or(if event.kind == "committed" { "A commit" } else { "Someone" })
}

fn did(event: &TimelineEvent, detail: &PullDetail) -> String {
    use EventKind::*;
    let subject = event.subject.as_deref().unwrap_or_default();
    let team = || {
        if subject.is_empty() { "an unknown team".to_owned() } else { format!("team {subject}") }
    };
    let whom = event.person.clone().unwrap_or_else(team);
    let is_author = event.actor.as_ref().is_some_and(|actor| {
        [detail.pull.author.as_ref(), detail.pull.owner.as_ref()].contains(&Some(actor))
    });
    let Ok(kind) = event.kind.parse() else { return "opened it".to_owned() };
    let text = match (kind, event.verdict) {
        (Reviewed | Commented, Some(Verdict::Approved)) if event.is_passer_by => {
            "approved as a passer-by, which does not count"
        }
        (Commented, _) if event.is_passer_by => "commented as a passer-by",
        (Reviewed | Commented, Some(Verdict::Approved)) => "approved",
        (Reviewed, Some(Verdict::ChangesRequested)) => "requested changes",
        (Reviewed | LineCommented, _) if is_author => "replied on the code",
        (Reviewed | LineCommented, _) => "reviewed",
        (Commented, _) if event.is_command => "gave a command",
        (Commented, _) => "commented",
        (Committed, _) if event.actor.is_none() => "was added",
        (Committed | Pushed, _) => "committed",
        (Renamed, _) => return format!("changed the title from “{subject}”"),
        (CommentDeleted, _) => "deleted a comment",
        (Transferred, _) => "moved it to another repository",
        (Deleted, _) => "deleted it",
        (ForcePushed, _) => "force-pushed",
        (ReadyForReview, _) => "marked it ready for review",
        (ConvertedToDraft, _) => "made it a draft",
        (ReviewRequested, _) => return format!("asked {whom} to review"),
        (ReviewRequestRemoved, _) => return format!("withdrew the request to {whom}"),
        (ReviewDismissed, _) if event.person.is_some() => {
            return format!("dismissed {whom}'s review");
        }
        (ReviewDismissed, _) => "dismissed a review",
        (Labeled, _) => return format!("added the label {subject}"),
        (Unlabeled, _) => return format!("removed the label {subject}"),
        (Milestoned, _) => return format!("added it to {subject}"),
        (Demilestoned, _) => return format!("removed it from {subject}"),
        (Assigned, _) => {
            return format!("assigned {}", event.person.as_deref().unwrap_or("someone"));
        }
        (Unassigned, _) => {
            return format!("unassigned {}", event.person.as_deref().unwrap_or("someone"));
        }
        (BaseChanged | Retargeted, _) if subject.is_empty() => "changed its base branch",
        (BaseChanged | Retargeted, _) => return format!("changed its base branch from {subject}"),
        (AutoMergeEnabled, _) => "enabled auto-merge",
        (AutoMergeDisabled, _) => "disabled auto-merge",
        (AddedToMergeQueue, _) => "added it to the merge queue",
        (RemovedFromMergeQueue, _) => "removed it from the merge queue",
        (Merged, _) => "merged it",
        (Closed, _) => "closed it",
        (Reopened, _) => "reopened it",
        (Unknown, _) => "did something that the source does not name",
    };
    text.to_owned()
}

/// A run of the same thing by the same account is one entry.
fn entries(detail: &PullDetail) -> Vec<Entry> {
    let filter = &detail.context.filter;
    let is_repeat = |a: &TimelineEvent, b: &TimelineEvent| {
        a.actor == b.actor
            && filter.day_of(a.at) == filter.day_of(b.at)
            && did(a, detail) == did(b, detail)
    };
    let entry = |run: &[TimelineEvent]| {
        let event = &run[0];
        let times = if run.len() > 1 { format!(", {} times", run.len()) } else { String::new() };
        let turns =
            ["opened", "merged", "closed", "reopened", "ready_for_review", "converted_to_draft"];
        let (actor, did) = match run.len() {
            2.. if event.actor.is_none() && event.kind == "committed" => {
                (format!("{} commits", run.len()), "were added".to_owned())
            }
            _ => (actor(event).to_owned(), did(event, detail) + &times),
        };
        Entry {
            actor,
            did,
            when: words::rough_moment(event.moment, filter),
            instant: event.at.to_rfc3339(),
            is_major: event.is_response || turns.contains(&event.kind),
        }
    };
    let mut entries = Vec::from_iter(detail.events.chunk_by(is_repeat).map(entry));
    let shipments = [
        (&detail.code.shipped_again, "shipped it again"),
        (&detail.code.rolled_back, "rolled it back"),
        (&detail.code.shipped, "shipped it"),
    ];
    // The latest goes in first, so that it moves no earlier one's place.
    for (shipment, did) in shipments {
        let Some(shipment) = shipment else { continue };
        let runs = detail.events.chunk_by(is_repeat);
        let place = runs
            .filter(|run| {
                run[0].at <= shipment.at.max(detail.pull.merged_at.unwrap_or(shipment.at))
            })
            .count();
        let shipped = Entry {
            actor: shipment.name.clone(),
            did: did.to_owned(),
            when: words::rough_moment(Moment::exact(shipment.at), filter),
            instant: shipment.at.to_rfc3339(),
            is_major: true,
        };
        entries.insert(place, shipped);
    }
    entries
}

impl PullPage<'_> {
    fn answer(&self, review_request: &Request) -> String {
        let clock = self.detail.context.filter.clock;
        match review_request.response_time {
            None => review_request.outcome.to_string(),
            seconds => format!("answered in {}", words::wait(seconds, &self.detail.pull, clock)),
        }
    }

    fn part(&self, participant: &Participant) -> String {
        let counts = [(participant.reviews, "review"), (participant.comments, "comment")];
        let counts = counts.into_iter().filter(|(count, _)| *count > 0);
        let parts = counts.map(|(count, noun)| words::plural(count as i64, noun));
        Vec::from_iter(parts.chain(participant.dismissed.then(|| "dismissed".to_owned())))
            .join(", ")
    }
}
