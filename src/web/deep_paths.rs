//! Lets `/repos/` take a host and a path of any depth, which a route's pattern cannot say.

use axum::Router;
use axum::extract::Request;
use tower::ServiceExt;

/// What follows a repository's name in an address.
const SECTIONS: [&str; 4] = ["pulls", "milestones", "releases", "deployments"];

/// The path as it was asked for, where the routes were given another.
#[derive(Clone)]
pub(super) struct WrittenPath(pub String);

/// An address that fits no route is tried again with its repository's name folded.
pub(super) fn around(router: Router) -> Router {
    router.clone().fallback_service(router.map_request(|mut request: Request| {
        let (written, query) = (request.uri().path().to_owned(), request.uri().query());
        let query = query.map(|query| format!("?{query}")).unwrap_or_default();
        if let Some(address) = folded(&written).and_then(|path| (path + &query).parse().ok()) {
            *request.uri_mut() = address;
            request.extensions_mut().insert(WrittenPath(written));
        }
        request
    }))
}

/// Makes one segment of all that precedes a repository's last, so that it fits `{owner}/{name}`.
fn folded(path: &str) -> Option<String> {
    let (start, rest) = path.split_once("/repos/")?;
    let segments = Vec::from_iter(rest.split('/'));
    let section =
        segments[..segments.len() - 1].iter().rposition(|part| SECTIONS.contains(part))?;
    let (owner, rest) = segments.split_at(section.checked_sub(1)?);
    (owner.len() > 1 && matches!(start, "" | "/api/v1"))
        .then(|| format!("{start}/repos/{}/{}", owner.join("%2F"), rest.join("/")))
}

#[test]
fn only_the_owner_of_a_deep_path_is_folded() {
    for (path, expected) in [
        ("/repos/git.test/a/b/c/pulls/5", Some("/repos/git.test%2Fa%2Fb/c/pulls/5")),
        ("/api/v1/repos/a/pulls/pulls/pulls/5", Some("/api/v1/repos/a%2Fpulls/pulls/pulls/5")),
        ("/repos/a/b/c/milestones/5/items.csv", Some("/repos/a%2Fb/c/milestones/5/items.csv")),
        ("/repos/acme/pulls/pulls/5", None),
        ("/repos/pulls/5", None),
        ("/sample/repos/a/b/c/pulls/5", None),
    ] {
        assert_eq!(folded(path).as_deref(), expected, "{path}");
    }
}
