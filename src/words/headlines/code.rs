//! Checks, areas and AI tools.

use crate::model::Clock;
use crate::reports::ai::{Ai, ContrastFinding};
use crate::reports::areas::Areas;
use crate::reports::checks::Checks;
use crate::reports::compare::Figures;
use crate::words::{self, clip, count, list, plural, subject};

pub(crate) fn checks(report: &Checks) -> String {
    let flaky = match report.checks.iter().filter(|row| row.flaky > 0).count() {
        0 => "no check".to_owned(),
        checks => plural(checks as i64, "check"),
    };
    match (report.pushes, report.time_to_green.count) {
        (0, _) => "There is no data on checks for this period.".to_owned(),
        (pushes, 0) => format!(
            "Of {} with checks, none is known to have passed them all.",
            plural(pushes, "commit")
        ),
        _ => format!(
            "A push typically passes its checks in {}, and {flaky} failed and then passed when run again.",
            words::median(&report.time_to_green, Clock::Calendar)
        ),
    }
}

pub(crate) fn areas(report: &Areas) -> String {
    let merged_in = Vec::from_iter(report.areas.iter().filter(|area| area.merged > 0));
    let lone = match report.areas.iter().filter(|area| area.rests_on.is_some()).count() {
        0 => "No area is known to rest".to_owned(),
        areas => subject(areas as i64, "area", ["rests", "rest"]),
    };
    match (merged_in.first(), report.files.first()) {
        (None, _) if report.files_unknown > 0 => {
            "There is no data on the files that this period's merges changed.".to_owned()
        }
        (None, _) => format!("{}.", super::NO_MERGES),
        (Some(area), Some(file)) => format!(
            "Nearly all work was merged in {}, so files say more: the busiest is {}, with {}. {lone} on one reviewer.",
            clip(&area.name, 60),
            clip(&file.name, 60),
            plural(file.merged, "merge")
        ),
        (Some(_), None) => format!(
            "Work was merged in {}. {lone} on one reviewer.",
            plural(merged_in.len() as i64, "area")
        ),
    }
}

pub(crate) fn ai(report: &Ai) -> String {
    let with = |wanted: &[ContrastFinding]| {
        let metrics = report.metrics.iter().zip(&report.like_for_like);
        Vec::from_iter(
            metrics
                .filter(|(_, contrast)| wanted.contains(&contrast.finding))
                .map(|(metric, _)| metric.label.to_lowercase()),
        )
    };
    let opened =
        |figures: &Option<Figures>| figures.as_ref().map_or(0, |figures| figures["opened"].count);
    let (differing, with_ai, without_ai) = (
        with(&[ContrastFinding::Higher, ContrastFinding::Lower]),
        opened(&report.with_ai),
        opened(&report.without_ai),
    );
    let compared =
        "Compared with others of the same repository and size, pull requests written with AI";
    if !differing.is_empty() {
        format!("{compared} differ in {}.", list(&differing, "and"))
    } else if !with(&[ContrastFinding::NoClearDifference]).is_empty() {
        format!("{compared} show no clear difference.")
    } else if with_ai == 0 {
        "No pull request opened in this period shows that an AI tool wrote it.".to_owned()
    } else if with_ai > without_ai {
        format!(
            "{} written with AI, but too few others of the same repositories and sizes are stored to compare them with.",
            subject(with_ai, "pull request", ["was", "were"])
        )
    } else {
        format!(
            "Only {} of {} written with AI, which is too few to compare with like ones.",
            count(with_ai),
            subject(with_ai + without_ai, "pull request", ["was", "were"])
        )
    }
}

/// Why there are no threads to show.
pub(crate) fn ai_reviews(report: &Ai) -> &'static str {
    match (report.reviewed_by_ai, report.reviews_unknown) {
        (0, 0) => "No AI reviewer was used in this period.",
        (0, _) => "The source lacks reviews, so there is no data on AI reviewers.",
        _ => "AI reviewers reviewed in this period, but no thread of theirs on the code is stored.",
    }
}
