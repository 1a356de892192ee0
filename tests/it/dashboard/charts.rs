//! A chart in each of its forms, live and frozen.

use reqwest::Method;
use resvg::tiny_skia::Pixmap;
use resvg::usvg::roxmltree::Document;
use serde_json::Value;
use turnaround::testing::catalog;

use super::history::{HOUR, hour, issue, milestone, pull};
use super::pages::{BUSY, records, select, text_of};
use super::site::{Site, assert_has, column, repo, rows, shared};

type Table = Vec<Vec<Option<f64>>>;

fn values(chart: &Value) -> Table {
    rows(&chart["rows"])
        .iter()
        .map(|row| rows(&row["values"]).iter().map(Value::as_f64).collect())
        .collect()
}

#[test]
fn the_page_the_csv_and_the_json_of_every_chart_hold_the_same_numbers() {
    let query = "from=2025-03-05&to=2025-05-20&clock=business&tz=Europe/Berlin";
    let dashboards = ["time-to-merge", "reviewers", "bots", "milestones", "queue"]
        .map(|path| BUSY.page(&format!("/{path}?{query}")));
    for name in catalog::names() {
        let path = |ending| format!("/charts/{name}{ending}?{query}");
        let json = BUSY.json(&path(".json"));
        let numbers = values(&json);
        assert!(numbers.iter().flatten().any(|value| *value > Some(0.0)), "{name} is empty");

        let csv = records(&BUSY.text(&path(".csv")), b',');
        let number = |cell: &String| (!cell.is_empty()).then(|| cell.parse().unwrap());
        let end = csv[0].len() - usize::from(name == "scatter");
        assert_eq!(csv[0].last().unwrap() == "Merged at", name == "scatter");
        let in_csv =
            Table::from_iter(csv[1..].iter().map(|row| row[1..end].iter().map(number).collect()));
        assert_eq!(in_csv, numbers, "{name}.csv");
        assert_eq!(
            Value::from_iter(csv[1..].iter().map(|row| &*row[0])),
            column(&json["rows"], "key")
        );

        let own = [BUSY.page(&path("")), BUSY.page(&path("/embed"))];
        let mut shown = 0;
        for page in own.iter().chain(&dashboards) {
            let Some(&figure) = select(page, &format!("[data-chart='{name}']")).first() else {
                continue;
            };
            let number = |cell| {
                select(cell, "data").pop().map(|d| d.attr("value").unwrap().parse().unwrap())
            };
            let row = |row| select(row, "td").into_iter().map(number).collect();
            assert_eq!(
                Table::from_iter(select(figure, "tbody tr").into_iter().map(row)),
                numbers,
                "{name}"
            );
            assert_eq!(text_of(select(figure, "h1, h2")[0]), json["title"], "{name}");
            shown += 1;
        }
        assert!(shown >= 2, "{name}");
    }
}

#[test]
fn charts_hold_the_figures_of_their_reports() {
    let repo = repo([
        pull(1, "ana").draft().ready(1).review(3, "bo").approve(4, "bo").merge(8),
        pull(2, "ana").say(0, "codecov[bot]", "94%").approve(1, "cy").approve(1, "bo").merge(3),
        pull(3, "ana").opened(&hour(14 * 24)).merge(1),
    ]);
    let chart = |name| {
        repo.site.json(&format!(
            "/charts/{name}.json?repo={}&from=2025-03-03&to=2025-03-23&by=week",
            repo.name
        ))
    };
    let first = |chart: &Value| Vec::from_iter(values(chart).iter().map(|row| row[0]));
    let hours = |hours: i64| Some((hours * HOUR) as f64);
    assert_eq!(first(&chart("time-to-merge")), [hours(5), None, hours(1)]);
    assert_eq!(first(&chart("reviewer-load")), [Some(2.0), Some(1.0)]);
    assert_has!(chart("reviewer-load")["rows"], [{"key": "bo"}, {"key": "cy"}]);
    assert_eq!(
        values(&chart("reviewer-heat-map")),
        [[2.0, 0.0, 0.0].map(Some), [1.0, 0.0, 0.0].map(Some)]
    );
}

