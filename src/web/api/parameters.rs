//! The parameters of the API, for the OpenAPI document.

use serde_json::{Value, json};
use utoipa::PartialSchema;

use crate::model::{
    BotRole, Bots, Clock, Dated, Measure, Outcome, Period, PullState, Range, SizeClass, Sort,
    Stage, Turn,
};
use crate::reports::queue::{QueueOrder, QueueSection};
use crate::store::read::Field;

#[derive(Clone, Copy)]
pub struct Parameter {
    name: &'static str,
    schema: fn() -> Value,
    about: &'static str,
}

impl Parameter {
    pub fn describe(&self, path: &str) -> Value {
        let in_path = path.contains(&format!("{{{}}}", self.name));
        json!({
            "name": self.name,
            "in": if in_path { "path" } else { "query" },
            "required": in_path || self.name == "field",
            "description": self.about,
            "schema": (self.schema)(),
        })
    }
}

const fn parameter(name: &'static str, schema: fn() -> Value, about: &'static str) -> Parameter {
    Parameter { name, schema, about }
}

fn of<T: PartialSchema>() -> Value {
    json!(T::schema())
}

fn names() -> Value {
    json!({"type": "array", "items": {"type": "string", "maxLength": 512}, "maxItems": 1000})
}

fn day() -> Value {
    json!({"type": "string", "format": "date"})
}

fn duration() -> Value {
    json!({"type": "string", "pattern": "^[0-9]{1,9}[dhms]?$"})
}

fn whole<const LEAST: u32, const MOST: u32>() -> Value {
    json!({"type": "integer", "minimum": LEAST, "maximum": MOST})
}

pub const FILTER: &[Parameter] = &[
    parameter("repo", names, "`owner/name`, by any name it has had."),
    parameter("team", names, "Picks the reviewers on reviewer load, and the authors elsewhere."),
    parameter("author", names, "Who opened the pull request, or owns it."),
    parameter("reviewer", names, "Who reviewed it, or has a request pending on it."),
    parameter("label", names, "A label that it has."),
    parameter("base", names, "The branch that it goes into."),
    parameter("milestone", names, "Any title that a milestone has had, or its number as `#7`."),
    parameter("from", day, "The first day of the window."),
    parameter("to", day, "The last day of the window."),
    parameter("range", of::<Range>, "A window that ends today, in place of `from` and `to`."),
    parameter("tz", of::<String>, "The time zone of the days, like `Europe/Berlin`. Default: UTC."),
    parameter("by", of::<Period>, "The length of a series' buckets."),
    parameter("bots", of::<Bots>, "Bots' pull requests. Default: left out of merge figures only."),
    parameter("clock", of::<Clock>, "`business` counts only the working hours of the settings."),
    parameter(
        "as_of",
        of::<String>,
        "As it stood at this RFC 3339 moment, or at the end of this day.",
    ),
];

pub const NARROWING: &[Parameter] = &[
    parameter("dated", of::<Dated>, "What must have happened in the window. Default: `active`."),
    parameter("state", of::<PullState>, "`closed` is closed without a merge."),
    parameter("stage", of::<Stage>, "Open, and now in this stage."),
    parameter("waiting_on", of::<Turn>, "Open, and waiting on these."),
    parameter("unreviewed", of::<bool>, "No person reviewed it before it ended."),
    parameter("responded", of::<bool>, "A person responded before it ended."),
    parameter("bot_reviewed", of::<bool>, "A bot reviewed it before it ended."),
    parameter(
        "measure",
        of::<Measure>,
        "The duration that `min`, `max` and `sort` go by, and that it must have.",
    ),
    parameter("min", duration, "Seconds, or like `4h` or `3d`; included."),
    parameter("max", duration, "Seconds, or like `4h` or `3d`; included."),
    parameter("size", of::<SizeClass>, "Lines changed: under 10, 50, 250, 1,000, and more."),
    parameter("min_rounds", whole::<0, 10_000>, "The fewest rounds of review."),
    parameter("max_rounds", whole::<0, 10_000>, "The most rounds of review."),
    parameter(
        "request",
        of::<Outcome>,
        "Has a review request that stands so; `reviewer` says whose.",
    ),
    parameter("asked_team", of::<String>, "Has a request to this team."),
    parameter(
        "bot",
        of::<String>,
        "The id or login of the bot that reviewed or commented, with that `dated`; else of its author.",
    ),
    parameter("role", of::<BotRole>, "As `bot`, for every bot with this role."),
    parameter("sort", of::<Sort>, "Default: `newest`."),
    parameter("sort_by", of::<Measure>, "The duration to sort by, if not `measure`."),
];

pub const PAGING: &[Parameter] = &[
    parameter("limit", whole::<1, 1000>, "Rows on a page. Default: 100."),
    parameter("cursor", of::<String>, "The `next` of the page before."),
];

pub const PICKS: &[Parameter] = &[
    parameter("person", names, "What waits on this person, and then the other requests to them."),
    parameter(
        "owed_by",
        names,
        "What waits on this team or a member, whoever wrote it, and then the other requests to the team.",
    ),
    parameter(
        "with_owed",
        of::<bool>,
        "`team` picks what the team owes too, as it does on the page.",
    ),
    parameter("owed", of::<bool>, "It waits on the person or team whose queue this is."),
    parameter("section", of::<QueueSection>, "Only this part of the queue."),
    parameter(
        "stuck",
        of::<bool>,
        "Past the target of its turn, and not dormant. The newest come first.",
    ),
    parameter(
        "dormant",
        of::<bool>,
        "No person has touched it for 30 days, or as the settings say.",
    ),
    parameter(
        "moved_since",
        of::<String>,
        "Opened before this RFC 3339 moment, and in other hands since.",
    ),
    parameter("waiting_on", of::<Turn>, "Only what waits on these."),
    parameter("overdue", of::<bool>, "It has waited on reviewers for longer than the target."),
    parameter(
        "sort",
        of::<QueueOrder>,
        "By the wait alone. Default: by section, then longest first.",
    ),
];

pub const PAGE: &[Parameter] = &[parameter(
    "page",
    whole::<1, 100_000>,
    "Which twelve milestones get a forecast and a burn-up.",
)];

pub const SINCE: &[Parameter] = &[
    parameter(
        "since",
        day,
        "Its first day, in place of the filter's window. Default: the last working day.",
    ),
    parameter("limit", whole::<1, 1000>, "Pull requests in each list. Default: 100."),
];

pub const ITEM: &[Parameter] = &[
    parameter("owner", of::<String>, "The repository's owner."),
    parameter("name", of::<String>, "The repository's name."),
    parameter("number", of::<i32>, "Its number in the repository."),
];

pub const CHOICES: &[Parameter] = &[
    parameter("field", of::<Field>, "The parameter to find values for."),
    parameter("q", of::<String>, "Text that they must hold."),
];
