//! The reports.

use axum::routing::get;
use serde::Serialize;
use serde_json::json;
use utoipa::ToSchema;

use super::parameters::{ChoiceParams, PageParams, ServiceParams, StandupParams};
use super::tables::{CsvTable, pull_columns};
use super::{Purpose, Registered, Report, ReportRequest};
use crate::charts::catalog::{self, Family};
use crate::model::dimensions::{self, Dimension, DimensionName};
use crate::model::metrics::MetricUnit;
use crate::model::{Filter, ListFilter, Paging, PagingParams, PartOfList, Range};
use crate::reports::ai::Ai;
use crate::reports::areas::Areas;
use crate::reports::bots::BotReport;
use crate::reports::checks::Checks;
use crate::reports::compare::{CompareParams, Comparison};
use crate::reports::delivery::Delivery;
use crate::reports::merge::TimeToMerge;
use crate::reports::milestone::MilestoneDetail;
use crate::reports::milestones::{Milestones, Wanted};
use crate::reports::newcomers::Newcomers;
use crate::reports::pull::PullDetail;
use crate::reports::pulls::Pulls;
use crate::reports::queue::{Picks, Queue};
use crate::reports::reviewers::Reviewers;
use crate::reports::standup::Standup;
use crate::reports::{self, Depth, View};
use crate::web::request_context::RequestContext;
use crate::web::{Error, pages};
use crate::words::causes::WhatChanged;
use crate::words::findings::{Attention, Finding};

const DEFAULT_LIMIT: usize = 100;
const MOST_CHOICES: usize = 20;

/// In the order of the API's reference.
pub(super) fn all() -> Vec<Registered> {
    vec![
        Registered::of::<TimeToMerge>().with_page(get(pages::merge::page)),
        Registered::of::<Attention>(),
        Registered::of::<WhatChanged>(),
        Registered::of::<Checks>().with_page(get(pages::checks::page)),
        Registered::of::<Newcomers>().with_page(get(pages::newcomers::page)),
        Registered::of::<Reviewers>().with_page(get(pages::reviewers::page)),
        Registered::of::<Areas>().with_page(get(pages::areas::page)),
        Registered::of::<BotReport>().with_page(get(pages::bots::page)),
        Registered::of::<Ai>().with_page(get(pages::ai::page)),
        Registered::of::<Milestones>().with_page(get(pages::milestones::page)),
        Registered::of::<crate::words::teams::Teams>().with_page(get(pages::teams::page)),
        Registered::of::<reports::retro::Retro>(),
        Registered::of::<reports::agreements::Agreements>().with_page(get(pages::agreements::page)),
        Registered::of::<Delivery>().with_page(get(pages::delivery::page)),
        Registered::of::<Comparison>().with_page(get(pages::compare::page)),
        Registered::of::<Queue>().with_page(get(pages::queue::page)),
        Registered::of::<Standup>().with_page(get(pages::standup::page)).also_at("/standup.json"),
        Registered::of::<Pulls>().with_page(get(pages::pulls::page)),
        Registered::of::<PullDetail>().with_page(get(pages::pull::page)),
        Registered::of::<MilestoneDetail>().with_page(get(pages::milestone::page)),
        Registered::of::<Choices>(),
    ]
}

pub(super) type Made<R> = Result<(View, R), Error>;

impl ReportRequest<'_> {
    fn paging(&self, params: PagingParams) -> Paging {
        match self.purpose {
            Purpose::Csv => Paging::first(usize::MAX),
            Purpose::Json | Purpose::Chart(_) => params.or_limit(DEFAULT_LIMIT),
        }
    }

    pub(super) fn part(&self, part: PartOfList) -> Paging {
        if matches!(self.purpose, Purpose::Json) { part.into() } else { Paging::first(usize::MAX) }
    }

    async fn open_item(self) -> Result<(View, String, i32), Error> {
        self.request
            .open_item(self.item.ok_or_else(|| Error::not_found("There is no such page"))?)
            .await
    }
}

impl Report for TimeToMerge {
    const PATH: &str = "/time-to-merge";
    const SUMMARY: &str = "Time to merge";
    const EXAMPLE: &str = "?range=90d";
    const CHARTS: Option<&Family<Self>> = Some(&catalog::MERGE);
    type Params = ();
    type ListParams = ();

    async fn make(wanted: ReportRequest<'_>, (): (), (): ()) -> Made<Self> {
        let is_brief =
            matches!(wanted.purpose, Purpose::Chart(name) if !catalog::needs_detail(name));
        let (view, depth) =
            (wanted.request.open().await?, if is_brief { Depth::Headline } else { Depth::Full });
        let report = reports::merge::report(&view, depth)?;
        Ok((view, report))
    }
}

