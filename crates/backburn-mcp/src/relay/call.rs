//! Requests that act or carry data to the server: each is a call for the engine to judge.

use std::sync::Arc;

use backburn_core::event::Call;
use backburn_core::{Decision, EventKind, Verdict, agent_tools};
use serde_json::{Map, Value};

use super::rounds::{Carried, Next, ROUND_FIELDS};
use super::{Exchange, Purpose, Relay};
use crate::message::{self, Message};

/// Requests that only run the protocol, or follow up a call that was judged.
#[rustfmt::skip]
const HOUSEKEEPING: [&str; 15] = [
    "initialize", "server/discover", "ping", "logging/setLevel", "subscriptions/listen", "resources/unsubscribe",
    "tools/list", "prompts/list", "resources/list", "resources/templates/list",
    "tasks/get", "tasks/result", "tasks/list", "tasks/cancel", "tasks/update",
];

/// A call, over however many requests it takes.
#[derive(Clone)]
pub struct Attempt {
    pub call: Call,
    /// What the server is to get in place of the request's own round fields, once those have been ours.
    pub carried: Option<Carried>,
}

/// A method that we don't know is a call, whatever it carries: it may act.
pub fn is_call(request: &Message) -> bool {
    !HOUSEKEEPING.contains(&request.method())
}

fn is_protocol_field(key: &str) -> bool {
    key == "_meta" || ROUND_FIELDS.contains(&key)
}

impl Relay {
    pub(super) fn begin_call(self: &Arc<Self>, exchange: &Arc<Exchange>) {
        let call = match self.read_call(&exchange.request) {
            Ok(call) => call,
            Err(cause) => {
                return self.respond(exchange, &exchange.error(message::INVALID_PARAMS, &format!("backburn: {cause}")));
            }
        };
        let next = self.state.lock().rounds.resume(exchange, call);
        match next {
            Next::Judge(attempt) if self.needs_fresh_tools(exchange) => {
                self.in_background(exchange, |relay, exchange| {
                    match relay.refresh_tools(&exchange.request.params()["_meta"]) {
                        Ok(()) => relay.judge(exchange, attempt),
                        Err(cause) => relay.deny(exchange, &Decision::failure(cause)),
                    }
                });
            }
            Next::Judge(attempt) => self.judge(exchange, attempt),
            Next::Answer(question) => self.take_answer(exchange, *question),
            Next::Continue(attempt, arguments) => self.run(exchange, attempt, arguments),
        }
    }

    fn read_call(&self, request: &Message) -> Result<Call, &'static str> {
        let object = |value: &Value, complaint| match value {
            Value::Null => Ok(Map::new()),
            Value::Object(fields) => Ok(fields.clone()),
            _ => Err(complaint),
        };
        let (params, mut server) = (request.params(), self.server_name.clone());
        if message::has_lookalike(params, &["name", "arguments", "uri"]) {
            return Err("a parameter differs from one of the protocol's only in letter case");
        }
        let (tool, arguments) = if request.method() == message::CALL_TOOL {
            let name = params["name"].as_str().ok_or("`name` must be a string")?;
            let own_tool = self.catalog.lock().own_tool(name);
            if own_tool.is_some() {
                server = agent_tools::SERVER.into();
            }
            (own_tool.unwrap_or(name), object(&params["arguments"], "`arguments` must be an object")?)
        } else {
            let mut arguments = object(params, "`params` must be an object")?;
            arguments.retain(|key, _| !is_protocol_field(key));
            (request.method(), arguments)
        };
        Ok(Call { id: self.new_id(), server: Some(server), tool: tool.into(), arguments: arguments.into() })
    }

    pub(super) fn judge(self: &Arc<Self>, exchange: &Arc<Exchange>, attempt: Attempt) {
        let decision = match self.brief(&exchange.session) {
            Ok(()) => self.decide(&exchange.session, EventKind::ToolCall(attempt.call.clone())),
            Err(denial) => *denial,
        };
        self.apply(exchange, attempt, decision);
    }

    pub(super) fn apply(self: &Arc<Self>, exchange: &Arc<Exchange>, attempt: Attempt, decision: Decision) {
        let is_own_tool = attempt.call.server.as_deref() == Some(agent_tools::SERVER);
        match decision.verdict {
            Verdict::Deny => self.deny(exchange, &decision),
            Verdict::Ask => self.ask(exchange, attempt, decision),
            Verdict::Allow if is_own_tool => {
                let result = decision.result.unwrap_or_default();
                let text = result.as_str().map_or_else(|| format!("{result:#}"), str::to_owned);
                self.respond(exchange, &exchange.tool_text(&text, false));
            }
            Verdict::Allow => self.run(exchange, attempt, decision.arguments),
        }
    }

    pub(super) fn deny(&self, exchange: &Arc<Exchange>, decision: &Decision) {
        self.respond(exchange, &exchange.refusal(&format!("backburn denied this call.\n{}", decision.explain())));
    }

    /// Sends an allowed call to the server, with `arguments` in place of its own.
    fn run(&self, exchange: &Arc<Exchange>, attempt: Attempt, arguments: Option<Value>) {
        let request = &exchange.request;
        if arguments.is_none() && attempt.carried.is_none() {
            return self.forward(exchange, Purpose::Call(Box::new(attempt), None), &request.raw);
        }
        let mut params = request.params().as_object().cloned().unwrap_or_default();
        if let Some(carried) = &attempt.carried {
            carried.put_in(&mut params);
        }
        match arguments.clone() {
            Some(arguments) if request.method() == message::CALL_TOOL => {
                _ = params.insert("arguments".into(), arguments)
            }
            Some(Value::Object(arguments)) => {
                params.retain(|key, _| is_protocol_field(key));
                params.extend(arguments);
            }
            Some(_) => return self.deny(exchange, &Decision::failure("the changed arguments are not an object")),
            None => {}
        }
        self.forward(exchange, Purpose::Call(Box::new(attempt), arguments), &request.with("params", params.into()));
    }

    /// Goes on with a call that has to wait, so that it holds up nothing else.
    pub(super) fn in_background(
        self: &Arc<Self>,
        exchange: &Arc<Exchange>,
        work: impl FnOnce(&Arc<Self>, &Arc<Exchange>) + Send + 'static,
    ) {
        let (relay, waiting) = (self.clone(), exchange.clone());
        if let Err(error) = std::thread::Builder::new().spawn(move || work(&relay, &waiting)) {
            self.deny(exchange, &Decision::failure(error));
        }
    }
}
