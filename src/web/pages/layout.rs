//! What surrounds every page: navigation, the filter bar, notices and freshness.

use super::Figure;
use super::filter_bar::{Choice, FilterBar};
use super::notices::{self, Notice};
use crate::charts;
use crate::model::Query;
use crate::reports::View;
use crate::web::ask::Ask;
use crate::web::assets;
use crate::web::reply::fingerprint;
use crate::words;

const SECTIONS: [(&str, &str); 7] = [
    ("/time-to-merge", "Time to merge"),
    ("/reviewers", "Reviewers"),
    ("/bots", "Bots"),
    ("/milestones", "Milestones"),
    ("/compare", "Compare"),
    ("/queue", "Queue"),
    ("/standup", "Standup"),
];

/// The views of one dashboard. The first is the one in the header.
const TABS: &[&[(&str, &str)]] = &[
    &[("/time-to-merge", "Summary"), ("/checks", "Checks"), ("/newcomers", "Newcomers")],
    &[("/reviewers", "Load"), ("/areas", "Areas")],
    &[("/bots", "Activity"), ("/ai", "AI")],
];

#[derive(Default)]
pub struct Layout {
    /// The page's own, in full.
    pub address: String,
    pub title: String,
    /// The path of the navigation entry that this page belongs to.
    pub section: String,
    /// The filter, which navigation keeps.
    pub query: Query,
    pub preview: Option<Preview>,
    pub bar: Option<FilterBar>,
    pub is_generated: bool,
    pub notices: Vec<Notice>,
    pub freshness: Option<String>,
    pub signed_in: Option<String>,
    pub can_share: bool,
    pub can_make_boards: bool,
    pub is_admin: bool,
    /// The reader has not signed in, so the page has no navigation.
    pub is_bare: bool,
    pub is_visiting_sample: bool,
    /// The text in the search field.
    pub searched: String,
}

/// What a chat shows for a link to the page. The image's address is absolute.
pub struct Preview {
    pub title: String,
    pub description: String,
    pub image: String,
    pub url: String,
}

impl Layout {
    /// For a page that shows no report.
    pub fn plain(title: &str) -> Self {
        Self { title: title.to_owned(), ..Self::default() }
    }

    /// For a page that shows no report, but keeps the filter and who is signed in.
    pub fn of_viewer(ask: &Ask, title: &str) -> Self {
        Self {
            address: format!("{}{}{}", ask.origin, ask.path, ask.filter.to_query().join(&ask.own)),
            query: ask.filter.to_query(),
            signed_in: ask.viewer.login.clone(),
            can_share: ask.viewer.can_share,
            can_make_boards: ask.viewer.can_make_boards(),
            is_admin: ask.viewer.is_admin,
            is_bare: ask.viewer.has_only_setup,
            is_visiting_sample: ask.viewer.is_visiting_sample,
            ..Self::plain(title)
        }
    }

    pub fn new(ask: &Ask, view: &mut View, title: &str) -> Self {
        Self::of_report(ask, view, title, true)
    }

    /// For a page that the window does not apply to. Navigation still keeps it.
    pub fn undated(ask: &Ask, view: &mut View, title: &str) -> Self {
        Self::of_report(ask, view, title, false)
    }

    fn of_report(ask: &Ask, view: &mut View, title: &str, has_window: bool) -> Self {
        let mut bar = FilterBar::new(ask, view);
        bar.has_window = has_window;
        let (filter, data) = (&view.context.filter, &view.context.data);
        Self {
            section: ask.path.clone(),
            query: filter.live(),
            bar: Some(bar).filter(|_| data.repositories > 0 || !filter.asked.not.is_empty()),
            is_generated: data.generated,
            notices: notices::about_data(ask, &view.context, has_window),
            freshness: words::data_end(&view.context),
            ..Self::of_viewer(ask, title)
        }
    }

    pub fn in_section(self, path: &str) -> Self {
        Self { section: path.to_owned(), ..self }
    }

    pub fn noting(mut self, notices: impl IntoIterator<Item = Notice>) -> Self {
        self.notices.extend(notices);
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
        let url = match figure.stands_alone || self.address.is_empty() {
            true => format!("{}{}{}", figure.origin, figure.path, figure.query),
            false => self.address.clone(),
        };
        Self {
            preview: Some(Preview { title: chart.title.clone(), description, image, url }),
            ..self
        }
    }

    pub fn sections(&self) -> Vec<Choice> {
        let current = self.dashboard().map_or(self.section.as_str(), |tabs| tabs[0].0);
        self.links(&SECTIONS, current)
    }

    pub fn tabs(&self) -> Vec<Choice> {
        self.links(self.dashboard().unwrap_or_default(), &self.section)
    }

    fn dashboard(&self) -> Option<&'static [(&'static str, &'static str)]> {
        TABS.iter().copied().find(|tabs| tabs.iter().any(|tab| tab.0 == self.section))
    }

    fn links(&self, pages: &[(&str, &str)], current: &str) -> Vec<Choice> {
        let link = |&(path, text): &(&str, &str)| Choice {
            text: text.to_owned(),
            href: format!("{path}{}", self.query),
            is_current: path == current,
        };
        pages.iter().map(link).collect()
    }

    pub fn asset(&self, name: &str) -> String {
        format!("/static/{name}?v={}", *assets::VERSION)
    }
}
