//! The OpenAPI 3.1 document of a route table.

use axum::http::StatusCode;
use schemars::SchemaGenerator;
use schemars::generate::SchemaSettings;
use serde_json::{Value, json};

use crate::route::{Route, Who};

pub(super) fn document(routes: &[Route]) -> Value {
    let settings =
        SchemaSettings::draft2020_12().with(|settings| settings.definitions_path = "/components/schemas".into());
    let (mut generator, mut paths) = (settings.into_generator(), json!({}));
    for route in routes {
        paths[route.path][route.method.as_str().to_ascii_lowercase()] = operation(route, &mut generator);
    }
    json!({
        "openapi": "3.1.0",
        "info": {"title": "backburn", "version": env!("CARGO_PKG_VERSION")},
        "paths": paths,
        "components": {
            "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
            "schemas": generator.take_definitions(true),
        },
    })
}

fn operation(route: &Route, generator: &mut SchemaGenerator) -> Value {
    let words = route.path.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    let id = words.fold(route.method.as_str().to_ascii_lowercase(), |id, word| format!("{id}_{word}"));
    let mut operation = json!({"operationId": id, "summary": route.summary, "security": []});
    if let Who::Roles(roles) = route.who {
        operation["security"] = json!([{"token": []}]);
        operation["x-roles"] = json!(roles);
    }
    operation["parameters"] = parameters(route, generator).into();
    if let Some(body) = route.body {
        operation["requestBody"] =
            json!({"required": true, "content": {"application/json": {"schema": body(generator)}}});
    }
    for (status, media_type, shape) in &route.answers {
        let response = &mut operation["responses"][status.to_string()];
        response["description"] =
            json!(StatusCode::from_u16(*status).ok().and_then(|status| status.canonical_reason()));
        response["content"][media_type] = json!({"schema": shape(generator)});
    }
    let refusal = (route.refusal)(generator);
    for (statuses, meaning) in [("4XX", "The request was refused"), ("5XX", "The server could not carry it out")] {
        operation["responses"][statuses] =
            json!({"description": meaning, "content": {"application/json": {"schema": refusal}}});
    }
    operation
}

fn parameters(route: &Route, generator: &mut SchemaGenerator) -> Vec<Value> {
    let in_path = route.path.split('/').filter_map(|part| part.strip_prefix('{')?.strip_suffix('}'));
    let mut all: Vec<_> = in_path
        .map(|name| json!({"name": name, "in": "path", "required": true, "schema": {"type": "string", "minLength": 1}}))
        .collect();
    let query = route.query.map(|shape| shape(generator).to_value()).unwrap_or_default();
    for (name, schema) in query["properties"].as_object().into_iter().flatten() {
        all.push(json!({"name": name, "in": "query", "schema": without_null(schema.clone())}));
    }
    for (name, meaning) in route.headers {
        all.push(json!({"name": name, "in": "header", "description": meaning, "schema": {"type": "string"}}));
    }
    all
}

/// A query leaves out what it does not give.
fn without_null(mut schema: Value) -> Value {
    if let Some([given, _]) = schema["anyOf"].as_array().map(Vec::as_slice) {
        return given.clone();
    }
    if let Some([given, _]) = schema["type"].as_array().map(Vec::as_slice) {
        schema["type"] = given.clone();
    }
    schema
}
