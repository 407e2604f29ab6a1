//! Who is calling, and which sessions are theirs.

use std::collections::HashMap;
use std::net::{IpAddr, Ipv6Addr};
use std::sync::Arc;
use std::time::{Duration, Instant};

use axum::extract::FromRequestParts;
use axum::http::request::Parts;
use axum::http::{HeaderMap, StatusCode, header};
use backburn_core::{Event, EventKind, text};
use compact_str::{CompactString, format_compact};
use parking_lot::RwLock;

use crate::limits::{self, Rate};
use crate::node::Node;
use crate::refusal::Refusal;
use crate::tokens::{self, Issued, Role, Token};

/// No request is admitted on older knowledge, so this is how long a revocation takes to reach another node.
const FRESH: Duration = Duration::from_millis(750);

/// The holder of a valid token whose role the route admits.
#[derive(Clone)]
pub(crate) struct Caller(Arc<Known>);

struct Known {
    hash: String,
    token: Token,
}

impl std::ops::Deref for Caller {
    type Target = Token;

    fn deref(&self) -> &Token {
        &self.0.token
    }
}

impl<S: Sync> FromRequestParts<S> for Caller {
    type Rejection = Refusal;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self, Refusal> {
        parts.extensions.get().cloned().ok_or_else(Refusal::bug)
    }
}

impl Caller {
    /// The actor of the events that it sends.
    pub fn own_actor(&self) -> &CompactString {
        self.actor.as_ref().unwrap_or(&self.name)
    }

    /// The one actor whose sessions it may see, if it is limited.
    pub fn only_actor(&self) -> Option<&CompactString> {
        self.actor.as_ref().filter(|_| self.role != Role::Admin)
    }

    /// `session` is a full id.
    pub fn may_see(&self, session: &str) -> bool {
        self.only_actor().is_none_or(|actor| actor_of(session) == Some(actor))
    }

    /// The full id of one of its own sessions.
    fn own_session(&self, id: &str) -> CompactString {
        format_compact!("{}/{id}", self.own_actor())
    }

    /// The full id of a session that a request names by its full id or, if it is the caller's own, its bare one.
    pub fn named_session(&self, id: &str) -> Result<CompactString, Refusal> {
        let full = if id.contains('/') { id.into() } else { self.own_session(id) };
        if !self.may_see(&full) {
            return Err(Refusal::forbidden(format!("session {} is another actor's", text::quote(id))));
        }
        Ok(full)
    }

    /// Makes an event the caller's own, whatever it claims.
    pub fn claim(&self, mut event: Event) -> Result<Event, Refusal> {
        if self.role != Role::Admin {
            if matches!(event.kind, EventKind::Approval { .. }) {
                return Err(Refusal::forbidden("a host's token can't answer an approval; an approver must"));
            }
            event.can.prompt = false;
        }
        event.session = self.own_session(&event.session);
        event.parent = event.parent.map(|parent| self.own_session(&parent));
        (event.actor, event.time) = (Some(self.own_actor().clone()), None);
        event.validate().map_err(Refusal::bad_request)?;
        Ok(event)
    }
}

pub(crate) fn actor_of(session: &str) -> Option<&str> {
    session.split_once('/').map(|(actor, _)| actor)
}

/// The store's tokens by their hashes, as last read.
struct Reading {
    began: Instant,
    tokens: Result<HashMap<String, Caller>, Refusal>,
}

pub(crate) struct Access {
    reading: RwLock<Option<Reading>>,
    /// Held while the store is read, so that one reading serves all who wait.
    reader: tokio::sync::Mutex<()>,
    lent: RwLock<HashMap<String, Caller>>,
    requests: Rate<CompactString>,
    failures: Rate<IpAddr>,
}

fn unauthorized(error: &str) -> Refusal {
    Refusal::new(StatusCode::UNAUTHORIZED, error)
}

fn entry(hash: String, token: Token) -> (String, Caller) {
    (hash.clone(), Caller(Arc::new(Known { hash, token })))
}

