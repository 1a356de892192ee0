//! Numbers, durations and dates as people read them.

pub(crate) mod causes;
pub(crate) mod delivery;
mod filter;
pub(crate) mod findings;
pub(crate) mod headlines;
mod link;
pub(crate) mod milestones;
pub(crate) mod teams;
mod turns;

use std::sync::LazyLock;

use chrono::{Datelike, NaiveDate};
use regex::{Captures, Regex};

pub(crate) use self::filter::{chip, filter, period_before, scope, scope_with_freshness};
pub use self::link::Link;
pub(crate) use self::turns::{
    holders, is_later, longest_turn, names, reason, reason_to_holder, waited, whose_turn, why,
};
use crate::model::metrics::MetricUnit;
use crate::model::{Clock, Moment, Time};
use crate::reports::pulls::{Pull, Pulls};
use crate::reports::{Bucket, Context, Resolved, Summary};
use crate::settings::WorkingHours;

pub(crate) const PAST_THE_DATA: &str = "The data ends before this period.";
/// No data.
pub(crate) const DASH: &str = "–";

/// "3 h 20 min", "2.5 d". Business time stays in hours, since a "day" would be ambiguous.
pub(crate) fn duration(seconds: f64, clock: Clock) -> String {
    let minutes = (seconds / 60.0).round() as i64;
    let (hours, days) = (seconds / 3600.0, seconds / 86_400.0);
    match minutes {
        _ if seconds < 59.5 => format!("{seconds:.0} s"),
        ..60 => format!("{minutes} min"),
        60..600 if minutes % 60 > 0 => format!("{} h {} min", minutes / 60, minutes % 60),
        _ if hours < 23.5 || clock == Clock::Business => {
            format!("{} h", count(hours.round() as i64))
        }
        _ if days < 9.95 => format!("{} d", decimal(days)),
        _ => format!("{} d", count(days.round() as i64)),
    }
}

/// A duration that may be missing, or known only roughly.
pub(crate) fn maybe_duration(seconds: Option<f64>, is_rough: bool, clock: Clock) -> String {
    match seconds {
        None => DASH.to_owned(),
        Some(seconds) if is_rough => {
            // Minutes beside hours would claim a precision that it lacks.
            let seconds =
                if seconds > 3600.0 { (seconds / 3600.0).round() * 3600.0 } else { seconds };
            format!("≈\u{202f}{}", duration(seconds, clock))
        }
        Some(seconds) => duration(seconds, clock),
    }
}

/// One of a pull request's own durations, which is as rough as its times are.
pub(crate) fn wait(seconds: Option<impl Into<i64>>, pull: &Pull, clock: Clock) -> String {
    let seconds = seconds.map(Into::<i64>::into);
    let is_rough = |seconds: i64| pull.is_rough(seconds.try_into().unwrap_or(i32::MAX));
    maybe_duration(seconds.map(|seconds| seconds as f64), seconds.is_some_and(is_rough), clock)
}

pub(crate) fn median(summary: &Summary, clock: Clock) -> String {
    maybe_duration(summary.p50, summary.approximate, clock)
}

/// A metric's value.
pub(crate) fn figure(value: Option<f64>, unit: MetricUnit, is_rough: bool, clock: Clock) -> String {
    match unit {
        MetricUnit::Seconds => maybe_duration(value, is_rough, clock),
        MetricUnit::Share => percent(value),
        MetricUnit::Mean => value.map_or(DASH.to_owned(), |mean| format!("{mean:.1}")),
        MetricUnit::Count | MetricUnit::Lines => {
            value.map_or(DASH.to_owned(), |value| count(value.round() as i64))
        }
    }
}

/// Keeps each duration in a page's running text on one line.
pub(crate) fn unbroken(text: &str) -> String {
    static DURATION: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"[0-9] (h [0-9]+ min|s|min|h|d)(?-u:\b)").expect("the pattern is valid")
    });
    DURATION.replace_all(text, |found: &Captures<'_>| found[0].replace(' ', "\u{a0}")).into_owned()
}

