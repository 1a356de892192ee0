//! Splits JSON into its outermost objects, holding little more than one in memory.
//!
//! The objects may stand alone, follow one another (JSON Lines), or sit in arrays, which may
//! themselves follow one another or sit in one outer array, as `gh api --slurp` writes them.

use std::io::{self, Read};

use serde::de::IgnoredAny;

use crate::sources::files::{Fault, Position, limits};

/// Between values it counts as white space, since files that were joined with `cat` have one each.
const BYTE_ORDER_MARK: &[u8] = "\u{FEFF}".as_bytes();

/// Most files fit in one chunk, and so are parsed in one pass.
const CHUNK_BYTES: u64 = 4 << 20;
const OUTER_ARRAYS: usize = 2;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Expect {
    Value,
    ValueOrEnd,
    CommaOrEnd,
}

pub(super) struct Objects<'a> {
    input: &'a mut dyn Read,
    buffer: Vec<u8>,
    /// How much of the buffer has been used.
    used: usize,
    buffer_start: Position,
    is_drained: bool,
    open_arrays: usize,
    expect: Expect,
    /// The last object had a line to itself.
    is_json_lines: bool,
    has_failed: bool,
    /// How many arrays have begun, which tells one reply from the next.
    pub arrays: usize,
}

impl<'a> Objects<'a> {
    pub(super) fn new(input: &'a mut dyn Read) -> Self {
        Self {
            input,
            buffer: Vec::new(),
            used: 0,
            buffer_start: Position::START,
            is_drained: false,
            open_arrays: 0,
            expect: Expect::Value,
            is_json_lines: false,
            has_failed: false,
            arrays: 0,
        }
    }

    /// Moves to the start of the next object. Returns false at the end of the input.
    pub(super) fn seek(&mut self) -> Result<bool, Fault> {
        loop {
            if self.pending().len() < BYTE_ORDER_MARK.len() {
                self.fill()?;
            }
            self.used += self.pending().len() - self.pending().trim_ascii_start().len();
            if self.pending().len() < BYTE_ORDER_MARK.len() && !self.is_drained {
                continue;
            }
            let in_array = self.open_arrays > 0;
            match (self.pending(), self.expect) {
                ([], _) if in_array => return Err(self.cut_off()),
                ([], _) => return Ok(false),
                (bytes, _) if bytes.starts_with(BYTE_ORDER_MARK) => {
                    self.used += BYTE_ORDER_MARK.len() - 1
                }
                ([b'{', ..], Expect::Value | Expect::ValueOrEnd) => return Ok(true),
                ([b'[', ..], Expect::Value | Expect::ValueOrEnd) => {
                    if self.open_arrays == OUTER_ARRAYS {
                        return Err(self.fault(format!(
                            "over the limit of {OUTER_ARRAYS} levels of nesting around objects"
                        )));
                    }
                    self.open_arrays += 1;
                    self.arrays += 1;
                    self.expect = Expect::ValueOrEnd;
                }
                ([b',', ..], Expect::CommaOrEnd) => self.expect = Expect::Value,
                ([b']', ..], Expect::ValueOrEnd | Expect::CommaOrEnd) => {
                    self.open_arrays -= 1;
                    self.advance(0);
                }
                (_, Expect::CommaOrEnd) => {
                    return Err(self.fault("not valid JSON: expected `,` or `]`"));
                }
                ([b']', ..], _) if in_array => {
                    return Err(self.fault("not valid JSON: trailing comma"));
                }
                _ => return Err(self.fault("not GitHub's JSON: expected an object here")),
            }
            self.used += 1;
        }
    }

    /// What has been read and not used. After [`Self::seek`] it starts with an object, but may
    /// not hold all of it.
    pub(super) fn pending(&self) -> &[u8] {
        &self.buffer[self.used..]
    }

    /// Reads until the current object is all there, and returns its length.
    pub(super) fn complete(&mut self) -> Result<usize, Fault> {
        let (mut length, mut depth) = (0, 0);
        let (mut in_string, mut escaped) = (false, false);
        loop {
            for &byte in &self.pending()[length..] {
                length += 1;
                match (in_string, byte) {
                    // A broken line must not swallow the lines after it.
                    (_, b'\n') if in_string || self.starts_a_line(length) => {
                        return Err(self.syntax_fault().unwrap_or_else(|| self.cut_off()));
                    }
                    (true, _) if escaped => escaped = false,
                    (true, b'\\') => escaped = true,
                    (_, b'"') => in_string = !in_string,
                    (false, b'{' | b'[') if depth == limits::NESTING => {
                        return Err(Fault::at(self.position(length - 1), limits::too_deep()));
                    }
                    (false, b'{' | b'[') => depth += 1,
                    (false, b'}' | b']') if depth == 1 => return Ok(length),
                    (false, b'}' | b']') => depth -= 1,
                    _ => {}
                }
            }
            if self.is_drained {
                return Err(self.syntax_fault().unwrap_or_else(|| self.cut_off()));
            }
            if length as u64 >= limits::OBJECT_BYTES {
                let limit = limits::size(limits::OBJECT_BYTES);
                let too_large = || self.fault(format!("over the limit of {limit} for one object"));
                return Err(self.syntax_fault().unwrap_or_else(too_large));
            }
            self.fill()?;
        }
    }

