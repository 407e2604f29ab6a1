//! The MCP gateway: each server of a file at `/mcp/{server}`, behind the same relay as `backburn mcp`.

mod answer;
mod file;
mod gate;
mod sessions;

use std::path::PathBuf;
use std::sync::Arc;

use axum::body::Body;
use axum::extract::{Path, State};
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Response};
use backburn_core::event::MAX_EVENT_BYTES;
use backburn_core::text;
use backburn_guard::Builder;
use backburn_mcp::http::{Connection, Post, Refusal, Route as Destination, SESSION, accepts_streams};
use backburn_mcp::{Config, Sessions};
use serde_json::Value;
use tokio::task::spawn_blocking;

use self::answer::{Answer, Refused};
use self::file::{File, Server};
use self::gate::CallerGate;
use self::sessions::{Key, Table};
use crate::access::Caller;
use crate::node::Shared;
use crate::route::{HOSTS, Route};

const PATH: &str = "/mcp/{server}";
const NAMED_SESSION: &str = "backburn-session";
/// All that an actor does through the gateway, unless a header says otherwise.
const ACTORS_SESSION: &str = "mcp";
const MAX_SESSION_NAME_BYTES: usize = 128;

#[derive(clap::Args, Default)]
#[group(id = "gateway_options")]
pub struct Options {
    /// Serve the MCP servers that this file lists, each at /mcp/NAME
    #[arg(long = "gateway", value_name = "FILE")]
    pub file: Option<PathBuf>,
    /// What the guard was built from. It names the files that the gateway's own programs must leave alone.
    #[arg(skip)]
    pub builder: Builder,
}

pub(crate) struct Gateway {
    file: File,
    builder: Builder,
    table: Arc<Table>,
}

impl Gateway {
    /// Called once, inside the runtime.
    pub fn new(options: &Options) -> anyhow::Result<Self> {
        let file = options.file.as_deref().map(File::load).transpose()?.unwrap_or_default();
        Ok(Self { table: Table::start(file.limits), file, builder: options.builder.clone() })
    }

    /// Called once the server has stopped taking connections.
    pub async fn close(&self) {
        self.table.close().await;
    }

    fn server(&self, name: &str) -> Result<&Server, Refusal> {
        let missing = || Refusal::new(StatusCode::NOT_FOUND, &format!("there is no server {}", text::quote(name)));
        self.file.servers.get(name).ok_or_else(missing)
    }

    /// The session that a request names, if this token opened it on this server.
    fn session(&self, caller: &Caller, server: &str, headers: &HeaderMap) -> Result<(Key, Arc<Connection>), Refusal> {
        self.server(server)?;
        let Some(id) = headers.get(SESSION) else {
            return Err(Refusal::new(StatusCode::BAD_REQUEST, "this needs the Mcp-Session-Id that `initialize` gave"));
        };
        let key = Key::session(caller, server, &String::from_utf8_lossy(id.as_bytes()));
        let ended = || Refusal::new(StatusCode::NOT_FOUND, "the session has ended; start another with `initialize`");
        self.table.find(&key).map(|connection| (key, connection)).ok_or_else(ended)
    }
}

pub(crate) fn routes() -> Vec<Route> {
    const HEADERS: &[(&str, &str)] = &[
        ("Mcp-Session-Id", "The MCP session, as `initialize` gave it"),
        ("Backburn-Session", "The session to record in; by default, `mcp`"),
    ];
    let events = "text/event-stream";
    let posting = Route::post(PATH, HOSTS, "Send an MCP message", post).body::<Value>().answers::<Value>();
    vec![
        posting.headers(HEADERS).answers_with::<String>(200, events),
        Route::get(PATH, HOSTS, "Listen to an MCP session", listen)
            .headers(HEADERS)
            .answers_with::<String>(200, events),
        Route::delete(PATH, HOSTS, "End an MCP session", end).headers(HEADERS),
    ]
}

async fn post(
    State(node): State<Shared>,
    caller: Caller,
    Path(server): Path<String>,
    headers: HeaderMap,
    body: Body,
) -> Result<Response, Refused> {
    node.gateway.server(&server)?;
    let read = node.bodies.read(&caller, body, MAX_EVENT_BYTES).await;
    let (bytes, share) = read.map_err(|refusal| Refusal::new(refusal.status, &refusal.error))?;
    node.hosts.note(&caller, &headers, Some("gateway"));
    let answer = spawn_blocking(move || {
        let _share = share;
        pass_on(node, caller, &server, &headers, bytes)
    })
    .await;
    Ok(match answer.map_err(|_| Refusal::new(StatusCode::INTERNAL_SERVER_ERROR, "an internal error"))?? {
        Some(answer) => answer.give().await,
        None => StatusCode::ACCEPTED.into_response(),
    })
}

