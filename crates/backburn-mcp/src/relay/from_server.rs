//! Messages from the server. All their text is a result for the engine to judge before the client sees it.

use std::sync::Arc;

use backburn_core::{Decision, EventKind, Verdict, text};
use serde_json::{Value, json};

use super::call::Attempt;
use super::rounds::Next;
use super::{Exchange, Open, Purpose, Relay, Source, Stage};
use crate::message::{self, Kind, Message, Unreadable, id_key, respelled_id_key};
use crate::session::Session;
use crate::{notify_operator, peer, structure};

const MAX_SERVER_REQUESTS: usize = 1024;
const MAX_ID_BYTES: usize = 1024;

/// What the client gets in place of something: `None` if it is unchanged, an error if it is withheld.
type Screened = Result<Option<Value>, Box<Decision>>;

fn withheld(decision: &Decision) -> String {
    format!("backburn withheld what the server sent.\n{}", decision.explain())
}

impl Relay {
    /// Takes one message or batch from the server.
    pub fn server_sent(&self, bytes: &[u8]) {
        self.server_sent_during(bytes, None);
    }

    /// `request` is the id of the one on whose stream it came.
    pub(crate) fn server_sent_during(&self, bytes: &[u8], request: Option<&Value>) {
        let take = |bytes: &[u8]| match Message::parse(bytes) {
            Ok(message) if message.kind == Kind::Response => self.server_response(&message),
            Ok(message) => self.server_initiative(&message, request),
            Err(unreadable) => self.server_garbled(&unreadable),
        };
        match message::batch(bytes) {
            Some(elements) => elements.iter().for_each(|element| take(element.get().as_bytes())),
            None => take(bytes),
        }
    }

    pub(crate) fn server_garbled(&self, unreadable: &Unreadable) {
        let Unreadable { code, cause, id, is_response } = unreadable;
        notify_operator(&format!("dropped a message from the server: {cause}"));
        let text = format!("backburn refused a message from the server: {cause}");
        if !is_response && !id.is_null() {
            self.server.send(&message::error(id, *code, &text).to_string());
        } else if let Some((open, _)) = self.claim(id) {
            open.exchange.send(&open.exchange.error(message::INTERNAL_ERROR, &text));
        }
    }

    /// Ends a request that the transport could get no response to.
    pub(crate) fn server_failed(&self, id: &Value, cause: &str) {
        notify_operator(cause);
        self.state.lock().asked_of_server.remove(&id_key(id));
        if let Some((open, _)) = self.claim(id) {
            open.exchange.send(&open.exchange.error(message::INTERNAL_ERROR, &format!("backburn: {cause}")));
        }
    }

    /// Closes the request that the server may answer under `id`, and says whether that is its own spelling.
    fn claim(&self, id: &Value) -> Option<(Open, bool)> {
        let mut state = self.state.lock();
        if state.cancelled.contains(&id_key(id)) {
            return None;
        }
        let mut take = |key: String| {
            let is_forwarded = matches!(state.open.get(&key)?.stage, Stage::Forwarded(_));
            is_forwarded.then(|| state.open.remove(&key)).flatten()
        };
        let open = take(id_key(id)).or_else(|| take(respelled_id_key(id)))?;
        let is_exact = open.exchange.request.id() == id;
        Some((open, is_exact))
    }

    fn server_response(&self, response: &Message) {
        if let Some(waiting) = self.state.lock().asked_of_server.remove(&id_key(response.id())) {
            _ = waiting.send(response.value["result"].clone());
            return;
        }
        let Some((Open { exchange, stage: Stage::Forwarded(purpose) }, is_exact)) = self.claim(response.id()) else {
            return notify_operator("dropped a response from the server that no request was waiting for");
        };
        let field = if response.value["error"].is_null() { "result" } else { "error" };
        let body = &response.value[field];
        let screened = match purpose {
            Purpose::ToolList(_) if field == "error" && self.catalog.lock().server_lacks_tools => {
                let mut page = json!({});
                if exchange.peer.is_stateless {
                    page = json!({"ttlMs": 0, "cacheScope": "private"});
                }
                self.add_own_tools(&mut page);
                return exchange.send(&exchange.complete(page));
            }
            Purpose::Call(attempt, arguments) => {
                self.call_result(&exchange, *attempt, arguments, body, field == "error")
            }
            _ if field == "error" => self.screen_aside(&exchange.session, exchange.request.params(), body, true),
            Purpose::ToolList(announced) => self.tool_page(&exchange.session, body, announced),
            Purpose::Other => self.other_result(&exchange, body),
        };
        match screened.map(|changed| uncached(body, changed)) {
            Err(decision) => exchange.send(&exchange.refusal(&withheld(&decision))),
            Ok(None) if is_exact => exchange.reply.send(&response.raw),
            Ok(changed) => {
                let mut value = response.value.clone();
                value["id"] = exchange.request.id().clone();
                if let Some(changed) = changed {
                    value[field] = changed;
                }
                exchange.reply.send(&response.rewritten(&value));
            }
        }
    }

    fn call_result(
        &self,
        exchange: &Exchange,
        attempt: Attempt,
        arguments: Option<Value>,
        body: &Value,
        is_error: bool,
    ) -> Screened {
        let source = Source { session: exchange.session.clone(), call: attempt.call.id.clone() };
        let changed = self.screen(&source, body, is_error)?;
        let task = body["task"]["taskId"].as_str().or(body["taskId"].as_str());
        if let Some(task) = task {
            self.state.lock().tasks.insert(task.into(), source);
        } else if body["resultType"] == "input_required" && exchange.peer.is_stateless {
            let next = Next::Continue(Attempt { carried: None, ..attempt }, arguments);
            self.state.lock().rounds.open(body["requestState"].clone(), &exchange.session, next);
        }
        Ok(changed)
    }

