//! How long merging takes, and how milestones stand.

use crate::model::Turn;
use crate::reports::compare::{Comparison, Direction};
use crate::reports::merge::{Change, TimeToMerge, Trend};
use crate::reports::milestones::{Milestones, Progress};
use crate::reports::newcomers::Newcomers;
use crate::reports::{Outsized, Resolved};
use crate::words::{self, clip, count, list, percent, plural, subject, unbroken};

pub(crate) const NO_MERGES: &str = "No pull request was merged in this period";
/// A smaller part of all time is not worth a second sentence.
const NOTABLE_SHARE: f64 = 0.2;

pub(crate) fn time_to_merge(report: &TimeToMerge) -> String {
    let median = words::median(&report.time_to_merge, report.context.filter.clock);
    let typically = if report.merged > 2 {
        "typically "
    } else if report.merged == 2 {
        "on average "
    } else {
        ""
    };
    match report.merged {
        0 => format!("{NO_MERGES}."),
        merged => format!(
            "{} merged in this period, {typically}{median} after being ready for review.",
            subject(merged, "pull request", ["was", "were"])
        ),
    }
}

/// A wait against the period before.
pub(crate) fn change(change: &Change, filter: &Resolved) -> String {
    let before = unbroken(&words::median(&change.previous, filter.clock));
    match change.trend {
        _ if change.previous.count == 0 => "No earlier period to compare".to_owned(),
        Trend::Faster => format!("▼ from {before}"),
        Trend::Slower if change.ratio > Some(1.0) => format!("▲ from {before}"),
        Trend::Slower => "▲ Slower, counting those that still wait".to_owned(),
        Trend::NoClearChange if change.steady => format!("About the same; was {before}"),
        Trend::NoClearChange | Trend::TooFew => {
            format!("Was {before}; too little to tell if it changed")
        }
    }
}

/// What happened to time to merge after a marker, where the comparison is that marker's.
pub(crate) fn marker(report: &Comparison) -> Option<String> {
    let ((marker, figure), clock) = (report.marker.as_ref()?, report.context.filter.clock);
    let [before, after] = [figure.before, figure.value]
        .map(|median| words::maybe_duration(median, figure.approximate, clock));
    let verdict = match figure.direction {
        Direction::Up => {
            "Counting open pull requests, merging became slower, though something else may be the cause"
        }
        Direction::Down => "Merging became faster, though something else may be the cause",
        Direction::NoClearChange => "That is no clear change",
        Direction::TooFew => "There are too few pull requests to tell whether it changed",
    };
    let (text, date) = (clip(&marker.text, 80), words::day(marker.date));
    Some(format!(
        "The median time to merge was {before} before “{text}” on {date}, and {after} after it. {verdict}."
    ))
}

/// "api#12 and api#40".
fn named(few: &Outsized) -> String {
    list(
        &Vec::from_iter(
            few.pulls.iter().map(|pull| clip(pull.rsplit('/').next().unwrap_or(pull), 40)),
        ),
        "and",
    )
}

/// The end of a title about a share, where a few pull requests make much of it. Else it is empty.
pub(crate) fn owing_to(few: &Option<Outsized>) -> String {
    few.as_ref().map_or(String::new(), |few| {
        format!(", {} of that in {}", percent(Some(few.share)), named(few))
    })
}

pub(crate) fn turns(report: &TimeToMerge) -> String {
    let rounds = &report.rounds;
    let waits = [
        ("on reviewers", rounds.total_on_reviewers, &rounds.outsized_on_reviewers),
        ("on authors", rounds.total_on_author, &rounds.outsized_on_author),
        (words::whose_turn(Turn::Merge), rounds.total_on_merge, &rounds.outsized_on_merge),
    ];
    // Shares add up to the whole, which medians do not.
    let whole = waits.iter().map(|wait| wait.1).sum::<i64>() as f64;
    let shares = waits
        .iter()
        .filter(|wait| wait.1 > 0)
        .map(|(whom, total, few)| (whom, *total as f64 / whole, few));
    let parts = Vec::from_iter(
        shares.clone().map(|(whom, share, _)| format!("{} {whom}", percent(Some(share)))),
    );
    let causes =
        shares.filter(|(_, share, _)| *share >= NOTABLE_SHARE).filter_map(|(whom, _, few)| {
            let few = few.as_ref()?;
            let verb = if few.pulls.len() == 1 { "makes" } else { "make" };
            Some(format!(
                " {} alone {verb} {} of the wait {whom}.",
                named(few),
                percent(Some(few.share))
            ))
        });
    match report.merged {
        0 => format!("{NO_MERGES}."),
        merged if merged == report.reviews_unknown => {
            "The source lacks the reviews and comments that would show who was waited on."
                .to_owned()
        }
        _ if parts.is_empty() => "These pull requests were merged with no wait.".to_owned(),
        _ => format!(
            "Of all the time to merge, pull requests wait {}.{}",
            list(&parts, "and"),
            String::from_iter(causes)
        ),
    }
}

pub(crate) fn newcomers(report: &Newcomers) -> String {
    let opened = report.first.as_ref().map_or(0, |figures| figures["opened"].count);
    let waiting = match report.waiting.total {
        0 => "none is".to_owned(),
        1 => "one is".to_owned(),
        many => format!("{} are", count(many as i64)),
    };
    match opened {
        0 if report.unknown > 0 && report.returning.is_none() => {
            "It is not yet known which pull requests are someone's first.".to_owned()
        }
        _ => format!(
            "{} opened in this period. Of all first pull requests, {waiting} waiting on reviewers now.",
            subject(opened, "first pull request", ["was", "were"])
        ),
    }
}

/// `late` are those that are overdue or at risk.
pub(crate) fn milestones(report: &Milestones, late: &[Progress]) -> String {
    let (partial, whole): (Vec<_>, Vec<_>) =
        report.milestones.iter().partition(|milestone| milestone.is_partial);
    let open = whole.iter().filter(|milestone| !milestone.is_finished()).count() as i64;
    let names = Vec::from_iter(late.iter().map(|milestone| clip(&milestone.title, 40)));
    let unsure = format!(
        "Only some items of {} are stored, so {} progress is unknown.",
        plural(partial.len() as i64, "milestone"),
        if partial.len() == 1 { "its" } else { "their" }
    );
    let known = match (open, late.len()) {
        _ if report.milestones.is_empty() && report.is_filtered => {
            "No milestone has an item that fits this filter.".to_owned()
        }
        _ if report.milestones.is_empty() => "No milestone is stored.".to_owned(),
        _ if whole.is_empty() => return unsure,
        (0, _) if !partial.is_empty() => return format!("{unsure} The others have no open work."),
        (0, _) => "No milestone has open work.".to_owned(),
        (_, 0) if report.is_filtered => format!(
            "{} open, and none that is late or at risk has open work that fits this filter.",
            subject(open, "milestone", ["is", "are"])
        ),
        (_, 0) => format!(
            "{} open, and none is known to be late or at risk.",
            subject(open, "milestone", ["is", "are"])
        ),
        (_, late) => format!(
            "{late} of {} {} overdue or at risk: {}.",
            plural(open, "open milestone"),
            if late == 1 { "is" } else { "are" },
            list(&names, "and")
        ),
    };
    if partial.is_empty() { known } else { format!("{known} {unsure}") }
}
