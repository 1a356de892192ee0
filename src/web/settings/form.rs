//! A section of the settings as forms, and a posted form as the section's new value.
//!
//! Each section is seen as a list of entries, each a JSON object with one value for each field.
//! The settings' own types then check the result, so the file and the browser agree.

use serde_json::{Map, Value, json};

use super::edit::Refusal;
use crate::model::{Params, Query};
use crate::settings::{Past, query_in};
use crate::web::fields::Fields;

pub(super) struct Section {
    /// Its key in the settings.
    pub key: &'static str,
    pub title: &'static str,
    pub help: &'static str,
    pub shape: Shape,
    pub fields: &'static [Field],
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Shape {
    /// One field, called `value`.
    Value,
    Table,
    /// Each has the words for one entry.
    List(&'static str),
    /// The field `name` is the key. The value is the field `value`, or else a table of the others.
    Map(&'static str),
    /// Tables of a filter's parameters, each as one field called `filter`.
    Filters(&'static str),
}

pub(super) struct Field {
    /// A dot leads into a table.
    pub name: &'static str,
    pub label: &'static str,
    pub kind: Kind,
    pub hint: &'static str,
    pub is_required: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Kind {
    Text,
    Number,
    Date,
    Time,
    Zone,
    Flag,
    Days,
    /// One value on each line.
    Lines,
    /// Values with commas, spaces or line breaks between them.
    Words,
    Choice(Choices),
    /// It is stored apart and encrypted, and is never shown.
    Secret,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Choices {
    Fixed(&'static [(&'static str, &'static str)]),
    BotRoles,
    Metrics,
    Destinations,
    Boards,
}

pub(super) const fn field(name: &'static str, label: &'static str, kind: Kind) -> Field {
    Field { name, label, kind, hint: "", is_required: false }
}

impl Field {
    pub(super) const fn hinting(self, hint: &'static str) -> Self {
        Self { hint, ..self }
    }

    pub(super) const fn required(self) -> Self {
        Self { is_required: true, ..self }
    }

    pub(super) const fn optional(self) -> Self {
        Self { is_required: false, ..self }
    }

    /// The entry's values for this field, as the form posts them.
    pub(super) fn texts(&self, entry: &Value) -> Vec<String> {
        let text = |value: &Value| value.as_str().map_or(value.to_string(), str::to_owned);
        match (self.name.split('.').fold(entry, |value, key| &value[key]), self.kind) {
            (Value::Null | Value::Bool(false), _) => Vec::new(),
            (Value::Array(days), Kind::Days) => days.iter().map(text).collect(),
            (Value::Array(values), kind) => {
                vec![Vec::from_iter(values.iter().map(text)).join(if kind == Kind::Lines {
                    "\n"
                } else {
                    ", "
                })]
            }
            (value, _) => vec![text(value)],
        }
    }

    /// `None` leaves the field at its default.
    fn read(&self, posted: &Fields) -> Result<Option<Value>, Refusal> {
        let text = posted.get(self.name);
        let list = |marks: &[char]| {
            json!(Vec::from_iter(text.split(marks).map(str::trim).filter(|part| !part.is_empty())))
        };
        Ok(Some(match self.kind {
            _ if text.is_empty() && self.is_required => {
                return Err(Refusal::of_field(self.name, "This is required"));
            }
            Kind::Flag => json!(!text.is_empty()),
            Kind::Lines => list(&['\n']),
            Kind::Words if !text.is_empty() || !self.name.contains('.') => list(&['\n', ',', ' ']),
            Kind::Secret => return Ok(None),
            _ if text.is_empty() => return Ok(None),
            Kind::Days => json!(Vec::from_iter(posted.all(self.name))),
            Kind::Number => json!(
                text.parse::<u32>()
                    .ok()
                    .filter(|number| *number > 0)
                    .ok_or_else(|| Refusal::of_field(self.name, "Write a whole number from 1"))?
            ),
            _ => json!(text),
        }))
    }

    /// Whether a mistake with this path is in this field.
    pub(super) fn is_at(&self, path: &[String]) -> bool {
        path.ends_with(&Vec::from_iter(self.name.split('.').map(str::to_owned)))
    }
}

impl Section {
    /// The words for one entry, if it has any number of them.
    pub(super) fn noun(&self) -> Option<&'static str> {
        match self.shape {
            Shape::Value | Shape::Table => None,
            Shape::List(noun) | Shape::Map(noun) | Shape::Filters(noun) => Some(noun),
        }
    }

    pub(super) fn is_dated(&self) -> bool {
        Past::dates(self.key)
    }

    fn has_plain_values(&self) -> bool {
        self.fields.iter().any(|field| field.name == "value")
    }

    pub(super) fn entries(&self, value: &Value) -> Vec<Value> {
        let listed = value.as_array().into_iter().flatten();
        match self.shape {
            Shape::Value => vec![json!({"value": value})],
            Shape::Table => vec![value.clone()],
            Shape::List(_) => listed.cloned().collect(),
            Shape::Filters(_) => listed.map(|rule| json!({"filter": filter_text(rule)})).collect(),
            Shape::Map(_) => {
                let entry = |(name, value): (&String, &Value)| {
                    let mut entry = if self.has_plain_values() {
                        json!({"value": value})
                    } else {
                        value.clone()
                    };
                    entry["name"] = json!(name);
                    entry
                };
                value.as_object().into_iter().flatten().map(entry).collect()
            }
        }
    }

    /// The opposite of [`Self::entries`]. `None` is the default.
    pub(super) fn value(&self, mut entries: Vec<Value>) -> Result<Option<Value>, Refusal> {
        Ok(match self.shape {
            Shape::Value => entries.pop().and_then(|entry| entry.get("value").cloned()),
            Shape::Table => entries.pop().filter(|entry| *entry != json!({})),
            Shape::List(_) => Some(entries.into()),
            Shape::Filters(_) => Some(
                entries
                    .iter()
                    .map(|entry| filter_rule(entry["filter"].as_str().unwrap_or_default()))
                    .collect::<Result<_, _>>()?,
            ),
            Shape::Map(_) => {
                let mut all = Map::new();
                for mut entry in entries {
                    let name = entry
                        .as_object_mut()
                        .and_then(|entry| entry.remove("name"))
                        .unwrap_or_default();
                    let name = name.as_str().unwrap_or_default();
                    if all.keys().any(|known| known.eq_ignore_ascii_case(name)) {
                        return Err(Refusal::of_field(
                            "name",
                            format!("{name} is in the list already"),
                        ));
                    }
                    all.insert(
                        name.to_owned(),
                        if self.has_plain_values() { entry["value"].take() } else { entry },
                    );
                }
                Some(all.into())
            }
        })
    }

    pub(super) fn shows_alike(&self, one: &Value, other: &Value) -> bool {
        let filled = |field: &Field, entry| field.texts(entry).concat();
        self.fields.iter().all(|field| filled(field, one) == filled(field, other))
    }

    pub(super) fn read(&self, posted: &Fields) -> Result<Value, Refusal> {
        let mut entry = json!({});
        for field in self.fields {
            if let Some(value) = field.read(posted)? {
                *field.name.split('.').fold(&mut entry, |table, key| &mut table[key]) = value;
            }
        }
        Ok(entry)
    }
}

fn filter_text(rule: &Value) -> String {
    let add = |query: Query, (name, values): (&String, &Value)| {
        query.and_all(name, values.as_array().into_iter().flatten().filter_map(Value::as_str))
    };
    rule.as_object()
        .into_iter()
        .flatten()
        .fold(Query::default(), add)
        .to_string()
        .trim_start_matches('?')
        .to_owned()
}

fn filter_rule(text: &str) -> Result<Value, Refusal> {
    let params = Params::parse(&query_in(text)).map_err(|bad| Refusal::of_field("filter", bad))?;
    let mut rule = std::collections::BTreeMap::<_, Vec<_>>::new();
    params
        .to_query()
        .pairs()
        .iter()
        .for_each(|(name, value)| rule.entry(name.clone()).or_default().push(value.clone()));
    Ok(json!(rule))
}

#[test]
fn every_section_has_a_form_that_gives_back_what_it_was_given() {
    let example = include_str!("../../../turnaround.example.toml").replace("\n# ", "\n");
    let settings: crate::settings::Settings = toml::from_str(&example).unwrap();
    let mut layers = crate::settings::Layers::default();
    for (key, value) in settings.sections() {
        let section = super::catalog::section(&key).unwrap_or_else(|| panic!("{key} has no form"));
        let post = |entry: &Value| {
            let texts = section.fields.iter().flat_map(|field| {
                field.texts(entry).into_iter().map(|text| (field.name.to_owned(), text))
            });
            section.read(&Fields::of(texts.collect())).ok().expect(&key)
        };
        let again =
            section.value(section.entries(&value).iter().map(post).collect()).ok().expect(&key);
        layers.stored.extend(again.map(|value| (key, value)));
    }
    assert_eq!(layers.merged().unwrap(), settings);
}
