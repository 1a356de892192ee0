//! All that one bot did, and what came of it.

use askama::Template;
use axum::extract::Path;

use super::parts::{Linked, Stat};
use super::table::{Cell, Head, Table};
use super::{Layout, Page, render};
use crate::model::dimensions::OUTCOME;
use crate::model::{DeedKind, Query};
use crate::reports::bots::Bot;
use crate::reports::{self, Depth, Resolved};
use crate::web::Error;
use crate::web::request_context::{RequestContext, Segment};
use crate::words::{self, Link};

#[derive(Template)]
#[template(path = "bot.html")]
struct BotPage {
    layout: Layout,
    answer: String,
    about: String,
    stats: Vec<Stat>,
    deeds: Table,
    outcomes: Table,
}

pub(super) async fn page(path: Segment, request: RequestContext) -> Page {
    let Path(name) = path?;
    let view = request.open().await?;
    let account = view
        .reader()
        .bot_called(&name)
        .ok_or_else(|| Error::not_found("No bot of that name is stored"))?;
    let report = reports::bots::report(&view, Depth::Full)?;
    let filter = &report.context.filter;
    let bot =
        report.bots.iter().find(|bot| (bot.id, &bot.login) == (account.github_id, &account.login));
    let role = account.role.map_or("", |role| role.label());
    render(&BotPage {
        layout: Layout::new(&request, &view, &account.login).in_section("/bots"),
        answer: bot.map_or("It did nothing in this period.".to_owned(), words::headlines::bot),
        about: format!("{role}. What it did on pull requests, and what came of that."),
        stats: bot.map(|bot| stats(bot, filter)).unwrap_or_default(),
        deeds: Table {
            is_stacked: true,
            ..Table::new(
                "What it did",
                vec![
                    Head::text("Action", ""),
                    Head::text("What came of it", ""),
                    Head::number("Times", ""),
                ],
                bot.into_iter().flat_map(|bot| deeds(bot, filter)),
            )
        },
        outcomes: Table::new(
            "Its pull requests",
            vec![
                Head::text("Outcome", ""),
                Head::number("Pull requests", ""),
                Head::number("Share", ""),
            ],
            bot.into_iter().flat_map(|bot| outcomes(bot, filter)),
        ),
    })
}

fn list(bot: &Bot, filter: &Resolved, dated: &str) -> Query {
    filter.dated().and("dated", dated).and("bot", bot.key())
}

fn stats(bot: &Bot, filter: &Resolved) -> Vec<Stat> {
    let (work, holds) = (&bot.work, bot.deeds.ci_holds);
    let reviewed = filter.dated().and("dated", "reviewed").with("author", &bot.login);
    let on = Linked::new(
        format!("on {}", words::plural(work.pulls_human_reviewed, "pull request")),
        Link::list(reviewed, work.pulls_human_reviewed),
    );
    let mut stats = vec![
        Stat::new("Share of all comments", Linked::plain(words::percent(work.comment_share)))
            .saying(words::plural(work.counts.comments, "comment")),
        Stat::new("Commands it cost people", Linked::plain(words::count(work.human_commands))),
    ];
    if work.counts.pulls_opened + work.pulls_merged + work.human_reviews > 0 {
        stats.extend([
            Stat::new("Reviews it cost people", Linked::plain(words::count(work.human_reviews)))
                .noting(on),
            Stat::new("Merge rate", Linked::plain(words::percent(work.merge_rate)))
                .saying("without those that it superseded"),
            Stat::new(
                "Time to merge",
                Linked::median(&work.time_to_merge, filter, list(bot, filter, "merged")),
            )
            .saying(format!("median of {}", words::plural(work.pulls_merged, "merge"))),
        ]);
    }
    stats.extend((holds > 0).then(|| {
        Stat::new("Wait for “ok to test”", Linked::plain(words::median(&bot.ci_wait, filter.clock)))
            .saying(match bot.ci_wait.count {
                0 => "unknown: no such command is stored".to_owned(),
                allowed => format!(
                    "median of the {} of {} that show the command",
                    words::count(allowed),
                    words::count(holds)
                ),
            })
    }));
    stats
}

fn deeds(bot: &Bot, filter: &Resolved) -> Vec<Vec<Cell>> {
    let (counts, deeds, threads) = (bot.work.counts, &bot.deeds, bot.deeds.threads);
    let acted = |kind: DeedKind| {
        (
            list(bot, filter, "bot_acted").and("bot_did", kind),
            deeds.pulls.get(&kind).copied().unwrap_or(0),
        )
    };
    let part = |some: i64, all: i64, what: &str| {
        format!(
            "{} {what} ({})",
            words::count(some),
            words::percent(Some(some as f64 / all.max(1) as f64))
        )
    };
    let fates = [
        (threads.changed, "followed by a push"),
        (threads.resolved, "resolved"),
        (threads.answered, "answered"),
        (threads.ignored, "ignored"),
        (threads.open, "still open"),
    ];
    let fates = Vec::from_iter(
        fates
            .into_iter()
            .filter(|fate| fate.0 > 0)
            .map(|(count, what)| part(count, threads.total(), what)),
    );
    let rows = [
        (
            "Asked for a review",
            deeds.requests_made,
            acted(DeedKind::Requested),
            part(deeds.requests_answered, deeds.requests_made, "answered"),
        ),
        (
            "Began a thread on the code",
            threads.total(),
            acted(DeedKind::BeganThread),
            fates.join(", "),
        ),
        (
            "Closed a pull request",
            deeds.pulls_closed,
            acted(DeedKind::Closed),
            part(deeds.closes_reopened, deeds.pulls_closed, "reopened"),
        ),
        ("Held CI for a person's command", deeds.ci_holds, acted(DeedKind::HeldCi), String::new()),
        ("Merged a pull request", deeds.merges_made, acted(DeedKind::Merged), String::new()),
        ("Changed a label", deeds.labels_changed, acted(DeedKind::ChangedLabel), String::new()),
        (
            "Reviewed",
            counts.reviews,
            (list(bot, filter, "reviewed"), bot.pulls_reviewed),
            String::new(),
        ),
        (
            "Commented",
            counts.comments,
            (list(bot, filter, "commented"), bot.pulls_commented),
            String::new(),
        ),
    ];
    let row = |(action, times, (list, pulls), result): (&str, i64, (Query, i64), String)| {
        let on = Linked::new(
            format!("on {}", words::plural(pulls, "pull request")),
            Link::list(list, pulls),
        );
        vec![Cell::text(action), Cell::text(result), Cell::count(Some(times)).hinting(on)]
    };
    rows.into_iter().filter(|row| row.1 > 0).map(row).collect()
}

fn outcomes(bot: &Bot, filter: &Resolved) -> Vec<Vec<Cell>> {
    Vec::from_iter(bot.outcomes.iter().map(|(outcome, pulls)| {
        vec![
            Cell::text(OUTCOME.label_of(outcome.as_str())),
            Cell::pulls(Some(*pulls), list(bot, filter, "opened").with("outcome", outcome)),
            Cell::share(Some(*pulls as f64 / bot.work.counts.pulls_opened as f64)),
        ]
    }))
}
