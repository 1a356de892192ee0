//! Bot activity.

use askama::Template;

use super::notices::Suggestion;
use super::parts::{Linked, Stat};
use super::table::{Address, Arrangement, Cell, Head, Table};
use super::{Figure, Layout, Page, render};
use crate::charts::catalog::BOTS;
use crate::model::Query;
use crate::reports::bots::{Bot, BotReport, BotSuggestion, Role, Work};
use crate::reports::{self, Depth, Resolved};
use crate::web::request_context::RequestContext;
use crate::words;
use crate::words::Link;

#[derive(Template)]
#[template(path = "bots.html")]
struct BotsPage<'a> {
    layout: Layout,
    answer: String,
    stats: Vec<Stat>,
    figures: [Figure; 2],
    bots: Table,
    roles: Table,
    /// Each with a link to what it did.
    suggestions: Vec<(&'a BotSuggestion, Option<String>, Suggestion)>,
}

fn heads(first: &'static str) -> Vec<Head> {
    vec![
        Head::text(first, "name"),
        Head::number("Share of activity", "share"),
        Head::number("Opened", "opened").optional(),
        Head::number("Merge rate", "rate").optional(),
        Head::number("Time to merge", "time").optional(),
        Head::number("Reviews it needed", "needed").optional(),
        Head::number("Reviews it gave", "reviews").optional(),
        Head::number("Comments", "comments"),
    ]
}

/// In the order of `heads`. `whose` picks the bot or the role in the list.
fn cells(name: Cell, work: &Work, filter: &Resolved, whose: &Query) -> Vec<Cell> {
    let list = |dated| filter.dated().join(whose).and("dated", dated);
    vec![
        name,
        Cell::share(work.share),
        Cell::pulls(Some(work.counts.pulls_opened), list("opened")),
        Cell::share(work.merge_rate),
        Cell::from(Linked::median(&work.time_to_merge, filter, list("merged")))
            .valued(work.time_to_merge.p50),
        Cell::count(Some(work.human_reviews)),
        Cell::count(Some(work.counts.reviews)),
        Cell::count(Some(work.counts.comments)),
    ]
}

fn bot_row(bot: &Bot, filter: &Resolved) -> Vec<Cell> {
    let page = Link::page(format!("{}{}", Link::bot_path(&bot.login), filter.live()));
    let name = Cell::text(&bot.login).linking(page).hinting(Linked::plain(bot.role.label()));
    let mut cells = cells(name, &bot.work, filter, &Query::default().and("bot", bot.key()));
    let by_it = |dated| filter.dated().and("dated", dated).and("bot", bot.key());
    let lists = [
        (
            bot.work.pulls_human_reviewed,
            filter.dated().and("dated", "reviewed").with("author", &bot.login),
        ),
        (bot.pulls_reviewed, by_it("reviewed")),
        (bot.pulls_commented, by_it("commented")),
    ];
    let first = cells.len() - lists.len();
    for (cell, (pulls, list)) in cells[first..].iter_mut().zip(lists) {
        cell.hints.extend(
            Link::list(list, pulls)
                .map(|link| Linked::new(format!("on {}", words::count(pulls)), Some(link))),
        );
    }
    let deeds = &bot.deeds;
    let others = [
        (deeds.requests_made, "request"),
        (deeds.labels_changed, "label"),
        (deeds.pulls_closed, "close"),
        (deeds.merges_made, "merge"),
    ];
    let others = others
        .into_iter()
        .filter(|(count, _)| *count > 0)
        .map(|(count, noun)| Linked::plain(words::plural(count, noun)));
    cells.push(Cell { hints: others.collect(), ..Cell::count(Some(deeds.other_actions)) });
    cells
}

pub(crate) async fn page(mut request: RequestContext) -> Page {
    let bot_heads =
        [heads("Bot"), vec![Head::number("Other actions", "other").optional()]].concat();
    let arrangement = Arrangement::take(&mut request, &bot_heads)?;
    let view = request.open().await?;
    let report = reports::bots::report(&view, Depth::Full)?;
    let filter = &report.context.filter;
    let address = Address::new(&request, filter);
    let role = |role: &Role| {
        let name = Cell::text(role.role.label())
            .hinting(Linked::plain(words::plural(role.bots as i64, "bot")));
        cells(name, &role.work, filter, &Query::default().and("role", role.role))
    };
    let figures = Figure::all(&request, &BOTS, &report, filter, ["bot-activity", "bot-comments"])?;
    render(&BotsPage {
        answer: words::headlines::bots(&report),
        layout: Layout::new(&request, &view, "Bot activity").previewing(&figures[0]),
        stats: stats(&report),
        figures,
        bots: Table::arranged(
            "Each bot",
            bot_heads,
            &report.bots,
            |bot| bot_row(bot, filter),
            (&arrangement, &address),
            "each-bot",
        )
        .or_saying("No bot was active in this period.")
        .downloading("/bots", filter.live()),
        roles: Table::arranged(
            "Each role",
            heads("Role"),
            &report.roles,
            role,
            (&arrangement, &address),
            "roles",
        )
        .downloading("/bots", filter.live().and("table", "roles")),
        suggestions: report
            .suggestions
            .iter()
            .map(|suggested| suggestion(&request, &report, suggested))
            .collect(),
    })
}

fn suggestion<'a>(
    request: &RequestContext,
    report: &BotReport,
    account: &'a BotSuggestion,
) -> (&'a BotSuggestion, Option<String>, Suggestion) {
    let (filter, login) = (&report.context.filter, &account.login);
    let did = match account.has_commented {
        true => filter.dated().and("dated", "commented").and("commenter", login),
        false => filter.dated().with("author", login).and("dated", "opened"),
    };
    let buttons =
        vec![("bot", "Mark as a bot".to_owned()), ("person", "It is a person".to_owned())];
    let fields = Query::default().and("value", login).and("role", account.role);
    let href = (!report.context.data.individuals_hidden).then(|| format!("/pulls{did}"));
    (
        account,
        href,
        Suggestion::new(request, buttons, fields, format!("[bots]\n{}", account.setting)),
    )
}

fn change(report: &BotReport) -> Linked {
    Linked::plain(match report.previous_share {
        Some(_) => format!(
            "{} in {}",
            words::percent(report.previous_share),
            words::period_before(&report.context.filter)
        ),
        None => "No earlier period to compare".to_owned(),
    })
}

fn stats(report: &BotReport) -> Vec<Stat> {
    let dated = |dated| report.context.filter.dated().and("dated", dated);
    let reviewed = Link::list(dated("reviewed").with("bots", "only"), report.pulls_human_reviewed);
    let on_bot_review = dated("merged")
        .with("bots", report.context.filter.bots)
        .and("unreviewed", true)
        .and("bot_reviewed", true);
    vec![
        Stat::new(
            "Pull requests opened",
            Linked::count(report.by_bots.pulls_opened, dated("opened").with("bots", "only")),
        )
        .saying(format!("of {} in all", words::count(report.by_everyone.pulls_opened))),
        Stat::new(
            "People's reviews they needed",
            Linked::plain(words::count(report.human_reviews)),
        )
        .noting(Linked::new(
            format!("on {}", words::plural(report.pulls_human_reviewed, "pull request")),
            reviewed,
        )),
        Stat::new(
            "Merged on a bot's review",
            Linked::count(report.merged_on_bot_review, on_bot_review),
        )
        .saying("with no person's review"),
        Stat::new("Share of all activity", Linked::plain(words::percent(report.share)))
            .noting(change(report)),
    ]
}