    fn tool_page(&self, session: &Session, page: &Value, announced: u64) -> Screened {
        if !page["tools"].is_array() {
            return Err(Box::new(Decision::failure("the server's tool list has no `tools`")));
        }
        self.learn_tools(session, page, announced)?;
        let mut shown = self.screen_aside(session, &Value::Null, page, false)?.unwrap_or_else(|| page.clone());
        if shown.is_object() {
            self.add_own_tools(&mut shown);
        }
        Ok(Some(shown).filter(|shown| shown != page))
    }

    fn other_result(&self, exchange: &Exchange, result: &Value) -> Screened {
        let changed = self.screen_aside(&exchange.session, exchange.request.params(), result, false)?;
        if !matches!(exchange.request.method(), "initialize" | "server/discover") {
            return Ok(changed);
        }
        let mut catalog = self.catalog.lock();
        catalog.instructions = result.get("instructions").cloned();
        catalog.server_lacks_tools = result["capabilities"]["tools"].is_null();
        self.tell(&mut catalog, &exchange.session, None)?;
        if !catalog.server_lacks_tools {
            return Ok(changed);
        }
        let mut shown = changed.unwrap_or_else(|| result.clone());
        if let Some(Value::Object(capabilities)) = shown.get_mut("capabilities") {
            capabilities.insert("tools".into(), json!({}));
        }
        Ok(Some(shown))
    }

    /// A request or notification of the server's.
    fn server_initiative(&self, message: &Message, during: Option<&Value>) {
        let (params, is_request) = (message.params(), message.kind == Kind::Request);
        match message.method() {
            message::TOOLS_CHANGED => self.catalog.lock().announced += 1,
            message::CANCELLED => _ = self.state.lock().server_requests.remove(&id_key(&params["requestId"])),
            _ => {}
        }
        let is_excess = || {
            self.state.lock().server_requests.len() >= MAX_SERVER_REQUESTS || id_key(message.id()).len() > MAX_ID_BYTES
        };
        if is_request && is_excess() {
            // No error goes back, since those would pile up for a server that only writes.
            let limits = format!("{MAX_SERVER_REQUESTS} may be open, with ids of up to {MAX_ID_BYTES} bytes");
            return notify_operator(&format!("dropped a request from the server: {limits}"));
        }
        let session = self.sessions.lock().current();
        match self.screen_aside(&session, params, params, false) {
            Ok(changed) => {
                if is_request {
                    self.state.lock().server_requests.insert(id_key(message.id()));
                }
                let changed = changed.map(|params| message.with("params", params));
                let text = changed.as_ref().unwrap_or(&message.raw);
                if !self.occasion(params, during).is_some_and(|exchange| exchange.reply.send_aside(text)) {
                    self.client.send(text);
                }
            }
            Err(decision) => {
                let method = text::name(message.method());
                notify_operator(&format!("withheld a {method} message from the server: {}", decision.explain()));
                if is_request {
                    // The reasons tell of the session's history, which is not the server's to know.
                    let error = message::error(message.id(), message::DENIED, "backburn withheld this request");
                    self.server.send(&message.rewritten(&error));
                }
            }
        }
    }

    /// The open request that a message of the server's belongs to, if anything says so.
    fn occasion(&self, params: &Value, during: Option<&Value>) -> Option<Arc<Exchange>> {
        let state = self.state.lock();
        let open = match during.or(params["_meta"].get(peer::SUBSCRIPTION)) {
            Some(id) => state.open.get(&id_key(id)),
            None => {
                let token = params.get("progressToken")?;
                state.open.values().find(|open| open.exchange.request.params()["_meta"]["progressToken"] == *token)
            }
        };
        open.map(|open| open.exchange.clone())
    }

    /// Screens text that is not the response to a call. If `about` names a task, it belongs to that task's call.
    fn screen_aside(&self, session: &Session, about: &Value, body: &Value, is_error: bool) -> Screened {
        match about["taskId"].as_str().and_then(|task| self.state.lock().tasks.get(task).cloned()) {
            Some(source) => self.screen(&source, body, is_error),
            None if structure::has_text(body) => {
                self.screen(&Source { session: session.clone(), call: self.new_id() }, body, is_error)
            }
            None => Ok(None),
        }
    }

    fn screen(&self, source: &Source, body: &Value, is_error: bool) -> Screened {
        let is_error = is_error || body["isError"] == true;
        let result = EventKind::ToolResult { id: source.call.clone(), result: structure::readable(body), is_error };
        let decision = self.decide(&source.session, result);
        if decision.verdict != Verdict::Allow {
            return Err(Box::new(decision));
        }
        Ok(decision.result.map(|mut changed| {
            structure::restore(body, &mut changed);
            changed
        }))
    }
}

/// Forbids caching of a resource, since a read from the client's cache is never judged, and of whatever we changed.
fn uncached(body: &Value, changed: Option<Value>) -> Option<Value> {
    let may_be_cached = body["ttlMs"].as_f64().is_some_and(|lifetime| lifetime > 0.0);
    if !may_be_cached || (changed.is_none() && body.get("contents").is_none()) {
        return changed;
    }
    let mut shown = changed.unwrap_or_else(|| body.clone());
    if let Some(fields) = shown.as_object_mut() {
        fields.extend([("ttlMs".into(), 0.into()), ("cacheScope".into(), "private".into())]);
    }
    Some(shown)
}
