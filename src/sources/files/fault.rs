//! Why a file was refused, and where in it.

use std::{fmt, io};

/// A place in a text. Both count from 1.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Position {
    pub line: u64,
    /// In bytes.
    pub column: u64,
}

impl Position {
    pub(super) const START: Self = Self { line: 1, column: 1 };

    /// Where `text` ends if it starts here.
    pub(super) fn after(self, text: &[u8]) -> Self {
        match text.iter().rposition(|&byte| byte == b'\n') {
            None => Self { line: self.line, column: self.column + text.len() as u64 },
            Some(last) => Self {
                line: self.line + text.iter().filter(|&&byte| byte == b'\n').count() as u64,
                column: (text.len() - last) as u64,
            },
        }
    }
}

/// What is wrong with a file.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Fault {
    pub cause: String,
    pub position: Option<Position>,
}

impl Fault {
    pub(super) fn new(cause: impl Into<String>) -> Self {
        Self { cause: cause.into(), position: None }
    }

    pub(super) fn at(position: Position, cause: impl Into<String>) -> Self {
        Self { cause: cause.into(), position: Some(position) }
    }
}

impl From<io::Error> for Fault {
    fn from(error: io::Error) -> Self {
        Self::new(match error.kind() {
            io::ErrorKind::UnexpectedEof => "cut off: the packed data ends early".to_owned(),
            io::ErrorKind::NotFound => "no such file or folder".to_owned(),
            io::ErrorKind::PermissionDenied => "no permission to read it".to_owned(),
            _ => error.to_string(),
        })
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(Position { line, column }) = self.position {
            write!(f, "line {line}, column {column}: ")?;
        }
        f.write_str(&printable(&self.cause))
    }
}

/// A file that was not loaded, or not all of it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Refusal {
    /// Its path; for a file in an archive, `archive:member`.
    pub file: String,
    pub fault: Fault,
}

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", printable(&self.file), self.fault)
    }
}

/// One short line that is safe in a terminal, whatever a file put into `text`.
pub(crate) fn printable(text: &str) -> String {
    const LONGEST: usize = 600;
    let mut line: String =
        text.chars().take(LONGEST).map(|c| if c.is_control() { ' ' } else { c }).collect();
    if text.chars().nth(LONGEST).is_some() {
        line.push('…');
    }
    line
}