    fn starts_a_line(&self, offset: usize) -> bool {
        self.is_json_lines && self.pending().get(offset) == Some(&b'{')
    }

    /// Moves past what caused a fault, if its end can be told: a value in an array that is no
    /// object, or one line of JSON Lines.
    pub(super) fn skip_entry(&mut self) -> bool {
        let text = self.pending();
        let length = if self.open_arrays > 0 {
            let mut values = serde_json::Deserializer::from_slice(text).into_iter::<IgnoredAny>();
            let is_scalar = self.expect != Expect::CommaOrEnd && !matches!(text, [b'{' | b'[', ..]);
            (is_scalar && matches!(values.next(), Some(Ok(_)))).then(|| values.byte_offset())
        } else {
            text.iter().position(|&byte| byte == b'\n').filter(|&end| {
                let next = &text[end + 1..];
                let is_last = self.is_drained && next.trim_ascii().is_empty();
                let is_line = self.is_json_lines || text.starts_with(b"{\"");
                (is_line && next.starts_with(b"{\"")) || (self.is_json_lines && is_last)
            })
        };
        length.filter(|_| !self.has_failed).map(|length| self.advance(length)).is_some()
    }

    /// Moves past a value of this length.
    pub(super) fn advance(&mut self, length: usize) {
        self.is_json_lines = self.open_arrays == 0 && !self.pending()[..length].contains(&b'\n');
        self.used += length;
        self.expect = if self.open_arrays > 0 { Expect::CommaOrEnd } else { Expect::Value };
    }

    /// Everything from the current object on.
    pub(super) fn remainder(&mut self) -> impl Read {
        (&self.buffer[self.used..]).chain(&mut *self.input)
    }

    /// A fault at the start of the current object.
    pub(super) fn fault(&self, cause: impl Into<String>) -> Fault {
        Fault::at(self.position(0), cause)
    }

    /// Places an error from parsing [`Self::pending`] in the whole file.
    pub(super) fn locate(&self, error: &serde_json::Error) -> Fault {
        let (line, column) = (error.line() as u64, error.column() as u64);
        let message = error.to_string();
        let message = message.rsplit_once(" at line ").map_or(&*message, |(cause, _)| cause);
        let start = self.position(0);
        let position = match line {
            0 => start,
            1 => Position { line: start.line, column: start.column + column.saturating_sub(1) },
            _ => Position { line: start.line + line - 1, column: column.max(1) },
        };
        let prefix = if error.is_data() { "" } else { "not valid JSON: " };
        Fault::at(position, format!("{prefix}{message}"))
    }

    /// Why an object never ends, if that is because of a mistake inside it.
    fn syntax_fault(&self) -> Option<Fault> {
        // A number that is cut short reads as a malformed one.
        let is_numeric = |byte: &&u8| matches!(byte, b'-' | b'+' | b'.' | b'e' | b'E');
        let text = self.pending().trim_ascii_end();
        let text = &text[..text.len() - text.iter().rev().take_while(is_numeric).count()];
        let error = serde_json::from_slice::<IgnoredAny>(text).err()?;
        (!error.is_eof()).then(|| self.locate(&error))
    }

    fn cut_off(&self) -> Fault {
        Fault::at(self.position(self.pending().len()), "cut off: the JSON ends early")
    }

    fn position(&self, offset: usize) -> Position {
        self.buffer_start.after(&self.buffer[..self.used + offset])
    }

    fn fill(&mut self) -> Result<(), Fault> {
        if self.is_drained {
            return Ok(());
        }
        self.buffer_start = self.position(0);
        self.buffer.drain(..self.used);
        self.used = 0;
        let wanted = CHUNK_BYTES.min(limits::OBJECT_BYTES - self.buffer.len() as u64);
        let read = self.input.take(wanted).read_to_end(&mut self.buffer);
        self.has_failed = read.is_err();
        let count = read.map_err(|error: io::Error| {
            Fault::at(self.position(self.buffer.len()), Fault::from(error).cause)
        })?;
        self.is_drained = (count as u64) < wanted;
        Ok(())
    }
}
