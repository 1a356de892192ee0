//! Finds forgotten people's logins in text, and puts their anonymous ones in their place.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use percent_encoding::percent_decode_str;
use regex::{Captures, Regex};
use sqlx::PgConnection;
use url::form_urlencoded;

use crate::analysis::Rules;
use crate::ingest::forgotten::Forgotten;
use crate::model::dimensions::{self, Values};
use crate::model::tool_of_branch;
use crate::store::ops::erase;

/// No login on GitHub has a dot.
pub(super) const ALIAS_PREFIX: &str = "anonymous.";

/// A word that may be a login, with the `@` of a mention but not that of an email address.
static WORD: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(\B@)?(anonymous\.[0-9a-f]{8}|[\w-]+)").expect("the pattern is valid")
});

/// GitHub's editor names a branch `LOGIN-patch-1`.
const EDITOR_BRANCH: &str = "-patch-";

/// Anonymous logins, by the logins in lower case that they replace.
#[derive(Default)]
pub(super) struct Aliases(BTreeMap<String, String>);

impl Aliases {
    /// Only hashes of the logins are stored, so each word of `texts` is tested against those.
    pub(super) async fn in_texts(
        conn: &mut PgConnection,
        texts: &[impl AsRef<str> + Sync],
    ) -> sqlx::Result<Self> {
        let forgotten = Forgotten::read(conn).await?;
        Self::among(conn, &forgotten, texts).await
    }

    /// A login that another account has now is theirs, and is left alone.
    pub(super) async fn among(
        conn: &mut PgConnection,
        forgotten: &Forgotten,
        texts: &[impl AsRef<str> + Sync],
    ) -> sqlx::Result<Self> {
        if forgotten.is_empty() {
            return Ok(Self::default());
        }
        let with_alias = |word: String| {
            let alias = forgotten.login_in_place_of(&word)?.to_owned();
            Some((word, alias))
        };
        let words = BTreeSet::from_iter(texts.iter().flat_map(|text| words(text.as_ref())));
        let with_hosts = Vec::from_iter(words.iter().flat_map(|word| forgotten.on_each_host(word)));
        let mut aliases =
            Self(words.into_iter().filter_map(with_alias).chain(with_hosts).collect());
        if !aliases.is_empty() {
            let taken = erase::held_by_others(conn, &aliases.logins(), &[]).await?;
            aliases.0.retain(|login, _| !taken.contains(login));
        }
        Ok(aliases)
    }

    pub(super) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(super) fn logins(&self) -> Vec<String> {
        self.0.keys().cloned().collect()
    }

    pub(super) fn pairs(&self) -> impl Iterator<Item = (&String, &String)> {
        self.0.iter()
    }

    pub(super) fn of(&self, login: &str) -> Option<&str> {
        self.0.get(&login.to_lowercase()).map(String::as_str)
    }

    /// For text that is one login, with or without its `@`.
    pub(super) fn in_login(&self, text: &str) -> String {
        let login = text.trim().trim_start_matches('@');
        self.of(login).map_or_else(|| text.to_owned(), |alias| text.replacen(login, alias, 1))
    }

    pub(super) fn in_mentions(&self, text: &str) -> String {
        self.in_words(text, |_| false)
    }

    /// For a note, in which a login may stand without its `@`. "Jan" is taken for the month.
    pub(super) fn in_prose(&self, text: &str) -> String {
        self.in_words(text, |word| {
            let is_date =
                word.parse::<chrono::Month>().is_ok() || word.parse::<chrono::Weekday>().is_ok();
            !(is_date && word.starts_with(char::is_uppercase))
        })
    }

