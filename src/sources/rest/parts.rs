//! The small objects that sit inside pull requests, issues and events.

use std::fmt;

use serde::de::value::MapAccessDeserializer;
use serde::de::{self, IntoDeserializer, MapAccess, Visitor};
use serde::{Deserialize, Deserializer};

use super::{address, repo_or_fallback};
use crate::model::{self, Account, Body, Record, RepoRef, Time};
use crate::sources::address::{Address, parse_repo};
use crate::sources::scalars::Whole;
use crate::sources::{Context, Stamp, Text};

#[derive(Debug, Deserialize)]
#[serde(bound = "'de: 'a", expecting = "an account")]
pub(crate) struct User<'a> {
    login: Option<Text<'a>>,
    id: Option<Whole<i64>>,
    #[serde(rename = "type")]
    kind: Option<Text<'a>>,
}

impl User<'_> {
    pub(crate) fn account(&self) -> Account {
        let id = self.id.map(|id| id.0);
        match (self.login.as_deref().map(str::trim), self.kind.as_deref()) {
            (None | Some(""), _) => Account::ghost(),
            (Some(login), Some("Bot")) => Account::app(id, login),
            (Some(login), _) => Account::user(id, login),
        }
    }
}

/// Whoever wrote something: the ghost if the account is gone.
pub(in crate::sources) fn writer(user: Option<&User<'_>>) -> Account {
    user.map_or_else(Account::ghost, User::account)
}

/// GitHub's schema allows a label to be an object or just its name.
#[derive(Debug)]
pub(in crate::sources) struct Label<'a> {
    pub name: Text<'a>,
}

impl<'de: 'a, 'a> Deserialize<'de> for Label<'a> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        #[derive(Deserialize)]
        struct Named<'a> {
            #[serde(borrow)]
            name: Text<'a>,
        }
        struct LabelVisitor;
        impl<'de> Visitor<'de> for LabelVisitor {
            type Value = Text<'de>;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("a label")
            }

            fn visit_str<E: de::Error>(self, name: &str) -> Result<Self::Value, E> {
                Text::deserialize(name.to_owned().into_deserializer())
            }

            fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<Self::Value, A::Error> {
                Ok(Named::deserialize(MapAccessDeserializer::new(map))?.name)
            }
        }
        Ok(Self { name: deserializer.deserialize_any(LabelVisitor)? })
    }
}

#[derive(Debug, Deserialize)]
#[serde(bound = "'de: 'a", expecting = "a repository")]
pub(crate) struct Repository<'a> {
    pub(in crate::sources) id: Option<Whole<i64>>,
    full_name: Option<Text<'a>>,
    html_url: Option<Text<'a>>,
    url: Option<Text<'a>>,
    updated_at: Option<Text<'a>>,
    private: Option<bool>,
}

impl Repository<'_> {
    pub(crate) fn to_ref(&self) -> Option<RepoRef> {
        let by_url = address(&[&self.html_url, &self.url]).map(|address| address.repo());
        let by_name = self.full_name.as_deref().and_then(parse_repo);
        let repo = match (by_url, by_name) {
            (Some(by_url), Some(by_name)) => RepoRef { host: by_url.host, ..by_name },
            (by_url, by_name) => by_url.or(by_name)?,
        };
        Some(RepoRef { github_id: self.id.map(|id| id.0), ..repo })
    }

    /// Ties the repository's name to its id.
    pub(in crate::sources) fn records(&self) -> Vec<Record> {
        let Some(repo) = self.to_ref() else { return Vec::new() };
        let seen_at = lenient_time(&self.updated_at).unwrap_or_default();
        let visibility = self.visibility(&repo, seen_at);
        let named = Record { repo, seen_at, body: Body::Repo { backfilling: None } };
        [named].into_iter().chain(visibility).collect()
    }

    pub(in crate::sources) fn visibility(&self, repo: &RepoRef, seen_at: Time) -> Option<Record> {
        self.private.map(|is_private| Record::visibility(repo, seen_at, !is_private))
    }
}

/// For dates that people or their tools set freely, where a wild one must not cost the item.
pub(in crate::sources) fn lenient_time(text: &Option<Text<'_>>) -> Option<Time> {
    Stamp::parse(text.as_deref()?).ok().map(|stamp| stamp.0)
}

#[derive(Debug, Deserialize)]
#[serde(bound = "'de: 'a", expecting = "a milestone")]
pub(crate) struct Milestone<'a> {
    pub(in crate::sources) number: Whole<i32>,
    title: Text<'a>,
    html_url: Option<Text<'a>>,
    url: Option<Text<'a>>,
    state: Option<Text<'a>>,
    open_issues: Option<Whole<i32>>,
    closed_issues: Option<Whole<i32>>,
    created_at: Option<Stamp>,
    updated_at: Option<Stamp>,
    closed_at: Option<Stamp>,
    due_on: Option<Text<'a>>,
}

impl Milestone<'_> {
    pub(crate) fn record(&self, repo: &RepoRef) -> Record {
        let time = |stamp: Option<Stamp>| stamp.map(|stamp| stamp.0);
        let milestone = model::Milestone {
            updated_at: time(self.updated_at),
            is_closed: self.state.as_deref().map(|state| state.eq_ignore_ascii_case("closed")),
            created_at: time(self.created_at),
            closed_at: time(self.closed_at),
            due_on: lenient_time(&self.due_on),
            open_items: self.open_issues.map(|count| count.0),
            closed_items: self.closed_issues.map(|count| count.0),
            ..model::Milestone::titled(self.number.0, &self.title)
        };
        let seen_at = milestone.updated_at.or(milestone.created_at).unwrap_or_default();
        Record { repo: repo.clone(), seen_at, body: Body::Milestone(milestone) }
    }

    pub(in crate::sources) fn address(&self) -> Option<Address<'_>> {
        address(&[&self.html_url, &self.url])
    }

    pub(in crate::sources) fn repo(&self, context: &Context) -> Result<RepoRef, String> {
        repo_or_fallback(self.address().map(|address| address.repo()), context)
    }
}