/// To one decimal place, unless that is zero.
pub(crate) fn decimal(value: f64) -> String {
    format!("{value:.1}").trim_end_matches(".0").to_owned()
}

/// "12,345".
pub(crate) fn count(number: i64) -> String {
    let digits = number.unsigned_abs().to_string();
    let groups = digits.as_bytes().rchunks(3).rev().map(String::from_utf8_lossy);
    format!("{}{}", if number < 0 { "-" } else { "" }, Vec::from_iter(groups).join(","))
}

/// "1 review", "2 reviews".
pub(crate) fn plural(number: i64, noun: &str) -> String {
    match (number, noun) {
        (1, _) => format!("1 {noun}"),
        (_, "person") => format!("{} people", count(number)),
        (_, "repository") => format!("{} repositories", count(number)),
        _ => format!("{} {noun}s", count(number)),
    }
}

/// "12 pull requests", "1,000 pull requests or more".
pub(crate) fn total(list: &Pulls) -> String {
    plural(list.total, list.context.data.forge().pull_noun())
        + if list.total_is_capped { " or more" } else { "" }
}

/// Never rounds some to none, or most to all.
pub(crate) fn percent(share: Option<f64>) -> String {
    match share {
        None => DASH.to_owned(),
        Some(share) if share > 0.0 && share < 0.005 => "<1%".to_owned(),
        Some(share) if (0.995..0.999_999).contains(&share) => ">99%".to_owned(),
        Some(share) => format!("{:.0}%", share * 100.0),
    }
}

/// "5 Dec 2026".
pub(crate) fn day(day: NaiveDate) -> String {
    day.format("%-d %b %Y").to_string()
}

/// "1 to 7 Dec 2026", "28 Sep to 25 Dec 2026", "December 2026".
pub(crate) fn days(Bucket { from, to }: Bucket) -> String {
    let in_one_month = (from.year(), from.month()) == (to.year(), to.month());
    let start = match () {
        () if from == to => return day(to),
        () if in_one_month
            && from.day() == 1
            && to.succ_opt().is_some_and(|next| next.day() == 1) =>
        {
            return from.format("%B %Y").to_string();
        }
        () if in_one_month => "%-d",
        () if from.year() == to.year() => "%-d %b",
        () => "%-d %b %Y",
    };
    format!("{} to {}", from.format(start), day(to))
}

/// "5 Dec 2026, 14:30 UTC".
pub(crate) fn moment(time: Time, filter: &Resolved) -> String {
    time.with_timezone(&filter.tz).format("%-d %b %Y, %H:%M %Z").to_string()
}

/// The same, where there is no filter to give a zone.
pub(crate) fn utc_moment(time: Time) -> String {
    time.format("%-d %b %Y, %H:%M UTC").to_string()
}

/// No more precise than the source was: "5 Dec 2026, 14:30", or "5 to 6 Dec 2026".
pub(crate) fn rough_moment(moment: Moment, filter: &Resolved) -> String {
    let Moment { earliest, latest } = moment;
    let clock = |time: Time| time.with_timezone(&filter.tz).format("%H:%M");
    let span = Bucket { from: filter.day_of(earliest), to: filter.day_of(latest) };
    match moment.width() {
        0..60 => format!("{}, {}", day(span.from), clock(earliest)),
        60..86_399 if span.days() == 1 => {
            format!("{}, {} to {}", day(span.from), clock(earliest), clock(latest))
        }
        _ => days(span),
    }
}

/// Where the data ends: one moment, or two days if some repositories end earlier.
pub(crate) fn data_end(Context { filter, data }: &Context) -> Option<String> {
    let newest = data.fresh_at?;
    let earliest = data.behind.first().map_or(newest, |repo| repo.data_ends_at);
    let (from, to) = (filter.day_of(earliest), filter.day_of(newest));
    Some(match from < to {
        true => format!("{} ({} for the earliest repository)", day(to), day(from)),
        false => moment(newest, filter),
    })
}

/// In the place of a name that is hidden.
pub(crate) const SOMEONE: &str = "someone";
pub(crate) const HIDDEN: &str = "Figures about individuals are hidden";

