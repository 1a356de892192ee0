//! The OpenAPI document, generated from the registered reports and their types.

use std::sync::LazyLock;

use serde_json::{Map, Value, json};
use utoipa::ToSchema;

use super::error::Problem;
use super::{boards, registry};
use crate::sync::status::SyncStatus;

pub(super) struct Endpoint {
    path: String,
    summary: &'static str,
    parameters: Vec<Value>,
    example: &'static str,
    /// Adds the reply's schema and those it needs, and gives its reference.
    reply: fn(&mut Map<String, Value>) -> Value,
}

impl Endpoint {
    /// A `GET` under `/api/v1` that answers with `T`.
    pub(super) fn new<T: ToSchema>(
        path: &str,
        summary: &'static str,
        parameters: Vec<Value>,
        example: &'static str,
    ) -> Self {
        Self { path: format!("/api/v1{path}"), summary, parameters, example, reply: register::<T> }
    }
}

fn register<T: ToSchema>(schemas: &mut Map<String, Value>) -> Value {
    let mut needed = vec![(T::name().into_owned(), T::schema())];
    T::schemas(&mut needed);
    schemas.extend(needed.into_iter().map(|(name, schema)| (name, json!(schema))));
    json!({"$ref": format!("#/components/schemas/{}", T::name())})
}

pub(super) static DOCUMENT: LazyLock<Value> = LazyLock::new(|| {
    let (mut paths, mut schemas) = (Map::new(), Map::new());
    let problem =
        json!({"application/problem+json": {"schema": register::<Problem>(&mut schemas)}});
    let status = Endpoint::new::<SyncStatus>("/status", "The status of sync", Vec::new(), "");
    for (order, endpoint) in
        registry::endpoints().chain(boards::endpoints()).chain([status]).enumerate()
    {
        let Endpoint { path, summary, parameters, example, reply } = endpoint;
        let error = |description: &str| json!({"description": description, "content": problem});
        let operation = json!({
            "operationId": summary.to_lowercase().replace(' ', "-"),
            "summary": summary,
            "x-order": order,
            "x-example": format!("{path}{example}"),
            "parameters": parameters,
            "responses": {
                "200": {"description": summary, "content": {"application/json": {"schema": reply(&mut schemas)}}},
                "400": error("An unknown parameter or a bad value, which it names"),
                "404": error("Something that is unknown, or that the viewer may not see"),
                "default": error("Not signed in (401), too many requests (429), no database (503)"),
            },
        });
        paths.insert(path, json!({"get": operation}));
    }
    json!({
        "openapi": "3.1.0",
        "info": {
            "title": "Turnaround",
            "version": env!("CARGO_PKG_VERSION"),
            "description": "Durations are seconds, moments are RFC 3339, and no data is null. \
                Values of one parameter are alternatives; different parameters must all hold.",
        },
        "paths": paths,
        "security": [{}, {"token": []}],
        "components": {
            "schemas": schemas,
            "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
        },
    })
});
