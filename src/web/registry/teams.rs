//! The reports about teams.

use super::reports::Made;
use super::tables::CsvTable;
use super::{Report, ReportRequest};
use crate::charts::catalog::{self, Family};
use crate::model::PartOfList;
use crate::reports::agreements::{self, AgreementParams, Agreements};
use crate::reports::retro::Retro;
use crate::reports::{retro, teams};
use crate::words::teams::Teams;

impl Report for Teams {
    const PATH: &str = "/teams";
    const SUMMARY: &str = "Teams";
    const EXAMPLE: &str = "?range=28d";
    const TABLES: &[CsvTable<Self>] = &[CsvTable {
        name: "teams",
        rows: "/teams",
        columns: |_| {
            let waits = ["time_to_merge", "first_response"]
                .map(|wait| format!("figures/{wait}/value figures/{wait}/before"));
            format!(
                "name open stuck figures/oldest_wait/value opened merged figures/merged/before {} agreements agreements_missed",
                waits.join(" ")
            )
        },
    }];
    type Params = ();
    type ListParams = (PartOfList,);

    async fn make(wanted: ReportRequest<'_>, (): (), (part,): Self::ListParams) -> Made<Self> {
        let view = wanted.request.open_to_its_end(&wanted.request.filter).await?;
        let report = teams::report(&view, &wanted.part(part))?;
        Ok((view, Self::of(report)))
    }
}

impl Report for Retro {
    const PATH: &str = "/retro";
    const SUMMARY: &str = "A team's retro";
    const EXAMPLE: &str = "?range=28d";
    type Params = ();
    type ListParams = ();

    async fn make(wanted: ReportRequest<'_>, (): (), (): ()) -> Made<Self> {
        let view = wanted.request.open().await?;
        let report = retro::report(&view)?;
        Ok((view, report))
    }
}

impl Report for Agreements {
    const PATH: &str = "/agreements";
    const SUMMARY: &str = "Agreements";
    const EXAMPLE: &str = "?range=90d";
    const CHARTS: Option<&Family<Self>> = Some(&catalog::AGREEMENTS);
    const TABLES: &[CsvTable<Self>] = &[
        CsvTable {
            name: "agreements",
            rows: "/agreements",
            columns: |_| "team rule limit goal from count kept share met".to_owned(),
        },
        CsvTable {
            name: "people",
            rows: "/agreements/0/people",
            columns: |_| "login days most".to_owned(),
        },
    ];
    type Params = (AgreementParams,);
    type ListParams = (PartOfList,);

    async fn make(
        wanted: ReportRequest<'_>,
        (params,): Self::Params,
        (part,): Self::ListParams,
    ) -> Made<Self> {
        let view = wanted.request.open().await?;
        let mut report = agreements::report(&view, &params, agreements::EXCEPTIONS)?;
        report.next = wanted.part(part).cut(&mut report.agreements);
        Ok((view, report))
    }
}
