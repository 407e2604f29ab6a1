//! Streamable HTTP toward the client, for any web framework: what a POST means, and which stream a message takes.

mod post;
mod streams;

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, mpsc};
use std::thread;
use std::time::Duration;

use backburn_core::Gate;
use reqwest::StatusCode;
use reqwest::header::HeaderMap;
use serde_json::{Value, json};
use tokio::sync::watch;

use self::post::Body;
pub use self::post::{Post, Refusal, Route, accepts_streams};
use self::streams::{Aliases, Switchboard};
pub use self::streams::{Outgoing, Stream};
use crate::headers::Mirror;
pub use crate::headers::SESSION;
use crate::link::{Happening, Link};
use crate::message::{self, Message};
use crate::{Config, Error, Relay, Sink, Upstream, notify_operator};

const MAX_OPEN_REQUESTS: usize = 256;

/// A relay and its server, for one MCP session or for one caller's stateless requests. Dropping it ends the server.
pub struct Connection {
    relay: Arc<Relay>,
    switchboard: Arc<Switchboard>,
    report: mpsc::Sender<Happening>,
    /// Closes once the server has ended.
    running: watch::Receiver<()>,
    aliases_given: AtomicU64,
}

impl Connection {
    pub fn open(gate: Arc<dyn Gate>, config: Config, server: Upstream, is_stateless: bool) -> Result<Self, Error> {
        let (report, happenings) = mpsc::channel();
        let switchboard = Arc::new(Switchboard::new(is_stateless));
        let link = Link::open(gate, config, switchboard.clone(), server, &report)?;
        let (relay, streams) = (link.relay.clone(), switchboard.clone());
        let (is_running, running) = watch::channel(());
        thread::Builder::new().spawn(move || {
            if let Err(error) = link.run(&happenings) {
                notify_operator(&error.to_string());
            }
            streams.close();
            drop(is_running);
        })?;
        Ok(Self { relay, switchboard, report, running, aliases_given: AtomicU64::new(0) })
    }

    /// Gives the relay what was posted, and blocks while that is judged. A stream with nothing in it means 202.
    pub fn post(&self, post: Post, headers: &HeaderMap) -> Result<Stream, Refusal> {
        if post.requests > 0 && self.relay.open_requests() + post.requests > MAX_OPEN_REQUESTS {
            let text = format!("at most {MAX_OPEN_REQUESTS} requests can be under way at once");
            return Err(Refusal::new(StatusCode::TOO_MANY_REQUESTS, &text));
        }
        match post.body {
            Body::InSession(bytes) => {
                let (outlet, stream) = self.switchboard.open(None, post.requests > 0 && accepts_streams(headers));
                self.relay.client_sent(&bytes, &(outlet as Arc<dyn Sink>));
                Ok(stream)
            }
            Body::Stateless(request) => self.post_stateless(&request, headers),
        }
    }

    fn post_stateless(&self, request: &Message, headers: &HeaderMap) -> Result<Stream, Refusal> {
        let tool = request.called_tool().and_then(|name| self.relay.find_tool(name, &request.params()["_meta"]));
        post::check(Mirror::arguments(request, &tool.unwrap_or_default()), request, headers)?;
        let alias = Value::from(self.aliases_given.fetch_add(1, Ordering::Relaxed) + 1);
        let (aliases, renamed) = Aliases::give(request, &alias);
        let (outlet, mut stream) = self.switchboard.open(Some(aliases), accepts_streams(headers));
        self.relay.client_sent(renamed.as_bytes(), &(outlet as Arc<dyn Sink>));

        let (relay, nobody) = (self.relay.clone(), self.switchboard.clone() as Arc<dyn Sink>);
        stream.if_abandoned(move || {
            let cancel = json!({"jsonrpc": "2.0", "method": message::CANCELLED, "params": {"requestId": alias}});
            relay.client_sent(cancel.to_string().as_bytes(), &nobody);
        });
        Ok(stream)
    }

    /// The stream for what belongs to no request. It takes the place of an earlier one.
    pub fn listen(&self) -> Stream {
        self.switchboard.listen()
    }

    /// How long no stream has been open, unless one is.
    pub fn idle_time(&self) -> Option<Duration> {
        self.switchboard.idle_time()
    }

    /// Ends the server. The future is ready when that is done.
    pub fn end(&self) -> impl Future<Output = ()> + use<> {
        _ = self.report.send(Happening::ClientClosed);
        let mut running = self.running.clone();
        async move { _ = running.changed().await }
    }

    pub fn has_ended(&self) -> bool {
        self.relay.is_closed()
    }
}

impl Drop for Connection {
    fn drop(&mut self) {
        drop(self.end());
    }
}
