//! Whatever people write stays text, wherever it is shown.

use std::sync::LazyLock;

use pulldown_cmark::{Event, Options, Parser, Tag};
use resvg::usvg::roxmltree::Document;
use turnaround::testing::catalog;
use turnaround::testing::model::Query;

use super::history::{hour, issue, milestone, pull};
use super::pages::{DASHBOARDS, records, select, text_of};
use super::site::{Site, block_on, rows};

/// Each is short enough to be shown whole.
const TEXTS: [&str; 6] = [
    "</title></text><evil>&amp;",
    "\"' evil=\"1\" '=x ]]><!--",
    "=1+2;@SUM(A1)\t-3,\"+4",
    "](http://evil.test) ![a](b)\\",
    "<!channel> @here <at>x</at>",
    "<http://evil.test|a>\n# *b* `c`",
];
const AS_OF: &str = "as_of=2025-03-11T12:00:00Z";

fn login(text: &str) -> String {
    text.replace(['#', '\t', '\n'], "")
}

/// Each text is a title, a label, a branch, a milestone, a team and a login.
static SITE: LazyLock<Site> = LazyLock::new(|| {
    let teams = TEXTS.map(|text| format!("{text:?} = ['ana']\n")).concat();
    let site = Site::new(&format!("[targets]\noverloaded_at = 1\n[teams]\n{teams}"));
    let milestones =
        Vec::from_iter((1..).zip(TEXTS).map(|(n, text)| milestone(n, text).due("2025-03-05")));
    let items = milestones.iter().flat_map(|milestone| {
        let (number, text) = (milestone.number * 10, milestone.title.as_str());
        let login = login(text);
        let named = |item: super::history::Item| {
            item.titled(text).base(text).label(0, text).join(0, milestone)
        };
        [
            named(pull(number, "ana"))
                .review(1, &login)
                .say(1, &format!("{login}[bot]"), "Hi")
                .merge(170),
            named(pull(number + 1, &login)).ask(0, "bo").ask(0, &format!("@{text}")),
            named(pull(number + 2, "ana")).opened(&hour(170)).ask(0, &login),
            named(issue(number + 3)),
        ]
    });
    site.repo_named("acme/api").with_milestones(&milestones).with(items);
    site
});

/// With no filter, and with the texts as the filter's values.
fn queries() -> [String; 2] {
    let names = ["label", "base", "milestone", "team"].into_iter();
    let named = names.fold(Query::default(), |query, name| query.and_all(name, TEXTS));
    [format!("?{AS_OF}"), format!("{named}&{AS_OF}")]
}

#[test]
fn in_html() {
    let items = (1..=6).flat_map(|n| [format!("pulls/{n}1"), format!("milestones/{n}")]);
    let items = items.map(|item| format!("/repos/acme/api/{item}"));
    let people = TEXTS.map(|text| turnaround::testing::Link::person_path(&login(text)));
    let charts = ["by-label", "burn-up", "milestone-progress/embed", "who-reviews-whom"];
    let paths =
        DASHBOARDS.map(str::to_owned).into_iter().chain(charts.map(|c| format!("/charts/{c}")));
    let paths = paths.flat_map(|path| queries().map(|query| format!("{path}{query}")));
    let refused =
        TEXTS.map(|text| format!("/pulls{}", Query::default().and("repo", text).and(text, text)));
    for path in paths.chain(items).chain(people).chain(refused.clone()) {
        let reply = SITE.get(&path);
        assert_eq!(reply.status, if refused.contains(&path) { 400 } else { 200 }, "{path}");
        let policy = reply.header("content-security-policy");
        assert!(policy.contains("default-src") && !policy.contains("unsafe-"), "{path}: {policy}");
        let page = scraper::Html::parse_document(reply.text());
        let forged =
            select(&page, "evil, at, [evil], [href^='http://evil'], [style], script:not([src])");
        assert!(forged.is_empty(), "{path}: {}", forged[0].html());
        assert!(!page.tree.values().any(|node| node.is_comment()), "{path}");
    }
    for path in ["/pulls", "/queue", "/standup", "/milestones", "/time-to-merge"] {
        let shown = text_of(select(&SITE.page(&format!("{path}?{AS_OF}")), "#content")[0]);
        for text in &TEXTS[..5] {
            assert!(shown.contains(text), "{path} does not show {text:?}");
        }
    }
}

#[test]
fn in_svg_and_csv() {
    let drawn = ["svg", "title", "rect", "text", "g", "line", "circle"];
    let mut cells = Vec::new();
    for name in catalog::names() {
        for query in queries() {
            let svg = SITE.text(&format!("/charts/{name}.svg{query}"));
            for node in
                Document::parse(&svg).unwrap().descendants().skip(1).filter(|n| !n.is_text())
            {
                let is_dark_mode = node.tag_name().name() == "style"
                    && node.text().unwrap().starts_with("@media")
                    && !node.text().unwrap().contains("evil");
                assert!(
                    is_dark_mode
                        || drawn.contains(&node.tag_name().name()) && !node.has_attribute("evil"),
                    "{name}: {node:?}"
                );
            }
        }
        // Which mark parts the cells depends on the spreadsheet's language.
        let csv = SITE.text(&format!("/charts/{name}.csv?{AS_OF}"));
        for cell in [b',', b';', b'\t'].into_iter().flat_map(|mark| records(&csv, mark)).flatten() {
            assert!(!cell.trim_start().starts_with(['=', '+', '-', '@']), "{name}: {cell:?}");
            cells.push(cell);
        }
    }
    assert!(
        cells.iter().any(|cell| cell.starts_with("'=1+2")) && cells.contains(&TEXTS[0].to_owned())
    );
    let words = super::charts::drawn_words(&SITE.text(&format!("/charts/by-label.svg?{AS_OF}")));
    assert!(words.contains(TEXTS[0]) && words.contains(TEXTS[1]), "{words}");
}

