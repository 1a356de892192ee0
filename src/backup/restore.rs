//! Reads an export.

use std::io::{BufRead, Read};

use anyhow::{Context, Result, anyhow, bail, ensure};
use serde::de::DeserializeOwned;
use tokio::sync::mpsc;

use super::format::{Entry, Heading, VERSION};
use super::restorer::{Choices, Restored, Restorer};
use crate::store::db::Db;

const MAX_LINE_BYTES: u64 = 64 << 20;
const ENTRIES_IN_FLIGHT: usize = 256;

/// Merges an export into the database in one transaction, so that a damaged one changes nothing.
pub(crate) async fn restore(
    db: &Db,
    input: impl BufRead + Send + 'static,
    choices: Choices,
) -> Result<Restored> {
    let (sender, mut entries) = mpsc::channel(ENTRIES_IN_FLIGHT);
    let reader = tokio::task::spawn_blocking(move || read(input, &sender));
    let mut restorer = Restorer::begin(db, choices).await?;
    while let Some((line, entry)) = entries.recv().await {
        restorer.add(entry).await.with_context(|| format!("line {line}"))?;
    }
    reader.await??;
    restorer.commit().await
}

fn read(input: impl BufRead, sender: &mpsc::Sender<(u64, Entry)>) -> Result<()> {
    let mut lines = Lines { input, number: 0, text: Vec::new() };
    let heading: Heading = lines.next()?.context("the export is empty")?;
    ensure!(
        (1..=VERSION).contains(&heading.turnaround_export),
        "the export has format {}, and this version reads up to {VERSION}: upgrade Turnaround",
        heading.turnaround_export
    );
    for found in 0.. {
        match lines.next()? {
            None => bail!("the export is cut off after line {}", lines.number - 1),
            Some(Entry::End { entries }) if entries == found => break,
            Some(Entry::End { entries }) => {
                bail!("the export has {found} of its {entries} entries")
            }
            Some(entry) => {
                sender.blocking_send((lines.number, entry)).map_err(|_| anyhow!("stopped"))?
            }
        }
    }
    let extra = lines.next::<serde::de::IgnoredAny>()?;
    ensure!(extra.is_none(), "line {}: more follows the export's end", lines.number);
    Ok(())
}

struct Lines<R> {
    input: R,
    number: u64,
    text: Vec<u8>,
}

impl<R: BufRead> Lines<R> {
    /// The next line that is not blank.
    fn next<T: DeserializeOwned>(&mut self) -> Result<Option<T>> {
        loop {
            self.number += 1;
            self.text.clear();
            let at = || format!("line {}", self.number);
            let mut limited = (&mut self.input).take(MAX_LINE_BYTES);
            match limited.read_until(b'\n', &mut self.text).with_context(at)? as u64 {
                0 => return Ok(None),
                MAX_LINE_BYTES => {
                    bail!("{} is over the limit of {} MiB", at(), MAX_LINE_BYTES >> 20)
                }
                _ if self.text.trim_ascii().is_empty() => {}
                _ => return parse(&self.text, &at()).map(Some),
            }
        }
    }
}

fn parse<T: DeserializeOwned>(line: &[u8], at: &str) -> Result<T> {
    serde_json::from_slice(line.trim_ascii_end()).map_err(|error| match error.is_eof() {
        true => anyhow!("the export is cut off in {at}"),
        // To the parser, every line is the first.
        false => {
            anyhow!("{at}: {}", error.to_string().replace(" at line 1 column ", ", at column "))
        }
    })
}
