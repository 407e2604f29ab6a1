//! Calls that take several requests. From revision 2026-07-28 on, a result may ask for input, and the client then
//! repeats the request with the answers and the result's `requestState`.
//!
//! That state comes back from outside, so it is only a key: what it stands for stays here, and is used once.

use std::time::{Duration, Instant};

use backburn_core::event::Call;
use serde_json::{Map, Value};

use super::Exchange;
use super::approval::Question;
use super::call::Attempt;
use crate::session::Session;

pub const ROUND_FIELDS: [&str; 2] = ["requestState", "inputResponses"];
/// Starts every `requestState` of ours.
pub const STATE_PREFIX: &str = "backburn:";
/// A request that comes back later than this, or after this many others, is judged as a new call.
const LIFETIME: Duration = Duration::from_secs(3600);
const MAX_OPEN: usize = 1024;

/// The round fields that a request had before we asked a question of our own.
#[derive(Clone, Default)]
pub struct Carried(Map<String, Value>);

impl Carried {
    pub fn from(params: &Value) -> Self {
        Self(ROUND_FIELDS.into_iter().filter_map(|key| Some((key.into(), params.get(key)?.clone()))).collect())
    }

    pub fn put_in(&self, params: &mut Map<String, Value>) {
        params.retain(|key, _| !ROUND_FIELDS.contains(&key.as_str()));
        params.extend(self.0.clone());
    }
}

/// What to do with a request.
pub enum Next {
    Judge(Attempt),
    /// It answers our question.
    Answer(Box<Question>),
    /// It answers the server's, in a call that was allowed with these changed arguments.
    Continue(Attempt, Option<Value>),
}

struct Round {
    state: Value,
    session: Session,
    opened: Instant,
    next: Next,
}

#[derive(Default)]
pub struct Rounds(Vec<Round>);

impl Rounds {
    pub fn open(&mut self, state: Value, session: &Session, next: Next) {
        self.0.retain(|round| round.opened.elapsed() < LIFETIME);
        if self.0.len() >= MAX_OPEN {
            self.0.remove(0);
        }
        self.0.push(Round { state, session: session.clone(), opened: Instant::now(), next });
    }

    pub(super) fn resume(&mut self, exchange: &Exchange, call: Call) -> Next {
        let params = exchange.request.params();
        let state = &params["requestState"];
        let is_resumed = |round: &Round| {
            let began = match &round.next {
                Next::Judge(attempt) | Next::Continue(attempt, _) => &attempt.call,
                Next::Answer(question) => &question.attempt.call,
            };
            (&round.state, &round.session) == (state, &exchange.session)
                && (&began.server, &began.tool, &began.arguments) == (&call.server, &call.tool, &call.arguments)
                && round.opened.elapsed() < LIFETIME
        };
        if ROUND_FIELDS.iter().any(|field| !params[field].is_null())
            && let Some(index) = self.0.iter().position(is_resumed)
        {
            return self.0.remove(index).next;
        }
        // Answers to a question of ours that is no longer open count for nothing, and are not the server's to see.
        let was_ours = state.as_str().is_some_and(|state| state.starts_with(STATE_PREFIX));
        Next::Judge(Attempt { call, carried: was_ours.then(Carried::default) })
    }
}
