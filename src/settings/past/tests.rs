use chrono::TimeDelta;

use super::*;
use crate::model::Seen;

fn day(number: i64) -> Time {
    Time::UNIX_EPOCH + TimeDelta::days(number)
}

/// The settings after each of these files has been applied at noon, on days 0, 10, 20 and so on.
/// One that starts with `!` corrects the past.
fn after(files: &[&str]) -> Settings {
    let (mut settings, mut earlier_file) = (Settings::default(), Sections::new());
    for (number, text) in (0..).step_by(10).zip(files) {
        let (corrects_past, text) = (text.starts_with('!'), text.trim_start_matches('!'));
        let mut next = Settings { past: settings.past.clone(), ..toml::from_str(text).unwrap() };
        next.use_present_team_names();
        let at = day(number) + TimeDelta::hours(12);
        let revision = Revision { at, corrects_past, earlier_file, ..Revision::default() };
        next.past = Past::following(settings, next.clone(), &revision);
        next.use_present_team_names();
        (settings, earlier_file) = (next, toml::from_str(text).unwrap());
    }
    settings
}

/// Like "core ana 10.., web ana ..10", with each end as the first day outside.
fn stints(files: &[&str]) -> String {
    let number =
        |time: Option<Time>| time.map_or(String::new(), |at| (at - day(0)).num_days().to_string());
    let said = |Stint { team, login, since, until }| {
        format!("{team} {login} {}..{}", number(since), number(until))
    };
    Vec::from_iter(BTreeSet::from_iter(after(files).stints().into_iter().map(said))).join(", ")
}

#[test]
fn leaving_and_moving_are_dated_but_a_first_team_and_a_new_team_are_not() {
    let start = "teams = {web = ['ana'], core = ['bo']}";
    let moved = "teams = {web = ['cy'], core = ['bo', 'ana']}";
    assert_eq!(stints(&[start, moved]), "core ana 10.., core bo .., web ana ..10, web cy ..");
    assert_eq!(
        stints(&[start, "teams = {web = []}", "teams = {web = ['ana'], new = ['bo', 'cy', 'di']}"]),
        "core bo ..10, new bo .., new cy .., new di .., web ana ..10, web ana 20.."
    );
    assert_eq!(
        stints(&[start, moved, "!teams = {web = ['cy'], core = ['ana']}"]),
        "core ana 10.., web ana ..10, web cy .."
    );
}

#[test]
fn a_renamed_team_keeps_its_dates_and_its_other_settings() {
    let rest = "memberships = [{team = 'Web', person = 'cy', to = 1970-01-05}]\n\
                team_targets.web.review_wait = '2 hours'\nexclude = [{not_team = 'web'}]\n";
    let [first, second] =
        ["['ana', 'bo']", "['ana']"].map(|list| format!("{rest}teams.web = {list}"));
    let alike = format!("{rest}teams.front = ['ana']");
    let declared = format!("{rest}teams.front = ['di']\nrenamed_teams.web = 'front'");
    assert_eq!(stints(&[&first, &second, &alike]), "front ana .., front bo ..10, front cy ..5");
    assert_eq!(
        stints(&[&first, &second, &declared]),
        "front ana ..20, front bo ..10, front cy ..5, front di .."
    );
    let renamed = after(&[&first, &alike.replace("['ana']", "['ana', 'bo']")]);
    assert!(!renamed.to_toml().unwrap().contains("web") && renamed.past.team_targets.is_empty());
    assert_eq!(stints(&[&first, &second, &alike, &second]), "web ana .., web bo ..10, web cy ..5");
}

