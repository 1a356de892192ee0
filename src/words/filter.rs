//! A filter as people read it.

use super::{clip, data_end, day, days, list, moment, plural};
use crate::model::dimensions::{self, REPO};
use crate::model::{Against, Bots, Clock, Criterion, Excluded, Filter, Range, metrics};
use crate::reports::{Bucket, Context, Resolved};

/// The filter, but for its window: "acme/api · team platform · business hours".
pub(crate) fn scope(Context { filter, data }: &Context) -> String {
    let repos = match &data.repository {
        Some(only) => only.clone(),
        None if filter.repo.is_empty() => plural(data.repositories as i64, "repository"),
        None => list(&filter.repo, "and"),
    };
    let mut parts = vec![repos];
    parts.extend(conditions(&filter.asked));
    parts.extend(filter.as_of.map(|as_of| format!("as of {}", moment(as_of, filter))));
    parts.join(" · ")
}

/// The same, and where the data ends if some of it is old.
pub(crate) fn scope_with_freshness(context: &Context) -> String {
    let end = data_end(context).filter(|_| context.data.repositories_behind > 0);
    scope(context) + &end.map(|end| format!(" · data up to {end}")).unwrap_or_default()
}

/// A filter as it was asked for, with its window: "acme/api · team platform · last 90 days".
pub(crate) fn filter(filter: &Filter) -> String {
    let repos = match filter.repo.is_empty() {
        true => "All repositories".to_owned(),
        false => list(&filter.repo, "and"),
    };
    let window = match (filter.range, filter.from, filter.to) {
        (Some(range @ Range::Starting(..)), ..) => Some(range.to_string()),
        (Some(range), ..) => Some(range.label().to_lowercase()),
        (None, Some(from), Some(to)) => Some(days(Bucket { from, to })),
        (None, Some(from), None) => Some(format!("from {}", day(from))),
        (None, None, to) => to.map(|to| format!("until {}", day(to))),
    };
    let as_of = filter.as_of.map(|as_of| format!("as of {}", day(as_of.date_naive())));
    Vec::from_iter([repos].into_iter().chain(conditions(filter)).chain(window).chain(as_of))
        .join(" · ")
}

/// What a filter asks beyond its repositories and its dates.
fn conditions(filter: &Filter) -> Vec<String> {
    let named =
        filter.criteria().filter(|criterion| *criterion.dimension != REPO || !criterion.is_wanted);
    let mut parts = Vec::new();
    parts.extend(named.map(|Criterion { dimension, values, is_wanted }| {
        format!(
            "{} {}{}",
            dimension.name.replace('_', " "),
            if is_wanted { "" } else { "not " },
            list(values, "or")
        )
    }));
    parts.extend(filter.excluded.map(|excluded| match excluded {
        Excluded::Include => "with what the settings exclude".to_owned(),
        Excluded::Only => "only what the settings exclude".to_owned(),
    }));
    parts.extend(filter.bots.map(|bots| match bots {
        Bots::Include => "with bots' pull requests".to_owned(),
        Bots::Exclude => "without bots' pull requests".to_owned(),
        Bots::Only => "bots' pull requests only".to_owned(),
    }));
    parts.extend((filter.clock == Some(Clock::Business)).then(|| "business hours".to_owned()));
    parts
}

/// "the previous 28 days", or the days themselves where they do not come just before.
pub(crate) fn period_before(filter: &Resolved) -> String {
    let (before, length) = (filter.against, filter.days().days());
    match before.to.succ_opt() == Some(filter.from) && before.days() == length && length > 1 {
        true => format!("the previous {}", plural(length, "day")),
        false => days(before),
    }
}

/// One parameter of a filter or of a list, with its value.
pub(crate) fn chip(parameter: &str, value: &str) -> String {
    if let Ok(dimension) = dimensions::named(parameter.trim_start_matches("not_")) {
        let not = if parameter.starts_with("not_") { "not " } else { "" };
        return format!("{}: {not}{}", dimension.label, clip(dimension.label_of(value), 40));
    }
    let (text, worded) = (clip(value, 40), clip(&value.replace('_', " "), 40));
    let yes_or_no =
        |yes: &str, no: &str| if ["true", "1"].contains(&value) { yes } else { no }.to_owned();
    match (parameter, value) {
        ("bots", "include") => "With bots' pull requests".to_owned(),
        ("bots", "exclude") => "Without bots' pull requests".to_owned(),
        ("bots", _) => "Only bots' pull requests".to_owned(),
        ("excluded", "include") => "With what the settings exclude".to_owned(),
        ("excluded", _) => "Only what the settings exclude".to_owned(),
        ("clock", "business") => "Business hours".to_owned(),
        ("clock", _) => "Calendar time".to_owned(),
        ("against", _) => match value.parse() {
            Ok(Against::Year) => "Compared with a year earlier".to_owned(),
            Ok(Against::Previous) => "Compared with the period before".to_owned(),
            Ok(Against::Days(from, to)) => format!("Compared with {}", days(Bucket { from, to })),
            Err(_) => format!("Compared with {text}"),
        },
        ("tz", _) => format!("Time zone: {text}"),
        ("as_of", _) => {
            format!("As it stood on {}", text.replace('T', " at ").replace('Z', " UTC"))
        }
        ("q", _) => format!("Search: {text}"),
        ("state", _) => format!("Now {worded}"),
        ("stage", _) => format!("Stage: {worded}"),
        ("waiting_on", _) => format!("Waiting on: {worded}"),
        ("unreviewed", _) => yes_or_no("No review by a person", "Reviewed by a person"),
        ("responded", _) => yes_or_no("Had a response", "Had no response"),
        ("bot_reviewed", _) => yes_or_no("Reviewed by a bot", "No review by a bot"),
        ("in_share", _) => yes_or_no("Those in the share", "Those outside the share"),
        ("measure", _) => format!("Measuring: {worded}"),
        ("counted_by", _) => {
            format!("Those behind “{}”", metrics::named(value).map_or(value, |metric| metric.label))
        }
        ("team_picks", _) => format!("Team picks the {text}"),
        ("with_owed", _) => yes_or_no("With what the team owes", "Only what the team wrote"),
        ("bot_did", _) => format!("A bot's action: {worded}"),
        ("min", _) => format!("At least {text}"),
        ("max", _) => format!("At most {text}"),
        ("min_rounds", _) => format!("Rounds: {text} or more"),
        ("max_rounds", _) => format!("Rounds: {text} or fewer"),
        ("request", _) => format!("Review request: {worded}"),
        ("asked_team", _) => format!("Team asked: {text}"),
        ("commenter", _) => format!("Commented on by {text}"),
        ("bot", _) if value.parse::<i64>().is_ok() => "One bot".to_owned(),
        ("bot", _) => format!("Bot: {text}"),
        ("role", _) => format!("Kind of bot: {worded}"),
        ("without", _) => format!("With no {worded}"),
        _ => format!("{}: {text}", parameter.replace('_', " ")),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_chip_shows_words_and_keeps_names_as_they_are() {
        assert_eq!(chip("not_label", "needs_qa"), "Label: not needs_qa");
        assert_eq!(chip("size", "xs"), "Size: Under 10 lines");
        assert_eq!(chip("unreviewed", "false"), "Reviewed by a person");
        assert_eq!(chip("against", "2026-01-01..2026-01-31"), "Compared with January 2026");
    }
}