impl Report for Attention {
    const PATH: &str = "/attention";
    const SUMMARY: &str = "Findings";
    const EXAMPLE: &str = "?range=90d";
    type Params = ();
    type ListParams = ();

    async fn make(wanted: ReportRequest<'_>, (): (), (): ()) -> Made<Self> {
        let view = wanted.request.open().await?;
        let found = reports::findings::report(&view)?;
        let active = reports::pulls::report(&view, &ListFilter::default(), &Paging::first(0))?;
        Ok((
            view,
            Self { findings: Finding::all(&found), pulls: active.total, context: found.context },
        ))
    }
}

impl Report for WhatChanged {
    const PATH: &str = "/changes";
    const SUMMARY: &str = "What changed";
    const EXAMPLE: &str = "?range=last-month";
    type Params = ();
    type ListParams = ();

    async fn make(wanted: ReportRequest<'_>, (): (), (): ()) -> Made<Self> {
        let view = wanted.request.open().await?;
        let found = reports::changes::report(&view)?;
        Ok((view, Self::of(found)))
    }
}

impl Report for Delivery {
    const PATH: &str = "/delivery";
    const SUMMARY: &str = "Delivery";
    const EXAMPLE: &str = "?range=90d";
    const TABLES: &[CsvTable<Self>] = &[
        CsvTable {
            name: "services",
            rows: "/services",
            columns: |_| {
                "name repo ships_by shipments per_week pulls lead_time coding review waiting_to_ship \
                change_fail_rate recovery_time rework_rate unshipped oldest_unshipped".to_owned()
            },
        },
        CsvTable {
            name: "shipments",
            rows: "/services/0/history",
            columns: |_| "name at kind id commit pulls direct_commits failed fixes".to_owned(),
        },
        CsvTable {
            name: "unshipped",
            rows: "/services/0/waiting",
            columns: |_| "repo number title author merged_at waited".to_owned(),
        },
    ];
    type Params = (ServiceParams,);
    type ListParams = ();

    async fn make(wanted: ReportRequest<'_>, (params,): Self::Params, (): ()) -> Made<Self> {
        let view = wanted.request.open().await?;
        let report = reports::delivery::report(&view, params.service.as_deref())?;
        Ok((view, report))
    }
}

impl Report for Newcomers {
    const PATH: &str = "/newcomers";
    const SUMMARY: &str = "Newcomers";
    const EXAMPLE: &str = "?range=1y";
    const CHARTS: Option<&Family<Self>> = Some(&catalog::NEWCOMERS);
    type Params = ();
    type ListParams = ();

    async fn make(wanted: ReportRequest<'_>, (): (), (): ()) -> Made<Self> {
        let mut view = wanted.request.open().await?;
        let report = reports::newcomers::report(&mut view)?;
        Ok((view, report))
    }
}

impl Report for Checks {
    const PATH: &str = "/checks";
    const SUMMARY: &str = "Checks and the merge queue";
    const EXAMPLE: &str = "?range=90d";
    const CHARTS: Option<&Family<Self>> = Some(&catalog::CHECKS);
    const TABLES: &[CsvTable<Self>] = &[CsvTable {
        name: "checks",
        rows: "/checks",
        columns: |_| {
            "repo name required commits failed flaky duration/p50 duration/p90 workflow".to_owned()
        },
    }];
    type Params = ();
    type ListParams = (PartOfList,);

    async fn make(wanted: ReportRequest<'_>, (): (), (part,): Self::ListParams) -> Made<Self> {
        let view = wanted.request.open().await?;
        let mut report = reports::checks::report(&view, &wanted.request.app.snapshots).await?;
        report.next = wanted.part(part).cut(&mut report.checks);
        Ok((view, report))
    }
}

const AREA_COLUMNS: &str = "repo name merged time_to_merge/p50 first_review/p50 carry_half rests_on reviewer_count pulls_reviewed";

impl Report for Areas {
    const PATH: &str = "/areas";
    const SUMMARY: &str = "Areas of the code";
    const EXAMPLE: &str = "?range=90d";
    const CHARTS: Option<&Family<Self>> = Some(&catalog::AREAS);
    const TABLES: &[CsvTable<Self>] = &[
        CsvTable { name: "areas", rows: "/areas", columns: |_| AREA_COLUMNS.to_owned() },
        CsvTable { name: "files", rows: "/files", columns: |_| AREA_COLUMNS.to_owned() },
        CsvTable {
            name: "owners",
            rows: "/absent_owners",
            columns: |_| "repo owner pulls".to_owned(),
        },
    ];
    type Params = ();
    type ListParams = (PartOfList,);

