//! What an import tells the user when it ends.

use std::fmt;

use super::gaps::Gaps;
use crate::ingest::Tally;
use crate::sources::files::{Refusal, printable};

const NOTES_SHOWN: usize = 20;

#[derive(Debug, Default)]
pub struct Summary {
    pub tally: Tally,
    pub refused: Vec<Refusal>,
    pub(super) gaps: Gaps,
    notes: Vec<String>,
    notes_left_out: u64,
}

impl Summary {
    pub fn pulls(&self) -> u64 {
        self.tally.new + self.tally.updated + self.tally.unchanged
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
