//! One milestone: its burn-up and its items.

use askama::Template;

use super::milestones::{FILTERED, at_close, basis, burn_up, dates, due, only, shortfall};
use super::notices::Notice;
use super::parts::{Linked, Stat};
use super::table::{Address, Arrangement, Cell, Head, Table};
use super::{Figure, Layout, Page, render};
use crate::model::Forge;
use crate::model::dimensions::{MILESTONE, REPO};
use crate::reports::milestone::{MilestoneDetail, MilestoneItem};
use crate::reports::milestones::{Progress, Status};
use crate::reports::{self, Resolved};
use crate::web::request_context::{ItemPath, RequestContext};
use crate::words;
use crate::words::Link;

#[derive(Template)]
#[template(path = "milestone.html")]
struct MilestonePage<'a> {
    layout: Layout,
    milestone: &'a Progress,
    forge: Forge,
    status: Option<(Status, &'static str)>,
    as_of: Option<String>,
    stats: Vec<Stat>,
    caveat: Option<String>,
    burn_up: Figure,
    at_close: Option<String>,
    carried_over: Table,
    remaining: Table,
    unshipped: Table,
    finished: Table,
    moved_out: Table,
    backports: Table,
}

pub(crate) async fn page(path: ItemPath, mut request: RequestContext) -> Page {
    let arrangement = Arrangement::take(&mut request, &[])?;
    let (mut view, repo, number) = request.open_item(path).await?;
    let report = reports::milestone::report(&mut view, &repo, number)?;
    let (filter, milestone) = (&report.context.filter, &report.progress);
    let address = Address::new(&request, filter);
    let table = |label, last, items: &[MilestoneItem], anchor| {
        let heads = vec![
            Head::text("Item", ""),
            Head::number("Added", "").optional(),
            Head::number(last, "").wrapping(),
        ];
        let row = |item: &MilestoneItem| item_row(item, &report, anchor == "carried-over");
        Table {
            is_stacked: true,
            ..Table::arranged(label, heads, items, row, (&arrangement, &address), anchor)
        }
        .downloading(&request.path, request.filter.to_query().and("table", anchor))
    };
    let burn_up = burn_up(&request, &report.context, milestone);
    let layout =
        Layout::undated(&request, &view, &milestone.title).of_one_item(&request, "/milestones");
    let filtered = milestone.is_filtered.then(|| {
        let list_filter = request
            .filter
            .criteria()
            .filter(|criterion| ![&REPO, &MILESTONE].contains(&criterion.dimension));
        let whole = list_filter.fold(request.filter.to_query().without(&["bots"]), |query, it| {
            query.without(&[&it.parameter()])
        });
        Notice::new(format!("Filter: {}. {FILTERED}", words::scope(&report.context)))
            .linking("Show all its items", format!("{}{whole}", request.path))
    });
    render(&MilestonePage {
        forge: report.context.data.forge(),
        layout: layout.previewing(&burn_up).noting(filtered),
        backports: backports(&report)
            .downloading(&request.path, request.filter.to_query().and("table", "backports")),
        at_close: at_close(milestone),
        carried_over: table("Carried over", "Now", &report.carried_over, "carried-over"),
        milestone,
        status: words::milestones::status(milestone),
        as_of: filter.as_of.map(|time| words::moment(time, filter)),
        stats: stats(milestone, filter, !view.reader().rules.settings.exclude.is_empty()),
        caveat: shortfall(milestone, filter),
        burn_up,
        remaining: table("What remains", "Waiting on", &report.remaining, "remaining").or_saying(
            match milestone.whole_open {
                _ if milestone.is_partial => "None of the stored items is open.",
                0 => "Nothing remains.",
                _ => "Nothing that fits the filter remains.",
            },
        ),
        unshipped: table("Merged but not shipped", "Merged", &report.unshipped, "unshipped"),
        finished: table("Closed", "Closed", &report.finished, "closed"),
        moved_out: table("Moved out", "Moved out", &report.moved_out, "moved-out"),
    })
}

