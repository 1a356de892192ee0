//! What an import tells the user when it ends.

use std::collections::BTreeSet;
use std::fmt;

use super::gaps::Gaps;
use crate::backup::SettingsOutcome;
use crate::ingest::Tally;
use crate::sources::files::{Refusal, printable};

const NOTES_SHOWN: usize = 20;
/// How the command line takes the settings that a restore left.
pub(crate) const TAKE_SETTINGS: &str = "run `turnaround import --take-settings` on the export";

#[derive(Debug, Default)]
pub struct Summary {
    pub tally: Tally,
    pub refused: Vec<Refusal>,
    pub(super) gaps: Gaps,
    /// One for each export.
    pub(super) settings: Vec<SettingsOutcome>,
    /// The names of forgotten repositories.
    pub(super) left_out: BTreeSet<String>,
    pub(super) brought_back: BTreeSet<String>,
    notes: Vec<String>,
    notes_left_out: u64,
}

impl Summary {
    pub fn pulls(&self) -> u64 {
        self.tally.new + self.tally.updated + self.tally.unchanged
    }

    /// Whether an export had settings that were left, and could be taken.
    pub fn offers_settings(&self) -> bool {
        self.settings.iter().any(|outcome| !outcome.left.is_empty())
    }

    /// Whether something in the files was not taken, though they could be read.
    pub fn is_partial(&self) -> bool {
        self.offers_settings()
            || !self.left_out.is_empty()
            || self.settings.iter().any(|outcome| !outcome.in_file.is_empty())
    }

    fn write_settings(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for SettingsOutcome { taken, left, in_file, file } in &self.settings {
            if !taken.is_empty() {
                writeln!(f, "Settings taken from the export: {}.", taken.join(", "))?;
            }
            if !left.is_empty() {
                let left = left.join(", ");
                writeln!(
                    f,
                    "Settings not taken, since this server has its own: {left}. To take them, {TAKE_SETTINGS}."
                )?;
            }
            if !in_file.is_empty() {
                let in_file = in_file.join(", ");
                writeln!(
                    f,
                    "Settings not taken, since {file} sets them: {in_file}. To take them, remove them from that file and load the export again."
                )?;
            }
        }
        Ok(())
    }

    pub(super) fn note(&mut self, note: String) {
        if self.notes.len() < NOTES_SHOWN {
            self.notes.push(note);
        } else {
            self.notes_left_out += 1;
        }
    }
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Tally { new, updated, unchanged, issues, loose } = self.tally;
        for refusal in &self.refused {
            writeln!(f, "refused: {refusal}")?;
        }
        for note in self.notes.iter().cloned().chain(self.gaps.notes()) {
            writeln!(f, "note: {}", printable(&note))?;
        }
        if self.notes_left_out > 0 {
            writeln!(f, "note: and {} more on single files", self.notes_left_out)?;
        }
        for name in self.brought_back.iter().map(|name| printable(name)) {
            writeln!(f, "note: {name} had been forgotten, and is now stored again")?;
        }
        for name in self.left_out.iter().map(|name| printable(name)) {
            writeln!(
                f,
                "note: {name} was forgotten, so it is left out. To bring it back, import this with --repo {name}"
            )?;
        }
        self.write_settings(f)?;
        if loose > 0 {
            let items = counted(loose, "item");
            writeln!(f, "note: events of {items} are kept, and count once the item is imported")?;
        }
        write!(f, "Pull requests: {new} new, {updated} updated, {unchanged} unchanged. ")?;
        if issues > 0 {
            write!(f, "Issues: {issues}. ")?;
        }
        write!(f, "Files: {} refused.", self.refused.len())
    }
}

pub(super) fn counted(count: u64, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
