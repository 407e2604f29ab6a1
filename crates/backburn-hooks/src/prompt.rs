//! Whose words a prompt is. Clients raise the same event for text that no person wrote.

use backburn_core::event::Origin;

use crate::Client;
use crate::payload::Payload;

/// Gemini appends the files that a prompt mentions after this line.
const ATTACHMENTS: &str = "--- Content from referenced files ---";
/// What clients put around notifications and other agents' messages. They may follow a line of introduction.
const MARKS: [&str; 11] = [
    "<task-notification",
    "<teammate-message",
    "<cross-session-message",
    "<agent-message",
    "<channel source=",
    "<scheduled-task",
    "<system-reminder",
    "<system_notification",
    "<subagent_notification",
    "<hook_prompt",
    "[SYSTEM NOTIFICATION",
];

pub struct Prompt<'a> {
    pub origin: Origin,
    pub text: &'a str,
    /// The content of files that the client added.
    pub attached: Option<&'a str>,
}

impl<'a> Prompt<'a> {
    pub fn of(payload: &'a Payload, is_attended: bool) -> Result<Self, &'static str> {
        let whole = payload.get(&["prompt"]).as_str().ok_or("the hook's input holds no prompt")?;
        let (text, attached) = match whole.split_once(ATTACHMENTS).filter(|_| payload.client == Client::GeminiCli) {
            Some((text, attached)) => (text, Some(attached)),
            None => (whole, None),
        };
        let is_marked = payload.has(&["agent_id", "agentId", "subagent_id"])
            || payload.parent().is_some()
            || payload.text(&["source"]).is_some_and(|source| source != "user")
            || opens_with_envelope(text)
            || MARKS.iter().any(|mark| text.contains(mark));
        Ok(Self { origin: if is_attended && !is_marked { Origin::Person } else { Origin::ThirdParty }, text, attached })
    }
}

/// A tag of two or more words, as clients' envelopes have and HTML's elements don't.
fn opens_with_envelope(text: &str) -> bool {
    let tag = text.trim_start().strip_prefix('<').and_then(|rest| rest.split(['>', ' ', '\n']).next());
    tag.is_some_and(|tag| {
        tag.contains(['-', '_']) && tag.bytes().all(|byte| byte.is_ascii_lowercase() || b"-_".contains(&byte))
    })
}
