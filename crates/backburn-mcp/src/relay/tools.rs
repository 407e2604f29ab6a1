//! Keeping the engine up to date with the server's tools, and adding backburn's own to the list.

use std::sync::mpsc;
use std::time::{Duration, Instant};

use backburn_core::{Decision, EventKind, Verdict};
use serde_json::{Value, json};

use super::{Exchange, Relay};
use crate::catalog::{self, Catalog};
use crate::message::{self, id_key};
use crate::peer::{Peer, protocol_meta};
use crate::session::Session;

/// How long the server has for a listing that we ask for ourselves.
const LISTING_TIME: Duration = Duration::from_secs(30);

impl Relay {
    pub(super) fn tools_event(&self, tools: Vec<Value>) -> EventKind {
        EventKind::Tools { server: Some(self.server_name.clone()), tools }
    }

    /// Tells a session what it has missed. Some clients name their conversation only when they make a call, and
    /// show each conversation the instructions and descriptions that they fetched once.
    pub(super) fn brief(&self, session: &Session) -> Result<(), Box<Decision>> {
        let mut catalog = self.catalog.lock();
        let tools = catalog.news_for(&session.id);
        if !catalog.has_met(&session.id) && (tools.is_some() || catalog.instructions.is_some()) {
            // The client has this text already, so the decision can change nothing. It only has to count.
            let result = json!({"instructions": catalog.instructions, "tools": tools});
            let decision = self.decide(session, EventKind::ToolResult { id: self.new_id(), result, is_error: false });
            if decision.error.is_some() {
                return Err(Box::new(decision));
            }
        }
        self.tell(&mut catalog, session, tools)
    }

    pub(super) fn tell(
        &self,
        catalog: &mut Catalog,
        session: &Session,
        tools: Option<Vec<Value>>,
    ) -> Result<(), Box<Decision>> {
        match tools.map(|tools| self.decide(session, self.tools_event(tools))) {
            Some(decision) if decision.verdict != Verdict::Allow => Err(Box::new(decision)),
            _ => {
                catalog.mark_told(&session.id);
                Ok(())
            }
        }
    }

    /// Notes one page of tools. `announced` is how many changes the server had announced when it was asked for.
    pub(super) fn learn_tools(&self, session: &Session, page: &Value, announced: u64) -> Result<(), Box<Decision>> {
        let mut catalog = self.catalog.lock();
        catalog.learn(&catalog::definitions(page));
        // The engine gets the list whole, so that it doesn't miss a tool that is only on a later page.
        if page["nextCursor"].is_string() {
            return Ok(());
        }
        catalog.listed = catalog.listed.max(announced);
        let tools = catalog.news_for(&session.id);
        self.tell(&mut catalog, session, tools)
    }

    /// Ours go on the last page, when every name that they could clash with is known.
    pub(super) fn add_own_tools(&self, page: &mut Value) {
        let mut tools = catalog::definitions(page);
        if !page["nextCursor"].is_string() {
            tools.extend(self.catalog.lock().own_definitions());
        }
        page["tools"] = tools.into();
    }

    pub(crate) fn known_tool(&self, name: &str) -> Option<Value> {
        self.catalog.lock().get(name).cloned()
    }

    /// Asks the server if need be: a stateless client may have had its list from another relay.
    pub(crate) fn find_tool(&self, name: &str, meta: &Value) -> Option<Value> {
        self.known_tool(name).or_else(|| self.refresh_tools(meta).ok().and_then(|()| self.known_tool(name)))
    }

    pub(super) fn needs_fresh_tools(&self, exchange: &Exchange) -> bool {
        exchange.request.method() == message::CALL_TOOL && self.catalog.lock().is_stale()
    }

    /// Lists the tools for a client that calls one without having looked at an announced change.
    pub(super) fn refresh_tools(&self, meta: &Value) -> Result<(), &'static str> {
        let (started, announced) = (Instant::now(), self.catalog.lock().announced);
        let mut params = json!({});
        if Peer::from_meta(meta).is_some() {
            params["_meta"] = protocol_meta(meta).into();
        }
        loop {
            let page =
                LISTING_TIME.checked_sub(started.elapsed()).and_then(|left| self.list_page(params.clone(), left));
            let page = page.ok_or("the server announced a change to its tools, and then did not list them")?;
            let mut catalog = self.catalog.lock();
            catalog.learn(&catalog::definitions(&page));
            let Some(cursor) = page["nextCursor"].as_str() else {
                catalog.listed = catalog.listed.max(announced);
                return Ok(());
            };
            params["cursor"] = cursor.into();
        }
    }

    fn list_page(&self, params: Value, timeout: Duration) -> Option<Value> {
        let id = format!("backburn-{}", self.new_id());
        let key = id_key(&id.as_str().into());
        let (sender, response) = mpsc::channel();
        self.state.lock().asked_of_server.insert(key.clone(), sender);
        self.server.send(&message::request(&id, message::LIST_TOOLS, params));
        let page = response.recv_timeout(timeout);
        self.state.lock().asked_of_server.remove(&key);
        page.ok().filter(|page| page["tools"].is_array())
    }
}
