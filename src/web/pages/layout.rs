//! What surrounds every page: navigation, the filter bar, notices and freshness.

use super::Figure;
use super::filter_bar::{Choice, FilterBar};
use super::notices::{self, Notice};
use crate::model::Query;
use crate::reports::View;
use crate::web::confirmation::Confirmation;
use crate::web::reply::fingerprint;
use crate::web::request_context::RequestContext;
use crate::web::{Sample, assets};
use crate::{charts, words};

const SECTIONS: [(&str, &str); 7] = [
    ("/time-to-merge", "Time to merge"),
    ("/reviewers", "Reviewers"),
    ("/bots", "Bots and AI"),
    ("/milestones", "Milestones"),
    ("/delivery", "Delivery"),
    ("/teams", "Teams"),
    ("/queue", "Queue"),
];

/// The views of one dashboard. The first is the one in the header.
const TABS: &[&[(&str, &str)]] = &[
    &[
        ("/time-to-merge", "Summary"),
        ("/where-time-goes", "Where the time goes"),
        ("/checks", "Checks and merge queue"),
        ("/newcomers", "Newcomers"),
    ],
    &[("/reviewers", "Load"), ("/areas", "Areas")],
    &[("/bots", "Activity"), ("/ai", "AI")],
    &[
        ("/teams", "Teams"),
        ("/compare", "Compare"),
        ("/agreements", "Agreements"),
        ("/work", "Kinds of work"),
        ("/brief", "Brief"),
    ],
    &[("/queue", "Queue"), ("/standup", "Standup")],
];

#[derive(Default)]
pub(crate) struct Layout {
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
    pub confirmation: Option<Confirmation>,
    pub freshness: Option<String>,
    /// The data ends before the chosen days, so the page has no answer.
    pub is_past_the_data: bool,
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
pub(crate) struct Preview {
    pub title: String,
    pub description: String,
    pub image: String,
    pub url: String,
}

impl Layout {
    /// For a page that shows no report.
    pub(crate) fn plain(title: &str) -> Self {
        Self { title: title.to_owned(), ..Self::default() }
    }

    /// For a page that shows no report, but keeps the filter and who is signed in.
    pub(crate) fn of_viewer(request: &RequestContext, title: &str) -> Self {
        Self {
            address: format!(
                "{}{}{}",
                request.origin,
                request.path,
                request.filter.to_query().join(&request.own)
            ),
            query: request.filter.for_navigation(),
            confirmation: request.confirmation.clone(),
            signed_in: request.viewer.login.clone(),
            can_share: request.viewer.can_share,
            can_make_boards: request.viewer.can_make_boards(),
            is_admin: request.viewer.is_admin,
            is_bare: request.viewer.has_only_setup,
            is_generated: matches!(*request.app.sample, Sample::Itself),
            is_visiting_sample: request.viewer.is_visiting_sample,
            ..Self::plain(title)
        }
    }

    pub(crate) fn new(request: &RequestContext, view: &View, title: &str) -> Self {
        Self::with_own_findings(request, view, title).leading_with_finding(view)
    }

    /// For a page that shows its findings itself.
    pub(crate) fn with_own_findings(request: &RequestContext, view: &View, title: &str) -> Self {
        Self::of_report(request, view, title, true)
    }

    pub(crate) fn leading_with_finding(mut self, view: &View) -> Self {
        self.notices.splice(..0, super::findings::notice(view));
        self
    }

    /// For a page that the window does not apply to. Navigation still keeps it.
    pub(crate) fn undated(request: &RequestContext, view: &View, title: &str) -> Self {
        Self::of_report(request, view, title, false)
    }

    fn of_report(request: &RequestContext, view: &View, title: &str, has_window: bool) -> Self {
        let mut bar = FilterBar::new(request, view);
        bar.has_window = has_window;
        let (filter, data) = (&view.context.filter, &view.context.data);
        Self {
            section: request.path.clone(),
            query: filter.asked.for_navigation(),
            bar: Some(bar).filter(|_| data.repositories > 0 || !filter.asked.not.is_empty()),
            is_generated: data.generated,
            notices: notices::about_data(request, &view.context, has_window),
            freshness: words::data_end(&view.context),
            is_past_the_data: has_window && view.context.ends_before_window().is_some(),
            ..Self::of_viewer(request, title)
        }
    }

    pub(crate) fn in_section(self, path: &str) -> Self {
        Self { section: path.to_owned(), ..self }
    }

    pub(crate) fn noting(mut self, notices: impl IntoIterator<Item = Notice>) -> Self {
        self.notices.extend(notices);
        self
    }

    /// For the page of one pull request or milestone, which has nothing to filter. Navigation
    /// keeps the filter that led here, not the one repository that the page reads.
    pub(crate) fn of_one_item(self, request: &RequestContext, section: &str) -> Self {
        Self { bar: None, query: request.filter.for_navigation(), ..self.in_section(section) }
    }

    /// Makes a chat show this chart for a link to the page.
    pub(crate) fn previewing(self, figure: &Figure) -> Self {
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

    pub(crate) fn sections(&self) -> Vec<Choice> {
        let current = self.dashboard().map_or(self.section.as_str(), |tabs| tabs[0].0);
        self.links(&SECTIONS, current)
    }

    pub(crate) fn tabs(&self) -> Vec<Choice> {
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

    pub(crate) fn asset(&self, name: &str) -> String {
        format!("/static/{name}?v={}", *assets::VERSION)
    }
}
