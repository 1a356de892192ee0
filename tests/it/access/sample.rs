//! The sample beside real data has its own addresses, and neither reaches the other.

use scraper::{Html, Selector};

use super::{Company, header, sign_in, walk};

#[tokio::test]
async fn the_sample_keeps_to_its_own_addresses_and_its_own_settings() {
    let company = Company::new().await;
    let server = company.cli().args(["--admin", "ines"]).serve().await;
    let (ines, otto) = (sign_in(&server, "ines").await, sign_in(&server, "otto").await);
    let board = walk::pin(&server, &ines, "Real board").await;
    let text = async |path: &str| {
        let reply = ines.get(&server, path).await;
        assert_eq!(reply.status(), 200, "{path}");
        reply.text().await.unwrap()
    };
    let entering = ines.post(&server, "/setup/sample", &[]).await;
    assert_eq!([header(&entering, "location"), header(&entering, "set-cookie")], ["/sample/", ""]);
    assert_eq!(otto.get(&server, "/sample/").await.status(), 403);

    for path in ["/sample/", "/sample/settings/people", "/sample/boards", "/sample/status"] {
        let page = text(path).await;
        assert!(page.contains("Generated data.") && page.contains("Sign out"), "{path}");
        assert!(!page.contains("acme/site") && !page.contains("Real board"), "{path}");
        let page = Html::parse_document(&page);
        for element in page.select(&Selector::parse("[href], [action]").unwrap()) {
            let link = element.attr("href").or(element.attr("action")).unwrap();
            let starts = ["/sample/", "/static/", "/setup", "/sign-out", "#", "?", "https://"];
            assert!(starts.iter().any(|start| link.starts_with(start)), "{path}: {link}");
        }
    }
    let form = [("action", "person"), ("value", "only-in-the-sample")];
    let saved = ines.post(&server, "/sample/settings/suggestion", &form).await;
    assert!(header(&saved, "location").starts_with("/sample/"));
    assert!(text("/sample/settings.toml").await.contains("only-in-the-sample"));

    // Meanwhile, in another tab.
    assert!(!text("/settings.toml").await.contains("only-in-the-sample"));
    assert!(!text("/").await.contains("Generated data."));
    assert!(text(&board).await.contains("Real board"));
}
