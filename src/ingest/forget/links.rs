//! Withdraws the links and pinned charts that name forgotten people, and clears such notes.

use anyhow::Result;
use serde_json::Value;

use super::aliases::Aliases;
use crate::analysis::Rules;
use crate::ingest::Writer;
use crate::store::ops::erase::Place::{
    BoardName, FrozenChart, FrozenQuery, PinNote, PinQuery, ShareQuery,
};

/// Returns the number of frozen links withdrawn.
pub(super) async fn withdraw(writer: &mut Writer, aliases: &Aliases) -> Result<u64> {
    let (rules, logins) = (writer.rules.clone(), aliases.logins());
    let mut frozen_links = 0;
    for place in [ShareQuery, PinQuery, PinNote, BoardName, FrozenQuery, FrozenChart] {
        let names_them = |text: &str| match place {
            ShareQuery | PinQuery | FrozenQuery => aliases.in_query(&rules, text) != text,
            PinNote | BoardName => aliases.is_spelled_in(text),
            FrozenChart => serde_json::from_str(text)
                .is_ok_and(|frozen| frozen_names_them(&frozen, aliases, &rules)),
        };
        let rows = place.containing(writer.conn(), &logins).await?.into_iter();
        let ids = Vec::from_iter(rows.filter(|(_, text)| names_them(text)).map(|(id, _)| id));
        let cleared = place.clear(writer.conn(), &ids).await?;
        if [FrozenQuery, FrozenChart].contains(&place) {
            frozen_links += cleared;
        }
    }
    Ok(frozen_links)
}

/// A frozen board has a title, and each chart with its note.
fn frozen_names_them(frozen: &Value, aliases: &Aliases, rules: &Rules) -> bool {
    let in_note = |note: &Value| note.as_str().is_some_and(|note| aliases.is_spelled_in(note));
    let in_chart = |chart| chart_names_them(chart, aliases, rules);
    match frozen["charts"].as_array() {
        Some(slides) => {
            in_note(&frozen["title"])
                || slides.iter().any(|slide| in_chart(&slide[0]) || in_note(&slide[1]))
        }
        None => in_chart(frozen),
    }
}

/// A chart names a person in a row, a line or a marker. Its own words, such as "Jan" on an axis or
/// "median" in its title, name nobody.
fn chart_names_them(chart: &Value, aliases: &Aliases, rules: &Rules) -> bool {
    let texts = |list: &str, field: &'static str| {
        chart[list].as_array().into_iter().flatten().filter_map(move |entry| entry[field].as_str())
    };
    let is_theirs = |name: &str| {
        aliases.in_branch(rules, name, |_| true) != name || aliases.in_mentions(name) != name
    };
    let has_named_lines = chart["has_peers"] == true;
    texts("rows", "key").any(is_theirs)
        || texts("rows", "label").any(|label| aliases.in_mentions(label) != label)
        || (has_named_lines && texts("columns", "name").any(is_theirs))
        || texts("markers", "text").any(|text| aliases.is_spelled_in(text))
}
