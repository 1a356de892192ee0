//! A shipment as a draft of its release notes.

use std::fmt::Write;

use super::markdown_text;
use crate::reports::shipment::ShipmentDetail;
use crate::words;

pub(crate) fn release_notes(report: &ShipmentDetail) -> String {
    let (shipment, filter) = (&report.row.shipment, &report.context.filter);
    let day = words::day(filter.day_of(shipment.at));
    let mut text = format!("# {} ({day})\n", markdown_text(&shipment.name));
    if report.context.data.generated {
        text += "\nThis is generated data, and no real history.\n";
    }
    for (kind, pulls) in &report.groups {
        let _ = write!(text, "\n## {}\n\n", markdown_text(&words::delivery::work_heading(kind)));
        for pull in pulls {
            let reference = match &pull.url {
                Some(url) => format!("[{}]({url})", pull.reference()),
                None => pull.reference(),
            };
            let by = words::owner(pull).map(|owner| format!(" by {}", markdown_text(&owner)));
            let _ = writeln!(
                text,
                "- {} ({reference}){}",
                markdown_text(&pull.title),
                by.unwrap_or_default()
            );
        }
    }
    let logins =
        |people: &[(String, usize)]| people.iter().map(|(login, _)| login.clone()).collect();
    let people: [(&str, Vec<String>); 3] = [
        ("Written by", logins(&report.authors)),
        ("Reviewed by", logins(&report.reviewers)),
        ("First contributions by", report.newcomers.clone()),
    ];
    if people.iter().any(|(_, logins)| !logins.is_empty()) {
        text += "\n## People\n";
    }
    for (what, logins) in people.iter().filter(|(_, logins)| !logins.is_empty()) {
        let _ = write!(text, "\n{what} {}.\n", markdown_text(&words::list(logins, "and")));
    }
    text
}
