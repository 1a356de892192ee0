//! What surrounds every page: navigation, the filter bar, notices and freshness.

use super::Figure;
use super::filter_bar::FilterBar;
use crate::charts::{self, words};
use crate::model::Query;
use crate::reports::View;
use crate::web::ask::Ask;
use crate::web::assets;
use crate::web::cache::fingerprint;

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
    pub can_share: bool,
}

/// What a chat shows for a link to the page. The image's address is absolute.
pub struct Preview {
    pub title: String,
    pub description: String,
    pub image: String,
}

impl Layout {
    /// For a page that shows no report.
    pub fn plain(title: &str) -> Self {
        Self { title: title.to_owned(), ..Self::default() }
    }

    /// For a page that shows no report, but keeps the filter and who is signed in.
    pub fn of_viewer(ask: &Ask, title: &str) -> Self {
        Self {
            query: ask.filter.to_query(),
            signed_in: ask.viewer.login.clone(),
            can_share: ask.viewer.can_share,
            ..Self::plain(title)
        }
    }

    pub fn new(ask: &Ask, view: &mut View, title: &str) -> Self {
        let bar = FilterBar::new(ask, view);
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
        Self {
            section: ask.path.clone(),
            query: filter.live(),
            bar: Some(bar).filter(|_| data.repositories > 0),
            is_generated: data.generated,
            notices: notices
                .into_iter()
                .filter_map(|(holds, text)| holds.then_some(text))
                .collect(),
            freshness: data.fresh_at.map(|fresh_at| words::moment(fresh_at, filter)),
            ..Self::of_viewer(ask, title)
        }
    }

    pub fn in_section(self, path: &str) -> Self {
        Self { section: path.to_owned(), ..self }
    }

    /// For a page that the window does not apply to. Navigation still keeps it.
    pub fn undated(mut self) -> Self {
        self.bar.iter_mut().for_each(|bar| bar.has_window = false);
        self
    }

    /// For the page of one pull request or milestone, which has nothing to filter. Navigation
    /// keeps the filter that led here, not the one repository that the page reads.
    pub fn of_one_item(self, ask: &Ask, section: &str) -> Self {
        Self { bar: None, query: ask.filter.to_query(), ..self.in_section(section) }
    }

    /// Makes a chat show this chart for a link to the page.
    pub fn previewing(self, figure: &Figure) -> Self {
        let chart = &figure.chart;
        let description =
            format!("{}. {}. {}. {}.", chart.subtitle, chart.scope, chart.note, chart.source);
        // Chats cache by address, so the picture's changes when it does.
        let version = fingerprint(charts::json(chart).to_string().as_bytes());
        let image = format!(
            "{}{}.png{}",
            figure.origin,
            figure.path,
            figure.query.clone().and("v", version)
        );
        Self { preview: Some(Preview { title: chart.title.clone(), description, image }), ..self }
    }

    pub fn sections(&self) -> [(&'static str, &'static str); 8] {
        SECTIONS
    }

    pub fn asset(&self, name: &str) -> String {
        format!("/static/{name}?v={}", *assets::VERSION)
    }
}
