//! Delivery: all services side by side, or one with its shipments.

use askama::Template;

use super::parts::{Linked, Stat};
use super::table::{Address, Arrangement, Cell, Head, Table};
use super::{Layout, Page, render};
use crate::model::{Clock, Query};
use crate::reports::delivery::{Delivery, Service, ShipmentRow, Unshipped};
use crate::reports::{self, Resolved};
use crate::web::request_context::RequestContext;
use crate::words::{self, Link};

#[derive(Template)]
#[template(path = "delivery.html")]
struct DeliveryPage<'a> {
    layout: Layout,
    answer: String,
    report: &'a Delivery,
    services: Table,
    only: Option<Only>,
    notes: Vec<String>,
    origin: &'a str,
}

/// The parts of the page of one service.
struct Only {
    stats: Vec<Stat>,
    waiting: Table,
    shipments: Table,
}

pub(crate) async fn page(mut request: RequestContext) -> Page {
    let arrangement = Arrangement::take(&mut request, &[])?;
    let wanted = request.params.one::<String>("service")?;
    let view = request.open().await?;
    let report = reports::delivery::report(&view, wanted.as_deref())?;
    let filter = &report.context.filter;
    let (address, query) =
        (Address::new(&request, filter), filter.live().and_all("service", wanted));
    let only = if let [service] = &report.services[..] { Some(service) } else { None };
    let parts = |service: &Service| {
        let paging = (&arrangement, &address);
        let heads = vec![Head::text("Change", ""), Head::number("Merged for", "")];
        let row = |one: &Unshipped| {
            vec![
                Cell::pull(&one.pull, filter),
                Cell::text(words::duration(one.waited.into(), filter.clock)),
            ]
        };
        let waiting = Table::arranged(
            "Merged but not shipped",
            heads,
            &service.waiting,
            row,
            paging,
            "unshipped",
        );
        let heads = vec![
            Head::text("Shipment", ""),
            Head::number("When", "").wrapping(),
            Head::number("Changes", "").wrapping(),
        ];
        let row = |row: &ShipmentRow| shipment_row(row, service, filter);
        let shipments =
            Table::arranged("Shipments", heads, &service.history, row, paging, "shipments");
        Only {
            stats: stats(service, filter.clock),
            waiting: waiting.downloading("/delivery", query.clone().and("table", "unshipped")),
            shipments: shipments
                .or_saying("Nothing shipped in this period.")
                .downloading("/delivery", query.clone().and("table", "shipments")),
        }
    };
    let heads = vec![
        Head::text("Service", ""),
        Head::number("Not shipped", ""),
        Head::number("Lead time", ""),
        Head::number("Shipments", ""),
        Head::number("Change fail rate", ""),
        Head::number("Recovery time", ""),
        Head::number("Rework rate", ""),
    ];
    let row = |service: &Service| service_row(service, filter);
    let services = Table::arranged(
        "Services",
        heads,
        &report.services,
        row,
        (&arrangement, &address),
        "services",
    );
    render(&DeliveryPage {
        layout: Layout::new(&request, &view, "Delivery"),
        answer: words::delivery::headline(&report),
        services: Table { is_labelled: true, ..services }.downloading("/delivery", query.clone()),
        only: only.map(parts),
        notes: notes(&report),
        report: &report,
        origin: &request.origin,
    })
}

fn time(seconds: Option<f64>, clock: Clock) -> String {
    words::maybe_duration(seconds, false, clock)
}

fn pace(service: &Service) -> Option<Linked> {
    Some(Linked::plain(match service.per_week.filter(|_| service.shipments > 0)? {
        per_week @ 1.0.. => format!("{} a week", words::decimal(per_week)),
        per_week => format!("one in {:.0} days", 7.0 / per_week),
    }))
}

fn oldest(service: &Service, clock: Clock) -> Option<Linked> {
    let seconds = service.oldest_unshipped?;
    Some(Linked::plain(format!("for up to {}", words::duration(seconds.into(), clock))))
}

/// The name, what is not shipped and the lead time, with a line each.
pub(super) fn brief_row(service: &Service, filter: &Resolved) -> Vec<Cell> {
    let cells = service_row(service, filter).into_iter().take(3);
    cells.map(|cell| Cell::from(cell.main)).collect()
}

fn service_row(service: &Service, filter: &Resolved) -> Vec<Cell> {
    let query: Query = filter.live().with("repo", &service.repo).and("service", &service.name);
    let to = |anchor: &str| Link::page(format!("/delivery{query}{anchor}"));
    let figure =
        |text: String, value: Option<f64>| Cell::text(text).linking(value.and(to("#shipments")));
    let rate = |rate| figure(words::percent(rate), rate);
    let place = (service.name != service.repo).then(|| Linked::plain(&service.repo));
    vec![
        Cell::from(Linked::new(&service.name, to("")).classed("title"))
            .hinting(place)
            .hinting(Linked::plain(format!("by {}s", service.ships_by))),
        Cell::count(Some(service.unshipped as i64))
            .linking(service.oldest_unshipped.and(to("#unshipped")))
            .hinting(oldest(service, filter.clock)),
        figure(time(service.lead_time, filter.clock), service.lead_time),
        Cell::count(Some(service.shipments as i64))
            .linking(to("#shipments"))
            .hinting(pace(service)),
        rate(service.change_fail_rate),
        figure(time(service.recovery_time, Clock::Calendar), service.recovery_time),
        rate(service.rework_rate),
    ]
}

