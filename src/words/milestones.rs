//! How a milestone stands, in words that claim no more than its stored items show.

use super::{count, day, list, percent, plural};
use crate::reports::milestones::{Basis, Forecast, Progress, Status};

/// "2 delivered and 28 dropped, of 31 items". It leaves out what there is none of.
pub(crate) fn items(milestone: &Progress) -> String {
    let Progress { open, closed, dropped, close_reason_unknown, is_partial, .. } = *milestone;
    let parts = [
        (milestone.delivered() - close_reason_unknown, "delivered"),
        (close_reason_unknown, "closed"),
        (dropped, "dropped"),
    ];
    let parts = parts.into_iter().chain(is_partial.then_some((open, "open")));
    let parts = list(
        &Vec::from_iter(
            parts.filter(|part| part.0 > 0).map(|(items, what)| format!("{} {what}", count(items))),
        ),
        "and",
    );
    match (plural(open + closed, "item"), is_partial) {
        _ if open + closed == 0 => "no items".to_owned(),
        (all, true) => format!("{all} seen: {parts}"),
        (all, false) if closed == 0 => format!("none of {all} closed"),
        (all, false) => format!("{parts}, of {all}"),
    }
}

/// "40% done". Where some items were dropped it is "closed", since they were not done.
pub(crate) fn progress(milestone: &Progress) -> String {
    match milestone.done {
        None => "no items".to_owned(),
        _ if milestone.is_partial => {
            format!("{} seen", plural(milestone.open + milestone.closed, "item"))
        }
        done => {
            format!("{} {}", percent(done), if milestone.dropped > 0 { "closed" } else { "done" })
        }
    }
}

/// `None` where only a part of it is stored.
pub(crate) fn status(milestone: &Progress) -> Option<(Status, &'static str)> {
    let status = milestone.outlook.as_ref().filter(|_| !milestone.is_partial)?.status;
    Some((
        status,
        match status {
            Status::Done if milestone.dropped > milestone.delivered() => "mostly dropped",
            Status::Done => "done",
            Status::OnTrack => "on track",
            Status::AtRisk => "at risk",
            Status::Overdue => "overdue",
            Status::NoDueDate => "no due date",
            Status::NotEnoughHistory => "not enough history",
        },
    ))
}

/// A forecast is never certain. One from the repository's history has bounds, which are no estimates.
pub(crate) fn chance(forecast: &Forecast) -> Option<String> {
    Some(match (forecast.basis, forecast.chance?) {
        (Basis::Repository, ..=0.1) => "little chance".to_owned(),
        (Basis::Repository, 0.9..) => "a good chance".to_owned(),
        (_, share) => format!("{} chance", percent(Some(share.min(0.999)))),
    })
}

pub(crate) fn outlook(milestone: &Progress) -> String {
    let Some(outlook) = &milestone.outlook else { return String::new() };
    let forecast = outlook.forecast.as_ref();
    let due = milestone.due_on.map(day).unwrap_or_default();
    let carried_over = outlook.at_close.map_or(0, |then| then.carried_over);
    match (outlook.status, forecast.map(|forecast| forecast.p50)) {
        _ if milestone.is_partial => "only a part of it is stored".to_owned(),
        (Status::Done, _) if carried_over > 0 => {
            format!("closed with {} carried over", plural(carried_over as i64, "item"))
        }
        (Status::Done, _) if milestone.open > 0 => {
            format!("closed with {} open", plural(milestone.open, "item"))
        }
        (Status::Done, _) if milestone.dropped > 0 => items(milestone),
        (Status::Done, _) => "done".to_owned(),
        (Status::Overdue, _) => format!("overdue since {due}"),
        (Status::OnTrack | Status::AtRisk, _) => {
            format!("{} of meeting {due}", forecast.and_then(chance).unwrap_or_default())
        }
        (_, Some(Some(likely))) => format!("likely done by {}", day(likely)),
        (_, Some(None)) => "not closing in at the recent pace".to_owned(),
        (_, None) => "not enough history for a forecast".to_owned(),
    }
}

/// What happened to its items in the window: "2 delivered, 28 dropped and 3 added".
pub(crate) fn moves(milestone: &Progress) -> String {
    let Some(outlook) = &milestone.outlook else { return String::new() };
    let finished = if milestone.close_reason_unknown > 0 { "closed" } else { "delivered" };
    let parts = [
        (outlook.finished - outlook.dropped, finished),
        (outlook.dropped, "dropped"),
        (outlook.added, "added"),
        (outlook.moved_out, "moved out"),
    ];
    let parts = Vec::from_iter(
        parts
            .into_iter()
            .filter(|part| part.0 > 0)
            .map(|(items, what)| format!("{} {what}", count(items as i64))),
    );
    if parts.is_empty() { "no change".to_owned() } else { list(&parts, "and") }
}
