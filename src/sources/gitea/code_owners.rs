//! Gitea's CODEOWNERS. Its patterns are regular expressions, and every line that fits adds its owners.

use crate::model::{Fits, OwnerRule, is_owner};

/// The first that exists counts. The last is Forgejo's.
pub(super) const PLACES: [&str; 4] =
    ["CODEOWNERS", "docs/CODEOWNERS", ".gitea/CODEOWNERS", ".forgejo/CODEOWNERS"];

pub(super) fn parse(file: &str) -> Vec<OwnerRule> {
    let rule = |(section, line): (usize, &str)| {
        let words = words(line);
        let (pattern, owners) = words.split_first()?;
        let owners =
            owners.iter().map(|owner| format!("@{}", owner.trim_start_matches('@').to_lowercase()));
        let owners = Vec::from_iter(owners.filter(|owner| is_owner(owner)));
        let (pattern, fits) = match pattern.strip_prefix('!') {
            Some(pattern) => (pattern.to_owned(), Fits::AllButExpression),
            None => (pattern.clone(), Fits::Expression),
        };
        (!owners.is_empty()).then_some(OwnerRule { pattern, owners, section, fits })
    };
    file.lines().enumerate().filter_map(rule).collect()
}

/// A backslash makes the next character an ordinary one, and is itself dropped.
fn words(line: &str) -> Vec<String> {
    let (mut words, mut characters) = (vec![String::new()], line.chars().filter(|c| *c != '\0'));
    while let Some(character) = characters.next().filter(|character| *character != '#') {
        let last = words.len() - 1;
        match character {
            '\\' => words[last].extend(characters.next()),
            ' ' | '\t' => words.push(String::new()),
            _ => words[last].push(character),
        }
    }
    words.retain(|word| !word.is_empty());
    words
}

#[test]
fn every_line_that_fits_adds_its_owners() {
    let owners = crate::model::CodeOwners::new(parse(
        "# Owners\n.*\\\\.go @Ana # the server\nweb/.* @acme/web\n!web/.* @bo\nmy\\ notes @cy\n*.md @di\n(broken @nobody",
    ));
    for (path, expected) in [
        ("cmd/main.go", "@ana @bo"),
        ("cmd/mango", "@bo"),
        ("web/tool.go", "@acme/web @ana"),
        ("old/web/a.js", "@bo"),
        ("my notes", "@bo @cy"),
        // Gitea takes this for a repeated `^`, so it fits at any depth.
        ("docs/a.md", "@bo @di"),
    ] {
        assert_eq!(owners.of(path).join(" "), expected, "{path}");
    }
}
