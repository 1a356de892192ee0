//! The pages of the settings, and the fields of each section.

use super::edit::SECRETS;
use super::form::Choices::{Boards, BotRoles, Destinations, Fixed, Metrics};
use super::form::Kind::{Choice, Date, Days, Flag, Lines, Number, Secret, Text, Time, Words, Zone};
use super::form::Shape::{Filters, List, Map, Table, Value};
use super::form::{Field, Section, field};

pub(super) struct Page {
    pub slug: &'static str,
    pub title: &'static str,
    pub sections: &'static [Section],
}

pub(super) fn section(key: &str) -> Option<&'static Section> {
    PAGES.iter().flat_map(|page| page.sections).find(|section| section.key == key)
}

pub(super) fn page_of(key: &str) -> Option<&'static Page> {
    PAGES.iter().find(|page| page.sections.iter().any(|section| section.key == key))
}

/// One row of the table below.
macro_rules! section {
    ($key:expr, $title:literal, $shape:expr, $help:literal, $($field:expr),+ $(,)?) => {
        Section { key: $key, title: $title, help: $help, shape: $shape, fields: &[$($field),+] }
    };
}

const NAME: Field = field("name", "Name", Text).required();
const TEAM: Field = field("name", "Team", Text).required();
const DAYS: Field = field("days", "Working days", Days).required();
const START: Field = field("start", "From", Time).required();
const END: Field = field("end", "Until", Time).required();
const ZONE: Field = field("timezone", "Time zone", Zone).required();
const HOLIDAYS: Field =
    field("holidays", "Holidays", Words).hinting("Days like 2026-12-25, with commas between them");
const WORKING_DATES: Field = field("working_dates", "Extra working days", Words)
    .hinting("Single days that are worked, such as one Saturday");
const FIRST_RESPONSE: Field = field("first_response", "First response", Text);
const REVIEW_WAIT: Field = field("review_wait", "A wait on reviewers", Text);
const AUTHOR_WAIT: Field = field("author_wait", "A wait on the author", Text);
const MERGE_WAIT: Field = field("merge_wait", "A wait on a merge", Text);
const TIME_TO_MERGE: Field = field("time_to_merge", "Time to merge", Text);
const FILTER: Field = field("filter", "Filter", Text)
    .hinting("Paste a dashboard's address, or write it like team=web&label=bug");
const DESTINATION: Field = field("destination", "Send to", Choice(Destinations)).required();

const KINDS: &[(&str, &str)] = &[
    ("slack_webhook", "A Slack webhook"),
    ("slack_channel", "A Slack channel, through the bot token"),
    ("teams", "A Teams workflow"),
    ("email", "Email"),
    ("webhook", "A signed webhook"),
];
const CONTENTS: &[(&str, &str)] = &[
    ("standup", "The standup"),
    ("brief", "The weekly brief"),
    ("board", "A board"),
    ("nudges", "Late pull requests that need someone"),
];
const WATCHED: &[(&str, &str)] = &[
    ("metric", "A metric passes its limit"),
    ("milestone_at_risk", "A milestone is at risk"),
    ("finding", "There is a new finding, such as a stall"),
];

#[rustfmt::skip]
const TEAM_HOURS: Section = section!("team_hours", "Teams' own hours", Map("a team's hours"),
    "A pull request is timed on the hours of its owner's team. What you leave empty is as in the company's hours. The company's holidays apply too, unless the team has its own time zone.",
    TEAM, DAYS.optional(), START.optional(), END.optional(), ZONE.optional(), HOLIDAYS, WORKING_DATES);

#[rustfmt::skip]
const SCHEDULES: Section = section!("schedules", "Schedules", List("a schedule"),
    "Holidays are skipped. Without days or a zone, those of the working hours apply.",
    NAME, field("send", "Send", Choice(Fixed(CONTENTS))).required(), DESTINATION,
    field("time", "At", Time).required(), field("days", "On", Days), field("timezone", "Time zone", Zone),
    FILTER, field("board", "Board, if it sends one", Choice(Boards)),
    field("lead", "Send only what this lead may read", Text));

