//! The dated notes of the settings, and the days to compare around each.

use chrono::{NaiveDate, TimeDelta};
use chrono_tz::Tz;
use serde::Serialize;
use utoipa::ToSchema;
use wildmatch::WildMatch;

use super::Bucket;
use crate::query::Reader;
use crate::settings;

/// Thirteen weeks. Later figures have too many other causes.
const MOST_DAYS: i64 = 91;

#[derive(Debug, Clone, Serialize, ToSchema)]
pub(crate) struct Marker {
    pub date: NaiveDate,
    pub text: String,
    /// From its date to the end of the data, and 91 days at most.
    pub after: Bucket,
    /// As many days before it.
    pub before: Bucket,
}

/// Those that concern one of the picked repositories, by date.
pub(super) fn in_window(reader: &Reader, days: Bucket, tz: Tz) -> Vec<Marker> {
    let repos = || reader.repos.iter().map(|id| &reader.visible[id]);
    let applies = |marker: &&settings::Marker| {
        let is_picked = |name: &String| {
            let pattern = WildMatch::new(&name.to_lowercase());
            repos().any(|repo| repo.fits(&pattern))
        };
        (days.from..=days.to).contains(&marker.date.0)
            && (marker.repositories.is_empty() || marker.repositories.iter().any(is_picked))
    };
    let dated = |marker: &settings::Marker| {
        let end = repos().map(|repo| reader.judged_at(repo.id)).max().unwrap_or(reader.now);
        let (date, end) = (marker.date.0, end.with_timezone(&tz).date_naive());
        let after =
            Bucket { from: date, to: end.clamp(date, date + TimeDelta::days(MOST_DAYS - 1)) };
        Marker { date, text: marker.text.clone(), after, before: after.previous() }
    };
    let mut markers =
        Vec::from_iter(reader.rules.settings.markers.iter().filter(applies).map(dated));
    markers.sort_by_key(|marker| marker.date);
    markers
}