fn backports(report: &MilestoneDetail) -> Table {
    let link = |text: String, number| {
        let path = Link::pull_path(&report.progress.repo, number);
        Linked::new(text, Link::page(format!("{path}{}", report.context.filter.live())))
    };
    let forge = report.context.data.forge();
    let rows = report.open_backports.iter().map(|open| {
        let backport = Cell::from(link(open.title.clone(), open.number).classed("title"));
        vec![
            backport.hinting(Linked::plain(forge.reference(open.number))),
            link(forge.reference(open.original), open.original).into(),
        ]
    });
    Table::new("Open backports", vec![Head::text("Backport", ""), Head::number("Of", "")], rows)
}

fn stats(milestone: &Progress, filter: &Resolved, has_exclusions: bool) -> Vec<Stat> {
    let pulls = only(milestone, filter.live())
        .and("dated", "any")
        .and_all("with_owed", (!filter.team.is_empty()).then_some(true))
        .without(&["excluded"])
        .and_all("excluded", has_exclusions.then_some("include"));
    let fact_scope = |count, list| {
        Linked::new(
            format!("{} among them", words::plural(count, "pull request")),
            Link::list(list, count),
        )
    };
    let ((likely, cautious), (due, chance)) = (dates(milestone), due(milestone));
    let mut stats = vec![
        Stat::new("Progress", Linked::plain(words::milestones::progress(milestone)))
            .saying(words::milestones::items(milestone))
            .noting(fact_scope(milestone.pulls, pulls.clone())),
        Stat::new(
            if milestone.is_partial { "Open, of those seen" } else { "Open" },
            Linked::plain(words::count(milestone.open)),
        )
        .noting(fact_scope(milestone.open_pulls, pulls.and("state", "open"))),
        Stat::new("Due", Linked::plain(due)).noting(chance),
        Stat::new("Likely done (50%)", Linked::plain(likely))
            .noting(cautious)
            .noting(basis(milestone)),
    ];
    stats.extend(milestone.outlook.as_ref().map(|outlook| {
        Stat::new("Added", Linked::plain(outlook.added.to_string()))
            .saying(format!("{} moved out", outlook.moved_out))
            .saying(words::days(filter.days()))
    }));
    stats
}

/// `says_which` is for a list that has both closed items and ones that were moved out.
fn item_row(item: &MilestoneItem, report: &MilestoneDetail, says_which: bool) -> Vec<Cell> {
    let filter = &report.context.filter;
    let day = |time| words::day(filter.day_of(time));
    let here = item.is_pull.then(|| {
        format!("{}{}", Link::pull_path(&report.progress.repo, item.number), filter.live())
    });
    let forge = report.context.data.forge();
    let name = match item.is_pull {
        true => format!("{} {}", forge.pull_title(), forge.reference(item.number)),
        false => format!("Issue #{}", item.number),
    };
    let last = match (item.moved_out_at.or(item.closed_at), item.waiting_on) {
        (Some(time), _) => {
            let what = if item.moved_out_at.is_some() { "moved out" } else { "closed" };
            let is_dropped = item.moved_out_at.is_none() && item.dropped == Some(true);
            Cell::text(day(time))
                .tagged("", is_dropped.then_some("dropped"))
                .hinting(says_which.then(|| Linked::plain(what)))
        }
        (None, Some(turn)) => {
            let (why, since) = (
                words::why(&item.holders, item.blocked_by, Some(turn)),
                item.waiting_since.unwrap_or_default(),
            );
            let whom = if item.blocked_by.is_some() {
                "Blocked".to_owned()
            } else {
                words::holders(&item.holders, since, filter.clock)
            };
            Cell::text(whom).hinting(Linked::plain(format!(
                "{why}; {} since {}",
                words::whose_turn(turn),
                day(since)
            )))
        }
        (None, None) if item.assignees.is_empty() => {
            Cell::text("nobody").hinting(Linked::plain("not assigned"))
        }
        (None, None) => {
            let names =
                item.assignees.iter().map(|name| name.clone().unwrap_or(words::SOMEONE.into()));
            Cell::text(words::list(&Vec::from_iter(names), "and"))
                .hinting(Linked::plain("assigned"))
        }
    };
    let title =
        Linked::new(&item.title, here.or(item.url.clone()).and_then(Link::page)).classed("title");
    let reference = Some(Linked::new(name, item.url.clone().and_then(Link::page)));
    vec![Cell { reference, ..title.into() }, Cell::text(day(item.added_at)), last]
}