/// "Q3 2026" for a quarter, and else its days.
pub(crate) fn period_name(period: Bucket, by: crate::model::Period) -> String {
    let part = if period.is_whole(by) { "" } else { ", in part" };
    match by {
        crate::model::Period::Quarter => {
            format!("Q{} {}{part}", period.from.quarter(), period.from.year())
        }
        _ => days(period),
    }
}

/// What a note adds where some groups are hidden. It is empty where none is.
pub(crate) fn hidden_groups(count: usize) -> String {
    match count {
        0 => String::new(),
        1 => "; 1 group of fewer than three people is hidden".to_owned(),
        _ => format!("; {count} groups of fewer than three people are hidden"),
    }
}

/// "ana", or "ana with Copilot" for a coding agent's pull request. `None` where the name is hidden.
pub(crate) fn owner(pull: &Pull) -> Option<String> {
    let author = pull.author.as_ref()?;
    Some(match pull.owner.as_ref().filter(|_| pull.author_is_bot) {
        Some(owner) => format!("{owner} with {author}"),
        None => author.clone(),
    })
}

/// Cuts a long name short, with an ellipsis.
pub(crate) fn clip(text: &str, most: usize) -> String {
    if text.chars().count() <= most {
        return text.to_owned();
    }
    text.chars().take(most - 1).chain(['…']).collect()
}

/// "a", "a and b", "a, b and c", "a, b, c and 4 more".
pub(crate) fn list(names: &[String], last_joint: &str) -> String {
    match names {
        [] => String::new(),
        [only] => only.clone(),
        [first @ .., last] if first.len() < 4 => {
            format!("{} {last_joint} {last}", first.join(", "))
        }
        _ => format!("{} {last_joint} {} more", names[..3].join(", "), names.len() - 3),
    }
}

/// "Mon to Fri, 09:00 to 17:00, Europe/Berlin".
pub(crate) fn hours(hours: &WorkingHours) -> String {
    let days = match &hours.days.0[..] {
        all @ [first, _, .., last] if all.windows(2).all(|pair| pair[0].succ() == pair[1]) => {
            format!("{first} to {last}")
        }
        all => Vec::from_iter(all.iter().map(|day| day.to_string())).join(", "),
    };
    format!(
        "{days}, {} to {}, {}",
        String::from(hours.start),
        String::from(hours.end),
        hours.timezone
    )
}

/// "1 pull request is", "2 pull requests are".
pub(crate) fn subject(number: i64, noun: &str, [one, many]: [&str; 2]) -> String {
    format!("{} {}", plural(number, noun), if number == 1 { one } else { many })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_duration_is_kept_on_one_line() {
        assert_eq!(unbroken("4 h 2 min in 28 days"), "4\u{a0}h\u{a0}2\u{a0}min in 28 days");
    }

    #[test]
    fn a_duration_takes_the_unit_that_suits_its_length() {
        let cases = [
            (59.0, "59 s"),
            (60.0, "1 min"),
            (12_000.0, "3 h 20 min"),
            (40_000.0, "11 h"),
            (216_000.0, "2.5 d"),
            (1e8, "1,157 d"),
        ];
        for (seconds, text) in cases {
            assert_eq!(duration(seconds, Clock::Calendar), text);
        }
        assert_eq!(duration(216_000.0, Clock::Business), "60 h");
    }

    #[test]
    fn a_share_is_never_rounded_to_none_or_to_all() {
        let texts = [0.0, 0.001, 0.5, 0.999, 1.0].map(|share| percent(Some(share)));
        assert_eq!(texts, ["0%", "<1%", "50%", ">99%", "100%"]);
    }

    #[test]
    fn a_span_of_days_names_its_month_and_year_once() {
        let span = |from: &str, to: &str| {
            days(Bucket { from: from.parse().unwrap(), to: to.parse().unwrap() })
        };
        assert_eq!(span("2026-12-01", "2026-12-07"), "1 to 7 Dec 2026");
        assert_eq!(span("2026-02-01", "2026-02-28"), "February 2026");
        assert_eq!(span("2025-12-30", "2026-01-02"), "30 Dec 2025 to 2 Jan 2026");
    }
}
