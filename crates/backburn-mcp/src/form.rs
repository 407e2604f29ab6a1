//! The form that asks a person about a held call, and what their client's answer means.

use std::fmt::Write;

use backburn_core::event::{Call, Trust};
use backburn_core::{Decision, text};
use serde_json::{Value, json};

/// The form's key among the `inputRequests` of a result.
pub const KEY: &str = "backburn_approval";

#[derive(Clone, Copy)]
pub enum Answer {
    Approved(Option<Trust>),
    /// The form came back with the box unticked, which only a person does.
    Refused,
    /// A person or their client turned the form away.
    Declined,
    /// Dismissed, failed, or accepted with nothing filled in.
    Missing,
}

fn targets(ask: &Decision) -> Vec<String> {
    ask.asks().filter_map(|reason| Some(text::visible(reason.target.as_ref()?).into_owned())).collect()
}

/// The parameters of `elicitation/create`.
pub fn question(call: &Call, ask: &Decision, approval: &str) -> Value {
    let server = text::name(call.server.as_deref().unwrap_or_default());
    let mut message = format!("backburn is holding a call of {} on {server}.\n\nWhy:\n", text::visible(&call.tool));
    for reason in &ask.reasons {
        _ = writeln!(message, "  [{}] {}", text::visible(&reason.policy), text::visible(&reason.message));
    }
    let changed = ask.approval.as_ref().and_then(|ticket| ticket.arguments.as_ref());
    for (heading, arguments) in [("Arguments", Some(&call.arguments)), ("Policies change them to", changed)] {
        let Some(arguments) = arguments else { continue };
        _ = writeln!(message, "\n{heading}:");
        for line in format!("{arguments:#}").lines() {
            _ = writeln!(message, "  {}", text::visible(line));
        }
    }
    _ = write!(message, "\nYou can also answer in a terminal: backburn approve {approval}");

    let mut fields = json!({"approve": {
        "type": "boolean",
        "title": "Allow this call",
        "description": "Sending the form without this refuses the call for good.",
    }});
    let targets = targets(ask);
    if !targets.is_empty() {
        fields["trust"] = json!({
            "type": "string",
            "title": "Trust",
            "description": format!("How long to trust {}", targets.join(", ")),
            "enum": ["once", "session", "always"],
            "default": "once",
        });
    }
    json!({"message": message, "requestedSchema": {"type": "object", "properties": fields, "required": ["approve"]}})
}

/// Reads the result of `elicitation/create`.
pub fn answer(result: &Value, ask: &Decision) -> Answer {
    let trust = match result["content"]["trust"].as_str() {
        _ if targets(ask).is_empty() => None,
        Some("session") => Some(Trust::Session),
        Some("always") => Some(Trust::Always),
        _ => None,
    };
    match (result["action"].as_str(), result["content"]["approve"].as_bool()) {
        (Some("accept"), Some(true)) => Answer::Approved(trust),
        (Some("accept"), Some(false)) => Answer::Refused,
        (Some("decline"), _) => Answer::Declined,
        _ => Answer::Missing,
    }
}
