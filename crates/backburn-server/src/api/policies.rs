//! Policies by level, and the history of the stored ones.

use axum::Json;
use axum::extract::State;
use axum::http::HeaderMap;
use axum::response::Response;
use backburn_core::event::Call;
use backburn_core::policy::{Diagnostic, PolicyFile};
use backburn_core::{Decision, Event, EventKind, agent_tools};
use backburn_guard::{Guard, Shelf, StoredPolicy, Submission};
use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::events;
use crate::access::{Caller, actor_of};
use crate::extract::{Id, Params, Sent};
use crate::node::Shared;
use crate::refusal::Refusal;
use crate::route::{ADMINS, ANY, HOSTS, Route, Time};
use crate::tokens::{Role, check_name};

const MANAGED: &str = "/v1/policies/managed";
const USER: &str = "/v1/policies/user/{actor}";

pub(super) fn routes() -> Vec<Route> {
    let mut routes = vec![
        Route::get("/v1/policies", ANY, "List the policies that apply", list).query::<Scope>().answers::<Listing>(),
        Route::post("/v1/policies/check", ADMINS, "Find mistakes in a policy file", check)
            .body::<Draft>()
            .answers::<Findings>(),
        Route::get("/v1/policies/history", ADMINS, "List changes to the stored policies", history)
            .query::<Depth>()
            .answers::<History>(),
        Route::post("/v1/policies/session/{id}", HOSTS, "Propose a policy for a session", propose)
            .headers(&[events::RETRY_KEY])
            .body::<Proposal>()
            .answers::<Decision>(),
    ];
    for (path, [get, put, delete]) in [
        (MANAGED, ["Get everyone's policy file", "Replace everyone's policy file", "Remove everyone's policy file"]),
        (USER, ["Get an actor's policy file", "Replace an actor's policy file", "Remove an actor's policy file"]),
    ] {
        routes.extend([
            Route::get(path, ADMINS, get, show).answers::<File>(),
            Route::put(path, ADMINS, put, replace).body::<Replacement>().answers::<File>(),
            Route::delete(path, ADMINS, delete, remove).query::<Expected>().answers::<File>(),
        ]);
    }
    routes
}

/// The shelf that the path names.
struct Level(Shelf);

impl axum::extract::FromRequestParts<Shared> for Level {
    type Rejection = Refusal;

    async fn from_request_parts(parts: &mut axum::http::request::Parts, node: &Shared) -> Result<Self, Refusal> {
        if parts.uri.path() == MANAGED {
            return Ok(Self(Shelf::Managed));
        }
        let Id(actor) = Id::from_request_parts(parts, node).await?;
        check_name("actor", &actor).map_err(Refusal::bad_request)?;
        Ok(Self(Shelf::User(actor)))
    }
}