/// Blocks while a server starts and while the message is judged.
fn pass_on(
    node: Shared,
    caller: Caller,
    server: &str,
    headers: &HeaderMap,
    bytes: Vec<u8>,
) -> Result<Option<Answer>, Refusal> {
    let Some(post) = Post::read(headers, bytes)? else { return Ok(None) };
    let (gateway, route, named) = (&node.gateway, post.route, named_session(headers)?);
    let open = |key: Key| {
        let connection = gateway.table.find_or_open(&key, || connect(&node, &caller, server, named, route))?;
        Ok((key, connection))
    };
    let (key, connection) = match route {
        Destination::Handshake => open(Key::new_session(&caller, server)?),
        Destination::Stateless => open(Key::stateless(&caller, server, named.unwrap_or(ACTORS_SESSION))),
        Destination::Session => gateway.session(&caller, server, headers),
    }?;
    let prefers_stream = route == Destination::Session && post.is_request && accepts_streams(headers);
    let stream = connection.post(post, headers)?;
    let opened = (route == Destination::Handshake).then_some(key);
    Ok(Some(Answer { node, caller, stream, opened, prefers_stream, may_stream: accepts_streams(headers) }))
}

fn named_session(headers: &HeaderMap) -> Result<Option<&str>, Refusal> {
    let Some(name) = headers.get(NAMED_SESSION).filter(|name| !name.is_empty()) else { return Ok(None) };
    let complaint = format!("Backburn-Session takes at most {MAX_SESSION_NAME_BYTES} ASCII characters");
    let name = name.to_str().ok().filter(|name| name.len() <= MAX_SESSION_NAME_BYTES);
    name.map(Some).ok_or_else(|| Refusal::new(StatusCode::BAD_REQUEST, &complaint))
}

fn connect(
    node: &Shared,
    caller: &Caller,
    name: &str,
    session: Option<&str>,
    route: Destination,
) -> Result<Connection, Refusal> {
    let server = node.gateway.server(name)?;
    let (cwd, roots) = server.folders();
    let config = Config {
        server: name.into(),
        sessions: session.map_or_else(|| Sessions::merged(ACTORS_SESSION), Sessions::fixed),
        actor: None,
        cwd,
        roots,
        attended: true,
        approval_wait: node.guard.settings().approval_wait.into(),
    };
    let machine = matches!(server, Server::Program(_)).then(|| node.gateway.builder.clone());
    let gate = Arc::new(CallerGate::new(node.clone(), caller.clone(), machine));
    Connection::open(gate, config, server.upstream(), route == Destination::Stateless).map_err(|error| {
        tracing::error!(server = name, %error, "an MCP server could not be started");
        Refusal::new(StatusCode::BAD_GATEWAY, "the server could not be started; the gateway's log says why")
    })
}

/// Where a request names no session, it follows a revision that has only POST.
fn require_session(node: &Shared, server: &str, headers: &HeaderMap) -> Result<(), Refusal> {
    node.gateway.server(server)?;
    let only_post = || Refusal::new(StatusCode::METHOD_NOT_ALLOWED, "without an Mcp-Session-Id, there is only POST");
    headers.contains_key(SESSION).then_some(()).ok_or_else(only_post)
}

async fn listen(
    State(node): State<Shared>,
    caller: Caller,
    Path(server): Path<String>,
    headers: HeaderMap,
) -> Result<Response, Refused> {
    require_session(&node, &server, &headers)?;
    let (_, connection) = node.gateway.session(&caller, &server, &headers)?;
    if !accepts_streams(&headers) {
        return Err(Refusal::new(StatusCode::NOT_ACCEPTABLE, "Accept must name text/event-stream").into());
    }
    let stream = connection.listen();
    Ok(Answer { node, caller, stream, opened: None, prefers_stream: true, may_stream: true }.give().await)
}

async fn end(
    State(node): State<Shared>,
    caller: Caller,
    Path(server): Path<String>,
    headers: HeaderMap,
) -> Result<StatusCode, Refused> {
    require_session(&node, &server, &headers)?;
    let (key, _) = node.gateway.session(&caller, &server, &headers)?;
    node.gateway.table.remove(&key);
    Ok(StatusCode::OK)
}
