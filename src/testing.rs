//! What the tests, the benchmark and the fuzzers use. All else is closed, so that the compiler
//! finds dead code.

pub use crate::base::http::client_builder;
pub use crate::import::import;
pub use crate::messages::Messenger;
pub use crate::secrets::Secrets;
pub use crate::settings::Settings;
pub use crate::sources::clock::simulated;
pub use crate::store::access::Secret;
pub use crate::store::db::Db;
pub use crate::sync::Stepped;
pub use crate::web::access::Gate;
pub use crate::words::Link;

pub mod catalog {
    pub use crate::charts::catalog::names;
}

pub mod embedded {
    pub use crate::store::embedded::{Embedded, find_binaries, release_name};
}

pub mod files {
    pub use crate::sources::files::{Context, Found, Inputs, parse_repo, read};
}

pub mod graphql {
    pub use crate::sources::graphql::{GH_FIELDS, decode};
}

pub mod ingest {
    pub use crate::ingest::{apply_settings, settings, write};
}

pub mod model {
    pub use crate::model::{
        Account, ApprovalPatterns, Body, Coverage, DeliveryNews, Deployment, Event, EventKind,
        Filter, Forge, GENERATED_HOST, GITHUB_HOST, GraphCommit, Header, Item, ItemKind,
        ListFilter, Milestone, Moment, Paging, Params, Publication, Query, Record, RepoDetails,
        RepoRef, Seen, Size, Success, Tag, Team, Time, Tone, Verdict, known_bot, own_issue_number,
        parse_day, stable_hash, start_of_day,
    };
}

pub mod sample {
    pub use crate::sources::sample::{Plan, write};
}

pub mod web {
    pub use crate::web::{App, Options, router};
}
