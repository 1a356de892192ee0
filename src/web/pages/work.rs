//! Where the effort goes: each team's shares of the kinds of work.

use askama::Template;
use chrono::Months;

use super::notices::Suggestion;
use super::table::{Address, Pager};
use super::{Figure, Layout, Page, render};
use crate::charts::catalog::{COMPARE, shares_over_time_of};
use crate::model::dimensions::{DimensionName, OTHER_WORK, USUAL_WORK, WORK};
use crate::model::metrics::{self, MetricName};
use crate::model::{Cursor, Filter, Paging, Period, Query};
use crate::reports::Bucket;
use crate::reports::compare::{self, CompareParams};
use crate::reports::work::{Sign, common_signs};
use crate::web::request_context::RequestContext;
use crate::words;

use super::parts::Linked;

const PER_PAGE: usize = 12;

#[derive(Template)]
#[template(path = "work.html")]
struct WorkPage {
    layout: Layout,
    answer: String,
    shares: Figure,
    unclassified: Linked,
    signs: Vec<(String, Suggestion)>,
    by_quarter: Vec<Figure>,
    pager: Pager,
    compare: Query,
}

pub(super) async fn page(mut request: RequestContext) -> Page {
    let page = request.page()?;
    let view = request.open().await?;
    let metric = Vec::from_iter(metrics::named("merged").map(MetricName));
    let params =
        CompareParams { split: Some(DimensionName(&WORK)), metric, ..CompareParams::default() };
    let report = compare::report(&view, &params, &Paging::first(100))?;
    let (filter, dimension) = (&report.context.filter, report.dimension);
    let own = Query::default()
        .and("group", dimension.name)
        .and("split", WORK.name)
        .and("metric", "merged");
    let [mut shares] = Figure::all(&request, &COMPARE, &report, filter, ["shares"])?;
    shares.query = shares.query.join(&own);

    // The quarters go back a year, even where the window is shorter.
    let year =
        Bucket { from: filter.to - Months::new(12), to: filter.to }.split(Period::Quarter)?;
    let from =
        year.iter().rev().nth(3).map_or(filter.from, |quarter| quarter.from.min(filter.from));
    let longer = Filter {
        from: Some(from),
        to: Some(filter.to),
        range: None,
        by: Some(Period::Quarter),
        ..request.filter.clone()
    };
    let paging =
        Paging { limit: PER_PAGE, cursor: Some(Cursor::after_rows((page - 1) * PER_PAGE)) };
    let quarters = compare::report(&request.open_with(&longer).await?, &params, &paging)?;
    let by_quarter =
        quarters.groups.iter().filter(|group| group.figures["merged"].count > 0).map(|group| {
            let query = quarters.context.filter.live().with(dimension.name, &group.key).join(&own);
            Figure::live(&request, shares_over_time_of(&quarters, Some(group)), query, COMPARE.path)
        });

    let other = report.overall_parts.iter().find(|part| part.key.as_deref() == Some(OTHER_WORK));
    let others = other.map_or(0, |part| part.figures["merged"].count);
    let of_all =
        format!("of {} unclassified", words::plural(report.overall["merged"].count, "merge"));
    render(&WorkPage {
        answer: format!("{}.", shares.chart.title),
        layout: Layout::new(&request, &view, "Kinds of work").previewing(&shares),
        unclassified: Linked::counted(others, &of_all, filter.merged().with("work", OTHER_WORK)),
        signs: common_signs(&view)
            .into_iter()
            .map(|(sign, text, pulls)| offer(&request, sign, &text, pulls))
            .collect(),
        by_quarter: by_quarter.collect(),
        pager: Pager::numbered(&Address::new(&request, filter), page, PER_PAGE, quarters.total),
        compare: filter.live().join(&own),
        shares,
    })
}

fn offer(request: &RequestContext, sign: Sign, text: &str, pulls: usize) -> (String, Suggestion) {
    let kinds = || Vec::from(USUAL_WORK.map(|kind| (kind, format!("Count as {kind}"))));
    let rule = |list: &str| {
        format!("[[work]]\nkind = \"feature\"\n{list} = [{}]", serde_json::json!(text))
    };
    let (what, buttons, line) = match sign {
        Sign::Label => (format!("the label “{text}”"), kinds(), rule("labels")),
        Sign::TitlePrefix => (format!("the prefix “{text}:”"), kinds(), rule("title_prefixes")),
        Sign::Project => (
            format!("a key like {text}-123"),
            vec![("project", "Count as a project".to_owned())],
            format!("projects = [\"{text}\"]"),
        ),
    };
    let fields = Query::default()
        .and("value", text)
        .and_all("sign", (sign == Sign::Label).then_some("label"));
    (
        format!("{} {what}.", words::subject(pulls as i64, "merge", ["has", "have"])),
        Suggestion::new(request, buttons, fields, line),
    )
}
