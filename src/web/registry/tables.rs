//! A report's lists as CSV. Each column is a field of the JSON, so the two cannot disagree.

use std::io::{Read, Seek};

use axum::body::Body;
use axum::http::header;
use axum::response::{IntoResponse, Response};
use serde::Serialize;
use serde_json::Value;

use super::open_list;
use crate::charts::Sheet;
use crate::model::{BadParam, ListFilter, PagingParams, Params, dimensions};
use crate::reports::pulls;
use crate::web::request_context::RequestContext;
use crate::web::{Error, NO_STORE};

/// A longer list waits in a temporary file until it is sent.
const MOST_BYTES_IN_MEMORY: usize = 8 << 20;
const BYTES_SENT_AT_ONCE: u64 = 64 << 10;

pub(super) struct CsvTable<R> {
    pub name: &'static str,
    /// The path to the list in the report's JSON.
    pub rows: &'static str,
    /// Paths in each row, separated by spaces.
    pub columns: fn(&R) -> String,
}

/// The table that the parameter `table` names, or else the first.
pub(super) fn take<R>(
    params: &mut Params,
    tables: &'static [CsvTable<R>],
) -> Result<&'static CsvTable<R>, BadParam> {
    let named = params.one_with("table", |name| {
        let names = || Vec::from_iter(tables.iter().map(|table| table.name)).join(", ");
        tables
            .iter()
            .find(|table| table.name == name)
            .ok_or_else(|| format!("expected one of {}", names()))
    });
    Ok(named?.unwrap_or(&tables[0]))
}

impl<R: Serialize> CsvTable<R> {
    pub(super) fn download(&self, report: &R, is_generated: bool) -> Result<Response, Error> {
        let (columns, json) = (Columns::new(&(self.columns)(report)), to_json(report)?);
        let mut sheet = Sheet::new(Vec::new(), columns.headings(), is_generated)?;
        for row in json.pointer(self.rows).and_then(Value::as_array).into_iter().flatten() {
            sheet.add(columns.cells(row))?;
        }
        Ok(attachment(self.name, sheet.finish()?.into()))
    }
}

pub(super) fn pull_columns() -> String {
    let own = "repo number title url author owner state stage waiting_on opened_at merged_at \
               closed_at lines rounds time_to_merge open_to_merge first_response first_review";
    let stages = "draft awaiting_review in_review approved closed on_reviewers on_author on_merge";
    let stages = stages.split(' ').map(|stage| format!(" stage_times/{stage}"));
    let names = dimensions::ALL
        .iter()
        .map(|dimension| dimension.name)
        .filter(|name| !["repo", "author"].contains(name));
    own.to_owned()
        + &String::from_iter(stages.chain(names.map(|name| format!(" dimensions/{name}"))))
}

/// `/pulls.csv`. Its lane is let go before a slow client has read the file.
pub(in crate::web) async fn whole_list(mut request: RequestContext) -> Result<Response, Error> {
    let list_filter: ListFilter = request.params.take()?;
    request.params.take::<PagingParams>()?;
    let view = open_list(&request, &list_filter).await?.with_dimensions();
    let columns = Columns::new(&pull_columns());
    let file = tempfile::spooled_tempfile(MOST_BYTES_IN_MEMORY);
    let mut sheet = Sheet::new(file, columns.headings(), view.context.data.generated)?;
    for pull in pulls::all(&view, &list_filter)? {
        sheet.add(columns.cells(&to_json(&pull)?))?;
    }
    let mut file = sheet.finish()?;
    file.rewind().map_err(anyhow::Error::from)?;
    let pieces = std::iter::from_fn(move || {
        let mut piece = Vec::new();
        let read = file.by_ref().take(BYTES_SENT_AT_ONCE).read_to_end(&mut piece);
        read.map(|count| (count > 0).then_some(piece)).transpose()
    });
    let body = Body::from_stream(futures_util::stream::iter(pieces));
    Ok((NO_STORE, attachment("pulls", body)).into_response())
}

fn to_json(value: &impl Serialize) -> anyhow::Result<Value> {
    Ok(serde_json::to_value(value)?)
}

fn attachment(name: &str, body: Body) -> Response {
    let disposition =
        [(header::CONTENT_DISPOSITION, format!("attachment; filename=\"{name}.csv\""))];
    ([(header::CONTENT_TYPE, "text/csv; charset=utf-8")], disposition, body).into_response()
}

/// JSON pointers.
struct Columns(Vec<String>);

impl Columns {
    fn new(paths: &str) -> Self {
        Self(paths.split_whitespace().map(|path| format!("/{path}")).collect())
    }

    fn headings(&self) -> impl Iterator<Item = String> {
        let says_nothing = ["", "dimensions", "figures", "outlook", "stage_times", "value"];
        self.0.iter().map(move |path| {
            Vec::from_iter(path.split('/').filter(|part| !says_nothing.contains(part))).join("_")
        })
    }

    fn cells(&self, row: &Value) -> impl Iterator<Item = Value> {
        self.0.iter().map(|path| row.pointer(path).cloned().unwrap_or_default())
    }
}
