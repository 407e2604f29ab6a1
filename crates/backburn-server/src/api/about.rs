//! What the server says of itself, its caller and its hosts.

use std::sync::LazyLock;
use std::time::Duration;

use axum::Json;
use axum::extract::State;
use backburn_core::{Event, EventKind, Gate};
use compact_str::CompactString;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::access::Caller;
use crate::extract::Params;
use crate::hosts::{self, Host};
use crate::node::Shared;
use crate::refusal::Refusal;
use crate::route::{ANY, APPROVERS, Route, Who};
use crate::tokens::Role;

pub(super) fn routes() -> Vec<Route> {
    let health = |path| {
        Route::get(path, Who::Public, "Say that this node is up", async || Json(Health { status: "ok" }))
            .answers::<Health>()
    };
    vec![
        health("/health"),
        health("/v1/health"),
        Route::get("/v1/me", ANY, "Describe the token's holder", me).query::<About>().answers::<Me>(),
        Route::get("/v1/hosts", APPROVERS, "List the hosts that have reported", list_hosts).answers::<Hosts>(),
        Route::get("/v1/openapi.json", ANY, "Get this document", document).answers::<Map<String, Value>>(),
    ]
}

#[derive(Serialize, JsonSchema)]
struct Health {
    status: &'static str,
}

#[derive(Deserialize, JsonSchema)]
struct About {
    /// The caller's session that `wants_usage` is about, as its events name it.
    session: Option<String>,
}

#[derive(Serialize, JsonSchema)]
struct Me {
    name: CompactString,
    role: Role,
    actor: Option<CompactString>,
    /// The server's.
    version: &'static str,
    /// How long a front end should hold a call open for an answer.
    approval_wait_seconds: f64,
    /// Whether a policy reads `usage` events.
    wants_usage: bool,
}

#[derive(Serialize, JsonSchema)]
struct Hosts {
    /// Latest first.
    hosts: Vec<Host>,
}

async fn me(State(node): State<Shared>, caller: Caller, Params(about): Params<About>) -> Result<Json<Me>, Refusal> {
    let start = Event::new(about.session.unwrap_or_default(), EventKind::Start { continues: false });
    let start = caller.claim(start)?;
    node.with_guard(move |guard| {
        let settings = guard.policies_for(caller.own_actor(), None)?.settings;
        Ok::<_, Refusal>(Json(Me {
            name: caller.name.clone(),
            role: caller.role,
            actor: caller.actor.clone(),
            version: env!("CARGO_PKG_VERSION"),
            approval_wait_seconds: Duration::from(settings.approval_wait).as_secs_f64(),
            wants_usage: guard.wants_usage(&start),
        }))
    })
    .await
}

async fn list_hosts(State(node): State<Shared>, caller: Caller) -> Result<Json<Hosts>, Refusal> {
    node.save_hosts().await;
    let mut hosts = node.with_guard(hosts::stored).await?;
    hosts.retain(|host| caller.only_actor().is_none_or(|actor| host.actor == actor));
    Ok(Json(Hosts { hosts }))
}

async fn document() -> Json<&'static Value> {
    static DOCUMENT: LazyLock<Value> = LazyLock::new(|| super::openapi::document(&super::routes()));
    Json(&DOCUMENT)
}
