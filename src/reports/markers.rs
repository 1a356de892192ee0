//! The dated notes of the settings, and the days to compare around each.

use chrono::{NaiveDate, TimeDelta};
use chrono_tz::Tz;
use serde::Serialize;
use utoipa::ToSchema;
use wildmatch::WildMatch;

use super::Bucket;
use crate::model::RepoId;
use crate::query::Reader;
use crate::settings;

/// Thirteen weeks. Later figures have too many other causes.
const MOST_DAYS: i64 = 91;

#[derive(Debug, Clone, Serialize, ToSchema)]
pub(crate) struct Marker {
    /// The day of the note.
    pub date: NaiveDate,
    /// What happened on that day.
    pub text: String,
    /// The days from its date to the end of the data, and 91 at most.
    pub after: Bucket,
    /// As many days before it.
    pub before: Bucket,
    /// Those of the picked repositories that it is about. It is empty if it is about them all.
    pub repos: Vec<String>,
}

/// Those that concern one of the picked repositories, by date.
pub(super) fn in_window(reader: &Reader, days: Bucket, tz: Tz) -> Vec<Marker> {
    let dated = |marker: &settings::Marker| {
        let patterns = Vec::from_iter(
            marker.repositories.iter().map(|name| WildMatch::new(&name.to_lowercase())),
        );
        let is_about = |repo: &RepoId| {
            patterns.is_empty() || patterns.iter().any(|pattern| reader.visible[repo].fits(pattern))
        };
        let mut repos = Vec::from_iter(reader.repos.iter().copied().filter(is_about));
        let end = repos
            .iter()
            .map(|repo| reader.judged_at(*repo))
            .max()
            .or(patterns.is_empty().then_some(reader.now))?;
        let (date, end) = (marker.date.0, end.with_timezone(&tz).date_naive());
        let after =
            Bucket { from: date, to: end.clamp(date, date + TimeDelta::days(MOST_DAYS - 1)) };
        if repos.len() == reader.repos.len() {
            repos.clear();
        }
        let repos = repos.into_iter().map(|repo| reader.repo_name(repo).to_owned()).collect();
        Some(Marker { date, text: marker.text.clone(), after, before: after.previous(), repos })
    };
    let in_days = reader
        .rules
        .settings
        .markers
        .iter()
        .filter(|marker| (days.from..=days.to).contains(&marker.date.0));
    let mut markers = Vec::from_iter(in_days.filter_map(dated));
    markers.sort_by_key(|marker| marker.date);
    markers
}
