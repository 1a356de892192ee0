//! Files, folders and archives, recognised by content.
//!
//! `walk` finds files, `unpack` opens archives, `format` tells what each file is, and one decoder
//! for each format turns it into records, which `output` holds until the file proves sound.

mod code_owners;
mod fault;
mod feed;
mod format;
mod html_page;
mod json;
mod loose;
mod migration;
mod output;
mod page;
mod saved_page;
mod unpack;
mod walk;

use std::fs::File;
use std::io::Read;
use std::ops::ControlFlow;

pub(crate) use fault::{Fault, Position, Refusal, printable};
pub(crate) use output::weight;
pub use walk::Inputs;

pub use super::address::parse_repo;
pub use super::context::Context;
pub(crate) use super::scalars::{Stamp, Text};
use super::{limits, rest, scalars};
use crate::model::Record;

/// One result of reading.
#[derive(Debug)]
pub enum Found {
    /// Each pull request in it is as whole as its file has it.
    Records(Vec<Record>),
    Refused(Refusal),
    /// Something that a file lacks, or that was passed over.
    Note(String),
    /// One of Turnaround's own exports, unpacked into a temporary file.
    Export {
        name: String,
        text: File,
    },
}

/// Takes each result as it is found, and says whether to go on.
pub(crate) type Sink<'a> = dyn FnMut(Found) -> ControlFlow<()> + 'a;

/// Reads one file or archive that goes by `name`.
pub fn read(name: &str, input: impl Read, context: &Context, sink: &mut Sink<'_>) {
    let output = &mut output::Output::new(context, sink);
    unpack::read(name, input, walk::Origin::Named, output);
    code_owners::finish(output);
}