#[derive(Deserialize, JsonSchema)]
struct Scope {
    /// With none, the policies of a new session of the caller's.
    session: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
struct Depth {
    /// By default 100, and at most 1,000.
    limit: Option<u32>,
}

#[derive(Deserialize, JsonSchema)]
struct Expected {
    /// Refuse with a 409 unless the file is at this revision.
    revision: Option<u64>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Replacement {
    /// A policy file, in YAML.
    text: String,
    /// Refuse with a 409 unless the file is at this revision.
    revision: Option<u64>,
}

#[derive(Deserialize, JsonSchema)]
struct Draft {
    text: String,
}

/// The arguments of `add_policy`. Once an approver has granted it, send it again.
#[derive(Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Proposal {
    name: String,
    #[serde(rename = "use")]
    rule: String,
    #[serde(default)]
    with: Map<String, Value>,
}

/// Where nothing is stored, the text is null and the revision 0.
#[derive(Default, Serialize, JsonSchema)]
struct File {
    text: Option<String>,
    revision: u64,
}

#[derive(Serialize, JsonSchema)]
struct Revision {
    revision: u64,
    /// `managed` or `user`.
    level: &'static str,
    actor: Option<String>,
    by: String,
    #[schemars(with = "Time")]
    time: Timestamp,
}

#[derive(Serialize, JsonSchema)]
struct PolicyChange {
    #[serde(flatten)]
    revision: Revision,
    /// Null where the change removed the file.
    text: Option<String>,
}

#[derive(Serialize, JsonSchema)]
struct Listing {
    /// As `list_policies` gives them.
    #[schemars(with = "Vec<Map<String, Value>>")]
    policies: Value,
    /// For admins.
    #[serde(skip_serializing_if = "Option::is_none")]
    stored: Option<Vec<Revision>>,
}

#[derive(Serialize, JsonSchema)]
struct Findings {
    diagnostics: Vec<Diagnostic>,
}

#[derive(Serialize, JsonSchema)]
struct History {
    /// Latest first.
    changes: Vec<PolicyChange>,
}

impl From<StoredPolicy> for PolicyChange {
    fn from(StoredPolicy { revision, shelf, by, time, text }: StoredPolicy) -> Self {
        let (level, actor) = match shelf {
            Shelf::Managed => ("managed", None),
            Shelf::User(actor) => ("user", Some(actor)),
        };
        Self { revision: Revision { revision, level, actor, by, time }, text }
    }
}

impl From<StoredPolicy> for File {
    fn from(stored: StoredPolicy) -> Self {
        stored.text.map(|text| Self { text: Some(text), revision: stored.revision }).unwrap_or_default()
    }
}

async fn list(
    State(node): State<Shared>,
    caller: Caller,
    Params(Scope { session }): Params<Scope>,
) -> Result<Json<Listing>, Refusal> {
    let session = session.filter(|id| !id.is_empty()).map(|id| caller.named_session(&id)).transpose()?;
    node.with_guard(move |guard| {
        let actor = session.as_deref().and_then(actor_of).unwrap_or(caller.own_actor());
        let policies = guard.listing(actor, session.as_deref())?["policies"].take();
        let stored = (caller.role == Role::Admin).then(|| guard.stored_policies()).transpose()?;
        let stored = stored.map(|all| all.into_iter().map(|stored| PolicyChange::from(stored).revision).collect());
        Ok::<_, Refusal>(Json(Listing { policies, stored }))
    })
    .await
}

async fn check(State(node): State<Shared>, Sent(Draft { text }): Sent<Draft>) -> Result<Json<Findings>, Refusal> {
    node.with_guard(move |_| {
        let problems = PolicyFile::parse("policy", &text).map(|file| file.check(None));
        let report = problems.map_or_else(|broken| broken, |problems| PolicyFile::report("policy", &text, problems));
        Ok::<_, Refusal>(Json(Findings { diagnostics: report.diagnostics }))
    })
    .await
}

async fn history(State(node): State<Shared>, Params(Depth { limit }): Params<Depth>) -> Result<Json<History>, Refusal> {
    let changes = node.with_guard(move |guard| guard.policy_history(limit.unwrap_or(100).min(1000) as usize)).await?;
    Ok(Json(History { changes: changes.into_iter().map(PolicyChange::from).collect() }))
}

async fn show(State(node): State<Shared>, Level(shelf): Level) -> Result<Json<File>, Refusal> {
    Ok(Json(node.with_guard(move |guard| guard.stored_policy(&shelf)).await?.map(File::from).unwrap_or_default()))
}

fn store(
    guard: &Guard,
    by: &Caller,
    shelf: &Shelf,
    text: Option<&str>,
    at: Option<u64>,
) -> Result<Json<File>, Refusal> {
    let change = guard.store_policy(shelf, text, &by.name, at)?;
    tracing::info!(?shelf, revision = change.revision, by = %by.name, "a policy was changed");
    Ok(Json(change.into()))
}

async fn replace(
    State(node): State<Shared>,
    caller: Caller,
    Level(shelf): Level,
    Sent(Replacement { text, revision }): Sent<Replacement>,
) -> Result<Json<File>, Refusal> {
    node.with_guard(move |guard| store(guard, &caller, &shelf, Some(&text), revision)).await
}

async fn remove(
    State(node): State<Shared>,
    caller: Caller,
    Level(shelf): Level,
    Params(Expected { revision }): Params<Expected>,
) -> Result<Json<File>, Refusal> {
    node.with_guard(move |guard| store(guard, &caller, &shelf, None, revision)).await
}

async fn propose(
    State(node): State<Shared>,
    caller: Caller,
    Id(id): Id,
    headers: HeaderMap,
    Sent(proposal): Sent<Proposal>,
) -> Result<Response, Refusal> {
    let (session, retry_key) = (caller.named_session(&id)?, events::retry_key(&headers)?);
    let fresh_id = || getrandom::u64().map(|random| format!("proposal-{random:016x}")).map_err(Refusal::failure);
    let call = Call {
        id: retry_key.clone().map_or_else(fresh_id, Ok)?.into(),
        server: Some(agent_tools::SERVER.into()),
        tool: agent_tools::ADD_POLICY.into(),
        arguments: json!(proposal),
    };
    let actor = actor_of(&session).map(Into::into);
    let event = Event { actor, ..Event::new(session, EventKind::ToolCall(call)) };
    event.validate().map_err(Refusal::bad_request)?;
    node.enqueue(Submission { event, retry_key, machine: None }).await.map(events::respond)
}