const RULES: &[(&str, &str)] = &[
    ("first_response", "First response"),
    ("review_wait", "Each wait on reviewers"),
    ("author_wait", "Each wait on the author"),
    ("merge_wait", "Each wait on a merge"),
    ("time_to_merge", "Time to merge"),
    ("lines", "Lines changed"),
    ("open_per_person", "Open pull requests for each person"),
];

#[rustfmt::skip]
const AGREEMENTS: Section = section!("agreements", "Agreements", List("an agreement"),
    "A team's page shows how often each was kept. A change to a limit or a goal applies from today, or from the day that you give.",
    field("team", "Team", Text).required(), field("rule", "Rule", Choice(Fixed(RULES))).required(),
    field("limit", "Limit", Text).hinting("Like 4 business hours, or 400").required(),
    field("goal", "Goal", Text).hinting("The share that should keep it, like 90%").required(),
    field("from", "From", Date).hinting("Without a day, it covers all history"));

/// All that a team's lead may change.
pub(super) static TEAM_PAGE: Page =
    Page { slug: "team", title: "Team settings", sections: &[AGREEMENTS, TEAM_HOURS, SCHEDULES] };

#[rustfmt::skip]
pub(super) static PAGES: &[Page] = &[
    Page { slug: "repositories", title: "Repositories", sections: &[
        section!("repositories", "Repositories to keep in sync", Value,
            "Taking one out stops its sync, and keeps its history.",
            field("value", "Repositories", Lines).hinting("One owner/name or owner/* on each line")),
        section!("exclude", "Exclusions", Filters("an exclusion"),
            "Pull requests that fit one of these filters are left out of all figures.",
            field("filter", "Filter", Text).hinting("Like kind=promotion, or head=release-please*").required()),
    ] },
    Page { slug: "teams", title: "Teams", sections: &[
        section!("teams", "Teams", Map("a team"),
            "These add to the teams that sync reads from the forge. Leaving or moving takes effect today. A new team, and someone in their first team, count from the beginning.",
            TEAM, field("value", "Members", Words).hinting("Logins, with commas between them")),
        section!("memberships", "Dated membership", List("a membership"),
            "Enter a move that happened on another day. For these days, the person is in this team instead of their other teams above.",
            field("person", "Login", Text).required(), field("team", "Team", Text).required(),
            field("from", "First day", Date), field("to", "Last day", Date),
            field("keeps_other_teams", "They stay in their other teams too", Flag)),
        section!("team_leads", "Leads", Map("a team's leads"),
            "A lead may change their team's agreements, hours and schedules, and nothing else.",
            TEAM, field("value", "Leads", Words).hinting("Logins, or id:NUMBER, which a rename cannot pass on").required()),
        section!("subteams", "Teams inside teams", Map("a parent team"),
            "A parent team's figures include those of the teams inside it.",
            TEAM, field("value", "Teams inside it", Words).required()),
        section!("renamed_teams", "Renamed teams", Map("a renamed team"),
            "A team that was renamed on the forge or in the settings file keeps its history. To rename one of the teams above, edit it.",
            field("name", "Old name", Text).required(), field("value", "New name", Text).required()),
    ] },
    Page { slug: "bots", title: "Bots", sections: &[
        section!("bots", "Accounts that are bots", Map("a bot"),
            "Apps and well-known bots are recognised without this.",
            field("name", "Login", Text).required(), field("value", "Role", Choice(BotRoles)).required()),
        section!("not_bots", "Accounts that are people", Value,
            "They count as people, whatever the forge or the built-in list says.",
            field("value", "Logins", Words)),
        section!("merge_bots", "Merge bots", List("a rule"),
            "A closed pull request counts as merged when all that one rule gives holds.",
            field("closed_by", "Closed by", Text), field("label", "Label", Text),
            field("title_prefix", "Title starts with", Text),
            field("closed_by_commit", "A commit closed it", Flag)),
    ] },
    Page { slug: "reviews", title: "Approvals and drafts", sections: &[
        section!("approval_patterns", "Comments that approve", Value,
            "A comment counts as an approval if one of its lines fits one of these.",
            field("value", "Regular expressions", Lines).hinting(r"One on each line, like ^(ut|t)?ACK\b")),
        section!("required_approvals", "Required approvals", Map("a requirement"),
            "Without an entry, the repository's rules on the forge apply, and else one approval. The first number counts from the beginning, and a later one from today.",
            field("name", "Repository", Text).hinting("owner/name, owner/* or *").required(),
            field("value", "Approvals", Number).required()),
        section!("passers_by", "Passers-by", Table,
            "In a public repository, the forge marks some commenters as strangers.",
            field("discount", "Discount their comments and approvals", Flag),
            field("exempt", "Regular reviewers who are never strangers", Words)),
        section!("drafts", "Drafts", Table,
            "These mark a pull request as a draft, besides the forge's own flag.",
            field("title_words", "First words of the title", Lines), field("labels", "Labels", Lines)),
        section!("turn_labels", "Labels that say whose turn it is", Table,
            "Case and separators do not matter, and * matches any text.",
            field("blocked", "It is blocked", Lines), field("held", "It is blocked, once it is approved", Lines),
            field("author", "Its author must act", Lines)),
    ] },
    Page { slug: "code", title: "Areas and code", sections: &[
        section!("areas", "Areas", Map("an area"),
            "A file that fits no area is in the area of its folder.",
            NAME, field("value", "Paths", Lines).hinting("One pattern on each line, as in CODEOWNERS").required()),
        section!("generated_files", "Generated files", Value,
            "Their lines do not count towards a pull request's size.",
            field("value", "Patterns", Lines)),
        section!("required_checks", "Required checks", Value,
            "If any is listed, this list replaces what the forge says. * matches any text.",
            field("value", "Names", Lines)),
        section!("long_lived_branches", "Long-lived branches", Value,
            "A pull request from one of these to another is a promotion.",
            field("value", "Branches", Words)),
    ] },
    Page { slug: "work", title: "Kinds of work", sections: &[
        section!("work", "Kinds of work", List("a rule"),
            "The first rule that fits gives a pull request its kind. The built-in rules for feature, fix and maintenance come after these.",
            field("kind", "Kind", Text).hinting("feature, fix, maintenance, or one of your own").required(),
            field("labels", "Labels", Lines), field("title_prefixes", "Prefixes of the title", Words).hinting("Like sec, for titles that start with sec: or [sec]"),
            field("branches", "Branches", Words).hinting("* matches any text"),
            field("paths", "Paths", Lines).hinting("As in CODEOWNERS. Every changed file must fit")),
        section!("projects", "Projects in the tracker", Value,
            "A key such as PAY-123 in a title or a branch gives a pull request its project.",
            field("value", "How their keys begin", Words).hinting("Like PAY, OPS")),
    ] },
    Page { slug: "delivery", title: "Delivery", sections: &[
        section!("services", "Services", List("a service"),
            "A repository is one service, unless it has some here. In tags and environments, * matches any text.",
            NAME, field("repo", "Repository", Text).hinting("owner/name").required(),
            field("paths", "Paths", Lines).hinting("One pattern on each line, as in CODEOWNERS"),
            field("tags", "Tags", Text).hinting("Like api-v*"),
            field("environment", "Environment", Text).hinting("Like production-api")),
        section!("hotfixes", "Hotfixes", Table,
            "A shipment with such a pull request is a hotfix, and the one before it counts as failed.",
            field("labels", "Labels", Lines), field("branches", "Branches", Lines)),
    ] },
    Page { slug: "calendar", title: "Markers and sprints", sections: &[
        section!("markers", "Markers", List("a marker"),
            "A marker appears on every chart over time, and compares before with after.",
            field("text", "What happened", Text).required(), field("date", "Day", Date).required(),
            field("repositories", "Only for these repositories", Words)),
        section!("sprints", "Sprints", Table,
            "With these, the filter offers this sprint and the last one.",
            field("start", "First day of any one sprint", Date), field("days", "Length in days", Number)),
    ] },
    Page { slug: "hours", title: "Working hours", sections: &[
        section!("working_hours", "The company's hours", Table,
            "Business time counts only these hours.",
            DAYS, START, END, ZONE, HOLIDAYS, WORKING_DATES),
        TEAM_HOURS,
    ] },
    Page { slug: "targets", title: "Targets and agreements", sections: &[
        section!("targets", "The company's targets", Table,
            "Write them like 4 hours or 1 business day. A wait with no target has that of a wait on reviewers. A first target counts from the beginning, and a later one from today.",
            FIRST_RESPONSE, REVIEW_WAIT, AUTHOR_WAIT, MERGE_WAIT, TIME_TO_MERGE,
            field("dormant_after", "Dormant after", Text),
            field("overloaded_at", "Pending requests that overload a person", Number)),
        section!("team_targets", "Teams' own targets", Map("a team's targets"),
            "Where a team gives none, the company's applies.",
            TEAM, FIRST_RESPONSE, REVIEW_WAIT, AUTHOR_WAIT, MERGE_WAIT, TIME_TO_MERGE),
        AGREEMENTS,
    ] },
    Page { slug: "messages", title: "Schedules and alerts", sections: &[
        section!("destinations", "Destinations", List("a destination"),
            "Whoever reads a destination sees all that its filter picks, private repositories too.",
            NAME, field("kind", "Kind", Choice(Fixed(KINDS))).required(),
            field("webhook", "Webhook address", Secret).hinting("For the three kinds of webhook"),
            field("address", "Channel or email addresses", Text).hinting("For the other two: #reviews, or a@example.com")),
        SCHEDULES,
        section!("alerts", "Alerts", List("an alert"),
            "An alert is sent once, and again only after it has cleared.",
            NAME, field("when", "When", Choice(Fixed(WATCHED))).required(), field("metric", "Metric", Choice(Metrics)),
            field("above", "Above", Text).hinting("Like 2 days or 20%. Without a limit, its target applies"),
            field("below", "Or below", Text), FILTER, DESTINATION),
        section!(SECRETS, "Chat and mail accounts", Table,
            "They are stored encrypted, and are never shown again or exported.",
            field("TURNAROUND_SLACK_TOKEN", "Slack bot token", Secret).hinting("With the scopes chat:write and files:write"),
            field("TURNAROUND_SMTP_URL", "Mail server", Secret).hinting("Like smtps://USER:PASSWORD@HOST"),
            field("TURNAROUND_EMAIL_FROM", "Sender of emails", Secret),
            field("TURNAROUND_SIGNING_KEY", "Key for signed webhooks", Secret)),
    ] },
    Page { slug: "people", title: "People and nudges", sections: &[
        section!("hide_individuals", "Privacy", Value,
            "It holds for admins too. The queue still says who holds a pull request.",
            field("value", "Show figures about a person to that person alone", Flag)),
        section!("nudges", "Nudges", Table,
            "A nudge is one message a working day, about what waits on a person past its target.",
            field("enabled", "Send nudges", Flag), FILTER),
        section!("people", "People", List("a person"),
            "Say which other accounts are theirs, how to reach each person, and their hours if those are not their team's.",
            field("login", "Login", Text).required(), field("also", "Their other accounts", Words),
            field("slack", "Slack member id", Text),
            field("email", "Email", Text), field("hours.days", "Working days", Days),
            field("hours.start", "From", Time), field("hours.end", "Until", Time),
            field("hours.timezone", "Time zone", Zone), field("hours.holidays", "Holidays", Words),
            field("hours.working_dates", "Extra working days", Words)),
    ] },
];
