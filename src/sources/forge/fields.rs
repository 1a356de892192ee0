//! Single fields of a forge's JSON.

use chrono::{Datelike, SubsecRound};
use serde_json::Value;

use super::{Result, Trouble};
use crate::model::{Time, parse_day};
pub(in crate::sources) use crate::sources::graphql::{int, text};

/// The entries of a list, or none for anything else.
pub(in crate::sources) fn entries(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

/// In whole seconds. A forge may write the year 1 or 1970 for "never".
pub(in crate::sources) fn time(value: &Value) -> Option<Time> {
    let time = value.as_str()?.parse::<Time>().ok()?;
    (1971..9999).contains(&time.year()).then(|| time.trunc_subsecs(0))
}

/// A due date, at the hour at which GitHub puts its own. The day is the one that was written,
/// whatever the forge's time zone.
pub(in crate::sources) fn due_date(value: &Value) -> Option<Time> {
    Some(parse_day(value.as_str()?.get(..10)?)?.and_hms_opt(8, 0, 0)?.and_utc())
}

/// For a field without which an item is of no use.
pub(in crate::sources) fn required<T>(value: Option<T>, field: &str) -> Result<T> {
    value.ok_or_else(|| Trouble::Failing.saying(format!("the reply has no usable `{field}`")))
}

/// One segment of an address.
pub(in crate::sources) fn encoded(text: &str) -> String {
    use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
    const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.');
    utf8_percent_encode(text, RESERVED).to_string()
}

/// A repository's path as a reply gives it, if it is safe in an address and a command.
pub(in crate::sources) fn repo_path(value: &Value) -> Option<String> {
    let is_part = |part: &str| !part.trim_matches('.').is_empty() && encoded(part) == part;
    text(value).filter(|path| path.contains('/') && path.split('/').all(is_part))
}
