//! What the hook would have made of a prompt, call or result that a transcript records.

use backburn_core::event::{Call, Origin};
use serde_json::{Value, json};

use crate::payload::{Payload, Stage};
use crate::prompt::Prompt;
use crate::tool::Tool;
pub use crate::usage::formats::{Answer, Format as UsageFormat};
use crate::{Client, output};

pub fn origin(client: Client, text: &str, is_sub_agent: bool) -> Origin {
    let payload = Payload::recorded(client, Stage::Prompt, json!({"prompt": text}));
    Prompt::of(&payload, !is_sub_agent).map_or(Origin::ThirdParty, |prompt| prompt.origin)
}

/// The call, and whether the client would run it through the shell prefix. `name` is the one that hooks are given.
pub fn call(client: Client, id: &str, name: &str, input: &Value) -> Result<(Call, bool), &'static str> {
    let fields = json!({"tool_use_id": id, "tool_name": name, "tool_input": input});
    let payload = Payload::recorded(client, Stage::BeforeTool, fields);
    let tool = Tool::of(&payload)?;
    let can_contain = tool.uses_shell_prefix(&payload);
    Ok((tool.call, can_contain))
}

pub fn result(client: Client, name: &str, response: Value) -> Result<(Value, bool), &'static str> {
    let fields =
        Value::from_iter([("tool_name", name.into()), ("tool_use_id", "-".into()), ("tool_response", response)]);
    let payload = Payload::recorded(client, Stage::AfterTool, fields);
    Ok(output::of(&payload, &Tool::of(&payload)?))
}
