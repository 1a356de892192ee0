//! Tells what a file is from its first bytes.

/// Enough to see past a tar header, or the comments with which a browser starts a page.
pub(super) const HEAD_BYTES: u64 = 4096;

/// In a saved page, the first meta tag that is about the pull request.
pub(super) const SUBJECT_ROW: &str = "| hovercard-subject-tag |";

/// What the bytes are wrapped in.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Wrapping {
    Gzip,
    Tar,
    /// A kind of archive that is not read.
    Unsupported(&'static str),
    None,
}

impl Wrapping {
    pub(super) fn of(head: &[u8]) -> Self {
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
    pub(super) fn of(head: &[u8]) -> Self {
        let text = head.trim_ascii_start();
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
