//! Plain types that every other layer shares. Nothing here does I/O.

mod actor;
mod ai;
mod assent;
mod bots;
mod budget;
mod checks;
mod code;
mod deeds;
mod delivery;
pub(crate) mod dimensions;
mod event;
mod facts;
mod filter;
mod forge;
mod hints;
mod item;
mod item_facts;
mod list_filter;
pub(crate) mod metrics;
mod moment;
mod names;
mod params;
mod paths;
mod range;
mod record;
mod roster;
mod rule;
mod scope;
mod search;
mod titles;
mod tone;
mod turn;

pub use actor::Account;
pub(crate) use actor::{Actor, ActorId, Identity, MadeBy};
pub(crate) use ai::{ai_name, coding_tool, declared_tools, tool_label, tool_of_branch};
pub use bots::known_bot;
pub(crate) use bots::{BotRole, known_handles};
pub(crate) use budget::Budget;
pub(crate) use checks::{
    Check, CheckFacts, CheckRun, CheckSummary, CheckWaits, CommitChecks, Conclusion, Push,
    join_runs,
};
pub(crate) use code::{ChangedFile, Code, Files, MOST_FILES, Mention};
pub(crate) use deeds::{BotDeed, Deed, DeedKind, ThreadOutcome, Threads};
pub use delivery::{DeliveryNews, Deployment, GraphCommit, Publication, Success, Tag};
pub(crate) use delivery::{Doubt, Remedy, Shipment, ShipmentKind, commit_key, whole_hash};
pub use event::{Event, EventKind, Verdict};
pub(crate) use facts::{
    Asked, Clock, CommentFact, Ending, Facts, MilestoneMembership, Outcome, PullFacts, PullState,
    RequestFact, ReviewFact, ReviewTime, Span, Stage, is_rough,
};
pub use filter::Filter;
pub(crate) use filter::{Bots, Criterion, Excluded, FilterParams, Period, TeamPicks};
pub use forge::Forge;
pub(crate) use forge::{ForgePage, SHARED_MILESTONES, Site};
pub(crate) use hints::{Association, Hints, handle_digest};
pub(crate) use item::{Arrival, Requested, SOURCE_VERSION, UNKNOWN_TEAM};
pub use item::{Coverage, Header, Item, ItemKind, Seen, Size};
pub(crate) use item_facts::{
    Act, Base, Checked, Clocks, ItemFacts, Maybe, Rare, Request, Row, Second, Stay, Times, When,
    short_seconds,
};
pub(crate) use list_filter::{Cursor, Dated, Measure, PagingParams, PartOfList, SizeClass, Sort};
pub use list_filter::{ListFilter, Paging};
pub use moment::{Moment, Time, parse_day, start_of_day};
pub(crate) use moment::{local_time, present};
pub use names::own_issue_number;
pub(crate) use names::{
    all_of, listed_owner, owner_of, patterns_covering, shown_number, team_origin, without_host,
};

pub(crate) use params::{BadParam, read_with};
pub use params::{Params, Query};
pub(crate) use paths::{CodeOwners, Fits, LARGEST_CODE_OWNERS, OwnerRule, PathPatterns, is_owner};
pub(crate) use range::{Against, Cycle, Range, Since};
pub use record::{
    Body, GENERATED_HOST, GITHUB_HOST, Milestone, Record, RepoDetails, RepoRef, Team,
};
pub(crate) use record::{ItemKey, RepoId};
pub(crate) use roster::{Roster, Tenure};
pub(crate) use rule::Rule;
pub(crate) use scope::{Visibility, Window};
pub(crate) use search::{Search, TitleWords};
pub(crate) use titles::{title_prefix, tracker_keys};
pub(crate) use tone::ApprovalWord;
pub use tone::{ApprovalPatterns, Tone};
pub(crate) use turn::{Blocker, HeadChecks, Hold, HoldReason, Open, Standing, Turn};

/// Declares a field-less enum with one spelling for JSON, SQL and query strings.
macro_rules! named_enum {
    ($(#[$meta:meta])* $name:ident { $($(#[$doc:meta])* $variant:ident = $text:tt),+ $(,)? }) => {
        $(#[$meta])*
        #[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[derive(serde::Serialize, serde::Deserialize, utoipa::ToSchema, sqlx::Type)]
        #[sqlx(type_name = "text")]
        #[allow(unreachable_pub, reason = "the tests use some of them")]
        pub enum $name {
            $($(#[$doc])* #[serde(rename = $text)] #[sqlx(rename = $text)] $variant),+
        }

        #[allow(unreachable_pub, reason = "the tests use some of them")]
        impl $name {
            #[allow(dead_code, reason = "not every such enum is ever listed")]
            pub const ALL: &'static [Self] = &[$(Self::$variant),+];

            pub fn as_str(self) -> &'static str {
                match self { $(Self::$variant => $text),+ }
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.write_str(self.as_str())
            }
        }

        impl std::str::FromStr for $name {
            type Err = String;

            fn from_str(text: &str) -> std::result::Result<Self, String> {
                match text {
                    $($text => Ok(Self::$variant),)+
                    _ => Err(format!("expected one of {}", [$($text),+].join(", "))),
                }
            }
        }
    };
}
pub(crate) use named_enum;

/// Lets serde read and write these types through `FromStr` and `Display`.
macro_rules! written_as_text {
    ($($name:ty),+) => {$(
        impl TryFrom<String> for $name {
            type Error = <Self as std::str::FromStr>::Err;

            fn try_from(text: String) -> std::result::Result<Self, Self::Error> {
                text.parse()
            }
        }

        impl From<$name> for String {
            fn from(value: $name) -> Self {
                value.to_string()
            }
        }
    )+};
}
pub(crate) use written_as_text;

/// Lets serde and OpenAPI take a wrapped entry of a list by its name.
macro_rules! described_by_names {
    ($name:ident, $find:path, $all:expr) => {
        impl TryFrom<String> for $name {
            type Error = String;

            fn try_from(name: String) -> std::result::Result<Self, String> {
                $find(&name).map(Self)
            }
        }

        impl utoipa::PartialSchema for $name {
            fn schema() -> utoipa::openapi::RefOr<utoipa::openapi::Schema> {
                let text = utoipa::openapi::ObjectBuilder::new()
                    .schema_type(utoipa::openapi::Type::String);
                text.enum_values(Some($all.iter().map(|entry| entry.name))).into()
            }
        }

        impl utoipa::ToSchema for $name {}
    };
}
pub(crate) use described_by_names;

/// A hash that is the same in every build, for keys that get stored (64-bit FNV-1a).
pub fn stable_hash(parts: &[&str]) -> u64 {
    let bytes = parts.iter().flat_map(|part| part.bytes().chain([0]));
    bytes.fold(0xcbf2_9ce4_8422_2325, |hash, byte| {
        (hash ^ u64::from(byte)).wrapping_mul(0x0100_0000_01b3)
    })
}
