//! Email, through a real SMTP server.

use super::Office;
use super::smtp::Smtp;
use crate::dashboard::history::pull;
use crate::dashboard::site::block_on;

const SETTINGS: &str = "[[destinations]]\nname = 'leads'\nkind = 'email'\naddress = 'a@example.com, b@example.com'\n\
                        [[schedules]]\nname = 'Weekly'\ntime = '09:00'\ndestination = 'leads'\n";

fn office(url: String) -> Office {
    let secrets = vec![
        ("TURNAROUND_SMTP_URL", url),
        ("TURNAROUND_EMAIL_FROM", "Turnaround <bot@example.com>".to_owned()),
    ];
    let office = Office::with_secrets(SETTINGS, secrets);
    let late = pull(1, "ana").titled("<script>\r\nBcc: eve@example.com").ask(0, "bo").in_public();
    office.site.repo().with([late, pull(2, "cy").approve(1, "bo").merge(30).in_public()]);
    office.tick("2025-03-05T08:00:00Z");
    office
}

#[test]
#[ignore = "needs the SMTP server that .ci/run starts"]
fn a_standup_a_board_and_a_nudge_arrive() {
    let variable = |name| {
        std::env::var(name)
            .unwrap_or_else(|_| panic!("run this through .ci/with-smtp, which sets {name}"))
    };
    let office = office(variable("TEST_SMTP_URL"));
    office.tick("2025-03-05T09:00:00Z");
    let person = "[[people]]\nlogin = 'bo'\nemail = 'bo@example.com'\n[nudges]\nenabled = true";
    office
        .site
        .configure(&format!("{SETTINGS}send = 'board'\nboard = '{}'\n{person}", office.board()));
    office.tick("2025-03-06T09:00:00Z");

    let files = std::fs::read_dir(variable("TEST_MAILDIR") + "/new").unwrap();
    let emails = Vec::from_iter(
        files.map(|file| std::fs::read_to_string(file.unwrap().path()).unwrap().replace("=\n", "")),
    );
    assert_eq!(emails.len(), 3, "{}", office.log());
    let about = |subject: &str| {
        emails.iter().find(|it| it.contains(&format!("\nSubject: {subject}"))).expect(subject)
    };
    let (standup, board, nudge) =
        (about("Standup, Wednesday"), about("Q1 <b>review</b>"), about("1 pull request is"));
    assert!(
        standup.contains("X-RcptTo: a@example.com, b@example.com\n")
            && nudge.contains("X-RcptTo: bo@example.com\n")
    );
    let html = &standup[standup.find("text/html").unwrap()..];
    assert!(html.contains("&#60;script&#62;") && !html.contains("<script>"), "{html}");
    assert_eq!(
        (board.matches("Content-Type: image/png").count(), board.matches("cid:").count()),
        (2, 2)
    );
}

#[test]
fn a_mail_server_that_is_down_is_tried_again() {
    let closed = std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
    let office = office(format!("smtp://me:hunter2@{closed}"));
    office.tick("2025-03-05T09:00:00Z");
    let log = office.log();
    assert!(
        log.contains("cannot reach the mail server")
            && log.contains("Will be retried")
            && !log.contains("hunter2"),
        "{log}"
    );
}

#[test]
fn it_greets_with_a_name_that_a_relay_takes() {
    let smtp = block_on(Smtp::start());
    let greeting = |path: &str, public_url| {
        let office = office(format!("smtp://{}{path}", smtp.address));
        let server = office.app_at(public_url).messenger();
        block_on(server.at("2025-03-05T09:00:00Z".parse().unwrap()).tick()).unwrap();
        assert_eq!(smtp.take(), ["a@example.com", "b@example.com"], "{}", office.log());
        smtp.room().greeted_as.clone()
    };
    assert_eq!(greeting("", Some("https://reviews.test")), "reviews.test");
    assert_eq!(greeting("", Some("http://localhost:7878")), "example.com");
    assert_eq!(greeting("/given.test", Some("https://reviews.test")), "given.test");
}

#[test]
fn a_refused_recipient_costs_the_others_nothing_and_nobody_gets_it_twice() {
    let smtp = block_on(Smtp::start());
    let office = office(format!("smtp://{}", smtp.address));
    let reached = |at: &str| {
        office.tick(&format!("2025-03-{at}:00Z"));
        smtp.take()
    };
    smtp.room().refusals.insert("a@example.com", "550 5.1.1 No such user");
    assert_eq!(reached("05T09:00"), ["b@example.com"]);
    let log = office.log();
    assert!(log.contains("Sent in part") && log.contains("For a@example.com, the mail"), "{log}");
    smtp.room().refusals.clear();
    office.click("again");
    assert_eq!(reached("05T09:30"), ["a@example.com"]);

    smtp.room().refusals.insert("b@example.com", "452 4.2.2 The mailbox is full");
    assert_eq!(reached("06T09:00"), ["a@example.com"]);
    smtp.room().refusals.clear();
    assert_eq!(reached("06T09:01"), ["b@example.com"]);
}

#[test]
fn a_server_that_takes_no_passwords_is_explained() {
    let smtp = block_on(Smtp::start());
    let office = office(format!("smtp://me:hunter2@{}", smtp.address));
    office.tick("2025-03-05T09:00:00Z");
    let log = office.log();
    assert!(log.contains("5.7.30") && log.contains("It takes no password here"), "{log}");
}
