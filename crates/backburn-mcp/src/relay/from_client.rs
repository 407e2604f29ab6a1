//! Messages from the client.

use std::sync::Arc;

use backburn_core::{Decision, text};
use serde_json::Value;

use super::{Exchange, Open, Purpose, Relay, Stage, call};
use crate::message::{self, Kind, Message, Unreadable, id_key, respelled_id_key};
use crate::peer::Peer;
use crate::sink::Batch;
use crate::{Sink, notify_operator};

impl Relay {
    /// Takes one message or batch from the client, and never waits for a person. Responses go to `reply`.
    pub fn client_sent(self: &Arc<Self>, bytes: &[u8], reply: &Arc<dyn Sink>) {
        let take = |bytes: &[u8], reply: &Arc<dyn Sink>| match Message::parse(bytes) {
            Ok(message) if message.kind == Kind::Request => self.client_request(message, reply),
            Ok(message) if message.kind == Kind::Notification => self.client_notification(&message),
            Ok(message) => self.client_response(message),
            Err(unreadable) => self.client_garbled(&unreadable, reply.as_ref()),
        };
        match message::batch(bytes) {
            Some(elements) => {
                let batch: Arc<dyn Sink> = Arc::new(Batch::new(reply.clone()));
                elements.iter().for_each(|element| take(element.get().as_bytes(), &batch));
            }
            None => take(bytes, reply),
        }
    }

    pub(crate) fn client_garbled(&self, unreadable: &Unreadable, reply: &dyn Sink) {
        let Unreadable { code, cause, id, is_response } = unreadable;
        let error = message::error(id, *code, &format!("backburn refused a message from the client: {cause}"));
        if *is_response && self.state.lock().server_requests.remove(&id_key(id)) {
            self.server.send(&error.to_string());
        } else {
            reply.send(&error.to_string());
        }
    }

    fn client_request(self: &Arc<Self>, request: Message, reply: &Arc<dyn Sink>) {
        let exchange = match self.admit(request, reply) {
            Ok(exchange) => exchange,
            Err(response) => return reply.send(&response),
        };
        let request = &exchange.request;
        let answers = request.params()["inputResponses"].as_object().into_iter().flatten();
        answers.for_each(|(_, answer)| self.note_roots(answer));
        if call::is_call(request) {
            self.begin_call(&exchange);
        } else if request.method() == message::LIST_TOOLS {
            let announced = self.catalog.lock().announced;
            self.forward(&exchange, Purpose::ToolList(announced), &request.raw);
        } else {
            self.forward(&exchange, Purpose::Other, &request.raw);
        }
    }

    /// Opens an exchange, or gives the response that refuses to.
    fn admit(&self, request: Message, reply: &Arc<dyn Sink>) -> Result<Arc<Exchange>, String> {
        let refusal = |code, text: &str| request.rewritten(&message::error(request.id(), code, text));
        let (key, meta) = (id_key(request.id()), &request.params()["_meta"]);
        let mut state = self.state.lock();
        if let Some(why) = &state.closed {
            return Err(refusal(message::INTERNAL_ERROR, why));
        }
        if state.open.contains_key(&key) {
            return Err(refusal(message::INVALID_REQUEST, "backburn: another request with this id is under way"));
        }
        if state.cancelled.contains(&key) || state.cancelled.contains(&respelled_id_key(request.id())) {
            return Err(refusal(message::INVALID_REQUEST, "backburn: a cancelled request had this id"));
        }
        if request.method() == "initialize" {
            state.handshake = Peer::from_handshake(request.params());
        }
        let peer = Peer::from_meta(meta).unwrap_or_else(|| state.handshake.clone());
        let session = self.sessions.lock().of_request(&peer, meta).map_err(|error| {
            let failure = Decision::failure(format_args!("cannot record the agent's session: {error}"));
            refusal(message::INTERNAL_ERROR, &failure.explain())
        })?;
        let exchange = Arc::new(Exchange { request, reply: reply.clone(), peer, session });
        state.open.insert(key, Open { exchange: exchange.clone(), stage: Stage::Judging });
        Ok(exchange)
    }

    fn client_notification(&self, notification: &Message) {
        match notification.method() {
            message::CANCELLED => self.cancel(notification),
            method if method.starts_with("notifications/") => self.server.send(&notification.raw),
            // A lenient server would run it, and there is no way to answer with a denial.
            method => notify_operator(&format!("dropped a {} request that has no id", text::name(method))),
        }
    }

    fn cancel(&self, notification: &Message) {
        let key = id_key(&notification.params()["requestId"]);
        let mut state = self.state.lock();
        let open = state.open.remove(&key);
        // A client that gives up on this one may start counting again for a handshake.
        let is_probe = open.as_ref().is_some_and(|open| open.exchange.request.method() == "server/discover");
        let stage = open.map(|open| open.stage);
        if matches!(stage, Some(Stage::Forwarded(_))) && !is_probe {
            state.cancelled.insert(key);
        }
        drop(state);
        match stage {
            Some(Stage::Judging) => {}
            Some(Stage::Held(approval)) => self.withdraw(&approval),
            Some(Stage::Forwarded(_)) | None => self.server.send(&notification.raw),
        }
    }

    /// The server gets only answers to its own questions, so never one to ours, however late.
    fn client_response(&self, mut response: Message) {
        let key = id_key(response.id());
        let mut state = self.state.lock();
        if let Some(waiting) = state.asked_of_client.remove(&key) {
            _ = waiting.send(response.value.get_mut("result").map(Value::take).unwrap_or_default());
        } else if state.server_requests.remove(&key) {
            self.note_roots(&response.value["result"]);
            self.server.send(&response.raw);
        }
    }

    /// Notes the folders in an answer to `roots/list`.
    fn note_roots(&self, answer: &Value) {
        for root in answer["roots"].as_array().into_iter().flatten() {
            let folder = root["uri"].as_str().and_then(|uri| url::Url::parse(uri).ok()?.to_file_path().ok());
            let mut roots = self.roots.lock();
            if let Some(folder) = folder.filter(|folder| !roots.contains(folder)) {
                roots.push(folder);
            }
        }
    }
}
