//! `forget person` changes no figure, and leaves the login nowhere.

use std::collections::BTreeMap;

use regex::Regex;
use serde_json::{Value, json};

use super::fixtures::{
    History, add_setting, export, file_of, freeze, history_of, settings_in_force, tables_holding,
};
use crate::support::{Server, TestDb};
use crate::sync::story::Story;

const PERSON: &str = "priya-nair";
const SETTINGS: &str = "
teams = { pair = ['@Priya-Nair', 'someone-else'], MOVED }
memberships = [{ team = 'guild', person = 'priya-nair', from = 2025-05-01 }]
team_hours.pair = { timezone = 'Asia/Tokyo' }
passers_by = { exempt = ['priya-nair'] }
not_bots = ['priya-nair']
exclude = [{ reviewer = 'priya-nair', size = 'xs' }, { author = 'priya-nair', size = 'l' }]
markers = [{ date = 2026-03-02, text = 'Priya-Nair leads the team' }]
destinations = [{ name = 'leads', kind = 'email', address = 'leads@example.com' }]
schedules = [{ name = 'For priya-nair', time = '09:00', destination = 'leads', filter = 'author=priya-nair' }]
alerts = [{ name = 'Slow', metric = 'time_to_merge', above = '900 days', destination = 'leads', filter = 'code_owner=%40priya-nair' }]
nudges = { filter = 'not_author=priya-nair' }
people = [{ login = 'priya-nair', email = 'priya-nair@example.com', hours = { timezone = 'America/Lima' } }]";