/// No mention, and no bare address that would become a link.
#[track_caller]
fn assert_inert(text: &str) {
    assert!(!text.contains("@here") && !text.contains("http://evil"), "{text}");
}

/// The words of Markdown whose only links and images are under `origin`.
#[track_caller]
fn markdown_words(markdown: &str, origin: &str) -> String {
    let mut words = String::new();
    for event in Parser::new_ext(markdown, Options::all() - Options::ENABLE_SMART_PUNCTUATION) {
        match event {
            Event::Text(text) => words.push_str(&text),
            Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) => {
                assert!(dest_url.starts_with(origin), "{dest_url}");
            }
            Event::Start(Tag::Heading { .. } | Tag::Paragraph | Tag::List(_) | Tag::Item)
            | Event::End(_) => {}
            other => panic!("{other:?} in:\n{markdown}"),
        }
    }
    assert_inert(&words);
    words.replace('\u{200b}', "")
}

#[test]
fn in_markdown() {
    let printed =
        block_on(SITE.test.cli().args(["digest", "--filter", AS_OF]).run()).success().stdout;
    let served = queries().map(|query| (SITE.text(&format!("/standup.md{query}")), &*SITE.url));
    for (markdown, origin) in served.into_iter().chain([(printed, "https://github.com/acme/api/")])
    {
        let words = markdown_words(&markdown, origin);
        let for_team = usize::from(markdown.contains("\n## Stuck elsewhere"));
        let headings = Vec::from_iter(markdown.lines().filter(|line| line.starts_with('#')));
        let is_optional = |line: &&&str| {
            ["## Closed", "## Unstuck", "## Newly dormant", "## Milestones that moved"]
                .iter()
                .any(|start| line.starts_with(start))
        };
        assert_eq!(
            headings.iter().filter(|line| !is_optional(line)).count(),
            7 + for_team,
            "{headings:?}"
        );
        for text in TEXTS {
            assert!(
                words.contains(&text.replace(char::is_control, " ")),
                "{text:?} is not in {words}"
            );
        }
    }
    for (number, text) in (1..).zip(TEXTS) {
        let page = SITE.page(&format!("/charts/burn-up?milestone=%23{number}"));
        let markdown = select(&page, "[data-copy^='[![']")[0].attr("data-copy").unwrap();
        assert!(markdown_words(markdown, &SITE.url).contains(&text.replace(char::is_control, " ")));
    }
}

#[test]
fn in_chat_messages() {
    let [slack, teams] = ["--slack", "--teams"].map(|service| {
        let (output, mut received) = super::digest::post(&SITE, service, &queries()[1], &[200]);
        output.success();
        received.remove(0)
    });
    let mut all = String::new();
    for block in &rows(&slack["blocks"])[1..] {
        let part = block.get("text").unwrap_or(&block["elements"][0]);
        let text = part["text"].as_str().unwrap();
        assert!(part["verbatim"] == true && text.chars().count() <= 3000, "{block}");
        assert_inert(text);
        // In Slack every link and mention opens with this mark.
        assert!(
            text.split('<').skip(1).all(|link| link.starts_with("https://github.com/acme/api/")),
            "{text}"
        );
        assert_eq!(text.matches('<').count(), text.matches('>').count(), "{text}");
        all.push_str(text);
    }
    assert!(all.contains("*Merged (6)*") && all.contains("&lt;!channel&gt;"), "{all}");

    // A TextBlock takes Markdown, so people's words must all be in text runs, which do not.
    let mut runs = Vec::new();
    let mut links = 0;
    for row in rows(&teams["attachments"][0]["content"]["body"]) {
        if let Some(url) = row["selectAction"]["url"].as_str() {
            assert!(row["type"] == "Container" && url.starts_with("https://github.com/acme/api/"));
            links += 1;
        }
        let block = row["items"].get(0).unwrap_or(row);
        match block["text"].as_str() {
            Some(ours) => {
                assert!(ours.chars().all(|c| c.is_alphanumeric() || " ,()".contains(c)), "{ours}")
            }
            None => runs.extend(rows(&block["inlines"])),
        }
    }
    assert!(links >= 6, "{teams}");
    for run in &runs {
        assert_inert(run["text"].as_str().unwrap());
        // Some Teams clients show a run with an action as plain text.
        assert!(run["type"] == "TextRun" && run.get("selectAction").is_none());
    }
    assert!(runs.iter().any(|run| run["text"] == TEXTS[0]), "{teams}");
}
