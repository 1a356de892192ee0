//! A share link, and a scheduled board, show no more than their maker can read.

use super::share;
use crate::access::github::{Health, SERVER_TOKEN};
use crate::access::history::{self, OPEN, PRIVATE, Repo};
use crate::access::walk::pin;
use crate::access::{Company, header, sign_in};
use crate::support::Server;

/// The link's status once GitHub's last answer about its maker is too old to rely on.
async fn status_later(company: &Company, server: &Server, link: &str) -> u16 {
    company.execute("UPDATE share_links SET asked_at = now() - interval '6 minutes'").await;
    server.status(link).await
}

#[tokio::test]
async fn a_link_stops_when_github_says_that_its_maker_has_lost_access_or_left() {
    let company = Company::new().await;
    let server = company.cli().env("GITHUB_TOKEN", SERVER_TOKEN).serve().await;
    let ines = sign_in(&server, "ines").await;
    let (both, one) = (
        share(&server, &ines, "queue", "").await,
        share(&server, &ines, "queue", "?repo=acme/site").await,
    );
    let statuses = async || {
        [status_later(&company, &server, &both).await, status_later(&company, &server, &one).await]
    };
    assert_eq!(statuses().await, [200, 200]);
    company.github.change("ines", |ines| ines.reads = vec![OPEN.id]);
    assert_eq!(statuses().await, [404, 200]);
    company.github.world().health = Health::Down;
    assert_eq!(statuses().await, [404, 200]);
    company.github.world().health = Health::Well;
    company.github.change("ines", |ines| ines.reads.push(PRIVATE.id));
    assert_eq!(statuses().await, [200, 200]);

    company.github.change("ines", |ines| ines.membership = None);
    assert_eq!(statuses().await, [404, 404]);
    assert_eq!(server.status(&format!("{one}.png")).await, 404);
    let list = company.test.cli().args(["share", "list"]).run().await.success().stdout;
    assert_eq!(list.matches("stopped").count(), 2, "{list}");
}

#[tokio::test]
async fn a_link_follows_its_makers_visits_and_stops_30_days_after_the_last_confirmation() {
    let company = Company::new().await;
    // GitHub does not take this token, so only the maker's own visits tell anything.
    let server = company.cli().env("GITHUB_TOKEN", "expired").serve().await;
    let ines = sign_in(&server, "ines").await;
    let link = share(&server, &ines, "queue", "").await;
    company
        .execute(
            "UPDATE share_links SET expires_at = NULL, confirmed_at = now() - interval '29 days'",
        )
        .await;
    assert_eq!(status_later(&company, &server, &link).await, 200);
    company.execute("UPDATE share_links SET confirmed_at = now() - interval '30 days'").await;
    assert_eq!(status_later(&company, &server, &link).await, 404);
    sign_in(&server, "ines").await;
    assert_eq!(server.status(&link).await, 200);

    company.github.change("ines", |ines| ines.reads = vec![OPEN.id]);
    company.age_sessions(6).await;
    let page = ines.get(&server, "/boards").await.text().await.unwrap();
    assert!(page.contains("ines can no longer read what it shows"), "{page}");
    assert_eq!(server.status(&link).await, 404);
}

#[tokio::test]
async fn a_link_stops_when_its_maker_is_no_longer_among_those_allowed() {
    let company = Company::new().await;
    let allowing = |login: &str| {
        let cli = company.cli().env_remove("TURNAROUND_ALLOW_ORG");
        cli.env("GITHUB_TOKEN", SERVER_TOKEN).args(["--allow-user", login]).serve()
    };
    let (before, after) = (allowing("sam").await, allowing("ines").await);
    let link = share(&before, &sign_in(&before, "sam").await, "queue", "").await;
    assert_eq!(status_later(&company, &before, &link).await, 200);
    assert_eq!(status_later(&company, &after, &link).await, 404);
}

#[tokio::test]
async fn a_shared_board_says_what_it_leaves_out_and_its_maker_can_add_that() {
    let company = Company::without_history().await;
    history::import(&company.test, &[OPEN]).await;
    let server = company.cli().serve().await;
    let ines = sign_in(&server, "ines").await;
    let board = pin(&server, &ines, "Standup").await;
    let made = ines.post(&server, &format!("{board}/share"), &[]).await;
    let link = header(&made, "location").replace("boards?new=", "shared/");
    let own_page = async |path: &str| ines.get(&server, path).await.text().await.unwrap();
    assert!(!own_page(&board).await.contains("update_links"));

    history::import(&company.test, &[PRIVATE]).await;
    let form = [("board", &board["/boards/".len()..]), ("note", "zebra note")];
    ines.post(&server, "/charts/queue/pin?repo=acme/zebra", &form).await;
    let page = server.text(&link).await;
    assert!(page.contains("leaves out 1 chart") && !page.contains("zebra"), "{page}");
    assert!(own_page("/boards").await.contains("lacks 1 chart"));
    assert!(own_page(&board).await.contains("update_links"));

    ines.post(&server, &board, &[("action", "update_links")]).await;
    let page = server.text(&link).await;
    assert!(page.contains("zebra note") && !page.contains("leaves out"), "{page}");
}

#[tokio::test]
async fn a_scheduled_board_counts_the_repositories_that_its_owner_sees_now() {
    let company = Company::without_history().await;
    company.github.world().owners.push("ines");
    history::import(&company.test, &[OPEN]).await;
    let server = company.cli().serve().await;
    let (ines, otto) = (sign_in(&server, "ines").await, sign_in(&server, "otto").await);
    let board = pin(&server, &otto, "Standup").await;

    let later = Repo { id: 33, name: "acme/later", word: "later", ..OPEN };
    company.github.world().repos.insert(later.name.to_owned(), later.id);
    company.github.change("otto", |otto| otto.reads.push(later.id));
    history::import(&company.test, &[later, PRIVATE]).await;
    assert!(otto.get(&server, &board).await.text().await.unwrap().contains("later-reviewer"));

    let settings = format!(
        "[[destinations]]\nname = 'chat'\nkind = 'slack_webhook'\n[[schedules]]\nname = 'Daily'\n\
         time = '09:00'\ndestination = 'chat'\nsend = 'board'\nboard = '{}'",
        &board["/boards/".len()..]
    );
    let cli =
        company.cli().env("TURNAROUND_DESTINATION_CHAT", format!("{}/hook", company.github.url));
    let server = cli.config(&settings).serve().await;
    let page = async |path: &str| ines.get(&server, path).await.text().await.unwrap();
    let preview = page("/messages/preview?schedule=Daily").await;
    assert!(preview.contains("later-reviewer") && !preview.contains("zebra"), "{preview}");
    assert!(page("/messages").await.contains("acme/zebra is held back"));
}
