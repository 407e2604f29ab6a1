//! What a notice says. It leaves the server, so it holds no arguments, nor the reasons that quote them.

use backburn_core::decision::Ticket;
use backburn_core::sensitive::{Secrets, mask_text};
use backburn_core::{Decision, Event, EventKind, text};
use serde_json::{Value, json};

const MAX_NAME_CHARS: usize = 80;
const MAX_POLICIES: usize = 8;

pub(super) fn about(event: &Event, decision: &Decision, ticket: &Ticket, console: &str) -> Value {
    let call = if let EventKind::ToolCall(call) = &event.kind { Some(call) } else { None };
    let (tool, server) = (call.map(|call| plain(&call.tool)), call.and_then(|call| call.server.as_deref().map(plain)));
    let mut policies: Vec<_> = decision.asks().map(|reason| plain(&reason.policy)).collect();
    policies.dedup();
    policies.truncate(MAX_POLICIES);
    let actor = plain(event.actor.as_deref().unwrap_or_default());

    let what = match (&server, &tool) {
        (Some(server), Some(tool)) => format!("a call of {}", inert(&format!("{server}/{tool}"))),
        (None, Some(tool)) => format!("a call of {}", inert(tool)),
        _ => format!("a {}", event.kind.name().replace('_', " ")),
    };
    let holders = policies.iter().map(|policy| inert(policy)).collect::<Vec<_>>().join(", ");
    let (id, url) = (&ticket.id, format!("{console}/#/approvals/{}", ticket.id));
    json!({
        "text": format!("backburn: approval {id} waits for {what} by {}, held by {holders}. Answer at {url}", inert(&actor)),
        "unfurl_links": false,
        "type": "approval_waits",
        "approval": {
            "id": id, "expires": ticket.expires, "url": url, "actor": actor, "session": plain(&event.session),
            "event": event.kind.name(), "server": server, "tool": tool, "policies": policies,
        },
    })
}

/// A name that someone else chose, with no secret and nothing invisible.
fn plain(name: &str) -> String {
    let masked = mask_text("", name, &[&Secrets]);
    text::visible(&text::shorten(masked.as_deref().unwrap_or(name), MAX_NAME_CHARS)).into_owned()
}

/// Chat programs find links and mentions even in code spans, so only what can't form one is left as it is.
fn inert(name: &str) -> String {
    let mut shown = String::from("`");
    for c in name.chars() {
        match c {
            '.' | '@' | ':' => shown.extend(['[', c, ']']),
            c if c.is_ascii_alphanumeric() || "_-/+…".contains(c) => shown.push(c),
            _ => shown.push('?'),
        }
    }
    shown + "`"
}
