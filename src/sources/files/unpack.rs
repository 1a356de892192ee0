//! Peels gzip and tar off a file, within limits, and hands its text to a decoder.

use std::cell::Cell;
use std::io::{self, Cursor, Read};
use std::path::Path;

use flate2::read::MultiGzDecoder;

use super::format::{Format, HEAD_BYTES, Wrapping};
use super::output::Output;
use super::walk::{Origin, is_clutter};
use super::{Fault, Found, Position, code_owners, html_page, json, limits, saved_page};

/// Reads one file from the disk, with all that is packed in it.
pub(super) fn read(name: &str, input: impl Read, origin: Origin, output: &mut Output<'_>) {
    let meter = Meter::default();
    let mut input = Watched(input, |count| {
        meter.packed.set(meter.packed.get() + count);
        Ok(())
    });
    let result = Layer { name, origin, depth: 0, meter: &meter }.read(&mut input, output);
    output.finish(name, result);
}

/// Bytes taken from the disk, against those that came out of every layer of gzip.
#[derive(Default)]
struct Meter {
    packed: Cell<u64>,
    unpacked: Cell<u64>,
}

impl Meter {
    fn add_unpacked(&self, count: u64) -> io::Result<()> {
        self.unpacked.set(self.unpacked.get() + count);
        let allowed = limits::UNPACK_ALLOWANCE + limits::UNPACK_RATIO * self.packed.get();
        if self.unpacked.get() <= allowed {
            return Ok(());
        }
        let (allowance, ratio) = (limits::size(limits::UNPACK_ALLOWANCE), limits::UNPACK_RATIO);
        Err(io::Error::other(format!(
            "over the limit on unpacked size: {allowance} plus {ratio} times the packed size"
        )))
    }
}

#[derive(Clone, Copy)]
struct Layer<'a> {
    name: &'a str,
    origin: Origin,
    depth: usize,
    meter: &'a Meter,
}

impl Layer<'_> {
    fn read(self, input: &mut dyn Read, output: &mut Output<'_>) -> Result<(), Fault> {
        let mut input = peek(input)?;
        let inner = Self { depth: self.depth + 1, ..self };
        match Wrapping::of(input.get_ref().0.get_ref()) {
            Wrapping::Gzip | Wrapping::Tar if self.depth == limits::ARCHIVE_DEPTH => {
                let limit = limits::ARCHIVE_DEPTH;
                Err(Fault::new(format!("over the limit of {limit} layers of gzip and tar")))
            }
            Wrapping::Gzip => {
                let unpacked = MultiGzDecoder::new(input);
                inner.read(&mut Watched(unpacked, |count| self.meter.add_unpacked(count)), output)
            }
            Wrapping::Tar => inner.read_tar(&mut input, output),
            Wrapping::Unsupported(kind) => {
                Err(Fault::new(format!("a {kind} archive: unpack it, and import what it holds")))
            }
            Wrapping::None => {
                self.read_text(peek(&mut crate::base::text::decoded(input)?)?, output)
            }
        }
    }

    fn read_text(self, mut input: Peeked<'_>, output: &mut Output<'_>) -> Result<(), Fault> {
        if code_owners::has_its_name(self.name) {
            return code_owners::read(self.name, &mut input, output);
        }
        let format = Format::of(input.get_ref().0.get_ref());
        let is_prose = matches!(format, Format::Foreign | Format::Html);
        if is_prose && self.origin == Origin::Inside && is_documentation(self.name) {
            output.send(Found::Note(format!("{}: passed over as documentation", self.name)));
            return Ok(());
        }
        match format {
            Format::Json => json::read(self.name, &mut input, output),
            Format::SavedPage => saved_page::read(&mut input, output),
            Format::Html => html_page::read(&mut input, output),
            Format::Foreign => Err(foreign(input.get_ref().0.get_ref())),
        }
    }

    fn read_tar(self, input: &mut dyn Read, output: &mut Output<'_>) -> Result<(), Fault> {
        // The tar reader keeps a member's long name in memory, however long it claims to be.
        let header_budget = Cell::new(None);
        let offset = Cell::new(0);
        let mut archive = tar::Archive::new(Watched(input, |count| {
            offset.set(offset.get() + count);
            match header_budget.get() {
                Some(left) if left < count => Err(io::Error::other(format!(
                    "over the limit of {} for a member's name and attributes",
                    limits::size(limits::MEMBER_HEADER_BYTES)
                ))),
                left => {
                    header_budget.set(left.map(|left| left - count));
                    Ok(())
                }
            }
        }));
        let broken = |error: io::Error| {
            let (cause, offset) = (Fault::from(error).cause, offset.get());
            Fault::new(format!("{cause} (at byte {offset} of the tar); the rest was not read"))
        };
        let mut entries = archive.entries().map_err(broken)?;
        let mut is_empty = true;
        while !output.is_stopped() {
            header_budget.set(Some(limits::MEMBER_HEADER_BYTES));
            let entry = entries.next();
            header_budget.set(None);
            let Some(entry) = entry.transpose().map_err(broken)? else { break };
            let path = String::from_utf8_lossy(&entry.path_bytes()).into_owned();
            let name = format!("{}:{path}", self.name);
            let kind = entry.header().entry_type();
            if kind.is_gnu_sparse() {
                return Err(Fault::new(format!("{path} is sparse: unpack the archive first")));
            }
            let mut member = Exactly { left: entry.size(), input: entry };
            if kind.is_file() && !is_clutter(Path::new(&path)) {
                is_empty = false;
                let layer = Layer { name: &name, origin: Origin::Inside, ..self };
                let result = layer.read(&mut member, output);
                output.finish(&name, result);
            }
            io::copy(&mut member, &mut io::sink()).map_err(broken)?;
        }
        if output.is_stopped() {
            return Ok(());
        }
        // A tar ends with two empty blocks, and gzip checks its sum only at the very end.
        match io::copy(&mut archive.into_inner(), &mut io::sink()).map_err(broken)? {
            0 => Err(broken(io::ErrorKind::UnexpectedEof.into())),
            _ if is_empty => Err(Fault::new("the archive has no files")),
            _ => Ok(()),
        }
    }
}