#[test]
fn a_chart_on_its_own_states_its_finding_scope_sample_and_freshness() {
    let path = |ending| {
        format!("/charts/time-to-merge{ending}?repo=acme/web&from=2025-03-05&to=2025-05-20")
    };
    let (json, svg) = (BUSY.json(&path(".json")), BUSY.text(&path(".svg")));
    let words = drawn_words(&svg);
    let merged =
        BUSY.json("/api/v1/time-to-merge?repo=acme/web&from=2025-03-05&to=2025-05-20")["merged"]
            .clone();
    let sample = format!("{merged} merged");
    for wanted in [
        json["title"].as_str().unwrap(),
        "acme/web",
        "5 Mar to 20 May 2025",
        &sample,
        "27 May 2025",
    ] {
        assert!(words.contains(wanted), "{wanted:?} is not in {words:?}");
    }
}

/// The text that a standalone SVG draws. It must be well-formed, and its every place a number.
pub fn drawn_words(svg: &str) -> String {
    let document = Document::parse(svg).unwrap();
    for attribute in document.descendants().flat_map(|node| node.attributes()) {
        let (name, value) = (attribute.name(), attribute.value());
        assert!(!value.contains("NaN") && !value.contains("inf"), "{name}={value}");
        if ["x", "x1", "x2", "cx", "width"].contains(&name)
            && let Some(percent) = value.strip_suffix('%')
        {
            assert!((-1.0..=103.0).contains(&percent.parse::<f64>().unwrap()), "{name}={value}");
        }
        assert!(!(name == "height" && value.starts_with('-')), "{name}={value}");
    }
    let texts = document.descendants().filter(|node| node.has_tag_name("text"));
    Vec::from_iter(texts.filter_map(|node| node.text())).join(" ")
}

#[test]
fn empty_one_point_outlier_and_long_name_charts_stay_inside_their_frames() {
    let long = "W".repeat(250);
    let wide = milestone(1, &long).due("2999-01-01");
    let outlier = pull(9, "ana").opened("2008-04-01T00:00:00Z").review(1, "bo").merge(148_400);
    let named = pull(1, &long[..39]).titled(&long).base(&long).label(0, &long).join(0, &wide);
    let cases = [
        ("empty", repo([pull(1, "ana").opened("2020-01-01T00:00:00Z").close(1)])),
        ("one point, at zero", repo([pull(1, "ana").lines(0).approve(0, "bo").merge(0)])),
        (
            "outlier",
            repo((1..9).map(|n| pull(n, "ana").review(0, "bo").merge(0.001)).chain([outlier])),
        ),
        (
            "long names",
            shared().repo().with_milestones(&[wide]).with([named.review(1, &long[..38]).merge(2)]),
        ),
    ];
    for (case, repo) in cases {
        for name in catalog::names() {
            let svg = repo.site.text(&format!(
                "/charts/{name}.svg?repo={}&from=2025-03-01&to=2025-03-09",
                repo.name
            ));
            let words = drawn_words(&svg);
            assert!(!words.contains(&long[..61]), "{case}: {name} draws a whole long name");
            assert!(!words.contains("NaN") && !words.contains("inf"), "{case}: {name}: {words}");
            assert!(case != "empty" || words.contains("No data fits"), "{name}: {words}");
        }
    }
}

#[test]
fn a_png_draws_a_title_in_any_script() {
    let titles = [
        "Выпуск ελληνικά",
        "春のリリース 한국어",
        "إصدار עברית",
        "संस्करण ไทย",
        "🚀👩‍💻🇺🇦 e\u{301}\u{202e}\u{7}\u{ffff}",
    ];
    let milestones =
        Vec::from_iter((1..).zip(titles).map(|(number, title)| milestone(number, title)));
    let repo = shared().repo().with_milestones(&milestones);
    let repo = repo.with(milestones.iter().map(|m| issue(m.number).join(0, m)));
    for milestone in milestones {
        let reply = repo.site.get(&format!(
            "/charts/burn-up.png?repo={}&milestone=%23{}",
            repo.name, milestone.number
        ));
        assert_eq!(
            (reply.status, reply.header("content-type")),
            (200, "image/png"),
            "{}",
            milestone.title
        );
        let picture = Pixmap::decode_png(&reply.body).unwrap();
        assert_eq!(picture.width(), 1280);
        let first_line = &picture.pixels()[1280 * 50..1280 * 95];
        let inked = first_line.iter().filter(|pixel| pixel.red() < 100).count();
        assert!(inked > 2000, "{}: only {inked} dark pixels in the title", milestone.title);
    }
}

