//! Routes, each with the people who may use it. The guard refuses a route that is not listed here.

use std::collections::HashMap;
use std::time::Duration;

use axum::Router;
use axum::extract::DefaultBodyLimit;
use axum::routing::MethodRouter;

use crate::web::App;

/// Who may use a route.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(in crate::web) enum Who {
    /// The route shows no data, or checks a signature of its own. It works on a closed server too.
    Anyone,
    /// People on their way in or out. The request is checked, and gets no viewer.
    Visitors,
    /// Whoever has the share link in the route's path.
    LinkHolders,
    /// Whoever may read the dashboard. The route shows only the repositories that they may see.
    Readers,
    /// Readers who see every repository.
    FullReaders,
    /// Whoever has a token that was made for deployments. Such a token opens no other route.
    Deployers,
    Admins,
    /// Admins, and whoever gave the set-up's code.
    Installers,
}

#[derive(Clone, Copy)]
pub(super) struct Rule {
    pub who: Who,
    /// Set for a route whose handler reads a large body itself, once its sender has been admitted.
    pub upload_timeout: Option<Duration>,
}

/// By the route's pattern.
pub(in crate::web) struct Rules(HashMap<String, Rule>);

impl Rules {
    /// `pattern` is `None` for an address that leads nowhere, which only a reader may learn.
    pub(super) fn of(&self, pattern: Option<&str>) -> Option<Rule> {
        let no_route = Rule { who: Who::Readers, upload_timeout: None };
        pattern.map_or(Some(no_route), |pattern| self.0.get(pattern).copied())
    }
}

pub(in crate::web) struct Routes {
    router: Router<App>,
    rules: Rules,
}

impl Routes {
    pub(crate) fn new() -> Self {
        Self { router: Router::new(), rules: Rules(HashMap::new()) }
    }

    pub(crate) fn route(self, who: Who, pattern: &str, handler: MethodRouter<App>) -> Self {
        self.add(Rule { who, upload_timeout: None }, pattern, handler)
    }

    pub(crate) fn upload(
        self,
        who: Who,
        pattern: &str,
        handler: MethodRouter<App>,
        (most_bytes, timeout): (usize, Duration),
    ) -> Self {
        let handler = handler.layer(DefaultBodyLimit::max(most_bytes));
        self.add(Rule { who, upload_timeout: Some(timeout) }, pattern, handler)
    }

    fn add(self, rule: Rule, pattern: &str, handler: MethodRouter<App>) -> Self {
        let rules = Rules(HashMap::from([(pattern.to_owned(), rule)]));
        self.merge(Self { router: Router::new().route(pattern, handler), rules })
    }

    pub(crate) fn merge(mut self, other: Self) -> Self {
        for (pattern, rule) in other.rules.0 {
            let earlier = self.rules.0.insert(pattern.clone(), rule);
            assert!(earlier.is_none(), "{pattern} is declared twice");
        }
        Self { router: self.router.merge(other.router), ..self }
    }

    /// For putting middleware around these routes.
    pub(crate) fn wrap(self, wrap: impl FnOnce(Router<App>) -> Router<App>) -> Self {
        Self { router: wrap(self.router), ..self }
    }

    pub(crate) fn into_parts(self) -> (Router<App>, Rules) {
        (self.router, self.rules)
    }
}

#[test]
fn a_route_that_slips_past_the_declarations_has_no_rule() {
    let handler = || axum::routing::get(async || "shown");
    let routes = Routes::new().route(Who::Admins, "/settings", handler());
    let (_, rules) = routes.wrap(|router| router.route("/settings/new", handler())).into_parts();
    let who = |pattern| rules.of(pattern).map(|rule| rule.who);
    assert_eq!(
        [who(Some("/settings")), who(Some("/settings/new")), who(None)],
        [Some(Who::Admins), None, Some(Who::Readers)]
    );
}