    async fn make(wanted: ReportRequest<'_>, (): (), (part,): Self::ListParams) -> Made<Self> {
        let view = wanted.request.open().await?;
        let mut report = reports::areas::report(&view)?;
        report.next = wanted.part(part).cut(&mut report.areas);
        Ok((view, report))
    }
}

impl Report for Ai {
    const PATH: &str = "/ai";
    const SUMMARY: &str = "AI tools";
    const EXAMPLE: &str = "?range=1y";
    const CHARTS: Option<&Family<Self>> = Some(&catalog::AI);
    const TABLES: &[CsvTable<Self>] = &[
        CsvTable {
            name: "like-for-like",
            rows: "/like_for_like",
            columns: |_| {
                "metric with_ai without_ai finding estimate low high matched matched_without"
                    .to_owned()
            },
        },
        CsvTable {
            name: "tools",
            rows: "/tools",
            columns: |_| "name opened as_agent merged abandoned waiting human_reviews".to_owned(),
        },
        CsvTable {
            name: "teams",
            rows: "/teams",
            columns: |_| {
                "key figures/opened/value figures/with_ai/in_share figures/with_ai/value figures/with_ai/before".to_owned()
            },
        },
        CsvTable {
            name: "reviewers",
            rows: "/reviewers",
            columns: |_| "name pulls threads changed resolved answered ignored open".to_owned(),
        },
    ];
    type Params = ();
    type ListParams = ();

    async fn make(wanted: ReportRequest<'_>, (): (), (): ()) -> Made<Self> {
        let view = wanted
            .request
            .open_with(&reports::ai::with_peoples_work(&wanted.request.filter))
            .await?;
        let report = reports::ai::report(&view)?;
        Ok((view, report))
    }
}

const REQUESTS: &str = "requests pulls_asked unanswered response_time/p50 pending oldest_pending";

impl Report for Reviewers {
    const PATH: &str = "/reviewers";
    const SUMMARY: &str = "Reviewer load";
    const EXAMPLE: &str = "?range=90d";
    const CHARTS: Option<&Family<Self>> = Some(&catalog::REVIEWERS);
    const TABLES: &[CsvTable<Self>] = &[
        CsvTable {
            name: "reviewers",
            rows: "/reviewers",
            columns: |_| {
                format!(
                    "login pulls_reviewed share reviews lines_reviewed {REQUESTS} overloaded share_of_pulls previous_pulls_reviewed last_review_at"
                )
            },
        },
        CsvTable {
            name: "mergers",
            rows: "/mergers",
            columns: |_| "login merged share previous_merged".to_owned(),
        },
        CsvTable {
            name: "absent",
            rows: "/absent",
            columns: |_| "login previous_pulls_reviewed last_review_at".to_owned(),
        },
        CsvTable { name: "teams", rows: "/teams", columns: |_| format!("team {REQUESTS}") },
    ];
    type Params = ();
    type ListParams = (PartOfList,);

    async fn make(wanted: ReportRequest<'_>, (): (), (part,): Self::ListParams) -> Made<Self> {
        let view = wanted.request.open().await?;
        let mut report = reports::reviewers::report(&view, Depth::Full)?;
        report.next = wanted.part(part).cut(&mut report.reviewers);
        Ok((view, report))
    }
}

const WORK: &str = "pulls_opened reviews comments share pulls_merged merge_rate time_to_merge/p50 \
                    human_reviews pulls_human_reviewed";

impl Report for BotReport {
    const PATH: &str = "/bots";
    const SUMMARY: &str = "Bot activity";
    const EXAMPLE: &str = "?range=1y&by=month";
    const CHARTS: Option<&Family<Self>> = Some(&catalog::BOTS);
    const TABLES: &[CsvTable<Self>] = &[
        CsvTable {
            name: "bots",
            rows: "/bots",
            columns: |_| {
                format!(
                    "login role {WORK} requests_made requests_answered labels_changed pulls_closed merges_made other_actions"
                )
            },
        },
        CsvTable { name: "roles", rows: "/roles", columns: |_| format!("role bots {WORK}") },
    ];
    type Params = ();
    type ListParams = (PartOfList,);

    async fn make(wanted: ReportRequest<'_>, (): (), (part,): Self::ListParams) -> Made<Self> {
        let view = wanted.request.open().await?;
        let mut report = reports::bots::report(&view, Depth::Full)?;
        report.next = wanted.part(part).cut(&mut report.bots);
        Ok((view, report))
    }
}

