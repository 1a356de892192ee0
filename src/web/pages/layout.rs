//! What surrounds every page: navigation, the filter bar, notices and freshness.

use super::filter_bar::FilterBar;
use crate::charts::words;
use crate::model::Query;
use crate::reports::View;
use crate::web::ask::Ask;
use crate::web::{Error, assets};

const SECTIONS: [(&str, &str); 8] = [
    ("/", "Overview"),
    ("/time-to-merge", "Time to merge"),
    ("/reviewers", "Reviewers"),
    ("/bots", "Bots"),
    ("/milestones", "Milestones"),
    ("/queue", "Queue"),
    ("/standup", "Standup"),
    ("/pulls", "Pull requests"),
];

#[derive(Default)]
pub struct Layout {
    pub title: String,
    /// The path of the navigation entry that this page belongs to.
    pub section: String,
    /// The filter, which navigation keeps.
    pub query: Query,
    pub preview: Option<Preview>,
    pub bar: Option<FilterBar>,
    pub is_generated: bool,
    pub notices: Vec<&'static str>,
    pub freshness: Option<String>,
    pub signed_in: Option<String>,
}

/// What a chat shows for a link to the page. Its addresses are absolute.
pub struct Preview {
    pub description: String,
    pub url: String,
    pub image: String,
}

impl Layout {
    /// For a page that shows no report.
    pub fn plain(title: &str) -> Self {
        Self { title: title.to_owned(), ..Self::default() }
    }

    pub async fn new(ask: &Ask, view: &mut View, title: &str) -> Result<Self, Error> {
        let bar = FilterBar::new(ask, view).await?;
        let (filter, data) = (&view.context.filter, &view.context.data);
        let notices = [
            (
                data.incomplete,
                "History is incomplete: older pull requests are still being read from GitHub.",
            ),
            (
                data.stale_approvals,
                "The approval patterns have changed. Comments are not stored, so import or sync \
                 the sources again to apply them.",
            ),
        ];
        Ok(Self {
            title: title.to_owned(),
            section: ask.path.clone(),
            query: filter.live(),
            preview: None,
            bar: Some(bar).filter(|_| data.repositories > 0),
            is_generated: data.generated,
            notices: notices
                .into_iter()
                .filter_map(|(holds, text)| holds.then_some(text))
                .collect(),
            freshness: data.fresh_at.map(|fresh_at| words::moment(fresh_at, filter)),
            signed_in: ask.viewer.login.clone(),
        })
    }

    pub fn in_section(self, path: &str) -> Self {
        Self { section: path.to_owned(), ..self }
    }

    pub fn sections(&self) -> [(&'static str, &'static str); 8] {
        SECTIONS
    }

    pub fn asset(&self, name: &str) -> String {
        format!("/static/{name}?v={}", *assets::VERSION)
    }
}