/// The values that the API's description lists for a parameter of Compare.
async fn choices(server: &Server, parameter: &str) -> Vec<String> {
    let document = server.json("/api/v1/openapi.json").await;
    let parameters = document["paths"]["/api/v1/compare"]["get"]["parameters"].as_array().unwrap();
    let schema = parameters.iter().find(|found| found["name"] == parameter).unwrap().to_string();
    let listed = &Regex::new(r#""enum":(\[.*?\])"#).unwrap().captures(&schema).unwrap()[1];
    serde_json::from_str(listed).unwrap()
}

/// Every metric by every dimension, on both clocks. The person and their alias both read as `X`.
async fn figures(server: &Server) -> BTreeMap<String, Value> {
    let them = Regex::new(&format!(r"(?i){PERSON}|anonymous\.[0-9a-f]{{8}}")).unwrap();
    let (dimensions, metrics) = (choices(server, "group").await, choices(server, "metric").await);
    assert!(dimensions.len() >= 19 && metrics.len() >= 10);
    let metrics = String::from_iter(metrics.iter().map(|metric| format!("&metric={metric}")));
    let mut figures = BTreeMap::new();
    for clock in ["calendar", "business"] {
        let filter = format!("from=2021-01-01&to=2026-06-02&clock={clock}");
        for dimension in &dimensions {
            let path = format!("/api/v1/compare?{filter}&limit=1000&group={dimension}{metrics}");
            let report = server.json(&path).await;
            for group in report["groups"].as_array().unwrap() {
                let key = them.replace_all(group["key"].as_str().unwrap(), "X");
                figures.insert(format!("{clock} {dimension} {key}"), group["figures"].clone());
            }
            let rest = json!([report["ungrouped"], report["overall"]]);
            figures.insert(format!("{clock} {dimension}"), rest);
        }
        // A response is timed on the reviewer's own hours.
        let report =
            server.json(&format!("/api/v1/reviewers?{filter}&as_of=2026-06-02T00:00:00Z")).await;
        let report: Value =
            serde_json::from_str(&them.replace_all(&report.to_string(), "X")).unwrap();
        for row in report["reviewers"].as_array().unwrap() {
            figures.insert(format!("{clock} reviews by {}", row["login"]), row.clone());
        }
    }
    figures
}

#[track_caller]
fn assert_same(now: &BTreeMap<String, Value>, before: &BTreeMap<String, Value>, when: &str) {
    for key in before.keys().chain(now.keys()) {
        assert_eq!(now.get(key), before.get(key), "{key}, {when}");
    }
}

#[tokio::test]
async fn every_figure_stays_and_the_login_goes_though_the_settings_file_still_has_it() {
    let (test, history) = tokio::join!(TestDb::new(), History::generate(120));
    let owners = history.path.with_file_name("CODEOWNERS");
    std::fs::write(&owners, format!("* @{PERSON}\n*.md @keeper\n")).unwrap();
    // They leave a team, which gives it a past.
    let earlier = SETTINGS.replace("MOVED", "former = ['priya-nair', 'keeper']");
    let settings = SETTINGS.replace("MOVED", "former = ['keeper']");
    let cli = |test: &TestDb, settings: &str| {
        let cli = test.cli().config(settings).env("TURNAROUND_SMTP_URL", "smtp://127.0.0.1:1");
        cli.env("TURNAROUND_EMAIL_FROM", "reviews@example.com")
    };
    history.import(cli(&test, &earlier)).run().await.success();
    let import_owners = || {
        cli(&test, &settings).args(["import", "--repo", "generated.invalid/acme/web"]).arg(&owners)
    };
    import_owners().run().await.success();
    let server = cli(&test, &settings).serve().await;
    let before = figures(&server).await;
    for key in ["team pair", "team guild", "team former", "author X", "reviewer X", "code_owner @X"]
    {
        assert!(before.contains_key(&format!("business {key}")), "{key}");
    }
    let earlier_export = file_of(&export(&test).await);

    let said = cli(&test, &settings).args(["forget", "person", PERSON]).run().await.success();
    assert_eq!((said.stdout.contains("spells"), &*said.stderr), (false, ""), "{}", said.stdout);
    assert_same(&figures(&server).await, &before, "at once");
    assert_eq!(tables_holding(&test, PERSON).await, [""; 0]);
    drop(server);

    history.import(cli(&test, &settings)).arg(earlier_export.path()).run().await.success();
    import_owners().run().await.success();
    let server = cli(&test, &settings).serve().await;
    assert_same(&figures(&server).await, &before, "after imports and a restart");
    assert_eq!(tables_holding(&test, PERSON).await, [""; 0]);
    let later_export = export(&test).await;
    assert!(!later_export.to_lowercase().contains(PERSON));

    let (copy, file) = (TestDb::new().await, file_of(&later_export));
    cli(&copy, &settings).arg("import").arg(file.path()).run().await.success();
    assert_same(
        &figures(&cli(&copy, &settings).serve().await).await,
        &before,
        "in a restored copy",
    );
    assert_eq!(tables_holding(&copy, PERSON).await, [""; 0]);
}

#[tokio::test]
async fn a_login_leaves_titles_and_its_own_branches_and_words_that_look_like_it_stay() {
    let pull = |number, author, title: &str, head: &str| {
        Story::pull(number, author, number).set("title", title).set("head", json!({ "ref": head }))
    };
    let renaming = json!({ "rename": { "from": "Ask @Jan", "to": "Thanks @jan, not @janet" } });
    let history = history_of([
        pull(1, "jan", "Plan for Jan", "jan/fix-login").merged("bob", 5),
        pull(2, "bob", "Thanks @jan, not @janet", "jan/report")
            .event("renamed", "bob", 3, renaming),
        pull(3, "bob", "Other", "other").review("jan", 4, "APPROVED").merged("bob", 6),
    ]);
    let test = TestDb::new().await;
    let server = test.cli().arg(history.path()).serve().await;
    for (day, text) in [("2025-01-07", "Jan freeze"), ("2025-03-04", "jan leaves")] {
        add_setting(&server, "calendar", "markers", &[("date", day), ("text", text)]).await;
    }
    let january = "from=2025-01-01&to=2025-01-31";
    let by_date = freeze(&server, "time-to-merge", january).await;
    assert!(server.text(&by_date).await.contains("Jan "));
    let by_reviewer = freeze(&server, "reviewer-load", january).await;

    test.cli().args(["forget", "person", "jan"]).run().await.success();
    assert_eq!((server.status(&by_date).await, server.status(&by_reviewer).await), (200, 404));
    let alias = Regex::new(r"anonymous\.[0-9a-f]{8}").unwrap();
    let markers = settings_in_force(&test).await["markers"].to_string();
    assert!(markers.contains("Jan freeze") && alias.replace(&markers, "X").contains("X leaves"));
    let changes = sqlx::query_scalar::<_, i64>("SELECT count(*) FROM settings_changes");
    assert_eq!(changes.fetch_one(test.db.primary()).await.unwrap(), 2);

    for is_imported_again in [false, true] {
        if is_imported_again {
            let said = test.cli().arg("import").arg(history.path()).run().await.success().stdout;
            assert!(said.contains("0 new, 0 updated, 3 unchanged"), "{said}");
        }
        let texts =
            "SELECT string_agg(title || ' ' || head, '; ' ORDER BY number) FROM v1_pull_requests";
        let texts: String = sqlx::query_scalar(texts).fetch_one(test.db.primary()).await.unwrap();
        let expected = "Plan for Jan X/fix-login; Thanks @X, not @janet jan/report; Other other";
        assert_eq!(alias.replace_all(&texts, "X"), expected);
        let page = server.text("/repos/acme/web/pulls/2").await;
        assert!(alias.replace_all(&page, "X").contains("Ask @X"));
    }
}
