//! A chart's table as CSV and as JSON.

use serde_json::{Value, json};

use super::{Chart, Column, Row, Unit};

/// Starts with a byte-order mark, without which Excel misreads anything but ASCII.
pub fn csv(chart: &Chart) -> anyhow::Result<String> {
    let mut writer =
        csv::WriterBuilder::new().terminator(csv::Terminator::CRLF).from_writer(Vec::new());
    let heading = |column: &Column| match column.unit {
        Unit::Seconds => format!("{} (seconds)", column.name),
        Unit::Share => format!("{} (share)", column.name),
        Unit::Count => column.name.clone(),
    };
    let headings = [chart.heading.clone()].into_iter().chain(chart.columns.iter().map(heading));
    let label = |text: &str| chart.generated.then(|| text.to_owned());
    writer.write_record(headings.map(as_text).chain(label("Source")))?;
    for row in &chart.rows {
        let values =
            row.values.iter().map(|value| value.map(|v| v.to_string()).unwrap_or_default());
        writer.write_record(
            [as_text(row.key.clone())].into_iter().chain(values).chain(label("generated")),
        )?;
    }
    Ok(format!("\u{feff}{}", String::from_utf8(writer.into_inner()?)?))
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

pub fn json(chart: &Chart) -> Value {
    let column = |column: &Column| json!({"name": column.name, "unit": column.unit});
    let row = |row: &Row| {
        json!({
            "key": row.key,
            "label": row.label,
            "values": row.values,
            "approximate": row.approximate,
            "partial": row.partial,
            "link": row.link,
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
        "rows": Vec::from_iter(chart.rows.iter().map(row)),
    })
}