    fn in_words(&self, text: &str, counts_without_at: impl Fn(&str) -> bool) -> String {
        let replace = |found: &Captures<'_>| {
            let (at, word) = (found.get(1).map_or("", |at| at.as_str()), &found[2]);
            let alias = self.of(word).filter(|_| !at.is_empty() || counts_without_at(word));
            format!("{at}{}", alias.unwrap_or(word))
        };
        WORD.replace_all(text, replace).into_owned()
    }

    /// Replaces whole segments, with the aliases that `is_wanted` accepts. The name of a long-lived
    /// branch or of a tool's says what the pull request is, so it stays.
    pub(super) fn in_branch(
        &self,
        rules: &Rules,
        name: &str,
        is_wanted: impl Fn(&str) -> bool,
    ) -> String {
        if rules.long_lived.iter().any(|known| known.matches(name))
            || tool_of_branch(name).is_some()
        {
            return name.to_owned();
        }
        let replace = |segment: &str| {
            let login = without_editor_suffix(segment);
            let alias = self.of(login).filter(|alias| is_wanted(alias));
            format!("{}{}", alias.unwrap_or(login), &segment[login.len()..])
        };
        Vec::from_iter(name.split('/').map(replace)).join("/")
    }

    /// For the value of a filter's parameter. A label or a team that is spelled like a login stays.
    pub(super) fn in_parameter(&self, rules: &Rules, parameter: &str, value: &str) -> String {
        let name = parameter.strip_prefix("not_").unwrap_or(parameter);
        match dimensions::named(name).map(|dimension| dimension.values) {
            Ok(Values::People | Values::Owners) => self.in_login(value),
            Ok(Values::Branches) => self.in_branch(rules, value, |_| true),
            Err(_) if name == "person" => self.in_login(value),
            _ => value.to_owned(),
        }
    }

    /// For a query string. Pairs that name nobody keep their spelling.
    pub(super) fn in_query(&self, rules: &Rules, query: &str) -> String {
        let replace = |pair: &str| {
            let (name, value) = form_urlencoded::parse(pair.as_bytes()).next()?;
            let replaced = self.in_parameter(rules, name.trim_start_matches('?'), &value);
            let encoded = String::from_iter(form_urlencoded::byte_serialize(replaced.as_bytes()));
            (replaced != value).then(|| format!("{name}={encoded}"))
        };
        Vec::from_iter(query.split('&').map(|pair| replace(pair).unwrap_or(pair.into()))).join("&")
    }

    /// Whether one of the logins stands in `text` as a word, whatever it means there.
    pub(super) fn is_spelled_in(&self, text: &str) -> bool {
        self.in_prose(text) != text
    }
}

/// Returns every word that may be a login, in lower case. The text may be JSON or a query string.
fn words(text: &str) -> Vec<String> {
    let decoded = percent_decode_str(text).decode_utf8_lossy().replace("\\n", " ").to_lowercase();
    let found = WORD.captures_iter(&decoded);
    found
        .flat_map(|found| [&found[2], without_editor_suffix(&found[2])].map(str::to_owned))
        .collect()
}

fn without_editor_suffix(segment: &str) -> &str {
    match segment.rsplit_once(EDITOR_BRANCH) {
        Some((login, number)) if number.parse::<u32>().is_ok() => login,
        _ => segment,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn aliases() -> Aliases {
        let pairs = [("jan", "anonymous.0000000a"), ("release", "R"), ("anonymous", "A")];
        Aliases(pairs.map(|(login, alias)| (login.to_owned(), alias.to_owned())).into())
    }

    #[test]
    fn a_login_is_replaced_only_where_it_means_the_person() {
        let (aliases, rules) = (aliases(), Rules::of(Default::default()));
        let short = |text: String| text.replace("anonymous.0000000a", "X");
        let title = "Ask @Jan (@jan), not jan, @janet, @jan-b, x@jan or @anonymous.0000000a";
        let expected = "Ask @X (@X), not jan, @janet, @jan-b, x@jan or @X";
        assert_eq!(short(aliases.in_mentions(title)), expected);
        assert_eq!(short(aliases.in_prose("jan and @Jan left in Jan")), "X and @X left in Jan");
        for (branch, expected) in [
            ("Jan/fix", "X/fix"),
            ("users/jan/fix", "users/X/fix"),
            ("jan-patch-2", "X-patch-2"),
            ("jan-report/janet", "jan-report/janet"),
            ("release/1.2", "release/1.2"),
        ] {
            assert_eq!(short(aliases.in_branch(&rules, branch, |_| true)), expected);
        }
        let query = "?not_author=JAN&label=jan&code_owner=%40jan&team=a+b&head=jan/*";
        let expected = "?not_author=X&label=jan&code_owner=%40X&team=a+b&head=X%2F*";
        assert_eq!(short(aliases.in_query(&rules, query)), expected);
    }
}
