//! Tells what a file is from its first bytes.

use encoding_rs::{Encoding, UTF_16BE, UTF_16LE};

/// Enough to see past a tar header, or the comments with which a browser starts a page.
pub(super) const HEAD_BYTES: u64 = 4096;

pub(super) const UTF_8_BOM: &[u8] = b"\xEF\xBB\xBF";

/// In a saved page, the first meta tag that is about the pull request.
pub(super) const SUBJECT_ROW: &str = "| hovercard-subject-tag |";

/// What the bytes are wrapped in.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Wrapping {
    Gzip,
    Tar,
    Utf16(&'static Encoding),
    /// A kind of archive that is not read.
    Unsupported(&'static str),
    None,
}

impl Wrapping {
    pub fn of(head: &[u8]) -> Self {
        match head {
            [0x1F, 0x8B, ..] => Self::Gzip,
            _ if head
                .get(257..263)
                .is_some_and(|magic| matches!(magic, b"ustar\0" | b"ustar "))
                && head[..257].contains(&0) =>
            {
                Self::Tar
            }
            [b'P', b'K', 3, 4, ..] => Self::Unsupported("zip"),
            [b'B', b'Z', b'h', b'1'..=b'9', ..] => Self::Unsupported("bzip2"),
            [0xFD, b'7', b'z', b'X', b'Z', ..] => Self::Unsupported("xz"),
            [0x28, 0xB5, 0x2F, 0xFD, ..] => Self::Unsupported("zstd"),
            [0xFF, 0xFE, ..] | [1..0x80, 0, 1..0x80, 0, ..] => Self::Utf16(UTF_16LE),
            [0xFE, 0xFF, ..] | [0, 1..0x80, 0, 1..0x80, ..] => Self::Utf16(UTF_16BE),
            _ => Self::None,
        }
    }
}

/// What a text holds.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Format {
    Json,
    SavedPage,
    Html,
    Foreign,
}

impl Format {
    pub fn of(head: &[u8]) -> Self {
        let text = head.strip_prefix(UTF_8_BOM).unwrap_or(head).trim_ascii_start();
        match text {
            // The JSON reader is the one that can tell an empty file from a long run of spaces.
            [] | [b'{' | b'[', ..] => Self::Json,
            [b'|', ..] => Self::SavedPage,
            [b'<', ..] => Self::Html,
            // Some tools put the page's title or address above the table.
            _ if text.windows(SUBJECT_ROW.len()).any(|row| row == SUBJECT_ROW.as_bytes()) => {
                Self::SavedPage
            }
            _ => Self::Foreign,
        }
    }
}
