//! Queries put together from parts. Values are always bound, never written into the text.

use futures_util::TryStreamExt;
use sqlx::postgres::{PgArguments, PgRow};
use sqlx::{Arguments, AssertSqlSafe, Encode, FromRow, Postgres, Type};

use super::{Reader, Result};
use crate::dimensions::{ItemSet, NUMBERS_IN_A_PART, Part};
use crate::model::{Clock, Measure};
use crate::store::items::split;

/// Up to this many items are looked up one by one in an index.
const MOST_LISTED: usize = 512;

#[derive(Default)]
pub(super) struct Binds {
    arguments: PgArguments,
    failure: Option<sqlx::error::BoxDynError>,
}

impl Binds {
    /// Binds a value and gives its placeholder.
    pub(super) fn add<'v>(&mut self, value: impl Encode<'v, Postgres> + Type<Postgres>) -> String {
        if let Err(failure) = self.arguments.add(value) {
            self.failure = Some(failure);
        }
        format!("${}", self.arguments.len())
    }

    fn finish(self) -> sqlx::Result<PgArguments> {
        self.failure.map_or(Ok(self.arguments), |failure| Err(sqlx::Error::Encode(failure)))
    }
}

pub(super) trait FromPg: for<'r> FromRow<'r, PgRow> + Send + Unpin {}
impl<T: for<'r> FromRow<'r, PgRow> + Send + Unpin> FromPg for T {}

impl Reader {
    pub(super) async fn all<T: FromPg>(&mut self, sql: String, binds: Binds) -> Result<Vec<T>> {
        let mut rows = Vec::new();
        self.each(sql, binds, |row| Ok(T::from_row(row).map(|row| rows.push(row))?)).await?;
        Ok(rows)
    }

    pub(super) async fn one<T: FromPg>(&mut self, sql: String, binds: Binds) -> Result<T> {
        self.all(sql, binds).await?.pop().ok_or(sqlx::Error::RowNotFound.into())
    }

    /// Hands over the rows as they arrive, so that none is kept.
    pub(super) async fn each(
        &mut self,
        sql: String,
        binds: Binds,
        mut take: impl FnMut(&PgRow) -> Result<()>,
    ) -> Result<()> {
        let query = sqlx::query_with(AssertSqlSafe(sql), binds.finish()?);
        let mut rows = query.fetch(&mut *self.snapshot);
        while let Some(row) = rows.try_next().await? {
            take(&row)?;
        }
        Ok(())
    }
}

pub(super) fn all_of(conditions: Vec<String>) -> String {
    if conditions.is_empty() { "true".to_owned() } else { conditions.join(" AND ") }
}

/// A condition on `repo_id` and `number`.
pub(super) fn is_among(items: &ItemSet, binds: &mut Binds) -> String {
    let mut parts = Vec::from_iter(items.parts().filter(|(_, bits)| *bits != items.rest()));
    if items.rest().is_empty() && parts.iter().map(|it| it.1.len()).sum::<usize>() <= MOST_LISTED {
        let keys = parts.iter().flat_map(|(part, bits)| bits.offsets().map(|it| part.key(it)));
        let (repos, numbers) = split(keys);
        return format!(
            "(repo_id, number) IN (SELECT * FROM unnest({}, {}))",
            binds.add(repos),
            binds.add(numbers)
        );
    }
    // Each part's bits follow one another, and `width_bucket` finds a part's place by a binary
    // search. After each part comes an entry for the parts up to the next, which are not listed.
    let place = |part: Part| f64::from(part.repo.0) * f64::from(1 << 24) + f64::from(part.index);
    parts.sort_by_key(|(part, _)| *part);
    let places = Vec::from_iter(parts.iter().flat_map(|it| [place(it.0), place(it.0) + 0.5]));
    let bits = [items.rest()].into_iter().chain(parts.iter().flat_map(|it| [it.1, items.rest()]));
    format!(
        "get_bit({}, number % {NUMBERS_IN_A_PART} + {NUMBERS_IN_A_PART} * width_bucket(
             (repo_id::bigint * {} + number / {NUMBERS_IN_A_PART})::float8, {})) > 0",
        binds.add(Vec::from_iter(bits.flat_map(|bits| bits.bytes()))),
        1 << 24,
        binds.add(places),
    )
}

/// What starts the names of a clock's columns.
fn prefix(clock: Clock) -> &'static str {
    match clock {
        Clock::Calendar => "",
        Clock::Business => "b_",
    }
}

/// A measure as an expression over `pull_facts`.
pub(super) fn expression(measure: Measure, clock: Clock) -> String {
    let b = prefix(clock);
    let ready = format!("{b}lifetime - {b}draft - {b}closed");
    match measure {
        Measure::TimeToMerge => format!("CASE WHEN state = 'merged' THEN {ready} END"),
        Measure::OpenToMerge => format!("CASE WHEN state = 'merged' THEN {b}lifetime END"),
        Measure::InReview => format!("({ready} - {b}awaiting_review - {b}approved)"),
        Measure::OnMerge => format!("({ready} - {b}on_reviewers - {b}on_author)"),
        Measure::ReReview => format!("(SELECT max(wait) FROM unnest({b}re_reviews) wait)"),
        column => format!("{b}{column}"),
    }
}
