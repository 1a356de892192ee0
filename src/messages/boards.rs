//! A board as a message.

use super::coverage::Coverage;
use super::{Message, Messenger};
use crate::charts::catalog;
use crate::digest::{Digest, Line, Section};
use crate::jobs::Failure;
use crate::model::{Filter, Params, Query};
use crate::store::boards::{self, Board, Pin};
use crate::store::db::Db;
use crate::words;

const LONGEST_NOTE: usize = 300;

pub(super) async fn find(db: &Db, id: &str) -> Result<Board, Failure> {
    let board = boards::find(db, id).await?;
    board.ok_or_else(|| Failure::Lasting(format!("there is no board with the id {id}")))
}

/// What the schedule's filter gives replaces the same parameters in the chart's own.
fn query_of(pin: &Pin, filter: &Filter) -> Query {
    let given = filter.to_query();
    let mut replaced = Vec::from_iter(given.pairs().iter().map(|pair| pair.0.as_str()));
    if filter.range.is_some() || filter.from.or(filter.to).is_some() {
        replaced.extend(["range", "from", "to"]);
    }
    Params::parse(&pin.query).unwrap_or_default().to_query().without(&replaced).join(&given)
}

/// The filter that the chart is drawn with.
pub(super) fn filter_of(pin: &Pin, filter: &Filter) -> Filter {
    let params = Params::parse(query_of(pin, filter).to_string().trim_start_matches('?'));
    let filter = params.and_then(|mut params| Filter::take(&mut params));
    Filter { is_stored: true, ..filter.unwrap_or_default() }
}

impl Messenger {
    pub(super) async fn board(
        &self,
        id: &str,
        filter: &Filter,
        coverage: &Coverage,
    ) -> Result<Message, Failure> {
        let board = find(&self.db, id).await?;
        let (path, mut lines, mut charts) = (format!("/boards/{id}"), Vec::new(), Vec::new());
        for pin in board.charts.iter() {
            let label = catalog::label(&pin.chart);
            // Its filter and its note may speak of any repository that it counted.
            if coverage.holds_back_any(&pin.repo_ids) {
                let detail = "It is held back until an admin accepts its repositories".to_owned();
                lines.push(Line { text: label, detail, path: path.clone(), url: None });
                continue;
            }
            let query = query_of(pin, filter).to_string();
            let visibility =
                coverage.visibility_for(&self.snapshots, &filter_of(pin, filter)).await;
            let drawing =
                (self.draw)(visibility, pin.chart.clone(), query.trim_start_matches('?').into());
            let (text, detail) = match drawing.await {
                Ok(chart) => {
                    let detail = if pin.note.is_empty() { &chart.scope } else { &pin.note };
                    let said = (chart.title.clone(), words::clip(detail, LONGEST_NOTE));
                    charts.push((chart, pin.note.clone()));
                    said
                }
                Err(Failure::Lasting(cause)) => (label, format!("It cannot be drawn: {cause}")),
                Err(failure) => return Err(failure),
            };
            let path = format!("/charts/{}{query}", pin.chart);
            lines.push(Line { text, detail, path, url: None });
        }
        let total = lines.len();
        let digest = Digest {
            title: board.name,
            scope: words::day(self.clock.now().date_naive()),
            is_generated: charts.iter().any(|(chart, _)| chart.generated),
            sections: vec![Section::new("Charts", lines, total, path.clone())],
            path,
            action: "Open the board",
        };
        Ok(Message { digest, charts })
    }
}
