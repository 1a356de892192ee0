//! The bots' part in it all.

use super::number;
use crate::analysis::stats::{FEWEST, share};
use crate::charts::{Chart, Hue, Row, Shape, Unit};
use crate::model::BotRole;
use crate::reports::bots::{Bot, BotPeriod, BotReport};
use crate::words;
use crate::words::Link;

const MOST_BARS: usize = 8;

fn hue(role: BotRole) -> Hue {
    match role {
        BotRole::Dependencies => Hue::Orange,
        BotRole::AiReview => Hue::Purple,
        BotRole::AiCoding => Hue::Red,
        BotRole::Ci => Hue::Blue,
        BotRole::Merge => Hue::Green,
        BotRole::Triage => Hue::Sky,
        BotRole::Release => Hue::Yellow,
        BotRole::Other => Hue::Grey,
    }
}

pub(super) fn over_time(report: &BotReport) -> Chart {
    let filter = &report.context.filter;
    let roles = Vec::from_iter(report.roles.iter().map(|role| role.role));
    let row = |period: &BotPeriod| {
        let whole = period.by_everyone.total();
        let of_role = |role| share(period.roles.get(role).copied().unwrap_or(0), whole);
        let totals = [period.share, number(period.by_bots.total()), number(whole)];
        Row::of_days(period.days, roles.iter().map(of_role).chain(totals))
            .linking(Link::page(format!("/bots{}#each-bot", filter.during(period.days))))
    };
    let title = match report.by_bots.total() {
        0 if report.bots.is_empty() => "No bot was active in this period".to_owned(),
        0 => "Bots opened, reviewed and wrote nothing in this period".to_owned(),
        _ => format!(
            "Bots made {} of all pull requests, reviews and comments",
            words::percent(report.share)
        ),
    };
    let subtitle =
        format!("Bots' share of pull requests opened, reviews and comments, by {}", filter.by);
    let note = format!(
        "{} of {} actions",
        words::count(report.by_bots.total()),
        words::count(report.by_everyone.total())
    );
    let chart =
        Chart::new(&report.context, Shape::Columns, "Period", "bots").saying(title, subtitle, note);
    roles
        .iter()
        .fold(chart, |chart, role| chart.column(role.label(), Unit::Share, hue(*role)))
        .column("All bots", Unit::Share, None)
        .column("By bots", Unit::Count, None)
        .column("By everyone", Unit::Count, None)
        .rows(report.series.iter().map(row))
        .over_time(&Vec::from_iter(report.series.iter().map(|period| period.days)), &report.context)
}

pub(super) fn comments(report: &BotReport) -> Chart {
    let (filter, all) = (&report.context.filter, report.by_everyone.comments);
    let mut bots = Vec::from_iter(report.bots.iter().filter(|bot| bot.work.counts.comments > 0));
    bots.sort_by_key(|bot| std::cmp::Reverse(bot.work.counts.comments));
    let bar = |name: &str, comments: i64, hue| Row {
        hue: Some(hue),
        caption: Some(format!(
            "{} · {}",
            words::percent(share(comments, all)),
            words::count(comments)
        )),
        ..Row::new(name, name, [share(comments, all), number(comments)])
    };
    let row = |bot: &&Bot| {
        let list = filter.dated().and("dated", "commented").and("bot", bot.key());
        bar(&bot.login, bot.work.counts.comments, hue(bot.role))
            .linking(Link::list(list, bot.pulls_commented))
    };
    let (drawn, others) = bots.split_at(bots.len().min(MOST_BARS));
    let people = bar("All people", all - report.by_bots.comments, Hue::Pale);
    let title = bots.first().map_or("No bot commented in this period".to_owned(), |bot| {
        if all < FEWEST as i64 {
            let own = bot.work.counts.comments;
            return format!("{} wrote {own} of {}", bot.login, words::plural(all, "comment"));
        }
        format!(
            "{} writes {} of the conversation",
            bot.login,
            words::percent(bot.work.comment_share)
        )
    });
    Chart::new(&report.context, Shape::Bars, "Writer", "bots")
        .saying(
            title,
            "Share of the comments in pull requests' conversations",
            words::plural(all, "comment"),
        )
        .column("Of all comments", Unit::Share, Hue::Blue)
        .column("Comments", Unit::Count, None)
        .rows(
            drawn.iter().map(row).chain((all > 0).then_some(people)).chain(others.iter().map(row)),
        )
        .drawing_first(drawn.len() + 1)
}
