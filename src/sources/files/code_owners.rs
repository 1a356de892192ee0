//! A CODEOWNERS file, which is known by its name.

use std::io::Read;

use chrono::Utc;

use super::output::Output;
use super::{Fault, Found};
use crate::model::{Body, LARGEST_CODE_OWNERS, OwnerRule, Record};

const MOST_LINES_NAMED: usize = 10;

pub(super) fn has_its_name(path: &str) -> bool {
    let name = path.rsplit(['/', '\\', ':']).next().unwrap_or(path).to_ascii_lowercase();
    name.strip_suffix(".txt").unwrap_or(&name) == "codeowners"
}

/// A file that counts unless one that GitHub prefers is found.
pub(super) struct Candidate {
    name: String,
    record: Record,
    notes: Vec<String>,
}

/// Lowest for the file that GitHub uses: `.github/`, then the root, then `docs/`. A file deeper in
/// the tree comes after those.
fn rank(path: &str) -> (usize, u8) {
    let mut folders = Vec::from_iter(path.split(['/', '\\', ':']).filter(|part| *part != "."));
    folders.pop();
    match folders.last() {
        Some(&".github") => (folders.len() - 1, 0),
        Some(&"docs") => (folders.len() - 1, 2),
        _ => (folders.len(), 1),
    }
}

pub(super) fn read(name: &str, input: &mut dyn Read, output: &mut Output<'_>) -> Result<(), Fault> {
    let repo = output.context.repo.clone();
    let repo =
        repo.ok_or_else(|| Fault::new("it does not name its repository: pass --repo OWNER/REPO"))?;
    let mut text = Vec::new();
    input.take(LARGEST_CODE_OWNERS as u64).read_to_end(&mut text)?;
    if text.len() == LARGEST_CODE_OWNERS {
        return Err(Fault::new("over the limit of 3 MB, from which GitHub ignores it too"));
    }
    let (rules, broken) = OwnerRule::parse_all(&String::from_utf8_lossy(&text));
    let mut notes = vec![format!("rules of code owners for {}: {}", repo.name, rules.len())];
    if !broken.is_empty() {
        let named = Vec::from_iter(broken.iter().take(MOST_LINES_NAMED).map(usize::to_string));
        let more = if broken.len() > named.len() { " and others" } else { "" };
        notes.push(format!(
            "broken lines were skipped, as GitHub skips them: {}{more}",
            named.join(", ")
        ));
    }
    let record = Record { repo, seen_at: Utc::now(), body: Body::CodeOwners(rules) };
    let mut best = Candidate { name: name.to_owned(), record, notes };
    if let Some(mut other) = output.code_owners.take() {
        if rank(&other.name) < rank(&best.name) {
            std::mem::swap(&mut best, &mut other);
        }
        let note = format!("{}: passed over, since {} comes before it", other.name, best.name);
        output.send(Found::Note(note));
    }
    output.code_owners = Some(best);
    Ok(())
}

/// Passes on the file that counts, once every input has been read.
pub(super) fn finish(output: &mut Output<'_>) {
    let Some(Candidate { name, record, notes }) = output.code_owners.take() else { return };
    notes.into_iter().for_each(|note| output.note(note));
    let result = output.push(vec![record]).map_err(Fault::new);
    output.finish(&name, result);
}
