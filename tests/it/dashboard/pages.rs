//! Reading pages, and one busy site for the tests that only look.

use std::sync::LazyLock;

use scraper::{ElementRef, Html, Selector};

use super::history::{START, after, time};
use super::properties::{milestones, random_items, releases, settings, with_code};
use super::site::Site;

/// The pages that take the filter and nothing else.
pub const DASHBOARDS: [&str; 19] = [
    "/",
    "/teams",
    "/agreements",
    "/work",
    "/brief",
    "/time-to-merge",
    "/where-time-goes",
    "/newcomers",
    "/reviewers",
    "/bots",
    "/milestones",
    "/delivery",
    "/compare",
    "/checks",
    "/areas",
    "/ai",
    "/queue",
    "/standup",
    "/pulls",
];

/// Random history in `acme/api` and `acme/web`, from 3 March to the end of May 2025.
pub static BUSY: LazyLock<Site> = LazyLock::new(|| {
    let agreements = [("first_response", "20 hours"), ("review_wait", "1 business day"), ("open_per_person", "3")].map(|(rule, limit)| {
format!("\n[[agreements]]\nteam = 'core'\nrule = '{rule}'\nlimit = '{limit}'\ngoal = '70%'\nfrom = 2025-03-10")
});
    let site = Site::new(&(settings() + &agreements.concat()));
    let end = after(time(START), 85 * 24);
    for (name, seed, count) in [("acme/api", 3, 150), ("acme/web", 4, 50)] {
        let items = random_items(seed, count).into_iter().filter_map(|item| item.cut(end));
        let repo = site.repo_named(name).with_milestones(&milestones());
        let shipped = match name {
            "acme/web" => releases().deploy("c5", 400).deploy("c20", 1200).deploy("c5", 1202),
            _ => releases(),
        };
        repo.with(items.chain(with_code()))
            .shipping(shipped)
            .known_until(end)
            .owned_by("/api/ @flo\n/web/ @bo");
    }
    site
});

impl Site {
    /// All the text of a page's main part, with plain spaces.
    #[track_caller]
    pub fn says(&self, path: &str) -> String {
        let text = text_of(select(&self.page(path), "main")[0]);
        Vec::from_iter(text.split_whitespace()).join(" ")
    }

    #[track_caller]
    pub fn page(&self, path: &str) -> Html {
        Html::parse_document(&self.text(path))
    }
}

pub fn select<'a>(
    within: impl scraper::selectable::Selectable<'a>,
    css: &str,
) -> Vec<ElementRef<'a>> {
    within.select(&Selector::parse(css).unwrap()).collect()
}

pub fn text_of(element: ElementRef) -> String {
    element.text().collect::<String>().trim().replace('\u{a0}', " ")
}

/// The records of a CSV file, its headings first.
pub fn records(text: &str, delimiter: u8) -> Vec<Vec<String>> {
    let mut builder = csv::ReaderBuilder::new();
    builder.has_headers(false).flexible(delimiter != b',').delimiter(delimiter);
    builder.from_reader(text.as_bytes()).deserialize().map(Result::unwrap).collect()
}

/// All that the page's notices say.
pub fn notices(page: &Html) -> String {
    Vec::from_iter(select(page, ".notice").into_iter().map(text_of)).join("\n")
}

/// Where the link with this text leads.
#[track_caller]
pub fn link_to(page: &Html, text: &str) -> String {
    let link = select(page, "a").into_iter().find(|link| text_of(*link) == text);
    link.unwrap_or_else(|| panic!("no link says {text:?}")).attr("href").unwrap().to_owned()
}

#[track_caller]
pub fn assert_says(text: &str, wanted: &[&str], unwanted: &[&str]) {
    wanted.iter().for_each(|part| assert!(text.contains(part), "{part:?} is not in: {text}"));
    unwanted.iter().for_each(|part| assert!(!text.contains(part), "{part:?} is in: {text}"));
}
