//! Query strings: reading one with nothing left over, and writing one.

use std::fmt::{self, Display};
use std::str::FromStr;

use chrono::NaiveDate;
use serde::de::{DeserializeOwned, Error};
use serde::{Deserialize, Deserializer};
use serde_json::{Map, Value, json};
use url::form_urlencoded;
use utoipa::IntoParams;
use utoipa::openapi::path::ParameterIn;

use super::parse_day;

/// The most values that one parameter may have.
const MOST_VALUES: usize = 1000;
const LONGEST_VALUE: usize = 512;

/// What mail, chat and advertising tools add to links.
const TRACKING: &[&str] =
    &["fbclid", "gclid", "msclkid", "dclid", "yclid", "igshid", "mc_cid", "mc_eid", "_ga", "_gl"];

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("parameter `{name}`: {cause}")]
pub struct BadParam {
    pub name: String,
    pub cause: String,
}

impl BadParam {
    pub fn new(name: &str, cause: impl Display) -> Self {
        Self { name: name.chars().take(80).collect(), cause: cause.to_string() }
    }
}

/// Parameters not yet taken. Empty ones, as forms send them, count as absent.
#[derive(Debug, Clone, Default)]
pub struct Params(Vec<(String, String)>);

impl Params {
    pub fn parse(query: &str) -> Result<Self, BadParam> {
        let mut pairs = Vec::new();
        for (name, value) in form_urlencoded::parse(query.as_bytes()) {
            let value = value.trim();
            if value.is_empty() || name.starts_with("utm_") || TRACKING.contains(&&*name) {
                continue;
            }
            if value.len() > LONGEST_VALUE {
                return Err(BadParam::new(
                    &name,
                    format!("over the limit of {LONGEST_VALUE} bytes"),
                ));
            }
            if value.contains('\0') {
                return Err(BadParam::new(&name, "holds a NUL character"));
            }
            pairs.push((name.into_owned(), value.to_owned()));
        }
        Ok(Self(pairs))
    }

    pub fn many(&mut self, name: &str) -> Result<Vec<String>, BadParam> {
        let taken = self.0.extract_if(.., |(given, _)| given == name);
        let mut values = Vec::from_iter(taken.map(|(_, value)| value));
        if values.len() > MOST_VALUES {
            return Err(BadParam::new(name, format!("over the limit of {MOST_VALUES} values")));
        }
        let mut seen = std::collections::HashSet::new();
        values.retain(|value| seen.insert(value.clone()));
        Ok(values)
    }

    pub fn one_with<T, E: Display>(
        &mut self,
        name: &str,
        read: impl Fn(&str) -> Result<T, E>,
    ) -> Result<Option<T>, BadParam> {
        match self.many(name)?.as_slice() {
            [] => Ok(None),
            [value] => read(value)
                .map(Some)
                .map_err(|cause| BadParam::new(name, format!("cannot use {value:?}: {cause}"))),
            _ => Err(BadParam::new(name, "given more than once")),
        }
    }

    pub fn one<T: FromStr<Err: Display>>(&mut self, name: &str) -> Result<Option<T>, BadParam> {
        self.one_with(name, str::parse)
    }

    pub fn flag(&mut self, name: &str) -> Result<Option<bool>, BadParam> {
        self.one_with(name, |text| match text {
            "true" | "1" => Ok(true),
            "false" | "0" => Ok(false),
            _ => Err("expected true or false"),
        })
    }

    pub fn number(&mut self, name: &str, least: u32, most: u32) -> Result<Option<u32>, BadParam> {
        self.one_with(name, |text| {
            let number = text.parse().ok().filter(|number| (least..=most).contains(number));
            number.ok_or_else(|| format!("expected a whole number from {least} to {most}"))
        })
    }

    pub fn day(&mut self, name: &str) -> Result<Option<NaiveDate>, BadParam> {
        self.one_with(name, read_day)
    }

