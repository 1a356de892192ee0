//! Share links.

mod frozen;
mod makers;

use super::history::{self, MARK, OPEN, PRIVATE};
use super::{Company, ORIGIN, Visitor, header, sign_in, stored};
use crate::support::Server;

/// Gives the link's path.
pub async fn share(server: &Server, maker: &Visitor, chart: &str, query: &str) -> String {
    let made = maker.post(server, &format!("/charts/{chart}/share{query}"), &[]).await;
    format!("/shared/{}", header(&made, "location").strip_prefix("/boards?new=").unwrap())
}

#[tokio::test]
async fn a_link_opens_one_chart_and_can_be_neither_altered_nor_widened() {
    let company = Company::without_history().await;
    history::import(&company.test, &[OPEN]).await;
    let server = company.cli().serve().await;
    let ines = sign_in(&server, "ines").await;
    let link = share(&server, &ines, "reviewer-load", "?range=all").await;
    let table = ines.get(&server, "/charts/reviewer-load.csv?range=all").await;
    let table = table.text().await.unwrap();
    history::import(&company.test, &[PRIVATE]).await;
    assert_eq!(server.text(&format!("{link}.csv")).await, table);
    assert_eq!(header(&server.get(&format!("{link}.png?v=1")).await, "content-type"), "image/png");

    let page = server.text(&link).await;
    assert!(page.contains("plain-reviewer") && !page.contains(MARK) && !page.contains("<form"));
    assert!(page.contains(&format!("og:image\" content=\"{ORIGIN}{link}.png")), "{page}");
    for target in page.split("href=\"").skip(1) {
        assert!(target.starts_with(&link) || target.starts_with("/static/"), "{target:.60}");
    }
    for query in ["repo=acme/zebra", "range=28d", "page=2"] {
        assert_eq!(server.status(&format!("{link}?{query}")).await, 400);
    }
    assert_eq!(server.status(&link[..link.len() - 1]).await, 404);
    assert_eq!(server.status(&format!("/shared/{}", "0".repeat(64))).await, 404);
    assert!(!stored(&company.test).await.contains(&link["/shared/".len()..]));
}

#[tokio::test]
async fn a_link_expires_and_can_be_revoked_with_a_warm_cache() {
    let company = Company::new().await;
    let server = company.cli().serve().await;
    let (ines, otto) = (sign_in(&server, "ines").await, sign_in(&server, "otto").await);
    let warm = async || {
        let link = share(&server, &ines, "queue", "").await;
        assert_eq!(server.status(&link).await, 200);
        link
    };
    let link = warm().await;
    let page =
        ines.get(&server, &link.replace("shared/", "boards?new=")).await.text().await.unwrap();
    assert!(page.contains(&format!("{ORIGIN}{link}")));
    let own = page.split('"').find_map(|text| text.strip_suffix("/revoke")).unwrap();
    let (expiry, revoke) = (format!("{own}/expiry"), format!("{own}/revoke"));
    assert_eq!(otto.post(&server, &revoke, &[]).await.status(), 404);
    assert_eq!(ines.post(&server, &expiry, &[("days", "365")]).await.status(), 303);
    company.execute("UPDATE share_links SET expires_at = expires_at - interval '364 days'").await;
    assert_eq!(server.status(&link).await, 200);
    assert_eq!(ines.post(&server, &revoke, &[]).await.status(), 303);
    assert_eq!(server.status(&link).await, 404);

    let link = warm().await;
    company.execute("UPDATE share_links SET expires_at = expires_at - interval '30 days'").await;
    assert_eq!(server.status(&link).await, 404);

    let (first, second) = (warm().await, warm().await);
    let cli = |args: &[&str]| company.test.cli().arg("share").args(args).run();
    assert_eq!(cli(&["list"]).await.success().stdout.matches("ines").count(), 2);
    cli(&["revoke", &format!("{ORIGIN}{first}.png")]).await.success();
    assert_eq!((server.status(&first).await, server.status(&second).await), (404, 200));
    cli(&["revoke", "--by", "Ines"]).await.success();
    assert_eq!(server.status(&second).await, 404);
}

#[tokio::test]
async fn boards_and_badges_are_shared_like_charts_and_managed_by_their_makers() {
    let company = Company::new().await;
    let server = company.cli().serve().await;
    let (ines, otto) = (sign_in(&server, "ines").await, sign_in(&server, "otto").await);
    let link = async |path: &str, form: &[(&str, &str)]| {
        header(&otto.post(&server, path, form).await, "location").to_owned()
    };
    let board = super::walk::pin(&server, &otto, "Standup").await;
    let shared = link(&format!("{board}/share"), &[]).await.replace("boards?new=", "shared/");
    assert!(server.text(&shared).await.contains("plain-reviewer"));
    assert_eq!(ines.get(&server, &board).await.status(), 200);
    assert_eq!(ines.post(&server, &board, &[("action", "delete")]).await.status(), 403);
    assert_eq!(otto.post(&server, &board, &[("action", "delete")]).await.status(), 303);
    assert_eq!(server.status(&shared).await, 404);

    let made = link("/badges/merged/share?range=all", &[("days", "forever")]).await;
    let badge = made.replace("boards?new=", "shared/") + ".svg";
    company.execute("UPDATE share_links SET expires_at = expires_at - interval '100 years'").await;
    assert!(server.text(&badge).await.contains("Merged: 4 ·"));
    // The address of a new link stays on the page when its expiry is changed.
    let page = otto.get(&server, &made).await.text().await.unwrap();
    let expiry = page.split('"').find(|text| text.ends_with("/expiry")).unwrap();
    assert_eq!(
        link(expiry, &[("days", "1"), ("new", &made["/boards?new=".len()..])])
            .await
            .split('#')
            .next(),
        Some(&*made)
    );

    let frozen = ines.post(&server, "/charts/queue/freeze", &[]).await;
    let refusal = otto.get(&server, header(&frozen, "location")).await.text().await.unwrap();
    assert!(refusal.contains("may not read"), "{refusal}");
    let page = otto.get(&server, "/charts/queue").await.text().await.unwrap();
    assert!(!page.contains("&#60;iframe") && page.contains("Bearer"), "{page}");
}