fn stats(service: &Service, clock: Clock) -> Vec<Stat> {
    let stat = |label, text: String, anchor: &str| {
        Stat::new(label, Linked::new(text, Link::page(anchor.into())))
    };
    let inferred = |label, text, note: String| {
        let note = if service.failed.is_some() {
            note
        } else {
            "no sign of a failure has been seen".into()
        };
        stat(label, text, "#shipments").saying(note)
    };
    let parts = [
        ("coding", service.coding),
        ("review", service.review),
        ("waiting to ship", service.waiting_to_ship),
    ];
    let parts =
        parts.map(|(name, seconds)| format!("{name} {}", words::unbroken(&time(seconds, clock))));
    let lead_time = stat("Lead time", time(service.lead_time, clock), "#shipments")
        .noting((service.pulls > 0).then(|| Linked::plain(parts.join(", "))))
        .saying(format!("medians of {}", words::plural(service.pulls as i64, "change")));
    let failed = service.failed.unwrap_or(0);
    vec![
        Stat::new(
            "Not shipped",
            Linked::new(
                words::count(service.unshipped as i64),
                service.oldest_unshipped.and(Link::page("#unshipped".into())),
            ),
        )
        .noting(oldest(service, clock)),
        lead_time,
        stat("Shipments", words::count(service.shipments as i64), "#shipments")
            .noting(pace(service)),
        inferred(
            "Change fail rate",
            words::percent(service.change_fail_rate),
            format!("inferred: {failed} of {}", service.shipments),
        ),
        inferred(
            "Recovery time",
            time(service.recovery_time, Clock::Calendar),
            "inferred: the median".into(),
        ),
        inferred(
            "Rework rate",
            words::percent(service.rework_rate),
            "inferred: rollbacks, reverts and hotfixes".into(),
        ),
    ]
}

fn shipment_row(row: &ShipmentRow, service: &Service, filter: &Resolved) -> Vec<Cell> {
    let shipment = &row.shipment;
    let page =
        Link::page(format!("{}{}", Link::shipment_path(&service.repo, shipment), filter.live()));
    let when = format!(
        "{}{}",
        if row.at_is_estimate { "≈ " } else { "" },
        words::moment(shipment.at, filter)
    );
    let name = Cell::from(Linked::new(&shipment.name, page.clone()).classed("title"))
        .hinting(words::delivery::failure(row).map(Linked::plain));
    let name = match (row.failed, row.fixes) {
        (Some(_), _) => name.tagged("alert", Some("failed")),
        (None, fixes) => name.tagged("pending", fixes.map(|remedy| remedy.as_str())),
    };
    let direct = words::delivery::direct_commits(row).map(Linked::plain);
    let left_out = row.all_pulls.saturating_sub(row.pulls) as i64;
    let left_out = (left_out > 0)
        .then(|| Linked::plain(format!("{} not in the figures", words::count(left_out))));
    let changes = Cell::count(Some(row.all_pulls as i64)).linking(page);
    vec![name, Cell::text(when), changes.hinting(left_out).hinting(direct)]
}

/// What the figures leave out, and why.
fn notes(report: &Delivery) -> Vec<String> {
    let counted =
        |count: usize| words::plural(count as i64, report.context.data.forge().pull_noun());
    let mut notes = Vec::new();
    for service in &report.services {
        notes.extend((service.pulls_in_first > 0).then(|| {
            let (name, pulls) = (&service.name, counted(service.pulls_in_first));
            format!("The first shipment of {name} has all the history before it, so it gives no lead time for its {pulls}.")
        }));
        notes.extend(service.unknown.iter().map(|unknown| {
            let (name, pulls, cause) =
                (&service.name, counted(unknown.pulls), words::delivery::doubt(unknown.cause));
            format!("It is unknown whether {pulls} of {name} shipped, because {cause}.")
        }));
    }
    if !report.deployments_hidden.is_empty() {
        notes.push(format!(
            "The token may not read the deployments of {}, so only releases count. Give it read access to Deployments.",
            super::pull_code::first_names(&report.deployments_hidden)
        ));
    }
    notes.extend((report.repositories_without > 0 && !report.services.is_empty()).then(|| {
        format!(
            "No release or deployment is stored for {} of the repositories.",
            report.repositories_without
        )
    }));
    notes
}
