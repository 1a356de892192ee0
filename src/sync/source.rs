//! Which sources there are to read.

use crate::settings::{Settings, Source};
use crate::store::db::Db;
use crate::store::sync::sources;

/// Whether a command-line argument could name something on GitHub.
pub(crate) fn is_source(text: &str) -> bool {
    text.parse::<Source>().is_ok()
}

/// Each of `texts` in its one spelling.
pub(super) fn normalise(texts: &[String]) -> anyhow::Result<Vec<String>> {
    texts.iter().map(|text| Ok(text.parse::<Source>()?.to_string())).collect()
}

/// What the settings and any server's command line ask to have kept current.
pub(super) async fn configured(
    db: &Db,
    settings: &Settings,
    host: Option<&str>,
) -> sqlx::Result<Vec<String>> {
    let mut all = sources::named(db.primary(), host).await?;
    all.extend(settings.repositories.iter().map(|source| source.to_ascii_lowercase()));
    Ok(all)
}
