//! The API's reference page, generated from the OpenAPI document.

use std::collections::BTreeMap;

use askama::Template;
use serde_json::Value;

use super::{Layout, Page, render};
use crate::charts::catalog;
use crate::model::{ListFilter, Paging};
use crate::reports;
use crate::web::openapi::DOCUMENT;
use crate::web::request_context::RequestContext;

#[derive(Template)]
#[template(path = "reference.html")]
struct Reference {
    layout: Layout,
    origin: String,
    about: &'static str,
    filter: Vec<Field>,
    operations: Vec<Operation>,
    schemas: BTreeMap<&'static str, Schema>,
    charts: Vec<&'static str>,
}

struct Operation {
    id: &'static str,
    summary: &'static str,
    path: &'static str,
    example: Option<String>,
    parameters: Vec<Field>,
    reply: &'static str,
}

struct Schema {
    about: Vec<Phrase>,
    fields: Vec<Field>,
}

struct Field {
    name: &'static str,
    kind: String,
    /// The schema that its kind refers to.
    schema: Option<&'static str>,
    about: Vec<Phrase>,
}

/// Text, and whether it is code.
type Phrase = (&'static str, bool);

pub(super) async fn page(request: RequestContext) -> Page {
    let view = request.open().await?;
    let layout = Layout { bar: None, ..Layout::new(&request, &view, "API") };
    // Examples for single items need ones that exist.
    let pull =
        reports::pulls::report(&view, &ListFilter::default(), &Paging::first(1))?.pulls.pop();
    let milestone = view.reader().milestones().min_by_key(|m| (m.repo_id, m.newest.number));
    let milestone =
        milestone.map(|m| (view.reader().repo_name(m.repo_id).to_owned(), m.newest.number));
    let example = |template: &str| {
        let (repo, number) = match template {
            _ if !template.contains('{') => return Some(template.to_owned()),
            _ if template.contains("/pulls/") => {
                pull.as_ref().map(|pull| (pull.repo.clone(), pull.number))?
            }
            _ => milestone.clone()?,
        };
        Some(template.replace("{owner}/{name}", &repo).replace("{number}", &number.to_string()))
    };

    let document: &'static Value = &DOCUMENT;
    let mut paths =
        Vec::from_iter(entries(&document["paths"]).map(|(path, item)| (path, &item["get"])));
    paths.sort_by_key(|(_, operation)| operation["x-order"].as_u64());
    let parameters =
        |operation: &'static Value| operation["parameters"].as_array().into_iter().flatten();
    let parameter = |p: &'static Value| field(text(&p["name"]), &p["schema"], &p["description"]);
    // The first endpoint takes the filter and nothing else.
    let shared =
        Vec::from_iter(paths.first().into_iter().flat_map(|(_, operation)| parameters(operation)));
    let operation = |(path, operation): &(&'static str, &'static Value)| Operation {
        id: text(&operation["operationId"]),
        summary: text(&operation["summary"]),
        path,
        example: example(text(&operation["x-example"])),
        parameters: parameters(operation).filter(|p| !shared.contains(p)).map(parameter).collect(),
        reply: referred(&operation["responses"]["200"]["content"]["application/json"]["schema"])
            .unwrap_or_default(),
    };
    let schema = |(name, schema): (_, &'static Value)| {
        (name, Schema { about: phrases(&schema["description"]), fields: fields(schema) })
    };
    render(&Reference {
        layout,
        origin: request.origin.clone(),
        about: text(&document["info"]["description"]),
        filter: shared.iter().copied().map(parameter).collect(),
        operations: paths.iter().map(operation).collect(),
        schemas: entries(&document["components"]["schemas"])
            .map(schema)
            .filter(|(_, s)| !s.fields.is_empty())
            .collect(),
        charts: catalog::names(),
    })
}

fn text(value: &'static Value) -> &'static str {
    value.as_str().unwrap_or_default()
}

fn entries(value: &'static Value) -> impl Iterator<Item = (&'static str, &'static Value)> {
    value.as_object().into_iter().flatten().map(|(name, value)| (name.as_str(), value))
}

fn phrases(description: &'static Value) -> Vec<Phrase> {
    text(description).split('`').zip([false, true].into_iter().cycle()).collect()
}

fn referred(schema: &'static Value) -> Option<&'static str> {
    schema["$ref"].as_str()?.rsplit('/').next()
}

fn resolved(schema: &'static Value) -> &'static Value {
    referred(schema).map_or(schema, |name| &DOCUMENT["components"]["schemas"][name])
}

/// With those of the schemas that it is made of.
fn fields(schema: &'static Value) -> Vec<Field> {
    let parts =
        schema["allOf"].as_array().into_iter().flatten().flat_map(|part| fields(resolved(part)));
    parts
        .chain(entries(&schema["properties"]).map(|(name, p)| field(name, p, &p["description"])))
        .collect()
}

fn field(name: &'static str, schema: &'static Value, description: &'static Value) -> Field {
    let (kind, schema) = kind(schema);
    Field { name, kind, schema, about: phrases(description) }
}

fn kind(schema: &'static Value) -> (String, Option<&'static str>) {
    let joined =
        |values: &'static [Value], joint| Vec::from_iter(values.iter().map(text)).join(joint);
    if let Some(values) = resolved(schema)["enum"].as_array() {
        (joined(values, " | "), None)
    } else if let Some(name) = referred(schema) {
        (name.to_owned(), Some(name))
    } else if let Some(choice) =
        schema["oneOf"].as_array().and_then(|all| all.iter().find(|one| one["type"] != "null"))
    {
        let (kind, name) = kind(choice);
        (format!("{kind} or null"), name)
    } else if let Some(named) = schema["anyOf"].get(0) {
        kind(named)
    } else if schema["items"].is_object() {
        let (kind, name) = kind(&schema["items"]);
        (format!("list of {kind}"), name)
    } else {
        let kind = schema["type"]
            .as_array()
            .map_or(text(&schema["type"]).to_owned(), |all| joined(all, " or "));
        (kind.replace("string", schema["format"].as_str().unwrap_or("string")), None)
    }
}
