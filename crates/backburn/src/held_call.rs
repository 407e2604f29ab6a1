//! Showing a held call whole, and why it was held.

use std::io::{self, Write};

use backburn_core::{EventKind, text};
use backburn_guard::{ApprovalStatus, HeldCall};
use serde_json::Value;

use crate::terminal::{self, BOLD, DIM, paint};

pub fn show(out: &mut impl Write, held: &HeldCall) -> io::Result<()> {
    let event = &held.event;
    let (what, content) = match &event.kind {
        EventKind::ToolCall(call) => (terminal::tool_name(call.server.as_deref(), &call.tool), call.arguments.clone()),
        other => (other.name().to_owned(), serde_json::to_value(other)?),
    };
    let state = match held.status {
        ApprovalStatus::Pending => format!("expires {}", terminal::relative(held.expires)),
        status => status.to_string(),
    };
    writeln!(out, "{}  {}  {}", paint(BOLD, &held.id), paint(BOLD, what), paint(DIM, state))?;

    let mut place = format!("session {}, step {}", text::name(&event.session), held.step);
    place.extend(event.actor.iter().map(|actor| format!(", for {}", text::visible(actor))));
    place.extend(event.cwd.iter().map(|cwd| format!(", in {}", text::visible(&cwd.to_string_lossy()))));
    writeln!(out, "  {}", paint(DIM, place))?;
    fields(out, &content)?;
    if let Some(modified) = &held.modified_arguments {
        writeln!(out, "  Policies change it to:")?;
        fields(out, modified)?;
    }
    held.reasons.iter().try_for_each(|reason| writeln!(out, "  {}", terminal::reason_line(reason)))
}

/// Nothing is cut. Each line of a long text stands behind a bar, so that none can pass for one of ours.
fn fields(out: &mut impl Write, arguments: &Value) -> io::Result<()> {
    for (key, value) in arguments.as_object().into_iter().flatten() {
        match value {
            Value::String(long) if long.contains('\n') => {
                writeln!(out, "    {}:", text::name(key))?;
                long.split('\n')
                    .try_for_each(|line| writeln!(out, "      {} {}", paint(DIM, "│"), text::visible(line)))?;
            }
            _ => writeln!(out, "    {}: {}", text::name(key), text::visible(&value.to_string()))?,
        }
    }
    Ok(())
}