impl Access {
    pub fn new(requests_a_second: u32) -> Self {
        Self {
            reading: RwLock::default(),
            reader: tokio::sync::Mutex::default(),
            lent: RwLock::default(),
            requests: Rate::new(requests_a_second, Duration::from_secs(1)),
            failures: Rate::new(limits::FAILED_SIGN_INS_A_MINUTE, Duration::from_secs(60)),
        }
    }

    /// Admits a token that is in no store, for as long as this node runs.
    pub fn lend(&self, issued: &Issued) {
        self.lent.write().extend([entry(tokens::hash(issued.token.as_bytes()).to_owned(), issued.details.clone())]);
    }

    /// Makes a change to the stored tokens apply to the next request.
    pub async fn forget(&self) {
        let _no_reading_in_progress = self.reader.lock().await;
        *self.reading.write() = None;
    }
}

impl Node {
    /// Looks in a reading that began at most `age` before `now`.
    async fn find_token(&self, hash: &str, now: Instant, age: Duration) -> Result<Option<Caller>, Refusal> {
        let access = &self.access;
        let look = |reading: &Reading| reading.tokens.as_ref().map(|all| all.get(hash).cloned()).map_err(Clone::clone);
        let look_if_fresh = || access.reading.read().as_ref().filter(|reading| reading.began + age >= now).map(look);
        if let Some(found) = look_if_fresh() {
            return found;
        }
        let _only_reader = access.reader.lock().await;
        if let Some(found) = look_if_fresh() {
            return found;
        }
        let began = Instant::now();
        let stored = self.with_guard(tokens::stored).await;
        let tokens = stored.map(|all| all.into_iter().map(|stored| entry(stored.hash, stored.token)).collect());
        look(access.reading.write().insert(Reading { began, tokens }))
    }

    async fn holder(&self, hash: &str, now: Instant, age: Duration) -> Result<Option<Caller>, Refusal> {
        let lent = self.access.lent.read().get(hash).cloned();
        match if lent.is_some() { lent } else { self.find_token(hash, now, age).await? } {
            Some(caller) if caller.revoked.is_some() => Err(unauthorized("the token has been revoked")),
            Some(caller) if caller.has_expired() => Err(unauthorized("the token has expired")),
            found => Ok(found),
        }
    }

    pub async fn authenticate(&self, headers: &HeaderMap, peer: IpAddr) -> Result<Caller, Refusal> {
        let given = headers.get(header::AUTHORIZATION).and_then(|value| value.to_str().ok()?.split_once(' '));
        let Some((_, secret)) = given.filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer")) else {
            return Err(unauthorized("this needs a token, in the header `Authorization: Bearer TOKEN`"));
        };
        let (hash, now) = (tokens::hash(secret.trim().as_bytes()), Instant::now());
        let mut found = self.holder(&hash, now, FRESH).await?;
        // It may be new. Someone who keeps guessing gets no reading of their own, and locks nobody out.
        if found.is_none() && !self.access.failures.is_spent(&network(peer), now) {
            found = self.holder(&hash, now, Duration::ZERO).await?;
        }
        let Some(caller) = found else {
            let counted = self.access.failures.count(network(peer), now);
            counted.map_err(|wait| Refusal::too_many("too many unknown tokens have come from this address", wait))?;
            tracing::warn!(%peer, "an unknown token was refused");
            return Err(unauthorized("the token is not known here"));
        };
        let counted = self.access.requests.count(caller.id.clone(), now);
        counted.map_err(|wait| Refusal::too_many("this token is past its limit of requests a second", wait))?;
        Ok(caller)
    }

    /// For after a wait, in which the token may have been revoked.
    pub async fn still_admits(&self, caller: &Caller) -> Result<(), Refusal> {
        let found = self.holder(&caller.0.hash, Instant::now(), FRESH).await?;
        found.map(drop).ok_or_else(|| unauthorized("the token is no longer known here"))
    }
}

/// One IPv6 customer has a whole /64.
fn network(peer: IpAddr) -> IpAddr {
    match peer.to_canonical() {
        IpAddr::V6(address) => Ipv6Addr::from_bits(address.to_bits() >> 64 << 64).into(),
        address => address,
    }
}
