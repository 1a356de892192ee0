//! Which sources there are to read, and on which forge each is.

use std::collections::{BTreeMap, HashMap};

use crate::model::{Forge, patterns_covering};
use crate::settings::{Settings, Source};
use crate::sources::forges::Forges;
use crate::store::db::Db;
use crate::store::sync::{jobs, sources};

/// Each of `texts` in its one spelling.
pub(crate) fn normalise(texts: &[String]) -> anyhow::Result<Vec<String>> {
    texts.iter().map(|text| Ok(text.parse::<Source>()?.to_string())).collect()
}

/// Sources, sorted by where they are.
#[derive(Default)]
pub(crate) struct Plan {
    /// Paths by the host that is asked for them.
    pub by_host: BTreeMap<String, Vec<String>>,
    /// Those that are on no forge that is connected, each with a line that says what to do.
    pub unplaced: Vec<(String, String)>,
}

impl Plan {
    /// `sources` must be in their one spelling. Without a database, none counts as read before.
    pub(crate) async fn of(
        db: Option<&Db>,
        forges: &Forges,
        sources: &[String],
    ) -> sqlx::Result<Self> {
        let has_choice =
            forges.all.iter().any(|one| one.forge != Forge::default() && one.is_set_up());
        let mut earlier = HashMap::new();
        if let Some(db) = db.filter(|_| has_choice) {
            for (host, source) in jobs::read_before(db.primary(), sources).await? {
                // That job may be another source's, which names its host.
                if !sources.contains(&format!("{host}/{source}")) {
                    earlier.entry(source).or_insert(host);
                }
            }
        }
        let mut plan = Self::default();
        for source in sources {
            match forges.place(source, earlier.get(source).map(String::as_str)) {
                Ok((forge, path)) => {
                    let host = forges.get(forge).host().unwrap_or_default();
                    plan.by_host.entry(host).or_default().push(path);
                }
                Err(error) => plan.unplaced.push((source.clone(), format!("{error:#}"))),
            }
        }
        Ok(plan)
    }

    /// What the settings and any server's command line ask to have kept current.
    pub(super) async fn configured(
        db: &Db,
        forges: &Forges,
        settings: &Settings,
    ) -> sqlx::Result<Self> {
        let mut named = sources::named(db.primary()).await?;
        let unplaced = named.extract_if(.., |(host, _)| host.is_empty()).map(|(_, source)| source);
        let listed = settings.repositories.iter().map(|source| source.to_ascii_lowercase());
        let sources = Vec::from_iter(listed.chain(unplaced));
        let mut plan = Self::of(Some(db), forges, &sources).await?;
        for (host, path) in named {
            plan.by_host.entry(host).or_default().push(path);
        }
        Ok(plan)
    }

    pub(crate) fn on(&self, host: &str) -> &[String] {
        self.by_host.get(host).map_or(&[], Vec::as_slice)
    }

    /// Whether a source on this host is the repository, or a pattern that covers it.
    pub(super) fn covers(&self, host: &str, path: &str) -> bool {
        let (path, sources) = (path.to_ascii_lowercase(), self.on(host));
        sources.contains(&path)
            || patterns_covering(&path).any(|pattern| sources.contains(&pattern))
    }
}
