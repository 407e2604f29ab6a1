//! Sessions and the log.

use axum::Json;
use axum::extract::State;
use axum::http::header;
use axum::response::{IntoResponse, Response};
use backburn_core::ledger::Ledger;
use backburn_core::{Verdict, text};
use backburn_guard::{Entry, Guard, LogSearch, SessionFilter};
use compact_str::CompactString;
use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::access::Caller;
use crate::extract::{Id, Params};
use crate::limits;
use crate::node::Shared;
use crate::refusal::Refusal;
use crate::route::{APPROVERS, Route, Time};

const JSON_LINES: &str = "application/x-ndjson";

pub(super) fn routes() -> Vec<Route> {
    vec![
        Route::get("/v1/sessions", APPROVERS, "List sessions", list).query::<Wanted>().answers::<Sessions>(),
        Route::get("/v1/sessions/{id}", APPROVERS, "Get a session and its timeline", show).answers::<Timeline>(),
        Route::get("/v1/log", APPROVERS, "Search the log", log)
            .query::<Search>()
            .answers::<Entries>()
            .answers_with::<String>(200, JSON_LINES),
    ]
}

#[derive(Deserialize, JsonSchema)]
struct Wanted {
    /// Part of the session's id.
    q: Option<String>,
    /// By default 100, and at most 10,000.
    limit: Option<u32>,
}

#[derive(Deserialize, JsonSchema)]
struct Search {
    /// This session and its family.
    session: Option<String>,
    actor: Option<String>,
    tool: Option<String>,
    verdict: Option<Verdict>,
    /// The event's type.
    #[serde(rename = "type")]
    kind: Option<String>,
    /// Part of any text in the entry.
    q: Option<String>,
    /// Only entries with lower numbers.
    before: Option<i64>,
    /// Only entries with higher numbers. With this the earliest matches are given, and otherwise the latest.
    after: Option<i64>,
    /// By default 100, and at most 10,000.
    limit: Option<u32>,
    format: Option<Format>,
}

#[derive(PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Format {
    Json,
    Jsonl,
}

/// The counts and the ledger are kept by the root of a family.
#[derive(Serialize, JsonSchema)]
struct Session {
    /// `ACTOR/ID`.
    id: CompactString,
    #[serde(skip_serializing_if = "Option::is_none")]
    parent: Option<CompactString>,
    actor: Option<CompactString>,
    #[schemars(with = "Time")]
    last_event: Timestamp,
    calls: u64,
    asks: u64,
    denials: u64,
    ledger: Ledger,
}

impl From<backburn_guard::Session> for Session {
    fn from(session: backburn_guard::Session) -> Self {
        let backburn_guard::Session { id, parent, actor, last_event, calls, asks, denials, ledger, .. } = session;
        Self { id, parent, actor, last_event, calls, asks, denials, ledger }
    }
}

/// One decision in the log.
#[derive(Serialize, JsonSchema)]
struct LogEntry {
    /// Rises with each entry.
    number: i64,
    #[serde(flatten)]
    entry: Entry,
}

#[derive(Serialize, JsonSchema)]
struct Sessions {
    /// Latest first.
    sessions: Vec<Session>,
}

#[derive(Serialize, JsonSchema)]
struct Timeline {
    session: Session,
    /// The latest 10,000 of its family, oldest first.
    entries: Vec<LogEntry>,
}

#[derive(Serialize, JsonSchema)]
struct Entries {
    /// Oldest first.
    entries: Vec<LogEntry>,
}

fn page(limit: Option<u32>) -> usize {
    limit.unwrap_or(100).min(limits::PAGE) as usize
}

/// A form sends the fields that were left empty too.
fn given(field: Option<String>) -> Option<String> {
    field.filter(|field| !field.is_empty())
}

fn entries(guard: &Guard, search: &LogSearch) -> Result<Vec<LogEntry>, Refusal> {
    Ok(guard.search_log(search)?.into_iter().map(|row| LogEntry { number: row.number, entry: row.entry }).collect())
}

async fn list(
    State(node): State<Shared>,
    caller: Caller,
    Params(Wanted { q, limit }): Params<Wanted>,
) -> Result<Json<Sessions>, Refusal> {
    let filter =
        SessionFilter { actor: caller.only_actor().map(ToString::to_string), text: given(q), limit: page(limit) };
    let sessions = node.with_guard(move |guard| guard.search_sessions(&filter)).await?;
    Ok(Json(Sessions { sessions: sessions.into_iter().map(Session::from).collect() }))
}

async fn show(State(node): State<Shared>, caller: Caller, Id(id): Id) -> Result<Json<Timeline>, Refusal> {
    let id = caller.named_session(&id)?;
    node.with_guard(move |guard| {
        let missing = || Refusal::not_found(format!("there is no session {}", text::quote(&id)));
        let session = guard.session(&id)?.ok_or_else(missing)?.into();
        let search = LogSearch { session: Some(id.into()), limit: limits::PAGE as usize, ..LogSearch::default() };
        entries(guard, &search).map(|entries| Json(Timeline { session, entries }))
    })
    .await
}

async fn log(State(node): State<Shared>, caller: Caller, Params(asked): Params<Search>) -> Result<Response, Refusal> {
    let actor = match (caller.only_actor(), given(asked.actor)) {
        (Some(own), Some(other)) if *own != other => {
            return Err(Refusal::forbidden(format!("this token sees only the sessions of {own}")));
        }
        (own, named) => own.map(ToString::to_string).or(named),
    };
    let search = LogSearch {
        session: given(asked.session).map(|id| caller.named_session(&id)).transpose()?.map(Into::into),
        actor,
        tool: given(asked.tool),
        verdict: asked.verdict,
        kind: given(asked.kind),
        text: given(asked.q),
        before: asked.before,
        after: asked.after,
        limit: page(asked.limit),
    };
    node.with_guard(move |guard| {
        let entries = entries(guard, &search)?;
        if asked.format != Some(Format::Jsonl) {
            return Ok::<_, Refusal>(Json(Entries { entries }).into_response());
        }
        let mut lines = Vec::new();
        for entry in &entries {
            serde_json::to_writer(&mut lines, entry).map_err(Refusal::failure)?;
            lines.push(b'\n');
        }
        Ok(([(header::CONTENT_TYPE, JSON_LINES)], lines).into_response())
    })
    .await
}
