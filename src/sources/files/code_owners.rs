//! A CODEOWNERS file, which is known by its name.

use std::io::Read;

use chrono::Utc;

use super::Fault;
use super::output::Output;
use crate::model::{Body, LARGEST_CODE_OWNERS, OwnerRule, Record};

const MOST_LINES_NAMED: usize = 10;

pub(super) fn has_its_name(path: &str) -> bool {
    let name = path.rsplit(['/', '\\', ':']).next().unwrap_or(path).to_ascii_lowercase();
    name.strip_suffix(".txt").unwrap_or(&name) == "codeowners"
}

pub(super) fn read(input: &mut dyn Read, output: &mut Output<'_>) -> Result<(), Fault> {
    let repo = output.context.repo.clone();
    let repo =
        repo.ok_or_else(|| Fault::new("it does not name its repository: pass --repo OWNER/REPO"))?;
    let mut text = Vec::new();
    input.take(LARGEST_CODE_OWNERS as u64).read_to_end(&mut text)?;
    if text.len() == LARGEST_CODE_OWNERS {
        return Err(Fault::new("over the limit of 3 MB, from which GitHub ignores it too"));
    }
    let (rules, broken) = OwnerRule::parse_all(&String::from_utf8_lossy(&text));
    output.note(format!("rules of code owners for {}: {}", repo.name, rules.len()));
    if !broken.is_empty() {
        let named = Vec::from_iter(broken.iter().take(MOST_LINES_NAMED).map(usize::to_string));
        let more = if broken.len() > named.len() { " and others" } else { "" };
        output.note(format!(
            "broken lines were skipped, as GitHub skips them: {}{more}",
            named.join(", ")
        ));
    }
    output
        .push(vec![Record { repo, seen_at: Utc::now(), body: Body::CodeOwners(rules) }])
        .map_err(Fault::new)
}
