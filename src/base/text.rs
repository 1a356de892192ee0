//! Turns a file's bytes into UTF-8. Every file that a user gives is read through here.

use std::io::{self, Cursor, Read};
use std::path::Path;

use chardetng::EncodingDetector;
use encoding_rs_io::DecodeReaderBytesBuilder;

const SAMPLE_BYTES: u64 = 1 << 20;

/// A byte-order mark decides, and is dropped. A byte that makes no sense becomes U+FFFD.
pub(crate) fn decoded(mut input: impl Read) -> io::Result<impl Read> {
    let mut sample = Vec::new();
    input.by_ref().take(SAMPLE_BYTES).read_to_end(&mut sample)?;
    let mut detector = EncodingDetector::new();
    detector.feed(&sample, false);
    let mut decoder = DecodeReaderBytesBuilder::new();
    decoder.encoding(Some(detector.guess(None, true))).bom_override(true).strip_bom(true);
    Ok(decoder.build(Cursor::new(sample).chain(input)))
}

pub(crate) fn read(path: impl AsRef<Path>) -> io::Result<String> {
    io::read_to_string(decoded(std::fs::File::open(path)?)?)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn accents_survive_each_encoding_and_a_bad_byte() {
        for (bytes, text) in [
            (&b"Zo\xC3\xAB caf\xC3\xA9"[..], "Zoë café"),
            (b"\xEF\xBB\xBFcaf\xC3\xA9", "café"),
            (b"\xFF\xFE\xE9\x00t\x00\xE9\x00", "été"),
            (b"Zo\xEB au caf\xE9, \x93tr\xE8s bien\x94", "Zoë au café, “très bien”"),
            (b"\xEF\xBB\xBF\xFF Zo\xC3\xAB", "\u{FFFD} Zoë"),
        ] {
            assert_eq!(io::read_to_string(decoded(bytes).unwrap()).unwrap(), text);
        }
    }
}
