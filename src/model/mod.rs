//! Plain types that every other layer shares. Nothing here does I/O.

mod actor;
mod bots;
mod event;
mod facts;
mod filter;
mod hints;
mod item;
mod moment;
mod narrowing;
mod params;
mod record;
mod tone;

pub use actor::{Account, Actor, ActorId};
pub use bots::{BotRole, known_bot};
pub(crate) use bots::{coding_tool, known_handles};
pub use event::{Event, EventKind, Verdict};
pub use facts::{
    Asked, Clock, CommentFact, Facts, Hold, HoldReason, Outcome, PullFacts, PullState, RequestFact,
    ReviewFact, ReviewTime, Span, Stage, Standing, Stay, Turn, is_rough,
};
pub use filter::{Bots, Filter, Period, Range};
pub(crate) use hints::handle_digest;
pub use hints::{Association, Hints};
pub use item::{Coverage, Header, Item, ItemKind, Requested, Seen, Size};
pub(crate) use item::{SOURCE_VERSION, UNKNOWN_TEAM};
pub use moment::{Moment, Time, local_time, parse_day, start_of_day};
pub use narrowing::{Cursor, Dated, Measure, Narrowing, Paging, SizeClass, Sort};
pub use params::{BadParam, Params, Query};
pub use record::{
    Body, GENERATED_HOST, GITHUB_HOST, ItemKey, Milestone, Record, RepoDetails, RepoId, RepoRef,
    Team,
};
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

/// A hash that is the same in every build, for keys that get stored (64-bit FNV-1a).
pub fn stable_hash(parts: &[&str]) -> u64 {
    let bytes = parts.iter().flat_map(|part| part.bytes().chain([0]));
    bytes.fold(0xcbf2_9ce4_8422_2325, |hash, byte| {
        (hash ^ u64::from(byte)).wrapping_mul(0x0100_0000_01b3)
    })
}
