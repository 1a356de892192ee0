//! Who reviews and merges, and what bots do.

use crate::analysis::stats::share;
use crate::model::Ending;
use crate::reports::bots::{Bot, BotReport};
use crate::reports::reviewers::Reviewers;
use crate::words::{count, list, percent, plural, subject};

pub(crate) fn reviewers(report: &Reviewers) -> String {
    let (totals, all) = (&report.totals, report.distinct_pulls_reviewed);
    let busiest =
        report.shown().first().filter(|person| person.pulls_reviewed == totals.most_reviewed);
    let name = busiest.map_or("One person", |person| &person.login);
    let reviewing = match report.carry_half {
        None if all == 0 && report.reviews_unknown > 0 => {
            return "The source lacks reviews, so there is no data on who reviewed.".to_owned();
        }
        None if all > 0 => "Nobody whom the filter picks reviewed in this period.".to_owned(),
        None => "Nobody reviewed in this period.".to_owned(),
        Some(_) if report.active == 1 || totals.most_reviewed * 2 > all => format!(
            "{name} reviewed {} of the {} ({}).",
            count(totals.most_reviewed),
            plural(all, "reviewed pull request"),
            percent(share(totals.most_reviewed, all))
        ),
        Some(few) => format!(
            "{few} of {} did half of the reviewing.",
            plural(report.active as i64, "reviewer")
        ),
    };
    let main_merger = report
        .merges
        .mergers
        .first()
        .filter(|merger| merger.merged * 2 > report.merges.merged && report.merges.merged > 1);
    let merging = main_merger.map(|merger| {
        format!(
            " {} made {} of the {}.",
            merger.login,
            count(merger.merged),
            plural(report.merges.merged, "merge")
        )
    });
    // Overload goes by requests, so where few are made, its absence means nothing.
    let overloaded = match totals.overloaded {
        0 if all == 0 || totals.requests.unwrap_or(0) * 2 < all => String::new(),
        0 => " Nobody is overloaded now.".to_owned(),
        people => format!(" {} overloaded now.", subject(people, "person", ["is", "are"])),
    };
    reviewing + &merging.unwrap_or_default() + &overloaded
}

/// The parts that there are any of: "3 comments and 1 review".
fn some_of(parts: &[(i64, &str)]) -> String {
    list(
        &Vec::from_iter(
            parts.iter().filter(|part| part.0 > 0).map(|(count, noun)| plural(*count, noun)),
        ),
        "and",
    )
}

pub(crate) fn bots(report: &BotReport) -> String {
    let BotReport { by_bots, by_everyone, human_reviews, .. } = report;
    let sum = |count: fn(&Bot) -> i64| report.bots.iter().map(count).sum();
    let made = some_of(&[
        (by_bots.comments, "comment"),
        (by_bots.reviews, "review"),
        (sum(|bot| bot.deeds.requests_made), "review request"),
        (sum(|bot| bot.deeds.labels_changed), "label change"),
    ]);
    match by_bots.pulls_opened {
        0 if report.bots.is_empty() => "No bot was active in this period.".to_owned(),
        0 if made.is_empty() => "Bots opened no pull request, and wrote nothing.".to_owned(),
        0 => format!("Bots opened no pull request. They made {made}."),
        opened => format!(
            "Bots opened {} of {}, and people spent {} on bots' work.",
            count(opened),
            plural(by_everyone.pulls_opened, "pull request"),
            plural(*human_reviews, "review")
        ),
    }
}

/// What one bot did, and what came of it.
pub(crate) fn bot(bot: &Bot) -> String {
    let (work, deeds) = (&bot.work, &bot.deeds);
    let merged = bot.outcomes.get(&Ending::Merged).copied().unwrap_or(0);
    let acted_on = deeds.threads.changed + deeds.threads.resolved + deeds.threads.answered;
    let results = [
        (work.counts.pulls_opened, "opened", "pull request", merged, "merged"),
        (deeds.requests_made, "made", "review request", deeds.requests_answered, "answered"),
        (deeds.threads.total(), "began", "thread", acted_on, "acted on"),
        (deeds.pulls_closed, "closed", "pull request", deeds.closes_reopened, "reopened"),
    ];
    let results =
        results.into_iter().filter(|part| part.0 > 0).map(|(all, did, noun, some, result)| {
            let some = match (some, all) {
                (0, 1) => "which was not".to_owned(),
                (1, 1) => "which was".to_owned(),
                (0, _) => "of which none was".to_owned(),
                (1, _) => "of which 1 was".to_owned(),
                _ => format!("of which {} were", count(some)),
            };
            format!("It {did} {}, {some} {result}.", plural(all, noun))
        });
    let made = some_of(&[
        (work.counts.comments, "comment"),
        (work.counts.reviews, "review"),
        (deeds.labels_changed, "label change"),
        (deeds.merges_made, "merge"),
    ]);
    let cost = some_of(&[(work.human_reviews, "review"), (work.human_commands, "command")]);
    let others =
        [("It made", made), ("It cost people", cost)].into_iter().filter(|part| !part.1.is_empty());
    let sentences =
        Vec::from_iter(results.chain(others.map(|(start, what)| format!("{start} {what}."))));
    if sentences.is_empty() {
        "It did nothing in this period.".to_owned()
    } else {
        sentences.join(" ")
    }
}
