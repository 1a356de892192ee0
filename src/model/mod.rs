//! Plain types that every other layer shares. Nothing here does I/O.

mod actor;
mod ai;
mod bots;
mod checks;
mod code;
mod event;
mod facts;
mod filter;
mod hints;
mod item;
mod list_filter;
mod moment;
mod params;
mod paths;
mod range;
mod record;
mod roster;
mod search;
mod tone;

pub use actor::{Account, Actor, ActorId};
pub(crate) use ai::{ai_name, coding_tool, tool_label, tool_of_branch};
pub(crate) use bots::known_handles;
pub use bots::{BotRole, known_bot};
pub use checks::{Check, CheckRun, CommitChecks, Conclusion};
pub(crate) use checks::{CheckFacts, CheckSummary, Push, join_runs};
pub use code::{ChangedFile, Code, Files, Mention};
pub use event::{Event, EventKind, Verdict};
pub use facts::{
    Asked, Clock, CommentFact, Facts, Hold, HoldReason, MilestoneMembership, Outcome, PullFacts,
    PullState, RequestFact, ReviewFact, ReviewTime, Span, Stage, Standing, Threads, Turn, is_rough,
};
pub use filter::{Bots, Excluded, Filter, Period};
pub(crate) use filter::{Criterion, FilterParams};
pub(crate) use hints::handle_digest;
pub use hints::{Association, Hints};
pub use item::{Coverage, Header, Item, ItemKind, Requested, Seen, Size};
pub(crate) use item::{SOURCE_VERSION, UNKNOWN_TEAM};
pub(crate) use list_filter::PagingParams;
pub use list_filter::{Cursor, Dated, ListFilter, Measure, Paging, SizeClass, Sort};
pub(crate) use moment::present;
pub use moment::{Moment, Time, local_time, parse_day, start_of_day};

/// The name that a release gave it.
pub use ListFilter as Narrowing;
/// The name that a release gave it.
pub use MilestoneMembership as Stay;

pub use params::{BadParam, Params, Query};
pub(crate) use params::{day, read_with};
pub use paths::OwnerRule;
pub(crate) use paths::{CodeOwners, LARGEST_CODE_OWNERS, PathPatterns};
pub use range::{Against, Cycle, Range};
pub use record::{
    Body, GENERATED_HOST, GITHUB_HOST, ItemKey, Milestone, Record, RepoDetails, RepoId, RepoRef,
    Team,
};
pub(crate) use roster::{Roster, Tenure};
pub(crate) use search::{Search, word_beginnings};
pub use tone::{ApprovalPatterns, ApprovalWord, Tone};

/// Declares a field-less enum with one spelling for JSON, SQL and query strings.
macro_rules! named_enum {
    ($(#[$meta:meta])* $name:ident { $($(#[$doc:meta])* $variant:ident = $text:tt),+ $(,)? }) => {
        $(#[$meta])*
        #[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[derive(serde::Serialize, serde::Deserialize, utoipa::ToSchema, sqlx::Type)]
        #[sqlx(type_name = "text")]
        pub enum $name {
            $($(#[$doc])* #[serde(rename = $text)] #[sqlx(rename = $text)] $variant),+
        }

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
