//! How repositories, accounts and items are named, whatever their host.

/// The account, organisation or top-level group that a repository's path starts with.
pub(crate) fn owner_of(path: &str) -> &str {
    path.split_once('/').map_or(path, |(owner, _)| owner)
}

/// `HOST/OWNER` in lower case, which says where a synced team comes from.
pub(crate) fn team_origin(host: &str, path: &str) -> String {
    format!("{host}/{}", owner_of(path)).to_lowercase()
}

/// The pattern for all the repositories of an owner or a group.
pub(crate) fn all_of(owner: &str) -> String {
    format!("{owner}/*")
}

/// The owner or group in such a pattern. `None` for the path of one repository.
pub(crate) fn listed_owner(source: &str) -> Option<&str> {
    source.strip_suffix("/*")
}

/// Each pattern that covers this path, from the narrowest: `a/b/*`, then `a/*`.
pub(crate) fn patterns_covering(path: &str) -> impl Iterator<Item = String> {
    path.rmatch_indices('/').map(|(end, _)| all_of(&path[..end]))
}

/// The login in `HOST/LOGIN`, which is the name of an account whose login was first seen elsewhere.
pub(crate) fn without_host(name: &str) -> &str {
    name.rsplit_once('/').map_or(name, |(_, login)| login)
}

/// The number under which an issue is stored, where issues have their own run of numbers. It is
/// negative, so that issue 5 and pull request 5 stay apart.
pub fn own_issue_number(number: i32) -> i32 {
    -number
}

/// The number that the forge shows for a stored item.
pub(crate) fn shown_number(stored: i32) -> i32 {
    stored.saturating_abs()
}
