//! Results go to standard output, and the log and errors to standard error.

use std::fmt::Display;
use std::io::{IsTerminal, Write, stderr, stdout};
use std::sync::OnceLock;

use tracing_subscriber::EnvFilter;

use crate::base::errors::one_line;
use crate::model::Time;

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub(super) enum LogFormat {
    Text,
    Json,
}

static FORMAT: OnceLock<LogFormat> = OnceLock::new();

pub(super) fn start_log(format: LogFormat) {
    let filter = EnvFilter::try_from_default_env();
    let log = tracing_subscriber::fmt()
        .with_env_filter(filter.unwrap_or_else(|_| "error,turnaround=info".into()))
        .with_writer(stderr)
        .log_internal_errors(false);
    let wants_colour =
        stderr().is_terminal() && !crate::base::environment::Environment::read().no_colour;
    match FORMAT.get_or_init(|| format) {
        LogFormat::Text => log.with_target(false).with_ansi(wants_colour).init(),
        LogFormat::Json => log.json().flatten_event(true).init(),
    }
}

/// Like `println!`, but a reader that has gone away is no reason to panic.
pub(crate) fn say(text: impl Display) {
    let _ = writeln!(stdout(), "{text}");
}

/// A time in a table.
pub(super) fn when(time: Option<Time>) -> String {
    time.map_or_else(|| "never".to_owned(), |time| time.format("%FT%RZ").to_string())
}

/// Prints rows in aligned columns.
pub(super) fn table<const N: usize>(heading: [&str; N], rows: impl Iterator<Item = [String; N]>) {
    let rows = Vec::from_iter([heading.map(str::to_owned)].into_iter().chain(rows));
    let width = |column: usize| rows.iter().map(|row| row[column].chars().count()).max();
    let widths: [usize; N] = std::array::from_fn(|column| width(column).unwrap_or(0));
    for row in &rows {
        let cells = row.iter().zip(widths).map(|(cell, width)| format!("{cell:width$}  "));
        say(String::from_iter(cells).trim_end());
    }
}

/// Reports the error that ends the command.
pub(super) fn complain(error: &anyhow::Error) {
    let line = one_line(error);
    if FORMAT.get() == Some(&LogFormat::Json) {
        tracing::error!("{line}");
    } else {
        let _ = writeln!(stderr(), "error: {line}");
    }
}
