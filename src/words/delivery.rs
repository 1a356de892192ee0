//! Delivery in words.

use super::{count, duration, plural};
use crate::model::{Clock, Doubt, Remedy};
use crate::reports::delivery::{Delivery, Service, ShipmentRow};

pub(crate) fn headline(report: &Delivery) -> String {
    let clock = report.context.filter.clock;
    let waiting: usize = report.services.iter().map(|service| service.unshipped).sum();
    let oldest = report.services.iter().filter_map(|service| service.oldest_unshipped).max();
    let waiting = match oldest {
        None => "Nothing is known to be waiting to ship.".to_owned(),
        Some(oldest) => format!(
            "{} merged but not shipped. The longest wait is {}.",
            super::subject(waiting as i64, report.context.data.forge().pull_noun(), ["is", "are"]),
            duration(oldest.into(), clock)
        ),
    };
    match &report.services[..] {
        [] => "No release or deployment is stored yet.".to_owned(),
        [only] => format!("{} {waiting}", of_service(only, clock)),
        _ => waiting,
    }
}

fn of_service(service: &Service, clock: Clock) -> String {
    let lead = service
        .lead_time
        .map(|lead| format!(", with a median lead time of {}", duration(lead, clock)));
    let shipments = match service.shipments {
        0 => format!("no {}", service.ships_by),
        shipments => plural(shipments as i64, service.ships_by.as_str()),
    };
    format!("{} had {shipments} in this period{}.", service.name, lead.unwrap_or_default())
}

/// Why it is unknown whether a pull request has shipped.
pub(crate) fn doubt(cause: Doubt) -> &'static str {
    match cause {
        Doubt::NoCommit => "the source does not name the merge's commit",
        Doubt::NotInGraph => "the merge's commit is not stored, as with an old or shallow clone",
        Doubt::Incomplete => {
            "part of a shipment's history is not stored, as with an old or shallow clone"
        }
        Doubt::NoFiles => "the changed files are not stored, and the service goes by paths",
    }
}

/// "Rolled back after 50 min".
pub(crate) fn failure(row: &ShipmentRow) -> Option<String> {
    let how = match row.failed? {
        Remedy::Rollback => "Rolled back",
        Remedy::Revert => "Partly reverted",
        Remedy::Hotfix => "Hotfixed",
        Remedy::Reported if row.fixed_by.is_none() => "Reported as failed",
        Remedy::Reported => "Reported as failed, and replaced",
    };
    let took = row.fixed_by.as_ref().map(|fix| (fix.at - row.shipment.at).num_seconds() as f64);
    let after = took.map(|seconds| format!(" after {}", duration(seconds, Clock::Calendar)));
    Some(format!("{how}{}", after.unwrap_or_default()))
}

pub(crate) fn direct_commits(row: &ShipmentRow) -> Option<String> {
    let commits = row.direct_commits.filter(|commits| *commits > 0)? as i64;
    Some(format!("{} direct {}", count(commits), if commits == 1 { "commit" } else { "commits" }))
}

/// What a release's list of this kind of work is called.
pub(crate) fn work_heading(kind: &str) -> String {
    match kind {
        "feature" => "Features".to_owned(),
        "fix" => "Fixes".to_owned(),
        kind => super::findings::capitalised(kind),
    }
}

/// "3 releases and a median lead time of 4 d. 2 changes have not shipped."
pub(crate) fn in_brief(service: &Service, clock: Clock) -> String {
    let parts = [
        Some(plural(service.shipments as i64, service.ships_by.as_str())),
        service.lead_time.map(|lead| format!("a median lead time of {}", duration(lead, clock))),
        service
            .failed
            .filter(|failed| *failed > 0)
            .map(|failed| format!("{failed} inferred to have failed")),
    ];
    let waiting = (service.unshipped > 0).then(|| {
        format!(
            " {} not shipped.",
            super::subject(service.unshipped as i64, "change", ["has", "have"])
        )
    });
    super::list(&Vec::from_iter(parts.into_iter().flatten()), "and")
        + "."
        + &waiting.unwrap_or_default()
}
