//! The two tools that backburn gives the agent. The guard answers them itself, in the decision's `result`.

use serde_json::{Value, json};

use crate::event::Call;

/// The server name under which front ends report calls of these tools.
pub const SERVER: &str = "backburn";
pub const LIST_POLICIES: &str = "list_policies";
pub const ADD_POLICY: &str = "add_policy";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AgentTool {
    ListPolicies,
    AddPolicy,
}

impl AgentTool {
    pub fn of(call: &Call) -> Option<Self> {
        let tool = match call.tool.as_str() {
            LIST_POLICIES => Self::ListPolicies,
            ADD_POLICY => Self::AddPolicy,
            _ => return None,
        };
        call.server.as_deref().is_none_or(|server| server == SERVER).then_some(tool)
    }
}

/// Both tools as MCP tool definitions.
pub fn definitions() -> [Value; 2] {
    [
        json!({
            "name": LIST_POLICIES,
            "description": "List the backburn policies that govern this session's tool calls.",
            "inputSchema": {"type": "object", "properties": {}},
            "annotations": {"readOnlyHint": true, "openWorldHint": false},
        }),
        json!({
            "name": ADD_POLICY,
            "description": "Add a backburn policy to this session. A person must approve it. It can only make \
                the session stricter: no policy can be changed or removed.",
            "inputSchema": {
                "type": "object",
                "properties": {
                    "name": {"type": "string", "description": "A new name, such as no_more_mail"},
                    "use": {"type": "string", "description": "The rule, such as risk_score or rule"},
                    "with": {
                        "type": "object",
                        "description": "The rule's settings. risk_score: {points: {TOOL: N}, threshold: N, \
                            guard: [TOOL], action: ask|deny}. rule: {when: CEL, action: ask|deny, reason: TEXT}.",
                    },
                },
                "required": ["name", "use", "with"],
            },
            "annotations": {"destructiveHint": false, "openWorldHint": false},
        }),
    ]
}
