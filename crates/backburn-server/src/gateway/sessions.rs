//! The connections that this node holds, whose they are, and when they end.

use std::collections::HashMap;
use std::sync::{Arc, Weak};
use std::time::Duration;

use axum::http::StatusCode;
use backburn_mcp::http::{Connection, Refusal};
use compact_str::CompactString;
use parking_lot::Mutex;

use super::file::Limits;
use crate::access::Caller;

const SWEEP_EVERY: Duration = Duration::from_secs(1);

/// With the token in the key, another's session can't be told from none.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Key {
    token: CompactString,
    server: CompactString,
    is_stateless: bool,
    /// The MCP session or, where there is none, the backburn session.
    id: CompactString,
}

impl Key {
    pub fn session(caller: &Caller, server: &str, id: &str) -> Self {
        Self { token: caller.id.clone(), server: server.into(), is_stateless: false, id: id.into() }
    }

    pub fn new_session(caller: &Caller, server: &str) -> Result<Self, Refusal> {
        let id = backburn_mcp::random_token().map_err(|_| unavailable("the system gave no random numbers"))?;
        Ok(Self::session(caller, server, &id))
    }

    pub fn stateless(caller: &Caller, server: &str, session: &str) -> Self {
        Self { is_stateless: true, ..Self::session(caller, server, session) }
    }

    pub fn id(&self) -> &str {
        &self.id
    }
}

fn unavailable(why: &str) -> Refusal {
    Refusal::new(StatusCode::SERVICE_UNAVAILABLE, why)
}

pub struct Table {
    limits: Limits,
    open: Mutex<HashMap<Key, Arc<Connection>>>,
    /// Held while a server starts, so that the limits hold and requests to other sessions go on.
    opening: Mutex<()>,
}

impl Table {
    pub fn start(limits: Limits) -> Arc<Self> {
        let table = Arc::new(Self { limits, open: Mutex::default(), opening: Mutex::default() });
        tokio::spawn(Self::keep_sweeping(Arc::downgrade(&table)));
        table
    }

    async fn keep_sweeping(table: Weak<Self>) {
        while let Some(table) = table.upgrade() {
            table.open.lock().retain(|_, connection| table.is_live(connection));
            tokio::time::sleep(SWEEP_EVERY).await;
        }
    }

    fn is_live(&self, connection: &Arc<Connection>) -> bool {
        !connection.has_ended() && idle_time(connection).is_none_or(|idle| idle < self.limits.idle_timeout)
    }

    pub fn find(&self, key: &Key) -> Option<Arc<Connection>> {
        self.open.lock().get(key).filter(|connection| self.is_live(connection)).cloned()
    }

    pub fn find_or_open(
        &self,
        key: &Key,
        open: impl FnOnce() -> Result<Connection, Refusal>,
    ) -> Result<Arc<Connection>, Refusal> {
        if let Some(connection) = self.find(key) {
            return Ok(connection);
        }
        let _only_opener = self.opening.lock();
        if let Some(connection) = self.find(key) {
            return Ok(connection);
        }
        self.make_room(&key.token)?;
        let connection = Arc::new(open()?);
        self.open.lock().insert(key.clone(), connection.clone());
        Ok(connection)
    }

    /// Many clients never end their sessions, so a token's longest idle one gives way. Another token's never does.
    fn make_room(&self, token: &str) -> Result<(), Refusal> {
        let mut open = self.open.lock();
        open.retain(|_, connection| self.is_live(connection));
        let own = || open.iter().filter(|(key, _)| key.token == token);
        let refusal = if own().count() >= self.limits.sessions_per_token {
            let text = format!("this token has its limit of {} sessions in use", self.limits.sessions_per_token);
            Refusal::new(StatusCode::TOO_MANY_REQUESTS, &text)
        } else if open.len() >= self.limits.sessions {
            unavailable("the gateway has as many sessions as it may")
        } else {
            return Ok(());
        };
        let idle = own().filter_map(|(key, connection)| Some((idle_time(connection)?, key)));
        let longest = idle.max_by_key(|(time, _)| *time).ok_or(refusal)?.1.clone();
        open.remove(&longest);
        Ok(())
    }

    pub fn remove(&self, key: &Key) {
        self.open.lock().remove(key);
    }

    /// Ends every server, and waits for that.
    pub async fn close(&self) {
        let open = std::mem::take(&mut *self.open.lock());
        let endings: Vec<_> = open.into_values().map(|connection| connection.end()).collect();
        futures_util::future::join_all(endings).await;
    }
}

/// A request that is being judged holds the connection before it has a stream.
fn idle_time(connection: &Arc<Connection>) -> Option<Duration> {
    connection.idle_time().filter(|_| Arc::strong_count(connection) == 1)
}