impl Report for Milestones {
    const PATH: &str = "/milestones";
    const SUMMARY: &str = "Milestones";
    const CHARTS: Option<&Family<Self>> = Some(&catalog::MILESTONES);
    const TABLES: &[CsvTable<Self>] = &[
        CsvTable {
            name: "milestones",
            rows: "/milestones",
            columns: |_| {
                let own = "repo number title url is_closed due_on open closed done outlook/status";
                format!(
                    "{own} outlook/forecast/p50 outlook/forecast/p85 outlook/forecast/chance outlook/forecast/basis dropped is_partial"
                )
            },
        },
        CsvTable {
            name: "releases",
            rows: "/releases",
            columns: |_| "title repos open closed done due_on p50 p85".to_owned(),
        },
    ];
    type Params = (PageParams,);
    type ListParams = (PartOfList,);

    async fn make(
        wanted: ReportRequest<'_>,
        (params,): Self::Params,
        (part,): Self::ListParams,
    ) -> Made<Self> {
        let (mut view, paging) = (wanted.request.open().await?, wanted.part(part));
        let mut listed = Wanted {
            state: params.state,
            sort: params.sort,
            ..Wanted::page(params.page.unwrap_or(1))
        };
        if matches!(wanted.purpose, Purpose::Csv) || paging.limit < usize::MAX {
            (listed.page, listed.per_page) = (1, usize::MAX);
        }
        let report = reports::milestones::report(&mut view, &Wanted { paging, ..listed });
        Ok((view, report))
    }
}

impl Report for Comparison {
    const PATH: &str = "/compare";
    const SUMMARY: &str = "Compare";
    const EXAMPLE: &str = "?group=size&metric=merged&metric=time_to_merge&range=90d";
    const CHARTS: Option<&Family<Self>> = Some(&catalog::COMPARE);
    const TABLES: &[CsvTable<Self>] = &[CsvTable {
        name: "compare",
        rows: "/lines",
        columns: |report| {
            let columns = report.metrics.iter().flat_map(|metric| {
                let fields = ["value", "before", "count"].into_iter();
                let fields = fields.take(if metric.unit == MetricUnit::Count { 2 } else { 3 });
                fields.map(|field| format!(" figures/{}/{field}", metric.name))
            });
            if report.split.is_some() { "key part" } else { "key" }.to_owned()
                + &String::from_iter(columns)
        },
    }];
    type Params = (CompareParams, PagingParams);
    type ListParams = ();

    async fn make(
        wanted: ReportRequest<'_>,
        (mut params, paging): Self::Params,
        (): (),
    ) -> Made<Self> {
        let (mut view, paging) = (wanted.request.open().await?, wanted.paging(paging));
        if matches!(wanted.purpose, Purpose::Chart("shares" | "shares-over-time")) {
            params.split.get_or_insert(DimensionName(&dimensions::WORK));
        }
        view.prepare_for(&wanted.request.app.snapshots, &params.metrics()).await?;
        let mut report = reports::compare::report(&view, &params, &paging)?;
        if matches!(wanted.purpose, Purpose::Csv) {
            let mut lines = Vec::new();
            for row in report.rows() {
                let key = row
                    .picked_by
                    .filter(|_| row.is_group)
                    .map_or(row.name.as_str(), |(_, key)| key);
                lines.push(json!({"key": key, "figures": row.figures}));
                lines.extend(row.parts.iter().map(|part| {
                    let name = part.key.clone().or(report.split.map(Dimension::label_of_none));
                    json!({"key": key, "part": name, "figures": part.figures})
                }));
            }
            report.lines = lines;
        }
        Ok((view, report))
    }
}

impl Report for Queue {
    const PATH: &str = "/queue";
    const SUMMARY: &str = "The queue";
    const EXAMPLE: &str = "?waiting_on=reviewers&limit=5";
    const CHARTS: Option<&Family<Self>> = Some(&catalog::QUEUE);
    const TABLES: &[CsvTable<Self>] = &[CsvTable {
        name: "queue",
        rows: "/pulls",
        columns: |_| {
            format!(
                "section people teams reason since waited stuck dormant has_conflict failing_checks {} blocked_by",
                pull_columns()
            )
        },
    }];
    type Params = ();
    type ListParams = (Picks, PagingParams);

