//! `as_of`: what has changed since then is analysed again from its events up to that moment.

use super::sql::Binds;
use super::{Reader, Result};
use crate::analysis::{Timeline, analyse};
use crate::model::ItemKey;
use crate::store::rows::FactRows;
use crate::store::{items, people};

const CHUNK: usize = 500;

impl Reader {
    pub(super) async fn replay(&mut self) -> Result<Option<FactRows>> {
        let Some(as_of) = self.filter.as_of else { return Ok(None) };
        let mut binds = Binds::default();
        let (in_repos, moment) = (self.in_repos(&mut binds), binds.add(as_of));
        let sql = format!(
            "SELECT repo_id, number FROM items
             WHERE {in_repos} AND opened_at <= {moment} AND changed_at > {moment}"
        );
        let mut rows = FactRows::default();
        for keys in self.all::<ItemKey>(sql, binds).await?.chunks(CHUNK) {
            let items = items::load(&mut self.snapshot, keys).await?;
            let named = Vec::from_iter(items.iter().map(|(key, item)| (key.0, item)));
            let cast = people::cast_of(&mut self.snapshot, &self.rules, &named).await?;
            for (key, item) in &items {
                let timeline = Timeline::in_repo(key.0, item, &self.rules, &cast);
                if let Some(then) = timeline.and_then(|timeline| timeline.until(as_of)) {
                    rows.add(*key, item.kind, &analyse(&then, &self.rules, &cast));
                }
            }
        }
        Ok(Some(rows))
    }
}