#[test]
fn a_frozen_link_is_unchanged_by_new_data_and_new_settings() {
    let site = Site::new("[teams]\ncore = ['ana']");
    let repo = site.repo().with([pull(1, "ana").review(1, "bo").merge(4)]);
    let query = format!("repo={}&team=core&range=all&clock=business", repo.name);
    let freeze = || {
        let reply =
            site.send(site.request(Method::POST, &format!("/charts/time-to-merge/freeze?{query}")));
        assert_eq!(reply.status, 303, "{}", reply.text());
        reply.header("location").to_owned()
    };
    let frozen = freeze();
    let live = |ending| site.text(&format!("/charts/time-to-merge{ending}?{query}"));
    for ending in [".svg", ".csv"] {
        assert_eq!(site.text(&format!("{frozen}{ending}")), live(ending));
    }
    let forms = || {
        ["", "/embed", ".svg", ".png", ".csv", ".json"].map(|ending| {
            let reply = site.get(&format!("{frozen}{ending}"));
            assert_eq!(reply.status, 200, "{ending}");
            reply.body
        })
    };
    let (before, live_before) = (forms(), live(".csv"));

    let mut renamed = site.repo_named("acme/renamed");
    renamed.id = repo.id;
    renamed.with([pull(2, "ana").merge(50)]);
    site.configure("[teams]\ncore = ['ana']\n[bots]\nbo = 'ci'\n[working_hours]\nstart = '11:00'");
    assert_ne!(live(".csv"), live_before);
    assert_ne!(freeze(), frozen);
    assert!(forms() == before, "the frozen chart changed");

    let page = site.page(&frozen);
    let to_live = select(&page, "a[href^='/charts/time-to-merge?']")[0].attr("href").unwrap();
    assert_eq!(site.get(to_live).status, 200);
    site.configure("");
    assert!(forms() == before, "the frozen chart needs its team");
}

#[test]
fn open_graph_tags_come_first_and_name_the_public_address() {
    let site = Site::new("");
    site.repo().with([pull(1, "ana").merge(4)]);
    let html = super::site::block_on(async {
        let cli = site.test.cli().env("TURNAROUND_PUBLIC_URL", "http://localhost:1234");
        cli.serve().await.text("/charts/time-to-merge?range=all").await
    });
    let page = scraper::Html::parse_document(&html);
    let tags = select(&page, "head > :not([charset])");
    let content = |index: usize, property| {
        assert_eq!(tags[index].attr("property"), Some(property));
        tags[index].attr("content").unwrap()
    };
    assert_eq!(content(0, "og:title"), text_of(select(&page, "h1")[0]));
    assert!(content(1, "og:description").contains("acme/"));
    let image = content(2, "og:image").strip_prefix("http://localhost:1234").unwrap();
    assert!(image.starts_with("/charts/time-to-merge.png?range=all"), "{image}");
    assert_eq!(site.get(image).header("content-type"), "image/png");
}

#[test]
fn the_chart_beside_one_persons_queue_is_the_one_that_it_shares() {
    let repo =
        repo([pull(1, "ana").ask(0, "bo"), pull(2, "ana").ask(0, "cy"), pull(3, "di").draft()]);
    let page = repo.site.page(&format!("/queue?repo={}&person=bo", repo.name));
    let title = select(&page, "figure h2 a")[0];
    assert_eq!(text_of(title), "2 of 3 open pull requests wait on reviewers");
    let own_page = repo.site.page(title.attr("href").unwrap());
    assert_eq!(text_of(select(&own_page, "h1")[0]), text_of(title));
}