    async fn make(
        wanted: ReportRequest<'_>,
        (): (),
        (picks, paging): Self::ListParams,
    ) -> Made<Self> {
        let (picks, paging) = match wanted.purpose {
            Purpose::Chart(_) => (Picks::whole(), Paging::first(0)),
            _ => (picks, wanted.paging(paging)),
        };
        let mut view = wanted.request.open().await?;
        view.note_unknown_people("person", &picks.person);
        let report = reports::queue::report(&view, &picks, &paging)?;
        Ok((view, report))
    }
}

impl Report for Standup {
    const PATH: &str = "/standup";
    const SUMMARY: &str = "The standup";
    type Params = (StandupParams,);
    type ListParams = ();

    async fn make(wanted: ReportRequest<'_>, (params,): Self::Params, (): ()) -> Made<Self> {
        let view = wanted.request.open_standup(params.since).await?;
        let rows = params.limit.unwrap_or(reports::standup::ROWS);
        let report = reports::standup::with_rows(&view, rows)?;
        Ok((view, report))
    }
}

impl Report for Pulls {
    const PATH: &str = "/pulls";
    const SUMMARY: &str = "Pull requests";
    const EXAMPLE: &str = "?range=all&dated=merged&sort=slowest&limit=5";
    type Params = ();
    type ListParams = (ListFilter, PagingParams);

    async fn make(
        wanted: ReportRequest<'_>,
        (): (),
        (list_filter, paging): Self::ListParams,
    ) -> Made<Self> {
        let (view, paging) =
            (open_list(wanted.request, &list_filter).await?, wanted.paging(paging));
        let report = reports::pulls::report(&view, &list_filter, &paging)?;
        Ok((view, report))
    }
}

/// A search goes over all time, unless a window is given.
pub(in crate::web) async fn open_list(
    request: &RequestContext,
    list_filter: &ListFilter,
) -> Result<View, Error> {
    let Filter { from, to, range, .. } = request.filter;
    let all_time = (list_filter.q.is_some() && from.or(to).is_none()).then_some(Range::All);
    request.open_with(&Filter { range: range.or(all_time), ..request.filter.clone() }).await
}

impl Report for PullDetail {
    const PATH: &str = "/repos/{owner}/{name}/pulls/{number}";
    const SUMMARY: &str = "One pull request";
    const TABLES: &[CsvTable<Self>] = &[CsvTable {
        name: "files",
        rows: "/files",
        columns: |_| "path additions deletions".to_owned(),
    }];
    type Params = ();
    type ListParams = ();

    async fn make(wanted: ReportRequest<'_>, (): (), (): ()) -> Made<Self> {
        let snapshots = wanted.request.app.snapshots.clone();
        let (view, repo, number) = wanted.open_item().await?;
        let report = reports::pull::report(&view, &snapshots, &repo, number).await?;
        Ok((view, report))
    }
}

const fn items(name: &'static str, rows: &'static str) -> CsvTable<MilestoneDetail> {
    let columns = |_: &_| {
        "number is_pull title url added_at moved_out_at closed_at waiting_on assignees dropped"
            .to_owned()
    };
    CsvTable { name, rows, columns }
}

impl Report for MilestoneDetail {
    const PATH: &str = "/repos/{owner}/{name}/milestones/{number}";
    const SUMMARY: &str = "One milestone";
    const TABLES: &[CsvTable<Self>] = &[
        items("remaining", "/remaining"),
        items("closed", "/finished"),
        items("unshipped", "/unshipped"),
        items("moved-out", "/moved_out"),
        items("carried-over", "/carried_over"),
        CsvTable {
            name: "backports",
            rows: "/open_backports",
            columns: |_| "number title original".to_owned(),
        },
    ];
    type Params = ();
    type ListParams = ();

    async fn make(wanted: ReportRequest<'_>, (): (), (): ()) -> Made<Self> {
        let (mut view, repo, number) = wanted.open_item().await?;
        let report = reports::milestone::report(&mut view, &repo, number)?;
        Ok((view, report))
    }
}

/// Up to 20 values, the likeliest first.
#[derive(Serialize, ToSchema)]
struct Choices {
    /// Values that the filter takes for the dimension.
    values: Vec<String>,
}

impl Report for Choices {
    const PATH: &str = "/choices";
    const SUMMARY: &str = "Values for the filter";
    const EXAMPLE: &str = "?field=author&q=a";
    type Params = ();
    type ListParams = (ChoiceParams,);

    async fn make(wanted: ReportRequest<'_>, (): (), (params,): Self::ListParams) -> Made<Self> {
        let (view, typed) = (wanted.request.open().await?, params.q.unwrap_or_default());
        let values = view.reader().choices_of(params.field.0, &typed, MOST_CHOICES);
        Ok((view, Self { values }))
    }
}