#[test]
fn one_row_is_a_move_unless_it_says_otherwise() {
    let with = |rows: &str| format!("teams = {{web = ['ana']}}\nmemberships = [{rows}]");
    let row = |team: &str, rest: &str| format!("{{team = '{team}', person = 'ana', {rest}}},");
    let moved = row("core", "from = 1970-01-04");
    for (rows, expected) in [
        (moved.clone(), "core ana 3.., web ana ..3"),
        (row("core", "to = 1970-01-04"), "core ana ..4, web ana 4.."),
        (
            row("core", "from = 1970-01-04, to = 1970-01-05"),
            "core ana 3..5, web ana ..3, web ana 5..",
        ),
        (row("core", "from = 1970-01-04, keeps_other_teams = true"), "core ana 3.., web ana .."),
        (
            moved.clone() + &row("ops", "from = 1970-01-07"),
            "core ana 3..6, ops ana 6.., web ana ..3",
        ),
        (
            moved.clone() + &row("web", "from = 1970-01-07"),
            "core ana 3..6, web ana ..3, web ana 6..",
        ),
    ] {
        assert_eq!(stints(&[&with(&rows)]), expected, "{rows}");
    }
    assert_eq!(stints(&[&with(&moved), &with("")]), "web ana ..");
    let later = with(&moved).replace("web =", "guild = ['ana'], web =");
    assert_eq!(stints(&[&with(&moved), &later]), "core ana 3.., guild ana .., web ana ..3");
}

#[test]
fn each_targets_first_value_reaches_back_and_later_ones_do_not() {
    let on_days = |files: &[&str], pick: fn(&Targets) -> crate::settings::Target| {
        let settings = after(files);
        [0, 15, 25].map(|number| {
            let (company, teams) = settings.targets_before(day(number));
            String::from(pick(teams.first().map_or(&company, |(_, own)| own)))
        })
    };
    let files = [
        "targets = {review_wait = '1 hour'}",
        "targets = {review_wait = '2 hours'}",
        "targets = {review_wait = '2 hours', first_response = '3 hours'}",
    ];
    assert_eq!(on_days(&files, |all| all.review_wait), ["1 hour", "2 hours", "2 hours"]);
    assert_eq!(on_days(&files, |all| all.first_response), ["3 hours"; 3]);
    let corrected = [files[0], files[1], "!targets = {review_wait = '4 hours'}"];
    assert_eq!(on_days(&corrected, |all| all.review_wait), ["4 hours"; 3]);
    let from_default = ["targets = {review_wait = '1 business day'}", files[1]];
    assert_eq!(on_days(&from_default, |all| all.review_wait)[0], "1 business day");

    let own = "team_targets.web = {review_wait = '5 hours', first_response = '6 hours'}";
    let of_team = [files[0], &format!("{}\n{own}", files[0]), files[0]];
    assert_eq!(on_days(&of_team, |all| all.review_wait), ["1 hour", "5 hours", "1 hour"]);
    assert_eq!(
        on_days(&of_team, |all| all.first_response),
        ["6 hours", "6 hours", "1 business day"]
    );
}

#[test]
fn the_first_number_of_approvals_that_is_set_or_read_reaches_back() {
    let (two, three) = ("required_approvals = 2", "required_approvals = {'a/b' = 3}");
    for (files, read, first, changes) in [
        (&[""][..], &[][..], 1, &[][..]),
        (&["", two], &[], 2, &[]),
        (&[two, three, ""], &[], 2, &[(10, 3), (20, 1)]),
        (&[two, &format!("!{three}")], &[], 3, &[]),
        (&[""], &[(5, 2), (5, 2)], 2, &[]),
        (&[""], &[(5, 2), (15, 3)], 2, &[(15, 3)]),
        (&[""], &[(5, 0), (15, 2)], 1, &[(15, 2)]),
        (&["", two], &[(5, 0), (7, 0)], 2, &[]),
        (&["", two], &[(5, 1)], 1, &[(10, 2)]),
        (&[two], &[(5, 1)], 2, &[]),
    ] {
        let readings = Vec::from_iter(read.iter().map(|&(on, count)| Seen::new(day(on), count)));
        let changes = Vec::from_iter(changes.iter().map(|&(on, count)| (day(on), count)));
        let found = after(files).approvals_over_time(&["a/b".to_owned()], &readings);
        assert_eq!(found, (first, changes), "{files:?} {read:?}");
    }
}