fn foreign(head: &[u8]) -> Fault {
    let head = String::from_utf8_lossy(head);
    if head.starts_with("From: <Saved by") {
        return Fault::new("a web archive (MHTML): save the page as HTML");
    }
    let start: String =
        head.trim_start().chars().take_while(|c| !c.is_control()).take(20).collect();
    let expected = "expected GitHub's JSON, a saved pull-request page or a .tar.gz";
    let found = match start.is_empty() || head.contains('\0') {
        true => "binary data".to_owned(),
        false => format!("text that starts `{start}`"),
    };
    Fault::at(Position::START, format!("not a known format: {expected}, found {found}"))
}

fn is_documentation(path: &str) -> bool {
    let name = path.rsplit(['/', '\\', ':']).next().unwrap_or(path).to_ascii_lowercase();
    let stem = name.strip_suffix(".md").or(name.strip_suffix(".txt")).unwrap_or(&name);
    matches!(stem, "readme" | "license" | "licence" | "copying")
}

/// A reader whose first bytes can be looked at before they are read.
type Peeked<'a> = io::Chain<Cursor<Vec<u8>>, &'a mut dyn Read>;

fn peek(input: &mut dyn Read) -> io::Result<Peeked<'_>> {
    let mut head = Vec::with_capacity(HEAD_BYTES as usize);
    input.take(HEAD_BYTES).read_to_end(&mut head)?;
    Ok(Cursor::new(head).chain(input))
}

/// Reports the size of each read, and fails if the watcher does.
struct Watched<R, F: Fn(u64) -> io::Result<()>>(R, F);

impl<R: Read, F: Fn(u64) -> io::Result<()>> Read for Watched<R, F> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.0.read(buffer)?;
        (self.1)(count as u64).map(|()| count)
    }
}

/// Fails if the input ends before the size that its tar header gave.
struct Exactly<R> {
    input: R,
    left: u64,
}

impl<R: Read> Read for Exactly<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.input.read(buffer)?;
        if count == 0 && self.left > 0 && !buffer.is_empty() {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
        self.left = self.left.saturating_sub(count as u64);
        Ok(count)
    }
}
