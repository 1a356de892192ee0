//! GitLab's CODEOWNERS. Each of its sections gives a file owners of its own.

use std::sync::LazyLock;

use regex::Regex;

use crate::model::{OwnerRule, is_owner};

/// The first that exists counts.
pub(super) const PLACES: [&str; 3] = ["CODEOWNERS", "docs/CODEOWNERS", ".gitlab/CODEOWNERS"];

/// Its name, perhaps a number of approvals, and then its default owners.
static HEADING: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"^\^?\[([^\]]+)\](?:\[\d+\])?(\s.*)?$").expect("the pattern is valid")
});

pub(super) fn parse(file: &str) -> Vec<OwnerRule> {
    let owners = |text: &str| {
        Vec::from_iter(text.split_whitespace().map(str::to_lowercase).filter(|word| is_owner(word)))
    };
    let (mut names, mut section, mut defaults) = (vec![String::new()], 0, Vec::new());
    let (mut rules, mut exclusions) = (Vec::new(), Vec::new());
    for line in file.trim_start_matches('\u{feff}').lines().map(str::trim) {
        if let Some(heading) = HEADING.captures(line) {
            let name = heading[1].to_lowercase();
            section = names.iter().position(|known| *known == name).unwrap_or(names.len());
            names.push(name);
            defaults = owners(heading.get(2).map_or("", |rest| rest.as_str()));
        } else if !line.is_empty() && !line.starts_with('#') {
            // A space in a path is written with a backslash.
            let line = line.replace('\0', "").replace("\\ ", "\0");
            let (path, named) = line.split_once(char::is_whitespace).unwrap_or((&line, ""));
            let rule = |path: &str, owners| {
                // A path that does not start at the root fits at any depth.
                let pattern = format!(
                    "{}{}",
                    if path.starts_with('/') { "" } else { "**/" },
                    path.replace('\0', " ")
                );
                OwnerRule { pattern, owners, section, ..OwnerRule::default() }
            };
            match path.strip_prefix('!') {
                Some(path) => exclusions.push(rule(path, Vec::new())),
                None if named.trim().is_empty() => rules.push(rule(path, defaults.clone())),
                None => rules.push(rule(path, owners(named))),
            }
        }
    }
    // No later line of its section takes an exclusion back.
    rules.extend(exclusions);
    rules
}

#[test]
fn each_section_gives_its_own_owners() {
    let owners = crate::model::CodeOwners::new(parse(
        "# Owners\n* @all\n!*.lock\n*.lock @nobody\n^[Docs][2] @acme/team/writers\ndocs/\n/docs/api/ @Ana @@maintainer\n\
         [Data]\ndb/schema.sql @bo\n[docs]\nmy\\ notes @cy",
    ));
    for (path, expected) in [
        ("src/main.rs", "@all"),
        ("Cargo.lock", ""),
        ("web/docs/a.md", "@acme/team/writers @all"),
        ("docs/api/a.md", "@all @ana"),
        ("docs/db/schema.sql", "@acme/team/writers @all @bo"),
        ("docs/my notes", "@all @cy"),
    ] {
        assert_eq!(owners.of(path).join(" "), expected, "{path}");
    }
}
