//! How much a file may hold. Each is far above real data; docs/importing.md states them.

const MIB: u64 = 1 << 20;

/// One file on disk. JSON and archives are streamed, so this bounds time, not memory.
pub(super) const FILE_BYTES: u64 = 64 * 1024 * MIB;
/// One JSON object: a pull request with its timeline, or a GraphQL reply.
pub(super) const OBJECT_BYTES: u64 = 64 * MIB;
/// Values in one GraphQL reply, counted as its commas and opening brackets.
pub(super) const GRAPHQL_VALUES: usize = 500_000;
/// One saved page, as text or HTML.
pub(super) const PAGE_BYTES: u64 = 16 * MIB;
/// Links in a saved page, or elements and runs of text in an HTML page.
pub(super) const PAGE_PARTS: usize = 500_000;
/// A compressed file may unpack to this much, plus [`UNPACK_RATIO`] times its own size.
pub(super) const UNPACK_ALLOWANCE: u64 = 128 * MIB;
/// GitHub's JSON shrinks about 10 to 40 times.
pub(super) const UNPACK_RATIO: u64 = 200;
/// The name and attributes of one file in an archive.
pub(super) const MEMBER_HEADER_BYTES: u64 = MIB;
/// Layers of gzip and tar around a file. A `.tar.gz` is two.
pub(super) const ARCHIVE_DEPTH: usize = 6;
/// JSON arrays and objects, or HTML elements, inside one another.
pub(super) const NESTING: usize = 256;
/// Events in one pull request, and entries in any other list inside an object.
pub(super) const EVENTS: usize = 20_000;
/// Bytes in a title, login, label or branch name.
pub(super) const NAME_BYTES: usize = 2_000;

/// Spells a limit that is a whole number of mebibytes.
pub(super) fn size(bytes: u64) -> String {
    match bytes / MIB {
        mebibytes @ ..1024 => format!("{mebibytes} MiB"),
        mebibytes => format!("{} GiB", mebibytes / 1024),
    }
}

pub(super) fn too_many_events() -> String {
    format!("over the limit of {EVENTS} events in one pull request")
}

pub(super) fn too_deep() -> String {
    format!("over the limit of {NESTING} levels of nesting")
}

pub(super) fn too_many_parts() -> String {
    format!("over the limit of {PAGE_PARTS} links or elements in one page")
}

/// For JSON that is read as a tree, which can take a hundred times the room of its text.
pub(super) fn check_tree_size(json: &[u8], what: &str) -> Result<(), String> {
    let values = json.iter().filter(|byte| matches!(byte, b'{' | b'[' | b',')).count();
    if values > GRAPHQL_VALUES {
        return Err(format!("over the limit of {GRAPHQL_VALUES} values in one {what}"));
    }
    Ok(())
}