    /// Takes the parameters that are fields of `T`. Their types and limits come from the same
    /// description as the OpenAPI document, so the two cannot differ.
    pub fn take<T: IntoParams + DeserializeOwned>(&mut self) -> Result<T, BadParam> {
        let mut given = Map::new();
        for parameter in T::into_params(|| Some(ParameterIn::Query)) {
            let name = parameter.name;
            if self.0.iter().all(|(given, _)| *given != name) {
                if json!(parameter.required) == true {
                    return Err(BadParam::new(&name, "is required"));
                }
                continue;
            }
            let schema = json!(parameter.schema);
            let limit = |bound: &str| schema[bound].as_f64().map(|limit| limit as u32);
            let (least, most) =
                (limit("minimum").unwrap_or(0), limit("maximum").unwrap_or(u32::MAX));
            let value = match schema["type"].as_str() {
                Some("array") => json!(self.many(&name)?),
                Some("boolean") => json!(self.flag(&name)?),
                Some("integer") => json!(self.number(&name, least, most)?),
                _ => json!(self.one::<String>(&name)?),
            };
            given.insert(name, value);
        }
        let given = Value::Object(given);
        serde_path_to_error::deserialize(&given).map_err(|error| {
            let path = error.path().to_string();
            let (name, index) = path.split_once('[').unwrap_or((&path, ""));
            let place = index.trim_end_matches(']').parse::<usize>().ok();
            let value = place.map_or(&given[name], |place| &given[name][place]);
            BadParam::new(name, format!("cannot use {value}: {}", error.inner()))
        })
    }

    /// Refuses whatever nobody took.
    pub fn finish(&self) -> Result<(), BadParam> {
        let Some((name, _)) = self.0.first() else { return Ok(()) };
        let dimension = crate::model::dimensions::named(name.trim_start_matches("not_"));
        let advice = dimension.err().map(|names| format!("; for a dimension, {names}"));
        Err(BadParam::new(name, format!("not known here{}", advice.unwrap_or_default())))
    }

    pub fn to_query(&self) -> Query {
        Query(self.0.clone())
    }
}

/// For a field whose text needs reading by a function.
pub(crate) fn read_with<'de, D: Deserializer<'de>, T, E: Display>(
    from: D,
    read: impl Fn(&str) -> Result<T, E>,
) -> Result<Option<T>, D::Error> {
    read(&String::deserialize(from)?).map(Some).map_err(D::Error::custom)
}

pub(crate) fn day<'de, D: Deserializer<'de>>(from: D) -> Result<Option<NaiveDate>, D::Error> {
    read_with(from, read_day)
}

fn read_day(text: &str) -> Result<NaiveDate, &'static str> {
    parse_day(text).ok_or("expected a day like 2026-03-31, from 1970 to 2999")
}

/// A query string being written. It displays with its `?`, or as nothing when it is empty.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Query(Vec<(String, String)>);

impl Query {
    pub fn pairs(&self) -> &[(String, String)] {
        &self.0
    }

    /// Adds a value beside any that the parameter has.
    pub fn and(mut self, name: &str, value: impl Display) -> Self {
        self.0.push((name.to_owned(), value.to_string()));
        self
    }

    pub fn and_all(self, name: &str, values: impl IntoIterator<Item = impl Display>) -> Self {
        values.into_iter().fold(self, |query, value| query.and(name, value))
    }

    /// Replaces the parameter's values with this one.
    pub fn with(self, name: &str, value: impl Display) -> Self {
        self.without(&[name]).and(name, value)
    }

    pub fn without(mut self, names: &[&str]) -> Self {
        self.0.retain(|(name, _)| !names.contains(&name.as_str()));
        self
    }

    pub fn without_value(mut self, name: &str, value: &str) -> Self {
        self.0.retain(|pair| (pair.0.as_str(), pair.1.as_str()) != (name, value));
        self
    }

    /// Names the filter that navigation returns to, unless it is too long for a parameter.
    pub(crate) fn returning_to(self, filter: &Self) -> Self {
        let text = filter.to_string();
        match text.strip_prefix('?').filter(|text| text.len() <= LONGEST_VALUE) {
            Some(text) => self.with("back", text),
            None => self,
        }
    }

    /// For a link with which the reader chooses a filter, or that is kept or shared.
    pub(crate) fn chosen(self) -> Self {
        self.without(&["back"])
    }

    pub fn join(mut self, other: &Self) -> Self {
        self.0.extend_from_slice(&other.0);
        self
    }
}

impl Display for Query {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.0.is_empty() {
            return Ok(());
        }
        let text = form_urlencoded::Serializer::new(String::new()).extend_pairs(&self.0).finish();
        // Both are safe in a query, and `repo=owner/name` is easier to read.
        write!(f, "?{}", text.replace("%2F", "/").replace("%3A", ":"))
    }
}
