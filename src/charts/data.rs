//! Tables as CSV, and a chart's table as JSON.

use std::io::Write;

use serde_json::{Value, json};

use super::{Chart, Column, Row, Unit};

/// A CSV file being written. Text stays text in a spreadsheet, and generated data says that it is.
pub(crate) struct Sheet<W: Write> {
    writer: csv::Writer<W>,
    is_generated: bool,
}

impl<W: Write> Sheet<W> {
    pub(crate) fn new(
        mut out: W,
        headings: impl IntoIterator<Item = String>,
        is_generated: bool,
    ) -> anyhow::Result<Self> {
        // Without a byte-order mark, Excel misreads anything but ASCII.
        out.write_all("\u{feff}".as_bytes())?;
        let mut writer =
            csv::WriterBuilder::new().terminator(csv::Terminator::CRLF).from_writer(out);
        writer.write_record(
            headings.into_iter().map(as_text).chain(is_generated.then(|| "Source".into())),
        )?;
        Ok(Self { writer, is_generated })
    }

    pub(crate) fn add(&mut self, row: impl IntoIterator<Item = Value>) -> anyhow::Result<()> {
        let cells = row.into_iter().map(|value| match value {
            Value::Number(number) => number.as_f64().unwrap_or_default().to_string(),
            other => as_text(text_of(other)),
        });
        Ok(self.writer.write_record(cells.chain(self.is_generated.then(|| "generated".into())))?)
    }

    pub(crate) fn finish(self) -> anyhow::Result<W> {
        Ok(self.writer.into_inner().map_err(|error| error.into_error())?)
    }
}

fn text_of(value: Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => text,
        Value::Array(values) => Vec::from_iter(values.into_iter().map(text_of)).join(", "),
        other => other.to_string(),
    }
}

pub(crate) fn csv(chart: &Chart) -> anyhow::Result<String> {
    let heading = |column: &Column| match column.unit {
        Unit::Seconds => format!("{} (seconds)", column.name),
        Unit::Share => format!("{} (share)", column.name),
        Unit::Count | Unit::Number => column.name.clone(),
    };
    let headings = [chart.heading.clone()].into_iter().chain(chart.columns.iter().map(heading));
    let dates =
        chart.rows.iter().any(|row| row.merged_at.is_some()).then(|| "Merged at".to_owned());
    let mut sheet = Sheet::new(Vec::new(), headings.chain(dates), chart.generated)?;
    for row in &chart.rows {
        let values = row.values.iter().map(|value| json!(value));
        sheet.add(
            [json!(row.key)].into_iter().chain(values).chain(row.merged_at.map(|at| json!(at))),
        )?;
    }
    Ok(String::from_utf8(sheet.finish()?)?)
}

/// Spreadsheets run a cell that starts like a formula, and those that split on semicolons or
/// tabs start a cell after each. An apostrophe makes it text.
fn as_text(cell: String) -> String {
    let mut text = String::with_capacity(cell.len());
    let mut at_start = true;
    for character in cell.chars() {
        if at_start && matches!(character, '=' | '+' | '-' | '@') {
            text.push('\'');
        }
        at_start = matches!(character, ';' | '\t' | '\r' | '\n')
            || (at_start && matches!(character, ' ' | '"'));
        text.push(character);
    }
    text
}

pub(crate) fn json(chart: &Chart) -> Value {
    let column = |column: &Column| json!({"name": column.name, "unit": column.unit});
    let row = |row: &Row| {
        json!({
            "key": row.key,
            "label": row.label,
            "values": row.values,
            "approximate": row.approximate,
            "partial": row.partial,
            "link": row.link,
            "merged_at": row.merged_at,
        })
    };
    json!({
        "name": chart.name,
        "title": chart.title,
        "subtitle": chart.subtitle,
        "scope": chart.scope,
        "note": chart.note,
        "source": chart.source,
        "generated": chart.generated,
        "filter": chart.filter,
        "columns": Vec::from_iter(chart.columns.iter().map(column)),
        "markers": chart.markers,
        "earlier": Vec::from_iter(chart.earlier.iter().map(row)),
        "rows": Vec::from_iter(chart.rows.iter().map(row)),
    })
}
